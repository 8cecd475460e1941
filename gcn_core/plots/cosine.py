"""Cosine similarity: by layer, and for one layer as a distribution and a heatmap."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from gcn_core.measures.projection import is_number, sample
from gcn_core.measures.smoothness import unit_rows
from gcn_core.plots import style
from gcn_core.system.errors import InputError
from gcn_core.values.arrays import Floats, Ints
from gcn_core.values.trace import Trace

HEATMAP_NODES = 120
SERIES = {
    "mean_cosine": ("all pairs", style.GREY),
    "same_class_cosine": ("same class", style.BLUE),
    "different_class_cosine": ("different classes", style.ORANGE),
}
_BANDED = SERIES | {
    "same_class_cosine": ("same band", style.BLUE),
    "different_class_cosine": ("different bands", style.ORANGE),
}


def cosine_lines(x: Any, table: pd.DataFrame, banded: bool, **options: Any) -> list[dict[str, Any]]:
    """``banded`` says that the classes are bands of a number."""
    lines = []
    for column, (name, colour) in (_BANDED if banded else SERIES).items():
        if table[column].notna().any():
            look = {"mode": "lines+markers", "legendgroup": name}
            lines.append(style.line(name, x, table[column], colour) | look | options)
    return lines


def means(trace: Trace) -> Iterator[tuple[str, str, Floats]]:
    """The name, the colour and the value at each layer of each mean cosine that there is."""
    for column in SERIES:
        values = trace.layers[column].to_numpy(float, copy=True)
        if is_number(trace, len(values) - 1):
            values[-1] = np.nan
        if np.isfinite(values).any():
            yield *_series(trace, column), values


def _series(trace: Trace, column: str) -> tuple[str, str]:
    if trace.pooled and column == "mean_cosine":
        return "nodes within a graph", style.GREY
    return (SERIES if trace.number is None else _BANDED)[column]


def heatmap_rows(trace: Trace) -> Ints:
    """A fixed sample of the labelled rows, sorted by class."""
    if trace.y is None or trace.y.max() < 0:
        return sample(len(trace.ids), HEATMAP_NODES)
    labelled = np.flatnonzero(trace.y >= 0)
    rows = labelled[sample(len(labelled), HEATMAP_NODES)]
    return rows[np.argsort(trace.y[rows], kind="stable")]


def pairwise(trace: Trace, layer: int, rows: Ints) -> Floats:
    unit = unit_rows(trace.activations[layer][rows])
    return (unit @ unit.T).clip(-1, 1)


def _curves(trace: Trace) -> list[dict[str, Any]]:
    table = trace.layers
    look = style.layer_dots(_logits(trace)) | {"hovertemplate": "%{text}: %{y:.4f}"}
    look["text"] = [style.plain(name) for name in table["name"]]
    return [
        style.line(name, table["layer"], values, colour, legendgroup=name) | look
        for name, colour, values in means(trace)
    ]


def _logits(trace: Trace) -> pd.Series:
    return (trace.layers["kind"] == "logits") & (trace.number is None)


def similarity(trace: Trace, layer: int) -> style.Figure:
    """The chart by layer, beside one layer's distribution and heatmap."""
    table = trace.layers
    if not -len(table) <= layer < len(table):
        raise InputError(f"layer must be from 0 (the input) to {len(table) - 1}, not {layer}.")
    name = style.plain(table["name"].iloc[layer])
    nodes = heatmap_rows(trace)
    y = np.full(len(nodes), -1) if trace.y is None else trace.y[nodes]
    cosines = pairwise(trace, layer, nodes)

    same = y[:, None] == y
    groups = {"same_class_cosine": same, "different_class_cosine": ~same}
    by_class = table["same_class_cosine"].notna().any()
    histograms = [
        _histogram(cosines[np.triu(pairs, 1)], *_series(trace, key))
        for key, pairs in (groups if by_class else {"mean_cosine": same | ~same}).items()
    ]
    ids = [style.plain(node) for node in trace.ids[nodes]]
    heatmap = {
        "type": "heatmap",
        "z": cosines.astype(np.float32),
        "zmin": -1,
        "zmax": 1,
        "colorscale": style.HEAT,
        "colorbar": {"thickness": 10, "outlinewidth": 0, "xpad": 4},
        "hovertemplate": "cosine %{z:.3f}<extra></extra>",
        "xaxis": "x3",
        "yaxis": "y3",
        **style.columns({"id": ids, "other id": {"across": ids}, "cosine": "z"}),
    }
    order, zeros = "", []
    if trace.y is not None:
        order = " by class" if trace.number is None else " by label"
    if np.isnan(cosines).any():  # Left clear, a zero row's stripe would read as a cosine of 0.
        order += "<br>grey: all zeros"
        grey = {"colorscale": [[0, style.GREY], [1, style.GREY]], "showscale": False}
        stripes = {"z": np.where(np.isnan(cosines), 1.0, np.nan), "hoverinfo": "skip"}
        zeros = [
            {"type": "heatmap", "xaxis": "x3", "yaxis": "y3", **grey, **stripes} | style.columns({})
        ]
    bare: dict[str, Any] = {"showticklabels": False, "showgrid": False, "ticks": ""}
    lowest = float(np.nan_to_num(table[list(SERIES)].to_numpy(float)).min(initial=0))
    return style.figure(
        [*_curves(trace), *histograms, *zeros, heatmap],
        300,
        xaxis=style.layer_axis(len(table), _logits(trace).any(), domain=[0, 0.36]),
        yaxis=style.axis("mean cosine", range=[lowest - 0.05, 1.06]),
        xaxis2=style.axis(f"cosine in {name}", domain=[0.45, 0.7], range=[-1, 1], anchor="y2"),
        yaxis2=style.axis("share of pairs", anchor="x2", tickformat=".0%", rangemode="tozero"),
        xaxis3=style.axis(
            f"{name}: {len(nodes)} sampled {'graphs' if trace.pooled else 'nodes'}{order}",
            domain=[0.73, 1],
            anchor="y3",
            **bare,
        ),
        yaxis3=style.axis(anchor="x3", autorange="reversed", **bare),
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
