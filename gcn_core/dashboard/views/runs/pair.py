"""Two runs side by side: kept ones, or a kept one and the one on Train."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import streamlit as st

from gcn_core.dashboard.hosting.kept_runs import Kept, opened
from gcn_core.dashboard.runtime import navigation, panel
from gcn_core.dashboard.runtime.charts import chart
from gcn_core.dashboard.runtime.display import literal, score_table, table_height
from gcn_core.dashboard.runtime.frames import still
from gcn_core.dashboard.runtime.jobs import Work
from gcn_core.dashboard.runtime.session import Session
from gcn_core.dashboard.runtime.training import model_work
from gcn_core.dashboard.runtime.widgets import pick
from gcn_core.dashboard.views import layers
from gcn_core.measures.record import describe
from gcn_core.plots import pair
from gcn_core.plots.tables import model_name
from gcn_core.training.run import Run
from gcn_core.training.saving.stored import identity

SIDES = ("A", "B")


@dataclass(frozen=True)
class OfferedRun:
    title: str
    identity: str
    run: Callable[[], Run]


def side_by_side(session: Session, kept: list[Kept]) -> None:
    st.subheader("Side by side", anchor=False)
    found = _offered(session, kept)
    first = next(iter(found), "")
    second = next((name for name in found if found[name].identity != found[first].identity), None)
    if second is None:
        st.info("This needs two runs. Keep one, train another with other settings, and come back.")
        st.page_link(navigation.page("train"), label="Go to Train")
        return
    runs = {}
    for side, column, name in zip(SIDES, st.columns(2), (first, second), strict=True):
        with column:
            titles = {name: one.title for name, one in found.items()}
            chosen = pick(f"Run {side}", titles, f"run_{side}", name) or name
            key, start = (chosen, found[chosen].identity), partial(_measured, found[chosen].run)
            work = Work(f"run {side}", key, start, "comparison")
            if (job := panel.follow(session.jobs, work, patience=0.3)) and (run := job.result):
                runs[f"{side}: {model_name(run.config)}"] = run
    if len(runs) == len(SIDES):
        _tables(runs)
        figures = pair.curves(runs)
        columns = st.container(key="pair_curves").columns(len(figures))
        for column, (name, figure) in zip(columns, figures.items(), strict=True):
            with column:
                chart(f"pair_{name}", figure)
        _layers(session, runs)


def _offered(session: Session, kept: list[Kept]) -> dict[str, OfferedRun]:
    found = {}
    job = session.jobs.get(model_work(session))
    if job and (training := job.result) and training.run.predicts:
        run = training.run
        title = f"Now on Train: {model_name(run.config)} on {run.graph.name}"
        found["train"] = OfferedRun(title, identity(run), lambda: run)
    for one in kept:
        own = one.header.get("identity", one.path.name)
        found[one.path.name] = OfferedRun(one.name, own, partial(opened, one.path))
    return found


def _measured(opening: Callable[[], Run]) -> list[Run]:
    run = opening()
    return [run] if run.trace else []


def _layers(session: Session, runs: dict[str, Run]) -> None:
    with st.container(horizontal=True):
        layers.switches(session, layers=False)
    shown = {}
    for side, column, (title, run) in zip(SIDES, st.columns(2), runs.items(), strict=True):
        model = run.setup.model
        about = describe(run.trace.layers, run.trace) if model.layered else model.no_layers
        column.markdown(f"**{literal(title)}.** {literal(about)}")
        if model.layered:
            start = partial(still, partial(getattr, run, "trace"), True)
            shown[title] = layers.Pictures.of(
                session, Work(f"layers {side}", (identity(run),), start)
            )

    def draw() -> None:
        acts = [layers.Act(name, p.frame, runs[name].graph, p.state) for name, p in shown.items()]
        layers.perform(acts, session.choices.panels == "sized", key="pair_stage")

    if shown:
        panel.poll(draw, *(job for one in shown.values() for job in (one.linear, one.umap)))


def _tables(runs: dict[str, Run]) -> None:
    one, other = runs.values()
    with st.container():
        if one.graph.fingerprint != other.graph.fingerprint:
            st.warning("These runs were trained on different data, so their scores do not compare.")
        elif _split(one) != _split(other):
            st.warning("These runs differ in task or split, so their scores do not compare.")
    left, right = st.columns(2)
    with left:
        score_table(pair.scores(runs).reset_index(), metric=one.task.metric)
        st.caption("Each is one seed. The Depth page compares settings over several.")
    changed = pair.differences(runs)
    if changed.empty:
        right.caption("The settings are the same.")
    else:
        height = table_height(min(len(changed), 6))
        right.dataframe(changed.reset_index(), hide_index=True, height=height)


def _split(run: Run) -> list[object]:
    names = ("task", "split", "per_class", "split_seed", "folds")
    return [getattr(run.config, name) for name in names]
