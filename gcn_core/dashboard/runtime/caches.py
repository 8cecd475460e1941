"""What outlives a tab: visitors' graphs and finished work, in bounded memory."""

import io
import threading
import weakref
from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import torch

from gcn_core.system import machine

Key = tuple[Hashable, ...]
"""Its first entry says what kind of thing it names."""

SMALLEST = 20_000
"""The bytes that an entry counts for besides its arrays, which also bounds their number."""


class Cache:
    """Values by visitor and key. Past ``budget`` bytes, whoever holds most loses their oldest.

    The newest value stays, however large. One that was let go is found while something uses it.
    """

    def __init__(self, budget: int) -> None:
        self.budget = budget
        self._known: weakref.WeakValueDictionary[tuple[str, Key], Any] = (
            weakref.WeakValueDictionary()
        )
        self._held: dict[tuple[str, Key], tuple[object, dict[int, int]]] = {}
        self._lock = threading.Lock()

    def get(self, owner: str, key: Key) -> Any:
        with self._lock:
            if (owner, key) in self._held:
                self._held[owner, key] = self._held.pop((owner, key))
            return self._known.get((owner, key))

    def items(self, owner: str, kind: str) -> list[tuple[Key, Any]]:
        """A visitor's values of one kind, newest first."""
        with self._lock:
            known = list(self._known.items())
        return [(key, value) for (who, key), value in known[::-1] if (who, key[0]) == (owner, kind)]

    def announce(self, owner: str, key: Key, value: object) -> None:
        """Let ``value`` be found, without holding it."""
        with self._lock:
            if self._known.get((owner, key)) is not value:
                self._held.pop((owner, key), None)
            self._known.pop((owner, key), None)
            self._known[owner, key] = value

    def put(self, owner: str, key: Key, value: object) -> None:
        self.announce(owner, key, value)
        sizes = footprint(value) | {id(value): SMALLEST}
        with self._lock:
            self._held.pop((owner, key), None)
            self._held[owner, key] = value, sizes
            while len(self._held) > 1 and self._size() > self.budget:
                older = list(self._held)[:-1]
                shares: Counter[str] = Counter()
                for place in older:
                    shares[place[0]] += sum(self._held[place][1].values())
                del self._held[max(older, key=lambda place: shares[place[0]])]
        machine.release_memory()

    def _size(self) -> int:
        """Arrays that several values share, such as a graph's, count once."""
        return sum({k: n for _, sizes in self._held.values() for k, n in sizes.items()}.values())


@dataclass(frozen=True)
class Caches:
    """Apart, so that dragging a slider never pushes out an upload or an hour's sweep."""

    graphs: Cache = field(default_factory=lambda: Cache(1_000_000_000))
    results: Cache = field(default_factory=lambda: Cache(200_000_000))
    """What somebody asked for, and the scores of past runs."""
    unasked: Cache = field(default_factory=lambda: Cache(100_000_000))
    """What pages work out unasked: runs, pictures, overviews."""


def footprint(value: object) -> dict[int, int]:
    """The bytes of each array, table and file that ``value`` holds, by its identity."""
    sizes: dict[int, int] = {}
    todo = [value]
    while todo:
        if id(part := todo.pop()) in sizes:
            continue
        size = 0
        if isinstance(part, np.ndarray | torch.Tensor | pd.Index):
            size = part.nbytes
        elif isinstance(part, pd.DataFrame):
            size = int(part.memory_usage().sum())
        elif isinstance(part, io.BytesIO):
            size = len(part.getvalue())
        elif isinstance(part, bytes):
            size = len(part)
        elif isinstance(part, dict):
            todo += list(part.values())
        elif isinstance(part, tuple | list):
            # A long one is a history or a list of columns, of small things all alike.
            size = 200 * len(part) if len(part) > 150 else 0
            todo += () if size else part
        elif type(part).__module__.startswith(("gcn_core", "scipy.sparse")):
            todo += list(getattr(part, "__dict__", {}).values())
        sizes[id(part)] = size
    return {identity: size for identity, size in sizes.items() if size}
