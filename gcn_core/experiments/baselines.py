"""What a score is worth: the same task without the graph, and heuristics, on the same split."""

from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np
import pandas as pd

from gcn_core.experiments.tuning import tune
from gcn_core.settings.config import Config
from gcn_core.settings.presets import for_same_data
from gcn_core.tasks.labels import GRAPHLESS_TREES, HISTORY
from gcn_core.tasks.metrics import metric_named
from gcn_core.training.loop import fit
from gcn_core.training.run import Run
from gcn_core.trials.result import Result
from gcn_core.trials.rivals import TITLES, baseline_config, ignores_graph, other_rivals
from gcn_core.trials.runner import last_of, run_trials
from gcn_core.trials.significance import Gap, gap_over
from gcn_core.trials.store import RECENT
from gcn_core.trials.trial import Trial

CLOSED_FORMS = ("neighbours", "filter")
"""The rivals that read the graph and need no training."""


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


def compare(
    runs: Sequence[Run], baseline: Config | None = None, trained: Sequence[Run] = ()
) -> Iterator[Comparison | None]:
    """Set runs that differ only in seed beside the baselines. Yields None until the last value.

    ``baseline`` is the model without the graph, and ``trained`` its runs, where these are at hand.
    """
    first, task = runs[0], runs[0].task
    if not first.config.depth and first.setup.model.layered:  # It is the task's own baseline.
        trained = runs
    results = {"model": list(map(Result.of, runs)), task.baseline: list(map(Result.of, trained))}
    if not trained:
        config = baseline or baseline_config(first.config)
        results[task.baseline] = yield from _train_like(runs, config, search=not baseline)
    if first.setup.model.typed and first.config.depth:
        untyped = for_same_data("gcn", first.config)
        untyped = untyped.but(depth=first.config.depth, hidden=first.config.hidden)
        results["untyped_gcn"] = yield from _train_like(runs, untyped, search=True)
    others = list(other_rivals(task).values())
    rivals = yield from last_of(run_trials(first.graph, others, RECENT), None)
    yield from _comparison(first, results | {rival.name: [rival] for rival in rivals})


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
) -> Generator[None, None, list[Result]]:
    """``config`` with each of the runs' seeds, after the search that they had."""
    graph, results = runs[0].graph, []
    if search and runs[0].tuned:
        steps = tune(graph, config.but(seed=runs[0].config.seed), runs[0].tuned)
        results.append(Result.of(cast(Run, (yield from last_of(steps, None)))))
    for run in runs[len(results) :]:
        config = results[0].config if results else config  # It is chosen once, as the model's was.
        trial = Trial("", config.but(seed=run.config.seed))
        results += yield from last_of(run_trials(graph, [trial], RECENT), None)
    return results


def _comparison(run: Run, results: dict[str, list[Result]]) -> Iterator[Comparison | None]:
    task, cases = run.task, run.tested[1]
    ruled = {who: [(np.asarray(r.answers), r.threshold) for r in of] for who, of in results.items()}
    ruled |= {who: [(answers, None)] for who, answers in task.heuristics().items()}
    answers = {who: [answers for answers, _ in seeds] for who, seeds in ruled.items()}
    each = {who: [task.scores((a, cases), t) for a, t in seeds] for who, seeds in ruled.items()}
    scores = pd.DataFrame({who: pd.DataFrame(of).mean(skipna=False) for who, of in each.items()}).T
    merit = scores[task.metric].map(task.selector.merit)
    graphless = [who for who, of in results.items() if who != "model" and not of[0].depth]
    rival = max(graphless, key=lambda who: merit[who])
    gaps = {}
    for who in answers:  # A gap takes a bootstrap, so only those that may be cited are found.
        leads = merit[who] > merit["model"] and who not in graphless
        if leads or who in (rival, task.trivial, "untyped_gcn", HISTORY):
            gaps[who] = gap_over(task, answers["model"], answers[who], cases)
            yield None
    helps, sentence = _verdict(run, scores, gaps, rival)
    if idle := sum(result.untrained for result in results["model"]):
        seeds = f" in {idle} of {len(results['model'])} seeds" if len(results["model"]) > 1 else ""
        helps, evidence = None, _evidence(run, scores[task.metric], gaps, rival)
        sentence = f"This model is untrained{seeds}, so it cannot show whether the graph helps"
        sentence += f": {evidence}" if np.isfinite(gaps[rival].margin) else "."
    if "untyped_gcn" in results and all(result.untrained for result in results["untyped_gcn"]):
        sentence += " The GCN that ignores the types is untrained: its best epoch is 0."
    baseline = results[task.baseline][0].config
    yield Comparison(scores, helps, sentence, baseline, task.breakdown(answers))


def _verdict(
    run: Run, scores: pd.DataFrame, gaps: dict[str, Gap], rival: str
) -> tuple[bool | None, str]:
    """Whether the graph helped, judged against ``rival``, the best model without it."""
    task, model = run.task, run.setup.model
    unable = "so it cannot show whether the graph helps."
    if ignores_graph(run.config):
        return None, _standing(run, scores, gaps) or f"This model does not read the graph, {unable}"
    if task.cannot_choose:
        return None, f"The validation part cannot judge this model, {unable}"
    if why := task.obstacle(run.tested[1]):
        return None, f"The test part {why}, {unable}"
    if np.isnan(gaps[rival].margin):
        return None, f"This model has no test {task.selector.title}, {unable}"
    evidence = _evidence(run, scores[task.metric], gaps, rival)
    # Summaries of a node's own edges come from the graph too, and the rival reads them.
    what = "Reading neighbours" if run.setup.inputs.edge_spec.width else "The graph"
    if all(gaps[who].clearly_above for who in (rival, task.trivial)):
        if flaw := task.flaw(scores.loc["model"], scores.loc[task.trivial]):
            return False, f"{flaw}, so it does not show that the graph helps: {evidence}"
        if HISTORY in gaps and not gaps[HISTORY].clearly_above:
            return True, f"{what} helped, but no more than its keys' label history: {evidence}"
        if any(who in gaps and gaps[who].clearly_below for who in CLOSED_FORMS):
            return True, f"{what} helped, but a simpler model gets more from it: {evidence}"
        return True, f"{what} helped: {evidence}"
    verdict = f"{what} did not clearly help" if gaps[rival].size > 0 else f"{what} did not help"
    if run.config.depth > 3 and model.layered:
        verdict += " at this depth"
    elif any(gap.size < min(gaps[rival].size, 0) and gap.clearly_below for gap in gaps.values()):
        verdict += " this model"
    return False, f"{verdict}: {evidence}"


def _standing(run: Run, scores: pd.DataFrame, gaps: dict[str, Gap]) -> str:
    """For a list, how it compares with the best of the others that were weighed against it."""
    task = run.task
    if "pairs" not in task.offers or run.untrained:
        return ""
    own, write = scores[task.metric], task.selector.write
    others = [who for who in gaps if own[who] != own["model"] or who == task.trivial]
    best = max(others, key=lambda who: task.selector.merit(own[who]))
    return (
        f"This model takes no hops. Its test {task.selector.title} is {write(own['model'])}, "
        f"against {write(own[best])} for the {TITLES[best]} baseline ({gaps[best]})."
    )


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
    strongest = max(gaps, key=lambda who: task.selector.merit(scores[who]))
    for who, gap in gaps.items():
        score = write(scores[who])
        if who == "untyped_gcn":
            text += f" A GCN that ignores the types scores {score} ({gap})."
        elif who == HISTORY:
            text += f" The known labels of the rows that share a key give {score} ({gap})."
        elif who == task.trivial and not gap.clearly_above:
            text += f" Your model does not clearly beat the {TITLES[who]} baseline, {score}."
        elif who == "trees" and gap.clearly_below:
            text += f" Trees with the graph do better: {score}."
        elif who == strongest != rival and gap.clearly_below:
            text += f" The {TITLES[who]} baseline does better: {score}."
    return text
