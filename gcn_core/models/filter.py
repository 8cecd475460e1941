"""A closed-form filter on the graph of items that share users (Shen et al. 2021)."""

from gcn_core.models.model import Footprint, Model

MODEL = Model(
    title="graph filter",
    step="step",
    learner="filter",
    reads_weights=False,
    footprint=lambda config, graph: Footprint(layers=0),
)
