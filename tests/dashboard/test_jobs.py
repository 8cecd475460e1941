import itertools
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest

import gcn_core
from gcn_core import InputError
from gcn_core.dashboard.runtime import jobs
from gcn_core.dashboard.runtime.frames import Frame, linear_frames, umap_frames
from gcn_core.dashboard.runtime.jobs import Work
from gcn_core.dashboard.runtime.training import remembering
from gcn_core.measures.projection import linear_layout, linear_picture
from gcn_core.measures.umap_client import UmapWorker
from gcn_core.settings.presets import configure
from gcn_core.training.loop import finish, fit


def ticking():
    for count in itertools.count():
        time.sleep(0.002)
        yield count


def test_overlapping_replacements_leave_one_job():
    slots = jobs.Jobs()
    with ThreadPoolExecutor(10) as pool:
        started = list(pool.map(lambda key: slots.ensure(Work("run", (key,), ticking)), range(10)))
    (current,) = (job for key, job in enumerate(started) if slots.get(Work("run", (key,), ticking)))
    for job in set(started) - {current}:
        job.wait(10)
    assert [job for job in started if job.running] == [current]
    slots.drop()


def test_pause_holds_a_job_and_cancel_ends_a_paused_one():
    job = jobs.Job(ticking)
    job.paused = True
    job.wait_for_value(10)
    job.wait(0.2)
    held = job.latest
    job.wait(0.2)
    assert (job.latest, job.running) == (held, True)
    job.cancel()
    job.wait(10)
    assert (job.running, job.finished) == (False, False)


def test_an_abandoned_job_stops_frees_its_value_and_is_started_again(monkeypatch):
    monkeypatch.setattr(jobs, "ABANDONED_AFTER", 0.05)
    slots = jobs.Jobs()
    job = slots.ensure(Work("run", (1,), ticking))
    job.wait(10)
    assert (job.running, job.latest) == (False, None)
    assert slots.ensure(Work("run", (1,), ticking)) is not job
    slots.drop()


def test_a_failure_becomes_a_message():
    def refuse():
        raise InputError("No labels.")

    refused, crashed = jobs.Job(refuse), jobs.Job(lambda: [1 / 0])
    refused.wait(10), crashed.wait(10)
    assert refused.error == "No labels."
    assert "ZeroDivisionError" in crashed.error


def test_after_stop_the_pictures_end_at_the_epoch_where_it_stopped():
    ready = threading.Event()
    ready.set()
    worker = SimpleNamespace(failed=False, ready=ready, fit=lambda h, *_: linear_layout(h))
    runs = fit(gcn_core.load("karate"), configure(epochs=100_000))
    training = jobs.Job(lambda: remembering(runs, gcn_core.Config()))
    linear = jobs.Job(lambda: linear_frames(training, every=True))
    linear.wait_for_value(30)
    while training.latest.run.trained <= linear.latest.picture.trace.epoch:
        time.sleep(0.01)
    training.cancel()
    linear.wait(30)
    umap = jobs.Job(lambda: umap_frames(linear, worker))
    umap.wait(10)
    umap.cancel()
    assert umap.result.picture.trace.epoch == training.latest.run.trained


def test_a_killed_umap_worker_is_replaced_and_the_picture_is_the_same():
    frame = Frame(linear_picture(gcn_core.train(gcn_core.load("karate"), epochs=5).trace), True)
    linear, worker = jobs.Job(lambda: [frame]), UmapWorker()
    worker.process.kill()  # While it starts, and then when it is ready.
    before = finish(umap_frames(linear, worker)).picture
    worker.process.kill()
    after = finish(umap_frames(linear, worker)).picture
    worker.close()
    assert after.method == "UMAP"
    np.testing.assert_array_equal(after.layouts, before.layouts)


def test_layers_that_kill_every_umap_worker_are_given_up(monkeypatch):
    ready_then_dies = "import os, pickle; os.write(1, pickle.dumps(None)); os.read(0, 1)"
    popen = partial(subprocess.Popen, [sys.executable, "-c", ready_then_dies])
    monkeypatch.setattr(subprocess, "Popen", lambda _, **options: popen(**options))
    frame = Frame(linear_picture(gcn_core.train(gcn_core.load("karate"), epochs=0).trace), True)
    worker = UmapWorker()
    with pytest.raises(InputError, match="keeps failing"):
        finish(umap_frames(jobs.Job(lambda: [frame]), worker))
    assert worker.ready.wait(30)  # For the other visitors.
    worker.close()
