"""Which model a search tries next, and which one wins. Both follow from validation scores alone."""

import math
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass

from gcn_core.experiments.search.families import Family
from gcn_core.experiments.search.trial import Trial, cross_validates, has_few_cases
from gcn_core.settings.config import Config
from gcn_core.tasks.task import Task

TIE = 0.5
"""In standard errors of the top score. Two models' difference on the same cases has about one."""
FADE = 1.5
"""A family that trails by so many standard errors gets 1 / e of the leader's effort."""
LEAST_ERROR = 0.01
"""As a share of the top score: brief starts say no more, however many cases there are."""
BASELINE_SHARE = 0.1
"""The least that the best family without the graph gets, so that a lead over it is a fair one."""


@dataclass(frozen=True, eq=False)
class Policy:
    task: Task
    families: Sequence[Family]

    def ranked(self, trials: Sequence[Trial]) -> list[Trial]:
        """Those with a score, the best first, and of equals the simplest."""
        merit = self.task.selector.merit
        scored = [trial for trial in trials if math.isfinite(trial.val)]
        # The settings come last, so that the order in which trials ended has no say.
        return sorted(scored, key=lambda t: (-merit(t.val), self._complexity(t), str(t.config)))

    def winner(self, trials: Sequence[Trial]) -> Trial | None:
        """The simplest of those that tie with the top one."""
        if not (ranked := self.ranked(trials)):
            return None
        top, lead = ranked[0], self.task.selector.lead
        tied = (t for t in ranked if t is top or lead(top.val, t.val) <= TIE * top.error)
        return min((t for t in tied if self._rivals(t, top)), key=self._complexity)

    def baseline(self, trials: Sequence[Trial]) -> Trial | None:
        """The best one without the graph."""
        return next((trial for trial in self.ranked(trials) if not trial.depth), None)

    def contenders(self, trials: Sequence[Trial]) -> list[Trial]:
        """All that further trials could make the winner or the baseline: few, and the simplest."""
        found: list[Trial] = []
        for trial in self.ranked(trials):
            rivals = (better for better in found if better.family == trial.family)
            if all(self._complexity(trial) < self._complexity(better) for better in rivals):
                found.append(trial)
        return found

    def following(
        self,
        trials: Sequence[Trial],
        pending: Collection[tuple[str, Config]],
        effort: Callable[[Trial], float],
    ) -> Iterator[tuple[str, Config]]:
        """Models to try, with their families, in order of promise. Some were tried already.

        Every family gets its start. Effort then goes to each in proportion to its promise.
        """
        graph, base = self.task.graph, self.task.config
        starts = {family: (family.name, family.first(graph, base)) for family in self.families}
        yield from (start for family, start in starts.items() if not family.like)
        ranked = self.ranked(trials)
        baseline = self.baseline(trials)

        def turn(family: Family) -> float:
            efforts = [effort(trial) for trial in trials if trial.family == family.name]
            known = family.name if efforts else family.like
            usual = max((effort(trial) for trial in trials if trial.family == known), default=0)
            spent = sum(efforts) + usual * (1 + sum(name == family.name for name, _ in pending))
            least = BASELINE_SHARE if baseline and baseline.family == family.name else 1e-9
            return spent / max(self._promise(known, ranked), least) if usual else math.inf

        for family in sorted(self.families, key=turn):
            yield starts[family]
            for trial in ranked:
                if trial.family == family.name:
                    moves = family.moves(graph, trial.config, trial.improving)
                    yield from ((family.name, config) for config in moves)

    def _promise(self, family: str, ranked: Sequence[Trial]) -> float:
        """1 for the leader, and less with each standard error that a family trails by."""
        if not (best := next((trial for trial in ranked if trial.family == family), None)):
            return 0.0
        top = ranked[0]
        scale = FADE * max(LEAST_ERROR * abs(top.val), top.error) or 1.0
        return math.exp(-self.task.selector.lead(top.val, best.val) / scale)

    def _rivals(self, trial: Trial, top: Trial) -> bool:
        """A simpler family wins a tie only where scores are too rough to go by."""
        rough = has_few_cases(self.task) and not cross_validates(self.task)
        return rough or trial.family == top.family

    def _complexity(self, trial: Trial) -> tuple[int, int]:
        return [family.name for family in self.families].index(trial.family), trial.depth
