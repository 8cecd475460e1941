import subprocess
import sys
import time
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import gcn_core
from gcn_core import Config, InputError
from gcn_core.experiments.tuning import tune
from gcn_core.tasks import metrics
from gcn_core.tasks.node import NodeTask
from gcn_core.trials.edge_noise import damage
from gcn_core.trials.significance import gap
from gcn_core.trials.store import Store


def test_a_sweep_holds_the_runs_that_train_gives_and_picks_by_validation(sample):
    graph = gcn_core.read(**sample)
    variants = ["gcn", "adjacency_norm=row", "sgc"]
    result = gcn_core.sweep(graph, depths=[1, 3], seeds=2, variants=variants, epochs=15, hidden=8)
    assert (len(result.rows), len(result.baseline)) == (12, 2)
    row = result.rows.set_index(["variant", "depth", "seed"]).loc["adjacency_norm=row", 3, 1]
    run = gcn_core.train(graph, adjacency_norm="row", depth=3, seed=1, epochs=15, hidden=8)
    assert (row["test"], row["mean_cosine"]) == (run.test["accuracy"], run.last_cosine())
    assert result.best["val"] == result.rows.groupby(["variant", "depth"])["val"].mean().max()


def test_a_longer_sweep_reuses_cells_and_other_data_does_not(sample):
    graph = gcn_core.read(**sample)
    assert gcn_core.sweep(graph, depths=[2], seeds=1, epochs=3).reused == 0
    longer = gcn_core.sweep(graph, depths=[2, 4], seeds=1, epochs=3)
    assert longer.reused == 2
    assert longer.estimate > 0
    assert gcn_core.sweep(graph, depths=[2], seeds=1, epochs=3, cache=False).reused == 0
    assert gcn_core.sweep(damage(graph, 0.1, "drop", 0), depths=[2], seeds=1, epochs=3).reused == 0


def test_a_killed_sweep_resumes_without_repeating_a_cell(home, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", str(torch.get_num_threads()))
    flags = ["--dataset", "karate", "--depths", "2,8,16", "--seeds", "2", "--json"]
    process = subprocess.Popen([sys.executable, "-m", "gcn_core", "sweep", *flags])
    while len(list(home.glob("cells/*.npz"))) < 3 and process.poll() is None:
        time.sleep(0.01)
    process.kill()
    assert process.wait() == -9
    kept = len(list(home.glob("cells/*.npz")))

    trained, put = [], Store.put
    monkeypatch.setattr(Store, "put", lambda *a: trained.append(put(*a)))
    graph = gcn_core.load("karate")
    resumed = gcn_core.sweep(graph, depths=[2, 8, 16], seeds=2)
    assert 0 < len(trained) == 9 - kept  # Trees without the graph are the ninth.
    whole = gcn_core.sweep(graph, depths=[2, 8, 16], seeds=2, cache=False)
    pd.testing.assert_frame_equal(resumed.table, whole.table)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"depths": []}, "at least one depth"),
        ({"depths": [0]}, "depth must be"),
        ({"depth": 2}, "depths"),
        ({"depths": 2}, "must be lists"),
        ({"variants": ["best"]}, "no variant 'best'"),
        ({"variants": ["split_seed=1"]}, "one split"),
        ({"edge_noise": [2]}, "from 0 to 1"),
        ({"seeds": 10**9}, "limited to"),
    ],
)
def test_a_bad_sweep_is_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        gcn_core.sweep(gcn_core.load("karate"), **arguments)


@given(st.floats(0, 1), st.integers(0, 99))
def test_edge_noise_damages_the_share_asked_for(share, seed):
    graph = gcn_core.load("two-blocks")
    kept = graph.num_edges - round(share * graph.num_edges)
    dropped, rewired = (damage(graph, share, kind, seed).edges for kind in ("drop", "rewire"))
    assert dropped.shape[1] == kept
    code = np.array([graph.num_nodes, 1])
    assert all(np.isin(code @ dropped, code @ others).all() for others in (graph.edges, rewired))
    assert (rewired[0] < rewired[1]).all()
    assert rewired.shape[1] > 0.97 * graph.num_edges


def test_the_graphs_gain_goes_with_its_edges():
    result = gcn_core.sweep(
        gcn_core.load("two-blocks"), depths=[2], seeds=1, edge_noise=[0, 1], epochs=50
    )
    clean, rewired = result.summary["test"]
    assert clean > result.baseline["test"].mean() > rewired
    assert result.best["edge_noise"] == 0


def test_a_gap_has_the_margin_of_a_paired_test():
    task = NodeTask.of(gcn_core.load("cora"), Config())
    right = np.eye(7)[task.y]
    flawed = right.copy()
    flawed[task.cases["test"][:100]] *= -1
    found = gap(task, [right], [flawed], "test")
    assert found.size == pytest.approx(0.1)
    assert found.margin == pytest.approx(2 * np.sqrt(0.1 * 0.9 / 1000), rel=0.2)
    assert not gap(task, [flawed], [flawed], "test").clearly_above


def test_the_graph_helps_on_cora():
    compared = gcn_core.baselines(gcn_core.train(gcn_core.load("cora")))
    assert compared.graph_helps
    order = compared.scores["accuracy"].sort_values().index.tolist()
    assert (order[0], order[-1]) == ("majority", "model")
    assert set(order[1:3]) == {"mlp", "trees_without_graph"}
    assert set(order[3:5]) == {"label_propagation", "trees"}


def test_the_graph_does_not_help_on_texas(shared):
    folder = shared / "geomgcn-texas"
    graph = gcn_core.read(folder / "out1_graph_edges.txt", folder / "out1_node_feature_label.txt")
    compared = gcn_core.baselines(gcn_core.train(graph))
    assert compared.graph_helps is False
    assert compared.sentence.startswith("The graph did not help")


def test_the_sentence_says_whose_score_fails_to_beat_guessing():
    compared = gcn_core.baselines(gcn_core.train(gcn_core.load("cora"), epochs=0))
    assert "Your model does not clearly beat the majority class" in compared.sentence


def test_a_reopened_tuned_run_keeps_its_tuned_baseline(sample, tmp_path):
    run = gcn_core.train(gcn_core.read(**sample), tune=True, epochs=8)
    run.save(tmp_path / "a.gcnrun")
    opened = gcn_core.open_run(tmp_path / "a.gcnrun")
    assert opened.tuned == run.tuned != ()
    before, after = gcn_core.baselines(run), gcn_core.baselines(opened)
    assert (after.graphless, after.sentence) == (before.graphless, before.sentence)


def test_tuning_ignores_test_labels_and_gives_the_mlp_the_same_search():
    graph = gcn_core.load("cora")
    wrong = replace(graph, y=np.where(graph.split == 2, 0, graph.y))
    tuned, misled = (gcn_core.train(g, tune=True, epochs=4, hidden=32) for g in (graph, wrong))
    assert tuned.config == misled.config
    assert tuned.config.hidden == 32
    assert tuned.val["accuracy"] > gcn_core.train(graph, epochs=4, hidden=32).val["accuracy"]
    *_, search = tune(graph, Config(model="mlp", epochs=4, hidden=32), tuned.tuned)
    assert gcn_core.baselines(tuned).graphless == search.config
    assert tuned.tuned == ("weight_decay", "feature_norm")


def test_everything_follows_a_metric_whose_lower_values_are_better(sample, monkeypatch):
    """With its negative in place of accuracy, the same epochs, depths and verdict must win."""

    def results():
        metrics.metric_named.cache_clear()
        graph, settings = gcn_core.read(**sample), {"epochs": 15, "seeds": 1}
        run = gcn_core.train(graph, epochs=15, tune=True)
        found = gcn_core.diagnose(graph, depth=12, **settings)
        swept = gcn_core.sweep(graph, depths=[1, 2, 12], cache=False, **settings)
        compared, best = gcn_core.baselines(run), gcn_core.forecast(graph).best_depth
        choices = run.config, run.epoch, compared.graph_helps, swept.best["depth"], best
        return (*choices, found.verdict), f"{compared.sentence} {swept.sentence} {found.summary}"

    before, _ = results()
    error = metrics.Metric(
        "accuracy", "error", lambda *both: -metrics.accuracy(*both), False, share=False
    )
    with monkeypatch.context() as patch:
        patch.setattr(metrics, "METRICS", (*metrics.METRICS, error))
        try:
            after, text = results()
        finally:
            metrics.metric_named.cache_clear()
    assert after == before
    assert "test error is -0." in text and "%" not in text
