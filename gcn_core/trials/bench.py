"""For an experiment whose next trials depend on the last: one set of workers, and one clock."""

import math
import time
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace

from gcn_core.settings.presets import search_base
from gcn_core.trials.result import Result
from gcn_core.trials.store import Store
from gcn_core.trials.trial import Trial
from gcn_core.trials.workers import Workers
from gcn_core.values.graph import Graph


class Bench:
    """Close it after use, to end its processes."""

    def __init__(
        self,
        graph: Graph,
        store: Store | None,
        workers: Workers,
        side_by_side: int,
        deadline: float = math.inf,
    ) -> None:
        self.graph, self.store, self.deadline = graph, store, deadline
        self.cut = False
        """Whether a trial was dropped for lack of time."""
        self._pending: deque[Trial] = deque()
        self._endings = workers.share(graph, self._deal, side_by_side)

    def run(self, trials: Sequence[Trial], weighed: Sequence[Trial] = ()) -> Iterator[list[Result]]:
        """Yield the whole results so far, in order. Only the ``weighed`` keep their weights."""
        found = {trial: self._stored(trial, trial in weighed) for trial in trials}
        self._pending.extend(trial for trial, result in found.items() if not result)
        waiting = len(self._pending)
        yield (so_far := list(filter(None, found.values())))
        while waiting:
            if time.time() > self.deadline:
                self._pending.clear()
                self.cut = True
                return
            if result := next(self._endings):
                waiting, self.cut = waiting - 1, self.cut or result.cut
                if not result.cut:
                    found[result.trial] = self._kept(result, result.trial in weighed)
                    so_far = list(filter(None, found.values()))
            yield so_far

    def close(self) -> None:
        self._endings.close()

    def _deal(self, elsewhere: bool) -> Trial | None:
        return replace(self._pending.popleft(), deadline=self.deadline) if self._pending else None

    def _kept(self, result: Result, weighed: bool) -> Result:
        result = result if weighed else replace(result, folds=())
        if self.store:
            self.store.put(self.graph, result)
        return result

    def _stored(self, trial: Trial, weighed: bool) -> Result | None:
        """From an earlier call, a sweep or a search."""
        if not self.store:
            return None
        searches = replace(self.store, topic=search_base(trial.config))
        for store, twin in (
            (self.store, trial),
            (self.store, replace(trial, reports="scores")),
            (searches, replace(trial, reports="estimate")),
        ):
            found = store.get(self.graph, twin)
            if found and found.answers is not None and (found.folds or not weighed):
                return replace(found, trial=trial)
        return None
