"""The layers of a run or a saved trace: a sentence, the stage and the measures."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import streamlit as st

from gcn_core.dashboard.runtime.address import PANELS
from gcn_core.dashboard.runtime.charts import OnPick, chart, once, show_stage
from gcn_core.dashboard.runtime.display import literal
from gcn_core.dashboard.runtime.frames import Frame, umap_frames
from gcn_core.dashboard.runtime.jobs import Job, Work
from gcn_core.dashboard.runtime.session import Session
from gcn_core.dashboard.runtime.widgets import choice, mirror
from gcn_core.measures.record import describe, in_plain_words
from gcn_core.measures.smoothness import COLLAPSED, SMOOTHNESS
from gcn_core.measures.umap_client import shared_worker
from gcn_core.plots import cosine, panels, stage
from gcn_core.values.graph import Graph
from gcn_core.values.trace import Trace

TERMS = (
    "The cosine of two nodes is 1 if their vectors point the same way, and 0 at a right angle. A "
    f"layer has collapsed if its mean cosine is {COLLAPSED} or more, or nearly all nodes are zeros."
)
_VIEWS = dict(zip(PANELS, ("UMAP, true size", "UMAP, filled", "PCA"), strict=True))


@dataclass(frozen=True)
class Pictures:
    """The jobs that draw one model's layers, and how the user wants to see them."""

    linear: Job[Frame]
    umap: Job[Frame] | None
    sized: bool

    @classmethod
    def of(cls, session: Session, work: Work[Frame]) -> "Pictures":
        """``work`` gives the linear pictures, which UMAP then follows."""
        jobs, choices, name = session.jobs, session.choices, _umap_name(work.name)
        linear, umap = jobs.ensure(work), None
        if choices.panels == "linear":
            jobs.drop(name)
        else:
            start = partial(umap_frames, linear, shared_worker())
            umap = jobs.ensure(Work(name, (linear.number,), start))
        return cls(linear, umap, choices.panels == "sized")

    @property
    def trace(self) -> Trace | None:
        return self.linear.latest.picture.trace if self.linear.latest else None

    @property
    def frame(self) -> Frame | None:
        return (self.umap and self.umap.latest) or self.linear.latest

    @property
    def state(self) -> str:
        """What the pictures are still waiting for, if anything."""
        if self.umap is None or self.umap.error:
            return self.umap.error if self.umap else ""
        if frame := self.umap.latest:
            outdated = self.linear.finished and not frame.final
            return "The final picture is being fitted." if outdated else ""
        if shared_worker().ready.is_set():
            return "PCA stands in while UMAP is fitted."
        return "PCA stands in while UMAP starts, which takes a minute the first time."


def drop_pictures(session: Session, name: str) -> None:
    """Undo ``Pictures.of`` for the work of this name."""
    session.jobs.drop(name, _umap_name(name))


def _umap_name(linear_name: str) -> str:
    return f"UMAP of {linear_name}"


class Act(NamedTuple):
    """One model on the stage."""

    title: str
    frame: Frame | None
    graph: Graph | None = None
    state: str = ""


def switches(session: Session, layers: bool = True) -> None:
    """How the panels are drawn. They belong in a horizontal container, outside any poll."""
    view, every = session.choices.panels, session.choices.layers == "all"
    st.segmented_control(
        "Panels",
        PANELS,
        format_func=_VIEWS.__getitem__,
        default=view,
        required=True,
        label_visibility="collapsed",
        **mirror("panels_view", view, lambda new: session.choose(panels=new)),
    )
    if layers:
        common = mirror("layers", every, lambda on: session.choose(layers="all" if on else "row"))
        st.toggle("All layers", every, **common)


def sentence(trace: Trace | None) -> None:
    if trace is None:
        st.markdown("**Measuring the layers…**")
        return
    measured = literal(describe(trace.layers, trace))
    st.markdown(f"**{literal(in_plain_words(trace))}**", help=f"{measured}\n\n{TERMS}")


def perform(
    acts: Sequence[Act],
    sized: bool,
    marks: panels.Marks = panels.NO_MARKS,
    on_pick: OnPick | None = None,
    key: str = "stage",
) -> None:
    ready = all(act.frame for act in acts)
    show_stage(key, once(key, _scenes, acts, sized, marks) if ready else None, on_pick)


def _scenes(acts: Sequence[Act], sized: bool, marks: panels.Marks) -> bytes:
    scenes = []
    for title, frame, graph, state in acts:
        assert frame
        scene = stage.scene(frame.picture, sized, graph, marks, title)
        scenes.append(scene | {"caption": f"{state} {scene['caption']}".strip()})
    return stage.encode(scenes).encode()


def every_panel(pictures: Pictures, marks: panels.Marks = panels.NO_MARKS) -> None:
    """The strip as one figure, which can be saved."""
    figure = None
    if frame := pictures.frame:
        figure = once("panels", panels.panels, frame.picture, pictures.sized, marks)
    chart("panels", figure)


def similarity(trace: Trace | None) -> None:
    names = list(trace.layers["name"]) if trace else []
    layer = st.selectbox(
        "Layer to look into",
        range(len(names)),
        max(len(names) - 2, 1) if names else 0,
        names.__getitem__,
        width=160,
    )
    chart("similarity", once("similarity", cosine.similarity, trace, layer) if trace else None)


def measure_picker(session: Session) -> str:
    names, now = list(SMOOTHNESS), session.choices.measure
    common = choice(session, "measure", now)
    common.update(label_visibility="collapsed", width=170)
    st.selectbox("Measure", names, names.index(now), SMOOTHNESS.__getitem__, **common)
    return now


def measures(trace: Trace) -> None:
    numbers = trace.layers.select_dtypes("float").columns
    formats = dict.fromkeys(numbers, st.column_config.NumberColumn(format="%.4g"))
    st.dataframe(trace.layers, hide_index=True, column_config=formats)
    st.caption(
        "MAD and Dirichlet energy are 0 when neighbours agree. Effective rank counts the "
        "directions in use. The gradient norm is that of the training loss for the layer's "
        "weights. " + literal(" ".join(trace.notes))
    )
