"""Neighbour sampling, and what else a large graph needs."""

from types import SimpleNamespace

import numpy as np
import psutil
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

import gcn_core
from gcn_core.measures import record, smoothness
from gcn_core.nn.adjacency import Adjacency
from gcn_core.nn.sampling import Sampler
from gcn_core.settings.presets import configure
from gcn_core.training import memory
from gcn_core.training.loop import fit
from gcn_core.training.setup import Setup, as_tensor

MODELS = [
    *({"model": name} for name in ("gcn", "mlp", "sgc", "appnp", "gcnii", "gat", "sage", "rgcn")),
    {"model": "gin", "layer_norm": "layer"},
    *({"skip": name} for name in ("residual", "initial", "jk")),
]


@pytest.mark.parametrize("settings", MODELS, ids=str)
def test_with_every_neighbour_outputs_and_gradients_are_the_whole_graphs(settings):
    graph = gcn_core.load("typed" if "rgcn" in settings.values() else "cora")
    setup, rng = Setup.of(graph, configure(depth=3, **settings)), np.random.default_rng(0)
    model, seeds = setup.encoder(rng).eval(), rng.permutation(graph.num_nodes)[:9]
    nodes, sample = Sampler(setup.adjacency, 10**6).around(seeds, model.hops, rng)
    outputs = (
        model(as_tensor(setup.features[nodes]), sample),
        model(setup.x, setup.adjacency)[seeds],
    )
    found, expected = (
        [o, *torch.autograd.grad(o.square().sum(), model.parameters())] for o in outputs
    )
    torch.testing.assert_close(found, expected, atol=1e-4, rtol=1e-4)


def test_one_batch_with_every_neighbour_trains_as_the_whole_graph_does():
    graph, settings = gcn_core.load("two-blocks"), {"dropout": 0, "epochs": 20}
    whole = gcn_core.train(graph, **settings)
    sampled = gcn_core.train(graph, fanout=10**6, batch_size=10**6, **settings)
    torch.testing.assert_close(sampled.output, whole.output, atol=1e-4, rtol=0)


@given(st.integers(0, 10**6), st.integers(1, 12), st.booleans())
def test_a_node_keeps_its_loop_and_distinct_neighbours(seed, fanout, loops):
    graph, rng = gcn_core.load("karate"), np.random.default_rng(seed)
    seeds = rng.permutation(34)[:5]
    nodes, sample = Sampler(Adjacency.of(graph, "none", loops), fanout).around(seeds, 2, rng)
    assert (nodes[:5].tolist(), len(set(nodes))) == (seeds.tolist(), len(nodes))
    for row in range(sample.operator.pattern.height):
        node, read = nodes[row], nodes[sample.columns[sample.rows == row]].tolist()
        neighbours = set(graph.matrix[[node]].indices)
        assert set(read) - neighbours == ({node} if loops else set())
        assert len(set(read)) == len(read) == min(fanout, len(neighbours)) + loops


def test_the_sampled_operator_is_right_on_average():
    whole, rng = Adjacency.of(gcn_core.load("karate")), np.random.default_rng(0)
    sampler, eye = Sampler(whole, 2), torch.eye(34)
    draws = [sampler.around(np.arange(34), 1, rng)[1] @ eye for _ in range(1500)]
    torch.testing.assert_close(torch.stack(draws).mean(0), whole @ eye, atol=0.06, rtol=0)


def test_a_sampled_run_learns_reports_its_steps_and_can_be_saved(tmp_path):
    config = configure(fanout=5, batch_size=100, epochs=8, drop_edge=0.1)
    *earlier, run = fit(gcn_core.load("two-blocks"), config)
    assert {round(6 * r.under_way) for r in earlier if r.under_way} == {1, 2, 3, 4, 5, 6}
    compared = gcn_core.baselines(run)
    assert (compared.graph_helps, compared.graphless.batch_size) == (True, 100)
    assert (run.layers["gradient_norm"][1:] > 0).all()
    assert "can cover most of the graph" in run.warnings[0]
    run.save(tmp_path / "run.gcnrun")
    assert_frame_equal(gcn_core.open_run(tmp_path / "run.gcnrun").predictions(), run.predictions())
    assert not [*Setup.of(run.graph, configure(fanout=2, batch_size=10)).notes()]


def test_a_model_that_fits_only_with_sampling_is_told_the_flags(monkeypatch):
    graph, config = gcn_core.load("pubmed"), configure(hidden=512, depth=2)
    free = SimpleNamespace(available=memory.needed(graph, config) - 1)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: free)
    monkeypatch.setitem(memory.SAMPLING, "batch_size", 64)
    with pytest.raises(memory.NeedsSampling, match="--fanout 10 --batch-size"):
        gcn_core.train(graph, hidden=512)
    free.available = 1000
    with pytest.raises(gcn_core.InputError, match="Lower depth or hidden"):
        gcn_core.train(graph, hidden=512)


@pytest.mark.parametrize("name", ["cora", "two-blocks"])
def test_measures_in_blocks_cover_all_nodes_and_pictures_a_sample(name, monkeypatch):
    whole = gcn_core.train(gcn_core.load(name), epochs=2).trace
    monkeypatch.setattr(smoothness, "BLOCK_VALUES", 5000)
    monkeypatch.setattr(record, "KEPT_ROWS", 100)
    trace = gcn_core.train(gcn_core.load(name), epochs=2).trace
    assert_frame_equal(trace.layers, whole.layers, rtol=1e-4)
    rows = whole.ids.get_indexer(trace.ids)
    assert (len(rows), trace.total, trace.y.tolist()) == (100, len(whole.ids), [*whole.y[rows]])
    np.testing.assert_array_equal(trace.activations[1], whole.activations[1][rows])
