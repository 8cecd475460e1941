"""Figures for the worked layer: its graph, and its rows coming to agree."""

from typing import Any

import numpy as np

from gcn_core.plots import style
from gcn_core.values.arrays import Floats

NODE_PIXELS = 34
HEIGHT = 270


def arrows(a: Floats, picked: int) -> style.Figure:
    """The graph of the matrix ``a`` on a circle, marking ``picked`` and the nodes that it reads."""
    nodes = np.arange(len(a))
    angles = 2 * np.pi * nodes / len(a)
    places = np.c_[np.sin(angles), np.cos(angles)]
    colours = np.where(nodes == picked, style.BLUE, np.where(a[picked], style.ORANGE, "#C8C8C8"))
    dots = {
        "type": "scatter",
        "mode": "markers+text",
        "x": places[:, 0],
        "y": places[:, 1],
        "text": nodes + 1,
        "customdata": nodes,
        "hoverinfo": "none",
        "textfont": {"size": 16, "color": np.where(nodes == picked, "white", "black")},
        "marker": {"size": NODE_PIXELS, "color": colours, "opacity": 1},
    }
    edges = np.argwhere(a)
    dots |= style.columns({"node": edges[:, 0] + 1, "reads": edges[:, 1] + 1})
    fixed = {"visible": False, "fixedrange": True, "range": [-1.42, 1.42]}
    return style.figure(
        [dots],
        HEIGHT,
        margin={"l": 0, "r": 0, "t": 0, "b": 0},
        xaxis=fixed,
        yaxis=fixed | {"scaleanchor": "x"},
        annotations=[_arrow(places[i], places[j], i == picked) for i, j in edges if i != j],
        shapes=[_loop(places[i], i == picked) for i, j in edges if i == j],
        tools=False,
    )


def _arrow(tail: Floats, head: Floats, marked: bool) -> dict[str, Any]:
    return {
        **{"ax": tail[0], "ay": tail[1], "axref": "x", "ayref": "y", "x": head[0], "y": head[1]},
        **{"standoff": NODE_PIXELS / 2 + 1, "startstandoff": NODE_PIXELS / 2 + 1},
        "text": "",
        "arrowhead": 2,
        "arrowsize": 1.2,
        "arrowwidth": 2.2 if marked else 1.5,
        "arrowcolor": style.ORANGE if marked else style.GREY,
    }


def _loop(place: Floats, marked: bool) -> dict[str, Any]:
    (x0, y0), (x1, y1) = 1.23 * place - 0.14, 1.23 * place + 0.14
    line = {"color": style.BLUE if marked else style.GREY, "width": 2.2 if marked else 1.5}
    corners = {"x0": x0, "y0": y0, "x1": x1, "y1": y1}
    return {"type": "circle", "layer": "below", "line": line, **corners}


def agreement(mean_cosines: Floats, hop: int) -> style.Figure:
    """The mean cosine between rows after each hop, with a dot at ``hop``."""
    hover = {"hovertemplate": "hop %{x}: %{y:.4f}<extra></extra>"}
    curve = style.line("all hops", range(len(mean_cosines)), mean_cosines, style.GREY, **hover)
    now = style.line("this hop", [hop], [mean_cosines[hop]], style.BLUE, **hover)
    return style.figure(
        [curve, now | {"mode": "markers", "marker": {"size": 11}}],
        215,
        margin={"l": 55, "r": 10, "t": 10, "b": 40},
        showlegend=False,
        xaxis=style.axis("hops", fixedrange=True),
        yaxis=style.axis("mean cosine", fixedrange=True),
        tools=False,
    )
