"""What is predicted of a node or a graph: its loss, scores, baselines and table of predictions."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from torch import Tensor

from gcn_core.settings.config import Config
from gcn_core.system.errors import InputError
from gcn_core.tasks.calibration import Calibration
from gcn_core.tasks.terms import Answers, Targets, Tested
from gcn_core.values.arrays import Floats, Ints
from gcn_core.values.outcome import Outcome


class Problem(NamedTuple):
    """Classes or a number to fit, and the outputs that take what is learnt."""

    y: NDArray[Any]
    weights: Floats
    """0 for a case whose truth is not known."""
    outputs: Ints


@dataclass(frozen=True, eq=False)
class Target(ABC):
    """The truth for each case under one split. It is the same for nodes and for whole graphs."""

    y: NDArray[Any]
    names: tuple[str, ...]
    """One for each of the model's outputs."""
    cases: Mapping[str, Ints]
    config: Config
    unit: str

    guessed: ClassVar[str]
    """The name of the heuristic behind ``guess``."""
    exclusive: ClassVar[bool] = False
    """Whether a case has exactly one of the ``names``."""

    def __post_init__(self) -> None:
        if not len(self.cases["val"]):
            raise InputError(f"Too few {self.unit} are labelled to validate on. Label more.")
        if self.config.metric not in ("auto", *self.metrics):
            raise InputError(
                f"metric={self.config.metric} does not suit this label, whose scores are "
                f"{', '.join(self.metrics)}. Leave it out."
            )

    @property
    @abstractmethod
    def metrics(self) -> Sequence[str]: ...

    @property
    @abstractmethod
    def metric(self) -> str:
        """The one of ``metrics`` that selects."""

    @abstractmethod
    def truth(self, cases: Ints) -> Targets:
        """What ``loss`` needs to know of these cases."""

    @abstractmethod
    def loss(self, outputs: Tensor, truth: Targets) -> Tensor: ...

    @abstractmethod
    def score(self, answers: Answers, cases: Ints, metric: str) -> float:
        """``answers`` are those to ``cases``: at least one, and all finite."""

    @abstractmethod
    def guess(self) -> Answers:
        """One answer for every case, from the labels alone."""

    @abstractmethod
    def prior(self) -> Floats:
        """The one row of outputs with the least training loss."""

    @abstractmethod
    def matrix(self, cases: Ints) -> tuple[Floats, Floats]:
        """The ideal outputs, which least squares can fit, and the weight of each case."""

    @abstractmethod
    def propagated(self, spread: Floats, mass: Floats) -> Floats:
        """Answers, once the training cases' ``matrix`` and weights have spread over the graph."""

    @abstractmethod
    def problems(self, cases: Ints) -> Iterator[Problem]:
        """What trees have to learn of these cases, one problem after another."""

    @abstractmethod
    def expected(self, answers: Answers) -> Floats:
        """For each name, its probability; or the number in the user's units."""

    @abstractmethod
    def actual(self, cases: Ints) -> Floats:
        """What ``expected`` would be if it were right, with NaN for what is not known."""

    def slope(self, answer: Floats, name: int) -> Floats:
        """How the log-odds of ``name``, or the number, change with each output."""
        return np.eye(len(self.names), dtype=np.float32)[name]

    @property
    def unit_of_slope(self) -> str:
        return "the log-odds"

    @property
    def sought(self) -> Sequence[int]:
        """The names that a ranked list is for, unless one is asked for."""
        return range(len(self.names))

    @property
    def strata(self) -> Ints:
        """Groups to balance further splits over. They owe nothing to the test labels."""
        return np.zeros(len(self.y), int)

    @abstractmethod
    def table(self, expected: Floats, threshold: float | None) -> pd.DataFrame:
        """A row of predictions for each row of what is ``expected``."""

    def calibration(self, expected: Floats, cases: Ints) -> Calibration:
        """For what is ``expected`` of cases that were held out."""
        return Calibration.fit(expected, self.actual(cases), self.exclusive)

    def misfits(self, expected: Floats, cases: Ints) -> Floats:
        """The least ``bound`` at which ``covering`` would hold each case's truth."""
        return np.where(self.actual(cases) == 1, self._doubts(expected), 0).max(axis=1)

    def covering(self, expected: Floats, bound: float) -> pd.DataFrame:
        inside = 1.0 * (self._doubts(expected) <= bound)
        return pd.DataFrame({"set": Outcome("tags", self.names, inside).written()})

    def _doubts(self, chances: Floats) -> Floats:
        """There is none of the likeliest class, so that no set of classes is empty."""
        likeliest = self.exclusive & (chances == chances.max(axis=1, keepdims=True))
        return np.where(likeliest, 0, 1 - chances)

    def rescaled(self, answers: Answers, other: Self) -> Answers:
        """Answers that were learnt for ``other``, on the scale of this one."""
        return answers

    @abstractmethod
    def obstacle(self, cases: Ints) -> str:
        """Why scores on these cases, of which there are some, cannot tell models apart."""

    def flaw(self, scores: Mapping[str, float], guessed: Mapping[str, float]) -> str:
        return ""

    def threshold(self, expected: Floats, cases: Ints) -> float | None:
        """The best for what is ``expected`` of these cases, if there is one to choose."""
        return None

    def rule(self, expected: Floats, cases: Ints) -> float | None:
        """``threshold``, if predictions need it."""
        return self.threshold(expected, cases)

    def ruled(self, answers: Answers, metric: str, threshold: float) -> Answers:
        return answers

    def describe_rule(self, threshold: float) -> str:
        return ""

    def confusion(self, tested: Tested, threshold: float | None) -> pd.DataFrame:
        raise InputError("The label has no classes to confuse.")

    def warnings(self, tested: Tested, threshold: float | None, stopped: bool) -> Iterator[str]:
        if not len(tested[1]):
            yield "The test part has no labels, so there is no test score."
