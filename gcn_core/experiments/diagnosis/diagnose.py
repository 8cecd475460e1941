"""Why a model scores as it does, found by experiment on training and validation nodes."""

from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass, field, replace
from numbers import Integral

import pandas as pd

from gcn_core.experiments.diagnosis import controls, findings
from gcn_core.experiments.diagnosis.controls import Control
from gcn_core.experiments.diagnosis.evidence import WORTHWHILE, Evidence
from gcn_core.experiments.diagnosis.findings import Finding
from gcn_core.experiments.diagnosis.readout import averages, node_task, read_hops
from gcn_core.experiments.diagnosis.verdict import Contrast, decide, fault, has_dropped
from gcn_core.settings.config import Config
from gcn_core.system import machine
from gcn_core.system.errors import InputError
from gcn_core.system.shown import Shown
from gcn_core.tasks.node import NodeTask
from gcn_core.training import memory
from gcn_core.training.loop import fit
from gcn_core.training.setup import Setup
from gcn_core.trials.result import Result
from gcn_core.trials.runner import results_of
from gcn_core.trials.significance import Gap
from gcn_core.trials.store import RECENT
from gcn_core.trials.trial import Trial
from gcn_core.values.graph import Graph
from gcn_core.values.progress import Progress

MOST_SEEDS = 100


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


def diagnose(graph: Graph, config: Config, seeds: int = 3) -> Iterator[Diagnosis]:
    """Train the model and its controls, and yield the diagnosis so far after every epoch."""
    if not (isinstance(seeds, Integral) and 1 <= seeds <= MOST_SEEDS):
        raise InputError(f"seeds must be a whole number from 1 to {MOST_SEEDS}, not {seeds!r}.")
    config.but(seed=config.seed + seeds - 1)  # The last seed must be in range too.
    task, setup = node_task(graph, config), Setup.of(graph, config)
    if not setup.model.layered:
        raise InputError(setup.model.no_layers)
    model, *shallow = controls.plan(config)
    alone = [controls.without_graph(config)] if setup.model.reads_graph else []
    references = _affordable(graph, controls.references(task))
    total = 1 + seeds * len([model, *shallow, *alone]) + len(references)

    state = yield from _read_out(Diagnosis(config, task.metric, seeds, total), setup, task)
    state, results = yield from run_control(state, model, seeds)
    state = yield from _read_layers(_with_control(state, results), graph, results)
    for trial in shallow:
        state = yield from _add_control(state, trial, seeds)
    state = _with_findings(state, findings.depth, findings.training_fit)
    for trial in alone:
        state = yield from _add_control(state, trial, seeds)
        state = _with_findings(state, findings.no_graph)
    for trial in references:
        state = yield from _add_control(state, trial, 1)
    state = yield from _follow_up(state, graph)
    state = _with_findings(state, findings.graph, findings.rival)
    verdict, summary, deciding = decide(state.evidence)
    yield replace(state, step="", verdict=verdict, summary=summary, deciding=deciding)


def run_control(
    state: Diagnosis, trial: Trial, seeds: int
) -> Generator[Diagnosis, None, tuple[Diagnosis, list[Result]]]:
    """Train ``trial`` with so many seeds, yielding the progress."""
    graph, results = state.evidence.guess.task.graph, list[Result]()
    store = None if trial.name == controls.MODEL else RECENT  # Its weights are needed.
    for number, seeded in enumerate(trial.seeded(seeds), 1):
        state = replace(state, step=f"Training {trial.name}, seed {number} of {seeds}")
        results += yield from results_of(graph, [seeded], state, store)
        state = replace(state, done=state.done + 1)
    return state, results


def _follow_up(state: Diagnosis, graph: Graph) -> Generator[Diagnosis, None, Diagnosis]:
    """While no fault is found, try cures; then deepen the model for as long as it gains."""
    model, cures = state.evidence.model, controls.regularised(state.config)
    if has_dropped(state.evidence):
        cures = controls.trained_harder(state.config) + cures
    else:  # One try will do, and only if it fits its labels far better than the others.
        cures = cures[: model.train - model.val > 2 * WORTHWHILE]
    for trial in cures:
        if not fault(state.evidence):
            state = yield from _add_more(state, trial)
    evidence = state.evidence
    last = evidence.deeper or model
    if fault(evidence) or not evidence.reads_graph or model.val > 1 - WORTHWHILE:
        return state
    for trial in _affordable(graph, controls.deeper(state.config)):
        state = yield from _add_more(state, trial)
        before, last = last, state.evidence.controls[-1]
        if evidence.metric.lead(last.val, before.val) < WORTHWHILE / 5:
            break
    return state


def _add_more(state: Diagnosis, trial: Trial) -> Generator[Diagnosis, None, Diagnosis]:
    return _add_control(replace(state, total=state.total + state.seeds), trial, state.seeds)


def _affordable(graph: Graph, trials: list[Trial]) -> list[Trial]:
    """A model may fit in memory where a wider or deeper control would not."""
    return [t for t in trials if memory.needed(graph, t.config) <= machine.free_memory()]


def _add_control(
    state: Diagnosis, trial: Trial, seeds: int
) -> Generator[Diagnosis, None, Diagnosis]:
    return _with_control(*(yield from run_control(state, trial, seeds)))


def _with_control(state: Diagnosis, results: list[Result]) -> Diagnosis:
    evidence = state.evidence
    trained = (*evidence.controls, Control.of_results(evidence.guess.task, results))
    return replace(state, evidence=replace(evidence, controls=trained))


def _read_out(
    state: Diagnosis, setup: Setup, task: NodeTask
) -> Generator[Diagnosis, None, Diagnosis]:
    state = replace(state, step="Propagating the features alone")
    readouts = []
    for found in read_hops(setup, task, state.config.depth, setup.model.typed):
        if found:
            readouts.append(found[0])
        yield state
    evidence = Evidence((Control.of_guess(task),), tuple(readouts), averages(setup))
    state = replace(state, evidence=evidence, done=state.done + 1)
    return _with_findings(state, findings.propagation)


def _read_layers(
    state: Diagnosis, graph: Graph, results: list[Result]
) -> Generator[Diagnosis, None, Diagnosis]:
    state = replace(state, step="Measuring the layers")
    layers = []
    for run in (next(fit(graph, state.config)), *(result.run(graph) for result in results)):
        yield state
        layers.append(run.layers)
    untrained, *trained = layers
    collapse = findings.collapse(trained)
    found = (*state.findings, collapse, findings.gradients(untrained, trained[0]))
    return replace(state, findings=found, collapsed=collapse.numbers["collapsed_seeds"] > 0)


def _with_findings(state: Diagnosis, *readers: Callable[[Evidence], Finding]) -> Diagnosis:
    return replace(state, findings=(*state.findings, *(read(state.evidence) for read in readers)))
