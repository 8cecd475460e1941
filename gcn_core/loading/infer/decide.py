"""The decisions in their order: the task, the edges, the keys, then the label and the features."""

from dataclasses import replace

import numpy as np

from gcn_core.loading import names
from gcn_core.loading.ids import whole
from gcn_core.loading.infer import graphs, keys, reconcile, sides
from gcn_core.loading.infer.edges import edge_roles, same_roles
from gcn_core.loading.infer.ends import edge_ends
from gcn_core.loading.infer.kinds import with_kinds
from gcn_core.loading.infer.label import choose_label
from gcn_core.loading.infer.long_tags import gathered
from gcn_core.loading.infer.roles import settle
from gcn_core.loading.infer.split import choose_split
from gcn_core.loading.infer.task import choose_task
from gcn_core.loading.notes import Note, Noting, Used, collect, itemised
from gcn_core.loading.options import ReadOptions, several
from gcn_core.loading.schema import SIDES, Field, Listing, Schema
from gcn_core.loading.table import Column, Source, Table
from gcn_core.system.errors import InputError


def infer(source: Source, options: ReadOptions) -> Schema:
    """Its notes begin with those of the tables that it uses."""
    schema, notes = collect(_decide(source, options))
    tables = [edges.table for edges in (schema.edges, schema.test_edges) if edges]
    carried: list[Note] = []
    for table in (*tables, *(listing.content for listing in schema.listings)):
        carried += [*table.notes, *filter(None, [getattr(table, "header_doubt", "")])]
    return replace(schema, notes=(*carried, *notes))


def _decide(source: Source, options: ReadOptions) -> Noting[Schema]:
    if not len(source.edges):
        raise InputError(
            f"{source.edges.name} has no edges, and a graph needs at least one. Give the edges as "
            "a table of two ids a row, with --edges."
        )
    source = yield from reconcile.with_best_ids(source, options)
    source = reconcile.with_header_settled(source, options)
    task = yield from choose_task(source, options)
    source = source if task == "recommend" else reconcile.in_one_id_space(source)
    table, graph = source.edges, graphs.column_of_edges(source, task, options)
    ends = yield from edge_ends(table.without(graph), source.node_table, task, options)
    if task in ("node", "link") and not source.own and graph is None:
        table = reconcile.with_whole_ids(table, ends[:2], source.node_table, options)
    if task == "graph":
        table, labelled = graphs.without_graph_labels(table, ends[:2], graph, options)
    edges = yield from edge_roles(table, ends, graph, task, options)
    test = None
    if source.test_edges is not None:
        test = yield from same_roles(edges, source.test_edges, task)
    if task == "recommend":
        listings = yield from sides.listings_of_sides(source, edges, test, options)
    elif task == "graph" or graph:
        edges, listings = yield from graphs.listings_of_graphs(source, edges, task, options)
        listings += labelled if task == "graph" else []
        test = test and replace(test, local=edges.local)
    else:
        ids = whole(edges.ids, test.ids).unique() if test else edges.ids
        listings = []
        for listing in (yield from keys.listings_of_nodes(source, edges, ids, options)):
            listings.append((yield from gathered(listing, options)))
    yield from map(Used, ("directed", "repeats", "missing", *["keep_nodes"] * bool(listings)))
    schema = Schema(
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
    return (yield from _with_fields(schema, options)) if listings or task == "graph" else schema


def _with_fields(schema: Schema, options: ReadOptions) -> Noting[Schema]:
    """Give every column of the listings its part: the split, the label, or a kind of feature."""
    fields = _fields(schema, of_graphs=False)
    if schema.task == "graph":
        shared, columns = graphs.per_graph(schema, fields, _fields(schema, of_graphs=True), options)
        schema, columns = yield from _with_target(schema, shared, columns, options)
        columns = yield from graphs.without_captions(schema, columns, options)
        # A column that varies within the graphs was no candidate, and stays a feature.
        fields = {n: f for n, f in fields.items() if n in columns or shared.get(n) is not f}
        fields |= {name: shared[name] for name in columns if name not in fields}
    elif schema.task != "recommend":
        columns = {name: field.column for name, field in fields.items()}
        schema, columns = yield from _with_target(schema, fields, columns, options)
        fields = {name: fields[name] for name in columns}
    yield from (Used("ignore"), Used("text"))
    where = schema.listings[0].name if schema.listings else schema.edges.table.name
    texts = [names.find(name, fields, "text", where) for name in several(options.text, fields)]
    kinds = yield from with_kinds(list(fields.values()), options.day_first, texts)
    return replace(schema, fields=kinds)


def _with_target(
    schema: Schema, fields: dict[str, Field], columns: dict[str, Column], options: ReadOptions
) -> Noting[tuple[Schema, dict[str, Column]]]:
    """The schema with its split and its label, and the columns that are left."""
    where = schema.listings[0].name if schema.listings else schema.edges.table.name
    free = {name: column for name, column in columns.items() if name != options.label}
    wanted = None if schema.edges.split else options.split_column
    split, taken = yield from choose_split(free, where, wanted)
    if options.split_by:
        by = str((yield from settle("split_by", options.split_by, (None, ""), list(free), where)))
        (field,) = yield from with_kinds([fields[by]], options.day_first)
        yield from itemised("Split columns left unused", split.parts if split else ())
        schema, split, taken = replace(schema, split_by=field), None, {*taken, by}
    columns = {name: column for name, column in columns.items() if name not in taken}
    label, notes = collect(choose_label(fields, columns, where, options))
    # Link prediction needs no label, but sets one aside so that it does not become a feature.
    yield from (note for note in notes if schema.task != "link" or not isinstance(note, str))
    for field in label.flags or [label.field] if label else ():
        del columns[field.column.name]
    parts = tuple(fields[name] for name in split.parts) if split else ()
    others = tuple(fields[n] for n in free if split and n in taken and n not in split.parts)
    return replace(
        schema, label=label, split=split, split_fields=parts, other_splits=others
    ), columns


def _fields(schema: Schema, of_graphs: bool) -> dict[str, Field]:
    """The columns of the tables of nodes, or of graphs, under distinct names."""
    found = [
        Field(listing, table[name], drawn=name in table.declared.drawing)
        for listing in schema.listings
        if (listing.about == "graph") == of_graphs and isinstance(listing.content, Table)
        for table in [_described(listing, listing.content, schema)]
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


def _described(listing: Listing, table: Table, schema: Schema) -> Table:
    """What a table says of each id, with a blank row for each node that it lacks."""
    # Gephi and networkx repeat the id as the label of a node that has no caption.
    captions = (name for name in table.cells if name.lower() == "label")
    copies = [name for name in captions if whole(table[name].text).equals(listing.ids)]
    index = None if listing.about == "node" else names.INDEX
    table = table.without(listing.key, listing.graph, index, *copies)
    if listing.about == "graph":
        return table.take(listing.rows)
    first = listing is next(item for item in schema.listings if item.about != "graph")
    lacking = int(listing.about != "node")  # The other side.
    if listing.about == "node" and not (first and schema.keep_nodes in ("listed", "both")):
        others = (item.ids for item in schema.listings if item.about == "node")
        lacking = len(whole(schema.edges.ids, *others).unique()) - len(listing.rows)
    return table.take(np.r_[listing.rows, np.full(lacking, -1)])
