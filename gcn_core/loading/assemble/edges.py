"""The rows of the edge tables as one ``EdgeTable``, without those that cannot be edges."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa

from gcn_core.loading import names
from gcn_core.loading.assemble.labels import parts_of, spelling
from gcn_core.loading.blueprint import Blueprint, EdgeField, Edges
from gcn_core.loading.dates import checked_times, times_or_blanks
from gcn_core.loading.ids import TEXT, Cells, RowMask, in_order, positions, whole
from gcn_core.loading.limits import check_limit
from gcn_core.loading.notes import Notes, quoted
from gcn_core.loading.options import OF_EDGES
from gcn_core.loading.table import Column, Table
from gcn_core.system.errors import InputError
from gcn_core.values.arrays import Floats, Ints
from gcn_core.values.edge_table import EdgeColumn, EdgeTable


@dataclass(frozen=True, eq=False)
class Rows:
    """Edges that have not been merged yet, with the names that their numbers stand for."""

    table: EdgeTable
    ids: Cells
    types: Cells
    columns: tuple[EdgeColumn, ...] = ()

    def describe(self, rows: Ints) -> Iterator[str]:
        return (" → ".join(self.ids.take(self.table.ends[:, row]).to_pylist()) for row in rows)

    def drop(self, rows: RowMask, why: str, notes: Notes) -> Self:
        if not rows.any():
            return self
        if rows.all():
            raise InputError(f"No edge is left once rows with {why} are dropped. Check the files.")
        dropped = np.flatnonzero(rows)
        notes.tally(f"Edge rows dropped for {why}", dropped, self.describe(dropped))
        return replace(self, table=self.table[~rows])


def edge_rows(blueprint: Blueprint, notes: Notes) -> Rows:
    edges, test = blueprint.edges, blueprint.test_edges
    name = edges.table.name
    check_limit(name, len(edges.table) + (len(test.table) if test else 0), "edges")
    rows = _read(edges, blueprint, notes)
    if test is None:
        if rows.table.held_out is None:
            return rows
        return _without_known_pairs(rows, f"{name}'s test part", "the rest", blueprint, notes)
    if rows.table.held_out is not None:
        raise InputError(
            f"{name} marks test rows of its own. Leave out --test-edges, or set --split-column to "
            "'' to train on all its rows."
        )
    added = _read(test, blueprint, notes)
    if (new := positions(added.ids, rows.ids) < 0).mean() > 0.5:
        notes.warn(
            f"{new.sum():,} of the {len(new):,} ids in {test.table.name}, such as "
            f"{quoted(added.ids[int(new.argmax())])}, are not in {name}. "
            "If that is a surprise, check that the files spell their ids alike."
        )
    rows = _with_test_rows(rows, added)
    return _without_known_pairs(rows, test.table.name, name, blueprint, notes)


def _read(edges: Edges, blueprint: Blueprint, notes: Notes) -> Rows:
    table, (ids, ends) = edges.table, edges.encoded
    _note_unused(edges, edges is blueprint.edges, notes)
    if blueprint.task in (*OF_EDGES, "recommend"):
        _warn_of_negatives(table.without(edges.source, edges.target, edges.weight), notes)
    read, types = EdgeTable(ends, held_out=_held_out(edges, notes)), pa.array([""], TEXT)
    if edges.weight:
        weights = _weights(table[edges.weight], blueprint.negative_weights, notes)
        read = replace(read, weights=weights)
    if edges.relation:
        types = in_order(table[edges.relation].text.unique())
        read = replace(read, relation=positions(table[edges.relation].text, types))
    if edges.time:
        read = replace(read, times=checked_times(table[edges.time], edges.day_first, required=True))
    columns = [_values(table[field.name], field, notes) for field in edges.columns]
    if columns:
        read = replace(read, values=np.stack([values for _, values in columns]))
    whole_rows = _with_both_ends(edges, notes)
    back = read[whole_rows & _undirected(edges)] if blueprint.directed else None
    read = read if whole_rows.all() else read[whole_rows]
    if back:
        notes.warn(f"{table.name} declares {len(back):,} edges undirected, so they go both ways.")
        read = EdgeTable.joined(read, back.between(back.ends[::-1]))
    elif table.declared.directed and not blueprint.directed:
        notes.warn(
            f"{table.name} is declared directed, and was made undirected. To keep the directions, "
            "set --directed."
        )
    rows = Rows(read, ids, types, tuple(about for about, _ in columns))
    if read.weights is None:
        return rows
    rows = rows.drop(read.weights < 0, "a negative weight", notes)
    zero = np.asarray(rows.table.weights, np.float32) == 0
    return rows.drop(zero, "a weight of zero", notes)


def _note_unused(edges: Edges, can_be_named: bool, notes: Notes) -> None:
    what, kept = f"Columns of {edges.table.name} left unused", [f.name for f in edges.columns]
    hint = "; --weight or --relation can name one" if can_be_named else ""
    notes.itemise(what + hint, (name for name in edges.unused if name not in kept))
    hint = " unless --edge-features, --weight or --relation names them; a search tries them"
    notes.itemise(what + hint, (name for name in edges.unused if name in kept))


def _values(column: Column, field: EdgeField, notes: Notes) -> tuple[EdgeColumn, Floats]:
    about = EdgeColumn(field.name, field.kind)
    if field.kind == "time":
        return about, times_or_blanks(column, field.day_first)
    if field.kind == "number":
        stray = np.flatnonzero(column.numbers.stray)
        what = f"Cells of {field.name!r} taken as blank, as they are no finite number"
        notes.tally(what, stray, map(column.table.where, stray))
        return about, column.numbers.values.astype(np.float64)
    categories = in_order(column.distinct)
    codes = np.where(column.blank, np.nan, positions(column.text, categories))
    return about._replace(categories=tuple(categories.to_pylist())), codes


def _with_both_ends(edges: Edges, notes: Notes) -> RowMask:
    table, blank = edges.table, edges.encoded[1].min(axis=0) < 0
    if len(at := np.flatnonzero(blank)):
        fault = f"{table.where(at[0])}: an edge lacks one of its ends"
        cut = any(table[end].blank[-1] for end in (edges.source, edges.target))
        if blank.all() or (cut and len(at) == 1):
            raise InputError(f"{fault}. The file may be cut off; complete or remove the row.")
        notes.warn(f"{fault}. All {len(at):,} such rows were dropped.")
        notes.tally("Edge rows dropped for a blank end", at, map(table.where, at))
    return ~blank


def _undirected(edges: Edges) -> RowMask:
    """The rows that the file declares undirected, other than loops."""
    declared = edges.table.declared.directed is False
    if edges.direction:
        words = edges.table[edges.direction].series().str.lower()
        declared = words.isin(["undirected", "mutual"]).to_numpy()
    return np.not_equal(*edges.encoded[1]) & declared


def _warn_of_negatives(table: Table, notes: Notes) -> None:
    """Files made for a classifier list pairs that are not edges, too."""
    for column in (table[name] for name in table.cells if names.plain(name) in names.OUTCOME):
        if len(column.sizes) == 2 and len(zeros := np.flatnonzero(column.numbers.values == 0)):
            notes.warn(
                f"{column.cite(zeros[0])} may mark a pair that is no edge, but every row counts "
                f"as one. If so, remove all {len(zeros):,} such rows."
            )


def _weights(column: Column, negatives: str, notes: Notes) -> Floats:
    numbers, table = column.numbers, column.table
    column.refuse(numbers.stray, "is not a finite number. Correct it, or set --weight to ''.")
    notes.extend(spelling(column))
    blank = np.flatnonzero(np.isnan(numbers.values))
    notes.tally("Blank weights taken as 1", blank, map(table.where, blank))
    weights = np.nan_to_num(numbers.values, nan=1.0)
    if len(negative := np.flatnonzero(weights < 0)):
        if negatives == "absolute":
            places = map(table.where, negative)
            notes.tally("Negative weights made positive", negative, places)
            return np.abs(weights)
        notes.warn(
            f"{column.cite(negative[0])} is one of {len(negative):,} negative weights, which a "
            "GCN cannot normalise. Their rows were dropped; to keep them, set --negative-weights "
            "to absolute."
        )
    return weights


def _held_out(edges: Edges, notes: Notes) -> RowMask | None:
    table, split = edges.table, edges.split
    parts = parts_of(split, [table[name] for name in split.parts], notes) if split else None
    if parts is None:
        return None
    test = parts == 2
    if test.all() or not test.any():
        notes.warn(
            f"{table.name}: {'every' if test.any() else 'no'} row is marked as test, so its split "
            "is not used and one is drawn anew."
        )
        return None
    for what, rows in (
        ("Test rows held out; validation is drawn anew from the other rows", test),
        ("Rows marked val join training, as validation is drawn anew", parts == 1),
        ("Rows of no part join training", parts < 0),
    ):
        notes.tally(what, at := np.flatnonzero(rows), map(table.where, at))
    return test


def _with_test_rows(rows: Rows, test: Rows) -> Rows:
    """Test rows without a weight, a type or a time get 1, none and the last."""
    ids = whole(rows.ids, test.ids).unique()
    types = in_order(whole(rows.types, test.types).unique())

    def aligned(part: Rows, held_out: bool) -> EdgeTable:
        own, like, count = part.table, rows.table, len(part.table)
        table = EdgeTable(positions(part.ids, ids)[own.ends], held_out=np.full(count, held_out))
        if like.weights is not None:
            table = replace(table, weights=np.ones(count) if own.weights is None else own.weights)
        if like.times is not None:
            last = np.full(count, like.times.max())
            table = replace(table, times=last if own.times is None else own.times)
        if like.relation is not None:
            codes = np.zeros(count, int) if own.relation is None else own.relation
            table = replace(table, relation=positions(part.types, types)[codes])
        return table

    return Rows(EdgeTable.joined(aligned(rows, False), aligned(test, True)), ids, types)


def _without_known_pairs(
    rows: Rows, test: str, train: str, blueprint: Blueprint, notes: Notes
) -> Rows:
    """Drop the test rows whose pair is trained on. ``test`` and ``train`` name the two parts."""
    held_out, ends = rows.table.held_out, rows.table.ends
    assert held_out is not None
    # A link is a pair in either order, but user 1 with item 2 is not user 2 with item 1.
    a, b = np.sort(ends, axis=0) if blueprint.task == "link" else ends
    pairs = a.astype(np.int64) * len(rows.ids) + b
    if blueprint.task == "triple" and rows.table.relation is not None:
        pairs = pd.factorize(pairs)[0] * len(rows.types) + rows.table.relation
    again = held_out.copy()
    again[held_out] = np.isin(pairs[held_out], pairs[~held_out])
    if again.sum() == held_out.sum():
        raise InputError(
            f"Every pair of {test} is also in {train}, so nothing is left to test on. Remove the "
            "test rows from the training edges, or leave out --test-edges or the split column."
        )
    if again.any():
        notes.warn(
            f"{again.sum():,} rows of {test} join a pair that is also in {train}. "
            "Such pairs count as training data only."
        )
    return rows.drop(again, "a pair that is in both training and test", notes)
