"""The models of lists that are worked out at once. Validation chooses among a few variants."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from gcn_core.measures.record import Recorded
from gcn_core.tasks.pairs.link import LinkTask
from gcn_core.tasks.pairs.measures import Measure
from gcn_core.tasks.pairs.recommend import RecommendTask
from gcn_core.tasks.pairs.recommenders import Filter, Log, Popular
from gcn_core.tasks.pairs.walks import STEPS, measures_within
from gcn_core.tasks.terms import TRAIN, VAL, Epoch
from gcn_core.training.learner import Effects, Learner
from gcn_core.training.setup import Setup, Weights
from gcn_core.values.arrays import Floats

WINDOWS = tuple(2.0**-k for k in range(1, 9))
"""As shares of the training interactions, the latest."""
SMOOTH_SHARES = (0.1, 0.3, 1.0, 3.0)


class OfPairs(Learner):
    """It has no vector for a node, and so no layer to look at."""

    @classmethod
    def restore(cls, setup: Setup, arrays: Mapping[str, NDArray[Any]]) -> Weights:
        cls.apply(setup, weights := dict(arrays))
        return weights

    @staticmethod
    def activations(setup: Setup, weights: Weights) -> tuple[int, Iterator[Floats]]:
        return 0, iter(())

    @staticmethod
    def recorded(setup: Setup, weights: Weights) -> Iterator[Recorded]:
        return iter(())

    @staticmethod
    def effects(setup: Setup, weights: Weights, node: int, slope: Floats) -> Effects:
        raise NotImplementedError  # A pair's reasons are its task's.


class Choice(OfPairs):
    def __init__(self, setup: Setup, rng: np.random.Generator) -> None:
        super().__init__(setup, rng)
        self.best, self.score = next(self.variants()), np.nan
        self.settled = False

    def follow(self, weights: Weights) -> None:
        self.best, self.settled = weights, True

    @abstractmethod
    def variants(self) -> Iterator[Weights]:
        """The plainest first, which wins a tie."""

    def train(self) -> Iterator[float]:
        task = self.task
        for weights in () if self.settled else self.variants():
            answers = task.answer(self.apply(self.setup, weights), ["val"])
            score = task.score(answers, task.cases["val"])
            if task.selector.merit(score) > task.selector.merit(self.score):
                self.best, self.score = weights, score
            yield 0.5

    def evaluate(self) -> Epoch:
        """There is no loss, and nothing is fitted that a training score could speak of."""
        return Epoch(0.0, 0.0, np.nan, self.score)

    def weights(self) -> Weights:
        return self.best


class Neighbours(Choice):
    def variants(self) -> Iterator[Weights]:
        usable = measures_within(self.config.depth, self.setup.graph.num_nodes)
        for name in sorted(usable, key=lambda name: name != "resource_allocation"):
            yield {"measure": np.array(list(STEPS).index(name))}

    @staticmethod
    def apply(setup: Setup, weights: Weights) -> Measure:
        links, name = cast(LinkTask, setup.task).training, list(STEPS)[int(weights["measure"])]
        return Measure(links, setup.graph, setup.config.depth, name)

    @staticmethod
    def chosen(setup: Setup, weights: Weights) -> str:
        name = list(STEPS)[int(weights["measure"])].replace("_", " ")
        return f"Validation chose the measure: {name}."


class Popularity(Choice):
    def variants(self) -> Iterator[Weights]:
        yield {"window": np.array(np.inf)}
        if (task := cast(RecommendTask, self.task)).timed:
            times = np.asarray(task.graph.times)[task.split.parts == TRAIN]
            for window in np.unique(np.quantile(times.max() - times, WINDOWS))[::-1]:
                yield {"window": np.array(window)}

    @staticmethod
    def apply(setup: Setup, weights: Weights) -> Popular:
        return Popular(float(weights["window"]))

    @staticmethod
    def chosen(setup: Setup, weights: Weights) -> str:
        if not cast(RecommendTask, setup.task).timed:
            return "The split is not by time, so all interactions count."
        if (window := float(weights["window"])) == np.inf:
            return "Validation chose to count all interactions, however old."
        dated = np.asarray(setup.graph.times).min() > 3e8  # As seconds, that is after 1979.
        span = f"{window / 86_400:,.3g} days" if dated else f"{window:,g} units of time"
        return f"Validation chose to count the last {span}."


def _trained(setup: Setup) -> Log:
    return cast(RecommendTask, setup.task).logs[VAL]


class ItemFilter(Choice):
    def follow(self, weights: Weights) -> None:
        super().follow(weights)
        if rank := weights["basis"].shape[1]:
            self.best = weights | {"basis": _trained(self.setup).singular_vectors(rank)}

    def variants(self) -> Iterator[Weights]:
        log = _trained(self.setup)
        yield {"basis": np.zeros((log.matrix.shape[1], 0), np.float32), "share": np.array(0.0)}
        basis = log.singular_vectors(self.config.hidden)
        for share in SMOOTH_SHARES:
            yield {"basis": basis, "share": np.array(share)}

    @staticmethod
    def apply(setup: Setup, weights: Weights) -> Filter:
        scaled = weights["basis"] * np.sqrt(np.float32(weights["share"]))
        return Filter(setup.config.depth, _trained(setup).smoothing(scaled))

    @staticmethod
    def chosen(setup: Setup, weights: Weights) -> str:
        return f"Validation gave the low-rank term a weight of {float(weights['share']):g}."
