"""The results that are particular to a task: labels, or lists."""

import streamlit as st

from gcn_core.dashboard.runtime.charts import chart
from gcn_core.dashboard.runtime.display import literal, score_table
from gcn_core.dashboard.runtime.session import Session
from gcn_core.dashboard.views.train import lists
from gcn_core.dashboard.views.train.ranked import against_truth
from gcn_core.plots import overview
from gcn_core.tasks.labels import LabelTask
from gcn_core.tasks.metrics import per_class
from gcn_core.tasks.tags import Tags
from gcn_core.training.run import Run

_TABS = {"link": "Links", "triple": "Facts", "recommend": "Look up"}
_TABS |= {"classes": "Classes", "tags": "Tags", "number": "Predicted and true"}


def title(run: Run) -> str:
    return _TABS.get(run.config.task) or _TABS[run.graph.label_kind]


def show(session: Session, run: Run) -> float | None:
    """Draw it, and return the threshold that the user chose, if there is one to choose."""
    if isinstance(run.task, LabelTask) and not run.graph.outcome:
        return _classes(run, run.task)
    if isinstance(run.task, LabelTask):
        if isinstance(run.task.target, Tags):
            score_table(run.task.target.by_tag(run.tested))
        else:
            against_truth(run)
    else:
        lists.show(session, run)
    return None


def _classes(run: Run, task: LabelTask) -> float | None:
    threshold = None
    if run.threshold is not None:
        label = (
            f"Predict {task.classes[task.positive]} from this probability on. Its F1 on validation "
            f"data peaks at {run.threshold:.2f}. The choice applies to downloaded predictions too."
        )
        start = 0.5 if run.predictor.threshold is None else run.threshold
        chosen = st.slider(literal(label), 0.0, 1.0, start, 0.01)
        threshold = None if chosen == start else chosen
    counts = run.confusion(threshold)
    left, right = st.columns([3, 2])
    with left:
        chart("confusion", overview.confusion(counts))
    with right:
        score_table(per_class(counts).reset_index())
    return threshold
