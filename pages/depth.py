"""Sweep depth over several seeds."""

import streamlit as st

from gcn_core.dashboard import shell
from gcn_core.dashboard.runtime.display import literal
from gcn_core.dashboard.views.depth import sweep
from gcn_core.dashboard.views.sidebar import graphs, settings

session = shell.enter()
graphs.show(session)
settings.show(session, depth=False)
st.header(literal(f"Which depth suits {session.graph.name}?"), anchor=False)
if session.has_depth:
    sweep.show(session)
else:
    st.info(f"The {session.model.title} has no depth. Choose another model in the sidebar.")
