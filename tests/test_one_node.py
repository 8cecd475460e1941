import json
from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import gcn_core
from gcn_core.experiments.explain.depth_predictions import predict_at_depths
from gcn_core.experiments.explain.nodes import find_node, map_rows, node_name, typical_node
from gcn_core.experiments.explain.receptive_field import grow, message_passing
from gcn_core.measures.projection import linear_layout
from gcn_core.plots import one_node, style
from gcn_core.settings.config import Config
from gcn_core.settings.presets import configure
from gcn_core.system.errors import InputError
from gcn_core.training.loop import finish
from gcn_core.values.graph import Graph

KARATE = gcn_core.load("karate")


def field_of(graph, node, hops, **settings):
    return finish(grow(*message_passing(graph, Config(**settings)), node, hops))


def chain(n):
    """0 → 1 → 2 → …"""
    edges = np.stack([np.arange(n - 1), np.arange(1, n)])
    return Graph("chain", pd.RangeIndex(n).astype(str), edges, directed=True)


def test_the_field_is_the_nodes_row_of_the_powers_of_the_operator():
    looped = KARATE.matrix.toarray() + np.eye(34)
    row = np.linalg.matrix_power(looped / looped.sum(1, keepdims=True), 3)[16]
    field = field_of(KARATE, 16, 3, adjacency_norm="row")
    last = field.hops[3]
    assert_allclose(last.shares, np.sort(row)[::-1][:8], rtol=1e-5)
    assert_allclose(last.shares, row[last.heaviest], rtol=1e-5)
    assert last.own_share == pytest.approx(row[16])
    assert last.label_share == pytest.approx(row[KARATE.y == KARATE.y[16]].sum())
    balls = [len(nx.ego_graph(nx.karate_club_graph(), 16, k)) for k in range(4)]
    assert [hop.reached for hop in field.hops] == balls


def test_a_node_reads_along_its_arrows_on_a_graph_too_large_to_be_dense():
    field = field_of(chain(300_000), 5, 2)
    assert field.within(2, np.arange(10)).tolist() == [5, 6, 7]
    assert field.hops[2].heaviest[0] == 6


def test_far_weights_neither_overflow_nor_hide_nodes():
    assert np.isfinite(field_of(KARATE, 0, 64, adjacency_norm="none").hops[-1].shares).all()
    faint = replace(chain(40), weights=np.full(39, 1e-6))
    assert field_of(faint, 0, 32).hops[-1].reached == 33


def test_held_out_edges_are_not_read():
    config = configure(task="link")
    trained_on = gcn_core.train(KARATE, task="link", epochs=0).setup.message_graph
    graph, _ = message_passing(KARATE, config)
    assert graph.num_edges < KARATE.num_edges
    assert (graph.edges == trained_on.edges).all()


def test_a_user_and_an_item_may_share_an_id():
    graph = Graph("log", pd.Index(["7", "8", "7"]), np.array([[0], [2]]), users=2)
    assert [find_node(graph, node_name(graph, node)) for node in range(3)] == [0, 1, 2]
    assert find_node(graph, " 8 ") == 1
    with pytest.raises(InputError, match=r"no node 'item 8'.*'user 7' or 'item 7'"):
        find_node(graph, "item 8")


def test_predictions_are_those_of_training_at_that_depth():
    finished = finish(predict_at_depths(KARATE, Config(epochs=5), [4, 1])).finished
    assert [model.depth for model in finished] == [1, 4]
    table = gcn_core.train(KARATE, depth=4, epochs=5).predictions()
    assert [KARATE.classes[k] for k in finished[1].classes] == list(table["predicted"])
    assert_allclose(finished[1].confidence, table["confidence"], rtol=1e-5)


def test_a_model_that_overflows_predicts_nothing():
    heavy = replace(KARATE, weights=np.full(KARATE.num_edges, 1e6))
    finished = finish(predict_at_depths(heavy, Config(adjacency_norm="none"), [16])).finished
    assert one_node.predictions(heavy, 0, finished, [16])["data"][0]["text"] == ["overflowed"]


@pytest.mark.parametrize(
    ("graph", "settings"),
    [
        (replace(KARATE, y=None, classes=()), {}),
        (replace(KARATE, y=np.zeros(34, int), classes=("<i>",), ids="<i>" + KARATE.ids), {}),
        (replace(KARATE, edges=KARATE.edges[:, :0]), {"self_loops": False}),
        (KARATE, {"model": "rgcn"}),
        (gcn_core.load("shop"), {}),
        (gcn_core.load("rings"), {}),
    ],
    ids=["unlabelled", "one class", "edgeless", "untyped", "recommend", "collection"],
)
def test_any_graph_is_drawn_with_every_point_pickable(graph, settings):
    config = configure(task=graph.task, **settings)
    graph, adjacency = message_passing(graph, config)
    field = finish(grow(graph, adjacency, typical_node(graph), 2))
    nodes, rows = map_rows(graph, config, adjacency)
    drawn = one_node.field_map(graph, nodes, linear_layout(rows), field, 2)
    assert {node for dots in drawn["data"] for node in dots["meta"].get("nodes", ())} == set(nodes)
    assert field.node in nodes
    for figure in (drawn, one_node.growth(field, 2), one_node.heaviest(graph, field, 2)):
        assert "<i>" not in str(json.loads(style.to_json(figure)))
