"""How a graph's node columns become the numbers that a model reads."""

from collections.abc import Collection, Iterator
from dataclasses import asdict, dataclass
from itertools import compress
from typing import Any, Literal, Self

import numpy as np
import scipy.sparse as sp

from gcn_core.system.errors import InputError
from gcn_core.values.arrays import (
    SPARSE_SHARE,
    Floats,
    Matrix,
    beside,
    dense,
    is_narrow,
    with_columns,
)
from gcn_core.values.attributes import Attributes
from gcn_core.values.text_column import TextColumn


@dataclass(frozen=True)
class NumberColumn:
    """One input. Only the kind ``number`` is standardised, so that sparse tables stay sparse."""

    name: str
    kind: Literal["binary", "sparse", "number"]
    fill: float = 0.0
    """Stands in for a blank."""
    log: bool = False
    """Whether sign(x)·log(1 + |x|) tames a heavy tail before standardising."""
    mean: float = 0.0
    scale: float = 1.0
    offset: float = 0.0
    """Taken off first, as float32 could not tell 1e9 from 1e9 + 1. ``mean`` is that of the rest."""


@dataclass(frozen=True)
class CategoryColumn:
    """One 0/1 input a category. A blank or unknown value is all zeros."""

    name: str
    categories: tuple[str, ...]


@dataclass(frozen=True)
class FeatureSpec:
    """Kinds, categories, means and scales: plain JSON that is saved with a run."""

    numbers: tuple[NumberColumn, ...] = ()
    categories: tuple[CategoryColumn, ...] = ()
    left_out: tuple[str, ...] = ()
    """Numeric columns that were there, but are not read."""
    texts: tuple[TextColumn, ...] = ()

    @classmethod
    def fit(
        cls,
        attributes: Attributes,
        leave_out: Collection[str] = (),
        free_text: Collection[str] = (),
        of_kinds: bool = False,
    ) -> Self:
        """With ``of_kinds``, a column is blank for other kinds of node, and yet is not sparse."""
        kept = [j for j, name in enumerate(attributes.names) if name not in leave_out]
        numbers = attributes.numbers
        if len(kept) < len(attributes.names):
            numbers = numbers[:, kept]
        return cls(
            _fit_numbers(numbers, [attributes.names[j] for j in kept], of_kinds),
            tuple(
                CategoryColumn(str(name), tuple(sorted(set(values.unique()) - {""})))
                for name, values in attributes.text.items()
                if name not in leave_out and name not in free_text
            ),
            tuple(name for name in attributes.names if name in leave_out),
            tuple(TextColumn.fit(n, attributes.text[n]) for n in free_text if n not in leave_out),
        )

    def refit(self, attributes: Attributes, of_kinds: bool = False) -> Self:
        """The same columns, with the scales, categories and words of other rows."""
        unread = {*attributes.names, *attributes.text} - {*self.columns}
        unused = compress(attributes.names, abs(attributes.numbers).sum(axis=0) == 0)
        unread |= {name for name in unused if name.startswith(attributes.open_ended)}
        return self.fit(attributes, unread, [column.name for column in self.texts], of_kinds)

    @property
    def width(self) -> int:
        spread = (*(c.categories for c in self.categories), *(c.words for c in self.texts))
        return len(self.numbers) + sum(map(len, spread))

    @property
    def columns(self) -> list[str]:
        """The attributes that it reads."""
        return [c.name for kind in (self.numbers, self.categories, self.texts) for c in kind]

    @property
    def names(self) -> list[str]:
        """One for each column of the encoded matrix."""
        return [
            *(c.name for c in self.numbers),
            *(f"{c.name} = {value}" for c in self.categories for value in c.categories),
            *(f"{c.name} has “{word}”" for c in self.texts for word in c.words),
        ]

    def encode(self, attributes: Attributes) -> Matrix:
        """The finite, unscaled feature matrix: numbers, then categories, then words."""
        wanted = [c.name for c in self.numbers if not c.name.startswith(attributes.open_ended)]
        wanted += self.columns[len(self.numbers) :]
        missing = [name for name in wanted if attributes.position(name) < 0]
        if missing:
            raise InputError(
                f"The nodes lack {len(missing)} of the columns that the model was trained on, "
                f"such as {', '.join(missing[:5])}. Give them the same feature columns."
            )
        if surplus := self._surplus(attributes):
            raise InputError(
                f"The features are {len(surplus):,} wider than those that the model was trained "
                f"on, which had no {surplus[0]}. Give the same feature columns, in the same order."
            )
        numbers = attributes.select([c.name for c in self.numbers])
        if any(c.offset for c in self.numbers):
            numbers = numbers.astype(np.float64)
        fills = np.array([c.fill for c in self.numbers], numbers.dtype)
        if isinstance(numbers, sp.csr_array):
            blank = np.isnan(numbers.data)
            numbers.data[blank] = fills[numbers.indices[blank]]
        elif np.isnan(numbers).any():
            numbers = np.where(np.isnan(numbers), fills, numbers)
        if far := [j for j, column in enumerate(self.numbers) if column.offset]:
            offsets = np.array([self.numbers[j].offset for j in far])
            numbers = with_columns(numbers, far, dense(numbers[:, far]) - offsets)
        return beside(
            numbers,
            *(attributes.one_hot(c.name, c.categories) for c in self.categories),
            *(c.encode(attributes.words(c.name)) for c in self.texts),
        )

    def _surplus(self, attributes: Attributes) -> list[str]:
        """A matrix's columns are known by position alone, so a wider one is another matrix."""
        known = {*self.columns, *self.left_out}
        stems = {name[:-1] for name in known if name.endswith("_0")} - set(attributes.open_ended)
        return [n for n in attributes.names if n not in known and n.rstrip("0123456789") in stems]

    def standardise(self, x: Matrix) -> Matrix:
        """Give each column of the kind ``number`` in an encoded matrix mean 0 and variance 1."""
        chosen = [j for j, column in enumerate(self.numbers) if column.kind == "number"]
        if not chosen:
            return x
        log, mean, scale = np.array([(c.log, c.mean, c.scale) for c in self.numbers])[chosen].T
        values = np.empty((x.shape[0], len(chosen)), np.float32)
        step = 1 + 2**18 // len(chosen)  # A few rows at a time, since the sums are in float64.
        for rows in (slice(start, start + step) for start in range(0, len(values), step)):
            part = dense(x[rows][:, chosen])
            part[:, log > 0] = _signed_log(part[:, log > 0])
            values[rows] = (part - mean) / scale
        return with_columns(x, chosen, values)

    def to_json(self) -> dict[str, Any]:
        saved = asdict(self)
        for column in saved["numbers"]:
            if not column["offset"]:
                del column["offset"]
        return saved

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        return cls(
            tuple(NumberColumn(**column) for column in saved["numbers"]),
            tuple(CategoryColumn(c["name"], tuple(c["categories"])) for c in saved["categories"]),
            tuple(saved.get("left_out", ())),
            tuple(
                TextColumn(
                    c["name"], tuple(c["words"]), tuple(c["idf"]), c.get("any_script", False)
                )
                for c in saved.get("texts", ())
            ),
        )


def _fit_numbers(x: Matrix, names: list[str], of_kinds: bool) -> tuple[NumberColumn, ...]:
    """A few columns at a time, since only those of the kind ``number`` are worth making dense."""
    rows, step = x.shape[0], 1 + 2**20 // max(x.shape[0], 1)
    if not names or not rows:
        return tuple(NumberColumn(name, "binary") for name in names)
    if isinstance(x, np.ndarray):
        known = (x != 0) & ~np.isnan(x)
        filled, ones = known.sum(axis=0), (x == 1).sum(axis=0)
        low, high, blanks = np.fmin.reduce(x), np.fmax.reduce(x), np.isnan(x).sum(axis=0)
    else:
        x = sp.csc_array(x)
        at = np.repeat(np.arange(len(names)), np.diff(x.indptr))
        marks = (x.data != 0) & ~np.isnan(x.data), x.data == 1, np.isnan(x.data)
        filled, ones, blanks = (np.bincount(at[mark], minlength=len(names)) for mark in marks)
        low, high = x.nanmin(axis=0).toarray(), x.nanmax(axis=0).toarray()
    binary = ones == filled
    among = rows - blanks if of_kinds else rows
    rare = ~binary & (filled <= SPARSE_SHARE * among) & (np.maximum(-low, high) <= 100)
    columns = [
        NumberColumn(n, "binary" if b else "sparse") for n, b in zip(names, binary, strict=True)
    ]
    others = np.flatnonzero(~binary & ~rare)
    # In a table of word counts or TF-IDF, a common word is of one kind with the rare ones.
    top = high[rare].max() if rare.sum() >= max(10, len(others)) else None
    for chosen in (others[start : start + step] for start in range(0, len(others), step)):
        part = x[:, chosen].T  # Sparse columns turn into sparse rows.
        values = np.array(dense(part), np.float64, order="C")
        for j, own, fit in zip(chosen, values, _fit_dense(values), strict=True):
            if top is None or not _is_word(own, top):
                columns[j] = NumberColumn(names[j], "number", *fit)
    return tuple(columns)


def _is_word(values: Floats, top: float) -> bool:
    """An age or a price beside the words is on another scale, and is rarely zero."""
    stored = values[values != 0]
    most = 2 * top if len(stored) < len(values) else top
    return bool((stored > 0).all() and np.median(stored) <= most)


def _fit_dense(values: Floats) -> Iterator[tuple[Any, ...]]:
    """The fill, log, mean, scale and offset of each row of ``values``."""
    median = np.nanmedian if np.isnan(values).any() else np.median
    fill, low, high = median(values, axis=1), np.nanmin(values, axis=1), np.nanmax(values, axis=1)
    log = np.maximum(-low, high) > 100 * np.maximum(median(np.abs(values), axis=1), 1)
    offset = np.where(is_narrow(low, high) & (low < high), fill.round(), 0)
    values = values - offset[:, None]
    values[log] = _signed_log(values[log])
    mean, scale = np.nanmean(values, axis=1), np.nanstd(values, axis=1)
    found = fill, log, mean, np.where(scale > 0, scale, 1), offset
    return zip(*(part.tolist() for part in found), strict=True)


def _signed_log(values: Floats) -> Floats:
    return np.sign(values) * np.log1p(np.abs(values))
