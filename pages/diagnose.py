"""Find out why a model scores as it does, and what would help."""

import streamlit as st

from gcn_core.dashboard import shell
from gcn_core.dashboard.runtime.display import literal
from gcn_core.dashboard.views.diagnose import diagnosis, forecast, report
from gcn_core.dashboard.views.sidebar import graphs, settings
from gcn_core.experiments.diagnosis.readout import LABELS_ONLY
from gcn_core.plots.tables import model_name

session = shell.enter()
graphs.show(session)
settings.show(session)
subject = f"{model_name(session.config)} on {session.graph.name}"
st.header(literal(f"Diagnose the {subject}"), anchor=False)

if session.diagnosable:
    with st.container():
        if found := diagnosis.show(session):
            report.show(session, diagnosis.remedies(session, found))
    if "forecast" in session.task.offers:
        forecast.show(session)
else:
    st.info(LABELS_ONLY if session.model.layered else literal(session.model.no_layers))
    if session.has_depth:
        report.show(session, None)
