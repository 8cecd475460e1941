"""How each kind of result displays in a notebook: a sentence, a small table and its figure."""

from functools import singledispatch
from typing import NamedTuple

import pandas as pd

from gcn_core.experiments.diagnosis.diagnose import Diagnosis
from gcn_core.experiments.diagnosis.forecast import Forecast
from gcn_core.experiments.search.result import Search
from gcn_core.experiments.sweep.result import Sweep
from gcn_core.plots import cosine, evidence, families, markup, scores, style
from gcn_core.plots.tables import VERDICTS, model_name, sweep_table
from gcn_core.tasks.metrics import metric_named
from gcn_core.training.run import Run
from gcn_core.values.graph import PARTS

MOST_ROWS = 12


class Card(NamedTuple):
    html: str
    figure: style.Figure | None


def show(result: object) -> None:
    from IPython.display import display

    html, figure = card(result)
    display({"text/html": html, "text/plain": repr(result)}, raw=True)
    if figure:
        display(style.for_notebook(figure))


@singledispatch
def card(result: object) -> Card:
    raise TypeError(f"A {type(result).__name__} has no card.")


@card.register
def _run(run: Run) -> Card:
    title = f"{model_name(run.config)} on {run.graph.name}"
    html = markup.heading(title) + markup.text(*run.warnings)
    if run.predicts:
        titles = {metric: metric_named(metric).title for metric in run.task.metrics}
        table = pd.DataFrame({part: run.scores(part) for part in PARTS}).rename(titles)
        html += markup.table(table.rename_axis("score").reset_index(), "{:,.3f}")
    return Card(html, cosine.similarity(run.trace, -2) if run.setup.model.layered else None)


@card.register
def _sweep(sweep: Sweep) -> Card:
    table = sweep_table(sweep).filter(["variant", "edge_noise", "depth", "val", "test", "test_std"])
    html = markup.text(sweep.sentence, *sweep.warnings) + _first_rows(table, "summary")
    return Card(html, scores.depth(sweep) if len(table) else None)


@card.register
def _search(search: Search) -> Card:
    if search.winner is None:
        return Card(markup.text("No model has a score yet."), None)
    table = search.leaderboard.drop_duplicates("family").drop(columns="settings")
    html = markup.text(search.sentence) + _first_rows(table, "leaderboard")
    return Card(html, families.by_depth(search))


@card.register
def _diagnosis(diagnosis: Diagnosis) -> Card:
    if diagnosis.verdict is None:
        return Card(markup.text("There is no verdict yet."), None)
    html = markup.heading(VERDICTS[diagnosis.verdict])
    html += markup.text(diagnosis.summary, diagnosis.advice)
    return Card(html + _first_rows(diagnosis.controls, "controls"), evidence.controls(diagnosis))


@card.register
def _forecast(forecast: Forecast) -> Card:
    table = forecast.hops[["hop", "val", "mean_cosine"]]
    html = markup.text(forecast.sentence) + _first_rows(table, "hops")
    return Card(html, scores.forecast(forecast) if len(table) else None)


def _first_rows(table: pd.DataFrame, attribute: str) -> str:
    html = markup.table(table.head(MOST_ROWS), "{:,.3f}")
    return html + markup.text(f"The rest is in .{attribute}.") if len(table) > MOST_ROWS else html
