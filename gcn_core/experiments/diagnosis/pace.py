"""What a diagnosis gives up to keep its budget: first seeds, then the epochs of a long recipe."""

from typing import NamedTuple

from gcn_core.settings.config import Config
from gcn_core.system.words import count_of
from gcn_core.training import memory
from gcn_core.trials.runner import seconds_for
from gcn_core.trials.workers import Workers
from gcn_core.values.graph import Graph

EPOCH_LIMITS = (1000, 500, 200)
"""Never fewer, or the model would seem to have failed to train."""
LAYERS_OF_CONTROLS = 24
"""About how many the controls of one seed have in all, beside two stacks like the model."""


class Pace(NamedTuple):
    config: Config
    seeds: int
    side_by_side: int
    savings: list[str]


def pace_for(graph: Graph, config: Config, seeds: int, seconds: float, workers: Workers) -> Pace:
    """Every control of the user's recipe gets the same limit, so that they still compare."""
    layers = 2 * config.depth + LAYERS_OF_CONTROLS
    one_seed = seconds_for(graph, config) / (config.depth + 1) * layers
    count = workers.count(
        min(seeds * one_seed, seconds), memory.needed(graph, config), config.device
    )
    affordable = seconds * count / max(one_seed, 1e-9)
    fewer, epochs = int(max(min(seeds, affordable), 1)), config.epochs
    for limit in EPOCH_LIMITS:
        if epochs > affordable * config.epochs:
            epochs = min(epochs, limit)
    savings = [count_of(fewer, "seed")] if fewer < seeds else []
    savings += [f"at most {epochs:,} epochs"] if epochs < config.epochs else []
    return Pace(config.but(epochs=epochs), fewer, count, savings)
