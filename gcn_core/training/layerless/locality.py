"""One node's row of the trees' table, with a column or a node taken out of the inputs."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy.sparse as sp

from gcn_core.training.layerless.columns import Neighbourhood, of_nodes
from gcn_core.training.setup import Setup, Weights
from gcn_core.values.arrays import Floats, Ints, Matrix

MOST_COLUMNS, MOST_NODES = 48, 24


@dataclass(frozen=True, eq=False)
class Locality:
    """The nodes within reach of one, which comes first. Its row depends on no others."""

    nodes: Ints
    reach: Floats
    """How much each weighs in the node's own values and in its means."""
    x: Matrix
    weights: Weights
    neighbourhood: Neighbourhood
    usual: Floats
    """The graph's median structure."""

    @classmethod
    def around(cls, setup: Setup, weights: Weights, node: int) -> Self:
        whole, start = Neighbourhood.of(setup), np.arange(setup.graph.num_nodes) == node
        reach = 1.0 * start
        for matrix, strength in whole.ways:
            row = 1.0 * start
            for _ in range(whole.depth):
                row = matrix.T @ (row / strength[:, 0])
                reach += row
        nodes = np.r_[node, np.flatnonzero((reach > 0) & ~start)]
        ways = [(sp.csr_array(m)[nodes][:, nodes], strength[nodes]) for m, strength in whole.ways]
        near = Neighbourhood(whole.depth, whole.structure[nodes], ways)
        usual = np.median(whole.structure, axis=0)
        return cls(nodes, reach[nodes], setup.features[nodes], weights, near, usual)

    def suspects(self) -> tuple[Ints, Ints]:
        """The columns, and the places among ``nodes``, that have the most weight."""
        sizes = self.reach @ abs(self.x)
        columns = np.argsort(-sizes, kind="stable")[:MOST_COLUMNS]
        return columns[sizes[columns] > 0], np.argsort(-self.reach, kind="stable")[:MOST_NODES]

    def row(
        self, column: int = -1, own: bool = True, place: int = -1, typical: bool = False
    ) -> Floats:
        """With a ``typical`` node's structure, or with some inputs at 0.

        Those are one node's, or a column's: its ``own`` value, or else all others.
        """
        height, width = self.x.shape
        x = self.x * (np.arange(height) != place)[:, None]
        whose = np.arange(height) == 0 if own else np.arange(height) > 0
        x = x - x * whose[:, None] * (np.arange(width) == column)
        x = sp.csr_array(x) if sp.issparse(x) else x
        around = self.neighbourhood
        if typical:
            around = around._replace(structure=self.usual[None])
        return np.concatenate([block[0] for block in of_nodes(x, self.weights, around)])
