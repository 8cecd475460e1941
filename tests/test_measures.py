import sys
from itertools import chain, repeat
from unittest.mock import DEFAULT, Mock

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st

import gcn_core
from gcn_core.measures import projection, smoothness
from gcn_core.measures.record import describe, record
from gcn_core.measures.umap_client import shared_worker

seeds = st.integers(0, 10**6)


@given(seeds, st.integers(12, 40), st.integers(1, 8), st.booleans())
def test_fast_cosines_equal_the_pairwise_ones(seed, n, width, sparse):
    rng = np.random.default_rng(seed)
    h = rng.normal(0.3, 1, (n, width)).astype(np.float32)
    h[-3:] = 0
    y = np.r_[0, 0, 1, rng.integers(-1, 3, n - 3)]
    found = smoothness.cosines(sp.csr_array(h) if sparse else h, y)

    unit = h[:-3] / np.linalg.norm(h[:-3].astype(float), axis=1, keepdims=True)
    pairs, a, b = unit @ unit.T, y[:-3, None], y[None, :-3]
    others, labelled = ~np.eye(n - 3, dtype=bool), (a >= 0) & (b >= 0)
    assert found == pytest.approx(
        {
            "mean_cosine": pairs[others].mean(),
            "same_class_cosine": pairs[others & labelled & (a == b)].mean(),
            "different_class_cosine": pairs[labelled & (a != b)].mean(),
            "spread": np.sqrt(np.square(unit - unit.mean(0)).sum(1).mean()),
            "zero_rows": 3 / n,
        },
        abs=1e-7,
    )


@pytest.mark.parametrize("scale", [1e-36, 1.0, 1e36])
def test_a_collapsed_layer_reads_as_one_at_any_scale(scale):
    h = np.outer(np.linspace(1, 2, 5000), [3, 1, 2]).astype(np.float32) * np.float32(scale)
    row = record("deep", "hidden", h, None, sp.eye_array(5000, format="csr")).row
    assert 1 - 1e-9 < row["mean_cosine"] <= 1
    assert row["effective_rank"] == pytest.approx(1, abs=1e-3)
    assert row["collapsed"]


@given(seeds)
def test_dirichlet_energy_is_the_sum_over_edges_and_ignores_scale(seed):
    graph = gcn_core.load("karate")
    h = np.random.default_rng(seed).normal(size=(34, 3))
    scaled = h / np.sqrt(graph.matrix.sum(1) + 1)[:, None]
    expected = np.square(scaled[graph.edges[0]] - scaled[graph.edges[1]]).sum() / np.square(h).sum()
    operator = smoothness.smoothing_operator(graph)
    assert smoothness.dirichlet_energy(1e-9 * h, operator) == pytest.approx(expected)


@pytest.mark.parametrize("rank", [0, 1, 5])
def test_effective_rank_counts_equal_directions(rank):
    h = np.zeros((10, 8))
    h[range(rank), range(rank)] = 3
    assert smoothness.effective_rank(h) == pytest.approx(rank)


def test_propagation_alone_on_cora_gives_the_known_cosines():
    layers = gcn_core.train(
        gcn_core.load("cora"), model="sgc", depth=8, feature_norm="none", epochs=0
    ).layers
    assert layers["mean_cosine"][[0, 2, 8]].tolist() == pytest.approx(
        [0.0558, 0.2396, 0.4779], abs=1e-4
    )


@given(seeds, st.integers(1, 30), st.sampled_from([1e-4, 0.1, 10]))
def test_the_linear_view_has_the_layers_spread_as_its_radius(seed, width, noise):
    h = 1 + noise * np.random.default_rng(seed).normal(size=(50, width))
    h[0] = 0
    points = projection.linear_layout(h)
    assert np.isnan(points[0]).all()
    radius = np.sqrt(np.square(points[1:]).sum(1).mean())
    assert radius == pytest.approx(smoothness.cosines(h)["spread"], abs=1e-7)


@given(seeds)
def test_align_undoes_a_turn_or_a_mirroring(seed):
    rng = np.random.default_rng(seed)
    points, turn = rng.normal(size=(20, 2)), np.linalg.qr(rng.normal(size=(2, 2)))[0]
    np.testing.assert_allclose(projection.align(points @ turn, points), points, atol=1e-9)


def test_a_row_of_layers_has_both_ends_and_no_repeats():
    def row(depth):
        return projection.drawn_layers(Mock(activations=range(depth + 1)), every=False)

    for depth in range(2, 130):
        assert (np.diff(row(depth)) > 0).all()
        assert {0, 1, depth - 1, depth} <= {*row(depth)}


def test_umap_repeats_keeps_equal_rows_together_and_leaves_zero_rows_out():
    h = np.random.default_rng(0).random((80, 5))
    h[:10], h[10:15] = h[20], 0
    fit = shared_worker().fit_when_ready
    first, again = (fit(h, projection.linear_layout(h), False) for _ in "12")
    np.testing.assert_array_equal(first, again)
    assert (first[:10] == first[20]).all()
    assert np.isnan(first[10:15]).all()
    assert np.isfinite(first[15:]).all()


@pytest.mark.parametrize("spread", [1e-3, 1e-6, 1e-7, 3e-8])
@pytest.mark.parametrize("clumps", [1, 5])
def test_umap_lays_out_rows_that_differ_only_by_rounding(spread, clumps):
    rng = np.random.default_rng(0)
    h = rng.normal(size=(clumps, 8)).repeat(200 // clumps, 0) + rng.normal(0, spread, (200, 8))
    assert np.isfinite(shared_worker().fit_when_ready(h, None, False)).all()


def test_an_interrupted_umap_does_not_answer_the_next_request(monkeypatch):
    worker, rng = shared_worker(), np.random.default_rng(0)
    assert worker.ready.wait(600)
    replies = Mock(side_effect=chain([KeyboardInterrupt], repeat(DEFAULT)), wraps=worker._reply)
    monkeypatch.setattr(worker, "_reply", replies)
    with pytest.raises(KeyboardInterrupt):
        worker.fit_when_ready(rng.random((30, 4)), None, False)
    assert worker.fit_when_ready(rng.random((40, 4)), None, False).shape == (40, 2)
    assert "umap" not in sys.modules  # A user's own import of it gets none of our stand-ins.


def test_the_sentence_tells_dead_and_overflowed_layers_apart():
    def sentence(h):
        loops = sp.eye_array(4, format="csr")
        layers = [("input", "input", np.eye(4)), ("layer 1", "hidden", h), ("output", "logits", h)]
        return describe(pd.DataFrame([record(*layer, None, loops).row for layer in layers]))

    assert sentence(np.eye(4)).startswith("No layer has collapsed")
    assert "100% of the nodes are all zeros" in sentence(np.zeros((4, 2)))
    assert "overflow from layer 1" in sentence(np.full((4, 2), np.inf))


def test_the_sentence_cites_a_collapsed_layer_counts_the_output_and_names_an_explosion():
    loops, apart, alike = sp.eye_array(4, format="csr"), np.eye(4), np.ones((4, 4))

    def sentence(scale):
        values = {"input": apart, "layer 1": alike, "layer 2": scale * apart, "output": alike}
        rows = [record(name, name, h, None, loops).row for name, h in values.items()]
        return describe(pd.DataFrame(rows))

    assert sentence(1).startswith("2 of 3 layers collapsed, the first being layer 1: in layer 1 ")
    assert sentence(1e9).startswith("Values explode, to rows of length 1e+09, and 2 of 3 layers")


@pytest.mark.parametrize("norm", ["none", "symmetric"])
def test_values_are_said_to_explode_only_without_normalisation(norm):
    run = gcn_core.train(gcn_core.load("cora"), depth=12, adjacency_norm=norm, epochs=3)
    assert ("explode" in describe(run.layers)) == (norm == "none")
