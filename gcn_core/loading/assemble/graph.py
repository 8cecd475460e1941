"""From a ``Blueprint`` to a ``Graph``: the rows, the nodes, the edges, then the nodes' columns."""

from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from gcn_core.loading.assemble import checks
from gcn_core.loading.assemble.attributes import describe_nodes
from gcn_core.loading.assemble.edges import edge_rows
from gcn_core.loading.assemble.merging import merge
from gcn_core.loading.assemble.nodes import check_rows, join, kinds_of, note_absent
from gcn_core.loading.assemble.signal import check_signal
from gcn_core.loading.assemble.split_by import check_clocks
from gcn_core.loading.assemble.target import labelled
from gcn_core.loading.blueprint import SIDES, Blueprint, Listing
from gcn_core.loading.ids import Cells, as_index, in_order, positions
from gcn_core.loading.notes import Notes, quoted
from gcn_core.loading.options import OF_EDGES
from gcn_core.system.errors import InputError
from gcn_core.values.arrays import Ints
from gcn_core.values.graph import Graph
from gcn_core.values.load_report import LoadReport


def build(blueprint: Blueprint, notes: Notes) -> Graph:
    features = {field.column.name for field in blueprint.fields}
    for listing in blueprint.listings:
        check_rows(listing, blueprint.edges.unused, notes, features)
    rows = edge_rows(blueprint, notes)
    checks.check_ids(blueprint, rows.ids, notes)
    rows, users = join(rows, blueprint, notes)
    graph = merge(rows, blueprint, notes)
    tables = [edges for edges in (blueprint.edges, blueprint.test_edges) if edges]
    counts = {"edge_rows": sum(len(edges.table) for edges in tables)} | graph.report.counts
    graph, homes = replace(graph, users=users), None
    if blueprint.task in OF_EDGES:
        graph = replace(graph, read_for=blueprint.task)
    else:
        graph = replace(graph, kinds=kinds_of(rows, blueprint))
    if blueprint.task == "graph":
        graph, homes = _as_collection(graph, rows.ids, blueprint, notes)
    at = {listing: _rows_of(listing, rows.ids, users, homes) for listing in blueprint.listings}
    if blueprint.listings:
        graph = labelled(graph, blueprint, at, notes)
        check_clocks(graph, str(blueprint.edges.clock or blueprint.edges.time), notes)
        graph = describe_nodes(graph, blueprint, at, notes, blueprint.edges.table)
    if graph.num_edges:
        checks.check_edges(blueprint, doubts := Notes())
        check_signal(graph, blueprint.task, doubts)
        notes += doubts.of_whole()
    return replace(graph, report=LoadReport(counts=counts))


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
    sources, targets = (blueprint.graph_of(end.text) for end in edges.ends)
    graphs = edges.table[edges.graph].text if edges.graph else sources
    for end, home in zip(edges.ends, (sources, targets), strict=True):
        filled = ~edges.ends[0].blank & ~end.blank
        homeless = np.asarray(pc.equal(home, ""))
        end.refuse(filled & homeless, "is in no graph. Add it to the node table.")
        end.refuse(
            filled & np.asarray(pc.not_equal(home, graphs)),
            "is a node of another graph, but no edge may join two graphs. Correct the row, or set "
            "--task to node.",
        )
    homes = blueprint.graph_of(ids)
    if (stray := homes.index("").as_py()) >= 0:
        raise InputError(
            f"The node {quoted(ids[stray])} is in no graph. Give its table a graph id column, "
            "or set --keep-nodes to linked."
        )
    graph_ids = in_order(homes.unique())
    for listing in (listing for listing in blueprint.listings if listing.about == "graph"):
        empty = listing.distinct.filter(positions(listing.distinct, graph_ids) < 0)
        notes.tally(f"Graphs of {listing.name} dropped for having no edge", empty, empty)
        note_absent(graph_ids, listing, notes)
    graph_of = positions(homes, graph_ids).astype(np.int64)
    return replace(graph, graph_of=graph_of, graph_ids=as_index(graph_ids)), homes
