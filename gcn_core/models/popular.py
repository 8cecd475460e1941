"""The items that most users had lately."""

from gcn_core.models.model import Footprint, Model

MODEL = Model(
    title="popularity model",
    step="hop",
    learner="popular",
    reads_graph=False,
    reads_weights=False,
    footprint=lambda config, graph: Footprint(layers=0),
)
