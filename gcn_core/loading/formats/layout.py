"""Where the table is on a page of text or a worksheet, and whether its first row names columns."""

import re
from collections import Counter
from dataclasses import replace
from itertools import repeat
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from gcn_core.loading.ids import RowMask
from gcn_core.loading.names import ID, INDEX, is_known, names_both_ends, numbered, plain
from gcn_core.loading.notes import Used, counted, listed
from gcn_core.loading.numbers import MISSING, is_number
from gcn_core.loading.options import ReadOptions, flag
from gcn_core.loading.table import Table
from gcn_core.system.errors import InputError

_COMMENT = r"^([#%]+(\s|$)|```|[-+]{4})"
_SPREADSHEET_ERROR = r"^#(N/A|[A-Z/0]+[!?])$"
_HEADER_OPTIONS = {
    **dict.fromkeys(["edges", "test_edges"], "edge_header"),
    **dict.fromkeys(["nodes", "items", "tables"], "node_header"),
}
_NO_COLUMNS = ("task", "format", "sheet", "node_sheet", "missing", "decimal")


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return len(self.cells) - self.cells.count("")


def is_comment(first_cell: str) -> bool:
    """``# note`` is a comment for certain, whereas ``#python`` may be a node."""
    return re.match(_COMMENT, first_cell) is not None


def usual_width(rows: list[Row]) -> int:
    widths = Counter(len(row.cells) for row in reversed(rows) if row.filled > 1)
    single = sum(len(row.cells) == 1 and bool(row.filled) for row in rows)
    return widths.most_common(1)[0][0] if widths.total() * 3 > single else 1


def first_row(rows: list[Row], spaced: bool = False) -> int:
    """The position of the header, or else of the first row of data, below titles and comments."""
    content = [i for i, row in enumerate(rows) if row.filled and not is_comment(row.cells[0])]
    width = usual_width([rows[i] for i in content])
    for i in content[:20]:
        cells = rows[i].cells
        if len(cells) != width or is_number(cells[0]) or cells[0].endswith(":"):
            continue
        set_off = i == content[0] or rows[i - 1].filled < rows[i].filled
        if set_off and (any(plain(cell) in ID for cell in cells) or names_both_ends(cells)):
            return i
    return next((i for i in content if not _is_title(rows, i, width, spaced)), content[0])


def _is_title(rows: list[Row], i: int, width: int, spaced: bool) -> bool:
    """Anything else that does not fit is left for the parser to refuse."""
    cells = rows[i].cells
    if is_number(cells[0]):
        # Contests and word2vec put the counts above a table. Where they fit it, a check tells.
        widths = {len(row.cells) for row in rows[i + 1 :] if row.filled}
        counts = i == 0 and len(rows) > 5 and all(map(str.isdecimal, cells))
        return counts and widths == {width} and len(cells) < min(width, 3)
    if rows[i].filled == 1 and width > 1:
        return bool(cells[0]) or width > 2
    if len(cells) == width:
        below = rows[min(i + 1, len(rows) - 1)]
        above_header = names_both_ends(below.cells) and not names_both_ends(cells)
        # On a sheet every row has as many cells, so a revision and its date show only by this.
        following = next((row for row in rows[i + 1 :] if row.filled), rows[i])
        set_off = not below.filled and 2 * rows[i].filled <= following.filled
        return cells[0].endswith(":") or above_header or set_off
    adjoins = i + 1 < len(rows) and len(rows[i + 1].cells) == width and rows[i + 1].filled > 1
    if cells[0].startswith(("#", "%")) or not adjoins or sum(map(is_known, rows[i + 1].cells)) > 1:
        return not names_both_ends(cells)
    return spaced and sum(map(is_known, cells)) < 2 and not any(map(is_number, cells[1:2]))


def tidy_table(
    grid: Table, above: list[Row], part: str, options: ReadOptions, spaced: bool = False
) -> Table:
    """Name the columns of a grid of text, and drop the rows and columns that hold no data."""
    titles = [" ".join(row.cells).strip() for row in above if row.filled]
    grid = grid.noting(counted(f"{grid.name}: lines above the table skipped", titles, titles))
    grid = grid.take(np.flatnonzero(~_equal_rows(grid, [""] * len(grid.cells))))
    top = _row(grid, 0)
    if top[0].startswith(("#", "%")) and any(map(is_known, top)):
        top[0] = top[0].lstrip("#% ")
    elif (comments := _comments(grid)).any():
        top = _row(grid := _drop(grid, comments, "comment lines"), 0)
    option = _HEADER_OPTIONS.get(part)
    has_header = getattr(options, option) if option else None
    if option and has_header is not None:
        grid = grid.noting([Used(option)])
    else:
        has_header = _has_header(grid, top, part, options, bool(above) or spaced)
    if has_header:
        below = "".join(_row(grid, 1)) if len(grid) > 1 else ""
        ruled = "---" in below and not below.strip("-:")  # As in Markdown.
        grid = grid.between(2 if ruled else 1, len(grid))
        grid = _drop(grid, _comments(grid), "comment lines")
        grid = _drop(grid, _equal_rows(grid, top), "repeated headers")
        counts = all(map(str.isdecimal, top)) and top[0] != "0" and len(top) < 4
        header = None if counts else top
    else:
        header = _commented_header(above, len(top))
    if has_header is None and option:
        doubt = (
            f"{grid.where(0)}: {listed(top, 4)} was read as data. If these are column names, "
            f"say so with {flag(option)}."
        )
        grid = replace(grid, header_doubt=doubt)
    ragged = [row for row in above if row.filled and not row.cells[0].startswith(("#", "%"))]
    if part == "edges" and not has_header and len(ragged) > len(grid):
        doubt = (
            f"{grid.name}: most lines were skipped as titles. If each line is a node and its "
            "neighbours, use --format adjlist."
        )
        grid = grid.noting([doubt])
    if not len(grid):
        remedy = f" If that line is data, say so with --no-{flag(option)[2:]}." if option else ""
        raise InputError(f"{grid.name} has a header but no rows of data.{remedy}")
    return _named(_drop(grid, _totals(grid), "totals"), header)


def _row(grid: Table, row: int) -> list[str]:
    return [cells[row].as_py() for cells in grid.cells.values()]


def _equal_rows(grid: Table, values: list[str]) -> RowMask:
    equal = np.ones(len(grid), bool)
    for cells, value in zip(grid.cells.values(), values, strict=True):
        equal &= np.asarray(pc.equal(cells, value))
        if equal.sum() < 10:  # In a wide table, these few rows are quicker than all its columns.
            equal[equal] = [_row(grid, row) == values for row in np.flatnonzero(equal).tolist()]
            break
    return equal


def _drop(grid: Table, rows: RowMask, what: str) -> Table:
    dropped = np.flatnonzero(rows)
    notes = counted(f"{grid.name}: {what} skipped", dropped, map(grid.where, dropped))
    return grid.take(np.flatnonzero(~rows)).noting(notes) if notes else grid


def _comments(grid: Table) -> RowMask:
    first = grid.cells["column_1"]
    marked = np.logical_or.reduce([np.asarray(pc.starts_with(first, mark)) for mark in "#%`"])
    if not marked.any():
        return marked
    others = first.filter(~marked)[1:1000].to_pylist()
    if others and all(map(is_number, others)):
        return marked & ~np.asarray(pc.match_substring_regex(first, _SPREADSHEET_ERROR))
    return np.asarray(pc.match_substring_regex(first, _COMMENT))


def _totals(grid: Table) -> RowMask:
    totals = np.zeros(len(grid), bool)
    last = plain(grid.cells["column_1"][-1].as_py())
    if len(grid) > 1 and last in ("total", "totals", "grandtotal"):
        totals[-1] = all(not cell or is_number(cell) for cell in _row(grid, -1)[1:])
    return totals


def _commented_header(above: list[Row], width: int) -> list[str] | None:
    """SNAP and NumPy put the column names in the last comment."""
    cells = next((row.cells for row in reversed(above) if row.filled), [""])
    if not cells[0].startswith(("#", "%")):
        return None
    names = [cells[0].lstrip("#% "), *cells[1:]]
    if len(names) == 1:
        names = names[0].split()
    names = names[1:] if len(names) > width and not names[0] else names
    return names if len(names) == width and any(map(is_known, names)) else None


def _has_header(
    grid: Table, top: list[str], part: str, options: ReadOptions, not_pandas: bool
) -> bool | None:
    option, chosen = _HEADER_OPTIONS.get(part), options.given().items()
    given = {value for name, value in chosen if isinstance(value, str) and name not in _NO_COLUMNS}
    if any(cell in given and not is_number(cell) for cell in top if cell):
        return True
    if 1 < len(top) <= 4 and len(grid) > 1 and top == [str(j) for j in range(len(top))]:
        # Either pandas' default names, or a row about the node 0.
        below = grid.between(1, len(grid))["column_1"]
        if not any(map(is_number, below.text[:200].to_pylist())):
            return True
        if not not_pandas and (option == "edge_header" or pc.index(below.text, "0").as_py() >= 0):
            return None
    task = options.task or ("link" if part == "test_edges" else None)
    header = _looks_like_header(grid, top)
    if header and len(grid) == 1 and task == "link" and option == "edge_header":
        # One pair is a fair thing to score or to test on, so only known names make a header.
        stems = [cell.rstrip("0123456789") for cell in top]
        if not names_both_ends(top) and not any(map(is_known, stems)):
            return False if stems != top else None
    return header


def _looks_like_header(grid: Table, top: list[str]) -> bool | None:
    """None where the first row could as well be names as data."""
    counted = [str(j) for j in range(len(top))]
    if (len(top) > 4 and top == counted) or (len(top) > 1 and top == ["", *counted[:-1]]):
        return True  # pandas' default names
    if is_number(top[0]):
        return False
    if plain(top[0]) in ID or names_both_ends(top):
        return True
    if all(re.fullmatch(r"\w+\.(name|id)", cell) for cell in top[:2]):
        return True  # what a Cypher query returns
    if len(grid) == 1:
        return all(len(cell) > 1 and not is_number(cell) for cell in top)
    columns = [cells[1:] for cells in list(grid.cells.values())[:50]]
    samples = [
        [c for c in cells[:200].to_pylist() if c.lower() not in MISSING] for cells in columns
    ]
    indexed = not top[0] and len(samples[0]) == len(columns[0][:200])
    if indexed and (len(top) > 3 or not is_number(top[1])):
        return True  # an index column
    recurs = [pc.index(cells, cell).as_py() >= 0 for cells, cell in zip(columns, top, strict=False)]
    if any(is_known(cell) and not again for cell, again in zip(top, recurs, strict=False)):
        return True
    if any(map(is_number, top[:2])):
        return False
    for cell, sample in zip(top, samples, strict=False):
        if sample and all(map(is_number, sample)) and cell.lower() not in MISSING:
            # A code such as 000100039X may well lead a column of digits, beside ratings.
            return not (is_number(cell) or (re.search(r"\d{4}", cell) and any(map(is_number, top))))
    crosses = any(pc.index(cells, cell).as_py() >= 0 for cells in columns[:2] for cell in top[:2])
    if any(recurs) or crosses or _shape(top[0]) in map(_shape, samples[0]):
        return False
    # Where nearly every value comes again, one that never does is a name.
    sizes = [grid[name].sizes for name in list(grid.cells)[:50]]
    return True if any((size == 1).sum() <= 1 + len(grid) / 100 for size in sizes) else None


def _shape(cell: str) -> str:
    """``user_7`` and ``user_12`` are values of one kind."""
    return re.sub(r"\d+", "0", cell)


def _named(grid: Table, header: list[str] | None) -> Table:
    """Without the columns that have neither a name nor a value."""
    given = {
        key: name
        for (key, cells), name in zip(grid.cells.items(), header or repeat(""), strict=False)
        if name or cells[0].as_py() or pc.any(pc.not_equal(cells, "")).as_py()
    }
    names = [
        name or spare for name, spare in zip(given.values(), numbered(len(given)), strict=True)
    ]
    if header and (header[0] == "Unnamed: 0" or (not header[0] and len(given) == len(header))):
        names[0] = INDEX
    return replace(grid.only(*given).titled(names), has_header=header is not None)
