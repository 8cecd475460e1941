"""What one table leaves open and the ids of another settle."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gcn_core.loading import names
from gcn_core.loading.ids import (
    Cells,
    as_integers,
    found_in,
    repeated,
    whole,
    without_fraction,
)
from gcn_core.loading.infer.keys import guess_key
from gcn_core.loading.infer.roles import DECLARED, settle
from gcn_core.loading.key_values import entries, list_separator
from gcn_core.loading.notes import Notes, counted, itemised
from gcn_core.loading.options import ROW_ORDER, ReadOptions
from gcn_core.loading.table import Column, RawGraph, Table, kept_apart


def with_best_ids(raw: RawGraph, options: ReadOptions, notes: Notes) -> RawGraph:
    """A graph file may number its nodes afresh, and keep the user's ids as a label or a name."""
    if len(raw.own) != 1:
        return raw
    own, table = raw.own[0], raw.node_table
    declared = own.declared.roles.get("name")
    aliases = [n for n in own.cells if n == declared or n.lower() in ("label", "name")]
    aliases = [name for name in aliases if len(own[name].sizes) == len(own)]
    key: str | None = declared if declared in aliases else "id"
    if table is None:
        guess = key, "the graph's own ids" if key == "id" else DECLARED
        key = settle("id", options.id, guess, list(own.cells), own.name, notes)
    elif aliases:
        joins = {name: _key(table, own[name].distinct, options) for name in ("id", *aliases)}
        numbers = as_integers(own["id"].text)
        serial = numbers is not None and bool((np.diff(numbers) == 1).all())

        def rank(name: str) -> tuple[int, bool, bool]:
            held = found_in(own[name].distinct, table[str(joins[name])].text) if joins[name] else 0
            # Serial numbers match any column of small integers by chance.
            rival = name != "id" and serial and held > 0 and joins[name] == joins["id"]
            return held, name == declared, rival

        key = max(joins, key=rank)
    if not key or key == "id":
        return raw
    ids, edges = own[key], raw.edges
    ids.refuse(ids.blank | repeated(ids.text), "is no distinct id.")
    ends = {}
    for end in (edges[edges.declared.roles[role]] for role in ("source", "target")):
        at = pc.index_in(end.text, own["id"].text)
        end.refuse(np.asarray(at.is_null()) & ~end.blank, "is none of the nodes. Add it to them.")
        ends[end.name] = ids.text.take(at).fill_null("")
    notes.itemise(f"Ids of {own.name} taken from the attribute", [key])
    own = own.with_cells({"id": ids.text}).without(key)
    return replace(raw, edges=edges.with_cells(ends), own=(own,))


def in_one_id_space(raw: RawGraph) -> RawGraph:
    if not raw.edges.declared.spaces:
        return raw
    given = [raw.edges, *raw.own, *raw.beside, *filter(None, [raw.nodes, raw.test_edges])]
    apart: dict[Table | None, Table] = dict(zip(given, kept_apart(given), strict=True))
    own, beside = (tuple(apart[t] for t in tables) for tables in (raw.own, raw.beside))
    nodes, test = apart.get(raw.nodes), apart.get(raw.test_edges)
    return replace(
        raw, edges=apart[raw.edges], own=own, beside=beside, nodes=nodes, test_edges=test
    )


def _key(nodes: Table, ends: Cells, options: ReadOptions) -> str | None:
    if options.id == ROW_ORDER:
        return None
    return next(iter(names.among(options.id, nodes.cells)), None) or guess_key(nodes, ends)


def _listed(nodes: Table | None, ends: Cells, options: ReadOptions) -> Cells:
    """The ids of the node table; none if there is no table or its key is unclear."""
    key = nodes and _key(nodes, whole(ends).unique(), options)
    return whole(nodes[key].text) if nodes and key else whole()


def _among(column: Column, ids: Cells) -> bool:
    return found_in(column.distinct, ids) == len(column.distinct) > 0


def with_header_settled(raw: RawGraph, options: ReadOptions) -> RawGraph:
    """The edge table, with a header or a row counter that it was not known to have."""
    edges, nodes = raw.edges, raw.node_table
    if nodes is None or edges.declared.roles.get("source"):
        return raw
    if edges.header_doubt and len(edges) > 1:
        edges = _with_header(edges, nodes, options)
    if not edges.has_header and len(edges.cells) > 2 and names.INDEX not in edges.cells:
        first, second, third = (edges[name] for name in list(edges.cells)[:3])
        # R and pandas number the rows even without a header. But so does a list of parents.
        if first.counts_rows and first.name not in (options.source, options.target):
            ids = _listed(nodes, whole(second.text, third.text), options)
            if _among(second, ids) and _among(third, ids) and not _among(first, ids):
                what = f"{edges.name}: column read as row numbers, not as nodes"
                edges = edges.titled([names.INDEX, *list(edges.cells)[1:]])
                edges = edges.noting(itemised(what, [first.name]))
    return replace(raw, edges=edges)


def _with_header(edges: Table, nodes: Table, options: ReadOptions) -> Table:
    top, rest = edges.between(0, 1), edges.between(1, len(edges))
    ids = _listed(nodes, next(iter(rest.cells.values())), options)
    strangers = [not _among(top[name], ids) for name in rest.cells if _among(rest[name], ids)]
    titles = [top[name].text[0].as_py() or name for name in top.cells]
    # Of pandas' names 0 and 1, the second is a node where nodes count from 1.
    are_names = any(strangers) if titles[0] == "0" else all(strangers)
    if len(strangers) < 2 or not are_names:
        return edges
    read = itemised(f"{edges.where(0)} read as column names, as {nodes.name} lacks them", titles)
    return replace(rest.titled(titles), has_header=True, header_doubt="").noting(read)


def with_lists_parted(
    table: Table, pair: tuple[str, str], nodes: Table | None, options: ReadOptions
) -> Table:
    """An end such as ``a; b`` is an edge to each, if those are nodes and the whole cell is none."""
    for name, other in (pair, pair[::-1]):
        column = table[name]
        if not (separator := list_separator(column)):
            continue
        rows, values = entries(column, separator, options.blanks)
        bare = np.asarray(pc.equal(values, column.text.take(rows)))
        known = whole(table[other].distinct, values.filter(bare))
        known = whole(known, _listed(nodes, whole(known, values), options))
        parts, cells = values.filter(~bare).unique(), column.text.take(rows[~bare]).unique()
        if found_in(parts, known) > len(parts) / 2 and not found_in(cells, known):
            read = itemised("Lists read as one edge for each entry", [name])
            empty = np.setdiff1d(np.arange(len(table)), rows)
            skipped = counted("Rows with an empty list skipped", empty, map(table.where, empty))
            table = table.take(rows).with_cells({name: values}).noting([*read, *skipped])
    return table


def with_whole_ids(
    table: Table, pair: tuple[str, str], nodes: Table | None, options: ReadOptions
) -> Table:
    """Ends such as 1.0 lose their .0 where that joins them to the nodes, or to the other end."""
    for name, other in (pair, pair[::-1]):
        text = table[name].text
        if not pc.any(pc.ends_with(text, ".0")).as_py():
            continue
        bare = without_fraction(text)
        ids = whole(table[other].text)
        if nodes is not None:
            ids = _listed(nodes, whole(bare, ids), options)
        dotted = np.asarray(pc.not_equal(bare, text))
        known = np.asarray(pc.is_in(text, ids))
        joins = dotted & ~known & np.asarray(pc.is_in(bare, ids))
        if joins.any() and (dotted | table[name].blank).all() and not (dotted & known).any():
            joins = dotted  # The whole column was written so, unlisted nodes included.
        elif nodes is None:
            continue
        changed = text.filter(joins).unique()
        table = table.with_cells({name: pc.if_else(pa.array(joins), bare, text)})
        table = table.noting(counted(f"Ids in {name!r} read without their .0", changed, changed))
    return table
