"""A model's training so far. Scores, measures and predictions are worked out when first read."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import IO, Self
from warnings import warn

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from gcn_core.settings.config import Config
from gcn_core.system.archive import PathLike, replacing
from gcn_core.system.errors import InputError
from gcn_core.tasks.labels import NO_LABELS
from gcn_core.tasks.subgraphs import with_relations_of
from gcn_core.tasks.task import Answers, Ask, Epoch, Task, Tested
from gcn_core.training import mismatch, run_file, tracing
from gcn_core.training.backends import learner_for
from gcn_core.training.influence import influence
from gcn_core.training.reasons import Reasons
from gcn_core.training.setup import Setup, Weights
from gcn_core.values.features import FeatureSpec
from gcn_core.values.graph import PARTS, Graph
from gcn_core.values.trace import Trace


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    """Everything reports on ``epoch``, the one with the best validation score.

    With folds, scores and predictions cover all of them, and the rest describes the last.
    """

    setup: Setup
    epochs: tuple[Epoch, ...]
    epoch: int
    weights: Weights
    latest_weights: Weights
    stopped: str = ""
    """Why training broke off or could not start."""
    threads: int = field(default_factory=torch.get_num_threads)
    tuned: tuple[str, ...] = ()
    """The settings that a search chose. A fair baseline gets the same search."""
    earlier_folds: tuple["Run", ...] = ()
    under_way: float | None = None
    """In the middle of a slow epoch, the share of it that is done. The rest is as it was before."""

    @property
    def graph(self) -> Graph:
        return self.setup.graph

    @property
    def config(self) -> Config:
        return self.setup.config

    @property
    def task(self) -> Task:
        if self.setup.task is None:
            raise InputError(self.graph.refusal or NO_LABELS)
        return self.setup.task

    @property
    def folds(self) -> tuple["Run", ...]:
        return (*self.earlier_folds, self)

    @property
    def trained(self) -> float:
        """Epochs so far, with the share of one that is under way."""
        return max(len(self.epochs) - 1, 0) + (self.under_way or 0)

    def latest(self) -> Self:
        """The same run seen at its newest epoch rather than its best."""
        if self.latest_weights is self.weights:
            return self
        return replace(self, epoch=len(self.epochs) - 1, weights=self.latest_weights)

    @cached_property
    def output(self) -> Tensor:
        return learner_for(self.setup).apply(self.setup, self.weights)

    @cached_property
    def answers(self) -> Answers:
        return self.task.answer(self.output)

    @cached_property
    def tested(self) -> Tested:
        """Answers and test cases over all folds, each answer from the fold that tests it."""
        if not self.earlier_folds:
            return self.answers, self.task.cases["test"]
        answers = np.mean([fold.answers for fold in self.folds], axis=0)
        tests = [fold.task.cases["test"] for fold in self.folds]
        for fold, cases in zip(self.folds, tests, strict=True):
            answers[cases] = fold.answers[cases]
        return answers, np.concatenate(tests)

    def score(self, part: str, metric: str | None = None) -> float:
        """One score; by default the one that selects, ``task.metric``."""
        metric = metric or self.task.metric
        if part == "test":
            return self.task.score(*self.tested, metric)
        return float(
            np.mean([f.task.score(f.answers, f.task.cases[part], metric) for f in self.folds])
        )

    def scores(self, part: str) -> dict[str, float]:
        metrics = self.task.metrics if self.setup.task else ()
        return {metric: self.score(part, metric) for metric in metrics}

    @property
    def train(self) -> dict[str, float]:
        return self.scores("train")

    @property
    def val(self) -> dict[str, float]:
        return self.scores("val")

    @property
    def test(self) -> dict[str, float]:
        """The task's scores, such as ``accuracy``, ``roc_auc`` or ``recall@20``."""
        return self.scores("test")

    @property
    def history(self) -> pd.DataFrame:
        """Loss and the selecting score, on training and validation data, by epoch."""
        return pd.DataFrame(self.epochs, columns=Epoch._fields).rename_axis("epoch")

    @cached_property
    def trace(self) -> Trace:
        return tracing.trace(self.setup, self.weights, self.epoch)

    @property
    def layers(self) -> pd.DataFrame:
        """The measures of each layer, from the input features to the output."""
        return self.trace.layers.copy()

    def embeddings(self, layer: int | None = None) -> pd.DataFrame:
        """A layer's activations by ``id``. Layers count as in ``layers``: 0 is the input.

        The default is the last before the logits. For links and recommendation, and for a model
        without hidden layers, it is the output.
        """
        return tracing.embeddings(self.setup, self.weights, layer)

    def last_cosine(self) -> float:
        return tracing.last_smoothness(self.setup, self.weights)["mean_cosine"]

    def influence(self, ids: str | Sequence[str] | None = None) -> pd.DataFrame:
        """How much the outputs for ``ids``, or for a sample of nodes, depend on each distance.

        ``influence`` is the L1 norm of the Jacobian for the inputs of all ``nodes`` at a
        ``distance``, and ``share`` its part of the whole. Each is a mean over the ids.
        """
        self._ask(None, None)
        return deque(influence(self.setup, self.weights, ids), maxlen=1)[0]

    def predictions(
        self, threshold: float | None = None, top: int | None = None, of: str | None = None
    ) -> pd.DataFrame:
        """Each node's or graph's label; the ``top`` missing links; or each user's ``top`` items.

        With labels, ``top`` ranks the unlabelled cases instead, for the class or tag ``of``.
        ``threshold`` is the probability from which a tag, or the positive of two classes, is named.
        """
        return self.task.table(self, self._ask(threshold, top, of))

    def predict(
        self,
        graph: Graph,
        threshold: float | None = None,
        top: int | None = None,
        of: str | None = None,
    ) -> pd.DataFrame:
        """Labels for another graph's nodes or graphs; scores for its edges; lists for its users.

        Its columns are encoded as the training graph's were, with a warning where they differ.
        """
        graph, ask = Graph.required(graph), self._ask(threshold, top, of)
        if self.task.embeds:
            if graph.spec.width:
                warn("Only the ids of the new data are read, not its attributes.", stacklevel=2)
            return self.task.predict([self.output], graph, ask)
        setup = setup_for(self, graph)
        outputs = (learner_for(setup).apply(setup, fold.weights) for fold in self.folds)
        table = self.task.predict(outputs, setup.graph, ask)
        for difference in mismatch.differences(self.graph, graph, columns_read(self)):
            warn(difference, stacklevel=2)
        return table

    def explain(self, id: str, of: str | None = None, graph: Graph | None = None) -> pd.DataFrame:
        """The columns and the neighbours that moved one node's prediction most.

        It is for the class or tag ``of``, or else the likeliest, and in this or another ``graph``.
        """
        return reasons_of(self, graph).table(id, of)

    def _ask(self, threshold: float | None, top: int | None, of: str | None = None) -> Ask:
        ask = Ask(threshold, top, of)
        if not self.predicts:
            raise InputError(f"The model's outputs overflow, so it cannot predict. {self.stopped}")
        for name, value in ask._asdict().items():
            if value is not None and name not in self.task.options:
                raise InputError(
                    f"{name} has no effect with task={self.config.task}. Leave it out."
                )
        if top is not None and not 1 <= top <= 100_000:
            raise InputError(f"top must be from 1 to 100,000, not {top}.")
        if top is None and of is not None:
            raise InputError("of says what top ranks for, and needs that.")
        if top is not None and threshold is not None:
            raise InputError("A ranked list has no threshold. Give top or threshold.")
        return ask

    @property
    def threshold(self) -> float | None:
        """With two classes and one split, the positive one's best threshold on validation data."""
        task = self.task
        return task.threshold(self.answers) if self.predicts and len(self.folds) == 1 else None

    def confusion(self, threshold: float | None = None) -> pd.DataFrame:
        """Counts of test cases, with the true class in rows and the predicted one in columns."""
        self._ask(threshold, None)
        return self.task.confusion(self.tested, threshold)

    @property
    def predicts(self) -> bool:
        """False for an unlabelled graph, and for a model that overflowed before its first step."""
        return bool(self.setup.task) and all(f.output.isfinite().all() for f in self.folds)

    def describe(self) -> str:
        """The choices that ``auto`` settings came to."""
        inputs = self.setup.inputs.describe() if self.setup.model.reads_inputs else "the labels"
        text = f"Inputs: {inputs}."
        if not self.setup.task:
            return text
        text = self.task.choices(text)
        if self.earlier_folds:
            text += f" Scores cover all {len(self.folds)} folds; curves and layers show the last."
        return f"{text} {self.task.describe()}"

    @property
    def warnings(self) -> list[str]:
        found = [*{fold.stopped for fold in self.folds} - {""}, *self.setup.notes()]
        if self.setup.task:
            found += self.task.warnings(self)
        return found

    def save(self, path: PathLike) -> None:
        """Write one file, whole or not at all, that ``open_run`` reads. It includes the graph."""
        with replacing(path) as file:
            write_run(self, file)

    def __repr__(self) -> str:
        scores = "".join(f", test {name}={value:.3f}" for name, value in self.test.items())
        return (
            f"Run({self.graph.name!r}, {self.config.model}, depth={self.config.depth}, "
            f"epoch={self.epoch}{scores})"
        )


def setup_for(run: Run, graph: Graph) -> Setup:
    """The run's model on another graph."""
    mismatch.check_reading(run.graph, Graph.required(graph), columns_read(run))
    return run.setup.on(with_relations_of(run.graph, graph) if run.setup.model.typed else graph)


def reasons_of(run: Run, graph: Graph | None = None) -> Reasons:
    run._ask(None, None)
    return Reasons(run.setup if graph is None else setup_for(run, graph), run.weights)


def columns_read(run: Run) -> FeatureSpec:
    inputs = run.setup.inputs
    reads = inputs.source == "features" and run.setup.model.reads_inputs
    return inputs.spec if reads else FeatureSpec()


def write_run(run: Run, file: IO[bytes]) -> None:
    header = {
        "config": run.config.key,
        "metric": run.task.metric,
        "scores": {part: run.scores(part) for part in PARTS},
        "threads": run.threads,
        "tuned": run.tuned,
    }
    run_file.write(file, run_file.Contents(header, run.graph, run.setup.inputs, stored_folds(run)))


def stored_folds(run: Run) -> list[run_file.Fold]:
    """All that training added to the graph and the settings, as plain values."""

    def arrays(weights: Weights) -> Weights:
        return {name: np.asarray(array) for name, array in weights.items()}

    return [
        run_file.Fold(f.task.split, f.epochs, f.epoch, f.stopped, arrays(f.weights))
        for f in run.folds
    ]
