"""An MLP's logits Z₀, then Z' = (1 − α)ÂZ + αZ₀ (Gasteiger et al. 2019)."""

from collections.abc import Iterator

from gcn_core.models.model import Footprint, Model, Place
from gcn_core.models.stack import dense
from gcn_core.nn.encoder import Block
from gcn_core.nn.layers import Propagate


def blocks(place: Place) -> Iterator[Block]:
    config = place.config
    yield dense("dense", place, place.inputs, config.hidden, relu=True)
    yield dense("hop 0", place, config.hidden, place.outputs)
    for hop in range(1, config.depth + 1):
        name = "output" if hop == config.depth else f"hop {hop}"
        yield Block(name, Propagate(), alpha=config.alpha)


MODEL = Model(
    title="APPNP",
    step="hop",
    blocks=blocks,
    footprint=lambda config, graph: Footprint(layers=1),
)
