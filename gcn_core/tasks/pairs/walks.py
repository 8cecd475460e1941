"""How well two nodes are already connected: weighted counts of the walks between them.

Each pair is worked out from its end with fewer links, so that a hub never starts a walk.
"""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
import torch
from numpy.typing import NDArray

from gcn_core.nn.sparse import Sparse, distinct
from gcn_core.tasks.pairs.scorer import NO_PAIRS, SMALL, Links, Scored
from gcn_core.tasks.ranking import CHUNK_CELLS, largest
from gcn_core.tasks.subgraphs import contains, pair_keys
from gcn_core.values.arrays import Floats, Ints

STEPS = {
    "degree_product": 1,
    "common_neighbours": 2,
    "adamic_adar": 2,
    "resource_allocation": 2,
    "jaccard": 2,
    "three_steps": 3,
    "pagerank": 4,
}
"""The measures, each with the least depth that has it. Saved models name them by position."""
PROPOSING = ("resource_allocation", "three_steps", "pagerank")
ONWARD = 0.85
"""PageRank's chance of another step."""
WORK, CARRIED = 100_000_000, 32
"""On a large graph: about how many walks take two steps, and how many of a node's take a third."""


def measures_within(depth: int, nodes: int) -> list[str]:
    """Those that so many steps allow. On a large graph, walks end after three."""
    deepest = depth if nodes <= SMALL else min(depth, 3)
    return [name for name, steps in STEPS.items() if steps <= deepest]


class PairTable(NamedTuple):
    keys: Ints
    """Sorted."""
    proposed: NDArray[np.bool]
    """Whether a pair is among the best new ones of a node, and not just asked for."""
    columns: dict[str, Floats]

    def scored(self, scores: Floats, asked: Ints) -> Scored:
        own = scores[self.keys.searchsorted(asked)]
        return Scored(own, self.keys[self.proposed], scores[self.proposed])


@dataclass(frozen=True, eq=False)
class WalkCounts:
    links: Links
    depth: int

    def table(self, asked: Ints, width: int = 0, share: float = 1) -> PairTable:
        """The pairs asked for, and each node's ``width`` best new partners by a few measures.

        With ``share``, only the pairs of that share of the nodes.
        """
        n = self.links.n
        wanted = distinct(pair_keys(self._rank[np.stack(np.divmod(asked, n))], n))
        sources = np.arange(n) if width else distinct(wanted // n)
        blocks = self._blocks(sources[:: round(1 / share)])
        with ThreadPoolExecutor(torch.get_num_threads()) as pool:
            work = pool.map if n > SMALL else map  # scipy's products use one core each.
            parts = list(work(lambda block: self._rows(block, wanted, width), blocks))
        ranked, proposed, *sums = (np.concatenate(column) for column in zip(*parts, strict=True))
        ends = self._order[np.stack(np.divmod(ranked, n))]
        order = np.argsort(keys := pair_keys(ends, n))
        columns = self._measures(*self.links.degrees[ends].astype(np.float32), *sums)
        return PairTable(keys[order], proposed[order], {k: v[order] for k, v in columns.items()})

    def _measures(self, few: Floats, many: Floats, *sums: Floats) -> dict[str, Floats]:
        columns = dict(zip(self._summed, sums, strict=True))
        if self.depth >= 1:
            columns |= {"degree_product": few * many, "lesser_degree": few, "greater_degree": many}
        if self.depth >= 2:
            shared = columns["common_neighbours"]
            columns["jaccard"] = shared / (few + many - shared).clip(1)
        return columns

    @cached_property
    def _summed(self) -> list[str]:
        """The measures that ``_sums`` gives. The others follow from those and the degrees."""
        names = measures_within(self.depth, self.links.n)
        return [name for name in names if name not in ("degree_product", "jaccard")]

    @cached_property
    def _order(self) -> Ints:
        """In here, nodes are numbered by their degree."""
        return np.argsort(self.links.degrees, kind="stable")

    @cached_property
    def _rank(self) -> Ints:
        return np.argsort(self._order)

    @cached_property
    def _near(self) -> sp.csr_array:
        return self.links.near[self._order][:, self._order].sorted_indices()

    @cached_property
    def _degrees(self) -> Floats:
        return np.diff(self._near.indptr).clip(1).astype(np.float32)

    @cached_property
    def _onward(self) -> sp.csr_array:
        """On a large graph, a walk goes on only to a node's best-linked neighbours."""
        near = self._near.copy()
        if self.links.n > SMALL:
            from_end = np.repeat(near.indptr[1:], np.diff(near.indptr)) - np.arange(near.nnz)
            near.data[from_end > max(WORK // max(near.nnz, 1), 50)] = 0
            near.eliminate_zeros()
        return near

    @cached_property
    def _step(self) -> Sparse:
        """D^-½ A D^-½"""
        scale = sp.diags_array(self._degrees**-0.5)
        return Sparse.of(sp.csr_array(scale @ self._near @ scale))

    def _blocks(self, sources: Ints) -> list[Ints]:
        n = self.links.n
        cells = n if n <= SMALL else max(WORK // n, 2000)
        return np.array_split(sources, 1 + len(sources) * cells // CHUNK_CELLS)

    def _rows(self, block: Ints, wanted: Ints, width: int) -> list[NDArray[Any]]:
        """The keys of the pairs that start in ``block``, which of them are proposed, and sums."""
        n, sums = self.links.n, dict(self._sums(block)) if len(block) else {}
        span = wanted.searchsorted([block[0] * n, (block[-1] + 1) * n]) if len(block) else (0, 0)
        own = wanted[span[0] : span[1]]
        best = [self._best(block, sums[k], width) for k in PROPOSING if width and k in sums]
        proposed = distinct(NO_PAIRS, *best)
        keys = distinct(own[np.isin(own // n, block)], proposed)
        if not len(keys):
            return [keys, np.zeros(0, bool), *(np.zeros(0, np.float32) for _ in self._summed)]
        places = block.searchsorted(keys // n), keys % n
        return [keys, contains(proposed, keys), *(_at(sums[name], places) for name in self._summed)]

    def _sums(self, block: Ints) -> Iterator[tuple[str, Any]]:
        """Matrices of ``block`` × nodes, which on a small graph are dense."""
        if self.depth < 2:
            return
        first, degrees, small = self._near[block], self._degrees, self.links.n <= SMALL

        def two_steps(weights: Floats) -> Any:
            found = first @ sp.diags_array(weights) @ self._onward
            return found.toarray() if small else found

        yield "common_neighbours", two_steps(np.ones_like(degrees))
        yield "adamic_adar", two_steps(1 / np.log(degrees.clip(2)))
        yield "resource_allocation", (allocated := two_steps(1 / degrees))
        if self.depth > 2 and small:
            yield from self._longer(block, allocated)
        elif self.depth > 2:
            row, node, value = _largest(*_padded(allocated), CARRIED)
            carried = sp.csr_array((value / degrees[node], (row, node)), allocated.shape)
            yield "three_steps", carried @ self._onward

    def _longer(self, block: Ints, allocated: Floats) -> Iterator[tuple[str, Floats]]:
        root = np.sqrt(self._degrees)[:, None]
        walked = torch.from_numpy(np.ascontiguousarray(allocated.T) / root)
        total = walked.clone()
        for step in range(3, self.depth + 1):
            walked = self._step @ walked
            total.add_(walked, alpha=ONWARD ** (step - 2))
            if step == 3:
                yield "three_steps", (walked.numpy() * root).T
        if self.depth > 3:  # The chance of the walk from either end.
            yield "pagerank", (total.numpy() * (root / self._degrees[block] + 1 / root)).T

    def _best(self, block: Ints, sums: Any, width: int) -> Ints:
        linked = self._near[block]
        if sp.issparse(sums):
            partners, values = _padded(sums - sums * linked)
        else:
            partners, values = np.arange(block[0], self.links.n)[None], sums[:, block[0] :].copy()
            values[linked[:, block[0] :].nonzero()] = 0
        values *= partners > block[:, None]
        if self.links.kinds.told_by:
            values *= self.links.kinds.allow(self._order[block, None], self._order[partners])
        row, partner, _ = _largest(partners, values, width)
        return block[row] * self.links.n + partner


def _at(matrix: Any, places: tuple[Ints, Ints]) -> Floats:
    """scipy would search a long, unsorted row from its start for each place."""
    if sp.issparse(matrix):
        matrix = matrix * sp.csr_array((np.ones(len(places[0]), np.float32), places), matrix.shape)
    return matrix[places]


def _padded(matrix: sp.csr_array) -> tuple[Ints, Floats]:
    """The columns and the values of each row's entries, filled up with zeros."""
    sizes = np.diff(matrix.indptr)
    filled = np.arange(sizes.max()) < sizes[:, None]
    columns, values = np.zeros(filled.shape, np.int32), np.zeros(filled.shape, np.float32)
    columns[filled], values[filled] = matrix.indices, matrix.data
    return columns, values


def _largest(columns: Ints, values: Floats, count: int) -> tuple[Ints, Ints, Floats]:
    """The row, column and value of up to ``count`` positive entries of each row."""
    top, best = largest(torch.from_numpy(values), count)
    row, place = np.nonzero(top.numpy() > 0)
    column = np.broadcast_to(columns, values.shape)[row, best.numpy()[row, place]]
    return row, column, top.numpy()[row, place]
