"""Which relations are worth their edges, judged on validation data."""

from collections.abc import Generator
from dataclasses import replace
from typing import NamedTuple, TypeVar

import numpy as np

from gcn_core.settings.config import Config, applies
from gcn_core.settings.presets import for_same_data
from gcn_core.tasks.node import NodeTask
from gcn_core.tasks.terms import Answers
from gcn_core.training.layerless.paths import paths_of
from gcn_core.training.loop import finish, fit_split
from gcn_core.training.setup import Setup
from gcn_core.trials.runner import last_of
from gcn_core.trials.significance import gap
from gcn_core.values.graph import Graph

T = TypeVar("T")

MOST_RELATIONS = 12
ENOUGH_CASES = 3000
"""With fewer validation cases, the training cases take turns at validating too."""
TURNS = 3
LARGEST_SCREENED = 300_000
"""Edges. On a larger graph, trying each relation would take too much of a search's time."""
METHOD = (
    "A relation's gain is what it adds to the validation score of boosted trees that have no other "
    "relation but those that lead to it. Its error is one standard error."
)


class Gain(NamedTuple):
    name: str
    gain: float
    error: float

    @property
    def verdict(self) -> str:
        if abs(self.gain) > 2 * self.error:
            return "helps" if self.gain > 0 else "hurts"
        return "no clear gain"


def judged(graph: Graph) -> list[int]:
    """The relations that get a gain: of very many, those with most edges."""
    if graph.triples is None:
        return []
    sizes = np.bincount(graph.triples[2], minlength=len(graph.relations))
    return sorted(np.argsort(-sizes, kind="stable")[:MOST_RELATIONS].tolist())


def gains(task: NodeTask, meanwhile: T) -> Generator[T, None, tuple[Gain, ...]]:
    graph, found = task.graph, []
    turns = task.rotations(TURNS) if len(task.cases["val"]) < ENOUGH_CASES else []
    tasks = [replace(task, split=split) for split in (task.split, *turns)]
    answers: dict[tuple[frozenset[int], int], list[Answers]] = {}
    for relation in judged(graph):
        route = _route(graph, relation)
        models = [(route | {relation}, len(route) + 2), (route, len(route) + 2)]
        for kept, depth in (model for model in models if model not in answers):
            skipped = [name for k, name in enumerate(graph.relations) if k not in kept]
            config = task.rivals()["trees"].but(skip_relations=skipped, depth=depth if kept else 0)
            answers[kept, depth] = []
            for one in tasks:
                setup = Setup.for_task(replace(one, config=config).thinned())
                run = yield from last_of(fit_split(setup), meanwhile)
                answers[kept, depth].append(run.answers)
        triples = zip(tasks, *(answers[model] for model in models), strict=True)
        gaps = [gap(one, [more], [less], "val") for one, more, less in triples]
        error = np.sqrt(np.nanmean([(one.margin / 2) ** 2 for one in gaps]) / len(gaps))
        size = np.nanmean([one.size for one in gaps])
        found.append(Gain(graph.relations[relation], float(size), float(error)))
    return tuple(found)


def _route(graph: Graph, relation: int) -> frozenset[int]:
    """The relations on the shortest way from the labelled kind to this one."""
    for path in paths_of(graph, len(graph.relations), ()) if graph.keyed else ():
        if path.steps[-1].relation == relation:
            return frozenset(step.relation for step in path.steps[:-1])
    return frozenset()


def harmful(graph: Graph, base: Config) -> str:
    """The relations without which label propagation gains over a standard error, as a setting.

    It weighs all edges alike, as most networks do, and takes moments. Trees need no such help.
    """
    suits = 1 < len(graph.relations) <= MOST_RELATIONS and graph.num_edges <= LARGEST_SCREENED
    if not suits or not applies("skip_relations", vars(base)) or base.skip_relations:
        return ""
    task = NodeTask.of(graph, for_same_data("labelprop", base).but(depth=8))

    def without(names: list[str]) -> Answers:
        config = task.config.but(skip_relations=names)
        return finish(fit_split(Setup.for_task(replace(task, config=config)))).answers

    every = without([])
    gaps = {name: gap(task, [without([name])], [every], "val") for name in graph.relations}
    found = [name for name, one in gaps.items() if one.size > one.margin / 2 and "," not in name]
    return ",".join(sorted(found, key=lambda name: -gaps[name].size)[: len(gaps) - 1])
