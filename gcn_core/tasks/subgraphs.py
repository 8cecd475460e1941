"""Graphs made from a graph: some of its edges, some of its nodes, or its members pooled."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from gcn_core.loading.notes import listed
from gcn_core.loading.options import several
from gcn_core.system.errors import InputError
from gcn_core.values.arrays import Floats, Ints
from gcn_core.values.edge_table import EdgeTable
from gcn_core.values.graph import Graph, change_edges, shared, with_edges, with_rows


def pair_keys(ends: Ints, n: int) -> Ints:
    """One number for each unordered pair of nodes."""
    return np.minimum(ends[0], ends[1]).astype(np.int64) * n + np.maximum(ends[0], ends[1])


def contains(sorted_keys: Ints, keys: Ints) -> NDArray[np.bool]:
    if not len(sorted_keys):
        return np.zeros(keys.shape, bool)
    return sorted_keys[np.searchsorted(sorted_keys, keys).clip(max=len(sorted_keys) - 1)] == keys


def rows_of(graph: Graph) -> EdgeTable:
    """The file's rows or, for a graph that kept none, its triples or its edges as they stand."""
    if graph.rows is not None:
        return graph.rows
    if graph.triples is not None:
        return EdgeTable(graph.triples[:2], relation=graph.triples[2])
    return EdgeTable(graph.edges, graph.weights)


def without_pairs(graph: Graph, sorted_keys: Ints) -> Graph:
    """The graph without any edge between these pairs, in either direction or of any type."""
    n = graph.num_nodes
    return change_edges(graph, lambda rows: rows[~contains(sorted_keys, pair_keys(rows.ends, n))])


def known_before(graph: Graph, moment: float) -> Graph:
    """Merged afresh from the rows before ``moment`` and outside the test file: no other weighs."""
    if (rows := graph.rows) is None:
        return graph
    hidden = np.zeros(len(rows), bool) if rows.times is None else rows.times >= moment
    if rows.held_out is not None:
        hidden |= rows.held_out
    return with_rows(graph, rows[~hidden])


def at_training(graph: Graph) -> Graph:
    """The graph as it stood at the end of the training part of its split by date."""

    def view() -> Graph:
        trained = _until(graph, end := np.asarray(graph.split_ends)[0])
        if graph.attributes is None or graph.node_times is None:
            return trained
        born = graph.attributes.take(np.flatnonzero(~(graph.node_times > end)))
        return replace(trained, spec=graph.spec.refit(born, graph.keyed))

    return shared(graph, "trained", (), view)


def after_training(graph: Graph) -> list[Graph]:
    """What the validation part sees, and what the test part does. All runs share these."""

    def view(start: float, end: float) -> Graph:
        seen = _until(graph, end)
        return _forwards(seen, start, np.asarray(graph.node_times)) if graph.keyed else seen

    periods = pairwise(np.asarray(graph.split_ends))
    return shared(graph, "later", (), lambda: [view(*period) for period in periods])


def _forwards(graph: Graph, start: float, born: Floats) -> Graph:
    """An edge that came after ``start`` is heard only by an end that is as late as it is."""
    rows = graph.arcs
    back = replace(
        rows, ends=rows.ends[::-1], relation=np.asarray(rows.relation) + len(graph.relations)
    )
    arcs = EdgeTable.joined(rows, back)
    times = np.asarray(arcs.times)
    heard = ~(times > start) | (born[arcs.ends[0]] >= times)
    return with_rows(replace(graph, directed=True, settled=~(born > start)), arcs[heard])


def relations_named(graph: Graph, text: str) -> list[int]:
    wanted = several(text, graph.relations)
    if unknown := [name for name in wanted if name not in graph.relations]:
        known = f"Choose from {listed(graph.relations, 30)}" if graph.relations else "Leave it out"
        raise InputError(f"The graph has no relation {unknown[0]!r} to skip. {known}.")
    return [graph.relations.index(name) for name in wanted]


def without_relations(graph: Graph, text: str) -> Graph:
    """The graph without the edges of the relations that ``text`` names. Their nodes stay."""
    wanted = several(text, graph.relations)
    if not (codes := [k for k, name in enumerate(graph.relations) if name in wanted]):
        return graph

    def view() -> Graph:
        triples = np.asarray(graph.triples)
        typed = graph.rows is not None and graph.rows.relation is not None
        rows = graph.arcs if typed else EdgeTable(triples[:2], relation=triples[2])
        skipped = np.isin(np.asarray(rows.relation) % len(graph.relations), codes)
        return with_rows(graph, rows[~skipped])

    return shared(graph, "without relations", codes, view)


def _until(graph: Graph, end: float) -> Graph:
    """A row without a time exists from the later of its ends' dates.

    A later node that an earlier row names is there, but nothing is known of it yet.
    """
    rows, dates = graph.arcs, graph.node_times
    graph = replace(graph, split_ends=None, node_times=None)
    if dates is None:  # Formats 1 and 2 kept the times of edges only.
        return with_rows(graph, rows[np.asarray(rows.times) <= end])
    when = np.fmax(*dates[rows.ends])
    if rows.times is not None and graph.plain:
        when = np.where(np.isnan(rows.times), when, rows.times)
    view, born = with_rows(graph, rows[~(when > end)]), ~(dates > end)  # NaN is never later.
    if born.all():
        return view
    present = born | (np.bincount(view.edges.ravel(), minlength=len(born)) > 0)
    known = np.where(born, np.arange(len(born)), -1)
    attributes = graph.attributes and graph.attributes.take(known)
    return replace(view, attributes=attributes, present=present)


def compacted(graph: Graph) -> Graph:
    """A view of the past without the nodes that did not exist yet."""
    if graph.present is None:
        return graph

    def without_absent() -> Graph:
        nodes = np.flatnonzero(np.asarray(graph.present))
        attributes = graph.attributes and graph.attributes.take(nodes)
        return replace(with_nodes(graph, nodes), attributes=attributes)

    return shared(graph, "compacted", (), without_absent)


def with_nodes(graph: Graph, nodes: Ints) -> Graph:
    """The edges among ``nodes``, which must be sorted and make up whole components."""
    place = np.full(graph.num_nodes, -1)
    place[nodes] = np.arange(len(nodes))
    part = change_edges(graph, lambda rows: rows[place[rows.ends[0]] >= 0])
    part = change_edges(part, lambda rows: rows.between(place[rows.ends]))
    unknown = ("attributes", "y", "outcome", "split", "graph_of", "node_times", "present")
    part = replace(part, settled=None if graph.settled is None else graph.settled[nodes])
    return replace(part, ids=graph.ids[nodes], kinds=(), **dict.fromkeys(unknown))  # type: ignore[arg-type]


def in_pieces(graph: Graph) -> bool:
    """Whether a hub for each component could tell nodes apart. No hub suits dated rows."""
    if graph.keyed and graph.node_times is not None:
        return False
    sizes = np.bincount(graph.components)
    return sizes[sizes > 2].sum() - sizes.max() > graph.num_nodes / 10


def only_loops(graph: Graph) -> Graph:
    """Each node as its own only neighbour."""
    loops = np.tile(np.arange(graph.num_nodes), (2, 1))
    typed = None if graph.triples is None else EdgeTable(loops, relation=0 * loops[0])
    return with_edges(replace(graph, rows=None), EdgeTable(loops), typed)


def pooling(graph: Graph, how: str) -> sp.csr_array:
    """Graphs × nodes: multiplying by it takes the ``sum`` or ``mean`` over each graph's nodes."""
    assert graph.graph_of is not None
    sizes = np.bincount(graph.graph_of)[graph.graph_of]
    values = 1 / sizes if how == "mean" else np.ones(len(sizes))
    return sp.csr_array((values, (graph.graph_of, np.arange(len(sizes)))), dtype=np.float32)
