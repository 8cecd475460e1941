"""``gcn-lab train``"""

from argparse import Namespace
from dataclasses import asdict, replace
from typing import Any, cast

import pandas as pd
import torch

from gcn_core import api
from gcn_core.cli import common, ranking
from gcn_core.cli.console import warn_all
from gcn_core.cli.outputs import Outputs
from gcn_core.cli.parser import given
from gcn_core.experiments.baselines import at_random, beside_random
from gcn_core.measures.record import describe, mean_layers
from gcn_core.settings.config import applies
from gcn_core.system.errors import InputError
from gcn_core.tasks.labels import LabelTask
from gcn_core.tasks.metrics import metric_named, per_class
from gcn_core.tasks.tags import Tags
from gcn_core.training import repeat
from gcn_core.training.loop import finalised
from gcn_core.training.run import Run, with_threshold
from gcn_core.training.threads import using_threads
from gcn_core.values.graph import PARTS

MEASURES = ["name", "mean_cosine", "dirichlet_energy", "effective_rank", "zero_rows", "collapsed"]
"""The columns of ``run.layers`` that are printed."""


def run(arguments: Namespace) -> None:
    _check(arguments)
    with (
        Outputs(
            arguments, tables=["predictions", "embeddings", "measures"], others=["save", "plot"]
        ) as outputs,
        using_threads(getattr(arguments, "threads", torch.get_num_threads())),
    ):
        runs = _train(arguments)
        # Files, the confusion matrix and the command are of the seed that is best on validation.
        chosen = max(runs, key=lambda run: run.score("val")) if runs[0].predicts else runs[0]
        if ranking.wants_final(arguments):
            chosen = _final(arguments, chosen)
        requested = ranking.Requested(arguments, chosen)
        _write_files(requested, outputs)
        _show(requested, runs, outputs)


def _show(requested: ranking.Requested, runs: list[Run], outputs: Outputs) -> None:
    arguments, chosen = requested.arguments, requested.run
    layers, model = mean_layers([run.layers for run in runs]), chosen.setup.model
    scores = {part: pd.DataFrame([run.scores(part) for run in runs]) for part in PARTS}
    seeds = [chosen if run.config.seed == chosen.config.seed else run for run in runs]
    warnings = list(dict.fromkeys(warning for run in seeds for warning in run.warnings))
    warn_all(warnings)
    result = {
        "config": runs[0].config,
        **{part: table.mean(skipna=False).to_dict() for part, table in scores.items()},
        "test_std": scores["test"].std().to_dict(),
        "runs": [
            {
                "seed": r.config.seed,
                "epoch": r.epoch,
                "stopped": r.stopped,
                "folds": len(r.folds),
                "val": r.val,
                "test": r.test,
            }
            for r in runs
        ],
        "feature_norm": chosen.setup.inputs.norm,
        "layers": layers,
        "summary": describe(layers, chosen.trace) if model.layered else model.no_layers,
        "command": repeat.command(chosen, **given(arguments, "threshold")),
        "warnings": list(dict.fromkeys([*chosen.graph.report.warnings, *warnings])),
        "untrained": chosen.untrained,
        "final": chosen.refitted.describe() if chosen.refitted else None,
    }
    text, details = [], []
    if chosen.predicts:
        result |= {"metric": chosen.task.metric, "rule": chosen.predictor.threshold}
        # Other tasks have no classes, and refuse a threshold here.
        if isinstance(chosen.task, LabelTask) or "threshold" in arguments:
            with outputs.attempt("Scoring by class"):
                details = _add_details(result, chosen, getattr(arguments, "threshold", None))
        text.append(_score_table(scores, chosen))
        if "compare_random" in arguments:
            other = api.follow(at_random(chosen), True, "random split")
            result["random_split"] = other.test
            text.append(beside_random(chosen, other))
        if "no_baselines" not in arguments:
            with outputs.attempt("The baselines"):
                text += _add_baselines(result, runs)
        with outputs.attempt("The ranked list or the reasons"):
            text += requested.report(result)
    text += [chosen.describe(), *details]
    if model.layered and chosen.config.depth and not model.smooths_by_design:
        text += [common.text_table(layers[MEASURES]), result["summary"]]
    common.show(arguments, result, *map(str, text), f"To repeat it: {result['command']}")


def _check(arguments: Namespace) -> None:
    for name, count in given(arguments, "seeds", "threads").items():
        if not 1 <= count <= 1000:
            raise InputError(f"--{name} must be from 1 to 1,000, not {count}.")
    if "layer" in arguments and "embeddings" not in arguments:
        raise InputError("--layer chooses what --embeddings writes, and needs that flag.")
    if "compare_random" in arguments and getattr(arguments, "split", "auto") == "random":
        raise InputError("The split is random already. Leave out --compare-random.")


def _train(arguments: Namespace) -> list[Run]:
    seeds, settings = getattr(arguments, "seeds", 1), common.settings_from(arguments)
    graph = common.graph_from(arguments)
    ranking.check(arguments, graph)
    if "compare_random" in arguments and graph.split is None:
        raise InputError("--compare-random needs a split to compare with, such as --split-by.")
    first = api.train(graph, tune="tune" in arguments, progress=True, **settings)
    runs = [first]
    # Further seeds take the first one's settings, unless those were tuned over all folds, and so
    # have seen each fold's test cases.
    tune_again = first.chosen is not None
    if not tune_again:
        settings = asdict(first.config)
    for seed in range(first.config.seed + 1, first.config.seed + seeds):
        settings["seed"] = seed
        runs.append(api.train(graph, tune=tune_again, progress=True, **settings))
    return [with_threshold(run, getattr(arguments, "threshold", None)) for run in runs]


def _final(arguments: Namespace, run: Run) -> Run:
    steps = finalised(run, getattr(arguments, "coverage", None))
    run = cast(Run, api.follow(steps, True, "final model"))
    return with_threshold(run, getattr(arguments, "threshold", None))


def _write_files(requested: ranking.Requested, outputs: Outputs) -> None:
    arguments, run = requested.arguments, requested.run
    outputs.file("save", run.save)
    outputs.table("predictions", lambda: requested.table)
    outputs.page("plot", lambda: _plot(run, getattr(arguments, "of", None)))
    outputs.table("embeddings", lambda: run.embeddings(**given(arguments, "layer")))
    outputs.table("measures", lambda: run.layers)


def _plot(run: Run, of: str | None) -> str:
    from gcn_core.plots.report import against_truth  # Plotly takes a second to load.

    return against_truth(run, of)


def _add_details(result: dict[str, Any], run: Run, threshold: float | None) -> list[str]:
    """The test scores of each class or tag."""
    if isinstance(run.task, LabelTask) and run.graph.outcome:
        if not isinstance(run.task.target, Tags):
            return []
        result["threshold"] = run.threshold
        result["tags"] = tags = run.task.target.by_tag(run.tested)
        return [f"Test {run.task.unit} by tag:\n" + common.text_table(tags, "{:.1%}".format)]
    counts = run.confusion(threshold)
    assert isinstance(run.task, LabelTask)
    classes = per_class(counts).reset_index()
    result |= {"classes": classes, "confusion": counts.to_numpy().tolist()}
    text = [f"Test {run.task.unit} by class:\n" + common.text_table(classes, "{:.1%}".format)]
    if run.threshold is not None:
        positive = run.task.classes[run.task.positive]
        result |= {"positive_class": positive, "threshold": run.threshold}
        if run.predictor.threshold is None:
            best = f"--threshold {run.threshold:.3f} finds {positive} best (F1)"
            text.append(f"The likelier class is predicted. On validation data, {best}.")
    return text


def _score_table(scores: dict[str, pd.DataFrame], run: Run) -> str:
    seeds = len(scores["test"])
    table = pd.DataFrame({part: table.mean(skipna=False) for part, table in scores.items()})
    title = f"Scores at epoch {run.epoch}, the best on validation data:"
    if run.untrained:
        title = "Scores of the untrained model:"
    elif not applies("epochs", vars(run.config)):
        title = "Scores:"
    if run.earlier_folds:
        title = f"Scores over {len(run.folds)} folds, each at its best epoch on validation data:"
    if seeds > 1:
        table["test_std"] = scores["test"].std()
        title = f"Means over {seeds} seeds, each at its best epoch on validation data:"
    written = _written(table.T).T  # Here each metric has a row.
    return f"{title}\n{common.text_table(written.reset_index(names=''))}"


def _written(scores: pd.DataFrame) -> pd.DataFrame:
    """Each column as its metric writes it."""
    return scores.apply(
        lambda column: column.map(metric_named(column.name).write, na_action="ignore")
    )


def _add_baselines(result: dict[str, Any], runs: list[Run]) -> list[str]:
    compared = api.baselines(*runs, progress=True)
    result |= {
        "baselines": compared.scores.drop("model").to_dict("index"),
        "baseline_config": compared.graphless,
        "graph_helps": compared.graph_helps,
        "comparison": compared.sentence,
    }
    written = replace(compared, scores=_written(compared.scores))
    table = common.text_table(written.readable().reset_index())
    if compared.by_activity is not None:
        result["by_activity"] = compared.by_activity
        table += "\n\nBy training interactions:\n" + common.text_table(
            compared.by_activity, runs[0].task.selector.write
        )
    return [table, f"{compared.sentence}\n{runs[0].task.visible}"]
