"""Matrices that may be dense or sparse, and the names of array types."""

from typing import Any, TypeAlias

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Matrix: TypeAlias = Floats | sp.csr_array

SPARSE_SHARE = 0.25
"""A column or table is sparse when at most this share of its cells is non-zero."""


def dense(x: Matrix) -> Floats:
    return x.toarray() if isinstance(x, sp.csr_array) else x


def compact(x: Matrix, dtype: Any = np.float32) -> Matrix:
    """``x`` in the storage that suits its contents rather than its origin."""
    filled = x.count_nonzero() if isinstance(x, sp.csr_array) else np.count_nonzero(x)
    if filled > SPARSE_SHARE * x.shape[0] * x.shape[1]:
        return np.ascontiguousarray(dense(x), dtype=dtype)
    sparse = sp.csr_array(x, dtype=dtype, copy=True)
    sparse.sum_duplicates()
    sparse.eliminate_zeros()
    return sparse


def precision_for(x: Matrix) -> Any:
    """Float32, unless that would round away what differs within a column."""
    if isinstance(x, sp.csr_array) or x.dtype.itemsize < 4 or x.dtype == np.float32 or not x.size:
        return np.float32
    low, high = np.fmin.reduce(x).astype(float), np.fmax.reduce(x).astype(float)
    return np.float64 if is_narrow(low, high).any() else np.float32


def is_narrow(low: Floats, high: Floats) -> NDArray[np.bool_]:
    """Whether float32 has fewer than about a thousand steps between these bounds."""
    return (high - low < 1e-4 * np.abs(low)) & (np.abs(low) > 1000)


def beside(*blocks: Matrix) -> Matrix:
    if len(blocks) == 1:
        return compact(blocks[0])
    cells = sum(block.shape[0] * block.shape[1] for block in blocks)
    if sum(block.size for block in blocks) > SPARSE_SHARE * cells:
        return compact(np.hstack([dense(block) for block in blocks]))
    return compact(sp.hstack([sp.csr_array(block) for block in blocks], format="csr"))


def with_columns(x: Matrix, chosen: list[int], values: Floats) -> Matrix:
    """``x`` with other values in the chosen columns."""
    others = np.setdiff1d(np.arange(x.shape[1]), np.array(chosen))
    if not len(others):
        return compact(values)
    return compact(beside(values, x[:, others])[:, np.argsort(np.r_[chosen, others])])
