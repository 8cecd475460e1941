"""Whether a case has the cause that it is listed under, judged apart from the diagnosis.

Scores here are of test nodes and of seeds of their own. The diagnosis sees neither.
"""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

import gcn_core
from gcn_core.settings.config import Config
from gcn_core.settings.presets import configure, for_same_data
from gcn_core.values.graph import Graph

SEEDS = (100, 101, 102)
FAULT, NOTHING = 0.06, 0.03
"""The least gain that shows a fault, and the most that shows none. Between them a case is moot."""


@dataclass(frozen=True)
class Case:
    cause: str
    graph: Graph
    settings: dict[str, Any]
    cure: dict[str, Any] = field(default_factory=dict)
    """The settings that remove the cause and change nothing else; for a weak recipe, a preset."""

    @property
    def config(self) -> Config:
        return configure(**self.settings)


def effect(case: Case) -> float | None:
    """What removing the cause gains, or 0 if there is rightly none; None if it is not shown."""
    graph, config = case.graph, case.config
    own = _score(graph, config)
    if case.cause == "graph_does_not_help":
        return 0.0 if _with_graph(graph, config) - _without_graph(graph, config) < 0.01 else None
    if case.cause == "healthy":
        others = [_with_graph(graph, config), _score(graph, config.but(depth=2 * config.depth))]
        gains = own - _without_graph(graph, config) >= FAULT
        return 0.0 if gains and max(others) - own < NOTHING else None
    if case.cause == "over_smoothing":
        cured = _score(_lazy(graph, config.depth), config)
    elif case.cause == "weak_recipe":
        cured = _score(graph, _quick(case.cure["preset"], config))
    else:
        cured = _score(graph, config.but(**case.cure))
    if cured - own < FAULT:
        return None
    if case.cause == "bottleneck":
        larger = config.but(depth=max(2 * config.depth, 8)), config.but(hidden=2 * config.hidden)
        best = max(_score(graph, other) for other in larger)
        return cured - own if best - own < (cured - own) / 2 else None
    # These two causes stand only where depth is not a second one.
    depths = {2, 2 * config.depth, 4 * config.depth} - {config.depth}
    if case.cause in ("weak_recipe", "overfitting") and any(
        _score(graph, config.but(depth=depth)) - own >= FAULT for depth in depths if depth <= 16
    ):
        return None
    # Where the graph is of no use, that is the verdict whatever else is wrong.
    helps = max(cured, _score(graph, _quick("gcn", config))) - _without_graph(graph, config)
    return cured - own if helps >= NOTHING else None


def _lazy(graph: Graph, depth: int) -> Graph:
    """With edges so light beside the self-loops that all layers together mix about two hops."""
    weight = 2 / depth * graph.num_nodes / (2 * graph.num_edges)
    return replace(graph, weights=np.full(graph.num_edges, weight))


def _with_graph(graph: Graph, config: Config) -> float:
    return max(_score(graph, _quick(name, config)) for name in ("gcn", "modern", "trees"))


def _without_graph(graph: Graph, config: Config) -> float:
    trees = _quick("trees", config).but(depth=0)
    return max(_score(graph, _quick("mlp", config)), _score(graph, trees))


def _quick(preset: str, config: Config) -> Config:
    found = for_same_data(preset, config)
    return found.but(epochs=min(found.epochs, 200))


def _score(graph: Graph, config: Config) -> float:
    seeds = SEEDS[: 1 if config.model == "trees" else None]
    runs = (gcn_core.train(graph, **vars(config.but(seed=seed))) for seed in seeds)
    return float(np.mean([run.score("test") for run in runs]))
