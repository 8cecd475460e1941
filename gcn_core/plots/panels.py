"""A panel of points for each layer.

The panels are cells of one pair of axes, with one WebGL trace a class. That draws many times
faster than subplots do, and lets the legend hide a class in every panel at once.
"""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from gcn_core.measures.projection import Picture, is_number
from gcn_core.plots import style
from gcn_core.system.words import count_of
from gcn_core.tasks.metrics import write_number
from gcn_core.values.arrays import Floats, Ints
from gcn_core.values.graph import Graph
from gcn_core.values.trace import Trace

HALF = 0.47
"""Half a panel's height, in a cell that is 1 high."""
LINEAR_REACH = 2.0
"""The distance from a linear panel's centre to its edge, in units of spread."""
WIDTH = 900
"""The pixels that the grid is laid out for."""
TITLE = 34
"""The pixels above a panel, however small it gets."""
LEGEND = {"orientation": "h", "y": 0, "yanchor": "top", "itemsizing": "constant", "maxheight": 220}
_WHOLE = {"constrain": "domain"}
"""Otherwise Plotly widens an axis to keep the cells square, and never narrows it again."""


class Marks(NamedTuple):
    """Rows of a trace to single out in every panel."""

    picked: tuple[int, ...] = ()
    neighbours: tuple[int, ...] = ()


NO_MARKS = Marks()


def panels(picture: Picture, sized: bool = False, marks: Marks = NO_MARKS) -> style.Figure:
    """UMAP fills each panel or, if ``sized``, the share of it that is the layer's spread."""
    trace, nodes, count = picture.trace, picture.nodes, len(picture.layouts)
    columns = _columns(count)
    rows, side = math.ceil(count / columns), WIDTH / columns
    down = 1 + TITLE / side
    centres = np.array([(k % columns, -(k // columns) * down) for k in range(count)])
    points = 0.97 * HALF * clouds(picture, sized) + centres[:, None]

    size = float(np.clip(0.45 * side / np.sqrt(len(nodes)) + 1.2, 2, 9))
    names = [style.plain(name) for name in trace.layers["name"].iloc[list(picture.layers)]]
    table = {"layer": names, "id": "text", "class": "name", "x": "x", "y": "y"}
    dots = list(class_traces(trace, nodes, points, size, faint=bool(marks.picked)))
    for one in dots:
        one["meta"]["columns"] = table
    legend = legend_height(dots, WIDTH) + (0 if trace.number is None else 8)
    places = list(zip(picture.layers, centres, strict=True))
    return style.figure(
        [*dots, *_marked(trace, nodes, points, size, marks)],
        round(side * down * rows) + legend,
        margin={"l": 0, "r": 0, "t": 0, "b": legend, "autoexpand": False},
        legend=LEGEND | {"maxheight": legend, "font": {"size": 11}},
        xaxis={"visible": False, "range": [-0.5, columns - 0.5]} | _WHOLE,
        yaxis={
            "visible": False,
            "range": [-(rows - 1) * down - 0.5, down - 0.5],
            "scaleanchor": "x",
            **_WHOLE,
        },
        shapes=[_frame(has_collapsed(trace, k), x, y) for k, (x, y) in places],
        annotations=[_title(trace, k, x, y) for k, (x, y) in places],
        uirevision=count,
        meta={"method": picture.method, "epoch": trace.epoch},
    )


def _columns(count: int) -> int:
    if count <= 6:
        return max(count, 3)
    if count <= 10:
        return 5
    return 6 if count <= 18 else 7


def clouds(picture: Picture, sized: bool) -> Floats:
    """Layers × nodes × 2, from −1 to 1."""
    trace, found = picture.trace, []
    for k, layout in zip(picture.layers, picture.layouts, strict=True):
        if is_number(trace, k):
            found.append(layout.clip(-1, 1))
            continue
        size = np.nan_to_num(trace.layers["spread"][k]) if _shrinks(picture, sized) else 1
        found.append(size * _fitted(layout, picture.method))
    return np.stack(found)


def has_collapsed(trace: Trace, layer: int) -> bool:
    return bool(trace.layers["collapsed"][layer]) and not is_number(trace, layer)


def facts(trace: Trace, layer: int) -> str:
    """What stands beside a layer's name."""
    row = trace.layers.iloc[layer]
    if np.isnan(row["zero_rows"]):
        return "overflowed"
    if is_number(trace, layer):
        return "low to high"
    if np.isnan(row["spread"]):
        return "all zeros"
    spread = f"{row['spread']:.2g}" if row["spread"] >= 0.001 else "≈ 0"
    return f"spread {spread}, logits" if row["kind"] == "logits" else f"spread {spread}"


def class_traces(
    nodes_of: Trace | Graph, nodes: Ints, points: Floats, size: float, faint: bool = False
) -> Iterator[dict[str, Any]]:
    """One trace a class, for ``points`` of shape panels × nodes × 2.

    ``meta.nodes`` lists a trace's nodes, once for all panels, so that a click can name one.
    """
    y, number = _labels(nodes_of, nodes), nodes_of.number
    y = y if number is None else y.clip(max=0)
    for label in np.unique(y).tolist():
        mine, own = points[:, y == label].reshape(-1, 2).astype(np.float32), nodes[y == label]
        table = {"id": "text", "class": "name", "x": "x", "y": "y"}
        trace: dict[str, Any] = {
            "type": "scattergl",
            "mode": "markers",
            "name": style.plain(nodes_of.classes[label]) if label >= 0 else "unlabelled",
            "x": mine[:, 0],
            "y": mine[:, 1],
            "text": [style.plain(node) for node in nodes_of.ids[own]] * len(points),
            "hovertemplate": "%{text}<br>%{fullData.name}<extra></extra>",
            "marker": {
                "color": style.colour(label),
                "symbol": style.symbol(label),
                "size": size,
                "opacity": 0.15 if faint else 0.8 if label >= 0 else 0.4,
            },
            "meta": {"columns": table, "nodes": own.tolist()},
        }
        yield trace if number is None or label < 0 else _graded(trace, number, own, len(points))


def _graded(trace: dict[str, Any], number: Floats, nodes: Ints, panels: int) -> dict[str, Any]:
    """Colours by rank, so that a few large values do not leave all the others alike."""
    known = np.sort(number[~np.isnan(number)])
    ticks = np.linspace(0, 1, 5)
    bar = {"orientation": "h", "y": 0, "yanchor": "top", "ypad": 0, "len": 0.4, "thickness": 8}
    bar |= {"tickvals": ticks, "ticktext": list(map(write_number, np.quantile(known, ticks)))}
    ranks = np.tile(known.searchsorted(number[nodes]) / len(known), panels)
    scale = {"color": ranks, "colorscale": "Viridis", "cmin": 0, "cmax": 1, "colorbar": bar}
    return trace | {
        "name": "labelled",
        "showlegend": False,
        "marker": trace["marker"] | scale,
        "customdata": np.tile(number[nodes], panels),
        "hovertemplate": "%{text}<br>%{customdata:.4g}<extra></extra>",
    }


def legend_height(dots: list[dict[str, Any]], width: int) -> int:
    """The pixels that a legend of these classes takes below a chart. A longer one scrolls."""
    entry = 45 + 6 * max((len(one["name"]) for one in dots), default=0)
    lines = math.ceil(len(dots) / max(width // entry, 1))
    return min(10 + 20 * lines, 230)


def caption(picture: Picture, sized: bool = False) -> str:
    """How to read the panels, and all that they leave out."""
    trace = picture.trace
    if trace.pooled:
        text = (
            f"{picture.method} of whole graphs, each the mean of its nodes. The spread above a "
            "panel is that of the nodes within a graph, from 1 (all directions) to 0 (one)."
        )
    elif picture.method == "PCA":
        text = "PCA on one shared scale: each cloud's radius is its layer's measured spread."
    elif sized:
        text = "UMAP, sized by each layer's spread: from 1 (all directions) to 0 (one)."
    else:
        text = (
            "UMAP stretches any cloud to fill its panel, so it hides collapse: read the spread "
            "above each panel, from 1 (all directions) to 0 (one)."
        )
    if skipped := len(trace.layers) - len(picture.layers):
        text += f" Not shown: {count_of(skipped, 'layer')} in between."
    shown, total = len(picture.nodes), trace.total or len(trace.ids)
    if shown < total:
        unit = "graphs" if trace.pooled else "nodes"
        text += f" A fixed sample of {shown:,} of the {total:,} {unit} is drawn."
    if trace.layers["zero_rows"].iloc[list(picture.layers)].max() > 0:
        text += " Nodes that are all zeros are not drawn."
    if trace.number is not None:
        text += " Colours follow the label, and the output lies from left to right."
    return text if trace.epoch is None else f"Epoch {trace.epoch}. {text}"


def _shrinks(picture: Picture, sized: bool) -> bool:
    """PCA has its scale already, and a spread within graphs says nothing of how they differ."""
    return sized and picture.method == "UMAP" and not picture.trace.pooled


def _labels(nodes_of: Trace | Graph, nodes: Ints) -> Ints:
    return np.full(len(nodes), -1) if nodes_of.y is None else nodes_of.y[nodes]


def _marked(
    trace: Trace, nodes: Ints, points: Floats, size: float, marks: Marks
) -> Iterator[dict[str, Any]]:
    """The marked nodes once more, in their classes' colours, over the faded rest."""
    for name, rows, marker in (
        ("neighbour", marks.neighbours, {"size": size + 3, "line": {"width": 0}}),
        ("picked", marks.picked, {"size": size + 7, "symbol": "star"}),
    ):
        if (chosen := np.isin(nodes, rows)).any():
            own, flat = nodes[chosen], points[:, chosen].reshape(-1, 2).astype(np.float32)
            labels = _labels(trace, own) if trace.number is None else np.full(len(own), 1)
            colours = [style.colour(label) for label in labels] * len(points)
            yield {
                "type": "scattergl",
                "mode": "markers",
                "name": name,
                "showlegend": False,
                "x": flat[:, 0],
                "y": flat[:, 1],
                "text": [style.plain(node) for node in trace.ids[own]] * len(points),
                "hovertemplate": f"%{{text}}<br>{name}<extra></extra>",
                "marker": {"color": colours, "line": {"width": 1, "color": "#444"}} | marker,
                "meta": {"columns": {}, "nodes": own.tolist()},
            }


def _fitted(points: Floats, method: str) -> Floats:
    """Points inside a panel about the origin. A few far outliers are held at its edge."""
    reach = LINEAR_REACH
    if method == "UMAP" and np.isfinite(points).any():
        low, high = np.nanquantile(points, [0.005, 0.995], axis=0)
        points, reach = points - (low + high) / 2, max(0.52 * (high - low).max(), 0.01)
    return np.clip(points / reach, -1, 1)


def _frame(collapsed: bool, x: float, y: float) -> dict[str, Any]:
    edge = {"color": style.RED, "width": 1.5} if collapsed else {"color": style.GRID}
    corners = {"x0": x - HALF, "x1": x + HALF, "y0": y - HALF, "y1": y + HALF}
    return {"type": "rect", "layer": "below", "line": {"width": 1} | edge, **corners}


def _title(trace: Trace, layer: int, x: float, y: float) -> dict[str, Any]:
    name = f"<b>{style.plain(trace.layers['name'][layer])}</b>"
    if has_collapsed(trace, layer):
        name += f' <span style="color:{style.RED}">collapsed</span>'
    place = {"x": x - HALF, "y": y + HALF, "xanchor": "left", "align": "left"}
    look = {"showarrow": False, "font": {"size": 11}, "yanchor": "bottom"}
    return {"text": f"{name}<br>{facts(trace, layer)}", **look, **place}
