"""The tables and their keys: a diagram, what each relation is worth, and a switch for it."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import streamlit as st

from gcn_core.dashboard.runtime import panel
from gcn_core.dashboard.runtime.charts import chart
from gcn_core.dashboard.runtime.display import literal
from gcn_core.dashboard.runtime.jobs import Work
from gcn_core.dashboard.runtime.session import Session
from gcn_core.dashboard.runtime.upload import Upload
from gcn_core.dashboard.runtime.widgets import mirror
from gcn_core.experiments.diagnosis.readout import node_task
from gcn_core.experiments.relations import METHOD, Gain, gains
from gcn_core.loading.options import several
from gcn_core.plots.keys import diagram
from gcn_core.settings.config import Config
from gcn_core.settings.presets import search_base
from gcn_core.values.graph import Graph
from gcn_core.values.schema import Key

NO_KEY = "(no key)"


class Worth(NamedTuple):
    gains: tuple[Gain, ...] = ()
    metric: str = "accuracy"


def show(session: Session) -> None:
    graph = session.graph
    skipped = several(session.config.skip_relations, graph.relations)
    st.subheader("Tables and keys", anchor=False)

    def draw(worth: Worth) -> None:
        chart("keys", diagram(graph, worth.gains, worth.metric, skipped))

    left, right = st.columns([3, 2])
    with left:
        if session.trains:
            base = search_base(session.config).but(skip_relations="")
            about, start = (session.loaded.key, base), partial(_worth, graph, base)
            job = panel.follow(session.jobs, Work("gains", about, start, "trial of each key"), draw)
            if job and job.error:
                draw(Worth())
            st.caption(literal(f"{METHOD} The ± is two of those. Green helps, and red hurts."))
        else:
            draw(Worth())
            st.caption("Name a label column, and each relation's gain is measured.")
    with right:
        for key in graph.schema.keys:
            _switch(session, key, skipped)
        if upload := session.loaded.upload:
            with st.expander("Correct a key"):
                _correction(session, upload)


def _worth(graph: Graph, base: Config) -> Iterator[Worth]:
    task = node_task(graph, base)
    yield Worth((yield from gains(task, Worth())), task.metric)


def _switch(session: Session, key: Key, skipped: list[str]) -> None:
    def switched(on: bool) -> None:
        others = [name for name in skipped if name != key.name]
        session.change(skip_relations=others if on else [*others, key.name])

    used = key.name not in skipped
    st.toggle(literal(key.name), used, **mirror(f"relation_{key.name}", used, switched))
    columns = ", ".join(key.columns)
    st.caption(literal(f"{key.table}: {columns} → {key.target}, as {key.reason}."))


def _correction(session: Session, upload: Upload) -> None:
    layouts = session.graph.schema.tables
    columns = [f"{one.name}.{name}" for one in layouts for name in one.columns if name != one.id]
    column = st.selectbox("The column", columns, key="key_column")
    targets = [*(one.name for one in layouts if one.id), NO_KEY]
    target = st.selectbox("names the rows of", targets, key="key_target")

    def correct() -> None:
        earlier = [w for w in several(upload.options.get("keys")) if w.split("=")[0] != column]
        keys = [*earlier, f"{column}={'' if target == NO_KEY else target}"]
        session.read(replace(upload, options=upload.options | {"keys": ",".join(keys)}))

    st.button("Read it so", on_click=correct)
