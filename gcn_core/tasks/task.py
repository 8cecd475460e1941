"""What every task provides. Nothing outside this folder tests a task's name or class."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Literal, Protocol, Self

import numpy as np
import pandas as pd
from torch import Tensor

from gcn_core.models import model_named
from gcn_core.settings.config import Config
from gcn_core.settings.presets import for_same_data
from gcn_core.system.errors import InputError
from gcn_core.tasks.metrics import Metric, metric_named
from gcn_core.tasks.terms import (
    VAL,
    Answers,
    Batch,
    Epoch,
    Output,
    Request,
    Rule,
    Split,
    Targets,
    Tested,
    Tool,
    Validated,
)
from gcn_core.values.arrays import Floats, Ints
from gcn_core.values.graph import PARTS, Graph


class Answering(Protocol):
    """What a task reads of a ``Predictor``. Each part is worked out only if it is read."""

    @property
    def output(self) -> Output: ...
    @property
    def rule(self) -> Rule: ...
    @property
    def task(self) -> "Task": ...
    @property
    def tested(self) -> Tested: ...
    @property
    def threshold(self) -> float | None: ...
    def expected(self, graph: Graph | None = None) -> Floats: ...
    def covering(self, expected: Floats) -> pd.DataFrame: ...


@dataclass(frozen=True, eq=False)
class Task(ABC):
    """One split of one graph. A *case* is what gets scored: a node, a graph, a pair or a user."""

    graph: Graph
    config: Config
    split: Split

    unit: ClassVar[str]
    """What the split divides, in the plural."""
    options: ClassVar[frozenset[str]] = frozenset({"top"})
    """The fields of ``Request`` that shape its predictions."""
    offers: ClassVar[frozenset[Tool]] = frozenset()
    """The tools that can be used on it."""
    baseline: ClassVar[str] = "mlp"
    """The name of the rival that ``baseline_config`` gives."""
    output_kind: ClassVar[str] = "logits"
    """What the encoder's output is called among the layers."""
    embedding_layer: ClassVar[int] = -2
    """The layer that users take away, counted from the end."""
    reading: ClassVar[Mapping[str, Any]] = {}
    """How new files are read otherwise than those of training."""
    row_normalises: ClassVar[bool] = True
    """Whether ``feature_norm=auto`` may make each row sum to 1."""
    learns_ids: ClassVar[bool] = False
    """Whether each node has a vector of its own, beside any features."""
    quick_metric: ClassVar[str] = ""
    """What picks a network's epoch, where ``metric`` would take too long."""
    depths: ClassVar[tuple[int, ...]]
    """Those of a sweep. Tasks whose runs cost more get fewer."""

    @classmethod
    @abstractmethod
    def splits(cls, graph: Graph, config: Config) -> list[Split]:
        """One split, or one a fold. Raises InputError if the graph does not suit the task."""

    @classmethod
    def of(cls, graph: Graph, config: Config) -> Self:
        return cls(graph, config, cls.splits(graph, config)[0])

    @property
    def folds(self) -> Sequence[Self]:
        """The same task on each of its splits. A run's scores are on the scale of the last."""
        return [self]

    @classmethod
    def can_learn(cls, graph: Graph) -> bool:
        """Whether the graph holds anything to train on."""
        return True

    @classmethod
    def without_answers(cls, graph: Graph, config: Config) -> Graph:
        """The whole graph, less any edges that are to be predicted."""
        return graph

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

    def rivals(self) -> dict[str, Config]:
        """The models to set beside any other, by name. Those without hops ignore the graph."""
        return {self.baseline: self.baseline_config(self.config)}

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

    @property
    def own_vectors(self) -> int:
        """How many rows the output has beyond the nodes', which are learnt as they stand."""
        return 0

    @cached_property
    def cases(self) -> dict[str, Ints]:
        return {part: np.flatnonzero(self.split.parts == code) for code, part in enumerate(PARTS)}

    @property
    @abstractmethod
    def metrics(self) -> Sequence[str]: ...

    def metrics_of(self, part: str) -> Sequence[str]:
        return self.metrics

    @property
    def metric(self) -> str:
        """The score that selects epochs, depths and settings."""
        return self.metrics[0]

    @property
    def selector(self) -> Metric:
        """How ``metric`` is compared and written."""
        return metric_named(self.metric)

    @property
    def row_loss(self) -> Literal["cross_entropy", "other", "bpr"] | None:
        """The loss, if kernels can train it: BPR, or one of fixed rows of the output."""
        return None

    @cached_property
    def targets(self) -> dict[str, Targets]:
        """Fixed targets on which the losses are reported. Test targets never become tensors."""
        return {part: self._targets(part) for part in ("train", "val")}

    @abstractmethod
    def _targets(self, part: str) -> Targets: ...

    @property
    def has_few_cases(self) -> bool:
        """Whether a validation score is too rough to rank models by."""
        return False

    def rotations(self, count: int) -> list[Split]:
        """Other splits of the training and validation cases, if they may be mixed."""
        return []

    @abstractmethod
    def refits(self) -> list[Self]:
        """The trainings of a final model, which between them learn from everything."""

    @property
    def validates(self) -> bool:
        return bool((self.split.parts == VAL).any())

    def with_split(self, split: Split) -> Self:
        """One of ``refits``, from its saved split."""
        return type(self)(self.graph, self.config, split)

    def thinned(self) -> Self:
        """With at most as many training and validation cases as a quick rival needs."""
        return self

    def batches(self, rng: np.random.Generator) -> Iterator[Batch]:
        """The steps of one epoch."""
        yield Batch(self.targets["train"])

    def _shuffled(self, rows: Ints, rng: np.random.Generator) -> Iterator[tuple[Ints, float]]:
        """``rows`` in batches of nearly equal size, each with its ``Batch.share``."""
        count = math.ceil(len(rows) / self.config.batch_size)
        for number, batch in enumerate(np.array_split(rng.permutation(rows), count), 1):
            yield batch, number / count

    @abstractmethod
    def loss(self, output: Tensor, targets: Targets) -> Tensor: ...

    def decays(self, blocks: int) -> list[float]:
        """The optimiser's weight decay on each block."""
        return model_named(self.config.model).decays(self.config, blocks)

    def penalty(self, first_layer: Tensor, output: Tensor, targets: Targets) -> Tensor | float:
        """Regularisation that the optimiser's weight decay cannot express."""
        return 0.0

    @abstractmethod
    def answer(self, output: Output, parts: Sequence[str] = PARTS) -> Answers:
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

    def ruled(self, answers: Answers, metric: str, threshold: float | None) -> Answers:
        """What ``metric`` has to score, if a class is named from ``threshold`` on."""
        return answers

    def scores(self, tested: Tested, threshold: float | None = None) -> dict[str, float]:
        answers, cases = tested
        return {m: self.score(self.ruled(answers, m, threshold), cases, m) for m in self.metrics}

    def rescaled(self, answers: Answers, fold: Self) -> Answers:
        """The answers of another fold, on the scale of this one."""
        return answers

    def obstacle(self, cases: Ints) -> str:
        """Why scores on these cases cannot tell models apart, after "the part"; or nothing."""
        return "" if len(cases) else "is empty"

    @cached_property
    def cannot_choose(self) -> str:
        """Why the validation part cannot choose between models; empty if it can."""
        if why := self.obstacle(np.concatenate([fold.cases["val"] for fold in self.folds])):
            return (
                f"The validation part {why}, so it cannot tell a good model from a useless one. "
                f"The split is {self.split.name}: choose another, or add {self.unit}."
            )
        return ""

    def to_choose(self) -> Self:
        """For work that chooses between models, and would crown any of them."""
        if self.cannot_choose:
            raise InputError(self.cannot_choose)
        return self

    def evaluate(self, output: Tensor) -> Epoch:
        return self.judged(output, self.answer(output, ("train", "val")))

    def judged(self, output: Tensor, answers: Answers) -> Epoch:
        return Epoch(
            *(self.loss(output, targets).item() for targets in self.targets.values()),
            *(self.score(answers, self.cases[part]) for part in self.targets),
        )

    @abstractmethod
    def table(self, predictor: Answering, request: Request) -> pd.DataFrame:
        """Predictions for the graph that was trained on."""

    @abstractmethod
    def predict(self, predictor: Answering, graph: Graph, request: Request) -> pd.DataFrame:
        """Predictions for another graph."""

    def threshold(self, folds: Validated) -> float | None:
        """The probability from which a class or a tag is best named, on validation data."""
        return None

    def rule(self, folds: Validated) -> float | None:
        """``threshold``, where naming the likeliest class would fail."""
        return None

    def describe_rule(self, threshold: float | None) -> str:
        return ""

    def confusion(self, tested: Tested, threshold: float | None) -> pd.DataFrame:
        raise InputError(f"task={self.config.task} has no classes to confuse.")

    def notes(self) -> Iterator[str]:
        """Settings that are valid for the task but cannot act on this graph."""
        if self.config.split != "auto" and self.graph.held_out is not None:
            yield f"With split={self.config.split}, the test edges are split like all the others."

    def warnings(self, predictor: Answering, stopped: bool) -> Iterator[str]:
        """What a reader of the test scores should know."""
        if self.cannot_choose:
            yield self.cannot_choose

    def choices(self, inputs: str) -> str:
        """The sentence on the ``inputs``, with what else was chosen for the user."""
        return inputs

    def describe(self) -> str:
        counts = np.bincount(self.split.parts[self.split.parts >= 0], minlength=3)
        sizes = ", ".join(f"{count:,} {part}" for part, count in zip(PARTS, counts, strict=True))
        return f"Split of {self.unit}: {self.split.name} ({sizes})."
