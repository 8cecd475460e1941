"""Every node's prediction at each of several depths. A sweep keeps only the scores."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gcn_core.settings.config import Config
from gcn_core.training.loop import fit
from gcn_core.training.run import Run
from gcn_core.trials.runner import last_of
from gcn_core.values.arrays import Floats, Ints
from gcn_core.values.graph import Graph
from gcn_core.values.progress import Progress


@dataclass(frozen=True, eq=False)
class Predictions:
    """One model's answer for each node, at its best epoch."""

    depth: int
    classes: Ints
    """The predicted class, or the likeliest tag; −1 throughout if the model's outputs overflow."""
    confidence: Floats
    """The probability given to that, or the predicted number."""
    parts: Ints
    """Each node's part of the split."""


class AtDepths(NamedTuple):
    finished: tuple[Predictions, ...]
    progress: Progress


def predict_at_depths(graph: Graph, config: Config, depths: Sequence[int]) -> Iterator[AtDepths]:
    """Train a node classifier at each depth, yielding the finished ones after every epoch."""
    finished: tuple[Predictions, ...] = ()
    for depth in sorted(depths):
        so_far = AtDepths(finished, Progress(len(finished), len(depths), f"Training depth {depth}"))
        run = yield from last_of(fit(graph, config.but(depth=depth)), so_far)
        finished += (_predictions(run),)
    yield AtDepths(finished, Progress(len(depths), len(depths)))


def _predictions(run: Run) -> Predictions:
    depth, parts = run.config.depth, run.task.split.parts
    if not run.predicts:
        return Predictions(depth, np.full(len(parts), -1), np.zeros(len(parts)), parts)
    expected, threshold = run.predictor.expected(), run.predictor.threshold
    named = run.task.ruled(run.answers, "accuracy", threshold).argmax(1)
    named = expected.argmax(1) if run.graph.outcome else named
    return Predictions(depth, named, expected[np.arange(len(named)), named], parts)


def is_right(graph: Graph, node: int, predicted: int) -> bool | None:
    """Whether the node has that class or tag; None if that cannot be said."""
    if graph.y is None or graph.y[node] < 0 or predicted < 0 or graph.number is not None:
        return None
    return bool(
        graph.outcome.values[node, predicted] == 1 if graph.outcome else graph.y[node] == predicted
    )
