"""Ranking every item for many users, a chunk of users at a time, and scoring the rankings."""

from collections.abc import Iterator

import numpy as np
import scipy.sparse as sp
import torch
from numpy.typing import NDArray
from torch import Tensor

from gcn_core.values.features import Floats, Ints

CHUNK_CELLS = 2**21


def best_items(
    users: Tensor, items: Tensor, seen: sp.csr_array, k: int
) -> Iterator[tuple[Ints, Ints, Floats]]:
    """Rows of ``users``, with their ``k`` best unseen items by dot product, and the scores.

    Where a user has seen nearly everything, the list is filled up with −1.
    """
    step = max(CHUNK_CELLS // len(items), 1)
    for start in range(0, len(users), step):
        scores = users[start : start + step] @ items.T
        scores.numpy()[seen[start : start + step].nonzero()] = -np.inf
        top, best = scores.topk(min(k, len(items)))
        best = torch.where(top == -np.inf, -1, best)
        yield start + np.arange(len(scores)), best.numpy(), top.numpy()


def recall(hits: NDArray[np.bool], relevant: Ints) -> Floats:
    """For each user, the share of their ``relevant`` items that their list holds."""
    return hits.sum(1) / relevant


def ndcg(hits: NDArray[np.bool], relevant: Ints) -> Floats:
    """For each user, Σ 1 / log₂(rank + 1) over the hits, as a share of the most possible."""
    gains = 1 / np.log2(np.arange(hits.shape[1]) + 2)
    return hits @ gains / gains.cumsum()[np.minimum(relevant, len(gains)) - 1]
