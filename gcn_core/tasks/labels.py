"""What labelling nodes and labelling whole graphs share. Their ``Target`` does the rest."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np
import pandas as pd
from torch import Tensor

from gcn_core.loading.summary import per_example
from gcn_core.settings.config import Config
from gcn_core.settings.presets import for_same_data
from gcn_core.tasks.classes import Classes
from gcn_core.tasks.number import Number
from gcn_core.tasks.shortlist import Check, checked, likeliest, with_keys
from gcn_core.tasks.splits import every_label, split_column
from gcn_core.tasks.subgraphs import after_training, at_training
from gcn_core.tasks.tags import Tags
from gcn_core.tasks.target import Target
from gcn_core.tasks.task import Answering, Task
from gcn_core.tasks.terms import TEST, TRAIN, VAL, Answers, Request, Split, Tested, Validated
from gcn_core.values.arrays import Floats, Ints, Matrix
from gcn_core.values.graph import PARTS, Graph, shared

TARGETS: dict[str, type[Target]] = {"classes": Classes, "number": Number, "tags": Tags}
MOST_CASES = 20_000
"""About the most cases that a quick rival trains on, or validates on. All test cases are scored."""
MOST_TREES = 1500
"""A round grows a tree for each class, so many classes get fewer rounds."""
FINAL_FOLDS = 5
GRAPHLESS_TREES, HISTORY = "trees_without_graph", "history"
NO_LABELS = (
    "The graph has no labels. Give it a node table and name the label column (--label), or choose "
    "a task that needs none (--task link, or --task recommend for a log of users and items)."
)


@dataclass(frozen=True, eq=False)
class LabelTask(Task):
    readable: Ints | None = None
    """The cases whose labels may be read, if those are more than the training cases."""

    options = frozenset({"threshold", "top", "of"})
    offers = frozenset({"diagnosis", "ranked_list", "file_splits"})
    # Labels are not needed, and a guessed one could take a feature column away.
    reading: ClassVar = {"label": ""}

    def __post_init__(self) -> None:
        _ = self.target  # Labels that cannot be learnt are refused now.

    @classmethod
    def can_learn(cls, graph: Graph) -> bool:
        return graph.y is not None

    @staticmethod
    @abstractmethod
    def ids(graph: Graph) -> pd.Index:
        """The user's names for the cases of this or another graph."""

    @abstractmethod
    def logits(self, output: Tensor, graph: Graph) -> Answers:
        """One row for each of ``ids(graph)``, from the encoder's output on that graph."""

    def case_inputs(self, x: Matrix) -> Matrix:
        """The inputs, with a row for each case."""
        return x

    def case_columns(self, blocks: Iterable[Floats], graph: Graph) -> Iterable[Floats]:
        """The columns that trees read of each case, from those of each node."""
        return blocks

    def nodes_of(self, cases: Ints) -> Ints:
        return cases

    @property
    def dated(self) -> bool:
        graph = self.graph
        timed = graph.node_times is not None or graph.plain
        return graph.split_ends is not None and timed and self.config.split == "auto"

    @property
    def message_graph(self) -> Graph:
        return at_training(self.graph) if self.dated else self.graph

    @cached_property
    def later(self) -> Mapping[str, tuple[Ints, Graph]]:
        if not self.dated:
            return {}
        validated, tested = after_training(self.graph)
        return {
            "val": (self.nodes_of(self.cases["val"]), validated),
            "test": (self.nodes_of(self.cases["test"]), tested),
            "unlabelled": (self.nodes_of(np.flatnonzero(self.split.parts < 0)), self.graph),
        }

    def rivals(self) -> dict[str, Config]:
        """The trees take fewer and larger steps than their preset, since a user is waiting."""
        rounds = int(np.clip(MOST_TREES // self.outputs, 5, 30))
        trees = for_same_data("trees", self.config).but(lr=0.3, epochs=rounds, patience=10, seed=0)
        found = super().rivals() | {GRAPHLESS_TREES: trees.but(depth=0), "trees": trees}
        return found | ({HISTORY: trees.but(summaries="history")} if self.graph.keyed else {})

    def thinned(self) -> Self:
        """Each class in proportion, so that a rare one keeps some."""
        parts, rng = self.split.parts.copy(), np.random.default_rng(0)
        for part in ("train", "val"):
            cases = rng.permutation(self.cases[part])
            classes = pd.Series(cases).groupby(self.target.strata[cases])
            kept = classes.cumcount() < classes.transform("size") * MOST_CASES / len(cases)
            parts[cases[~kept]] = -1
        return replace(self, split=self.split._replace(parts=parts), readable=self.known)

    def refits(self) -> list[Self]:
        """Groups must stay apart, and only the parts that there are keep them so."""
        splits = every_label(self.y, FINAL_FOLDS, self.config.split_seed)
        if split_column(self.graph, self.config) and not self.dated:
            parts = self.split.parts
            held = [part for part in (VAL, TEST) if (parts == part).any()]
            own = (np.select([self.y < 0, parts == part], [-1, VAL], TRAIN) for part in held)
            splits = [split._replace(parts=one) for split, one in zip(splits, own, strict=False)]
        return [self.with_split(split) for split in splits]

    def with_split(self, split: Split) -> Self:
        """With dates, training now goes on to the last."""

        def up_to_date() -> Graph:
            return replace(self.graph, split_ends=np.full(3, np.asarray(self.graph.split_ends)[-1]))

        graph = shared(self.graph, "up to date", (), up_to_date) if self.dated else self.graph
        return type(self)(graph, self.config, split)

    def knowing_all(self) -> Self:
        """For a trained model that reads labels, once no label is needed to judge it."""
        return replace(self, readable=np.flatnonzero(self.y >= 0))

    @property
    def known(self) -> Ints:
        """The cases whose labels a model may read."""
        return self.cases["train"] if self.readable is None else self.readable

    def count(self, graph: Graph) -> int:
        """How many of ``ids(graph)``, the first, are of the kind that has labels."""
        return graph.num_cases if graph.kinds else len(self.ids(graph))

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

    def ruled(self, answers: Answers, metric: str, threshold: float | None) -> Answers:
        return answers if threshold is None else self.target.ruled(answers, metric, threshold)

    def rescaled(self, answers: Answers, fold: Self) -> Answers:
        return self.target.rescaled(answers, fold.target)

    def obstacle(self, cases: Ints) -> str:
        return self.target.obstacle(cases) if len(cases) else "has no labels"

    def guess(self) -> Answers:
        return self.target.guess()

    def flaw(self, scores: Mapping[str, float], guessed: Mapping[str, float]) -> str:
        return self.target.flaw(scores, guessed)

    def table(self, predictor: Answering, request: Request) -> pd.DataFrame:
        expected, tested = predictor.expected(), predictor.tested[1]
        if request.top:
            cases = self.candidates(predictor.tested)
            return self._ranked(self.graph, expected, predictor, cases, request)
        split = np.array([*PARTS, ""])[self.split.parts]
        split[tested] = "test"
        table = self._named(self.graph, expected, predictor, request.threshold)
        # The truth follows the id, the prediction, and what tells how sure that is.
        place = 2 + len({"confidence", "set", "low", "high"} & {*table.columns[:4]})
        table.insert(place, "label", per_example(self.graph, self.graph.labels())[: len(table)])
        table.insert(place + 1, "split", split[: len(table)])
        return table

    def candidates(self, tested: Tested) -> Ints:
        """What a ranked list is drawn from: the unlabelled cases, or else the test cases."""
        return self._unlabelled if len(self._unlabelled) else tested[1]

    @property
    def _unlabelled(self) -> Ints:
        return np.flatnonzero(self.y[: self.count(self.graph)] < 0)

    def check(self, tested: Tested, request: Request, untrained: bool) -> Check:
        """What the test labels say of a ranked list."""
        pool, unit = len(self.candidates(tested)), self.unit
        among = f"The {pool:,} unlabelled {unit} are ranked."
        if not len(self._unlabelled):
            among = f"All {unit} are labelled, so the {pool:,} test {unit} are ranked."
        if untrained:
            among += " The model is untrained, so the list owes nothing to the labels."
        return checked(self.target, tested, request, pool, among)

    def predict(self, predictor: Answering, graph: Graph, request: Request) -> pd.DataFrame:
        cases = np.arange(self.count(graph))  # It refuses the wrong kind of graph.
        expected = predictor.expected(graph)
        if not request.top:
            return self._named(graph, expected, predictor, request.threshold)
        if graph.y is not None and (unknown := per_example(graph, graph.y)[cases] < 0).any():
            cases = cases[unknown]
        return self._ranked(graph, expected, predictor, cases, request)

    def _ranked(
        self, graph: Graph, expected: Floats, predictor: Answering, cases: Ints, request: Request
    ) -> pd.DataFrame:
        ids = self.ids(graph)[cases]
        ranked = likeliest(self.target, ids, expected[cases], predictor.covering, request)
        return with_keys(ranked, graph)

    def _named(
        self, graph: Graph, expected: Floats, predictor: Answering, threshold: float | None
    ) -> pd.DataFrame:
        expected = expected[: self.count(graph)]
        table = self.target.table(expected, threshold)
        first = 2 if "confidence" in table else 1
        for place, (name, column) in enumerate(predictor.covering(expected).items(), first):
            table.insert(place, name, column)
        table.insert(0, "id", self.ids(graph)[: len(table)])
        return with_keys(table, graph)

    def threshold(self, folds: Validated) -> float | None:
        return self.target.threshold(*_validated(folds))

    def rule(self, folds: Validated) -> float | None:
        return self.target.rule(*_validated(folds))

    def describe_rule(self, threshold: float | None) -> str:
        return "" if threshold is None else self.target.describe_rule(threshold)

    def confusion(self, tested: Tested, threshold: float | None) -> pd.DataFrame:
        return self.target.confusion(tested, threshold)

    def notes(self) -> Iterator[str]:
        yield from super().notes()
        graph, config = self.graph, self.config
        timed = graph.times is not None and not graph.keyed
        if timed and graph.split_ends is None and not config.edge_features:
            yield "The edges' times have no effect without --split-by or --edge-features."
        if config.directions == "apart" and not (graph.outgoing != graph.outgoing.T).nnz:
            yield "Every edge goes both ways, so there are no directions to keep apart."

    def warnings(self, predictor: Answering, stopped: bool) -> Iterator[str]:
        yield from self.target.warnings(predictor.tested, predictor.threshold, stopped)
        yield from super().warnings(predictor, stopped)
        graph, sizes = self.graph, [len(cases) for cases in self.cases.values()]
        if graph.schema.dates and (graph.split is None or self.config.split != "auto"):
            yield graph.schema.undated_split
        if (column := split_column(graph, self.config)) and max(sizes[1:]) > sizes[0]:
            yield (
                f"Only {sizes[0] / sum(sizes):.0%} of the labelled {self.unit} train, because "
                f"many share one value of {column!r}. A finer column would split them more evenly."
            )

    def choices(self, inputs: str) -> str:
        for role in self.graph.report.roles:
            if role.option == "label" and role.column:
                return f"Label: the column {role.column!r} ({role.reason}). {inputs}"
        return inputs


def _validated(folds: Validated) -> tuple[Floats, Ints]:
    """What is expected of the validation cases of all folds, and those cases."""
    expected = [task.target.expected(answers[task.cases["val"]]) for task, answers in folds]
    return np.concatenate(expected), np.concatenate([task.cases["val"] for task, _ in folds])
