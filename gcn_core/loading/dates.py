"""Dates and epoch numbers, however they are written."""

import re

import numpy as np
import pandas as pd

from gcn_core.loading.table import Column
from gcn_core.values.arrays import Floats

_DAY_AND_MONTH = r"^(\d\d?)[./-](\d\d?)[./-](\d{4}|\d\d)(?!\d)"
_MONTH = r"\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\b"
_DATE = rf"^\d{{4}}[./-]\d\d?[./-]\d|{_DAY_AND_MONTH}|^(\w+,? )?[\d -]*{_MONTH}[-., ]+\d"
_COMPACT_DATE = r"(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d"
_EPOCH = 3e8, 4.2e9
"""Seconds since 1970, from 1979 to 2103. Counts and ratings are smaller."""


def holds_dates(column: Column) -> bool:
    cells = [cell for cell in column.head().text.to_pylist() if cell]
    return sum(bool(re.search(_DATE, cell.lower())) for cell in cells) > len(cells) / 2


def holds_stamps(column: Column) -> bool:
    numeric = column.numbers.count > len(column) / 2
    return numeric and (is_epoch(column.numbers.values) or _holds_compact_dates(column))


def holds_times(column: Column) -> bool:
    return holds_dates(column) or holds_stamps(column)


def _holds_compact_dates(column: Column) -> bool:
    cells = [cell for cell in column.head().text.to_pylist() if cell]
    return bool(cells) and all(re.fullmatch(_COMPACT_DATE, cell) for cell in cells)


def is_epoch(values: Floats) -> bool:
    return bool(np.nanmedian(_seconds(values)) >= _EPOCH[0])


def _seconds(stamps: Floats) -> Floats:
    """From seconds, milli-, micro- or nanoseconds; a log that was pieced together may mix them."""
    return stamps / 1e3 ** np.searchsorted(_EPOCH[1] * 1e3 ** np.arange(3), stamps)


def times_or_blanks(column: Column, day_first: bool | None) -> Floats:
    """Dates and epoch numbers as seconds since 1970; other numbers, such as ranks, as they are."""
    if not _holds_numbers(column):
        return parse_dates(column, day_first)
    values = column.numbers.values
    return _seconds(values) if is_epoch(values) else values


def checked_times(column: Column, day_first: bool | None, required: bool = False) -> Floats:
    """A cell may hold nothing but a time. Unless one is ``required``, it may be blank."""
    times = times_or_blanks(column, day_first)
    faulty, remedy = np.isnan(times), "Correct it."
    if required:
        remedy = "Write a date as 2024-01-31 or a number, remove the row, or set --time to ''."
    else:
        faulty &= ~column.blank
    column.refuse(faulty, f"is not a time like the others. {remedy}")
    return times


def parse_dates(column: Column, day_first: bool | None) -> Floats:
    """Seconds since 1970, or NaN. ``day_first`` is None for a column that needs no order."""
    codes, distinct = column.series().factorize()
    cells = pd.Series(distinct).str.removesuffix(" UTC")
    # Without a whole date, the parser would fill in today's.
    dated = cells.str.match(r"\d{4}-\d\d-\d|\d{8}").to_numpy(bool, copy=True)
    dated[~dated] = [bool(re.search(_DATE, cell.lower())) for cell in cells[~dated]]
    cells = cells.where(dated)
    if day_first is not None:
        months = cells.str.extract(_DAY_AND_MONTH)[1 if day_first else 0].astype(float)

        def iso(found: re.Match[str]) -> str:
            day, month = found.group(1, 2) if day_first else found.group(2, 1)
            if len(year := found[3]) == 2:
                year = f"20{year}" if year < "69" else f"19{year}"
            return f"{year}-{month:0>2}-{day:0>2}"

        cells = cells.str.replace(_DAY_AND_MONTH, iso, regex=True)
        cells = cells.mask(months > 12)

    def seconds(text: pd.Series, format: str) -> pd.Series:
        moments = pd.to_datetime(text, format=format, utc=True, errors="coerce")
        return (moments - pd.Timestamp(0, tz="UTC").as_unit("s")).dt.total_seconds()

    times = seconds(cells, "ISO8601")  # Many times faster than trying every format.
    if len(others := cells[times.isna()].dropna()):
        times = times.fillna(seconds(others, "mixed"))
    return times.to_numpy(np.float64)[codes]


def date_order(column: Column, told: bool | None) -> bool | None:
    """Whether the day comes first; None without dates such as 01/02/2024.

    A number above 12 anywhere in the column settles the order for all of it.
    """
    if _holds_numbers(column):
        return None
    codes, distinct = column.series().factorize()
    if not distinct.str.match(r"\d\d?[./-]").any():  # Far quicker than the next line.
        return None
    first, second = distinct.str.extract(_DAY_AND_MONTH).to_numpy(float)[codes, :2].T
    if np.isnan(first).all():
        return None
    if told is not None:
        return told
    days = np.count_nonzero(first > 12), np.count_nonzero(second > 12)
    remedy = "Write dates as 2024-01-31, or say which with --day-first or --no-day-first."
    if all(days):
        rarer = second if days[0] > days[1] else first
        column.refuse(rarer > 12, "has day and month in another order than other rows. Correct it.")
    if not any(days):
        column.refuse(abs(first - second) > 0, f"may start with the day or the month. {remedy}")
    return bool(days[0])


def _holds_numbers(column: Column) -> bool:
    numbers = column.head().numbers
    return bool(numbers.count > numbers.stray.sum()) and not _holds_compact_dates(column)
