"""The run's score: in a sentence, beside other depths, and beside the model without the graph."""

import math

import streamlit as st

from gcn_core.dashboard.runtime import depth_curves
from gcn_core.dashboard.runtime.charts import chart, once
from gcn_core.dashboard.runtime.display import literal
from gcn_core.dashboard.runtime.session import Session
from gcn_core.loading.names import distinct_names
from gcn_core.models import model_named
from gcn_core.plots import scores
from gcn_core.settings.config import Config
from gcn_core.settings.presets import shortest_settings
from gcn_core.tasks.metrics import Metric, metric_named
from gcn_core.training.run import Run
from gcn_core.trials.rivals import TITLES


def outcome(run: Run) -> str:
    parts = [("test", "test"), ("val", "validation")]
    parts += [("train", "training")] if run.task.metric in run.task.metrics_of("train") else []
    text = ", ".join(
        f"{name} {_written(run.task.selector, run.score(part))}" for part, name in parts
    )
    metric = run.task.selector.title
    if run.untrained:
        return f"The model is untrained: no epoch beat its start. The {metric} is: {text}"
    if run.earlier_folds:
        return f"Over {len(run.folds)} folds, each at its best epoch, {metric} is: {text}"
    if run.setup.model.epochs(run.config) != run.config.epochs:  # It has none to choose from.
        return f"The {metric} is: {text}"
    return f"At the best epoch, {run.epoch} of {len(run.epochs) - 1}, {metric} is: {text}"


def by_depth(session: Session, run: Run | None, baseline: Run | None, height: int) -> None:
    figure = None
    if run:
        level = (TITLES[run.task.baseline], baseline.score("val")) if baseline else None
        found = depth_curves.curves(session)
        lines = dict(zip(distinct_names(map(recipe, found)), found.values(), strict=True))
        tried = lines, run.config.depth, run.task.metric, level, height
        figure = once("by_depth", scores.tried, *tried)
    chart("by_depth", figure)


def recipe(config: Config) -> str:
    """A short name for a line of the chart."""
    changes = shortest_settings(config)
    words = [changes.pop("preset", model_named(config.model).title)]
    if norm := changes.pop("adjacency_norm", ""):
        words.append("unnormalised" if norm == "none" else norm)
    others = [f"{k} {v}" for k, v in changes.items() if k not in ("task", "model", "depth")]
    if len(others) > 1:
        others[1:] = ["…"]
    return ", ".join(words + others)


def curves(run: Run | None, baseline: Run | None) -> None:
    level = baseline.score("val") if baseline else None
    chart("curves", once("curves", scores.curves, run, level) if run else None)


def headline(run: Run, baseline: Run | None, finished: bool, replayed: int | None) -> None:
    """On validation data, like the chart beside it: this is the score to choose settings by."""
    metric, value = metric_named(run.setup.epoch_metric), run.epochs[run.epoch].val_score
    when = ""
    if replayed is not None:
        when, value = f" at epoch {replayed}", run.epochs[replayed].val_score
    elif finished:
        metric, value = run.task.selector, run.score("val")
    st.metric(f"Validation {metric.title}{when}", _written(metric, value))
    if baseline:
        name = TITLES[run.task.baseline]
        level = _written(metric, baseline.score("val", metric.name))
        lacks = "neighbours" if baseline.config.edge_features else "the graph"
        st.caption(literal(f"Without {lacks} ({name}): {level}"))


def _written(metric: Metric, score: float) -> str:
    return "none" if math.isnan(score) else metric.write(score)
