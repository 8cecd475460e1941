"""The generated examples hold what their descriptions promise."""

import numpy as np
import pytest

from gcn_core.loading import synthetic
from gcn_core.loading.bundled import load
from gcn_core.values.arrays import dense


@pytest.mark.parametrize(
    ("name", "task"), [("shop", "recommend"), ("rings", "graph"), ("typed", "node")]
)
def test_examples_are_seeded_marked_and_well_formed(name, task):
    graph = load(name)
    assert (graph.task, graph.report.about[:9]) == (task, "Synthetic")
    assert graph.fingerprint == getattr(synthetic, name)().fingerprint
    assert np.array_equal(graph.edges, np.unique(np.sort(graph.edges, axis=0), axis=1))


def test_customers_mostly_buy_in_their_own_aisle():
    user, item = load("shop").edges
    assert user.max() < 400 <= item.min()
    assert (user % 10 == item % 10).mean() > 0.6


def test_rings_differ_in_order_but_not_in_colours():
    graph = load("rings")
    (a, b), x = graph.edges, dense(graph.x)
    assert (graph.graph_of[a] == graph.graph_of[b]).all()
    assert not np.ptp(np.eye(200)[graph.graph_of].T @ x, axis=1).any()
    alike = (x[a] * x[b]).sum(axis=1)
    assert alike[graph.y[a] == 0].mean() > alike[graph.y[a] == 1].mean() + 0.2


def test_only_the_types_tell_the_job():
    graph = load("typed")
    source, target, relation = graph.triples
    assert (graph.y[source] == graph.y[target]).mean() == pytest.approx(1 / 3, abs=0.03)
    assert (graph.y[source] == relation // 2).mean() > 0.8
