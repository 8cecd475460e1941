"""The layers that models share, each as its equation. H is n × in, and every layer returns n × out.

A layer takes a ready operator Â and holds no cache. Its input may be sparse, so it multiplies by
its weights first: Â(HW) equals (ÂH)W, and is the cheaper order as well. In a sampled
neighbourhood Â has fewer rows than H, and so has the result.
"""

import math
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from gcn_core.nn.adjacency import Adjacency
from gcn_core.nn.sparse import Sparse


@dataclass(frozen=True)
class Init:
    """Makes parameters from the run's own generator, leaving torch's global one alone."""

    scheme: str
    bias: bool
    rng: np.random.Generator

    def weight(self, rows: int, columns: int) -> nn.Parameter:
        if self.scheme == "identity" and rows == columns:
            return nn.Parameter(torch.eye(rows, dtype=torch.float32))
        bound = rows**-0.5 if self.scheme == "linear" else math.sqrt(6 / (rows + columns))
        values = self.rng.uniform(-bound, bound, (rows, columns))
        return nn.Parameter(torch.tensor(values, dtype=torch.float32))

    def offset(self, width: int) -> nn.Parameter | None:
        return nn.Parameter(torch.zeros(width, dtype=torch.float32)) if self.bias else None


def add_bias(h: Tensor, bias: Tensor | None) -> Tensor:
    return h if bias is None else h + bias


class GraphConv(nn.Module):
    """H' = ÂᴷHW + b.

    K = 1 is the GCN layer (Kipf and Welling 2017), K = 0 a dense layer, and a larger K the whole
    of SGC (Wu et al. 2019).
    """

    def __init__(self, inputs: int, outputs: int, init: Init, hops: int = 1) -> None:
        super().__init__()
        self.weight = init.weight(inputs, outputs)
        self.bias = init.offset(outputs)
        self.hops = hops

    def forward(self, h: Tensor | Sparse, adjacency: Adjacency) -> Tensor:
        if adjacency.inner and self.hops == 1 and isinstance(h, Tensor):  # Here ÂH is far smaller.
            return add_bias(adjacency @ h @ self.weight, self.bias)
        out = h @ self.weight
        for hop in range(self.hops):
            out = adjacency.after(hop) @ out
        return add_bias(out, self.bias)


class Beside(nn.Module):
    """A second way, with a weight R, beside any layer f."""

    def __init__(self, root: nn.Parameter, neighbours: nn.Module) -> None:
        super().__init__()
        self.root, self.neighbours = root, neighbours
        self.hops: int = getattr(neighbours, "hops", 1)
        self.reads_initial: bool = getattr(neighbours, "reads_initial", False)


class SelfPath(Beside):
    """H' = HR + f(H): a node's own values get a weight of their own."""

    def forward(self, h: Tensor | Sparse, adjacency: Adjacency, *initial: Tensor) -> Tensor:
        own = adjacency.after(self.hops - 1).own(h)
        return own @ self.root + self.neighbours(h, adjacency, *initial)


class Hub(Beside):
    """H' = mean(H)R + f(H), with the mean over a node's component (after Gilmer et al. 2017)."""

    def forward(self, h: Tensor | Sparse, adjacency: Adjacency, *initial: Tensor) -> Tensor:
        hubs = adjacency.hubs
        assert hubs is not None
        return hubs.T @ (hubs @ (h @ self.root)) + self.neighbours(h, adjacency, *initial)


class Propagate(nn.Module):
    """H' = ÂH: the step that APPNP, GCNII and LightGCN repeat."""

    def forward(self, h: Tensor, adjacency: Adjacency) -> Tensor:
        return adjacency @ h


class IdentityMapping(nn.Module):
    """H' = H((1 − β)I + βW), which keeps a deep GCNII layer close to doing nothing."""

    def __init__(self, width: int, beta: float, init: Init) -> None:
        super().__init__()
        self.weight = init.weight(width, width)
        self.beta = beta

    def forward(self, h: Tensor) -> Tensor:
        identity = torch.eye(len(self.weight), dtype=h.dtype, device=h.device)
        return h @ identity.lerp(self.weight, self.beta)


class PairNorm(nn.Module):
    """Centre the rows and give them mean squared length 1 (Zhao and Akoglu 2020)."""

    eps = 1e-12

    def forward(self, h: Tensor) -> Tensor:
        centred = h - h.mean(0)
        return centred * (centred.square().sum() / len(h) + self.eps).rsqrt()


OVER_NODES = (nn.BatchNorm1d, PairNorm)
"""The normalisations that make each row depend on all the others."""
