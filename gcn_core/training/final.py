"""The model to use, which has learnt from everything that the evaluation held out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, cast
from warnings import warn

import numpy as np
import pandas as pd

from gcn_core.system.errors import InputError
from gcn_core.tasks.calibration import Calibration, conformal_bound, shares_of
from gcn_core.tasks.labels import LabelTask
from gcn_core.tasks.splits import split_column
from gcn_core.tasks.task import Task
from gcn_core.tasks.terms import Output, Rule, Tested
from gcn_core.training.applying import new_data
from gcn_core.training.applying.differences import differences
from gcn_core.training.predictor import Member, Predictor
from gcn_core.values.arrays import Floats, Ints
from gcn_core.values.graph import Graph

HELD_OUT = "The scores shown are those of the held-out evaluation, by a model that saw less."


class Bag(NamedTuple):
    """One model's trainings, each of which held another fold out."""

    members: tuple[Member, ...]
    share: float = 1.0
    calibration: Calibration = Calibration()

    def describe(self) -> str:
        setup = self.members[0].setup
        return f"{self.share:.0%} {setup.model.title} of depth {setup.config.depth}"


@dataclass(frozen=True, eq=False)
class Final:
    """It answers as a ``Predictor`` does. For a list there is one member, and nothing to mix."""

    evaluated: Predictor
    bags: tuple[Bag, ...]
    calibration: Calibration
    """Of the bags' mean."""
    rule: Rule
    coverage: float | None = None

    @classmethod
    def of(
        cls, evaluated: Predictor, models: Sequence[Sequence[Member]], coverage: float | None
    ) -> "Final":
        """All ``models`` must have held the same folds out."""
        plain = tuple(Bag(tuple(members)) for members in models)
        final = cls(evaluated, plain, Calibration(), Rule())
        if "pairs" in evaluated.task.offers:
            return final
        target, cases = final._labels.target, final._held_out
        raw = [final._out_of_fold(bag) for bag in plain]
        calibrations = [target.calibration(one, cases) for one in raw]
        each = [c.applied(one, target.exclusive) for c, one in zip(calibrations, raw, strict=True)]
        shares = shares_of(each, target.actual(cases)).tolist()
        mixed = np.tensordot(shares, each, 1)
        bags = map(Bag, (bag.members for bag in plain), shares, calibrations)
        calibration = target.calibration(mixed, cases) if max(shares) < 1 else Calibration()
        rule = Rule(target.rule(calibration.applied(mixed, target.exclusive), cases))
        return cls(evaluated, tuple(bag for bag in bags if bag.share), calibration, rule, coverage)

    @property
    def task(self) -> Task:
        """The one whose tables it fills."""
        own = "pairs" in self.evaluated.task.offers
        return self.members[0].task if own else self.evaluated.task

    @property
    def members(self) -> list[Member]:
        return [member for bag in self.bags for member in bag.members]

    @property
    def output(self) -> Output:
        return self.members[0].output

    @property
    def tested(self) -> Tested:
        return self.evaluated.tested

    @property
    def threshold(self) -> float | None:
        return self.rule.threshold

    @property
    def _labels(self) -> LabelTask:
        return cast(LabelTask, self.evaluated.task)

    @cached_property
    def _held_out(self) -> Ints:
        return np.concatenate([member.task.cases["val"] for member in self.bags[0].members])

    @staticmethod
    def _out_of_fold(bag: Bag) -> Floats:
        tasks = [cast(LabelTask, member.task) for member in bag.members]
        pairs = zip(tasks, bag.members, strict=True)
        return np.concatenate([t.target.expected(m.answers[t.cases["val"]]) for t, m in pairs])

    def _mixed(self, each: Sequence[Floats]) -> Floats:
        exclusive, pairs = self._labels.target.exclusive, zip(self.bags, each, strict=True)
        total = sum(bag.share * bag.calibration.applied(one, exclusive) for bag, one in pairs)
        return self.calibration.applied(np.asarray(total), exclusive)

    @cached_property
    def _honest(self) -> Floats:
        """What is expected of the ``_held_out`` cases, by trainings that did not see them."""
        return self._mixed([self._out_of_fold(bag) for bag in self.bags])

    @cached_property
    def informed(self) -> list[list[Member]]:
        """Each bag's members, reading every label if they read labels at all."""

        def knowing_all(member: Member) -> Member:
            if member.setup.model.layered:
                return member
            task = cast(LabelTask, member.task).knowing_all()
            return Member(replace(member.setup, task=task), member.weights)

        return [list(map(knowing_all, bag.members)) for bag in self.bags]

    def expected(self, graph: Graph | None = None) -> Floats:
        """A labelled case of its own graph gets its answer from the trainings that held it out."""

        def of(member: Member) -> Floats:
            target = cast(LabelTask, member.task).target
            if graph is None:
                return target.expected(member.answers)
            return target.expected(member.answers_on(new_data.setup_for(member.setup, graph)))

        def mean(members: list[Member]) -> Floats:
            each = list(map(of, members))
            return np.mean(each, axis=0)[: None if graph is None else self._labels.count(graph)]

        expected = self._mixed([mean(members) for members in self.informed])
        if graph is None:
            expected[self._held_out] = self._honest
        else:
            found = (differences(bag.members[0].setup, graph) for bag in self.bags)
            for difference in dict.fromkeys(text for some in found for text in some):
                warn(difference, stacklevel=4)
        return expected

    @cached_property
    def _bound(self) -> float:
        misfits = self._labels.target.misfits(self._honest, self._held_out)
        return conformal_bound(misfits, float(self.coverage or 0))

    def covering(self, expected: Floats) -> pd.DataFrame:
        if self.coverage is None:
            return pd.DataFrame()
        return self._labels.target.covering(expected, self._bound)

    def describe(self) -> str:
        if "pairs" in self.task.offers:
            return f"The final model learnt from all edges. {HELD_OUT}"
        named = [bag.describe() for bag in self.bags]
        text = (
            f"The final model learnt from all {np.count_nonzero(self._labels.y >= 0):,} labels, as "
            f"the mean of {len(self.bags[0].members)} trainings that each held a fold out"
        )
        text += f", for each of: {', '.join(named)}." if len(named) > 1 else "."
        if self._labels.graph.number is None:
            text += " Its probabilities are calibrated on those folds."
        if self.threshold is not None:
            text += f" Its own threshold for those is {self.threshold:.3g}."
        if self.coverage:
            what = "set" if self._labels.graph.number is None else "range from low to high"
            share = f"{100 * self.coverage:g}%"
            text += f" The {what} holds the truth for {share} of cases like the labelled."
        return f"{text} {HELD_OUT}"

    def warnings(self) -> Iterator[str]:
        if "pairs" in self.task.offers:
            return
        task = self._labels
        promise = "coverage" if self.coverage else "calibration"
        if not self.coverage and task.graph.number is not None:
            return
        if task.dated:
            yield (
                f"The split is by date, so the final model's {promise} is no promise: it holds for "
                "cases like those of the past, and later ones may differ."
            )
        elif column := split_column(task.graph, task.config):
            yield (
                f"Cases that share a value of {column!r} are alike, so the final model's {promise} "
                "is only a guide for a new one."
            )
        if self.coverage and self._bound == np.inf:
            yield (
                f"{len(self._held_out)} labels are too few to promise {100 * self.coverage:g}%, so "
                "nothing is ruled out. Lower the coverage."
            )


def check_coverage(coverage: float | None, task: type[Task]) -> None:
    if coverage is None:
        return
    if "pairs" in task.offers:
        raise InputError("coverage is for labels, and this task gives lists. Leave it out.")
    if not (isinstance(coverage, float) and 0 < coverage < 1):
        raise InputError(
            f"coverage must be a share between 0 and 1, such as 0.9, not {coverage!r}."
        )
