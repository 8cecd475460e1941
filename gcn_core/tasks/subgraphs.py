"""Graphs made from a graph: some of its edges, some of its nodes, or its members pooled."""

from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
import scipy.sparse as sp
from numpy.typing import NDArray

from gcn_core.loading.summary import RARE
from gcn_core.system.errors import InputError
from gcn_core.values.features import Ints
from gcn_core.values.graph import Graph, change_edges, with_rows


def pair_keys(ends: Ints, n: int) -> Ints:
    """One number for each unordered pair of nodes."""
    return np.minimum(ends[0], ends[1]).astype(np.int64) * n + np.maximum(ends[0], ends[1])


def contains(sorted_keys: Ints, keys: Ints) -> NDArray[np.bool]:
    if not len(sorted_keys):
        return np.zeros(keys.shape, bool)
    return sorted_keys[np.searchsorted(sorted_keys, keys).clip(max=len(sorted_keys) - 1)] == keys


def without_pairs(graph: Graph, sorted_keys: Ints) -> Graph:
    """The graph without any edge between these pairs, in either direction or of any type."""
    n = graph.num_nodes
    return change_edges(graph, lambda rows: rows[~contains(sorted_keys, pair_keys(rows.ends, n))])


_PAST: WeakKeyDictionary[Graph, list[Graph]] = WeakKeyDictionary()


def as_of(graph: Graph) -> list[Graph]:
    """The graph as it stood at the end of each part of its split by date. All runs share these."""
    if graph not in _PAST:
        _PAST[graph] = [
            with_rows(
                replace(graph, split_ends=None), graph.arcs[np.asarray(graph.arcs.times) <= end]
            )
            for end in np.asarray(graph.split_ends)
        ]
    return _PAST[graph]


def with_nodes(graph: Graph, nodes: Ints) -> Graph:
    """The edges among ``nodes``, which must be sorted and make up whole components."""
    place = np.full(graph.num_nodes, -1)
    place[nodes] = np.arange(len(nodes))
    part = change_edges(graph, lambda rows: rows[place[rows.ends[0]] >= 0])
    part = change_edges(part, lambda rows: rows.between(place[rows.ends]))
    return replace(
        part, ids=graph.ids[nodes], attributes=None, y=None, outcome=None, split=None, graph_of=None
    )


def with_relations_of(known: Graph, graph: Graph) -> Graph:
    """``graph`` with its relations numbered as in ``known``; new ones join the rare group."""
    if graph.triples is None:
        raise InputError("The model was trained on typed edges. Name their column (--relation).")
    codes = pd.Index(known.relations).get_indexer(graph.relations)
    if RARE in known.relations:
        codes[codes < 0] = known.relations.index(RARE)
    if (codes < 0).any():
        new = graph.relations[int(codes.argmin())]
        raise InputError(f"The model was not trained on edges of the type {new!r}. Train it anew.")
    triples = np.unique(np.vstack([graph.triples[:2], codes[graph.triples[2]]]), axis=1)
    return replace(graph, triples=triples, relations=known.relations)


def pooling(graph: Graph, how: str) -> sp.csr_array:
    """Graphs × nodes: multiplying by it takes the ``sum`` or ``mean`` over each graph's nodes."""
    assert graph.graph_of is not None
    sizes = np.bincount(graph.graph_of)[graph.graph_of]
    values = 1 / sizes if how == "mean" else np.ones(len(sizes))
    return sp.csr_array((values, (graph.graph_of, np.arange(len(sizes)))), dtype=np.float32)
