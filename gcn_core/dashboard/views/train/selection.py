"""Nodes picked on the stage: their marks, and their list."""

import numpy as np
import pandas as pd
import streamlit as st

from gcn_core.dashboard.runtime.display import literal, table_height
from gcn_core.dashboard.runtime.session import Session
from gcn_core.dashboard.runtime.widgets import download_table
from gcn_core.dashboard.views.train.ranked import reasons
from gcn_core.measures.projection import sample
from gcn_core.measures.record import KEPT_ROWS
from gcn_core.plots.panels import NO_MARKS, Marks
from gcn_core.system.words import count_of
from gcn_core.tasks.labels import LabelTask
from gcn_core.training.run import Run
from gcn_core.values.arrays import Ints
from gcn_core.values.graph import Graph

LISTED = 1000


def pick(session: Session, rows: list[int]) -> None:
    """``rows`` are the trace's: nodes, a sample of a large graph's nodes, or whole graphs."""
    st.session_state["picked_rows"] = session.loaded.key, rows
    st.session_state["newly_picked"] = True


def show_on_the_page() -> None:
    """A pick reruns only the poll that holds the chart."""
    if st.session_state.pop("newly_picked", False):
        st.rerun()


def picked(session: Session) -> tuple[Ints, Ints]:
    """The picked nodes and their other neighbours. Whole graphs have no neighbours."""
    graph, (key, rows) = session.graph, st.session_state.get("picked_rows", ("", []))
    if key != session.loaded.key:
        return np.empty(0, int), np.empty(0, int)
    traced = _traced(graph)
    nodes = traced[np.isin(np.arange(len(traced)), rows)]
    ends = graph.edges if graph.graph_ids is None else graph.edges[:, :0]
    near = np.concatenate([ends[1, np.isin(ends[0], nodes)], ends[0, np.isin(ends[1], nodes)]])
    return nodes, np.setdiff1d(near, nodes)


def marks(graph: Graph, nodes: Ints, neighbours: Ints) -> Marks:
    if not len(nodes):
        return NO_MARKS
    rows = (np.flatnonzero(np.isin(_traced(graph), some)) for some in (nodes, neighbours))
    return Marks(*(tuple(some.tolist()) for some in rows))


def table(graph: Graph, run: Run | None, nodes: Ints, neighbours: Ints) -> pd.DataFrame:
    """Ids and labels, with predictions once there is a finished run that makes one for each."""
    both = np.concatenate([nodes, neighbours])
    if run and run.predicts and isinstance(run.task, LabelTask):
        found = run.predictions().reindex(both).reset_index(drop=True)
        found["id"] = _ids(graph)[both]  # A neighbour of another kind has no prediction.
    else:
        found = pd.DataFrame({"id": _ids(graph)[both]})
        if graph.users:
            found["side"] = np.where(both < graph.users, "user", "item")
        elif graph.plain and graph.y is not None:
            found["label"] = graph.labels()[both]
    found.insert(1, "marked as", ["picked"] * len(nodes) + ["neighbour"] * len(neighbours))
    return found


def listing(session: Session, run: Run | None, nodes: Ints, neighbours: Ints) -> None:
    if not len(nodes):
        return
    found = table(session.graph, run, nodes, neighbours)
    text = f"**{len(nodes):,} picked** (ringed) and **{count_of(len(neighbours), 'neighbour')}**."
    if run is None and session.trains:
        text += " Predictions follow when training has finished."
    if len(found) > LISTED:
        text += literal(f" The first {LISTED:,} are listed; the file has all.")
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(text)
        st.space("stretch")
        download_table("Download these", found.copy, "picked.csv")
        st.button("Clear", on_click=st.session_state.pop, args=("picked_rows", None))
    st.dataframe(found.head(LISTED), hide_index=True, height=table_height(min(len(found), 5)))
    if run and run.predicts and {"reasons", "ranked_list"} <= run.task.offers and len(nodes) == 1:
        reasons(session, run, session.graph.ids[nodes[0]])


def _ids(graph: Graph) -> pd.Index:
    return graph.ids if graph.graph_ids is None else graph.graph_ids


def _traced(graph: Graph) -> Ints:
    """The node in each row of a trace, which of a large graph keeps only a sample."""
    return sample(graph.num_cases if graph.kinds else len(_ids(graph)), KEPT_ROWS)
