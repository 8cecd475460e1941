"""Which links are held out, and the unlinked pairs that are scored beside them."""

import numpy as np
import pandas as pd

from gcn_core.settings.config import Config
from gcn_core.system.errors import InputError
from gcn_core.tasks.pairs.kinds import Kinds
from gcn_core.tasks.subgraphs import contains, pair_keys
from gcn_core.tasks.task import TEST, TRAIN, VAL, Split
from gcn_core.values.features import Ints
from gcn_core.values.graph import Graph, shared


def split_links(graph: Graph, config: Config) -> Split:
    rng, n, links = np.random.default_rng(config.split_seed), graph.num_nodes, links_of(graph)
    if at_random(graph, config):
        rank, name = rng.permutation(len(links)) / max(len(links), 1), "85/5/10"
        parts = np.select([rank < 0.05, rank < 0.15], [VAL, TEST], TRAIN)
        negatives = _unlinked(kinds_of(graph, links), links, len(links), rng)
        negative_parts = rng.permutation(parts)[: len(negatives)]
    else:
        parts, name = _given_parts(graph, links, rng)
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
        return np.unique(pair_keys(ends, graph.num_nodes))

    return shared(graph, "links", (), keys)


def kinds_of(graph: Graph, links: Ints) -> Kinds:
    ends = np.stack(np.divmod(links, graph.num_nodes))
    return shared(graph, "kinds", links.tobytes(), lambda: Kinds.found(graph, ends))


def at_random(graph: Graph, config: Config) -> bool:
    return config.split != "auto" or (graph.times is None and graph.held_out is None)


def first_times(graph: Graph) -> pd.Series:
    return pd.Series(graph.times).groupby(pair_keys(graph.edges, graph.num_nodes)).min()


def _given_parts(graph: Graph, links: Ints, rng: np.random.Generator) -> tuple[Ints, str]:
    """The test links are those of the test file, or else the latest."""
    if graph.held_out is None:
        rank = 1 - first_times(graph)[links].rank(method="max").to_numpy() / len(links)
        return np.select([rank < 0.1, rank < 0.15], [TEST, VAL], TRAIN), "85/5/10 by time"
    known = np.isin(links, pair_keys(graph.edges[:, ~graph.held_out], graph.num_nodes))
    parts = np.full(len(links), TEST)
    parts[known] = np.where(rng.random(known.sum()) < 0.05, VAL, TRAIN)
    return parts, "the test file, and 5% of the rest to validate"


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
