"""The way from a list of trials to their results."""

from collections import deque
from collections.abc import Generator, Iterator, Sequence
from typing import TypeVar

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
    found = {trial: store.get(graph, trial) if store else None for trial in trials}
    pending = deque(trial for trial, result in found.items() if not result)

    def deal(elsewhere: bool) -> Trial | None:
        """Others work from the far end, so that no long trial is left for last."""
        return (pending.pop() if elsewhere else pending.popleft()) if pending else None

    yield (so_far := tuple(filter(None, found.values())))
    for result in workers.share(graph, deal, side_by_side) if pending else ():
        if result:
            found[result.trial] = result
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
