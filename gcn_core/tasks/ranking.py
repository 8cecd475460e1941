"""Ranking every item for many users, a chunk of users at a time, and scoring the rankings."""

from collections.abc import Callable, Iterator

import numpy as np
import scipy.sparse as sp
import torch
from numpy.typing import NDArray
from torch import Tensor

from gcn_core.values.arrays import Floats, Ints

CHUNK_CELLS = 2**21
GROUP = 12


def largest(scores: Tensor, k: int) -> tuple[Tensor, Tensor]:
    """``topk`` of each row. In a long one it looks only into the groups with the highest peaks."""
    rows, width = scores.shape
    if width < 4 * k * GROUP:
        return scores.topk(min(k, width))
    groups = width // GROUP
    peaks = scores[:, : groups * GROUP].unflatten(1, (GROUP, groups)).amax(1)
    members = peaks.topk(k, sorted=False).indices[:, None] + groups * torch.arange(GROUP)[:, None]
    left_over = torch.arange(groups * GROUP, width).expand(rows, -1)
    places = torch.cat([members.flatten(1), left_over], dim=1)
    top, best = scores.gather(1, places).topk(k)
    return top, places.gather(1, best)


def best_items(
    scores_of: Callable[[slice], Tensor], seen: sp.csr_array, k: int
) -> Iterator[tuple[slice, Ints, Floats]]:
    """Rows of ``seen``, with their ``k`` best unseen items and the scores.

    Where a user has seen nearly everything, the list is filled up with −1.
    """
    users, items = seen.shape
    step = max(CHUNK_CELLS // items, 1)
    for rows in (slice(start, start + step) for start in range(0, users, step)):
        scores = scores_of(rows)
        scores.numpy()[seen[rows].nonzero()] = -np.inf
        top, best = largest(scores, k)
        yield rows, torch.where(top == -np.inf, -1, best).numpy(), top.numpy()


def recall(hits: NDArray[np.bool], relevant: Ints) -> Floats:
    """For each user, the share of their ``relevant`` items that their list holds."""
    return hits.sum(1) / relevant


def ndcg(hits: NDArray[np.bool], relevant: Ints) -> Floats:
    """For each user, Σ 1 / log₂(rank + 1) over the hits, as a share of the most possible."""
    gains = 1 / np.log2(np.arange(hits.shape[1]) + 2)
    return hits @ gains / gains.cumsum()[np.minimum(relevant, len(gains)) - 1]
