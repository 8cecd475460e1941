"""Which facts are held out, and the graph without them."""

import numpy as np
import pandas as pd

from gcn_core.settings.config import Config
from gcn_core.system.errors import InputError
from gcn_core.tasks.pairs.parts import by_lot, by_test_file, by_time
from gcn_core.tasks.subgraphs import rows_of
from gcn_core.tasks.terms import TRAIN, Split
from gcn_core.values.arrays import Ints
from gcn_core.values.edge_table import EdgeTable
from gcn_core.values.graph import Graph, with_rows


def facts_of(graph: Graph) -> Ints:
    return np.asarray(graph.triples, np.int64)


def split_facts(graph: Graph, config: Config) -> Split:
    rng, count = np.random.default_rng(config.split_seed), facts_of(graph).shape[1]
    rows, fact = _rows(graph)
    if config.split == "auto" and rows.held_out is not None:
        split = by_test_file(np.bincount(fact[~rows.held_out], minlength=count) > 0, rng)
    elif config.split == "auto" and rows.times is not None:
        split = by_time(pd.Series(rows.times).groupby(fact).min())
    else:
        split = by_lot(count, rng)
    if len(set(split.parts)) < 3:
        raise InputError(f"{count:,} facts are too few to train, validate and test on.")
    return split


def without_facts(graph: Graph, config: Config, split: Split) -> Graph:
    """Only the training facts and, by time, only their rows from before validation."""
    rows, fact = _rows(graph)
    kept = split.parts[fact] == TRAIN
    if config.split == "auto" and rows.held_out is None and rows.times is not None:
        kept &= rows.times < rows.times[~kept].min()
    return with_rows(graph, rows[kept])


def _rows(graph: Graph) -> tuple[EdgeTable, Ints]:
    """The file's rows, and each one's position among the facts."""
    facts, rows = facts_of(graph), rows_of(graph)
    own = pd.MultiIndex.from_arrays([*rows.ends, rows.relation])
    return rows, pd.MultiIndex.from_arrays(list(facts)).get_indexer(own)
