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
from gcn_core.experiments.search.journal import Journal
from gcn_core.experiments.search.policy import Policy
from gcn_core.experiments.search.result import Search
from gcn_core.experiments.search.trial import Candidate, Trial, can_be_cut
from gcn_core.experiments.workers import LOCAL, Workers
from gcn_core.settings.config import Config
from gcn_core.system import machine
from gcn_core.system.errors import InputError
from gcn_core.tasks import task_named
from gcn_core.training import memory
from gcn_core.values.graph import Graph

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


class Step(NamedTuple):
    search: Search
    share: float
    """Of the limit, what is spent."""


def search(
    graph: Graph,
    base: Config,
    limit: Limit,
    folder: Path | None = None,
    workers: Workers = LOCAL,
    refusal: Callable[[Config], str] = lambda config: "",
) -> Iterator[Step]:
    """Yield the search so far, again and again. Finished trials are kept in ``folder``.

    A model for which ``refusal`` gives a reason is skipped.
    """
    started, limit = time.time(), limit.checked()
    policy = Policy(task_named(base.task).of(graph, base), families_for(graph, base))
    largest = max(memory.needed(graph, family.first(graph, base)) for family in policy.families)
    count = workers.count(limit.budget or limit.trials or 0, largest)
    room = machine.free_memory() / (1 if workers.scheduler else count)
    journal = Journal.of(folder, graph, base) if folder else None
    dealer = _Dealer(Search(policy), limit, started, room, refusal, journal)
    dealer.resume()
    yield dealer.step()
    with closing(workers.share(graph, dealer.deal, count)) as results:
        for finished in results:
            if finished:
                dealer.collect(finished[1])
            yield dealer.step()
            if dealer.overdue:
                break
    found = dealer.search
    _ = found.sentence  # Scoring the winner is part of the budget.
    yield Step(found, 1.0)


@dataclass
class _Dealer:
    search: Search
    limit: Limit
    started: float
    room: float
    """Bytes for one trial."""
    refusal: Callable[[Config], str]
    journal: Journal | None
    dealt: list[tuple[str, Config]] = field(default_factory=list)
    """In this call, in order."""
    stored: dict[tuple[str, Config], Trial] = field(default_factory=dict)
    """Whole trials of earlier calls."""

    @property
    def deadline(self) -> float:
        return self.started + (1 - RESERVE) * (self.limit.budget or math.inf)

    @property
    def overdue(self) -> bool:
        """Whether to stop waiting for trials that have not noticed the deadline."""
        end = self.started + (self.limit.budget or math.inf)
        return time.time() > end and bool(self.search.winner)

    def step(self) -> Step:
        budget, trials = self.limit
        done = (time.time() - self.started) / budget if budget else len(self.search.trials)
        return Step(self.search, min(done / (trials or 1), 1.0))

    def resume(self) -> None:
        """Against the clock, start from all that is known. A count of trials replays its order."""
        known = {family.name for family in self.search.policy.families}
        trials = [t for t in self.journal.read() if t.family in known] if self.journal else []
        trials = [trial for trial in trials if not self.refusal(trial.config)]
        if self.limit.budget:
            # One that time cut short would stand for its family, and keep it from a whole try.
            policy = self.search.policy
            needed = policy.winner(trials), policy.baseline(trials)
            trials = [trial for trial in trials if not trial.cut or trial in needed]
            while lost := [t for t in policy.contenders(trials) if not t.folds]:
                trials = [trial for trial in trials if trial not in lost]
            self.search = replace(self.search, trials=tuple(trials), reused=len(trials))
        self.stored = {(trial.family, trial.asked): trial for trial in trials if not trial.cut}

    def deal(self, elsewhere: bool) -> Candidate | None:
        """The next model to train, if there is one for now."""
        while choice := self._choose():
            self.dealt.append(choice)
            family, asked = choice
            if (trial := self.stored.get(choice)) and self._serves(trial):
                self.search = replace(self.search, reused=self.search.reused + 1)
                self._add(trial)
                continue
            config, note = memory.within(self.search.policy.task.graph, asked, self.room)
            if note := note or self.refusal(config):
                self._add(Trial(family, asked, config, note=note))
            else:
                return Candidate(family, asked, config, self._deadline_for(family))
        return None

    def collect(self, trial: Trial) -> None:
        for changed in self._add(trial):
            if self.journal and math.isfinite(changed.val):
                self.journal.write(changed)

    def _choose(self) -> tuple[str, Config] | None:
        policy, trials, number = self.search.policy, self.search.trials, len(self.dealt)
        if self.limit.trials:
            earlier = self.dealt[: number - number % ROUND]
            trials = tuple(trial for trial in trials if (trial.family, trial.asked) in earlier)
            if number == self.limit.trials or len(trials) < len(earlier):
                return None
            taken = set(self.dealt)
        elif time.time() > self.deadline and (self.search.winner or self._pending()):
            return None
        else:
            taken = {*self.dealt, *self.stored}
        effort = attrgetter("seconds") if self.limit.budget else lambda trial: 1
        choices = policy.following(trials, self._pending(trials), effort)
        return next((choice for choice in choices if choice not in taken), None)

    def _pending(self, known: Sequence[Trial] | None = None) -> set[tuple[str, Config]]:
        trials = self.search.trials if known is None else known
        return set(self.dealt) - {(trial.family, trial.asked) for trial in trials}

    def _deadline_for(self, family: str) -> float:
        """The very first model has none, so that there is always an answer."""
        if not (self.search.winner or len(self._pending()) > 1):
            return math.inf
        task, starts = self.search.policy.task, all(t.family != family for t in self.search.trials)
        if starts and self.limit.budget and can_be_cut(task):
            return min(self.deadline, time.time() + START_SHARE * self.limit.budget)
        return self.deadline

    def _serves(self, trial: Trial) -> bool:
        """A stored trial without weights does only if it cannot win."""
        contenders = self.search.policy.contenders((*self.search.trials, trial))
        return bool(trial.folds) or trial not in contenders

    def _add(self, new: Trial) -> list[Trial]:
        """Let go of the weights that it makes needless. Returns it and the trials that changed."""
        trials = (*self.search.trials, new)
        contenders = self.search.policy.contenders(trials)
        lighter = {t: replace(t, folds=()) for t in trials if t.folds and t not in contenders}
        self.search = replace(self.search, trials=tuple(lighter.get(t, t) for t in trials))
        return [*({new: new} | lighter).values()]
