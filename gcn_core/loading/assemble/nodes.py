"""Which nodes there are, and in what order, when several inputs each name some."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from gcn_core.loading import names
from gcn_core.loading.assemble.edges import Rows
from gcn_core.loading.blueprint import Blueprint, Listing
from gcn_core.loading.ids import Cells, in_order, natural_order, positions, whole
from gcn_core.loading.limits import check_limit
from gcn_core.loading.notes import Notes, OfWhole, listed, quoted
from gcn_core.loading.table import Table
from gcn_core.system.errors import InputError
from gcn_core.values.graph import Kind

FEW_REPEATS = 0.1
"""Of the rows. More are a sign of the wrong key, or of a table with a row for each date."""


def check_rows(
    listing: Listing, of_edges: list[str], notes: Notes, features: Collection[str] = ()
) -> None:
    """Rows may repeat, and a few may disagree in these ``features``.

    ``of_edges`` are the edge table's unused columns.
    """
    table, key = listing.content, listing.key
    if key is None or not isinstance(table, Table):
        return
    table[key].refuse(table[key].blank, "is no id. Give the row one, or remove it.")
    repeats = np.flatnonzero(listing.firsts < np.arange(len(table)))
    if not len(repeats):
        return
    again, before = table.take(repeats), table.take(listing.firsts[repeats])
    few, updated = len(repeats) <= FEW_REPEATS * len(table), []
    for name in table.own_columns:
        if (differs := np.asarray(pc.not_equal(again[name].text, before[name].text))).any():
            if few and name in features and name not in of_edges:
                updated.append(name)
                continue
            advice = ""
            if name in of_edges and table.has_header:
                advice = f" If {name!r} tells many graphs apart, name it with --graph-id."
            if len(table.cells) == 2 or names.plain(name) in names.LABEL:
                advice += " If each row gives one of a node's tags, set --label-kind to tags."
            raise InputError(
                f"{again[key].cite(row := int(differs.argmax()))} is also the id on "
                f"{table.unit} {before.lines[row]}, with other values in {name!r}. Keep one row a "
                f"node, or name another key with --id.{advice}"
            )
    if updated:
        notes.warn(
            f"{again[key].cite(0)} is one of {len(repeats):,} ids that come again, with other "
            f"values in {listed(updated)}. The last row of each was kept."
        )
    notes.tally("Repeated node rows merged", repeats, map(table.where, repeats))


def join(rows: Rows, blueprint: Blueprint, notes: Notes) -> tuple[Rows, int]:
    """The edges over the final nodes, and how many of those are users."""
    if not (blueprint.listings or blueprint.sides or blueprint.task == "recommend"):
        check_limit("The graph", len(rows.ids), "nodes")
        order = natural_order(rows.ids)
        table = rows.table.between(np.argsort(order)[rows.table.ends])
        return replace(rows, table=table, ids=rows.ids.take(order)), 0
    groups, keep = _groups(blueprint), blueprint.keep_nodes
    for about, sides, listings in groups:
        if listings and keep in ("listed", "both"):
            unlisted = (positions(rows.ids, listings[0].ids) < 0)[rows.table.ends[sides]]
            rows = rows.drop(unlisted.max(axis=0), f"a {about} that is not listed", notes)
    ids, ends, users = whole(), np.empty_like(rows.table.ends), 0
    for about, sides, listings in groups:
        at = rows.table.ends[sides]
        linked = rows.ids.filter(np.bincount(at.ravel(), minlength=len(rows.ids)) > 0)
        members = _members(rows.ids if len(groups) == 1 else linked, linked, listings, keep, notes)
        members = members if about == "node" else in_order(members)
        users = len(members) if about == "user" else users
        ends[sides] = positions(rows.ids, members)[at] + len(ids)
        ids = whole(ids, members)
    check_limit("The graph", len(ids), "nodes")
    return replace(rows, table=rows.table.between(ends), ids=ids), users


def _groups(blueprint: Blueprint) -> list[tuple[str, list[int], list[Listing]]]:
    """For each run of nodes: what they are, the ends that name them, and what describes them."""
    if sides := blueprint.sides:
        described = list(blueprint.listings)
        return [("node", [sides.labelled], described), ("node", [1 - sides.labelled], [])]
    ends = {"user": [0], "item": [1]} if blueprint.task == "recommend" else {"node": [0, 1]}
    return [(k, ends[k], [one for one in blueprint.listings if one.about == k]) for k in ends]


def kinds_of(rows: Rows, blueprint: Blueprint) -> tuple[Kind, ...]:
    if not (sides := blueprint.sides):
        return ()
    first = int(rows.table.ends[1 - sides.labelled].min(initial=len(rows.ids)))
    return Kind(sides.kinds[0], first, first), Kind(sides.kinds[1], len(rows.ids) - first, 0)


def _members(
    named: Cells, linked: Cells, listings: list[Listing], keep: str, notes: Notes
) -> Cells:
    """Those of the first listing as listed, then the rest sorted."""
    if not listings:
        return in_order(named)
    ids, kinds = listings[0].distinct, f"{listings[0].about.title()}s"
    rest = whole(named, *(other.ids for other in listings[1:])).unique()
    rest = in_order(rest.filter(positions(rest, ids) < 0))
    if keep in ("all", "linked"):
        ids = whole(ids, rest)
    else:
        notes.tally(f"{kinds} dropped because {listings[0].name} lacks them", rest, rest)
    has_edge, dropped = positions(ids, linked) >= 0, keep in ("linked", "both")
    lonely, ids = ids.filter(~has_edge), ids.filter(has_edge) if dropped else ids
    notes.tally(f"{kinds} without an edge {'dropped' if dropped else 'kept'}", lonely, lonely)
    for listing in listings:
        note_absent(ids, listing, notes)
    return ids


def note_absent(ids: Cells, listing: Listing, notes: Notes) -> None:
    absent, kinds = ids.filter(positions(ids, listing.ids) < 0), f"{listing.about}s"
    what = f"{kinds.title()} kept, with blank values, although {listing.name} lacks them"
    notes.tally(what, absent, absent)
    if len(absent) > len(ids) / 2:
        warning = OfWhole(
            f"{listing.name} lacks {len(absent):,} of the {len(ids):,} {kinds}, such as "
            f"{quoted(absent[0])}. If that is a surprise, check that the files spell ids alike."
        )
        notes.warn(warning)
