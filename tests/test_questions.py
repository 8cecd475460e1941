"""Numbers, tags, edge columns, text and time, through training and all that follows it."""

import io
import json
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

import gcn_core
from gcn_core import plots
from gcn_core.cli import main
from gcn_core.loading.edge_summaries import summaries
from gcn_core.system.places import APP_FOLDER
from gcn_core.training.backends import learner_for
from gcn_core.training.saving.stored import write_run

DATA = APP_FOLDER / "data"
N = 300


@cache
def graph_with(kind):
    """The label follows the column ``hint``, of a node and of those beside it on a ring."""
    rng = np.random.default_rng(0)
    hint = np.sin(np.arange(N) / 8) + rng.normal(0, 0.1, N)
    label = {
        "number": 500 + 100 * hint,
        "heavy": np.exp(3 * hint + 9 * (hint > 1.1)),
        "tags": [
            "|".join(["any", *["high"] * int(h > 0.3), *["low"] * int(h < -0.3)]) for h in hint
        ],
    }[kind]
    nodes = pd.DataFrame({"id": range(N), "hint": hint, "noise": rng.normal(size=N)})
    edges = pd.DataFrame({"source": range(N), "target": np.roll(range(N), 1)})
    return gcn_core.read(edges, nodes.assign(label=label))


def reopened(run):
    write_run(run, file := io.BytesIO())
    return gcn_core.open_run(io.BytesIO(file.getvalue()))


@pytest.mark.parametrize("model", ["gcn", "sgc", "gat", "trees", "labelprop"])
@pytest.mark.parametrize("kind", ["number", "tags"])
def test_each_kind_of_model_learns_it_and_reopens(kind, model):
    graph = graph_with(kind)
    settings = {"labelprop": {}, "gat": {"epochs": 60, "dropout": 0}}.get(model, {"epochs": 60})
    run = gcn_core.train(graph, model=model, **settings)
    assert run.score("test") > 0.8
    table, again = run.predictions(), reopened(run)
    pd.testing.assert_frame_equal(again.predictions(), table)
    assert again.predict(graph)["predicted"].equals(table["predicted"])


def test_scores_are_in_the_users_units():
    for kind in ("number", "heavy"):
        run = gcn_core.train(graph_with(kind), epochs=60)
        tested = run.predictions().query("split == 'test'")
        pair = tested["label"], tested["predicted"]
        assert run.test["r2"] == pytest.approx(metrics.r2_score(*pair))
        assert run.test["mae"] == pytest.approx(metrics.mean_absolute_error(*pair))
        assert run.test["rmse"] == pytest.approx(metrics.root_mean_squared_error(*pair))
        assert (plots.predicted(run).layout.xaxis.type == "log") == (kind == "heavy")


def test_the_scores_of_tags_are_means_over_those_that_vary():
    run = gcn_core.train(graph_with("tags"), epochs=5)
    tested = run.predictions().query("split == 'test'")
    pairs = [(tested["label"].str.contains(tag), tested[f"p_{tag}"]) for tag in ("high", "low")]
    for name, measure in (
        ("roc_auc", metrics.roc_auc_score),
        ("ap", metrics.average_precision_score),
    ):
        assert run.test[name] == pytest.approx(np.mean([measure(*pair) for pair in pairs]))


@pytest.mark.parametrize("kind", ["number", "tags"])
def test_the_experiments_take_it(kind, tmp_path, brief):
    graph = graph_with(kind)
    swept = gcn_core.sweep(graph, depths=[1, 2], seeds=1, epochs=30)
    assert swept.best["val"] > 0.8
    assert gcn_core.search(graph, trials=2).best.score("test") > 0.8
    assert gcn_core.forecast(graph).hops["val"].max() > 0.8
    assert gcn_core.diagnose(graph, seeds=1, epochs=2).verdict not in (None, "healthy")
    gcn_core.train(graph, epochs=2).trace.save(tmp_path / "t.npz")
    figure = plots.layers(gcn_core.open_trace(tmp_path / "t.npz"), "linear")
    assert any(bool(trace.marker.colorscale) for trace in figure.data) == (kind == "number")


@pytest.mark.parametrize("model", ["gin", "trees"])
def test_a_number_of_whole_graphs(model):
    sizes = np.random.default_rng(0).integers(3, 30, 90)
    edges = [(g, k, k + 1) for g, size in enumerate(sizes) for k in range(size - 1)]
    edges = pd.DataFrame(edges, columns=["graph_id", "source", "target"])
    graph = gcn_core.read(edges, pd.DataFrame({"graph_id": range(90), "label": sizes * 1.1}))
    run = gcn_core.train(graph, model=model, folds=3)
    assert run.test["r2"] > 0.7
    assert len(reopened(run).predictions()) == 90


@given(st.integers(0, 10**6))
def test_summaries_of_edge_columns_equal_a_group_by(seed):
    rng = np.random.default_rng(seed)
    a, b = np.r_[range(12), rng.integers(12, size=48)], rng.integers(12, size=60)
    edges = pd.DataFrame({"source": a, "target": b, "fee": rng.normal(size=60)})
    graph = gcn_core.read(edges, pd.DataFrame({"id": range(12), "label": np.arange(12) % 2}))
    found = summaries(graph, ["fee"])
    table = pd.DataFrame(found.numbers, graph.ids.astype(int), found.names)
    for side, end in ("outgoing", "source"), ("incoming", "target"):
        fees = edges.groupby(end)["fee"]
        expected = {f"{side} edges": fees.size(), f"greatest {side} fee": fees.max()}
        for name, values in (expected | {f"total {side} fee": fees.sum()}).items():
            np.testing.assert_allclose(table[name][values.index], values, atol=1e-5)


def test_a_count_of_edges_reads_as_a_number_in_a_reason():
    run = gcn_core.train(gcn_core.load("karate"), model="mlp", edge_features="counts", epochs=20)
    counts = run.explain("0").query("name.str.contains('outgoing|incoming')")["words"]
    assert len(counts) and counts.str.match(r"its number of \w+ \w+ is 16 ").all()


@pytest.mark.parametrize("settings", [{"model": "trees"}, {"preset": "modern", "epochs": 60}])
def test_only_a_model_that_keeps_directions_apart_can_use_them(settings):
    rng = np.random.default_rng(0)
    sign, pays = rng.choice([-1, 1], 600), np.roll(np.arange(600), 1)
    edges = pd.DataFrame({"source": range(600), "target": pays})
    nodes = pd.DataFrame({"id": range(600), "sign": sign, "label": sign[pays] > 0})
    graph = gcn_core.read(edges, nodes)
    merged, apart = (
        gcn_core.train(graph, depth=1, directions=way, **settings).test["accuracy"]
        for way in ("merged", "apart")
    )
    assert merged < 0.85 < 0.97 < apart


@pytest.mark.parametrize(
    "settings",
    [
        {"model": "trees"},
        {"preset": "modern", "directions": "apart"},
        {"model": "sgc"},
        {"fanout": 3},
    ],
)
def test_with_a_time_split_the_future_changes_nothing(settings):
    accounts, payments = (pd.read_csv(DATA / f"{name}.csv") for name in ("accounts", "payments"))

    def trained(payments, accounts):
        graph = gcn_core.read(payments, accounts, split_by="opened", time="date")
        return gcn_core.train(graph, edge_features="all", epochs=8, **settings)

    first = trained(payments, accounts)
    parts = first.predictions().set_index("id")["split"][accounts["account"]].to_numpy()
    later = payments["date"] > accounts["opened"][parts == "val"].max()
    assert later.sum() > 100
    changed = payments.copy()
    changed.loc[later, "amount"] *= 1000
    changed.loc[later, "channel"] = "cheque"
    changed.loc[later, "receiver"] = payments["receiver"][later].to_numpy()[::-1]
    flipped = accounts["label"].mask(
        parts == "test", accounts["label"].map({"mule": "honest", "honest": "mule"})
    )
    second = trained(changed.drop(changed.index[later][::3]), accounts.assign(label=flipped))
    assert (second.epochs, second.val) == (first.epochs, first.val)
    assert all(np.array_equal(first.weights[k], second.weights[k]) for k in first.weights)
    assert second.test != first.test


def test_later_dates_among_the_features_get_a_warning():
    run = gcn_core.train(gcn_core.read(DATA / "payments.csv", DATA / "accounts.csv"), epochs=1)
    with pytest.warns(UserWarning, match="'opened', 100% of the values lie beyond"):
        run.predict(gcn_core.read(DATA / "next_payments.csv", DATA / "next_accounts.csv"))


def test_the_vocabulary_is_saved_and_serves_new_text():
    def graph_of(words):
        about = [f"{words[k % 2]} item w{k}" for k in range(80)]
        nodes = pd.DataFrame({"id": range(80), "about": about, "label": np.arange(80) % 2})
        return gcn_core.read(pd.DataFrame({"a": range(79), "b": range(1, 80)}), nodes, text="about")

    run = reopened(gcn_core.train(graph_of(["apple", "whale"]), model="mlp"))
    predicted = run.predict(graph_of(["aardvark and whale", "an apple"]))["predicted"]
    assert (predicted == ["1", "0"] * 40).mean() > 0.7


@pytest.mark.parametrize("settings", [{"model": "trees"}, {"preset": "modern", "epochs": 40}, {}])
def test_removing_the_reasons_changes_more_than_removing_others(settings):
    graph, rng = gcn_core.load("payments"), np.random.default_rng(0)
    run = gcn_core.train(graph, edge_features="all", split="random", **settings)
    names, x = pd.Index(run.setup.inputs.names), run.setup.features

    def change(node, rows=slice(0), columns=slice(0)):
        setup, blanked = replace(run.setup), x.copy()
        blanked[rows] = blanked[:, columns] = 0
        vars(setup)["features"] = blanked
        moved = learner_for(setup).apply(setup, run.weights)[node] - run.output[node]
        return abs(float(moved[1] - moved[0]))

    changes = []
    for id in run.predictions(top=10)["id"]:
        node, table = graph.ids.get_loc(id), run.explain(id)
        columns = names.get_indexer(table.query("kind == 'column'")["name"])
        columns = columns[columns >= 0][:2]
        rows = graph.ids.get_indexer(table.query("kind == 'neighbour'")["name"])[:1]
        others = rng.choice(graph.matrix[[node]].indices, len(rows))
        changes.append(
            [
                (change(node, columns=columns), change(node, columns=rng.choice(len(names), 2))),
                (change(node, rows), change(node, others)),
            ]
        )
    for named, random in np.mean(changes, axis=0):
        assert named > 1.2 * random


def test_from_tables_to_a_ranked_list_and_on_to_next_month(tmp_path, monkeypatch, capsys):
    def result(line):
        assert main([*line.split(), "--json"]) == 0
        return json.loads(capsys.readouterr().out, parse_constant=pytest.fail)

    monkeypatch.chdir(tmp_path)
    found = result(
        f"train --edges {DATA}/payments.csv --nodes {DATA}/accounts.csv --split-by opened "
        "--model trees --edge-features amount,date --top 10 --explain --compare-random "
        "--plot c.html --save m.gcnrun --no-baselines"
    )
    accounts = pd.read_csv(DATA / "accounts.csv", index_col="account")
    top = pd.DataFrame(found["top"])
    assert accounts["label"][top["id"]].isna().all()
    assert top["probability"].is_monotonic_decreasing
    assert top["reasons"].str.contains("amount").any()
    (check,) = found["precision"]
    assert check["precision"] > 3 * check["overall"]
    assert found["random_split"]["roc_auc"] > 0.8
    assert sum(row["count"] for row in found["calibration"]) == check["tested"]

    files = f"--edges {DATA}/next_payments.csv --nodes {DATA}/next_accounts.csv"
    listed = result(f"predict m.gcnrun {files} --top 5 --explain")["predictions"]
    assert [row["id"][:2] for row in listed] == ["A2"] * 5
