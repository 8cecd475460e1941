"""F' = αÂF + (1 − α)Y, from the training labels alone (Zhou et al. 2004)."""

from gcn_core.models.model import Model, no_layer

MODEL = Model(
    title="label propagation model",
    step="hop",
    learner="labelprop",
    footprint=no_layer,
)
