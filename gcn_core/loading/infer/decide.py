"""The decisions in their order: the task, the edges, the keys, then the label and the features."""

from dataclasses import replace

import numpy as np

from gcn_core.loading import names
from gcn_core.loading.blueprint import SIDES, Blueprint, Listing, NodeField
from gcn_core.loading.ids import whole
from gcn_core.loading.infer import graphs, keys, reconcile, sides
from gcn_core.loading.infer.edges import edge_roles, same_roles, with_columns
from gcn_core.loading.infer.ends import edge_ends
from gcn_core.loading.infer.kinds import with_kinds
from gcn_core.loading.infer.label import choose_label
from gcn_core.loading.infer.long_tags import gathered
from gcn_core.loading.infer.roles import ignored, settle
from gcn_core.loading.infer.split import choose_split
from gcn_core.loading.infer.task import choose_task
from gcn_core.loading.notes import Notes
from gcn_core.loading.options import ReadOptions, several
from gcn_core.loading.table import Column, RawGraph, Table
from gcn_core.system.errors import InputError
from gcn_core.values.schema import Schema


def infer(raw: RawGraph, options: ReadOptions, notes: Notes, schema: Schema) -> Blueprint:
    """The notes of the tables that it uses come first. Columns keep their kinds in ``schema``."""
    blueprint = _decide(raw, options, decided := Notes(), schema)
    tables = [edges.table for edges in (blueprint.edges, blueprint.test_edges) if edges]
    for table in (*tables, *(listing.content for listing in blueprint.listings)):
        notes += [*table.notes, *filter(None, [getattr(table, "header_doubt", "")])]
    notes += decided
    return blueprint


def _decide(raw: RawGraph, options: ReadOptions, notes: Notes, schema: Schema) -> Blueprint:
    if not len(raw.edges):
        raise InputError(
            f"{raw.edges.name} has no edges, and a graph needs at least one. Give the edges as "
            "a table of two ids a row, with --edges."
        )
    raw = reconcile.with_best_ids(raw, options, notes)
    raw = reconcile.with_header_settled(raw, options)
    task = choose_task(raw, options, notes)
    raw = raw if task == "recommend" else reconcile.in_one_id_space(raw)
    table, graph = raw.edges, graphs.column_of_edges(raw, task, options)
    ends = edge_ends(table.without(graph), raw.node_table, task, options, notes)
    if task in ("node", "link") and not raw.own and graph is None:
        table = reconcile.with_whole_ids(table, ends[:2], raw.node_table, options)
    if task == "graph":
        table, labelled = graphs.without_graph_labels(table, ends[:2], graph, options)
    edges = edge_roles(table, ends, graph, task, options, notes)
    if task in ("node", "graph"):
        edges = with_columns(edges, options, notes, schema.edge_kinds)
    test = None
    if raw.test_edges is not None:
        test = same_roles(edges, raw.test_edges, task, notes)
    if task == "recommend":
        listings = sides.listings_of_sides(raw, edges, test, options, notes)
    elif task == "graph" or graph:
        edges, listings = graphs.listings_of_graphs(raw, edges, task, options, notes)
        listings += labelled if task == "graph" else []
        test = test and replace(test, local=edges.local)
    else:
        ids = whole(edges.ids, test.ids).unique() if test else edges.ids
        listings = []
        for listing in keys.listings_of_nodes(raw, edges, ids, options, notes):
            listings.append(gathered(listing, options, notes))
    notes.use("directed", "repeats", "missing")
    blueprint = Blueprint(
        task,
        edges,
        test,
        tuple(listings),
        ignore=options.ignore or "",
        directed=options.directed,
        repeats=options.repeats,
        negative_weights=options.negative_weights,
        keep_nodes=options.keep_nodes,
    )
    if options.repeats == "auto" and not edges.weight and schema.repeats:
        blueprint = replace(blueprint, repeats=schema.repeats)
    if listings or task == "graph":
        return _with_fields(blueprint, options, notes, schema)
    for name in several(options.ignore, table.cells):
        names.find(name, table.cells, "ignore", table.name)
    return blueprint


def _with_fields(
    blueprint: Blueprint, options: ReadOptions, notes: Notes, schema: Schema
) -> Blueprint:
    """Give every column of the listings its part: the split, the label, or a kind of feature."""
    fields = _fields(blueprint, of_graphs=False)
    if blueprint.task == "graph":
        shared, columns = graphs.per_graph(
            blueprint, fields, _fields(blueprint, of_graphs=True), options
        )
        blueprint, columns = _with_target(blueprint, shared, columns, options, notes)
        columns = graphs.without_captions(blueprint, columns, options, notes)
        # A column that varies within the graphs was no candidate, and stays a feature.
        fields = {n: f for n, f in fields.items() if n in columns or shared.get(n) is not f}
        fields |= {name: shared[name] for name in columns if name not in fields}
    elif blueprint.task != "recommend":
        columns = {name: field.column for name, field in fields.items()}
        blueprint, columns = _with_target(blueprint, fields, columns, options, notes)
        fields = {name: fields[name] for name in columns}
    notes.use("ignore", "text", "keep_nodes")
    where = blueprint.listings[0].name if blueprint.listings else blueprint.edges.table.name
    texts = [names.find(name, fields, "text", where) for name in several(options.text, fields)]
    told = schema.node_kinds | dict.fromkeys(texts, "text")
    kinds = with_kinds(list(fields.values()), options.day_first, notes, told)
    return replace(blueprint, fields=kinds)


def _with_target(
    blueprint: Blueprint,
    fields: dict[str, NodeField],
    columns: dict[str, Column],
    options: ReadOptions,
    notes: Notes,
) -> tuple[Blueprint, dict[str, Column]]:
    """The blueprint with its split and its label, and the columns that are left."""
    where = blueprint.listings[0].name if blueprint.listings else blueprint.edges.table.name
    roles = options.split_by, options.split_column, options.label
    named = {name for role in roles for name in names.among(role, columns)}
    hidden = ignored(options, columns) - named
    free = {n: c for n, c in columns.items() if n != options.label and n not in hidden}
    wanted = None if blueprint.edges.split else options.split_column
    split, taken = choose_split(free, where, wanted, notes)
    if options.split_by:
        by = str(settle("split_by", options.split_by, (None, ""), list(free), where, notes))
        (field,) = with_kinds([fields[by]], options.day_first, notes, {})
        notes.itemise("Split columns left unused", split.parts if split else ())
        blueprint, split, taken = replace(blueprint, split_by=field), None, {*taken, by}
    columns = {name: column for name, column in columns.items() if name not in taken}
    offered = {name: column for name, column in columns.items() if name not in hidden}
    label = choose_label(fields, offered, where, options, told := Notes())
    # Link prediction needs no label, but sets one aside so that it does not become a feature.
    notes += told.without_warnings() if blueprint.task == "link" else told
    for field in label.flags or [label.field] if label else ():
        del columns[field.column.name]
    parts = tuple(fields[name] for name in split.parts) if split else ()
    others = tuple(fields[n] for n in free if split and n in taken and n not in split.parts)
    return replace(
        blueprint, label=label, split=split, split_fields=parts, other_splits=others
    ), columns


def _fields(blueprint: Blueprint, of_graphs: bool) -> dict[str, NodeField]:
    """The columns of the tables of nodes, or of graphs, under distinct names."""
    found = [
        NodeField(listing, table[name], drawn=name in table.declared.drawing)
        for listing in blueprint.listings
        if (listing.about == "graph") == of_graphs and isinstance(listing.content, Table)
        for table in [_described(listing, listing.content, blueprint)]
        for name in table.cells
    ]
    users, items = ({f.column.name for f in found if f.listing.about == side} for side in SIDES)
    both = users & items
    titles = (f"{f.listing.about}_" * (f.column.name in both) + f.column.name for f in found)
    return {
        title: field
        if title == field.column.name
        else field._replace(column=replace(field.column, name=title))
        for title, field in zip(names.distinct_names(titles), found, strict=True)
    }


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
