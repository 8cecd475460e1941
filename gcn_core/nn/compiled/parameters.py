"""A network's parameters as the kernels want them: padded, and end to end in one array."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from gcn_core.nn.compiled import kernels
from gcn_core.nn.encoder import Block
from gcn_core.values.arrays import Floats


class Weight(NamedTuple):
    """A matrix, or a vector as one row, and its gradient."""

    value: Floats
    slope: Floats


def _padded_shape(parameter: Tensor) -> tuple[int, int]:
    rows = kernels.padded_size(len(parameter)) if parameter.dim() == 2 else 1
    return rows, kernels.padded_size(parameter.shape[-1])


class Parameters:
    """The blocks' own parameters become views of it, so their ``state_dict`` stays current."""

    def __init__(self, blocks: Sequence[Block], decays: Sequence[float]) -> None:
        found = [(p, d) for b, d in zip(blocks, decays, strict=True) for p in b.parameters()]
        shapes = [_padded_shape(parameter) for parameter, _ in found]
        sizes = [rows * width for rows, width in shapes]
        flat = kernels.zeros(5, sum(sizes))
        flat[4] = np.repeat([decay for _, decay in found], sizes)
        self.flat, self._steps = tuple(flat), 0
        """Values, gradients, two moments and decays, so that Adam is one loop."""
        self._weights: dict[int, Weight] = {}
        parts = np.split(flat[:2], np.cumsum(sizes)[:-1], axis=1)
        for (parameter, _), part, shape in zip(found, parts, shapes, strict=True):
            weight = self._weights[id(parameter)] = Weight(*(row.reshape(shape) for row in part))
            place = weight.value if parameter.dim() == 2 else weight.value[0]
            view = torch.from_numpy(place[tuple(map(slice, parameter.shape))])
            parameter.data = view.copy_(parameter.data)

    def __getitem__(self, parameter: Tensor) -> Weight:
        return self._weights[id(parameter)]

    def step(self, lr: float) -> None:
        self._steps += 1
        kernels.adam(*self.flat, lr, self._steps)
