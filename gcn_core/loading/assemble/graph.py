"""From a ``Schema`` to a ``Graph``: the rows, the nodes, the edges, then the nodes' columns."""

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
from gcn_core.loading.ids import Cells, as_index, in_order, positions
from gcn_core.loading.notes import Noting, collect, counted, quoted
from gcn_core.loading.schema import SIDES, Field, Label, Listing, Schema, by_graph, part_codes
from gcn_core.loading.summary import per_example
from gcn_core.loading.table import Column
from gcn_core.system.errors import InputError
from gcn_core.values.features import Ints
from gcn_core.values.graph import Graph
from gcn_core.values.load_report import LoadReport


def build(schema: Schema) -> Noting[Graph]:
    for listing in schema.listings:
        yield from check_rows(listing, schema.edges)
    rows = yield from edge_rows(schema)
    yield from checks.check_ids(schema, rows.ids)
    rows, users = yield from join(rows, schema)
    graph = yield from merge(rows, schema)
    tables = [edges for edges in (schema.edges, schema.test_edges) if edges]
    counts = {"edge_rows": sum(len(edges.table) for edges in tables)} | graph.report.counts
    graph, homes = replace(graph, users=users, for_links=schema.task == "link"), None
    if schema.task == "graph":
        graph, homes = yield from _as_collection(graph, rows.ids, schema)
    at = {listing: _rows_of(listing, rows.ids, users, homes) for listing in schema.listings}
    if schema.listings:
        graph = yield from _labelled(graph, schema, at)
        graph = yield from describe_nodes(graph, schema, at)
    refusal = schema.label.refusal if schema.label and schema.task != "link" else ""
    yield from checks.check_edges(schema)
    yield from [refusal] if refusal else ()
    yield from check_signal(graph, schema.task)
    return replace(graph, refusal=refusal, report=LoadReport(counts=counts, refusal=refusal))


def _rows_of(listing: Listing, ids: Cells, users: int, homes: Cells | None) -> Ints:
    """For each node, its row among the listing's distinct ones, or −1."""
    rows = positions(homes if listing.about == "graph" else ids, listing.distinct)
    if listing.about not in SIDES:
        return rows
    return np.where((np.arange(len(ids)) < users) == (listing.about == "user"), rows, -1)


def _as_collection(graph: Graph, ids: Cells, schema: Schema) -> Noting[tuple[Graph, Cells]]:
    edges = schema.edges
    sources = schema.graph_of(edges.ends[0].text)
    graphs = edges.table[edges.graph].text if edges.graph else sources
    for end, home in zip(edges.ends, (sources, schema.graph_of(edges.ends[1].text)), strict=True):
        filled = ~edges.ends[0].blank & ~end.blank
        end.refuse(
            filled & np.asarray(pc.equal(home, "")), "is in no graph. Add it to the node table."
        )
        end.refuse(
            filled & np.asarray(pc.not_equal(home, graphs)),
            "is a node of another graph, but no edge may join two graphs. Correct the row, or set "
            "--task to node.",
        )
    homes = schema.graph_of(ids)
    if (homeless := homes.index("").as_py()) >= 0:
        raise InputError(
            f"The node {quoted(ids[homeless])} is in no graph. Give its table a graph id column, "
            "or set --keep-nodes to linked."
        )
    graph_ids = in_order(homes.unique())
    for listing in (listing for listing in schema.listings if listing.about == "graph"):
        empty = listing.distinct.filter(positions(listing.distinct, graph_ids) < 0)
        yield from counted(f"Graphs of {listing.name} dropped for having no edge", empty, empty)
        yield from note_absent(graph_ids, listing)
    graph_of = positions(homes, graph_ids).astype(np.int64)
    return replace(graph, graph_of=graph_of, graph_ids=as_index(graph_ids)), homes


def _labelled(graph: Graph, schema: Schema, at: dict[Listing, Ints]) -> Noting[Graph]:
    """In a collection each graph has one label and one part, which all its nodes carry."""
    spread = slice(None) if graph.graph_of is None else graph.graph_of

    def column(field: Field) -> Column:
        own = field.column.take(at[field.listing])
        return own if graph.graph_of is None else by_graph(own, graph.graph_of)[0]

    if schema.split:
        parts = yield from parts_of(schema.split, list(map(column, schema.split_fields)))
        graph = replace(graph, split=None if parts is None else parts[spread])
        others = (part_codes(column(field)) for field in schema.other_splits)
        worded = tuple(codes[spread] for codes in others if codes.min() >= -1 and 0 in codes)
        graph = replace(graph, other_splits=worded)
    if (label := schema.label) is None or label.refusal:
        return graph
    graph, notes = collect(_with_label(graph, label, column, spread))
    if schema.task != "link":
        yield from notes
        if graph.y is None:
            raise InputError(
                f"{label.field.listing.name}: the label {label.field.column.name!r} has fewer than "
                "two classes. Name another column with --label, or set it to '' for no label."
            )
    yield from (note for note in notes if not isinstance(note, str))
    if not (by := schema.split_by):
        return graph
    cut = yield from split_by(by, column(by), per_example(graph, np.asarray(graph.y)) >= 0)
    graph = replace(graph, split=cut.parts[spread], split_by=by.column.name)
    if cut.ends is None:
        return graph
    if (clock := schema.edges.clock) and graph.plain:
        yield from check_clocks(cut.ends, np.asarray(graph.arcs.times), by.column.name, clock)
    return replace(graph, split_ends=cut.ends, node_times=cut.places[spread])


def _with_label(
    graph: Graph, label: Label, column: Callable[[Field], Column], spread: Ints | slice
) -> Noting[Graph]:
    if label.kind == "classes":
        y, classes = yield from classes_of(column(label.field), label)
        return graph if len(classes) < 2 else replace(graph, y=y[spread], classes=classes)
    outcome = yield from outcome_of(list(map(column, label.flags or [label.field])), label)
    y, classes = outcome.groups()
    return replace(graph, y=y[spread], classes=classes, outcome=outcome[spread])
