"""A classic measure of how well two nodes are connected, such as their common neighbours."""

from gcn_core.models.model import Model, no_layer

MODEL = Model(
    title="neighbour measure",
    step="step",
    learner="neighbours",
    reads_weights=False,
    footprint=no_layer,
)
