"""H' = σ(((1 − α)ÂH + αH₀)((1 − β)I + βW)) between two dense layers (Chen et al. 2020)."""

import math
from collections.abc import Iterator

import torch

from gcn_core.models.model import Model, Place
from gcn_core.models.stack import dense
from gcn_core.nn.dropout import Dropout
from gcn_core.nn.encoder import Block
from gcn_core.nn.layers import IdentityMapping, Propagate
from gcn_core.settings.config import Config


def blocks(place: Place) -> Iterator[Block]:
    config, init = place.config, place.init
    yield dense("dense", place, place.inputs, config.hidden, relu=True)
    for number in range(1, config.depth + 1):
        yield Block(
            f"layer {number}",
            Propagate(),
            Dropout(config.dropout, init.rng),
            alpha=config.alpha,
            then=IdentityMapping(config.hidden, math.log(config.theta / number + 1), init),
            activation=torch.relu_,
        )
    yield dense("output", place, config.hidden, place.outputs)


def decays(config: Config, blocks: int) -> list[float]:
    return [config.weight_decay, *[config.conv_decay] * (blocks - 2), config.weight_decay]


MODEL = Model(
    title="GCNII",
    blocks=blocks,
    decays=decays,
)
