"""A role is the column that the user named, or else a guess; either way it is reported."""

from collections.abc import Collection, Iterable, Sequence

from gcn_core.loading import names
from gcn_core.loading.notes import CHOSEN, Noting
from gcn_core.values.load_report import Role

BY_NAME = "its name says so"
DECLARED = "the format says so"
Guess = tuple[str | None, str]
"""A column or none, and the reason."""


def settle(
    option: str, given: str | None, guess: Guess, columns: Sequence[str], where: str
) -> Noting[str | None]:
    column, reason = guess
    if given is not None:
        column, reason = (names.find(given, columns, option, where) if given else None), CHOSEN
    yield Role(option, column, reason, tuple(columns))
    return column


def by_name(columns: Iterable[str], known: Collection[str]) -> Guess:
    found = [name for name in columns if names.plain(name) in known]
    if not found:
        return None, "no column is named so"
    return min(found, key=lambda name: names.plain(name) == "label"), BY_NAME
