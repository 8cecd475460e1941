"""A target of any number of tags a case."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
import torch
from scipy.special import expit, logit
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from gcn_core.system.errors import InputError
from gcn_core.tasks.metrics import best_threshold, metric_named
from gcn_core.tasks.target import Problem, Target
from gcn_core.tasks.terms import Answers, Targets, Tested
from gcn_core.values.arrays import Floats, Ints
from gcn_core.values.outcome import Outcome

LIKELY = 0.5


def _varies(y: Floats) -> Any:
    """For one tag's column, or for each: whether some cases have the tag and others lack it."""
    return (y == 0).any(axis=0) & (y == 1).any(axis=0)


@dataclass(frozen=True, eq=False)
class Tags(Target):
    """Answers are what the model adds to each tag's log-odds among the training cases.

    A model without a bias could not otherwise learn that a tag is rare.
    """

    guessed = "frequency"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.obstacle(self.cases["val"]):
            raise InputError(
                f"No tag is on some validation {self.unit} and missing from others. Label more."
            )

    @cached_property
    def _shares(self) -> Floats:
        trained = self.y[self.cases["train"]]
        return (np.nansum(trained, axis=0) + 0.5) / (np.isfinite(trained).sum(axis=0) + 1)

    @cached_property
    def _base(self) -> Floats:
        """With class weights, having a tag and lacking it count alike."""
        odds = logit(self._shares).astype(np.float32)
        return np.zeros_like(odds) if self.config.class_weights else odds

    @property
    def metrics(self) -> Sequence[str]:
        return "roc_auc", "ap"

    @property
    def metric(self) -> str:
        return "roc_auc" if self.config.metric == "auto" else self.config.metric

    def _weights(self, cases: Ints) -> Floats:
        y = self.y[cases]
        balanced = np.where(y == 1, 0.5 / self._shares, 0.5 / (1 - self._shares))
        return (np.isfinite(y) * (balanced if self.config.class_weights else 1)).astype(np.float32)

    def truth(self, cases: Ints) -> Targets:
        parts = np.nan_to_num(self.y[cases]), self._weights(cases), self._base
        return tuple(map(torch.from_numpy, parts))

    def loss(self, outputs: Tensor, truth: Targets) -> Tensor:
        """A sum over the tags. A mean would leave too little to stand against weight decay."""
        y, weights, base = truth
        return binary_cross_entropy_with_logits(outputs + base, y, weights) * y.shape[1]

    def score(self, answers: Answers, cases: Ints, metric: str) -> float:
        """The mean over the tags that some of the cases have and others lack."""
        scores = self._each(answers, cases, metric)
        return float(np.nanmean(scores)) if np.isfinite(scores).any() else np.nan

    def by_tag(self, tested: Tested) -> pd.DataFrame:
        answers, cases = tested
        scores = {name: self._each(answers[cases], cases, name) for name in self.metrics}
        return pd.DataFrame({"tag": self.names, "count": (self.y[cases] == 1).sum(0), **scores})

    def _each(self, answers: Answers, cases: Ints, metric: str) -> Floats:
        measure, scores = metric_named(metric).measure, np.full(len(self.names), np.nan)
        for k, (y, ranks) in enumerate(zip(self.y[cases].T.copy(), answers.T.copy(), strict=True)):
            if _varies(y):
                scores[k] = measure(y[y >= 0] == 1, ranks[y >= 0])
        return scores

    def guess(self) -> Answers:
        return np.zeros(self.y.shape, np.float32)

    def prior(self) -> Floats:
        return np.zeros(len(self.names), np.float32)

    def matrix(self, cases: Ints) -> tuple[Floats, Floats]:
        y = self.y[cases]
        return np.where(np.isnan(y), self._shares, y).astype(np.float32), np.ones(len(y))

    def propagated(self, spread: Floats, mass: Floats) -> Floats:
        """A tenth of the vote goes to the prior, so that no answer is certain."""
        votes = (spread + 1e-30 * self._shares) / (mass + 1e-30)
        return (logit(0.9 * votes.clip(0, 1) + 0.1 * self._shares) - self._base).astype(np.float32)

    def problems(self, cases: Ints) -> Iterator[Problem]:
        weights = self._weights(cases)
        for k, y in enumerate(self.y[cases].T):
            if _varies(y):
                yield Problem((y == 1).astype(int), weights[:, k], np.array([k]))

    def expected(self, answers: Answers) -> Floats:
        return expit(answers.astype(np.float64) + self._base)

    def actual(self, cases: Ints) -> Floats:
        return self.y[cases]

    def rescaled(self, answers: Answers, other: Self) -> Answers:
        return answers + (other._base - self._base)

    def obstacle(self, cases: Ints) -> str:
        varied = _varies(self.y[cases]).any()
        return "" if varied else f"has no tag that some {self.unit} have and others lack"

    def threshold(self, chances: Floats, cases: Ints) -> float | None:
        """One for all tags, with the best F1 over all of them."""
        known = ~np.isnan(y := self.y[cases])
        return best_threshold(y[known] == 1, chances[known])

    def describe_rule(self, threshold: float) -> str:
        return f"A tag is predicted from a probability of {threshold:.3g} on."

    def table(self, chances: Floats, threshold: float | None) -> pd.DataFrame:
        """The tags from a probability of ``threshold`` on, and each tag's probability."""
        if threshold is not None and not 0 <= threshold <= 1:
            raise InputError("A threshold must be from 0 to 1.")
        likely = 1.0 * (chances >= (LIKELY if threshold is None else threshold))
        columns = {f"p_{name}": chances[:, k] for k, name in enumerate(self.names)}
        return pd.DataFrame({"predicted": Outcome("tags", self.names, likely).written(), **columns})

    def warnings(self, tested: Tested, threshold: float | None, stopped: bool) -> Iterator[str]:
        yield from super().warnings(tested, threshold, stopped)
        y = self.y[tested[1]]
        absent = np.flatnonzero(~_varies(y))
        if len(y) and len(absent):
            yield (
                f"The test scores leave out {len(absent)} of the tags, which no test case has or "
                f"none lacks: {', '.join(repr(self.names[k]) for k in absent[:5])}."
            )
