"""The graph attention network."""

import math

import torch
from torch import Tensor, nn
from torch.nn.functional import elu, leaky_relu

from gcn_core.models.model import Footprint, Model, Place
from gcn_core.models.stack import stack
from gcn_core.nn.adjacency import Adjacency
from gcn_core.nn.dropout import Dropout
from gcn_core.nn.layers import Init, add_bias
from gcn_core.nn.sparse import Sparse

EDGES_AT_A_TIME = 2**19
"""Attention makes a message for each edge, and those of a large graph would not fit at once."""


class AttentionConv(nn.Module):
    """h'ᵢ = Σⱼ αᵢⱼ zⱼ + b for each head, with Z = HW (Veličković et al. 2018).

    αᵢ = softmaxⱼ LeakyReLU(a·zᵢ + c·zⱼ) over i's neighbours. Heads are set side by side, or
    averaged in an output layer. As in the authors' code, dropout reaches both α and the Z that it
    weighs.
    """

    def __init__(
        self, inputs: int, outputs: int, init: Init, heads: int, average: bool, dropout: float
    ) -> None:
        super().__init__()
        width = outputs if average else outputs // heads
        attention = Init("glorot", False, init.rng)
        self.weight = init.weight(inputs, heads * width)
        self.own = attention.weight(heads, width)
        self.neighbour = attention.weight(heads, width)
        self.bias = init.offset(outputs)
        self.dropout = Dropout(dropout, init.rng)
        self.average = average

    def forward(self, h: Tensor | Sparse, adjacency: Adjacency) -> Tensor:
        i, j = adjacency.pairs
        z = (h @ self.weight).unflatten(1, self.own.shape)  # nodes × heads × width
        own, neighbour = (adjacency.own(z) * self.own).sum(2), (z * self.neighbour).sum(2)
        score = leaky_relu(own.index_select(0, i) + neighbour.index_select(0, j), 0.2)

        by_node = i[:, None].expand_as(score)
        peak = torch.full_like(own, -math.inf).scatter_reduce_(0, by_node, score.detach(), "amax")
        share = (score - peak.index_select(0, i)).exp()
        alpha = share / torch.zeros_like(own).index_add_(0, i, share).index_select(0, i)

        alpha, z, out = self.dropout(alpha), self.dropout(z), torch.zeros_like(adjacency.own(z))
        for to, of, weight in zip(*(t.split(EDGES_AT_A_TIME) for t in (i, j, alpha)), strict=True):
            out.index_add_(0, to, weight[:, :, None] * z.index_select(0, of))
        return add_bias(out.mean(1) if self.average else out.flatten(1), self.bias)


def layer(place: Place) -> nn.Module:
    config, last = place.config, place.last
    heads = config.output_heads if last else config.heads
    return AttentionConv(place.inputs, place.outputs, place.init, heads, last, config.dropout)


MODEL = Model(
    title="GAT",
    blocks=stack(layer, elu),
    reads_weights=False,
    footprint=lambda config, graph: Footprint(
        max(config.depth, 1), passing=4 * config.heads, kept=3 * config.hidden
    ),
)
