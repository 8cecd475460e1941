"""Edge and node tables that are more than one plain graph, and so are read as related tables."""

from collections.abc import Sequence

import numpy as np

from gcn_core.loading import names
from gcn_core.loading.formats.pieces import stacked, title_of
from gcn_core.loading.ids import found_in, prefixed, whole
from gcn_core.loading.infer.edges import guess_time
from gcn_core.loading.infer.ends import edge_ends, guess_ends
from gcn_core.loading.infer.graphs import names_graphs
from gcn_core.loading.infer.keys import guess_key
from gcn_core.loading.infer.two_kinds import differ, kinds_of_ends
from gcn_core.loading.notes import Notes
from gcn_core.loading.options import ReadOptions
from gcn_core.loading.related.database import Hints, Tables, by_title, places
from gcn_core.loading.related.identities import guess_id
from gcn_core.loading.table import ENDS, Column, FeatureMatrix, RawGraph, Table
from gcn_core.system.errors import InputError


def node_tables(raw: RawGraph) -> list[Table]:
    return [table for table in (raw.nodes, raw.items, *raw.beside, *raw.own) if table]


def are_related(edges: Sequence[Table], raw: RawGraph, options: ReadOptions) -> bool:
    """Whether the label is on edges or at several dates, or kinds have tables of their own."""
    nodes = node_tables(raw)
    collection = any(names_graphs(table, options) for table in (*edges, *nodes))
    if options.task not in (None, "node") or options.graph_id or collection or raw.test_edges:
        return False
    if options.link_by or options.keys or _labels_edges(edges, nodes, options):
        return True
    if any(_dated_key(table, edges[0], options) for table in nodes):
        return True
    labelled = options.label or options.task == "node"
    if not (len(edges) > 1 or (labelled and (raw.items or (raw.nodes and raw.beside)))):
        return False
    return bool(raw.items) or any(map(_joins_two_kinds, edges))


def _joins_two_kinds(table: Table) -> bool:
    pair = guess_ends(table, "node")[0] if len(table.cells) > 1 else []
    return bool(pair) and differ(table[pair[0]], table[pair[1]])


def _labels_edges(edges: Sequence[Table], nodes: list[Table], options: ReadOptions) -> bool:
    if not options.label:
        return False
    found = places(options.label, by_title([*edges, *nodes]))
    titles = list(by_title(edges))
    return bool(found) and all(title in titles for title, _ in found)


def _dated_key(table: Table, edges: Table, options: ReadOptions) -> str | None:
    """The column of ids, if the table labels each of them at several dates."""
    labelled = any(names.plain(name) in names.LABEL for name in table.cells)
    labelled |= bool(places(options.label or "", by_title([table])))
    if not labelled or options.label_kind == "tags" or len(table.cells) < 3:
        return None
    told = names.among(options.time, table.cells) or names.among(options.split_by, table.cells)
    if not (clock := next(iter(told), None) or guess_time(table, list(table.cells))[0]):
        return None
    others = table.without(clock)
    first = next(iter(names.among(options.id, others.cells) or others.own_columns))
    key = first if options.id else next(filter(_is_id, others.cells), first)
    if len(table[key].sizes) > 0.8 * len(table):
        return None
    moments = prefixed(whole(table[clock].text), whole(table[key].text)).unique()
    ends = (edges[name].text for name in list(edges.cells)[:40])
    fewest = min(len(table[key].sizes), 4) / 2
    joins = any(found_in(table[key].distinct, end) >= fewest for end in ends)
    return key if joins and len(moments) > 0.9 * len(table) else None


def _is_id(name: str) -> bool:
    return name != names.INDEX and names.is_identifier(name)


def as_tables(
    edges: Sequence[Table], raw: RawGraph, options: ReadOptions, notes: Notes
) -> tuple[Tables, Hints]:
    features = [table for table in (raw.features, raw.matrix, *raw.features_beside) if table]
    if matrix := next((one for one in features if isinstance(one, FeatureMatrix)), None):
        raise InputError(
            f"{matrix.name} is a matrix, but here each kind of node has its own columns. Give the "
            "features as columns of the node table."
        )
    nodes = [*node_tables(raw), *(table for table in features if isinstance(table, Table))]
    tables = by_title([*edges, *nodes])
    edge_titles, node_titles = list(tables)[: len(edges)], list(tables)[len(edges) :]
    notes.use("kinds", "item_id")
    pairs = {title: _ends(tables[title], raw.node_table, options, notes) for title in edge_titles}
    every_end = [tables[title][end] for title, pair in pairs.items() for end in pair]
    every = whole(*(end.distinct for end in every_end)).unique()
    dated = {t: key for t in node_titles if (key := _dated_key(tables[t], edges[0], options))}
    ids = dict.fromkeys(dated, "")
    for title in (title for title in node_titles if title not in dated):
        table = tables[title]
        told = options.item_id if table is raw.items else options.id
        alike = (name for end in every_end for name in names.among(end.name, table.cells))
        found = [*names.among(told, table.cells), guess_id(title, table), *alike]
        ids[title] = next(filter(None, found), "") or guess_key(table, every) or ""
    listed = {title: (tables[title], key) for title, key in ids.items() if key}
    keys = {}
    for title, pair in pairs.items():
        columns = [tables[title][name] for name in pair]
        kinds = kinds_of_ends(columns, options)
        for column, kind in zip(columns, kinds or ["", ""], strict=True):
            keys[title, column.name] = _owner(kind, [column] if kind else columns, listed, raw)
    for title, key in dated.items():
        named = [target for (_, end), target in keys.items() if names.stem(end) == names.stem(key)]
        keys[title, key] = [*named, *keys.values()][0]
    labelled = [title for title, _ in places(options.label or "", tables)]
    home = next((t for t in labelled if t in node_titles), next(iter(labelled or dated), ""))
    return tables, Hints(ids, keys, home, home in (*edge_titles, *dated))


def _ends(table: Table, nodes: Table | None, options: ReadOptions, notes: Notes) -> tuple[str, str]:
    label = [name for _, name in places(options.label or "", by_title([table]))]
    free = table.without(*label)
    log = names.names_user_and_item(free.cells)
    task = "recommend" if log and not names.names_source_and_target(free.cells) else "node"
    return edge_ends(free, nodes, task, options, notes)[:2]


def _owner(
    kind: str, ends: list[Column], listed: dict[str, tuple[Table, str]], raw: RawGraph
) -> str:
    """The table that lists what these ends name, or else a name for their kind."""
    for title, (_, key) in listed.items():
        if kind and kind in (names.stem(title), names.stem(key)):
            return title
    shares = {}
    for title, (table, key) in listed.items():
        generic = names.plain(key) in names.ID and not names.is_thing(title)
        if not kind or (generic and (table is raw.items) == (kind in names.ITEM)):
            ids = table[key].text
            held = [found_in(end.distinct, ids) / max(len(end.sizes), 1) for end in ends]
            shares[title] = np.mean(held)
    best = max(shares, key=shares.__getitem__, default="")
    return best if best and shares[best] > (0.5 if kind else 0) else kind or "node"


def as_relations(edges: Sequence[Table], options: ReadOptions, notes: Notes) -> Table:
    """Edge tables with different columns as one, in which each is a relation."""
    renamed = []
    for table in edges:
        told = all(names.among(end, table.cells) for end in (options.source, options.target))
        pair = _ends(table, None, options if told else ReadOptions(), Notes())
        cells = {"source": table.cells[pair[0]], "target": table.cells[pair[1]]}
        renamed.append(table.without(*pair, *cells).with_cells(cells))
    relations = names.distinct_names(title_of(table.name) for table in edges)
    notes.itemise("Edge files with different columns, read as different relations", relations)
    table = stacked("edges", renamed, ("file", relations))
    return table.with_roles(**ENDS.roles, relation=list(table.cells)[-1])
