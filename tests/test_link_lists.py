"""The list of missing links is what gets scored, and it joins only what the data joins."""

import json

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import gcn_core
from gcn_core.cli import main
from gcn_core.tasks.pairs import scorer, walks
from gcn_core.tasks.pairs.contest import Contest
from gcn_core.tasks.pairs.kinds import Kinds
from gcn_core.tasks.pairs.scorer import NO_PAIRS, Dots, Links
from gcn_core.tasks.subgraphs import pair_keys

MODELS = {"gcn": {"epochs": 5}, "neighbours": {}, "trees": {"epochs": 10}}


def links_of(graph):
    ends = np.array(graph.edges).T
    return Links(np.sort(pair_keys(ends, len(graph))), Kinds.alike(len(graph)))


@pytest.fixture(scope="module")
def clustered():
    return pd.DataFrame(nx.powerlaw_cluster_graph(150, 5, 0.9, seed=0).edges, columns=["a", "b"])


@given(st.integers(0, 10**6))
def test_a_contest_equals_counting(seed):
    rng, n = np.random.default_rng(seed), 9
    keys = np.flatnonzero(np.triu(np.ones((n, n)), 1))
    wanted, scores = np.sort(rng.permutation(keys)[:6]), rng.integers(-3, 4, len(keys)) / 2
    running = np.isin(keys, wanted) | (rng.random(len(keys)) < 0.8)
    contest = Contest(keys, running, wanted, n)
    for key, listed, ranks in zip(
        wanted, contest.listed(scores), contest.ranks(scores).T, strict=True
    ):
        own = scores[keys == key]
        above, equal = (scores[running] > own).sum(), (scores[running] == own).sum()
        assert listed == pytest.approx(np.clip((6 - above) / equal, 0, 1))
        for node, rank in zip(divmod(key, n), ranks, strict=True):
            rivals = scores[
                running & ~np.isin(keys, wanted) & np.any(np.equal(divmod(keys, n), node), 0)
            ]
            assert rank == 1 + (rivals > own).sum() + (rivals == own).sum() / 2


@pytest.mark.parametrize("small", [1000, 0])
def test_walks_are_their_definitions(small, monkeypatch):
    monkeypatch.setattr(walks, "SMALL", small)
    graph = nx.gnm_random_graph(30, 70, seed=1)
    every_pair = np.flatnonzero(np.triu(np.ones((30, 30)), 1))
    table = walks.WalkCounts(links_of(graph), 5).table(every_pair)
    a, b = np.divmod(table.keys, 30)
    pairs, matrix = list(zip(a, b, strict=True)), nx.to_numpy_array(graph, range(30))
    step = matrix / matrix.sum(1, keepdims=True).clip(1)
    expected = {
        "resource_allocation": [s for *_, s in nx.resource_allocation_index(graph, pairs)],
        "jaccard": [s for *_, s in nx.jaccard_coefficient(graph, pairs)],
        "three_steps": (matrix @ step @ step)[a, b],
    }
    if small:
        reach = sum(0.85 ** (k - 2) * np.linalg.matrix_power(step, k) for k in range(2, 6))
        expected["pagerank"] = (reach + reach.T)[a, b]
    for name, values in expected.items():
        np.testing.assert_allclose(table.columns[name], values, atol=1e-5, err_msg=name)


def test_a_large_graph_s_narrowed_candidates_hold_nearly_all_the_best(monkeypatch):
    rng, n = np.random.default_rng(0), 3000
    vectors = rng.normal(size=(40, 16))[rng.integers(40, size=n)] + rng.normal(size=(n, 16)) / 2
    dots = Dots(Links(NO_PAIRS, Kinds.alike(n)), torch.tensor(vectors).float())

    def best():
        _, keys, scores = dots.scored(NO_PAIRS, 500)
        return {*keys[np.argsort(-scores)[:500]]}

    exact = best()
    monkeypatch.setattr(scorer, "SMALL", 0)
    monkeypatch.setattr(scorer, "BUCKET", 32)
    assert sum(len(a) * len(b) for a, b in dots._meetings()) < n**2 / 15
    assert len(best() & exact) > 450


def test_precision_is_that_of_the_first_entries_among_all_pairs(clustered):
    run = gcn_core.train(gcn_core.read(clustered, task="link"), epochs=30)
    task, scores = run.task, (run.output @ run.output.T).numpy().ravel()
    links = {part: task._links_in(k) for k, part in enumerate(["train", "val", "test"])}
    free = np.setdiff1d(
        np.flatnonzero(np.triu(np.ones((150, 150)), 1)), [*links["train"], *links["val"]]
    )
    first = free[np.argsort(-scores[free])[: len(links["test"])]]
    assert run.test["precision"] == pytest.approx(np.isin(first, links["test"]).mean())
    assert (task.metric, [*run.train]) == ("precision", ["roc_auc", "ap"])


@pytest.mark.parametrize("model", ["neighbours", "trees"])
def test_the_list_finds_links_that_the_product_never_saw(clustered, model):
    hidden = clustered.sample(frac=0.1, random_state=0)
    run = gcn_core.train(gcn_core.read(clustered.drop(hidden.index), task="link"), model=model)
    listed = run.predictions(top=len(hidden))
    found = {frozenset(map(int, pair)) for pair in listed[["source", "target"]].to_numpy()}
    assert len(found & {*map(frozenset, hidden.to_numpy())}) > 0.12 * len(hidden)
    again = run.predict(
        run.read(edges=listed.rename(columns={"source": "a", "target": "b"})[["a", "b"]])
    )
    np.testing.assert_allclose(again["score"], listed["score"], rtol=1e-5)


def two_sides(names, prefixes):
    rng = np.random.default_rng(0)
    ends = (
        np.char.add(p, rng.integers(k, size=500).astype(str))
        for p, k in zip(prefixes, (90, 40), strict=True)
    )
    return pd.DataFrame(dict(zip(names, ends, strict=True))).drop_duplicates()


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize(
    "edges", [two_sides("ab", "xy"), two_sides(["patient_id", "doctor_id"], ["", ""])]
)
def test_two_sides_stay_apart(edges, model):
    graph = gcn_core.read(edges, task="link")
    assert graph.num_nodes == edges.nunique().sum()
    run = gcn_core.train(graph, model=model, **MODELS[model])
    listed, first = run.predictions(top=300), {*edges.iloc[:, 0]}
    assert (listed["source"].isin(first) != listed["target"].isin(first)).all()
    assert run.test["roc_auc"] < 0.65
    assert not run.predictions(id=edges.iloc[0, 0])["target"].isin(first).any()


def test_a_column_of_types_says_which_kinds_link():
    rng = np.random.default_rng(0)
    nodes = pd.DataFrame(
        {"id": range(120), "node_type": ["drug", "gene", "disease"] * 40, "x": rng.random(120)}
    )
    ends = np.c_[3 * rng.integers(40, size=600) + 1, rng.integers(120, size=600)]
    graph = gcn_core.read(
        pd.DataFrame(rng.permuted(ends, axis=1), columns=["source", "target"]), nodes, task="link"
    )
    listed = gcn_core.train(graph, model="neighbours").predictions()
    assert (listed[["source", "target"]].astype(int) % 3 == 1).any(axis=1).all()


def test_a_pair_with_an_unknown_end_is_refused_and_not_left_without_reasons():
    run = gcn_core.train(gcn_core.load("karate"), task="link", model="neighbours")
    with pytest.raises(gcn_core.InputError, match="no node 'nobody'"):
        run.explain("0", "nobody")
    pairs = run.read(edges=pd.DataFrame({"source": "0", "target": ["33", "nobody"]}))
    assert {*run.explain("0", graph=pairs)["of"]} == {"33"}


def test_one_node_s_links_come_with_the_neighbours_behind_them(clustered, tmp_path, capsys):
    clustered.to_csv(path := tmp_path / "e.csv", index=False)
    flags = "--task link --model neighbours --for 20 --explain --top 3 --no-baselines --json"
    assert main(["train", "--edges", str(path), *flags.split()]) == 0
    listed, graph = (
        json.loads(capsys.readouterr().out)["top"],
        nx.from_pandas_edgelist(clustered, "a", "b"),
    )
    assert [row["source"] for row in listed] == ["20"] * 3
    for row in listed:
        named = row["reasons"].removeprefix("shared neighbours ").removesuffix(" and more")
        assert {*map(int, named.split(", "))} <= nx.common_neighbors(graph, 20, int(row["target"]))
    assert main(["train", "--edges", str(path), "--task", "link", "--for", "nobody"]) == 2
