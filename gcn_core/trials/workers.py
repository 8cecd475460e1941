"""Where many trainings run: here, in local processes beside this one, or on Dask."""

import os
from collections.abc import Callable, Generator
from concurrent.futures import BrokenExecutor, Future, wait
from dataclasses import dataclass, replace
from typing import Any

import cloudpickle
import torch
from joblib.externals.loky import ProcessPoolExecutor

from gcn_core.nn import devices
from gcn_core.system import machine
from gcn_core.system.errors import InputError
from gcn_core.training.threads import using_threads
from gcn_core.trials import handover
from gcn_core.trials.conduct import conduct
from gcn_core.trials.result import Result
from gcn_core.trials.trial import Trial
from gcn_core.values.graph import Graph
from gcn_core.values.load_report import LoadReport

WORTH_A_PROCESS = 5.0
"""Seconds of work. A process needs about as long to start."""
PROCESS_BYTES = 500e6
"""What a process holds before it has a graph."""


Deal = Callable[[bool], Trial | None]
"""The next trial, given whether it is for another process. It may wait on results, with None."""
Endings = Generator[Result | None, None, None]
"""Results as they end. A None is only a chance to stop."""


@dataclass(frozen=True)
class Workers:
    scheduler: Any = None
    """The address of a Dask scheduler, or a client. Without one, this machine does the work."""
    cores: int | None = None
    """The most local trainings at a time; by default ``OMP_NUM_THREADS``, or else all cores."""
    one_thread: bool = True
    """Whether work in this process is on one thread too, and so the same as anywhere."""

    def check(self) -> None:
        """Refuse a scheduler that cannot work, before any time is spent."""
        self.count(0, 0, "cpu")

    def count(self, seconds: float, memory: float, device: str) -> int:
        """How many run side by side, if all take ``seconds`` and the largest ``memory``."""
        if self.scheduler is not None:
            return _cluster().slots(self.scheduler)
        if devices.choose(device) != devices.CPU:
            return 1  # Each process would take a context of its own on the GPU.
        cores = self.cores or (
            torch.get_num_threads() if "OMP_NUM_THREADS" in os.environ else machine.cores()
        )
        room = machine.free_memory() / (memory + PROCESS_BYTES)
        return max(int(min(cores, room, 1 + seconds / WORTH_A_PROCESS)), 1)

    def share(self, graph: Graph, deal: Deal, count: int) -> Endings:
        """Work until nothing runs and ``deal`` has no more."""
        if self.scheduler is not None:
            return _cluster().share(self.scheduler, graph, deal)
        return _locally(graph, deal, count - 1, 1 if self.one_thread else torch.get_num_threads())


LOCAL = Workers()
HERE = Workers(cores=1, one_thread=False)
"""For a few short trials that are set beside a run of this process."""


def portable(graph: Graph) -> Graph:
    """The graph to send to a worker: without its caches, and without the previews of its files."""
    return replace(graph, report=LoadReport())


def carry_out(trial: Trial, graph: Graph) -> Result:
    *_, result = _here(trial, graph, threads=1)
    assert result
    return result


def _cluster() -> Any:
    try:
        from gcn_core.trials import cluster
    except ModuleNotFoundError as error:
        raise InputError(
            "A scheduler needs Dask. Install it with: pip install distributed"
        ) from error
    return cluster


def _here(trial: Trial, graph: Graph, threads: int) -> Endings:
    with using_threads(threads):
        result = yield from conduct(trial, graph)
    yield result


def _locally(graph: Graph, deal: Deal, processes: int, threads: int) -> Endings:
    """This thread works too, so results appear while the processes start."""
    packed = bytearray(cloudpickle.dumps(portable(graph)) if processes else b"")
    # Unlike multiprocessing, loky does not run the caller's script again in each process.
    pool = processes and ProcessPoolExecutor(
        processes,
        initializer=handover.receive,
        initargs=(packed, os.getpid()),
        env={"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
    )
    running: dict[Future[Result], Trial] = {}

    def tend() -> Endings:
        for future in [future for future in running if future.done()]:
            yield replace(future.result(), trial=running.pop(future))
        while pool and len(running) < processes and (trial := deal(True)):
            running[pool.submit(_carry_out_received, trial)] = trial
            packed.clear()  # The first trial has started all the processes.

    try:
        while (own := deal(False)) or running:
            if not own:
                wait(running, 0.1, "FIRST_COMPLETED")
            for step in _here(own, graph, threads) if own else [None]:
                yield step
                yield from tend()
    except BrokenExecutor as error:
        raise InputError(
            "A training process was killed, perhaps for lack of memory. Start again; "
            "OMP_NUM_THREADS=1 trains one run at a time."
        ) from error
    finally:
        if pool:
            pool.shutdown(kill_workers=True)


def _carry_out_received(trial: Trial) -> Result:
    return carry_out(trial, handover.received[0])
