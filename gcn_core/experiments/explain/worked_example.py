"""A graph, features and weights small enough to type, and to multiply by hand."""

import re
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from gcn_core.system.errors import InputError
from gcn_core.values.arrays import Floats, Ints
from gcn_core.values.graph import Graph

OPENING = {
    "edges": "1→3, 1→4, 2→5, 3→2, 4→5, 5→1",
    "x": "1 1 5\n2 1 4\n3 1 3\n4 1 2\n5 1 1",
    "w": "1 -1\n0 1\n-1 1",
    "b": "0 -1",
}
"""The arguments of ``Example.parse`` that the Layer page opens on."""
MOST_NODES = 8
MOST_COLUMNS = 4
LARGEST = 1000

_EDGE = re.compile(r"([0-9]{1,9})(?:\s*(?:→|->|>)\s*|\s+)([0-9]{1,9})")


@dataclass(frozen=True, eq=False)
class Example:
    graph: Graph
    """Directed, with a node for each row of ``x``. Ids count from 1."""
    x: Floats
    w: Floats
    b: Floats

    @classmethod
    def parse(cls, edges: str, x: str, w: str, b: str) -> Self:
        """Read edges such as ``1→3, 2→1``, and matrices with one row a line."""
        features, weights, bias = _matrix("X", x), _matrix("W", w), _matrix("b", b)
        nodes, inputs = features.shape
        if not 2 <= nodes <= MOST_NODES:
            raise InputError(f"X needs from 2 to {MOST_NODES} rows, one a node, not {nodes}.")
        if len(weights) != inputs:
            raise InputError(f"W needs a row for each column of X: {inputs}, not {len(weights)}.")
        if bias.size != (outputs := weights.shape[1]):
            raise InputError(f"b needs a number for each column of W: {outputs}, not {bias.size}.")
        ids = pd.Index(range(1, nodes + 1)).astype(str)
        graph = Graph("worked example", ids, _edges(edges, nodes), directed=True)
        return cls(graph, features, weights, bias.ravel())


def _edges(text: str, nodes: int) -> Ints:
    pairs = set()
    for entry in filter(None, map(str.strip, re.split(r"[,;\n]", text))):
        if not (match := _EDGE.fullmatch(entry)):
            raise InputError(f"{entry!r} is not an edge. Write 1→3 or 1>3, with commas between.")
        a, b = map(int, match.groups())
        if not (1 <= a <= nodes and 1 <= b <= nodes):
            raise InputError(
                f"The edge {a}→{b} leaves the nodes 1 to {nodes}. A new node needs a row in X."
            )
        if a == b:
            raise InputError(f"Leave out {a}→{b}: the Self-loops switch adds the loops.")
        pairs.add((a - 1, b - 1))
    return np.array(sorted(pairs), np.int64).reshape(-1, 2).T


def _matrix(name: str, text: str) -> Floats:
    lines = (re.findall(r"[^\s,;]+", line) for line in text.splitlines())
    rows = [[_number(name, word) for word in words] for words in lines if words]
    if not rows:
        raise InputError(f"{name} is empty. Write a row of numbers on each line.")
    width = len(rows[0])
    for number, row in enumerate(rows, 1):
        if len(row) != width:
            raise InputError(
                f"The rows of {name} differ in length: row 1 has {width}, "
                f"and row {number} has {len(row)}."
            )
    if width > MOST_COLUMNS:
        raise InputError(f"{name} can have at most {MOST_COLUMNS} columns, not {width}.")
    return np.array(rows, np.float32)


def _number(name: str, word: str) -> float:
    try:
        value = float(word.replace("−", "-"))
    except ValueError:
        value = np.nan
    if not abs(value) <= LARGEST:
        raise InputError(f"{word!r} in {name} is not a number from −{LARGEST} to {LARGEST}.")
    return value
