"""Which interactions of a log are held out."""

import numpy as np
import pandas as pd

from gcn_core.settings.config import Config
from gcn_core.system.errors import InputError
from gcn_core.tasks.terms import TEST, Split
from gcn_core.values.arrays import Floats, Ints
from gcn_core.values.graph import Graph


def is_timed(graph: Graph, config: Config) -> bool:
    return graph.times is not None and config.split == "auto"


def split_log(graph: Graph, config: Config) -> Split:
    given, timed = graph.held_out if config.split == "auto" else None, is_timed(graph, config)
    rest = np.arange(graph.num_edges) if given is None else np.flatnonzero(~given)
    earlier: Floats
    if timed:  # Equal times stay together, so that nothing is learnt from its own moment.
        when = np.asarray(graph.times)[rest]
        earlier = np.searchsorted(np.sort(when), when) / len(when)
    else:
        earlier = _shuffled_within_users(graph.edges[0, rest], config.split_seed)
    parts = np.full(graph.num_edges, TEST)
    parts[rest] = np.digitize(earlier, [0.8, 0.9] if given is None else [0.9, 1.0])
    how = "by time" if timed else "within each user"
    if len(np.unique(parts)) < 3:
        remedy = "Set split to random." if timed else "Users need several interactions each."
        raise InputError(f"Splitting the log {how} leaves a part empty. {remedy}")
    return Split(parts, f"80/10/10 {how}" if given is None else f"the test file, and 90/10 {how}")


def _shuffled_within_users(user: Ints, seed: int) -> Floats:
    """For each row, the share of its user's rows that come before it in a random order.

    A random offset gives small users their fair chance of a held-out row; each keeps the first.
    """
    rng = np.random.default_rng(seed)
    rank = pd.Series(rng.random(len(user))).groupby(user).rank(method="first").to_numpy() - 1
    sizes = np.bincount(user)
    return np.where(rank == 0, 0, (rank + rng.random(len(sizes))[user]) / sizes[user])
