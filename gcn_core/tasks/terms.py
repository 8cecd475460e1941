"""The plain values that a task takes and gives."""

from collections.abc import Collection, Sequence
from typing import Any, Literal, NamedTuple

from gcn_core.system.errors import InputError
from gcn_core.values.arrays import Floats, Ints

TRAIN, VAL, TEST = range(3)

Targets = tuple[Any, ...]
Output = Any
"""A tensor with a row for each node or, from a model of pairs that has no vectors, a scorer."""
Answers = Floats | Ints
"""One row a case: class logits, a pair's score and ranks, or a user's best items."""
Tested = tuple[Answers, Ints]
"""Answers, and the cases among them that were tested."""

Validated = Sequence[tuple[Any, Answers]]
"""The task and the answers of each fold."""
Tool = Literal[
    "diagnosis",
    "forecast",
    "reasons",
    "influence",
    "edge_noise",
    "ranked_list",
    "file_splits",
    "pairs",
]


class Rule(NamedTuple):
    """How answers become predictions."""

    threshold: float | None = None
    """The probability from which a class or a tag is named. None stands for the likeliest."""
    early_format: bool = False
    """As in formats 1 and 2: folds are averaged as logits, and new users get the popular items."""


class Request(NamedTuple):
    """How predictions are wanted. A task reads only its own ``options``."""

    threshold: float | None = None
    top: int | None = None
    of: str | None = None
    id: str | None = None

    def check(self, options: Collection[str], task: str) -> None:
        """Refuse what cannot act on the task of that name, or does not go together."""
        for name, value in self._asdict().items():
            if value is not None and name not in options:
                raise InputError(f"{name} has no effect with task={task}. Leave it out.")
        if self.top is not None and not 1 <= self.top <= 100_000:
            raise InputError(f"top must be from 1 to 100,000, not {self.top}.")
        if self.top is None and self.of is not None:
            raise InputError("of says what top ranks for, and needs that.")
        if self.top is not None and self.threshold is not None:
            raise InputError("A ranked list has no threshold. Give top or threshold.")


class Split(NamedTuple):
    """Every random choice behind a task, so that a saved run never has to draw them again."""

    parts: Ints
    """A position in ``PARTS`` for each node, graph, pair or interaction; −1 for none."""
    name: str
    negatives: Ints | None = None
    """For link prediction, the unlinked pairs that are scored."""


class Batch(NamedTuple):
    """One optimiser step. The output has a row for each of ``nodes``, or else for every node."""

    targets: Targets
    share: float = 1.0
    """How much of the epoch is done after it."""
    nodes: Ints | None = None
    """Those to sample neighbours around or, without sampling, sorted whole components."""


class Epoch(NamedTuple):
    """The model after one pass over the training data, judged without dropout."""

    train_loss: float
    val_loss: float
    train_score: float
    val_score: float
