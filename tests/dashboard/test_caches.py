from dataclasses import dataclass

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import gcn_core
from gcn_core.dashboard.runtime import training
from gcn_core.dashboard.runtime.caches import SMALLEST, Cache, footprint
from gcn_core.settings.presets import configure
from gcn_core.training.loop import finish, fit

MB = 1_000_000


@dataclass(eq=False)
class Value:
    __module__ = "gcn_core.test"
    array: np.ndarray


def value(megabytes):
    return Value(np.empty(int(megabytes * MB), np.uint8))


def held(cache, owner):
    return sorted(key[1] for key, _ in cache.items(owner, "x"))


@given(st.lists(st.tuples(st.sampled_from("ab"), st.integers(0, 9), st.floats(0, 4)), min_size=1))
def test_a_cache_holds_its_newest_value_and_otherwise_keeps_its_budget(puts):
    cache = Cache(3 * MB)
    for owner, name, size in puts:
        cache.put(owner, ("x", name), value(size))
        sizes = [one.array.nbytes + SMALLEST for who in "ab" for _, one in cache.items(who, "x")]
        assert cache.get(owner, ("x", name)) is not None
        assert len(sizes) == 1 or sum(sizes) <= 3 * MB


def test_the_greediest_visitor_loses_what_they_used_least_recently():
    cache = Cache(3.5 * MB)
    cache.put("modest", ("x", 0), value(1))
    for name in (1, 2):
        cache.put("greedy", ("x", name), value(1))
    cache.get("greedy", ("x", 1))
    cache.put("greedy", ("x", 3), value(1))
    assert (held(cache, "modest"), held(cache, "greedy")) == ([0], [1, 3])
    assert cache.get("modest", ("x", 1)) is None


def test_a_shared_array_counts_once():
    cache, array = Cache(2 * MB), value(1).array
    for name in range(5):
        cache.put("", ("x", name), Value(array))
    assert held(cache, "") == [0, 1, 2, 3, 4]


def test_a_runs_footprint_counts_its_graph_and_its_layers():
    run = gcn_core.train(gcn_core.load("cora"), depth=4, epochs=1)
    arrays = [run.graph.edges, run.graph.x.data, *run.trace.activations]
    assert {id(array): array.nbytes for array in arrays}.items() <= footprint(run).items()


def test_replay_keeps_evenly_spaced_epochs_within_its_memory(monkeypatch):
    def kept(epochs):
        runs = fit(gcn_core.load("karate"), configure(epochs=epochs))
        return [run.epoch for run in finish(training.remembering(runs, gcn_core.Config())).past]

    assert kept(5) == [0, 1, 2, 3, 4, 5]
    assert kept(200) == list(range(0, 200, 16))
    monkeypatch.setattr(training, "MOST_BYTES", 4 * 4 * (34 * 16 + 16 * 2))
    assert kept(200) == [0, 64, 128, 192]
