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
from gcn_core.settings.config import Config


def show(session: Session) -> None:
    st.subheader("Forecast: what propagation alone does to this graph", anchor=False)
    panel.follow(session.jobs, forecast_work(session, session.config), _draw)


def forecast_work(session: Session, config: Config) -> Work[Forecast]:
    key = (session.loaded.key, *(getattr(config, name) for name in FORECAST_SETTINGS))
    return Work("forecast", key, partial(forecast, session.graph, config), "forecast")


def _draw(found: Forecast) -> None:
    if found.done:
        st.markdown(f"**{literal(found.sentence)}**" if found.done == found.total else "")
        chart("forecast", once("forecast", scores.forecast, found))
        st.caption(literal(scores.forecast_caption(found)))
