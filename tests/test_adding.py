"""New rows join the graph in a run, and reasons can be checked against the files."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import gcn_core
from gcn_core.training.applying import new_data
from gcn_core.training.applying.adding import addition
from gcn_core.training.explaining.wording import written
from tests.test_laws import node_tables

pytestmark = pytest.mark.filterwarnings("ignore:This model is untrained")
ROLES = {"source": "debited", "target": "credited"}


@pytest.fixture(scope="module")
def files():
    """All rows, the old ones and the new ones."""
    tables = node_tables(np.random.default_rng(0), False)
    edges, nodes = tables["edges"][:900], tables["nodes"][["id", "x", "colour", "label"]]
    is_new = edges[[*ROLES.values()]].isin([*nodes["id"][-3:]]).any(axis=1)
    old = {"edges": edges[~is_new], "nodes": nodes[:-3]}
    return (
        {"edges": edges, "nodes": nodes},
        old,
        {"edges": edges[is_new], "nodes": nodes[-3:].drop(columns="label")},
    )


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "settings",
    [
        {"depth": 1},
        {"depth": 3},
        {"model": "rgcn"},
        {"model": "appnp"},
        {"preset": "modern", "directions": "apart", "edge_features": "all"},
        {"model": "trees"},
    ],
)
def test_added_nodes_get_the_whole_graph_s_answer(files, settings):
    whole, old, new = files
    run = gcn_core.train(gcn_core.read(**old, **ROLES), epochs=8, **settings)
    added = run.read(**new, add=True)
    assert not added.report.warnings
    expected = run.predict(run.read(**whole))[-3:].reset_index(drop=True)
    assert_frame_equal(run.predict(added), expected, atol=1e-5)
    assert len(run.explain("n599", graph=added))


def test_a_few_new_nodes_cost_only_their_neighbourhood(files):
    run = gcn_core.train(gcn_core.read(**files[1], **ROLES), epochs=1)
    new = addition(run.task, run.read(**files[2], add=True))
    assert new_data.setup_for(run.setup, new).graph.num_nodes < run.graph.num_nodes / 4


@pytest.mark.parametrize("add", [True, False])
def test_a_node_without_edges_is_scored(files, add):
    whole, old, new = files
    run = gcn_core.train(gcn_core.read(**old, **ROLES), epochs=8)
    expected = run.predict(run.read(edges=old["edges"], nodes=whole["nodes"]))[-3:]
    alone = run.predict(run.read(nodes=new["nodes"], add=add))
    assert_frame_equal(alone, expected.reset_index(drop=True), atol=1e-5)


@pytest.mark.parametrize("label", ["yes", "no"])
def test_a_newer_label_reaches_a_model_that_reads_labels(files, label):
    run = gcn_core.train(gcn_core.read(**files[1], **ROLES), model="labelprop")
    edges = pd.DataFrame({"debited": ["a"], "credited": ["b"]})
    nodes = pd.DataFrame({"id": ["a", "b"], "x": 0.0, "colour": "red", "label": [label, None]})
    table = run.predict(run.read(edges=edges.assign(type="a"), nodes=nodes, add=True))
    assert table["predicted"].tolist() == [label] * 2


def test_a_new_node_gets_links_through_its_first_ones():
    run = gcn_core.train(gcn_core.load("karate"), task="link", model="neighbours")
    new = run.read(edges=pd.DataFrame({"source": "new", "target": ["4", "10"]}), add=True)
    assert run.predict(new, top=1)[["source", "target"]].to_numpy().tolist() == [["new", "0"]]
    assert {*run.explain("new", "0", new)["name"]} == {"4", "10"}
    assert {*run.predict(new, id=0)["source"]} == {"0"}


def test_a_few_odd_rows_are_named_and_held_to_training_s_mean(files):
    run = gcn_core.train(gcn_core.read(**files[1], **ROLES), epochs=8)
    nodes = pd.DataFrame({"id": ["z"], "x": [300.0], "colour": ["mauve"]})
    with pytest.warns(UserWarning) as told:
        run.predict(new := run.read(nodes=nodes, add=True))
    assert "'colour' of 'z'" in str(told[0].message) and "far outside" in str(told[1].message)
    with pytest.warns(UserWarning):
        words = run.explain("z", graph=new)["words"][0]
    assert float(words.removeprefix("its x is 300 (high; the mean is ")[:-1]) < 1


def test_rows_of_related_tables_are_added_and_explained_by_their_own_columns():
    rng = np.random.default_rng(0)
    products = pd.DataFrame({"product_id": range(40), "price": 5.0 + 2 * np.arange(40)})
    orders = pd.DataFrame({"order_id": range(900), "customer_id": np.arange(900) % 300})
    orders = orders.assign(product_id=rng.integers(40, size=900), qty=rng.integers(1, 9, 900))
    paid = products["price"][orders["product_id"]].groupby(orders["customer_id"].to_numpy()).mean()
    customers = pd.DataFrame({"customer_id": range(300), "age": rng.normal(size=300)})
    tables = {
        "customers": customers.assign(churn=paid > 44),
        "orders": orders,
        "products": products,
    }
    run = gcn_core.train(gcn_core.read(tables=tables, label="churn"), epochs=30)
    words = run.explain("7")["words"].str.cat(sep="; ")
    assert "its orders." not in words and "its products." not in words and "(kind)" not in words
    assert f"products.price averages {written(paid[7])}" in words

    new = {"customers": pd.DataFrame({"customer_id": [900], "age": [0.0]})}
    assert run.predict(run.read(tables=new, add=True))["id"].tolist() == ["900"]
    new["orders"] = orders[:1].assign(order_id=5000, customer_id=900, product_id=99)
    with pytest.warns(UserWarning, match="which no table of"):
        run.predict(run.read(tables=new, add=True))


def test_a_shorter_period_and_another_unit_are_warned_of():
    edges, nodes = (pd.read_csv(f"data/{name}.csv") for name in ("payments", "accounts"))
    run = gcn_core.train(gcn_core.read(edges, nodes), model="trees", edge_features="all", epochs=5)
    with pytest.warns(UserWarning, match="'amount' is about"):
        run.predict(run.read(edges=edges.assign(amount=100 * edges["amount"]), nodes=nodes))
    with pytest.warns(UserWarning, match="edge rows here"):
        run.predict(run.read(edges=edges[::12], nodes=nodes))


@pytest.mark.parametrize("model", ["sage", "trees"])
def test_reasons_say_whose_value_it_is_and_give_the_way(model):
    rng, graph = np.random.default_rng(0), nx.random_regular_graph(4, 500, seed=0)
    year, day = rng.integers(1990, 2020, 500), rng.integers(1000, size=500)
    around = np.array([year[[*graph[k]]].mean() for k in range(500)])
    nodes = pd.DataFrame(
        {"id": range(500), "year": year, "label": (around - 2004.5) / 4 + (day - 500) / 290 > 0}
    )
    nodes["joined"] = (pd.Timestamp("2020-01-01") + pd.to_timedelta(day, "D")).astype(str)
    run = gcn_core.train(
        gcn_core.read(pd.DataFrame(graph.edges, columns=["source", "target"]), nodes), model=model
    )
    node = int(np.argmax(np.minimum(around - 2004.5, (day - 500) / 70)))
    table = run.explain(node)
    words = table[table["kind"] == "column"]["words"][:2].str.cat(sep="; ")
    assert (
        f"over its 4 neighbours, year averages {around[node]:.0f} (late; the mean is 200" in words
    )
    assert f"its joined is {nodes['joined'][node]} (late" in words
    for name, value in table[table["kind"] == "neighbour"][["name", "value"]].to_numpy():
        way = [] if value == "linked to it" else value.removeprefix("through ").split(" → ")
        assert nx.is_path(graph, [node, *map(int, way), int(name)])
