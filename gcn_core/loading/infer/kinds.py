"""What each remaining column holds, and whether a model should read it."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow.compute as pc

from gcn_core.loading import dates, names
from gcn_core.loading.blueprint import NodeField
from gcn_core.loading.ids import TEXT, found_in
from gcn_core.loading.lists import tags_of
from gcn_core.loading.notes import CHOSEN, Notes
from gcn_core.loading.table import Column
from gcn_core.system.errors import InputError

MOST_CATEGORIES = 1000
_ITEM = r"([-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?|nan)"
_NUMBER_LIST = rf"(?i)^[\[({{]?[,;|\s]*({_ITEM}([,;|\s]+{_ITEM})*)?[,;|\s]*[\])}}]?$"


def with_kinds(
    fields: list[NodeField], day_first: bool | None, notes: Notes, told: Mapping[str, Any]
) -> tuple[NodeField, ...]:
    """``told`` has the kinds that are not to be guessed, by column."""
    decided = []
    for field in fields:
        column, drawn = field.column, field.drawn
        if (kind := told.get(column.name)) == "date":
            field = _dated(field, day_first, notes)
        elif kind in ("text", "list", "tags"):
            field, drawn = field._replace(kind=kind, reason=CHOSEN), False
        elif kind:
            field = _categorical(field)
        elif (joined := _is_joined(column)) and _lists_codes(column):
            field = field._replace(kind="tags", reason="its cells are lists of a few large codes")
        elif joined:
            field = field._replace(kind="list", reason="its cells are lists of numbers")
        elif _is_numeric(column) and not _names_other_nodes(field):
            _doubt_commas(column, notes)
            known = column.numbers.count > 0
            reason = "numbers" if known else "blank"
            field = field._replace(kind="number", reason=reason, feature=known)
        elif _holds_dates(column):
            field = _dated(field, day_first, notes)
        elif 0 < (tags := tags_of(column.text)).nunique() <= min(MOST_CATEGORIES, len(tags) / 2):
            field = field._replace(kind="tags", reason="its cells are lists of words that recur")
        else:
            _doubt_words(column, notes)
            field = _categorical(field)
        if drawn:
            field = field._replace(reason="drawing instructions", feature=False)
        decided.append(field)
    return tuple(decided)


def _is_joined(column: Column) -> bool:
    if column.plain is not None or not (stray := column.numbers.stray).any():
        return False
    sample = column.text.filter(stray)[:100].to_pylist()
    if stray.sum() <= column.numbers.count / 20:  # Mere slips, unless they are such as 3,1,2.
        sample = [cell for cell in sample if re.fullmatch(r"\d+([,;|] ?\d+){2,}", cell)]
    several = any(re.search(r"[\d.]([,;|]\s*|\s+\S+\s+)[-.\d]|^\[", cell) for cell in sample)
    return several and pc.all(pc.match_substring_regex(column.text, _NUMBER_LIST)).as_py()


def _lists_codes(column: Column) -> bool:
    """Lists of unequal length would be read as indices. Voltages or postcodes are far too large."""
    codes = np.unique(column.lists.values)
    lengths = np.diff(column.lists.offsets)[~column.blank]
    if not np.ptp(lengths) or (codes % 1).any():
        return False
    return bool(len(codes) <= MOST_CATEGORIES and abs(codes).max() > 1000 + 50 * len(codes))


def _doubt_commas(column: Column, notes: Notes) -> None:
    if column.table.decimal_comma or "decimal commas" not in column.numbers.spelling:
        return
    commas = np.asarray(pc.match_substring(column.text, ","))
    if commas.sum() < column.numbers.count / 2:
        notes.warn(
            f"{column.cite(int(commas.argmax()))} was read as a decimal. If it is a list of codes, "
            "separate them with semicolons; else confirm it by setting --decimal to comma."
        )


def _doubt_words(column: Column, notes: Notes) -> None:
    if column.is_numbers_with_words and not _is_coded(column):
        stray = column.numbers.stray
        notes.warn(
            f"{column.cite(int(stray.argmax()))} is no number, and with {stray.sum():,} such cells "
            "the column was not read as numbers. If it should be, write a number or a blank there."
        )


def _is_coded(column: Column) -> bool:
    """Whether its format or its name says that any numbers in it are codes."""
    return column.name in column.table.declared.categories or names.is_identifier(column.name)


def _is_numeric(column: Column) -> bool:
    """Numbers, with a few slips at most. Codes such as 007 or a ``team_id`` are categories."""
    numbers = column.numbers
    caption = names.plain(column.name) in ("label", "name") and column.is_names
    if (caption or _is_coded(column)) and numbers.count:
        return False
    if column.plain is not None or column.cells.type != TEXT:
        return True
    if numbers.stray.sum() > max(numbers.count / 20, numbers.count > 2):
        return False
    return not pc.any(pc.match_substring_regex(column.cells[:1000], r"^0\d+$")).as_py()


def _names_other_nodes(field: NodeField) -> bool:
    """The number of a node's parent is a code like any other id. A 0 or 1 may be a flag."""
    if names.plain(field.column.name) not in names.ABOVE:
        return False
    values = field.column.distinct
    return len(values) > 2 and found_in(values, field.listing.ids) >= 0.9 * len(values)


def _holds_dates(column: Column) -> bool:
    """A version or an address such as 10.1.12 has neither a year nor slashes."""
    top = _first_filled(column)
    return dates.holds_dates(top) and bool(re.search(r"\d{4}|/", "".join(top.text[:9].to_pylist())))


def _first_filled(column: Column) -> Column:
    return column.take(np.flatnonzero(~column.blank)[:200])


def _dated(field: NodeField, told: bool | None, notes: Notes) -> NodeField:
    try:
        order = dates.date_order(field.column, told)
    except InputError as error:
        notes.warn(f"{error} Until then the column is no feature.")
        return field._replace(reason="unclear dates", feature=False)
    if np.isnan(dates.parse_dates(_first_filled(field.column), order)).mean() >= 0.5:
        return _categorical(field)
    if order is not None:
        notes.use("day_first")
    return field._replace(kind="date", reason="its cells are dates", day_first=order)


def _categorical(field: NodeField) -> NodeField:
    why = _why_useless(field.column)
    return field._replace(reason=why or "words or codes that recur", feature=not why)


def _why_useless(column: Column) -> str:
    if len(column.sizes) == 1 and not column.blank.any():
        return "constant"
    if column.is_names or len(column.sizes) > MOST_CATEGORIES:
        worded = pc.any(pc.match_substring_regex(column.head().text, r"\pL\pL")).as_py()
        return "identifiers or free text" + ("; --text can encode one" if worded else "")
    return ""
