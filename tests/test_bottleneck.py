"""A virtual node goes round a bottleneck, and the diagnosis convicts one only by experiment."""

from dataclasses import replace

import numpy as np
import pytest
import torch

import gcn_core
from gcn_core import InputError
from gcn_core.experiments.diagnosis import controls
from gcn_core.experiments.diagnosis.diagnose import NO_TIME
from gcn_core.loading.synthetic import barbells
from gcn_core.nn.adjacency import Adjacency
from gcn_core.plots import squeeze, style
from gcn_core.trials import conduct

MODERN = {"preset": "modern", "hidden": 16, "epochs": 40}


def small(across=True):
    return barbells(pairs=80, clique=8, path=8, across=across)


def test_a_hub_gives_each_node_its_component_s_mean():
    graph = small()
    hubs = Adjacency.of(graph).with_hubs(graph.components).hubs
    h = torch.tensor(graph.x)
    means = h.view(80, -1).mean(1).repeat_interleave(24)[:, None]
    torch.testing.assert_close(hubs.T @ (hubs @ h), means)


def test_a_bottleneck_is_diagnosed_drawn_and_remedied(monkeypatch):
    found = gcn_core.diagnose(small(), depth=3, seeds=1, remedies=True, **MODERN)
    assert found.verdict == "bottleneck" and found.remedies[0].config.virtual_node
    plain, hubs = (table["share"][4:].sum() for table in found.squeeze.influence.values())
    assert plain == 0 and hubs > 0.1
    busiest = found.squeeze.ids[found.squeeze.edges[:, found.squeeze.load.argmax()]]
    assert {name.split("-")[1] for name in busiest} == {"11", "12"}
    assert len([style.to_json(figure) for figure, _ in squeeze.pictures(found.squeeze)]) == 2

    monkeypatch.setattr(controls, "enlarged", lambda config: [])  # As if they would not fit.
    unsure = gcn_core.diagnose(small(), depth=3, seeds=1, **MODERN)
    assert (unsure.verdict, unsure.squeeze) == ("inconclusive", None)
    assert unsure.summary.startswith("This may be a bottleneck")


@pytest.mark.parametrize("labels", ["own side", "random"])
def test_without_one_there_is_no_such_verdict(labels):
    graph = small(across=False)
    if labels == "random":
        drawn = np.random.default_rng(0).integers(2, size=graph.num_nodes)
        graph = replace(graph, y=np.where(graph.y < 0, -1, drawn))
    assert gcn_core.diagnose(graph, seeds=1, **MODERN).verdict != "bottleneck"


def test_a_search_tries_hubs_only_where_they_can_act():
    def names(graph):
        return [family.name for family in gcn_core.search(graph, trials=1).policy.families]

    karate = gcn_core.load("karate")
    assert "virtual-node GCN" in names(small())
    assert "virtual-node GCN" not in names(karate)
    assert "all the same" in gcn_core.train(karate, virtual_node=True, epochs=20).warnings[-1]
    with pytest.raises(InputError, match="fanout"):
        gcn_core.train(karate, virtual_node=True, fanout=3)


def test_whole_graphs_are_diagnosed(brief):
    found = gcn_core.diagnose(gcn_core.load("rings"), model="mlp", seeds=1, epochs=10)
    assert found.verdict == "weak_recipe"


def test_a_verdict_that_time_cut_short_says_so():
    found = gcn_core.diagnose(gcn_core.load("pubmed"), model="gat", depth=4, budget=1)
    assert (found.verdict, found.summary, found.cut) == ("inconclusive", NO_TIME, True)


def test_controls_come_from_an_earlier_sweep_and_diagnosis(sample, monkeypatch, brief):
    graph, trained, real = gcn_core.read(**sample), [], conduct._until
    gcn_core.sweep(graph, depths=[2], seeds=1, epochs=20)
    monkeypatch.setattr(conduct, "_until", lambda *given: trained.append(1) or real(*given))
    counts = []
    for cache in (False, True, True):
        trained.clear()
        gcn_core.diagnose(graph, depth=3, seeds=1, epochs=20, cache=cache)
        counts.append(len(trained))
    assert counts[0] >= counts[1] + 2 and counts[2] == 0
