"""The items that most users had lately."""

from gcn_core.models.model import Model, no_layer

MODEL = Model(
    title="popularity model",
    step="hop",
    learner="popular",
    reads_graph=False,
    reads_weights=False,
    footprint=no_layer,
)
