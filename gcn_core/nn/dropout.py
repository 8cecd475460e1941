"""Dropout that draws from the run's own generator and leaves sparse features sparse."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from gcn_core.nn.sparse import Sparse


class Dropout(nn.Module):
    """Zero each value with chance ``p``, rounded to a multiple of 1/256, and rescale the rest.

    One raw random byte a value is far cheaper than torch's Bernoulli sampler.
    """

    def __init__(self, p: float, rng: np.random.Generator) -> None:
        super().__init__()
        self.threshold = max(round(p * 256), 1) if p else 0
        self.scale = 256 / (256 - self.threshold)
        self.rng = rng

    def forward(self, h: Tensor | Sparse) -> Tensor | Sparse:
        if not (self.training and self.threshold):
            return h
        if isinstance(h, Sparse):
            return h.with_values(self._mask(h.values).mul_(h.values))
        return h * self._mask(h)

    def draws(self, size: int) -> NDArray[np.uint8]:
        """A byte for each value, which is kept from ``threshold`` on."""
        return self.rng.bit_generator.random_raw(size // 8 + 1).view(np.uint8)[:size]

    def _mask(self, h: Tensor) -> Tensor:
        if h.is_cpu:
            keep = torch.from_numpy((self.draws(h.numel()) >= self.threshold).view(np.uint8))
        else:
            seeded = torch.Generator(h.device).manual_seed(int(self.rng.integers(2**63)))
            draws = torch.empty(h.numel(), dtype=torch.uint8, device=h.device)
            keep = draws.random_(generator=seeded) >= self.threshold
        return keep.float().mul_(self.scale).view(h.shape)
