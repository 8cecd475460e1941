"""What the kernels share, and those that end a step: the loss and Adam.

Matrices are float32 and padded with zeros to a multiple of 16 columns. A kernel visits only
``rows``, and works on as many columns at a time as fit in registers. Its last argument is its
output, which it overwrites, or adds to if told that it ``adds``. Dropout keeps a value whose byte
of ``draws`` is at least ``threshold``, and multiplies it by ``scale``. At threshold 0, one row of
draws serves for all.
"""

import math
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import numpy as np
import torch

from gcn_core.nn.compiled import simd

Array = Any
Kernel = Callable[..., Any]

LANES = 16
GROUPS = 64


def padded_size(size: int) -> int:
    return (size + LANES - 1) // LANES * LANES


def padded(h: Array) -> Array:
    extra = padded_size(h.shape[1]) - h.shape[1]
    return np.pad(h, [(0, 0), (0, extra)]) if extra else h


def zeros(rows: int, width: int) -> Array:
    """Torch starts an array on a cache line, so that no vector straddles two."""
    return torch.zeros(rows, width, dtype=torch.float32).numpy()


def compiled(function: Kernel) -> Kernel:
    """Numba names symbols and cache files after the function, and would mix up two closures that
    different processes have compiled. So the name gains the constants that it closes over.
    """
    constants = (cell.cell_contents for cell in function.__closure__ or ())
    function.__qualname__ = "_".join(map(str, (function.__qualname__, *constants)))
    # Its cache watches only the function's own file, so the name also tells it of those that all
    # kernels are built from.
    shared = Path(simd.__file__).read_bytes() + Path(__file__).read_bytes()
    function.__qualname__ += f"_{zlib.crc32(shared):x}"
    return numba.njit(function, nogil=True, cache=True, error_model="numpy")


@compiled
def drop(values: Array, draws: Array, threshold: int, scale: float) -> Array:
    """Dropout on the stored values of sparse features."""
    out = np.empty_like(values)
    for e in range(len(values)):
        out[e] = values[e] * scale if draws[e] >= threshold else np.float32(0)
    return out


@compiled
def cross_entropy(logits: Array, nodes: Array, labels: Array, shares: Array, g: Array) -> float:
    """The loss of ``nodes``, each weighted by its class's share; its gradient goes into ``g``."""
    loss, classes = 0.0, len(shares)
    for n in range(len(nodes)):
        i, share = nodes[n], shares[labels[n]]
        peak, total = logits[i, 0], np.float32(0)
        for c in range(classes):
            peak = max(peak, logits[i, c])
        for c in range(classes):
            g[i, c] = math.exp(logits[i, c] - peak)
            total += g[i, c]
        for c in range(classes):
            g[i, c] *= share / total
        g[i, labels[n]] -= share
        loss += share * (math.log(total) - (logits[i, labels[n]] - peak))
    return loss


@compiled
def best_unseen(scores: Array, starts: Array, seen: Array, top: Array, out: Array) -> None:
    """Each row's best columns but those ``seen``. ``top`` gets their scores, and starts at −∞."""
    last, whole = top.shape[1] - 1, scores.shape[1] // GROUPS * GROUPS
    table = np.empty((1, GROUPS), np.float32)
    peaks = table[0]
    for row in range(len(scores)):
        own, best, columns = scores[row], top[row], out[row]
        for entry in range(starts[row], starts[row + 1]):
            own[seen[entry]] = -np.inf
        highest = simd.full(np.float32(-np.inf), GROUPS)
        for start in range(0, whole, GROUPS):
            highest = simd.greater(simd.load(scores, row, start, GROUPS), highest)
        simd.store(table, 0, 0, highest)
        # So many groups of columns reach this floor that nothing under it can count.
        floor = np.float32(-np.inf)
        for peak in peaks:
            reached = 0
            for group in range(GROUPS):
                reached += peaks[group] >= peak
            floor = max(floor, peak) if reached > last else floor
        for group in range(GROUPS):
            if peaks[group] >= floor:
                for column in range(group, whole, GROUPS):
                    if own[column] >= floor:
                        _insert(own[column], column, best, columns)
        for column in range(whole, len(own)):
            _insert(own[column], column, best, columns)


@compiled
def _insert(value: float, column: int, best: Array, columns: Array) -> None:
    """Into a list that is in falling order, and whose last entry drops out."""
    place = len(best) - 1
    if value > best[place]:
        while place and best[place - 1] < value:
            best[place], columns[place] = best[place - 1], columns[place - 1]
            place -= 1
        best[place], columns[place] = value, column


@compiled
def bpr(h: Array, triples: Array, scale: float, g: Array) -> None:
    """Adds the gradient of the mean of softplus(scale · hᵤ·(hⱼ − hᵢ)) over (u, i, j) to ``g``."""
    for u, i, j in triples.T:
        total = np.float32(0)
        for c in range(0, h.shape[1], LANES):
            apart = simd.load(h, j, c, LANES) - simd.load(h, i, c, LANES)
            total += simd.dot(simd.load(h, u, c, LANES), apart)
        slope = np.float32(scale / triples.shape[1] / (1 + math.exp(-scale * total)))
        for c in range(0, h.shape[1], LANES):
            user = simd.load(h, u, c, LANES)
            apart = simd.load(h, j, c, LANES) - simd.load(h, i, c, LANES)
            simd.store(g, u, c, simd.add_scaled(simd.load(g, u, c, LANES), slope, apart))
            simd.store(g, i, c, simd.add_scaled(simd.load(g, i, c, LANES), -slope, user))
            simd.store(g, j, c, simd.add_scaled(simd.load(g, j, c, LANES), slope, user))


@compiled
def adam(
    weights: Array, g: Array, mean: Array, square: Array, decay: Array, lr: float, step: int
) -> None:
    """One step of ``torch.optim.Adam`` with its default constants, on flat arrays."""
    rate, unbias = np.float32(lr / (1 - 0.9**step)), np.float32((1 - 0.999**step) ** -0.5)
    for k in range(len(weights)):
        slope = g[k] + decay[k] * weights[k]
        mean[k] += np.float32(0.1) * (slope - mean[k])
        square[k] += np.float32(0.001) * (slope * slope - square[k])
        weights[k] -= rate * mean[k] / (math.sqrt(square[k]) * unbias + np.float32(1e-8))
