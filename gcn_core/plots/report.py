"""One HTML file that opens offline: data, scores, layers, depth, diagnosis and how to repeat it."""

import json
from html import escape

import pandas as pd
from plotly.offline import get_plotlyjs

from gcn_core import __version__
from gcn_core.experiments.diagnosis.forecast import Forecast
from gcn_core.experiments.diagnosis.readout import LABELS_ONLY
from gcn_core.experiments.study import Study
from gcn_core.loading.summary import summarise
from gcn_core.measures.projection import linear_picture
from gcn_core.measures.record import describe
from gcn_core.plots import cosine, evidence, markup, overview, panels, scores, squeeze, style, truth
from gcn_core.plots.tables import MEANINGS, VERDICTS, counts, model_name, remedy_table
from gcn_core.tasks.labels import LabelTask
from gcn_core.training import repeat
from gcn_core.training.run import Run
from gcn_core.values.graph import Graph

_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #222; max-width: 940px; margin: 2em auto; }
h2 { border-bottom: 1px solid #ddd; margin-top: 2em; }
table { border-collapse: collapse; margin: 1em 0; font-size: 13px; }
th, td { border-bottom: 1px solid #ddd; padding: 3px 8px; text-align: left; }
pre { background: #f5f5f5; padding: 1em; white-space: pre-wrap; }
figure { margin: 1.5em 0; }
figcaption { color: #555; font-size: 14px; }
"""
_CONFUSION = "Test cases by their label and by what was predicted."
_COSINES = (
    "Left, the mean cosine between nodes by layer: 1 means that all point one way. Then the "
    "cosines within the last hidden layer, as a distribution and pair by pair."
)


def report(study: Study) -> str:
    run, sweep = study.run, study.sweep
    sections = {
        "Why does it score as it does?": _diagnosis(study),
        "The data": _data(run.graph),
        "Scores, beside the baselines": _scores(study),
        "What each layer does to the nodes": _layers(run),
        "Which depth is best?": [
            markup.text(sweep.sentence),
            _chart(scores.depth(sweep), scores.depth_caption(sweep)),
        ],
        "Forecast: what propagation alone does": _forecast(study.forecast),
        "Repeat it": [
            f"<pre>{escape(repeat.command(run))}</pre><pre>{escape(repeat.python(run))}</pre>",
            markup.text(f"GCN Depth Lab {__version__}; data fingerprint {run.graph.fingerprint}."),
        ],
    }
    return _page(f"{model_name(run.config)} on {run.graph.name}", sections)


def drawing(graph: Graph) -> str:
    """A page with the graph's counts and a picture of it."""
    figure, caption = overview.network(graph)
    return _page(graph.name, {"Data": _data(graph), "Picture": [_chart(figure, caption)]})


def against_truth(run: Run, of: str | None) -> str:
    chart = _chart(*truth.against_truth(run, of))
    return _page(f"{model_name(run.config)} on {run.graph.name}", {"Against the truth": [chart]})


def _page(title: str, sections: dict[str, list[str]]) -> str:
    title = escape(title)
    body = "".join(
        f"<h2>{name}</h2>\n{''.join(parts)}\n" for name, parts in sections.items() if parts
    )
    return (
        f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{title}</title>'
        f"<style>{_STYLE}</style><script>{get_plotlyjs()}</script>"
        f"<body><h1>{title}</h1>\n{body}</body></html>"
    )


def _data(graph: Graph) -> list[str]:
    report = graph.report
    return [
        markup.text(report.about, *report.warnings),
        markup.table(pd.DataFrame([counts(summarise(graph))]), "{:.3f}"),
        markup.bullets(f"{change.count:,} {change.what}" for change in report.changes),
    ]


def _scores(study: Study) -> list[str]:
    run, comparison = study.run, study.comparison
    number = "{:.1%}" if run.task.selector.share else "{:,.3f}"
    parts = [
        markup.text(comparison.sentence, run.describe(), run.task.visible, *run.warnings),
        markup.table(comparison.readable().reset_index(), number),
        _chart(scores.curves(run), "Loss and score by epoch. The star is the epoch that is used."),
    ]
    if run.predicts and isinstance(run.task, LabelTask):
        if not run.graph.outcome:
            parts.append(_chart(overview.confusion(run.confusion()), _CONFUSION))
        elif len(run.tested[1]):
            parts.append(_chart(*truth.against_truth(run)))
    if (activity := comparison.by_activity) is not None:
        parts.append(markup.table(activity))
    return parts


def _layers(run: Run) -> list[str]:
    if not run.setup.model.layered:
        return [markup.text(run.setup.model.no_layers)]
    picture = linear_picture(run.trace)
    return [
        markup.text(describe(run.layers, run.trace), *run.trace.notes),
        _chart(panels.panels(picture), panels.caption(picture)),
        _chart(cosine.similarity(run.trace, -2), _COSINES),
        "<details><summary>All measures</summary>",
        markup.table(run.layers, "{:.3g}"),
        "</details>",
    ]


def _forecast(found: Forecast | None) -> list[str]:
    if found is None:
        return []
    return [
        markup.text(found.sentence),
        _chart(scores.forecast(found), scores.forecast_caption(found)),
    ]


def _diagnosis(study: Study) -> list[str]:
    if not study.run.setup.model.layered:
        return []
    if (diagnosis := study.diagnosis) is None:
        return [markup.text(LABELS_ONLY)]
    number = "{:.1%}" if diagnosis.evidence.metric.share else "{:.3f}"
    parts = [
        _chart(evidence.controls(diagnosis), evidence.CAPTION),
        markup.heading(VERDICTS[diagnosis.verdict or "inconclusive"]),
        markup.text(diagnosis.summary, MEANINGS.get(diagnosis.verdict or "", "")),
        *(_chart(*picture) for picture in squeeze.pictures(diagnosis.squeeze)),
        markup.bullets(finding.text for finding in diagnosis.findings),
        markup.table(diagnosis.controls, number),
    ]
    if diagnosis.remedies:
        parts += [markup.text(diagnosis.advice), markup.table(remedy_table(diagnosis), number)]
    return parts


def _chart(figure: style.Figure, caption: str) -> str:
    place = "document.currentScript.previousElementSibling"
    whole = f"{{...{style.to_json(figure)}, config: {json.dumps(style.CONFIG)}}}"
    drawn = f"<div></div><script>Plotly.newPlot({place}, {whole})</script>"
    return f"<figure>{drawn}<figcaption>{escape(caption)}</figcaption></figure>"
