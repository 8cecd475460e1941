"""From a finished run to a list to act on, with reasons, for this graph or for new files."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple

import pandas as pd
import streamlit as st

from gcn_core.dashboard.hosting import allowance
from gcn_core.dashboard.runtime import panel
from gcn_core.dashboard.runtime.charts import chart
from gcn_core.dashboard.runtime.display import control, literal, message, table_height
from gcn_core.dashboard.runtime.jobs import Work
from gcn_core.dashboard.runtime.session import Session
from gcn_core.dashboard.runtime.training import model_work
from gcn_core.dashboard.runtime.upload import rewound
from gcn_core.dashboard.runtime.widgets import download_table
from gcn_core.loading.routes import pieces_of
from gcn_core.plots import truth
from gcn_core.tasks.labels import LabelTask
from gcn_core.tasks.terms import Request
from gcn_core.training.applying.adding import addition
from gcn_core.training.applying.differences import differences
from gcn_core.training.explaining.of_run import reasons_of
from gcn_core.training.explaining.reasons import MOST_LISTED, Explained
from gcn_core.training.run import Run, answers_untrained, untrained_note
from gcn_core.values.graph import Graph
from gcn_core.values.progress import Progress

SHOWN_ROWS = 20


class Listed(NamedTuple):
    table: pd.DataFrame
    progress: Progress
    every: pd.DataFrame | None = None
    """For new files, the predictions of all their cases."""
    warnings: tuple[str, ...] = ()


def show(session: Session, run: Run, task: LabelTask) -> None:
    request = _choices(task, "own")
    found = task.check(run.tested, request, answers_untrained(run))
    st.markdown(literal(found.sentence))
    _follow(session, "ranked", (request,), partial(_own, run, request))
    if run.graph.number is None:
        with st.container(width=480):
            against_truth(run, request.of)


def new_files(session: Session, run: Run, task: LabelTask) -> None:
    st.caption(
        "Score other files, such as next month's. They need the same columns, but no labels."
    )
    parts = ["edges", "nodes"]
    if run.graph.keyed or run.graph.schema.smiles:
        parts = ["tables"]
    elif "features" in run.graph.report.arguments:
        parts.append("features")
    boxes = zip(parts, st.columns(len(parts)), strict=True)
    chosen = {
        part: box.file_uploader("New rows", key="new_tables", accept_multiple_files=True)
        if part == "tables"
        else box.file_uploader(control(part), key=f"new_{part}")
        for part, box in boxes
    }
    request, files = _choices(task, "new"), {part: file for part, file in chosen.items() if file}
    add = run.graph.plain and st.toggle(
        "These are only the new rows: join them to the graph of training", key="new_add"
    )
    if files:
        uploads = (file.file_id for given in files.values() for file in pieces_of(given))
        key = request, add, run.rule, *uploads
        _follow(
            session, "scored", key, partial(_new, run, files, request, add), "Score these files"
        )


def reasons(session: Session, run: Run, id: str) -> None:
    def draw(table: pd.DataFrame) -> None:
        of = f" as {table['of'][0]}" if len(table) and run.graph.number is None else ""
        st.markdown(f"**{literal(f'What moved the prediction of {id}{of}')}**")
        signed = {"effect": st.column_config.NumberColumn(format="%+.3g")}
        st.dataframe(
            table[["words", "effect"]].rename(columns={"words": "reason"}),
            hide_index=True,
            column_config=signed,
        )
        caption = reasons_of(run).caption
        st.caption(literal(f"{caption} {untrained_note(run)}" if run.untrained else caption))

    work = Work("reasons", (model_work(session).key, id), lambda: [run.explain(id)], "explanation")
    panel.follow(session.jobs, work, draw, patience=0.5)


def against_truth(run: Run, of: str | None = None) -> None:
    if len(run.tested[1]):
        figure, about = truth.against_truth(run, of)
        chart("truth", figure)
        st.caption(literal(about))


def _choices(task: LabelTask, key: str) -> Request:
    names, first = task.target.names, task.target.sought[0]
    with st.container(horizontal=True):
        top = st.number_input("How many", 1, MOST_LISTED, 20, key=f"top_{key}", width=140)
        if len(names) == 1:
            return Request(top=top)
        return Request(
            top=top, of=st.selectbox("Likeliest for", names, first, key=f"of_{key}", width=220)
        )


def _follow(
    session: Session, name: str, key: tuple[Any, ...], start: Any, button: str = ""
) -> None:
    work = Work(name, (model_work(session).key, *key), start, "ranked list")
    job = panel.follow(session.jobs, work, _draw, button, patience=0.5)
    if job and not job.running and (listed := job.latest):
        with st.container(horizontal=True, key=f"files_{name}"):
            download_table("This list", listed.table.copy, f"{name}.csv", key=f"{name}.csv")
            if listed.every is not None:
                download_table("All predictions", listed.every.copy, f"{name}_all.csv")


def _draw(listed: Listed) -> None:
    for warning in listed.warnings:
        st.warning(message(warning))
    columns: dict[Any, Any] = {"probability": st.column_config.NumberColumn(format="percent")}
    columns |= {"of": None, "reasons": st.column_config.TextColumn(width=680)}
    row = 66 if "reasons" in listed.table else 35
    height = table_height(min(len(listed.table), SHOWN_ROWS), row)
    st.dataframe(
        listed.table, hide_index=True, height=height, row_height=row, column_config=columns
    )


def _own(run: Run, request: Request) -> Iterator[Listed]:
    return (Listed(*step) for step in _explained(run, None, run.predictions(*request)))


def _new(run: Run, files: dict[str, Any], request: Request, add: bool) -> Iterator[Listed]:
    graph = run.read(**rewound(files), add=add)
    allowance.check_graph(graph)
    every, table = run.predict(graph), run.predict(graph, *request)
    doubts = (
        *graph.report.warnings,
        *differences(run.setup, addition(run.task, graph) if add else graph),
    )
    return (Listed(*step, every, doubts) for step in _explained(run, graph, table))


def _explained(run: Run, graph: Graph | None, table: pd.DataFrame) -> Iterable[Explained]:
    if "reasons" in run.task.offers:
        return reasons_of(run, graph).beside(table)
    return [Explained(table, Progress(1, 1))]
