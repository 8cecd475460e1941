"""Each layer's measures in the course of a training."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from gcn_core.system.errors import InputError
from gcn_core.training.loop import fit_split
from gcn_core.training.run import Run
from gcn_core.training.threads import using_threads

MOMENTS = 20


def again(run: Run) -> Iterator[Run | None]:
    """The run at evenly spaced epochs and at its best, by training it anew; None in between."""
    if not run.setup.model.layered:
        raise InputError(run.setup.model.no_layers)
    wanted = {run.epoch, *np.linspace(0, max(len(run.epochs) - 1, 0), MOMENTS + 1).round()}
    with using_threads(run.threads):
        for now in fit_split(run.setup):
            whole = now.under_way is None and max(len(now.epochs) - 1, 0) in wanted
            yield now.latest() if whole else None


def by_epoch(runs: Iterable[Run | None]) -> Iterator[pd.DataFrame | None]:
    """``Run.layers`` of each, with its ``epoch``, as one table that grows."""
    tables, table = {}, None
    for run in runs:
        if run:
            tables[run.epoch] = run.layers
            table = pd.concat(tables, names=["epoch"]).reset_index("epoch").reset_index(drop=True)
        yield table
