"""R-GCN (Schlichtkrull et al. 2018): a weight for each relation, built from a few shared bases."""

import torch
from torch import Tensor, nn

from gcn_core.models.model import Footprint, Model, Place, neighbour_mean
from gcn_core.models.stack import stack
from gcn_core.nn.adjacency import Adjacency
from gcn_core.nn.layers import GraphConv, Init
from gcn_core.nn.sparse import Sparse
from gcn_core.settings.config import Config
from gcn_core.values.graph import Graph


class RelationalConv(nn.Module):
    """h'ᵢ = hᵢW₀ + Σᵣ meanⱼ hⱼWᵣ + b over i's neighbours j of relation r, with Wᵣ = Σₖ aᵣₖVₖ.

    No Wᵣ is ever formed. Each node is multiplied by the bases once, and mixes the results into
    one message for each relation that it has.
    """

    def __init__(self, inputs: int, outputs: int, init: Init, relations: int, bases: int) -> None:
        super().__init__()
        self.root = GraphConv(inputs, outputs, init, hops=0)
        side_by_side = [init.weight(inputs, outputs).detach() for _ in range(bases)]
        self.bases = nn.Parameter(torch.cat(side_by_side, dim=1))
        self.mixtures = init.weight(relations, bases)

    def forward(self, h: Tensor | Sparse, adjacency: Adjacency) -> Tensor:
        bases = self.mixtures.shape[1]
        routes = adjacency.routes(bases)
        by_basis = (h @ self.bases).view(adjacency.size * bases, -1)
        mixing = Sparse(routes.mixing, self.mixtures.index_select(0, routes.relation).flatten())
        return self.root(adjacency.own(h), adjacency) + routes.delivery @ (mixing @ by_basis)


def _bases(config: Config, relations: int) -> int:
    """Each relation has an inverse, and more bases than those together would add nothing."""
    return min(config.bases, 2 * relations)


def layer(place: Place) -> nn.Module:
    bases = _bases(place.config, place.relations)
    return RelationalConv(place.inputs, place.outputs, place.init, 2 * place.relations, bases)


def footprint(config: Config, graph: Graph) -> Footprint:
    bases = _bases(config, len(graph.relations))
    return Footprint(max(config.depth, 1), extra_weights=bases, passing=6 * bases)


MODEL = Model(
    title="R-GCN",
    blocks=stack(layer),
    operator=lambda graph, config: Adjacency.typed(graph),
    stand_in=neighbour_mean,
    keeps_self=True,
    reads_weights=False,
    typed=True,
    footprint=footprint,
)
