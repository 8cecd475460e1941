"""A sparse matrix that multiplies dense ones, and keeps its transpose for the backward pass."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor
from torch.nn.functional import embedding_bag

from gcn_core.nn.devices import CPU, upload
from gcn_core.values.arrays import Floats, Ints

Csr = tuple[Ints, Ints, Floats]
"""Where each row starts, and each entry's column and value."""


@dataclass(frozen=True, eq=False)
class Pattern:
    """Where a CSR matrix has entries. Tensors and the transpose are made when first needed."""

    starts: Ints
    columns: Ints
    width: int
    device: torch.device = CPU

    @property
    def height(self) -> int:
        return len(self.starts) - 1

    @property
    def rows(self) -> Ints:
        return np.repeat(np.arange(self.height, dtype=np.int32), np.diff(self.starts))

    @cached_property
    def tensors(self) -> tuple[Tensor, Tensor]:
        return self.index(self.starts), self.index(self.columns)

    @cached_property
    def transposed(self) -> tuple["Pattern", Ints]:
        """The transpose's pattern, and where each of its entries stands in this one."""
        numbered = (np.arange(len(self.columns), dtype=np.int32), self.columns, self.starts)
        flipped = sp.csr_array(numbered, (self.height, self.width)).tocsc()
        return Pattern(flipped.indptr, flipped.indices, self.height, self.device), flipped.data

    @cached_property
    def transposing(self) -> Tensor:
        return self.index(self.transposed[1])

    def index(self, positions: Ints) -> Tensor:
        return upload(torch.from_numpy(positions.astype(np.int32, copy=False)), self.device)


@dataclass(frozen=True, eq=False)
class Sparse:
    pattern: Pattern
    values: Tensor

    @classmethod
    def of(cls, matrix: sp.csr_array) -> Self:
        pattern = Pattern(matrix.indptr, matrix.indices, matrix.shape[1])
        return cls(pattern, torch.as_tensor(matrix.data, dtype=torch.float32))

    @cached_property
    def T(self) -> "Sparse":
        values = self.values.index_select(0, self.pattern.transposing)
        return Sparse(self.pattern.transposed[0], values)

    @cached_property
    def arrays(self) -> Csr:
        """For the kernels. Numba need not check unsigned positions for being negative."""
        starts, columns = (part.numpy().view(np.uint32) for part in self.pattern.tensors)
        return starts, columns, self.values.numpy()

    def dense(self) -> Tensor:
        pattern = self.pattern
        places = tuple(pattern.index(part).long() for part in (pattern.rows, pattern.columns))
        return self.values.new_zeros(pattern.height, pattern.width).index_put_(places, self.values)

    def with_values(self, values: Tensor) -> "Sparse":
        return Sparse(self.pattern, upload(values, self.pattern.device))

    def to(self, device: torch.device) -> "Sparse":
        if device == self.pattern.device:
            return self
        return Sparse(replace(self.pattern, device=device), upload(self.values, device))

    def __matmul__(self, dense: Tensor) -> Tensor:
        return _Product.apply(self, dense, self.values)


def distinct(*positions: Ints) -> Ints:
    """``np.unique`` of numbers from 0 on. Its own hashing is several times slower than a sort."""
    ordered = np.sort(np.concatenate(positions))
    return ordered[np.diff(ordered, prepend=-1) > 0]


def first(h: Any, rows: int) -> Any:
    """The first rows of a tensor or of a ``Sparse``."""
    if isinstance(h, Tensor):
        return h if len(h) == rows else h[:rows]
    if (whole := h.pattern).height == rows:
        return h
    end = whole.starts[rows]
    pattern = replace(whole, starts=whole.starts[: rows + 1], columns=whole.columns[:end])
    return Sparse(pattern, h.values[:end])


def _product(matrix: Sparse, dense: Tensor) -> Tensor:
    # A CSR product is a weighted sum of rows, which is what embedding_bag computes. Its kernel
    # is several times faster than torch.sparse's on wide layers, and it needs no MKL.
    starts, columns = matrix.pattern.tensors
    return embedding_bag(
        columns,
        dense.detach().contiguous(),
        starts,
        mode="sum",
        per_sample_weights=matrix.values,
        include_last_offset=True,
    )


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, matrix: Sparse, dense: Tensor, values: Tensor) -> Tensor:
        ctx.matrix, ctx.dense = matrix, dense if values.requires_grad else None
        return _product(matrix, dense)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        matrix, d_values = ctx.matrix, None
        if ctx.dense is not None:  # This half of embedding_bag's own backward pass is quick.
            with torch.enable_grad():
                (d_values,) = torch.autograd.grad(
                    _product(matrix, ctx.dense), matrix.values, gradient
                )
        return None, _product(matrix.T, gradient), d_values
