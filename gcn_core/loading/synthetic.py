"""Small, seeded graphs that each show one thing. ``data/README.md`` describes them."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from gcn_core.values.arrays import Ints
from gcn_core.values.attributes import Attributes
from gcn_core.values.features import FeatureSpec
from gcn_core.values.graph import Graph


def two_blocks(seed: int = 0) -> Graph:
    rng = np.random.default_rng(seed)
    n, width = 1000, 16
    y = np.repeat([0, 1], n // 2)
    edges = [
        (a, b)
        for a in range(n)
        for b in np.flatnonzero(rng.random(n) < np.where(y == y[a], 0.03, 0.012))
        if a < b
    ]
    sign = np.outer(1 - 2 * y, (-1) ** np.arange(width))
    attributes = Attributes.of_matrix(rng.normal(1 + 0.25 * sign).astype(np.float32))
    return Graph(
        "two-blocks",
        pd.RangeIndex(n).astype(str),
        np.array(edges).T,
        attributes=attributes,
        spec=FeatureSpec.fit(attributes),
        y=y,
        classes=("A", "B"),
    )


def minefield(seed: int = 0) -> Graph:
    """Depth helps: each square that a clue settles sharpens other clues (Platonov et al., 2023)."""
    rng, side = np.random.default_rng(seed), 60
    band = sp.diags_array([1, 1, 1], offsets=[-1, 0, 1], shape=(side, side), dtype=int)
    touching = sp.triu(sp.kron(band, band, format="csr"), 1)
    mines = (rng.random(side**2) < 0.2).astype(np.int64)
    counts = (touching + touching.T) @ mines
    clues = np.where(rng.random(side**2) < 0.5, "covered", counts.astype(str))
    graph = Graph(
        "minefield",
        pd.Index([f"r{row}c{column}" for row in range(side) for column in range(side)]),
        np.unique(np.array(touching.nonzero(), np.int64), axis=1),
        y=mines,
        classes=("clear", "mine"),
    )
    return _with_category(graph, "clue", clues)


def barbells(
    seed: int = 0, pairs: int = 120, clique: int = 16, path: int = 2, across: bool = True
) -> Graph:
    """A node shows its clique's sign through noise. Its class is the sign ``across`` the path."""
    rng, size = np.random.default_rng(seed), 2 * clique + path
    within = np.array(np.triu_indices(clique, 1))
    chain = np.arange(clique - 1, clique + path)
    one = np.hstack([within, [chain, chain + 1], within + clique + path])
    side = np.r_[np.zeros(clique, int), np.full(path, 2), np.ones(clique, int)]
    signs = np.c_[rng.choice([-1, 1], (pairs, 2)), np.zeros(pairs)]
    told = signs[:, np.array([1, 0, 2])[side] if across else side].ravel()
    attributes = Attributes.of_matrix(rng.normal(signs[:, side]).reshape(-1, 1).astype(np.float32))
    part = np.repeat(np.digitize(np.arange(pairs) / pairs, [0.6, 0.8]), size)
    return Graph(
        "barbells",
        pd.Index([f"{pair}-{node}" for pair in range(pairs) for node in range(size)]),
        _undirected(np.hstack([one + size * pair for pair in range(pairs)])),
        attributes=attributes,
        spec=FeatureSpec.fit(attributes),
        y=np.select([told < 0, told > 0], [0, 1], -1),
        classes=("minus", "plus"),
        split=np.where(told == 0, -1, part),
    )


def shop(seed: int = 0) -> Graph:
    """Customers buy what is popular, but mostly in the one of ten aisles that suits their taste."""
    rng = np.random.default_rng(seed)
    users, items, aisles = 400, 300, 10
    aisle, popularity = np.arange(items) % aisles, (np.arange(items) // aisles + 2.0) ** -0.8
    pairs = []
    for user in range(users):
        appeal = popularity * np.where(aisle == user % aisles, 30, 1)
        basket = min(4 + int(rng.lognormal(2, 0.8)), 60)
        bought = rng.choice(items, basket, replace=False, p=appeal / appeal.sum())
        pairs += [(user, users + item) for item in np.sort(bought)]
    ids = [f"customer_{u}" for u in range(users)] + [f"product_{i}" for i in range(items)]
    year = [pd.Timestamp(day).timestamp() for day in ("2024-01-01", "2025-01-01")]
    times = rng.uniform(year[0], year[1], len(pairs)).round()
    return Graph("shop", pd.Index(ids), np.array(pairs).T, users=users, times=times)


def rings(seed: int = 0) -> Graph:
    """Rings of beads with equally many of each colour, so that only their order tells the class."""
    rng = np.random.default_rng(seed)
    count, start = 200, 0
    y, sizes = np.arange(count) % 2, 3 * rng.integers(4, 9, count)
    colours, pairs = [], []
    for shuffled, size in zip(y, sizes, strict=True):
        beads = np.arange(size) * 3 // size
        moved = rng.choice(size, size if shuffled else size // 4, replace=False)
        beads[np.sort(moved)] = beads[moved]
        ring = start + np.arange(size)
        chord = rng.choice(ring, (2, 1), replace=False)
        colours.append(beads)
        pairs.append(np.c_[np.stack([ring, np.roll(ring, 1)]), chord])
        start += size
    graph_of = np.repeat(np.arange(count), sizes)
    graph = Graph(
        "rings",
        pd.Index([f"{ring}/{bead}" for ring, size in enumerate(sizes) for bead in range(size)]),
        _undirected(np.hstack(pairs)),
        y=y[graph_of],
        classes=("banded", "shuffled"),
        graph_of=graph_of,
        graph_ids=pd.RangeIndex(count).astype(str),
    )
    return _with_category(graph, "colour", np.take(["red", "green", "blue"], np.hstack(colours)))


def typed(seed: int = 0) -> Graph:
    """Who is tied to whom is pure chance. A person's job shows only in the kinds of tie."""
    rng = np.random.default_rng(seed)
    n, ties = 600, 4
    y, source = np.arange(n) % 3, np.repeat(np.arange(n), ties)
    target = (source + rng.integers(1, n, len(source))) % n
    usual = 2 * y[source] + rng.integers(2, size=len(source))
    relation = np.where(rng.random(len(source)) < 0.8, usual, rng.integers(6, size=len(source)))
    triples = np.unique(np.stack([source, target, relation]), axis=1)
    graph = Graph(
        "typed",
        pd.RangeIndex(n).astype(str),
        _undirected(triples[:2]),
        y=y,
        classes=("engineer", "manager", "seller"),
        triples=triples,
        relations=("reviews", "pairs_with", "hires", "approves", "calls", "invoices"),
    )
    return _with_category(graph, "office", rng.choice(["north", "south", "east"], n))


def _undirected(pairs: Ints) -> Ints:
    return np.unique(np.sort(pairs, axis=0), axis=1)


def _with_category(graph: Graph, name: str, words: Any) -> Graph:
    """``graph`` with one feature, of which each node has one of the ``words``."""
    text = pd.DataFrame({name: words}, dtype="str")
    attributes = Attributes(np.zeros((len(text), 0), np.float32), (), text)
    return replace(graph, attributes=attributes, spec=FeatureSpec.fit(attributes))
