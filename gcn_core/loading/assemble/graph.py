"""From a ``Blueprint`` to a ``Graph``: the rows, the nodes, the edges, then the nodes' columns."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from gcn_core.loading.assemble import checks
from gcn_core.loading.assemble.attributes import describe_nodes
from gcn_core.loading.assemble.edges import edge_rows
from gcn_core.loading.assemble.labels import classes_of, parts_of
from gcn_core.loading.assemble.merging import merge
from gcn_core.loading.assemble.nodes import check_rows, join, note_absent
from gcn_core.loading.assemble.outcomes import outcome_of
from gcn_core.loading.assemble.signal import check_signal
from gcn_core.loading.assemble.split_by import check_clocks, split_by
from gcn_core.loading.blueprint import (
    SIDES,
    Blueprint,
    Label,
    Listing,
    NodeField,
    by_graph,
    part_codes,
)
from gcn_core.loading.ids import Cells, as_index, in_order, positions
from gcn_core.loading.notes import Notes, quoted
from gcn_core.loading.summary import per_example
from gcn_core.loading.table import Column
from gcn_core.system.errors import InputError
from gcn_core.values.features import Ints
from gcn_core.values.graph import Graph
from gcn_core.values.load_report import LoadReport


def build(blueprint: Blueprint, notes: Notes) -> Graph:
    for listing in blueprint.listings:
        check_rows(listing, blueprint.edges, notes)
    rows = edge_rows(blueprint, notes)
    checks.check_ids(blueprint, rows.ids, notes)
    rows, users = join(rows, blueprint, notes)
    graph = merge(rows, blueprint, notes)
    tables = [edges for edges in (blueprint.edges, blueprint.test_edges) if edges]
    counts = {"edge_rows": sum(len(edges.table) for edges in tables)} | graph.report.counts
    graph, homes = replace(graph, users=users, for_links=blueprint.task == "link"), None
    if blueprint.task == "graph":
        graph, homes = _as_collection(graph, rows.ids, blueprint, notes)
    at = {listing: _rows_of(listing, rows.ids, users, homes) for listing in blueprint.listings}
    if blueprint.listings:
        graph = _labelled(graph, blueprint, at, notes)
        graph = describe_nodes(graph, blueprint, at, notes)
    refusal = blueprint.label.refusal if blueprint.label and blueprint.task != "link" else ""
    checks.check_edges(blueprint, notes)
    if refusal:
        notes.warn(refusal)
    check_signal(graph, blueprint.task, notes)
    return replace(graph, refusal=refusal, report=LoadReport(counts=counts, refusal=refusal))


def _rows_of(listing: Listing, ids: Cells, users: int, homes: Cells | None) -> Ints:
    """For each node, its row among the listing's distinct ones, or −1."""
    rows = positions(homes if listing.about == "graph" else ids, listing.distinct)
    if listing.about not in SIDES:
        return rows
    return np.where((np.arange(len(ids)) < users) == (listing.about == "user"), rows, -1)


def _as_collection(
    graph: Graph, ids: Cells, blueprint: Blueprint, notes: Notes
) -> tuple[Graph, Cells]:
    edges = blueprint.edges
    sources = blueprint.graph_of(edges.ends[0].text)
    graphs = edges.table[edges.graph].text if edges.graph else sources
    for end, home in zip(
        edges.ends, (sources, blueprint.graph_of(edges.ends[1].text)), strict=True
    ):
        filled = ~edges.ends[0].blank & ~end.blank
        end.refuse(
            filled & np.asarray(pc.equal(home, "")), "is in no graph. Add it to the node table."
        )
        end.refuse(
            filled & np.asarray(pc.not_equal(home, graphs)),
            "is a node of another graph, but no edge may join two graphs. Correct the row, or set "
            "--task to node.",
        )
    homes = blueprint.graph_of(ids)
    if (homeless := homes.index("").as_py()) >= 0:
        raise InputError(
            f"The node {quoted(ids[homeless])} is in no graph. Give its table a graph id column, "
            "or set --keep-nodes to linked."
        )
    graph_ids = in_order(homes.unique())
    for listing in (listing for listing in blueprint.listings if listing.about == "graph"):
        empty = listing.distinct.filter(positions(listing.distinct, graph_ids) < 0)
        notes.tally(f"Graphs of {listing.name} dropped for having no edge", empty, empty)
        note_absent(graph_ids, listing, notes)
    graph_of = positions(homes, graph_ids).astype(np.int64)
    return replace(graph, graph_of=graph_of, graph_ids=as_index(graph_ids)), homes


def _labelled(graph: Graph, blueprint: Blueprint, at: dict[Listing, Ints], notes: Notes) -> Graph:
    """In a collection each graph has one label and one part, which all its nodes carry."""
    spread = slice(None) if graph.graph_of is None else graph.graph_of

    def column(field: NodeField) -> Column:
        own = field.column.take(at[field.listing])
        return own if graph.graph_of is None else by_graph(own, graph.graph_of)[0]

    if blueprint.split:
        parts = parts_of(blueprint.split, list(map(column, blueprint.split_fields)), notes)
        graph = replace(graph, split=None if parts is None else parts[spread])
        others = (part_codes(column(field)) for field in blueprint.other_splits)
        worded = tuple(codes[spread] for codes in others if codes.min() >= -1 and 0 in codes)
        graph = replace(graph, other_splits=worded)
    if (label := blueprint.label) is None or label.refusal:
        return graph
    graph = _with_label(graph, label, column, spread, told := Notes())
    notes += told.without_warnings() if blueprint.task == "link" else told
    if graph.y is None and blueprint.task != "link":
        raise InputError(
            f"{label.field.listing.name}: the label {label.field.column.name!r} has fewer than "
            "two classes. Name another column with --label, or set it to '' for no label."
        )
    if not (by := blueprint.split_by):
        return graph
    cut = split_by(by, column(by), per_example(graph, np.asarray(graph.y)) >= 0, notes)
    graph = replace(graph, split=cut.parts[spread], split_by=by.column.name)
    if cut.ends is None:
        return graph
    if graph.arcs.times is not None and graph.plain:
        clock = str(blueprint.edges.clock or blueprint.edges.time)
        check_clocks(cut.ends, np.asarray(graph.arcs.times), by.column.name, clock, notes)
    return replace(graph, split_ends=cut.ends, node_times=cut.places[spread])


def _with_label(
    graph: Graph,
    label: Label,
    column: Callable[[NodeField], Column],
    spread: Ints | slice,
    notes: Notes,
) -> Graph:
    if label.kind == "classes":
        y, classes = classes_of(column(label.field), label, notes)
        return graph if len(classes) < 2 else replace(graph, y=y[spread], classes=classes)
    outcome = outcome_of(list(map(column, label.flags or [label.field])), label, notes)
    y, classes = outcome.groups()
    return replace(graph, y=y[spread], classes=classes, outcome=outcome[spread])
