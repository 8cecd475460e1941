"""The verdict, as a picture and then in words, and the remedies that follow from it."""

from collections.abc import Hashable
from functools import partial
from typing import Any, cast

import streamlit as st

from gcn_core.dashboard.hosting import allowance, server
from gcn_core.dashboard.runtime import navigation, panel
from gcn_core.dashboard.runtime.charts import chart, once
from gcn_core.dashboard.runtime.display import literal, message, score_table
from gcn_core.dashboard.runtime.jobs import Work
from gcn_core.dashboard.runtime.session import Session
from gcn_core.dashboard.views.depth.plan import seed_count
from gcn_core.experiments.diagnosis.diagnose import Diagnosis, diagnose
from gcn_core.experiments.diagnosis.remedies import try_remedies
from gcn_core.experiments.search.loop import BUDGET
from gcn_core.plots import evidence, squeeze
from gcn_core.plots.tables import MEANINGS, VERDICTS, explain_remedies, model_name, remedy_table
from gcn_core.settings.config import Config
from gcn_core.system.words import count_of
from gcn_core.tasks.metrics import metric_named

ABOUT = (
    "The model is trained beside controls: a shallow model, an MLP, the same stack without the "
    "graph, propagation alone, trees and a modern GCN. No test label is read."
)
BUDGETS = (BUDGET, 3 * BUDGET, 10 * BUDGET)
TERMS = (
    "An **MLP** is a network that ignores the graph. **Propagation alone** averages the features "
    "over neighbours, hop by hop, with no weights. A **linear probe** is the simplest classifier, "
    "fitted to the result. **Points** are percentage points."
)


def show(session: Session) -> Diagnosis | None:
    """The finished diagnosis of the session's model."""
    about, seconds, seeds = st.columns([5, 1, 1], vertical_alignment="bottom")
    about.caption(ABOUT, help=TERMS)
    with seeds:
        count = seed_count(session)
    budget = seconds.selectbox(
        "Budget, s", BUDGETS, key="diagnosis_budget", persist_state="session"
    )
    where = session.store, server.workers()
    start = partial(diagnose, session.graph, session.config, count, budget, *where)
    work = _work(session, "diagnosis", session.config, (count, budget), start)
    if job := panel.follow(session.jobs, work, _findings, "Diagnose"):
        return job.result
    if origin := _origin(session):
        about_it = f"This model is a remedy for the {model_name(origin.config)}."
        st.info(literal(f"{about_it} It has no diagnosis of its own yet."))
    _others(session)
    return None


def remedies(session: Session, found: Diagnosis) -> Diagnosis:
    """``found``, with its remedies once all have been tried."""
    if not found.deciding:
        return found
    st.subheader("Remedies", anchor=False)
    start = partial(try_remedies, found, session.store, server.workers())
    work = _work(session, "remedies", found.config, found.summary, start)
    draw, label = partial(_remedies, session), "Try the remedies that suit this cause"
    job = panel.follow(session.jobs, work, draw, label)
    return (job and job.result) or found


def _work(
    session: Session, name: str, config: Config, how: Hashable, start: Any
) -> Work[Diagnosis]:
    title = "trial of remedies" if name == "remedies" else name
    return Work(name, (session.loaded.key, config, how), start, title, "results")


def _origin(session: Session) -> Diagnosis | None:
    """The diagnosis of another model, among whose remedies the session's model is."""
    for _, job in session.earlier("remedies"):
        tried = cast(Diagnosis, job.latest)
        if tried.config != session.config and session.config in (r.config for r in tried.remedies):
            return tried
    return None


def _others(session: Session) -> None:
    """The way back to this graph's other diagnoses."""

    def return_to(config: Config, seeds: int, budget: int) -> None:
        session.use_settings(config)
        session.choose(seeds=seeds)
        st.session_state["diagnosis_budget"] = budget

    finished = [(key, job.result) for key, job in session.earlier("diagnosis") if job.result]
    if not finished:
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption("Diagnosed before", width="content")
        for number, (key, found) in enumerate(finished[:6]):
            label = f"{model_name(found.config)}: {VERDICTS[found.verdict].lower()}"
            asked = (found.config, *cast(tuple[int, int], key[2]))
            st.button(label, key=f"earlier_{number}", on_click=return_to, args=asked)


def _findings(found: Diagnosis) -> None:
    if found.evidence.controls:
        chart("evidence", once("evidence", evidence.controls, found))
    if found.verdict:
        tell = {"healthy": st.success, "inconclusive": st.info}.get(found.verdict, st.warning)
        with st.container(key="verdict"):
            tell(f"**{VERDICTS[found.verdict]}.** {message(found.summary)}")
        st.caption(
            f"{evidence.CAPTION} A score is {metric_named(found.metric).title}, as the mean of "
            f"{count_of(found.seeds, 'seed')}. Other kinds of model have one."
        )
        st.markdown(f"{MEANINGS.get(found.verdict, '')} The evidence:")
    pictures = list(squeeze.pictures(found.squeeze))
    for number, column in enumerate(st.columns(len(pictures)) if pictures else ()):
        with column:
            chart(f"squeeze_{number}", pictures[number][0])
            st.caption(pictures[number][1])
    st.markdown("\n".join(f"- {message(finding.text)}" for finding in found.findings))


def _remedies(session: Session, tried: Diagnosis) -> None:
    if tried.advice:
        st.markdown(f"**{literal(tried.advice)}**")
    if not tried.remedies:
        return
    score_table(remedy_table(tried), metric=tried.metric)
    st.caption(explain_remedies(remedy.name for remedy in tried.remedies))
    refusals = {r.name: allowance.refusal(session.graph, r.config) for r in tried.remedies}
    with st.container(horizontal=True):
        for remedy in tried.remedies:
            if not refusals[remedy.name]:
                label, apply = f"Apply: {remedy.name}", partial(_apply, session, remedy.config)
                look = "primary" if tried.advice and remedy is tried.remedies[0] else "secondary"
                navigation.button(label, "train", apply, key=label, type=look)
    for name, refusal in refusals.items():
        if refusal:
            st.caption(literal(f"{name} cannot be applied here. {refusal}"))


def _apply(session: Session, config: Config) -> None:
    session.use_settings(config)
    session.choose(tuned=())
