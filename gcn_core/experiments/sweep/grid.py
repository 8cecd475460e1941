"""Variants × depths × edge noise × splits × seeds."""

import itertools
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from gcn_core.experiments.sweep.cells import Cell, Store
from gcn_core.experiments.sweep.edge_noise import KINDS
from gcn_core.experiments.sweep.result import BASELINE, Sweep
from gcn_core.experiments.workers import LOCAL, WORTH_A_PROCESS, Workers
from gcn_core.loading.names import distinct_names
from gcn_core.settings.config import SETTINGS, Config, applies, parse_setting
from gcn_core.settings.own_layer import OwnLayer
from gcn_core.settings.presets import PRESETS, for_same_data
from gcn_core.system.errors import InputError
from gcn_core.tasks import task_named
from gcn_core.training import memory
from gcn_core.values.graph import Graph

MOST_CELLS = 10_000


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


def split_count(graph: Graph, config: Config, splits: str | None) -> int:
    if splits is None:
        return 1
    if splits != "all":
        raise InputError(f'splits must be "all" or left out, not {splits!r}.')
    if graph.split is None or config.split != "auto" or task_named(config.task).embeds:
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
) -> list[Cell]:
    """The cells in the order of training: the baseline, then from shallow to deep."""
    depths = task_named(baseline.task).depths if depths is None else depths
    if not (len(depths) and len(edge_noise) and seeds >= 1):
        raise InputError("A sweep needs at least one depth, one seed and one level of edge noise.")
    if noise_kind not in KINDS or not all(0 <= share <= 1 for share in edge_noise):
        raise InputError(f"edge_noise must be from 0 to 1, and noise_kind {' or '.join(KINDS)}.")
    if (
        len(
            {
                (c.task, c.split, c.per_class, c.split_seed, c.folds, c.metric, c.top_k)
                for c in (baseline, *variants.values())
            }
        )
        > 1
    ):
        raise InputError("Variants are compared on one split and one metric; none may change them.")
    if any(edge_noise) and not task_named(baseline.task).labels_nodes:
        raise InputError(
            "edge_noise is for node classification; in other tasks edges are the data."
        )
    if len(variants) * len(depths) * len(edge_noise) * seeds * splits > MOST_CELLS:
        raise InputError(f"A sweep is limited to {MOST_CELLS:,} runs. Ask for fewer.")
    repeats = list(itertools.product(range(splits), range(baseline.seed, baseline.seed + seeds)))
    grid = itertools.product(sorted(set(edge_noise)), sorted(set(depths)), variants, repeats)
    return [Cell(BASELINE, baseline.but(seed=seed), split=split) for split, seed in repeats] + [
        Cell(name, variants[name].but(depth=depth, seed=seed), float(share), noise_kind, split)
        for share, depth, name, (split, seed) in grid
    ]


def estimate(
    graph: Graph, cells: Sequence[Cell], store: Store | None, workers: Workers = LOCAL
) -> Sweep:
    """The sweep before its first cell, with what can be reused and how long the rest will take."""
    config = cells[0].config
    splits = {cell.split: cell for cell in cells}.values()
    metric, *others = {task_named(config.task).of(c.on(graph), config).metric for c in splits}
    if others:
        raise InputError(f"The splits call for both {metric} and {others[0]}. Set --metric.")
    workers.check()
    seconds = cache(lambda config: Cell("", config).seconds(graph))
    pending = [cell.config for cell in cells if not (store and store.get(graph, cell))]
    total = sum(seconds(config.but(seed=0)) for config in pending)
    largest = max((memory.needed(graph, config) for config in pending), default=0)
    count = min(workers.count(total, largest), max(len(pending), 1))
    expected = total / count + (count > 1) * WORTH_A_PROCESS
    return Sweep(metric, tuple(cells), (), len(cells) - len(pending), expected, count)


def run_sweep(
    graph: Graph, cells: Sequence[Cell], store: Store | None, workers: Workers = LOCAL
) -> Iterator[Sweep]:
    """Yield the estimate, and then again and again the sweep so far, in the order of ``cells``."""
    sweep = estimate(graph, cells, store, workers)
    yield sweep
    results = {cell: store.get(graph, cell) if store else None for cell in cells}

    def so_far() -> Sweep:
        return replace(sweep, finished=tuple(c.row(r) for c, r in results.items() if r))

    yield (sweep := so_far())
    pending = deque(cell for cell, result in results.items() if not result)

    def deal(elsewhere: bool) -> Cell | None:
        """Others work from the deep end, so that no long cell is left for last."""
        return (pending.pop() if elsewhere else pending.popleft()) if pending else None

    for finished in workers.share(graph, deal, sweep.side_by_side) if pending else ():
        if finished:
            cell, results[cell] = finished
            if store:
                store.put(graph, *finished)
            sweep = so_far()
        yield sweep
