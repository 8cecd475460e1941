"""Two runs in the same figures and tables."""

from collections.abc import Mapping
from dataclasses import asdict
from functools import partial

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


def curves(runs: Mapping[str, Run]) -> dict[str, style.Figure]:
    """Training loss and validation score by epoch, and mean cosine by layer."""
    losses, validations, cosines = [], [], []
    for (title, run), colour in zip(runs.items(), _COLOURS, strict=True):
        name, layers, history = style.plain(title), run.trace.layers, drawn_epochs(run)
        dots = style.layer_dots(layers["kind"] == "logits")
        losses.append(style.line(name, history.index, history["train_loss"], colour))
        validations.append(style.line(name, history.index, history["val_score"], colour))
        cosines.append(style.line(name, layers["layer"], layers["mean_cosine"], colour) | dots)
    metrics = " or ".join(dict.fromkeys(run.task.selector.title for run in runs.values()))
    percent = ".0%" if all(run.task.selector.share for run in runs.values()) else ""
    deepest = max(len(run.trace.layers) for run in runs.values())
    figure = partial(style.figure, height=280, uirevision=str(list(runs)))
    return {
        "loss": figure(
            losses, xaxis=style.axis("epoch"), yaxis=loss_axis("training loss", *runs.values())
        ),
        "validation": figure(
            validations,
            xaxis=style.axis("epoch"),
            yaxis=style.axis(f"validation {metrics}", tickformat=percent, rangemode="tozero"),
        ),
        "cosine": figure(
            cosines,
            xaxis=style.layer_axis(deepest, ringed=True),
            yaxis=style.axis("mean cosine", autorangeoptions={"include": [0, 1]}),
        ),
    }
