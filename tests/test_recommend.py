from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch_geometric.nn import LightGCN

import gcn_core
from gcn_core.settings.presets import configure
from gcn_core.tasks import ranking
from gcn_core.tasks.pairs.recommend import RecommendTask
from gcn_core.training import loop
from gcn_core.training.loop import fit
from gcn_core.training.networks.network import Network


def task_of(graph, **settings):
    return RecommendTask.of(graph, configure(task="recommend", **settings))


def test_ranking_measures_match_a_case_worked_by_hand():
    # One user finds ranks 1 and 3 of their four items; another finds their only item at rank 2.
    hits, relevant = np.array([[True, False, True], [False, True, False]]), np.array([4, 1])
    assert ranking.recall(hits, relevant).tolist() == [0.5, 1]
    # (1 + 1/2) / (1 + 1/log₂3 + 1/2), and (1/log₂3) / 1.
    assert ranking.ndcg(hits, relevant) == pytest.approx([0.703918, 0.630930], abs=1e-6)


@given(st.integers(0, 10**6), st.integers(1, 12))
def test_ranking_in_chunks_equals_sorting_everything(seed, k):
    rng = np.random.default_rng(seed)
    users, items = (torch.tensor(rng.normal(size=(n, 3))) for n in (7, 9))
    seen = rng.random((7, 9)) < 0.5
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ranking, "CHUNK_CELLS", 20)
        chunks = list(ranking.best_items(lambda rows: users[rows] @ items.T, sp.csr_array(seen), k))
    for user, found in enumerate(np.concatenate([best for _, best, _ in chunks])):
        order = np.argsort(-(items @ users[user]).numpy())
        assert found[found >= 0].tolist() == order[~seen[user, order]][:k].tolist()


def test_popularity_on_lastfm(shared):
    folder = shared / "lastfm-lightgcn"
    graph = gcn_core.read(folder / "data1.txt", test_edges=folder / "test1.txt", task="recommend")
    task = task_of(graph)
    assert len(task.cases["test"]) == 1858
    assert len(task.by_activity()["none (unseen)"]) == 2
    recall = task.score(task.heuristics()["popularity"], task.cases["test"])
    assert recall == pytest.approx(0.0367, abs=5e-5)


def test_a_log_is_split_by_time_or_else_within_each_user():
    graph = gcn_core.load("shop")
    train, val, test = (graph.times[task_of(graph).split.parts == code] for code in range(3))
    assert train.max() < val.min() <= val.max() < test.min()

    task = task_of(replace(graph, times=None))
    assert np.bincount(task.split.parts) / graph.num_edges == pytest.approx(
        [0.8, 0.1, 0.1], abs=0.02
    )
    assert task.activity.min() > 0


def test_sampled_negatives_are_items_that_the_user_has_not_trained_on():
    task = task_of(gcn_core.load("shop"))
    user, item, other = (
        next(task.batches(np.random.default_rng(0))).targets[0].numpy().reshape(3, -1)
    )
    assert task.message_graph.matrix[user, item].all()
    assert not task.message_graph.matrix[user, other].any()
    assert other.min() >= task.graph.users


@pytest.mark.parametrize("depth", [0, 3])
def test_lightgcn_matches_pyg(depth):
    run = gcn_core.train(gcn_core.load("shop"), depth=depth, epochs=1, weight_decay=0)
    peer = LightGCN(run.graph.num_nodes, 64, depth)
    peer.embedding.weight.data = run.weights["blocks.0.layer.weight"]
    expected = peer.get_embedding(run.setup.message_graph.to_pyg().edge_index)
    torch.testing.assert_close(run.output, expected)


def test_the_decay_is_chosen_on_validation_unless_it_is_set():
    graph = gcn_core.load("shop")
    runs = list(fit(graph, configure(task="recommend", epochs=10)))
    tried = {run.config.weight_decay: run.score("val") for run in runs if len(run.epochs) == 11}
    assert len(tried) >= 3
    assert runs[-1].score("val") == max(tried.values()) > min(tried.values())
    fixed = fit(graph, configure(task="recommend", epochs=1, weight_decay=0.2))
    assert {run.config.weight_decay for run in fixed} == {0.2}


def test_lists_leave_out_what_a_user_has_and_strangers_without_known_items_get_popular_ones():
    graph = gcn_core.load("shop")
    run = gcn_core.train(graph, epochs=5, weight_decay=1e-3)
    log = pd.DataFrame({"user": graph.ids[graph.edges[0]], "item": graph.ids[graph.edges[1]]})
    lists = run.predictions(top=5)
    assert len(lists) == 5 * graph.users
    assert lists.merge(log).empty

    first = log["item"].value_counts().index[0]
    user, best = lists[lists["basis"] == "model"].iloc[0][["user", "item"]]
    news = pd.DataFrame({"user": ["stranger", user], "item": ["unheard of", best]})
    table = run.predict(gcn_core.read(news, task="recommend"), top=1).set_index("user")
    assert table.loc["stranger", ["item", "basis"]].tolist() == [first, "popularity"]
    assert table.loc[user, "item"] == lists[lists["user"] == user]["item"].iloc[1]


def test_attributes_join_the_id_embeddings():
    log = pd.DataFrame(
        [(u, (u + k) % 12) for u in range(20) for k in range(6)], columns=["user", "item"]
    )
    items = pd.DataFrame({"item": range(12), "genre": ["jazz", "folk"] * 6})
    run = gcn_core.train(gcn_core.read(log, items=items), epochs=2, weight_decay=0.01)
    assert run.layers["width"][0] == 20 + 12 + 2
    assert run.embeddings().groupby("side")["id"].nunique().to_dict() == {"item": 12, "user": 20}


@given(st.integers(0, 10**6), st.integers(1, 4), st.integers(1, 300))
def test_the_quick_top_k_is_torch_s(seed, k, width):
    scores = torch.tensor(np.random.default_rng(seed).normal(size=(5, width)))
    torch.testing.assert_close(ranking.largest(scores, k), tuple(scores.topk(min(k, width))))


@pytest.mark.parametrize(
    "settings", [{"depth": 0}, {"hidden": 24}, {"depth": 2, "adjacency_norm": "row"}]
)
def test_the_kernels_follow_the_plain_layers(settings, monkeypatch):
    settings = settings | {"epochs": 4, "weight_decay": 0.01, "batch_size": 1500}
    monkeypatch.setattr(Network, "train", None)
    fused = gcn_core.train(gcn_core.load("shop"), **settings).latest()
    monkeypatch.undo()
    monkeypatch.setattr(loop, "fastest", lambda learner: learner)
    plain = gcn_core.train(gcn_core.load("shop"), **settings).latest()
    torch.testing.assert_close(fused.output, plain.output, atol=1e-4, rtol=0)
    np.testing.assert_allclose(fused.history, plain.history, atol=2e-3)


def test_the_filter_is_its_equation_and_its_reasons_add_up_to_the_score():
    run = gcn_core.train(graph := gcn_core.load("shop"), model="filter", hidden=10)
    share = float(run.weights["share"])
    assert share > 0
    trained, whole = (run.task.logs[k].matrix.toarray() for k in (1, 3))

    def normalised(r):
        return r / np.sqrt(np.outer(r.sum(1).clip(1), r.sum(0).clip(1)))

    v, root = np.linalg.svd(normalised(trained))[2][:10].T, np.sqrt(trained.sum(0).clip(1))
    smooth = (v / root[:, None]) @ (v.T * root)
    scores = whole[0] @ (normalised(whole).T @ normalised(whole) + share * smooth)
    listed = run.predictions(top=5, id=graph.ids[0])
    np.testing.assert_allclose(listed["score"], np.sort(scores[whole[0] == 0])[:-6:-1], atol=0.02)
    item = graph.ids[graph.users :].get_loc(listed["item"][0])
    parts = run.output.affinities(run.task.logs[3], np.flatnonzero(whole[0]), item)
    assert parts.sum() == pytest.approx(listed["score"][0], rel=1e-4)


def fashions(seed=0):
    """Everybody takes what is in fashion, and the fashions move on."""
    rng, when = np.random.default_rng(seed), np.arange(6000)
    item = (when / 15 + rng.normal(size=len(when)) * 25).astype(int)
    return pd.DataFrame({"user": rng.integers(300, size=len(when)), "item": item, "time": when})


def test_a_verdict_answers_to_recent_popularity():
    graph = gcn_core.read(fashions(), task="recommend", time="time")
    compared = gcn_core.baselines(gcn_core.train(graph, epochs=10, weight_decay=0.01))
    recall = compared.scores["recall@20"]
    assert recall["popular"] > 2 * recall["popularity"] + 0.05
    assert not compared.graph_helps and "for recent popularity" in compared.sentence
    assert gcn_core.search(graph, trials=2, cache=False).best.config.model == "popular"


@pytest.mark.parametrize("model", ["lightgcn", "popular", "filter"])
def test_a_new_user_s_list_follows_three_clicks_and_names_them(model):
    rng = np.random.default_rng(0)
    user = rng.integers(200, size=3000)
    log = pd.DataFrame(
        {"user": user, "item": [f"{'ab'[int(u > 30)]}{rng.integers(40)}" for u in user]}
    )
    settings = {"epochs": 5, "weight_decay": 0.01} if model == "lightgcn" else {}
    run = gcn_core.train(gcn_core.read(log, task="recommend"), model=model, **settings)
    new = run.read(edges=pd.DataFrame({"user": "new", "item": ["a1", "a2", "a3"]}))
    listed = run.predict(new, top=10)
    assert listed["item"].str.startswith("a").all() and {*listed["basis"]} == {"similar items"}
    assert {*run.explain("new", graph=new)["name"]} == {"a1", "a2", "a3"}
