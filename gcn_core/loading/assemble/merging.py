"""From edge rows to a graph of distinct, weighted edges, accounting for every row."""

from dataclasses import replace

import numpy as np

from gcn_core.loading.assemble.edges import Rows
from gcn_core.loading.assemble.labels import check_spellings
from gcn_core.loading.blueprint import Blueprint
from gcn_core.loading.ids import as_index
from gcn_core.loading.notes import Notes
from gcn_core.loading.summary import RARE
from gcn_core.system.errors import InputError
from gcn_core.values.edge_table import EdgeTable
from gcn_core.values.graph import Graph, with_edges
from gcn_core.values.load_report import LoadReport
from gcn_core.values.merging import merge_rows

MOST_RELATIONS = 100
FEWEST_EDGES = 5


def merge(rows: Rows, blueprint: Blueprint, notes: Notes) -> Graph:
    """The graph of these rows, which keeps them too."""
    table, ends = rows.table, rows.table.ends.astype(np.int64)
    how = blueprint.repeats
    if table.weights is None and how in ("mean", "max"):
        raise InputError(f"Without weights, --repeats cannot be {how}. Choose sum.")
    if table.weights is None and how == "auto" and blueprint.task == "recommend":
        how = "first"  # A log's repeats are no weights.
    edges, repeats, mirrors, weighted = merge_rows(table, len(rows.ids), blueprint.directed, how)
    for what, merged in (("an earlier row", repeats), ("their reverse", mirrors)):
        notes.tally(f"Edge rows merged with {what}", merged, rows.describe(merged))
    if weighted:
        notes.tally("Edges weighted by their number of rows", edges, ())
    counts = {"self_loop_rows": int(np.count_nonzero(ends[0] == ends[1]))}
    typed = None
    relations: tuple[str, ...] = ()
    titles: list[str] = []
    if table.relation is not None:
        used, codes = np.unique(table.relation, return_inverse=True)
        titles = rows.types.take(used).to_pylist()
        counts |= {"relation_types": sum(map(bool, titles))} if any(titles) else {}
        if len(titles) > 1:
            coded = EdgeTable(ends, relation=codes)
            typed, relations = _typed(coded, titles, blueprint.task, notes)
    relation = None if typed is None else typed.relation
    kept = replace(table, ends=ends.astype(np.int32), relation=relation)
    if (clock := blueprint.edges.clock) and table.values is not None:
        kept = replace(kept, times=table.values[[c.name for c in rows.columns].index(clock)])
    graph = Graph(
        "graph",
        as_index(rows.ids),
        edges.ends,
        directed=blueprint.directed,
        relations=relations,
        report=LoadReport(counts=counts),
        rows=kept,
        edge_columns=rows.columns,
        repeats=how,
        only_relation=titles[0] if len(titles) == 1 else "",
    )
    return with_edges(graph, edges, None if typed is None else typed.distinct())


def _typed(
    rows: EdgeTable, types: list[str], task: str, notes: Notes
) -> tuple[EdgeTable, tuple[str, ...]]:
    """The rows under few enough relations that each can have weights of its own."""
    titles = np.array([title or "(blank)" for title in types], object)
    check_spellings("relation", titles, notes)
    assert rows.relation is not None
    sizes = np.bincount(np.asarray(rows.distinct().relation))
    rank = np.argsort(np.argsort(-sizes, kind="stable"))
    # Too few edges to learn from, unless the graph itself is tiny; or past the commonest.
    rare = (sizes < min(FEWEST_EDGES, sizes.sum() / 100)) | (rank >= MOST_RELATIONS - 1)
    if rare.sum() < 2 or task == "triple":  # A fact is asked for by its own relation.
        return rows, tuple(titles)
    what = f"Rare relations, with {sizes[rare].sum():,} edges in all, grouped as {RARE!r}"
    notes.tally(what, titles[rare], titles[rare])
    codes = np.where(rare, np.count_nonzero(~rare), np.cumsum(~rare) - 1)[rows.relation]
    return replace(rows, relation=codes), (*titles[~rare], RARE)
