"""A search's final model: its best few, trained on everything in the time that there is."""

import math
import time
from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from gcn_core.experiments.search.policy import error
from gcn_core.tasks.splits import split_column
from gcn_core.training import memory
from gcn_core.training.final import Final, check_coverage
from gcn_core.training.loop import finalised
from gcn_core.training.predictor import Member
from gcn_core.training.run import Run
from gcn_core.training.threads import using_threads
from gcn_core.trials.conduct import rotations
from gcn_core.trials.result import Result
from gcn_core.trials.trial import Trial
from gcn_core.trials.workers import LOCAL, Workers
from gcn_core.values.progress import Progress

if TYPE_CHECKING:
    from gcn_core.experiments.search.result import Search

FINAL_SHARE = 0.35
"""Of a budget that has to cover the final model too."""
MOST_MODELS = 5
REACH, LEAST_REACH = 4, 0.08
"""A model may join if it trails by under so many standard errors, or by this share of the top."""
SLOWER = 1.3
"""Than in the search: there are more labels, and answers to collect."""


def final_of(
    found: "Search", coverage: float | None, seconds: float = math.inf, workers: Workers = LOCAL
) -> Iterator[Run | Progress]:
    """The winner's run with a final model, last."""
    best, deadline = found.best, time.time() + 0.9 * seconds
    check_coverage(coverage, type(best.task))
    if "pairs" in best.task.offers:
        yield from finalised(best)
        return
    graph, models = best.graph, _contenders(found)
    folds, costs = len(best.task.refits()), [_seconds(found, one) for one in models]
    largest = max(memory.needed(graph, model.config) for model in models)
    count = workers.count(folds * sum(costs), largest, best.config.device)
    room = 0.8 * seconds * count
    while folds > 2 and math.ceil(folds / count) * count * costs[0] > room:
        folds -= 1
    chosen: list[Result] = []
    for model, cost in zip(models, costs, strict=True):
        if not chosen or folds * cost < room:
            chosen.append(model)
            room -= folds * cost
    trials = [
        Trial(m.name, m.config, refit=k, deadline=deadline) for m in chosen for k in range(folds)
    ]
    pending, results = deque(trials), {}

    def deal(elsewhere: bool) -> Trial | None:
        late = time.time() > deadline and len(trials) - len(pending) >= min(folds, 2)
        return pending.popleft() if pending and not late else None

    for result in workers.share(graph, deal, count):
        if result:
            results[result.trial] = result
        yield Progress(len(results), len(trials), "Training on everything")
    # Time may have left some out. The winner's folds count, and each model that has all of those.
    done = [k for k, trial in enumerate(trials[:folds]) if trial in results]
    each = [[trials[start + k] for k in done] for start in range(0, len(trials), folds)]
    whole = [own for own in each if all(trial in results for trial in own)]
    with using_threads(1):
        winner, *others = ([results[trial].run(graph) for trial in own] for own in whole)
        sound = [winner, *(own for own in others if all(run.predicts for run in own))]
        members = [[Member(run.setup, run.weights) for run in own] for own in sound]
        final = Final.of(best.predictor, members, coverage)
    yield replace(best, refitted=final)


def _contenders(found: "Search") -> list[Result]:
    """The winner, and the best of other families that come near it.

    Folds that mix the dates would favour a model that only looks up what is near in time.
    """
    policy, winner = found.policy, found.winner
    assert winner is not None
    task, by_family = policy.task, {winner.name: winner}
    if task.graph.split_ends is not None and split_column(task.graph, task.config):
        return [winner]
    reach = max(REACH * error(winner), LEAST_REACH * abs(winner.val))
    for result in policy.ranked(found.trials):
        if task.selector.lead(winner.val, result.val) < reach and not result.untrained:
            by_family.setdefault(result.name, result)
    return list(by_family.values())[:MOST_MODELS]


def _seconds(found: "Search", result: Result) -> float:
    """For one training."""
    task = found.policy.task
    return SLOWER * max(result.seconds, 0.01) / (len(task.folds) + len(rotations(task)))
