"""Columns as classes, and as the parts of a split."""

import re
from collections.abc import Iterable
from itertools import pairwise
from unicodedata import normalize

import numpy as np
import pandas as pd
import pyarrow as pa

from gcn_core.loading.blueprint import Label, SplitColumns, part_codes
from gcn_core.loading.ids import TEXT, in_order
from gcn_core.loading.notes import Notes, itemised, listed, quoted
from gcn_core.loading.numbers import PLACEHOLDERS
from gcn_core.loading.table import Column
from gcn_core.system.errors import InputError
from gcn_core.values.arrays import Ints
from gcn_core.values.graph import PARTS
from gcn_core.values.load_report import Change

Classes = tuple[Ints, tuple[str, ...]]


def classes_of(given: Column, label: Label, notes: Notes) -> Classes:
    """Each row's class, or −1, and the names of the classes."""
    column = given.blanked(label.missing)
    at = np.flatnonzero(column.blank & ~given.blank)
    notes.tally(f"Cells of {column.name!r} taken as blank", at, map(column.table.where, at))
    if label.bins:
        return _binned(column, label.bins, notes)
    values, numbers = column.series(), column.numbers
    if numbers.clean:  # Among numbers NA is a blank, and 1.0 is the class 1; but 1,000 is not.
        codes, spelt = values.mask(np.isnan(numbers.values), "").factorize()
        sizes = numbers.values[np.unique(codes, return_index=True)[1]]
        bare = [re.sub(r"[.,]0+$", "", text) for text in spelt]
        same = [
            re.fullmatch(r"[-+]?\d+", b) and float(b) == v for b, v in zip(bare, sizes, strict=True)
        ]
        values = pd.Series(np.where(np.array(same, bool), bare, spelt)[codes], dtype="str")
    classes = names_of(values[values != ""])
    check_spellings(column.name, classes, notes)
    blanks = {*PLACEHOLDERS, "na", "none", "unknown", "?", "-"}
    if len(classes) > 2:  # Two classes are often −1 and 1.
        blanks.add("-1")
    if odd := [value for value in classes if value.lower() in blanks]:
        notes.warn(
            f"In the label {column.name!r}, {listed(odd)} is read as a class. "
            "If it means unlabelled, name it with --missing."
        )
    return pd.Index(classes).get_indexer(pd.Index(values)), classes


def names_of(values: pd.Series) -> tuple[str, ...]:
    """The distinct classes or tags, in their order."""
    return tuple(in_order(pa.array(values.unique().tolist(), TEXT)).to_pylist())


def _binned(column: Column, bins: int, notes: Notes) -> Classes:
    values = column.numbers.values
    column.refuse(column.numbers.stray, "is not a number, so --bins cannot apply.")
    known = np.sort(values[~np.isnan(values)])
    if len(np.unique(known)) < bins:
        raise InputError(
            f"{column.table.name}: the label {column.name!r} has fewer than {bins} different "
            "values. Lower --bins, or leave it out."
        )
    # Equal values share a class, so heavy ties leave fewer classes than were asked for.
    cuts = known[np.arange(1, bins) * len(known) // bins]
    lows = np.unique(np.r_[known[0], np.maximum(cuts, known[known > known[0]][0])])
    starts = np.r_[np.searchsorted(known, lows), len(known)]
    classes = _range_names([(known[a], known[b - 1]) for a, b in pairwise(starts)])
    if len(classes) < bins:
        notes.warn(
            f"The label {column.name!r} gives {len(classes)} classes, not the {bins} of "
            f"--bins, because equal values share a class: {listed(classes)}."
        )
    return np.where(np.isnan(values), -1, np.searchsorted(lows, values, "right") - 1), classes


def _range_names(ranges: list[tuple[float, float]]) -> tuple[str, ...]:
    """With the fewest digits, from three, that keep all the bounds apart."""
    bounds = {bound for pair in ranges for bound in pair}
    for digits in range(3, 18):
        short = {
            v: f"{v:.0f}" if abs(v) >= 10 ** (digits - 1) else f"{v:.{digits}g}" for v in bounds
        }
        if len(set(short.values())) == len(bounds):
            break
    return tuple(short[a] if a == b else f"{short[a]} to {short[b]}" for a, b in ranges)


def check_spellings(column: str, values: Iterable[str], notes: Notes) -> None:
    """Warn of classes or categories that are probably one, typed in two ways."""
    seen: dict[str, str] = {}
    for value in values:
        first = seen.setdefault(normalize("NFKC", value).casefold().rstrip("."), value)
        if first != value:
            notes.warn(
                f"In the column {column!r}, {quoted(first)} and {quoted(value)} count as "
                "different values. If they mean the same, spell them alike."
            )
            return


def spelling(column: Column) -> list[Change]:
    how = column.numbers.spelling
    return itemised(f"Column read as numbers with {how}", [column.name]) if how else []


def parts_of(split: SplitColumns, columns: list[Column], notes: Notes) -> Ints | None:
    """Each row's position in ``PARTS``, or −1."""
    first, codes = columns[0], list(split.parts.values())
    if split.form == "words":
        parts = part_codes(first)
        first.refuse(
            parts < -1,
            "is not train, val, test or blank. Correct it, or set --split-column to ''. Dates and "
            "groups go in --split-by.",
        )
        return parts if (parts >= 0).any() else None
    if split.form == "mask":
        rest = 0 if codes[0] else 2
        notes.itemise(f"Split read as true for {PARTS[codes[0]]}, else {PARTS[rest]}", [first.name])
        return np.where(first.numbers.values == 1, codes[0], rest)
    parts = np.full(len(first), -1)
    for column, code in zip(columns, codes, strict=True):
        marked = column.numbers.values == 1
        column.refuse(column.numbers.not_binary, "is not true or false.")
        column.refuse(marked & (parts >= 0), "puts the row in a second part. Choose one.")
        parts[marked] = code
    return parts
