"""ÂᴷXW: one linear classifier on propagated features (Wu et al. 2019)."""

from collections.abc import Iterator

from gcn_core.models.model import Model, Place, no_layer
from gcn_core.nn.encoder import Block
from gcn_core.nn.layers import GraphConv


def blocks(place: Place) -> Iterator[Block]:
    """It trains as Âᴷ(XW), which is cheap, but what it sees is ÂᴷX: those are its layers."""
    yield Block("output", GraphConv(place.inputs, place.outputs, place.init, place.config.depth))


MODEL = Model(
    title="SGC",
    step="hop",
    blocks=blocks,
    propagates_first=True,
    footprint=no_layer,
)
