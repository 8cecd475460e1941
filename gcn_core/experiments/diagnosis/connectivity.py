"""What the edges alone say about depth: how far a node sees, and how fast features mix."""

from collections.abc import Iterator

import numpy as np
import scipy.sparse as sp
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import eigsh

from gcn_core.measures.smoothness import smoothing_operator
from gcn_core.values.graph import Graph

SAMPLED_NODES = 128


def receptive_fields(graph: Graph, seed: int) -> Iterator[float]:
    """The mean share of the graph within 0, 1, 2, … hops of a node, over a sample of nodes."""
    n = graph.num_nodes
    sample = np.random.default_rng(seed).permutation(n)[:SAMPLED_NODES]
    reached = np.arange(n)[:, None] == sample
    read_by = sp.csr_array(graph.matrix.T != 0, dtype=np.float32)
    growing = True
    while True:
        yield float(reached.mean())
        if growing:
            further = reached | (read_by @ reached > 0)
            reached, growing = further, not np.array_equal(further, reached)


def spectral_gap(graph: Graph) -> float:
    """1 − λ₂ of the smoothing operator on the largest component; NaN if no edge joins two nodes.

    The slowest difference between that component's nodes shrinks by this share at each hop.
    """
    operator = smoothing_operator(graph)
    _, component = connected_components(operator, directed=False)
    nodes = np.flatnonzero(component == np.bincount(component).argmax())
    block = operator[nodes][:, nodes]
    if len(nodes) < 3:  # Too few for Lanczos, but λ₁ = 1 and the trace is λ₁ + λ₂.
        return float(2 - block.trace()) if len(nodes) == 2 else np.nan
    start = np.random.default_rng(0).random(len(nodes))
    top = eigsh(block, 2, which="LA", v0=start, tol=1e-5, return_eigenvectors=False)
    return max(1 - float(top.min()), 0.0)
