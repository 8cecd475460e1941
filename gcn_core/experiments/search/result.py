"""A search so far: its leaderboard, and the winner with what it is worth."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from gcn_core.experiments.baselines import TITLES
from gcn_core.experiments.search.policy import Policy
from gcn_core.experiments.search.trial import SPLITS, Trial, cross_validates
from gcn_core.experiments.significance import gap_over
from gcn_core.models import model_named
from gcn_core.settings.config import Config
from gcn_core.settings.presets import SEARCH_SETTINGS, shortest_settings
from gcn_core.system import latex
from gcn_core.system.errors import InputError
from gcn_core.training import repeat
from gcn_core.training.run import Run

COLUMNS = ["family", "depth", "val", "error", "settings"]
FEW_TESTED = 30


@dataclass(frozen=True, eq=False, repr=False)
class Search:
    """The trials so far. Test scores are worked out only when the winner's are read."""

    policy: Policy
    trials: tuple[Trial, ...] = ()
    reused: int = 0
    """How many of them an earlier search had left on disk."""

    @property
    def metric(self) -> str:
        return self.policy.task.metric

    @cached_property
    def winner(self) -> Trial | None:
        return self.policy.winner(self.trials)

    @cached_property
    def best(self) -> Run:
        return self._chosen.run(self.policy.task.graph)

    @property
    def best_depth(self) -> int:
        """0 if the winner ignores the graph."""
        return self._chosen.depth

    @cached_property
    def leaderboard(self) -> pd.DataFrame:
        """The winner, then the others by validation score. ``error`` is one standard error."""
        ranked = sorted(self.policy.ranked(self.trials), key=lambda t: t is not self.winner)
        rows = [(t.family, t.depth, t.val, t.error, self._flags(t.config)) for t in ranked]
        return pd.DataFrame(rows, columns=COLUMNS)

    def to_latex(self) -> str:
        """The best model of each family."""
        metric, board = self.policy.task.selector, self.leaderboard.drop_duplicates("family")
        rows = [
            [latex.text(family), str(depth), latex.score(val, error, metric.share, not place)]
            for place, (family, depth, val, error, _) in enumerate(board.to_numpy())
        ]
        caption = f"Validation {metric.title}, with one standard error. The winner is in bold."
        return latex.table(["Model", "Depth", latex.text(metric.title)], rows, caption)

    @property
    def threshold(self) -> float | None:
        """For a rare class, the probability from which it is predicted. Validation chose it."""
        return self.best.threshold if self.policy.task.has_rare_class else None

    def predictions(self, top: int | None = None, of: str | None = None) -> pd.DataFrame:
        """The winner's, at ``threshold`` if there is one."""
        return self.best.predictions(None if top else self.threshold, top, of)

    @property
    def command(self) -> str:
        """The ``train`` command that gives the winner again."""
        more: dict[str, Any] = {} if self.threshold is None else {"threshold": self.threshold}
        return repeat.command(self.best, **more)

    @cached_property
    def sentence(self) -> str:
        """What won, how deep, and by how much it beats the best model without the graph."""
        winner, task, run = self._chosen, self.policy.task, self.best
        metric = task.selector
        part = "test" if len(run.tested[1]) else "validation"
        score = run.score("test") if part == "test" else winner.val
        step = model_named(winner.config.model).step + "s" * (winner.depth > 1)
        depth = f" with {winner.depth} {step}" * bool(winner.depth)
        text = f"Best: {winner.family}{depth}, whose {part} {metric.title} is {metric.write(score)}"
        if not any(trial.depth for trial in self.policy.ranked(self.trials)):
            return f"{text}, but no model that reads the graph has a score yet."
        if not winner.depth:
            return f"{text}, and no model that reads the graph did better on validation data."
        if part != "test" or not (baseline := self.policy.baseline(self.trials)):
            return f"{text}."
        rival = baseline.run(task.graph)
        (answers, cases), others = run.tested, rival.tested[0]
        name = baseline.family.removesuffix(" without the graph")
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
        if cross_validates(task):
            how += f", as a mean over {SPLITS} splits of the training and validation nodes"
        return f"{how}. Of two that tie, the simpler wins. Test data has no say."

    @property
    def notes(self) -> list[str]:
        """What a user of the winner should know, and which models were left out."""
        run, found = self.best, []
        rarest = run.confusion().sum(axis=1).min() if self.threshold is not None else math.inf
        if 0 < (tested := len(run.tested[1])) < FEW_TESTED or rarest < FEW_TESTED / 3:
            some = f", {rarest} of the rare class" if rarest < tested else ""
            found.append(f"The test part has {tested:,} cases{some}: too few to tell models apart.")
        if (threshold := self.threshold) is not None:
            found.append(
                f"One class is rare, so the predictions name it from a probability of "
                f"{threshold:.3f} on: the threshold with the best F1 on validation data."
            )
        if self.best.config.fanout:
            found.append("The winner samples neighbours: the whole graph would not fit in memory.")
        tried = {trial.family for trial in self.trials if trial.note or math.isfinite(trial.val)}
        if left := [f.name for f in self.policy.families if not (f.name in tried or f.like)]:
            found.append(f"Not tried yet: {', '.join(left)}. A longer search may do better.")
        skipped = {trial.family: trial for trial in self.trials if trial.note}
        return found + [
            f"Skipped {family} at depth {trial.config.depth}. {trial.note}"
            for family, trial in skipped.items()
        ]

    @property
    def _chosen(self) -> Trial:
        if self.winner is None:
            why = next((trial.note for trial in self.trials if trial.note), "Give it more time.")
            raise InputError(f"The search has no model with a validation score. {why}")
        return self.winner

    def _flags(self, config: Config) -> str:
        """Its settings, without those that all trials share."""
        base = vars(self.policy.task.config)
        shared = {(name, base[name]) for name in SEARCH_SETTINGS}
        own = dict(item for item in shortest_settings(config).items() if item not in shared)
        return " ".join(repeat.flags(own))

    def __repr__(self) -> str:
        leader = f", {self.winner.family} at depth {self.winner.depth} leads" if self.winner else ""
        return f"Search({len(self.trials)} trials{leader})"
