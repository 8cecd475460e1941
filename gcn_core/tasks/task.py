"""What every task provides. Nothing outside this folder tests a task's name or class."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Protocol, Self

import numpy as np
import pandas as pd
from torch import Tensor

from gcn_core.models import model_named
from gcn_core.settings.config import Config
from gcn_core.settings.presets import for_same_data
from gcn_core.system.errors import InputError
from gcn_core.tasks.metrics import Metric, metric_named
from gcn_core.values.features import Floats, Ints
from gcn_core.values.graph import PARTS, Graph

TRAIN, VAL, TEST = range(3)

Targets = tuple[Any, ...]
Answers = Floats | Ints
"""One row a case: class logits, a pair's score, or a user's best items."""
Tested = tuple[Answers, Ints]
"""Answers, and the cases among them that were tested."""


class Result(Protocol):
    """What a task reads of a run. Each part is worked out only if it is read."""

    @property
    def output(self) -> Tensor: ...
    @property
    def tested(self) -> Tested: ...
    @property
    def stopped(self) -> str: ...


class Ask(NamedTuple):
    """How predictions are wanted. A task reads only its own ``options``."""

    threshold: float | None = None
    top: int | None = None
    of: str | None = None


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
    graph: Graph | None = None
    """The edges among ``nodes``, if they make up whole components."""


class Epoch(NamedTuple):
    """The model after one pass over the training data, judged without dropout."""

    train_loss: float
    val_loss: float
    train_score: float
    val_score: float


@dataclass(frozen=True, eq=False)
class Task(ABC):
    """One split of one graph. A *case* is what gets scored: a node, a graph, a pair or a user."""

    graph: Graph
    config: Config
    split: Split

    unit: ClassVar[str]
    """What the split divides, in the plural."""
    baseline: ClassVar[str] = "mlp"
    """The name of the model that ignores the graph."""
    options: ClassVar[frozenset[str]] = frozenset({"top"})
    """The fields of ``Ask`` that shape its predictions."""

    embeds: ClassVar[bool] = False
    """Whether it predicts edges, from embeddings of the nodes that it trained on."""
    pooled: ClassVar[bool] = False
    """Whether its cases are whole graphs."""
    labels_nodes: ClassVar[bool] = False
    """Whether its cases are nodes. Only then can edges be changed without changing the cases."""
    row_normalises: ClassVar[bool] = True
    """Whether ``feature_norm=auto`` may make each row sum to 1."""

    settings: ClassVar[frozenset[str]] = frozenset()
    """Of the settings that not every task has, those that act on this one."""
    overrides: ClassVar[frozenset[str]] = frozenset()
    """Settings of a model that this task leaves without effect."""
    unsuited: ClassVar[Mapping[str, tuple[str, ...]]] = {}
    """Values that settings cannot take."""
    default_model: ClassVar[str] = "gcn"
    recipe: ClassVar[Mapping[str, Any]] = {}
    """What it changes in every preset, where that applies."""
    least_depth: ClassVar[int] = 1
    depths: ClassVar[tuple[int, ...]]
    """Those of a sweep. Tasks whose runs cost more get fewer."""

    @classmethod
    @abstractmethod
    def splits(cls, graph: Graph, config: Config) -> list[Split]:
        """One split, or one a fold. Raises InputError if the graph does not suit the task."""

    @classmethod
    def of(cls, graph: Graph, config: Config) -> Self:
        return cls(graph, config, cls.splits(graph, config)[0])

    @classmethod
    def only_shows(cls, graph: Graph, config: Config) -> bool:
        """Whether there is nothing to train on, and yet untrained layers are worth showing."""
        return False

    @classmethod
    def baseline_config(cls, config: Config) -> Config:
        """The model to beat: two dense layers. More would fail to train, and flatter any graph."""
        if model_named(config.model).plain:
            return config.but(
                model="mlp", depth=2, skip="none", layer_norm="none", dense_head=False
            )
        return for_same_data("mlp", config).but(hidden=config.hidden)

    @property
    @abstractmethod
    def visible(self) -> str:
        """A sentence on what training could and could not see."""

    @property
    def message_graph(self) -> Graph:
        """All that the model may propagate over, or make features from."""
        return self.graph

    @property
    def later(self) -> Mapping[str, tuple[Ints, Graph]]:
        """With a split by date, the nodes of each later part and the graph that they see."""
        return {}

    @property
    def outputs(self) -> int:
        """The width of the encoder's output."""
        return self.config.hidden

    @cached_property
    def cases(self) -> dict[str, Ints]:
        return {part: np.flatnonzero(self.split.parts == code) for code, part in enumerate(PARTS)}

    @property
    @abstractmethod
    def metrics(self) -> Sequence[str]: ...

    @property
    def metric(self) -> str:
        """The score that selects epochs, depths and settings."""
        return self.metrics[0]

    @property
    def selector(self) -> Metric:
        """How ``metric`` is compared and written."""
        return metric_named(self.metric)

    @property
    def classifies_nodes(self) -> bool:
        """Whether the loss is the cross-entropy of some rows of the output."""
        return False

    @cached_property
    def targets(self) -> dict[str, Targets]:
        """Fixed targets on which the losses are reported. Test targets never become tensors."""
        return {part: self._targets(part) for part in ("train", "val")}

    @abstractmethod
    def _targets(self, part: str) -> Targets: ...

    def rotations(self, count: int) -> list[Split]:
        """Other splits of the training and validation cases, if the task has such."""
        return []

    def batches(self, rng: np.random.Generator) -> Iterator[Batch]:
        """The steps of one epoch."""
        yield Batch(self.targets["train"])

    def _shuffled(self, rows: Ints, rng: np.random.Generator) -> Iterator[tuple[Ints, float]]:
        """``rows`` in batches of nearly equal size, each with its ``Batch.share``."""
        count = -(-len(rows) // self.config.batch_size)
        for number, batch in enumerate(np.array_split(rng.permutation(rows), count), 1):
            yield batch, number / count

    @abstractmethod
    def loss(self, output: Tensor, targets: Targets) -> Tensor: ...

    def decays(self, blocks: int) -> list[float]:
        """The optimiser's weight decay on each block."""
        return model_named(self.config.model).decays(self.config, blocks)

    def penalty(self, first_layer: Tensor, targets: Targets) -> Tensor | float:
        """Regularisation that the optimiser's weight decay cannot express."""
        return 0.0

    @abstractmethod
    def answer(self, output: Tensor, parts: Sequence[str] = PARTS) -> Answers:
        """The model's answer to each case. Only those of ``parts`` need be filled in."""

    @abstractmethod
    def score(self, answers: Answers, cases: Ints, metric: str | None = None) -> float:
        """One score over ``cases``, which may repeat; NaN if there is none."""

    @property
    @abstractmethod
    def trivial(self) -> str:
        """The name of the heuristic that ignores the input altogether."""

    @abstractmethod
    def guess(self) -> Answers:
        """The answers of the ``trivial`` heuristic."""

    def heuristics(self) -> dict[str, Answers]:
        """The answers of baselines that need no training."""
        return {self.trivial: self.guess()}

    def flaw(self, scores: Mapping[str, float], guessed: Mapping[str, float]) -> str:
        """Why a model with these scores is of no use, whatever its lead in ``metric``; or nothing.

        ``guessed`` are the scores of the ``trivial`` heuristic.
        """
        return ""

    def breakdown(self, answers: Mapping[str, Sequence[Answers]]) -> pd.DataFrame | None:
        """Test scores by kind of case, from the answers of each model and each of its seeds."""
        return None

    def scores(self, answers: Answers, cases: Ints) -> dict[str, float]:
        return {metric: self.score(answers, cases, metric) for metric in self.metrics}

    def evaluate(self, output: Tensor) -> Epoch:
        answers = self.answer(output, ("train", "val"))
        return Epoch(
            *(self.loss(output, targets).item() for targets in self.targets.values()),
            *(self.score(answers, self.cases[part]) for part in self.targets),
        )

    @abstractmethod
    def table(self, result: Result, ask: Ask) -> pd.DataFrame:
        """Predictions for the graph that was trained on."""

    @abstractmethod
    def predict(self, outputs: Iterable[Tensor], graph: Graph, ask: Ask) -> pd.DataFrame:
        """Predictions for another graph, from each fold's output: its own if the task embeds."""

    @abstractmethod
    def reading(self) -> dict[str, Any]:
        """The arguments of ``read`` that suit files to ``predict`` for."""

    @property
    def has_rare_class(self) -> bool:
        """Whether taking the likelier class would seldom name the one that matters."""
        return False

    def threshold(self, answers: Answers) -> float | None:
        """The best threshold on validation data, if there is one to choose."""
        return None

    def confusion(self, tested: Tested, threshold: float | None) -> pd.DataFrame:
        raise InputError(f"task={self.config.task} has no classes to confuse.")

    def notes(self) -> Iterator[str]:
        """Settings that are valid for the task but cannot act on this graph."""
        if self.config.split != "auto" and self.graph.held_out is not None:
            yield f"With split={self.config.split}, the test edges are split like all the others."

    def warnings(self, result: Result) -> Iterator[str]:
        """What a reader of the test scores should know."""
        yield from ()

    def choices(self, inputs: str) -> str:
        """The sentence on the ``inputs``, with what else was chosen for the user."""
        return inputs

    def describe(self) -> str:
        counts = np.bincount(self.split.parts[self.split.parts >= 0], minlength=3)
        sizes = ", ".join(f"{count:,} {part}" for part, count in zip(PARTS, counts, strict=True))
        return f"Split of {self.unit}: {self.split.name} ({sizes})."
