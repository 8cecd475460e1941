"""The values that a key column holds: one a cell, or the entries of a list."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gcn_core.loading.ids import TEXT, Cells, whole, without_fraction
from gcn_core.loading.table import Column
from gcn_core.values.arrays import Ints

BRACKETS = "[]"


def list_separator(column: Column) -> str:
    """Empty unless its cells are lists. A name or an address has commas too, but equally many."""
    top = column.head(2000)
    if not np.any(pc.match_substring_regex(top.text, r"[\[{|;,]")):
        return ""
    cells = top.series()[~top.blank]
    if cells.str.match(r"[\[{].*[\]}]$").mean() > 0.9:
        return BRACKETS
    for mark in "|;":
        if cells.str.contains(mark, regex=False).mean() > 0.05:
            return mark
    commas = cells.str.count(",")
    varied = commas.value_counts(normalize=True).max() < 0.7 and (commas > 1).mean() > 0.1
    return "," if varied else ""


def entries(column: Column, separator: str, blanks: tuple[str, ...]) -> tuple[Ints, Cells]:
    """Each value with its row, leaving out the blank ones."""
    rows, values = np.arange(len(column)), as_ids(column)
    if separator:
        bare = pc.utf8_trim(values, "[]{}") if separator == BRACKETS else values
        lists = pc.split_pattern(bare, "," if separator == BRACKETS else separator)
        rows = np.asarray(pc.list_parent_indices(lists))
        values = pc.utf8_trim(pc.list_flatten(lists), " '\"" if separator == BRACKETS else " ")
    filled = ~np.asarray(pc.is_in(values, pa.array(["", *blanks], TEXT)))
    return rows[filled], values.filter(filled)


def as_ids(column: Column) -> Cells:
    """Its cells, without their .0 if all have one."""
    text = whole(column.text)
    dotted = np.asarray(pc.ends_with(text, ".0"))
    return without_fraction(text) if dotted.any() and (dotted | column.blank).all() else text
