"""The main download: the predictions of a model that has learnt from everything."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import streamlit as st

from gcn_core.dashboard.hosting import kept_runs
from gcn_core.dashboard.runtime import panel
from gcn_core.dashboard.runtime.caches import Key
from gcn_core.dashboard.runtime.display import literal, message
from gcn_core.dashboard.runtime.jobs import Work
from gcn_core.dashboard.runtime.session import Session
from gcn_core.dashboard.runtime.widgets import download, download_table
from gcn_core.training.final import Final
from gcn_core.training.run import Run
from gcn_core.values.progress import Progress

COVERAGES = (None, 0.8, 0.9, 0.95)


def show(session: Session, key: Key, start: Callable[[], Iterator[Run | Progress]]) -> Run | None:
    """The run with its final model, once that is made."""
    work = Work("final", key, start, "final model")
    if session.jobs.get(work) is None:
        st.caption("The scores needed some data held out. The final model learns from all of it.")
    job = panel.follow(session.jobs, work, button="Make the final model", patience=0.5)
    run = job.result if job else None
    return downloads(run, run.refitted) if isinstance(run, Run) and run.refitted else None


def downloads(run: Run, final: Final) -> Run:
    """Returns the run with the coverage that the user has chosen."""
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if "pairs" not in run.task.offers:
            coverage = st.selectbox(
                "Add a set or range that holds the truth",
                COVERAGES,
                COVERAGES.index(final.coverage) if final.coverage in COVERAGES else 0,
                lambda share: f"{share:.0%} of the time" if share else "No set or range",
                width=260,
            )
            run = replace(run, refitted=(final := replace(final, coverage=coverage)))
        download_table("Final predictions", run.predictions, "final.csv", type="primary")
        download(
            "Final model", partial(kept_runs.contents, run), kept_runs.file_name(run, "-final")
        )
    st.caption(literal(final.describe()))
    for warning in final.warnings():
        st.warning(message(warning))
    return run
