"""Scores against epochs, depth and hops."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from gcn_core.experiments.diagnosis.forecast import Forecast
from gcn_core.experiments.sweep.result import BASELINE, Sweep
from gcn_core.plots import style
from gcn_core.plots.cosine import cosine_lines
from gcn_core.plots.smoothing import measure_axis, series
from gcn_core.plots.tables import HEADINGS
from gcn_core.tasks.metrics import metric_named
from gcn_core.training.run import Run
from gcn_core.trials.rivals import TITLES

MOST_EPOCHS = 2000
_PARTS = {"train": ("training", style.BLUE), "val": ("validation", style.ORANGE)}


def drawn_epochs(run: Run) -> pd.DataFrame:
    """The history, thinned out evenly if it is very long."""
    return run.history.iloc[:: 1 + len(run.epochs) // MOST_EPOCHS]


def loss_axis(title: str, *runs: Run) -> dict[str, Any]:
    wild = any(run.history["train_loss"].max() > 100 for run in runs)
    return style.axis(title, type="log" if wild else "linear", rangemode="tozero")


def curves(run: Run, baseline: float | None = None) -> style.Figure:
    """Loss and score by epoch. ``baseline`` is the graphless model's, on validation data."""
    history = drawn_epochs(run)
    data = []
    for part, (name, colour) in _PARTS.items():
        loss, score = (
            style.line(name, history.index, history[f"{part}_{what}"], colour, legendgroup=name)
            for what in ("loss", "score")
        )
        data += [loss, score | {"xaxis": "x2", "yaxis": "y2", "showlegend": False}]
    span = [0, max(len(run.epochs) if run.config.patience else run.config.epochs, 1)]
    if baseline is not None and run.setup.epoch_metric == run.task.metric:
        name = f"{TITLES[run.task.baseline]}, validation"
        data.append(_level(name, span, baseline, xaxis="x2", yaxis="y2"))
    best = [run.epochs[run.epoch].val_score]
    data.append(style.star("best epoch", [run.epoch], best, xaxis="x2", yaxis="y2"))
    scale: dict[str, Any] = {"rangemode": "tozero"} if run.graph.users else {"range": [0, 1.04]}
    return style.figure(
        data,
        230,
        xaxis=style.axis("epoch", domain=[0, 0.46], range=span),
        yaxis=loss_axis("loss", run),
        xaxis2=style.axis("epoch", domain=[0.55, 1], range=span, anchor="y2"),
        yaxis2=score_axis(run.setup.epoch_metric, anchor="x2", **scale),
    )


def tried(
    lines: Mapping[str, Mapping[int, float]],
    now: int,
    metric: str,
    baseline: tuple[str, float] | None,
    height: int,
) -> style.Figure:
    """Validation scores by depth, for each recipe. The first has a large dot at ``now``."""
    # One step a doubling, as on a logarithmic axis, but with a place for depth 0.
    ticks = [1, 2, 4, 8, 16, 32, 64]
    if any(0 in line for line in lines.values()):
        ticks.insert(0, 0)

    def place(depths: Any) -> Any:
        return np.log2(np.maximum(depths, 0.5))

    table = {"recipe": "name", "depth": "text", f"validation {metric_named(metric).title}": "y"}
    data = []
    for number, (name, scores) in enumerate(lines.items()):
        depths = sorted(scores)
        current = np.array([not number and depth == now for depth in depths], bool)
        marker = {"size": np.where(current, 13, 7), "opacity": 1, "line": {"width": 0}}
        look = {"mode": "lines+markers", "marker": marker, "text": depths, **style.columns(table)}
        look["hovertemplate"] = "depth %{text}: %{y}"
        y = [scores[depth] for depth in depths]
        data.append(style.line(style.plain(name), place(depths), y, style.colour(number)) | look)
    if baseline:
        name, level = baseline
        data.append(_level(name, place([ticks[0], ticks[-1]]), level, **style.columns({})))
    span = [place(ticks[0]) - 0.3, place(ticks[-1]) + 0.3]
    # Without a score Plotly would show −1 to 4, and under one revision it would keep that range.
    fixed = {} if baseline or any(lines.values()) else {"range": [0, 1], "uirevision": "empty"}
    return style.figure(
        data,
        height,
        showlegend=True,
        margin={"l": 55, "r": 5, "t": 10, "b": 52},
        xaxis=style.axis("depth", tickvals=place(ticks), ticktext=ticks, range=span),
        yaxis=score_axis(metric, "val", **fixed),
    )


def depth(sweep: Sweep, part: str = "test", measure: str = "mean_cosine") -> style.Figure:
    """Score against depth, with one standard deviation over runs, and a ``measure`` below."""
    depths = [cell.config.depth for cell in sweep.cells if cell.name != BASELINE]
    data = []
    for name, colour, rows in series(sweep):
        x = rows["depth"].astype(str).tolist()
        shared = {"mode": "lines+markers", "legendgroup": name}
        spread = {"array": rows[f"{part}_std"].to_numpy(float), "thickness": 1, "color": colour}
        data += [
            style.line(name, x, rows[part], colour, error_y=spread, **shared),
            style.line(name, x, rows[measure], colour, yaxis="y2", showlegend=False, **shared),
        ]
    if len(sweep.baseline):
        x = [str(depth) for depth in sorted(set(depths))]
        data.append(_level(sweep.baseline_title, x, sweep.baseline[part].mean()))
    if best := sweep.best:
        data.append(style.star("best on validation", [str(best["depth"])], [best[part]]))
    score = score_axis(sweep.metric, part)
    return _score_above(data, "depth", depths, score, measure_axis(measure))


def depth_caption(sweep: Sweep) -> str:
    return (
        f"Bars are one standard deviation over {sweep.repeats}. The dashed line does without the "
        "graph. The lower chart measures the layer before the output."
    )


def forecast(found: Forecast) -> style.Figure:
    """Each probe's score by hop, and below it how far nodes see and how alike they are."""
    hops, metric = found.hops, found.metric
    x = hops["hop"].astype(str).tolist()
    data = []
    for name, rows, colour in (
        ("linear probe", hops, style.GREEN),
        ("trees", found.trees, style.PURPLE),
    ):
        at, val, margin = rows["hop"].astype(str).tolist(), rows["val"], rows["margin"]
        band = style.band(at, list(val - margin), list((val + margin).clip(upper=1)), colour)
        data += [band, style.line(name, at, val, colour, mode="lines+markers")]
    advised = found.trees if found.by_trees else hops
    best = advised[advised["hop"] == found.best_depth]
    data += [
        style.star("recommended", best["hop"].astype(str).tolist(), best["val"]),
        *cosine_lines(x, hops, found.banded, yaxis="y2"),
        style.line(
            "share of nodes reached", x, hops["receptive_field"], style.RED, "dot", yaxis="y2"
        ),
    ]
    score = score_axis(metric, "val")
    lower = style.axis("cosine, or share", autorangeoptions={"include": [0, 1]})
    return _score_above(data, "hops", hops["hop"], score, lower)


def forecast_caption(found: Forecast) -> str:
    return (
        "Bands show the noise: two standard errors over the validation nodes. "
        f"{found.shape} {' '.join(found.notes)}"
    )


def _score_above(
    data: list[dict[str, Any]], x_title: str, x: Any, score: dict[str, Any], lower: dict[str, Any]
) -> style.Figure:
    return style.figure(
        data,
        500,
        xaxis=style.doubling_axis(x_title, x, anchor="y2"),
        yaxis=score | {"domain": [0.42, 1]},
        yaxis2=lower | {"domain": [0, 0.35]},
        hovermode="x",
    )


def score_axis(name: str, part: str = "", **options: Any) -> dict[str, Any]:
    """An axis for the metric of this name, on one ``part`` of the split or on several."""
    metric = metric_named(name)
    title = f"{HEADINGS.get(part, part)} {metric.title}".strip()
    percent = {"tickformat": ".1~%", "hoverformat": ".1%"} if metric.share else {}
    return style.axis(title, **percent | options)


def _level(name: str, x: Any, score: float, **options: Any) -> dict[str, Any]:
    return style.line(name, x, np.full(len(x), score), style.GREY, "dash", **options)
