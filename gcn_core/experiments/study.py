"""All that a report holds, gathered in one go."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from gcn_core.experiments.baselines import Comparison, compare
from gcn_core.experiments.diagnosis.diagnose import Diagnosis
from gcn_core.experiments.diagnosis.forecast import Forecast, forecast
from gcn_core.experiments.sweep.grid import name_of, plan, run_sweep
from gcn_core.experiments.sweep.result import Sweep
from gcn_core.settings.config import Config
from gcn_core.tasks import task_named
from gcn_core.training.loop import fit
from gcn_core.training.run import Run
from gcn_core.trials.runner import last_of
from gcn_core.trials.store import Store
from gcn_core.trials.workers import LOCAL, Workers
from gcn_core.values.graph import Graph
from gcn_core.values.progress import Progress


@dataclass(frozen=True, eq=False)
class Study:
    run: Run
    comparison: Comparison
    sweep: Sweep
    diagnosis: Diagnosis | None
    forecast: Forecast | None

    @property
    def progress(self) -> Progress:
        return self.sweep.progress


def study(
    graph: Graph,
    config: Config,
    baseline: Config,
    diagnosis: Diagnosis | None,
    store: Store | None,
    seeds: int = 3,
    depths: Sequence[int] | None = None,
    workers: Workers = LOCAL,
    known_forecast: Callable[[], Forecast | None] = lambda: None,
) -> Iterator[Study | None]:
    """Scores and a depth sweep, and with a diagnosis the forecast. Yields None until the sweep."""
    depths = [*(depths or task_named(config.task).depths), config.depth]
    trials = plan(baseline, {name_of(config.model): config}, depths, seeds)
    run = yield from last_of(fit(graph, config), None)
    comparison = yield from last_of(compare([run], baseline), None)
    assert comparison is not None
    foreseen = None
    if diagnosis and "forecast" in run.task.offers:
        foreseen = known_forecast() or (yield from last_of(forecast(graph, config), None))
    for sweep in run_sweep(graph, trials, store, workers):
        yield Study(run, comparison, sweep, diagnosis, foreseen)
