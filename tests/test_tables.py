"""Learning from related tables: the three laws for labelled rows, paths, history and gains."""

import io
import json
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import gcn_core
from data.transactions import transactions
from gcn_core.cli import main
from gcn_core.experiments.relations import harmful
from gcn_core.system.places import APP_FOLDER
from gcn_core.training.layerless.paths import Walks, paths_of
from gcn_core.training.saving.stored import write_run
from tests.test_laws import CLAIMS_A_GAIN, learnt

pytestmark = pytest.mark.filterwarnings("ignore:This model is untrained")

ROWS = 900
LINKED = {"link_by": "account,device,merchant"}
READINGS = {
    "one table at random": LINKED,
    "one table by time": LINKED | {"split_by": "time"},
    "one table by group": LINKED | {"split_by": "account"},
    "related tables by time": {"split_by": "time"},
    "labelled edges": {"source": "account", "target": "merchant"},
}
MODELS = {
    "trees": {"model": "trees", "depth": 3},
    "gcn": {"depth": 3, "layer_norm": "batch"},
    "rgcn": {"model": "rgcn"},
    "labelprop": {"model": "labelprop", "depth": 4},
}
each_reading = pytest.mark.parametrize("name", READINGS)


def rows(seed=0, null=False):
    table = transactions(ROWS, 30, seed)
    labels = np.random.default_rng(seed).integers(2, size=ROWS) if null else table["is_fraud"]
    return table.assign(is_fraud=pd.Series(labels).where(table.index % 15 > 0))


def files(name, table):
    table = table.reset_index(drop=True)
    if name == "labelled edges":
        return {"edges": table.drop(columns=["transaction_id", "device"])}
    if name == "related tables by time":
        ids = [f"A{k}" for k in range(ROWS // 10)]
        accounts = pd.DataFrame({"account": ids, "age": np.arange(len(ids)) % 50})
        logins = table[["account", "time"]].assign(tries=table["amount"] % 3)
        return {"tables": {"payments": table, "accounts": accounts, "logins": logins}}
    return {"tables": table}


def read(name, table):
    return gcn_core.read(**files(name, table), label="is_fraud", **READINGS[name])


@cache
def usual(name):
    return read(name, rows())


def train(graph, model):
    epochs = {} if model == "labelprop" else {"epochs": 6}
    return gcn_core.train(graph, **MODELS[model], **epochs)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("name", [name for name in READINGS if "random" not in name])
def test_blind(name, model, brief):
    """Other test labels and other later rows change no weight, and no earlier row's answer."""
    run, table = train(graph := usual(name), model), rows()
    test, earlier = run.task.cases["test"], slice(None)
    other = table.copy()
    other.loc[test, "is_fraud"] = 1 - table["is_fraud"]
    if run.task.dated:
        earlier = slice(middle := test[len(test) // 2])
        later = other.index >= middle
        other.loc[later, "amount"] = 1e4
        other.loc[later, ["account", "device", "merchant"]] = "A1", "D1", "M1"
    again = train(changed := read(name, other), model)
    assert changed.split[:ROWS].tolist() == graph.split[:ROWS].tolist()
    assert learnt(again.folds) == learnt(run.folds)
    scored = np.flatnonzero(graph.split[:ROWS][earlier] >= 0)
    np.testing.assert_allclose(again.answers[scored], run.answers[scored], atol=1e-5)


def test_blind_to_the_test_labels_of_a_drawn_split():
    graph = usual("one table at random")
    run = train(graph := replace(graph, split=train(graph, "labelprop").task.split.parts), "trees")
    flipped = replace(graph, y=np.where(graph.split == 2, 1 - graph.y, graph.y))
    np.testing.assert_array_equal(train(flipped, "trees").answers, run.answers)


@each_reading
def test_null(name, brief):
    """A row that saw its own label would fit the training part at once."""
    leads, claims = [], 0
    for seed in range(3):
        run = gcn_core.train(read(name, rows(seed, null=True)), model="trees", epochs=3)
        compared = gcn_core.baselines(run)
        assert run.latest().train["accuracy"] < 0.85
        leads.append(run.test["accuracy"] - 0.5)
        claims += bool(CLAIMS_A_GAIN.search(compared.sentence.split(",")[0]))
    assert (np.mean(leads) < 0.06, claims) == (True, 0)


@pytest.mark.parametrize("model", MODELS)
@each_reading
def test_round_trip(name, model):
    run, table = train(usual(name), model), rows()
    write_run(run, file := io.BytesIO())
    opened = gcn_core.open_run(file)
    assert_frame_equal(opened.predictions(), own := run.predictions(), check_exact=True)
    assert len(own) == len(run.trace.ids) == ROWS
    unlabelled = table["is_fraud"].isna().to_numpy()
    whole = opened.predict(opened.read(**files(name, table.drop(columns="is_fraud"))))
    assert_frame_equal(whole[unlabelled], own.loc[unlabelled, whole.columns], atol=1e-5)


@pytest.mark.parametrize("model", ["trees", "gcn"])
@pytest.mark.parametrize("name", ["one table by time", "related tables by time", "labelled edges"])
def test_new_rows_alone_score_as_they_do_after_the_old_ones(name, model):
    table = rows()
    run = train(read(name, table[:800]), model)
    together = run.predict(run.read(**files(name, table)))
    given = files(name, table[800:])
    if name == "related tables by time":
        del given["tables"]["accounts"]
    alone = run.predict(run.read(**given))
    np.testing.assert_allclose(alone["p_1"], together["p_1"][800:], atol=1e-5)


@pytest.mark.parametrize("dated", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_walks_are_those_that_a_search_by_hand_finds(seed, dated):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.integers(5, size=(30, 3)), columns=["source", "target", "day"])
    graph = gcn_core.read(table.assign(y=[0, 1] * 15), label="y", time="day")
    walks, values = Walks(graph, dated), rng.random((30, 1))
    ends, day = table[["source", "target"]].to_numpy(), table["day"].to_numpy() * dated
    for path in (path for path in paths_of(graph, 2, ()) if len(path.steps) == 2):
        out, back = path.steps
        mine, theirs = ends[:, [out.relation]], ends[:, [back.relation]]
        if out.second >= 0:
            mine, theirs = ends[:, ::-1] if out.swapped else ends, ends
        shares = (mine[:, None] == theirs[None]).all(axis=2)
        np.testing.assert_allclose(
            walks.over(path, values), shares * (day <= day[:, None]) @ values
        )
        older = walks.over(path, values, older=True)
        np.testing.assert_allclose(older, shares * (day < day[:, None]) @ values)


def with_noise():
    """Teams share their label, and a column of random ids says nothing."""
    rng = np.random.default_rng(0)
    team = rng.integers(150, size=900)
    label = np.where(rng.random(900) < 0.9, team % 2, 1 - team % 2)
    table = pd.DataFrame({"team": team, "noise": rng.integers(300, size=900), "label": label})
    return gcn_core.read(tables=table, link_by="team,noise")


def test_the_forecast_tells_a_relation_that_helps_from_noise_and_the_search_drops_that():
    found = gcn_core.forecast(graph := with_noise()).relations.set_index("name")
    assert found["verdict"].to_dict() == {"team": "helps", "noise": "no clear gain"}
    assert harmful(graph, gcn_core.Config()) == "noise"
    spread = gcn_core.search(graph, trials=1, cache=False).best
    assert spread.config.skip_relations == "noise"
    assert (
        spread.val["accuracy"] > gcn_core.train(graph, model="labelprop", depth=8).val["accuracy"]
    )
    with pytest.raises(gcn_core.InputError, match=r"no relation 'teem'.*'team', 'noise'"):
        gcn_core.train(graph, skip_relations="teem")


def test_history_is_a_baseline_and_is_cited():
    compared = gcn_core.baselines(gcn_core.train(with_noise(), epochs=5))
    scores = compared.scores["accuracy"]
    assert scores["history"] > 0.75 > scores["trees_without_graph"]
    assert "rows that share a key" in compared.sentence


def test_the_command_line_ranks_tomorrow_s_rows_with_reasons(tmp_path, capsys):
    data, run = APP_FOLDER / "data", str(tmp_path / "run.gcnrun")
    flags = "--label is_fraud --link-by account,device,merchant --split-by time --model trees"
    tables = ["--tables", f"{data}/transactions.csv"]
    main(["train", *tables, *flags.split(), "--no-baselines", "--save", run])
    capsys.readouterr()
    tables = ["--tables", f"{data}/next_transactions.csv"]
    main(["predict", run, *tables, "--explain", "--top", "3", "--json"])
    listed = pd.DataFrame(json.loads(capsys.readouterr().out)["predictions"])
    truth = transactions(3000, 30).set_index("transaction_id")["is_fraud"]
    assert truth[listed["id"]].sum() >= 2
    assert "device" in listed["reasons"][0]


def test_molecules_are_saved_with_their_descriptors_and_new_ones_are_scored():
    chains = [f"{'C' * n}{end}" for n in range(1, 16) for end in ("", "O", "N", "Cl")]
    table = pd.DataFrame({"smiles": chains, "y": [len(chain) / 3 for chain in chains]})
    run = gcn_core.train(gcn_core.read(tables=table), model="trees", split="random")
    write_run(run, file := io.BytesIO())
    opened = gcn_core.open_run(file)
    anew = opened.predict(opened.read(tables=table[["smiles"]][:9]))
    assert run.test["r2"] > 0.9
    np.testing.assert_allclose(anew["predicted"], run.predictions()["predicted"][:9], rtol=1e-5)
