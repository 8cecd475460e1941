"""How alike the rows of one layer are.

All sums are in float64: in float32 the mean cosine of a collapsed layer comes out above 1. They
run over all nodes, a block of rows at a time, so that a large layer is never copied whole.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import scipy.sparse as sp

from gcn_core.values.arrays import Floats, Ints, Matrix, dense
from gcn_core.values.graph import Graph

COLLAPSED = 0.9
"""A layer is collapsed from this mean cosine on, or from this share of zero rows."""
BLOCK_VALUES = 2**23
SMOOTHNESS = {
    "mean_cosine": "mean cosine",
    "mad": "MAD",
    "dirichlet_energy": "Dirichlet energy",
    "effective_rank": "effective rank",
}
"""The measures that a sweep keeps and that can be plotted, with their titles."""


def _blocks(h: Matrix, beside: int = 0) -> Iterator[tuple[slice, Matrix]]:
    """``beside`` counts the further values that the caller makes, over all blocks."""
    step = 1 + h.shape[0] // (1 + (h.size + beside) // BLOCK_VALUES)
    for start in range(0, h.shape[0] or 1, step):
        rows = slice(start, start + step)
        yield rows, _rows(h, rows).astype(np.float64, copy=False)


def _rows(h: Matrix, rows: slice) -> Matrix:
    return h if rows.stop - rows.start >= h.shape[0] else h[rows]


def _times(operator: sp.csr_array, h: Matrix) -> Matrix:
    """In the type of ``h``, of which scipy would otherwise make a copy."""
    return operator.astype(np.result_type(h.dtype, np.float32), copy=False) @ h


def _row_dots(a: Matrix, b: Matrix) -> Floats:
    return (a * b).sum(axis=1) if sp.issparse(a) else np.einsum("ij,ij->i", a, b)


def row_lengths(h: Matrix) -> Floats:
    return np.sqrt(np.concatenate([_row_dots(block, block) for _, block in _blocks(h)]))


def unit_rows(h: Floats) -> Floats:
    """Rows of length 1; NaN for a row with no direction, being zero or not finite."""
    with np.errstate(invalid="ignore"):
        lengths = row_lengths(h)
        return h / np.where(np.isfinite(lengths), lengths, np.nan)[:, None]


def cosines(h: Matrix, y: Ints | None = None, within: Ints | None = None) -> dict[str, float]:
    """Exact mean cosines over pairs of non-zero rows, in O(nd).

    For m unit rows with sum s, the cosines of all ordered pairs add up to ‖s‖² − m.
    With ``within``, each node's graph, the mean and the spread count only pairs inside a graph.
    """
    if within is not None:
        inside = cosines(h, within)["same_class_cosine"]
        return cosines(h, y) | {"mean_cosine": inside, "spread": float(np.sqrt(1 - inside))}
    lengths = row_lengths(h)
    alive = np.flatnonzero(lengths > 0)
    # Group 0 holds the unlabelled nodes, and each class has one of its own.
    group = np.zeros(len(alive), int) if y is None else y[alive].astype(int) + 1
    sizes = np.bincount(group, minlength=1).astype(float)
    adding = sp.csr_array((1 / lengths[alive], (alive, group)), (len(lengths), len(sizes)))
    sums = np.zeros((len(sizes), h.shape[1]))
    for rows, block in _blocks(h):
        sums += dense(sp.csr_array(_rows(adding, rows).T) @ block)

    def pairs(total: Floats, size: Floats) -> Floats:
        """The sum of cosines and the number of pairs, inside groups with these sums and sizes."""
        return np.array([np.square(total).sum() - size.sum(), (size * (size - 1)).sum()])

    def mean(total: float, count: float) -> float:
        return float(np.clip(total / count, -1, 1)) if count else np.nan

    same = pairs(sums[1:], sizes[1:])
    labelled = pairs(sums[1:].sum(0), sizes[1:].sum(keepdims=True))
    centre = np.linalg.norm(sums.sum(0)) / len(alive) if len(alive) else np.nan
    return {
        "mean_cosine": mean(*pairs(sums.sum(0), sizes.sum(keepdims=True))),
        "same_class_cosine": mean(*same),
        "different_class_cosine": mean(*(labelled - same)),
        "spread": float(np.sqrt(np.maximum(1 - centre**2, 0))),
        "zero_rows": 1 - len(alive) / len(lengths),
    }


def smoothing_operator(graph: Graph) -> sp.csr_array:
    """D^-½ Ã D^-½, where Ã is the undirected graph with a loop at every node.

    Measures use it whatever the model's own operator, so that they compare across settings.
    """
    one_way = graph.directed and not graph.forwards
    a = graph.matrix.maximum(graph.matrix.T) if one_way else graph.matrix
    a = sp.csr_array(a + sp.diags_array((a.diagonal() == 0).astype(float)))
    scale = a.sum(axis=1) ** -0.5
    a.data *= np.repeat(scale, np.diff(a.indptr))
    a.data *= scale[a.indices]
    return a if a.nnz <= BLOCK_VALUES else a.astype(np.float32, copy=False)


def dirichlet_energy(h: Matrix, operator: sp.csr_array) -> float:
    """tr(Hᵀ(I − Â)H) / ‖H‖². Without the division it would measure shrinking, not smoothing."""
    norm = agreement = 0.0
    for rows, block in _blocks(h):
        neighbours = _times(_rows(operator, rows), h)
        norm += _row_dots(block, block).sum()
        agreement += _row_dots(block, neighbours).sum()
    return max(1 - float(agreement / norm), 0.0) if norm else np.nan


def mad(h: Matrix, operator: sp.csr_array) -> float:
    """1 − cosine, averaged over each node's neighbours and then over nodes (Chen et al. 2020).

    A zero row has no direction, so it counts neither as a node nor as a neighbour.
    """
    lengths = row_lengths(h)
    inverse = np.divide(1, lengths, out=np.zeros(len(lengths)), where=lengths > 0)
    total = count = 0.0
    for rows, block in _blocks(h, 4 * operator.nnz):
        part = sp.csr_array(_rows(operator, rows))
        own = np.repeat(np.arange(part.shape[0]) + rows.start, np.diff(part.indptr))
        scales = inverse[part.indices] * (part.indices != own)
        weights = sp.csr_array((scales, part.indices, part.indptr), part.shape)
        sizes = (weights > 0).sum(axis=1) * (inverse[rows] > 0)
        sums = _row_dots(block, _times(weights, h)) * inverse[rows]
        total += (sums[sizes > 0] / sizes[sizes > 0]).sum()
        count += np.count_nonzero(sizes)
    return float(np.clip(1 - total / count, 0, 2)) if count else np.nan


def effective_rank(h: Floats) -> float:
    """exp of the entropy of the singular values, scaled to sum to 1 (Roy and Vetterli 2007)."""
    gram = sum(block.T @ block for _, block in _blocks(h))
    singular = np.sqrt(np.linalg.eigvalsh(gram).clip(0))
    if not singular.any():
        return 0.0
    share = singular[singular > 0] / singular.sum()
    return float(np.exp(-share @ np.log(share)))


def is_collapsed(measures: Any) -> Any:
    """For one layer's measures, or for a table of them."""
    return (measures["mean_cosine"] >= COLLAPSED) | (measures["zero_rows"] >= COLLAPSED)
