"""Related tables as a diagram: a box for each kind of node, and a line for each key."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any

import networkx as nx

from gcn_core.experiments.relations import Gain
from gcn_core.plots import style
from gcn_core.tasks.metrics import metric_named
from gcn_core.values.graph import Graph
from gcn_core.values.schema import Key

_COLOURS = {"helps": style.GREEN, "hurts": style.RED}
_LONGEST = 18


def written_gain(gain: Gain, metric: str) -> str:
    """With two standard errors, as every other gap is."""
    return metric_named(metric).write_lead(gain.gain, 2 * gain.error)


def diagram(
    graph: Graph, gains: Sequence[Gain], metric: str, skipped: Collection[str]
) -> style.Figure:
    """The labelled kind is on the left. A line's colour says whether its relation helps."""
    places, by_name = _places(graph), {gain.name: gain for gain in gains}
    bundles: dict[frozenset[str], list[Key]] = defaultdict(list)
    for key in graph.schema.keys:
        bundles[frozenset((key.source, key.target))].append(key)
    lines, notes = [], []
    for keys in bundles.values():
        (x0, y0), (x1, y1) = places[keys[0].source], places[keys[0].target]
        for k, key in enumerate(keys):
            gain, off = by_name.get(key.name), key.name in skipped
            colour = _COLOURS.get(gain.verdict if gain and not off else "", style.GREY)
            middle = (x0 + x1) / 2, (y0 + y1) / 2 + 0.6 * (k - (len(keys) - 1) / 2)
            if key.source == key.target:  # A loop must stand clear of its box.
                middle = middle[0] + 0.1, middle[1] + 0.6
            xs, ys = zip(places[key.source], middle, places[key.target], strict=True)
            dash = "dot" if off else "solid"
            lines.append(style.line(style.plain(key.name), xs, ys, colour, dash, hoverinfo="name"))
            worth = "left out" if off else written_gain(gain, metric) if gain else ""
            notes.append(
                _box(*middle, f"{style.shortened(key.name, _LONGEST)}<br>{worth}", colour, size=11)
            )
    for kind in graph.kinds:
        what = "rows" if kind.listed else "values"
        text = f"<b>{style.shortened(kind.name, _LONGEST)}</b><br>{kind.size:,} {what}"
        colour = style.BLUE if kind is graph.kinds[0] else "#555555"
        notes.append(_box(*places[kind.name], text, colour, size=12, filled=True))
    xs, ys = zip(*((note["x"], note["y"]) for note in notes), strict=True)
    hidden = {"visible": False, "fixedrange": True}
    return style.figure(
        lines,
        int(90 * (max(ys) - min(ys)) + 110),
        margin={"l": 60, "r": 60, "t": 0, "b": 0},
        showlegend=False,
        annotations=notes,
        xaxis=hidden | {"range": [min(xs), max(xs)]},
        yaxis=hidden | {"range": [max(ys) + 0.6, min(ys) - 0.6]},
    )


def _places(graph: Graph) -> dict[str, tuple[float, float]]:
    """In columns by their distance from the labelled kind."""
    joined = nx.Graph((key.source, key.target) for key in graph.schema.keys)
    return {
        kind: (distance, 1.2 * (k - (len(column) - 1) / 2))
        for distance, column in enumerate(nx.bfs_layers(joined, [graph.kinds[0].name]))
        for k, kind in enumerate(column)
    }


def _box(
    x: float, y: float, text: str, colour: str, size: int, filled: bool = False
) -> dict[str, Any]:
    """It has a ground of its own, and so reads on a page of any colour."""
    return {
        "x": x,
        "y": y,
        "text": text.removesuffix("<br>"),
        "showarrow": False,
        "font": {"size": size, "color": "white" if filled else "#222222"},
        "bgcolor": colour if filled else "white",
        "bordercolor": colour,
        "borderpad": 5 if filled else 2,
    }
