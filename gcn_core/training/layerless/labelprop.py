"""Label propagation. All that it learns is α, which validation chooses."""

from collections import deque
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any
from warnings import warn

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from gcn_core.nn.sparse import Sparse
from gcn_core.system.errors import InputError
from gcn_core.training.layerless.base import Layerless, known_at, label_task
from gcn_core.training.learner import Effects
from gcn_core.training.setup import Setup, Weights
from gcn_core.values.arrays import Floats
from gcn_core.values.graph import Graph

ALPHAS = (0.5, 0.9, 0.99)


class LabelPropagation(Layerless):
    alpha: float | None = None
    """None until it is trained. Every node then gets the prior."""

    def train(self) -> Iterator[float]:
        task, tried = self.task, {}
        for number, alpha in enumerate(ALPHAS):
            for hop, spread in enumerate(self.setup.as_seen(partial(_spread, alpha), ["val"]), 1):  # noqa: B007
                yield (number + hop / self.config.depth) / len(ALPHAS)
            tried[alpha] = _answers(self.setup, spread)
        scores = {alpha: task.score(found, task.cases["val"]) for alpha, found in tried.items()}
        self.alpha = max(scores, key=lambda alpha: task.selector.merit(scores[alpha]))
        self.output = tried[self.alpha]

    def weights(self) -> Weights:
        return {} if self.alpha is None else {"alpha": np.array(self.alpha)}

    @staticmethod
    def restore(setup: Setup, arrays: Mapping[str, NDArray[Any]]) -> Weights:
        if arrays and not 0 <= float(arrays["alpha"]) <= 1:
            raise ValueError("alpha is no share")
        return dict(arrays)

    @staticmethod
    def apply(setup: Setup, weights: Weights) -> Tensor:
        target = label_task(setup).target
        if not weights:
            return torch.from_numpy(np.tile(target.prior(), (setup.graph.num_nodes, 1)))
        spread = deque(setup.as_seen(partial(_spread, float(weights["alpha"]))), maxlen=1)[0]
        if _shared_edges(label_task(setup).graph, setup.graph) < 0.5:
            warn(
                "Label propagation finds its training nodes by their ids, but this graph lacks "
                "most of the edges that it was trained on. Check that the ids name the same nodes.",
                stacklevel=2,
            )
        return torch.from_numpy(_answers(setup, spread))

    @staticmethod
    def effects(setup: Setup, weights: Weights, node: int, slope: Floats) -> Effects:
        """Of each training label. One spread against the operator finds them all."""
        here = np.arange(setup.graph.num_nodes, dtype=np.float32)[:, None] == node
        hops = _hops(setup, float(weights.get("alpha", 0)), here.astype(np.float32), back=True)
        parts = deque(hops, maxlen=1)[0].astype(np.float64) * _known(setup)
        whole = parts.sum(axis=0, keepdims=True)
        lost = _answers(setup, whole) - _answers(setup, whole - parts)
        return Effects(np.zeros((2, 0)), lost @ slope)


def _answers(setup: Setup, spread: Floats) -> Floats:
    return label_task(setup).target.propagated(spread[:, :-1], spread[:, -1:])


def _shared_edges(trained: Graph, new: Graph) -> float:
    if new is trained or not trained.num_edges:
        return 1.0
    ends = new.ids.get_indexer(trained.ids)[trained.edges]
    a, b = ends[:, (ends >= 0).all(axis=0)]
    return np.count_nonzero(new.matrix[a, b]) / trained.num_edges if len(a) else 0.0


def _spread(alpha: float, setup: Setup) -> Iterator[Floats]:
    return _hops(setup, alpha, _known(setup))


def _known(setup: Setup) -> Floats:
    """The training labels, then their weights. In a new graph the nodes are found by their ids."""
    task, graph = label_task(setup), setup.graph
    train, rows = task.known, known_at(setup)
    if (rows < 0).all():
        raise InputError(
            "Label propagation spreads the training nodes' labels, and none of their ids is in "
            "this graph. Include those nodes, or train on this graph."
        )
    ideal, weights = task.target.matrix(train)
    known = np.zeros((graph.num_nodes, setup.outputs + 1), np.float32)
    known[rows[rows >= 0]] = np.c_[ideal * weights[:, None], weights][rows >= 0]
    return known


def _hops(setup: Setup, alpha: float, known: Floats, back: bool = False) -> Iterator[Floats]:
    operator = Sparse.of(setup.smoothing.T.tocsr() if back else setup.smoothing)
    f = start = torch.from_numpy(known)
    for _ in range(setup.config.depth):
        f = (operator @ f).lerp_(start, 1 - alpha)
        yield f.numpy()
