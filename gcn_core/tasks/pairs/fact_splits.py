"""Which facts are held out, and the graph without them."""

import numpy as np
import pandas as pd

from gcn_core.settings.config import Config
from gcn_core.system.errors import InputError
from gcn_core.tasks.task import TEST, TRAIN, VAL, Split
from gcn_core.values.edge_table import EdgeTable
from gcn_core.values.features import Ints
from gcn_core.values.graph import Graph, with_rows


def facts_of(graph: Graph) -> Ints:
    return np.asarray(graph.triples, np.int64)


def split_facts(graph: Graph, config: Config) -> Split:
    rng, count = np.random.default_rng(config.split_seed), facts_of(graph).shape[1]
    rows, fact = _rows(graph)
    if config.split == "auto" and rows.held_out is not None:
        known, parts = np.unique(fact[~rows.held_out]), np.full(count, TEST)
        parts[known] = np.where(rng.random(len(known)) < 0.05, VAL, TRAIN)
        name = "the test file, and 5% of the rest to validate"
    elif config.split == "auto" and rows.times is not None:
        rank = 1 - pd.Series(rows.times).groupby(fact).min().rank(method="max").to_numpy() / count
        parts, name = np.select([rank < 0.1, rank < 0.15], [TEST, VAL], TRAIN), "85/5/10 by time"
    else:
        rank = rng.permutation(count) / count
        parts, name = np.select([rank < 0.05, rank < 0.15], [VAL, TEST], TRAIN), "85/5/10"
    if len(set(parts)) < 3:
        raise InputError(f"{count:,} facts are too few to train, validate and test on.")
    return Split(parts, name)


def without_facts(graph: Graph, config: Config, split: Split) -> Graph:
    """Only the training facts and, by time, only their rows from before validation."""
    rows, fact = _rows(graph)
    kept = split.parts[fact] == TRAIN
    if config.split == "auto" and rows.held_out is None and rows.times is not None:
        kept &= rows.times < rows.times[~kept].min()
    return with_rows(graph, rows[kept])


def _rows(graph: Graph) -> tuple[EdgeTable, Ints]:
    """The file's rows, and each one's position among the facts."""
    facts = facts_of(graph)
    rows = graph.rows or EdgeTable(facts[:2], relation=facts[2])
    own = pd.MultiIndex.from_arrays([*rows.ends, rows.relation])
    return rows, pd.MultiIndex.from_arrays(list(facts)).get_indexer(own)
