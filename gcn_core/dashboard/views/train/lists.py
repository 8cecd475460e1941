"""The lists of a finished run: missing links or facts, and what one node or user gets."""

from collections.abc import Callable, Iterator

import pandas as pd
import streamlit as st

from gcn_core.dashboard.runtime import panel
from gcn_core.dashboard.runtime.display import literal
from gcn_core.dashboard.runtime.jobs import Work
from gcn_core.dashboard.runtime.session import Session
from gcn_core.dashboard.runtime.training import model_work
from gcn_core.dashboard.runtime.upload import rewound
from gcn_core.dashboard.runtime.widgets import download_table
from gcn_core.tasks.pairs.recommend import RecommendTask
from gcn_core.training.explaining.of_run import reasons_of
from gcn_core.training.loop import finish
from gcn_core.training.run import Run

SHOWN, HEIGHT = 50, 390
_ASKED = {
    "link": "Score your own pairs: a table of two ids a row",
    "triple": "Ask your own questions: a table of a head and a relation a row",
    "recommend": "Lists for other users: a table of a user and an item a row",
}


def show(session: Session, run: Run) -> None:
    if isinstance(run.task, RecommendTask):
        _users(session, run, run.task)
    else:
        ids = run.graph.ids
        name = st.text_input("Only for", placeholder=f"An id, such as {ids[0]}", width=260).strip()
        if not name:
            st.caption(
                "The likeliest that the graph lacks. The Predictions download has a thousand."
            )
        if not name or _knows(ids, name):
            _list(session, run, name or None)
    if file := st.file_uploader(_ASKED[run.config.task], key="pairs"):

        def scored() -> Iterator[pd.DataFrame]:
            yield run.predict(run.read(**rewound({"edges": file})))

        _follow(session, "pairs", file.file_id, scored, _own_pairs)


def _users(session: Session, run: Run, task: RecommendTask) -> None:
    users, items = run.graph.ids[: run.graph.users], run.graph.ids[run.graph.users :]
    best = st.container()
    history, similar = st.columns(2)
    with best:
        user = st.text_input("User", users[0], width=260).strip()
        if _knows(users, user):
            st.caption("Recommended to this user, of the items that they do not have yet")
            _list(session, run, user)
            history.space(12)
            history.caption("What this user has")
            history.dataframe(task.history(users.get_loc(user)), hide_index=True, height=HEIGHT)
    with similar:
        if _knows(items, item := st.text_input("Items like", items[0]).strip()):
            alike = task.similar(run.output, items.get_loc(item))
            st.dataframe(alike, hide_index=True, height=HEIGHT)


def _knows(ids: pd.Index, name: str) -> bool:
    if name not in ids:
        st.warning(literal(f"There is no such id. They look like {', '.join(ids[:3])}."))
    return name in ids


def _list(session: Session, run: Run, id: str | None) -> None:
    def listed() -> Iterator[pd.DataFrame]:
        table = run.predictions(top=None if id else SHOWN, id=id)
        yield finish(reasons_of(run).beside(table)).table if "reasons" in run.task.offers else table

    def draw(table: pd.DataFrame) -> None:
        st.dataframe(table.drop(columns="user", errors="ignore"), hide_index=True, height=HEIGHT)

    _follow(session, "list", id, listed, draw)


def _own_pairs(table: pd.DataFrame) -> None:
    download_table("These answers", table.copy, "answers.csv")
    st.dataframe(table.head(1000), hide_index=True, height=HEIGHT)


def _follow(
    session: Session,
    name: str,
    key: str | None,
    start: Callable[[], Iterator[pd.DataFrame]],
    draw: Callable[[pd.DataFrame], None],
) -> None:
    work = Work(name, (model_work(session).key, key), start, "list")
    panel.follow(session.jobs, work, draw, patience=0.5)
