"""The way from a list of trials to their results."""

import math
import time
from collections import deque
from collections.abc import Callable, Collection, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from typing import TypeVar

import numpy as np

from gcn_core.settings.config import Config
from gcn_core.settings.presets import search_base
from gcn_core.training import memory
from gcn_core.training.loop import fit
from gcn_core.trials.result import Result
from gcn_core.trials.store import Store
from gcn_core.trials.trial import Trial
from gcn_core.trials.workers import HERE, Endings, Workers
from gcn_core.values.graph import Graph

S = TypeVar("S")
T = TypeVar("T")
Results = tuple[Result, ...]


@dataclass
class Bench:
    """One set of workers and one clock, for lists of trials that may each depend on the last.

    Close it after use, to end its processes.
    """

    graph: Graph
    store: Store | None
    workers: Workers
    side_by_side: Callable[[], int]
    """Finding that out can take epochs, so it is asked only once a trial has to be trained."""
    deadline: float = math.inf
    cut: bool = False
    """Whether a trial was dropped for lack of time."""
    _pending: deque[Trial] = field(default_factory=deque)
    _endings: Endings | None = None

    def run(self, trials: Sequence[Trial], weighed: Collection[Trial] = ()) -> Iterator[Results]:
        """Yield the whole results so far, in order, wherever a caller may stop.

        The weights are kept only of the ``weighed``.
        """
        found = {trial: self._stored(trial, trial in weighed) for trial in trials}
        self._pending.extend(trial for trial, result in found.items() if not result)
        waiting = len(self._pending)
        yield (so_far := tuple(filter(None, found.values())))
        while waiting:
            if time.time() > self.deadline:
                self._pending.clear()
                self.cut = True
                return
            if not self._endings:
                self._endings = self.workers.share(self.graph, self._deal, self.side_by_side())
            if result := next(self._endings):
                waiting -= 1
                if result.cut:
                    self.cut = True
                else:
                    found[result.trial] = self._kept(result, result.trial in weighed)
                    so_far = tuple(filter(None, found.values()))
            yield so_far

    def close(self) -> None:
        if self._endings:
            self._endings.close()

    def _deal(self, elsewhere: bool) -> Trial | None:
        if not self._pending:
            return None
        # Others work from the far end, so that no long trial is left for last. Against the clock,
        # all start with the first trials, which matter most.
        from_the_end = elsewhere and self.deadline == math.inf
        trial = self._pending.pop() if from_the_end else self._pending.popleft()
        return replace(trial, deadline=self.deadline)

    def _kept(self, result: Result, weighed: bool) -> Result:
        result = result if weighed else replace(result, folds=())
        if self.store:
            self.store.put(self.graph, result)
        return _slim(result)

    def _stored(self, trial: Trial, weighed: bool) -> Result | None:
        """A trial that asks only for answers can also take those of a sweep or a search."""
        if not self.store:
            return None
        if trial.reports:
            found = self.store.get(self.graph, trial)
            return _slim(found) if found else None
        twins = [(self.store, trial)]
        if self.store.folder:  # Sweeps and searches are kept only on disk.
            searches = replace(self.store, topic=search_base(trial.config))
            twins.append((self.store, replace(trial, reports="scores")))
            twins.append((searches, replace(trial, reports="estimate")))
        for store, twin in twins:
            found = store.get(self.graph, twin)
            if found and found.answers is not None and (found.folds or not weighed):
                return replace(found, trial=trial)
        return None


def _slim(result: Result) -> Result:
    """A sweep has too many results to hold their answers."""
    return result.light() if result.trial.reports == "scores" else result


def run_trials(
    graph: Graph,
    trials: Sequence[Trial],
    store: Store | None = None,
    workers: Workers = HERE,
    side_by_side: int = 1,
    weighed: Collection[Trial] = (),
) -> Iterator[Results]:
    """``Bench.run`` for one list, without a deadline."""
    with closing(Bench(graph, store, workers, lambda: side_by_side)) as bench:
        yield from bench.run(trials, weighed)


def last_of(steps: Iterable[S], meanwhile: T) -> Generator[T, None, S]:
    """For an experiment that needs the last of ``steps`` to go on. It yields ``meanwhile``."""
    for step in steps:  # noqa: B007
        yield meanwhile
    return step


def how_many(
    graph: Graph, configs: Sequence[Config], workers: Workers, seconds: Callable[[], float]
) -> int:
    """How many to train at a time. The ``seconds`` of all are timed only if they have a say."""
    largest, device = max(memory.needed(graph, config) for config in configs), configs[0].device
    most = workers.count(math.inf, largest, device)
    if most == 1 or workers.scheduler is not None:
        return most
    return workers.count(seconds(), largest, device)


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
    trainings = 4 if config.choose_decay else 1  # About so many decays are tried.
    return float(epoch) * run.progress.total * trainings
