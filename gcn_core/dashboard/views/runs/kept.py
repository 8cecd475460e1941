"""The kept runs: listing, naming, opening, deleting and bringing back."""

from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

import pandas as pd
import streamlit as st

from gcn_core.dashboard.hosting import allowance, kept_runs, storage
from gcn_core.dashboard.hosting.kept_runs import Kept
from gcn_core.dashboard.runtime import navigation
from gcn_core.dashboard.runtime.display import literal, message, score_table
from gcn_core.dashboard.runtime.session import Session
from gcn_core.dashboard.runtime.training import show_run
from gcn_core.dashboard.runtime.widgets import pick, told_apart
from gcn_core.dashboard.views.runs import pair
from gcn_core.plots.tables import model_name
from gcn_core.settings import serving
from gcn_core.settings.presets import shortest_settings
from gcn_core.system.errors import InputError
from gcn_core.tasks.metrics import metric_named

LISTED = ["name", "graph", "label column", "model", "metric", "val", "test", "settings", "kept"]


def show(session: Session) -> None:
    try:
        runs, deleted = kept_runs.listing(session.visitor), kept_runs.deleted(session.visitor)
    except InputError as error:
        st.error(message(str(error)))
        return
    with st.container():
        if runs:
            _controls(session, runs)
        else:
            st.info("No run is kept yet. When one has finished on Train, press “Keep this run”.")
            st.page_link(navigation.page("train"), label="Go to Train")
    with st.container():
        for kept in deleted:
            label, key = literal(f"Undo: bring back “{kept.name}”"), f"undo_{kept.path.stem}"
            st.button(label, key, on_click=_do, args=(kept_runs.restore, session, kept))
    if runs:
        score_table(pd.DataFrame(map(_row, runs), columns=LISTED).fillna("–"))
        st.caption(literal(_whereabouts(session.visitor)))
        with st.container():
            for kept in runs:
                if kept.problem:
                    st.warning(message(kept.problem))
            pair.side_by_side(session, [kept for kept in runs if not kept.problem])


def open_on_train(session: Session, source: Path | IO[bytes]) -> None:
    try:
        if not isinstance(source, Path):
            allowance.check_archive(source, "run")
        run = kept_runs.opened(source)
        allowance.check_graph(run.graph)
        show_run(session, run)
    except InputError as error:
        session.notice = str(error)
    else:
        navigation.go("train")


def _controls(session: Session, runs: list[Kept]) -> None:
    """They stand above the list, which changes its height, so a second click lands where the first
    did. After a deletion no run is chosen, and that click does nothing.
    """
    by_file = {kept.path.name: kept for kept in runs}
    titles = {file: kept.name for file, kept in by_file.items()}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        file = pick("Run", titles, "kept_run", runs[0].path.name)
        kept = by_file.get(file or "")
        st.text_input(
            "Its name",
            kept.name if kept else "",
            kept_runs.LONGEST_NAME,
            key=f"name_{file}",
            disabled=not kept,
            on_change=lambda: _do(_rename, session, kept),
        )
        path = kept and kept.path
        st.button(
            "Open", on_click=open_on_train, args=(session, path), type="primary", disabled=not kept
        )
    label = literal(f"Delete “{told_apart(titles)[file]}”") if file else "Delete"
    arguments = (kept_runs.delete, session, kept)
    st.button(label, f"delete_{file}", on_click=_do, args=arguments, disabled=not kept)


def _rename(_: str, kept: Kept) -> None:
    kept_runs.rename(kept, st.session_state[f"name_{kept.path.name}"])


def _do(action: Callable[[str, Kept], None], session: Session, kept: Kept | None) -> None:
    try:
        if kept:
            action(session.visitor, kept)
    except InputError as error:
        session.notice = str(error)


def _row(kept: Kept) -> dict[str, Any]:
    row = {"name": kept.name, "label column": kept.label or None, "kept": kept.kept}
    if kept.problem:
        return row
    header, changes = kept.header, shortest_settings(kept.config).items()
    metric = metric_named(header["metric"])
    model = model_name(kept.config)
    trained = any(fold["epoch"] for fold in header["folds"])
    return row | {
        "graph": header["graph"],
        "model": model if trained else f"{model} (untrained)",
        "metric": metric.title,
        **{part: metric.write(header["scores"][part][metric.name]) for part in ("val", "test")},
        "settings": ", ".join(f"{k}={v}" for k, v in changes if k not in ("model", "depth")),
    }


def _whereabouts(visitor: str) -> str:
    if not serving.shared():
        return f"The files are in {kept_runs.folder(visitor)}."
    return (
        f"No other visitor sees these. They take {storage.used(visitor) / 1e6:.1f} of your "
        f"{storage.QUOTA / 1e6:g} MB on the server, and are deleted {storage.KEPT_DAYS} days "
        "after your last visit."
    )
