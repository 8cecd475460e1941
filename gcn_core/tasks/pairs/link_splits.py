"""Which links are held out, and the unlinked pairs that are scored beside them."""

import numpy as np
import pandas as pd

from gcn_core.nn.sparse import distinct
from gcn_core.settings.config import Config
from gcn_core.system.errors import InputError
from gcn_core.tasks.pairs.kinds import Kinds
from gcn_core.tasks.pairs.parts import by_lot, by_test_file, by_time
from gcn_core.tasks.subgraphs import contains, pair_keys
from gcn_core.tasks.terms import TEST, Split
from gcn_core.values.arrays import Ints
from gcn_core.values.graph import Graph, shared


def split_links(graph: Graph, config: Config) -> Split:
    rng, n, links = np.random.default_rng(config.split_seed), graph.num_nodes, links_of(graph)
    if at_random(graph, config):
        parts, name, _ = by_lot(len(links), rng)
        negatives = _unlinked(kinds_of(graph, links), links, len(links), rng)
        negative_parts = rng.permutation(parts)[: len(negatives)]
    else:
        parts, name, _ = _given_split(graph, links, rng)
        known, tested = links[parts != TEST], int((parts == TEST).sum())
        kinds = kinds_of(graph, known)
        early = _unlinked(kinds.among(np.unique(np.divmod(known, n))), known, len(known), rng)
        early_parts = rng.permutation(parts[parts != TEST])[: len(early)]
        late = _unlinked(kinds, np.union1d(links, early), tested, rng)
        negatives = np.r_[early, late]
        negative_parts = np.r_[early_parts, np.full(len(late), TEST)]
    if len(set(parts) & set(negative_parts)) < 3:
        raise InputError(
            f"With {len(links):,} links among {n:,} nodes there are too few linked or unlinked "
            "pairs to train, validate and test on."
        )
    return Split(np.r_[parts, negative_parts], name, negatives)


def links_of(graph: Graph) -> Ints:
    """The sorted keys of the linked pairs, whatever their direction, without self-loops."""

    def keys() -> Ints:
        ends = graph.edges[:, graph.edges[0] != graph.edges[1]]
        return distinct(pair_keys(ends, graph.num_nodes))

    return shared(graph, "links", (), keys)


def kinds_of(graph: Graph, links: Ints) -> Kinds:
    ends = np.stack(np.divmod(links, graph.num_nodes))
    return shared(graph, "kinds", links.tobytes(), lambda: Kinds.found(graph, ends))


def at_random(graph: Graph, config: Config) -> bool:
    return config.split != "auto" or (graph.times is None and graph.held_out is None)


def first_times(graph: Graph) -> pd.Series:
    return pd.Series(graph.times).groupby(pair_keys(graph.edges, graph.num_nodes)).min()


def _given_split(graph: Graph, links: Ints, rng: np.random.Generator) -> Split:
    """The test links are those of the test file, or else the latest."""
    if graph.held_out is None:
        return by_time(first_times(graph)[links])
    known = pair_keys(graph.edges[:, ~graph.held_out], graph.num_nodes)
    return by_test_file(np.isin(links, known), rng)


def _unlinked(kinds: Kinds, avoided: Ints, count: int, rng: np.random.Generator) -> Ints:
    """Distinct pairs: half of the free ones at most, so that training has others."""
    count = min(count, (kinds.pairs - len(avoided)) // 2)
    keys = np.zeros(0, np.int64)
    while len(keys) < count:
        keys = pd.unique(np.r_[keys, draw_pairs(kinds, avoided, count, rng)])[:count]
    return keys


def draw_pairs(kinds: Kinds, avoided: Ints, count: int, rng: np.random.Generator) -> Ints:
    keys = np.zeros(0, np.int64)
    while len(keys) < count:
        ends = kinds.draw(count + 100, rng)
        drawn = pair_keys(ends[:, ends[0] != ends[1]], len(kinds.of))
        keys = np.r_[keys, drawn[~contains(avoided, drawn)]]
    return keys[:count]
