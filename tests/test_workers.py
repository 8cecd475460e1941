"""A sweep gives the same table wherever its cells are trained."""

import os
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from functools import partial

import psutil
import pytest
from distributed import Client
from pandas.testing import assert_frame_equal

import gcn_core
from gcn_core.experiments.sweep.grid import plan, run_sweep
from gcn_core.settings.config import Config
from gcn_core.training.loop import finish
from gcn_core.trials import workers
from gcn_core.trials.rivals import baseline_config
from gcn_core.trials.store import Store
from gcn_core.trials.workers import Workers

CONFIG = Config(epochs=30)
CELLS = plan(baseline_config(CONFIG), {"gcn": CONFIG, "jk": CONFIG.but(skip="jk")}, [1, 2, 4], 2)
NOT_INSTALLED = "import sys; sys.modules['gcn_core'] = None"


@pytest.fixture(scope="module")
def graph():
    return gcn_core.load("two-blocks")


@pytest.fixture(scope="module")
def serial(graph):
    return finish(run_sweep(graph, CELLS, None, Workers(cores=1))).table


def free_address():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return f"tcp://127.0.0.1:{free.getsockname()[1]}"


@contextmanager
def dask_cluster(folder):
    """A client of a real scheduler on loopback, and a function that adds a worker's process."""
    address = free_address()
    with ExitStack() as stack:

        def start(*words, first=""):
            local = ["--no-dashboard", "--dashboard-address=127.0.0.1:0", "--host=127.0.0.1"]
            code = f"{first}\nfrom dask.__main__ import main; main()"
            process = subprocess.Popen([sys.executable, "-c", code, *words, *local], cwd=folder)
            stack.callback(process.wait)
            stack.callback(process.kill)
            return process

        start("scheduler", f"--port={address.rpartition(':')[2]}", first=NOT_INSTALLED)
        client = stack.enter_context(Client(address, timeout=60, set_as_default=False))
        yield client, partial(start, "worker", address, "--nthreads=1", "--no-nanny")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """The scheduler's address, and its two workers' processes."""
    with dask_cluster(tmp_path_factory.mktemp("dask")) as (client, add_worker):
        both = add_worker(), add_worker()
        client.wait_for_workers(2, 60)
        yield client.scheduler.address, both


def plugins_left(client):
    names = client.run_on_scheduler(lambda dask_scheduler: [*dask_scheduler.worker_plugins])
    return [name for name in names if "gcn-lab" in name]


def test_local_processes_give_the_serial_result(graph, serial, monkeypatch):
    monkeypatch.setattr(workers, "WORTH_A_PROCESS", 1e-6)
    sweep = finish(run_sweep(graph, CELLS, None, Workers(cores=2)))
    assert sweep.side_by_side == 2
    assert_frame_equal(sweep.table, serial, check_exact=True)


def test_stopping_a_sweep_ends_its_processes(graph):
    def helpers():
        return [p for p in psutil.Process().children() if "LokyProcess" in " ".join(p.cmdline())]

    steps = Workers().share(graph, lambda elsewhere: CELLS[0], 2)
    next(steps), next(steps)
    assert len(helpers()) == 1
    steps.close()
    assert helpers() == []


def test_a_new_process_takes_its_graph_before_it_imports_torch():
    code = "import sys, gcn_core.trials.handover; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_killed_search_leaves_no_process_behind():
    code = """
import gcn_core, gcn_core.trials.workers as workers
workers.WORTH_A_PROCESS = 1e-6
gcn_core.search(gcn_core.load("cora"), budget=100, cache=False)
"""
    parent = psutil.Popen([sys.executable, "-c", code], env=os.environ | {"OMP_NUM_THREADS": "2"})
    try:
        while not (helpers := [p for p in parent.children() if p.memory_info().rss > 200e6]):
            assert parent.poll() is None
            time.sleep(0.1)
    finally:
        parent.terminate()
        parent.wait()
    deadline = time.monotonic() + 15

    def alive():
        with suppress(psutil.NoSuchProcess):
            return helpers[0].status() != psutil.STATUS_ZOMBIE

    while alive() and time.monotonic() < deadline:
        time.sleep(0.1)
    assert not alive()


def test_a_short_or_a_large_sweep_starts_no_process():
    assert Workers(cores=8).count(seconds=1, memory=0, device="cpu") == 1
    assert (
        Workers(cores=8).count(seconds=1000, memory=psutil.virtual_memory().total, device="cpu")
        == 1
    )
    assert Workers(cores=2).count(seconds=1000, memory=0, device="cpu") == 2


def test_dask_gives_the_local_result_and_fills_the_same_store(graph, serial, cluster, tmp_path):
    store = Store(tmp_path)
    with Client(cluster[0], set_as_default=False) as client:
        sweep = finish(run_sweep(graph, CELLS, store, Workers(client)))
        held = client.run(lambda dask_worker: [n for n in dask_worker.plugins if "gcn-lab" in n])
    assert_frame_equal(sweep.table, serial, check_exact=True)
    assert (sweep.side_by_side, list(held.values())) == (2, [[], []])
    assert next(run_sweep(graph, CELLS, store)).reused == len(CELLS)


def test_a_worker_of_another_release_is_refused(graph, cluster, monkeypatch):
    monkeypatch.setattr("gcn_core.trials.cluster.code_digest", lambda: "99")
    with pytest.raises(
        gcn_core.InputError, match=f"it has other code, of release {gcn_core.__version__}"
    ):
        finish(run_sweep(graph, CELLS[:1], None, Workers(cluster[0])))


def test_a_worker_without_the_package_is_named_and_no_worker_dies(graph, tmp_path):
    with dask_cluster(tmp_path) as (client, add_worker):
        early = add_worker(first=NOT_INSTALLED)
        client.wait_for_workers(1, 60)
        steps = run_sweep(graph, CELLS, None, Workers(client))
        with pytest.raises(gcn_core.InputError, match="A Dask worker lacks GCN Depth Lab"):
            finish(steps)
        assert plugins_left(client) == []
        late = add_worker(first=NOT_INSTALLED)
        client.wait_for_workers(2, 60)
        assert list(client.run(abs, -1).values()) == [1, 1]
        assert (early.poll(), late.poll()) == (None, None)


def test_a_dask_sweep_outlives_a_worker(graph, serial, cluster):
    address, (doomed, _) = cluster
    killed_after = None
    for sweep in run_sweep(graph, CELLS, None, Workers(address)):
        if sweep.finished and killed_after is None:
            doomed.kill()
            killed_after = len(sweep.finished)
    assert killed_after < len(CELLS)
    assert_frame_equal(sweep.table, serial, check_exact=True)


@pytest.mark.parametrize("address", [free_address, lambda: "127.0.0.1:port"])
def test_an_unreachable_scheduler_is_named_soon(graph, address):
    started = time.monotonic()
    with pytest.raises(gcn_core.InputError, match="No Dask scheduler answers at"):
        gcn_core.sweep(graph, depths=[2], seeds=1, epochs=1, scheduler=address())
    assert time.monotonic() - started < 20


def test_an_adaptive_cluster_may_have_no_worker_yet():
    from distributed import Client, LocalCluster

    quiet = {"processes": False, "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=0, **quiet) as cluster, Client(cluster) as client:
        cluster.adapt(minimum=0, maximum=1, interval="100ms", wait_count=50)
        found = gcn_core.sweep(gcn_core.load("karate"), depths=[1], seeds=1, scheduler=client)
    assert len(found.rows) == 1
