"""Many graphs in one set of tables: which graph a row is in, and whether node ids are local."""

from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from gcn_core.loading import names
from gcn_core.loading.blueprint import Blueprint, Edges, Listing, NodeField, by_graph
from gcn_core.loading.ids import Cells, RowMask, found_in, positions, prefixed, whole
from gcn_core.loading.infer import keys
from gcn_core.loading.infer.roles import BY_NAME
from gcn_core.loading.notes import CHOSEN, Notes, listed
from gcn_core.loading.options import ReadOptions, flag
from gcn_core.loading.table import Column, RawGraph, Table
from gcn_core.system.errors import InputError
from gcn_core.values.load_report import Role

_ANY = names.GRAPH | names.GRAPH_HINTS


def graph_column(table: Table, wanted: str | None, known: frozenset[str] = _ANY) -> str | None:
    """The column that the user named, or else one with a ``known`` name."""
    plains = known if wanted is None else {names.plain(wanted)}
    return next((name for name in table.cells if names.plain(name) in plains), None)


def names_graphs(table: Table, options: ReadOptions) -> bool:
    column = graph_column(table, None, names.GRAPH)
    if column in (None, options.source, options.target, options.label, options.id):
        return False
    return options.graph_id != "" and len(table.cells) > 2 and len(table[str(column)].sizes) > 1


def column_of_edges(raw: RawGraph, task: str, options: ReadOptions) -> str | None:
    """For a task on nodes or links it counts only if ids would otherwise collide, or on request."""
    edges, nodes = raw.edges, raw.node_table
    if raw.own or task == "recommend":
        return None
    if task == "graph" or options.graph_id:
        return graph_column(edges, options.graph_id) or graph_column(edges, None, names.GRAPH)
    both = nodes is not None and names_graphs(edges, options) and names_graphs(nodes, options)
    return graph_column(edges, None, names.GRAPH) if both and not raw.test_edges else None


def without_graph_labels(
    edges: Table, ends: tuple[str, str], column: str | None, options: ReadOptions
) -> tuple[Table, list[Listing]]:
    """Take out a label or split that is repeated on a graph's edges; as a type it would leak."""
    if column is None:
        return edges, []
    graphs = _graph_ids(edges[column])
    first = positions(graphs, graphs)
    chosen = {names.plain(name or "") for name in (options.label, options.split_column)}
    found = [
        name
        for name in edges.without(*ends, column, options.relation).cells
        if names.plain(name) in names.LABEL | names.SPLIT | chosen - {""}
        and len(edges[name].sizes) > 1
        and whole(edges[name].text).equals(whole(edges[name].text.take(first)))
    ]
    if not found:
        return edges, []
    rows = np.unique(first)
    of_graphs = Listing(edges.only(*found).take(rows), graphs.take(rows), about="graph")
    return edges.without(*found), [of_graphs]


def listings_of_graphs(
    raw: RawGraph, edges: Edges, task: str, options: ReadOptions, notes: Notes
) -> tuple[Edges, list[Listing]]:
    """Each table has one row a node or one row a graph."""
    tables = [table for table in (raw.nodes, *raw.beside, *raw.own) if table]
    wide = raw.features if isinstance(raw.features, Table) else None
    if wide and keys.is_wide(wide) and any(graph_column(wide, w) for w in (options.graph_id, None)):
        tables, raw = [*tables, wide], replace(raw, features=None)
    columns = _graph_columns(edges, tables, options, notes)
    # Of the tables that name graphs, the longest is that of the nodes.
    named = [table[column] for table, column in zip(tables, columns, strict=True) if column]
    homes = edges.table[edges.graph] if edges.graph else max(named, key=len)
    found, wanted = [], options.id
    for table, column in zip(tables, columns, strict=True):
        if table in raw.own:
            found.append(Listing(table, whole(table["id"].text), "id", graph=column))
        elif (not column or table[column] is not homes) and (
            key := _graph_key(table, column, homes, edges)
        ):
            found.append(Listing(table, whole(table[key].text), key, "graph"))
        else:
            hint = _local_key(table, column, edges.ids) if column else None
            listing = keys.keyed(table.without(column), edges.ids, wanted, notes, hint=hint)
            found.append(replace(listing, content=table, graph=column))
            wanted = None
    local = False
    for item, table, column in zip(found, tables, columns, strict=True):
        if item.graph:
            reused = _in_two_graphs(item.ids, _graph_ids(table[item.graph]))
            local |= bool(reused.any())
            table[item.key or item.graph].refuse(
                reused & (edges.graph is None),
                f"is a node of two graphs, so {edges.table.name} needs the column {column!r} too. "
                "Add it.",
            )
    if edges.graph and not any(item.graph for item in found):
        ends, owners = whole(*(end.text for end in edges.ends)), _graph_ids(homes)
        local = bool(_in_two_graphs(ends, whole(owners, owners)).any())
    if local:
        notes.itemise("Node ids are local, and got their graph's id as a prefix", [homes.name])
        edges, found = replace(edges, local=True), [_localised(item, edges) for item in found]
    if task != "graph":
        notes.itemise("Tables of graphs left unused", (i.name for i in found if i.about != "node"))
        found = [item for item in found if item.about == "node"]
    found += keys.own_listings(raw)[len(raw.own) :]
    return edges, keys.with_feature_files(raw, found, edges.ids, options, notes)


def _graph_columns(
    edges: Edges, tables: list[Table], options: ReadOptions, notes: Notes
) -> list[str | None]:
    """The graph id column of each table. The edges or at least one of them have it."""
    wanted, every = options.graph_id, [edges.table, *tables]
    found = [graph_column(table, wanted) for table in tables]
    choices = tuple(dict.fromkeys(name for table in every for name in table.cells))
    if not (first := next(filter(None, [edges.graph, *found]), None)):
        lack = f"column {wanted!r}" if wanted else "column that says which graph a row belongs to"
        raise InputError(
            f"Graph classification needs many graphs, but there is no {lack} in "
            f"{' or '.join(dict.fromkeys(table.name for table in every))}. Add one named graph_id, "
            f"set --graph-id to one of {listed(choices)}, or give a TU or OGB folder."
        )
    notes.append(Role("graph_id", first, CHOSEN if wanted else BY_NAME, choices))
    # The other table may call it by the usual name, but column_1 of one is not that of the other.
    for j, table in enumerate(tables):
        if not found[j] or not (found[j] == first or table.has_header):
            found[j] = graph_column(table, None, names.GRAPH)
    return found


def _localised(listing: Listing, edges: Edges) -> Listing:
    if listing.about == "graph":
        return listing
    if listing.graph is None or not isinstance(listing.content, Table):
        raise InputError(
            f"The graphs of {edges.table.name} reuse node ids, so {listing.name} needs the column "
            f"{edges.graph!r} too. Add it, or give one row a graph."
        )
    return replace(listing, ids=prefixed(_graph_ids(listing.content[listing.graph]), listing.ids))


def _graph_ids(column: Column) -> Cells:
    column.refuse(column.blank, "names no graph. Complete or remove the row.")
    return whole(column.text)


def _in_two_graphs(ids: Cells, graphs: Cells) -> RowMask:
    differs = pc.not_equal(graphs, graphs.take(positions(ids, ids)))
    return np.asarray(pc.and_(differs, pc.not_equal(ids, "")))


def _local_key(table: Table, graph_column: str, ends: Cells) -> str | None:
    """Local ids repeat, so they are told by holding every end and singling out a graph's rows."""
    found = [
        name
        for name in table.without(graph_column, names.INDEX).cells
        if found_in(ends, table[name].text) == len(ends)
        and len(prefixed(table[graph_column].text, table[name].text).unique()) == len(table)
    ]
    return found[0] if len(found) == 1 else None


def _graph_key(table: Table, column: str | None, homes: Column, edges: Edges) -> str | None:
    """The key of a table that has one row a graph, rather than one a node."""
    if column is None:
        counts = [abs(len(table) - len(ids)) for ids in (homes.distinct, edges.ids)]
        return keys.guess_key(table, homes.distinct) if counts[0] < counts[1] else None
    if len(table[column].sizes) <= len(table) / 2:
        return None
    if not found_in(homes.distinct, table[column].text):
        raise InputError(
            f"{table[column].cite(0)} is none of the graphs that the edges name, such as "
            f"{listed(homes.distinct[:3])}. Spell the ids alike in both files."
        )
    return column


def per_graph(
    blueprint: Blueprint,
    of_nodes: dict[str, NodeField],
    of_graphs: dict[str, NodeField],
    options: ReadOptions,
) -> tuple[dict[str, NodeField], dict[str, Column]]:
    """The fields that are the same throughout each graph, and each as a column of the graphs."""
    fields, columns = dict(of_graphs), {name: field.column for name, field in of_graphs.items()}
    varying, graph_of = {}, {}
    for name, field in of_nodes.items():
        if (listing := field.listing) not in graph_of:
            homes = blueprint.graph_of(listing.distinct)
            graph_of[listing] = positions(homes, homes.unique())
        column, differs = by_graph(field.column.head(len(listing.rows)), graph_of[listing])
        if differs.any():
            varying[name] = differs
        else:
            fields[name], columns[name] = field, column
    # A label that varies within a graph is an input only if another column labels the graphs.
    for option, usual in (("label", names.LABEL), ("split_column", frozenset(["split"]))):
        given = getattr(options, option)
        wanted = usual if given is None else {names.plain(given)}
        if given != "" and not any(names.plain(name) in wanted for name in fields):
            for name in (name for name in varying if names.plain(name) in wanted):
                of_nodes[name].column.refuse(
                    varying[name],
                    "differs from an earlier row of the same graph, but a graph has only one. "
                    f"Correct it, set {flag(option)} to another column or '', or --task to node.",
                )
    return fields, columns


def without_captions(
    blueprint: Blueprint, columns: dict[str, Column], options: ReadOptions, notes: Notes
) -> dict[str, Column]:
    """Repeated on every node, a graph's name would pass for a category."""
    if blueprint.label is None and options.label is None:
        notes.warn(
            "The graphs have no label to learn. Add a column named label that is the same "
            "throughout each graph. Or, beside an edge table, give a table with one row a graph "
            "as --nodes, and any table with one row a node as --features."
        )
    singling = (name for name, column in columns.items() if column.is_names)
    titles = [n for n in singling if names.is_identifier(n) or not columns[n].numbers.clean]
    notes.itemise("Columns left out of the features as names of graphs", titles)
    return {name: column for name, column in columns.items() if name not in titles}
