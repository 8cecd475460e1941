from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import gcn_core
from benchmarks.synthetic import block_model
from gcn_core import Config, InputError
from gcn_core.experiments.diagnosis import pace
from gcn_core.experiments.diagnosis.controls import NO_GRAPH, REGULARISED, TREES, without_graph
from gcn_core.experiments.diagnosis.diagnose import Remedy, diagnose
from gcn_core.experiments.diagnosis.remedies import STAY, USE_MLP, rank, try_remedies
from gcn_core.settings.presets import PRESETS, configure
from gcn_core.training.loop import finish
from gcn_core.training.setup import Setup
from gcn_core.trials.significance import Gap
from gcn_core.trials.store import Store
from gcn_core.trials.workers import Workers


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Diagnoses of one graph have many controls in common, which one store trains only once."""
    store = Store(tmp_path_factory.mktemp("controls"))

    def run(graph, seeds=3, store=store, **settings):
        return finish(diagnose(graph, configure(**settings), seeds, store=store))

    return run


def numbers(diagnosis, name):
    return next(finding.numbers for finding in diagnosis.findings if finding.name == name)


@pytest.fixture(scope="module")
def blocks():
    return gcn_core.load("two-blocks")


@pytest.fixture(scope="module")
def karate():
    return gcn_core.load("karate")


def test_cora_is_healthy_at_two_layers(run):
    diagnosis = run(gcn_core.load("cora"))
    assert (diagnosis.verdict, diagnosis.collapsed) == ("healthy", False)


def test_deep_cora_collapses_because_it_fails_to_train(run):
    diagnosis = run(gcn_core.load("cora"), depth=16)
    assert (diagnosis.verdict, diagnosis.collapsed) == ("failed_to_train", True)
    assert numbers(diagnosis, "propagation")["at_depth"] > 0.75
    assert numbers(diagnosis, "no_graph")["val"] < numbers(diagnosis, "no_graph")["mlp"]
    assert numbers(diagnosis, "gradients")["first"] < 1e-3
    higher, lower, part = diagnosis.deciding
    assert (higher.depth, lower.depth, part) == (2, 16, "train")


def test_two_blocks_over_smooth_although_the_stack_is_sound(run, blocks):
    diagnosis = run(blocks, model="sgc", depth=32)
    assert (diagnosis.verdict, diagnosis.collapsed) == ("over_smoothing", True)
    assert diagnosis.controls.set_index("name").val[NO_GRAPH] > 0.8
    higher, lower, _ = diagnosis.deciding
    assert higher.name == lower.name == "propagation alone"
    assert higher.depth < lower.depth == 32


def test_texas_is_better_off_without_its_graph(run, shared):
    folder = shared / "geomgcn-texas"
    graph = gcn_core.read(folder / "out1_graph_edges.txt", folder / "out1_node_feature_label.txt")
    diagnosis = run(graph)
    assert diagnosis.verdict == "graph_does_not_help"
    assert not diagnosis.deciding.higher.reads_graph
    depth = next(finding.text for finding in diagnosis.findings if finding.name == "depth")
    assert "the best of the two-layer networks that read the graph" in depth


def test_a_model_overfits_if_regularising_closes_the_gap(run):
    bare = {"model": "sage", "hidden": 64, "dropout": 0.0, "weight_decay": 0.0}
    graph = block_model(3, 0.8, 14, 1.8, width=128)
    diagnosis = run(graph, seeds=1, split="per-class", per_class=8, depth=3, epochs=100, **bare)
    assert diagnosis.verdict == "overfitting"
    assert diagnosis.deciding.higher.name == REGULARISED
    assert diagnosis.done == diagnosis.total


@pytest.mark.parametrize("name", ["cora", "two-blocks"])
def test_a_model_that_wastes_the_graph_neither_overfits_nor_fails_to_train(run, name):
    diagnosis = run(gcn_core.load(name), seeds=1, model="appnp", alpha=1, depth=4, epochs=100)
    assert diagnosis.verdict == "weak_recipe"
    assert "gains little from the graph" in diagnosis.summary


def test_a_plain_gcn_is_a_weak_recipe_where_depth_needs_a_self_path(run):
    graph = gcn_core.load("minefield")
    diagnosis = run(graph, seeds=1, epochs=60)
    assert diagnosis.verdict == "weak_recipe"
    assert diagnosis.deciding.higher.name in diagnosis.summary
    offered = next(try_remedies(diagnosis)).remedies
    trees = next(remedy for remedy in offered if remedy.name == TREES)
    assert trees.gap.clearly_above
    assert gcn_core.train(graph, **vars(trees.config)).score("val") == trees.val


def test_a_recipe_that_gains_from_more_hops_is_too_shallow(run):
    diagnosis = run(block_model(3, 0.97, 3, 0.6), seeds=1, model="sgc")
    assert diagnosis.verdict == "too_shallow"
    assert f"at depth {diagnosis.deciding.higher.depth}" in diagnosis.summary
    assert diagnosis.deciding.higher.depth > 2


def test_the_stack_without_the_graph_tells_smoothing_from_a_failure_to_train(run, blocks):
    diagnosis = run(blocks, seeds=1, model="sgc", depth=8, feature_norm="none")
    assert numbers(diagnosis, "propagation")["at_depth"] > 0.9  # The probe still reads the classes.
    assert (diagnosis.verdict, diagnosis.deciding.higher.name) == ("over_smoothing", NO_GRAPH)


def test_a_ruinous_setting_is_not_blamed_on_the_graph(run, blocks):
    assert run(blocks, lr=1e-7, epochs=5).verdict == "failed_to_train"


def test_too_small_steps_are_a_failure_to_train_even_if_few_labels_are_fitted(run):
    diagnosis = run(gcn_core.load("citeseer"), seeds=1, lr=2e-4)
    assert diagnosis.verdict == "failed_to_train"


def test_overflow_is_a_failure_to_train(run, blocks):
    diagnosis = run(blocks, seeds=1, adjacency_norm="none", depth=48, epochs=20)
    assert diagnosis.verdict == "failed_to_train"
    assert "overflowed" in diagnosis.summary
    assert np.isfinite(diagnosis.controls[["train", "val", "val_std"]]).all(axis=None)
    assert np.isfinite([n for found in diagnosis.findings for n in found.numbers.values()]).all()


def test_a_few_validation_nodes_settle_nothing(run, blocks):
    split = np.where(np.arange(blocks.num_nodes) % 60, 0, 1)
    diagnosis = run(replace(blocks, split=split), seeds=1)
    assert diagnosis.verdict == "inconclusive"
    assert "17 validation nodes" in diagnosis.summary


@pytest.mark.parametrize("inputs", ["auto", "structure"])
def test_the_stack_without_the_graph_keeps_its_inputs_unmixed(blocks, inputs):
    config = Config(inputs=inputs, self_loops=False)
    alone = next(without_graph(config).fit(blocks)).setup
    for features in alone.hops(2):
        np.testing.assert_allclose(features, Setup.of(blocks, config).features)


def test_test_labels_are_never_read(run, blocks):
    graph = replace(blocks, split=np.arange(blocks.num_nodes) % 3)
    y = graph.y.copy()
    y[graph.split == 2] = np.random.default_rng(0).permutation(y[graph.split == 2])
    both = graph, replace(graph, y=y)
    first, second = (run(one, seeds=1, store=None, depth=4, epochs=30) for one in both)
    assert first.summary == second.summary
    for one, other in zip(first.findings, second.findings, strict=True):
        assert one.text == other.text
        assert one.numbers == pytest.approx(other.numbers, rel=1e-12)  # Cosines sum class by class.
    pd.testing.assert_frame_equal(first.controls, second.controls)


def test_findings_stream_in_before_the_verdict(karate, brief):
    *states, last = diagnose(karate, Config(epochs=5), seeds=1)
    stages = list(dict.fromkeys(tuple(one.name for one in state.findings) for state in states))
    early = ("propagation", "collapse", "gradients", "depth", "fit", "no_graph")
    assert stages == [(), early[:1], early]
    assert tuple(one.name for one in last.findings) == (*early, "graph", "rival")


def test_epochs_are_timed_only_where_that_decides_something(karate, brief, tmp_path, monkeypatch):
    timed = []
    monkeypatch.setattr(pace, "seconds_for", lambda *given: timed.append(given) or 1e-3)

    def timings(cores, budget=None, store=None):
        timed.clear()
        finish(diagnose(karate, Config(epochs=5), 1, budget, store, Workers(cores=cores)))
        return len(timed)

    store = Store(tmp_path)
    assert timings(1, store=store) == timings(2, store=store) == 0
    assert timings(1, 600, store) == timings(2) == 1


@pytest.mark.parametrize("seeds", [0, 1.5, "3", 10**6])
def test_bad_seeds_are_refused_before_the_first_value(karate, seeds):
    with pytest.raises(InputError, match="seeds must be"):
        next(diagnose(karate, Config(), seeds))


def test_an_unlabelled_graph_is_refused_before_the_first_value(karate):
    with pytest.raises(InputError, match="no labels"):
        next(diagnose(replace(karate, y=None, classes=()), Config()))


def test_remedies_need_a_verdict(karate):
    with pytest.raises(InputError, match="finish"):
        next(try_remedies(next(diagnose(karate, Config()))))


def test_the_winning_remedy_scores_as_promised(run, karate):
    diagnosis = run(karate, seeds=1, depth=6, lr=1e-7, epochs=5)
    states = list(try_remedies(diagnosis))
    winner, *others = states[-1].remedies
    assert winner.name == STAY and states[-1].advice.startswith(STAY)
    presets = [remedy for remedy in others if remedy.name in PRESETS and remedy.name != TREES]
    assert {remedy.config.depth for remedy in presets} == {6}
    assert states[-1].done == states[-1].total == len(presets)  # No control was trained again.
    assert gcn_core.train(karate, **vars(winner.config)).score("val") == winner.val
    assert winner.val > numbers(diagnosis, "depth")["model"]


def test_a_useless_graph_ends_in_the_mlp(run):
    graph = block_model(0, 0, 8, separation=3)
    winner = finish(try_remedies(run(graph, seeds=1, epochs=50))).remedies[0]
    assert (winner.name, winner.config.model) == (USE_MLP, "mlp")


def test_only_a_clear_lead_beats_staying_shallow():
    def remedy(name, lead, margin):
        return Remedy(name, Config(), 0.8 + lead, 0.0, Gap(lead, margin))

    tried = [remedy(STAY, 0, 0), remedy("worse", -0.1, 0.02), remedy("lucky", 0.05, 0.06)]
    assert [r.name for r in rank(tried)] == [STAY, "lucky", "worse"]
    tried.append(remedy("clear", 0.03, 0.02))
    assert [r.name for r in rank(tried)] == ["clear", "lucky", STAY, "worse"]
