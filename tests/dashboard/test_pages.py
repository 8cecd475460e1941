"""Every page with awkward data, and what Train shows."""

import io
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import psutil
import pytest

import gcn_core
from gcn_core.dashboard.runtime import navigation
from gcn_core.dashboard.runtime.depth_curves import curves
from gcn_core.dashboard.runtime.training import model_work
from gcn_core.dashboard.runtime.upload import LoadedGraph
from gcn_core.dashboard.views.train import selection
from gcn_core.models import model_named
from gcn_core.settings import serving
from gcn_core.settings.presets import configure
from gcn_core.settings.scopes import MODELS
from gcn_core.training import memory
from tests.dashboard.conftest import Tab

pytestmark = pytest.mark.usefixtures("own_process")

RING = "source,target\n" + "".join(f"n{k},n{(k + 1) % 24}\n" for k in range(24))
STARTERS = ("Run the sweep", "Diagnose", "Build the report", "Keep this run")


def read(edges, labels):
    rows = "".join(f"n{k},{labels[k % len(labels)]},{k % 5}\n" for k in range(24))
    nodes = io.BytesIO(f"id,label,size\n{rows}".encode())
    return gcn_core.read(io.BytesIO(edges.encode()), nodes=nodes)


GRAPHS = {
    "unlabelled": lambda: gcn_core.read(io.BytesIO(RING.encode())),
    "edgeless": lambda: replace(read(RING, "ab"), edges=np.empty((2, 0), int)),
    "one class": lambda: read(RING, "a"),
}


def visit_every_page(tab, starters=STARTERS):
    tab.session.choose(view="node")
    for name in navigation.PAGES:
        tab.go(name)
        for label in starters:
            if label in tab.buttons:
                tab.press(label)
        if name == "train":
            open_the_results(tab)


def open_the_results(tab):
    """Each tab but the first is drawn only when it is opened. Returns their kinds of element."""
    labels, drawn = [one.label for one in tab.tabs], {}
    for label in labels[labels.index("Scores") + 1 :][:3] if "Scores" in labels else ():
        tab.session_state["results"] = label
        (opened,) = (one for one in tab.settle().tabs if one.label == label)
        drawn[label] = {element.type for element in opened}
    return drawn


def test_the_tabs_of_the_results_fill_when_they_are_opened():
    tab = Tab(dataset="karate", epochs=2)
    assert (len(tab.code), len(tab.dataframe)) == (0, 1)
    drawn = open_the_results(tab)
    assert "dataframe" in drawn["Classes"] & drawn["Measures"]
    assert tab.code[0].value.startswith("gcn-lab train --dataset karate")


def test_no_page_fails_without_the_data_that_a_link_names():
    tab = Tab("runs", dataset="own-files")
    assert "cannot carry an upload" in tab.text
    tab.session.change(epochs=2)
    visit_every_page(tab, starters=())


@pytest.mark.parametrize("kind", GRAPHS)
def test_no_page_fails_on_awkward_data(kind):
    tab = Tab("runs", epochs=2)
    tab.session.use(LoadedGraph(GRAPHS[kind]()))
    visit_every_page(tab)


@pytest.mark.parametrize(
    "address",
    [
        {"dataset": "karate", "task": "recommend"},
        {"dataset": "karate", "task": "graph", "depths": "0,x", "seeds": "-1", "view": "7"},
    ],
)
def test_no_page_fails_on_an_address_that_does_not_suit_the_graph(address):
    visit_every_page(Tab("runs", epochs=2, **address))


@pytest.mark.parametrize("model", [name for name in MODELS if not model_named(name).layered])
def test_pages_say_so_where_a_model_has_no_layers(model, brief):
    task = configure(model).task
    dataset = "shop" if task == "recommend" else "karate"
    tab = Tab(dataset=dataset, task=task, depth=9, epochs=2, depths="1,2", seeds=1)
    tab.set("selectbox", "model", model)
    assert tab.session.config.depth == configure(model).depth
    assert "Predictions" in tab.buttons
    tab.session.choose(view="node")
    for page in ("train", "layer", "diagnose"):
        assert model_named(model).no_layers in tab.go(page).text
    if not tab.session.has_depth:
        assert "has no depth" in tab.go("depth").text
        return
    assert "Download CSV" in tab.go("depth").press("Run the sweep").buttons


def test_train_offers_sampling_when_the_whole_graph_will_not_fit(monkeypatch):
    graph, config = gcn_core.load("pubmed"), configure(depth=4, hidden=64, epochs=0)
    monkeypatch.setitem(memory.SAMPLING, "batch_size", 8)  # A larger one would reach every node.
    monkeypatch.setitem(memory.SAMPLING, "epochs", 0)
    free = memory.needed(graph, config) - 1
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=free))
    tab = Tab(dataset="pubmed", depth=4, hidden=64, epochs=0)
    assert "GiB of memory" in tab.text
    assert not tab.session.jobs.get(model_work(tab.session))
    tab.press("Train with neighbour sampling")
    assert tab.session.config.fanout
    assert tab.session.jobs.get(model_work(tab.session))


def test_each_finished_depth_adds_its_point_to_the_curve_of_its_own_settings():
    tab = Tab(dataset="karate", epochs=5).set("select_slider", "depth", 5)
    graph = gcn_core.load("karate")
    expected = {d: gcn_core.train(graph, depth=d, epochs=5).score("val") for d in (2, 5)}
    assert (
        [*curves(tab.session).values()] == [*curves(tab.reloaded().session).values()] == [expected]
    )
    tab.set("select_slider", "adjacency_norm", "row")
    assert [sorted(line) for line in curves(tab.session).values()] == [[5], [2, 5]]


def test_the_scrubber_shows_an_earlier_epoch_until_the_settings_change():
    tab = Tab(dataset="karate", epochs=40)
    (scrubber,) = (one for one in tab.select_slider if one.label == "Replay")
    tab.set("select_slider", scrubber.key, 4)
    then = tab.session.jobs.get(model_work(tab.session)).result.at(4).trace
    early = gcn_core.train(gcn_core.load("karate"), epochs=4).latest().trace
    np.testing.assert_array_equal(then.activations[-1], early.activations[-1])
    assert "at epoch 4" in tab.metric[0].label
    assert "at epoch 4" in tab.reloaded().metric[0].label
    assert "epoch" not in tab.set("select_slider", "depth", 3).session.address()


@pytest.mark.parametrize(
    ("dataset", "columns"),
    [("karate", {"label", "predicted"}), ("shop", {"side"}), ("rings", {"label", "predicted"})],
)
def test_picked_dots_are_listed_with_their_neighbours(dataset, columns):
    tab = Tab(dataset=dataset, epochs=1, **{"weight_decay": 0} if dataset == "shop" else {})
    tab.session_state["picked_rows"] = dataset, [16, 0]
    table = tab.settle().dataframe[0].value.set_index("marked as")
    graph = gcn_core.load(dataset)
    ids, near = graph.ids, set(graph.matrix[[0, 16]].indices) - {0, 16}
    if dataset == "rings":
        ids, near = graph.graph_ids, set()
    assert list(table["id"]) == list(ids[[0, 16, *sorted(near)]])
    assert list(table.index) == ["picked"] * 2 + ["neighbour"] * len(near)
    assert columns <= set(table)
    assert "picked" not in tab.press("Clear").text


def test_a_pick_in_a_sampled_trace_names_the_right_node(monkeypatch):
    monkeypatch.setattr("gcn_core.measures.record.KEPT_ROWS", 20)
    monkeypatch.setattr(selection, "KEPT_ROWS", 20)
    tab = Tab(dataset="karate", epochs=1)
    tab.session_state["picked_rows"] = "karate", [15]
    trace = tab.session.jobs.get(model_work(tab.session)).result.run.trace
    assert tab.settle().dataframe[0].value["id"][0] == trace.ids[15] != "15"


def test_only_a_layer_that_the_operator_named_can_be_chosen(monkeypatch):
    name = "torch_geometric.nn:SAGEConv"
    refused = Tab(dataset="karate", epochs=3, model=name)
    assert (refused.session.config.model, "imports nothing" in refused.text) == ("gcn", True)

    monkeypatch.setenv("GCN_LAB_LAYERS", name)
    tab = Tab(dataset="karate", epochs=3).set("selectbox", "model", serving.layers()[name])
    tab.session.change(epochs=3)
    assert "2-layer SAGEConv on karate" in tab.reloaded().text
    tab.settle().press("Keep this run")
    tab.session.choose(depths=(2,), seeds=1, variants=("gcn",), view="node")
    assert "Nine tenths of the influence" in tab.go("layer").text
    assert "LaTeX" in tab.go("depth").press("Run the sweep").buttons
    assert Tab("runs").press("Open").session.config == tab.session.config

    monkeypatch.delenv("GCN_LAB_LAYERS")
    assert "a file never causes an import" in Tab("runs").press("Open").text
