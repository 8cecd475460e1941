"""Two runs in one figure or table."""

from collections.abc import Mapping
from dataclasses import asdict

import pandas as pd

from gcn_core.plots import style
from gcn_core.plots.scores import drawn_epochs, loss_axis
from gcn_core.settings.config import SETTINGS, applies
from gcn_core.tasks.metrics import metric_named
from gcn_core.training.run import Run

_PARTS = {"test": "test", "val": "validation", "train": "training"}
_COLOURS = (style.BLUE, style.ORANGE)


def scores(runs: Mapping[str, Run]) -> pd.DataFrame:
    """A column for each run, with every test score and the selecting score of the other parts."""

    def column(run: Run) -> dict[str, float]:
        wanted = [("test", metric) for metric in run.task.metrics]
        wanted += [("val", run.task.metric), ("train", run.task.metric)]
        return {f"{_PARTS[part]} {metric_named(m).title}": run.score(part, m) for part, m in wanted}

    return pd.DataFrame({name: column(run) for name, run in runs.items()}).rename_axis("score")


def differences(runs: Mapping[str, Run]) -> pd.DataFrame:
    """The settings that differ, as text; a dash where one has no effect."""

    def column(run: Run) -> list[str]:
        values = asdict(run.config)
        return [str(value) if applies(name, values) else "–" for name, value in values.items()]

    table = pd.DataFrame({name: column(run) for name, run in runs.items()}, list(SETTINGS))
    return table[table.nunique(axis=1) > 1].rename_axis("setting")


def curves(runs: Mapping[str, Run]) -> style.Figure:
    """Training loss and validation score by epoch, and mean cosine by layer."""
    data = []
    for (title, run), colour in zip(runs.items(), _COLOURS, strict=True):
        name, layers = style.plain(title), run.trace.layers
        history = drawn_epochs(run)
        look = style.layer_dots(layers["kind"] == "logits")
        lines = (
            style.line(name, history.index, history["train_loss"], colour),
            style.line(name, history.index, history["val_score"], colour, xaxis="x2", yaxis="y2"),
            style.line(name, layers["layer"], layers["mean_cosine"], colour, xaxis="x3", yaxis="y3")
            | look,
        )
        data += [line | {"legendgroup": name, "showlegend": not k} for k, line in enumerate(lines)]
    metrics = " or ".join(dict.fromkeys(run.task.selector.title for run in runs.values()))
    percent = ".0%" if all(run.task.selector.share for run in runs.values()) else ""
    deepest = max(len(run.trace.layers) for run in runs.values())
    return style.figure(
        data,
        280,
        xaxis=style.axis("epoch", domain=[0, 0.28]),
        yaxis=loss_axis("training loss", *runs.values()),
        xaxis2=style.axis("epoch", domain=[0.36, 0.64], anchor="y2"),
        yaxis2=style.axis(
            f"validation {metrics}", anchor="x2", tickformat=percent, rangemode="tozero"
        ),
        xaxis3=style.layer_axis(deepest, ringed=True, domain=[0.72, 1], anchor="y3"),
        yaxis3=style.axis("mean cosine", anchor="x3", autorangeoptions={"include": [0, 1]}),
        uirevision=str(list(runs)),
    )
