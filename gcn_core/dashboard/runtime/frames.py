"""Pictures of a model's layers. Each stage takes the newest value of the one before."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass

from gcn_core.dashboard.runtime.jobs import Job
from gcn_core.dashboard.runtime.training import Training
from gcn_core.measures.projection import Picture, layouts, linear_picture
from gcn_core.measures.umap_client import UmapWorker, WorkerLost
from gcn_core.system.errors import InputError
from gcn_core.values.trace import Trace


@dataclass(frozen=True, eq=False)
class Frame:
    picture: Picture
    final: bool


def still(trace: Callable[[], Trace], every: bool) -> Iterator[Frame]:
    yield Frame(linear_picture(trace(), every=every), final=True)


def linear_frames(training: Job[Training], every: bool) -> Iterator[Frame | None]:
    """Measure the newest epoch now and then. At the end, the best one, or where it was stopped."""
    shown, picture = None, None
    training.wait_for_value(60)
    while training.running:
        started, run = time.monotonic(), training.latest.run if training.latest else None
        if run and run.epochs and run.epochs is not shown:
            shown, picture = run.epochs, linear_picture(run.latest().trace, picture, every)
            yield Frame(picture, final=False)
        # Watching takes at most a seventh of the time, however large the model.
        training.wait(max(1.0, 6 * (time.monotonic() - started)))
        yield None
    if training.latest and not training.withdrawn:
        last = training.latest.run
        if training.finished or last.epochs:
            yield from still(lambda: (last if training.finished else last.latest()).trace, every)


def umap_frames(linear: Job[Frame], worker: UmapWorker) -> Iterator[Frame | None]:
    """Refine the UMAP towards each newest frame, and fit the final one afresh."""
    shown, picture = None, None
    while linear.running or (linear.result and linear.result is not shown):
        if worker.failed:
            raise InputError("UMAP could not start. The server's log says why.")
        frame = linear.latest
        if frame is None or frame is shown or not worker.ready.is_set():
            time.sleep(0.05)
            yield None
            continue
        trace, layers, fitted = frame.picture.trace, frame.picture.layers, []
        with suppress(WorkerLost):
            for points in layouts(trace, layers, worker.fit, None if frame.final else picture):
                fitted.append(points)
                yield None
                if linear.finished and linear.result is not frame:
                    break
            else:
                shown, picture = frame, Picture(trace, "UMAP", tuple(fitted), layers)
                yield Frame(picture, frame.final)
