"""The validation scores of a visitor's runs, which stay when the runs have been let go."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from operator import attrgetter

from gcn_core.dashboard.hosting import allowance
from gcn_core.dashboard.runtime.jobs import Work
from gcn_core.dashboard.runtime.session import Session
from gcn_core.settings.config import Config, applies
from gcn_core.trials.runner import run_trials
from gcn_core.trials.trial import Trial
from gcn_core.values.progress import Progress

MOST_CURVES = 5
_JUDGED = attrgetter("task", "split", "per_class", "split_seed", "folds", "metric", "top_k")


@dataclass(frozen=True)
class Score:
    config: Config
    val: float


def scorekeeper(session: Session) -> Callable[[Config, float], None]:
    """It holds no session, and so may outlive the tab."""
    cache, visitor, graph = session.jobs.caches.results, session.visitor, session.loaded.key
    return lambda config, val: cache.put(visitor, ("score", graph, config), Score(config, val))


def curves(session: Session) -> dict[Config, dict[int, float]]:
    """Scores by depth, for the session's recipe and then the latest others that compare with it."""
    found: dict[Config, dict[int, float]] = {session.config.recipe: {}}
    for (_, graph, _), score in session.jobs.caches.results.items(session.visitor, "score"):
        judged_alike = _JUDGED(score.config) == _JUDGED(session.config)
        if graph == session.loaded.key and judged_alike and applies("depth", vars(score.config)):
            found.setdefault(score.config.recipe, {})[score.config.depth] = score.val
    return dict(list(found.items())[:MOST_CURVES])


def lacking(session: Session) -> list[Config]:
    """The session's recipe at the usual depths that have no score yet."""
    known = {*next(iter(curves(session).values())), session.config.depth}
    configs = (session.config.but(depth=d) for d in session.task.depths if d not in known)
    return [config for config in configs if not allowance.refusal(session.graph, config)]


def filling(session: Session) -> Work[Progress]:
    graph, note = session.graph, scorekeeper(session)
    trials = [Trial("curve", config) for config in lacking(session)]

    def start() -> Iterator[Progress]:
        for done, trial in enumerate(trials):
            for results in run_trials(graph, [trial]):  # noqa: B007
                yield Progress(done, len(trials), f"Depth {trial.config.depth}")
            note(trial.config, results[0].val)

    key = (session.loaded.key, session.config.recipe)
    return Work("curve", key, start, "depth curve", keep=None, resumes=True)
