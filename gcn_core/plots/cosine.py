"""Cosine similarity: by layer, and for one layer as a distribution and a heatmap."""

from typing import Any

import numpy as np
import pandas as pd

from gcn_core.measures.projection import sample
from gcn_core.measures.smoothness import COLLAPSED, unit_rows
from gcn_core.plots import style
from gcn_core.system.errors import InputError
from gcn_core.values.features import Floats
from gcn_core.values.trace import Trace

HEATMAP_NODES = 120
SERIES = {
    "mean_cosine": ("all pairs", style.GREY),
    "same_class_cosine": ("same class", style.BLUE),
    "different_class_cosine": ("different classes", style.ORANGE),
}
_SCALE = [[0, "#B35806"], [0.5, "#F7F7F7"], [0.75, "#74ADD1"], [1, "#08306B"]]
# A zero row has no cosine. Left white, its stripe would read as a cosine of 0.
_BEHIND_HEATMAP = {
    **{"type": "rect", "layer": "below", "fillcolor": style.GREY, "line": {"width": 0}},
    **{"xref": "x3 domain", "yref": "y3 domain", "x0": 0, "x1": 1, "y0": 0, "y1": 1},
}


def cosine_lines(x: Any, table: pd.DataFrame, **options: Any) -> list[dict[str, Any]]:
    return [
        style.line(name, x, table[column], colour, mode="lines+markers", legendgroup=name) | options
        for column, (name, colour) in SERIES.items()
        if table[column].notna().any()
    ]


def by_layer(trace: Trace, height: int) -> style.Figure:
    """Mean cosine from the input to the output, and the line above which a layer has collapsed."""
    threshold = {
        "type": "line",
        "xref": "paper",
        "x0": 0,
        "x1": 1,
        "y0": COLLAPSED,
        "y1": COLLAPSED,
    }
    threshold["line"] = {"color": style.RED, "width": 1, "dash": "dot"}
    label = {"text": "collapsed", "font": {"color": style.RED, "size": 11}, "showarrow": False}
    label |= {"xref": "paper", "x": 0, "xanchor": "left", "y": COLLAPSED, "yanchor": "bottom"}
    x, y = _axes(trace.layers)
    return style.figure(
        _curves(trace), height, xaxis=x, yaxis=y, shapes=[threshold], annotations=[label]
    )


def _curves(trace: Trace) -> list[dict[str, Any]]:
    table = trace.layers
    logits = table["kind"] == "logits"
    curves = cosine_lines(
        table["layer"],
        table,
        text=[style.plain(name) for name in table["name"]],
        hovertemplate="%{text}: %{y:.4f}",
        marker={
            "size": np.where(logits, 9, 4),
            "symbol": np.where(logits, "circle-open", "circle"),
        },
    )
    if trace.pooled:
        curves[0]["name"] = "nodes within a graph"
    return curves


def _axes(table: pd.DataFrame) -> tuple[dict[str, Any], dict[str, Any]]:
    title = "layer" + " (○ logits)" * bool((table["kind"] == "logits").any())
    lowest = min(-0.05, float(np.nan_to_num(table[list(SERIES)].to_numpy(float)).min()) - 0.05)
    return (
        style.axis(title, dtick=-(-len(table) // 9)),
        style.axis("mean cosine", range=[lowest, 1.06]),
    )


def similarity(trace: Trace, layer: int) -> style.Figure:
    """The chart by layer, beside one layer's distribution and heatmap."""
    table = trace.layers
    if not -len(table) <= layer < len(table):
        raise InputError(f"layer must be from 0 (the input) to {len(table) - 1}, not {layer}.")
    name = style.plain(table["name"].iloc[layer])
    labelled = np.arange(len(trace.ids)) if trace.y is None else np.flatnonzero(trace.y >= 0)
    nodes = labelled[sample(len(labelled), HEATMAP_NODES)]
    y = np.full(len(nodes), -1) if trace.y is None else trace.y[nodes]
    nodes, y = nodes[np.argsort(y, kind="stable")], np.sort(y)
    unit = unit_rows(trace.activations[layer][nodes])
    cosines = (unit @ unit.T).clip(-1, 1)

    same = y[:, None] == y
    groups = {"same_class_cosine": same, "different_class_cosine": ~same}
    by_class = table["same_class_cosine"].notna().any()
    histograms = [
        _histogram(cosines[np.triu(pairs, 1)], *SERIES[key])
        for key, pairs in (groups if by_class else {"mean_cosine": same | ~same}).items()
    ]
    ids = [style.plain(node) for node in trace.ids[nodes]]
    heatmap = {
        "type": "heatmap",
        "z": cosines.astype(np.float32),
        "zmin": -1,
        "zmax": 1,
        "colorscale": _SCALE,
        "colorbar": {"thickness": 10, "outlinewidth": 0, "xpad": 4},
        "hovertemplate": "cosine %{z:.3f}<extra></extra>",
        "xaxis": "x3",
        "yaxis": "y3",
        **style.columns({"id": ids, "other id": {"across": ids}, "cosine": "z"}),
    }
    order = "" if trace.y is None else " by class"
    order += "<br>grey: all zeros" * bool(np.isnan(unit).any())
    bare: dict[str, Any] = {"showticklabels": False, "showgrid": False, "ticks": ""}
    by_layer_x, by_layer_y = _axes(table)
    return style.figure(
        [*_curves(trace), *histograms, heatmap],
        300,
        xaxis=by_layer_x | {"domain": [0, 0.36]},
        yaxis=by_layer_y,
        xaxis2=style.axis(f"cosine in {name}", domain=[0.45, 0.7], range=[-1, 1], anchor="y2"),
        yaxis2=style.axis("share of pairs", anchor="x2", tickformat=".0%", rangemode="tozero"),
        xaxis3=style.axis(
            f"{name}: {len(nodes)} sampled {'graphs' if trace.pooled else 'nodes'}{order}",
            domain=[0.73, 1],
            anchor="y3",
            **bare,
        ),
        yaxis3=style.axis(anchor="x3", autorange="reversed", **bare),
        shapes=[_BEHIND_HEATMAP],
        barmode="overlay",
        bargap=0,
        uirevision=len(table),
    )


def _histogram(cosines: Floats, name: str, colour: str) -> dict[str, Any]:
    counts, edges = np.histogram(cosines[np.isfinite(cosines)], 40, (-1, 1))
    return {
        "type": "bar",
        "name": name,
        "legendgroup": name,
        "showlegend": False,
        "x": (edges[1:] + edges[:-1]) / 2,
        "y": counts / max(counts.sum(), 1),
        "marker": {"color": colour, "opacity": 0.6},
        "xaxis": "x2",
        "yaxis": "y2",
    }
