"""The steps that blocks are composed of. Each runs at once, and records its backward half."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from gcn_core.nn.compiled import kernels, rowwise
from gcn_core.nn.compiled.parameters import Weight
from gcn_core.nn.compiled.products import (
    dense_products,
    lanes_for,
    skipping_products,
    sparse_products,
    tile_for,
)
from gcn_core.nn.compiled.tape import Mask, Scratch, Slope, Tape, Value, nothing
from gcn_core.nn.dropout import Dropout
from gcn_core.nn.sparse import Csr
from gcn_core.values.arrays import Floats, Ints

_RELU, _LINEAR = np.float32(0), np.float32(-np.inf)
_ONE = np.float32(1)
_DENSE_EFFORT = 2


def drop(tape: Tape, h: Value, dropout: Dropout, width: int, later: bool) -> Value:
    """``later``: only products will read it, and those that skip zeros can skip dropped values."""
    constants = np.uint8(dropout.threshold), np.float32(dropout.scale)
    if isinstance(h.data, tuple):
        starts, columns, values = h.data
        left = kernels.drop(values, dropout.draws(len(values)), *constants)
        return Value((starts, columns, left), h.rows, h.slope)
    draws = dropout.draws(tape.height * width).reshape(-1, width)
    mask: Mask = kernels.padded(draws), *constants
    if later and h.skippable:
        return Value(h.data, h.rows, h.slope, h.scratch, True, mask)
    rows, padded, d_h = h.rows, h.data.shape[1], h.slope
    out = tape.value(rows, padded)
    no_gate = nothing(padded)[:0]
    tape.share(rowwise.drop, rows, h.data, mask, no_gate, False, out.data)
    d_out, gate = out.slope, h if h.skippable else None

    def backward() -> None:
        g, into = d_out.take(), tape.into(d_h, rows, padded, gated=bool(gate))
        tape.share(rowwise.drop, rows, g.array, mask, gate.data if gate else no_gate, *into)

    tape.record(backward)
    return out


def multiply(
    tape: Tape, h: Value, rows: Ints, weight: Weight, bias: Weight | None = None, relu: bool = False
) -> Value:
    """HW + b, by the product that suits H. With ``relu``, H must not be ``skippable``."""
    inputs, width = weight.value.shape
    out, plus = tape.value(rows, width, relu), bias.value if bias else nothing(width)
    take, lowest = _before_relu(tape, out), _RELU if relu else _LINEAR
    if isinstance(h.data, tuple):
        gather, scatter = sparse_products(lanes_for(width))
        tape.share(gather, rows, h.data, weight.value, plus, lowest, out.data)

        def gradients(g: Floats) -> None:
            scatter(rows, h.data, g, weight.slope)

    elif h.skippable:
        forward, back = skipping_products(lanes_for(inputs), lanes_for(width))
        operands = h.data, h.mask or _keep_all(inputs), weight.value
        tape.share(forward, rows, *operands, plus, out.data)

        def gradients(g: Floats) -> None:
            d_h = tape.into(h.slope, rows, inputs, gated=True)
            weight.slope[:] = tape.share(back, rows, *operands, g, *d_h)

    else:
        dense, transposed = dense_products(tile_for(width))
        tape.share(dense, rows, h.data, weight.value, plus, lowest, out.data, effort=_DENSE_EFFORT)

        def gradients(g: Floats) -> None:
            (adds, d_h), back = tape.into(h.slope, rows, inputs), weight.value.T.copy()
            so_far = d_h if adds else nothing(inputs)
            reverse, _ = dense_products(tile_for(inputs))
            tape.share(reverse, rows, g, back, so_far, _LINEAR, d_h, effort=_DENSE_EFFORT)
            weight.slope[:] = tape.share(transposed, rows, h.data, g, effort=_DENSE_EFFORT)

    def backward() -> None:
        g = take()
        if bias:
            g.array.sum(0, out=bias.slope[0])
        gradients(g.array)

    tape.record(backward)
    return out


def aggregate(
    tape: Tape,
    h: Value,
    rows: Ints,
    operator: tuple[Csr, Csr],
    plus: Value | Weight | None = None,
    relu: bool = False,
) -> Value:
    """ÂH, plus a bias or another value. ``operator`` is Â and its transpose."""
    width, sources, d_h = h.data.shape[1], h.rows, h.slope
    gather, _ = sparse_products(lanes_for(width))
    out = tape.value(rows, width, skippable=relu)
    added = plus.data if isinstance(plus, Value) else plus.value if plus else nothing(width)
    tape.share(gather, rows, operator[0], h.data, added, _RELU if relu else _LINEAR, out.data)
    take, d_plus = _before_relu(tape, out), plus.slope if plus else None

    def backward() -> None:
        g = take()
        adds, array = tape.into(d_h, sources, width)
        so_far = array if adds else nothing(width)
        tape.share(gather, sources, operator[1], g.array, so_far, _LINEAR, array)
        if isinstance(d_plus, Slope):
            hand_over(tape, g, rows, d_plus)
        elif d_plus is not None:
            g.array.sum(0, out=d_plus[0])

    tape.record(backward)
    return out


def blend(tape: Tape, own: float, h: Value, share: float, other: Value) -> Value:
    """own · H + share · other"""
    rows, a, b = h.rows, np.float32(own), np.float32(share)
    out = tape.value(rows, width := h.data.shape[1])
    tape.share(rowwise.blend, rows, a, h.data, b, other.data, out.data)
    d_out, parts = out.slope, ((a, h.slope), (b, other.slope))

    def backward() -> None:
        g = d_out.take()
        for factor, slope in parts:
            adds, array = tape.into(slope, rows, width)
            so_far = array if adds else g.array
            tape.share(rowwise.blend, rows, factor, g.array, np.float32(adds), so_far, array)

    tape.record(backward)
    return out


def near_identity(tape: Tape, weight: Weight, beta: float) -> Weight:
    """(1 − β)I + βW"""
    value = np.float32(beta) * weight.value
    value.reshape(-1)[:: len(value) + 1] += 1 - beta

    def backward() -> None:
        weight.slope[:] *= beta

    tape.record(backward)
    return Weight(value, weight.slope)


def join(tape: Tape, parts: Sequence[Value], rows: Ints, width: int) -> Value:
    """The first ``width`` columns of each part, side by side."""
    out = tape.value(rows, kernels.padded_size(len(parts) * width))
    places = [(part.slope, slice(k * width, (k + 1) * width)) for k, part in enumerate(parts)]
    for part, (_, columns) in zip(parts, places, strict=True):
        out.data[rows, columns] = part.data[rows, :width]
    d_out = out.slope

    def backward() -> None:
        g = d_out.take()
        for slope, columns in places:  # Nothing has read the parts since, so this is the first.
            _, array = tape.into(slope, rows, kernels.padded_size(width))
            array[rows, :width], array[rows, width:] = g.array[rows, columns], 0

    out.data[rows, len(parts) * width :] = 0
    tape.record(backward)
    return out


def hand_over(tape: Tape, g: Scratch, rows: Ints, slope: Slope) -> None:
    """Add to ``slope`` a gradient that its holder has finished with."""
    if slope.scratch is None:
        slope.scratch, slope.gated = g, False
    else:
        _, array = tape.into(slope, rows, g.array.shape[1])
        tape.share(rowwise.blend, rows, _ONE, g.array, _ONE, array, array)


def _before_relu(tape: Tape, out: Value) -> Callable[[], Scratch]:
    """What takes the gradient of ``out``, and back through its ReLU if it has one."""
    d_out, rectified = out.slope, out if out.skippable else None

    def take() -> Scratch:
        g = d_out.take()
        if rectified and not d_out.gated:
            line = unchanged(g.array.shape[1])
            rows, z = rectified.rows, rectified.data
            tape.share(rowwise.activate_back, rows, z, line, g.array, g.array)
        return g

    return take


@cache
def unchanged(width: int) -> Floats:
    """The line that leaves values as they are."""
    line = kernels.zeros(5, width)
    line[1] = 1
    return line


@cache
def _keep_all(width: int) -> Mask:
    return np.zeros((1, width), np.uint8), np.uint8(0), _ONE
