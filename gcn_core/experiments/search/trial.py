"""One model of a search: how it is trained and scored. Nothing here reads a test label."""

import math
import time
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from gcn_core.experiments.significance import standard_error
from gcn_core.models import model_named
from gcn_core.settings.config import Config
from gcn_core.system.errors import CodeError, InputError
from gcn_core.tasks.splits import split_column
from gcn_core.tasks.task import Task
from gcn_core.training.loop import fit, fit_split
from gcn_core.training.run import Run, stored_folds
from gcn_core.training.run_file import Fold
from gcn_core.training.saved import restored
from gcn_core.training.setup import Setup
from gcn_core.training.threads import using_threads
from gcn_core.values.graph import Graph

FEW_CASES = 400
"""With fewer validation cases, accuracy has a standard error of over two points."""
SMALL_GRAPH = 100_000
"""Nodes and edges. On a larger graph, cross-validation would leave time for too few models."""
SPLITS = 4
NEIGHBOURING_EPOCHS = 10
STILL_IMPROVING = 0.7
"""A model whose best epoch lies past this share of its limit may gain from more."""


@dataclass(frozen=True, eq=False)
class Trial:
    family: str
    asked: Config
    config: Config
    """What was trained, and repeats it: with sampling if need be, or the epochs that time left."""
    val: float = math.nan
    error: float = math.nan
    """One standard error of ``val``, from the luck of the cases."""
    improving: bool = False
    seconds: float = 0.0
    cut: bool = False
    """Whether time ran out."""
    note: str = ""
    """Why it has no score."""
    folds: Sequence[Fold] = ()
    """Its weights. Only a trial that may still win keeps them."""

    @property
    def depth(self) -> int:
        """In hops, so 0 for a model that ignores the graph."""
        return model_named(self.config.model).hops(self.config)

    def run(self, graph: Graph) -> Run:
        with using_threads(1):
            run = restored(Setup.each_fold(graph, self.config), self.folds)
            _ = run.tested
        return run


@dataclass(frozen=True)
class Candidate:
    family: str
    asked: Config
    config: Config
    deadline: float = math.inf
    """In seconds of ``time.time``, which processes share."""

    def steps(self, graph: Graph) -> Generator[None, None, Trial]:
        started = time.perf_counter()
        try:
            trial = yield from self._train(graph, Trial(self.family, self.asked, self.config))
        except CodeError:
            raise
        except InputError as error:
            trial = Trial(self.family, self.asked, self.config, note=str(error))
        return replace(trial, seconds=time.perf_counter() - started)

    def _train(self, graph: Graph, trial: Trial) -> Generator[None, None, Trial]:
        run, whole = yield from self._until_deadline(fit(graph, self.config))
        runs, done = [run], len(run.epochs) - 1
        if not whole:
            # No step depends on the limit, so a cut run is the run of fewer epochs.
            if done < 1 or not can_be_cut(run.task):
                return replace(trial, cut=True)
            if run.setup.model.epochs(self.config) > done:
                trial = replace(trial, config=self.config.but(epochs=done), cut=True)
        for split in run.task.rotations(SPLITS - 1) if cross_validates(run.task) else ():
            setup = replace(run.setup, task=replace(run.task, split=split))
            other, whole = yield from self._until_deadline(fit_split(setup))
            if not whole:
                return replace(trial, cut=True)
            runs.append(other)
        if not run.predicts:
            return replace(trial, note=run.stopped)
        runs = [fold for one in runs for fold in one.folds]
        errors = [_error(one) for one in runs]
        limit = trial.config.epochs
        return replace(
            trial,
            val=_validated(runs),
            error=float(np.sqrt(np.mean(np.square(errors)) / len(runs))),
            improving=bool(np.median([one.epoch for one in runs]) > STILL_IMPROVING * limit),
            folds=stored_folds(run),
        )

    def _until_deadline(self, runs: Iterator[Run]) -> Generator[None, None, tuple[Run, bool]]:
        """The last run, and whether it is whole."""
        for run in runs:
            if time.time() > self.deadline:
                return run, False
            yield None
        return run, True


def has_few_cases(task: Task) -> bool:
    return task.labels_nodes and len(task.cases["val"]) < FEW_CASES


def cross_validates(task: Task) -> bool:
    """A split by date or by group is never rotated: that would mix what it keeps apart."""
    small = task.graph.num_nodes + task.graph.num_edges <= SMALL_GRAPH
    return has_few_cases(task) and small and not split_column(task.graph, task.config)


def can_be_cut(task: Task) -> bool:
    """Whether a trial is one training, and so has a result when time runs out."""
    return not (cross_validates(task) or task.pooled)


def _error(run: Run) -> float:
    """A bootstrap finds no error in a perfect score, however few the cases."""
    cases = run.task.cases["val"]
    return max(standard_error(run.task, run.answers, cases), min(2 / len(cases), 0.5))


def _validated(runs: Sequence[Run]) -> float:
    """The mean over splits, each at the epoch that is best on the others.

    The best of 200 noisy epochs is partly luck, and would favour the noisiest networks. With one
    split, the median of the epochs around the best one takes that out.
    """
    if len(runs) == 1:
        epochs, best = runs[0].epochs, runs[0].epoch
        reach = min(best // 10, NEIGHBOURING_EPOCHS)
        return float(np.median([one.val_score for one in epochs[best - reach : best + reach + 1]]))
    longest = max(len(run.epochs) for run in runs)
    curves = np.array(
        [np.pad(run.history["val_score"], (0, longest - len(run.epochs)), "edge") for run in runs]
    )
    curves = curves[np.isfinite(curves).all(axis=1)]  # A split may lack the rare class.
    if len(curves) < 2:
        return _validated(runs[:1])
    others = runs[0].task.selector.lead(curves.sum(axis=0) - curves, 0)
    return float(curves[np.arange(len(curves)), others.argmax(axis=1)].mean())
