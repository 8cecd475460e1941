"""The decisions in their order: the task, the edges, the keys, then the label and the features."""

from dataclasses import replace

import numpy as np

from gcn_core.loading import names
from gcn_core.loading.blueprint import SIDES, Blueprint, Listing, NodeField
from gcn_core.loading.ids import whole
from gcn_core.loading.infer import graphs, keys, reconcile
from gcn_core.loading.infer.columns import with_features, with_target
from gcn_core.loading.infer.edges import edge_roles, same_roles, with_columns
from gcn_core.loading.infer.ends import edge_ends
from gcn_core.loading.infer.long_tags import gathered
from gcn_core.loading.infer.sides import listings_of_sides
from gcn_core.loading.infer.task import choose_task
from gcn_core.loading.infer.two_kinds import told_apart, two_kinds
from gcn_core.loading.notes import Notes
from gcn_core.loading.options import OF_EDGES, ReadOptions, several
from gcn_core.loading.table import RawGraph, Table
from gcn_core.values.schema import Schema


def infer(raw: RawGraph, options: ReadOptions, notes: Notes, schema: Schema) -> Blueprint:
    """The notes of the tables that it uses come first. Columns keep their kinds in ``schema``."""
    blueprint = _decide(raw, options, decided := Notes(), schema)
    tables = [edges.table for edges in (blueprint.edges, blueprint.test_edges) if edges]
    for table in (*tables, *(listing.content for listing in blueprint.listings)):
        notes += table.notes
        if isinstance(table, Table) and table.header_doubt:
            notes.warn(table.header_doubt)
    notes += decided
    return blueprint


def _decide(raw: RawGraph, options: ReadOptions, notes: Notes, schema: Schema) -> Blueprint:
    raw = reconcile.with_best_ids(raw, options, notes)
    raw = reconcile.with_header_settled(raw, options)
    task = choose_task(raw, options, notes)
    raw = raw if task == "recommend" else reconcile.in_one_id_space(raw)
    table, graph = raw.edges, graphs.column_of_edges(raw, task, options)
    ends = edge_ends(table.without(graph), raw.node_table, task, options, notes)
    if task in ("node", *OF_EDGES) and not raw.own and graph is None:
        table = reconcile.with_lists_parted(table, ends[:2], raw.node_table, options)
        table = reconcile.with_whole_ids(table, ends[:2], raw.node_table, options)
    table, sides = two_kinds(table, ends[:2], raw, task, options, notes, schema)
    if task == "graph":
        table, labelled = graphs.without_graph_labels(table, ends[:2], graph, options)
    edges = edge_roles(table, ends, graph, task, options, notes)
    if task in ("node", "graph"):
        edges = with_columns(edges, options, notes, schema.edge_kinds)
    test = None
    if raw.test_edges is not None:
        test = same_roles(edges, raw.test_edges, task, notes)
        test = told_apart(test, sides)
    if task == "recommend":
        listings = listings_of_sides(raw, edges, test, options, notes)
    elif task == "graph" or graph:
        edges, listings = graphs.listings_of_graphs(raw, edges, task, options, notes)
        listings += labelled if task == "graph" else []
        test = test and replace(test, local=edges.local)
    else:
        ids = whole(edges.ids, test.ids).unique() if test else edges.ids
        ids = edges.ends[sides.labelled].distinct if sides else ids
        found = keys.listings_of_nodes(raw, edges, ids, options, notes)
        listings = [gathered(listing, options, notes) for listing in found]
    notes.use("directed", "repeats", "missing")
    blueprint = Blueprint(
        task,
        edges,
        test,
        sides,
        listings=tuple(listings),
        ignore=options.ignore or "",
        directed=options.directed,
        repeats=options.repeats,
        negative_weights=options.negative_weights,
        keep_nodes=options.keep_nodes,
    )
    if options.repeats == "auto" and not edges.weight and schema.repeats:
        blueprint = replace(blueprint, repeats=schema.repeats)
    if listings or task == "graph":
        blueprint = _with_fields(blueprint, options, notes, schema)
        return blueprint if raw.own else _without_label_on_edges(blueprint, schema)
    for name in several(options.ignore, table.cells):
        names.find(name, table.cells, "ignore", table.name)
    return blueprint


def _without_label_on_edges(blueprint: Blueprint, schema: Schema) -> Blueprint:
    """One table may be given as both the edges and the nodes."""
    if blueprint.label is None:
        return blueprint
    edges, label = blueprint.edges, blueprint.label.field.column
    if label.table.name != edges.table.name or label.name in schema.edge_kinds:
        return blueprint
    columns = tuple(column for column in edges.columns if column.name != label.name)
    return replace(blueprint, edges=replace(edges, columns=columns))


def _with_fields(
    blueprint: Blueprint, options: ReadOptions, notes: Notes, schema: Schema
) -> Blueprint:
    """Give every column of the listings its part: the split, the label, or a kind of feature."""
    fields = _fields(blueprint, of_graphs=False)
    where = blueprint.listings[0].name if blueprint.listings else blueprint.edges.table.name
    if blueprint.edges.split:
        options = replace(options, split_column=None)
    options = replace(options, task=blueprint.task)
    if blueprint.task == "graph":
        of_graphs = _fields(blueprint, of_graphs=True)
        shared, columns = graphs.per_graph(blueprint, fields, of_graphs, options)
        blueprint, columns = with_target(blueprint, shared, columns, where, options, notes)
        columns = graphs.without_captions(blueprint, columns, options, notes)
        # A column that varies within the graphs was no candidate, and stays a feature.
        fields = {n: f for n, f in fields.items() if n in columns or shared.get(n) is not f}
        fields |= {name: shared[name] for name in columns if name not in fields}
    elif blueprint.task != "recommend":
        columns = {name: field.column for name, field in fields.items()}
        blueprint, columns = with_target(blueprint, fields, columns, where, options, notes)
        fields = {name: fields[name] for name in columns}
    notes.use("keep_nodes")
    return with_features(blueprint, fields, where, options, notes, schema)


def _fields(blueprint: Blueprint, of_graphs: bool) -> dict[str, NodeField]:
    """The columns of the tables of nodes, or of graphs, under distinct names."""
    found = []
    for listing in blueprint.listings:
        if (listing.about == "graph") == of_graphs and isinstance(listing.content, Table):
            table = _described(listing, listing.content, blueprint)
            drawing = table.declared.drawing
            found += [NodeField(listing, table[n], drawn=n in drawing) for n in table.cells]
    users, items = ({f.column.name for f in found if f.listing.about == side} for side in SIDES)
    both = users & items
    titles = names.distinct_names(
        f"{f.listing.about}_{f.column.name}" if f.column.name in both else f.column.name
        for f in found
    )
    fields = dict(zip(titles, found, strict=True))
    for title, field in fields.items():
        if title != field.column.name:
            fields[title] = field._replace(column=replace(field.column, name=title))
    return fields


def _described(listing: Listing, table: Table, blueprint: Blueprint) -> Table:
    """What a table says of each id, with a blank row for each node that it lacks."""
    # Gephi and networkx repeat the id as the label of a node that has no caption.
    captions = (name for name in table.cells if name.lower() == "label")
    copies = [name for name in captions if whole(table[name].text).equals(listing.ids)]
    index = None if listing.about == "node" else names.INDEX
    table = table.without(listing.key, listing.graph, index, *copies)
    if listing.about == "graph":
        return table.take(listing.rows)
    first = listing is next(item for item in blueprint.listings if item.about != "graph")
    lacking = int(listing.about != "node")  # The other side.
    if listing.about == "node" and not (first and blueprint.keep_nodes in ("listed", "both")):
        others = (item.ids for item in blueprint.listings if item.about == "node")
        lacking = len(whole(blueprint.edges.ids, *others).unique()) - len(listing.rows)
    return table.take(np.r_[listing.rows, np.full(lacking, -1)])
