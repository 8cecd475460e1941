"""The results that are particular to a task: labels, or lists."""

import streamlit as st

from gcn_core.dashboard.runtime.charts import chart
from gcn_core.dashboard.runtime.display import literal, score_table
from gcn_core.dashboard.runtime.session import Session
from gcn_core.dashboard.runtime.widgets import choice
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


def chosen_threshold(session: Session, run: Run) -> float | None:
    """The slider of two classes, and where the user has moved it, if anywhere."""
    task, chosen = run.task, session.choices.threshold
    if not isinstance(task, LabelTask) or run.graph.outcome or run.threshold is None:
        return None
    label = (
        f"Predict {task.classes[task.positive]} from this probability on. Its F1 on validation "
        f"data peaks at {run.threshold:.2f}. Your choice goes into the predictions and the saved "
        "run; a new final model finds its own."
    )
    own = 0.5 if run.predictor.threshold is None else run.threshold
    now = own if chosen is None else chosen
    st.slider(literal(label), 0.0, 1.0, now, 0.01, **choice(session, "threshold", now))
    return chosen


def show(session: Session, run: Run, threshold: float | None, in_view: bool) -> None:
    """Lists are drawn even out of view, since their boxes would forget what they were given."""
    if not isinstance(run.task, LabelTask):
        lists.show(session, run)
    elif not in_view:
        return
    elif isinstance(run.task.target, Tags):
        score_table(run.task.target.by_tag(run.tested))
    elif run.graph.outcome:
        against_truth(run)
    else:
        _classes(run, threshold)


def _classes(run: Run, threshold: float | None) -> None:
    counts = run.confusion(threshold)
    left, right = st.columns([3, 2])
    with left:
        chart("confusion", overview.confusion(counts))
    with right:
        score_table(per_class(counts).reset_index())
