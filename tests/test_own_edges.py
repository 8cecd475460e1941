"""A user's own layer gets what it asks for: the real graph, the first layer, the edges' data."""

import numpy as np
import pandas as pd
import pytest
import torch
from torch_geometric import nn
from torch_geometric.datasets import KarateClub

import gcn_core
from gcn_core import InputError


@pytest.fixture(scope="module")
def graph(sample):
    return gcn_core.read(**sample)


@pytest.mark.parametrize("lazy", [False, True])
def test_a_layer_that_caches_its_graph_trains_as_one_that_does_not(graph, lazy):
    def train(cached):
        def layer(i, o):
            return nn.GCNConv(-1 if lazy else i, o, cached=cached)

        return gcn_core.train(graph, model=layer, drop_edge=0.5, epochs=5).epochs

    assert train(True) == train(False)


def test_a_layer_of_three_hops_is_followed_and_sampled_that_far():
    edges = pd.DataFrame({"source": range(59), "target": range(1, 60)})
    nodes = pd.DataFrame({"id": range(60), "x": np.sin(range(60)), "label": np.arange(60) % 2})
    path = gcn_core.read(edges, nodes)
    table = gcn_core.train(path, model=nn.TAGConv, epochs=2).influence("30")
    assert table["distance"].max() == 6 and (table["influence"] > 0).all()

    def layer(i, o):
        return nn.TAGConv(i, o, normalize=False)

    same = {"model": layer, "dropout": 0, "epochs": 2, "self_path": True}
    whole, sampled = (gcn_core.train(path, fanout=fanout, **same) for fanout in (0, 9))
    torch.testing.assert_close(sampled.output, whole.output, atol=1e-4, rtol=1e-4)


def test_the_advice_on_heads_works(graph):
    with pytest.raises(InputError, match="concat=False"):
        gcn_core.train(graph, model=lambda i, o: nn.GATConv(i, o, heads=4))
    run = gcn_core.train(graph, model=lambda i, o: nn.GATConv(i, o, 4, concat=False), epochs=20)
    assert run.test["accuracy"] > 0.7


def test_a_layer_that_needs_the_first_one_gets_it(graph):
    run = gcn_core.train(graph, model=lambda i, o: nn.GCN2Conv(o, 0.2), depth=12, epochs=60)
    assert run.test["accuracy"] > 0.7 and run.layers["name"][1] == "embedding"


def test_a_layer_gets_the_types_of_the_edges():
    run = gcn_core.train(gcn_core.load("typed"), model=lambda i, o: nn.RGCNConv(i, o, 6), epochs=30)
    assert run.test["accuracy"] > 0.5


def test_a_layer_gets_the_columns_of_the_edges_also_in_new_files():
    rng, y = np.random.default_rng(0), np.arange(200) % 2
    edges = pd.DataFrame({"source": np.arange(600) % 200, "target": rng.integers(200, size=600)})
    edges = edges.assign(via=np.array(["card", "cash"])[y[edges["source"]]], fee=rng.random(600))
    nodes = pd.DataFrame({"id": range(200), "x": rng.random(200), "label": y})
    graph = gcn_core.read(edges, nodes, directed=True, relation="")

    def layer(i, o):
        return nn.TransformerConv(i, o, edge_dim=-1)

    run = gcn_core.train(graph, model=layer, epochs=40)
    assert run.test["accuracy"] > 0.9
    again = run.predict(run.read(edges=edges[edges["via"] == "cash"], nodes=nodes))
    assert (again["predicted"][y == 1] == "1").mean() > 0.9
    assert gcn_core.train(graph, model=nn.GATv2Conv, epochs=1).predicts
    with pytest.raises(InputError, match="edge_attr has 3 columns"):
        gcn_core.train(graph, model=lambda i, o: nn.GATv2Conv(i, o, edge_dim=7))


def test_a_data_set_of_one_graph_is_that_graph():
    graph = gcn_core.read(graph=KarateClub())
    assert (graph.task, graph.num_nodes, len(graph.classes)) == ("node", 34, 4)
