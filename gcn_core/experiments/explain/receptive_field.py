"""What one node reads after each hop: its row of Â, Â², Â³ and so on."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch

from gcn_core.experiments.explain.nodes import node_labels
from gcn_core.models import model_named
from gcn_core.nn.adjacency import Adjacency
from gcn_core.settings.config import Config
from gcn_core.tasks import task_named
from gcn_core.values.arrays import Floats, Ints
from gcn_core.values.graph import Graph

HEAVIEST = 8


@dataclass(frozen=True, eq=False)
class Hop:
    reached: int
    """How many nodes are at most this many hops away, the node itself included."""
    heaviest: Ints
    """The nodes with the largest entries in the node's row of Âᵏ, the largest first."""
    shares: Floats
    """Their shares of the row's sum."""
    own_share: float
    label_share: float
    """The share of all nodes that have the node's label; NaN if it has none."""


@dataclass(frozen=True, eq=False)
class ReceptiveField:
    """A node's receptive field so far."""

    node: int
    hops: tuple[Hop, ...]
    """From hop 0 on."""
    distances: Ints
    """For every node, the hop at which it is first read; −1 if it has not been."""

    def within(self, hop: int, nodes: Ints) -> Ints:
        """The positions in ``nodes`` of those that are at most ``hop`` hops away."""
        return np.flatnonzero((self.distances[nodes] >= 0) & (self.distances[nodes] <= hop))


def message_passing(graph: Graph, config: Config) -> tuple[Graph, Adjacency]:
    """The graph that the model propagates over, and its Â."""
    graph = task_named(config.task).without_answers(graph, config)
    return graph, model_named(config.model).untyped_operator(graph, config)


def grow(graph: Graph, adjacency: Adjacency, node: int, hops: int) -> Iterator[ReceptiveField]:
    """Yield the field after hop 0, 1, … ``hops``, each for the cost of one sparse product.

    The next row is rᵀÂ, which is what the backward pass of ``adjacency @ h`` makes of r. Beside r
    travels a column that marks the nodes reached, since far weights underflow to zero.
    """
    h = torch.zeros(graph.num_nodes, 2, dtype=torch.float32, requires_grad=True)
    with torch.enable_grad():
        product = adjacency @ h
    row, distances = np.zeros(graph.num_nodes, np.float32), np.full(graph.num_nodes, -1, np.int16)
    row[node], distances[node] = 1, 0
    field = ReceptiveField(node, (_hop(graph, node, row, distances),), distances)
    yield field
    for hop in range(1, hops + 1):
        both = torch.tensor(np.c_[row, distances >= 0], dtype=torch.float32)
        row, read = torch.autograd.grad(product, h, both, retain_graph=True)[0].numpy().T
        row = row / (row.sum() or 1)  # Shares, which cannot overflow as unnormalised sums do.
        distances = np.where((distances < 0) & (read > 0), np.int16(hop), distances)
        field = ReceptiveField(node, (*field.hops, _hop(graph, node, row, distances)), distances)
        yield field


def _hop(graph: Graph, node: int, row: Floats, distances: Ints) -> Hop:
    weighed = np.flatnonzero(row)
    if len(weighed) > HEAVIEST:
        weighed = weighed[np.argpartition(-row[weighed], HEAVIEST)[:HEAVIEST]]
    heaviest = weighed[np.argsort(-row[weighed], kind="stable")]
    y = node_labels(graph)
    label_share = row[y == y[node]].sum() if y[node] >= 0 else np.nan
    reached = int(np.count_nonzero(distances >= 0))
    return Hop(reached, heaviest, row[heaviest], float(row[node]), float(label_share))
