"""Result tables as files in which ids and class names stay text."""

import io
import re
from pathlib import Path

import pandas as pd
from pandas.api.types import is_string_dtype

from gcn_core.system.archive import PathLike, replacing
from gcn_core.system.errors import InputError

FORMATS = ("csv", "xlsx", "parquet")
GUARD_NOTE = (
    "Some ids or names start like spreadsheet formulas, so the CSV puts an apostrophe before them. "
    "Excel (.xlsx) and Parquet files hold them exactly, and join back to the input as they are."
)

# Text that already starts with apostrophes gets one more, so that removing one always undoes it.
_FORMULA = re.compile(r"^(?![+-]\d*\.?\d+$)(?='*[=+\-@\t\r])")
_SHEET = (1_048_575, 16_384)


def table_bytes(table: pd.DataFrame, format: str) -> bytes:
    file = io.BytesIO()
    if format == "csv":
        _guarded(table).to_csv(file, index=False)
    elif format == "parquet":
        table.to_parquet(file, index=False)
    elif len(table) > _SHEET[0] or table.shape[1] > _SHEET[1]:
        raise InputError("The table is larger than an Excel sheet. Choose CSV or Parquet.")
    else:
        # Without in_memory the sheets go through the temporary folder, whose disk may be full.
        options = {"strings_to_formulas": False, "strings_to_urls": False, "in_memory": True}
        table.to_excel(file, index=False, engine="xlsxwriter", engine_kwargs={"options": options})
    return file.getvalue()


def format_of(path: PathLike) -> str:
    format = Path(path).suffix.lower().lstrip(".")
    if format not in FORMATS:
        raise InputError(f"Cannot tell what to write to {path}. End it in .csv, .xlsx or .parquet.")
    return format


def write_table(table: pd.DataFrame, path: PathLike) -> None:
    content = table_bytes(table, format_of(path))
    with replacing(path) as file:
        file.write(content)


def needs_guard(table: pd.DataFrame) -> bool:
    return not _guarded(table).equals(table)


def _guarded(table: pd.DataFrame) -> pd.DataFrame:
    text = {name: cells for name, cells in table.items() if is_string_dtype(cells.dtype)}
    return table.assign(
        **{str(name): cells.str.replace(_FORMULA, "'", regex=True) for name, cells in text.items()}
    )
