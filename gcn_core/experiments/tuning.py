"""A small search for good settings, on validation data alone."""

import itertools
import math
from collections.abc import Collection, Generator, Iterator
from dataclasses import replace

from gcn_core.settings.config import Config, applies
from gcn_core.system.errors import InputError
from gcn_core.tasks import task_named
from gcn_core.training.inputs import Inputs
from gcn_core.training.run import Run
from gcn_core.trials.result import Result, chosen_by_fold
from gcn_core.trials.runner import last_of, run_trials
from gcn_core.trials.trial import Trial
from gcn_core.values.graph import Graph
from gcn_core.values.progress import Progress

SEARCHED = ("hidden", "weight_decay", "feature_norm")


def tune(
    graph: Graph, config: Config, names: Collection[str] = SEARCHED
) -> Iterator[Progress | Run]:
    """Try ``config``, then each decay with each feature normalisation at width 64, then widths.

    Only the settings in ``names`` vary. The last value is the best run.
    """
    if not applies("weight_decay", vars(config)):
        raise InputError(
            f"Tuning searches a network's width and decay, so it has no effect with "
            f"model={config.model}. Sweep the depth instead."
        )
    tuned = tuple(name for name in SEARCHED if name in names)
    if config.choose_decay:  # It has a wider search of its own.
        tuned = tuple(name for name in tuned if name != "weight_decay")
    task = task_named(config.task).of(graph, config).to_choose()
    inputs = Inputs.fit(task.message_graph, config)
    # Ids have nothing to normalise, and dividing mixed units by their sum never helps.
    norms = [config.feature_norm]
    if "features" in inputs.source and inputs.norm != "standard":
        norms.append("standard" if inputs.norm == "row" else "auto")

    def grid(base: Config, **axes: list[object]) -> list[Config]:
        free = {k: v for k, v in axes.items() if k in tuned and applies(k, vars(base))}
        points = itertools.product(*free.values())
        return [base.but(**dict(zip(free, point, strict=True))) for point in points]

    def width(near: int) -> int:
        return math.ceil(near / config.heads) * config.heads

    first = grid(config, hidden=[width(64)], weight_decay=[5e-4, 5e-5, 0], feature_norm=[*norms])
    tried: dict[Config, Result] = {}
    total = len({config, *first}) + 2

    def best_after(configs: list[Config]) -> Generator[Progress, None, Result]:
        for one in configs:
            if one not in tried:
                trials = [Trial("tuning", one)]
                steps = run_trials(graph, trials, weighed=trials)
                (tried[one],) = yield from last_of(steps, Progress(len(tried), total))
        return max(tried.values(), key=lambda r: (task.selector.merit(r.val), -r.val_loss))

    best = yield from best_after([config, *first])
    best = yield from best_after(grid(best.config, hidden=[width(16), width(256)]))
    run = replace(best.run(graph), tuned=tuned)
    if run.earlier_folds:
        run = replace(run, chosen=chosen_by_fold(task, [[one] for one in tried.values()])[0])
    yield run
