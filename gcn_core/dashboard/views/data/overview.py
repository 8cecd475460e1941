"""The graph in use: its counts, its first rows and their roles, a picture, and what was changed."""

from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from gcn_core.dashboard.runtime import navigation, panel
from gcn_core.dashboard.runtime.charts import chart, encode
from gcn_core.dashboard.runtime.display import control, in_controls, literal, message
from gcn_core.dashboard.runtime.jobs import Work
from gcn_core.dashboard.runtime.session import Session
from gcn_core.dashboard.views.data import relations
from gcn_core.dashboard.views.data.corrections import Corrections
from gcn_core.dashboard.views.search.start import find_settings_button
from gcn_core.loading.summary import summarise
from gcn_core.plots import overview, tables
from gcn_core.values.graph import PARTS, Graph
from gcn_core.values.load_report import Role

ROWS, ACROSS = 4, 3


@dataclass(frozen=True)
class Look:
    """What takes long to work out about a large graph."""

    summary: dict[str, Any]
    portrait: bytes
    caption: str
    degrees: bytes


def show(session: Session) -> None:
    graph, report, upload = session.graph, session.graph.report, session.loaded.upload
    with st.container():
        _attempt(session)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.header(literal(f"In use: {graph.name}"), anchor=False)
        navigation.button("Train on this graph", "train")
        find_settings_button(session)
    if report.about:
        st.caption(literal(report.about))
    work = Work("overview", (session.loaded.key,), lambda: [_look(graph)], "overview")
    job = panel.follow(session.jobs, work, _counts, patience=0.5)
    with st.container():
        if graph.number is not None:
            st.caption(literal(f"The label {graph.label_names[0]!r} is read as a number."))
        if report.warnings:
            st.warning("\n".join(f"- {message(warning)}" for warning in report.warnings))
    _first_rows(graph)
    with st.container():
        # A correction that failed is shown above, and would here be offered a second time.
        if upload and not (session.attempt and session.attempt.files is upload.files):
            corrections = Corrections(session, upload, "read")
            corrections.roles()
            corrections.others(expanded=bool(graph.refusal))
    with st.container():
        if graph.keyed:
            relations.show(session)
    if job and (look := job.result):
        _pictures(graph, look)
        if upload:
            _account(graph, look.summary)


def _attempt(session: Session) -> None:
    """Files that are being read, or that could not be."""
    if not (attempt := session.attempt):
        return
    if not attempt.error:
        panel.follow(session.jobs, session.reading())
        return
    with st.container(key="attempt", border=True):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.error(message(f"{attempt.error} The graph in use is still {session.graph.name}."))
            st.button("Dismiss", on_click=setattr, args=(session, "attempt", None))
        corrections = Corrections(session, attempt, "retry")
        corrections.roles()
        corrections.others(expanded="--" in attempt.error and not attempt.roles)


def _look(graph: Graph) -> Look:
    figure, caption = overview.portrait(graph)
    return Look(summarise(graph), encode(figure), caption, encode(overview.degrees(graph)))


def _counts(look: Look) -> None:
    counts = tables.counts(look.summary)
    for column, (label, count) in zip(st.columns(len(counts)), counts.items(), strict=True):
        help = "The share of linked pairs whose labels agree." if label == "Homophily" else None
        column.metric(label, count, help=help)


def _first_rows(graph: Graph) -> None:
    """Each file's, with the part that a column plays beside its name."""
    previews = graph.report.previews or _own_rows(graph)
    roles = [role for role in graph.report.roles if role.column]
    widths = [min(len(preview.columns), 8) + 1 for preview in previews.values()]
    rows = (st.columns(widths[k : k + ACROSS]) for k in range(0, len(widths), ACROSS))
    for cell, (name, preview) in zip(chain.from_iterable(rows), previews.items(), strict=True):
        columns = set(map(str, preview.columns))
        marked: dict[Any, Any] = {
            role.column: st.column_config.Column(_heading(role), help=message(role.reason))
            for role in roles
            if role.column in columns and _is_of(role, preview, previews)
        }
        cell.caption(literal(f"The first rows of {name}"))
        cell.dataframe(preview.head(ROWS), hide_index=True, column_config=marked)


def _heading(role: Role) -> str:
    part = role.option.removesuffix("_column").replace("_", " ")
    return f"{role.column} ✓" if part == str(role.column).lower() else f"{role.column} → {part}"


def _is_of(role: Role, preview: pd.DataFrame, previews: dict[str, pd.DataFrame]) -> bool:
    """Two files may have a column of one name. The role is that file's which has its choices."""
    return preview is max(previews.values(), key=lambda one: one.columns.isin(role.choices).sum())


def _own_rows(graph: Graph) -> dict[str, pd.DataFrame]:
    """For a graph that came from no table."""
    source, target = (graph.ids[ends[:ROWS]] for ends in graph.edges)
    nodes = pd.DataFrame({"id": graph.ids[:ROWS]})
    if graph.y is not None:
        nodes["label"] = graph.labels()[:ROWS]
    if graph.split is not None:
        nodes["split"] = np.array([*PARTS, ""])[graph.split[:ROWS]]
    return {"the edges": pd.DataFrame({"source": source, "target": target}), "the nodes": nodes}


def _pictures(graph: Graph, look: Look) -> None:
    left, right = st.columns(2)
    with left:
        chart("network", look.portrait)
        st.caption(literal(look.caption))
    with right:
        if graph.y is not None:
            chart("classes", overview.class_sizes(graph))
        chart("degrees", look.degrees)


def _account(graph: Graph, summary: dict[str, Any]) -> None:
    report = graph.report
    st.subheader("What was read", anchor=False)
    loops = (graph.edges[0] == graph.edges[1]).sum()
    st.markdown(
        f"{summary['edge_rows']:,} edge rows were read and {graph.num_edges:,} edges kept."
        + (f" Self-loops, which link no pair, make up {loops:,} of them." if loops else "")
    )
    if report.changes:
        rows = [(c.count, in_controls(c.what), "; ".join(c.examples)) for c in report.changes]
        st.dataframe(pd.DataFrame(rows, columns=["count", "change", "examples"]), hide_index=True)
    if report.roles:
        roles = [(control(r.option), r.column or "", in_controls(r.reason)) for r in report.roles]
        st.dataframe(pd.DataFrame(roles, columns=["role", "column", "why"]), hide_index=True)
