"""A container's limits, and thread counts that stay in their own thread."""

import os
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import proclimits
import pytest
import torch

import gcn_core
from gcn_core.cli import main
from gcn_core.settings.config import Config
from gcn_core.system import machine
from gcn_core.training.threads import using_threads
from gcn_core.trials.trial import Trial
from gcn_core.trials.workers import Workers


@pytest.fixture
def container(monkeypatch):
    def limit(memory=None, cores=None):
        budget = SimpleNamespace(available=memory) if memory else None
        monkeypatch.setattr(proclimits, "get_memory_budget", lambda: budget)
        monkeypatch.setattr(proclimits, "get_cpu_limit", lambda: cores)

    monkeypatch.setattr(os, "environ", os.environ.copy())
    os.environ.pop("OMP_NUM_THREADS", None)
    return limit


def test_a_sweep_starts_no_more_processes_than_its_container_holds(container):
    container(memory=1.2e9)
    assert Workers(cores=8).count(seconds=1000, memory=0, device="cpu") == 2
    container(cores=0.5)
    assert Workers().count(seconds=1000, memory=0, device="cpu") == 1


def test_a_limit_above_what_there_is_changes_nothing(container):
    container()
    cores = machine.cores()
    container(memory=2**60, cores=10_000)
    assert machine.free_memory() < 2**60
    assert machine.cores() == cores


@pytest.mark.parametrize(
    ("cores", "chosen", "threads"), [(None, None, None), (1.5, None, "2"), (1.5, "7", "7")]
)
def test_commands_take_a_containers_share_of_threads(container, cores, chosen, threads):
    container(cores=cores)
    if chosen:
        os.environ["OMP_NUM_THREADS"] = chosen
    assert main(["inspect", "--dataset", "karate"]) == 0
    assert os.environ.get("OMP_NUM_THREADS") == threads


def in_a_new_thread(function):
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(function).result()


@pytest.fixture
def three_threads():
    before = torch.get_num_threads()
    torch.set_num_threads(3)
    yield
    torch.set_num_threads(before)


def test_a_sweeps_single_thread_is_not_passed_on(three_threads):
    steps = Workers().share(gcn_core.load("karate"), lambda _: Trial("gcn", Config(epochs=2)), 1)
    next(steps)
    assert (torch.get_num_threads(), in_a_new_thread(torch.get_num_threads)) == (1, 3)
    steps.close()
    assert (torch.get_num_threads(), in_a_new_thread(torch.get_num_threads)) == (3, 3)


def test_overlapping_changes_leave_every_count_as_it_was(three_threads):
    def change(count):
        with using_threads(count):
            inside = torch.get_num_threads()
        return inside, torch.get_num_threads()

    with using_threads(1):
        assert in_a_new_thread(lambda: change(2)) == (2, 3)
        assert torch.get_num_threads() == 1
    assert in_a_new_thread(torch.get_num_threads) == 3


def test_a_run_too_large_for_its_container_is_refused(container):
    container(memory=1000)
    with pytest.raises(gcn_core.InputError, match="GiB is free"):
        gcn_core.train(gcn_core.load("karate"))
