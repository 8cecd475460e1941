"""H' = σ(ÂHW): the graph convolution of Kipf and Welling (2017)."""

import torch
from torch import Tensor, nn

from gcn_core.models.model import Model, Place, normalised
from gcn_core.models.stack import stack
from gcn_core.nn.adjacency import Adjacency
from gcn_core.nn.layers import GraphConv, add_bias
from gcn_core.nn.sparse import Sparse
from gcn_core.settings.config import Config
from gcn_core.values.graph import Graph


class TwoWayConv(nn.Module):
    """H' = ½(Â_out H W_out + Â_in H W_in) + b, as in Dir-GNN (Rossi et al. 2023)."""

    def __init__(self, place: Place) -> None:
        super().__init__()
        both = [place.init.weight(place.inputs, place.outputs).detach() for _ in range(2)]
        self.weight = nn.Parameter(torch.cat(both, dim=1))
        self.bias = place.init.offset(place.outputs)

    def forward(self, h: Tensor | Sparse, adjacency: Adjacency) -> Tensor:
        messages = (h @ self.weight).view(2 * adjacency.size, -1)
        return add_bias(adjacency.by_direction @ messages, self.bias)


def layer(place: Place) -> nn.Module:
    if place.config.directions == "apart":
        return TwoWayConv(place)
    return GraphConv(place.inputs, place.outputs, place.init)


def operator(graph: Graph, config: Config) -> Adjacency:
    if config.directions == "apart":
        return Adjacency.two_way(graph, config.adjacency_norm, config.self_loops)
    return normalised(graph, config)


MODEL = Model(
    title="GCN",
    blocks=stack(layer),
    operator=operator,
    plain=True,
)
