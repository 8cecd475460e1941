"""A target of one number a case."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
import torch
from torch import Tensor
from torch.nn.functional import mse_loss

from gcn_core.system.errors import InputError
from gcn_core.tasks.calibration import Calibration
from gcn_core.tasks.metrics import metric_named
from gcn_core.tasks.target import Problem, Target
from gcn_core.tasks.terms import Answers, Targets, Tested
from gcn_core.values.arrays import Floats, Ints

HEAVY = 3
"""The skewness from which a few large values would decide a squared error."""


@dataclass(frozen=True, eq=False)
class Number(Target):
    """Answers are on the scale of training: mean 0 and variance 1, after a logarithm if need be.

    The training labels alone set that scale. Scores and predictions are in the user's units.
    """

    guessed = "mean"

    def __post_init__(self) -> None:
        super().__post_init__()
        if not np.ptp(self._trained):
            raise InputError(f"All training {self.unit} have one value, so nothing can be learnt.")
        if self.config.class_weights:
            raise InputError("class_weights has no effect on a number. Leave it out.")

    @property
    def _trained(self) -> Floats:
        return self.y[self.cases["train"], 0]

    @cached_property
    def shift(self) -> float | None:
        """For a heavy tail, c in log(c + y). It is the least positive label if there are zeros."""
        y = self._trained
        if y.min() < 0 or _skewness(y) < HEAVY:
            return None
        shift = float(y[y > 0].min()) if y.min() == 0 else 0.0
        return shift if abs(_skewness(np.log(shift + y))) < HEAVY else None

    def _levelled(self, y: Floats) -> Floats:
        if self.shift is None:
            return y
        return np.log(np.maximum(self.shift + y, (self.shift + self._trained.min()) / 10))

    @cached_property
    def _scale(self) -> tuple[float, float]:
        levelled = self._levelled(self._trained)
        return float(levelled.mean()), float(levelled.std())

    def _scaled(self, y: Floats) -> Floats:
        mean, deviation = self._scale
        return (self._levelled(y) - mean) / deviation

    @property
    def metrics(self) -> Sequence[str]:
        return ("r2", "mae", "rmse") if self.shift is None else ("r2", "mae", "rmse", "r2_log")

    @property
    def metric(self) -> str:
        return "r2" if self.shift is None else "r2_log"

    def truth(self, cases: Ints) -> Targets:
        return (torch.from_numpy(self.matrix(cases)[0]),)

    def loss(self, outputs: Tensor, truth: Targets) -> Tensor:
        return mse_loss(outputs, *truth)

    def score(self, answers: Answers, cases: Ints, metric: str) -> float:
        y, measure = self.y[cases], metric_named(metric).measure
        if metric == "r2_log":
            return measure(self._scaled(y), answers)
        return measure(y, self.expected(answers))

    def guess(self) -> Answers:
        return np.zeros((len(self.y), 1), np.float32)

    def prior(self) -> Floats:
        return np.zeros(1, np.float32)

    def matrix(self, cases: Ints) -> tuple[Floats, Floats]:
        return self._scaled(self.y[cases]).astype(np.float32), np.ones(len(cases))

    def propagated(self, spread: Floats, mass: Floats) -> Floats:
        return spread / (mass + 1e-30)

    def problems(self, cases: Ints) -> Iterator[Problem]:
        ideal, weights = self.matrix(cases)
        yield Problem(ideal[:, 0], weights, np.zeros(1, int))

    def expected(self, answers: Answers) -> Floats:
        mean, deviation = self._scale
        levelled = mean + deviation * answers.astype(np.float64)
        if self.shift is None:
            return levelled
        return (np.exp(levelled.clip(max=100)) - self.shift).clip(0)

    def actual(self, cases: Ints) -> Floats:
        return self.y[cases]

    def slope(self, answer: Floats, name: int) -> Floats:
        return np.array([self._scale[1]])

    @property
    def unit_of_slope(self) -> str:
        return self.names[0] if self.shift is None else f"the logarithm of {self.names[0]}"

    def table(self, expected: Floats, threshold: float | None) -> pd.DataFrame:
        if threshold is not None:
            raise InputError("A threshold has no effect on a number. Leave it out.")
        return pd.DataFrame({"predicted": expected[:, 0]})

    def calibration(self, expected: Floats, cases: Ints) -> Calibration:
        return Calibration()

    def misfits(self, expected: Floats, cases: Ints) -> Floats:
        return abs(self._scaled(expected) - self._scaled(self.y[cases]))[:, 0]

    def covering(self, expected: Floats, bound: float) -> pd.DataFrame:
        low, high = (self.expected(self._scaled(expected) + side)[:, 0] for side in (-bound, bound))
        if np.nanmin(self.y) >= 0:
            low, high = low.clip(0), high.clip(0)
        return pd.DataFrame({"low": low, "high": high})

    def rescaled(self, answers: Answers, other: Self) -> Answers:
        return self._scaled(other.expected(answers))

    def obstacle(self, cases: Ints) -> str:
        return "" if np.ptp(self.y[cases]) else f"has only one value of {self.names[0]!r}"

    def warnings(self, tested: Tested, threshold: float | None, stopped: bool) -> Iterator[str]:
        yield from super().warnings(tested, threshold, stopped)
        if self.shift is not None:
            yield (
                f"{self.names[0]!r} has a heavy tail, so the model learns its logarithm and "
                "predicts a typical value rather than a mean. R², MAE and RMSE are in your units, "
                "where a few large values decide them."
            )


def _skewness(y: Floats) -> float:
    return float(np.mean(((y - y.mean()) / y.std()) ** 3))
