"""Several tables under short names, and what is known of how they relate."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from gcn_core.loading import names
from gcn_core.loading.formats.pieces import title_of
from gcn_core.loading.notes import UnclearRole, listed
from gcn_core.loading.options import flag, several
from gcn_core.loading.table import Table
from gcn_core.system.errors import InputError
from gcn_core.values.load_report import Role
from gcn_core.values.schema import Key, Layout

Tables = Mapping[str, Table]
Place = tuple[str, str]
"""A table and one of its columns."""


@dataclass(frozen=True, eq=False)
class Hints:
    """What need not be guessed, because the tables came as edges and nodes."""

    ids: dict[str, str] = field(default_factory=dict)
    """By table; empty for one whose rows have none."""
    keys: dict[Place, str] = field(default_factory=dict)
    """The table or the kind that a column names."""
    home: str = ""
    """The table with the label."""
    events: bool = False
    """As in ``Database``."""


@dataclass(frozen=True, eq=False)
class Database:
    tables: Tables
    layouts: tuple[Layout, ...]
    """A table that is not at hand has one too."""
    keys: tuple[Key, ...]
    events: bool = False
    """Whether the labelled rows are things that happened to others, as edges are."""

    @property
    def kinds(self) -> list[str]:
        """The labelled one first."""
        named = (kind for key in self.keys for kind in (key.source, key.target))
        return list(dict.fromkeys([*(one.kind for one in self.layouts if one.kind), *named]))


def by_title(tables: Iterable[Table]) -> dict[str, Table]:
    tables = list(tables)
    titles = names.distinct_names(title_of(table.name) for table in tables)
    return dict(zip(titles, tables, strict=True))


def places(wanted: str, tables: Tables) -> list[Place]:
    """The columns that ``COLUMN``, ``TABLE.COLUMN`` or a pattern with * may mean."""
    found = [(title, name) for title, table in tables.items() for name in _meant(wanted, table)]
    for title, table in tables.items():
        for prefix in (title, table.name.rpartition("/")[2]):
            if not found and wanted.lower().startswith(f"{prefix.lower()}."):
                found = [(title, name) for name in _meant(wanted[len(prefix) + 1 :], table)]
    return found


def _meant(wanted: str, table: Table) -> list[str]:
    if wanted in table.cells or "*" not in wanted:
        return names.meant(wanted, table.cells)
    pattern = ".*".join(map(re.escape, wanted.split("*")))
    return [name for name in table.cells if re.fullmatch(pattern, name, re.IGNORECASE)]


def required(wanted: str, tables: Tables, option: str) -> list[Place]:
    if found := places(wanted, tables):
        return found
    every = tuple(written(place, tables) for place in all_places(tables))
    remedy = f"Set {flag(option)} to one of {listed(every, 30)}."
    message = f"No table has the column {wanted!r}. {remedy}"
    if option == "label":
        raise UnclearRole(message, (Role(option, None, "unclear", every),))
    raise InputError(message)


def given_places(given: str | None, tables: Tables, option: str) -> list[Place]:
    """Those of each word in an option's list."""
    every = {name for table in tables.values() for name in table.cells}
    return [place for word in several(given, every) for place in required(word, tables, option)]


def all_places(tables: Tables) -> list[Place]:
    return [(title, name) for title, table in tables.items() for name in list(table.cells)[:200]]


def written(place: Place, tables: Tables) -> str:
    """As an option takes it."""
    return place[1] if len(tables) == 1 else ".".join(place)
