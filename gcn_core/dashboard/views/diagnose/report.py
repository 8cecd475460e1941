"""The report's button and its download."""

from collections.abc import Iterator
from dataclasses import replace

import streamlit as st

from gcn_core.dashboard.hosting import allowance, server
from gcn_core.dashboard.runtime import panel
from gcn_core.dashboard.runtime.jobs import Work
from gcn_core.dashboard.runtime.session import Session
from gcn_core.dashboard.runtime.training import train_baseline
from gcn_core.dashboard.runtime.widgets import download
from gcn_core.dashboard.views.diagnose.forecast import forecast_work
from gcn_core.experiments.diagnosis.diagnose import Diagnosis
from gcn_core.experiments.diagnosis.forecast import Forecast
from gcn_core.experiments.study import Study, study
from gcn_core.plots.report import report
from gcn_core.trials.rivals import baseline_config


def show(session: Session, found: Diagnosis | None) -> None:
    """A report on the diagnosed model. Its download has whatever remedies are known by then."""
    st.subheader("Report", anchor=False)
    graph, tuned = session.graph, session.choices.tuned
    config, seeds = (found.config, found.seeds) if found else (session.config, 3)
    usual = session.task.depths
    depths = [depth for depth in usual if not allowance.refusal(graph, config.but(depth=depth))]
    about = "One HTML file that opens offline: scores, layers, a depth sweep and any diagnosis."
    if len(depths) < len(usual):
        about += " Its sweep leaves out the depths that this server's limits do not allow."
    st.caption(about)

    foreseeing = forecast_work(session, config)

    def known_forecast() -> Forecast | None:
        job = session.jobs.get(foreseeing)
        return job.result if job else None

    def start() -> Iterator[Study | None]:
        baseline = baseline_config(config)
        for run in train_baseline(graph, baseline, tuned) if tuned else ():
            baseline = run.config if run else baseline
            yield None
        swept, workers = depths or [config.depth], server.workers()
        yield from study(
            graph, config, baseline, found, session.store, seeds, swept, workers, known_forecast
        )

    key = (session.loaded.key, config, seeds, tuned)
    work = Work("report", key, start, "report", "results")
    job = panel.follow(session.jobs, work, button="Build the report", look="secondary")
    if job and (done := job.result):
        page = replace(done, diagnosis=found)
        download("Download the report", lambda: report(page), "report.html", key="report_file")
