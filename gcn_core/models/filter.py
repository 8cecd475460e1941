"""A closed-form filter on the graph of items that share users (Shen et al. 2021)."""

from gcn_core.models.model import Model, no_layer

MODEL = Model(
    title="graph filter",
    step="step",
    learner="filter",
    reads_weights=False,
    footprint=no_layer,
)
