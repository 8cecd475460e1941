"""A search so far: its leaderboard, and the winner with what it is worth."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import cast

import pandas as pd

from gcn_core.experiments.search.final import final_of
from gcn_core.experiments.search.policy import Policy, error
from gcn_core.models import model_named
from gcn_core.settings.config import Config
from gcn_core.settings.presets import SEARCH_SETTINGS, shortest_settings
from gcn_core.system import latex
from gcn_core.system.errors import InputError
from gcn_core.system.shown import Shown
from gcn_core.system.words import count_of
from gcn_core.training import repeat
from gcn_core.training.loop import finish
from gcn_core.training.run import Run
from gcn_core.training.threads import using_threads
from gcn_core.trials.conduct import SPLITS, rotations
from gcn_core.trials.result import Result, chosen_by_fold
from gcn_core.trials.rivals import TITLES
from gcn_core.trials.significance import gap_over

COLUMNS = ["family", "depth", "val", "error", "settings"]
FEW_TESTED = 30


@dataclass(frozen=True, eq=False, repr=False)
class Search(Shown):
    """The trials so far. Test scores are worked out only when the winner's are read."""

    policy: Policy
    trials: tuple[Result, ...] = ()
    reused: int = 0
    """How many of them an earlier search had left on disk."""

    @property
    def metric(self) -> str:
        return self.policy.task.metric

    @cached_property
    def winner(self) -> Result | None:
        return self.policy.winner(self.trials)

    @cached_property
    def best(self) -> Run:
        return self._run(self._chosen, self.trials)

    def _run(self, result: Result, among: Sequence[Result]) -> Run:
        """With folds, each is tested with the model ``among`` these that it validates best."""
        task = self.policy.task
        with using_threads(1):
            run = result.run(task.graph)
            if run.earlier_folds:
                simplest = sorted(
                    self.policy.ranked(among),
                    key=lambda r: (self.policy.complexity(r), str(r.config)),
                )
                run = replace(run, chosen=chosen_by_fold(task, [[one] for one in simplest])[0])
            _ = run.predictor.finite
        return run

    @property
    def best_depth(self) -> int:
        """0 if the winner ignores the graph."""
        return self._chosen.depth

    @cached_property
    def leaderboard(self) -> pd.DataFrame:
        """The winner, then the others by validation score. ``error`` is one standard error."""
        ranked = sorted(self.policy.ranked(self.trials), key=lambda t: t is not self.winner)
        rows = [(t.name, t.depth, t.val, error(t), self._flags(t.config)) for t in ranked]
        return pd.DataFrame(rows, columns=COLUMNS)

    def to_latex(self) -> str:
        """The best model of each family."""
        metric, board = self.policy.task.selector, self.leaderboard.drop_duplicates("family")
        rows = [
            [latex.text(family), str(depth), latex.score(val, spread, metric.share, place == 0)]
            for place, (family, depth, val, spread, _) in enumerate(board.to_numpy())
        ]
        caption = f"Validation {metric.title}, with one standard error. The winner is in bold."
        return latex.table(["Model", "Depth", latex.text(metric.title)], rows, caption)

    @property
    def threshold(self) -> float | None:
        """The probability from which a rare class or a tag is predicted. Validation chose it."""
        return self.best.predictor.threshold

    def predictions(self, top: int | None = None, of: str | None = None) -> pd.DataFrame:
        """The winner's, at ``threshold`` if there is one."""
        return self.best.predictions(top=top, of=of)

    def final(self, coverage: float | None = None) -> Run:
        """``best``, with predictions by the best few models trained on everything.

        They are averaged where that does better on the folds that they held out.
        ``coverage`` is as for ``Run.final``.
        """
        return cast(Run, finish(final_of(self, coverage)))

    @property
    def command(self) -> str:
        """The ``train`` command that gives the winner again."""
        return repeat.command(self.best)

    @cached_property
    def sentence(self) -> str:
        """What won, how deep, and by how much it beats the best model without the graph."""
        winner, task, run = self._chosen, self.policy.task, self.best
        metric = task.selector
        part = "validation" if task.obstacle(run.tested[1]) else "test"
        score = run.score("test") if part == "test" else winner.val
        what = winner.name
        if winner.depth:
            what += f" with {count_of(winner.depth, model_named(winner.config.model).step)}"
        if winner.untrained:
            what += " (untrained)"
        whose = "and if each fold chooses for itself, the" if run.earlier_folds else "whose"
        text = f"Best: {what}, {whose} {part} {metric.title} is {metric.write(score)}"
        if not any(trial.depth for trial in self.policy.ranked(self.trials)):
            return f"{text}, but no model that reads the graph has a score yet."
        if not winner.depth:
            return f"{text}, and no model that reads the graph did better on validation data."
        if part != "test" or not (baseline := self.policy.baseline(self.trials)):
            return f"{text}."
        rival = self._run(baseline, [trial for trial in self.trials if not trial.depth])
        (answers, cases), others = run.tested, rival.tested[0]
        name = baseline.name.removesuffix(" without the graph")
        name += rival.setup.inputs.caveat
        # Where no such model can learn anything, one may do worse than a guess by luck.
        rivals = {name: others, TITLES[task.trivial]: rival.task.guess()}
        scores = {who: run.task.score(theirs, cases) for who, theirs in rivals.items()}
        name = max(scores, key=lambda who: metric.merit(scores[who]))
        return (
            f"{text}, against {metric.write(scores[name])} for the best model without the "
            f"graph ({name}): {gap_over(run.task, [answers], [rivals[name]], cases)}."
        )

    @property
    def method(self) -> str:
        """How the scores on the leaderboard came about."""
        task = self.policy.task
        how = f"Models are ranked by {task.selector.title} on validation data"
        if rotations(task):
            how += f", as a mean over {SPLITS} splits of the training and validation nodes"
        how += ". Of two that tie, the simpler wins."
        if len(task.folds) == 1:
            return f"{how} Test data has no say."
        return (
            f"{how} One fold's test cases validate another, so for the test score each fold takes "
            "the model that its own validation part prefers. The command gives the overall winner."
        )

    @property
    def notes(self) -> list[str]:
        """What a user of the winner should know, and which models were left out."""
        run, found = self.best, []
        rare = self.threshold is not None and not run.graph.outcome
        rarest = run.confusion().sum(axis=1).min() if rare else math.inf
        if 0 < (tested := len(run.tested[1])) < FEW_TESTED or rarest < FEW_TESTED / 3:
            some = f", {rarest} of the rare class" if rarest < tested else ""
            found.append(f"The test part has {tested:,} cases{some}: too few to tell models apart.")
        if rule := run.task.describe_rule(self.threshold):
            found.append(f"{rule} That threshold has the best F1 on validation data.")
        if self.best.config.fanout:
            found.append("The winner samples neighbours: the whole graph would not fit in memory.")
        tried = {trial.name for trial in self.trials if trial.stopped or math.isfinite(trial.val)}
        if left := [f.name for f in self.policy.families if not (f.name in tried or f.like)]:
            found.append(f"Not tried yet: {', '.join(left)}. A longer search may do better.")
        skipped = {
            trial.name: trial for trial in self.trials if trial.stopped and not trial.measures
        }
        return found + [
            f"Skipped {family} at depth {trial.config.depth}. {trial.stopped}"
            for family, trial in skipped.items()
        ]

    @property
    def _chosen(self) -> Result:
        if self.winner is None:
            why = next(
                (trial.stopped for trial in self.trials if trial.stopped), "Give it more time."
            )
            raise InputError(f"The search has no model with a validation score. {why}")
        return self.winner

    def _flags(self, config: Config) -> str:
        """Its settings, without those that all trials share."""
        base = vars(self.policy.task.config)
        shared = {(name, base[name]) for name in SEARCH_SETTINGS}
        own = dict(item for item in shortest_settings(config).items() if item not in shared)
        return " ".join(repeat.flags(own))

    def __repr__(self) -> str:
        leader = f", {self.winner.name} at depth {self.winner.depth} leads" if self.winner else ""
        return f"Search({len(self.trials)} trials{leader})"
