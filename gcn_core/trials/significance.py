"""Whether one model really scores above another, or only by the luck of seeds and nodes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gcn_core.tasks.metrics import metric_named
from gcn_core.tasks.task import Task
from gcn_core.tasks.terms import Answers
from gcn_core.values.arrays import Floats, Ints

RESAMPLES = 100


@dataclass(frozen=True)
class Gap:
    """By how much one score is better than another, and two standard errors of it."""

    size: float
    margin: float
    metric: str = "accuracy"

    @property
    def clearly_above(self) -> bool:
        return self.size > self.margin

    @property
    def clearly_below(self) -> bool:
        return self.size < -self.margin

    def __str__(self) -> str:
        return metric_named(self.metric).write_lead(self.size, self.margin)


def gap(task: Task, first: Sequence[Answers], second: Sequence[Answers], part: str) -> Gap:
    return gap_over(task, first, second, task.cases[part])


def gap_over(task: Task, first: Sequence[Answers], second: Sequence[Answers], cases: Ints) -> Gap:
    """How far ``first`` scores above ``second``; each holds a model's answers, a seed an entry."""
    if not len(cases):
        return Gap(np.nan, np.nan, task.metric)
    return gap_between(task, bootstrap(task, first, cases), bootstrap(task, second, cases))


def gap_between(task: Task, first: Floats, second: Floats) -> Gap:
    """From two models' ``bootstrap``.

    The variance has two parts: that of the means over seeds, and that of the cases at hand.
    """
    differences = task.selector.lead(first.mean(0), second.mean(0))
    defined = differences[np.isfinite(differences)]  # A sample may miss a rare class.
    variance = defined.var() if len(defined) else np.nan
    variance += sum(s[:, 0].var(ddof=1) / len(s) for s in (first, second) if len(s) > 1)
    return Gap(float(differences[0]), 2 * float(np.sqrt(variance)), task.metric)


def bootstrap(task: Task, seeds: Sequence[Answers], cases: Ints) -> Floats:
    """A row of scores a seed: over ``cases``, then over samples of them that all models share."""
    samples = [cases, *np.random.default_rng(0).choice(cases, (RESAMPLES, len(cases)))]
    return np.array([[task.score(answers, sample) for sample in samples] for answers in seeds])


def standard_error(resampled: Floats) -> float:
    """From the ``bootstrap`` of one seed: the luck of the cases. 0 if that cannot be told."""
    scores = resampled[0, 1:]
    defined = scores[np.isfinite(scores)]
    return float(defined.std()) if len(defined) else 0.0
