"""Pictures of a graph itself, and of a model's mistakes on it."""

import html
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
from scipy.sparse.csgraph import breadth_first_order

from gcn_core.loading.summary import label_sizes
from gcn_core.measures.projection import sample
from gcn_core.plots import style
from gcn_core.plots.panels import class_traces
from gcn_core.values.arrays import Ints
from gcn_core.values.graph import Graph

DRAWN_NODES = 300
DRAWN_EDGES = 3000
MIXED_CLASSES = 50
_GROUPS = {"classes": "class", "number": "band", "tags": "tag"}


def network(graph: Graph) -> tuple[style.Figure, str]:
    """A drawing of the graph, or of one neighbourhood in it, and a caption that says which."""
    nodes = _neighbourhood(graph)
    part = graph.matrix[nodes][:, nodes]
    drawing = nx.from_scipy_sparse_array((part != 0).astype(float))
    places = nx.spring_layout(drawing, seed=0)
    points = np.array([places[k] for k in range(len(nodes))])
    edges = np.array(drawing.edges, dtype=int).reshape(-1, 2)
    shown = edges[sample(len(edges), DRAWN_EDGES)]
    path = np.concatenate([points[shown], np.full((len(shown), 1, 2), np.nan)], 1).reshape(-1, 2)
    lines = style.line("edges", path[:, 0], path[:, 1], "", showlegend=False, hoverinfo="skip")
    lines["line"] = {"color": "rgba(128,128,128,0.35)", "width": 0.6}
    ends = ([style.plain(name) for name in graph.ids[nodes[end]]] for end in shown.T)
    lines |= style.columns(dict(zip(("source", "target"), ends, strict=True)))
    dots = [dots | {"type": "scatter"} for dots in class_traces(graph, nodes, points[None], 8)]
    figure = style.figure(
        [lines, *dots],
        420,
        margin={"l": 0, "r": 0, "t": 10, "b": 0},
        showlegend=False,
        xaxis={"visible": False},
        yaxis={"visible": False},
        uirevision=graph.name,
    )
    text = "The whole graph"
    if len(nodes) < graph.num_nodes:
        text = (
            f"A sample: the {len(nodes):,} nodes nearest to a typical one, of {graph.num_nodes:,}"
        )
        if graph.graph_of is not None:
            text = f"A sample: the first graphs, up to {len(nodes):,} nodes"
    if len(shown) < len(edges):
        text += f", with {len(shown):,} of {len(edges):,} edges"
    return figure, f"{text}."


def _neighbourhood(graph: Graph) -> Ints:
    """Connected nodes, since a random sample of a sparse graph has almost no edges."""
    if graph.num_nodes <= DRAWN_NODES:
        return np.arange(graph.num_nodes)
    if graph.graph_of is not None:
        return np.argsort(graph.graph_of, kind="stable")[:DRAWN_NODES]
    by_degree = np.argsort(_degrees(graph), kind="stable")
    starts = by_degree[(np.array([0.6, 0.8, 1.0]) * (graph.num_nodes - 1)).astype(int)]
    reached = (breadth_first_order(graph.matrix, start, False, False) for start in starts)
    return max((order[:DRAWN_NODES] for order in reached), key=len)


def _degrees(graph: Graph) -> Ints:
    ends = graph.edges[:, graph.edges[0] != graph.edges[1]]
    return np.bincount(ends.ravel(), minlength=graph.num_nodes)


def portrait(graph: Graph) -> tuple[style.Figure, str]:
    """The graph's drawing or, where that would be a hairball, who links to whom. With a caption."""
    small = graph.num_nodes <= DRAWN_NODES and graph.num_edges <= DRAWN_EDGES
    return network(graph) if small or graph.kinds or graph.graph_of is not None else mixing(graph)


def mixing(graph: Graph) -> tuple[style.Figure, str]:
    """The share of each group's edges that lead to each group: classes, or else degrees."""
    if graph.y is not None and len(graph.classes) <= MIXED_CLASSES:
        kind = "rarest tag" if graph.label_kind == "tags" else _GROUPS[graph.label_kind]
        group, names = graph.y, [style.plain(name) for name in graph.classes]
        text = f"A dark diagonal means that neighbours share their {kind}."
    else:
        kind, (group, names) = "degree", _degree_bins(graph)
        text = "A dark right edge means that most edges lead to hubs."
    ends = group[graph.edges]
    ends = ends[:, (ends >= 0).all(0) & (graph.edges[0] != graph.edges[1])]
    counts = np.zeros((len(names), len(names)), int)
    np.add.at(counts, tuple(ends), 1)
    counts = counts if graph.directed else counts + counts.T
    hover = "%{z:.0%} of the edges of %{y} lead to %{x}"
    figure = _shares(counts, names, (kind, f"neighbour's {kind}"), hover, "%{z:.0%}", "edges")
    return figure, f"Who links to whom: each row's edges, by the {kind} at their other end. {text}"


def _degree_bins(graph: Graph) -> tuple[Ints, list[str]]:
    """Each node's bin, of bins that double, and their names."""
    bins = np.frexp(_degrees(graph))[1]
    return bins, [str(k) if k < 2 else f"{2 ** (k - 1)}–{2**k - 1}" for k in range(bins.max() + 1)]


def degrees(graph: Graph) -> style.Figure:
    bins, names = _degree_bins(graph)
    bars = {"type": "bar", "x": names, "y": np.bincount(bins), "marker": {"color": style.GREY}}
    bars |= style.columns({"degree": "x", "nodes": "y"})
    x = style.axis("degree", type="category", automargin=True)
    return style.figure([bars], 210, xaxis=x, yaxis=style.axis("nodes"))


def class_sizes(graph: Graph) -> style.Figure:
    sizes, kind = label_sizes(graph), _GROUPS[graph.label_kind]
    bars = {
        "type": "bar",
        "x": [style.plain(name) for name in sizes],
        "y": np.array(list(sizes.values())),
        "marker": {"color": [style.colour(k) for k in range(len(sizes))]},
        **style.columns({kind: "x", "count": "y"}),
    }
    x = style.axis(**_class_ticks(len(sizes)))
    y = style.axis(f"{'nodes' if graph.plain else 'graphs'} by {kind}")
    return style.figure([bars], 260, xaxis=x, yaxis=y)


def _class_ticks(count: int) -> dict[str, Any]:
    """Name every class, in small type if need be. Plotly would skip every other one."""
    crowded = {"dtick": 1, "tickfont": {"size": 9}} if 15 < count <= 50 else {}
    return {"type": "category", "automargin": True, "showgrid": False} | crowded


def confusion(counts: pd.DataFrame) -> style.Figure:
    """Test nodes by true and predicted class, shaded by their share of the true class."""
    names = [style.plain(name) for name in counts.index]
    hover = "%{text} of %{y} predicted as %{x}"
    return _shares(counts.to_numpy(), names, ("label", "predicted"), hover, "%{text}", "count")


def _shares(
    counts: Ints, names: list[str], titles: tuple[str, str], hover: str, cell: str, unit: str
) -> style.Figure:
    """A square table of counts, shaded by each one's share of its row."""
    rows, columns = titles
    heatmap = {
        "type": "heatmap",
        "x": names,
        "y": names,
        "z": counts / np.maximum(counts.sum(1, keepdims=True), 1),
        "text": counts,
        "texttemplate": cell if len(names) <= 15 else "",
        "hovertemplate": f"{hover}<extra></extra>",
        "colorscale": [[0, "rgba(0,114,178,0.05)"], [1, "rgba(0,114,178,0.8)"]],
        "zmin": 0,
        "zmax": 1,
        "showscale": False,
        **style.columns({rows: "y", columns: {"across": names}, unit: "text"}),
    }
    short = [style.shortened(html.unescape(name), 14) for name in names]
    options = _class_ticks(len(names)) | {"tickvals": names, "ticktext": short}
    return style.figure(
        [heatmap],
        int(np.clip(160 + 30 * len(names), 260, 640)),
        xaxis=style.axis(columns, **options),
        yaxis=style.axis(rows, autorange="reversed", **options),
    )
