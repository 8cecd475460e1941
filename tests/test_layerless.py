"""Boosted trees and label propagation, beyond what ``test_models.py`` asks of every model."""

import io
import tracemalloc
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import softmax

import gcn_core
from gcn_core import InputError
from gcn_core.cli import main
from gcn_core.tasks.target import Problem
from gcn_core.training import memory
from gcn_core.training.layerless import columns, forest
from gcn_core.training.saving.stored import write_run
from gcn_core.values.arrays import dense
from gcn_core.values.attributes import Attributes
from gcn_core.values.features import FeatureSpec
from gcn_core.values.graph import change_edges

both = pytest.mark.parametrize("model", ["trees", "labelprop"])


def booster_of(table, y, weights, seed):
    present = np.unique(y)
    problem = Problem(y, weights, present[len(present) == 2 :])
    return forest.Booster(forest.Binned.of(table, [problem], seed), problem, 0.3, seed)


def graph_of(x, y, edges=((0,), (1,)), **others):
    attributes = None if x is None else Attributes.of_matrix(x)
    return gcn_core.Graph(
        "made",
        pd.RangeIndex(len(y)).astype(str),
        np.unique(edges, axis=1),
        attributes=attributes,
        spec=FeatureSpec() if x is None else FeatureSpec.fit(attributes),
        y=np.asarray(y),
        classes=tuple("abcde")[: max(y) + 1],
        **others,
    )


@settings(max_examples=15)
@given(st.integers(0, 1000), st.sampled_from([(0, 1), (1, 3), (0, 2, 3)]), st.booleans())
def test_the_arrays_predict_what_the_library_does(seed, classes, weighted):
    rng, rows = np.random.default_rng(seed), 300
    neighbours = np.float32([1, np.nextafter(np.float32(1), 2), np.nextafter(np.float32(1), 0)])
    x = [rng.normal(size=2 * rows), rng.poisson(1, 2 * rows), rng.choice(neighbours, 2 * rows)]
    x = np.float32([*x, np.zeros(2 * rows)])
    y = np.take(classes, (x[1] + (x[0] > 0) + (x[2] > 1)).astype(int), mode="wrap")[:rows]
    weights = rng.uniform(0.1, 1, rows) if weighted else np.ones(rows)
    booster = booster_of(x[:, :rows], y, weights, seed)
    start = np.log(np.bincount(y, weights, minlength=4).clip(1e-30))
    outputs = np.repeat(start[:, None], 2 * rows, axis=1)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(forest, "TREES_A_CALL", 3)
        for trees in booster.rounds(4):
            trees.add_to(outputs, x)
    binned = np.transpose([cuts.searchsorted(c) for cuts, c in zip(booster.cuts, x, strict=True)])
    expected = booster.library.predict_proba(binned)
    assert expected.std(0).min() > 0.05
    np.testing.assert_allclose(softmax(outputs.T, axis=1)[:, classes], expected, atol=1e-5)


def test_the_library_starts_no_threads_beside_torch(sample, monkeypatch):
    from sklearn.ensemble import HistGradientBoostingClassifier as Library
    from sklearn.utils._openmp_helpers import _openmp_effective_n_threads as threads
    from threadpoolctl import threadpool_limits

    seen, fit = [], Library.fit
    monkeypatch.setattr(Library, "fit", lambda *given: (seen.append(threads()), fit(*given)))
    with threadpool_limits(2, "openmp"):
        gcn_core.train(gcn_core.read(**sample), model="trees", epochs=1)
        assert (seen, threads()) == ([1], 2)


def test_the_columns_are_the_stated_sums_and_means_in_each_direction():
    rng = np.random.default_rng(0)
    edges = np.unique(rng.integers(20, size=(2, 30)), axis=1)
    weights = rng.uniform(1, 3, edges.shape[1])
    x = rng.normal(size=(20, 2)).astype(np.float32)
    graph = graph_of(x, np.arange(20) % 2, edges, weights=weights, directed=True)
    run = gcn_core.train(graph, model="trees", epochs=0, feature_norm="none")
    own, structure, *rest = columns.blocks(run.setup, run.weights)
    expected = []
    for a in (graph.matrix.toarray(), graph.matrix.toarray().T):
        mean = a / a.sum(1, keepdims=True).clip(1e-9)
        expected += [a @ x, mean @ x, mean @ mean @ x]
    np.testing.assert_allclose(np.hstack([own, *rest]), np.hstack([x, *expected]), atol=1e-6)
    np.testing.assert_allclose(np.expm1(structure[:, 0]), np.diff(graph.matrix.indptr), atol=1e-4)


@pytest.mark.parametrize("inputs", ["auto", "ids"])
def test_depth_0_uses_no_graph(sample, inputs):
    graph = gcn_core.read(**sample)
    cut = change_edges(graph, lambda rows: rows[np.arange(3)])
    run, other = (
        gcn_core.train(g, model="trees", depth=0, epochs=3, inputs=inputs) for g in (graph, cut)
    )
    pd.testing.assert_frame_equal(run.predictions(), other.predictions())
    with pytest.raises(InputError, match="from 1 to 64"):
        gcn_core.train(graph, depth=0)


def test_without_features_trees_find_communities_among_many_small_components():
    rng, y = np.random.default_rng(0), np.r_[np.arange(400) % 2, np.full(200, -1)]
    a, b = rng.integers(400, size=(2, 3000))
    blocks = np.sort([a, np.where(rng.random(3000) < 0.8, b - y[b] + y[a], b)], axis=0)
    pairs = np.arange(400, 600).reshape(-1, 2).T
    graph = graph_of(None, y, np.hstack([blocks, pairs]))
    assert gcn_core.train(graph, model="trees", epochs=10).test["accuracy"] > 0.9


@pytest.mark.parametrize("kind", [np.asarray, sp.csr_array])
def test_one_telling_column_survives_among_many(kind):
    x = (np.random.default_rng(0).random((400, 600)) < 0.15).astype(np.float32)
    graph = graph_of(kind(x + (kind is np.asarray)), x[:, 77].astype(int))
    assert gcn_core.train(graph, model="trees", depth=0, epochs=20).test["accuracy"] > 0.97


@both
def test_test_labels_change_nothing(model):
    graph = gcn_core.load("cora")
    graph = replace(graph, split=np.where(np.arange(2708) % 2, graph.split, -1))
    wrong = replace(graph, y=np.where(graph.split == 2, 0, graph.y))
    quick = {"epochs": 2} if model == "trees" else {}
    run, misled = (gcn_core.train(g, model=model, **quick) for g in (graph, wrong))
    assert run.epoch and run.epochs == misled.epochs
    np.testing.assert_equal(run.answers, misled.answers)


@both
def test_it_predicts_for_reordered_and_new_nodes(model, sample):
    run = gcn_core.train(gcn_core.read(**sample), model=model)
    assert run.score("val") == run.epochs[run.epoch].val_score > 0.6
    edges, nodes = (pd.read_csv(path).iloc[::-1] for path in sample.values())
    nodes = pd.concat([nodes.drop(columns="label"), nodes.iloc[:1, :].assign(id="new")])
    found = run.predict(gcn_core.read(edges, nodes.drop(columns="label"), label="")).set_index("id")
    known = run.predictions().set_index("id")
    np.testing.assert_allclose(found.loc[known.index, "p_basic"], known["p_basic"], atol=1e-4)
    assert 0 < found.loc["new", "p_basic"] < 1


def test_label_propagation_follows_its_equation_and_needs_only_the_training_ids(sample):
    run = gcn_core.train(gcn_core.read(**sample), model="labelprop", depth=7)
    alpha, a, train = run.weights["alpha"], dense(run.setup.smoothing), run.task.cases["train"]
    f = y = np.eye(3)[run.graph.y] * np.isin(np.arange(90), train)[:, None]
    for _ in range(7):
        f = alpha * a @ f + (1 - alpha) * y
    found = run.predict(gcn_core.read(sample["edges"])).set_index("id").loc[run.graph.ids]
    np.testing.assert_allclose(found.filter(like="p_"), f / f.sum(1, keepdims=True), atol=1e-5)
    with pytest.raises(InputError, match="none of their ids"):
        run.predict(gcn_core.load("karate"))


@both
def test_a_class_that_no_training_node_has_is_never_predicted(model):
    y, nodes = np.r_[np.arange(58) % 2 * 2, 1, 1], np.arange(58)
    split = np.r_[np.arange(58) // 20, 1, 2]
    graph = graph_of(y[:, None].astype(np.float32), y, [nodes, nodes + 2], split=split)
    run = gcn_core.train(graph, model=model, class_weights=True)
    assert set(run.predictions()["predicted"]) == {"a", "c"}
    assert run.epoch and not run.stopped


@both
def test_what_needs_a_network_is_refused(model, sample):
    graph = gcn_core.read(**sample)
    with pytest.raises(InputError, match="Sweep the depth"):
        gcn_core.train(graph, model=model, tune=True)
    with pytest.raises(InputError, match="no labels"):
        gcn_core.train(gcn_core.read(sample["edges"]), model=model)
    for task in ("link", "graph") if model == "labelprop" else ("triple",):
        with pytest.raises(InputError, match=f"does not suit task={task}"):
            gcn_core.train(graph, model=model, task=task)


@pytest.mark.parametrize(
    ("name", "change"),
    [("column", np.abs), ("column", lambda a: a + 1000 * (a >= 0)), ("output", lambda a: a + 3)],
)
def test_damaged_trees_are_refused_on_opening(sample, name, change):
    run = gcn_core.train(gcn_core.read(**sample), model="trees", epochs=2)
    damaged = replace(run, weights=run.weights | {name: change(run.weights[name])})
    vars(damaged._member)["output"] = run.output
    write_run(damaged, file := io.BytesIO())
    with pytest.raises(InputError, match="damaged"):
        gcn_core.open_run(file)


def test_the_memory_estimate_covers_the_trees_table():
    import sklearn.ensemble  # noqa: F401

    rng = np.random.default_rng(0)
    edges = np.sort(rng.integers(30_000, size=(2, 60_000)), axis=0)
    graph = graph_of(rng.random((30_000, 30), np.float32), np.arange(30_000) % 2, edges)
    tracemalloc.start()
    try:
        run = gcn_core.train(graph, model="trees", epochs=1)
        used = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert used < memory.needed(graph, run.config) < 3 * used


@pytest.mark.parametrize("flags", ["--model trees --epochs 3", "--model labelprop"])
def test_the_commands_work(flags, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    flags += " --dataset karate"
    files = "--save a.gcnrun --predictions p.csv --embeddings e.csv --measures m.csv"
    assert main(f"train {flags} {files}".split()) == 0
    shown = capsys.readouterr().out
    assert "trees with the graph" in shown and "collapsed" not in shown
    assert main(["predict", "a.gcnrun", "--out", "again.csv"]) == 0
    pd.testing.assert_frame_equal(pd.read_csv("again.csv"), pd.read_csv("p.csv"))
    assert main(f"report {flags} --depths 1 --seeds 1".split()) == 0
    assert main(f"diagnose {flags}".split()) == 2
    assert "no hidden layers" in capsys.readouterr().err


def test_trees_classify_whole_graphs_and_reopen(tmp_path):
    rings = gcn_core.load("rings")
    run = gcn_core.train(rings, model="trees", folds=3, epochs=20)
    blind = gcn_core.train(rings, model="trees", folds=3, epochs=20, depth=0)
    assert run.score("test") > blind.score("test") + 0.2  # Only the beads' order tells the class.
    assert run.epochs[run.epoch].val_score == run.task.score(run.answers, run.task.cases["val"])
    run.save(tmp_path / "run.gcnrun")
    opened = gcn_core.open_run(tmp_path / "run.gcnrun")
    assert opened.predict(rings).equals(run.predict(rings))
    assert len(opened.embeddings()) == len(rings.graph_ids)


def test_a_large_table_keeps_the_columns_that_matter(monkeypatch):
    for name, value in {"MOST_CELLS": 1, "FEWEST_COLUMNS": 3, "SCREENING_ROWS": 300}.items():
        monkeypatch.setattr(forest, name, value)
    columns = list(np.random.default_rng(0).normal(size=(20, 1000)).astype(np.float32))
    y = (columns[7] + columns[16] > 0).astype(int)
    booster, outputs = booster_of(columns, y, np.ones(1000), 0), np.zeros((2, 1000))
    for trees in booster.rounds(30):
        trees.add_to(outputs, columns)
    assert len(booster.kept) == 3
    assert np.mean(outputs.argmax(0) == y) > 0.95


def test_label_propagation_warns_of_a_graph_that_shares_only_ids():
    run = gcn_core.train(gcn_core.load("karate"), model="labelprop")
    with pytest.warns(UserWarning, match="ids name the same nodes"):
        run.predict(gcn_core.load("two-blocks"))
