"""Our models as PyG runs them: the same sizes, dropout, loss, optimiser and validation pass."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, dropout, elu
from torch_geometric import EdgeIndex
from torch_geometric import nn as pyg
from torch_geometric.nn.conv.gcn_conv import gcn_norm
from torch_geometric.utils import to_torch_csr_tensor

from gcn_core import Config, Graph
from gcn_core.nn.sparse import Sparse
from gcn_core.training.setup import Setup
from gcn_core.values.arrays import dense


class SetUp(NamedTuple):
    edges: str
    """A plain ``tensor`` of edges, a ``CSR`` matrix, or an ``EdgeIndex``."""
    sparse_features: bool = False
    fast_rgcn: bool = False


SET_UPS = {
    "edge tensor": SetUp("tensor"),
    "CSR": SetUp("CSR"),
    "edge tensor, sparse features": SetUp("tensor", True),
    "CSR, sparse features": SetUp("CSR", True),
    "EdgeIndex": SetUp("EdgeIndex"),
    "EdgeIndex, sparse features": SetUp("EdgeIndex", True),
}
TYPED_SET_UPS = {"RGCNConv": SetUp("tensor"), "FastRGCNConv": SetUp("tensor", fast_rgcn=True)}


def set_ups(graph: Graph, config: Config) -> dict[str, SetUp]:
    if config.model == "rgcn":
        return TYPED_SET_UPS
    # SAGEConv and GINConv aggregate first, so only their equations can take sparse features.
    takers: Any = (
        ("EdgeIndex",) if config.model in ("sage", "gin") else ("tensor", "CSR", "EdgeIndex")
    )
    takers = takers if sp.issparse(Setup.of(graph, config).features) else ()
    return {n: how for n, how in SET_UPS.items() if not how.sparse_features or how.edges in takers}


@dataclass(frozen=True)
class Indexed:
    """A sparse matrix as PyG multiplies it fastest, with a transpose for the backward pass."""

    index: EdgeIndex
    values: Tensor
    inner = None

    @classmethod
    def of(cls, matrix: Sparse) -> Self:
        pattern = matrix.pattern
        pairs = torch.tensor(np.stack([pattern.rows, pattern.columns]), dtype=torch.int32)
        index = EdgeIndex(pairs, sparse_size=(pattern.height, pattern.width), sort_order="row")
        return cls(index.fill_cache_(), matrix.values)

    def __matmul__(self, dense: Tensor) -> Tensor:
        return self.index.matmul(dense, self.values)

    def own(self, h: Any) -> Any:
        return h

    def after(self, hops: int) -> Self:
        return self


class TorchDropout(nn.Dropout):
    def forward(self, h: Any) -> Any:
        return _dropout(h, self.p, self.training)


def equations(setup: Setup) -> Any:
    """Our plain layers, on PyG's product and torch's dropout.

    PyG's own convolutions rebuild the transpose in each backward pass. These do not.
    """
    model = setup.encoder(np.random.default_rng(0))
    for block in model.blocks:
        block.dropout = block.dropout and TorchDropout(setup.config.dropout)  # type: ignore[assignment]
    return model


def _dropout(h: Any, p: float, training: bool) -> Any:
    if h is None or not (training and p):
        return h
    if isinstance(h, Indexed):
        return Indexed(h.index, dropout(h.values, p))
    if not h.is_sparse_csr:
        return dropout(h, p)
    return torch.sparse_csr_tensor(
        h.crow_indices(), h.col_indices(), dropout(h.values(), p), h.shape
    )


class Stack(nn.Module):
    def __init__(self, config: Config, setup: Setup, how: SetUp) -> None:
        super().__init__()
        widths = [setup.features.shape[1], *[config.hidden] * (config.depth - 1), setup.outputs]
        self.layers = nn.ModuleList(
            _layer(
                config, a, b, last=k == config.depth, kinds=2 * len(setup.graph.relations), how=how
            )
            for k, (a, b) in enumerate(pairwise(widths), 1)
        )
        batch = config.layer_norm == "batch"
        self.norm = nn.BatchNorm1d(config.hidden) if batch else nn.Identity()
        self.activation: Callable[[Tensor], Tensor] = elu if config.model == "gat" else torch.relu
        self.p = config.dropout
        if how.edges == "EdgeIndex":  # GATConv cannot multiply such features, so it is done here.
            weight = self.layers[0].get_parameter("lin.weight")
            self.first = nn.Parameter(weight.detach().T.contiguous())
            self.layers[0].lin = nn.Identity()

    def forward(self, h: Any, *edges: Tensor) -> Tensor:
        for layer in self.layers:
            h = _dropout(h, self.p, self.training)
            h = h @ self.first if layer is self.layers[0] and hasattr(self, "first") else h
            h = layer(h, *edges)
            h = h if layer is self.layers[-1] else self.activation(self.norm(h))
        return h


class Modern(nn.Module):
    def __init__(self, config: Config, setup: Setup, how: SetUp) -> None:
        super().__init__()
        width, self.p = config.hidden, config.dropout
        inputs = [setup.features.shape[1], *[width] * (config.depth - 1)]
        self.layers = nn.ModuleList(pyg.GCNConv(a, width, cached=True, bias=False) for a in inputs)
        self.roots = nn.ModuleList(nn.Linear(a, width, bias=False) for a in inputs)
        self.norms = nn.ModuleList(nn.BatchNorm1d(width) for _ in inputs)
        self.head = nn.Linear(width, setup.outputs, bias=False)

    def forward(self, h: Tensor, edges: Tensor) -> Tensor:
        for k, (conv, root, norm) in enumerate(
            zip(self.layers, self.roots, self.norms, strict=True)
        ):
            kept = _dropout(h, self.p, self.training and k > 0)
            out = norm(conv(kept, edges) + root(kept)).relu_()
            h = h + out if k else out
        return self.head(_dropout(h, self.p, self.training))


def _layer(config: Config, a: int, b: int, last: bool, kinds: int, how: SetUp) -> Any:
    match config.model:
        case "gat":
            heads = 1 if last else config.heads
            return pyg.GATConv(a, b // heads, heads, dropout=config.dropout, add_self_loops=False)
        case "sage":
            return pyg.SAGEConv(a, b)
        case "gin":
            inner = config.hidden
            return pyg.GINConv(nn.Sequential(nn.Linear(a, inner), nn.ReLU(), nn.Linear(inner, b)))
        case "rgcn":
            return (pyg.FastRGCNConv if how.fast_rgcn else pyg.RGCNConv)(a, b, kinds, config.bases)
    return pyg.GCNConv(a, b, cached=True, bias=config.bias)


class Gcnii(nn.Module):
    def __init__(self, config: Config, setup: Setup, how: SetUp) -> None:
        super().__init__()
        width, self.p = config.hidden, config.dropout
        self.layers = nn.ModuleList(
            [
                nn.Linear(setup.features.shape[1], width),
                *(
                    pyg.GCN2Conv(width, config.alpha, config.theta, k + 1, cached=True)
                    for k in range(config.depth)
                ),
                nn.Linear(width, setup.outputs),
            ]
        )

    def forward(self, x: Tensor, edges: Tensor) -> Tensor:
        first, *convolutions, last = self.layers
        h = initial = first(_dropout(x, self.p, self.training)).relu()
        for convolution in convolutions:
            h = convolution(_dropout(h, self.p, self.training), initial, edges).relu()
        return last(_dropout(h, self.p, self.training))


def _edges(setup: Setup, how: SetUp) -> tuple[Any, ...]:
    graph = setup.message_graph
    if how.edges == "EdgeIndex" and setup.config.model != "gat":
        return (Indexed.of(setup.adjacency.operator),)
    if setup.config.model == "rgcn":
        a, b, kind = torch.tensor(graph.triples, dtype=torch.long)
        inverse = kind + len(graph.relations)
        return torch.stack([torch.cat([b, a]), torch.cat([a, b])]), torch.cat([kind, inverse])
    # GAT's loops are added here once, and not by the layer in every call.
    index = torch.stack(setup.adjacency.pairs) if setup.config.model == "gat" else None
    index = graph.to_pyg().edge_index if index is None else index.flip(0)
    if how.edges == "EdgeIndex":
        return (
            EdgeIndex(index, sparse_size=(graph.num_nodes,) * 2).sort_by("col")[0].fill_cache_(),
        )
    return (to_torch_csr_tensor(index, size=graph.num_nodes) if how.edges == "CSR" else index,)


def epochs(graph: Graph, config: Config, how: SetUp) -> Callable[[], Iterator[float]]:
    """Prepare the data once. Each call then trains a new model, and yields after each epoch."""
    setup = Setup.of(graph, config)
    task, edges = setup.task, _edges(setup, how)
    assert task is not None
    if config.task == "recommend":
        return lambda: _lightgcn(setup, edges[0])
    x: Any = None if setup.inputs.source == "ids" else torch.tensor(dense(setup.features))
    if how.sparse_features:
        x = Indexed.of(Sparse.of(setup.features)) if how.edges == "EdgeIndex" else x.to_sparse_csr()
    (train, y_train, _), (val, y_val, _) = task.targets.values()

    def run() -> Iterator[float]:
        if isinstance(edges[0], Indexed):
            model = equations(setup)
        else:
            kind = Gcnii if config.model == "gcnii" else Modern if config.self_path else Stack
            model = kind(config, setup, how)
        # One group is the least work for Adam.
        optimiser = torch.optim.Adam(
            model.parameters(), config.lr, weight_decay=config.weight_decay, fused=True
        )
        while True:
            optimiser.zero_grad()
            cross_entropy(model.train()(x, *edges)[train], y_train).backward()
            optimiser.step()
            with torch.no_grad():
                hits = (model.eval()(x, *edges)[val].argmax(1) == y_val).sum().item()
            yield hits

    return run


def _lightgcn(setup: Setup, edges: Any) -> Iterator[float]:
    """PyG has the model; batches, loss and ranking are ours on both sides."""
    config, task, rng = setup.config, setup.task, np.random.default_rng(0)
    assert task is not None
    n = setup.graph.num_nodes
    model = pyg.LightGCN(n, config.hidden, config.depth, normalize=False)
    if isinstance(edges, Indexed):

        def embed() -> Tensor:
            total = h = model.embedding.weight
            for _ in range(config.depth):
                total = total + (h := edges @ h)
            return total / (config.depth + 1)

    else:
        normalised = gcn_norm(edges, num_nodes=n, add_self_loops=False)
        embed = partial(model.get_embedding, *normalised[: 1 if edges.is_sparse_csr else 2])
    optimiser = torch.optim.Adam(model.parameters(), config.lr, fused=True)
    while True:
        for batch in task.batches(rng):
            optimiser.zero_grad()
            loss = task.loss(output := embed(), batch.targets)
            (loss + task.penalty(model.embedding.weight, output, batch.targets)).backward()
            optimiser.step()
        with torch.no_grad():
            score = task.evaluate(embed()).val_score
        yield score
