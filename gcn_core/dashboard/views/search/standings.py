"""The leaderboard as it fills in, and then the winner."""

from functools import partial

import streamlit as st

from gcn_core.dashboard.hosting import allowance, server
from gcn_core.dashboard.runtime import navigation, panel
from gcn_core.dashboard.runtime.charts import chart, once
from gcn_core.dashboard.runtime.display import duration, literal, message, score_table
from gcn_core.dashboard.runtime.jobs import Job
from gcn_core.dashboard.runtime.session import Session
from gcn_core.dashboard.runtime.training import show_run
from gcn_core.dashboard.runtime.widgets import choice, download, download_table
from gcn_core.dashboard.views import final
from gcn_core.dashboard.views.search import start
from gcn_core.experiments.search.final import final_of
from gcn_core.experiments.search.loop import Searching
from gcn_core.experiments.search.result import Search
from gcn_core.plots import families
from gcn_core.settings import serving
from gcn_core.settings.own_layer import OwnLayer

BUDGETS = (10, 30, 60, 120, 600)
ABOUT = (
    "Several kinds of model get a brief start each. The leaders then go deeper and train for "
    "longer. You can stop at any time, and keep the best so far."
)
AROUND = " Your layer {} is chosen on Train, so only it and models without the graph are tried."


def show(session: Session) -> None:
    about, time = st.columns([6, 1], vertical_alignment="bottom")
    own = isinstance(session.config.model, OwnLayer)
    about.caption(ABOUT + literal(AROUND.format(session.model.title)) if own else ABOUT)
    budget = session.choices.budget
    offered = sorted(s for s in {*BUDGETS, budget} if s <= allowance.most_seconds())
    common = choice(session, "budget", budget)
    time.selectbox("Time", offered, offered.index(budget), duration, **common)
    outcome = st.container(key="winner")
    job = panel.follow(session.jobs, start.work(session), _standings, "Search")
    if job and job.latest and job.latest.search.winner and not job.running:
        with outcome:
            _winner(session, job, job.latest.search)


def _standings(step: Searching) -> None:
    found = step.search
    if not found.winner:
        return
    chart("families", once("families", families.by_depth, found))
    st.caption(literal(f"{families.CAPTION} {found.method}"))
    score_table(found.leaderboard, metric=found.metric)


def _winner(session: Session, job: Job[Searching], found: Search) -> None:
    st.success(f"**{literal(found.sentence)}**")
    for note in found.notes:
        st.caption(message(note))
    with st.container(horizontal=True, vertical_alignment="center"):
        show = partial(show_run, session, found.best)
        navigation.button("Open the winner on Train", "train", show)
        download_table("Predictions", found.predictions, "predictions.csv")
        download("LaTeX", found.to_latex, "search.tex")
        if job.finished and not serving.shared():
            st.button("Search further", on_click=_search_further, args=(session,))
        st.popover("Command").code(found.command, "bash", wrap_lines=True)
    refit = partial(final_of, found, None, session.choices.budget, server.workers())
    final.show(session, (job.number, len(found.trials)), refit)


def _search_further(session: Session) -> None:
    session.jobs.restart(start.work(session))
