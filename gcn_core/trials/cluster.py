"""Trainings on a Dask cluster. Only this module imports Dask, which is optional."""

import pickle
import secrets
import time
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from itertools import count
from typing import Any

import cloudpickle
from distributed import Client, KilledWorker, WorkerPlugin, get_worker

from gcn_core import __version__
from gcn_core.system.errors import InputError
from gcn_core.system.release import code_digest
from gcn_core.trials.trial import Trial
from gcn_core.trials.workers import Deal, Endings, carry_out, portable
from gcn_core.values.graph import Graph

CONNECT_SECONDS, ADAPT_SECONDS = 3, 600
DESERTED_SECONDS = 30
"""How long to wait once the last worker has gone."""
_INSTALL = "Install the very same copy on every worker."


def slots(scheduler: str | Client) -> int:
    with _connected(scheduler) as client:
        return max(sum(client.nthreads().values()), 1)


def share(scheduler: str | Client, graph: Graph, deal: Deal) -> Endings:
    """All that is ours travels as bytes, and is opened inside a task.

    A worker that cannot unpickle a plugin or a task dies. Inside one, the error comes back to us.
    """

    def call(job: bytes) -> Any:  # A nested function is sent whole, and not by its name.
        return pickle.loads(job)()

    name = f"gcn-lab-{secrets.token_hex(8)}"
    # Each worker gets a plugin once, those that join or restart included. Scattered data would be
    # lost with the last worker that held it.
    holder = WorkerPlugin()
    vars(holder)["graph"] = cloudpickle.dumps(portable(graph))
    running: dict[Any, Trial] = {}
    numbers = count()
    with _connected(scheduler) as client:
        try:
            client.register_plugin(holder, name)
            staffed = time.monotonic()
            while True:
                for future in [future for future in running if future.done()]:
                    yield replace(future.result(), trial=running.pop(future))
                threads = sum(client.nthreads().values())
                while len(running) < max(threads, 1) and (trial := deal(True)):
                    job = cloudpickle.dumps(partial(_train, code_digest(), name, trial))
                    running[client.submit(call, job, key=f"{name}-{next(numbers)}")] = trial
                if not running:
                    return
                if threads:
                    staffed = time.monotonic()
                elif time.monotonic() - staffed > DESERTED_SECONDS:
                    raise InputError("All Dask workers have gone. Start some, and try again.")
                time.sleep(0.05)
                yield None
        except ImportError as error:
            raise InputError(f"A Dask worker lacks GCN Depth Lab ({error}). {_INSTALL}") from error
        finally:
            with suppress(OSError, RuntimeError):  # The scheduler may be what was lost.
                client.cancel(list(running))
                client.unregister_worker_plugin(name)


def _train(code: str, name: str, trial: Trial) -> Any:
    if code != code_digest():  # Its results would be kept as those of the other code.
        raise ImportError(f"it has other code, of release {__version__}")
    held = vars(get_worker().plugins[name])
    if isinstance(graph := held["graph"], bytes):
        graph = held["graph"] = pickle.loads(graph)
    return carry_out(trial, graph)


@contextmanager
def _connected(scheduler: str | Client) -> Iterator[Client]:
    """A client with at least one worker. One that the caller passed stays open."""
    if isinstance(scheduler, Client):
        client = scheduler
    else:
        try:
            client = Client(str(scheduler), timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(
                f"No Dask scheduler answers at {scheduler}. Start one with `dask scheduler`, and "
                "give the address that it prints, such as tcp://127.0.0.1:8786."
            ) from error
    try:
        adapts = getattr(client.cluster, "_adaptive", None) is not None
        if adapts:  # It starts a worker only once there is work.
            client.submit(int, pure=False).result(ADAPT_SECONDS)
        else:
            client.wait_for_workers(1, CONNECT_SECONDS)
        yield client
    except TimeoutError as error:
        raise InputError(
            "The Dask scheduler has no worker. Start one with `dask worker ADDRESS`."
        ) from error
    except KilledWorker as error:
        raise InputError(
            "One run killed each Dask worker that tried it, perhaps for lack of memory."
        ) from error
    except (OSError, CancelledError) as error:
        raise InputError("The Dask scheduler was lost. Start it, and try again.") from error
    finally:
        if client is not scheduler:
            client.close()
