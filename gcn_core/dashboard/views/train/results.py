"""A finished run: what its score is worth, where it errs, and what can be taken away."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import pandas as pd
import streamlit as st

from gcn_core.dashboard.hosting import kept_runs
from gcn_core.dashboard.runtime import navigation, panel
from gcn_core.dashboard.runtime.charts import chart
from gcn_core.dashboard.runtime.display import literal, message, score_table
from gcn_core.dashboard.runtime.jobs import Work
from gcn_core.dashboard.runtime.session import Session
from gcn_core.dashboard.runtime.training import model_work
from gcn_core.dashboard.runtime.widgets import download, download_table
from gcn_core.dashboard.views import final, layers
from gcn_core.dashboard.views.train import details, ranked
from gcn_core.experiments.baselines import Comparison, at_random, beside_random, compare
from gcn_core.experiments.explain.by_epoch import again, by_epoch
from gcn_core.plots import smoothing
from gcn_core.system import export
from gcn_core.system.errors import InputError
from gcn_core.tasks.labels import LabelTask
from gcn_core.tasks.splits import split_column
from gcn_core.training import repeat
from gcn_core.training.loop import finalised
from gcn_core.training.run import Run, with_threshold


def show(session: Session, run: Run, baseline: Run | None) -> None:
    st.subheader("Results", anchor=False)
    with st.container():
        for warning in run.warnings if session.trains else []:
            st.warning(message(warning))
    if not run.predicts:
        layers.measures(run.trace)
        _table_downloads(run)
        return
    task = run.task
    names = ["Scores", details.title(run), "Measures", "Repeat"]
    if isinstance(task, LabelTask):
        names += ["Ranked list", "Score new files"]
    scores, particulars, measures, lines, *uses = st.tabs(names, key="results", on_change="rerun")
    with particulars:
        threshold = details.chosen_threshold(session, run)
        details.show(session, run, threshold, bool(particulars.open))
    # A copy works out its scores anew, so it serves only what is taken away.
    ruled = with_threshold(run, threshold)
    for tab, draw, used in zip(uses, (ranked.show, ranked.new_files), (run, ruled), strict=False):
        if tab.open and isinstance(task, LabelTask):
            with tab:
                draw(session, used, task)
    with scores:
        if baseline:
            start = partial(compare, [run], trained=[baseline])
            work = Work("comparison", model_work(session).key, start, "comparison")
            panel.follow(session.jobs, work, partial(_scores, run), patience=0.3)
        if split_column(run.graph, run.config):
            _random_split(session, run)
    # A browser takes as long over a closed tab's tables and code as over an open one's.
    if measures.open:
        with measures:
            if session.model.layered:
                _smoothness(session, run)
            layers.measures(run.trace)
    if lines.open:
        given = {} if threshold is None else {"threshold": threshold}
        lines.code(repeat.command(run, **given), "bash", wrap_lines=True)
        lines.code(repeat.python(run), "python", wrap_lines=True)

    st.subheader("Take it away", anchor=False)
    if ruled.refitted:
        final_run: Run | None = final.downloads(ruled, ruled.refitted)
        evaluated = replace(ruled, refitted=None)
    else:
        final_run = final.show(session, model_work(session).key, partial(finalised, run))
        evaluated = ruled
    _table_downloads(evaluated)
    with st.container(horizontal=True, vertical_alignment="center"):
        _keep(session, final_run or ruled)
        download("Run file", partial(kept_runs.contents, evaluated), kept_runs.file_name(run))
        st.page_link(navigation.page("diagnose"), label="Build a report")
        st.page_link(navigation.page("depth"), label="Which depth is best?")
        if session.diagnosable:
            st.page_link(navigation.page("diagnose"), label="Diagnose this model")


def _scores(run: Run, compared: Comparison) -> None:
    st.markdown(f"**{literal(compared.sentence)}**")
    score_table(compared.readable().reset_index(), metric=run.task.metric)
    if (activity := compared.by_activity) is not None:
        st.caption("By users' training interactions. A graph should help those with few the most.")
        score_table(activity)
    st.caption(literal(f"{run.describe()} {run.task.visible}"))


def _smoothness(session: Session, run: Run) -> None:
    measure, training = layers.measure_picker(session), session.jobs.get(model_work(session))
    past = training.result.past if training and training.result else ()

    def start() -> Iterator[pd.DataFrame | None]:
        return by_epoch(map(replace, past) if past else again(run))  # Copies keep no measures.

    def draw(table: pd.DataFrame) -> None:
        chart("by_epoch", smoothing.by_epoch(table, measure))

    left, right = st.columns(2)
    with left:
        chart("by_layer", smoothing.by_layer(run.layers, measure))
    with right:
        work = Work("epochs", model_work(session).key, start, "series of epochs")
        panel.follow(session.jobs, work, draw)


def _random_split(session: Session, run: Run) -> None:
    def start() -> Iterator[str]:
        for other in at_random(run):  # noqa: B007
            yield ""
        yield beside_random(run, other)

    work = Work("random", model_work(session).key, start, "run on a random split")
    label = "Compare with a random split"
    panel.follow(session.jobs, work, lambda text: st.markdown(literal(text)), label, "secondary")


def _table_downloads(run: Run) -> None:
    names = list(run.trace.layers["name"])
    first = 1 if "ids" in run.setup.inputs.source else 0  # One-hot ids are no embedding.
    with st.container(horizontal=True, vertical_alignment="bottom"):
        format = st.selectbox("Format", export.FORMATS, width=110)
        if run.predicts:
            download_table("Predictions", run.predictions, f"predictions.{format}")
        download_table("Measures", lambda: run.layers, f"measures.{format}")
        if len(names) > 1:
            offered = range(first, len(names))
            from_the_end = 2 if run.layers["kind"].iloc[-1] == "logits" else 1
            usual = max(len(offered) - from_the_end, 0)
            layer = st.selectbox("Layer to embed", offered, usual, names.__getitem__, width=140)
            download_table("Embeddings", partial(run.embeddings, layer), f"embeddings.{format}")
    words = pd.DataFrame({"text": run.graph.ids.append(pd.Index(run.graph.label_names, dtype=str))})
    if format == "csv" and export.needs_guard(words):
        st.caption(export.GUARD_NOTE)


def _keep(session: Session, run: Run) -> None:
    about = "One file with the settings, weights, scores, the graph itself and any final model."
    name = st.text_input(
        "Name",
        max_chars=kept_runs.LONGEST_NAME,
        placeholder="Name it (optional)",
        label_visibility="collapsed",
        width=160,
    )
    if st.button("Keep this run", icon=":material/bookmark:", help=about):
        try:
            kept = kept_runs.keep(session.visitor, run, name)
            st.toast(literal(f"Kept as “{kept.name}”. It is listed on the Runs page."))
        except InputError as error:
            st.error(message(str(error)))
