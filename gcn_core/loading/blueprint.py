"""The tables with every decision on how to read them, so that building makes none."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gcn_core.loading.ids import TEXT, Cells, RowMask, positions, prefixed, whole
from gcn_core.loading.names import PARTS, is_identifier
from gcn_core.loading.numbers import MISSING
from gcn_core.loading.table import Column, FeatureMatrix, Table
from gcn_core.values.arrays import Ints
from gcn_core.values.schema import Sides

SIDES = ("user", "item")
_NO_PART = dict.fromkeys([*MISSING, "unlabelled", "unlabeled", "unused", "unassigned", "other"], -1)


@dataclass(frozen=True)
class SplitColumns:
    """Columns that put each row in a part."""

    form: Literal["words", "masks", "mask"]
    """One column of train, val and test; one mask for each part; or one mask against the rest."""
    parts: dict[str, int]
    """By column, the part that it marks; −1 for a column of words."""


class EdgeField(NamedTuple):
    name: str
    kind: Literal["number", "time", "category"]
    day_first: bool | None = None


@dataclass(frozen=True, eq=False)
class Edges:
    """A table with one row an edge, and the column that plays each part."""

    table: Table
    source: str
    target: str
    weight: str | None = None
    relation: str | None = None
    time: str | None = None
    day_first: bool | None = None
    """The order of day and month in ``time``, if it has one."""
    split: SplitColumns | None = None
    graph: str | None = None
    local: bool = False
    """Whether each graph counts its nodes afresh."""
    direction: str | None = None
    """A column that says of each edge whether it is directed."""
    missing: tuple[str, ...] = ()
    """Words that mean a blank end."""
    guessed: bool = False
    """Whether the ends were neither named by the user nor declared by the format."""
    columns: tuple[EdgeField, ...] = ()
    """Those that stay with the graph's rows, for a model to read summaries of."""
    clock: str | None = None
    """The one of ``columns`` that says when a row came to be."""

    @cached_property
    def ends(self) -> tuple[Column, ...]:
        ends = [self.table[name].blanked(self.missing) for name in (self.source, self.target)]
        if self.local and self.graph:
            graphs = self.table[self.graph].text
            ends = [Column(end.table, end.name, prefixed(graphs, end.text)) for end in ends]
        return tuple(ends)

    @cached_property
    def encoded(self) -> tuple[Cells, Ints]:
        """The distinct ids, and both ends of each row as positions among them; −1 is a blank."""
        if not len(self.table):
            return whole(), np.zeros((2, 0), np.int32)
        chunks = [c for end in self.ends for c in getattr(end.text, "chunks", [end.text])]
        encoded = pa.chunked_array(chunks, TEXT).dictionary_encode().chunks
        codes = np.concatenate([np.asarray(chunk.indices) for chunk in encoded]).reshape(2, -1)
        ids = encoded[-1].dictionary
        if (blank := ids.index("").as_py()) < 0:
            return ids, codes
        codes = np.where(codes == blank, -1, codes - (codes > blank))
        return ids.filter(pc.not_equal(ids, "")), codes

    @property
    def ids(self) -> Cells:
        return self.encoded[0]

    @property
    def unused(self) -> list[str]:
        roles = [self.source, self.target, self.weight, self.relation, self.time, self.graph]
        roles += [self.direction, *(self.split.parts if self.split else ())]
        return list(self.table.without(*roles).cells)


@dataclass(frozen=True, eq=False)
class Listing:
    """A table or a matrix that describes nodes, or the graphs of a collection."""

    content: Table | FeatureMatrix
    ids: Cells
    """One a row, spelt as the edges spell them."""
    key: str | None = None
    """The column that the ids came from; None if the rows are joined by their order."""
    about: str = "node"
    """Or ``user``, ``item`` or ``graph``."""
    graph: str | None = None
    """The column that says which graph each node is in."""

    @property
    def name(self) -> str:
        return self.content.name

    @cached_property
    def firsts(self) -> Ints:
        """For each row, the first with the same id."""
        return positions(self.ids, self.ids)

    @cached_property
    def rows(self) -> Ints:
        """The last of each id, in the order in which the ids first come."""
        every = np.arange(len(self.ids))
        last = every.copy()
        np.maximum.at(last, self.firsts, every)
        return last[self.firsts == every]

    @cached_property
    def distinct(self) -> Cells:
        return self.ids.take(self.rows)


class NodeField(NamedTuple):
    """A column of a listing, with a row for each of its distinct ids, and what it holds."""

    listing: Listing
    column: Column
    kind: Literal["number", "category", "date", "list", "tags", "text"] = "category"
    reason: str = ""
    feature: bool = True
    """Columns that a model should not read are kept too, as another model's features may be."""
    day_first: bool | None = None
    drawn: bool = False
    """Whether its format says that it only places or colours a node."""

    @property
    def orders_rows(self) -> bool:
        """Whether a split by it is one by date, and not by group."""
        return self.kind in ("number", "date") and not is_identifier(self.column.name)


@dataclass(frozen=True, eq=False)
class Label:
    field: NodeField
    bins: int | None = None
    missing: tuple[str, ...] = ()
    refusal: str = ""
    """Why its values cannot be learnt."""
    kind: str = "classes"
    flags: tuple[NodeField, ...] = ()
    """For tags that are a 0/1 column each, all of them. ``field`` is the first."""


@dataclass(frozen=True, eq=False, kw_only=True)
class NodePlan:
    """The tables that describe nodes, and the part that each of their columns plays."""

    listings: tuple[Listing, ...] = ()
    """The first that describes nodes gives their order."""
    fields: tuple[NodeField, ...] = ()
    """All columns of the listings that have no role, under distinct names."""
    label: Label | None = None
    split: SplitColumns | None = None
    split_fields: tuple[NodeField, ...] = ()
    other_splits: tuple[NodeField, ...] = ()
    split_by: NodeField | None = None
    ignore: str = ""
    """As the user gave it, since it may also name the columns of a matrix."""


@dataclass(frozen=True, eq=False)
class Blueprint(NodePlan):
    task: str
    edges: Edges
    test_edges: Edges | None = None
    sides: Sides | None = None
    directed: bool = False
    repeats: str = "auto"
    negative_weights: str = "drop"
    keep_nodes: str = "all"

    def graph_of(self, ids: Cells) -> Cells:
        """The graph that each node of a collection is in; blank if none names it."""
        known, graphs = self._homes
        return graphs.take(pc.index_in(ids, known)).fill_null("")

    @cached_property
    def _homes(self) -> tuple[Cells, Cells]:
        pairs = [
            (listing.ids, listing.content[listing.graph].text)
            for listing in self.listings
            if listing.graph and isinstance(listing.content, Table)
        ]
        if self.edges.graph:
            homes = self.edges.table[self.edges.graph].text
            pairs += [(end.text, homes) for end in self.edges.ends]
        ids, graphs = zip(*pairs, strict=True)
        return whole(*ids), whole(*graphs)


def ids_of_sides(log: Edges, test: Edges | None) -> list[Cells]:
    """The distinct users and the distinct items."""
    return [whole(*(e.ends[side].distinct for e in (log, test) if e)).unique() for side in (0, 1)]


def by_graph(column: Column, graph_of: Ints) -> tuple[Column, RowMask]:
    """Each graph's first filled cell, and the filled rows that disagree with it."""
    filled = np.flatnonzero(~column.blank)
    first = np.full(graph_of.max() + 1, -1)
    graphs, at = np.unique(graph_of[filled], return_index=True)
    first[graphs] = filled[at]
    usual = column.text.take(first[graph_of].clip(0))
    return column.take(first), ~column.blank & np.asarray(pc.not_equal(column.text, usual))


def part_codes(column: Column) -> Ints:
    """Words such as train as positions among the parts; −1 for none, and −2 for any other word."""
    known = PARTS | _NO_PART
    at = positions(pc.utf8_lower(column.text), pa.array(known, TEXT))
    return np.array([*known.values(), -2])[at]
