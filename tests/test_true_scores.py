"""Scores and sentences off the path of nodes on a random split."""

import io
import json
import tracemalloc
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import accuracy_score, f1_score

import gcn_core
from gcn_core import InputError
from gcn_core.cli import main
from gcn_core.dashboard.hosting import kept_runs
from gcn_core.settings.presets import configure
from gcn_core.training import memory
from gcn_core.training.applying.new_data import read_like
from gcn_core.training.saving.stored import write_run
from gcn_core.training.setup import Setup
from tests.test_laws import CASES

N = 600


def tables(**columns):
    rng = np.random.default_rng(0)
    edges = pd.DataFrame(rng.integers(N, size=(3 * N, 2)), columns=["source", "target"])
    x = rng.normal(size=N)
    return edges, pd.DataFrame({"id": range(N), "x": x, "label": 1 * (x > 0)} | columns)


def reopened(run):
    write_run(run, file := io.BytesIO())
    return gcn_core.open_run(file)


def as_flags(folder, **files):
    for part, table in files.items():
        table.to_csv(folder / f"{part}.csv", index=False)
    return [f"--{part}={folder / part}.csv" for part in files]


def test_an_ignored_column_takes_no_role():
    edges, nodes = tables(split=np.resize(["train", "val", "test"], N), group=np.arange(N) % 3)
    edges = edges.assign(weight=2.0 + edges.index % 3, type=np.resize(["a", "b"], len(edges)))
    graph = gcn_core.read(edges, nodes, ignore="Weight, type, split, label")
    assert (graph.weights, graph.triples, graph.split, graph.edge_columns) == (None, None, None, ())
    assert (graph.classes, graph.spec.columns) == (("0", "1", "2"), ["x"])
    assert gcn_core.read(edges, task="link", ignore="weight").weights is None
    with pytest.raises(InputError, match="cannot be the relation"):
        gcn_core.read(edges, nodes, relation="type", ignore="type")
    with pytest.raises(InputError, match="no free column 'tpye'"):
        gcn_core.read(edges, ignore="weight,tpye")


@pytest.mark.parametrize(
    ("column", "warns"),
    [
        ({"joined": pd.date_range("2020-01-01", periods=N).astype(str)}, True),
        ({"Year": 2000 + np.arange(N) % 9}, True),
        ({"date_of_birth": pd.date_range("1970-01-01", periods=N).astype(str)}, False),
        ({"age": 20 + np.arange(N) % 9}, False),
    ],
)
def test_a_random_split_of_dated_nodes_is_pointed_out(column, warns):
    run = gcn_core.train(graph := gcn_core.read(*tables(**column)), epochs=1)
    assert ("--split-by" in " ".join(run.warnings)) == warns
    assert ("--split-by" in " ".join(graph.report.warnings)) == warns
    split = gcn_core.read(*tables(**column), split_by=next(iter(column)))
    assert "--split-by" not in " ".join(gcn_core.train(split, epochs=1).warnings)


def test_new_files_keep_the_kinds_and_the_date_order_of_training():
    seen = pd.date_range("2020-01-01", periods=N).strftime("%d/%m/%Y")
    edges, nodes = tables(seen=seen, likes=np.resize(["a|b", "b|c", "c|d", "a"], N))
    edges = edges.assign(kind=np.resize(["cash", "card", "wire"], len(edges)))
    run = gcn_core.train(gcn_core.read(edges, nodes), model="mlp", edge_features="kind", epochs=9)
    few = pd.DataFrame({"target": [1, 2, 0], "source": [0, 1, 2], "kind": ["cash", "card", "wire"]})
    new = read_like(reopened(run).task, edges=few, nodes=nodes[:3])
    assert new.attributes.select(["seen"])[:, 0].tolist() == [18262, 18263, 18264]
    assert len(run.predict(new)) == 3


def test_files_of_another_kind_are_inferred_with_a_note(tmp_path):
    edges, nodes = tables()
    edges.rename(columns={"source": "a", "target": "b"}).to_csv(
        tmp_path / "e", sep=";", index=False
    )
    graph = gcn_core.read(tmp_path / "e", nodes, separator=";", source="b", target="a")
    file = io.BytesIO(edges.to_csv(index=False).encode())
    new = read_like(gcn_core.train(graph, epochs=1).task, edges=file, nodes=nodes)
    assert new.num_edges == graph.num_edges
    assert "source was b" in new.report.changes[0].examples


def test_a_graph_read_the_other_way_round_is_pointed_out():
    run = gcn_core.train(gcn_core.read(*tables(), source="target", target="source"), epochs=9)
    with pytest.warns(UserWarning, match="the other way"):
        run.predict(gcn_core.read(*tables()))


def test_each_fold_s_number_is_decoded_on_its_own_scale():
    case = CASES["a number for graphs in folds"]
    run, graph = case.run, case.graph()
    own = np.array([f.task.target.expected(f.answers)[:, 0] for f in run.folds])
    predicted = run.predictions()["predicted"].to_numpy()
    for fold, values in zip(run.folds, own, strict=True):
        cases = fold.task.cases["test"]
        np.testing.assert_allclose(predicted[cases], values[cases], rtol=1e-5, atol=1e-6)
    np.testing.assert_allclose(run.predict(graph)["predicted"], own.mean(0), rtol=1e-5)


def test_an_untrained_model_is_called_so_wherever_it_is_shown(tmp_path, capsys):
    run = gcn_core.train(gcn_core.load("two-blocks"), epochs=0)
    compared = gcn_core.baselines(run)
    assert compared.graph_helps is None
    swept = gcn_core.sweep(run.graph, depths=[2], seeds=1, epochs=0)
    for text in (repr(run), run.warnings[0], compared.sentence, swept.sentence):
        assert "untrained" in text
    for ask in (lambda: run.predictions(top=3), lambda: run.explain(run.graph.ids[0])):
        with pytest.warns(UserWarning, match="untrained"):
            ask()
    run.save(tmp_path / "a.gcnrun")
    assert main(["predict", str(tmp_path / "a.gcnrun")]) == 0
    assert capsys.readouterr().err.count("untrained") == 1


def test_with_folds_each_one_chooses_on_its_own_validation_part():
    case = CASES["graphs in folds"]
    graph, settings = case.graph(null=True, seed=1), {"folds": 3, "epochs": 8}
    depths = [1, 2, 3, 4]
    runs = [gcn_core.train(graph, depth=depth, **settings) for depth in depths]
    right = []
    for folds in zip(*(run.folds for run in runs), strict=True):
        best = max(folds, key=lambda fold: fold.epochs[fold.epoch].val_score)
        cases = best.task.cases["test"]
        right += list(best.answers[cases].argmax(1) == best.task.y[cases])
    swept = gcn_core.sweep(graph, depths=depths, seeds=1, **settings)
    assert swept.best["test"] == pytest.approx(np.mean(right))
    assert swept.best["test"] != runs[swept.best["depth"] - 1].test["accuracy"]

    found = gcn_core.search(graph, trials=6, folds=3)
    assert "no say" not in found.method
    for run in (found.best, gcn_core.train(graph, tune=True, **settings)):
        assert not np.array_equal(run.tested[0], replace(run, chosen=None).tested[0])
        table = reopened(run).predictions().query("split == 'test'")
        assert run.test["accuracy"] == pytest.approx((table["predicted"] == table["label"]).mean())


def test_keeping_a_run_on_other_edge_columns_saves_it(home):
    edges, nodes = tables()

    def run(amount):
        graph = gcn_core.read(edges.assign(amount=amount), nodes)
        return gcn_core.train(graph, edge_features="all", epochs=3)

    first, second = run(edges.index % 7), run(edges.index % 5)
    for name, one in {"first": first, "second": second, "again": reopened(second)}.items():
        kept_runs.keep("", one, name)
    assert {kept.name for kept in kept_runs.listing("")} == {"first", "again"}


@pytest.mark.parametrize("rare", ["yes", "no"])
def test_a_rare_class_has_one_rule(rare, tmp_path, capsys):
    edges, nodes = tables()
    other = {"yes": "no", "no": "yes"}[rare]
    noisy = nodes["x"] + np.random.default_rng(1).normal(size=N)
    flags = as_flags(
        tmp_path, edges=edges, nodes=nodes.assign(label=np.where(noisy > 1.8, rare, other))
    )
    saved, own, new = (str(tmp_path / name) for name in ("a.gcnrun", "own.csv", "new.csv"))
    outputs = ["--model=mlp", "--bias", "--json", "--save", saved, "--predictions", own]
    assert main(["train", *flags, *outputs]) == 0
    result, table = json.loads(capsys.readouterr().out), pd.read_csv(own)
    assert main(["predict", saved, *flags, "--out", new]) == 0
    assert pd.read_csv(new)["predicted"].equals(table["predicted"])
    test = table[table["split"] == "test"]
    assert 0 < (test["predicted"] == rare).mean() < 0.5
    assert result["test"]["accuracy"] == pytest.approx(
        accuracy_score(test["label"], test["predicted"])
    )
    f1 = f1_score(test["label"], test["predicted"], average="macro")
    assert result["test"]["macro_f1"] == pytest.approx(f1)
    assert np.trace(result["confusion"]) == (test["label"] == test["predicted"]).sum()
    assert not any("predicts" in warning for warning in result["warnings"])
    assert f"probability of {result['threshold']:.3g}" in gcn_core.open_run(saved).describe()


def test_rare_tags_are_named():
    rng, (edges, nodes) = np.random.default_rng(1), tables()
    flags = {f"t_{k}": 1 * (nodes["x"] + 2 * rng.normal(size=N) > 3) for k in range(4)}
    graph = gcn_core.read(edges, nodes.drop(columns="label").assign(**flags), label="t_*")
    table = gcn_core.train(graph, model="sgc").predictions()
    unlikely = table.filter(like="p_").max(axis=1) < 0.5
    assert (table["predicted"][unlikely] != "").any()


def test_a_validation_part_without_the_rare_class_cannot_choose():
    month = np.arange(N) // 60
    fraud = (np.arange(N) % 10 == 0) & ~np.isin(month, (6, 7))
    graph = gcn_core.read(*tables(label=1 * fraud, month=month), split_by="month")
    cause = "The validation part has only the class '0'"
    for work in (gcn_core.search, gcn_core.diagnose, gcn_core.forecast):
        with pytest.raises(InputError, match=cause):
            work(graph)
    run, swept = (
        gcn_core.train(graph, epochs=9),
        gcn_core.sweep(graph, depths=[2], seeds=1, epochs=3),
    )
    assert cause in " ".join(run.warnings)
    assert (swept.best, gcn_core.baselines(run).graph_helps) == (None, None)
    assert cause in swept.sentence


def test_a_test_part_without_the_rare_class_gives_no_nan_and_no_verdict(brief):
    month = np.arange(N) // 60
    graph = gcn_core.read(
        *tables(label=1 * ((np.arange(N) % 9 == 0) & (month < 8)), month=month), split_by="month"
    )
    compared = gcn_core.baselines(gcn_core.train(graph, epochs=9))
    swept = gcn_core.sweep(graph, depths=[2], seeds=1, epochs=3)
    assert compared.graph_helps is None
    for text in (compared.sentence, swept.sentence, gcn_core.search(graph, trials=7).sentence):
        assert "nan" not in text and "undefined" not in text


@pytest.mark.parametrize("large", range(6))
def test_a_group_with_most_nodes_trains(large):
    homes = np.where(np.arange(N) < 0.8 * N, large, np.arange(N) % 6)
    graph = gcn_core.read(*tables(home=[f"h{k}" for k in homes]), split_by="home")
    assert set(graph.split[homes == large]) == {0}
    assert set(graph.split) == {0, 1, 2}


def test_a_date_with_most_nodes_is_pointed_out():
    graph = gcn_core.read(*tables(day=np.minimum(np.arange(N) // 30, 4)), split_by="day")
    assert "Only 15% of the labelled nodes train" in " ".join(gcn_core.train(graph).warnings)


def test_the_memory_estimate_counts_the_edges_categories():
    rng, n = np.random.default_rng(0), 20_000
    edges = pd.DataFrame(rng.integers(n, size=(2 * n, 2)), columns=["source", "target"])
    edges = edges.assign(**{name: [f"c{k}" for k in rng.integers(90, size=2 * n)] for name in "ab"})
    graph = gcn_core.read(edges, pd.DataFrame({"id": range(n), "label": np.arange(n) % 2}))
    config = configure(edge_features="all")
    tracemalloc.start()
    assert Setup.of(graph, config).features.shape[1] > 360
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < memory.needed(graph, config) < 4 * peak
