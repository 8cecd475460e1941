"""One training to be done, as a value that can be compared, kept and sent to a worker."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from gcn_core.settings.config import Config
from gcn_core.tasks import task_named
from gcn_core.training import memory
from gcn_core.training.loop import fit
from gcn_core.training.run import Run
from gcn_core.training.setup import Setup
from gcn_core.trials.edge_noise import damage
from gcn_core.values.graph import Graph


@dataclass(frozen=True)
class Trial:
    name: str
    """What its experiment calls it: a variant, a family, a control or a rival."""
    config: Config
    split: int = 0
    """0 is the graph's split, and the others count through its ``other_splits``."""
    edge_noise: float = 0.0
    noise_kind: str = "rewire"
    alone: bool = False
    """Whether its layers mix nothing."""
    thinned: bool = False
    """Whether it trains on only some of many cases, since a user is waiting."""
    sampled: bool = False
    """Whether it samples neighbours, since the whole graph would not fit in memory."""
    refit: int | None = None
    """Which of the task's ``refits`` it trains, for a final model."""
    reports: Literal["", "scores", "estimate"] = ""
    """``scores``: those of each part, and smoothness. ``estimate``: a careful validation score."""
    deadline: float = field(default=math.inf, compare=False)
    """In seconds of ``time.time``, which processes share."""

    @property
    def settings(self) -> Config:
        return self.config.but(**memory.SAMPLING) if self.sampled else self.config

    @property
    def key(self) -> dict[str, Any]:
        """As JSON: all that decides its result on one graph."""
        own = {k: v for k, v in vars(self).items() if k not in ("name", "deadline")}
        kind = self.noise_kind if self.edge_noise else Trial.noise_kind
        return own | {"config": self.config.key, "noise_kind": kind}

    def seeded(self, count: int) -> list["Trial"]:
        first = self.config.seed
        return [replace(self, config=self.config.but(seed=first + k)) for k in range(count)]

    def on(self, graph: Graph) -> Graph:
        graph = replace(graph, split=graph.other_splits[self.split - 1]) if self.split else graph
        return damage(graph, self.edge_noise, self.noise_kind, self.config.seed)

    def fit(self, graph: Graph) -> Iterator[Run]:
        return fit(self.on(graph), self.settings, self.setups)

    def setups(self, graph: Graph, config: Config) -> Iterator[Setup]:
        if self.refit is not None:
            task = task_named(config.task).of(graph, config).refits()[self.refit]
            return iter([Setup.for_task(task)])
        if self.thinned:
            tasks = task_named(config.task).of(graph, config).folds
            return (Setup.for_task(task.thinned()) for task in tasks)
        return (replace(setup, alone=self.alone) for setup in Setup.each_fold(graph, config))
