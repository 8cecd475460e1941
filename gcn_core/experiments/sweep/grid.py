"""Variants × depths × edge noise × splits × seeds."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from operator import attrgetter
from typing import Any

import numpy as np

from gcn_core.experiments.sweep.result import BASELINE, Sweep, row
from gcn_core.loading.names import distinct_names
from gcn_core.settings.config import SETTINGS, Config, applies, parse_setting
from gcn_core.settings.own_layer import OwnLayer
from gcn_core.settings.presets import PRESETS, for_same_data
from gcn_core.system.errors import InputError
from gcn_core.tasks import task_named
from gcn_core.tasks.task import Task
from gcn_core.training import memory
from gcn_core.trials.edge_noise import KINDS
from gcn_core.trials.result import Result, chosen_by_fold
from gcn_core.trials.rivals import ignores_graph, other_rivals
from gcn_core.trials.runner import run_trials, seconds_for
from gcn_core.trials.store import Store
from gcn_core.trials.trial import Trial
from gcn_core.trials.workers import LOCAL, WORTH_A_PROCESS, Workers
from gcn_core.values.graph import Graph

MOST_TRIALS = 10_000


def name_of(variant: Any) -> str:
    return variant.short if isinstance(variant, OwnLayer) else variant


def variants_of(given: Any, base: Config, explicit: Mapping[str, Any]) -> dict[str, Config]:
    """By their names. Layers that share one, as two lambdas do, are numbered."""
    given = [given] if isinstance(given, str) or callable(given) else given
    chosen = given.values() if isinstance(given, Mapping) else given
    parsed = [one if isinstance(one, str) else OwnLayer.of(one) for one in chosen]
    if isinstance(given, Mapping):
        names = list(map(str, given))
    else:
        parsed = list(dict.fromkeys(parsed))
        names = distinct_names(map(name_of, parsed))
    if BASELINE in names:
        raise InputError(f"The name {BASELINE} is that of the model without the graph.")
    return {name: variant(one, base, explicit) for name, one in zip(names, parsed, strict=True)}


def uses_file_splits(graph: Graph, config: Config) -> bool:
    offered = "file_splits" in task_named(config.task).offers
    return offered and graph.split is not None and config.split == "auto"


def split_count(graph: Graph, config: Config, splits: str | None) -> int:
    if splits is None:
        return 1
    if splits != "all":
        raise InputError(f'splits must be "all" or left out, not {splits!r}.')
    if not uses_file_splits(graph, config):
        raise InputError(
            "splits=all runs over the splits in the graph's file, and none of them is in use. "
            "Leave it out; split_seed draws another random split."
        )
    return 1 + len(graph.other_splits)


def variant(name: str, base: Config, explicit: Mapping[str, Any]) -> Config:
    """``setting=value,...`` on ``base``, or a preset with those explicit settings that apply."""
    own = isinstance(name, OwnLayer)
    if "=" in name and not own:
        pairs = (pair.partition("=") for pair in name.split(","))
        return base.but(**dict(parse_setting(key, value) for key, _, value in pairs))
    if name not in PRESETS and not own:
        raise InputError(
            f"There is no variant {name!r}. Give a change such as adjacency_norm=row, or one of "
            f"{', '.join(PRESETS)}."
        )
    config = for_same_data(name, base)
    given = {key: value for key, value in explicit.items() if key in SETTINGS and key != "model"}
    return config.but(**{k: v for k, v in given.items() if applies(k, vars(config) | given)})


def plan(
    baseline: Config,
    variants: Mapping[str, Config],
    depths: Sequence[int] | None = None,
    seeds: int = 5,
    edge_noise: Sequence[float] = (0.0,),
    noise_kind: str = "rewire",
    splits: int = 1,
) -> list[Trial]:
    """The trials in the order of training: the baseline, then from shallow to deep."""
    depths = task_named(baseline.task).depths if depths is None else depths
    if not (len(depths) and len(edge_noise) and seeds >= 1):
        raise InputError("A sweep needs at least one depth, one seed and one level of edge noise.")
    if noise_kind not in KINDS or not all(0 <= share <= 1 for share in edge_noise):
        raise InputError(f"edge_noise must be from 0 to 1, and noise_kind {' or '.join(KINDS)}.")
    judged = attrgetter("task", "split", "per_class", "split_seed", "folds", "metric", "top_k")
    if any(judged(config) != judged(baseline) for config in variants.values()):
        raise InputError("Variants are compared on one split and one metric; none may change them.")
    if any(edge_noise) and "edge_noise" not in task_named(baseline.task).offers:
        raise InputError(
            "edge_noise is for node classification; in other tasks edges are the data."
        )
    if len(variants) * len(depths) * len(edge_noise) * seeds * splits > MOST_TRIALS:
        raise InputError(f"A sweep is limited to {MOST_TRIALS:,} runs. Ask for fewer.")
    repeats = list(itertools.product(range(splits), range(baseline.seed, baseline.seed + seeds)))
    grid = itertools.product(sorted(set(edge_noise)), sorted(set(depths)), variants, repeats)
    trials = [Trial(BASELINE, baseline.but(seed=seed), split) for split, seed in repeats] + [
        Trial(name, variants[name].but(depth=depth, seed=seed), split, float(share), noise_kind)
        for share, depth, name, (split, seed) in grid
    ]
    return [replace(trial, reports="scores") for trial in trials]


def estimate(
    graph: Graph, trials: Sequence[Trial], store: Store | None, workers: Workers = LOCAL
) -> Sweep:
    """The sweep before its first trial, with what can be reused and how long the rest will take."""
    task, *others = _tasks(graph, trials).values()
    if metrics := {other.metric for other in others} - {task.metric}:
        raise InputError(
            f"The splits call for both {task.metric} and {min(metrics)}. Set --metric."
        )
    workers.check()
    seconds = cache(lambda config: seconds_for(graph, config) * len(task.folds))
    pending = [trial.config for trial in trials if not (store and store.get(graph, trial))]
    total = sum(seconds(config.but(seed=0)) for config in pending)
    largest = max((memory.needed(graph, config) for config in pending), default=0)
    count = min(workers.count(total, largest, task.config.device), max(len(pending), 1))
    expected = total / count + WORTH_A_PROCESS if count > 1 else total
    reused = len(trials) - len(pending)
    return Sweep(task.metric, tuple(trials), (), reused, expected, count, task.cannot_choose)


def run_sweep(
    graph: Graph, trials: Sequence[Trial], store: Store | None, workers: Workers = LOCAL
) -> Iterator[Sweep]:
    """Yield the estimate, and then again and again the sweep so far, in the order of ``trials``."""
    yield (sweep := estimate(graph, trials, store, workers))
    tasks, shown = _tasks(graph, trials), None
    rivals = [
        replace(rival, split=split, reports="scores")
        for split, task in tasks.items()
        for rival in other_rivals(task).values()
        if ignores_graph(rival.config)
    ]
    first = sum(trial.name == BASELINE for trial in trials)
    ordered = [*trials[:first], *rivals, *trials[first:]]
    for results in run_trials(graph, ordered, store, workers, sweep.side_by_side):
        if results is not shown:
            own = [result for result in results if result.trial not in rivals]
            sweep = replace(
                sweep,
                finished=tuple(map(row, own)),
                rivals=tuple(row(result) for result in results if result.trial in rivals),
                fair_test=_fair_test(tasks[0], own),
            )
            shown = results
        yield sweep


def _tasks(graph: Graph, trials: Sequence[Trial]) -> dict[int, Task]:
    """For each of the file's splits that is used."""
    config, kind = trials[0].config, task_named(trials[0].config.task)
    splits = sorted({trial.split for trial in trials})
    return {k: kind.of(Trial("", config, k).on(graph), config).folds[-1] for k in splits}


def _fair_test(task: Task, results: Sequence[Result]) -> float | None:
    """With folds, the test score if each takes the variant and depth that it validates best."""
    models: dict[tuple[str, int], list[Result]] = {}
    for result in results:
        if result.name != BASELINE:
            models.setdefault((result.name, result.config.depth), []).append(result)
    if len(task.folds) == 1 or not models:
        return None
    seeds = max(map(len, models.values()))
    chosen = chosen_by_fold(task, [one for one in models.values() if len(one) == seeds])
    cases = np.concatenate([fold.cases["test"] for fold in task.folds])
    return float(np.mean([task.score(answers, cases) for answers in chosen]))
