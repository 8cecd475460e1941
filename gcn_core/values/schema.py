"""How a graph's tables were read, by column names, so that new files can be read alike."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self


class Layout(NamedTuple):
    """What the rows of one of several related tables are."""

    name: str
    kind: str
    """Of the nodes that its rows are; empty for a table that only joins two others."""
    id: str = ""
    """Without one, its rows are numbered from 1."""
    clock: str = ""
    """With a split by date, the column that says when a row came to be."""
    columns: tuple[str, ...] = ()


class Key(NamedTuple):
    """One relation between kinds of node, and the columns that it is read from."""

    name: str
    table: str
    columns: tuple[str, ...]
    """They share their values; or, if it ``joins``, they are the two ends."""
    source: str
    target: str
    reason: str
    separator: str = ""
    """Between the entries of a cell, if that is a list."""
    joins: bool = False

    @property
    def single(self) -> bool:
        """Whether a row has at most one."""
        return len(self.columns) == 1 and not self.separator


class Sides(NamedTuple):
    """An edge list whose two ends are different kinds of node."""

    labelled: int
    """The end that the node table describes: 0 for the source."""
    kinds: tuple[str, str]
    """Of that end, then of the other."""
    prefixed: bool
    """Whether the other's ids are written ``kind/id``."""


@dataclass(frozen=True)
class Schema:
    """Plain JSON, which is saved with a run."""

    roles: dict[str, str] = field(default_factory=dict)
    """The column for ``source``, ``weight``, ``id`` and so on; empty where there was none."""
    options: dict[str, Any] = field(default_factory=dict)
    """The other options of ``read`` that shaped the graph."""
    node_kinds: dict[str, str] = field(default_factory=dict)
    """What each node column holds, unless that is numbers."""
    edge_kinds: dict[str, str] = field(default_factory=dict)
    repeats: str = ""
    """What ``repeats=auto`` came to for rows without weights: ``count`` or ``first``."""
    dates: tuple[str, ...] = ()
    """The node columns that seem to say when a node came to be."""
    tables: tuple[Layout, ...] = ()
    """Of related tables. The first holds the labelled kind."""
    keys: tuple[Key, ...] = ()
    """In the order of the graph's relations."""
    sides: Sides | None = None
    smiles: str = ""
    """The column that molecules were read from."""
    label: str = ""

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        def whole(row: list[Any]) -> list[Any]:
            return [tuple(part) if isinstance(part, list) else part for part in row]

        typed: dict[str, Any] = {
            "dates": tuple(saved["dates"]),
            "tables": tuple(Layout(*whole(row)) for row in saved.get("tables", ())),
            "keys": tuple(Key(*whole(row)) for row in saved.get("keys", ())),
            "sides": saved.get("sides") and Sides(*whole(saved["sides"])),
        }
        return cls(**saved | typed)

    @property
    def undated_split(self) -> str:
        """The warning for a random split of nodes that have dates; empty if they have none."""
        if not self.dates:
            return ""
        return (
            f"The column {self.dates[0]!r} dates the rows, but the split is random, so the model "
            "learns from the future and may score higher than it will on later rows. To test on "
            f"the latest, name that column with --split-by."
        )
