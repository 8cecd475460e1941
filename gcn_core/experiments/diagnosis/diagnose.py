"""Why a model scores as it does, found by experiment on training and validation cases."""

import math
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from numbers import Integral
from typing import cast

import pandas as pd

from gcn_core.experiments.diagnosis import controls, findings
from gcn_core.experiments.diagnosis.controls import Control
from gcn_core.experiments.diagnosis.evidence import WORTHWHILE, Evidence
from gcn_core.experiments.diagnosis.findings import Finding
from gcn_core.experiments.diagnosis.pace import pace_for
from gcn_core.experiments.diagnosis.readout import LABELS_ONLY, averages, read_hops
from gcn_core.experiments.diagnosis.squeeze import Squeeze, shuffled, squeeze_of
from gcn_core.experiments.diagnosis.verdict import (
    Contrast,
    decide,
    fault,
    has_bottleneck,
    has_dropped,
    suspects_bottleneck,
)
from gcn_core.experiments.search.loop import Limit
from gcn_core.settings.config import Config
from gcn_core.system import machine
from gcn_core.system.errors import InputError
from gcn_core.system.shown import Shown
from gcn_core.tasks import task_named
from gcn_core.tasks.labels import LabelTask
from gcn_core.training import memory
from gcn_core.training.loop import fit
from gcn_core.training.setup import Setup
from gcn_core.trials.rivals import ignores_graph
from gcn_core.trials.runner import Bench, Results
from gcn_core.trials.significance import Gap
from gcn_core.trials.store import Store
from gcn_core.trials.trial import Trial
from gcn_core.trials.workers import LOCAL, Workers
from gcn_core.values.graph import Graph
from gcn_core.values.progress import Progress

Steps = Generator["Diagnosis", None, "Diagnosis"]

MOST_SEEDS = 100
RESERVE = 0.1
"""Of a budget, for measuring the layers and weighing the gaps."""
NO_TIME = "Time ran out before the model and its basic controls were trained. Raise the budget."


@dataclass(frozen=True)
class Remedy:
    """Settings to apply, and their validation score over the diagnosis's seeds."""

    name: str
    config: Config
    val: float
    val_std: float
    gap: Gap
    """Its lead over the best two-layer model, which is the MLP if the graph does not help."""


@dataclass(frozen=True, eq=False, repr=False)
class Diagnosis(Shown):
    """The diagnosis so far. Scores are of the one ``metric``, and never of test nodes."""

    config: Config
    metric: str
    seeds: int
    total: int
    done: int = 0
    """Finished runs, of ``total``. Propagation alone counts as one. Follow-ups add to both."""
    step: str = ""
    """What is running now."""
    evidence: Evidence = field(default_factory=Evidence)
    findings: tuple[Finding, ...] = ()
    collapsed: bool = False
    """Whether any seed's model has a collapsed layer. That is a symptom, not a cause."""
    verdict: str | None = None
    summary: str = ""
    remedies: tuple[Remedy, ...] = ()
    """The winner, then the others by validation score."""
    advice: str = ""
    deciding: Contrast | None = None
    """Set with the verdict."""
    squeeze: Squeeze | None = None
    """Set with the verdict ``bottleneck``."""
    cut: bool = False
    """Whether the budget cost it seeds, epochs or controls. The summary then says which."""

    @property
    def progress(self) -> Progress:
        return Progress(self.done, self.total, self.step or "Deciding")

    @property
    def controls(self) -> pd.DataFrame:
        """Means over seeds. ``train`` is the best training score of any epoch."""
        shown = (*self.evidence.controls, *self.evidence.readouts[-1:])
        rows = [(c.name, c.depth, c.train, c.val, c.val_std) for c in shown]
        return pd.DataFrame(rows, columns=["name", "depth", "train", "val", "val_std"])

    def __repr__(self) -> str:
        return f"Diagnosis({self.verdict!r}, collapsed={self.collapsed}, summary={self.summary!r})"


def diagnose(
    graph: Graph,
    config: Config,
    seeds: int = 3,
    budget: float | None = None,
    store: Store | None = None,
    workers: Workers = LOCAL,
) -> Iterator[Diagnosis]:
    """Train the model and its controls, and yield the diagnosis so far again and again."""
    if not (isinstance(seeds, Integral) and 1 <= seeds <= MOST_SEEDS):
        raise InputError(f"seeds must be a whole number from 1 to {MOST_SEEDS}, not {seeds!r}.")
    config.but(seed=config.seed + seeds - 1)  # The last seed must be in range too.
    seconds = math.inf if budget is None else float(Limit(budget).checked().budget or 0)
    deadline, setup = time.time() + (1 - RESERVE) * seconds, _one_split(graph, config)
    task = cast(LabelTask, setup.task).to_choose()
    state = Diagnosis(config, task.metric, seeds, total=1, step="Propagating the features alone")
    yield state
    workers.check()
    pace = pace_for(graph, setup.config, seeds, deadline - time.time(), workers)
    state = yield from _read_out(replace(state, seeds=pace.seeds), setup, task)
    task = replace(task, config=pace.config)
    with closing(Bench(graph, store, workers, pace.side_by_side, deadline)) as bench:
        state = yield from _investigate(state, bench, task)
    lacks = [*pace.savings, "only some controls"] if bench.cut else pace.savings
    if lacks and state.summary != NO_TIME:
        note = f"Time cut this short: it had {', '.join(lacks)}. A larger budget is surer."
        state = replace(state, summary=f"{state.summary} {note}")
    yield replace(state, step="", done=state.total, cut=bool(lacks))


def _one_split(graph: Graph, config: Config) -> Setup:
    """Folds would make every control ten trainings, so a collection is split once."""
    kind = task_named(config.task)
    if "diagnosis" not in kind.offers:
        raise InputError(LABELS_ONLY)
    folded = len(kind.splits(graph, config)) > 1
    setup = Setup.of(graph, config.but(split="random") if folded else config)
    if not setup.model.layered:
        raise InputError(setup.model.no_layers)
    return setup


def _investigate(state: Diagnosis, bench: Bench, task: LabelTask) -> Steps:
    graph, config = bench.graph, task.config
    model, *basic = controls.plan(config)
    if not ignores_graph(config):
        basic.append(controls.without_graph(config))
    shortcuts = _affordable(graph, controls.shortcuts(task))
    references = [*shortcuts, *_affordable(graph, controls.references(task))]
    further = [one for trial in (model, *basic) for one in trial.seeded(state.seeds)[1:]]
    weighed = [*model.seeded(state.seeds), *shortcuts]
    trials = [model, *basic, *references, *further]  # First seeds first, in case time runs out.
    state, results = yield from trained(state, bench, trials, weighed)
    if not {model, *basic} <= {result.trial for result in results}:
        return replace(state, verdict="inconclusive", summary=NO_TIME)
    own = tuple(result for result in results if result.name == controls.MODEL)
    state = yield from _read_layers(state, graph, own)
    state = _with_findings(state, findings.depth, findings.training_fit)
    if state.evidence.reads_graph:
        state = _with_findings(state, findings.no_graph)
    yield (state := replace(state, step="Weighing the controls"))
    if state.evidence.shortcut:
        state = yield from _question_shortcut(state, bench, results)
    if not suspects_bottleneck(state.evidence):
        state = yield from _follow_up(state, bench, config)
    state = _with_findings(state, findings.graph, findings.rival)
    verdict, summary, deciding = decide(state.evidence)
    return replace(state, verdict=verdict, summary=summary, deciding=deciding)


def trained(
    state: Diagnosis, bench: Bench, trials: Sequence[Trial], weighed: Sequence[Trial] = ()
) -> Generator[Diagnosis, None, tuple[Diagnosis, Results]]:
    """Add each of ``trials`` to the evidence as it ends."""
    before, shown = replace(state, total=state.total + len(trials)), None
    for results in bench.run(trials, weighed):
        if results is not shown:
            ended, shown = {result.trial for result in results}, results
            running = next((trial.name for trial in trials if trial not in ended), "the controls")
            found = Control.all_of(before.evidence.guess.task, results)
            evidence = replace(before.evidence, controls=(*before.evidence.controls, *found))
            step, done = f"Training {running}", before.done + len(results)
            state = replace(before, evidence=evidence, done=done, step=step)
        yield state
    return state, results


def _add(state: Diagnosis, bench: Bench, trial: Trial) -> Steps:
    state, _ = yield from trained(state, bench, trial.seeded(state.seeds))
    return state


def _question_shortcut(state: Diagnosis, bench: Bench, results: Results) -> Steps:
    """A virtual node gains. Is it the far inputs, and would depth or width have done as well?"""
    graph, shortcut = bench.graph, cast(Control, state.evidence.shortcut)
    runs = {
        name: next(result for result in results if result.name == name).run(graph)
        for name in (controls.MODEL, shortcut.name)
    }
    state = replace(state, step="Shuffling the far inputs")
    deaf = yield from shuffled(runs[shortcut.name], shortcut, state)
    evidence = replace(state.evidence, controls=(*state.evidence.controls, deaf))
    state = replace(state, evidence=evidence)
    if suspects_bottleneck(evidence):
        larger = _affordable(graph, controls.enlarged(shortcut.task.config))
        state, _ = yield from trained(state, bench, larger)
    if not has_bottleneck(state.evidence):
        return state
    return replace(state, squeeze=(yield from squeeze_of(runs, state)))


def _follow_up(state: Diagnosis, bench: Bench, config: Config) -> Steps:
    """While no fault is found, try cures; then deepen the model for as long as it gains."""
    model, cures = state.evidence.model, controls.regularised(config)
    if has_dropped(state.evidence):
        cures = controls.trained_harder(config) + cures
    elif model.train - model.val > 2 * WORTHWHILE:
        cures = cures[:1]
    else:
        cures = []
    for trial in cures:
        if not fault(state.evidence):
            state = yield from _add(state, bench, trial)
    evidence = state.evidence
    last = evidence.deeper or model
    if fault(evidence) or not evidence.reads_graph or model.val > 1 - WORTHWHILE:
        return state
    for trial in _affordable(bench.graph, controls.deeper(config)):
        state = yield from _add(state, bench, trial)
        before, last = last, state.evidence.controls[-1]
        if bench.cut or evidence.metric.lead(last.val, before.val) < WORTHWHILE / 5:
            break
    return state


def _affordable(graph: Graph, trials: list[Trial]) -> list[Trial]:
    """A model may fit in memory where a wider or deeper control would not."""
    return [t for t in trials if memory.needed(graph, t.config) <= machine.free_memory()]


def _read_out(state: Diagnosis, setup: Setup, task: LabelTask) -> Steps:
    readouts = []
    for found in read_hops(setup, task, state.config.depth, setup.model.typed):
        if found:
            readouts.append(found[0])
        yield state
    evidence = Evidence((Control.of_guess(task),), tuple(readouts), averages(setup))
    state = replace(state, evidence=evidence, done=state.done + 1)
    return _with_findings(state, findings.propagation)


def _read_layers(state: Diagnosis, graph: Graph, results: Results) -> Steps:
    state = replace(state, step="Measuring the layers")
    layers = []
    for run in (next(fit(graph, results[0].config)), *(result.run(graph) for result in results)):
        yield state
        layers.append(run.layers)
    untrained, *seeds = layers
    collapse = findings.collapse(seeds)
    found = (*state.findings, collapse, findings.gradients(untrained, seeds[0]))
    return replace(state, findings=found, collapsed=collapse.numbers["collapsed_seeds"] > 0)


def _with_findings(state: Diagnosis, *readers: Callable[[Evidence], Finding]) -> Diagnosis:
    return replace(state, findings=(*state.findings, *(read(state.evidence) for read in readers)))
