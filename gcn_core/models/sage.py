"""GraphSAGE with the mean aggregator."""

from gcn_core.models.model import Model, Place, neighbour_mean
from gcn_core.models.stack import stack
from gcn_core.nn.layers import GraphConv, SelfPath


def layer(place: Place) -> SelfPath:
    """H' = HR + ÂHW + b, where Â averages the neighbours (Hamilton et al. 2017)."""
    shape = place.inputs, place.outputs
    return SelfPath(place.init.weight(*shape), GraphConv(*shape, place.init))


MODEL = Model(
    title="GraphSAGE",
    blocks=stack(layer),
    operator=neighbour_mean,
    keeps_self=True,
)
