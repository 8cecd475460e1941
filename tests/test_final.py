"""The final model learns from everything, is calibrated, and is used like any run."""

import io
import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal
from scipy.special import expit, softmax

import gcn_core
from gcn_core.cli import main
from gcn_core.tasks.calibration import Calibration, conformal_bound, shares_of
from gcn_core.training.saving.stored import identity, write_run
from tests.test_laws import CASES, DATED, cases_named

pytestmark = pytest.mark.filterwarnings("ignore:This model is untrained")


@pytest.mark.parametrize("exclusive", [True, False])
def test_calibration_finds_a_known_temperature(exclusive):
    rng = np.random.default_rng(0)
    odds = 2 * rng.normal(size=(5000, 3))
    link = (lambda z: softmax(z, axis=1)) if exclusive else expit
    actual = rng.multinomial(1, link(odds)) if exclusive else rng.random(odds.shape) < link(odds)
    found = Calibration.fit(link(odds / 3), actual.astype(float), exclusive)
    assert found.scale == pytest.approx(3, rel=0.06)
    assert abs(found.applied(link(odds / 3), exclusive) - link(odds)).mean() < 0.01


@given(st.integers(1, 60), st.floats(0.05, 0.99))
def test_a_conformal_bound_covers_what_it_promises_and_no_more(n, coverage):
    cases = np.arange(n + 1.0)
    held = np.mean(
        [case <= conformal_bound(np.delete(cases, k), coverage) for k, case in enumerate(cases)]
    )
    assert coverage - 1e-9 <= held <= coverage + 1 / (n + 1) + 1e-9


def test_models_are_averaged_only_where_that_helps():
    rng = np.random.default_rng(0)
    truth, noise = rng.normal(size=(2000, 1)), rng.normal(size=(3, 2000, 1))
    assert shares_of([truth + noise[0], truth + noise[1], 9 * noise[2]], truth).tolist() == [
        0.5,
        0.5,
        0,
    ]
    assert shares_of([truth + noise[0], truth + 2 * noise[0]], truth).tolist() == [1, 0]


def test_on_cora_it_gains_is_calibrated_and_covers():
    cora = gcn_core.load("cora")
    hidden = ~np.isin(cora.split, [0, 1])
    run = gcn_core.train(replace(cora, y=np.where(hidden, -1, cora.y), split=None))
    final, truth = run.final(coverage=0.9), cora.labels()[hidden]
    plain, table = run.predictions()[hidden], final.predictions()[hidden]
    accuracy = (table["predicted"] == truth).mean()
    assert accuracy > (plain["predicted"] == truth).mean() + 0.005
    assert abs(table["confidence"].mean() - accuracy) < 0.04
    assert (
        0.87 < np.mean([t in s.split("|") for t, s in zip(truth, table["set"], strict=True)]) < 0.95
    )
    assert final.test == run.test and "held-out evaluation" in final.describe()


@cases_named(
    *("nodes by group", "a rare class by date", "a number by date", "tags by group"),
    *("a number for graphs in folds", "links by a test file", "links by trees, by time"),
    *("facts by time", "items by time", "popular items by time", "filtered items by time"),
)
def test_it_learns_from_everything_and_reopens_whole(case):
    files, run = case.files(), case.run
    lists = "pairs" in run.task.offers
    final = run.final(None if lists else 0.8)
    trained = np.any([m.task.split.parts == 0 for m in final.refitted.members], axis=0)
    assert trained.all() if lists else (trained == (run.task.y >= 0)).all()
    assert any("by date" in warning for warning in final.warnings) == (case.options == DATED)
    write_run(final, file := io.BytesIO())
    opened = gcn_core.open_run(file)
    assert_frame_equal(opened.predictions(), table := final.predictions(), check_exact=True)
    assert identity(opened) == identity(final) != identity(run)
    assert opened.test == run.test and len(opened.predictions(top=3))
    if "reasons" in run.task.offers:
        assert len(opened.explain(table.iloc[0, 0]))
    if not lists:
        anew = opened.predict(opened.read(edges=files["edges"], nodes=files["nodes"]))
        assert_frame_equal(anew[run.task.y < 0], table.loc[run.task.y < 0, anew.columns], atol=1e-5)
        ranked = final.predictions(top=3).set_index("id")
        held = ["set"] if run.graph.number is None else ["low", "high"]
        assert_frame_equal(ranked[held], table.set_index("id").loc[ranked.index, held])


def test_with_nothing_to_learn_it_is_unsure_and_a_range_still_covers():
    case = CASES["nodes at random"]
    table = case.train(case.graph(null=True), epochs=60).final(0.9).predictions()
    assert table["confidence"].mean() < 0.56 and (table["set"] == "no|yes").mean() > 0.7
    case = CASES["a number by date"]
    table = case.train(case.graph(null=True)).final(0.8).predictions().dropna()
    assert table["label"].between(table["low"], table["high"]).mean() == pytest.approx(
        0.8, abs=0.01
    )


def test_a_search_s_final_model_is_saved_and_explained_and_best_stays_one_model(
    sample, tmp_path, capsys, brief
):
    files = [f"--{name}={path}" for name, path in sample.items()]
    flags = "--trials 5 --no-cache --final --coverage 0.8 --top 2 --explain --json"
    assert main(["search", *files, *flags.split(), f"--save={tmp_path}/f.gcnrun"]) == 0
    found, opened = json.loads(capsys.readouterr().out), gcn_core.open_run(tmp_path / "f.gcnrun")
    assert found["best"]["config"]["model"] == opened.config.model
    assert "learnt from all 78 labels" in found["final"] and all(
        row["reasons"] for row in found["top"]
    )
    assert sum(bag.share for bag in opened.refitted.bags) == pytest.approx(1)
    assert "set" in opened.predictions()


def test_a_bad_coverage_and_too_many_reasons_are_refused_before_training(monkeypatch, capsys):
    monkeypatch.setattr("gcn_core.api.train", None)
    for flags, words in {
        "cora --coverage 90": "between 0 and 1",
        "shop --coverage 0.9": "for labels",
        "cora --top 200 --explain": "limited to 1,000",
    }.items():
        assert main(["train", "--dataset", *flags.split()]) == 2
        assert words in capsys.readouterr().err


def test_an_untrained_evaluation_is_not_said_of_the_final_model(capsys):
    flags = "--dataset karate --epochs 0 --final --top 2 --no-baselines"
    assert main(["train", *flags.split()]) == 0
    printed, warned = capsys.readouterr()
    assert "The evaluated model is untrained" in warned
    assert "nothing to the labels" not in printed + warned
