"""The sweep: its estimate, its chart as it fills in, and what follows from it."""

from functools import partial
from typing import cast

import streamlit as st

from gcn_core.dashboard.hosting import allowance, server
from gcn_core.dashboard.runtime import navigation, panel
from gcn_core.dashboard.runtime.charts import chart, once
from gcn_core.dashboard.runtime.display import duration, literal, message, score_table
from gcn_core.dashboard.runtime.jobs import Work
from gcn_core.dashboard.runtime.session import Session
from gcn_core.dashboard.runtime.widgets import download, download_table
from gcn_core.dashboard.views import layers
from gcn_core.dashboard.views.depth import plan
from gcn_core.experiments.sweep.grid import estimate, run_sweep
from gcn_core.experiments.sweep.result import BASELINE, Sweep
from gcn_core.measures.smoothness import SMOOTHNESS
from gcn_core.plots import scores, tables
from gcn_core.system.errors import InputError
from gcn_core.system.words import count_of


def show(session: Session) -> None:
    try:
        (cells, command), store = plan.choose(session), session.store
        allowance.check_sweep(session.graph, cells)
    except InputError as error:
        st.error(message(str(error)))
        return
    jobs, arguments = session.jobs, (session.graph, cells, store, server.workers())
    key = (session.loaded.key, tuple(cells), command)
    work = Work("sweep", key, partial(run_sweep, *arguments), "sweep", "results", resumes=True)
    guess = Work("estimate", key, lambda: [estimate(*arguments)], "estimate", keep=None)
    if not jobs.get(work) and all(store.get(session.graph, cell) for cell in cells):
        jobs.ensure(work)  # There is nothing to train, as after a restart of the server.

    if job := panel.follow(jobs, work, partial(_chart, session), "Run the sweep"):
        jobs.drop("estimate")
        if job.latest and not job.running:
            _outcome(session, job.latest, command)
    else:
        panel.follow(jobs, guess, _estimate, patience=0.3)
        _earlier(session)


def _earlier(session: Session) -> None:
    """The last finished sweep that has the current settings in it, as after taking its winner."""
    own = session.config.recipe
    for (_, _, command), job in session.earlier("sweep"):
        if result := job.result:
            variants = {cell.config for cell in result.cells if cell.name != BASELINE}
            if any(config.recipe == own for config in variants):
                st.subheader("Your last sweep that included these settings", anchor=False)
                _chart(session, result)
                _outcome(session, result, cast(str, command))
                return


def _estimate(planned: Sweep) -> None:
    st.caption(
        f"{count_of(len(planned.cells), 'run')} in about {duration(planned.estimate)}. "
        f"Finished runs are kept on disk; {planned.reused} of these are there already."
    )


def _chart(session: Session, result: Sweep) -> None:
    text = f"**{literal(result.sentence)}**" if result.sentence else ""
    if len(result.finished) == len(result.cells):
        text = f"Done: {count_of(len(result.cells), 'run')}. {text}"
    st.markdown(text)
    chart("depth_chart", once("depth_chart", scores.depth, result, "test", session.choices.measure))
    st.caption(scores.depth_caption(result))


def _outcome(session: Session, result: Sweep, command: str) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        if best := result.best:
            place = (best["variant"], best["depth"])
            found = (
                cell.config for cell in result.cells if (cell.name, cell.config.depth) == place
            )
            take = partial(session.use_settings, next(found))
            navigation.button(f"Train at depth {best['depth']}", "train", take, type="primary")
        download_table("Download CSV", lambda: result.table, "sweep.csv")
        download("LaTeX", result.to_latex, "sweep.tex")
        deepest = result.cells[-1].config.depth
        if not session.diagnosable:
            st.page_link(navigation.page("diagnose"), label="Build a report")
        else:
            deepen = partial(session.change, depth=deepest)
            navigation.button(f"Diagnose depth {deepest}", "diagnose", deepen)
        layers.measure_picker(session)
    for warning in result.warnings:
        st.warning(message(warning))
    if session.choices.tuned:
        st.caption(
            "The baseline here shares the model's settings; the one on Train was tuned apart."
        )
    score_table(tables.sweep_table(result), *SMOOTHNESS, metric=result.metric)
    st.subheader("Repeat it from the command line", anchor=False)
    st.container(key="sweep_command").code(command, "bash", wrap_lines=True)
    where = "" if session.loaded.dataset else " Run it in the folder that holds your files."
    st.caption(f"It trains every run afresh and writes the table of “Download CSV”.{where}")
