"""From a ``Database`` to a ``Graph``."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gcn_core.loading.assemble.attributes import describe_nodes
from gcn_core.loading.assemble.nodes import check_rows
from gcn_core.loading.assemble.signal import check_signal
from gcn_core.loading.assemble.target import labelled
from gcn_core.loading.blueprint import Listing, NodeField, NodePlan
from gcn_core.loading.ids import TEXT, whole
from gcn_core.loading.infer.schema import schema_of_nodes
from gcn_core.loading.notes import Notes
from gcn_core.loading.options import ReadOptions
from gcn_core.loading.related.database import Database
from gcn_core.loading.related.plan import listings_of, plan_of
from gcn_core.loading.related.structure import structure
from gcn_core.loading.table import Table
from gcn_core.system.errors import InputError
from gcn_core.values.arrays import Ints
from gcn_core.values.graph import Graph
from gcn_core.values.load_report import LoadReport
from gcn_core.values.schema import Schema

KIND = "(kind)"
FEW = 64
"""A kind with no more nodes than this, such as venues, gets a feature for each."""


def build(base: Database, options: ReadOptions, schema: Schema, notes: Notes) -> Graph:
    """``schema`` is that of training, if these are new tables for a model."""
    if options.task not in (None, "node"):
        raise InputError("In related tables, the task is to label rows. Leave out --task.")
    notes.use("task", "missing", "directed")
    listings = listings_of(base)
    for listing in listings.values():
        check_rows(listing, [], notes)
    base, plan = plan_of(base, listings, options, schema, notes)
    graph, at = structure(base, listings, options, notes)
    plan, at = _with_identities(graph, plan, at, schema)
    own = schema_of_nodes(plan, replace(options, directed=False), set())
    dated = (plan.split_by.column.name,) if plan.split_by and plan.split_by.orders_rows else ()
    dates = (*dated, *(name for name in own.dates if "." not in name))
    graph = replace(graph, schema=replace(own, tables=base.layouts, keys=base.keys, dates=dates))
    graph = replace(labelled(graph, plan, at, notes), node_times=graph.node_times)
    graph = describe_nodes(graph, plan, at, notes)
    check_signal(graph, "node", notes)
    return replace(graph, report=LoadReport(counts={"edge_rows": len(graph.arcs)}))


def _with_identities(
    graph: Graph, plan: NodePlan, at: dict[Listing, Ints], schema: Schema
) -> tuple[NodePlan, dict[Listing, Ints]]:
    """Features that say which kind a node is of and, in a kind of few, which one it is."""
    ids, nodes, columns = pa.array(graph.ids, TEXT), np.arange(graph.num_nodes), []
    for kind, span in list(graph.spans.items())[1:]:
        few = 1 < span.stop - span.start <= FEW and not schema.keys
        if few or f"({kind})" in schema.node_kinds:
            within = (span.start <= nodes) & (nodes < span.stop)
            own = ids.take(pa.array(nodes, mask=~within))
            columns.append((f"({kind})", pc.utf8_slice_codeunits(own, len(kind) + 1)))
    if columns or KIND in schema.node_kinds or any(field.feature for field in plan.fields):
        sizes = [kind.size for kind in graph.kinds]
        titles = pa.array(list(graph.spans), TEXT).take(np.repeat(np.arange(len(sizes)), sizes))
        columns.append((KIND, titles))
    if not columns:
        return plan, at
    table = Table.of("the kinds", columns)
    listing = Listing(table, whole(ids))
    fields = (NodeField(listing, table[name]) for name in table.cells)
    return replace(plan, fields=(*plan.fields, *fields)), at | {listing: nodes}
