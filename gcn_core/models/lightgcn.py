"""The mean of embeddings E, ÂE, Â²E and so on (He et al. 2020)."""

from collections.abc import Iterator

from torch import Tensor, nn

from gcn_core.models.model import Model, Place
from gcn_core.nn.adjacency import Adjacency
from gcn_core.nn.encoder import Block
from gcn_core.nn.layers import GraphConv, Propagate


class MeanOfLayers(nn.Module):
    """The mean of ``count`` layers that stand side by side."""

    hops = 0

    def __init__(self, count: int) -> None:
        super().__init__()
        self.count = count

    def forward(self, h: Tensor, adjacency: Adjacency) -> Tensor:
        return h.unflatten(1, (self.count, -1)).mean(1)


def blocks(place: Place) -> Iterator[Block]:
    yield Block("embedding", GraphConv(place.inputs, place.outputs, place.init, hops=0))
    for hop in range(1, place.config.depth + 1):
        yield Block(f"hop {hop}", Propagate())
    yield Block("output", MeanOfLayers(place.config.depth + 1), reads_all=True)


MODEL = Model(
    title="LightGCN",
    step="hop",
    blocks=blocks,
    smooths_by_design=True,
    operator=lambda graph, config: Adjacency.of(graph, config.adjacency_norm, self_loops=False),
)
