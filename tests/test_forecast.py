import tracemalloc
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import gcn_core
from benchmarks.synthetic import block_model
from gcn_core import Config, Graph, InputError
from gcn_core.experiments.diagnosis import connectivity
from gcn_core.experiments.diagnosis.forecast import FORECAST_SETTINGS, forecast
from gcn_core.experiments.diagnosis.readout import HOPS, PENALTIES, _ridge, read_hops
from gcn_core.training.loop import finish
from gcn_core.training.setup import Setup


def run(graph, **settings):
    return finish(forecast(graph, Config(**settings)))


def bare(n, edges, **fields):
    """A graph with no features, whose two classes alternate."""
    edges = np.array(edges, dtype=np.int64).reshape(-1, 2).T
    ids = pd.RangeIndex(n).astype(str)
    return Graph("bare", ids, edges, y=np.arange(n) % 2, classes=("a", "b"), **fields)


def path(n, **fields):
    return bare(n, [(a, a + 1) for a in range(n - 1)], **fields)


def test_cora_gains_from_a_few_hops_and_keeps_it():
    result = run(gcn_core.load("cora"))
    hops = result.hops.set_index("hop")
    assert tuple(hops.index) == HOPS
    assert 2 <= result.best_depth <= 4
    assert hops.val[16] > hops.val[0] + 0.15
    assert hops.mean_cosine.is_monotonic_increasing
    assert hops.mean_cosine[0] == pytest.approx(0.0558, abs=1e-4)
    assert (hops.same_class_cosine > hops.different_class_cosine)[:8].all()
    assert result.homophily == pytest.approx(0.81, abs=1e-3)
    assert "estimate" in result.sentence
    assert any("sampled" in note for note in result.notes)


# In this order, cases that follow each other share their trees.
@pytest.mark.parametrize("adjacency_norm", ["symmetric", "row", "none"])
@pytest.mark.parametrize("feature_norm", ["none", "standard"])
def test_two_blocks_are_sharpened_and_then_erased(adjacency_norm, feature_norm):
    graph = gcn_core.load("two-blocks")
    hops = run(graph, adjacency_norm=adjacency_norm, feature_norm=feature_norm).hops
    val = hops.set_index("hop").val
    assert val[2] > val[0] + 0.04
    assert val.loc[24:].max() < 0.6
    assert np.isfinite(hops).all(axis=None)


def test_random_edges_are_not_recommended():
    result = run(block_model(0, 0, 8))
    assert result.best_depth == 0
    assert "no graph" in result.sentence


def test_trees_see_the_hops_that_a_linear_probe_misses():
    result = run(gcn_core.load("minefield"))
    assert result.trees.val.max() > result.hops.val.max() + 0.05
    assert result.best_depth >= 2
    assert "boosted trees" in result.sentence and "plain GCNs" in result.sentence


def test_a_climb_on_few_nodes_is_followed_and_called_uncertain():
    graph = block_model(3, 0.97, 3, 0.6)
    result = run(replace(graph, split=np.where(np.arange(graph.num_nodes) % 59, 0, 1)))
    hops = result.hops.set_index("hop")
    assert hops.val[result.plain_depth] > hops.val.max() - 0.05
    assert f"peaks at hop {hops.val.idxmax()}" in result.sentence
    assert "too few to tell" in result.sentence
    assert hops.margin[0] == pytest.approx(2 * np.sqrt(0.25 / 31), abs=0.04)


def test_structural_inputs_are_not_called_no_graph():
    sentence = run(block_model(0, 0, 8), inputs="structure").sentence
    assert "structural inputs" in sentence and "no graph" not in sentence


@pytest.mark.parametrize("width", [5, 50], ids=["tall", "wide"])
def test_the_probe_is_ridge_regression(width):
    task = Setup.of(path(30), Config()).task
    t = len(task.cases["train"])
    rows = np.random.default_rng(0).normal(3, 1, (t + 6, width))
    x, y = rows - rows[:t].mean(0), np.eye(2)[task.y[task.cases["train"]]]
    unit = np.square(x[:t]).sum() / min(t, width)
    for penalty, scores in zip(PENALTIES, _ridge(rows, task), strict=True):
        w = np.linalg.solve(x[:t].T @ x[:t] + penalty * unit * np.eye(width), x[:t].T @ y)
        np.testing.assert_allclose(scores, x @ w + y.mean(0), atol=1e-8)


def test_teleporting_keeps_what_plain_propagation_loses():
    def deepest(model):
        setup = Setup.of(gcn_core.load("two-blocks"), Config(model=model))
        return finish(filter(None, read_hops(setup, setup.task, 30)))[0]

    assert deepest("gcn").depth == 30
    assert deepest("gcn").val < 0.6 < 0.9 < deepest("appnp").val


def test_receptive_fields_follow_the_edges_direction():
    star = [(0, leaf) for leaf in range(1, 10)]
    for directed, sizes in {False: [10, 28, 100, 100], True: [10, 19, 19, 19]}.items():
        fields = connectivity.receptive_fields(bare(10, star, directed=directed), seed=0)
        assert [100 * next(fields) for _ in sizes] == pytest.approx(sizes)


def test_the_spectral_gap_is_the_largest_components():
    ring = sorted([(a, a + 1) for a in range(11)] + [(0, 11)])
    second = (1 + 2 * np.cos(2 * np.pi / 12)) / 3
    assert connectivity.spectral_gap(bare(16, [*ring, (12, 13)])) == pytest.approx(1 - second)
    assert connectivity.spectral_gap(bare(4, [(0, 1)])) == pytest.approx(1)


@pytest.mark.parametrize(
    "graph",
    [path(40, directed=True), path(40, weights=np.geomspace(1e-3, 1e3, 39)), bare(40, [(0, 1)])],
    ids=["directed", "weighted", "disconnected"],
)
@pytest.mark.parametrize(
    "settings",
    [{}, {"adjacency_norm": "none", "self_loops": False}, {"inputs": "structure"}],
    ids=str,
)
def test_odd_graphs_get_finite_scores(graph, settings):
    result = run(graph, class_weights=True, **settings)
    assert result.done == result.total == len(HOPS)
    assert result.hops[["train", "val", "receptive_field"]].stack().between(0, 1).all()


def test_an_edgeless_graph_has_nothing_to_offer():
    result = run(bare(40, []))
    assert result.best_depth == 0
    assert np.isnan(result.homophily) and np.isnan(result.spectral_gap)
    assert result.hops.val.nunique() == 1


def test_ids_are_projected_rather_than_made_dense():
    n = 6000
    graph = bare(n, [(0, a) for a in range(1, n)])
    tracemalloc.start()
    try:
        result = next(state for state in forecast(graph, Config()) if state.done == 2)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 2 * n * n  # Half of one dense float32 matrix.
    assert any("projection" in note for note in result.notes)


def test_only_the_named_settings_and_no_test_label_count():
    graph = gcn_core.load("two-blocks")
    graph = replace(graph, split=np.arange(graph.num_nodes) % 3)
    flipped = replace(graph, y=np.where(graph.split == 2, 1 - graph.y, graph.y))
    others = {"model": "appnp", "depth": 7, "lr": 1.0}
    assert not others.keys() & FORECAST_SETTINGS
    pd.testing.assert_frame_equal(run(graph).hops, run(flipped, **others).hops)


def test_rows_come_one_at_a_time():
    states = list(forecast(gcn_core.load("karate"), Config()))
    assert states[0].hops.empty
    assert sorted({state.done for state in states}) == list(range(len(HOPS) + 1))


def test_an_unlabelled_graph_is_refused_before_the_first_value():
    with pytest.raises(InputError, match="no labels"):
        next(forecast(replace(path(10), y=None, classes=()), Config()))
