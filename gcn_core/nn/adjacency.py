"""The normalised operator Â, built once outside the layers."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor

from gcn_core.nn.devices import upload
from gcn_core.nn.sparse import Pattern, Sparse, first
from gcn_core.values.arrays import Floats, Ints
from gcn_core.values.graph import Graph


class Routes(NamedTuple):
    """A typed operator in two steps, through one message for each node and relation that it has."""

    relation: Tensor
    mixing: Pattern
    """Messages × (nodes · bases): each message reads all the bases of its sender."""
    delivery: Sparse
    """Nodes × messages."""


@dataclass(frozen=True, eq=False)
class Adjacency:
    """``adjacency @ h`` gives each node the weighted sum of the nodes that it points to."""

    operator: Sparse
    weights: Floats
    """The entries of A before normalising."""
    norm: str = "none"
    directed: bool = True
    relations: Ints | None = None
    """In a typed operator, each entry's relation."""
    inner: "Adjacency | None" = None
    """In a sampled neighbourhood a hop has rows only for the first nodes. This is the next hop."""
    hubs: Sparse | None = None
    """Hubs × nodes, scaled so that ``hubs.T @ hubs`` gives each node the mean of its hub's."""
    edge_attr: Floats | None = None
    """For a user's own layer, a row for each entry."""
    _routes: dict[int, Routes] = field(default_factory=dict, init=False)

    @classmethod
    def of(cls, graph: Graph, norm: str = "symmetric", self_loops: bool = True) -> Self:
        matrix = _with_loops(graph.matrix) if self_loops else graph.matrix
        pattern = Pattern(matrix.indptr, matrix.indices, graph.num_nodes)
        weights = np.broadcast_to(1.0, matrix.nnz) if graph.weights is None else matrix.data
        return cls(_normalised(pattern, matrix.data, norm), weights, norm, graph.directed)

    @classmethod
    def typed(cls, graph: Graph) -> Self:
        """An entry for each triple and its inverse, which averages within each relation."""
        (node, neighbour, relation), count = graph.typed_arcs, len(graph.relations)
        group = node * 2 * count + relation
        _, member, sizes = np.unique(group, return_inverse=True, return_counts=True)
        order = np.argsort(group, kind="stable")
        starts = np.searchsorted(node[order], np.arange(graph.num_nodes + 1))
        pattern = Pattern(starts, neighbour[order], graph.num_nodes)
        share = 1 / sizes[member[order]]
        return cls(_normalised(pattern, share, "none"), share, relations=relation[order])

    @classmethod
    def of_arcs(cls, arcs: Ints, size: int, norm: str) -> Self:
        """An entry for each of these sorted columns of a node, a neighbour and a relation."""
        node, neighbour, relation = arcs
        pattern = Pattern(node.searchsorted(np.arange(size + 1)), neighbour, size)
        ones = np.ones(len(node))
        return cls(_normalised(pattern, ones, norm), ones, norm, relations=relation)

    @classmethod
    def two_way(cls, graph: Graph, norm: str, self_loops: bool) -> Self:
        """Half of Â_out as relation 0, and half of Â_in as relation 1."""
        matrix = (_with_loops(graph.outgoing) if self_loops else graph.outgoing).tocoo()
        a, b, n = matrix.row, matrix.col, graph.num_nodes
        sent, received = np.bincount(a, matrix.data)[a], np.bincount(b, matrix.data)[b]
        degrees = {"row": np.r_[sent, received], "symmetric": np.tile(np.sqrt(sent * received), 2)}
        share = np.tile(matrix.data, 2) / degrees.get(norm, 1) / 2
        order = np.argsort(node := np.r_[a, b], kind="stable")
        pattern = Pattern(np.searchsorted(node[order], np.arange(n + 1)), np.r_[b, a][order], n)
        share, incoming = share[order], (order >= len(a)).astype(np.int32)
        return cls(_normalised(pattern, share, "none"), share, relations=incoming)

    @classmethod
    def identity(cls, size: int) -> Self:
        return cls(Sparse.of(sp.eye_array(size, format="csr")), np.ones(size))

    @property
    def size(self) -> int:
        """How many nodes it reads."""
        return self.operator.pattern.width

    @property
    def rows(self) -> Ints:
        return self.operator.pattern.rows

    @property
    def columns(self) -> Ints:
        return self.operator.pattern.columns

    def __matmul__(self, h: Tensor) -> Tensor:
        return self.operator @ h

    def own(self, h: Any) -> Any:
        """The rows of ``h`` that belong to the aggregating nodes: all, unless this is a sample."""
        return first(h, self.operator.pattern.height)

    def among(self, nodes: Ints) -> Self:
        """The part for these sorted nodes, which must make up whole components."""
        whole = self.operator.pattern
        firsts = whole.starts[nodes]
        sizes = whole.starts[nodes + 1] - firsts
        starts = np.r_[0, sizes.cumsum()]
        entries = np.arange(starts[-1]) + np.repeat(firsts - starts[:-1], sizes)
        pattern = Pattern(starts, nodes.searchsorted(whole.columns[entries]), len(nodes))
        return replace(
            self,
            operator=Sparse(pattern, self.operator.values[torch.from_numpy(entries)]),
            weights=self.weights[entries],
            relations=None if self.relations is None else self.relations[entries],
            edge_attr=None if self.edge_attr is None else self.edge_attr[entries],
            hubs=None,
        )

    def with_hubs(self, hub_of: Ints) -> Self:
        _, hub, sizes = np.unique(hub_of, return_inverse=True, return_counts=True)
        members = sp.csr_array((sizes[hub] ** -0.5, (hub, np.arange(len(hub)))), dtype=np.float32)
        return replace(self, hubs=Sparse.of(members))

    def after(self, hops: int) -> "Adjacency":
        return self.inner.after(hops - 1) if hops and self.inner else self

    def to(self, device: torch.device) -> Self:
        if device == self.operator.pattern.device:
            return self
        inner = self.inner and self.inner.to(device)
        hubs = None if self.hubs is None else self.hubs.to(device)
        return replace(self, operator=self.operator.to(device), inner=inner, hubs=hubs)

    def drop_edges(self, share: float, rng: np.random.Generator) -> Self:
        """DropEdge (Rong et al. 2020): remove edges at random, then normalise what is left."""
        if not share:
            return self
        pattern, rows = self.operator.pattern, self.rows
        keep = rng.random(len(self.weights), np.float32) >= share
        if not self.directed:  # An entry shares its mirror image's fate.
            keep = np.where(rows < self.columns, keep, keep[pattern.transposed[1]])
        weights = self.weights * (keep | (rows == self.columns))
        return replace(self, operator=_normalised(pattern, weights, self.norm), weights=weights)

    @cached_property
    def pairs(self) -> tuple[Tensor, Tensor]:
        """Each aggregating node beside the neighbour that it reads, for layers that weigh them."""
        present, index = self.weights > 0, self.operator.pattern.index
        return index(self.rows[present]).long(), index(self.columns[present]).long()

    @cached_property
    def by_direction(self) -> Sparse:
        """Of a ``two_way`` operator: it reads row 2j + r for the neighbour j in relation r."""
        columns = 2 * self.columns + np.asarray(self.relations)
        pattern = replace(self.operator.pattern, columns=columns, width=2 * self.size)
        return Sparse(pattern, self.operator.values)

    def routes(self, bases: int) -> Routes:
        assert self.relations is not None
        if bases not in self._routes:
            pattern = self.operator.pattern
            keys = self.relations + (self.columns.astype(np.int64) << 32)
            sent, message = np.unique(keys, return_inverse=True)
            sender, relation = np.divmod(sent, 1 << 32)
            read = (sender[:, None] * bases + np.arange(bases)).ravel().astype(np.int32)
            starts = np.arange(len(sent) + 1) * bases
            mixing = Pattern(starts, read, self.size * bases, pattern.device)
            delivery = replace(pattern, columns=message, width=len(sent))
            values = self.operator.values
            self._routes[bases] = Routes(pattern.index(relation), mixing, Sparse(delivery, values))
        return self._routes[bases]


def _with_loops(matrix: sp.csr_array) -> sp.csr_array:
    """A loop that the graph already has keeps its weight."""
    return sp.csr_array(matrix + sp.diags_array((matrix.diagonal() == 0).astype(float)))


def _normalised(pattern: Pattern, weights: Floats, norm: str) -> Sparse:
    values = weights
    if norm != "none":
        shape = (pattern.height, pattern.width)
        degree = sp.csr_array((weights, pattern.columns, pattern.starts), shape).sum(axis=1)
        inverse = np.divide(1, degree, out=np.zeros(len(degree)), where=degree > 0)
        scale = inverse if norm == "row" else np.sqrt(inverse)
        values = np.repeat(scale, np.diff(pattern.starts))
        values *= weights
        if norm == "symmetric":
            values *= scale[pattern.columns]
    return Sparse(pattern, upload(torch.tensor(values, dtype=torch.float32), pattern.device))
