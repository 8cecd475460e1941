"""A classic measure of how well two nodes are connected, such as their common neighbours."""

from gcn_core.models.model import Footprint, Model

MODEL = Model(
    title="neighbour measure",
    step="step",
    learner="neighbours",
    reads_weights=False,
    footprint=lambda config, graph: Footprint(layers=0),
)
