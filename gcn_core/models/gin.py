"""The graph isomorphism network."""

from torch import Tensor, nn

from gcn_core.models.model import Model
from gcn_core.models.stack import stack
from gcn_core.nn.adjacency import Adjacency
from gcn_core.nn.layers import GraphConv, Init, add_bias
from gcn_core.nn.sparse import Sparse


class GinConv(nn.Module):
    """H' = MLP(H + AH), with a two-layer MLP and ε = 0 (Xu et al. 2019)."""

    def __init__(self, inputs: int, hidden: int, outputs: int, init: Init) -> None:
        super().__init__()
        self.weight = init.weight(inputs, hidden)
        self.bias = init.offset(hidden)
        self.second = GraphConv(hidden, outputs, init, hops=0)

    def forward(self, h: Tensor | Sparse, adjacency: Adjacency) -> Tensor:
        out = h @ self.weight
        out = adjacency.own(out) + adjacency @ out
        return self.second(add_bias(out, self.bias).relu(), adjacency)


MODEL = Model(
    title="GIN",
    blocks=stack(
        lambda place: GinConv(place.inputs, place.config.hidden, place.outputs, place.init)
    ),
    operator=lambda graph, config: Adjacency.of(graph, "none", self_loops=False),
    keeps_self=True,
)
