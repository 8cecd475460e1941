"""Damage a graph's edges on purpose, to see how much of its gain survives."""

import numpy as np

from gcn_core.values.arrays import Ints
from gcn_core.values.edge_table import EdgeTable
from gcn_core.values.graph import Graph, change_edges

KINDS = ("rewire", "drop")


def damage(graph: Graph, share: float, kind: str, seed: int) -> Graph:
    """Drop a share of the edges, or join random pairs of nodes in their place.

    With one seed, a larger share damages the same edges and more. A rewired edge that lands on an
    existing one merges with it.
    """
    if not share:
        return graph
    rng = np.random.default_rng(seed)
    n, m = graph.num_nodes, graph.num_edges
    hit = rng.permutation(m) < round(share * m)
    start = rng.integers(n, size=m)
    others = np.stack([start, (start + rng.integers(1, max(n, 2), size=m)) % n])
    key = np.array([n, 1], np.int64)

    def stored(ends: Ints) -> Ints:
        return ends if graph.directed else np.sort(ends, axis=0)

    def damaged(rows: EdgeTable) -> EdgeTable:
        """Each row shares the fate of the edge that it is part of."""
        edge = np.searchsorted(key @ graph.edges, key @ stored(rows.ends))
        if kind == "drop":
            return rows[~hit[edge]]
        moved = rows.between(np.where(hit[edge], stored(others)[:, edge], rows.ends))
        return moved if rows is graph.rows else moved.distinct()

    return change_edges(graph, damaged)
