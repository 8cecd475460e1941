"""Where held-out links land among the candidates that a model puts forward."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from gcn_core.tasks.subgraphs import contains
from gcn_core.values.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Contest:
    """A link that was not put forward is not found. A tie counts as if it were drawn by lot."""

    keys: Ints
    """The pairs put forward, sorted."""
    running: NDArray[np.bool]
    """Which of them are candidates for this part."""
    wanted: Ints
    """The held-out links, sorted."""
    n: int

    @cached_property
    def _found(self) -> NDArray[np.bool]:
        return contains(self.keys, self.wanted)

    @cached_property
    def _places(self) -> Ints:
        return self.keys.searchsorted(self.wanted[self._found])

    def listed(self, scores: Floats) -> Floats:
        """For each link, whether it is among as many first candidates as there are links."""
        hits, count, running = np.zeros(len(self.wanted)), len(self.wanted), scores[self.running]
        if len(running) <= count:
            return self._found.astype(float)
        last, own = np.partition(running, -count)[-count], scores[self._places]
        chance = (count - np.count_nonzero(running > last)) / np.count_nonzero(running == last)
        hits[self._found] = np.select([own > last, own == last], [1, chance])
        return hits

    def ranks(self, scores: Floats) -> Floats:
        """Shape (2, links): each link's place among its two ends' candidates that are no links."""
        rivals = self.running.copy()
        rivals[self._places] = False
        others = np.sort(_by_node(np.divmod(self.keys[rivals], self.n), scores[rivals]).ravel())
        ends = np.divmod(self.wanted[self._found], self.n)
        own = _by_node(ends, scores[self._places])
        below = (others.searchsorted(own) + others.searchsorted(own, "right")) / 2
        ranks = np.full((2, len(self.wanted)), np.inf)
        ranks[:, self._found] = 1 + others.searchsorted((np.stack(ends) + 1) << 32) - below
        return ranks


def _by_node(ends: tuple[Ints, Ints], scores: Floats) -> Ints:
    """Whole numbers that sort by the node, and then by the score."""
    # A float's bits sort as it does, but backwards below zero. Adding 0 makes −0.0 into 0.0.
    bits = (scores.astype(np.float32) + 0).view(np.int32).astype(np.int64)
    return (np.stack(ends) << 32) + np.where(bits < 0, ~bits, bits + 2**31)
