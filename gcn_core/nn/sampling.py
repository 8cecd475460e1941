"""Neighbour sampling, as for GraphSAGE (Hamilton et al. 2017)."""

import numpy as np
import torch

from gcn_core.nn.adjacency import Adjacency
from gcn_core.nn.sparse import Pattern, Sparse, distinct
from gcn_core.values.arrays import Floats, Ints


class Sampler:
    """Draws the part of an operator that a few nodes' outputs depend on.

    A node keeps its loop and ``fanout`` of its d other entries, scaled by d / fanout. So each row
    is an unbiased estimate of the whole one, and equal to it where d ≤ fanout.
    """

    def __init__(self, adjacency: Adjacency, fanout: int) -> None:
        self.adjacency, self.fanout = adjacency, fanout
        self._starts = adjacency.operator.pattern.starts
        loops = np.flatnonzero(adjacency.rows == adjacency.columns)
        self._loop = np.full(adjacency.size, -1)
        self._loop[adjacency.columns[loops]] = loops
        self._place = np.full(adjacency.size, -1, np.int32)

    def around(self, seeds: Ints, hops: int, rng: np.random.Generator) -> tuple[Ints, Adjacency]:
        """The nodes reached, the seeds first and then hop by hop, and the operator on them."""
        whole, place = self.adjacency, self._place
        nodes = frontier = seeds
        counts, entries, values = np.zeros(1, int), np.zeros(0, int), np.zeros(0, np.float32)
        sample = Adjacency.identity(len(seeds))
        place[seeds] = np.arange(len(seeds))
        for _ in range(hops):
            taken, drawn, scale = self._draw(frontier, rng)
            counts, entries = np.r_[counts, taken], np.r_[entries, drawn]
            values = np.r_[values, whole.operator.values.numpy()[drawn] * scale]
            reached = whole.columns[entries]
            # In ascending order, so that their features are read in the order of memory.
            frontier = distinct(reached[place[reached] < 0])
            place[frontier] = len(nodes) + np.arange(len(frontier))
            nodes = np.r_[nodes, frontier]
            pattern = Pattern(counts.cumsum(), place[reached], len(nodes))
            relations = None if whole.relations is None else whole.relations[entries]
            attr = None if whole.edge_attr is None else whole.edge_attr[entries]
            operator = Sparse(pattern, torch.from_numpy(values))
            sample = Adjacency(operator, values, relations=relations, inner=sample, edge_attr=attr)
        place[nodes] = -1
        return nodes, sample

    def _draw(self, nodes: Ints, rng: np.random.Generator) -> tuple[Ints, Ints, Floats]:
        """How many entries each node keeps, where they stand, and their scales.

        They are evenly spaced from a random start, which needs no shuffle, repeats none, and gives
        each the same chance.
        """
        first, loop = self._starts[nodes], self._loop[nodes]
        others = self._starts[nodes + 1] - first - (loop >= 0)
        kept = np.minimum(others, self.fanout)
        counts = kept + (loop >= 0)
        start = rng.integers(np.maximum(others, 1))
        first, loop, others, kept, start, before = (
            np.repeat(column, counts)
            for column in (first, loop, others, kept, start, counts.cumsum() - counts)
        )
        slot, share = np.arange(len(first)) - before, np.maximum(kept, 1)
        drawn = first + (slot * others + start) // share
        drawn += (loop >= 0) & (drawn >= loop)
        is_loop = slot == kept
        scale = np.where(is_loop, 1, others / share).astype(np.float32)
        return counts, np.where(is_loop, loop, drawn), scale
