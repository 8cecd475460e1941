"""Predictions against what turned out to be true."""

import numpy as np

from gcn_core.measures.projection import sample
from gcn_core.plots import style
from gcn_core.system.errors import InputError
from gcn_core.tasks.labels import LabelTask
from gcn_core.tasks.number import Number
from gcn_core.tasks.shortlist import calibration
from gcn_core.training.run import Run

DRAWN = 3000


def against_truth(run: Run, of: str | None = None) -> tuple[style.Figure, str]:
    """For a number, predicted against true; else how well probabilities hold. With a caption."""
    task = run.task
    if not (isinstance(task, LabelTask) and run.predicts and len(run.tested[1])):
        raise InputError("There are no test labels to set the predictions against.")
    if isinstance(task.target, Number):
        return _numbers(run, task, task.target)
    bins = calibration(task.target, run.tested, of)
    hover = "%{y:.0%} of %{text:,} were right, at a probability of %{x:.0%}<extra></extra>"
    points = style.line("test cases", bins["probability"], bins["right"], style.BLUE)
    points |= {"mode": "lines+markers", "text": bins["count"].to_numpy(), "hovertemplate": hover}
    points["marker"] = {"size": 5 + 3 * np.log10(bins["count"].to_numpy(float))}
    points |= style.columns({"probability": "x", "right": "y", "count": "text"})
    share = {"range": [-0.03, 1.03], "tickformat": ".0%"}
    figure = style.figure(
        [_diagonal(0, 1), points],
        300,
        showlegend=False,
        xaxis=style.axis("probability given", **share),
        yaxis=style.axis("share that was right", **share),
    )
    return figure, (
        f"Calibration on the test {task.unit}. On the dashed line, a probability of 70% comes true "
        "70% of the time. A larger dot stands for more cases."
    )


def _numbers(run: Run, task: LabelTask, target: Number) -> tuple[style.Figure, str]:
    answers, tested = run.tested
    cases = tested[sample(len(tested), DRAWN)]
    true, predicted = target.actual(cases)[:, 0], target.expected(answers[cases])[:, 0]
    dots = style.line("test cases", true, predicted, style.BLUE, mode="markers")
    dots |= {
        "marker": {"size": 5, "opacity": 0.5},
        "text": [style.plain(name) for name in task.ids(run.graph)[cases]],
        "hovertemplate": "%{text}<br>true %{x:.4g}, predicted %{y:.4g}<extra></extra>",
        **style.columns({"id": "text", "true": "x", "predicted": "y"}),
    }
    name, logs = style.plain(target.names[0]), target.shift is not None
    scale = {"type": "log" if logs else "linear"}
    placed = true[true > 0] if logs else true
    figure = style.figure(
        [_diagonal(placed.min(initial=true.max()), true.max()), dots],
        340,
        showlegend=False,
        xaxis=style.axis(f"true {name}", **scale),
        yaxis=style.axis(f"predicted {name}", **scale),
    )
    some = f"A sample of {DRAWN:,} of the" if len(cases) < len(tested) else "The"
    zeros = " Zeros have no place on these axes." if logs and not true.all() else ""
    return figure, f"{some} test {task.unit}. On the dashed line a prediction is exact.{zeros}"


def _diagonal(low: float, high: float) -> style.Figure:
    return style.line("exact", [low, high], [low, high], style.GREY, "dash", **style.columns({}))
