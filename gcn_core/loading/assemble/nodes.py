"""Which nodes there are, and in what order, when several inputs each name some."""

from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from gcn_core.loading import names
from gcn_core.loading.assemble.edges import Rows
from gcn_core.loading.ids import Cells, in_order, natural_order, positions, whole
from gcn_core.loading.limits import check_limit
from gcn_core.loading.notes import Noting, counted, quoted
from gcn_core.loading.schema import Edges, Listing, Schema
from gcn_core.loading.table import Table
from gcn_core.system.errors import InputError


def check_rows(listing: Listing, edges: Edges) -> Noting[None]:
    """Rows may repeat, but not disagree."""
    table, key = listing.content, listing.key
    if key is None or not isinstance(table, Table):
        return
    table[key].refuse(table[key].blank, "is no id. Give the row one, or remove it.")
    repeats = np.flatnonzero(listing.firsts != np.arange(len(table)))
    if not len(repeats):
        return
    again, before = table.take(repeats), table.take(listing.firsts[repeats])
    for name in table.without(names.INDEX).cells:
        if (differs := np.asarray(pc.not_equal(again[name].text, before[name].text))).any():
            shared = name in edges.unused and table.has_header
            advice = f" If {name!r} tells many graphs apart, name it with --graph-id." * shared
            if len(table.cells) == 2 or names.plain(name) in names.LABEL:
                advice += " If each row gives one of a node's tags, set --label-kind to tags."
            raise InputError(
                f"{again[key].cite(row := int(differs.argmax()))} is also the id on "
                f"{table.unit} {before.lines[row]}, with other values. Keep one row a node, "
                f"or name another key with --id.{advice}"
            )
    yield from counted("Repeated node rows merged", repeats, map(table.where, repeats))


def join(rows: Rows, schema: Schema) -> Noting[tuple[Rows, int]]:
    """The edges over the final nodes, and how many of those are users."""
    if not schema.listings and schema.task != "recommend":
        check_limit("The graph", len(rows.ids), "nodes")
        order = natural_order(rows.ids)
        table = rows.table.between(np.argsort(order)[rows.table.ends])
        return replace(rows, table=table, ids=rows.ids.take(order)), 0
    # Users are the first ends and items the second; plain nodes are both.
    kinds = {"user": [0], "item": [1]} if schema.task == "recommend" else {"node": [0, 1]}
    listings = {kind: [item for item in schema.listings if item.about == kind] for kind in kinds}
    for kind, own in listings.items():
        if own and schema.keep_nodes in ("listed", "both"):
            unlisted = (positions(rows.ids, own[0].ids) < 0)[rows.table.ends[kinds[kind]]]
            rows = yield from rows.drop(unlisted.max(axis=0), f"a {kind} that is not listed")
    ids, ends, users = whole(), [], 0
    for kind, sides in kinds.items():
        at = rows.table.ends[sides]
        linked = rows.ids.filter(np.bincount(at.ravel(), minlength=len(rows.ids)) > 0)
        named = rows.ids if kind == "node" else linked
        members = yield from _members(named, linked, listings[kind], schema.keep_nodes)
        members, users = members if kind == "node" else in_order(members), len(ids)
        ends.append(positions(rows.ids, members)[at] + users)
        ids = whole(ids, members)
    check_limit("The graph", len(ids), "nodes")
    return replace(rows, table=rows.table.between(np.vstack(ends)), ids=ids), users


def _members(named: Cells, linked: Cells, listings: list[Listing], keep: str) -> Noting[Cells]:
    """Those of the first listing as listed, then the rest sorted."""
    if not listings:
        return in_order(named)
    ids, kinds = listings[0].distinct, f"{listings[0].about.title()}s"
    rest = whole(named, *(other.ids for other in listings[1:])).unique()
    rest = in_order(rest.filter(positions(rest, ids) < 0))
    if keep in ("all", "linked"):
        ids = whole(ids, rest)
    else:
        yield from counted(f"{kinds} dropped because {listings[0].name} lacks them", rest, rest)
    has_edge, dropped = positions(ids, linked) >= 0, keep in ("linked", "both")
    lonely, ids = ids.filter(~has_edge), ids.filter(has_edge) if dropped else ids
    yield from counted(
        f"{kinds} without an edge {'dropped' if dropped else 'kept'}", lonely, lonely
    )
    for listing in listings:
        yield from note_absent(ids, listing)
    return ids


def note_absent(ids: Cells, listing: Listing) -> Noting[None]:
    absent, kinds = ids.filter(positions(ids, listing.ids) < 0), f"{listing.about}s"
    what = f"{kinds.title()} kept, with blank values, although {listing.name} lacks them"
    yield from counted(what, absent, absent)
    if len(absent) > len(ids) / 2:
        yield (
            f"{listing.name} lacks {len(absent):,} of the {len(ids):,} {kinds}, such as "
            f"{quoted(absent[0])}. If that is a surprise, check that the files spell ids alike."
        )
