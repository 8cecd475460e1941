"""The run's score: in a sentence, beside other depths, and beside the model without the graph."""

import math

import streamlit as st

from gcn_core.dashboard.runtime.charts import chart, once
from gcn_core.dashboard.runtime.display import literal
from gcn_core.dashboard.runtime.session import Session
from gcn_core.dashboard.runtime.training import scores_by_depth
from gcn_core.plots import scores
from gcn_core.training.run import Run
from gcn_core.trials.rivals import TITLES


def outcome(run: Run) -> str:
    parts = (("test", "test"), ("val", "validation"), ("train", "training"))
    text = ", ".join(f"{name} {_written(run, run.score(part))}" for part, name in parts)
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
        tried = scores_by_depth(session), run.config.depth, run.task.metric, level, height
        figure = once("by_depth", scores.tried, *tried)
    chart("by_depth", figure)


def curves(run: Run | None, baseline: Run | None) -> None:
    level = baseline.score("val") if baseline else None
    chart("curves", once("curves", scores.curves, run, level) if run else None)


def headline(run: Run, baseline: Run | None, finished: bool) -> None:
    """The test score waits for the end, so that nobody picks an epoch by it."""
    part, title = ("test", "Test") if finished else ("val", "Validation")
    value = run.score(part) if finished else run.epochs[run.epoch].val_score
    st.metric(f"{title} {run.task.selector.title}", _written(run, value))
    if baseline:
        name, level = TITLES[run.task.baseline], _written(run, baseline.score(part))
        lacks = "neighbours" if baseline.config.edge_features else "the graph"
        st.caption(literal(f"Without {lacks} ({name}): {level}"))


def _written(run: Run, score: float) -> str:
    return "none" if math.isnan(score) else run.task.selector.write(score)
