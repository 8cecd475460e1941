"""The edges as a user's own layer gets them: with their types and columns, if it takes those."""

from collections.abc import Set
from dataclasses import replace

import numpy as np
import pandas as pd

from gcn_core.nn.adjacency import Adjacency
from gcn_core.settings.config import Config
from gcn_core.values.arrays import Floats
from gcn_core.values.graph import Graph


def operator(takes: Set[str], graph: Graph, config: Config, norm: str = "none") -> Adjacency:
    """``takes`` has the names of the layer's arguments."""
    if "edge_type" in takes and graph.triples is not None:
        arcs = graph.triples
        both = arcs if graph.directed else np.c_[arcs, arcs[[1, 0, 2]]]
        adjacency = Adjacency.of_arcs(np.unique(both, axis=1), graph.num_nodes, norm)
    else:
        adjacency = Adjacency.of(graph, norm, self_loops=False)
    if "edge_attr" not in takes or not (columns := _columns(graph)):
        return adjacency
    (a, b), n = graph.arcs.ends.astype(np.int64), graph.num_nodes
    rows, columns_of = adjacency.rows.astype(np.int64), adjacency.columns
    if not graph.directed or graph.forwards:
        (a, b), (rows, columns_of) = np.sort([a, b], axis=0), np.sort([rows, columns_of], axis=0)
    means = pd.DataFrame(np.column_stack(columns)).groupby(a * n + b).mean()
    entries = means.reindex(rows * n + columns_of).fillna(0)
    return replace(adjacency, edge_attr=entries.to_numpy(np.float32))


def _columns(graph: Graph) -> list[Floats]:
    """Numbers as sign · log(1 + size), categories one-hot; without either, any weights."""
    found = []
    for column, values in graph.edge_values:
        if column.kind == "number":
            found.append(np.sign(values) * np.log1p(abs(values)))
        found += [(values == code).astype(float) for code in range(len(column.categories))]
    weights = graph.arcs.weights if graph.weights is not None else None
    return found or ([] if weights is None else [weights])
