"""What the steps tell. A table carries its own notes, and a step adds its to ``Notes``."""

from collections.abc import Iterable, Sized
from itertools import islice
from typing import NamedTuple, TypeAlias

from gcn_core.system.errors import InputError
from gcn_core.values.load_report import Change, Role

EXAMPLES = 5
CHOSEN = "you chose it"


class Used(NamedTuple):
    """An option has been acted on. One that is given and never used is refused."""

    option: str


class OfWhole(str):
    """A warning that holds only if the files are a whole graph, and not rows to add to one."""


Note: TypeAlias = str | Change | Role | Used
"""Plain text is a warning."""


class Notes(list[Note]):
    """All that one load has to tell, in order. A step that may be undone gets its own."""

    def warn(self, text: str) -> None:
        self.append(text)

    def use(self, *options: str) -> None:
        self.extend(map(Used, options))

    def tally(self, what: str, affected: Sized, examples: Iterable[object]) -> None:
        self.extend(counted(what, affected, examples))

    def itemise(self, what: str, names: Iterable[str]) -> None:
        self.extend(itemised(what, names))

    def of_whole(self) -> list[Note]:
        return [OfWhole(note) if isinstance(note, str) else note for note in self]

    def without_warnings(self) -> list[Note]:
        return [note for note in self if not isinstance(note, str)]


class UnclearRole(InputError):
    """A choice that has no safe guess. ``roles`` holds the answers to offer."""

    def __init__(self, message: str, roles: tuple[Role, ...] = ()) -> None:
        super().__init__(message)
        self.roles = roles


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
