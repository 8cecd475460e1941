"""Edge rows with all that belongs to a row, so that no column is left behind when rows move."""

from dataclasses import dataclass, fields, replace
from typing import Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from gcn_core.values.arrays import Floats, Ints


class EdgeColumn(NamedTuple):
    """What one row of ``EdgeTable.values`` holds."""

    name: str
    kind: Literal["number", "time", "category"]
    categories: tuple[str, ...] = ()
    """A category's values are positions in these."""


@dataclass(frozen=True, eq=False)
class EdgeTable:
    """Every field has an entry for each row on its last axis, or is None."""

    ends: Ints
    """Shape (2, rows): each row's source and target, as positions among the nodes."""
    weights: Floats | None = None
    relation: Ints | None = None
    """Positions among the names of the relations."""
    times: Floats | None = None
    held_out: NDArray[np.bool_] | None = None
    values: Floats | None = None
    """Shape (columns, rows): the file's other columns, with NaN for a blank."""

    def __len__(self) -> int:
        return self.ends.shape[1]

    def __getitem__(self, rows: Ints | NDArray[np.bool_]) -> Self:
        """The rows that a mask marks, or those at these positions, in this order."""
        columns = {column.name: getattr(self, column.name) for column in fields(EdgeTable)}
        return replace(self, **{k: v[..., rows] for k, v in columns.items() if v is not None})

    @classmethod
    def joined(cls, first: Self, second: Self) -> Self:
        """The rows of one table, then those of another with the same columns."""
        pairs = ((getattr(first, c.name), getattr(second, c.name)) for c in fields(EdgeTable))
        return cls(*(None if a is None else np.concatenate([a, b], axis=-1) for a, b in pairs))  # type: ignore[arg-type]

    def between(self, ends: Ints) -> Self:
        """The same rows, joining other nodes."""
        return replace(self, ends=ends)

    def distinct(self) -> Self:
        """The first row for each source, target and relation, sorted by those."""
        keys = self.ends if self.relation is None else np.vstack([self.ends, self.relation])
        order = np.lexsort(keys[::-1])
        return self[order[np.diff(keys[:, order], prepend=-1).any(axis=0)]]
