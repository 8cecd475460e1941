"""What came of a trial."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from gcn_core.settings.config import Config
from gcn_core.tasks.task import Task
from gcn_core.tasks.terms import Answers
from gcn_core.training.run import Run
from gcn_core.training.saving.run_file import Fold
from gcn_core.training.saving.saved import restored
from gcn_core.training.saving.stored import stored_folds
from gcn_core.trials.rivals import ignores_graph
from gcn_core.trials.trial import Trial
from gcn_core.values.graph import Graph


@dataclass(frozen=True, eq=False)
class Result:
    """Plain values, which hold no graph and can travel between processes."""

    trial: Trial
    config: Config
    """What repeats it: with the decay that it chose, or the epochs that time left."""
    answers: Answers | None = None
    """With folds, each from the one that tests the case."""
    threshold: float | None = None
    val: float = math.nan
    fold_vals: Sequence[float] = ()
    val_loss: float = math.nan
    best_train: float = math.nan
    """The best training score of any epoch: whether the model *can* fit its labels."""
    untrained: bool = False
    stopped: str = ""
    """Why training broke off, or why there is no score."""
    measures: dict[str, float] = field(default_factory=dict)
    """What ``Trial.reports`` asked for."""
    seconds: float = 0.0
    cut: bool = False
    """Whether time ran out."""
    folds: Sequence[Fold] = ()
    """Its weights, for as long as somebody may want the model."""

    @classmethod
    def of(cls, run: Run, trial: Trial | None = None) -> Self:
        return cls(
            trial or Trial("", run.config),
            run.config,
            answers=run.tested[0],
            threshold=run.predictor.threshold,
            val=run.score("val"),
            fold_vals=[fold.epochs[fold.epoch].val_score for fold in run.folds],
            val_loss=run.epochs[run.epoch].val_loss,
            best_train=max((e.train_score for e in run.epochs), key=run.task.selector.merit),
            untrained=run.untrained,
            stopped=run.stopped,
            folds=stored_folds(run),
        )

    @property
    def name(self) -> str:
        return self.trial.name

    @property
    def depth(self) -> int:
        """0 for a model that ignores the graph."""
        return 0 if ignores_graph(self.config) else self.config.depth

    def run(self, graph: Graph) -> Run:
        return restored(self.trial.setups(graph, self.config), self.folds)

    def light(self) -> Self:
        """Without its weights, and without its answers unless a fold may choose them."""
        return replace(self, folds=(), answers=self.answers if len(self.fold_vals) > 1 else None)


def chosen_by_fold(task: Task, models: Sequence[Sequence[Result]]) -> list[Answers]:
    """For each seed, the answers if each fold takes the model that it validates best.

    Each fold's test cases validate another fold, so the best over all folds was chosen on them.
    ``models`` have a result for each seed, and the first of equals is taken.
    """
    vals = np.array([np.mean([one.fold_vals for one in seeds], axis=0) for seeds in models])
    chosen = [np.array(one.answers) for one in models[0]]
    for fold, scores in zip(task.folds, vals.T, strict=True):
        best, cases = int(np.argmax([*map(fold.selector.merit, scores)])), fold.cases["test"]
        for answers, one in zip(chosen, models[best], strict=True):
            answers[cases] = np.asarray(one.answers)[cases]
    return chosen
