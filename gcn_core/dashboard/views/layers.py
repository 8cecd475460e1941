"""The layers of a run or a saved trace: a sentence, the panels and their measures."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import streamlit as st

from gcn_core.dashboard.runtime.address import LAYERS, PANELS
from gcn_core.dashboard.runtime.charts import chart, once
from gcn_core.dashboard.runtime.display import literal, message
from gcn_core.dashboard.runtime.frames import Frame, umap_frames
from gcn_core.dashboard.runtime.jobs import Job, Work
from gcn_core.dashboard.runtime.session import Session
from gcn_core.dashboard.runtime.umap_client import shared_worker
from gcn_core.dashboard.runtime.widgets import choice, mirror
from gcn_core.measures.record import describe
from gcn_core.measures.smoothness import COLLAPSED, SMOOTHNESS
from gcn_core.plots import cosine, panels
from gcn_core.plots.style import Figure
from gcn_core.values.trace import Trace

ROW = 128
"""The height of a row of panels, in pixels."""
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
    every: bool

    @classmethod
    def of(cls, session: Session, work: Work[Frame], every: bool) -> "Pictures":
        """``work`` gives the linear pictures, which UMAP then follows."""
        jobs, choices, name = session.jobs, session.choices, f"UMAP of {work.name}"
        linear, umap = jobs.ensure(work), None
        if choices.panels == "linear":
            jobs.drop(name)
        else:
            start = partial(umap_frames, linear, shared_worker())
            umap = jobs.ensure(Work(name, (linear.number,), start))
        return cls(linear, umap, choices.panels == "sized", every)

    @property
    def trace(self) -> Trace | None:
        return self.linear.latest.picture.trace if self.linear.latest else None

    @property
    def frame(self) -> Frame | None:
        return (self.umap and self.umap.latest) or self.linear.latest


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
        common = mirror("layers", every, lambda on: session.choose(layers=LAYERS[on]))
        st.toggle("All layers", every, **common)


def sentence(trace: Trace | None) -> None:
    text = describe(trace.layers, trace) if trace else "Measuring the layers…"
    st.markdown(f"**{literal(text)}**", help=TERMS)


def picture(
    key: str,
    pictures: Pictures,
    width: int = 900,
    marks: panels.Marks = panels.Marks(),  # noqa: B008
    **options: Any,
) -> None:
    """The panels and their caption. ``options`` go to the chart."""
    frame, figure = pictures.frame, None
    if frame:
        row = None if pictures.every else ROW
        figure = once(key, _panels, frame, width, pictures.sized, row, marks, bool(options))
    chart(key, figure, **options)
    hint = " Click or lasso dots to follow them through the layers." * bool(options and frame)
    st.container(key=f"{key}_caption").caption(message(_caption(pictures) + hint))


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


def _panels(
    frame: Frame, width: int, sized: bool, row: int | None, marks: panels.Marks, lasso: bool
) -> Figure:
    figure = panels.panels(frame.picture, width, sized, row, marks)
    figure["layout"] |= {"dragmode": "lasso"} if lasso else {}
    return figure


def _caption(pictures: Pictures) -> str:
    frame, umap = pictures.frame, pictures.umap
    text = panels.caption(frame.picture, pictures.sized) if frame else ""
    if umap is None:
        return text
    if umap.error:
        return f"{umap.error} {text}"
    if umap.latest:
        behind = pictures.linear.finished and not umap.latest.final
        return "The final picture is being fitted. " * behind + text
    if shared_worker().ready.is_set():
        return f"PCA stands in while UMAP is fitted. {text}"
    return f"PCA stands in while UMAP starts, which takes a minute the first time. {text}"
