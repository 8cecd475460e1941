"""Figures about one node: where it lies, how far it reads, whom it weighs, and its predictions."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from gcn_core.experiments.explain.depth_predictions import Predictions, is_right
from gcn_core.experiments.explain.nodes import node_labels, node_name
from gcn_core.experiments.explain.receptive_field import HEAVIEST, ReceptiveField
from gcn_core.plots import style
from gcn_core.plots.panels import LEGEND, class_traces, legend_height
from gcn_core.system.words import count_of
from gcn_core.values.arrays import Floats, Ints
from gcn_core.values.graph import Graph


def field_map(
    graph: Graph, nodes: Ints, points: Floats, field: ReceptiveField, hop: int
) -> style.Figure:
    """``nodes`` at ``points``: bright within ``hop`` hops of the field's node, faint beyond."""
    coloured, size = _coloured(graph), float(np.clip(250 / np.sqrt(len(nodes)), 4, 10))

    def dots(chosen: Ints, size: float, opacity: float) -> list[dict[str, Any]]:
        traces = class_traces(coloured, nodes[chosen], points[None, chosen], size)
        return [
            trace
            | {"marker": trace["marker"] | {"opacity": opacity}}
            | {"legendgroup": trace["name"], "showlegend": False}
            for trace in traces
        ]

    faint, bright = (
        dots(np.arange(len(nodes)), size, 0.25),
        dots(field.within(hop, nodes), size + 3, 1),
    )
    for series, traces in (("all nodes", faint), ("in the field", bright)):
        for one in traces:
            one["meta"]["columns"] = {"series": [series]} | one["meta"]["columns"]
    # The legend has empty traces of its own, or it would be as faint as the map.
    one_a_class = np.unique(np.asarray(coloured.y)[nodes], return_index=True)[1]
    empty = {"x": [None], "y": [None], "showlegend": True} | style.columns({})
    legend = [trace | empty for trace in dots(one_a_class, size, 1.0)]
    here = points[(nodes == field.node) & np.isfinite(points[:, 0])]
    name = f"<b>{style.plain(node_name(graph, field.node))}</b>"
    pointer = {"text": name, "ax": 30, "ay": -34, "arrowhead": 2, "arrowcolor": style.GREY}
    return style.figure(
        [*faint, *bright, *legend],
        430 + legend_height(legend, 500),
        margin={"l": 0, "r": 0, "t": 10, "b": 0},
        legend=LEGEND,
        xaxis={"visible": False},
        yaxis={"visible": False},
        annotations=[pointer | {"x": x, "y": y} for x, y in here],
        uirevision=graph.name,
    )


def growth(field: ReceptiveField, hop: int) -> style.Figure:
    """The number of nodes within each hop, with ``hop`` marked."""
    hops = np.arange(len(field.hops))
    bars = {
        "type": "bar",
        "x": hops,
        "y": [step.reached for step in field.hops],
        "marker": {"color": np.where(hops == hop, style.BLUE, style.GREY)},
        "hovertemplate": "%{y:,} by hop %{x}<extra></extra>",
        **style.columns({"hops": "x", "nodes reached": "y"}),
    }
    return style.figure(
        [bars],
        200,
        margin={"l": 60, "r": 10, "t": 10, "b": 40},
        xaxis=style.axis("hops", fixedrange=True),
        yaxis=style.axis("nodes reached", fixedrange=True),
        tools=False,
    )


def heaviest(graph: Graph, field: ReceptiveField, hop: int) -> style.Figure:
    """The nodes with the largest shares after ``hop`` hops, in the colours of their classes."""
    nodes, shares = field.hops[hop].heaviest, field.hops[hop].shares
    coloured, ranks = _coloured(graph), np.arange(len(nodes))
    labels = np.asarray(coloured.y)[nodes].tolist()
    names = [style.plain(node_name(graph, node)) for node in nodes]
    away = [count_of(k, "hop") if k else "itself" for k in field.distances[nodes].tolist()]
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": shares,
        "y": ranks,
        "customdata": nodes,
        "text": [f"{share:.1%}, {far}" for share, far in zip(shares, away, strict=True)],
        "textposition": "outside",
        "hovertext": [_class_name(coloured, label) for label in labels],
        "hoverinfo": "text",
        "marker": {"color": [style.colour(label) for label in labels]},
        **style.columns({"id": names, "class": "hovertext", "share": "x", "distance": away}),
    }
    ticks = {"tickvals": ranks, "ticktext": names, "ticklabelstandoff": 4, "showgrid": False}
    return style.figure(
        [bars],
        215,
        margin={"l": 60, "r": 10, "t": 0, "b": 0},
        xaxis={"visible": False, "fixedrange": True, "range": [0, 1.4 * shares.max(initial=1e-9)]},
        yaxis=style.axis(range=[HEAVIEST - 0.5, -0.5], automargin=True, fixedrange=True) | ticks,
        tools=False,
    )


def predictions(
    graph: Graph, node: int, finished: Sequence[Predictions], depths: Sequence[int]
) -> style.Figure:
    """A bar a depth: the class predicted for ``node``, as high as the model is sure of it."""
    classes = [int(model.classes[node]) for model in finished]
    heights = [float(model.confidence[node]) for model in finished]
    names = [style.plain(graph.label_names[k]) if k >= 0 else "overflowed" for k in classes]
    marks = [{True: "✓ ", False: "✗ ", None: ""}[is_right(graph, node, k)] for k in classes]
    height = style.axis("probability of that one", range=[0, 1.05], tickformat=".0%")
    if graph.number is not None:
        height = style.axis(f"predicted {style.plain(graph.label_names[0])}")
        names = [f"{value:.4g}" for value in heights]
    bars = {
        "type": "bar",
        "x": [str(model.depth) for model in finished],
        "y": heights,
        "text": [mark + name for mark, name in zip(marks, names, strict=True)],
        "textposition": "outside",
        "cliponaxis": False,
        "hovertemplate": "depth %{x}: %{text}, %{y}<extra></extra>",
        "marker": {"color": [style.colour(k) for k in classes]},
        **style.columns(
            {"depth": "x", "predicted": names}
            | ({"probability": "y"} if graph.number is None else {})
        ),
    }
    return style.figure(
        [bars],
        260,
        bargap=0.08,
        xaxis=style.doubling_axis("depth", depths) | {"range": [-0.5, len(depths) - 0.5]},
        yaxis=height,
    )


def _coloured(graph: Graph) -> Graph:
    """The graph with the classes that its nodes are drawn in: their own, or their sides."""
    if not graph.users:
        return replace(graph, y=node_labels(graph), outcome=None)
    sides = (np.arange(graph.num_nodes) >= graph.users).astype(int)
    return replace(graph, y=sides, classes=("user", "item"))


def _class_name(graph: Graph, label: int) -> str:
    return style.plain(graph.classes[label]) if label >= 0 else "unlabelled"
