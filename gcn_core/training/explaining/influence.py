"""How much a node's output depends on the nodes at each distance (arXiv:2503.09008)."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
import scipy.sparse as sp
import torch
from scipy.sparse.csgraph import dijkstra

from gcn_core.system.errors import InputError
from gcn_core.tasks.pairs.base import position
from gcn_core.training.networks.network import differentiable
from gcn_core.training.setup import DENSE_CELLS, Setup, Weights
from gcn_core.values.arrays import Floats

PASSES = 256
"""About how many backward passes a sample of nodes takes. Each needs one for each output."""
FAR = 64
"""The greatest distance that is followed through a virtual node."""
UNSUITED = "Influence is measured for networks that label nodes, through their gradients."


def influence(
    setup: Setup, weights: Weights, ids: str | Sequence[str] | None = None
) -> Iterator[pd.DataFrame]:
    """The means so far, after each node. Without ``ids``, over a fixed sample of the test nodes."""
    if not (setup.task and "influence" in setup.task.offers and setup.model.layered):
        raise InputError(UNSUITED)
    if ids is None:
        cases = setup.task.cases["test" if len(setup.task.cases["test"]) else "val"]
        nodes = list(np.random.default_rng(0).permutation(cases)[: max(PASSES // setup.outputs, 8)])
    elif not (nodes := [position(setup.graph.ids, id, "node") for id in np.ravel(ids)]):
        raise InputError("Give at least one id, or none for a sample of the nodes.")
    hops = setup.model.hops(setup.config)
    if setup.config.virtual_node:
        away = dijkstra(setup.message_graph.matrix, indices=nodes[:8], unweighted=True, limit=FAR)
        hops = max(hops, int(away[np.isfinite(away)].max()))
    jacobians: dict[Setup, _Jacobian] = {}
    total = np.zeros((2, hops + 1))
    for count, node in enumerate(nodes, 1):
        if (view := setup.seen_by(node)) not in jacobians:
            jacobians[view] = _Jacobian(view.compact, weights)
        total += jacobians[view].by_distance(int(view.present.searchsorted(node)), hops)
        sizes, norms = total / count
        shares = norms / (norms.sum() or np.nan)
        columns = {"distance": range(hops + 1), "nodes": sizes, "influence": norms, "share": shares}
        yield pd.DataFrame(columns)


class _Jacobian:
    """Of sparse inputs that would not fit as a dense table, it covers only the stored values."""

    def __init__(self, setup: Setup, weights: Weights) -> None:
        x, pattern = setup.features, setup.adjacency.operator.pattern
        filled = x.shape[0] * x.shape[1] <= DENSE_CELLS
        self.output, self.inputs = differentiable(setup, weights, filled)
        self.stored = None if filled or not isinstance(x, sp.csr_array) else x
        entries = np.ones(len(pattern.columns)), pattern.columns, pattern.starts
        self.reads = sp.csr_array(entries, (pattern.height, pattern.width))

    @torch.enable_grad()
    def by_distance(self, node: int, hops: int) -> Floats:
        """The number of nodes at each distance, over the sum of their norms."""
        norms = np.zeros(len(self.output))
        for output in self.output[node]:
            sizes = torch.autograd.grad(output, self.inputs, retain_graph=True)[0].abs().numpy()
            if (x := self.stored) is not None:
                sizes = sp.csr_array((sizes, x.indices, x.indptr), x.shape)
            norms += sizes.sum(axis=1)
        distances = dijkstra(self.reads, indices=node, unweighted=True, limit=hops)
        near = np.isfinite(distances)
        away = distances[near].astype(int)
        return np.stack([np.bincount(away, values, hops + 1) for values in (None, norms[near])])
