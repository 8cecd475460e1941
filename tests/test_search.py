import json
import re
import shlex
import time
from dataclasses import replace
from itertools import count

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

import gcn_core
from gcn_core import Config, InputError
from gcn_core.cli import main
from gcn_core.experiments.search.families import families_for
from gcn_core.experiments.search.loop import Limit, search
from gcn_core.experiments.search.policy import Policy
from gcn_core.plots import families, style
from gcn_core.settings.presets import configure
from gcn_core.system import machine
from gcn_core.tasks.node import NodeTask
from gcn_core.tasks.splits import by_class, rotations
from gcn_core.tasks.terms import TEST, TRAIN, VAL
from gcn_core.training import memory
from gcn_core.training.loop import finish
from gcn_core.trials import conduct as trials
from gcn_core.trials import workers
from gcn_core.trials.result import Result
from gcn_core.trials.trial import Trial
from gcn_core.trials.workers import Workers, carry_out


@pytest.fixture(scope="module")
def blocks():
    """With 400 validation nodes, a trial is one training."""
    return replace(gcn_core.load("two-blocks"), split=np.tile([0, 0, 1, 1, 2], 200))


@pytest.fixture(scope="module")
def found(blocks):
    return gcn_core.search(blocks, trials=10, cache=False)


def test_test_labels_change_the_test_score_and_nothing_else(blocks, found):
    flipped = replace(blocks, y=np.where(blocks.split == TEST, 1 - blocks.y, blocks.y))
    other = gcn_core.search(flipped, trials=10, cache=False)
    assert_frame_equal(other.leaderboard, found.leaderboard, check_exact=True)
    assert (other.command, other.best.val) == (found.command, found.best.val)
    assert other.predictions()["confidence"].equals(found.predictions()["confidence"])
    assert other.best.test["accuracy"] == pytest.approx(1 - found.best.test["accuracy"])


def test_trials_repeat_on_any_number_of_cores(blocks, found, monkeypatch):
    monkeypatch.setattr(workers, "WORTH_A_PROCESS", 1e-6)
    shared = finish(search(blocks, Config(), Limit(trials=10), workers=Workers(cores=2))).search
    assert_frame_equal(shared.leaderboard, found.leaderboard, check_exact=True)


def test_the_sentence_names_the_winner_and_its_lead(found):
    board = found.leaderboard
    assert len(board) == 10
    assert found.best_depth == board["depth"][0] > 0
    best, scores = found.best.epoch, found.best.history["val_score"]
    reach = min(best // 10, trials.NEIGHBOURING_EPOCHS)
    assert scores[best - reach : best + reach + 1].median() == board["val"][0]
    assert f"{found.best.score('test'):.1%}, against" in found.sentence
    assert board[board["depth"] == 0]["family"].iloc[0].split()[0] in found.sentence
    names = {trace["name"] for trace in json.loads(style.to_json(families.by_depth(found)))["data"]}
    assert names >= set(board["family"])


def test_a_stopped_search_resumes_without_training_anything_twice(blocks, found, tmp_path):
    steps = search(blocks, Config(), Limit(trials=10), tmp_path)
    stopped = next(step.search for step in steps if len(step.search.trials) == 5)
    steps.close()
    assert stopped.best.score("test") > 0.9
    resumed = finish(search(blocks, Config(), Limit(trials=10), tmp_path)).search
    assert resumed.reused == 5
    assert_frame_equal(resumed.leaderboard, found.leaderboard, check_exact=True)

    known = next(search(blocks, Config(), Limit(budget=60), tmp_path)).search
    assert known.predictions().equals(found.predictions())
    for path in list(tmp_path.glob("*.npz"))[:3]:
        path.write_bytes(path.read_bytes()[:-100])
    assert next(search(blocks, Config(), Limit(budget=60), tmp_path)).search.reused <= 7


def test_ctrl_c_returns_the_best_so_far(blocks, monkeypatch):
    calls, steps = count(), workers.conduct

    def interrupted(trial, graph):
        if next(calls) == 2:
            raise KeyboardInterrupt
        return steps(trial, graph)

    monkeypatch.setattr(workers, "conduct", interrupted)
    assert len(gcn_core.search(blocks, trials=8).leaderboard) == 2


def test_a_trial_cut_by_the_clock_is_the_run_of_fewer_epochs(blocks, monkeypatch):
    for config in (configure("modern", depth=3), configure(model="trees")):
        monkeypatch.setattr(trials, "time", type("Clock", (), {"time": count().__next__}))
        trials.time.perf_counter = time.perf_counter
        cut = carry_out(Trial("any", config, reports="estimate", deadline=8), blocks)
        assert (cut.cut, cut.config.epochs) == (True, 9)
        again = gcn_core.train(blocks, **vars(cut.config))
        assert cut.run(blocks).predictions().equals(again.predictions())


def test_the_command_repeats_a_winner_that_names_a_rare_class(tmp_path, capsys):
    rng = np.random.default_rng(0)
    fraud = np.arange(300) < 30
    nodes = {"id": range(300), "amount": rng.normal(1.5 * fraud), "label": fraud.astype(int)}
    pd.DataFrame(nodes).to_csv(tmp_path / "nodes.csv", index=False)
    edges = pd.DataFrame(rng.integers(300, size=(900, 2)), columns=["source", "target"])
    edges.to_csv(tmp_path / "edges.csv", index=False)
    files = [f"--{part}={tmp_path / part}.csv" for part in ("edges", "nodes")]
    first, second = tmp_path / "first.csv", tmp_path / "second.csv"
    assert main(["search", *files, "--trials=4", "--json", f"--predictions={first}"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert f"{result['threshold']:.3g}" in result["notes"][1]
    assert "6 of the rare class: too few" in result["notes"][0]
    table = pd.read_csv(first)
    assert table["predicted"].tolist() == (table["p_1"] >= result["threshold"] - 1e-12).tolist()

    words = shlex.split(result["command"])[1:]
    assert main([*words, "--json", "--no-baselines", f"--predictions={second}"]) == 0
    assert json.loads(capsys.readouterr().out)["test"] == result["best"]["test"]
    assert second.read_text() == first.read_text()


@pytest.mark.parametrize(
    ("name", "settings", "rival"),
    [
        ("karate", {"task": "link"}, None),  # Its first two families both read the graph.
        ("shop", {}, "popularity, with only ids to go on"),
        ("rings", {"folds": 3}, "majority class"),
    ],
)
def test_each_task_has_a_list_whose_moves_are_valid(name, settings, rival):
    graph = gcn_core.load(name)
    result = gcn_core.search(graph, trials=2, **settings)
    score = result.policy.task.selector.write(result.best.score("test"))
    ending = rf", against \S+ for the best model without the graph \({rival}\): .+" if rival else ""
    assert result.best_depth > 0
    assert re.fullmatch(
        rf"Best: {result.winner.name} with .+ is {score}{ending}\.", result.sentence
    )
    assert len(result.predictions())
    for family in result.policy.families:
        first = family.first(graph, result.policy.task.config)
        moves = list(family.moves(graph, first, improving=True))
        assert first not in moves and bool(moves) == bool(family.depths or family.axes)


def test_a_model_that_would_not_fit_is_sampled_or_skipped(blocks, monkeypatch):
    deep = configure("modern", depth=2, hidden=4096)
    large = replace(blocks, ids=pd.RangeIndex(10**7), attributes=None)
    assert memory.obstacle(large, deep, memory.needed(large, deep) - 1) == (True, "")

    monkeypatch.setattr(machine, "free_memory", lambda: 1.5e6)
    result = gcn_core.search(blocks, trials=3)
    assert "GCN" not in set(result.leaderboard["family"])
    assert "Skipped GCN at depth 2. Training this would take" in " ".join(result.notes)


def test_the_shallower_of_two_that_tie_wins_and_leaders_get_the_turns(blocks):
    policy = Policy(NodeTask.of(blocks, Config()), families_for(blocks, gcn_core.Config()))
    starts = {family.name: family.first(blocks, Config()) for family in policy.families}

    def tried(family, val, **changes):
        config = starts[family].but(**changes)
        return Result(Trial(family, config), config, val=val, measures={"error": 0.02, "epoch": 0})

    known = [tried(name, 0.6) for name in starts if name != "modern GCN"]
    known += [tried("modern GCN", val, depth=d) for d, val in ((2, 0.8), (4, 0.895), (8, 0.9))]
    assert (policy.winner(known).depth, policy.ranked(known)[0].depth) == (4, 8)
    taken = {trial.config for trial in known}
    following = (c for _, c in policy.following(known, (), lambda trial: 1) if c not in taken)
    assert next(following) == starts["modern GCN"].but(depth=12)


@given(
    st.lists(st.integers(-1, 3), min_size=12, max_size=80), st.sampled_from(["random", "per-class"])
)
def test_rotations_keep_each_class_s_sizes_and_leave_the_test_cases_alone(labels, kind):
    y = np.array([*labels, 0, 0, 0, 0, 0])
    split = by_class(y, None, Config(split=kind))
    for other in rotations(split, y, 3):
        pool = np.isin(split.parts, (TRAIN, VAL))
        assert (other.parts[~pool] == split.parts[~pool]).all()
        assert sorted(y[other.parts == VAL]) == sorted(y[split.parts == VAL])


def test_with_three_fifths_to_train_every_case_validates_once():
    y = np.arange(100) % 2
    split = by_class(y, None, Config())
    times = sum(one.parts == VAL for one in (split, *rotations(split, y, 3)))
    assert times.tolist() == (split.parts != TEST).tolist()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"budget": 0}, "budget must be"),
        ({"budget": float("nan")}, "budget must be"),
        ({"trials": 1.5}, "trials must be"),
        ({"budget": 5, "trials": 5}, "not both"),
        ({"depth": 3}, "chooses depth itself"),
    ],
)
def test_bad_requests_are_refused(blocks, arguments, message):
    with pytest.raises(InputError, match=message):
        gcn_core.search(blocks, **arguments)


def test_a_search_on_few_labels_admits_what_it_cannot_tell():
    found = gcn_core.search(gcn_core.load("karate"), trials=2)
    assert (found.leaderboard["error"] > 0.1).all()
    assert "too few to tell" in found.notes[0]
    assert found.notes[1].startswith("Not tried yet: trees, MLP")
