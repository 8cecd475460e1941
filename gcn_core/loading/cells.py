"""Turn the values of Python, pandas and Arrow into the cells of a table."""

from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gcn_core.loading.ids import TEXT, Cells


def as_text(value: Any) -> str:
    """One Python value as a cell. A vector becomes a joined cell."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, list):
        return f"[{','.join(map(as_text, value))}]"
    if pd.isna(value) is True:
        return ""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def as_cells(values: Any) -> Cells:
    """An array, Series or list of any type. Numbers stay numbers, and the rest becomes text."""
    if not isinstance(values, pa.Array | pa.ChunkedArray):
        try:
            values = pa.array(values, from_pandas=True)
        except (pa.ArrowException, OverflowError, TypeError):
            values = pa.array(map(as_text, values), TEXT)
    if pa.types.is_dictionary(values.type):
        values = pc.cast(values, values.type.value_type)
    if pa.types.is_integer(values.type) or pa.types.is_floating(values.type):
        return values
    if _are_vectors(values):  # Far quicker than as_text, for embeddings of many nodes.
        items = pc.cast(values, pa.large_list(TEXT))
        start, comma, end, nothing = (pa.scalar(mark, TEXT) for mark in ("[", ",", "]", ""))
        values = pc.binary_join_element_wise(start, pc.binary_join(items, comma), end, nothing)
    if values.type not in (pa.string(), TEXT):
        values = pa.array(map(as_text, values.to_pylist()), TEXT)
    return with_blanks(pc.utf8_trim_whitespace(pc.cast(values, TEXT)))


def _are_vectors(values: Cells) -> bool:
    """Whether they are lists of numbers, of which none is missing."""
    if not pa.types.is_list(values.type):
        return False
    item = values.type.value_type
    numeric = pa.types.is_integer(item) or item in (pa.float32(), pa.float64())
    return numeric and not pc.any(pc.is_null(pc.list_flatten(values), nan_is_null=True)).as_py()


def with_blanks(cells: Cells) -> Cells:
    """Missing text is "", never null."""
    return cells.fill_null("") if cells.null_count and cells.type == TEXT else cells
