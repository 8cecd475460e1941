"""The fast path for LightGCN and matrix factorisation on a CPU.

It draws the batches that ``Network`` would, and so follows it up to rounding.
"""

from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial

import numpy as np
import scipy.sparse as sp
import torch

from gcn_core.nn.compiled import kernels, products
from gcn_core.nn.sparse import Sparse
from gcn_core.tasks.pairs.recommenders import Embeddings, Log
from gcn_core.tasks.terms import Epoch
from gcn_core.training.networks.network import Network
from gcn_core.training.setup import Weights
from gcn_core.training.threads import using_threads
from gcn_core.values.arrays import Floats, Ints

CACHED_CELLS = 300_000
LONGEST_AHEAD = 200_000
"""Edges. Up to here an epoch is brief, so a second thread trains the next while this one ranks."""


class _Ranker(Embeddings):
    """It ranks so few users at a time that their scores stay in the processor's cache."""

    def lists(
        self, log: Log, users: Ints, history: sp.csr_array, seen: sp.csr_array, k: int
    ) -> Iterator[tuple[slice, Ints, Floats]]:
        top, best = np.full((len(users), k), -np.inf, np.float32), np.full((len(users), k), -1)
        starts, items = seen.indptr.astype(np.int64), seen.indices.astype(np.int64)
        vectors, step = self.users[users], max(CACHED_CELLS // len(self.items), 32)
        for first in range(0, len(users), step):
            rows = slice(first, first + step)
            scores = (vectors[rows] @ self.items.T).numpy()
            kernels.best_unseen(scores, starts[first:], items, top[rows], best[rows])
        yield slice(None), best, top


class FusedEmbeddings(Network):
    def __init__(self, plain: Network) -> None:
        super().__init__(plain.setup, plain.rng, plain.model)
        ((self.name, start),) = self.state.items()
        rows, width = len(start), kernels.padded_size(self.config.hidden)
        zeros = partial(kernels.zeros, rows, width)
        self.values, self.slope, self.decay = zeros(), zeros(), zeros()
        self.moments = zeros(), zeros()
        self.sum, self.d_sum, self.spare = zeros(), zeros(), zeros()
        self.values[:, : self.config.hidden] = start.numpy()
        self.rows, self.steps = np.arange(rows, dtype=np.uint32), 0
        self.gather = products.sparse_products(products.lanes_for(width))[0]
        overlaps = torch.get_num_threads() > 1 and self.setup.graph.num_edges <= LONGEST_AHEAD
        self.pool = ThreadPoolExecutor(1) if overlaps else None
        self.ahead: Future[list[float]] | None = None
        self._compile()
        self._summed(self.adjacency.operator, self.values, self.sum)
        self._show()

    def _compile(self) -> None:
        """Call the kernels on no rows, so that one that cannot be compiled fails here."""
        none, flat = np.zeros(0, np.int64), self.values.ravel()[:0]
        kernels.bpr(self.sum, none.reshape(3, 0), 1.0, self.d_sum)
        kernels.adam(flat, flat, flat, flat, flat, self.config.lr, 1)
        kernels.best_unseen(self.sum[:0], none, none, self.sum[:0], none.reshape(0, 1))

    def train(self) -> Iterator[float]:
        if self.pool:
            (self.ahead or self.pool.submit(list, self._epoch())).result()
        else:
            yield from self._epoch()
        self._show()
        if self.pool:
            self.ahead = self.pool.submit(list, self._epoch())

    def _epoch(self) -> Iterator[float]:
        for batch in self.task.batches(self.rng):
            self._step(batch.targets[0].numpy().reshape(3, -1))
            yield batch.share

    def _step(self, triples: Ints) -> None:
        """``sum`` holds the sum of the layers before it, and again after it."""
        operator, config = self.adjacency.operator, self.config
        self.d_sum.fill(0)
        kernels.bpr(self.sum, triples, (config.depth + 1) ** -2.0, self.d_sum)
        self._summed(operator.T, self.d_sum, self.slope)
        uses = np.bincount(triples.ravel(), minlength=len(self.rows)) / triples.shape[1]
        self.decay[:] = (config.weight_decay * uses).astype(np.float32)[:, None]
        self.steps += 1
        arrays = (self.values, self.slope, *self.moments, self.decay)
        kernels.adam(*(array.ravel() for array in arrays), config.lr, self.steps)
        self._summed(operator, self.values, self.sum)

    def _summed(self, operator: Sparse, h: Floats, out: Floats) -> None:
        """out = H + Â(H + Â(H + …))"""
        inner = h
        for left in reversed(range(self.config.depth)):
            target = self.spare if left % 2 else out
            self.gather(self.rows, operator.arrays, inner, h, np.float32(-np.inf), target)
            inner = target
        if inner is h:
            out[:] = h

    def _show(self) -> None:
        width = self.config.hidden
        self.shown = torch.from_numpy(self.values[:, :width].copy())
        self.output = torch.from_numpy(self.sum[:, :width] / np.float32(self.config.depth + 1))

    def infer(self) -> Iterator[float]:
        yield 1.0  # Each step leaves the output up to date.

    def evaluate(self) -> Epoch:
        users = self.setup.graph.users
        ranker = _Ranker(self.output[:users], self.output[users:])
        with using_threads(torch.get_num_threads() - (1 if self.pool else 0)):
            return self.task.judged(self.output, self.task.answer(ranker, ("train", "val")))

    def weights(self) -> Weights:
        return {self.name: self.shown}
