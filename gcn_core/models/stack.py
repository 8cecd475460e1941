"""Models that repeat one layer, and so can take a normalisation or a skip between layers."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import torch
from torch import Tensor, nn

from gcn_core.models.model import Place
from gcn_core.nn.dropout import Dropout
from gcn_core.nn.encoder import Block
from gcn_core.nn.layers import GraphConv, Hub, PairNorm, SelfPath


def stack(
    layer: Callable[[Place], nn.Module], activation: Callable[[Tensor], Tensor] = torch.relu_
) -> Callable[[Place], Iterator[Block]]:
    """``depth`` layers of one type. The last gives the output, unless a dense head does."""

    def step(place: Place) -> nn.Module:
        def weight() -> nn.Parameter:
            return place.init.weight(place.inputs, place.outputs)

        own = SelfPath(weight(), layer(place)) if place.config.self_path else layer(place)
        return Hub(weight(), own) if place.config.virtual_node else own

    def blocks(whole: Place) -> Iterator[Block]:
        config, init, width = whole.config, whole.init, whole.inputs
        jumps = config.skip == "jk"
        head = config.dense_head or jumps or whole.batched
        # I belongs between hidden layers, even if the features or classes happen to be as many.
        outer = replace(init, scheme="glorot") if init.scheme == "identity" else init
        hidden_layers = config.depth if head else config.depth - 1
        for number in range(1, hidden_layers + 1):
            # The first layer changes the width, so no skip can go around it.
            skip, start = (config.skip, init) if number > 1 else ("none", outer)
            yield Block(
                f"layer {number}",
                step(whole._replace(inputs=width, outputs=config.hidden, init=start)),
                Dropout(config.dropout, init.rng),
                alpha=config.alpha if skip == "initial" else 0.0,
                then=_norm(whole),
                activation=activation,
                residual=skip == "residual",
            )
            width = config.hidden
        last: nn.Module
        if head:
            last = GraphConv(width * config.depth if jumps else width, whole.outputs, outer, hops=0)
        else:
            last = step(whole._replace(inputs=width, init=outer, last=True))
        yield Block("output", last, Dropout(config.dropout, init.rng), reads_all=jumps)

    return blocks


def dense(name: str, place: Place, inputs: int, outputs: int, relu: bool = False) -> Block:
    layer = GraphConv(inputs, outputs, place.init, hops=0)
    dropout = Dropout(place.config.dropout, place.init.rng)
    return Block(name, layer, dropout, activation=torch.relu_ if relu else None)


def _norm(place: Place) -> nn.Module | None:
    match place.config.layer_norm:
        case "pairnorm":
            return PairNorm()
        case "layer":
            return nn.LayerNorm(place.config.hidden)
        case "batch":  # Where the batch is the whole graph, its own statistics always serve.
            return nn.BatchNorm1d(place.config.hidden, track_running_stats=place.batched)
    return None
