"""The compiled path must follow the plain layers, which are the definition."""

import os
import subprocess
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import gcn_core
from gcn_core import Config
from gcn_core.nn.compiled import kernels, products, simd, steps
from gcn_core.nn.layers import GraphConv
from gcn_core.settings.config import applies, choices
from gcn_core.settings.presets import configure
from gcn_core.training import backends
from gcn_core.training.networks.fused import Fused
from gcn_core.training.networks.network import Network
from gcn_core.training.setup import Setup
from gcn_core.values.attributes import Attributes
from gcn_core.values.features import FeatureSpec


def random_graph(seed, sparse, directed, nodes=60):
    """Weighted, with isolated nodes, and with so few labels that some rows are out of reach."""
    rng = np.random.default_rng(seed)
    ends = rng.integers(nodes - 3, size=(2, nodes))
    edges = np.unique(ends if directed else np.sort(ends, axis=0), axis=1)
    x = rng.normal(size=(nodes, 21)).astype(np.float32)
    x = sp.csr_array(x * (rng.random(x.shape) < 0.1)) if sparse else x
    attributes = Attributes.of_matrix(x)
    return gcn_core.Graph(
        "random",
        pd.RangeIndex(nodes).astype(str),
        edges,
        rng.uniform(0.5, 2, edges.shape[1]),
        directed,
        attributes,
        FeatureSpec.fit(attributes),
        np.arange(nodes) % 3,
        tuple("abc"),
        np.repeat([0, 1, 2], [7, 6, nodes - 13]),
    )


def stepped(learner):
    for _ in range(3):
        list(learner.train())
    list(learner.infer())
    return learner


def assert_alike(graph, config):
    setup = Setup.of(graph, config)
    plain, fast = (Network(setup, np.random.default_rng(1)) for _ in range(2))
    plain, fast = stepped(plain), stepped(backends.fastest(fast))
    assert isinstance(fast, Fused)
    torch.testing.assert_close(fast.weights(), plain.weights(), atol=2e-4, rtol=0)
    np.testing.assert_allclose(fast.evaluate()[:2], plain.evaluate()[:2], rtol=1e-3)


@given(
    st.integers(0, 10**6),
    st.booleans(),
    st.booleans(),
    st.fixed_dictionaries(
        {
            "depth": st.integers(1, 5),
            "hidden": st.sampled_from([5, 16, 40]),
            "adjacency_norm": st.sampled_from(["symmetric", "row", "none"]),
            "dropout": st.sampled_from([0, 0.3]),
            "drop_edge": st.sampled_from([0, 0.4]),
            "decay_on": st.sampled_from(["first", "all"]),
            **dict.fromkeys(
                ["self_loops", "bias", "input_dropout", "class_weights"], st.booleans()
            ),
        }
    ),
)
def test_steps_equal_the_plain_ones(seed, sparse, directed, settings):
    assert_alike(random_graph(seed, sparse, directed), Config(**settings))


def assert_same_gradients(graph, config):
    """Adam makes a full step of a gradient that is only rounding, as a bias's is before a batch
    norm. So the gradients are compared, on the same weights, and again on arrays used before.
    """
    setup = Setup.of(graph, config)
    plain, fast = (Network(setup, np.random.default_rng(1)) for _ in range(2))
    fast = backends.fastest(fast)
    assert isinstance(fast, Fused)
    noise = torch.Generator().manual_seed(0)
    for _ in range(2):
        for name, weight in plain.state.items():  # Off their starting zeros and ones.
            fast.state[name].copy_(weight.add_(0.1 * torch.randn(weight.shape, generator=noise)))
        list(plain.infer()), list(fast.infer())
        np.testing.assert_allclose(fast.evaluate()[:2], plain.evaluate()[:2], rtol=1e-4)
        list(plain.train()), list(fast.train())
        largest = max(p.grad.abs().max() for p in plain.model.parameters())
        for ours, theirs in zip(fast.model.parameters(), plain.model.parameters(), strict=True):
            slope, wanted = fast.parameters[ours].slope, np.atleast_2d(theirs.grad)
            padding = [(0, a - b) for a, b in zip(slope.shape, wanted.shape, strict=True)]
            np.testing.assert_allclose(slope, np.pad(wanted, padding), 1e-3, 2e-5 * largest + 1e-7)


BETWEEN_LAYERS = st.fixed_dictionaries(
    {
        "depth": st.integers(1, 4),
        "hidden": st.sampled_from([5, 16, 40]),
        "dropout": st.sampled_from([0, 0.3]),
        "drop_edge": st.sampled_from([0, 0.4]),
        "alpha": st.sampled_from([0.2, 0, 1]),
        **dict.fromkeys(["bias", "input_dropout", "self_path", "dense_head"], st.booleans()),
    }
)
STACKS = [
    {"model": model, "skip": skip, "layer_norm": norm}
    for model in ("gcn", "sage", "mlp")
    for skip in choices("skip", "node")
    for norm in choices("layer_norm", "node")
]


@pytest.mark.parametrize(
    "kind", [*STACKS, *({"model": name} for name in ("gcnii", "appnp", "sgc"))], ids=str
)
@settings(max_examples=10)
@given(st.integers(0, 10**6), st.booleans(), st.booleans(), BETWEEN_LAYERS)
def test_composed_steps_give_the_plain_gradients(kind, seed, sparse, directed, drawn):
    config = configure(**kind)
    config = config.but(**{k: v for k, v in drawn.items() if applies(k, vars(config))})
    assert_same_gradients(random_graph(seed, sparse, directed), config)


@pytest.mark.parametrize("preset", ["modern", "sage", "gcnii", "residual", "jk"])
def test_recipes_follow_the_plain_layers_on_threads(preset, monkeypatch):
    monkeypatch.setattr("gcn_core.nn.compiled.tape.VALUES_A_THREAD", 16)
    monkeypatch.setattr(torch, "get_num_threads", lambda: 3)
    config = configure(preset, depth=4, hidden=16, lr=0.002)
    if config.layer_norm == "batch":  # The gradient of a bias is then only rounding; see above.
        assert_same_gradients(random_graph(0, False, True, nodes=150), config)
        config = config.but(bias=False)
    assert_alike(random_graph(0, False, True, nodes=150), config)


@pytest.mark.parametrize("preset", ["kipf", "gcnii", "dropedge"])
def test_training_one_step_ahead_changes_nothing(preset, monkeypatch):
    graph, config = random_graph(0, True, False), configure(preset, depth=3, epochs=12)
    serial = gcn_core.train(graph, **vars(config))
    monkeypatch.setattr("gcn_core.training.networks.fused.WORTH_A_THREAD", 0)
    monkeypatch.setattr(torch, "get_num_threads", lambda: 2)
    assert Fused(Network(Setup.of(graph, config), np.random.default_rng(0))).pool
    ahead = gcn_core.train(graph, **vars(config))
    assert ahead.epochs == serial.epochs
    np.testing.assert_array_equal(ahead.answers, serial.answers)


def test_kernels_for_different_widths_share_no_name_in_the_cache():
    made = [*products.dense_products(16), *products.dense_products(64)]
    made += [*products.skipping_products(16, 32), *products.skipping_products(32, 16)]
    assert len({kernel.py_func.__qualname__ for kernel in made}) == len(made)


@pytest.mark.parametrize("module", [simd, kernels], ids=["simd", "kernels"])
def test_an_edit_to_what_all_kernels_share_changes_their_name_in_the_cache(
    module, tmp_path, monkeypatch
):
    def cached_as(source):
        (copy := tmp_path / "copy.py").write_bytes(source)
        monkeypatch.setattr(module, "__file__", str(copy))
        gather, _ = products.sparse_products.__wrapped__(16)
        return gather._cache._impl.filename_base

    source = Path(module.__file__).read_bytes()
    assert cached_as(source) == cached_as(source) != cached_as(source + b"LANES = 8")


def test_a_layer_without_a_compiled_step_stays_plain():
    class Own(GraphConv):
        pass

    graph, rng = random_graph(0, True, False), np.random.default_rng(0)
    attention, own = (Network(Setup.of(graph, configure(name)), rng) for name in ("gat", "gcn"))
    own.model.blocks[1].layer.__class__ = Own
    assert backends.fastest(attention) is attention and backends.fastest(own) is own


@pytest.mark.parametrize("settings", [{"hidden": 128}, {"model": "mlp"}, {"inputs": "ids"}])
def test_wide_layers_the_mlp_and_threads(settings, monkeypatch):
    monkeypatch.setattr("gcn_core.nn.compiled.tape.VALUES_A_THREAD", 16)
    monkeypatch.setattr(torch, "get_num_threads", lambda: 3)
    assert_alike(random_graph(0, True, False), Config(depth=3, **settings))


def test_an_overflow_is_not_hidden_by_relu():
    graph = random_graph(0, False, False)
    run = gcn_core.train(
        replace(graph, weights=graph.weights * 100), adjacency_norm="none", lr=10, depth=5
    )
    assert "overflowed" in run.stopped
    assert len(run.epochs) > 0


def test_epoch_zero_waits_for_no_kernel(monkeypatch):
    asked = []
    monkeypatch.setattr(steps, "sparse_products", lambda lanes: asked.append(lanes) or (0, 0))
    monkeypatch.setattr(backends, "_notify", lambda reason: None)
    graph = random_graph(0, True, False)
    assert gcn_core.train(graph, epochs=0).layers["mean_cosine"].notna().all()
    assert not asked
    gcn_core.train(graph, epochs=1)
    assert asked


@pytest.mark.parametrize(
    ("task", "kernel"),
    [
        *(("node", kernel) for kernel in ("drop", "cross_entropy", "adam")),
        *(("recommend", kernel) for kernel in ("bpr", "adam", "best_unseen")),
    ],
)
def test_a_kernel_that_fails_leaves_exactly_the_plain_run_and_one_notice(task, kernel, monkeypatch):
    def full_disk(*arguments):
        raise OSError(f"No space left to cache {kernel} for {task}")

    graph = random_graph(0, True, False) if task == "node" else gcn_core.load("shop")
    train = partial(gcn_core.train, graph, epochs=5, weight_decay=5e-4)
    monkeypatch.setattr(kernels, kernel, full_disk)
    with pytest.warns(UserWarning, match="plain layers.*No space") as notices:
        first, second = train(), train()
    assert len(notices) == 1
    monkeypatch.setattr(backends, "_twin", lambda learner: "")
    assert first.epochs == second.epochs == train().epochs


def test_training_works_with_numba_turned_off_or_with_nowhere_to_cache():
    script = """
import sys, numba, gcn_core
from numba.core import caching
def train():
    assert len(gcn_core.train(gcn_core.load("karate"), epochs=3).epochs) == 4
train(), train()
numba.config.DISABLE_JIT = False
caching.CacheImpl._locator_classes = []  # As when no folder for the cache can be written.
for name in [name for name in sys.modules if name.endswith(("fused", "compiled", ".kernels"))]:
    del sys.modules[name]
train(), train()
"""
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    done = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True)
    assert done.returncode == 0, done.stderr
    assert done.stderr.count(b"uses the plain layers") == 2
    assert done.stderr.count(b"cannot cache") == 1


@pytest.mark.parametrize(("width", "k"), [(7, 7), (300, 20), (1000, 1), (1000, 200)])
def test_the_ranking_kernel_is_topk(width, k):
    scores = np.random.default_rng(0).normal(size=(9, width)).astype(np.float32)
    scores[0, 3:] = -np.inf
    top, best = np.full((9, k), -np.inf, np.float32), np.zeros((9, k), np.int64)
    kernels.best_unseen(scores, np.minimum(np.arange(10), 1), np.array([1]), top, best)
    assert 1 not in best[0]
    expected = torch.tensor(scores).topk(k)
    assert (top == expected.values.numpy()).all() and (
        best[1:] == expected.indices[1:].numpy()
    ).all()
