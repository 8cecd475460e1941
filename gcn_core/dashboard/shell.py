"""What surrounds every page: navigation, the chart library, notices and the running work."""

from pathlib import Path

import streamlit as st

from gcn_core.dashboard.hosting import allowance, server, visitor
from gcn_core.dashboard.runtime import charts, jobs, navigation, patches
from gcn_core.dashboard.runtime.display import message
from gcn_core.dashboard.runtime.session import Session, current
from gcn_core.measures.umap_client import shared_worker
from gcn_core.settings import serving

_HERE = Path(__file__).parent
_STYLE = f"<style>{(_HERE / 'style.css').read_text('utf-8')}</style>"
_HISTORY = f"<script class='unseen'>{(_HERE / 'runtime/history.js').read_text('utf-8')}</script>"


def route() -> None:
    """Run the page that the URL names."""
    st.set_page_config("GCN Depth Lab", _HERE / "icon.svg", layout="wide")
    st.logo(_HERE / "logo.svg")
    patches.apply()
    server.prepare()
    shared_worker()
    chosen = navigation.menu()
    st.html(_STYLE)
    st.html(_HISTORY, unsafe_allow_javascript=True)
    visitor.admit()
    server.warn_if_exposed()
    charts.serve_plotly()
    if navigation.leaving(chosen.title):
        return
    session = current()
    st.session_state["routed"] = chosen.title
    running = jobs.alive(session.visitor)
    chosen.run()
    # One that ended while the page was drawn is shown as under way, and yet nothing polls it.
    if any(job.finished and session.jobs.holds(job) for job in running):
        st.rerun()
    session.write_address()
    with st.sidebar:
        _heartbeat(session)
        if serving.shared():
            st.expander("Limits of this server").markdown(allowance.statement())
        if visitor.has_login():
            st.button("Log out", on_click=st.logout)


def enter() -> Session:
    """Begin a page. A deep link into a fresh server skips ``app.py``, so send it back there."""
    if not (title := st.session_state.pop("routed", "")):
        navigation.menu()
        st.rerun()
    session: Session = st.session_state["session"]
    session.collect_reading()
    session.keep_within_limits()
    with st.container():  # It keeps its place when empty, so that the page below is not remounted.
        if warning := session.warning(title):
            st.warning(message(warning))
    return session


def _heartbeat(session: Session) -> None:
    """Tell this tab's jobs that it is still open, and list the visitor's."""
    heading, busy = ("Running for you", 6) if serving.shared() else ("Running", 2)

    @st.fragment(run_every=busy if jobs.alive(session.visitor) else 30)
    def beat() -> None:
        session.jobs.keep_alive()
        counts = jobs.running(session.visitor)
        running = ", ".join(f"{count} {title}" for title, count in counts.items())
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption(f"{heading}: {running or 'nothing'}")
            if running:
                st.button("Stop all", on_click=_stop_all, args=(session,), type="tertiary")

    beat()


def _stop_all(session: Session) -> None:
    for job in jobs.alive(session.visitor):
        if job.title:
            job.cancel()
