"""Tables whose rows are not edges: matrices, whose first two columns would pass for edge ends."""

import re
from collections.abc import Callable

import numpy as np
import pyarrow as pa

from gcn_core.loading import names
from gcn_core.loading.formats.arrays import of_matrix
from gcn_core.loading.ids import TEXT, Cells, repeated, whole
from gcn_core.loading.notes import itemised
from gcn_core.loading.table import RawGraph, Table
from gcn_core.values.arrays import Floats


def reshaped(table: Table, task: str | None) -> RawGraph:
    """Unless the table shows itself to be a matrix or an ``edge_index``, each row is an edge."""
    columns = table.own_columns
    if len(table) == 2 and len(columns) >= 6 and _are_counted(table, columns):
        rows = zip(*(table[name].text.to_pylist() for name in columns), strict=True)
        upright = Table.of(table.name, zip(("source", "target"), rows, strict=True), "column")
        read = itemised("Two long rows read as the sources and the targets", [table.name])
        return RawGraph(upright.noting([*table.notes, *read]))
    if len(table) > 2 and len(table.cells) > 2 and _is_matrix(table, task):
        return as_matrix(table)
    return RawGraph(table)


def _are_counted(table: Table, columns: list[str]) -> bool:
    """Whether the columns have no names, or those that pandas and R make up: 0, 1 or V1, V2."""
    numbers = [re.sub(r"^[VX]\.?", "", name) for name in columns]
    counts = ([str(j + first) for j in range(len(columns))] for first in (0, 1))
    return not table.has_header or numbers in counts


def _row_names(table: Table) -> str | None:
    first = next(iter(table.cells))
    if first == names.INDEX or table[first].head().numbers.stray.any():
        return first
    if len(table.cells) != len(table) + 1:
        return None
    ids = set(table[first].text.to_pylist())
    fits = ids <= table.cells.keys() if table.has_header else len(ids) == len(table) >= 6
    return first if fits else None


def _is_matrix(table: Table, task: str | None) -> bool:
    key = _row_names(table)
    columns = [name for name in table.cells if name != key]
    top = table.between(0, 200)
    if key and len(columns) == len(table) and _column_order(table[key].text.to_pylist(), columns):
        return True
    if any(top[name].numbers.stray.any() for name in columns[:200]):
        return False
    if key and len(table[key].sizes) < len(table):
        return False
    if len(columns) < 3 or sum(map(names.is_known, columns[:200])) > len(columns) / 10:
        return False
    values = _values(top, columns[:200])
    binary, square = bool(np.isin(values, (0, 1)).all()), len(columns) == len(table)
    if square and task != "recommend" and _are_counted(table, columns):
        return binary or len(table) >= 6 or bool(key and not table[key].numbers.count)
    if square and len(table) >= 6 and np.array_equal(values, values.T):
        return True
    # Two columns of ids would hardly ever be zero.
    sparse = ((values != 0).mean(axis=0) > 0.8).sum() < min(2, len(columns) / 4)
    return len(columns) > 3 and (binary or bool(sparse and (key or len(columns) > 5)))


def _column_order(rows: list[str], columns: list[str]) -> list[int]:
    """For each row, the column of its name; none unless they all have one."""
    if len(rows) != len(columns):
        return []
    # R turns the column name "a b" into a.b, and 1 into X1.
    spellings: list[Callable[[str], str]] = [str, lambda name: names.plain(name).lstrip("x")]
    for spelt in spellings:
        at = {spelt(name): j for j, name in enumerate(columns)}
        if at.keys() == set(map(spelt, rows)) and len(at) == len(rows):
            return [at[spelt(name)] for name in rows]
    return []


def _values(table: Table, columns: list[str]) -> Floats:
    return np.nan_to_num(np.stack([table[name].numbers.values for name in columns], axis=1))


def as_matrix(table: Table) -> RawGraph:
    """An adjacency matrix if its rows and columns are the same things, else a two-mode one."""
    key = _row_names(table)
    columns = [name for name in table.cells if name != key] or list(table.cells)
    for column in (table[name] for name in columns):
        column.refuse(
            column.numbers.stray,
            "is no number, as a matrix needs. Correct it; a plain link is 1.",
        )
    matrix = _values(table, columns)
    rows: Cells = whole(table[key].text) if key else None
    titles: Cells = None if _are_counted(table, columns) else pa.array(columns, TEXT)
    if rows is not None:
        table[str(key)].refuse(repeated(rows), "names two rows.")
        if order := _column_order(rows.to_pylist(), columns):
            matrix, titles = matrix[:, order], None
    raw = of_matrix(matrix, table.name, rows, titles)
    kind = "a two-mode" if len(raw.own) > 1 else "an adjacency"
    read = itemised(f"Read as {kind} matrix, unless --format says table", [table.name])
    raw = raw.noting([*table.notes, *read])
    if len(raw.own) == 1 and _may_be_distances(matrix):
        doubt = (
            f"{table.name} has zeros only on its diagonal, as distances do, but larger values were "
            "read as stronger ties. If they are distances, write 1 for near pairs and 0 for others."
        )
        return raw.noting([doubt])
    return raw


def _may_be_distances(matrix: Floats) -> bool:
    size = len(matrix)
    if size < 5 or not np.array_equal(matrix, matrix.T) or matrix.diagonal().any():
        return False
    positive = matrix[matrix > 0]
    return len(positive) == size * (size - 1) and bool(np.ptp(positive))
