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
    file = st.file_uploader(
        "A saved run (.gcnrun), or a trace of your own model (.npz) from `gcn_core.probe`"
    )
    if file is None:
        return
    if not file.name.lower().endswith(".npz"):
        open_on_train(session, file)
        return

    def opened() -> Trace:
        allowance.check_archive(file, "trace")
        file.seek(0)
        return open_trace(file)

    work = Work("trace", (file.file_id,), partial(still, opened, True), "trace")
    pictures = layers.Pictures.of(session, work, every=True)

    def draw() -> None:
        panel.status(session.jobs, work, pictures.linear)
        if trace := pictures.trace:
            layers.sentence(trace)
            layers.picture("panels", pictures)
            layers.similarity(trace)
            layers.measures(trace)

    panel.poll(draw, pictures.linear, pictures.umap)
