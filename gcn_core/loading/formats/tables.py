"""Any file, sheet or object that holds one table, as a ``Table``."""

import io
from dataclasses import replace
from typing import Any, NamedTuple
from unicodedata import normalize

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from gcn_core.loading.cells import as_text
from gcn_core.loading.formats.arrays import read_array
from gcn_core.loading.formats.databases import with_cytoscape_columns, with_neo4j_header
from gcn_core.loading.formats.delimited import SAMPLE_LINES, read_delimited
from gcn_core.loading.formats.files import File, parsing
from gcn_core.loading.formats.layout import Row, first_row, is_comment, tidy_table
from gcn_core.loading.formats.pajek import read_partition
from gcn_core.loading.formats.pieces import of_parts
from gcn_core.loading.formats.records import read_json_table
from gcn_core.loading.formats.tag_lines import read_tag_lines
from gcn_core.loading.limits import check_limit, check_size
from gcn_core.loading.names import numbered
from gcn_core.loading.notes import Used
from gcn_core.loading.numbers import has_decimal_commas
from gcn_core.loading.options import ReadOptions
from gcn_core.loading.table import Table
from gcn_core.system.errors import InputError

_NUMBER_BYTES = {"BOOLEAN": 1, "INT32": 4, "FLOAT": 4, "INT96": 12}


class Sheet(NamedTuple):
    name: str
    cells: Any


class Parts(NamedTuple):
    name: str
    files: list[File]


def read_table(given: Any, part: str, options: ReadOptions, text: str | None = None) -> Table:
    """The table that holds one ``part`` of a graph. ``text`` is the file's, if already decoded."""
    if isinstance(given, Table):
        return given
    if isinstance(given, Parts):
        return of_parts(given.name, [read_table(file, part, options) for file in given.files])
    if isinstance(given, File):
        table = _from_file(given, part, options, text)
    elif isinstance(given, Sheet):
        table = _from_sheet(given, part, options)
    elif isinstance(given, pd.DataFrame | pd.Series | np.ndarray | list):
        with parsing(part, "a table"):
            frame = pd.DataFrame(given)
        table = Table.of_frame(part, frame, keep_row_numbers=part in ("nodes", "items"))
    else:
        raise InputError(
            f"The {part} cannot be read from this {type(given).__name__}. "
            "Give a path, an open file, a DataFrame or an array."
        )
    if not len(table):
        raise InputError(f"{table.name} has no rows of data.")
    return with_cytoscape_columns(with_neo4j_header(table))


def _from_file(file: File, part: str, options: ReadOptions, text: str | None) -> Table:
    kind = file.format
    if kind == "Parquet":
        return _parquet(file)
    if kind == "npy":
        with parsing(file.name, "npy"):
            return Table.of_frame(file.name, pd.DataFrame(read_array(file)))
    # UTF-16 without a byte-order mark looks binary.
    told = (options.format and part == "edges") or (kind == "binary" and options.encoding)
    if not told and kind not in ("table", "JSON", "pajek", "networkx", "edgelist", "konect", "sif"):
        raise InputError(
            f"{file.name} is {kind} data, not a table of {part}. Save it as CSV in UTF-8, "
            "as Excel or as Parquet."
        )
    text = file.text(options.encoding) if text is None else text
    if kind == "JSON" and not told:
        table = read_json_table(file.name, text)
    elif kind == "pajek" and not told:
        table = read_partition(file.name, text)
    else:
        tagged = read_tag_lines(file.name, text, options) if part == "nodes" else None
        table = tagged or read_delimited(file.name, text, part, options)
    return table.noting([Used("encoding")])


def _parquet(file: File) -> Table:
    with parsing(file.name, "Parquet"):
        parquet = pyarrow.parquet.ParquetFile(io.BytesIO(file.data))
        check_size(file.name, parquet.metadata.num_rows, parquet.metadata.num_columns)
        _check_unpacked(file, parquet)
        # As objects, long integer ids survive a blank among them.
        frame = parquet.read().to_pandas(integer_object_nulls=True)
    return Table.of_frame(file.name, frame)


def _check_unpacked(file: File, parquet: Any) -> None:
    """A dictionary stores a value once however often it occurs, so count it as often as that."""
    about, total, coded = parquet.metadata, 0, set()
    for group in map(about.row_group, range(about.num_row_groups)):
        for j, chunk in enumerate(map(group.column, range(about.num_columns))):
            width = parquet.schema.column(j).length or _NUMBER_BYTES.get(chunk.physical_type, 8)
            total += max(chunk.total_uncompressed_size, chunk.num_values * width)
            if chunk.physical_type == "BYTE_ARRAY" and chunk.has_dictionary_page:
                coded.add(chunk.path_in_schema)
    check_limit(file.name, total, "bytes when unpacked")
    lean = pyarrow.parquet.ParquetFile(io.BytesIO(file.data), read_dictionary=list(coded))
    for batch in lean.iter_batches(2**20, columns=list(coded)) if coded else ():
        check_limit(file.name, total := total + sum(map(_text_bytes, batch)), "bytes when unpacked")


def _text_bytes(values: Any) -> int:
    if pa.types.is_dictionary(values.type):
        return pc.sum(pc.binary_length(values.dictionary).take(values.indices)).as_py() or 0
    if pa.types.is_struct(values.type):
        return sum(map(_text_bytes, values.flatten()))
    return _text_bytes(values.values) if pa.types.is_nested(values.type) else values.nbytes


def _from_sheet(given: Sheet, part: str, options: ReadOptions) -> Table:
    name, sheet = given
    check_size(name, sheet.height, sheet.width)
    with parsing(name, "Excel"):
        values = [[normalize("NFC", as_text(c)).strip() for c in row] for row in sheet.to_python()]
    top = (sheet.start or (0, 0))[0] + 1
    rows = [Row(top + i, cells) for i, cells in enumerate(values[:SAMPLE_LINES])]
    if not any(row.filled and not is_comment(row.cells[0]) for row in rows):
        raise InputError(f"{name} has no rows of data.")
    start = first_row(rows)
    _fill_merged(values, sheet, below=start)
    columns = map(list, zip(*values[start:], strict=True))
    grid = Table.of(name, zip(numbered(len(values[0])), columns, strict=True))
    commas = has_decimal_commas((cell for row in rows for cell in row.cells), separator="")
    grid = replace(grid, lines=grid.lines + top + start - 1, decimal_comma=commas)
    return tidy_table(grid, rows[:start], part, options)


def _fill_merged(values: list[list[str]], sheet: Any, below: int) -> None:
    """A cell that is merged over several rows holds for each, but is stored only in the first."""
    top, left = sheet.start
    for (first, column), (last, _) in sheet.merged_cell_ranges or ():
        if first - top > below and 0 <= column - left < sheet.width:
            for row in values[first - top + 1 : last - top + 1]:
                row[column - left] = values[first - top][column - left]
