"""What all figures share. They are plain dicts, far cheaper to build than Plotly's own."""

import base64
import html
import json
import math
from typing import Any

import numpy as np

Figure = dict[str, Any]

BLUE, ORANGE, GREEN, RED, GREY = "#0072B2", "#E69F00", "#009E73", "#D55E00", "#8C8C8C"
PURPLE = "#CC79A7"
GRID = "rgba(128,128,128,0.2)"
HEAT = [
    [0, "rgba(213,94,0,1)"],
    [0.499, "rgba(213,94,0,0)"],
    [0.5, "rgba(0,114,178,0)"],
    [1, "rgba(0,114,178,1)"],
]
"""From −1 to 1. It is clear at 0, and so suits a page of any colour."""
CONFIG = {"displaylogo": False, "showSendToCloud": False, "responsive": True}

# Okabe and Ito's colours and two of Paul Tol's. Each of the rest is the one furthest from those
# before it, to typical and to colour-blind eyes alike, that shows on both white and black.
_COLOURS = (
    *(BLUE, ORANGE, GREEN, "#CC79A7", "#56B4E9", RED, "#999933", "#882255"),
    *("#9900FF", "#445522", "#99CC88", "#5533BB", "#EEBBCC", "#8877FF", "#EE0055", "#CCCC66"),
    *("#773377", "#CC00AA", "#AA0022", "#AA4400", "#99CCEE", "#336644", "#8899FF", "#995588"),
    *("#BBCCAA", "#55DD33", "#8844EE", "#FF3377", "#CC9966", "#FF33CC", "#EE99CC", "#667744"),
    *("#AA44DD", "#99AA99", "#2200FF", "#6611CC", "#3399CC", "#997733", "#557766", "#BBAA55"),
)
_SYMBOLS = ("circle", "diamond", "square", "triangle-up", "cross", "x", "triangle-down")
DISTINCT = 8
"""So many classes are told apart by colour at a glance."""


def colour(index: int) -> str:
    """The colour of a class or a series, the same in every chart; grey for −1, unlabelled."""
    return GREY if index < 0 else _COLOURS[index % len(_COLOURS)]


def symbol(index: int) -> str:
    """Past the first few colours, shape tells classes apart as well."""
    return _SYMBOLS[max(index, 0) // DISTINCT % len(_SYMBOLS)]


def plain(text: str) -> str:
    """A user's text such that Plotly shows it, rather than reading it as markup or TeX."""
    return html.escape(text, quote=False).replace("$", "&#36;")


def shortened(text: str, longest: int) -> str:
    """``plain``, for where there is little room."""
    return plain(text if len(text) <= longest else f"{text[: longest - 1]}…")


def figure(data: list[dict[str, Any]], height: int, tools: bool = True, **layout: Any) -> Figure:
    """Without ``tools`` it has no buttons for zooming and panning."""
    defaults = {
        "height": height,
        "margin": {"l": 55, "r": 10, "t": 30, "b": 45},
        "paper_bgcolor": "rgba(0,0,0,0)",
        "plot_bgcolor": "rgba(0,0,0,0)",
        "font": {"size": 12, "family": "Source Sans, system-ui, sans-serif"},
        "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"},
        "modebar": {"bgcolor": "rgba(0,0,0,0)", "color": GREY, "activecolor": BLUE},
        "hovermode": "closest",
        # Left to Plotly, a label takes its series' colour, and cuts a name at 15 characters.
        "hoverlabel": {"bgcolor": "white", "font": {"color": "#222"}, "namelength": -1},
        "uirevision": "kept",  # Zoom and hidden series outlive a redraw.
    }
    config = {} if tools else {"config": {"displayModeBar": False}}
    return {"data": data, "layout": defaults | layout, **config}


def axis(title: str = "", **options: Any) -> dict[str, Any]:
    title_options = {"text": title, "standoff": 6}
    return {"title": title_options, "gridcolor": GRID, "zeroline": False, **options}


def line(
    name: str, x: Any, y: Any, colour: str, dash: str = "solid", **options: Any
) -> dict[str, Any]:
    stroke = {"color": colour, "dash": dash, "width": 2}
    points = {"x": np.asarray(x), "y": np.asarray(y, dtype=float)}
    return {"type": "scatter", "mode": "lines", "name": name, "line": stroke} | points | options


def band(x: Any, low: Any, high: Any, colour: str, **options: Any) -> dict[str, Any]:
    """The area between two curves, to lie under a line."""
    outline = line("", [*x, *x[::-1]], [*high, *low[::-1]], colour, **options)
    look = {"fill": "toself", "fillcolor": colour, "opacity": 0.15, "line": {"width": 0}}
    return outline | look | {"showlegend": False, "hoverinfo": "skip"} | columns({})


def star(name: str, x: Any, y: Any, **options: Any) -> dict[str, Any]:
    marker = {"symbol": "star", "size": 14, "color": RED}
    return line(name, x, y, RED, mode="markers", marker=marker, **options)


def columns(sources: dict[str, Any]) -> dict[str, Any]:
    """Add this to a trace whose CSV is not just its name and its two axes; ``{}`` leaves it out.

    A column's source names an attribute of the trace, or is a list that is stretched over its
    points. In a heatmap a list follows the rows, and ``{"across": list}`` the columns.
    """
    return {"meta": {"columns": sources}}


def layer_axis(count: int, ringed: bool, **options: Any) -> dict[str, Any]:
    """Whole numbers, at most nine. ``ringed`` says that ``layer_dots`` has marked an output."""
    return axis("layer (○ output)" if ringed else "layer", dtick=math.ceil(count / 9), **options)


def layer_dots(logits: Any) -> dict[str, Any]:
    """Add this to a line over layers. Logits get a ring, as they do not compare with the rest."""
    marker = {"size": np.where(logits, 9, 5), "symbol": np.where(logits, "circle-open", "circle")}
    return {"mode": "lines+markers", "marker": marker}


def doubling_axis(title: str, values: Any, **options: Any) -> dict[str, Any]:
    """Depths or hops at even distances, since they are usually chosen by doubling."""
    order = [str(value) for value in sorted(set(values))]
    span = [-0.3, len(order) - 0.7]
    return axis(title, type="category", categoryarray=order, range=span, **options)


def to_json(figure: Figure) -> str:
    """JSON for plotly.js that is safe inside a ``<script>``; long arrays go as float32 bytes."""

    def encode(array: Any) -> Any:
        if array.dtype.kind != "f":
            return array.tolist()
        if array.size < 500:
            return np.ma.masked_invalid(array).tolist()
        packed = base64.b64encode(array.astype("<f4").tobytes()).decode()
        return {"dtype": "f4", "bdata": packed, "shape": ",".join(map(str, array.shape))}

    return json.dumps(figure, default=encode, allow_nan=False).replace("<", "\\u003c")


def for_notebook(figure: Figure, **layout: Any) -> Any:
    """As Plotly's own ``Figure``, on white."""
    from plotly import graph_objects

    # Importing Streamlit makes a template of near-black placeholders the default.
    white = {"template": "none", "paper_bgcolor": "white", "plot_bgcolor": "white"}
    return graph_objects.Figure(figure).update_layout(**white, **layout)
