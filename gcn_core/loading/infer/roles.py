"""A role is the column that the user named, or else a guess; either way it is reported."""

from collections.abc import Collection, Iterable, Sequence

from gcn_core.loading import names
from gcn_core.loading.notes import CHOSEN, Notes
from gcn_core.loading.options import ReadOptions, several
from gcn_core.values.load_report import Role

BY_NAME = "its name says so"
DECLARED = "the format says so"
Guess = tuple[str | None, str]
"""A column or none, and the reason."""


def settle(
    option: str, given: str | None, guess: Guess, columns: Sequence[str], where: str, notes: Notes
) -> str | None:
    column, reason = guess
    if given is not None:
        column, reason = (names.find(given, columns, option, where) if given else None), CHOSEN
    notes.append(Role(option, column, reason, tuple(columns)))
    return column


def by_name(columns: Iterable[str], known: Collection[str]) -> Guess:
    found = [name for name in columns if names.plain(name) in known]
    if not found:
        return None, "no column is named so"
    return min(found, key=lambda name: names.plain(name) == "label"), BY_NAME


def ignored(options: ReadOptions, columns: Collection[str]) -> set[str]:
    """The columns that are read as if they were not there: no guess may give them a role."""
    wanted = several(options.ignore, columns)
    return {name for word in wanted for name in names.meant(word, columns)}
