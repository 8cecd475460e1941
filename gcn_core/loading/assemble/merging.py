"""From edge rows to a graph of distinct, weighted edges, accounting for every row."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from gcn_core.loading.assemble.edges import Rows
from gcn_core.loading.assemble.labels import alike
from gcn_core.loading.ids import Mask, as_index
from gcn_core.loading.notes import Noting, collect, counted
from gcn_core.loading.schema import Schema
from gcn_core.loading.summary import RARE
from gcn_core.system.errors import InputError
from gcn_core.values.edge_table import EdgeTable
from gcn_core.values.features import Floats, Ints
from gcn_core.values.graph import Graph, with_edges
from gcn_core.values.load_report import LoadReport

MOST_RELATIONS = 100
FEWEST_EDGES = 5


def merge(rows: Rows, schema: Schema) -> Noting[Graph]:
    """The graph of these rows. One whose nodes or graphs may be labelled keeps the rows too."""
    table, ends = rows.table, rows.table.ends.astype(np.int64)
    how = schema.repeats
    if how == "auto" and schema.task == "recommend" and table.weights is None:
        how = "first"  # A log's repeats are no weights.
    edges = yield from _merged(table, len(rows.ids), schema.directed, how, rows.describe)
    counts = {"self_loop_rows": int(np.count_nonzero(ends[0] == ends[1]))}
    typed = None
    relations: tuple[str, ...] = ()
    if table.relation is not None:
        used, codes = np.unique(table.relation, return_inverse=True)
        titles = rows.types.take(used).to_pylist()
        counts |= {"relation_types": sum(map(bool, titles))} if any(titles) else {}
        if len(titles) > 1:
            typed, relations = yield from _typed(EdgeTable(ends, relation=codes), titles)
    graph = Graph(
        "graph",
        as_index(rows.ids),
        edges.ends,
        directed=schema.directed,
        relations=relations,
        report=LoadReport(counts=counts),
    )
    if schema.task in ("node", "graph"):
        kept = EdgeTable(ends.astype(np.int32), table.weights, values=table.values)
        if clock := schema.edges.clock:
            times = np.asarray(table.values)[[c.name for c in rows.columns].index(clock)]
            kept = replace(kept, times=times, relation=None if typed is None else typed.relation)
        graph = replace(graph, rows=kept, edge_columns=rows.columns)
    return with_edges(graph, edges, None if typed is None else typed.distinct())


def until(graph: Graph, end: float) -> Graph:
    """The graph that its rows up to ``end`` would have made, had there been no later ones."""
    assert graph.rows is not None and graph.rows.times is not None
    rows = graph.rows[graph.rows.times <= end]
    how = graph.report.arguments.get("repeats", "auto")
    merging = _merged(rows, graph.num_nodes, graph.directed, how, lambda at: iter(()))
    edges = collect(merging)[0] if len(rows) else EdgeTable(rows.ends)
    typed = None if rows.relation is None else EdgeTable(rows.ends, relation=rows.relation)
    graph = replace(graph, rows=rows, split_ends=None)
    return with_edges(graph, edges, None if typed is None else typed.distinct())


def _merged(
    table: EdgeTable, n: int, directed: bool, how: str, describe: Callable[[Ints], Iterator[str]]
) -> Noting[EdgeTable]:
    """Sorted, distinct edges with their times, and their weights unless all are 1."""
    if table.weights is None and how in ("mean", "max"):
        raise InputError(f"Without weights, --repeats cannot be {how}. Choose sum.")
    a, b = table.ends.astype(np.int64)
    # The lowest bit holds the direction, so that one sort finds both repeats and mirror images.
    keys = (a * n + b) * 2 if directed else (np.minimum(a, b) * n + np.maximum(a, b)) * 2 + (a > b)
    order = np.argsort(keys)
    keys = keys[order]
    new_arc, new_edge = np.diff(keys, prepend=-1) > 0, np.diff(keys >> 1, prepend=-1) > 0
    for what, merged in (("an earlier row", ~new_arc), ("their reverse", new_arc & ~new_edge)):
        yield from counted(f"Edge rows merged with {what}", at := order[merged], describe(at))
    edges = EdgeTable(np.stack(np.divmod(keys[new_edge] >> 1, n)))
    if table.times is not None:
        edges = replace(
            edges, times=np.minimum.reduceat(table.times[order], np.flatnonzero(new_edge))
        )
    if table.held_out is not None:
        edges = replace(edges, held_out=table.held_out[order[new_edge]])
    weights = np.ones(len(keys)) if table.weights is None and how == "sum" else table.weights
    if weights is None and how == "auto":
        # Test rows have no say in how the training edges are weighted.
        firsts = new_arc if table.held_out is None else new_arc[~table.held_out[order]]
        # Where most rows are repeats, they are events, and their number is the strength of a tie.
        if firsts.mean() < 0.5:
            yield from counted("Edges weighted by their number of rows", edges, ())
            weights = np.ones(len(keys))
    if (
        weights is not None
        and ((weights := _combine(weights, order, new_arc, new_edge, how)) != 1).any()
    ):
        edges = replace(
            edges, weights=np.minimum(weights, np.finfo(np.float32).max).astype(np.float32)
        )
    return edges


def _typed(rows: EdgeTable, types: list[str]) -> Noting[tuple[EdgeTable, tuple[str, ...]]]:
    """The rows under few enough relations that each can have weights of its own."""
    titles = np.array([title or "(blank)" for title in types], object)
    yield from alike("relation", titles)
    assert rows.relation is not None
    sizes = np.bincount(np.asarray(rows.distinct().relation))
    rank = np.argsort(np.argsort(-sizes, kind="stable"))
    # Too few edges to learn from, unless the graph itself is tiny; or past the commonest.
    rare = (sizes < min(FEWEST_EDGES, sizes.sum() / 100)) | (rank >= MOST_RELATIONS - 1)
    if rare.sum() < 2:
        return rows, tuple(titles)
    what = f"Rare relations, with {sizes[rare].sum():,} edges in all, grouped as {RARE!r}"
    yield from counted(what, titles[rare], titles[rare])
    codes = np.where(rare, np.count_nonzero(~rare), np.cumsum(~rare) - 1)[rows.relation]
    return replace(rows, relation=codes), (*titles[~rare], RARE)


def _combine(weights: Floats, order: Ints, new_arc: Mask, new_edge: Mask, how: str) -> Any:
    starts = np.flatnonzero(new_edge)
    match how:
        case "first":
            return weights[np.minimum.reduceat(order, starts)]
        case "sum":
            return np.add.reduceat(weights[order], starts)
        case "mean":
            return np.add.reduceat(weights[order], starts) / np.diff(starts, append=len(order))
        case "max":
            return np.maximum.reduceat(weights[order], starts)
    # Repeats add up, but a tie that is listed from both sides is still one tie.
    arcs = np.add.reduceat(weights[order], np.flatnonzero(new_arc))
    return np.maximum.reduceat(arcs, np.flatnonzero(new_edge[new_arc]))
