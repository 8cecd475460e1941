"""Columns as a number or as tags."""

import numpy as np
import pandas as pd

from gcn_core.loading.assemble.labels import check_spellings, names_of, spelling
from gcn_core.loading.blueprint import Label
from gcn_core.loading.limits import check_limit
from gcn_core.loading.lists import EMPTY, tags_of
from gcn_core.loading.notes import Notes, listed
from gcn_core.loading.table import Column
from gcn_core.system.errors import InputError
from gcn_core.values.outcome import Outcome

MOST_TAGS = 1000


def outcome_of(columns: list[Column], label: Label, notes: Notes) -> Outcome:
    first = columns[0].blanked(label.missing)
    if label.kind == "number":
        return _number(first, notes)
    return _flags(columns) if label.flags else _listed(first, notes)


def _number(column: Column, notes: Notes) -> Outcome:
    numbers = column.numbers
    column.refuse(
        numbers.stray,
        "is not a finite number, as the label must be. Correct it, name it with --missing if it "
        "means unknown, or set --label-kind to classes.",
    )
    notes.extend(spelling(column))
    known = numbers.values[~np.isnan(numbers.values)]
    if not (len(known) and np.ptp(known)):
        raise _nothing_to_learn(column, "fewer than two different numbers")
    values, counts = np.unique(known, return_counts=True)
    if values[0] in (-1, -9, -99, -999, -9999) and values[1] >= 0 and counts[0] > len(known) / 50:
        notes.warn(
            f"In the label {column.name!r}, {values[0]:.0f} is read as a number, {counts[0]:,} "
            "times. If it means unknown, name it with --missing."
        )
    return Outcome("number", (column.name,), numbers.values.astype(np.float64)[:, None])


def _flags(columns: list[Column]) -> Outcome:
    for column in columns:
        column.refuse(column.numbers.not_binary, "is not 0 or 1, as a column of one tag must be.")
    values = np.column_stack([column.numbers.values for column in columns]).astype(np.float32)
    if not (values == 0).any():
        raise InputError(
            f"The label's columns {listed(c.name for c in columns)} hold no 0, and a blank means "
            "unknown. Write 0 where a node is known to lack a tag."
        )
    return Outcome("tags", tuple(column.name for column in columns), values)


def _listed(column: Column, notes: Notes) -> Outcome:
    """A blank cell is unlabelled, and an empty list says that there is no tag."""
    if (tags := tags_of(column.text)).empty:  # So the user said that these are tags.
        cells = column.series()
        mark = next((mark for mark in "|;," if cells.str.contains(mark, regex=False).any()), None)
        tags = cells.str.split(mark).explode().dropna().astype("str").str.strip()
        tags = tags[~tags.isin(EMPTY)]
    names = names_of(tags)
    if not 2 <= len(names) <= MOST_TAGS:
        why = f"{len(names):,} tags, and 2 to {MOST_TAGS:,} can be learnt"
        raise _nothing_to_learn(column, why)
    check_limit(column.table.name, len(column) * len(names), "cells")
    check_spellings(column.name, names, notes)
    values = np.zeros((len(column), len(names)), np.float32)
    values[tags.index, pd.Index(names).get_indexer(pd.Index(tags))] = 1
    values[column.blank] = np.nan
    return Outcome("tags", names, values)


def _nothing_to_learn(column: Column, why: str) -> InputError:
    return InputError(
        f"{column.table.name}: the label {column.name!r} has {why}. Name another column with "
        "--label, or set it to '' for no label."
    )
