"""A diagnosis in one picture: the model among its controls, and the gap that decided."""

from typing import Any

from gcn_core.experiments.diagnosis.controls import DEEPER, MODEL, PROPAGATION, Control
from gcn_core.experiments.diagnosis.diagnose import Diagnosis
from gcn_core.plots import style
from gcn_core.plots.scores import score_axis

CAPTION = (
    "Filled dots are validation scores, with one standard deviation over seeds. Rings are the best "
    "scores on the training labels."
)


def controls(diagnosis: Diagnosis) -> style.Figure:
    """A row for each control that has been trained so far."""
    evidence, deciding = diagnosis.evidence, diagnosis.deciding
    probes = [evidence.peak, evidence.readouts[-1]] if evidence.readouts else []
    trained = (evidence.named(control.name) for control in evidence.controls)
    shown = list(dict.fromkeys([*trained, *probes, *(deciding[:2] if deciding else ())]))
    shown.sort(key=lambda control: (control.name != MODEL, control.name == PROPAGATION))
    names = [_name(control) for control in shown]
    colours = [style.BLUE if control.name == MODEL else style.GREY for control in shown]

    def dots(name: str, scores: list[float], symbol: str, **options: Any) -> dict[str, Any]:
        marker = {"color": colours, "size": 11, "symbol": symbol, "line": {"color": colours}}
        hover = f"%{{y}}: %{{x}} on {name} nodes<extra></extra>"
        points = {"x": scores, "y": names, "marker": marker, "hovertemplate": hover}
        table = style.columns({"part": "name", "control": "y", "score": "x"})
        return {"type": "scatter", "mode": "markers", "name": name} | points | table | options

    spread = {"array": [c.val_std for c in shown], "color": style.GREY, "thickness": 1.5}
    marks: dict[str, Any] = {}
    if deciding:
        higher, lower, part = deciding
        ends = [(getattr(c, part), shown.index(c)) for c in (higher, lower)]
        gap = f"{100 * (higher.train - lower.train):+.1f} points on training labels"
        marks = _gap(ends, str(higher.over(lower)) if part == "val" else gap)
    return style.figure(
        [
            dots("training", [c.train for c in shown], "circle-open"),
            dots("validation", [c.val for c in shown], "circle", error_x=spread),
        ],
        90 + 28 * len(shown),
        margin={"l": 10, "r": 20, "t": 28, "b": 42},
        showlegend=False,
        xaxis=score_axis(diagnosis.metric, range=[0, 1.03]),
        yaxis=style.axis(type="category", range=[len(shown) - 0.5, -0.5], automargin=True),
        tools=False,
        **marks,
    )


def _name(control: Control) -> str:
    name, depth = control.name, control.depth
    named = {
        MODEL: f"<b>{name}</b>",
        PROPAGATION: f"{name}, hop {depth}",
        DEEPER: f"{name} ({depth})",
    }
    return named.get(name, name)


def _gap(ends: list[tuple[float, int]], size: str) -> dict[str, Any]:
    """A band between two scores, and a line from the one control's dot to the other's."""
    (x0, y0), (x1, y1) = ends
    span = {"x0": x0, "x1": x1, "layer": "below"}
    band = {"type": "rect", "yref": "paper", "y0": 0, "y1": 1, "line": {"width": 0}}
    line = {"type": "line", "y0": y0, "y1": y1, "line": {"color": style.RED, "width": 2}}
    middle = (x0 + x1) / 2
    label = {
        "text": f"<b>The deciding gap: {size}</b>",
        "font": {"color": style.RED, "size": 13},
        "xanchor": "left" if middle < 0.25 else "right" if middle > 0.75 else "center",
        **{"x": middle, "yref": "paper", "y": 1, "yanchor": "bottom", "showarrow": False},
    }
    shade = {"fillcolor": style.RED, "opacity": 0.12}
    return {"shapes": [band | span | shade, line | span], "annotations": [label]}
