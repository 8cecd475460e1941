"""An encoder's blocks, forward and backward, in compiled steps. ``Block`` is the definition."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from torch import nn

from gcn_core.nn.compiled import norms, steps
from gcn_core.nn.compiled.parameters import Parameters, Weight
from gcn_core.nn.compiled.tape import Slope, Tape, Value
from gcn_core.nn.dropout import Dropout
from gcn_core.nn.encoder import Block, Encoder
from gcn_core.nn.layers import OVER_NODES, IdentityMapping
from gcn_core.nn.sparse import Csr, Pattern, Sparse
from gcn_core.values.arrays import Floats, Ints


class Plan(NamedTuple):
    """What a block does, read off its modules once."""

    block: Block
    dropout: Dropout | None
    inputs: int
    """The width that it reads, without padding."""
    weight: Weight | None
    bias: Weight | None
    root: Weight | None
    then: nn.Module | None
    rows: list[Ints]
    """Those to work out before its first hop, and after each."""


class Initial(NamedTuple):
    """αH₀, and (1 − α)Â with its transpose. All blocks have the same α."""

    share: Value
    operator: tuple[Csr, Csr]


class Pass:
    """A network at work for some nodes, on only those rows that their outputs depend on."""

    def __init__(
        self,
        model: Encoder,
        weights: Parameters,
        pattern: Pattern,
        nodes: Ints,
        train: bool,
        threads: int,
    ) -> None:
        self.weights, self.tape = weights, Tape(pattern.height, train, threads)
        self.plans = list(_plans(model, weights, pattern, nodes, train))

    @property
    def output(self) -> Floats:
        return self._last.data

    def d_output(self) -> Floats:
        """Zeros, for the loss to put its gradient in."""
        self._last.slope.scratch = None
        _, array = self.tape.into(self._last.slope, self._last.rows, self.output.shape[1])
        array.fill(0)
        return array

    def forward(self, x: Floats | Csr, operator: Sparse) -> Iterator[None]:
        """Work out ``output``, yielding after each block."""
        self.tape.backward.clear()
        both = operator.arrays, (operator.T if self.tape.train else operator).arrays
        initial, latest = None, [Value(x, self.plans[0].rows[0], Slope(), skippable=True)]
        earlier: list[Value] = []
        for plan in self.plans:
            if plan.block.alpha and initial is None:
                initial = _initial(self.tape, latest[0], both, plan.block.alpha)
            if plan.block.reads_all:
                width = plan.inputs // len(earlier)
                latest[0] = steps.join(self.tape, earlier, plan.rows[0], width)
            # Nothing here holds the block's input, so its array is used again while in cache.
            latest.append(self._block(plan, latest.pop(), both, initial))
            if self.plans[-1].block.reads_all:
                earlier += latest
            yield None
        self._last = latest[0]

    def backward(self) -> Iterator[None]:
        """From ``d_output``, fill each weight's gradient."""
        while self.tape.backward:
            self.tape.backward.pop()()
            yield None

    def _block(self, plan: Plan, h: Value, a: tuple[Csr, Csr], initial: Initial | None) -> Value:
        tape = self.tape
        block, dropout, inputs, weight, bias, root, then, (rows, *hops) = plan
        residual = h if block.residual else None
        if dropout:
            h = steps.drop(tape, h, dropout, inputs, later=bool(weight))
        # The bias joins the last sum that has room for it, and so does the initial skip.
        plus = steps.multiply(tape, h, hops[-1], root, bias) if root else bias
        if weight:
            h = steps.multiply(tape, h, rows, weight, None if hops else bias)
        for rows in hops[:-1]:
            h = steps.aggregate(tape, h, rows, a)
        skip = initial if block.alpha else None
        if skip and hops and not plus:
            plus, a, skip = skip.share, skip.operator, None
        # With nothing in between, the last product can apply the ReLU as it goes.
        relu = bool(block.activation) and not block.residual
        if hops:
            h = steps.aggregate(tape, h, hops[-1], a, plus, relu and not (skip or then))
        if skip:
            h = steps.blend(tape, 1 - block.alpha, h, 1, skip.share)
        if isinstance(then, IdentityMapping):
            mapping = steps.near_identity(tape, self.weights[then.weight], then.beta)
            h, then = steps.multiply(tape, h, h.rows, mapping, relu=relu), None
        if block.activation and not h.skippable:
            h = norms.activate(tape, h, then, self.weights, residual)
        return h


def _initial(tape: Tape, h: Value, a: tuple[Csr, Csr], alpha: float) -> Initial:
    forward, back = ((*csr[:2], np.float32(1 - alpha) * csr[2]) for csr in a)
    return Initial(steps.blend(tape, alpha, h, 0, h), (forward, back))


def _plans(
    model: Encoder, weights: Parameters, pattern: Pattern, nodes: Ints, train: bool
) -> Iterator[Plan]:
    reach, everything = _reach(pattern, model.hops, nodes), np.arange(pattern.height, dtype="u4")
    hop, width = 0, 0
    for block in model.blocks:
        layer: Any = block.layer
        inner = getattr(layer, "neighbours", layer)
        own: list[Any] = [getattr(inner, "weight", None), getattr(inner, "bias", None)]
        own.append(getattr(layer, "root", None))
        inputs, width = (width, width) if own[0] is None else own[0].shape
        weight, bias, root = (None if p is None else weights[p] for p in own)
        dropout = block.dropout if train and block.dropout and block.dropout.threshold else None
        rows = reach[hop : hop + block.hops + 1]
        if isinstance(block.then, OVER_NODES):  # All blocks before it have one too.
            rows = [everything] * len(rows)
        yield Plan(block, dropout, inputs, weight, bias, root, block.then, rows)
        hop += block.hops


def _reach(pattern: Pattern, hops: int, nodes: Ints) -> list[Ints]:
    """For the input and each hop, the rows that the outputs of ``nodes`` depend on."""
    needed = np.zeros(pattern.height, bool)
    needed[nodes] = True
    found: list[Ints] = [np.flatnonzero(needed).astype(np.uint32)]
    while len(found) <= hops and len(found[0]) < pattern.height:
        needed[pattern.columns[np.repeat(needed, np.diff(pattern.starts))]] = True
        if needed.sum() == len(found[0]):
            break
        found.insert(0, np.flatnonzero(needed).astype(np.uint32))
    return found[:1] * (hops + 1 - len(found)) + found
