"""A label that is not one class a case: a number, or any of several tags."""

from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray

from gcn_core.values.arrays import Floats, Ints

BANDS = 5
NO_TAG = "(no tag)"


@dataclass(frozen=True, eq=False)
class Outcome:
    kind: Literal["number", "tags"]
    names: tuple[str, ...]
    """The number's column, or the tags."""
    values: Floats
    """A row a case and a column a name. A tag is 0 or 1, and NaN marks what is not known."""

    def __getitem__(self, rows: Ints | slice) -> Self:
        return replace(self, values=self.values[rows])

    @property
    def known(self) -> NDArray[np.bool_]:
        return np.asarray(~np.isnan(self.values).all(axis=1))

    @property
    def number(self) -> Floats | None:
        return self.values[:, 0] if self.kind == "number" else None

    def groups(self) -> tuple[Ints, tuple[str, ...]]:
        """Stand-ins for classes: bands of the number, or each case's rarest tag.

        A drawn split is balanced over them, and similarity is measured within and between them.
        """
        if (number := self.number) is not None:
            codes, names = _bands(number)
        else:
            has = self.values == 1
            rarest = np.argsort(has.sum(axis=0), kind="stable")
            codes = np.where(has.any(axis=1), rarest[has[:, rarest].argmax(axis=1)], len(rarest))
            untagged = (codes[self.known] == len(rarest)).any()
            names = (*self.names, NO_TAG) if untagged else self.names
        return np.where(self.known, codes, -1), names

    def written(self) -> NDArray[np.generic]:
        """Each case's number, or its tags as ``a|b``."""
        if (number := self.number) is not None:
            return number
        names = np.array(self.names, object)
        return np.array(["|".join(names[row]) for row in self.values == 1], object)


def _bands(number: Floats) -> tuple[Ints, tuple[str, ...]]:
    known = np.sort(number[~np.isnan(number)])
    count = int(np.clip(len(known) // 10, 1, BANDS))  # A band must fill all parts of a split.
    lows = np.unique(known[np.arange(count) * len(known) // count])
    highs = known[np.r_[np.searchsorted(known, lows[1:]), len(known)] - 1]
    names = tuple(f"{_bound(low)} to {_bound(high)}" for low, high in zip(lows, highs, strict=True))
    return np.searchsorted(lows, number, "right") - 1, names


def _bound(value: float) -> str:
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else f"{value:.4g}"
