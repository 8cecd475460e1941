"""The nodes and the edges of related tables, and when each came to be."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from gcn_core.loading import dates
from gcn_core.loading.blueprint import Listing
from gcn_core.loading.ids import Cells, as_index, found_in, in_order, positions, prefixed, whole
from gcn_core.loading.key_values import entries
from gcn_core.loading.limits import check_limit
from gcn_core.loading.notes import CHOSEN, Notes, listed, quoted
from gcn_core.loading.numbers import MISSING
from gcn_core.loading.options import ReadOptions
from gcn_core.loading.related.database import Database
from gcn_core.system.errors import InputError
from gcn_core.values.arrays import Floats, Ints
from gcn_core.values.edge_table import EdgeTable
from gcn_core.values.graph import Graph, Kind, with_rows
from gcn_core.values.schema import Key


class Named(NamedTuple):
    """The edges of one key, each with its row in the key's table and its ends' own ids."""

    key: Key
    rows: Ints
    sources: Cells
    targets: Cells


def structure(
    base: Database, listings: dict[str, Listing], options: ReadOptions, notes: Notes
) -> tuple[Graph, dict[Listing, Ints]]:
    """A graph without columns, and each node's row in each listing."""
    named = [_named(key, base, listings, options) for key in base.keys if key.table in base.tables]
    check_limit("The graph", sum(len(one.rows) for one in named), "edges")
    members, kinds = {}, []
    for kind in base.kinds:
        own = [listings[t.name] for t in base.layouts if t.kind == kind and t.name in listings]
        rows = whole(*(listing.ids for listing in own)).unique()
        members[kind] = whole(rows, _unlisted(kind, rows, named, notes))
        kinds.append(Kind(kind, len(members[kind]), len(rows)))
    check_limit("The graph", sum(kind.size for kind in kinds), "nodes")
    relations = tuple(key.name for key in base.keys)
    graph = Graph("graph", as_index(_ids(members)), np.zeros((2, 0), int), kinds=tuple(kinds))
    graph = replace(graph, relations=relations, repeats="first")

    def nodes(kind: str, ids: Cells) -> Ints:
        return positions(ids, members[kind]) + graph.spans[kind].start

    ends = [
        np.stack([nodes(n.key.source, n.sources), nodes(n.key.target, n.targets)]) for n in named
    ]
    codes = [np.full(len(one.rows), relations.index(one.key.name)) for one in named]
    if named and not sum(map(len, codes)):
        columns = (f"{key.table}.{name}" for key in base.keys for name in key.columns)
        raise InputError(f"{listed(columns)} is blank in every row. Name others with --link-by.")
    none = np.zeros((2, 0), int)  # New rows may come without any table that has a key.
    edges = EdgeTable(np.hstack([none, *ends]).astype(np.int32), relation=np.r_[none[0], *codes])
    at: dict[Listing, Ints] = {}
    for layout in (one for one in base.layouts if one.name in listings):
        listing = listings[layout.name]
        at[listing] = np.full(graph.num_nodes, -1, np.int32)
        at[listing][nodes(layout.kind, listing.distinct)] = np.arange(len(listing.rows))
    for one in named:
        _check_values(one, base, notes)
    if any(layout.clock for layout in base.layouts):
        clocks = _clocks(base, options)
        born = np.full(graph.num_nodes, np.nan)
        for title in clocks.keys() & listings.keys():
            rows = at[listings[title]]
            born[rows >= 0] = clocks[title][listings[title].rows][rows[rows >= 0]]
        times = np.concatenate([np.zeros(0), *(_own_times(one, clocks) for one in named)])
        graph, edges = _dated(graph, replace(edges, times=times), born, base)
    return with_rows(graph, edges), at


def _named(key: Key, base: Database, listings: dict[str, Listing], options: ReadOptions) -> Named:
    table = base.tables[key.table]
    found = [entries(table[name], key.separator, options.blanks) for name in key.columns]
    if key.joins:
        (first, sources), (second, targets) = found
        rows, a, b = np.intersect1d(first, second, assume_unique=True, return_indices=True)
        return Named(key, rows, sources.take(a), targets.take(b))
    listing = listings[key.table]
    rows, values = np.concatenate([own for own, _ in found]), whole(*(v for _, v in found))
    kept = np.flatnonzero(listing.firsts[rows] == rows)
    if not key.single:  # One value may stand in a row twice.
        pairs = rows[kept].astype(np.int64) * len(values) + positions(values, values)[kept]
        kept = kept[np.unique(pairs, return_index=True)[1]]
    return Named(key, rows[kept], listing.ids.take(rows[kept]), values.take(kept))


def _ends_of(kind: str, named: list[Named]) -> Iterator[tuple[str, Cells]]:
    for key, _, sources, targets in named:
        if key.target == kind:
            yield f"{key.table}.{key.columns[-1]}", targets
        if key.source == kind and key.joins:
            yield f"{key.table}.{key.columns[0]}", sources


def _unlisted(kind: str, rows: Cells, named: list[Named], notes: Notes) -> Cells:
    """The ids that keys name and no table lists. Rows that share one are still joined by it."""
    found = []
    for column, values in _ends_of(kind, named):
        orphans = values.filter(positions(values, rows) < 0)
        found.append(distinct := in_order(orphans.unique()))
        if len(rows) and len(orphans):
            notes.warn(
                f"In {column}, {len(orphans):,} of {len(values):,} rows name something that {kind} "
                f"lacks: {len(distinct):,} orphans, such as {listed(distinct[:3])}. They are kept "
                f"as blank nodes. If it is no key, set --keys to {column}=."
            )
    return in_order(whole(*found).unique())


def _ids(members: dict[str, Cells]) -> Cells:
    """The labelled kind keeps its own ids, and the others are ``kind/id``."""
    (first, own), *others = members.items()
    rest = whole(*(prefixed(kind, ids) for kind, ids in others))
    return whole(prefixed(first, own) if found_in(own, rest) else own, rest)


def _check_values(named: Named, base: Database, notes: Notes) -> None:
    key, rows = named.key, len(base.tables[named.key.table])
    if key.reason != CHOSEN or key.target in base.tables or not len(named.rows) or rows < 20:
        return
    counts = pc.value_counts(named.targets)
    sizes = np.asarray(counts.field("counts"))
    value, most = counts.field("values")[int(sizes.argmax())].as_py(), sizes.max()
    if most > rows / 2 or (most > 2 and value.lower() in (*MISSING, "unknown", "missing")):
        notes.warn(
            f"In {key.name!r}, {quoted(value)} joins {most:,} of the {rows:,} rows, and so says "
            "little. If it means that there is none, name it with --missing; or take the column "
            "out of --link-by."
        )
    elif most == 1:
        notes.warn(f"No two rows share a value of {key.name!r}. Take it out of --link-by.")


def _clocks(base: Database, options: ReadOptions) -> dict[str, Floats]:
    present = (one for one in base.layouts if one.clock and one.name in base.tables)
    columns = {one.name: base.tables[one.name][one.clock] for one in present}
    return {
        title: dates.checked_times(column, dates.date_order(column, options.day_first))
        for title, column in columns.items()
    }


def _own_times(named: Named, clocks: dict[str, Floats]) -> Floats:
    """Only the edges of a table that joins two others have any."""
    if named.key.joins and named.key.table in clocks:
        return clocks[named.key.table][named.rows]
    return np.full(len(named.rows), np.nan)


def _dated(graph: Graph, edges: EdgeTable, born: Floats, base: Database) -> tuple[Graph, EdgeTable]:
    """NaN stands for a node or an edge that has always been there.

    A row without a time is as late as the rows that it names, as an order's lines are. A value
    that no table lists is as early as its first mention.
    """
    cases = born[: graph.kinds[0].listed]
    cases[np.isnan(cases)] = np.fmax.reduce(cases)
    by_column = np.array([not key.joins for key in base.keys])[edges.relation]
    a, b = edges.ends[:, by_column & np.isnan(born[edges.ends[0]])]
    for _ in graph.kinds:
        np.fmax.at(born, a, born[b])
    times = np.fmax(np.asarray(edges.times), np.fmax(*born[edges.ends]))
    first = np.full(graph.num_nodes, np.inf)
    for end in edges.ends:
        np.minimum.at(first, end, np.nan_to_num(times, nan=-np.inf))
    for kind, span in zip(graph.kinds, graph.spans.values(), strict=True):
        unlisted = slice(span.start + kind.listed, span.stop)
        born[unlisted] = np.where(np.isfinite(first[unlisted]), first[unlisted], np.nan)
    return replace(graph, node_times=born), replace(edges, times=times)
