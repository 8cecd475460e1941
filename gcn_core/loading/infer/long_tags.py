"""A node table with a row for each tag of a node, as one with a row for each node."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gcn_core.loading import names
from gcn_core.loading.blueprint import Listing
from gcn_core.loading.ids import TEXT
from gcn_core.loading.notes import Notes
from gcn_core.loading.options import ReadOptions
from gcn_core.loading.table import Table

USUAL = 0.1
"""Where fewer of the ids have rows that differ, those are more likely slips than tags."""


def gathered(listing: Listing, options: ReadOptions, notes: Notes) -> Listing:
    """With an id's tags as one cell, if its rows differ in nothing but a column of words."""
    table, told = listing.content, options.label_kind
    if listing.about != "node" or listing.key is None or not isinstance(table, Table):
        return listing
    if told not in (None, "tags") or len(listing.rows) == len(table):
        return listing
    others, firsts = table.without(listing.key, names.INDEX), table.take(listing.firsts)
    differing = {
        name: np.unique(listing.firsts[differs])
        for name in others.cells
        if (differs := np.asarray(pc.not_equal(table[name].text, firsts[name].text))).any()
    }
    if len(differing) != 1:
        return listing
    ((name, ids),) = differing.items()
    meant = len(others.cells) == 1 or names.plain(name) in names.LABEL
    if not (meant if options.label is None else names.among(options.label, [name])):
        return listing
    recurs = len(table[name].sizes) <= len(table) / 2
    if not (told or (recurs and len(ids) >= max(USUAL * len(listing.rows), 3))):
        return listing
    cells = table[name].series().groupby(listing.firsts).agg("|".join)
    short = table.take(listing.rows).with_cells({name: pa.array(cells.tolist(), TEXT)})
    notes.itemise("Rows of one id gathered, with its tags from the column", [name])
    return replace(listing, content=short.with_roles(tags=name), ids=listing.distinct)
