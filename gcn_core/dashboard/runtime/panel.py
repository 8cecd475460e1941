"""The one panel for background work: start, progress, time left, cancel and failure."""

from collections.abc import Callable
from functools import partial
from typing import Any, Literal, TypeVar

import streamlit as st

from gcn_core.dashboard.runtime import navigation
from gcn_core.dashboard.runtime.display import duration, message
from gcn_core.dashboard.runtime.jobs import Job, Jobs, Work
from gcn_core.settings import serving
from gcn_core.values.progress import Progress

T = TypeVar("T")

LONG_WORK = 3
"""Seconds after which polls slow down. Each takes the browser a good part of a core's second."""


def follow(
    jobs: Jobs,
    work: Work[T],
    draw: Callable[[T], object] | None = None,
    button: str = "",
    look: Literal["primary", "secondary"] = "primary",
    patience: float = 0.0,
) -> Job[T] | None:
    """Do ``work``, at once or on a ``button``, and ``draw`` its newest value under the panel.

    Work that is done within ``patience`` seconds is drawn without a panel.
    """

    def begin() -> None:
        jobs.ensure(work)

    job = jobs.get(work) if button else jobs.ensure(work)
    with st.container(key=f"job_{work.name}"):
        if job is None:
            st.button(button, on_click=begin, type=look)
            return None
        job.wait(patience)

        def show() -> None:
            with st.container():  # It keeps its place when empty, so no chart is mounted twice.
                status(jobs, work, job)
            if draw and job.latest is not None:
                draw(job.latest)

        poll(show, job)
    return job


def status(jobs: Jobs, work: Work[T], job: Job[T], pausable: bool = False) -> None:
    """One row about a job that is under way, was stopped or has failed. Else nothing."""
    if job.finished:
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        if job.error:
            st.error(message(job.error))
        else:
            st.progress(*_progress(work, job))
        if job.cancelled or not job.running:
            label = "Try again" if job.error else "Resume" if work.resumes else "Start again"
            if st.button(label, key=f"again_{work.name}"):
                jobs.restart(work)
                st.rerun()
            return
        if pausable:
            # Two buttons and no toggle, because a poll can report one click a second time.
            label = "Resume" if job.paused else "Pause"
            switch = partial(setattr, job, "paused", not job.paused)
            st.button(label, key=label.lower(), on_click=switch, width=90)
        st.button("Stop", key=f"stop_{work.name}", on_click=_stop, args=(job,))


def poll(draw: Callable[[], object], *jobs: Job[Any] | None) -> None:
    """Call ``draw`` now, and again and again while a job runs. When one ends, rerun the page."""
    running = [job for job in jobs if job and job.running]
    seconds = _interval(running)

    @st.fragment(run_every=seconds if running else None)
    def fragment() -> None:
        draw()
        ended = not all(job.running for job in running)
        if ended or navigation.wanted() or _interval(running) != seconds:
            st.rerun()

    fragment()


def _interval(running: list[Job[Any]]) -> float:
    """The seconds between two polls."""
    if serving.shared():  # Pictures alone may take long there, and polling makes it busier still.
        return 1.5 if any(job.title for job in running) else 3
    return 1 if any(job.seconds > LONG_WORK for job in running) else 0.5


def _progress(work: Work[T], job: Job[T]) -> tuple[float, str]:
    share, step = 0.0, f"Starting the {work.title or work.name}"
    if isinstance(progress := getattr(job.latest, "progress", job.latest), Progress):
        share, step = progress.share, progress.step or step
    if job.cancelled:
        text = f"Stopped. {step}."
    elif job.paused:
        text = f"Paused. {step}."
    elif place := job.place:
        text = f"Waiting: number {place} in line. {step}."
    elif 0.02 < share < 1 and job.seconds > 2:
        text = f"{step}. About {duration(job.seconds * (1 - share) / share)} left."
    else:
        text = f"{step}…"
    return share, message(text)


def _stop(job: Job[Any]) -> None:
    job.cancel()
    job.wait(0.05)
