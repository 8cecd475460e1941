"""The forecast, which needs no training and so starts unasked."""

from functools import partial

import streamlit as st

from gcn_core.dashboard.runtime import panel
from gcn_core.dashboard.runtime.charts import chart, once
from gcn_core.dashboard.runtime.display import literal
from gcn_core.dashboard.runtime.jobs import Work
from gcn_core.dashboard.runtime.session import Session
from gcn_core.experiments.diagnosis.forecast import FORECAST_SETTINGS, Forecast, forecast
from gcn_core.plots import scores


def show(session: Session) -> None:
    st.subheader("Forecast: what propagation alone does to this graph", anchor=False)
    key = (session.loaded.key, *(getattr(session.config, name) for name in FORECAST_SETTINGS))
    start = partial(forecast, session.graph, session.config)
    panel.follow(session.jobs, Work("forecast", key, start, "forecast"), _draw)


def _draw(found: Forecast) -> None:
    if found.done:
        st.markdown(f"**{literal(found.sentence)}**" if found.done == found.total else "")
        chart("forecast", once("forecast", scores.forecast, found))
        st.caption(literal(scores.forecast_caption(found)))
