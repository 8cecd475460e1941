"""One measure of smoothness against depth, layer or epoch; and influence against distance."""

import math
from typing import Any

import numpy as np
import pandas as pd

from gcn_core.experiments.sweep.result import Sweep
from gcn_core.measures.smoothness import SMOOTHNESS
from gcn_core.plots import style
from gcn_core.system.errors import InputError
from gcn_core.system.words import count_of

MOST_LAYERS = 8
HEIGHT = 320


def measure_axis(measure: str, where: str = "", **options: Any) -> dict[str, Any]:
    """Energy and MAD fall by a factor with each layer, which a logarithmic axis shows as a line."""
    if measure not in SMOOTHNESS:
        raise InputError(f"measure must be one of {', '.join(SMOOTHNESS)}, not {measure!r}.")
    scale: dict[str, Any] = {"autorangeoptions": {"include": [0, 1]}}
    if measure in ("mad", "dirichlet_energy"):
        scale = {"type": "log", "tickformat": ".2~g"}
    return style.axis(f"{SMOOTHNESS[measure]} {where}".strip(), **scale | options)


def series(sweep: Sweep) -> list[tuple[str, str, pd.DataFrame]]:
    """The name, colour and rows of the summary for each line of a sweep's charts."""
    groups = sweep.summary.groupby(["variant", "edge_noise"], sort=False)
    return [
        (
            style.plain(f"{variant}, {noise:.0%} edge noise" if noise else variant),
            style.colour(k),
            rows,
        )
        for k, ((variant, noise), rows) in enumerate(groups)
    ]


def by_depth(sweep: Sweep, measure: str) -> style.Figure:
    y = measure_axis(measure, "before the output")
    data = [
        style.line(name, rows["depth"].astype(str), rows[measure], colour, mode="lines+markers")
        for name, colour, rows in series(sweep)
    ]
    x = style.doubling_axis("depth", sweep.rows["depth"])
    return style.figure(data, HEIGHT, xaxis=x, yaxis=y, showlegend=True)


def by_layer(layers: pd.DataFrame, measure: str) -> style.Figure:
    y = measure_axis(measure)
    if measure not in layers:
        raise InputError(f"This trace was saved without {measure}. Record it again.")
    logits = layers["kind"] == "logits"
    look = style.layer_dots(logits) | {"text": [*map(style.plain, layers["name"])]}
    curve = style.line(SMOOTHNESS[measure], layers["layer"], layers[measure], style.BLUE) | look
    return style.figure([curve], HEIGHT, xaxis=style.layer_axis(len(layers), logits.any()), yaxis=y)


def by_epoch(table: pd.DataFrame, measure: str) -> style.Figure:
    """A line for each of a few evenly spaced layers. The input never changes, and is left out."""
    y, last = measure_axis(measure), table["layer"].max()
    shown = np.unique(np.r_[np.linspace(1, max(last - 1, 1), MOST_LAYERS - 1).round(), last])
    layers = (table[table["layer"] == layer] for layer in shown)
    data = [
        style.line(style.plain(rows["name"].iloc[0]), rows["epoch"], rows[measure], style.colour(k))
        for k, rows in enumerate(layers)
    ]
    return style.figure(data, HEIGHT, xaxis=style.axis("epoch"), yaxis=y, showlegend=True)


def influence(table: pd.DataFrame) -> style.Figure:
    """Where the model listens, beside where the nodes within its reach are."""
    columns = {
        "influence on the output": (table["share"], style.BLUE),
        "nodes within reach": (table["nodes"] / table["nodes"].sum(), style.GREY),
    }
    data = [
        {"type": "bar", "name": name, "x": table["distance"].to_numpy(), "y": shares.to_numpy()}
        | {"marker": {"color": colour}}
        for name, (shares, colour) in columns.items()
    ]
    x = style.axis("distance in hops", dtick=math.ceil(len(table) / 17))
    return style.figure(data, 280, xaxis=x, yaxis=style.axis("share", tickformat=".0%"))


def influence_sentence(table: pd.DataFrame) -> str:
    if table["share"].isna().any():
        return "The output does not depend on any input: its gradient is zero."
    hops = int(table["distance"][table["share"].cumsum() >= 0.9].iloc[0])
    nodes = table["nodes"][table["distance"] <= hops].sum()
    where = f"from within {count_of(hops, 'hop')}" if hops else "from the node itself"
    return (
        f"Nine tenths of the influence come {where}: {nodes:,.0f} of the "
        f"{table['nodes'].sum():,.0f} nodes that the model can reach."
    )
