"""What all pages share in one tab: the graph, the settings, the choices and the jobs."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import streamlit as st

from gcn_core.dashboard.hosting import allowance, server, storage, visitor
from gcn_core.dashboard.runtime import address, patches
from gcn_core.dashboard.runtime.address import OWN_FILES, Choices
from gcn_core.dashboard.runtime.caches import Caches, Key
from gcn_core.dashboard.runtime.jobs import Job, Jobs, Work
from gcn_core.dashboard.runtime.upload import LoadedGraph, Upload
from gcn_core.loading.bundled import load
from gcn_core.models import model_named
from gcn_core.models.model import Model
from gcn_core.settings import serving
from gcn_core.settings.config import Config, applies
from gcn_core.settings.presets import configure, shortest_settings
from gcn_core.system.errors import InputError
from gcn_core.tasks import task_named
from gcn_core.tasks.task import Task
from gcn_core.trials.store import Store
from gcn_core.values.graph import Graph

GONE = (
    "This address names an upload that the server does not hold: a link cannot carry an upload, "
    "and a restart forgets it. Load your files again; until then, here is Cora."
)


@dataclass(eq=False)
class Session:
    loaded: LoadedGraph
    config: Config = field(default_factory=Config)
    choices: Choices = field(default_factory=Choices)
    jobs: Jobs = field(default_factory=Jobs)
    attempt: Upload | None = None
    """Files that are being read, or that could not be. The graph in use stays meanwhile."""
    notice: str = ""
    """A warning for the top of the next page drawn."""
    _standing: tuple[str, object] = field(default=("", None), init=False)
    _allowed: Config | None = field(default=None, init=False)
    """The last settings that were within a shared server's limits."""
    _switched: tuple[Config, Config] | None = field(default=None, init=False)
    """The settings before and after the last change of task."""
    _opened: tuple[dict[str, str], dict[str, str]] | None = field(default=None, init=False)
    """The address as it came, and as this tab would have written it."""

    @property
    def graph(self) -> Graph:
        return self.loaded.graph

    @property
    def visitor(self) -> str:
        return self.jobs.owner

    @property
    def store(self) -> Store:
        return Store(storage.folder(self.visitor, "cells"))

    @property
    def trains(self) -> bool:
        """Whether there is anything to learn; an unlabelled graph only shows untrained layers."""
        return self.task.can_learn(self.graph)

    @property
    def task(self) -> type[Task]:
        return task_named(self.config.task)

    @property
    def diagnosable(self) -> bool:
        return "diagnosis" in self.task.offers and self.model.layered

    @property
    def has_depth(self) -> bool:
        return applies("depth", vars(self.config))

    @property
    def model(self) -> Model:
        return model_named(self.config.model)

    def own_graphs(self) -> list[LoadedGraph]:
        """The visitor's uploads that are still held, newest first."""
        return [loaded for _, loaded in self.jobs.caches.graphs.items(self.visitor, "graph")]

    def uploads(self) -> list[LoadedGraph]:
        """Those, the latest arrival first, without the readings that a correction replaced."""
        latest: dict[object, LoadedGraph] = {}
        for loaded in [*reversed(self.own_graphs()), self.loaded]:
            if not loaded.dataset:
                latest[id(loaded.upload.files) if loaded.upload else loaded.key] = loaded
        return sorted(latest.values(), key=lambda loaded: -loaded.arrived)

    def earlier(self, name: str) -> list[tuple[Key, Job[Any]]]:
        """``Jobs.results``, for the graph in use."""
        return [(key, job) for key, job in self.jobs.results(name) if key[0] == self.loaded.key]

    def use(self, loaded: LoadedGraph) -> None:
        if not loaded.dataset:  # No address can hold this graph, so the server does.
            graphs, key = self.jobs.caches.graphs, ("graph", loaded.key)
            loaded = loaded if loaded.upload else graphs.get(self.visitor, key) or loaded
            graphs.put(self.visitor, key, loaded)
        self.attempt = None
        changed, self.loaded = loaded.key != self.loaded.key, loaded
        if changed:
            self.jobs.drop()
            self.choose(tuned=(), node=None, epoch=None, threshold=None, curve="tried")
            self.use_task(loaded.graph.task)
            stale = ["skip_relations", "summaries"]
            stale += ["edge_features", "directions"] if loaded.graph.keyed else []
            self.change(**{name: getattr(Config, name) for name in stale})

    def use_settings(self, config: Config) -> None:
        if config != self.config:
            curve = self.choices.curve if config.recipe == self.config.recipe else "tried"
            self.config = config
            self.choose(epoch=None, threshold=None, curve=curve)

    def use_task(self, task: str) -> None:
        """Take along the settings that suit the new task. Switching straight back restores all."""
        if task == (before := self.config).task:
            return
        if self._switched and self._switched[1] == before and self._switched[0].task == task:
            self.use_settings(self._switched[0])
        else:
            config, problems = address.most_of(shortest_settings(before) | {"task": task})
            self.use_settings(config)
            if problems:
                self.notice = f"Some settings do not carry over. {' '.join(problems)}"
        self._switched = before, self.config

    def change(self, **settings: Any) -> None:
        try:
            self.use_settings(self.config.but(**settings))
        except InputError as error:
            self.notice = f"{error} The setting was not changed."

    def choose(self, **choices: Any) -> None:
        self.choices = replace(self.choices, **choices)

    def read(self, upload: Upload) -> None:
        """Read in a job, so that a large file neither blocks a rerun nor is lost to one."""
        self.attempt = replace(upload, error="")
        self.jobs.restart(self.reading()).wait(0.5)

    def reading(self) -> Work[LoadedGraph | Upload]:
        assert self.attempt
        return Work("reading", (self.attempt,), self.attempt.reading, "reading of files", keep=None)

    def collect_reading(self) -> None:
        """Take over what a reading gave, if one has ended."""
        job = self.jobs.get(self.reading()) if self.attempt else None
        if job and not job.running:
            if isinstance(job.result, LoadedGraph):
                self.use(job.result)
            else:
                self.attempt, self.notice = job.result, job.error
            self.jobs.drop("reading")

    def warning(self, page: str) -> str:
        """The last notice, until the user moves on. It outlasts the reruns that jobs cause."""
        state = page, self.loaded.key, self.config, self.choices
        text, since = self._standing
        text = self.notice or (text if since == state else "")
        self._standing, self.notice = (text, state), ""
        return text

    def keep_within_limits(self) -> None:
        """Go back to the last settings, or else to a small model, if these ask for too much."""
        if not (refusal := allowance.refusal(self.graph, self.config)):
            self._allowed = self.config
            return
        self.notice = f"{refusal} A smaller model is used."
        last, small = self._allowed, configure(task=self.config.task, depth=2, hidden=16)
        fits = last and last.task == small.task and not allowance.refusal(self.graph, last)
        self.use_settings(last if last and fits else small)

    def address(self) -> dict[str, str]:
        dataset = self.loaded.dataset
        data = {"dataset": dataset} if dataset else {"dataset": OWN_FILES, "graph": self.loaded.key}
        settings = shortest_settings(self.config)
        if self.config.task != self.graph.task:
            settings["task"] = self.config.task
        values = ({} if dataset == "cora" else data) | {k: str(v) for k, v in settings.items()}
        return values | address.write_choices(self.choices, self.graph, private=not dataset)

    def write_address(self) -> None:
        """An address that already says as much is left alone, or Back would stop at it twice."""
        now, wanted = st.query_params.to_dict(), self.address()
        if now != wanted and (now, wanted) != self._opened:
            st.query_params.from_dict(wanted)

    def open_address(self, query: Mapping[str, str]) -> None:
        problems = []
        try:
            self.use(self._graph_in(query))
        except InputError as error:
            self.use(LoadedGraph(load("cora")))
            problems, query = [str(error)], {}
        self.config, self.choices, refused = address.read(query, self.graph)
        problems += ["Part of the address was not used.", *refused] if refused else []
        self.notice = " ".join(problems)
        pinned = self.loaded.dataset or "graph" in query
        self._opened = (dict(query), self.address()) if pinned else None

    def _graph_in(self, query: Mapping[str, str]) -> LoadedGraph:
        if (dataset := query.get("dataset", "cora")) != OWN_FILES:
            return LoadedGraph(load(dataset))
        for loaded in self.own_graphs():
            if query.get("graph") in (None, loaded.key):
                return loaded
        raise InputError(GONE)


def current() -> Session:
    """This tab's session. It follows the address when the tab opens, and on Back and Forward."""
    if "session" not in st.session_state:
        jobs = Jobs(visitor.identify(), server.queue() if serving.shared() else None, _caches())
        storage.note_visit(jobs.owner)
        session = Session(LoadedGraph(load("cora")), jobs=jobs)
        session.open_address(st.query_params.to_dict())
        st.session_state["session"] = session
    elif patches.went_back():
        st.session_state["session"].open_address(st.query_params.to_dict())
    return st.session_state["session"]


@st.cache_resource(show_spinner=False)
def _caches() -> Caches:
    return Caches()
