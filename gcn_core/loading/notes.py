"""What the steps have to tell. Notes are values: a table carries its own, and a step yields its."""

from collections.abc import Generator, Iterable, Sized
from itertools import islice
from typing import NamedTuple, TypeAlias, TypeVar

from gcn_core.system.errors import InputError
from gcn_core.values.load_report import Change, Role

EXAMPLES = 5
CHOSEN = "you chose it"
T = TypeVar("T")


class Used(NamedTuple):
    """An option has been acted on. One that is given and never used is refused."""

    option: str


Note: TypeAlias = str | Change | Role | Used
"""Plain text is a warning."""
Noting: TypeAlias = Generator[Note, None, T]
"""A step that yields its notes and returns its result: ``result = yield from step()``."""


class UnclearRole(InputError):
    """A choice that has no safe guess. ``roles`` holds the answers to offer."""

    def __init__(self, message: str, roles: tuple[Role, ...] = ()) -> None:
        super().__init__(message)
        self.roles = roles


def collect(step: Noting[T]) -> tuple[T, tuple[Note, ...]]:
    """Run a step to its end."""
    notes = []
    while True:
        try:
            notes.append(next(step))
        except StopIteration as end:
            return end.value, tuple(notes)


def counted(what: str, affected: Sized, examples: Iterable[object]) -> list[Change]:
    """A change with a few examples; none if nothing was affected."""
    shown = tuple(map(str, islice(examples, min(EXAMPLES, len(affected)))))
    return [Change(what, len(affected), shown)] if len(affected) else []


def itemised(what: str, names: Iterable[str]) -> list[Change]:
    """A change that names the columns, sheets or files that it is about."""
    found = tuple(names)
    return [Change(what, len(found), found[:200])] if found else []


def listed(names: Iterable[object], most: int = 12) -> str:
    """Names for a message, cut short where there are many."""
    shown = [quoted(name) for name in islice(names, most + 1)]
    return ", ".join(shown[:most]) + (" and more" if len(shown) > most else "")


def quoted(value: object) -> str:
    text = str(value)
    return repr(text if len(text) <= 60 else text[:59] + "…")
