"""What labelling nodes and labelling whole graphs share. Their ``Target`` does the rest."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from torch import Tensor

from gcn_core.loading.summary import per_example
from gcn_core.tasks.classes import Classes
from gcn_core.tasks.number import Number
from gcn_core.tasks.shortlist import Check, checked, likeliest
from gcn_core.tasks.tags import Tags
from gcn_core.tasks.target import Target
from gcn_core.tasks.task import Answers, Ask, Result, Task, Tested
from gcn_core.values.features import Floats, Ints
from gcn_core.values.graph import PARTS, Graph

TARGETS: dict[str, type[Target]] = {"classes": Classes, "number": Number, "tags": Tags}
INHERITED = (
    *("directed", "repeats", "negative_weights", "keep_nodes"),
    *("weight", "relation", "time", "text"),
)
"""Options of ``read`` that shape a graph, and so must be the same for new files."""
NO_LABELS = (
    "The graph has no labels. Give it a node table and name the label column (--label), or choose "
    "a task that needs none (--task link, or --task recommend for a log of users and items)."
)


@dataclass(frozen=True, eq=False)
class LabelTask(Task):
    options = frozenset({"threshold", "top", "of"})
    settings = frozenset({"class_weights", "metric", "batch_size", "edge_features", "directions"})

    def __post_init__(self) -> None:
        _ = self.target  # Labels that cannot be learnt are refused now.

    @staticmethod
    @abstractmethod
    def ids(graph: Graph) -> pd.Index:
        """The user's names for the cases of this or another graph."""

    @abstractmethod
    def logits(self, output: Tensor, graph: Graph) -> Answers:
        """One row for each of ``ids(graph)``, from the encoder's output on that graph."""

    def by_case(self, columns: Floats, graph: Graph) -> Floats:
        """Columns with a row for each node, as columns with a row for each case."""
        return columns

    def by_node(self, answers: Floats, graph: Graph) -> Floats:
        """An output whose ``logits`` are ``answers``."""
        return answers

    @cached_property
    def y(self) -> Ints:
        return per_example(self.graph, np.asarray(self.graph.y, np.int64))

    @cached_property
    def target(self) -> Target:
        graph = self.graph
        y = per_example(graph, graph.outcome.values) if graph.outcome else self.y
        return TARGETS[graph.label_kind](y, graph.label_names, self.cases, self.config, self.unit)

    @property
    def trivial(self) -> str:
        return self.target.guessed

    @property
    def classes(self) -> tuple[str, ...]:
        return self.graph.classes

    @property
    def positive(self) -> int:
        assert isinstance(self.target, Classes)
        return self.target.positive

    @property
    def outputs(self) -> int:
        return len(self.target.names)

    @property
    def metrics(self) -> Sequence[str]:
        return self.target.metrics

    @property
    def metric(self) -> str:
        return self.target.metric

    def answer(self, output: Tensor, parts: Sequence[str] = ()) -> Answers:
        return self.logits(output, self.graph)

    def score(self, answers: Answers, cases: Ints, metric: str | None = None) -> float:
        answers = answers[cases]
        if not (len(cases) and np.isfinite(answers).all()):
            return np.nan
        return self.target.score(answers, cases, metric or self.target.metric)

    def guess(self) -> Answers:
        return self.target.guess()

    def flaw(self, scores: Mapping[str, float], guessed: Mapping[str, float]) -> str:
        return self.target.flaw(scores, guessed)

    def table(self, result: Result, ask: Ask) -> pd.DataFrame:
        answers, tested = result.tested
        if ask.top:
            return likeliest(
                self.target, self.ids(self.graph), answers, self.candidates(result.tested), ask
            )
        split = np.array([*PARTS, ""])[self.split.parts]
        split[tested] = "test"
        table = self._named(self.graph, answers, ask)
        place = 2 + ("confidence" in table)
        table.insert(place, "label", per_example(self.graph, self.graph.labels()))
        table.insert(place + 1, "split", split)
        return table

    def candidates(self, tested: Tested) -> Ints:
        """What a ranked list is drawn from: the unlabelled cases, or else the test cases."""
        return np.flatnonzero(self.y < 0) if (self.y < 0).any() else tested[1]

    def check(self, tested: Tested, ask: Ask) -> Check:
        """What the test labels say of a ranked list."""
        pool, unit = len(self.candidates(tested)), self.unit
        among = f"The {pool:,} unlabelled {unit} are ranked."
        if (self.y >= 0).all():
            among = f"All {unit} are labelled, so the {pool:,} test {unit} are ranked."
        return checked(self.target, tested, ask, pool, among)

    def predict(self, outputs: Iterable[Tensor], graph: Graph, ask: Ask) -> pd.DataFrame:
        cases = np.arange(len(self.ids(graph)))  # It refuses the wrong kind of graph.
        answers = np.mean([self.logits(output, graph) for output in outputs], axis=0)
        if not ask.top:
            return self._named(graph, answers, ask)
        if graph.y is not None and (unknown := per_example(graph, graph.y) < 0).any():
            cases = cases[unknown]
        return likeliest(self.target, self.ids(graph), answers, cases, ask)

    def _named(self, graph: Graph, answers: Answers, ask: Ask) -> pd.DataFrame:
        table = self.target.table(answers, ask.threshold)
        table.insert(0, "id", self.ids(graph))
        return table

    def reading(self) -> dict[str, Any]:
        trained_with = self.graph.report.arguments
        options = {name: trained_with[name] for name in INHERITED if name in trained_with}
        if self.graph.weights is None:
            options["weight"] = ""
        # Labels are not needed, and a guessed one could take a feature column away.
        return options | {"task": self.config.task, "label": ""}

    @property
    def has_rare_class(self) -> bool:
        return self.target.has_rare_class

    def threshold(self, answers: Answers) -> float | None:
        return self.target.threshold(answers)

    def confusion(self, tested: Tested, threshold: float | None) -> pd.DataFrame:
        return self.target.confusion(tested, threshold)

    def notes(self) -> Iterator[str]:
        yield from super().notes()
        graph, config = self.graph, self.config
        if graph.times is not None and graph.split_ends is None and not config.edge_features:
            yield "The edges' times have no effect without --split-by or --edge-features."
        if config.directions == "apart" and not (graph.outgoing != graph.outgoing.T).nnz:
            yield "Every edge goes both ways, so there are no directions to keep apart."

    def warnings(self, result: Result) -> Iterator[str]:
        return self.target.warnings(result.tested, bool(result.stopped))

    def choices(self, inputs: str) -> str:
        for role in self.graph.report.roles:
            if role.option == "label" and role.column:
                return f"Label: the column {role.column!r} ({role.reason}). {inputs}"
        return inputs
