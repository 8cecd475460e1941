"""H' = ReLU(ÂXW + b) on a typed example, with every matrix on the way.

The matrices are read off the ``Adjacency`` and ``GraphConv`` that training uses.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import torch

from gcn_core.experiments.explain.worked_example import Example
from gcn_core.measures.smoothness import cosines
from gcn_core.nn.adjacency import Adjacency
from gcn_core.nn.layers import GraphConv, Init
from gcn_core.values.arrays import Floats

MOST_HOPS = 32
AGREED = 0.9995
"""The mean cosine from which rows are said to agree: it reads 1.000."""


@dataclass(frozen=True, eq=False)
class WorkedLayer:
    example: Example
    norm: str
    self_loops: bool
    a: Floats
    ax: Floats
    looped: Floats
    """A + I, or A again without self-loops."""
    looped_x: Floats
    degrees: Floats
    a_hat: Floats
    hops: tuple[Floats, ...]
    """X, ÂX, Â²X and so on."""
    linear: Floats
    """ÂXW + b."""
    output: Floats

    @classmethod
    @torch.no_grad()
    def of(cls, example: Example, norm: str = "symmetric", self_loops: bool = True) -> Self:
        graph, x = example.graph, torch.tensor(example.x)
        plain = Adjacency.of(graph, "none", self_loops=False)
        looped = Adjacency.of(graph, "none", self_loops)
        a_hat = Adjacency.of(graph, norm, self_loops)
        identity = torch.eye(len(x), dtype=x.dtype)

        hops = [x]
        for _ in range(MOST_HOPS):
            hops.append(a_hat @ hops[-1])

        inputs, outputs = example.w.shape
        layer = GraphConv(inputs, outputs, Init("glorot", True, np.random.default_rng(0)))
        layer.load_state_dict({"weight": torch.tensor(example.w), "bias": torch.tensor(example.b)})
        linear = layer(x, a_hat)

        return cls(
            example,
            norm,
            self_loops,
            a=(plain @ identity).numpy(),
            ax=(plain @ x).numpy(),
            looped=(looped @ identity).numpy(),
            looped_x=(looped @ x).numpy(),
            degrees=(looped @ x.new_ones(len(x), 1)).numpy().ravel(),
            a_hat=(a_hat @ identity).numpy(),
            hops=tuple(h.numpy() for h in hops),
            linear=linear.numpy(),
            output=linear.relu().numpy(),
        )

    @property
    def mean_cosines(self) -> Floats:
        """One for each of ``hops``; NaN where fewer than two rows have a direction."""
        return np.array([cosines(h.astype(np.float64))["mean_cosine"] for h in self.hops])

    @property
    def agrees_from(self) -> int | None:
        """The hop from which the rows point one way and stay so, if there is one."""
        apart = np.flatnonzero(~(self.mean_cosines >= AGREED))
        first = int(apart.max(initial=-1)) + 1
        return first if first <= MOST_HOPS else None
