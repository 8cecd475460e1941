"""How one trial is carried out, wherever that is."""

import time
from collections.abc import Generator, Iterator, Sequence
from dataclasses import replace

import numpy as np

from gcn_core.system.errors import CodeError, InputError
from gcn_core.tasks.task import Task
from gcn_core.tasks.terms import Split
from gcn_core.training.explaining.tracing import last_smoothness
from gcn_core.training.loop import fit_split
from gcn_core.training.run import Run
from gcn_core.trials.result import Result
from gcn_core.trials.significance import bootstrap, standard_error
from gcn_core.trials.trial import Trial
from gcn_core.values.graph import PARTS, Graph

SMALL_GRAPH = 100_000
"""Nodes and edges. On a larger graph, cross-validation would leave time for too few models."""
SPLITS = 4
NEIGHBOURING_EPOCHS = 10
FEW_ANSWERS = 100_000
"""A sweep stores so many with its scores, so that a diagnosis can reuse them."""


def conduct(trial: Trial, graph: Graph) -> Generator[None, None, Result]:
    """Yield wherever the caller may stop."""
    started = time.perf_counter()
    if trial.reports == "estimate":
        result = yield from _estimated(trial, graph)
    else:
        run, whole = yield from _until(trial.deadline, trial.fit(graph))
        if not whole and trial.refit is None:
            return Result(trial, trial.settings, cut=True)
        result = Result.of(run, trial)
        if trial.reports == "scores":
            scores = {part: run.score(part) for part in PARTS}
            measures = scores | last_smoothness(run.setup, run.weights) | {"epoch": run.epoch}
            kept = result if run.answers.size <= FEW_ANSWERS else result.light()
            result = replace(kept, measures=measures, folds=())
    return replace(result, seconds=time.perf_counter() - started)


def rotations(task: Task) -> list[Split]:
    """The further splits that an estimate takes in."""
    small = task.graph.num_nodes + task.graph.num_edges <= SMALL_GRAPH
    return task.rotations(SPLITS - 1) if task.has_few_cases and small else []


def can_be_cut(task: Task) -> bool:
    """Whether an estimate is one training, and so has a result when time runs out."""
    return len(task.folds) == 1 and not rotations(task)


def _until(deadline: float, runs: Iterator[Run]) -> Generator[None, None, tuple[Run, bool]]:
    """The last run, and whether it is whole."""
    for run in runs:
        if time.time() > deadline:
            return run, False
        yield None
    return run, True


def _estimated(trial: Trial, graph: Graph) -> Generator[None, None, Result]:
    """Nothing here reads a test label. A model that cannot be trained is only passed over."""
    failed = Result(trial, trial.settings)
    try:
        run, whole = yield from _until(trial.deadline, trial.fit(graph))
    except CodeError:
        raise
    except InputError as error:
        return replace(failed, stopped=str(error))
    runs, done, config = list(run.folds), len(run.epochs) - 1, trial.settings
    if not whole:  # No step depends on the limit, so a cut run is the run of fewer epochs.
        if done < 1 or not can_be_cut(run.task):
            return replace(failed, cut=True)
        if run.setup.model.epochs(config) > done:
            config = config.but(epochs=done)
    for split in rotations(run.task):
        setup = replace(run.setup, task=replace(run.task, split=split))
        other, whole = yield from _until(trial.deadline, fit_split(setup))
        if not whole:
            return replace(failed, cut=True)
        runs.append(other)
    if not run.predicts:
        return replace(failed, stopped=run.stopped)
    measures = {
        "error": float(np.sqrt(np.mean([_error(one) ** 2 for one in runs]) / len(runs))),
        "epoch": float(np.median([one.epoch for one in runs])),
    }
    return replace(
        Result.of(run, trial),
        config=config,
        val=_validated(runs),
        fold_vals=[_validated([fold]) for fold in run.folds],
        measures=measures,
        cut=config != trial.settings,
    )


def _error(run: Run) -> float:
    """A bootstrap finds no error in a perfect score, however few the cases."""
    cases = run.task.cases["val"]
    error = standard_error(bootstrap(run.task, [run.answers], cases))
    return max(error, min(2 / len(cases), 0.5))


def _validated(runs: Sequence[Run]) -> float:
    """The mean over splits, each at the epoch that is best on the others.

    The best of 200 noisy epochs is partly luck, and would favour the noisiest networks. With one
    split, the median of the epochs around the best one takes that out.
    """
    if runs[0].setup.epoch_metric != runs[0].task.metric:
        return runs[0].score("val")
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
