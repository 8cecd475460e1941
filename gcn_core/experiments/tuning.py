"""A small search for good settings, on validation data alone."""

import itertools
import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

from gcn_core.settings.config import Config, applies
from gcn_core.system.errors import InputError
from gcn_core.training.inputs import Inputs
from gcn_core.training.loop import fit
from gcn_core.training.run import Run
from gcn_core.values.graph import Graph

SEARCHED = ("hidden", "weight_decay", "feature_norm")


@dataclass(frozen=True)
class Tuning:
    """The search so far."""

    best: Run
    done: int
    total: int


def tune(graph: Graph, config: Config, names: Collection[str] = SEARCHED) -> Iterator[Tuning]:
    """Try ``config``, then each decay with each feature normalisation at width 64, then widths.

    Only the settings in ``names`` vary. It yields after every epoch, so that it can be cancelled.
    """
    if not applies("weight_decay", vars(config)):
        raise InputError(
            f"Tuning searches a network's width and decay, so it has no effect with "
            f"model={config.model}. Sweep the depth instead."
        )
    tuned = tuple(name for name in SEARCHED if name in names)
    if config.choose_decay:  # It has a wider search of its own.
        tuned = tuple(name for name in tuned if name != "weight_decay")
    inputs = Inputs.fit(graph, config)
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
    queue = list(dict.fromkeys([config, *first]))
    total = len(queue) + 2
    best: Run | None = None
    for done, candidate in enumerate(queue):
        for run in fit(graph, candidate):
            yield Tuning(best or run, done, total)
        if best is None or _rank(run) > _rank(best):
            best = run
        if done == total - 3:
            widths = grid(best.config, hidden=[width(16), width(256)])
            queue += [other for other in widths if other not in queue]
    assert best is not None
    yield Tuning(replace(best, tuned=tuned), total, total)


def _rank(run: Run) -> tuple[float, float]:
    return run.task.selector.merit(run.score("val")), -run.epochs[run.epoch].val_loss
