"""What must hold for every task, on its bundled example."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch

import gcn_core
from gcn_core import InputError, plots
from gcn_core.models import model_named
from gcn_core.settings.presets import configure, presets_for
from gcn_core.tasks import task_named
from gcn_core.training import loop
from gcn_core.training.setup import Setup
from gcn_core.values.graph import change_edges

EXAMPLES = {
    "link": ("cora", {"task": "link"}),
    "recommend": ("shop", {"task": "recommend"}),
    "graph": ("rings", {"task": "graph", "model": "gin", "folds": 3}),
    "typed": ("typed", {"task": "node", "model": "rgcn"}),
}
each_example = pytest.mark.parametrize(("name", "settings"), EXAMPLES.values(), ids=EXAMPLES)


@each_example
def test_the_example_learns_saves_and_draws(name, settings, tmp_path):
    run = gcn_core.train(gcn_core.load(name), **settings, epochs=30)
    compared = gcn_core.baselines(run)
    scores = compared.scores[run.task.metric]
    assert scores["model"] == run.score("test")
    # A list of links starts from a precision of nearly 0, so its wide margin is in ROC-AUC.
    margins = {"precision": 0.05, "roc_auc": 0.1} if name == "cora" else {run.task.metric: 0.1}
    for metric, margin in margins.items():
        assert compared.scores[metric]["model"] > compared.scores[metric].iloc[-1] + margin
    assert run.layers["mean_cosine"].notna().all()
    assert len(plots.layers(run.trace, "linear").layout.annotations) == len(run.layers)

    run.save(tmp_path / "run.gcnrun")
    opened = gcn_core.open_run(tmp_path / "run.gcnrun")
    assert (opened.val, opened.test) == (run.val, run.test)
    pd.testing.assert_frame_equal(opened.predictions(), run.predictions())
    pd.testing.assert_frame_equal(opened.embeddings(), run.embeddings())


@each_example
def test_a_sweep_works(name, settings, brief):
    result = gcn_core.sweep(gcn_core.load(name), **settings, depths=[1, 2], seeds=1, epochs=2)
    assert result.rows["val"].between(0, 1).all()
    assert (len(result.rows), len(result.baseline)) == (2, 1)
    rival = "recent popularity" if name == "shop" else result.baseline_title
    assert result.sentence.endswith(f"without the graph ({rival}).")


@pytest.mark.parametrize(
    ("name", "task"), [("karate", "link"), ("shop", "recommend"), ("rings", "graph")]
)
def test_every_preset_offered_for_a_task_trains(name, task):
    for preset, config in presets_for(task).items():
        if preset != "rgcn" and model_named(config.model).layered:
            setup = Setup.of(gcn_core.load(name), config.but(depth=3, epochs=1))
            first, second = loop.finish(loop.fit_split(setup)).epochs
            assert first.train_loss != second.train_loss < np.inf, preset


def with_other_test_targets(task):
    """The same task, in which whatever is to be predicted in the test part is different."""
    graph, split = task.graph, task.split
    test = split.parts == 2
    if task.config.task == "link":  # The test's linked and unlinked pairs change places.
        n, links = graph.num_nodes, graph.num_edges
        keys = np.r_[graph.edges[0] * n + graph.edges[1], split.negatives]
        keys[test] = keys[test][::-1]
        order = np.argsort(keys[:links])
        parts = np.r_[split.parts[:links][order], split.parts[links:]]
        graph = replace(graph, edges=np.stack(np.divmod(keys[:links][order], n)))
        return replace(task, graph=graph, split=split._replace(parts=parts, negatives=keys[links:]))
    if task.config.task == "recommend":  # Each test row gets an item that its user never had.
        free = graph.matrix[: graph.users, graph.users :].toarray() == 0
        edges = graph.edges.copy()
        for row in np.flatnonzero(test):
            item = free[edges[0, row]].argmax()
            free[edges[0, row], item], edges[1, row] = False, graph.users + item
        return replace(task, graph=replace(graph, edges=edges))
    nodes = test if graph.plain else test[graph.graph_of]
    y = np.where(nodes, (graph.y + 1) % len(graph.classes), graph.y)
    return replace(task, graph=replace(graph, y=y))


@each_example
@pytest.mark.parametrize("inputs", ["auto", "structure"])
def test_test_targets_take_no_part_in_training_or_selection(name, settings, inputs):
    setup = Setup.of(gcn_core.load(name), configure(**settings, epochs=6, inputs=inputs))
    other = with_other_test_targets(setup.task)
    honest = loop.finish(loop.fit_split(setup))
    misled = loop.finish(loop.fit_split(replace(setup, graph=other.graph, task=other)))
    assert honest.epochs == misled.epochs
    assert torch.equal(honest.output, misled.output)
    assert honest.test != misled.test


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("cora", {"task": "recommend"}, "needs a log of users and items"),
        ("cora", {"task": "graph"}, "needs many graphs"),
        ("cora", {"model": "rgcn"}, "needs typed edges"),
        ("shop", {"task": "node"}, "no labels on nodes"),
        ("rings", {"task": "link"}, "one plain graph"),
    ],
)
def test_unsuited_input_says_what_is_missing(name, settings, message):
    with pytest.raises(InputError, match=message):
        gcn_core.train(gcn_core.load(name), **settings)


def test_forecast_and_diagnosis_say_which_tasks_they_leave_out():
    with pytest.raises(InputError, match="not for links, facts or items"):
        gcn_core.diagnose(gcn_core.load("shop"))
    with pytest.raises(InputError, match="for the labels of nodes"):
        gcn_core.forecast(gcn_core.load("rings"))


def test_forecast_and_diagnosis_work_on_typed_edges():
    graph = gcn_core.load("typed")
    found = gcn_core.forecast(graph)
    assert found.best_depth == 1
    assert found.hops["val"][1] > found.hops["val"][0] + 0.3
    assert gcn_core.diagnose(graph, model="rgcn", seeds=1).verdict == "healthy"


def test_folds_test_each_graph_once_and_never_train_on_it():
    graph = gcn_core.load("rings")
    parts = np.array([s.parts for s in task_named("graph").splits(graph, configure(task="graph"))])
    assert parts.shape == (10, 200)
    assert all(((parts == code).sum(0) == count).all() for code, count in enumerate([8, 1, 1]))


@pytest.mark.parametrize("pooling", ["sum", "mean"])
def test_a_batch_of_graphs_gives_what_the_whole_collection_does(pooling):
    run = gcn_core.train(gcn_core.load("rings"), model="gin", pooling=pooling, folds=3, epochs=1)
    batch = next(run.task.batches(np.random.default_rng(0)))
    model = run.setup.encoder(np.random.default_rng(0)).eval()
    model.load_state_dict(run.weights)
    output = model(run.setup.x[batch.nodes], run.setup.adjacency.among(batch.nodes))
    assert len(batch.nodes) < run.graph.num_nodes / 4
    torch.testing.assert_close(output, run.output[batch.nodes])


def test_the_control_without_the_graph_trains_on_no_edge_of_a_collection():
    graph, config = gcn_core.load("rings"), configure(task="graph", folds=3, epochs=2)
    setup = replace(Setup.of(graph, config), alone=True)
    thinned = change_edges(graph, lambda rows: rows[np.arange(0, len(rows), 2)])
    other = replace(setup, graph=thinned, task=replace(setup.task, graph=thinned))
    vars(other)["features"] = setup.features
    assert loop.finish(loop.fit_split(other)).epochs == loop.finish(loop.fit_split(setup)).epochs


def test_a_collection_is_measured_within_graphs_and_drawn_by_graph():
    graph = gcn_core.load("rings")
    run = gcn_core.train(graph, folds=3, epochs=1)
    unit = torch.nn.functional.normalize(run.output.double()).numpy()
    inside = (graph.graph_of[:, None] == graph.graph_of) & ~np.eye(graph.num_nodes, dtype=bool)
    assert run.layers["mean_cosine"].iloc[-1] == pytest.approx((unit @ unit.T)[inside].mean())
    assert run.trace.ids.equals(graph.graph_ids)
    assert run.predict(graph)["id"].tolist() == run.predictions()["id"].tolist()
    assert (run.predictions()["split"] == "test").all()
