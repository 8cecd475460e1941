"""Cells to numbers, however a spreadsheet or a locale has spelt them."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gcn_core.loading.ids import TEXT, Cells, RowMask, positions, whole
from gcn_core.values.arrays import Floats
from gcn_core.values.attributes import BOOLEANS

PLACEHOLDERS = ("n/a", "#n/a", "<na>", "nan", "null", "\\n")
"""What exports write for a blank, and hardly anything is called."""
_ERRORS = ("#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!")
MISSING = ("", "na", "none", "nil", "-", "?", ".", *PLACEHOLDERS, *_ERRORS)
"""Blanks, but only among numbers: in text, NA may well be Namibia."""

_TRUTHS = BOOLEANS | {"1": 1.0, "0": 0.0}
"""XML allows both spellings in one column."""
_PLAIN = r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?"
_GROUPED = r"[-+]?[1-9]\d{0,2}([, '’]\d{3})+(\.\d*)?"
_WORDED = r"^[a-df-zA-DF-Z].*\d|^\d{4}-\d\d-\d"
"""Cells that are neither a number nor a blank in any spelling."""


@dataclass(frozen=True, eq=False)
class Numbers:
    values: Floats
    """Finite, or NaN where the cell is blank or stray."""
    stray: RowMask
    """Cells that hold something other than a finite number."""
    spelling: str = ""
    """How marks were read that another locale would read otherwise."""

    @cached_property
    def count(self) -> int:
        return int(np.count_nonzero(~np.isnan(self.values)))

    @property
    def clean(self) -> bool:
        return self.count > 0 and not self.stray.any()

    @property
    def has_fractions(self) -> bool:
        return bool((self.values % 1 > 0).any())

    @property
    def are_whole(self) -> bool:
        return self.clean and not self.has_fractions

    @property
    def not_binary(self) -> RowMask:
        """Cells that are neither 0, 1 nor blank."""
        return self.stray | ~np.isin(np.nan_to_num(self.values), (0, 1))


def is_number(cell: str) -> bool:
    return re.fullmatch(_PLAIN, cell.lower().replace(",", ".")) is not None


def has_decimal_commas(cells: Iterable[str], separator: str) -> bool:
    """Whether 1,5 is a number here. Alone, 1,500 decides it only beside semicolons."""
    commas = [cell for cell in cells if re.fullmatch(r"[-+]?\d[\d.\s]*,\d+", cell)]
    decisive = separator == ";" or not all(re.fullmatch(_GROUPED, cell) for cell in commas)
    return bool(commas) and decisive


def parse_numbers(cells: Cells, decimal_comma: bool) -> Numbers:
    """Read an Arrow array, with the other decimal mark only if that explains more of its cells."""
    if not (decimal_comma and pa.types.is_large_string(cells.type)):
        with suppress(pa.ArrowInvalid):
            values = np.asarray(pc.cast(cells, pa.float64(), safe=False))
            return _finite(values, np.zeros(len(values), bool))
    encoded = whole(cells).dictionary_encode()
    distinct, codes = encoded.dictionary, np.asarray(encoded.indices)
    worded = np.asarray(pc.match_substring_regex(distinct, _WORDED))
    # Ids and dates are many, and the first can stand for them all.
    codes = np.where(worded, np.count_nonzero(~worded), np.cumsum(~worded) - 1)[codes]
    tidy = _tidy(whole(distinct.filter(~worded), distinct.filter(worded)[:1]))
    blank = np.asarray(pc.is_in(tidy, pa.array(MISSING, TEXT)))
    truths = positions(tidy, pa.array(_TRUTHS, TEXT))
    if (blank | (truths >= 0)).all():
        values, spelling = np.array([*_TRUTHS.values(), np.nan])[truths], ""
    else:
        readings = (_read(tidy, comma) for comma in (decimal_comma, not decimal_comma))
        values, spelling = min(readings, key=lambda reading: np.isnan(reading[0]).sum())
    return _finite(values[codes], (np.isnan(values) & ~blank)[codes], spelling)


def plain_columns(columns: dict[str, Cells]) -> dict[str, Floats]:
    """The text columns that hold only plain numbers. Many short ones are far quicker as one."""
    names = [name for name, cells in columns.items() if cells.type == TEXT]
    if not names:
        return {}
    cells = whole(*(columns[name] for name in names))
    plain = pc.match_substring_regex(
        cells, r"^(-?(0|[1-9]\d{0,14})(\.\d*)?([eE]-\d+|[eE]\+0\d)?)?$"
    )
    filled = pc.if_else(pc.and_(plain, pc.not_equal(cells, "")), cells, None)
    values = np.asarray(pc.cast(filled, pa.float64())).reshape(len(names), -1)
    return {names[j]: values[j] for j in np.flatnonzero(np.reshape(plain, values.shape).all(1))}


def _tidy(cells: Cells) -> Cells:
    """Undo full-width digits, no-break spaces, currency and per cent signs, and odd minuses."""
    cells = pc.replace_substring(pc.utf8_lower(pc.utf8_normalize(cells, "NFKC")), "−", "-")
    cells = pc.replace_substring_regex(cells, r"^(-?)[$€£¥] ?|\s?[$€£¥%]$", r"\1")
    return pc.replace_substring_regex(cells, r"^\(([\d.,]+)\)$|^([\d.,]+)-$", r"-\1\2")


def _read(cells: Cells, decimal_comma: bool) -> tuple[Floats, str]:
    spelling = []
    if decimal_comma:
        spelling = ["decimal commas"] if np.any(pc.match_substring(cells, ",")) else []
        for old, new in ((",", "\1"), (".", ","), ("\1", ".")):  # The two marks change places.
            cells = pc.replace_substring(cells, old, new)
    if np.any(grouped := pc.match_substring_regex(cells, f"^{_GROUPED}$")):
        spelling.append("thousands separators")
        cells = pc.if_else(grouped, pc.replace_substring_regex(cells, "[, '’]", ""), cells)
    plain = pc.if_else(pc.match_substring_regex(cells, f"^{_PLAIN}$"), cells, None)
    return np.asarray(pc.cast(plain, pa.float64())), " and ".join(spelling)


def _finite(values: Floats, stray: RowMask, spelling: str = "") -> Numbers:
    huge = np.abs(values) > np.finfo(np.float32).max
    return Numbers(np.where(huge, np.nan, values), stray | huge, spelling)
