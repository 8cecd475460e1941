"""Text tables: find the separator and the first row in a sample, then let Arrow parse the rest."""

import csv
import io
import re
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from gcn_core.loading.formats.files import parsing
from gcn_core.loading.formats.layout import Row, first_row, is_comment, tidy_table, usual_width
from gcn_core.loading.ids import TEXT, Cells
from gcn_core.loading.limits import check_limit, check_size
from gcn_core.loading.names import numbered
from gcn_core.loading.notes import EXAMPLES, Used, counted, itemised, quoted
from gcn_core.loading.numbers import has_decimal_commas
from gcn_core.loading.options import ReadOptions
from gcn_core.loading.table import Table
from gcn_core.system.errors import InputError
from gcn_core.system.words import count_of

SEPARATORS = "\t;,| "
"""In order of preference: commas inside cells are common, tabs are not. Space is any whitespace."""
SAMPLE_LINES = 200
_PADDING = " \t\n\0\u00a0\u2009\u202f\u3000\ufeff"
_NOT_A_ROW = r"[#%]|```|[-+]{4}|\(\d+ rows( affected)?\)$"
"""Comments, and the rules and row counts that a database console prints."""
_SIGN, _UNIT = r"[-+(]?[$€£¥]?\s?", r"\)?[\s\x{a0}]?[$€£¥]?"
_SPELT = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


def read_delimited(name: str, text: str, part: str, options: ReadOptions) -> Table:
    sample = sample_of(text)
    separator = separator_of(sample, options.separator)
    used = [Used("separator")] if separator == _spelt(options.separator) else []
    if separator == "::":  # Arrow splits at one character only.
        text, separator = text.replace("\t", " ").replace("::", "\t"), "\t"
    text = _unpadded(text, separator)
    rows = split_rows(sample_of(text), separator)
    if not any(any(row.cells) and not is_comment(row.cells[0]) for row in rows):
        raise InputError(f"{name} has no rows of data, only comments or blank lines.")
    check_limit(name, usual_width(rows), "columns")
    start = first_row(rows, spaced=separator == " ")
    body = text.split("\n", rows[start].line - 1)[-1]
    width = len(rows[start].cells)
    if padded := _complete_header(body, rows[start:], separator):
        body, width = padded, width + 1
    grid = _parse(name, body, separator, width, rows[start].line)
    cells = (cell for row in rows[start:] for cell in row.cells if "," in cell)
    grid = replace(grid, decimal_comma=separator != "," and has_decimal_commas(cells, separator))
    if '"""' in text:
        grid = _unquoted(grid)
    table = tidy_table(grid.noting(used), rows[:start], part, options, spaced=separator == " ")
    if options.decimal:
        return replace(table, decimal_comma=options.decimal == "comma").noting([Used("decimal")])
    thousands = not table.decimal_comma and re.search(r"\.\d{3}(?!\d)", text)
    return _dots(table, separator) if thousands else table


def _unquoted(table: Table) -> Table:
    """Neo4j's browser quotes each string, and then quotes it again for the CSV."""
    bare = {
        name: pc.replace_substring_regex(cells, r'^"(.*)"$', r"\1")
        for name, cells in table.cells.items()
        if _all_match(cells[1:], r'"[^"]*"|null') and pc.any(pc.starts_with(cells, '"')).as_py()
    }
    removed = itemised(f"{table.name}: doubled quotes removed from", bare)
    return table.with_cells(bare).noting(removed)


def _all_match(cells: Cells, pattern: str) -> bool:
    """Blanks aside. The top alone rules out most columns."""
    matched = (pc.match_substring_regex(part, f"^({pattern})?$") for part in (cells[:200], cells))
    return all(pc.all(found).as_py() for found in matched)


def _dots(table: Table, separator: str) -> Table:
    """Decide whether 7.185 is a fraction or thousands, in a file without decimal commas.

    Fractions that all have three digits were padded, and then 440 would be 440.000. So beside
    semicolons a bare 440 shows thousands; either sign alone is only worth a warning.
    """
    unclear, bare = [], False
    for name, cells in islice(table.cells.items(), 2000):
        if not pc.any(pc.match_substring(cells, ".")).as_py():
            continue
        if not _all_match(cells, rf"{_SIGN}(0|[1-9]\d{{0,2}}(\.\d{{3}})*){_UNIT}|\D*"):
            if table[name].numbers.clean:
                return table  # This column shows that the dot is the decimal mark.
        elif (dotted := np.asarray(pc.match_substring_regex(cells, r"\d\.\d"))).any():
            whole = pc.any(pc.match_substring_regex(cells, r"^\D*[1-9]\d*\D*$")).as_py()
            if pc.any(pc.match_substring_regex(cells, r"\.\d+\.\d")).as_py():
                continue  # 1.234.567 is no fraction, and its column is read accordingly.
            if whole or separator == ";":
                unclear.append(table[name].cite(int(dotted.argmax())))
                bare |= whole
    if bare and separator == ";":
        return replace(table, decimal_comma=True)
    return table.noting(
        f"{cell} was read as a fraction, but its dot may group thousands. Set --decimal to comma "
        "if it does, or else to point."
        for cell in unclear[:EXAMPLES]
    )


def sample_of(text: str) -> str:
    """Whole lines from the top: enough to get past a preamble, few where they are long."""
    head = text[: text.find("\n", 1_000_000) + 1 or None]
    comments = re.match(r"([#%].*\n|\n)*", head)
    lines = SAMPLE_LINES + (comments[0].count("\n") if comments else 0)
    return "".join(islice(io.StringIO(head), lines))


def split_rows(sample: str, separator: str) -> list[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), len(sample)))
    if separator == " ":
        sample = _unpadded(sample, separator)
    reader = csv.reader(io.StringIO(sample), delimiter=separator, skipinitialspace=True)
    rows, line = [], 1
    for cells in reader:
        rows.append(Row(line, [cell.strip() for cell in cells] or [""]))
        line = reader.line_num + 1
    return rows


def _spelt(separator: str | None) -> str | None:
    return separator and _SPELT.get(separator.lower(), separator)


def separator_of(sample: str, given: str | None) -> str:
    # One option serves all files, so it holds for those in which the character occurs.
    if (given := _spelt(given)) is not None:
        if given != "::" and (len(given) != 1 or not given.isascii() or given in '"\r\n'):
            raise InputError("Give --separator one character, or tab or space.")
        if given in sample:
            return given
    # Rating logs have 1::1193::5, whereas in Gene::2157 the colons are part of an id.
    elif len(re.findall(r"(?m)^\d+::", sample)) > len(sample.split("\n")) / 3:
        return "::"
    if hint := re.match(r'"?sep=([ -~\t])"?\n', sample):
        return hint[1]
    found = [separator for separator in SEPARATORS if separator in sample]
    fits = {separator: _fit(split_rows(sample, separator), separator) for separator in found}
    return max(found, key=fits.__getitem__) if any(fits.values()) else ","


def _fit(rows: list[Row], separator: str) -> float:
    """The share of rows that split into equally many cells, none with another separator at its end.

    Python's own sniffer is misled by titles, comments and comma-joined cells.
    """
    rows = [row for row in rows if any(row.cells) and not is_comment(row.cells[0])]
    width = usual_width(rows)
    even = [row.cells for row in rows if len(row.cells) == width > 1]
    clean = sum(not cells[0].endswith(tuple(SEPARATORS)) for cells in even)
    share = clean / max(len(rows), 1)
    # Prose has spaces too, so they must do clearly better than a mark that mostly fits.
    mixed = separator == " " and any(re.search("[,;]", cells[0]) for cells in even)
    return share / 2 if mixed else share


def _unpadded(text: str, separator: str) -> str:
    """Remove the padding that Arrow would take for empty fields, or that would hide a quote."""
    if separator == " ":
        padding = ("\t", "  ", "\n ", " \n")
        if text[:1] == " " or text[-1:] == " " or any(pad in text for pad in padding):
            if '"' in text:
                text = re.sub(r'("[^"\n]*")|[ \t]+', lambda found: found[1] or " ", text)
            else:
                text = re.sub("  +", " ", text.replace("\t", " "))
            return text.replace("\n ", "\n").replace(" \n", "\n").strip(" ")
        return text
    if separator == "\t" and " " in text:  # A row of numbers that was added by hand, with spaces.
        text = re.sub(r"\n\d[\d. ]*(?=\n|\Z)", lambda row: "\n" + "\t".join(row[0].split()), text)
    if '"' in text and ' "' in text:
        mark = re.escape(separator)
        field = rf'(?m)(^|{mark}) *("(?:[^"]|"")*+")'
        return re.sub(field, r"\1\2", text)
    return text


def _complete_header(body: str, rows: list[Row], separator: str) -> str | None:
    """Add the field that a header lacks if the rows end in a separator or start with R's names."""
    header, *data = (row.cells for row in rows if any(row.cells))
    if not data or any(len(cells) != len(header) + 1 for cells in data):
        return None
    if not any(cells[-1] for cells in data):
        return body.replace("\n", separator + "\n", 1)
    row_names = [cells[0] for cells in data]
    counted = row_names == [str(number + 1) for number in range(len(data))]
    if separator in " \t" and len(set(row_names)) == len(data) and (body[0] == '"' or counted):
        return separator + body
    return None


def _parse(name: str, text: str, separator: str, width: int, first: int) -> Table:
    """Every row from line ``first`` on, as trimmed text under numbered columns."""
    count = text.count("\n")
    check_size(name, count, width)
    # The two added line ends make an empty last row, unless an open quote swallows them.
    data = text.encode() + b"\n\n"
    skipped: dict[int, str] = {}
    ragged: list[Any] = []

    def on_ragged(row: Any) -> str:
        content = row.text.strip(separator + " \t")
        if not content or re.match(_NOT_A_ROW, content):
            skipped[row.number - 1] = content
        else:
            ragged.append(row)
        return "error" if ragged else "skip"

    with parsing(name, "a table"):
        try:
            parsed = _arrow(data, separator, numbered(width), on_ragged)
        except pa.ArrowInvalid:
            if not ragged:
                raise
            if (mended := _with_even_ends(text, separator, width)) != text:
                return _parse(name, mended, separator, width, first)
            raise _ragged(name, data, separator, ragged[0], first) from None
    comments = [content for content in skipped.values() if content]
    notes = tuple(counted(f"{name}: comment lines skipped", comments, comments))
    lines = np.delete(np.arange(len(parsed) + len(skipped)) + first, list(skipped))
    if len(parsed) + len(skipped) < count + 2:  # Some cell spans lines.
        breaks = sum(np.asarray(pc.count_substring(column, "\n")) for column in parsed.columns)
        lines += np.cumsum(breaks) - breaks
        if parsed.columns[-1][-1].as_py().endswith("\n\n"):
            raise InputError(
                f"{name}, line {lines[-1]}: a quote is never closed. The file may be cut off; "
                "close the quote, or get a whole copy."
            )
    cells = dict(zip(parsed.column_names, parsed.columns, strict=True))
    del parsed  # So that each column is freed as soon as it is trimmed.
    padded = '"' in text or any(pad in text for pad in _PADDING if pad not in ("\n", separator))
    for key in cells if padded else ():
        cells[key] = pc.utf8_trim(cells[key], _PADDING)
    return Table(name, cells, lines, "line", has_header=False, notes=notes)


def _with_even_ends(text: str, separator: str, width: int) -> str:
    """Mend the rows whose only fault is an empty last field too many, or one too few."""
    mark = re.escape(separator)
    cell = f'(?:"[^"\n]*"|[^{mark}"\n])*+'

    def row_of(count: int) -> str:
        return rf"(?m)^((?:{cell}{mark}){{{count - 1}}}{cell})"

    text = re.sub(rf"{row_of(width)}{mark}+ *$", r"\1", text)
    last_is_unnamed = width >= 3 and text.partition("\n")[0].endswith(separator)
    return re.sub(f"{row_of(width - 1)}$", rf"\1{separator}", text) if last_is_unnamed else text


def _arrow(data: bytes, separator: str, names: list[str], on_ragged: Any) -> Any:
    # One thread, because only then does Arrow number the rows that it rejects.
    return pyarrow.csv.read_csv(
        pa.BufferReader(data),
        pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=1 << 26),
        pyarrow.csv.ParseOptions(
            delimiter=separator,
            newlines_in_values=b'"' in data,
            ignore_empty_lines=False,
            invalid_row_handler=on_ragged,
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, TEXT), check_utf8=False),
    )


def _ragged(name: str, data: bytes, separator: str, row: Any, first: int) -> InputError:
    line = first + row.number - 1
    if b'"' in data:  # Arrow counts rows, and a quoted cell may span lines.
        csv.field_size_limit(max(csv.field_size_limit(), len(data)))
        reader = csv.reader(io.StringIO(data.decode()), delimiter=separator)
        for _ in islice(reader, row.number - 1):
            pass
        line = first + reader.line_num
    remedy = (
        "Quote cells that contain the separator, or name the right one with --separator"
        if row.actual_columns > row.expected_columns
        else "The file may be cut off, or a quote left open; complete or remove the row"
    )
    if row.number == 2:
        remedy += f". If line {first} is a title or holds counts, remove it"
    if separator == " ":
        remedy += ". If each line is a node and its neighbours, use --format adjlist"
    return InputError(
        f"{name}, line {line}: {quoted(row.text.strip())} has "
        f"{count_of(row.actual_columns, 'field')}, but line {first} has {row.expected_columns:,}. "
        f"{remedy}."
    )
