"""Find the best model and its depth."""

import streamlit as st

from gcn_core.dashboard import shell
from gcn_core.dashboard.runtime.display import literal
from gcn_core.dashboard.views.search import standings
from gcn_core.dashboard.views.sidebar import graphs, settings
from gcn_core.settings.presets import SEARCH_SETTINGS

session = shell.enter()
graphs.show(session)
settings.show_only(session, SEARCH_SETTINGS)
st.header(literal(f"Which model suits {session.graph.name}?"), anchor=False)
standings.show(session)
