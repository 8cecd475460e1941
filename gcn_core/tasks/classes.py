"""A target of one class a case."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import torch
from scipy.special import softmax
from torch import Tensor
from torch.nn.functional import cross_entropy

from gcn_core.system.errors import InputError
from gcn_core.tasks import metrics
from gcn_core.tasks.target import Problem, Target
from gcn_core.tasks.terms import Answers, Targets, Tested
from gcn_core.values.arrays import Floats, Ints

_OF_CLASSES, _OF_RANKS = ("accuracy", "macro_f1"), ("roc_auc", "ap")


@dataclass(frozen=True, eq=False)
class Classes(Target):
    """Answers are logits, or anything else that orders the classes as logits do."""

    guessed = "majority"
    exclusive = True

    def __post_init__(self) -> None:
        if np.count_nonzero(self.sizes) < 2:
            raise InputError(
                f"All training {self.unit} have one class, so there is nothing to tell apart. "
                f"Choose another label column, or label {self.unit} of a second class."
            )
        if not len(self.cases["val"]):
            raise InputError(
                f"No class has enough labelled {self.unit} to validate on. Label more, or choose "
                "a label column whose values repeat."
            )
        if (metric := self.config.metric) in _OF_RANKS and not self.ranks:
            raise InputError(f"metric={metric} needs two classes, both in the validation part.")

    @cached_property
    def sizes(self) -> Ints:
        """Training cases in each class."""
        return np.bincount(self.y[self.cases["train"]], minlength=len(self.names))

    @cached_property
    def ranks(self) -> bool:
        """Whether the validation part can score a ranking: there are two classes, both in it."""
        return len(self.names) == 2 == len(np.unique(self.y[self.cases["val"]]))

    @cached_property
    def positive(self) -> int:
        """Of two classes, the one to detect: the one that says yes, or else the rarer."""
        says_yes = [name.lower() in ("1", "1.0", "true", "yes") for name in self.names]
        if any(says_yes) and "2" not in self.names:
            return says_yes.index(True)
        return int(self.sizes[1] <= self.sizes[0])

    @property
    def metrics(self) -> Sequence[str]:
        return _OF_CLASSES + _OF_RANKS if len(self.names) == 2 else _OF_CLASSES

    @cached_property
    def metric(self) -> str:
        """Accuracy, unless it would reward ignoring a rare class."""
        if self.config.metric != "auto":
            return self.config.metric
        if not self.has_rare_class:
            return "accuracy"
        return "roc_auc" if self.ranks else "macro_f1"

    @property
    def has_rare_class(self) -> bool:
        return bool(self.sizes.max() >= 0.75 * self.sizes.sum())

    def truth(self, cases: Ints) -> Targets:
        """The cases' classes, and each class's weight in the loss."""
        weights = torch.tensor(1 / np.maximum(self.sizes, 1), dtype=torch.float32)
        return torch.tensor(self.y[cases]), weights if self.config.class_weights else None

    def loss(self, outputs: Tensor, truth: Targets) -> Tensor:
        return cross_entropy(outputs, *truth)

    def score(self, answers: Answers, cases: Ints, metric: str) -> float:
        y, logits, measure = self.y[cases], answers, metrics.metric_named(metric).measure
        if metric in _OF_CLASSES:
            return measure(y, logits.argmax(1))
        margin = logits[:, self.positive].astype(float) - logits[:, 1 - self.positive]
        return measure(y == self.positive, margin)

    def guess(self) -> Answers:
        """The commonest training class. Validation breaks ties, as with 20 labels a class."""
        held_out = np.bincount(self.y[self.cases["val"]], minlength=len(self.names))
        sizes = self.sizes + held_out / (held_out.sum() + 1)
        return np.tile(sizes.astype(np.float32), (len(self.y), 1))

    def prior(self) -> Floats:
        sizes = self.sizes > 0 if self.config.class_weights else self.sizes
        return _logits(sizes / sizes.sum())

    def matrix(self, cases: Ints) -> tuple[Floats, Floats]:
        y = self.y[cases]
        weights = 1 / self.sizes[y] if self.config.class_weights else np.ones(len(y))
        return (y[:, None] == np.arange(len(self.names))).astype(np.float32), weights

    def propagated(self, spread: Floats, mass: Floats) -> Floats:
        spread = spread + 1e-30 * self.sizes  # A node out of reach gets the prior.
        return _logits(spread / spread.sum(1, keepdims=True))

    def problems(self, cases: Ints) -> Iterator[Problem]:
        present = np.unique(self.y[cases])
        outputs = present[1:] if len(present) == 2 else present  # One logit tells two apart.
        yield Problem(self.y[cases], self.matrix(cases)[1], outputs)

    def expected(self, answers: Answers) -> Floats:
        return softmax(answers.astype(np.float64), axis=1)

    def actual(self, cases: Ints) -> Floats:
        return self.matrix(cases)[0]

    def slope(self, answer: Floats, name: int) -> Floats:
        own = np.arange(len(answer)) == name
        return own - softmax(np.where(own, -np.inf, answer))

    @property
    def sought(self) -> Sequence[int]:
        return [self.positive] if len(self.names) == 2 else super().sought

    @property
    def strata(self) -> Ints:
        return self.y

    def _named(self, chances: Floats, threshold: float | None) -> Ints:
        """The likeliest class or, from ``threshold`` on, the positive one of two."""
        if threshold is None:
            return chances.argmax(1)
        if len(self.names) != 2 or not 0 <= threshold <= 1:
            raise InputError("A threshold needs two classes, and must be from 0 to 1.")
        return np.where(chances[:, self.positive] >= threshold, self.positive, 1 - self.positive)

    def ruled(self, answers: Answers, metric: str, threshold: float) -> Answers:
        if metric in _OF_RANKS:
            return answers
        return np.eye(2)[self._named(self.expected(answers), threshold)]

    def table(self, chances: Floats, threshold: float | None) -> pd.DataFrame:
        predicted = self._named(chances, threshold)
        return pd.DataFrame(
            {
                "predicted": np.array(self.names)[predicted],
                "confidence": chances[np.arange(len(chances)), predicted],
                **{f"p_{name}": chances[:, k] for k, name in enumerate(self.names)},
            }
        )

    def flaw(self, scores: Mapping[str, float], guessed: Mapping[str, float]) -> str:
        """A fair ranking can hide classes that are worse than a guess, such as all fraud.

        Finding a rare class may cost accuracy, so a gain in macro-F1 makes up for that.
        """
        accuracy, f1 = map(metrics.metric_named, _OF_CLASSES)
        own, guess = scores[accuracy.name], guessed[accuracy.name]
        if accuracy.lead(own, guess) > -0.01 or f1.lead(scores[f1.name], guessed[f1.name]) > 0:
            return ""
        return (
            "This model's classes are worse than always guessing the commonest (accuracy "
            f"{accuracy.write(own)} against {accuracy.write(guess)})"
        )

    def threshold(self, chances: Floats, cases: Ints) -> float | None:
        """That with the best F1 of the positive class or, if the other is rare, of that."""
        if len(self.names) != 2 or self.obstacle(cases):
            return None
        hits, chances = self.y[cases] == self.positive, chances[:, self.positive]
        if self.has_rare_class and self.sizes.argmax() == self.positive:
            return float(np.nextafter(-metrics.best_threshold(~hits, -chances), 1))
        return metrics.best_threshold(hits, chances)

    def rule(self, chances: Floats, cases: Ints) -> float | None:
        """A rare class is seldom the likelier. But a threshold that names it for all is none."""
        if not self.has_rare_class or self.config.metric in _OF_CLASSES:
            return None
        threshold = self.threshold(chances, cases)
        return threshold if np.ptp(self._named(chances, threshold)) else None

    def describe_rule(self, threshold: float) -> str:
        return (
            f"{self.names[self.positive]!r} is predicted from a probability of {threshold:.3g} "
            "on, and accuracy and macro-F1 follow that rule."
        )

    def obstacle(self, cases: Ints) -> str:
        first, *others = np.unique(self.y[cases])
        return "" if others else f"has only the class {self.names[first]!r}"

    def confusion(self, tested: Tested, threshold: float | None) -> pd.DataFrame:
        (logits, cases), classes = tested, pd.Index(self.names)
        predicted = self._named(self.expected(logits[cases]), threshold)
        counts = metrics.confusion(self.y[cases], predicted, len(classes))
        return pd.DataFrame(counts, classes.rename("label"), classes.rename("predicted"))

    def warnings(self, tested: Tested, threshold: float | None, stopped: bool) -> Iterator[str]:
        logits, cases = tested
        named = logits if threshold is None else self.ruled(logits, "accuracy", threshold)
        counts = np.bincount(named.argmax(1), minlength=1)
        top, rest = counts.argmax(), counts.sum() - counts.max()
        if rest <= np.sum(self.y[cases] != top) / 100 and not stopped:
            extent = "nearly all" if rest else "all"
            yield f"The model predicts {self.names[top]!r} for {extent} {self.unit}."
        yield from super().warnings(tested, threshold, stopped)
        absent = np.setdiff1d(range(len(self.names)), self.y[cases]).tolist()
        if len(cases) and absent:
            names = ", ".join(repr(self.names[k]) for k in absent[:5])
            yield (
                f"The test scores leave out {len(absent)} of the classes, which have too few "
                f"labels to test on: {names}."
            )
        if unlearnt := np.setdiff1d(self.y[cases], np.flatnonzero(self.sizes)).tolist():
            names = ", ".join(repr(self.names[k]) for k in unlearnt[:5])
            yield f"The training part lacks {names}, which the model can therefore never predict."


def _logits(chances: Floats) -> Floats:
    """They stay finite, even for a class that no training case has."""
    return np.log(chances.clip(1e-30)).astype(np.float32)
