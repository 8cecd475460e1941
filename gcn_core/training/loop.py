"""The one training loop."""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain
from typing import TypeVar

import numpy as np
import torch

from gcn_core.settings.config import Config
from gcn_core.settings.own_layer import OwnLayer
from gcn_core.system.errors import InputError
from gcn_core.tasks.labels import NO_LABELS
from gcn_core.tasks.terms import Epoch
from gcn_core.training import memory
from gcn_core.training.backends import fastest, learner_for
from gcn_core.training.final import Final, check_coverage
from gcn_core.training.learner import Learner
from gcn_core.training.predictor import Member
from gcn_core.training.run import Run
from gcn_core.training.setup import Setup, Weights
from gcn_core.values.graph import Graph
from gcn_core.values.progress import Progress

T = TypeVar("T")
Setups = Callable[[Graph, Config], Iterable[Setup]]

LARGEST_LOSS = 1e18
"""Adam squares the gradient. Past this the square overflows float32, and no weight moves again."""
DECAYS = (1e-5, 1e-4, 3e-4, 1e-3, 3e-3, 1e-2, 3e-2, 0.1, 0.3)
SLOW_EDGES = 500_000
"""From this size on, a caller should not have to wait for the end of an epoch to stop."""


def fit(graph: Graph, config: Config, setups: Setups = Setup.each_fold) -> Iterator[Run]:
    """Yield the run so far after each epoch, from the untrained epoch 0 on, and fold by fold.

    With sampling or on a large graph it also yields in between, with ``Run.under_way`` set.
    """
    if config.choose_decay:
        yield from _choose_decay(graph, config, setups)
        return
    folds: tuple[Run, ...] = ()
    try:
        for setup in setups(graph, config):
            for run in fit_split(setup):
                yield replace(run, earlier_folds=folds) if folds else run
            folds += (run,)
    except torch.OutOfMemoryError as error:
        raise InputError(
            f"The GPU ran out of memory. {memory.advice(config)} Or set device to cpu."
        ) from error


def finish(steps: Iterable[T]) -> T:
    """Run ``fit``, or any other generator of results so far, to its end."""
    return deque(steps, maxlen=1)[0]


def fit_split(setup: Setup) -> Iterator[Run]:
    """``fit`` for one split that is already made.

    All randomness comes from a generator of the run's own, and each ``Run`` holds copies of the
    weights, so other runs and other threads cannot change the result.
    """
    config = setup.config
    learner = _untrained(setup)
    weights = best_weights = learner.weights()
    run = Run(setup, (), 0, weights, weights)
    slow = config.fanout or setup.graph.num_edges >= SLOW_EDGES
    for _ in learner.prepare() if slow else ():
        yield replace(run, under_way=0.0)
    if setup.task is None:
        yield replace(run, stopped=f"{NO_LABELS} These layers are untrained.")
        return

    merit = setup.task.selector.merit
    history: tuple[Epoch, ...] = ()
    best, progressed, lowest_loss = 0, 0, math.inf
    for epoch in range(setup.model.epochs(config) + 1):
        if epoch == 1:  # Only now, so that compiling never delays the first picture.
            learner = fastest(learner)
        for share in chain(learner.train() if epoch else (), learner.infer()):
            if slow:
                yield replace(run, under_way=share if epoch else 0.0)
        now = learner.evaluate()
        if not now.train_loss + now.val_loss < LARGEST_LOSS:
            why = _overflow(setup, epoch)
            yield Run(setup, history or (now,), best, best_weights, best_weights, why)
            return

        history += (now,)
        weights = learner.weights()
        leader = history[best]
        if (merit(now.val_score), -now.val_loss) > (merit(leader.val_score), -leader.val_loss):
            best, best_weights, progressed = epoch, weights, epoch
        if now.val_loss < lowest_loss:
            lowest_loss, progressed = now.val_loss, epoch
        run = Run(setup, history, best, best_weights, weights if epoch else best_weights)
        yield run
        if 0 < config.patience <= epoch - progressed:
            return


def finalised(run: Run, coverage: float | None = None) -> Iterator[Run | Progress]:
    """The same run with a final model, last."""
    check_coverage(coverage, type(run.task))
    run.require_answers()
    tasks, members = run.task.refits(), []
    for done, task in enumerate(tasks):
        setup, progress = Setup.for_task(task), Progress(done, len(tasks), "Training on everything")
        steps = (one.weights for one in fit_split(setup)) if task.validates else _again(run, setup)
        for weights in steps:  # noqa: B007
            yield progress
        members.append(Member(setup, weights))
    yield replace(run, refitted=Final.of(run.predictor, [members], coverage))


def _untrained(setup: Setup) -> Learner:
    return learner_for(setup)(setup, np.random.Generator(np.random.SFC64(setup.config.seed)))


def _again(run: Run, setup: Setup) -> Iterator[Weights]:
    """For as many epochs as were best for ``run``. Only the last value is whole."""
    learner = _untrained(setup)
    learner.follow(run.weights)
    learner = fastest(learner)
    for _ in range(run.epoch):
        yield from ({} for _ in learner.train())
        yield {}
    yield learner.weights()


def _choose_decay(graph: Graph, config: Config, setups: Setups) -> Iterator[Run]:
    """Walk ``DECAYS`` from the middle while validation improves; end with the best run."""
    runs: dict[int, Run] = {}
    best = len(DECAYS) // 2
    while todo := [k for k in (best, best + 1, best - 1) if k not in runs and 0 <= k < len(DECAYS)]:
        for run in fit(graph, config.but(weight_decay=DECAYS[todo[0]]), setups):
            yield run
        runs[todo[0]] = run
        best = max(runs, key=lambda k: run.task.selector.merit(runs[k].score("val")))
    yield runs[best]


def _overflow(setup: Setup, epoch: int) -> str:
    config = setup.config
    sums = setup.model.untyped_operator(setup.message_graph, config).norm == "none"
    if isinstance(config.model, OwnLayer):
        advice = f"Or {setup.model.title} gave NaN, as when it divides by a degree of 0."
    elif sums and "none" in (config.adjacency_norm, config.layer_norm):
        advice = (
            "Each step sums a node's neighbours without normalising, so values multiply with "
            "depth. Normalise the adjacency or the layers, or use fewer layers."
        )
    else:
        advice = "Try a lower learning rate, normalised features or a layer normalisation."
    return f"Training stopped at epoch {epoch}: the values overflowed float32. {advice}"
