"""The results that are particular to a task: labels, missing links, or a user's list."""

import pandas as pd
import streamlit as st

from gcn_core.dashboard.runtime import panel
from gcn_core.dashboard.runtime.charts import chart
from gcn_core.dashboard.runtime.display import literal, message, score_table
from gcn_core.dashboard.runtime.jobs import Work
from gcn_core.dashboard.runtime.session import Session
from gcn_core.dashboard.runtime.training import model_work
from gcn_core.dashboard.runtime.widgets import download_table
from gcn_core.dashboard.views.train.ranked import against_truth
from gcn_core.plots import overview
from gcn_core.system.errors import InputError
from gcn_core.tasks.labels import LabelTask
from gcn_core.tasks.metrics import per_class
from gcn_core.tasks.recommend import RecommendTask
from gcn_core.tasks.tags import Tags
from gcn_core.training.new_data import read_like
from gcn_core.training.run import Run

_TABS = {"link": "Links", "recommend": "Look up"}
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
    elif isinstance(run.task, RecommendTask):
        _look_up(run, run.task)
    else:
        _links(session, run)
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


def _look_up(run: Run, task: RecommendTask) -> None:
    graph = run.graph
    history, best, similar = st.columns(3)
    with history:
        user = _find("User", graph.ids[: graph.users])
        if user is not None:
            st.dataframe(task.history(user), hide_index=True, height=300)
    if user is not None:
        with best:
            st.space(12)
            st.caption("Recommended to this user, of the items that they do not have yet")
            table = task.predictions(run.output, users=pd.Index([user]).to_numpy())
            st.dataframe(table.drop(columns="user"), hide_index=True, height=300)
    with similar:
        item = _find("Items like", graph.ids[graph.users :])
        if item is not None:
            st.dataframe(task.similar(run.output, item), hide_index=True, height=300)


def _find(label: str, ids: pd.Index) -> int | None:
    name = st.text_input(label, ids[0]).strip()
    if name in ids:
        return int(ids.get_indexer([name])[0])
    st.warning(literal(f"The log has no such id. Its ids look like {', '.join(ids[:3])}."))
    return None


def _links(session: Session, run: Run) -> None:
    left, right = st.columns(2)
    with left:
        st.caption("The likeliest missing links. The Predictions download has a thousand.")
        key = model_work(session).key
        work = Work("links", key, lambda: [run.predictions(top=50)], "link search")
        panel.follow(session.jobs, work, lambda top: st.dataframe(top, hide_index=True, height=300))
    with right:
        if file := st.file_uploader("Score your own pairs: a table of two ids a row", key="pairs"):
            try:
                table = run.predict(read_like(run.task, edges=file))
            except InputError as error:
                st.error(message(str(error)))
                return
            download_table("Scored pairs", table.copy, "pairs.csv")
            st.dataframe(table.head(1000), hide_index=True, height=200)
