"""A graph's node columns, before any is turned into an input."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
import scipy.sparse as sp

from gcn_core.values.arrays import Floats, Ints, Matrix, dense, precision_for

BOOLEANS = {"true": 1.0, "yes": 1.0, "t": 1.0, "false": 0.0, "no": 0.0, "f": 0.0}
"""The words, in lower case, that make a column of 0 and 1."""


@dataclass(frozen=True, eq=False)
class Attributes:
    """Node columns as they were read, one row a node, whether or not a model uses them.

    They stay with the graph so that a saved run can apply its own ``FeatureSpec`` to new files.
    """

    numbers: Matrix
    """Numeric and boolean columns; NaN marks a blank. Float32 where ``precision_for`` allows."""
    names: tuple[str, ...]
    text: pd.DataFrame = field(default_factory=pd.DataFrame)
    """All other columns; the empty string marks a blank."""
    open_ended: tuple[str, ...] = ()
    """Name prefixes of features that came as lists of the active ones; one not listed is 0."""

    @classmethod
    def of_matrix(cls, numbers: Matrix, prefix: str = "feature", open_ended: bool = False) -> Self:
        names = tuple(f"{prefix}_{j}" for j in range(numbers.shape[1]))
        numbers = numbers.astype(precision_for(numbers), copy=False)
        return cls(numbers, names, open_ended=(f"{prefix}_",) if open_ended else ())

    def take(self, rows: Ints) -> Self:
        """These rows. In place of −1 stands a blank one."""
        blank = rows < 0
        if isinstance(self.numbers, sp.csr_array):
            zeros = sp.csr_array((1, len(self.names)), dtype=self.numbers.dtype)
            numbers = sp.vstack([self.numbers, zeros], format="csr")[rows]
        else:
            numbers = np.where(blank[:, None], np.nan, self.numbers[rows])
        text = self.text.reset_index(drop=True).reindex(rows, fill_value="")
        return replace(self, numbers=numbers, text=text.reset_index(drop=True))

    @cached_property
    def _positions(self) -> dict[str, int]:
        """Of the numbers, then of the text; by name, and failing that by name in lower case."""
        names = [*self.names, *map(str, self.text)]
        exact = {name: j for j, name in enumerate(names)}
        return {name.lower(): j for j, name in enumerate(names)} | exact

    def position(self, name: str) -> int:
        """Where a column is, counting the numbers first; −1 if there is none."""
        return self._positions.get(name, self._positions.get(name.lower(), -1))

    def select(self, names: list[str]) -> Matrix:
        """These columns as numbers. A text cell that is no number is blank; an absent column 0."""
        positions = np.array([self.position(name) for name in names], int)
        width, rows = len(self.names), self.numbers.shape[0]
        if isinstance(self.numbers, np.ndarray) and np.isin(positions, range(width)).all():
            every = np.array_equal(positions, range(width))
            return self.numbers if every else self.numbers.take(positions, axis=1)
        as_text = np.flatnonzero(positions >= width)
        parsed = np.zeros((rows, len(as_text) + 1), np.float32)
        for j, position in enumerate(positions[as_text]):
            parsed[:, j] = _as_numbers(self.text.iloc[:, position - width])
        positions[as_text] = width + np.arange(len(as_text))
        blocks = [sp.csr_array(self.numbers), sp.csr_array(parsed)]
        return sp.csr_array(sp.hstack(blocks, format="csr")[:, positions])

    def words(self, name: str) -> pd.Series:
        if (position := self.position(name) - len(self.names)) >= 0:
            return self.text.iloc[:, position]
        numbers = pd.Series(dense(self.select([name])).ravel())
        return numbers.map("{:.15g}".format, na_action="ignore").fillna("")

    def one_hot(self, name: str, categories: tuple[str, ...]) -> sp.csr_array:
        if (position := self.position(name) - len(self.names)) >= 0:
            codes = pd.Index(categories).get_indexer(pd.Index(self.text.iloc[:, position]))
        else:  # In this file the column happens to hold only categories that look like numbers.
            values = _as_numbers(pd.Series(categories, dtype="str"))
            code = {value: j for j, value in enumerate(values) if not np.isnan(value)}
            codes = np.array([code.get(v, -1) for v in dense(self.select([name])).ravel()])
        rows = np.flatnonzero(codes >= 0)
        ones = np.ones(len(rows), np.float32)
        return sp.csr_array((ones, (rows, codes[rows])), (len(codes), len(categories)))


def _as_numbers(cells: pd.Series) -> Floats:
    values = pd.to_numeric(cells, errors="coerce").fillna(cells.str.lower().map(BOOLEANS))
    return values.where(values.abs() <= np.finfo(np.float32).max).to_numpy(np.float32)
