"""F' = αÂF + (1 − α)Y, from the training labels alone (Zhou et al. 2004)."""

from gcn_core.models.model import Footprint, Model

MODEL = Model(
    title="label propagation model",
    step="hop",
    learner="labelprop",
    footprint=lambda config, graph: Footprint(layers=0),
)
