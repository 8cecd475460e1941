"""A block's last step: its normalisation, the ReLU and the residual, in one pass over the rows."""

from collections.abc import Callable

import numpy as np
from torch import nn

from gcn_core.nn.compiled import rowwise
from gcn_core.nn.compiled.parameters import Parameters
from gcn_core.nn.compiled.steps import hand_over, unchanged
from gcn_core.nn.compiled.tape import Tape, Value, nothing
from gcn_core.nn.layers import OVER_NODES, PairNorm
from gcn_core.values.arrays import Floats

Fit = tuple[Floats, Callable[[Floats, Floats], None] | None]
"""A line for ``rowwise``, and what makes the rest of the gradient from its backward ``sums``."""


def activate(
    tape: Tape, z: Value, norm: nn.Module | None, weights: Parameters, residual: Value | None
) -> Value:
    """ReLU(norm(Z)) + residual"""
    rows, width = z.rows, z.data.shape[1]
    if isinstance(norm, nn.LayerNorm):
        z = _standardise(tape, z, norm)
        line, learn = _scale_and_shift(norm, weights)
    elif isinstance(norm, OVER_NODES):
        line, learn = _by_column(tape, z, norm, weights)
    else:
        line, learn = unchanged(width), None
    out = tape.value(rows, width, skippable=not residual)
    plus = residual.data if residual else nothing(width)
    tape.share(rowwise.activate, rows, z.data, line, plus, out.data)
    d_out, d_residual = out.slope, residual and residual.slope

    def backward() -> None:
        g = d_out.take()
        if learn:
            learn(*tape.share(rowwise.sums, rows, z.data, line, True, g.array))
        _, d_z = tape.into(z.slope, rows, width)  # Nothing else reads Z.
        tape.share(rowwise.activate_back, rows, z.data, line, g.array, d_z)
        if d_residual:
            hand_over(tape, g, rows, d_residual)

    tape.record(backward)
    return out


def _by_column(tape: Tape, z: Value, norm: nn.BatchNorm1d | PairNorm, weights: Parameters) -> Fit:
    """Batch norm divides by each column's own spread, and PairNorm by that of all together."""
    count, line = len(z.rows), unchanged(z.data.shape[1]).copy()
    # Moments about a rough mean lose no digits, even where the rows are nearly equal.
    line[0] = z.data[:: count // 16 + 1].mean(0)
    offset, square = tape.share(rowwise.sums, z.rows, z.data, line, False, z.data) / count
    variance = (square - offset**2).clip(0)
    line[0] += offset
    if isinstance(norm, PairNorm):
        line[1] = inverse = (variance.sum() + norm.eps) ** -0.5
    else:
        scale, shift = weights[norm.weight], weights[norm.bias]
        inverse = (variance + norm.eps) ** -0.5
        line[1:3] = inverse * scale.value[0], shift.value[0]

    def learn(plain: Floats, weighted: Floats) -> None:
        if isinstance(norm, PairNorm):
            weighted = weighted.sum()
        else:
            scale.slope[0], shift.slope[0] = weighted * inverse, plain
        line[3] = -line[1] * inverse**2 * weighted / count
        line[4] = -line[1] * plain / count

    return line, learn


def _scale_and_shift(norm: nn.LayerNorm, weights: Parameters) -> Fit:
    scale, shift = weights[norm.weight], weights[norm.bias]
    line = unchanged(scale.value.shape[1]).copy()
    line[1:3] = scale.value[0], shift.value[0]

    def learn(plain: Floats, weighted: Floats) -> None:
        scale.slope[0], shift.slope[0] = weighted, plain

    return line, learn


def _standardise(tape: Tape, z: Value, norm: nn.LayerNorm) -> Value:
    rows, width, d_z = z.rows, z.data.shape[1], z.slope
    real = (np.arange(width)[None] < len(norm.weight)).astype(np.float32)
    out, scales = tape.value(rows, width), np.empty(tape.height, np.float32)
    tape.share(rowwise.standardise, rows, z.data, real, norm.eps, scales, out.data)

    def backward() -> None:
        g = out.slope.take()
        tape.share(rowwise.standardise_back, rows, out.data, real, scales, g.array)
        hand_over(tape, g, rows, d_z)

    tape.record(backward)
    return out
