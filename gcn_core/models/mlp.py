"""H' = σ(HW): the GCN's stack without the graph."""

from gcn_core.models.model import Model, propagate
from gcn_core.models.stack import stack
from gcn_core.nn.layers import GraphConv

MODEL = Model(
    title="MLP",
    blocks=stack(lambda place: GraphConv(place.inputs, place.outputs, place.init, hops=0)),
    mix=propagate,  # The diagnosis then shows what it misses.
    reads_graph=False,
    plain=True,
)
