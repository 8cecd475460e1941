"""The work of a search, and the button on other pages that starts it."""

from functools import partial

from gcn_core.dashboard.hosting import allowance, server
from gcn_core.dashboard.runtime import navigation
from gcn_core.dashboard.runtime.jobs import Work
from gcn_core.dashboard.runtime.session import Session
from gcn_core.experiments.search.loop import Limit, Searching, search
from gcn_core.settings import serving
from gcn_core.settings.presets import search_base


def work(session: Session) -> Work[Searching]:
    """A shared server keeps no trials on disk: their weights would escape the quota."""
    graph, base, budget = session.graph, search_base(session.config), session.choices.budget
    folder = None if serving.shared() else session.store.folder
    refusal = partial(allowance.refusal, graph)
    start = partial(search, graph, base, Limit(budget), folder, server.workers(), refusal)
    return Work(
        "search", (session.loaded.key, base, budget), start, "search", "results", bool(folder)
    )


def find_settings_button(session: Session) -> None:
    """Stands out on an upload, because the default recipe was made for Cora's 140 labels."""
    navigation.button(
        "Find good settings",
        "search",
        lambda: session.jobs.ensure(work(session)),
        type="secondary" if session.loaded.dataset else "primary",
        icon=":material/search:",
        disabled=not session.trains,
        help="Search for the best model and its depth, on validation data. The default recipe was "
        "made for a graph with 140 labels.",
    )
