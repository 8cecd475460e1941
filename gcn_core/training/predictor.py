"""The answers of trained models, as probabilities or in the user's units, and their one rule."""

from dataclasses import dataclass, replace
from functools import cached_property
from warnings import warn

import numpy as np
import pandas as pd
from torch import Tensor

from gcn_core.system.errors import InputError
from gcn_core.tasks.task import Task
from gcn_core.tasks.terms import Answers, Output, Request, Rule, Tested, Validated
from gcn_core.training.applying import new_data
from gcn_core.training.applying.adding import added
from gcn_core.training.applying.differences import differences
from gcn_core.training.backends import learner_for
from gcn_core.training.layerless.base import label_task
from gcn_core.training.setup import Setup, Weights
from gcn_core.values.arrays import Floats
from gcn_core.values.graph import Graph


@dataclass(frozen=True, eq=False)
class Member:
    """One set of weights, and the split that it was trained on."""

    setup: Setup
    weights: Weights

    @property
    def task(self) -> Task:
        assert self.setup.task is not None
        return self.setup.task

    @cached_property
    def output(self) -> Output:
        return learner_for(self.setup).apply(self.setup, self.weights)

    @cached_property
    def answers(self) -> Answers:
        return self.task.answer(self.output)

    def answers_on(self, setup: Setup) -> Answers:
        return label_task(setup).logits(learner_for(setup).apply(setup, self.weights), setup.graph)


@dataclass(frozen=True, eq=False)
class Predictor:
    """The mean of its members, of which there is one a fold."""

    members: tuple[Member, ...]
    fixed: Rule | None = None
    """A rule that was saved or given. Without one, validation data chooses it."""
    chosen: Answers | None = None
    """After a choice among models, each case's answer from the one that its own fold chose."""

    @property
    def task(self) -> Task:
        return self.members[-1].task

    @property
    def output(self) -> Output:
        return self.members[-1].output

    @cached_property
    def finite(self) -> bool:
        outputs = (member.output for member in self.members)
        return all(one.isfinite().all() for one in outputs if isinstance(one, Tensor))

    @property
    def validated(self) -> Validated:
        return [(member.task, member.answers) for member in self.members]

    @cached_property
    def rule(self) -> Rule:
        return self.fixed or Rule(self.task.rule(self.validated) if self.finite else None)

    @property
    def threshold(self) -> float | None:
        return self.rule.threshold

    @cached_property
    def tested(self) -> Tested:
        """Answers and test cases over all folds, each answer from the fold that tests it."""
        tests = [member.task.cases["test"] for member in self.members]
        if self.chosen is not None:
            return self.chosen, np.concatenate(tests)
        if len(tests) == 1:
            return self.members[0].answers, tests[0]
        each = [self.task.rescaled(member.answers, member.task) for member in self.members]
        answers = np.mean(each, axis=0)
        for own, cases in zip(each, tests, strict=True):
            answers[cases] = own[cases]
        return answers, np.concatenate(tests)

    def score(self, part: str, metric: str) -> float:
        """Test cases are pooled over the folds. Other scores are means over those that have one."""
        if part == "test":
            scored = [(self.task, *self.tested)]
        else:
            scored = [(m.task, m.answers, m.task.cases[part]) for m in self.members]
        scores = [
            task.score(task.ruled(answers, metric, self.threshold), cases, metric)
            for task, answers, cases in scored
        ]
        return float(np.nanmean(scores)) if np.isfinite(scores).any() else np.nan

    def expected(self, graph: Graph | None = None) -> Floats:
        """For another graph's cases or, if none is given, for those of training."""
        if graph is None:
            expected = self._mean([member.answers for member in self.members])
            answers, cases = self.tested
            expected[cases] = label_task(self.members[-1].setup).target.expected(answers[cases])
            return expected
        each = [m.answers_on(new_data.setup_for(m.setup, graph)) for m in self.members]
        for difference in differences(self.members[-1].setup, graph):
            warn(difference, stacklevel=4)
        return self._mean(each)

    def covering(self, expected: Floats) -> pd.DataFrame:
        return pd.DataFrame()

    def _mean(self, each: list[Answers]) -> Floats:
        targets = [label_task(member.setup).target for member in self.members]
        pairs, last = list(zip(targets, each, strict=True)), targets[-1]
        if self.rule.early_format and len(each) > 1:
            return last.expected(np.mean([last.rescaled(a, own) for own, a in pairs], axis=0))
        return np.mean([own.expected(answers) for own, answers in pairs], axis=0)


def with_added(member: Member, new: Graph) -> Predictor:
    """A model of links, on the graph that these edges have joined."""
    if member.task.own_vectors:
        raise InputError("A model of facts cannot take in new rows. Train it on all of them.")
    both = added(member.setup.graph, new)
    (task,) = type(member.task)(both, member.setup.config, member.task.split).refits()
    setup = replace(member.setup, graph=both, task=task)
    return Predictor((Member(setup, member.weights),), Rule())


def added_links(joint: Predictor, new: Graph, request: Request) -> pd.DataFrame:
    """The likeliest links of each new node."""
    ids = new.ids[: new.num_cases] if request.id is None else [request.id]
    tables = [joint.task.table(joint, request._replace(id=id)) for id in ids]
    return pd.concat(tables, ignore_index=True)
