"""A run or a trace file from elsewhere."""

from functools import partial

import streamlit as st

from gcn_core.dashboard.hosting import allowance
from gcn_core.dashboard.runtime import panel
from gcn_core.dashboard.runtime.frames import still
from gcn_core.dashboard.runtime.jobs import Work
from gcn_core.dashboard.runtime.session import Session
from gcn_core.dashboard.views import layers
from gcn_core.dashboard.views.runs.kept import open_on_train
from gcn_core.values.trace import Trace, open_trace


def show(session: Session) -> None:
    st.subheader("Open a file", anchor=False)

    def arrived() -> None:
        if (file := st.session_state["run_file"]) and not _is_trace(file.name):
            open_on_train(session, file)

    about = "A saved run (.gcnrun), or a trace of your own model (.npz) from `gcn_core.probe`"
    file = st.file_uploader(about, key="run_file", on_change=arrived)
    if file is None or not _is_trace(file.name):
        return

    def opened() -> Trace:
        allowance.check_archive(file, "trace")
        file.seek(0)
        return open_trace(file)

    work = Work("trace", (file.file_id,), partial(still, opened, True), "trace")
    pictures = layers.Pictures.of(session, work)

    def draw() -> None:
        panel.status(session.jobs, work, pictures.linear)
        if trace := pictures.trace:
            layers.sentence(trace)
            layers.perform([layers.Act("", pictures.frame, None, pictures.state)], pictures.sized)
            layers.every_panel(pictures)
            layers.similarity(trace)
            layers.measures(trace)

    panel.poll(draw, pictures.linear, pictures.umap)


def _is_trace(name: str) -> bool:
    return name.lower().endswith(".npz")
