"""A run that stays on the stage, beside the next ones."""

from dataclasses import dataclass

import streamlit as st

from gcn_core.dashboard.runtime.frames import Frame
from gcn_core.dashboard.runtime.jobs import Job, Work
from gcn_core.dashboard.runtime.session import Session
from gcn_core.dashboard.views import layers
from gcn_core.values.graph import Graph

_WORK = "pinned layers"


@dataclass(frozen=True)
class Pinned:
    title: str
    graph: Graph
    key: tuple[int, int | None]
    """The number of the job that measured it, and its epoch."""
    linear: Frame
    umap: Frame | None
    """None if it was pinned before it had one."""

    def act(self, session: Session, fitting: Job[Frame] | None) -> layers.Act:
        umap = fitting.latest if fitting else self.umap
        frame = umap if umap and session.choices.panels != "linear" else self.linear
        return layers.Act(self.title, frame, self.graph)


def pinned(session: Session) -> Pinned | None:
    held = st.session_state.get("pinned")
    return held if held and held.graph is session.graph else None


def umap_job(session: Session) -> Job[Frame] | None:
    """Fits the UMAP that the pinned run lacks, if it lacks one."""
    if (held := pinned(session)) and not held.umap:
        return layers.Pictures.of(session, Work(_WORK, held.key, lambda: [held.linear])).umap
    layers.drop_pictures(session, _WORK)
    return None


def button(session: Session, pictures: layers.Pictures, title: str) -> None:
    def pin() -> None:
        if frame := pictures.linear.latest:
            key = pictures.linear.number, frame.picture.trace.epoch
            umap = pictures.umap.result if pictures.umap else None
            linear = Frame(frame.picture, final=True)
            st.session_state["pinned"] = Pinned(
                f"Pinned: {title}", session.graph, key, linear, umap
            )

    if pinned(session):
        st.button("Unpin", on_click=st.session_state.pop, args=("pinned", None))
    else:
        st.button("Pin", on_click=pin, help="Keep this run on the stage, beside the next one.")
