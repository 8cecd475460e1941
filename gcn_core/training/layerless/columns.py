"""The table that trees read: a node's own columns, its structure, and its neighbours' columns.

Saved trees name columns by position, so their order and meaning are part of the run format.
"""

from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from gcn_core.loading.molecules import FINGERPRINT
from gcn_core.models.trees import WIDEST, summarised
from gcn_core.system.errors import InputError
from gcn_core.tasks.labels import LabelTask
from gcn_core.training.inputs import structure
from gcn_core.training.layerless.along_keys import KeyTable, columns_of_kinds
from gcn_core.training.layerless.base import label_task
from gcn_core.training.layerless.narrowing import leading, most_telling
from gcn_core.training.setup import Setup, Weights
from gcn_core.values.arrays import Floats, Matrix, dense
from gcn_core.values.graph import shared

COMPONENTS = 48
COORDINATES = 32
FINGERPRINTS = 64
AT_A_TIME = 8
"""Columns that are propagated together, in float64, so that the order of nodes leaves no trace."""


def reduction(setup: Setup, task: LabelTask) -> Weights:
    """All that the table takes from the training data."""
    if setup.follows_keys:
        return columns_of_kinds(setup)
    return _narrowed(setup, task) | _descriptors(setup, task)


def _descriptors(setup: Setup, task: LabelTask) -> Weights:
    """Of molecules: all but the less telling fingerprints. They come from the bonds, as hops do."""
    if not (setup.config.depth and (found := setup.graph.descriptors)):
        return {}
    train, count = task.cases["train"], found.names.index(f"{FINGERPRINT}0")
    ideal = task.target.matrix(train)[0]
    telling = most_telling(found.numbers[train][:, count:], ideal, FINGERPRINTS)
    return {"descriptors": np.r_[np.arange(count), count + telling]}


def _narrowed(setup: Setup, task: LabelTask) -> Weights:
    """How inputs too wide for trees become few columns; nothing, if they are few already.

    The inputs times ``basis`` are their SVD components or, for one-hot ids, spectral coordinates.
    A component blurs a column that decides the label alone, so the ``picked`` ones stay as well.
    """
    graph, inputs, x = setup.compact.message_graph, setup.inputs, setup.compact.features
    if inputs.source == "ids":
        if not setup.config.depth:
            return {"basis": np.zeros((graph.num_nodes, 0), np.float32)}
        return {"basis": shared(graph, "coordinates", (), lambda: _coordinates(graph.matrix))}
    if inputs.spec.width <= WIDEST:
        return {}
    x = x[:, : inputs.spec.width] if inputs.edge_spec.width else x
    basis = shared(graph, "components", (inputs.norm, inputs.spec), lambda: leading(x, COMPONENTS))
    train, x = task.cases["train"], task.case_inputs(setup.features[:, : inputs.spec.width])
    return {"basis": basis, "picked": most_telling(x[train], task.target.matrix(train)[0])}


def blocks(
    setup: Setup, weights: Weights, parts: Collection[str] | None = None
) -> Iterable[Floats]:
    """The table, a few columns at a time, with a row for each case."""

    def of_view(view: Setup) -> Iterator[Floats]:
        return of_nodes(view.features, weights, Neighbourhood.of(view))

    if setup.follows_keys:
        yield from (columns.values for columns in KeyTable(setup, weights))
        return
    task = label_task(setup)
    yield from task.case_columns(setup.as_seen(of_view, parts), setup.graph)
    if "descriptors" in weights:
        if not (own := setup.graph.descriptors):
            raise InputError("The model reads molecules. Give them with --tables and --smiles.")
        names = (task.graph.descriptors or own).names
        yield dense(own.select([names[j] for j in weights["descriptors"]]))


class Neighbourhood(NamedTuple):
    """All that the table takes from the graph."""

    depth: int
    structure: Floats
    ways: list[tuple[sp.csr_array, Floats]]
    """The adjacency and its row sums, in each direction that is read."""

    @classmethod
    def of(cls, setup: Setup) -> "Neighbourhood":
        graph, depth = setup.message_graph, setup.config.depth
        if not depth:
            return cls(0, np.zeros((graph.num_nodes, 0)), [])
        apart = graph.directed or setup.config.directions == "apart"
        matrices = [graph.outgoing, graph.outgoing.T] if apart else [graph.matrix]
        sums = (matrix.sum(axis=1)[:, None] for matrix in matrices)
        ways = [(m, np.where(s == 0, 1, s)) for m, s in zip(matrices, sums, strict=True)]
        degrees = shared(graph, "structure", (), lambda: structure(graph).numbers.round(6))
        return cls(depth, degrees, ways)


def of_nodes(x: Matrix, weights: Weights, around: Neighbourhood) -> Iterator[Floats]:
    """The table's blocks for the inputs ``x``. Columns past those of the basis stay as they are."""
    if "picked" in weights:
        yield dense(x[:, weights["picked"]])
    if "basis" not in weights:
        own = dense(x)
    elif (width := len(weights["basis"])) == x.shape[1]:
        own = x @ weights["basis"]
    else:
        own = np.hstack([x[:, :width] @ weights["basis"], dense(x[:, width:])])
    yield own
    if around.depth:
        yield around.structure
    for matrix, strength in around.ways:
        for start in range(0, own.shape[1], AT_A_TIME):
            total = matrix @ own[:, start : start + AT_A_TIME]
            yield total
            for hop in range(1, around.depth + 1):
                mean = total / strength
                if hop in summarised(around.depth):
                    yield mean
                if hop < around.depth:
                    total = matrix @ mean


def as_columns(block: Floats) -> list[Floats]:
    """Each in one piece of memory."""
    return list(np.ascontiguousarray(block.T, np.float32))


def _coordinates(matrix: sp.csr_array) -> Floats:
    """The leading eigenvectors of the normalised adjacency, with unit rows.

    The mean degree is added to each degree, or every small component would take up a vector.
    """
    matrix = matrix + matrix.T
    degree = matrix.sum(axis=1)
    scale = sp.diags_array((degree + (degree.mean() or 1)) ** -0.5)
    vectors = leading((scale @ matrix @ scale).astype(np.float32), COORDINATES)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12)
