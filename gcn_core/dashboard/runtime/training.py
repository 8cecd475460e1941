"""The work of training the session's model and its baseline, and what is kept of it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

from gcn_core.dashboard.runtime.caches import footprint
from gcn_core.dashboard.runtime.depth_curves import scorekeeper
from gcn_core.dashboard.runtime.jobs import Work
from gcn_core.dashboard.runtime.session import Session
from gcn_core.dashboard.runtime.upload import LoadedGraph
from gcn_core.experiments.tuning import tune
from gcn_core.settings.config import Config
from gcn_core.training.loop import fit
from gcn_core.training.run import Run
from gcn_core.trials.rivals import baseline_config
from gcn_core.values.graph import Graph
from gcn_core.values.progress import Progress

MOST_EPOCHS = 20
MOST_BYTES = 64_000_000
"""What is kept of a run's past, for replay."""


@dataclass(frozen=True, eq=False)
class Training:
    run: Run
    progress: Progress
    past: tuple[Run, ...] = ()
    """The run as it was at evenly spaced epochs, from 0 on. Each holds only weights of its own."""

    def at(self, epoch: int) -> Run:
        """The kept epoch nearest to ``epoch``. It is a copy, so its measures are not kept."""
        return replace(min((*self.past, self.run), key=lambda run: abs(run.epoch - epoch)))


def remembering(runs: Iterator[Run], asked: Config) -> Iterator[Training]:
    """Keep every epoch at first. Whenever they get too many, keep every second one."""
    past: tuple[Run, ...] = ()
    stride, most = 1, MOST_EPOCHS
    for run in runs:
        epoch = len(run.epochs) - 1
        if past and past[0].setup is not run.setup:  # The next fold, or another weight decay.
            past, stride = (), 1
        if epoch == len(past) * stride:
            if not past:
                size = sum(footprint(run.latest_weights).values())
                most = min(max(MOST_BYTES // max(size, 1), 2), MOST_EPOCHS)
            past = (*past, replace(run.latest()))
            if len(past) > most:
                past, stride = past[::2], 2 * stride
        yield Training(run, _progress(asked, run), past)


def model_work(session: Session) -> Work[Training]:
    graph, tuned = session.graph, session.choices.tuned
    config = session.config if session.trains else session.config.but(epochs=0)
    note = scorekeeper(session)

    def start() -> Iterator[Training]:
        for training in remembering(fit(graph, config), config):
            yield training
        yield (training := replace(training, run=replace(training.run, tuned=tuned)))
        if training.run.scores("test"):  # On a large graph that takes too long for the page.
            note(config, training.run.score("val"))

    key = (session.loaded.key, config, tuned)
    return Work("training", key, start, "training run")


def baseline_work(session: Session) -> Work[Run]:
    """It depends on what a saved run holds and on nothing else, so a reopened run's is the same."""
    graph, config, tuned = session.graph, baseline_config(session.config), session.choices.tuned
    start = partial(train_baseline, graph, config, tuned)
    return Work("baseline", (session.loaded.key, config, tuned), start, "baseline")


def show_run(session: Session, run: Run) -> None:
    """Make a saved run the session's, without training it again."""
    upload = next((loaded for loaded in session.own_graphs() if loaded.gave(run.graph)), None)
    session.use(upload or LoadedGraph(run.graph))
    session.use_settings(run.config)
    session.choose(tuned=run.tuned, epoch=None, threshold=None)
    session.notice = ""
    session.jobs.restart(
        replace(model_work(session), start=lambda: [Training(run, run.progress)], title="")
    )
    scorekeeper(session)(run.config, run.score("val"))


def train_baseline(graph: Graph, config: Config, tuned: tuple[str, ...]) -> Iterator[Run | None]:
    for step in tune(graph, config, tuned) if tuned else fit(graph, config):
        yield (run := step if isinstance(step, Run) else None)
    assert run
    run.scores("test")


def _progress(asked: Config, run: Run) -> Progress:
    of = "of at most" if asked.patience else "of"
    text = f"Training: epoch {int(run.trained)} {of} {run.progress.total}"
    if not run.epochs:
        text += ", preparing the graph"
    elif run.under_way is not None:
        text += f", and {run.under_way:.0%} of the next"
    elif asked.choose_decay:
        text += f", trying a weight decay of {run.config.weight_decay:g}"
    elif run.setup.task and len(run.task.folds) > 1:
        text += f" ({run.task.split.name})"
    return run.progress._replace(step=text)
