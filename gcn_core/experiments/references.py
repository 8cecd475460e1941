"""Baselines that owe nothing to the model they stand beside, so one fit serves a whole split."""

from collections.abc import Generator, Iterator
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from gcn_core.settings.config import Config
from gcn_core.settings.presets import for_same_data
from gcn_core.tasks.labels import LabelTask
from gcn_core.tasks.task import Answers, Split, Task
from gcn_core.training.inputs import Inputs
from gcn_core.training.layerless.base import label_task
from gcn_core.training.loop import fit_split
from gcn_core.training.run import Run
from gcn_core.training.setup import Setup
from gcn_core.values.graph import Graph

GRAPHLESS_TREES = "trees_without_graph"
MOST_CASES = 20_000
"""About the most nodes that trees train on, or validate on. All test nodes are scored."""
MOST_TREES = 1500
"""A round grows a tree for each class, so many classes get fewer rounds."""

_KNOWN: WeakKeyDictionary[Graph, dict[str, tuple[object, Answers]]] = WeakKeyDictionary()
"""The latest answers under each name, with the settings and the split that they are for."""


def references(run: Run) -> Generator[None, None, dict[str, Answers]]:
    """Their answers on the run's split. Yields wherever a caller may stop."""
    task, found = label_task(run.setup), {}
    if not task.labels_nodes:
        return {}
    trees = quick_trees(task)
    trials = {
        GRAPHLESS_TREES: (trees.but(depth=0), thinned(task)),
        "trees": (trees, thinned(task)),
        "label_propagation": (for_same_data("labelprop", task.config).but(seed=0), task.split),
    }
    known = _KNOWN.setdefault(run.graph, {})
    for name, (config, split) in trials.items():
        key = config, split.parts.tobytes()
        held, answers = known.get(name, (None, None))
        if answers is None or held != key:
            for last in fit_on(task, config, split):  # noqa: B007
                yield None
            known[name] = key, (answers := last.answers)
        found[name] = answers
    return found


def fit_on(task: Task, config: Config, split: Split) -> Iterator[Run]:
    """Train ``config`` for the task's graph, on ``split``."""
    graph = task.graph
    own = type(task)(graph, config, split)
    return fit_split(Setup(graph, config, Inputs.fit(own.message_graph, config), own, own.outputs))


def quick_trees(task: Task) -> Config:
    """Fewer and larger steps than the preset takes, since a user is waiting."""
    rounds = int(np.clip(MOST_TREES // task.outputs, 5, 30))
    return for_same_data("trees", task.config).but(lr=0.3, epochs=rounds, patience=10, seed=0)


def thinned(task: LabelTask) -> Split:
    """The split with fewer nodes of each class, in proportion. A rare class keeps some."""
    parts, rng = task.split.parts.copy(), np.random.default_rng(0)
    for part in ("train", "val"):
        cases = rng.permutation(task.cases[part])
        classes = pd.Series(cases).groupby(task.target.strata[cases])
        kept = classes.cumcount() < classes.transform("size") * MOST_CASES / len(cases)
        parts[cases[~kept]] = -1
    return task.split._replace(parts=parts)
