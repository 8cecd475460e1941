"""What a score is worth: the same task without the graph, and heuristics, on the same split."""

from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gcn_core.experiments.references import GRAPHLESS_TREES, references
from gcn_core.experiments.significance import Gap, gap_over
from gcn_core.experiments.tuning import tune
from gcn_core.settings.config import Config
from gcn_core.settings.presets import for_same_data
from gcn_core.tasks import task_named
from gcn_core.tasks.metrics import metric_named
from gcn_core.tasks.task import Answers
from gcn_core.training.loop import fit
from gcn_core.training.run import Run

TITLES = {
    "model": "this model",
    "mlp": "MLP",
    "factorisation": "matrix factorisation",
    GRAPHLESS_TREES: "trees without the graph",
    "trees": "trees with the graph",
    "untyped_gcn": "GCN without the types",
    "label_propagation": "label propagation",
    "majority": "majority class",
    "mean": "training mean",
    "frequency": "tag frequency",
    "common_neighbours": "common neighbours",
    "adamic_adar": "Adamic-Adar",
    "chance": "chance",
    "popularity": "popularity",
}


@dataclass(frozen=True, eq=False)
class Comparison:
    scores: pd.DataFrame
    """Test scores, as means over seeds, with a row for the ``model`` and for each baseline."""
    graph_helps: bool | None
    """Whether the model clearly beats the best graphless one; None if that cannot be told."""
    sentence: str
    graphless: Config
    by_activity: pd.DataFrame | None = None
    """In recommendation, the selecting score by users' number of training interactions."""

    def readable(self) -> pd.DataFrame:
        near = {GRAPHLESS_TREES: "trees without neighbours"} if self.graphless.edge_features else {}
        return self.scores.rename(
            index=TITLES | near, columns=lambda name: metric_named(name).title
        ).rename_axis("test scores")


def baseline_config(config: Config) -> Config:
    """The model to beat, which does not read the graph."""
    return task_named(config.task).baseline_config(config)


def compare(
    runs: Sequence[Run], baseline: Config | None = None, trained: Sequence[Run] = ()
) -> Iterator[Comparison | None]:
    """Set runs that differ only in seed beside the baselines. Yields None until the last value.

    ``baseline`` is the model without the graph, and ``trained`` its runs, where these are at hand.
    """
    first = runs[0]
    if first.config.depth == 0 == first.task.least_depth:  # It is the task's own baseline.
        trained = runs
    trained = trained or (
        yield from _train_like(runs, baseline or baseline_config(first.config), not baseline)
    )
    models = {"model": runs, first.task.baseline: trained}
    if first.setup.model.typed:
        untyped = for_same_data("gcn", first.config)
        untyped = untyped.but(depth=first.config.depth, hidden=first.config.hidden)
        models["untyped_gcn"] = yield from _train_like(runs, untyped, search=True)
    answers = {name: [run.tested[0] for run in seeds] for name, seeds in models.items()}
    others = (yield from references(first)) | first.task.heuristics()
    answers |= {name: [one] for name, one in others.items()}
    yield from _comparison(first, answers, trained[0].config)


def at_random(run: Run) -> Iterator[Run]:
    """The same model on a random split, which lets it learn from the future or from a group."""
    return fit(run.graph, run.config.but(split="random"))


def beside_random(run: Run, other: Run) -> str:
    metric = run.task.selector
    own, drawn = (metric.write(one.score("test", metric.name)) for one in (run, other))
    return (
        f"On a random split the test {metric.title} is {drawn}, against {own} on this split "
        f"({run.task.split.name}). Their test {run.task.unit} differ, so a small gap may be luck."
    )


def _train_like(
    runs: Sequence[Run], config: Config, search: bool
) -> Generator[None, None, list[Run]]:
    """``config`` with each of the runs' seeds, after the search that they had."""
    graph, trained = runs[0].graph, []
    if search and runs[0].tuned:
        for found in tune(graph, config, runs[0].tuned):
            config = found.best.config
            yield None
    for run in runs:
        for last in fit(graph, config.but(seed=run.config.seed)):  # noqa: B007
            yield None
        trained.append(last)
        config = last.config  # A decay is chosen once, as the model's was.
    return trained


def _comparison(
    run: Run, answers: dict[str, list[Answers]], baseline: Config
) -> Iterator[Comparison | None]:
    task, cases = run.task, run.tested[1]
    scores = pd.DataFrame(
        {
            who: pd.DataFrame([task.scores(one, cases) for one in seeds]).mean(skipna=False)
            for who, seeds in answers.items()
        }
    ).T
    merit = scores[task.metric].map(task.selector.merit)
    graphless = [who for who in (task.baseline, GRAPHLESS_TREES) if who in answers]
    rival = max(graphless, key=lambda who: merit[who])
    gaps = {}
    for who in answers:  # A gap takes a bootstrap, so only those that may be cited are found.
        leads = merit[who] > merit["model"] and who not in graphless
        if leads or who in (rival, task.trivial, "untyped_gcn"):
            gaps[who] = gap_over(task, answers["model"], answers[who], cases)
            yield None
    helps, sentence = _verdict(run, scores, gaps, rival)
    yield Comparison(scores, helps, sentence, baseline, task.breakdown(answers))


def _verdict(
    run: Run, scores: pd.DataFrame, gaps: dict[str, Gap], rival: str
) -> tuple[bool | None, str]:
    """Whether the graph helped, judged against ``rival``, the best model without it."""
    task, model = run.task, run.setup.model
    ignores_graph = not model.hops(run.config)
    if ignores_graph or np.isnan(gaps[rival].margin):
        why = "does not read the graph" if ignores_graph else f"has no test {task.selector.title}"
        return None, f"This model {why}, so it cannot show whether the graph helps."
    evidence = _evidence(run, scores[task.metric], gaps, rival)
    # Summaries of a node's own edges come from the graph too, and the rival reads them.
    what = "Reading neighbours" if run.setup.inputs.edge_spec.width else "The graph"
    if all(gaps[who].clearly_above for who in (rival, task.trivial)):
        if flaw := task.flaw(scores.loc["model"], scores.loc[task.trivial]):
            return False, f"{flaw}, so it does not show that the graph helps: {evidence}"
        return True, f"{what} helped: {evidence}"
    verdict = f"{what} did not {'clearly ' * (gaps[rival].size > 0)}help"
    if run.config.depth > 3 and model.layered:
        verdict += " at this depth"
    elif any(gap.size < min(gaps[rival].size, 0) and gap.clearly_below for gap in gaps.values()):
        verdict += " this model"
    return False, f"{verdict}: {evidence}"


def _evidence(run: Run, scores: pd.Series, gaps: dict[str, Gap], rival: str) -> str:
    task, write = run.task, run.task.selector.write
    title = "a two-layer MLP" if rival == "mlp" else TITLES[rival]
    if rival == GRAPHLESS_TREES and run.config.edge_features:
        title = "trees without neighbours"
    if rival in ("mlp", GRAPHLESS_TREES):
        title += run.setup.inputs.caveat
    text = (
        f"test {task.selector.title} is {write(scores['model'])}, against "
        f"{write(scores[rival])} for {title} ({gaps[rival]})."
    )
    for who, gap in gaps.items():
        score = write(scores[who])
        if who == "untyped_gcn":
            text += f" A GCN that ignores the types scores {score} ({gap})."
        elif who == task.trivial and not gap.clearly_above:
            text += f" Your model does not clearly beat the {TITLES[who]} baseline, {score}."
        elif who == "trees" and gap.clearly_below:
            text += f" Trees with the graph do better: {score}."
        elif who != rival and gap.clearly_below:
            text += f" The {TITLES[who]} baseline does better: {score}."
    return text
