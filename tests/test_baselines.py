"""What "the graph helped" is judged against."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch

import gcn_core
from gcn_core.experiments.baselines import compare
from gcn_core.tasks import labels
from gcn_core.training.predictor import Rule
from gcn_core.trials.trial import Trial
from gcn_core.values.attributes import Attributes
from gcn_core.values.features import FeatureSpec


def communities(y, x):
    """Most edges stay within a class."""
    rng, attributes = np.random.default_rng(0), Attributes.of_matrix(x.astype(np.float32))
    a, b = rng.integers(len(y), size=(2, 12 * len(y)))
    kept = (y[a] == y[b]) | (rng.random(len(a)) < 0.2)
    edges = np.unique(np.sort([a[kept], b[kept]], axis=0), axis=1)
    ids, spec = pd.RangeIndex(len(y)).astype(str), FeatureSpec.fit(attributes)
    return gcn_core.Graph(
        "made", ids, edges, attributes=attributes, spec=spec, y=y, classes=("0", "1")
    )


@pytest.fixture(scope="module")
def fraud():
    y = (np.arange(1000) % 10 == 0).astype(int)
    return communities(y, np.random.default_rng(0).normal(size=(1000, 2)))


def answering(run, margin):
    """``run``, had its model given these margins for the second class, and named the likelier."""
    changed = replace(run, epoch=1, rule=Rule())
    vars(changed._member)["output"] = torch.tensor(np.c_[0 * margin, margin], dtype=torch.float32)
    return changed


def test_the_graph_is_not_credited_with_what_trees_do_without_it():
    x = np.random.default_rng(0).integers(10, size=(600, 1))
    graph = communities(x[:, 0] % 2, x)  # An MLP cannot learn the stripes.
    compared = gcn_core.baselines(gcn_core.train(graph, model="labelprop"))
    accuracy = compared.scores["accuracy"]
    assert accuracy["model"] > accuracy["mlp"] + 0.2
    assert compared.graph_helps is False
    assert "against 100.0% for trees without the graph" in compared.sentence


@pytest.mark.parametrize(
    ("shift", "helps"),
    [(9, False), (2, False), (0, True), (-9, True)],
    ids=["all fraud", "mostly fraud", "rare class sought", "ranks only"],
)
def test_classes_worse_than_a_guess_are_not_announced_as_help(fraud, shift, helps):
    margin = 2 * fraud.y - 1 + np.random.default_rng(1).normal(size=1000) + shift
    compared = gcn_core.baselines(answering(gcn_core.train(fraud, epochs=1), margin))
    assert compared.scores.at["model", "roc_auc"] > 0.85
    assert compared.graph_helps is compared.sentence.startswith("The graph helped") is helps
    assert ("worse than always guessing" in compared.sentence) != helps


def test_calling_every_account_a_fraud_is_no_help(shared):
    folder = shared / "amlsim-payments"
    files = folder / "transactions.csv.gz", folder / "nodes.csv"
    graph = gcn_core.read(*files, label="isFraud", ignore=["fraudStep"])
    compared = gcn_core.baselines(gcn_core.train(graph, epochs=0))
    assert not compared.graph_helps
    assert "untrained" in compared.sentence
    assert "Trees with the graph do better" in compared.sentence


def test_references_are_fitted_once_for_a_graph_and_split(sample, monkeypatch):
    graph, fitted, fit = gcn_core.read(**sample), [], Trial.fit

    def counted(trial, graph):
        fitted.extend([trial] * bool(trial.name))  # The MLP, which follows the model, has none.
        return fit(trial, graph)

    monkeypatch.setattr(Trial, "fit", counted)

    def fits(**settings):
        fitted.clear()
        gcn_core.baselines(gcn_core.train(graph, epochs=1, **settings))
        return len(fitted)

    stopped = compare([run := gcn_core.train(graph, epochs=1)], trained=[run])
    assert (next(stopped), next(stopped), len(fitted)) == (None, None, 1)
    assert [fits(), fits(depth=8, seed=3, model="sage"), fits(split_seed=1)] == [3, 0, 3]


def test_label_propagation_as_a_model_is_the_baseline(fraud):
    scores = gcn_core.baselines(gcn_core.train(fraud, model="labelprop")).scores
    assert scores.loc["model"].tolist() == scores.loc["label_propagation"].tolist()


def test_on_a_large_graph_trees_learn_from_a_sample_with_every_class(fraud, monkeypatch):
    monkeypatch.setattr(labels, "MOST_CASES", 5)
    task = gcn_core.train(fraud, epochs=0).task
    parts = task.thinned().split.parts
    assert [np.bincount(fraud.y[parts == k]).tolist() for k in range(3)] == [
        [5, 1],
        [5, 1],
        [180, 20],
    ]
    assert ((parts == task.split.parts) | (parts == -1)).all()
