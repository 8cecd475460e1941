"""What a diagnosis gives up to keep its budget: first seeds, then the epochs of a long recipe."""

import math
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from gcn_core.settings.config import Config
from gcn_core.system.words import count_of
from gcn_core.trials.runner import how_many, seconds_for
from gcn_core.trials.workers import Workers
from gcn_core.values.graph import Graph

EPOCH_LIMITS = (1000, 500, 200)
"""Never fewer, or the model would seem to have failed to train."""
LAYERS_OF_CONTROLS = 24
"""About how many the controls of one seed have in all, beside two stacks like the model."""


class Pace(NamedTuple):
    config: Config
    seeds: int
    side_by_side: Callable[[], int]
    savings: list[str]


def pace_for(graph: Graph, config: Config, seeds: int, seconds: float, workers: Workers) -> Pace:
    """Every control of the user's recipe gets the same limit, so that they still compare."""
    layers = 2 * config.depth + LAYERS_OF_CONTROLS
    one_seed = cache(lambda: seconds_for(graph, config) / (config.depth + 1) * layers)

    @cache
    def count() -> int:
        return how_many(graph, [config], workers, lambda: min(seeds * one_seed(), seconds))

    if seconds == math.inf:
        return Pace(config, seeds, count, [])
    affordable = seconds * count() / max(one_seed(), 1e-9)  # In seeds.
    fewer, epochs = int(max(min(seeds, affordable), 1)), config.epochs
    for limit in EPOCH_LIMITS:
        if epochs > affordable * config.epochs:
            epochs = min(epochs, limit)
    savings = [count_of(fewer, "seed")] if fewer < seeds else []
    savings += [f"at most {epochs:,} epochs"] if epochs < config.epochs else []
    return Pace(config.but(epochs=epochs), fewer, count, savings)
