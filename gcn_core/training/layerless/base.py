"""What the learners without hidden layers share."""

from collections.abc import Iterator
from functools import cached_property
from typing import cast

import numpy as np
import torch

from gcn_core.measures.record import Recorded
from gcn_core.tasks.labels import LabelTask
from gcn_core.tasks.terms import Epoch
from gcn_core.training.learner import Learner
from gcn_core.training.setup import Setup, Weights
from gcn_core.values.arrays import Floats, Ints


class Layerless(Learner):
    """Its only learnt layer is the output, which ``train`` keeps up to date."""

    @property
    def task(self) -> LabelTask:
        return label_task(self.setup)

    @cached_property
    def output(self) -> Floats:
        """A row for each case. Only those of training and validation cases are read."""
        return np.tile(self.task.target.prior(), (len(self.task.y), 1))

    def evaluate(self) -> Epoch:
        return self.task.evaluate(torch.from_numpy(self.task.by_node(self.output, self.task.graph)))

    @classmethod
    def activations(cls, setup: Setup, weights: Weights) -> tuple[int, Iterator[Floats]]:
        def output() -> Iterator[Floats]:  # Only if it is read.
            yield cls.apply(setup, weights).numpy()

        return 1, output()

    @classmethod
    def recorded(cls, setup: Setup, weights: Weights) -> Iterator[Recorded]:
        yield setup.measured.record("output", "logits", cls.apply(setup, weights).numpy())


def label_task(setup: Setup) -> LabelTask:
    """The task that was learnt, even if the setup's graph is a new one."""
    return cast(LabelTask, setup.task or setup.learnt)  # These models suit no other.


def known_at(setup: Setup) -> Ints:
    """Where the task's ``known`` cases are in the setup's graph, by their ids; −1 if nowhere."""
    task = label_task(setup)
    if setup.graph.ids is task.graph.ids:
        return task.known
    return setup.graph.ids.get_indexer(task.graph.ids[task.known])
