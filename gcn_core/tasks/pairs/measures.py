"""Scoring links by one measure of ``walks``, and naming the walks behind a link."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch

from gcn_core.system.words import count_of
from gcn_core.tasks.pairs.base import Reason
from gcn_core.tasks.pairs.scorer import NO_PAIRS, Dots, Links, Scored, Scorer
from gcn_core.tasks.pairs.walks import PairTable, WalkCounts
from gcn_core.tasks.subgraphs import contains
from gcn_core.values.arrays import Floats, Ints
from gcn_core.values.graph import Graph, shared


def pair_table(
    graph: Graph,
    walks: WalkCounts,
    asked: Ints,
    count: int = 0,
    vectors: Floats | None = None,
    share: float = 1,
) -> PairTable:
    """With ``count``, also candidates: by walks, and by ``vectors`` or else by degree.

    Models of one graph share the latest table that has candidates.
    """
    links = walks.links
    if not count:
        return walks.table(asked)

    def table() -> PairTable:
        alike = NO_PAIRS
        if vectors is not None or walks.depth < 2:
            by_degree = links.degrees[:, None] if walks.depth else np.ones((links.n, 1))
            own = by_degree if vectors is None else vectors
            alike = Dots(links, torch.tensor(own, dtype=torch.float32)).closest(width // 2)
        found = walks.table(np.r_[asked, alike], width, share)
        return found._replace(proposed=found.proposed | contains(alike, found.keys))

    width, about = links.width(count), (links.keys, asked, links.kinds.of, vectors)
    key = walks.depth, width, share, *(hash(np.asarray(part).tobytes()) for part in about)
    return shared(graph, "pair table", key, table)


@dataclass(frozen=True, eq=False)
class Measure(Scorer):
    graph: Graph
    depth: int
    name: str

    def scored(self, pairs: Ints, count: int = 0) -> Scored:
        table = pair_table(self.graph, WalkCounts(self.links, self.depth), pairs, count)
        return table.scored(table.columns[self.name], pairs)

    def written(self, scores: Floats) -> Floats:
        return scores.astype(np.float64)


def links_between(links: Links, ids: pd.Index, a: int, b: int) -> list[Reason]:
    """Each with its share of resource allocation, or of its like for three steps."""
    near, degrees = links.near, links.degrees
    first, last = (np.setdiff1d(near[[end]].indices, [a, b]) for end in (a, b))
    if len(both := np.intersect1d(first, last)):
        both = both[np.argsort(degrees[both], kind="stable")]
        return [
            Reason("shared neighbour", ids[k], count_of(degrees[k], "link"), 1 / degrees[k])
            for k in both[:100].tolist()
        ]
    row, column = near[first][:, last].nonzero()
    x, y = first[row], last[column]
    effects = 1 / degrees[x] / degrees[y]
    return [
        Reason("path", f"{ids[x[k]]} – {ids[y[k]]}", "", effects[k])
        for k in np.argsort(-effects, kind="stable")[:100]
    ]
