"""The evidence of a bottleneck: where each model listens, and the edges that all must cross."""

from collections.abc import Iterator

import networkx as nx
import numpy as np

from gcn_core.experiments.diagnosis.squeeze import Squeeze
from gcn_core.plots import style

THIN = 0.5
"""An edge is marked if it carries this share of the busiest one's paths."""


def pictures(found: Squeeze | None) -> Iterator[tuple[style.Figure, str]]:
    """Each with its caption."""
    if found and found.influence:
        yield _influence(found), "How much the output depends on the inputs at each distance."
    if found and len(found.load):
        caption = (
            f"{len(found.ids):,} nodes of one component. The busiest of the marked edges lies on "
            f"{found.load.max():.0%} of the shortest paths among them."
        )
        yield _thin_edges(found), caption


def _influence(found: Squeeze) -> style.Figure:
    bars = [
        {"type": "bar", "name": name, "marker": {"color": colour}}
        | {"x": table["distance"].to_numpy(), "y": table["share"].fillna(0).to_numpy()}
        for (name, table), colour in zip(
            found.influence.items(), (style.BLUE, style.ORANGE), strict=True
        )
    ]
    x, y = style.axis("distance in hops", dtick=1), style.axis("influence", tickformat=".0%")
    return style.figure(bars, 300, xaxis=x, yaxis=y)


def _thin_edges(found: Squeeze) -> style.Figure:
    places = nx.spring_layout(nx.Graph(found.edges.T.tolist()), seed=0, iterations=200)
    xy = np.array([places[node] for node in range(len(found.ids))])
    thin = found.load >= THIN * found.load.max()

    def lines(name: str, edges: np.ndarray, colour: str, width: float) -> dict[str, object]:
        gaps = np.full((edges.shape[1], 2), np.nan)
        x, y = np.stack([xy[edges[0]], xy[edges[1]], gaps], axis=1).reshape(-1, 2).T
        stroke = {"color": colour, "width": width}
        return style.line(name, x, y, colour, line=stroke, hoverinfo="skip") | style.columns({})

    names = [style.plain(name) for name in found.ids]
    dots = {"mode": "markers", "marker": {"color": style.BLUE, "size": 7}, "showlegend": False}
    data = [
        lines("other edges", found.edges[:, ~thin], style.GREY, 0.5),
        lines("thin edges", found.edges[:, thin], style.RED, 4),
        style.line("nodes", xy[:, 0], xy[:, 1], style.BLUE, text=names, hoverinfo="text") | dots,
    ]
    hidden = {"visible": False}
    margin = {"l": 10, "r": 10, "t": 30, "b": 10}
    return style.figure(data, 300, xaxis=hidden, yaxis=hidden, margin=margin)
