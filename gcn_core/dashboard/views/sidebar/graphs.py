"""Choosing a graph: a bundled one, or the user's files."""

from typing import Any

import streamlit as st

from gcn_core.dashboard.hosting import server
from gcn_core.dashboard.runtime import navigation, panel
from gcn_core.dashboard.runtime.display import TASKS, control, literal, message
from gcn_core.dashboard.runtime.session import Session
from gcn_core.dashboard.runtime.upload import LoadedGraph, Upload
from gcn_core.dashboard.runtime.widgets import mirror, told_apart
from gcn_core.loading.bundled import DATASETS, load
from gcn_core.settings import serving
from gcn_core.system.places import APP_FOLDER
from gcn_core.system.words import count_of

FILES = ("edges", "nodes", "tables")
RARER_FILES = ("features", "items", "test_edges")
SAMPLES = (
    "sample_edges",
    "sample_nodes",
    "payments",
    "accounts",
    "next_payments",
    "next_accounts",
    "transactions",
    "next_transactions",
)
FORMATS = (
    "A table with a row for each edge, or a log: CSV, text, Excel or Parquet, packed or not. Or a "
    "whole graph in one file, such as GraphML, GEXF, GML, Matrix Market, .npz or an archive."
)
_ABOUT = {
    "edges": FORMATS,
    "nodes": "Optional. A row for each node: its id, label and features.",
    "tables": "One table of transactions, patients or molecules, or several related tables.",
}


def show(session: Session, on_data_page: bool = False) -> None:
    """The Data page has the files' boxes open, and itself shows how a reading went."""
    with st.sidebar:
        _picker(session)
        if on_data_page:
            st.markdown("**Upload your own**")
            _form(session)
            return
        key = f"upload_{session.loaded.key}"  # So that it closes once it has given a graph.
        if (box := st.expander("Upload your own", key=key, on_change="rerun")).open:
            with box:
                _form(session)
        with st.container():
            _outcome(session)


def _picker(session: Session) -> None:
    by_key = {loaded.key: loaded for loaded in session.uploads()}
    titles = told_apart({key: loaded.graph.name for key, loaded in by_key.items()})
    options = [*by_key, *DATASETS]

    def name(key: str) -> str:
        return f"{titles[key]} (yours)" if key in by_key else key

    def choose(key: str) -> None:
        session.use(by_key.get(key) or LoadedGraph(load(key)))

    # A slow browser still reports the graph that was picked before an upload. So each graph in use
    # has a widget of its own, and the old one is no longer heard.
    now = session.loaded.key
    about = session.graph.report.about if session.loaded.dataset else ""
    common = mirror(f"graph_{now}", now, choose, about)
    st.selectbox("Graph", options, options.index(now), name, **common)


def _form(session: Session) -> None:
    by_path = server.opens_paths() and st.session_state.get("by_path", False)
    _boxes(FILES, by_path)
    with st.expander("More files and options"):
        _boxes(RARER_FILES, by_path)
        guess = "Guess from the files"
        st.selectbox("What for?", TASKS, None, TASKS.__getitem__, "file_task", placeholder=guess)
        if server.opens_paths():
            about = "For files too large to upload."
            st.toggle("Open by path", key="by_path", persist_state="session", help=about)
        st.caption("Synthetic files show the plainest shape, payments, and a single table:")
        for name in SAMPLES:
            sample, label = APP_FOLDER / "data" / f"{name}.csv", name.replace("_", " ").capitalize()
            st.download_button(label, sample.read_bytes, sample.name, on_click="ignore")
    st.button(
        "Load these files",
        on_click=_load,
        args=(session, by_path),
        type="primary",
        disabled=not (by_path or st.session_state["file_edges"] or st.session_state["file_tables"]),
        width="stretch",
    )
    if serving.shared():
        st.caption("They go to this server's memory, where no other visitor sees them.")
    else:
        st.caption(
            "They go to the app's server." if server.exposed() else "They stay on this machine."
        )


def _boxes(parts: tuple[str, ...], by_path: bool) -> None:
    for part in parts:
        label, about = control(part), _ABOUT.get(part)
        if by_path:
            example = f"~/data/{part}.csv"
            st.text_input(
                label, key=f"path_{part}", help=about, placeholder=example, persist_state="session"
            )
        else:
            st.file_uploader(
                label, key=f"file_{part}", help=about, accept_multiple_files=part == "tables"
            )


def _load(session: Session, by_path: bool) -> None:
    state = st.session_state
    given: dict[str, Any] = {
        # File managers copy a path with quotes.
        part: state[f"path_{part}"].strip(' "') if by_path else state[f"file_{part}"]
        for part in (*FILES, *RARER_FILES)
    }
    if given["edges"] or given["tables"]:
        files = {part: file for part, file in given.items() if file}
        session.read(Upload(files, {"task": state["file_task"]}))
    else:
        session.notice = "Give an edge list, a log or a graph file in the first box, or tables."


def _outcome(session: Session) -> None:
    """How a reading went, in brief. A guess that is wrong must not pass unseen."""
    data, report = navigation.page("data"), session.graph.report
    if session.attempt and session.attempt.error:
        st.error(message(session.attempt.error))
        st.page_link(data, label="Mend it on Data")
        st.button("Dismiss", on_click=setattr, args=(session, "attempt", None))
    elif session.attempt:
        panel.follow(session.jobs, session.reading())
    elif session.loaded.upload:
        label = next((role.column for role in report.roles if role.option == "label"), None)
        nodes = count_of(session.graph.num_nodes, "node")
        st.caption(literal(f"{nodes}, labelled by {label}." if label else f"{nodes}."))
        warned = f":orange[**See {count_of(len(report.warnings), 'warning')} on how it was read**]"
        st.page_link(data, label=warned if report.warnings else "Check how it was read")
