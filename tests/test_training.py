import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from scipy.stats import chi2_contingency

import gcn_core
from gcn_core import Config, Graph, InputError
from gcn_core.settings.presets import presets_for
from gcn_core.settings.scopes import MODELS
from gcn_core.training.loop import fit
from gcn_core.training.predictor import Rule


def test_depth_collapses_cora():
    shallow, deep = (gcn_core.train(gcn_core.load("cora"), depth=depth) for depth in (2, 32))
    assert shallow.layers["mean_cosine"].iloc[-2] < 0.8 < 0.9 < deep.layers["mean_cosine"].iloc[-2]
    assert shallow.test["accuracy"] - deep.test["accuracy"] > 0.2
    assert shallow.test["accuracy"] > 0.78
    assert shallow.last_cosine() == pytest.approx(shallow.layers["mean_cosine"].iloc[-2])


def test_propagation_alone_erases_two_blocks():
    graph = gcn_core.load("two-blocks")
    near, far = (gcn_core.train(graph, model="sgc", depth=d).test["accuracy"] for d in (2, 32))
    assert near > 0.9
    assert far < 0.6


def test_a_seed_repeats_in_a_new_process_watched_or_not(tmp_path):
    settings = {"depth": 4, "drop_edge": 0.2, "epochs": 12, "seed": 7}
    script = (
        "import sys, numpy, torch, gcn_core;"
        f"torch.set_num_threads({torch.get_num_threads()});"
        f"numpy.save(sys.argv[1], gcn_core.train(gcn_core.load('cora'), **{settings}).answers);"
        "assert not {'streamlit', 'plotly', 'umap'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, tmp_path / "logits.npy"], check=True)
    for run in fit(gcn_core.load("cora"), Config(**settings)):
        assert len(run.latest().layers) == 5
    np.testing.assert_array_equal(run.answers, np.load(tmp_path / "logits.npy"))


def test_concurrent_runs_equal_serial_ones_and_leave_global_generators_alone():
    def history(seed):
        return gcn_core.train(gcn_core.load("karate"), epochs=30, seed=seed).epochs

    before = torch.get_rng_state()
    serial = [history(seed) for seed in range(3)]
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(history, range(3))) == serial
    assert serial[0] != serial[1]
    assert torch.equal(before, torch.get_rng_state())


def test_test_labels_take_no_part_in_training_or_selection():
    graph = gcn_core.load("cora")
    wrong = replace(graph, y=np.where(graph.split == 2, (graph.y + 1) % 7, graph.y))
    honest, misled = (gcn_core.train(g, epochs=30, class_weights=True) for g in (graph, wrong))
    np.testing.assert_array_equal(honest.answers, misled.answers)
    assert honest.test["accuracy"] > 0.5 > misled.test["accuracy"]


def test_the_best_validation_epoch_is_reported_and_patience_stops():
    run = gcn_core.train(gcn_core.load("cora"), lr=0.3, epochs=400, patience=10)
    assert run.epoch < len(run.history) - 1 < 400
    assert run.val["accuracy"] == run.history["val_score"].max()
    assert run.latest().val["accuracy"] == run.history["val_score"].iloc[-1]


@pytest.mark.parametrize("depth", [32, 64])
def test_an_overflow_stops_training_and_says_why(depth):
    run = gcn_core.train(gcn_core.load("cora"), depth=depth, adjacency_norm="none")
    assert "overflowed" in run.stopped
    assert "without normalising" in run.warnings[0]
    assert len(run.layers) == depth + 1


@pytest.mark.parametrize("preset", [name for name in presets_for("node") if name not in MODELS])
def test_every_recipe_learns_and_every_view_works(preset, sample):
    run = gcn_core.train(gcn_core.read(**sample), preset=preset, depth=3, epochs=40)
    assert run.history["train_loss"].iloc[-1] < run.history["train_loss"].iloc[0]
    layers = run.layers
    assert layers["name"].iloc[[0, -1]].tolist() == ["input", "output"]
    assert layers["mean_cosine"].between(-1, 1).all()
    assert layers["gradient_norm"].max() > 0
    for k, width in enumerate(layers["width"]):
        assert run.embeddings(k).shape == (90, 1 + width)


def test_nothing_is_dense_over_all_pairs_of_nodes():
    n = 200_000  # One n × n matrix of float32 would take 160 GB.
    ring = np.stack([np.arange(n - 1), np.arange(1, n)])
    y = np.arange(n) * 2 // n
    graph = Graph("ring", pd.RangeIndex(n).astype(str), ring, y=y, classes=("a", "b"))
    tracemalloc.start()
    layers = gcn_core.train(graph, epochs=1).layers
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert layers["width"][0] == n
    assert peak < 2e9


def test_a_model_too_large_for_memory_is_refused_before_it_is_built():
    n = 500_000
    graph = Graph("dust", pd.RangeIndex(n).astype(str), np.zeros((2, 0), int))
    with pytest.raises(InputError, match="GiB of memory"):
        gcn_core.train(graph, depth=64, hidden=4096)


def test_an_unlabelled_graph_shows_its_untrained_layers(sample):
    run = gcn_core.train(gcn_core.read(sample["edges"]), depth=3)
    assert run.test == {}
    assert "no labels" in run.stopped
    assert run.layers["mean_cosine"].notna().all()
    with pytest.raises(InputError, match="no labels"):
        run.predictions()


def test_predictions_cover_every_node_under_its_own_id(sample):
    run = gcn_core.train(gcn_core.read(**sample))
    table = run.predictions().merge(pd.read_csv(sample["nodes"]), on="id", suffixes=("", "_input"))
    assert len(table) == 90
    assert table["label"].equals(table["label_input"].fillna(""))
    np.testing.assert_allclose(table.filter(regex="^p_").sum(axis=1), 1)
    test = table[table["split"] == "test"]
    assert (test["predicted"] == test["label"]).mean() == run.test["accuracy"]
    assert np.trace(run.confusion()) == (test["predicted"] == test["label"]).sum()


def test_class_weights_rescue_a_rare_class_that_is_otherwise_never_predicted():
    graph = gcn_core.load("two-blocks")
    rare = replace(graph, y=np.where(np.arange(1000) < 530, graph.y, -1))
    plain, weighted = (gcn_core.train(rare, class_weights=on, epochs=25) for on in (False, True))
    assert plain.confusion().loc["B", "B"] > 0  # By its rule, and not as the likelier class.
    plain, weighted = (replace(run, rule=Rule()) for run in (plain, weighted))
    assert "The model predicts 'A' for all nodes." in plain.warnings
    assert plain.confusion().loc["B", "B"] == 0 < weighted.confusion().loc["B", "B"]
    assert plain.confusion(plain.threshold).loc["B", "B"] > 0


def test_auto_normalises_word_counts_by_row_and_mixed_units_by_column(sample):
    words = gcn_core.train(gcn_core.load("cora"), epochs=0)
    np.testing.assert_allclose(words.setup.features.sum(axis=1), 1, rtol=1e-5)
    assert "row-normalised" in words.describe()
    age = gcn_core.train(gcn_core.read(**sample), epochs=0).embeddings(0)["dim_0"]
    assert (age.mean(), age.std(ddof=0)) == pytest.approx((0, 1), abs=1e-5)


@pytest.mark.parametrize("norm", ["symmetric", "row", "none"])
@pytest.mark.parametrize("negative", ["drop", "absolute"])
def test_signed_ratings_stay_finite(shared, norm, negative):
    path = shared / "bitcoin-otc" / "soc-sign-bitcoinotc.csv"
    graph = gcn_core.read(path, weight="Evaluation", negative_weights=negative)
    trace = gcn_core.train(graph, adjacency_norm=norm).trace
    assert all(np.isfinite(h).all() for h in trace.activations)


def test_the_majority_class_is_the_commonest_even_when_training_classes_tie():
    run = gcn_core.train(gcn_core.load("cora"), epochs=0)
    task = run.task
    assert set(task.target.sizes) == {20}
    assert set(task.heuristics()["majority"].argmax(1)) == {np.bincount(task.y).argmax()}


def test_coras_drawn_split_has_the_classes_in_their_true_shares():
    cora = gcn_core.load("cora")
    counts = [np.bincount(cora.y[cora.split == part]) for part in (1, 2, -1)]
    assert chi2_contingency(counts).pvalue > 0.01


def test_a_model_that_predicts_one_class_but_for_a_few_nodes_is_warned_of():
    run = gcn_core.train(gcn_core.load("cora"), epochs=0)
    logits, _ = run.tested
    logits[:] = np.eye(7)[2]
    logits[:3] = np.eye(7)[0]
    assert "The model predicts 'Neural_Networks' for nearly all nodes." in run.warnings
