"""The public functions: each runs one of the core's generators to its end."""

from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import chain
from numbers import Integral, Real
from typing import Any, TypeVar, cast

import pandas as pd
from tqdm import tqdm

from gcn_core.experiments import baselines as _baselines
from gcn_core.experiments import tuning
from gcn_core.experiments.diagnosis import diagnose as _diagnosis
from gcn_core.experiments.diagnosis import forecast as _forecast
from gcn_core.experiments.diagnosis.remedies import try_remedies
from gcn_core.experiments.explain import by_epoch
from gcn_core.experiments.search import loop as _search
from gcn_core.experiments.search.result import Search
from gcn_core.experiments.sweep import grid as _sweep
from gcn_core.experiments.sweep.result import Sweep
from gcn_core.settings.config import Config
from gcn_core.settings.own_layer import OwnLayer
from gcn_core.settings.presets import SEARCH_SETTINGS, configure
from gcn_core.system.errors import InputError
from gcn_core.system.places import user_folder
from gcn_core.system.words import count_of
from gcn_core.training.loop import finish, fit
from gcn_core.training.run import Run
from gcn_core.trials.rivals import baseline_config
from gcn_core.trials.store import Store
from gcn_core.trials.workers import Workers
from gcn_core.values.graph import Graph
from gcn_core.values.progress import Progress

T = TypeVar("T")
Watcher = bool | Callable[[Any], object]
"""True draws a bar on standard error. A function is called with each result so far."""


def train(
    graph: Graph,
    *,
    preset: str | None = None,
    tune: bool = False,
    progress: Watcher = False,
    **settings: Any,
) -> Run:
    """Train one model, and return it at its best epoch on validation data.

    ``settings`` are the fields of ``Config``, such as ``depth=8``; they override the preset.
    ``model`` may be a layer of your own, such as a PyG convolution's class.
    ``tune`` searches width, weight decay and feature normalisation, except those given here.
    An unlabelled graph gives an untrained run, whose layers can still be read.
    """
    config = _configure(graph, preset, settings)
    if tune:
        names = [name for name in tuning.SEARCHED if name not in settings]
        return cast(Run, follow(tuning.tune(graph, config, names), progress, "tuning"))
    return follow(fit(graph, config), progress, f"seed {config.seed}")


def baselines(*runs: Run, progress: Watcher = False) -> _baselines.Comparison:
    """Score the task's baselines, such as the MLP and the majority class, on a run's split.

    Pass several runs that differ only in seed for means over seeds. After ``tune=True`` the MLP
    gets the same search.
    """
    graphs, configs = {run.graph for run in runs}, {replace(run.config, seed=0) for run in runs}
    if len(configs) != 1 or (len(graphs) > 1 and len({graph.key for graph in graphs}) > 1):
        raise InputError("baselines takes one run, or several that differ only in their seed.")
    return follow(_baselines.compare(runs), progress, "baselines")


def sweep(
    graph: Graph,
    *,
    depths: Sequence[int] | None = None,
    seeds: int = 5,
    variants: Sequence[Any] | Mapping[str, Any] = (),
    splits: str | None = None,
    edge_noise: Sequence[float] = (0.0,),
    noise_kind: str = "rewire",
    cache: bool = True,
    scheduler: Any = None,
    preset: str | None = None,
    progress: Watcher = False,
    **settings: Any,
) -> Sweep:
    """Train each variant at each depth with several seeds, beside a graphless baseline.

    A variant is a preset's name, such as ``"pairnorm"``, a change, such as ``"skip=jk"``, or a
    layer of your own; a dict gives them names. ``splits="all"`` repeats it on each of the file's
    own splits. ``edge_noise`` lists shares of edges to rewire or drop. Finished runs
    are kept on disk and reused, unless ``cache`` is off. They are shared among this machine's
    cores, or sent to ``scheduler``: the address of a Dask scheduler, or a Dask client.
    """
    if "depth" in settings:
        raise InputError("A sweep takes depths, a list, in place of depth.")
    if not isinstance(seeds, Integral) or isinstance(depths, Real) or isinstance(edge_noise, Real):
        raise InputError("depths and edge_noise must be lists, and seeds the number of seeds.")
    base = _configure(graph, preset, settings)
    configs = _sweep.variants_of(variants, base, settings)
    configs = configs or {preset or _sweep.name_of(base.model): base}
    baseline, count = baseline_config(base), _sweep.split_count(graph, base, splits)
    trials = _sweep.plan(baseline, configs, depths, seeds, edge_noise, noise_kind, count)
    steps = _sweep.run_sweep(graph, trials, _store(cache), Workers(scheduler))
    start = next(steps)
    title = f"sweep of about {start.estimate:,.0f} s, {count_of(start.reused, 'run')} reused"
    return follow(steps, progress, title)


def search(
    graph: Graph,
    *,
    budget: float | None = None,
    trials: int | None = None,
    cache: bool = True,
    scheduler: Any = None,
    progress: Watcher = False,
    **settings: Any,
) -> Search:
    """Find the best model and its depth on validation data, in ``budget`` seconds (60).

    With ``trials`` in its place, the result is exactly repeatable. ``settings`` say how the data is
    split and scored; with a layer of your own as ``model``, its recipe and depth are searched.
    Ctrl-C returns the best so far, and another call resumes, unless ``cache`` is off.
    ``scheduler`` is as for ``sweep``.
    """
    base = _configure(graph, None, settings)
    own = ["model"] if isinstance(base.model, OwnLayer) else []
    if chosen := sorted(settings.keys() - {*SEARCH_SETTINGS, *own}):
        raise InputError(f"The search chooses {chosen[0]} itself. Leave it out.")
    limit, folder = _search.Limit(budget, trials), user_folder("cells") if cache else None
    latest: list[Search] = []

    def steps() -> Generator[_search.Searching, None, None]:
        for step in _search.search(graph, base, limit, folder, Workers(scheduler)):
            latest[:] = [step.search]
            yield step

    try:
        with closing(steps()) as running:
            watcher = (lambda step: progress(step.search)) if callable(progress) else progress
            follow(running, watcher, "search")
    except KeyboardInterrupt:
        if not (latest and latest[0].winner):
            raise
    return latest[0]


def forecast(graph: Graph, *, progress: Watcher = False, **settings: Any) -> _forecast.Forecast:
    """Estimate the best depth before training, from a linear probe and trees on each hop."""
    config = _configure(graph, None, settings)
    if idle := sorted(settings.keys() - set(_forecast.FORECAST_SETTINGS)):
        raise InputError(f"A forecast trains no network, so {idle[0]} has no effect. Leave it out.")
    steps = _forecast.forecast(graph, config)
    return follow(steps, progress, "forecast")


def diagnose(
    graph: Graph,
    *,
    seeds: int = 3,
    remedies: bool = False,
    budget: float | None = None,
    cache: bool = True,
    scheduler: Any = None,
    preset: str | None = None,
    progress: Watcher = False,
    **settings: Any,
) -> _diagnosis.Diagnosis:
    """Find out by experiment why these settings score as they do on this graph.

    With ``remedies``, also try those that suit the cause, and rank them on validation data. The
    verdict comes within ``budget`` seconds. ``cache`` and ``scheduler`` are as for ``sweep``.
    """
    store, workers = _store(cache), Workers(scheduler)
    config = _configure(graph, preset, settings)
    steps = _diagnosis.diagnose(graph, config, seeds, budget, store, workers)
    found = follow(steps, progress, "diagnosis")
    if remedies and found.deciding:
        return follow(try_remedies(found, store, workers), progress, "remedies")
    return found


def replay(run: Run) -> pd.DataFrame:
    """``run.layers`` at some twenty epochs, with a column ``epoch``. It trains the run again."""
    table = finish(by_epoch.by_epoch(by_epoch.again(run)))
    assert table is not None
    return table


def _store(cache: bool) -> Store | None:
    return Store(user_folder("cells")) if cache else None


def _configure(graph: Graph, preset: str | None, settings: dict[str, Any]) -> Config:
    return configure(preset, **{"task": Graph.required(graph).task} | settings)


def follow(steps: Iterable[T | None], progress: Watcher, title: str) -> T:
    """The last of ``steps``. One that is None, or only a ``Progress``, is no result."""
    if not progress:
        return cast(T, finish(steps))
    rest, last = iter(steps), None
    steps = chain([next(rest)], rest)  # Bad input fails here, before a bar is drawn.
    with tqdm(
        desc=title, leave=False, delay=0.2, mininterval=0.5, miniters=0, disable=callable(progress)
    ) as bar:
        for step in steps:
            if isinstance(now := getattr(step, "progress", step), Progress):
                bar.n, bar.total = now.done, now.total
            bar.update(0)
            if step is not last and not isinstance(step, Progress | None):
                last = step
                if callable(progress):
                    progress(step)
    return cast(T, step)
