"""What a model of links answers with: a score for any pair, and the pairs that it puts forward."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import scipy.sparse as sp
import torch
from scipy.special import expit
from torch import Tensor
from torch.nn.functional import normalize

from gcn_core.nn.sparse import distinct
from gcn_core.tasks.pairs.kinds import Kinds
from gcn_core.tasks.ranking import CHUNK_CELLS
from gcn_core.tasks.subgraphs import pair_keys
from gcn_core.values.arrays import Floats, Ints

SMALL = 8000
"""Up to so many nodes, every pair is looked at."""
BUCKET, NEAR_BUCKETS = 512, 4
NO_PAIRS: Ints = np.zeros(0, np.int64)


@dataclass(frozen=True, eq=False)
class Links:
    """The links that a model may read. Those, and pairs that the kinds rule out, are never new."""

    keys: Ints
    """Sorted, as from ``pair_keys``."""
    kinds: Kinds

    @property
    def n(self) -> int:
        return len(self.kinds.of)

    @cached_property
    def near(self) -> sp.csr_array:
        a, b = np.array(np.divmod(self.keys, self.n), np.int32)
        entries = np.ones(2 * len(a), np.float32), (np.r_[a, b], np.r_[b, a])
        return sp.csr_array(entries, (self.n, self.n))

    @cached_property
    def degrees(self) -> Ints:
        return np.diff(self.near.indptr)

    def width(self, count: int) -> int:
        """How many partners each node puts forward by one measure, for a list of ``count``."""
        usual = int(np.clip(800_000 // self.n, 8, 50))
        return usual + 4 * max(count, len(self.keys) // 8) // self.n


class Scored(NamedTuple):
    asked: Floats
    """The scores of the pairs that were asked for."""
    keys: Ints = NO_PAIRS
    """The pairs put forward, sorted."""
    values: Floats = np.zeros(0, np.float32)


@dataclass(frozen=True, eq=False)
class Scorer(ABC):
    links: Links

    @abstractmethod
    def scored(self, pairs: Ints, count: int = 0) -> Scored:
        """These pairs' scores, and with ``count`` enough candidates for a list of that length."""

    def on(self, links: Links) -> Self:
        return replace(self, links=links)

    def written(self, scores: Floats) -> Floats:
        """As lists show them."""
        return expit(scores.astype(np.float64))


@dataclass(frozen=True, eq=False)
class Dots(Scorer):
    """A pair's score is the dot product of its nodes' vectors."""

    vectors: Tensor

    def scored(self, pairs: Ints, count: int = 0) -> Scored:
        if not count:
            return Scored(self._of(pairs))
        keys = self.closest(3 * self.links.width(count))
        return Scored(self._of(pairs), keys, self._of(keys))

    def _of(self, keys: Ints) -> Floats:
        ends = torch.from_numpy(np.stack(np.divmod(keys, self.links.n)))
        chunks = ends.split(CHUNK_CELLS // 8 // self.vectors.shape[1] + 1, dim=1)
        return torch.cat([dot(self.vectors, *chunk) for chunk in chunks]).numpy()

    def closest(self, width: int) -> Ints:
        """The keys of each node's best new partners."""
        links, found = self.links, [NO_PAIRS]
        for nodes, partners in self._meetings():
            scores = self.vectors[nodes] @ self.vectors[partners].T
            taken = links.near[nodes] + sp.eye_array(links.n, format="csr", dtype=np.float32)[nodes]
            scores.numpy()[taken[:, partners].nonzero()] = -np.inf
            top, best = scores.topk(min(width, len(partners)), sorted=False)
            row, place = np.nonzero(top.numpy() > -np.inf)
            found.append(pair_keys(np.stack([nodes[row], partners[best[row, place]]]), links.n))
        return distinct(*found)

    def _meetings(self) -> Iterator[tuple[Ints, Ints]]:
        """Some nodes of one kind, and all that they are compared with."""
        kinds, lengths = self.links.kinds, self.vectors.norm(dim=1).numpy()
        for kind, joined in enumerate(kinds.joined):
            nodes, partners = np.flatnonzero(kinds.of == kind), np.flatnonzero(joined[kinds.of])
            if not (len(nodes) and len(partners)):
                continue
            if self.links.n <= SMALL:
                chunks = 1 + len(nodes) * len(partners) // CHUNK_CELLS
                yield from ((chunk, partners) for chunk in np.array_split(nodes, chunks))
                continue
            longest = partners[np.argsort(-lengths[partners], kind="stable")[:BUCKET]]
            theirs = list(self._buckets(partners))
            centres = normalize(torch.stack([self._unit[bucket].mean(0) for bucket in theirs]))
            for bucket in self._buckets(nodes):
                near = (centres @ self._unit[bucket].mean(0)).argsort(descending=True, stable=True)
                yield bucket, distinct(longest, *(theirs[k] for k in near[:NEAR_BUCKETS]))

    @cached_property
    def _unit(self) -> Tensor:
        return normalize(self.vectors)

    def _buckets(self, nodes: Ints) -> Iterator[Ints]:
        """Halve them along the direction in which they spread most, until they are few."""
        if len(nodes) <= BUCKET:
            yield nodes
            return
        centred = self._unit[nodes] - self._unit[nodes].mean(0)
        direction = centred[0]
        for _ in range(4):
            direction = normalize((centred @ direction) @ centred, dim=0)
        for half in np.array_split(nodes[(centred @ direction).argsort(stable=True)], 2):
            yield from self._buckets(half)


def dot(vectors: Tensor, a: Tensor, b: Tensor) -> Tensor:
    return (vectors.index_select(0, a) * vectors.index_select(0, b)).sum(1)
