"""For recommendation, whether a table describes the users or the items."""

from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np

from gcn_core.loading import names
from gcn_core.loading.blueprint import SIDES, Edges, Listing, ids_of_sides
from gcn_core.loading.ids import Cells, found_in, positions, whole
from gcn_core.loading.infer.keys import guess_key, if_it_joins, keyed, own_listings
from gcn_core.loading.notes import Notes, listed
from gcn_core.loading.options import ROW_ORDER, ReadOptions
from gcn_core.loading.table import RawGraph, Table
from gcn_core.system.errors import InputError


def listings_of_sides(
    raw: RawGraph, log: Edges, test: Edges | None, options: ReadOptions, notes: Notes
) -> list[Listing]:
    """``nodes`` describes the users if there is a table of ``items``, and else either side."""
    used = ids_of_sides(log, test)
    found: list[Listing] = []
    if (nodes := raw.nodes) is not None:
        sides = [0] if raw.items else _sides(nodes, log, used, options.id)
        ends = whole(*(used[side] for side in sides))
        listing = keyed(nodes, ends, options.id, notes, hint=_named_key(nodes, sides[0], log))
        notes.itemise(f"{nodes.name} read as the attributes of", (f"{SIDES[s]}s" for s in sides))
        for side in sides:
            at = np.flatnonzero((positions(listing.ids, used[side]) >= 0) | (len(sides) == 1))
            found.append(Listing(nodes.take(at), listing.ids.take(at), listing.key, SIDES[side]))
    if (items := raw.items) is not None:
        hint = _named_key(items, 1, log)
        listing = keyed(items, used[1], options.item_id, notes, "item_id", hint)
        found.append(replace(listing, about=SIDES[1]))
    for table in raw.beside:
        side = 0
        with suppress(InputError):
            side = _sides(table, log, used, None)[0]
        option, hint = ("id", "item_id")[side], _named_key(table, side, log)
        join = partial(keyed, table, used[side], None, option=option, hint=hint)
        for listing in if_it_joins(table, join, used[side], notes):
            found.append(replace(listing, about=SIDES[side]))
    unread = (features.name for features in raw.features_beside)
    notes.itemise("Features that recommendation does not read", unread)
    own = zip(own_listings(raw), SIDES, strict=False)
    return found + [replace(listing, about=side) for listing, side in own]


def _named_key(table: Table, side: int, log: Edges) -> str | None:
    """The column named as in the log, or else after the side, if it singles out rows."""
    if not table.has_header:
        return None
    alike = names.among(log.ends[side].name, table.cells) + names.of_side(table.cells, side)
    return next((name for name in alike if len(table[name].sizes) > 0.9 * len(table)), None)


def _sides(table: Table, log: Edges, used: list[Cells], wanted: str | None) -> list[int]:
    """By the name of the key, or else by a close fit: numbered users and items share ids."""
    chosen = None
    if wanted and wanted != ROW_ORDER:
        chosen = names.find(wanted, table.cells, "id", table.name)
    hints = [_named_key(table, side, log) for side in (0, 1)]
    named = [side for side in (0, 1) if hints[side] and chosen in (None, hints[side])]
    if len(named) == 1:
        return named
    keys = [chosen or hints[side] or guess_key(table, used[side]) for side in (0, 1)]
    fits = []
    for key, ids in zip(keys, used, strict=True):
        shared = found_in(ids, table[key].text) if key else 0
        fits.append(shared / (len(ids) + len(table) - shared))
    if not any(keys):  # Then only the number of rows can tell.
        fits = [float(len(ids) == len(table)) for ids in used]
    if min(fits) > 0 and keys[0] and keys[0] == keys[1] and not found_in(used[0], used[1]):
        return [0, 1]
    if min(fits) < max(fits) * (0.8 if max(fits) > 0.9 else 0.1):
        return [int(np.argmax(fits))]
    raise InputError(
        f"{table.name}: it is unclear whether it describes the users, such as "
        f"{listed(used[0][:3])}, or the items, such as {listed(used[1][:3])}. Name its id column "
        "user_id or item_id, or give a table of items as --items."
    )
