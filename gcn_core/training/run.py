"""A model's training so far. Scores, measures and predictions are worked out when first read."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self, cast
from warnings import warn

import pandas as pd
import torch

from gcn_core.settings.config import Config, applies
from gcn_core.system.archive import PathLike, replacing
from gcn_core.system.errors import InputError
from gcn_core.system.shown import Shown
from gcn_core.tasks import task_named
from gcn_core.tasks.labels import NO_LABELS
from gcn_core.tasks.task import Task
from gcn_core.tasks.terms import Answers, Epoch, Output, Request, Rule, Tested
from gcn_core.training.applying import new_data
from gcn_core.training.applying.adding import addition
from gcn_core.training.backends import learner_for
from gcn_core.training.explaining import tracing
from gcn_core.training.explaining.influence import influence
from gcn_core.training.explaining.of_run import reasons_of
from gcn_core.training.final import Final
from gcn_core.training.predictor import Member, Predictor, added_links, with_added
from gcn_core.training.saving import stored
from gcn_core.training.setup import Setup, Weights
from gcn_core.values.graph import Graph
from gcn_core.values.progress import Progress
from gcn_core.values.trace import Trace

UNTRAINED = (
    "This model is untrained: no epoch beat its starting weights on validation data, so those are "
    "used, and its predictions and reasons owe nothing to the labels."
)
UNTRAINED_BEFORE_FINAL = (
    "The evaluated model is untrained: no epoch beat its starting weights on validation data. The "
    "final model was trained anew, but nothing shows that it predicts better than a guess."
)


@dataclass(frozen=True, eq=False, repr=False)
class Run(Shown):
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
    rule: Rule | None = None
    chosen: Answers | None = None
    """This and ``rule`` are those of its ``Predictor``."""
    refitted: Final | None = None
    """If there is one, it gives the predictions and reasons. All else is of the evaluation."""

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

    @property
    def progress(self) -> Progress:
        return Progress(round(self.trained, 2), self.setup.model.epochs(self.config))

    def latest(self) -> Self:
        """The same run seen at its newest epoch rather than its best."""
        if self.latest_weights is self.weights:
            return self
        return replace(self, epoch=len(self.epochs) - 1, weights=self.latest_weights)

    @property
    def untrained(self) -> bool:
        """Whether no epoch beat the starting weights on validation data, so that those are used."""
        return not any(fold.epoch for fold in self.folds)

    @cached_property
    def _member(self) -> Member:
        return Member(self.setup, self.weights)

    @cached_property
    def predictor(self) -> Predictor:
        return Predictor(tuple(fold._member for fold in self.folds), self.rule, self.chosen)

    @property
    def answering(self) -> Predictor | Final:
        return self.refitted or self.predictor

    def final(self, coverage: float | None = None) -> "Run":
        """This run, with predictions by the same model trained on every label, link or row.

        Its probabilities are calibrated. With ``coverage``, such as 0.9, predictions gain a ``set``
        of classes, or ``low`` and ``high``, that holds the truth for that share of new cases.
        """
        from gcn_core.training.loop import finalised, finish  # The loop makes runs.

        return cast(Run, finish(finalised(self, coverage)))

    @property
    def output(self) -> Output:
        return self._member.output

    @property
    def answers(self) -> Answers:
        return self._member.answers

    @property
    def tested(self) -> Tested:
        return self.predictor.tested

    def score(self, part: str, metric: str | None = None) -> float:
        """One score; by default the one that selects, ``task.metric``."""
        return self.predictor.score(part, metric or self.task.metric)

    def scores(self, part: str) -> dict[str, float]:
        metrics = self.task.metrics_of(part) if self.setup.task else ()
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
        self.require_answers()
        return deque(influence(self.setup, self.weights, ids), maxlen=1)[0]

    def predictions(
        self,
        threshold: float | None = None,
        top: int | None = None,
        of: str | None = None,
        id: str | None = None,
    ) -> pd.DataFrame:
        """Each node's or graph's label; the ``top`` missing links or facts; or each user's items.

        With labels, ``top`` ranks the unlabelled cases instead, for the class or tag ``of``.
        ``threshold`` is the probability from which a tag, or the positive of two classes, is named;
        by default it is the run's own rule. ``id`` narrows a list to one node or user.
        """
        request = self._checked(Request(threshold, top, of, id))
        if top:
            self._warn_if_untrained()
        return self.answering.task.table(self.answering, request)

    def read(self, **arguments: Any) -> Graph:
        """``gcn_core.read`` for new files, with the roles, kinds and keys of training.

        With ``add=True`` they are only what is new, and ``predict`` joins them to the rest.
        """
        return new_data.read_like(self.task, **arguments)

    def predict(
        self,
        graph: Graph,
        threshold: float | None = None,
        top: int | None = None,
        of: str | None = None,
        id: str | None = None,
        add: bool = False,
    ) -> pd.DataFrame:
        """Labels for another graph's nodes or graphs; scores for its edges; lists for its users.

        Its columns are encoded as the training graph's were, with a warning where they differ.
        With ``add``, its rows and labels join those of training, and the new cases are answered.
        """
        graph, request = Graph.required(graph), self._checked(Request(threshold, top, of, id))
        self._warn_if_untrained()
        if add or graph.adds:
            graph = addition(self.task, graph)
        if graph.adds and "pairs" in self.task.offers:
            return added_links(with_added(self.answering.members[-1], graph), graph, request)
        return self.answering.task.predict(self.answering, graph, request)

    def explain(self, id: str, of: str | None = None, graph: Graph | None = None) -> pd.DataFrame:
        """The columns and the neighbours that moved one node's prediction most.

        It is for the class or tag ``of``, or else the likeliest, and in this or another ``graph``.
        For links and items, ``of`` is the other end; without it, the first few are explained.
        """
        reasons = reasons_of(self, graph)
        self._warn_if_untrained()
        return reasons.table(id, of)

    def require_answers(self) -> None:
        if not (self.task and self.predicts):
            raise InputError(f"The model's outputs overflow, so it cannot predict. {self.stopped}")

    def _warn_if_untrained(self) -> None:
        if self.untrained:
            warn(untrained_note(self), stacklevel=3)

    def _checked(self, request: Request) -> Request:
        """With the run's own threshold, if it names none."""
        self.require_answers()
        request.check(self.task.options, self.config.task)
        if request.threshold is None:
            return request._replace(threshold=self.answering.threshold)
        return request

    @property
    def threshold(self) -> float | None:
        """That of its rule; or else, for two classes, the one with the best validation F1."""
        if not self.predicts:
            return None
        own = self.answering.threshold
        return self.task.threshold(self.predictor.validated) if own is None else own

    def confusion(self, threshold: float | None = None) -> pd.DataFrame:
        """Counts of test cases, with the true class in rows and the predicted one in columns."""
        self._checked(Request(threshold))
        own = self.predictor.threshold if threshold is None else threshold
        return self.task.confusion(self.tested, own)

    @property
    def predicts(self) -> bool:
        """False for an unlabelled graph, and for a model that overflowed before its first step."""
        return bool(self.setup.task) and self.predictor.finite

    def describe(self) -> str:
        """The choices that ``auto`` settings came to."""
        reads = applies("inputs", vars(self.config))
        only = "the edges" if "pairs" in task_named(self.config.task).offers else "the labels"
        text = f"Inputs: {self.setup.inputs.describe() if reads else only}."
        if not self.setup.task:
            return text
        chosen = learner_for(self.setup).chosen(self.setup, self.weights)
        text = f"{self.task.choices(text)} {chosen}".strip()
        if self.earlier_folds:
            text += f" Scores cover all {len(self.folds)} folds; curves and layers show the last."
        if self.chosen is not None:
            text += " Each fold was tested with the settings that its own validation part chose."
        rule = self.task.describe_rule(self.predictor.threshold)
        final = self.refitted.describe() if self.refitted else ""
        return " ".join(filter(None, [text, self.task.describe(), rule, final]))

    @property
    def warnings(self) -> list[str]:
        found = [*dict.fromkeys(fold.stopped for fold in self.folds if fold.stopped)]
        found += self.setup.notes()
        if self.setup.task:
            found += self.task.warnings(self.predictor, bool(self.stopped))
            found += self.refitted.warnings() if self.refitted else ()
            if self.untrained:
                found.insert(1 if self.stopped else 0, untrained_note(self))
            elif idle := sum(not fold.epoch for fold in self.folds):
                found.append(f"In {idle} of the {len(self.folds)} folds the model is untrained.")
        return found

    def save(self, path: PathLike) -> None:
        """Write one file, whole or not at all, that ``open_run`` reads. It includes the graph."""
        with replacing(path) as file:
            stored.write_run(self, file)

    def __repr__(self) -> str:
        scores = "".join(f", test {name}={value:.3f}" for name, value in self.test.items())
        epoch = f"{self.epoch} (untrained)" if self.untrained else self.epoch
        model = f"{self.config.model}, depth={self.config.depth}"
        return f"Run({self.graph.name!r}, {model}, epoch={epoch}{scores})"


def answers_untrained(run: Run) -> bool:
    """Whether its predictions come from starting weights, and not from a final model."""
    return run.untrained and not run.refitted


def untrained_note(run: Run) -> str:
    return UNTRAINED_BEFORE_FINAL if run.refitted else UNTRAINED


def with_threshold(run: Run, threshold: float | None) -> Run:
    """A copy whose scores, predictions and final model follow a threshold, if one is given."""
    if threshold is None or run.threshold is None:
        return run
    rule = Rule(threshold)
    return replace(run, rule=rule, refitted=run.refitted and replace(run.refitted, rule=rule))
