"""The graph that every reader makes and every model reads."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self, TypeVar
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
import scipy.sparse as sp
from numpy.typing import NDArray
from scipy.sparse.csgraph import connected_components

from gcn_core.system.errors import InputError
from gcn_core.values import hashes
from gcn_core.values.arrays import Floats, Ints, Matrix
from gcn_core.values.attributes import Attributes
from gcn_core.values.edge_table import EdgeColumn, EdgeTable
from gcn_core.values.features import FeatureSpec
from gcn_core.values.load_report import LoadReport
from gcn_core.values.merging import merge_rows
from gcn_core.values.outcome import Outcome
from gcn_core.values.schema import Schema

T = TypeVar("T")

PARTS = ("train", "val", "test")
"""The parts of a split, in the order of their codes."""


class Kind(NamedTuple):
    """Nodes that are the same kind of thing, such as the rows of one table."""

    name: str
    size: int
    listed: int
    """How many of them, the first, are rows of a table. The others are only named by a key."""


@dataclass(frozen=True, eq=False, repr=False)
class Graph:
    """Nodes 0 to n − 1 under the user's own ids, with edges, features and labels.

    All that can affect a result is a field, and so counts towards ``key``. ``report`` only tells.
    """

    name: str
    ids: pd.Index
    """Text, one a node. Distinct, except that a user and an item may share an id."""
    edges: Ints
    """Shape (2, m), sorted, without repeats. A column (a, b) sets ``A[a, b]``: a aggregates b.

    An undirected edge is stored once, with a ≤ b. Self-loops of the input are kept.
    """
    weights: Floats | None = None
    """Positive and finite, one an edge."""
    directed: bool = False
    attributes: Attributes | None = None
    spec: FeatureSpec = field(default_factory=FeatureSpec)
    """Which attributes are features, and how they are encoded."""
    y: Ints | None = None
    """Positions in ``classes``; −1 marks an unlabelled node."""
    classes: tuple[str, ...] = ()
    split: Ints | None = None
    """Positions in ``PARTS``; −1 marks a node in no part."""
    report: LoadReport = field(default_factory=LoadReport)
    triples: Ints | None = None
    """Shape (3, t): distinct (source, target, position in ``relations``), directed as in the file.

    ``edges`` is the untyped, merged view of the same rows.
    """
    relations: tuple[str, ...] = ()
    users: int = 0
    """If positive, the first so many nodes are users, the rest items, each edge (user, item)."""
    times: Floats | None = None
    """Float64, one an edge: the earliest time of its rows. Dates are seconds since 1970."""
    held_out: NDArray[np.bool_] | None = None
    """One an edge: whether it came from the file of test edges."""
    graph_of: Ints | None = None
    """In a collection of graphs, each node's position in ``graph_ids``. No edge joins two graphs.

    ``y`` and ``split`` are then those of the graph, repeated on each of its nodes.
    """
    graph_ids: pd.Index | None = None
    outcome: Outcome | None = None
    """A label that is a number or tags. ``y`` and ``classes`` are then its ``groups``."""
    rows: EdgeTable | None = None
    """The file's edge rows, in their own direction and with their repeats."""
    edge_columns: tuple[EdgeColumn, ...] = ()
    """What ``rows.values`` holds."""
    split_ends: Floats | None = None
    """With a split by date, the last moment of each of ``PARTS``."""
    other_splits: tuple[Ints, ...] = ()
    """Those that the file holds beside ``split``. Only a sweep reads them."""
    split_by: str = ""
    """The column of dates or groups that ``split`` was made by."""
    node_times: Floats | None = None
    """With a split by date, each node's. One with NaN has always been there."""
    repeats: str = "auto"
    """How ``rows`` are merged into ``edges``."""
    read_for: str = ""
    """The task of ``link`` or ``triple``, if it was read for one. Its shape does not say."""
    refusal: str = ""
    """Why its label cannot be learnt, as with one that looks like names."""
    schema: Schema = field(default_factory=Schema)
    present: NDArray[np.bool_] | None = None
    """In a view of the past, the nodes that existed. The others are blank and have no edges."""
    kinds: tuple[Kind, ...] = ()
    """If there are several, each in turn has a run of nodes. The first is the labelled one."""
    settled: NDArray[np.bool_] | None = None
    """In a ``forwards`` view, the nodes older than its period. They hear nothing new."""
    descriptors: Attributes | None = None
    """Of molecules: a row for each graph, which trees read."""
    only_relation: str = ""
    """The type that all its rows have, if they name one. It is then no typed graph."""
    adds: bool = False
    """Whether it holds only what is new, to be joined to the graph of a trained model."""

    @classmethod
    def required(cls, given: object) -> Self:
        """For public functions, which are easily handed a table or a path instead."""
        if not isinstance(given, cls):
            kind = type(given).__name__
            raise InputError(f"Expected a graph from gcn_core.load or gcn_core.read, not a {kind}.")
        return given

    @property
    def task(self) -> str:
        """The task that the data's shape calls for, or that it was read for."""
        if not self.plain:
            return "recommend" if self.users else "graph"
        return self.read_for or ("node" if self.held_out is None else "link")

    @property
    def plain(self) -> bool:
        """Whether this is one graph, and no log of users and items."""
        return not self.users and self.graph_of is None

    @property
    def num_nodes(self) -> int:
        return len(self.ids)

    @property
    def num_cases(self) -> int:
        """The nodes that may have a label. They come first."""
        return self.kinds[0].size if self.kinds else self.num_nodes

    @property
    def forwards(self) -> bool:
        """Whether it is a directed view in which no node hears of a later one.

        An arc that runs against its row has that row's relation plus the number of relations.
        """
        return self.settled is not None

    @property
    def keyed(self) -> bool:
        """Whether its nodes are the rows of related tables, and its edges their keys."""
        return bool(self.schema.keys)

    @cached_property
    def spans(self) -> dict[str, slice]:
        """The nodes of each of ``kinds``."""
        ends = np.cumsum([kind.size for kind in self.kinds]).tolist()
        return {k.name: slice(end - k.size, end) for k, end in zip(self.kinds, ends, strict=True)}

    @property
    def typed_arcs(self) -> Ints:
        """Rows of a node, a neighbour and their relation. The inverse of each comes after all."""
        a, b, relation = np.asarray(self.triples, np.int64)
        if self.forwards:
            return np.stack([a, b, relation])
        return np.stack([np.r_[a, b], np.r_[b, a], np.r_[relation, relation + len(self.relations)]])

    @property
    def num_edges(self) -> int:
        return self.edges.shape[1]

    @property
    def label_kind(self) -> str:
        return self.outcome.kind if self.outcome else "classes"

    @property
    def label_names(self) -> tuple[str, ...]:
        """The classes, the tags or the number: one for each of a model's outputs."""
        return self.outcome.names if self.outcome else self.classes

    @property
    def number(self) -> Floats | None:
        return self.outcome.number if self.outcome else None

    def labels(self) -> NDArray[Any]:
        """Each node's label as the user wrote it."""
        if self.outcome:
            return self.outcome.written()
        return np.array([*self.classes, ""])[np.asarray(self.y)]

    @property
    def arcs(self) -> EdgeTable:
        """The file's rows or, for a graph that kept none, its edges in each direction they have."""
        if self.rows is not None:
            return self.rows
        entries = self.matrix.tocoo()
        return EdgeTable(np.stack([entries.row, entries.col]), entries.data)

    @property
    def edge_values(self) -> list[tuple[EdgeColumn, Floats]]:
        """Each of ``edge_columns``, with its value in each of the ``rows``."""
        values = None if self.rows is None else self.rows.values
        return [] if values is None else list(zip(self.edge_columns, values, strict=True))

    @cached_property
    def outgoing(self) -> sp.csr_array:
        """``matrix``, with each edge only in the directions that the file's rows give it."""
        if self.directed or self.rows is None:
            return self.matrix
        present = np.ones(len(self.rows), bool), tuple(self.rows.ends)
        return sp.csr_array(self.matrix * sp.csr_array(present, self.matrix.shape))

    @cached_property
    def x(self) -> Matrix | None:
        """The unscaled features, sparse if they are mostly zeros; None if there are none."""
        if self.attributes is None or not self.spec.width:
            return None
        return self.spec.encode(self.attributes)

    @cached_property
    def matrix(self) -> sp.csr_array:
        """The sparse adjacency matrix A, symmetric unless the graph is directed."""
        weights = np.ones(self.num_edges) if self.weights is None else self.weights
        ends = tuple(self.edges.astype(np.int32))  # With these, scipy's own indices are narrow too.
        stored = sp.csr_array((weights, ends), (self.num_nodes,) * 2, np.float64)
        return stored if self.directed else sp.csr_array(stored + sp.triu(stored, 1).T)

    @cached_property
    def components(self) -> Ints:
        """Each node's. A graph of a collection counts as one, even if it is in parts."""
        if self.graph_of is not None:
            return self.graph_of
        return connected_components(self.matrix, directed=False)[1]

    @cached_property
    def fingerprint(self) -> str:
        """A checksum of the merged data, equal whatever file it came in. Saved runs hold it."""
        return hashes.fingerprint(self)

    @cached_property
    def key(self) -> str:
        """The hash of all that can affect a result, under which results are kept and compared."""
        return hashes.key(self)

    def to_pyg(self) -> Any:
        """This graph as a PyTorch Geometric ``Data``, with dense, unscaled features.

        Typed edges have ``edge_type``. A collection has ``batch`` and ``graph_id``, and then its
        ``y`` and masks, like those of any other graph, have an entry for each node.
        """
        from gcn_core.values.pyg import as_data

        return as_data(self)

    def __repr__(self) -> str:
        label = repr(self.label_names[0]) if self.label_kind == "number" else len(self.label_names)
        return (
            f"Graph({self.name!r}, nodes={self.num_nodes}, edges={self.num_edges}, "
            f"features={self.spec.width}, {self.label_kind}={label})"
        )


def with_edges(graph: Graph, merged: EdgeTable, typed: EdgeTable | None = None) -> Graph:
    """``graph`` with one row of ``merged`` an edge, and one row of ``typed`` a triple."""
    return replace(
        graph,
        edges=merged.ends,
        weights=merged.weights,
        times=merged.times,
        held_out=merged.held_out,
        triples=None if typed is None else np.vstack([typed.ends, np.asarray(typed.relation)]),
    )


def with_rows(graph: Graph, rows: EdgeTable) -> Graph:
    """The graph that only these of its rows would have made."""
    merged = merge_rows(rows, graph.num_nodes, graph.directed, graph.repeats).edges
    typed = None
    if rows.relation is not None:
        typed = EdgeTable(rows.ends, relation=rows.relation).distinct()
    return with_edges(replace(graph, rows=rows), merged, typed)


def change_edges(graph: Graph, change: Callable[[EdgeTable], EdgeTable]) -> Graph:
    """``graph`` after one ``change`` to each of its tables of edges, which keeps them in step."""
    merged = EdgeTable(graph.edges, graph.weights, times=graph.times, held_out=graph.held_out)
    if graph.rows is not None:
        graph = replace(graph, rows=change(graph.rows))
    if graph.triples is None:
        return with_edges(graph, change(merged))
    typed = EdgeTable(graph.triples[:2], relation=graph.triples[2])
    return with_edges(graph, change(merged), change(typed))


_LATEST: WeakKeyDictionary[Graph, dict[str, tuple[object, Any]]] = WeakKeyDictionary()


def shared(graph: Graph, name: str, key: object, build: Callable[[], T]) -> T:
    """Runs on one graph share the latest value under each name, which none of them changes."""
    latest = _LATEST.setdefault(graph, {})
    held, value = latest.get(name, (None, None))
    if held != key:
        latest[name] = key, (value := build())
    return value
