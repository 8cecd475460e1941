"""Background work. Threads share nothing mutable but a ``Job``, its queue and the caches."""

import atexit
import itertools
import logging
import threading
import time
import weakref
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, Literal, TypeVar

from gcn_core.dashboard.hosting.queue import Queue, Ticket
from gcn_core.dashboard.runtime.caches import Cache, Caches, Key
from gcn_core.system.errors import InputError

T = TypeVar("T")

ABANDONED_AFTER = 180
"""Seconds without a sign of the tab. Browsers wake a hidden tab only once a minute."""

_ALL: "weakref.WeakSet[Job[Any]]" = weakref.WeakSet()
_ALL_LOCK = threading.Lock()
_NUMBERS = itertools.count()


@dataclass(frozen=True)
class Work(Generic[T]):
    """What a page wants done. Equal names and keys mean equal results."""

    name: str
    key: Key
    """Plain values only: the cache would keep a graph or a job in it alive uncounted."""
    start: Callable[[], Iterable[T | None]]
    title: str = ""
    """Heavy work has one: it is listed, and takes turns in the queue if there is one. Work that
    mostly waits for other work must have none, or it would hold the seat that the other needs."""
    keep: Literal["unasked", "results"] | None = "unasked"
    """The cache that holds the job once it has finished or, if asked for, been stopped."""
    resumes: bool = False
    """Whether starting it again goes on from where it stopped."""


class Job(Generic[T]):
    """Runs an iterator in a thread and keeps its newest value. A None is only a chance to stop."""

    def __init__(
        self,
        start: Callable[[], Iterable[T | None]],
        title: str = "",
        owner: str = "",
        queue: Queue | None = None,
        on_end: Callable[["Job[T]"], object] | None = None,
    ) -> None:
        self.title, self.owner = title, owner
        self.number = next(_NUMBERS)
        """Stands for this job in the key of work that follows it."""
        self.latest: T | None = None
        self.error = ""
        self.finished = False
        """Whether the iterator reached its end, rather than failing or being cancelled."""
        self.seconds = 0.0
        """Time at work so far, without pauses and waits in the queue."""
        self.paused = False
        self.delay = 0.0
        """Seconds to rest after each value."""
        self.withdrawn = False
        """Whether it was cancelled because nobody waits for it, rather than by a user."""
        self.seen = time.monotonic()
        self.tabs: weakref.WeakSet[Jobs] = weakref.WeakSet()
        """Those that follow work which was asked for. It goes on while any of them does."""
        self._queue, self._ticket = queue if title else None, Ticket(owner)
        self._cancelled = threading.Event()
        self._thread = threading.Thread(target=self._run, args=(start, on_end), daemon=True)
        with _ALL_LOCK:
            self._thread.start()
            _ALL.add(self)

    @property
    def running(self) -> bool:
        return self._thread.is_alive()

    @property
    def cancelled(self) -> bool:
        return self._cancelled.is_set() and not self.finished

    @property
    def stopped(self) -> bool:
        """Whether a user cancelled it after it had something to show."""
        return self.cancelled and not self.withdrawn and self.latest is not None

    @property
    def result(self) -> T | None:
        return self.latest if self.finished else None

    @property
    def place(self) -> int:
        """The owner's place in the queue, from 1, or 0 if others do not keep this job waiting."""
        waits = self.running and not self.paused
        return self._queue.place(self.owner) if self._queue and waits else 0

    def cancel(self) -> None:
        """``latest`` is final from now on. The thread ends when its current step does."""
        self._cancelled.set()

    def withdraw(self) -> None:
        if not (self.finished or self.cancelled):
            self.withdrawn = True
            self.cancel()

    def wait(self, seconds: float) -> None:
        """Return when the job ends, or after ``seconds``."""
        self._thread.join(seconds)

    def wait_for_value(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while self.latest is None and self.running and time.monotonic() < deadline:
            self.wait(0.01)

    def _run(
        self,
        start: Callable[[], Iterable[T | None]],
        on_end: Callable[["Job[T]"], object] | None,
    ) -> None:
        try:
            if not self._may_go_on():
                return
            resumed = time.monotonic()
            for value in start():
                self.seconds += time.monotonic() - resumed + self.delay
                if value is not None and not self.cancelled:
                    self.latest = value
                if not self._may_go_on():
                    return
                resumed = time.monotonic()
            self.finished, self.withdrawn = True, False
        except InputError as error:
            self.error = str(error)
        except Exception as error:  # A thread's exception would otherwise leave the page waiting.
            logging.getLogger(__name__).exception("A background job failed")
            self.error = f"The work failed unexpectedly ({error!r}). The server's log has details."
        finally:
            self._leave_the_queue()
            if on_end:
                on_end(self)

    def _may_go_on(self) -> bool:
        rest = self.delay
        while not self._cancelled.wait(rest):
            if time.monotonic() - self.seen > ABANDONED_AFTER:
                self.withdraw()
                self.latest = None
            elif self.paused:
                self._leave_the_queue()
            elif not self._queue or self._queue.admits(self._ticket, 0.25):
                return True
            rest = 0.05 if self.paused else 0
        return False

    def _leave_the_queue(self) -> None:
        if self._queue:
            self._queue.leave(self._ticket)


class Jobs:
    """One tab's jobs, at most one under each name, and the way to its visitor's finished ones."""

    def __init__(
        self, owner: str = "", queue: Queue | None = None, caches: Caches | None = None
    ) -> None:
        self.owner, self.queue, self.caches = owner, queue, caches or Caches()
        self._slots: dict[str, tuple[Key, Job[Any]]] = {}
        self._lock = threading.RLock()

    def get(self, work: Work[T]) -> Job[T] | None:
        """This tab's job for ``work``; or else one from before a reload, or from another tab."""
        with self._lock:
            key, job = self._slots.get(work.name, ((), None))
            if job and key == work.key and not job.withdrawn:
                return job
            cache = self._cache(work)
            job = cache.get(self.owner, (work.name, *work.key)) if cache else None
            if job and job.running and not job.cancelled:
                return self._take(work, job)
            return job if job and _is_kept(work.keep, job) else None

    def ensure(self, work: Work[T]) -> Job[T]:
        """The job for ``work``, in place of any other of its name.

        Cancelling and replacing are one locked step, because a dragged slider overlaps reruns.
        """
        with self._lock:
            job = self.get(work)
            return self._take(work, job) if job else self.restart(work)

    def restart(self, work: Work[T]) -> Job[T]:
        cache, key = self._cache(work), (work.name, *work.key)
        with self._lock:
            self.drop(work.name)
            keep = partial(_keep, cache, work.keep, key) if cache else None
            job = Job(work.start, work.title, self.owner, self.queue, keep)
            if cache:
                cache.announce(self.owner, key, job)
            return self._take(work, job)

    def results(self, name: str) -> list[tuple[Key, Job[Any]]]:
        """The keys and jobs of the visitor's work of this name that was asked for, newest first."""
        found = self.caches.results.items(self.owner, name)
        return [(key[1:], job) for key, job in found if job.latest]

    def drop(self, *names: str) -> None:
        """Let go of these jobs, or all if none is named. Those that have finished stay stored."""
        with self._lock:
            for name in names or list(self._slots):
                if name in self._slots:
                    job = self._slots.pop(name)[1]
                    job.tabs.discard(self)
                    if not job.tabs:
                        job.withdraw()

    def holds(self, job: Job[Any]) -> bool:
        with self._lock:
            return any(held is job for _, held in self._slots.values())

    def keep_alive(self) -> None:
        with self._lock:
            for _, job in self._slots.values():
                job.seen = time.monotonic()

    def _cache(self, work: Work[Any]) -> Cache | None:
        return getattr(self.caches, work.keep) if work.keep else None

    def _take(self, work: Work[T], job: Job[T]) -> Job[T]:
        if self._slots.get(work.name, ((), job))[1] is not job:
            self.drop(work.name)
        self._slots[work.name] = work.key, job
        if work.keep == "results":
            job.tabs.add(self)
        return job


def _is_kept(where: str | None, job: Job[Any]) -> bool:
    return job.finished or (where == "results" and job.stopped)


def _keep(cache: Cache, where: str | None, key: Key, job: Job[Any]) -> None:
    # A job that was stopped may end after the one that has taken its place has begun.
    if _is_kept(where, job) and cache.get(job.owner, key) in (None, job):
        cache.put(job.owner, key, job)


def alive(owner: str | None = None) -> list[Job[Any]]:
    """The running jobs of one visitor, in all their tabs, or else everybody's."""
    with _ALL_LOCK:
        return [job for job in _ALL if job.running and owner in (None, job.owner)]


def running(owner: str) -> Counter[str]:
    """How many jobs of each title a visitor has under way."""
    return Counter(sorted(job.title for job in alive(owner) if job.title))


@atexit.register
def _stop_all() -> None:
    """A thread that is still inside torch when the interpreter exits aborts the process."""
    jobs = alive()
    for job in jobs:
        job.cancel()
    for job in jobs:
        job.wait(30)
