"""The search itself: hand out models until the time or the trials are spent."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from numbers import Integral, Real
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from gcn_core.experiments.search.families import families_for
from gcn_core.experiments.search.policy import Choice, Policy
from gcn_core.experiments.search.result import Search
from gcn_core.settings.config import Config
from gcn_core.system import machine
from gcn_core.system.errors import InputError
from gcn_core.tasks import task_named
from gcn_core.training import memory
from gcn_core.trials.conduct import can_be_cut
from gcn_core.trials.result import Result
from gcn_core.trials.store import Store
from gcn_core.trials.trial import Trial
from gcn_core.trials.workers import LOCAL, Workers
from gcn_core.values.graph import Graph
from gcn_core.values.progress import Progress

BUDGET, MOST_BUDGET, MOST_TRIALS = 60, 86_400, 10_000
ROUND = 4
"""With a count of trials, so many are chosen at a time, whatever the cores and their speed."""
START_SHARE = 1 / 3
"""Of the budget, the most that a family's first model may take."""
RESERVE = 0.03
"""Of the budget, for scoring the winner."""


class Limit(NamedTuple):
    """One of the two."""

    budget: float | None = None
    trials: int | None = None

    def checked(self) -> "Limit":
        budget, trials = self
        if trials is None:
            budget = BUDGET if budget is None else budget
            if not (isinstance(budget, Real) and 1 <= budget <= MOST_BUDGET):
                raise InputError(f"budget must be from 1 to {MOST_BUDGET:,} s, not {budget!r}.")
        elif budget is not None:
            raise InputError("Give a budget in seconds or a number of trials, not both.")
        elif not (isinstance(trials, Integral) and 1 <= trials <= MOST_TRIALS):
            raise InputError(f"trials must be from 1 to {MOST_TRIALS:,}, not {trials!r}.")
        return Limit(budget, trials)


class Searching(NamedTuple):
    search: Search
    progress: Progress
    """Of the limit, what is spent."""


def search(
    graph: Graph,
    base: Config,
    limit: Limit,
    folder: Path | None = None,
    workers: Workers = LOCAL,
    refusal: Callable[[Config], str] = lambda config: "",
) -> Iterator[Searching]:
    """Yield the search so far, again and again. Finished trials are kept in ``folder``.

    A model for which ``refusal`` gives a reason is skipped.
    """
    started, limit = time.time(), limit.checked()
    policy = Policy(task_named(base.task).of(graph, base).to_choose(), families_for(graph, base))
    largest = max(memory.needed(graph, config) for _, config in policy.starts.values())
    count = workers.count(limit.budget or limit.trials or 0, largest, base.device)
    room = machine.free_memory() / (1 if workers.scheduler else count)
    store = Store(folder, base) if folder else None
    dealer = _Dealer(Search(policy), limit, started, room, refusal, store)
    dealer.resume()
    yield dealer.step()
    with closing(workers.share(graph, dealer.deal, count)) as results:
        for finished in results:
            if finished:
                dealer.collect(finished)
            yield dealer.step()
            if dealer.overdue:
                break
    found = dealer.search
    _ = found.sentence  # Scoring the winner is part of the budget.
    yield Searching(found, Progress(100, 100))


@dataclass
class _Dealer:
    search: Search
    limit: Limit
    started: float
    room: float
    """Bytes for one trial."""
    refusal: Callable[[Config], str]
    store: Store | None
    dealt: list[Choice] = field(default_factory=list)
    """In this call, in order."""
    stored: dict[Choice, Result] = field(default_factory=dict)
    """Whole trials of earlier calls."""

    @property
    def policy(self) -> Policy:
        return self.search.policy

    @property
    def deadline(self) -> float:
        return self.started + (1 - RESERVE) * (self.limit.budget or math.inf)

    @property
    def overdue(self) -> bool:
        """Whether to stop waiting for trials that have not noticed the deadline."""
        end = self.started + (self.limit.budget or math.inf)
        return time.time() > end and bool(self.search.winner)

    def step(self) -> Searching:
        budget, trials = self.limit
        if budget:
            spent = (time.time() - self.started) / budget
        else:
            spent = len(self.search.trials) / (trials or 1)
        percent = round(100 * min(spent, 1))
        tried = f"Models tried: {sum(bool(result.measures) for result in self.search.trials)}"
        return Searching(self.search, Progress(percent, 100, tried))

    def resume(self) -> None:
        """Against the clock, start from all that is known. A count of trials replays its order."""
        policy, families = self.policy, {family.name for family in self.policy.families}
        known = self.store.all(policy.task.graph) if self.store else ()
        results = [r for r in known if r.name in families and not self.refusal(r.config)]
        if self.limit.budget:
            # One that time cut short would stand for its family, and keep it from a whole try.
            needed = policy.winner(results), policy.baseline(results)
            results = [result for result in results if not result.cut or result in needed]
            while lost := [result for result in policy.contenders(results) if not result.folds]:
                results = [result for result in results if result not in lost]
            self.search = replace(self.search, trials=tuple(results), reused=len(results))
        self.stored = {_choice(result): result for result in results if not result.cut}

    def deal(self, elsewhere: bool) -> Trial | None:
        """The next model to train, if there is one for now."""
        while choice := self._choose():
            self.dealt.append(choice)
            if (result := self.stored.get(choice)) and self._serves(result):
                self.search = replace(self.search, reused=self.search.reused + 1)
                self._add(result)
                continue
            sampled, why_not = memory.obstacle(self.policy.task.graph, choice[1], self.room)
            trial = Trial(*choice, sampled=sampled, reports="estimate")
            if why_not := why_not or self.refusal(trial.settings):
                self._add(Result(trial, trial.settings, stopped=why_not))
            else:
                return replace(trial, deadline=self._deadline_for(trial.name))
        return None

    def collect(self, result: Result) -> None:
        for changed in self._add(result):
            if self.store and math.isfinite(changed.val):
                self.store.put(self.policy.task.graph, changed)

    def _choose(self) -> Choice | None:
        results, number = self.search.trials, len(self.dealt)
        if self.limit.trials:
            earlier = self.dealt[: number - number % ROUND]
            results = tuple(result for result in results if _choice(result) in earlier)
            if number == self.limit.trials or len(results) < len(earlier):
                return None
            taken = set(self.dealt)
        elif time.time() > self.deadline and (self.search.winner or self._pending(results)):
            return None
        else:
            taken = {*self.dealt, *self.stored}
        effort = attrgetter("seconds") if self.limit.budget else lambda result: 1
        choices = self.policy.following(results, self._pending(results), effort)
        return next((choice for choice in choices if choice not in taken), None)

    def _pending(self, results: Sequence[Result]) -> set[Choice]:
        return set(self.dealt) - set(map(_choice, results))

    def _deadline_for(self, family: str) -> float:
        """The very first model has none, so that there is always an answer."""
        results = self.search.trials
        if not (self.search.winner or len(self._pending(results)) > 1):
            return math.inf
        starts = all(result.name != family for result in results)
        if starts and self.limit.budget and can_be_cut(self.policy.task):
            return min(self.deadline, time.time() + START_SHARE * self.limit.budget)
        return self.deadline

    def _serves(self, result: Result) -> bool:
        """A stored result without weights does only if it cannot win."""
        contenders = self.policy.contenders((*self.search.trials, result))
        return bool(result.folds) or result not in contenders

    def _add(self, new: Result) -> list[Result]:
        """Let go of the weights that it makes needless. Returns it and the results that changed."""
        results = (*self.search.trials, new)
        contenders = self.policy.contenders(results)
        lighter = {r: r.light() for r in results if r.folds and r not in contenders}
        self.search = replace(self.search, trials=tuple(lighter.get(r, r) for r in results))
        return [*({new: new} | lighter).values()]


def _choice(result: Result) -> Choice:
    return result.name, result.trial.config
