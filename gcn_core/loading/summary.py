"""A graph and its load report as plain JSON, and the counts that go into it."""

from dataclasses import asdict
from typing import Any, TypeVar

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from scipy.sparse.csgraph import connected_components

from gcn_core.values.arrays import Ints
from gcn_core.values.graph import PARTS, Graph
from gcn_core.values.outcome import Outcome

T = TypeVar("T", NDArray[Any], Outcome)

RARE = "(rare)"
"""The relation that stands for all those with too few edges."""


def summarise(graph: Graph) -> dict[str, Any]:
    """Counts, roles, changes and warnings. A count that does not apply is absent."""
    pairs, n, report = neighbour_pairs(graph), graph.num_nodes, graph.report
    links = sp.coo_array((np.ones(pairs.shape[1], bool), tuple(pairs)), (n, n))
    summary = {
        "task": graph.task,
        "nodes": n,
        "edge_rows": graph.num_edges,
        "edges": graph.num_edges,
        "undirected_edges": pairs.shape[1],
        "self_loop_rows": int(np.count_nonzero(graph.edges[0] == graph.edges[1])),
        "isolated_nodes": int(np.count_nonzero(np.bincount(pairs.ravel(), minlength=n) == 0)),
        "components": int(connected_components(links, directed=False)[0]),
        "directed": graph.directed,
        "weighted": graph.weights is not None,
        "features": graph.spec.width,
        **report.counts,
    }
    if graph.users:
        summary |= {"users": graph.users, "items": n - graph.users}
    summary["kinds"] = kind_sizes(graph)
    if graph.keyed:
        summary["keys"] = [key._asdict() for key in graph.schema.keys]
    if graph.graph_ids is not None:
        summary["graphs"] = len(graph.graph_ids)
    # Facts about one pair are tested apart, although their edges are merged.
    held_out = graph.arcs.held_out if graph.task == "triple" else graph.held_out
    if held_out is not None:
        summary["test_edges"] = int(held_out.sum())
    if graph.relations:
        summary.setdefault("relation_types", len(graph.relations))
        summary["relations"] = len(graph.relations)
    if graph.edge_columns:
        summary["edge_columns"] = {column.name: column.kind for column in graph.edge_columns}
    if graph.y is not None:
        summary["label_kind"] = graph.label_kind
        labelled = int(np.count_nonzero(per_example(graph, graph.y) >= 0))
        if graph.label_kind != "number":
            summary[graph.label_kind] = len(graph.label_names)
            summary["tag_sizes" if graph.outcome else "class_sizes"] = label_sizes(graph)
        summary["labelled_nodes" if graph.graph_of is None else "labelled_graphs"] = labelled
    if (homophily := edge_homophily(graph, pairs)) is not None:
        summary["edge_homophily"] = round(homophily, 3)
    if graph.split is not None:
        split = per_example(graph, graph.split)
        summary["split"] = {part: int((split == i).sum()) for i, part in enumerate(PARTS)}
    return summary | {
        "warnings": list(report.warnings),
        "roles": [asdict(role) | {"choices": list(role.choices)} for role in report.roles],
        "changes": [asdict(c) | {"examples": list(c.examples)} for c in report.changes],
    }


def kind_sizes(graph: Graph) -> dict[str, int]:
    if graph.users:
        return {"user": graph.users, "item": graph.num_nodes - graph.users}
    return {kind.name: kind.size for kind in graph.kinds} or {"node": graph.num_nodes}


def label_sizes(graph: Graph) -> dict[str, int]:
    """The cases of each class, with each tag, or in each band of a number."""
    if graph.outcome and graph.outcome.kind == "tags":
        sizes = (per_example(graph, graph.outcome.values) == 1).sum(axis=0)
        return dict(zip(graph.outcome.names, sizes.tolist(), strict=True))
    y = per_example(graph, np.asarray(graph.y))
    sizes = np.bincount(y[y >= 0], minlength=len(graph.classes))
    return dict(zip(graph.classes, sizes.tolist(), strict=True))


def per_example(graph: Graph, values: T) -> T:
    """Labels or parts, one for each thing that is labelled: a node, or a collection's graph."""
    if graph.graph_of is None:
        return values
    return values[np.unique(graph.graph_of, return_index=True)[1]]


def neighbour_pairs(graph: Graph) -> Ints:
    """The distinct unordered pairs of different nodes that an edge joins."""
    pairs = graph.edges[:, graph.edges[0] != graph.edges[1]]
    if not graph.directed:
        return pairs
    keys = pairs.min(axis=0).astype(np.int64) * graph.num_nodes + pairs.max(axis=0)
    return np.stack(np.divmod(np.unique(keys), graph.num_nodes))


def edge_homophily(graph: Graph, pairs: Ints) -> float | None:
    """The share of the labelled pairs whose labels agree. In a collection they all would."""
    if graph.y is None or graph.outcome or graph.graph_of is not None:
        return None
    if graph.kinds:
        return _shared_homophily(graph, graph.y)
    a, b = graph.y[pairs]
    labelled = (a >= 0) & (b >= 0)
    return float((a == b)[labelled].mean()) if labelled.any() else None


def _shared_homophily(graph: Graph, y: Ints) -> float | None:
    """Of cases that share a neighbour. Each neighbour counts by its cases, not by their pairs."""
    known = np.flatnonzero(y >= 0)
    classes = sp.csr_array((np.ones(len(known)), (known, y[known])), (len(y), len(graph.classes)))
    counts = (graph.matrix != 0).T @ classes
    sizes, agreeing = counts.sum(axis=1), (counts * counts).sum(axis=1)
    several = sizes > 1
    if not several.any():
        return None
    return float(((agreeing - sizes)[several] / (sizes[several] - 1)).sum() / sizes[several].sum())
