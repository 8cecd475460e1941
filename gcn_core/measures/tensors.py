"""A caller's tensors as our values, and the smoothness of any matrix."""

from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp
import torch
from torch import Tensor

from gcn_core.measures.record import narrow
from gcn_core.measures.smoothness import (
    cosines,
    dirichlet_energy,
    effective_rank,
    mad,
    smoothing_operator,
)
from gcn_core.system.errors import InputError
from gcn_core.values.arrays import Ints, Matrix, dense
from gcn_core.values.graph import Graph

EXACT_WIDTH = 4096


def smoothness(h: Any, edge_index: Any, edge_weight: Any = None) -> dict[str, float]:
    """Mean cosine, MAD, Dirichlet energy and effective rank of a matrix with a row for each node.

    ``h`` is a tensor, an array or what ``Run.embeddings`` gives. ``edge_index`` is as in PyG, a
    ``Data`` or a ``Graph``. Beyond 4,096 columns, the effective rank is a random projection's.
    """
    rows = _checked(h)
    if hasattr(data := edge_index, "edge_index"):
        edge_index, edge_weight = data.edge_index, data.edge_weight
    if not isinstance(graph := edge_index, Graph):
        weights = None if edge_weight is None else torch.as_tensor(edge_weight)
        graph = as_graph(torch.zeros(rows.shape[0], 1), torch.as_tensor(edge_index), weights)
    if graph.num_nodes != rows.shape[0]:
        raise InputError(f"h has {rows.shape[0]:,} rows, and the graph {graph.num_nodes:,} nodes.")
    operator, wide = smoothing_operator(graph), rows.shape[1] > EXACT_WIDTH
    return {
        "mean_cosine": cosines(rows)["mean_cosine"],
        "mad": mad(rows, operator),
        "dirichlet_energy": dirichlet_energy(rows, operator),
        "effective_rank": effective_rank(narrow(rows) if wide else dense(rows)),
    }


def _checked(h: Any) -> Matrix:
    h = h.select_dtypes("number") if isinstance(h, pd.DataFrame) else h
    h = as_matrix(h) if isinstance(h, Tensor) and h.dim() == 2 else h
    rows = sp.csr_array(h) if sp.issparse(h) else np.asarray(h)
    if rows.ndim != 2 or rows.dtype.kind not in "biuf" or 0 in rows.shape:
        raise InputError("h must be a matrix of numbers, with a row for each node.")
    if not np.isfinite(rows.data if sp.issparse(rows) else rows).all():
        raise InputError("h has values that are NaN or infinite, so it has no smoothness.")
    return rows.astype(np.float64)


def as_matrix(h: Tensor) -> Matrix:
    h = h.detach().cpu().to(torch.promote_types(h.dtype, torch.float32))
    if h.layout == torch.strided:
        return h.reshape(len(h), -1).numpy().copy()  # The trace must not alias the caller's x.
    h = h.to_sparse_coo().coalesce()
    return sp.csr_array((h.values().numpy(), tuple(h.indices().numpy())), tuple(h.shape))


def as_graph(
    x: Tensor, edge_index: Tensor, edge_weight: Any, y: Any = None, ids: Any = None
) -> Graph:
    if not (isinstance(x, Tensor) and x.dim() and x.numel()):
        raise InputError("x must be a torch tensor with a row for each node, such as data.x.")
    index = pd.RangeIndex(len(x)) if ids is None else pd.Index(_column("ids", ids, len(x)))
    index = index.astype(str)
    if index.has_duplicates:
        raise InputError(f"ids must be distinct, but {index[index.duplicated()][0]!r} repeats.")
    codes, classes = (None, ()) if y is None else _classes(_column("y", y, len(x)))
    a = _adjacency(edge_index, edge_weight, len(x)).tocoo()
    return Graph("probe", index, np.stack([a.row, a.col]), a.data, True, y=codes, classes=classes)


def _adjacency(edge_index: Tensor, edge_weight: Any, n: int) -> sp.csr_array:
    shape = tuple(edge_index.shape) if isinstance(edge_index, Tensor) else ()
    if shape == (n, n) and (n != 2 or edge_index.is_floating_point()):
        # Its values are often normalised already, so only its pattern counts.
        return sp.csr_array(as_matrix(edge_index) != 0, dtype=np.float64)
    if len(shape) != 2 or shape[0] != 2 or edge_index.is_floating_point():
        raise InputError(
            f"edge_index must be an integer tensor of shape (2, edges), or a {n} × {n} adjacency "
            "tensor. If it has an edge in each row, pass edge_index.T."
        )
    source, target = pairs = np.asarray(edge_index.cpu())
    if len(outside := pairs[(pairs < 0) | (pairs >= n)]):
        raise InputError(f"edge_index names node {outside[0]}, but x has rows 0 to {n - 1} only.")
    weighted = isinstance(edge_weight, Tensor) and edge_weight.shape == source.shape
    weights = np.abs(as_matrix(edge_weight[None])[0]) if weighted else np.ones(len(source))
    # PyG's messages flow from source to target, so it is the target that aggregates.
    return sp.csr_array((weights, (target, source)), (n, n), np.float64)


def _column(name: str, values: Any, n: int) -> pd.Series:
    array = np.asarray(values.tolist() if isinstance(values, Tensor) else values, dtype=object)
    if array.shape not in ((n,), (n, 1)):
        raise InputError(f"{name} must hold one value for each of {n:,} nodes, not {array.shape}.")
    return pd.Series(array.ravel()).convert_dtypes()


def _classes(y: pd.Series) -> tuple[Ints, tuple[str, ...]]:
    if pd.api.types.is_float_dtype(y):
        raise InputError("y must hold classes, as whole numbers or names. Bin it, or leave it out.")
    codes, classes = pd.factorize(y.mask(y < 0) if y.dtype.kind == "i" else y, sort=True)
    return codes, tuple(map(str, classes))
