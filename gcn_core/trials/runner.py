"""The way from a list of trials to their results."""

import time
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from typing import TypeVar

import numpy as np

from gcn_core.settings.config import Config
from gcn_core.training.loop import fit
from gcn_core.trials.result import Result
from gcn_core.trials.store import Store
from gcn_core.trials.trial import Trial
from gcn_core.trials.workers import HERE, Workers
from gcn_core.values.graph import Graph

T = TypeVar("T")


def run_trials(
    graph: Graph,
    trials: Sequence[Trial],
    store: Store | None = None,
    workers: Workers = HERE,
    side_by_side: int = 1,
) -> Iterator[tuple[Result, ...]]:
    """Yield the results so far, in the order of ``trials``, wherever a caller may stop."""
    found = {trial: _slim(store.get(graph, trial) if store else None) for trial in trials}
    pending = deque(trial for trial, result in found.items() if not result)

    def deal(elsewhere: bool) -> Trial | None:
        """Others work from the far end, so that no long trial is left for last."""
        return (pending.pop() if elsewhere else pending.popleft()) if pending else None

    yield (so_far := tuple(filter(None, found.values())))
    for result in workers.share(graph, deal, side_by_side) if pending else ():
        if result:
            found[result.trial] = _slim(result)
            if store:
                store.put(graph, result)
            so_far = tuple(filter(None, found.values()))
        yield so_far


def results_of(
    graph: Graph, trials: Sequence[Trial], meanwhile: T, store: Store | None = None
) -> Generator[T, None, tuple[Result, ...]]:
    """For an experiment that needs all results to go on, and yields ``meanwhile`` until then."""
    for results in run_trials(graph, trials, store):  # noqa: B007
        yield meanwhile
    return results


def _slim(result: Result | None) -> Result | None:
    return result.light() if result and result.trial.reports == "scores" else result


def seconds_for(graph: Graph, config: Config) -> float:
    """For one fold, from three real epochs, or a second of one. Early stopping shortens it."""
    clock: dict[float, float] = {}
    for run in fit(graph, config):
        if run.epochs:
            clock[run.trained] = now = time.perf_counter()
            if max(clock) >= 3 or (len(clock) > 2 and now - clock[0] > 1):
                break
    rates = np.diff([*clock.values()]) / np.diff([*clock])
    epoch = np.median(rates) if len(rates) else 0
    return float(epoch) * run.progress.total * (4 if config.choose_decay else 1)
