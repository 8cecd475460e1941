"""Arrays of ids, which are always text."""

from contextlib import suppress
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from gcn_core.values.arrays import Ints

Cells: TypeAlias = Any
"""An Arrow array: trimmed text with "" for a blank, or numbers with null for one."""
RowMask = NDArray[np.bool_]
TEXT = pa.large_string()


def whole(*parts: Cells) -> Cells:
    """One array of text, from any number of plain or chunked ones."""
    chunks = [chunk for part in parts for chunk in getattr(part, "chunks", [part])]
    return pa.chunked_array(chunks, TEXT).combine_chunks()


def positions(wanted: Cells, among: Cells) -> Ints:
    """Where each id first occurs, or −1."""
    return np.asarray(pc.index_in(wanted, among).fill_null(-1))


def repeated(ids: Cells) -> RowMask:
    """Which of them have come before."""
    return positions(ids, ids) < np.arange(len(ids))


def found_in(wanted: Cells, among: Cells) -> int:
    """How many of the ``wanted`` ids occur."""
    return int(np.count_nonzero(pc.is_in(wanted, among)))


def natural_order(values: Cells) -> Ints:
    """Numbers first, in numeric order, then text. It does not depend on the order of the input."""
    try:
        numbers = pc.cast(values, pa.float64())
    except pa.ArrowInvalid:
        numeric = pc.match_substring_regex(values, r"^-?\d+(\.\d+)?$")
        numbers = pc.cast(pc.if_else(numeric, values, None), pa.float64())
    keys = [("number", "ascending"), ("text", "ascending")]
    return np.asarray(pc.sort_indices(pa.table({"number": numbers, "text": values}), keys), int)


def in_order(values: Cells) -> Cells:
    return values.take(natural_order(values))


def as_integers(ids: Cells) -> Ints | None:
    """None unless there are ids, and all are whole numbers."""
    with suppress(pa.ArrowInvalid):
        return np.asarray(pc.cast(ids, pa.int64())) if len(ids) else None
    return None


def of_integers(numbers: Ints) -> Cells:
    return pc.cast(pa.array(numbers), TEXT)


def without_fraction(ids: Cells) -> Cells:
    """One blank makes pandas write a column of integers as 1.0, 2.0 and so on."""
    return pc.replace_substring_regex(ids, r"^(-?\d+)\.0$", r"\1")


def prefixed(prefix: Cells | str, ids: Cells) -> Cells:
    """Node 3 of graph 7 is ``7/3``. A blank stays blank."""
    first = pa.scalar(prefix, TEXT) if isinstance(prefix, str) else prefix
    joined = pc.binary_join_element_wise(first, ids, pa.scalar("/", TEXT))
    return pc.if_else(pc.equal(ids, ""), ids, joined)


def as_index(ids: Cells) -> pd.Index:
    return pd.Index(pd.array(ids, dtype="str"))
