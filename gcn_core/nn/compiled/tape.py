"""What compiled steps work with: values, their gradients, reusable arrays and threads.

A step works out only some rows, and the sets of rows in one pass nest: each layer needs no more
than the one before. So a set's size says which it is.
"""

from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from gcn_core.nn.compiled import kernels
from gcn_core.values.arrays import Floats, Ints

Mask = tuple[Ints, np.uint8, np.float32]

VALUES_A_THREAD = 2**17
"""On fewer outputs than this, waking a thread takes longer than the work."""


@cache
def nothing(width: int) -> Floats:
    """A row of zeros, for a kernel to add."""
    return kernels.zeros(1, width)


@dataclass(eq=False, slots=True)
class Scratch:
    """An array that goes back on its shelf as soon as nothing holds it, while still in cache."""

    array: Floats
    written: int
    """How many of its rows may be other than zero."""
    shelf: list[tuple[Floats, int]]

    def __del__(self) -> None:
        self.shelf.append((self.array, self.written))


@dataclass(eq=False, slots=True)
class Slope:
    """A value's gradient so far. It is zero in the rows that no step has written."""

    scratch: Scratch | None = None
    gated: bool = True
    """Whether it is known to be zero wherever the value is, as if back through a ReLU."""

    def take(self) -> Scratch:
        """For the step that made the value, once every step that read it has had its say."""
        scratch, self.scratch = self.scratch, None
        assert scratch
        return scratch


@dataclass(eq=False, slots=True)
class Value:
    """A backward half that holds only ``slope`` lets the data go."""

    data: Any
    """An array, or for sparse features a ``Csr``."""
    rows: Ints
    """Those that were worked out. The others hold anything."""
    slope: Slope
    scratch: Scratch | None = None
    skippable: bool = False
    """Whether its zeros need no gradient: it comes straight from a ReLU, or is the input."""
    mask: Mask | None = None
    """Dropout that is still to be applied."""


class Tape:
    def __init__(self, height: int, train: bool, threads: int) -> None:
        self.height, self.train = height, train
        self.backward: list[Callable[[], None]] = []
        self._shelves: dict[int, list[tuple[Floats, int]]] = defaultdict(list)
        self._threads = threads
        self._pool = ThreadPoolExecutor(self._threads)

    def record(self, backward: Callable[[], None]) -> None:
        if self.train:
            self.backward.append(backward)

    def value(self, rows: Ints, width: int, skippable: bool = False) -> Value:
        scratch = self._borrow(width)
        scratch.written = max(scratch.written, len(rows))
        return Value(scratch.array, rows, Slope(), scratch, skippable)

    def into(
        self, slope: Slope, rows: Ints, width: int, gated: bool = False
    ) -> tuple[bool, Floats]:
        """Whether ``rows`` of a gradient are to be added to or overwritten, and the array."""
        adds = slope.scratch is not None
        scratch = slope.scratch = slope.scratch or self._borrow(width)
        if not adds and scratch.written > len(rows):
            scratch.array.fill(0)
            scratch.written = 0
        scratch.written, slope.gated = max(scratch.written, len(rows)), slope.gated and gated
        return adds, scratch.array

    def share(self, kernel: kernels.Kernel, rows: Ints, *arguments: Any, effort: int = 1) -> Any:
        """Run ``kernel`` on ``rows``, divided among threads, and sum what they return."""
        values = effort * len(rows) * arguments[-1].shape[1]
        if (parts := min(self._threads, values // VALUES_A_THREAD, len(rows))) < 2:
            return kernel(rows, *arguments)
        own, *others = np.array_split(rows, parts)
        futures = [self._pool.submit(kernel, part, *arguments) for part in others]
        first, rest = kernel(own, *arguments), [future.result() for future in futures]
        return first if first is None else sum(rest, first)

    def _borrow(self, width: int) -> Scratch:
        shelf = self._shelves[width]
        array, written = shelf.pop() if shelf else (kernels.zeros(self.height, width), 0)
        return Scratch(array, written, shelf)
