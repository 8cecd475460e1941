"""What the loop and a ``Run`` ask of a model, be it a network or not."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gcn_core.measures.record import Recorded
from gcn_core.tasks.task import Task
from gcn_core.tasks.terms import Epoch, Output
from gcn_core.training.setup import Setup, Weights
from gcn_core.values.arrays import Floats


class Effects(NamedTuple):
    """How much lower one node's answer would be with some of the inputs set to 0."""

    columns: Floats
    """Shape (2, columns of the inputs): for the node's own value, and for all other nodes'."""
    nodes: Floats
    """For each node, over all of its inputs."""
    structure: float = 0.0
    """For a model that reads degrees and the like beside its inputs: were they typical."""
    summaries: Sequence[tuple[str, float, float]] = ()
    """For one that reads summaries in place of its inputs: each one's name, value and effect."""


class Learner(ABC):
    """One model in training. All its randomness comes from ``rng``.

    The static methods read a copy of its weights, and so never disturb training.
    """

    def __init__(self, setup: Setup, rng: np.random.Generator) -> None:
        self.setup, self.config, self.rng = setup, setup.config, rng

    @property
    def task(self) -> Task:
        assert self.setup.task is not None
        return self.setup.task

    def prepare(self) -> Iterator[object]:
        """Build what training reads, a piece at a time."""
        yield from ()

    def follow(self, weights: Weights) -> None:
        """Choose for itself as the model with these weights did, since nothing validates."""
        return

    @abstractmethod
    def train(self) -> Iterator[float]:
        """One pass over the training data. After each step it yields the share that is done."""

    def infer(self) -> Iterator[float]:
        """Work out what ``evaluate`` scores, yielding 1 wherever a caller may stop."""
        yield 1.0

    @abstractmethod
    def evaluate(self) -> Epoch: ...

    @abstractmethod
    def weights(self) -> Weights:
        """A copy that further training leaves alone."""

    @staticmethod
    @abstractmethod
    def restore(setup: Setup, arrays: Mapping[str, NDArray[Any]]) -> Weights:
        """From a saved run. Arrays that do not fit fail here, not at first use."""

    @staticmethod
    @abstractmethod
    def apply(setup: Setup, weights: Weights) -> Output:
        """The output for the setup's graph."""

    @staticmethod
    def chosen(setup: Setup, weights: Weights) -> str:
        """A sentence on what it chose for itself; or nothing."""
        return ""

    @staticmethod
    @abstractmethod
    def activations(setup: Setup, weights: Weights) -> tuple[int, Iterator[Floats]]:
        """How many learnt layers there are, and each in turn. The last is the output."""

    @staticmethod
    @abstractmethod
    def recorded(setup: Setup, weights: Weights) -> Iterator[Recorded]:
        """The measures of those layers."""

    @staticmethod
    @abstractmethod
    def effects(setup: Setup, weights: Weights, node: int, slope: Floats) -> Effects:
        """On ``slope`` times the node's output. Inputs that hardly reach it may be given 0."""
