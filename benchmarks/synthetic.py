"""Seeded random graphs of several kinds, with Gaussian features around a mean for each class.

``separation`` is the distance between two classes' means, in units of the noise.
"""

from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd
from numpy.random import Generator, default_rng
from scipy.spatial import KDTree

from gcn_core.values.arrays import Ints
from gcn_core.values.attributes import Attributes
from gcn_core.values.features import FeatureSpec
from gcn_core.values.graph import Graph

NODES = 1800


def block_model(
    seed: int, assortativity: float, degree: float, separation: float = 1.6, width: int = 16
) -> Graph:
    """An edge stays inside a class with chance ``assortativity``, or else joins any two nodes."""
    rng, y = default_rng(seed), np.arange(NODES) % (2 + seed % 3)
    a, b = rng.integers(NODES, size=(2, round(NODES * degree / 2)))
    b = np.where(rng.random(len(a)) < assortativity, b - y[b] + y[a], b)
    return _with_features(rng, "blocks", np.array([a, b]), y, separation, width)


def hubs(seed: int, homophily: float, links: int, separation: float, width: int = 24) -> Graph:
    """Preferential attachment. With chance ``homophily``, a link is sought in a node's class."""
    rng = default_rng(seed)
    y = np.r_[np.arange(3), rng.choice(3, NODES - 3, p=[0.45, 0.35, 0.2])]
    ends, pairs = [[0], [1], [2]], []
    for node in range(3, NODES):
        for _ in range(links):
            pool = ends[y[node] if rng.random() < homophily else rng.choice(y)]
            pairs.append((node, other := pool[rng.integers(len(pool))]))
            pool.append(other)
        ends[y[node]] += [node] * links
    return _with_features(rng, "hubs", np.array(pairs).T, y, separation, width)


def patches(seed: int, side: int, neighbours: int, separation: float, width: int = 8) -> Graph:
    """Points in a square, joined to their nearest. Classes tile it in side × side patches."""
    rng = default_rng(seed)
    points = rng.random((NODES, 2))
    nearest = KDTree(points).query(points, neighbours + 1)[1][:, 1:]
    column, row = (points * side).astype(np.int64).T
    y = (column + 2 * row) % 4
    pairs = np.array([np.repeat(np.arange(NODES), neighbours), nearest.ravel()])
    return _with_features(rng, "patches", pairs, y, separation, width)


def ring(seed: int, run: int, shortcuts: float, separation: float, width: int = 12) -> Graph:
    """A small world: a ring on which the class changes every ``run`` nodes, and random edges."""
    rng, nodes = default_rng(seed), np.arange(NODES)
    near = [np.array([nodes, (nodes + step) % NODES]) for step in (1, 2)]
    pairs = np.hstack([*near, rng.integers(NODES, size=(2, round(shortcuts * NODES)))])
    return _with_features(rng, "ring", pairs, nodes // run % 3, separation, width)


def cliques(seed: int, size: int, bridges: float, separation: float, width: int = 10) -> Graph:
    """Half-connected groups of one class each, and ``bridges`` random edges a node."""
    rng, nodes = default_rng(seed), np.arange(NODES)
    a = np.repeat(nodes, size // 3)
    within = np.array([a, a - a % size + rng.integers(size, size=len(a))])
    pairs = np.hstack([within, rng.integers(NODES, size=(2, round(bridges * NODES)))])
    return _with_features(rng, "cliques", pairs, nodes // size % 5, separation, width)


def lattice(seed: int, stripe: int, separation: float, width: int = 6) -> Graph:
    """A square grid, on which the class changes every ``stripe`` steps along a diagonal."""
    cells = np.arange(42 * 42).reshape(42, 42)
    pairs = np.hstack([[grid[:-1].ravel(), grid[1:].ravel()] for grid in (cells, cells.T)])
    y = (cells // 42 + cells % 42).ravel() // stripe % 3
    return _with_features(default_rng(seed), "lattice", pairs, y, separation, width)


def forest(seed: int, heredity: float, separation: float, width: int = 20) -> Graph:
    """Random trees. A node keeps its parent's class with chance ``heredity``, or takes the next."""
    rng, roots = default_rng(seed), 60
    y, children = np.arange(NODES) % 3, np.arange(roots, NODES)
    parents = rng.integers(children)
    for child, parent in zip(children, parents, strict=True):
        y[child] = (y[parent] + (rng.random() >= heredity)) % 3
    return _with_features(rng, "forest", np.array([children, parents]), y, separation, width)


def couriers(seed: int, shape: str, size: int) -> Graph:
    """Many copies of one shape. In each, one marked node holds the class of the far ones."""
    rng = default_rng(seed)
    one = {
        "ring": nx.cycle_graph(size),
        "lollipop": nx.lollipop_graph(size - 6, 6),
        "tree": nx.full_rary_tree(3, size),
    }[shape]
    copies, steps = NODES // size, nx.shortest_path_length(one, size - 1)
    y = np.repeat(rng.integers(3, size=copies), size)
    marked = np.arange(len(y)) % size == size - 1
    x = rng.normal(0, 0.3, (len(y), 4)) + marked[:, None] * np.c_[3 * np.eye(3)[y], 3 * marked]
    far = np.tile([steps[node] > 2 for node in range(size)], copies)
    part = np.repeat(np.digitize(np.arange(copies) / copies, [0.5, 0.75]), size)
    pairs = np.hstack([np.array(one.edges).T + size * copy for copy in range(copies)])
    attributes = Attributes.of_matrix(x.astype(np.float32))
    graph = replace(_with_features(rng, f"{shape} couriers", pairs, y, 1, 4), attributes=attributes)
    return replace(graph, y=np.where(far, y, -1), split=np.where(far, part, -1))


def rewired(graph: Graph) -> Graph:
    """The same edges among shuffled nodes, so that they say nothing of features or classes."""
    edges = _pairs(default_rng(0).permutation(graph.num_nodes)[graph.edges])
    return replace(graph, name=f"{graph.name}, rewired", edges=edges, weights=None)


def _with_features(
    rng: Generator, name: str, pairs: Ints, y: Ints, separation: float, width: int
) -> Graph:
    classes = int(y.max()) + 1
    means = np.linalg.qr(rng.standard_normal((width, classes)))[0].T / np.sqrt(2)
    attributes = Attributes.of_matrix(rng.normal(separation * means[y]).astype(np.float32))
    return Graph(
        name,
        pd.RangeIndex(len(y)).astype(str),
        _pairs(pairs),
        attributes=attributes,
        spec=FeatureSpec.fit(attributes),
        y=y,
        classes=tuple(map(str, range(classes))),
    )


def _pairs(pairs: Ints) -> Ints:
    return np.unique(np.sort(pairs, axis=0)[:, pairs[0] != pairs[1]], axis=1)
