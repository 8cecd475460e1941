"""What a model of recommendation answers with: every item's score for some users."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy.sparse as sp
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import normalize

from gcn_core.nn.sparse import Sparse
from gcn_core.tasks import ranking
from gcn_core.values.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Log:
    """The interactions that are known at some point."""

    matrix: sp.csr_array
    """Users × items."""
    items: Ints
    times: Floats | None
    """With ``items``, an entry an interaction."""
    tie_breaks: Floats
    """Under 1 an item."""

    @cached_property
    def counts(self) -> Ints:
        return np.bincount(self.items, minlength=self.matrix.shape[1])

    def popularity(self, window: float = np.inf) -> Floats:
        """Each item's interactions in the last ``window``, less a fraction that breaks ties."""
        overall = self.counts - self.tie_breaks
        if self.times is None or window == np.inf:
            return overall
        recent = self.items[self.times >= self.times.max() - window]
        ties = np.argsort(np.argsort(-overall)) / len(overall)
        return np.bincount(recent, minlength=len(overall)) - ties

    @cached_property
    def normalised(self) -> sp.csr_array:
        """R̃ = D^-½ R D^-½"""
        rows, columns = (self.matrix.sum(axis=k).clip(1) ** -0.5 for k in (1, 0))
        return sp.csr_array(sp.diags_array(rows) @ self.matrix @ sp.diags_array(columns))

    @cached_property
    def operator(self) -> Sparse:
        return Sparse.of(self.normalised)

    def singular_vectors(self, rank: int) -> Floats:
        """The leading right ones of R̃, as columns."""
        from sklearn.utils.extmath import randomized_svd  # It takes a second.

        rank = min(rank, *self.matrix.shape)
        vectors = randomized_svd(
            self.normalised, rank, n_oversamples=rank, n_iter=8, random_state=0
        )[2]
        return np.ascontiguousarray(vectors.T, np.float32)

    def smoothing(self, vectors: Floats) -> tuple[Floats, Floats]:
        """D^-½ V and D^½ V, whose product keeps the smooth part of a history."""
        root = np.sqrt(self.counts.clip(1), dtype=np.float32)[:, None]
        return vectors / root, vectors * root


class Recommender(ABC):
    basis = "model"
    """What a list says that it rests on."""
    learns_on = False
    """Whether the test part's lists also go by the validation part's interactions."""
    needs_training = True
    """Whether it can serve only the users that it trained on."""

    @abstractmethod
    def scores(self, log: Log, users: Ints, history: sp.csr_array) -> Tensor:
        """Users × items. ``history`` has a row for each of ``users``."""

    def lists(
        self, log: Log, users: Ints, history: sp.csr_array, seen: sp.csr_array, k: int
    ) -> Iterator[tuple[slice, Ints, Floats]]:
        """As ``best_items`` gives them."""
        return ranking.best_items(
            lambda rows: self.scores(log, users[rows], history[rows]), seen, k
        )

    def affinities(self, log: Log, items: Ints, item: int) -> Floats:
        """How much having each of ``items`` speaks for ``item``."""
        return np.zeros(len(items))


@dataclass(frozen=True, eq=False)
class Embeddings(Recommender):
    """An item's score for a user is the dot product of their vectors."""

    users: Tensor
    items: Tensor

    def scores(self, log: Log, users: Ints, history: sp.csr_array) -> Tensor:
        return self.users[users] @ self.items.T

    def affinities(self, log: Log, items: Ints, item: int) -> Floats:
        return (normalize(self.items[items]) @ normalize(self.items[item], dim=0)).numpy()


@dataclass(frozen=True)
class Popular(Recommender):
    window: float = np.inf

    basis = "popularity"
    learns_on = True

    def scores(self, log: Log, users: Ints, history: sp.csr_array) -> Tensor:
        return torch.tensor(log.popularity(self.window)).repeat(len(users), 1)


@dataclass(frozen=True, eq=False)
class Filter(Recommender):
    """s = r (R̃ᵀR̃)ᵏ + r D^-½ V Vᵀ D^½ for a history r (Shen et al. 2021)."""

    steps: int = 1
    smooth: tuple[Floats, Floats] | None = None

    needs_training = False

    def scores(self, log: Log, users: Ints, history: sp.csr_array) -> Tensor:
        scores = self._spread(log, history)
        if self.smooth:
            into, out_of = self.smooth
            scores += torch.from_numpy(history @ into) @ torch.from_numpy(out_of.T)
        # Items that the history does not reach follow by popularity.
        return scores + torch.tensor(1e-9 * log.popularity() / len(log.items)).float()

    def affinities(self, log: Log, items: Ints, item: int) -> Floats:
        """Exactly: the score is their sum."""
        alone = sp.csr_array(([np.float32(1)], ([0], [item])), (1, log.matrix.shape[1]))
        found = self._spread(log, alone)[0, items].numpy()
        return found + self.smooth[0][items] @ self.smooth[1][item] if self.smooth else found

    def _spread(self, log: Log, history: sp.csr_array) -> Tensor:
        h = torch.from_numpy(history.T.toarray(order="C"))
        for _ in range(self.steps):
            h = log.operator.T @ (log.operator @ h)
        return h.T.contiguous()


def servers(
    model: Recommender, known: NDArray[np.bool], follows: NDArray[np.bool] | bool = False
) -> Iterator[tuple[Recommender, str, Ints]]:
    """Who makes the lists, what that is called, and for which positions among some users.

    The model serves the users that are ``known`` from training. Any other's list ``follows`` their
    items, or else is the popular one.
    """
    follower = Filter() if model.needs_training else model
    popular = model if isinstance(model, Popular) else Popular()
    for server, basis, served in (
        (model, model.basis, known),
        (follower, "similar items", ~known & follows),
        (popular, popular.basis, ~(known | follows)),
    ):
        if served.any():
            yield server, basis, np.flatnonzero(served)
