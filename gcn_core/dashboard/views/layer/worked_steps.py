"""What each step of the worked layer shows and says."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gcn_core.experiments.explain.worked_layer import WorkedLayer
from gcn_core.plots.matrices import equation, matrix, number, vector
from gcn_core.values.arrays import Floats


class WorkedStep(NamedTuple):
    about: str
    drawn: Floats
    """The matrix whose graph is drawn."""
    tables: str
    """HTML."""
    row: str
    """The picked node's row, spelled out."""


def _neighbours(layer: WorkedLayer, node: int) -> WorkedStep:
    about = (
        "**Sum the neighbours.** The first layer's H is the features X. Row *i* of A has a 1 for "
        "each node that *i* points to, so AX adds up those nodes' rows."
    )
    return WorkedStep(about, layer.a, *_product("A", layer.a, layer.example.x, layer.ax, node))


def _loops(layer: WorkedLayer, node: int) -> WorkedStep:
    about = (
        "**Keep your own features.** AX leaves a node's own row out. Adding the identity I gives "
        "every node a loop, and so makes it its own neighbour."
        if layer.self_loops
        else "**Self-loops are off,** so I is not added and A stays as it was."
    )
    product = _product(_looped(layer), layer.looped, layer.example.x, layer.looped_x, node)
    return WorkedStep(about, layer.looped, *product)


def _degrees(layer: WorkedLayer, node: int) -> WorkedStep:
    about = (
        f"**Count the neighbours.** A node's degree *d* is the sum of its row of {_looped(layer)}. "
        "The higher it is, the more rows the node adds up."
    )
    tables = equation(
        matrix(_looped(layer), layer.looped, picked=node, square=True),
        "→",
        matrix("degree d", layer.degrees, picked=node),
    )
    terms = " + ".join(map(number, layer.looped[node]))
    return WorkedStep(about, layer.looped, tables, f"{terms} = {number(layer.degrees[node])}")


def _normalised(layer: WorkedLayer, node: int) -> WorkedStep:
    about, divisor = {
        "symmetric": (
            "**Normalise.** Each entry is divided by the root of the degrees at both of its ends. "
            "Sums stop growing, and a hub counts for less in the nodes that read it.",
            "√({} × {})",
        ),
        "row": (
            "**Normalise.** Each row is divided by its degree, so the sum becomes a mean.",
            "{}",
        ),
        "none": (f"**Normalisation is off,** so Â is just {_looped(layer)}.", "1"),
    }[layer.norm]
    tables = equation(
        matrix(_looped(layer), layer.looped, picked=node, square=True),
        "→",
        matrix("d", layer.degrees, picked=node, read=_read(layer.looped, node)),
        "→",
        matrix("Â", layer.a_hat, picked=node, square=True),
    )
    degrees = [number(degree) for degree in layer.degrees]
    weights = [
        f"node {j + 1} weighs 1 / {divisor.format(degrees[node], degrees[j])} = {number(weight)}"
        if (weight := layer.a_hat[node, j])
        else f"node {j + 1} has degree 0, and weighs 0"
        for j in _read(layer.looped, node)
    ]
    return WorkedStep(about, layer.looped, tables, "; ".join(weights) or "it points to no node")


def _propagated(layer: WorkedLayer, node: int) -> WorkedStep:
    about = (
        "**Mix the nodes.** ÂX replaces each row by a weighted sum of the rows that it reads. "
        "This is the only step in which the graph acts."
    )
    product = _product("Â", layer.a_hat, layer.example.x, layer.hops[1], node)
    return WorkedStep(about, layer.looped, *product)


def _transformed(layer: WorkedLayer, node: int) -> WorkedStep:
    about = (
        "**Mix the features.** The same W and b act on every row, as in a dense layer. They are "
        "all that training changes."
    )
    mixed, w, b = layer.hops[1], layer.example.w, layer.example.b
    tables = equation(
        matrix("ÂX", mixed, picked=node),
        "×",
        matrix("W", w, by_node=False),
        "+",
        matrix("b", b[None], by_node=False),
        "=",
        matrix("ÂXW + b", layer.linear, picked=node),
    )
    terms = [f"{number(value)} × {vector(row)}" for value, row in zip(mixed[node], w, strict=True)]
    row = f"{' + '.join([*terms, vector(b)])} = {vector(layer.linear[node])}"
    return WorkedStep(about, layer.looped, tables, row)


def _activated(layer: WorkedLayer, node: int) -> WorkedStep:
    about = (
        "**Cut off negatives.** The activation σ is ReLU, max(0, ·). Its result H′ is the next "
        "layer's input H. Without it, a stack of layers would be one linear map."
    )
    tables = equation(
        matrix("ÂXW + b", layer.linear, picked=node), "→", matrix("H′", layer.output, picked=node)
    )
    row = f"ReLU{vector(layer.linear[node])} = {vector(layer.output[node])}"
    return WorkedStep(about, layer.looped, tables, row)


STEPS: dict[str, Callable[[WorkedLayer, int], WorkedStep]] = {
    "A and AX": _neighbours,
    "A + I": _loops,
    "Degrees": _degrees,
    "Â": _normalised,
    "ÂX": _propagated,
    "ÂXW + b": _transformed,
    "ReLU": _activated,
}


def _looped(layer: WorkedLayer) -> str:
    return "(A + I)" if layer.self_loops else "A"


def _read(a: Floats, node: int) -> list[int]:
    return np.flatnonzero(a[node]).tolist()


def _product(name: str, a: Floats, x: Floats, result: Floats, node: int) -> tuple[str, str]:
    """The tables of ``a`` × ``x`` = ``result``, and the sum that makes the row of ``node``."""
    read = _read(a, node)
    tables = equation(
        matrix(name, a, picked=node, square=True),
        "×",
        matrix("X", x, picked=node if node in read else None, read=read),
        "=",
        matrix(f"{name}X", result, picked=node),
    )
    if not read:
        return tables, f"it reads no node, which leaves {vector(result[node])}"
    factors = {j: "" if a[node, j] == 1 else f"{number(a[node, j])} × " for j in read}
    names = " + ".join(f"{factors[j]}x{'₁₂₃₄₅₆₇₈₉'[j]}" for j in read)
    values = " + ".join(f"{factors[j]}{vector(x[j])}" for j in read)
    return tables, " = ".join(dict.fromkeys([names, values, vector(result[node])]))
