"""Which model a search tries next, and which one wins. Both follow from validation scores alone."""

import math
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from gcn_core.experiments.search.families import Family
from gcn_core.settings.config import Config
from gcn_core.tasks.task import Task
from gcn_core.trials.conduct import rotations
from gcn_core.trials.result import Result

TIE = 0.5
"""In standard errors of the top score. Two models' difference on the same cases has about one."""
FADE = 1.5
"""A family that trails by so many standard errors gets 1 / e of the leader's effort."""
LEAST_ERROR = 0.01
"""As a share of the top score: brief starts say no more, however many cases there are."""
BASELINE_SHARE = 0.1
"""The least that the best family without the graph gets, so that a lead over it is a fair one."""
STILL_IMPROVING = 0.7
"""A model whose best epoch lies past this share of its limit may gain from more."""
Choice = tuple[str, Config]
"""A family, and one of its models."""


def error(result: Result) -> float:
    """One standard error of its validation score, from the luck of the cases."""
    return result.measures["error"]


def _improving(result: Result) -> bool:
    return result.measures["epoch"] > STILL_IMPROVING * result.config.epochs


@dataclass(frozen=True, eq=False)
class Policy:
    task: Task
    families: Sequence[Family]

    @cached_property
    def starts(self) -> dict[Family, Choice]:
        graph, base = self.task.graph, self.task.config
        return {family: (family.name, family.first(graph, base)) for family in self.families}

    def ranked(self, results: Sequence[Result]) -> list[Result]:
        """Those with a score, the best first, and of equals the simplest."""
        merit = self.task.selector.merit
        scored = [result for result in results if math.isfinite(result.val)]
        # The settings come last, so that the order in which trials ended has no say.
        return sorted(scored, key=lambda t: (-merit(t.val), self.complexity(t), str(t.config)))

    def winner(self, results: Sequence[Result]) -> Result | None:
        """The simplest of those that tie with the top one."""
        if not (ranked := self.ranked(results)):
            return None
        top, lead = ranked[0], self.task.selector.lead
        tied = (t for t in ranked if t is top or lead(top.val, t.val) <= TIE * error(top))
        return min((t for t in tied if self._rivals(t, top)), key=self.complexity)

    def baseline(self, results: Sequence[Result]) -> Result | None:
        """The best one without the graph."""
        return next((result for result in self.ranked(results) if not result.depth), None)

    def contenders(self, results: Sequence[Result]) -> list[Result]:
        """All that further trials could make the winner or the baseline: few, and the simplest."""
        found: list[Result] = []
        for result in self.ranked(results):
            rivals = (better for better in found if better.name == result.name)
            if all(self.complexity(result) < self.complexity(better) for better in rivals):
                found.append(result)
        return found

    def following(
        self,
        results: Sequence[Result],
        pending: Collection[Choice],
        effort: Callable[[Result], float],
    ) -> Iterator[Choice]:
        """Models to try, with their families, in order of promise. Some were tried already.

        Every family gets its start. Effort then goes to each in proportion to its promise.
        """
        graph, starts = self.task.graph, self.starts
        yield from (start for family, start in starts.items() if not family.like)
        ranked = self.ranked(results)
        baseline = self.baseline(results)

        def turn(family: Family) -> float:
            efforts = [effort(result) for result in results if result.name == family.name]
            known = family.name if efforts else family.like
            usual = max((effort(result) for result in results if result.name == known), default=0)
            spent = sum(efforts) + usual * (1 + sum(name == family.name for name, _ in pending))
            least = BASELINE_SHARE if baseline and baseline.name == family.name else 1e-9
            return spent / max(self._promise(known, ranked), least) if usual else math.inf

        for family in sorted(self.families, key=turn):
            yield starts[family]
            for result in ranked:
                if result.name == family.name:
                    moves = family.moves(graph, result.config, _improving(result))
                    yield from ((family.name, config) for config in moves)

    def _promise(self, family: str, ranked: Sequence[Result]) -> float:
        """1 for the leader, and less with each standard error that a family trails by."""
        if not (best := next((result for result in ranked if result.name == family), None)):
            return 0.0
        top = ranked[0]
        scale = FADE * max(LEAST_ERROR * abs(top.val), error(top)) or 1.0
        return math.exp(-self.task.selector.lead(top.val, best.val) / scale)

    def _rivals(self, result: Result, top: Result) -> bool:
        """A simpler family wins a tie only where scores are too rough to go by."""
        return self._rough or result.name == top.name

    @cached_property
    def _rough(self) -> bool:
        return self.task.has_few_cases and not rotations(self.task)

    def complexity(self, result: Result) -> tuple[int, int]:
        return [family.name for family in self.families].index(result.name), result.depth
