"""Many graphs in TU files or in tables."""

import io
import zipfile

import networkx as nx
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gcn_core.loading.read import read
from gcn_core.loading.summary import summarise
from gcn_core.system.errors import InputError
from gcn_core.values.arrays import dense

TU = {
    "A": "1, 2\n2, 1\n3, 4\n4, 3\n",
    "graph_indicator": "1\n1\n2\n2\n2\n3\n",
    "graph_labels": "-1\n1\n-1\n",
    "node_labels": "6\n8\n6\n6\n8\n6\n",
    "node_attributes": "  0.5, 1\n 1.5, 2\n 2.5, 3\n 3.5, 4\n 4.5, 5\n 5.5, 6\n",
}
LOCAL = "graph_id,source,target\n7,0,1\n10,0,1\n10,1,2\n"
GLOBAL = "graph_id,source,target\n7,0,1\n10,2,3\n10,3,4\n"
PLAIN = "source,target\n0,1\n2,3\n3,4\n"
LOCAL_NODES = "graph_id,node_id,label\n7,0,p\n7,1,p\n10,0,q\n10,1,q\n10,2,\n"
GLOBAL_NODES = "id,graph,label\n0,7,p\n1,7,p\n2,10,q\n3,10,q\n4,10,q\n"


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("__MACOSX/S/._S_A.txt", "?")
        for kind, text in files.items():
            if text:
                archive.writestr(f"S/S_{kind}.txt", text)
    return buffer


def test_a_tu_zip_and_its_folder(tmp_path):
    graph = read(zipped(TU))
    assert (graph.graph_of.tolist(), list(graph.graph_ids)) == ([0, 0, 1, 1, 1, 2], ["1", "2", "3"])
    assert (graph.classes, graph.y.tolist()) == (("-1", "1"), [0, 0, 1, 1, 1, 0])
    assert dense(graph.x)[:2].tolist() == [[0.5, 1, 1, 0], [1.5, 2, 0, 1]]
    summary = summarise(graph)
    assert (summary["class_sizes"], summary["warnings"]) == ({"-1": 2, "1": 1}, [])
    assert "edge_homophily" not in summary
    zipfile.ZipFile(zipped(TU)).extractall(tmp_path)
    assert read(graph=tmp_path).fingerprint == graph.fingerprint


def test_the_edge_attributes_of_a_tu_set_are_columns():
    graph = read(zipped(TU | {"edge_attributes": "1.5, 7\n1.5, 7\n0.25, 9\n0.25, 9\n"}))
    assert [(column.name, values.tolist()) for column, values in graph.edge_values] == [
        ("attribute_0", [1.5, 1.5, 0.25, 0.25]),
        ("attribute_1", [7, 7, 9, 9]),
    ]
    assert graph.weights is None


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"graph_indicator": None}, "lacks S_graph_indicator.txt"),
        ({"A": "1, 2\n0, 1\n"}, "S_A.txt, line 2: '0' .* 1 to 6"),
        ({"A": "1, 2\n2, 3\n"}, "S_A.txt, line 2: '3' .* another graph"),
        ({"node_labels": "1\n2\n"}, "S_node_labels.txt has 2 lines, but .* has 6"),
        ({"graph_labels": "0\n1\n"}, "S_graph_indicator.txt, line 6: '3'"),
        ({"graph_labels": "0\n1\n0\n1\n"}, "S_graph_labels.txt, line 4: this graph has no node"),
    ],
)
def test_damaged_tu_sets(change, message):
    with pytest.raises(InputError, match=message):
        read(zipped(TU | change))


@pytest.mark.parametrize(
    ("edges", "nodes", "options"),
    [
        (LOCAL, LOCAL_NODES, {}),
        (LOCAL, "graph_id,label,name\n10,q,Ten\n7,p,Seven\n", {"ignore": "name"}),
        (LOCAL, LOCAL_NODES.replace("node_id", "atom"), {}),
        (LOCAL, "id,class\n10,q\n7,p\n", {}),
        (LOCAL, pd.DataFrame({"graph_id": [10, 7], "y": ["q", "p"]}), {}),
        (
            LOCAL.replace("graph_id", "mol"),
            LOCAL_NODES.replace("graph_id", "mol"),
            {"task": "graph"},
        ),
        (LOCAL.replace("graph_id", "day"), LOCAL_NODES, {"graph_id": "day"}),
        (LOCAL.split("\n", 1)[1], "7,p\n10,q\n", {"graph_id": "column_1", "label": "column_2"}),
        ("graph,src,dst,label\n7,0,1,p\n10,0,1,q\n10,1,2,q\n", None, {}),
        (GLOBAL, GLOBAL_NODES, {}),
        (GLOBAL, "id,label\n0,p\n1,p\n2,q\n3,q\n4,q\n", {}),
        (PLAIN, GLOBAL_NODES, {}),
    ],
)
def test_tables(load, edges, nodes, options):
    graph = load(edges, nodes, **options)
    assert (graph.task, list(graph.graph_ids), graph.ids.is_unique) == ("graph", ["7", "10"], True)
    found = sorted(zip(graph.graph_of.tolist(), graph.y.tolist(), strict=True))
    assert (found, graph.classes) == ([(0, 0)] * 2 + [(1, 1)] * 3, ("p", "q"))
    assert (graph.num_edges, graph.x, graph.triples, graph.report.warnings) == (3, None, None, ())


def test_a_node_label_is_an_input_beside_a_graph_label(load):
    nodes = (
        "graph_id,id,label,y,split\n7,0,C,1,train\n7,1,O,1,train\n10,0,C,0,test\n10,1,C,0,test\n"
    )
    graph = load(LOCAL, nodes)
    assert list(graph.ids) == ["7/0", "7/1", "10/0", "10/1", "10/2"]
    assert (graph.y.tolist(), graph.split.tolist()) == ([1, 1, 0, 0, 0], [0, 0, 2, 2, 2])
    assert (graph.spec.width, graph.spec.categories[0].categories) == (2, ("C", "O"))
    assert summarise(graph)["split"] == {"train": 1, "val": 0, "test": 1}


def test_a_networkx_graph_may_hold_many():
    given = nx.Graph([(0, 1), (2, 3)])
    nx.set_node_attributes(given, {n: {"graph_id": n // 2, "y": "pq"[n // 2]} for n in given})
    assert read(given).graph_of.tolist() == [0, 0, 1, 1]


def test_a_slip_among_local_ids_is_pointed_out(load):
    assert "not '#REF!'" in load(LOCAL + "7,#REF!,3\n", LOCAL_NODES).report.warnings[0]


def test_unlabelled_graphs_load_with_a_warning(load):
    assert "no label to learn" in load(LOCAL).report.warnings[0]


@pytest.mark.parametrize(
    ("edges", "nodes", "message"),
    [
        (PLAIN, None, "needs many graphs, but there is no column that says which graph"),
        ("from,to\n0,1\n", LOCAL_NODES, "n.csv, line 4: .* e.csv needs the column 'graph_id'"),
        (LOCAL, "id,label\n0,p\n1,p\n2,q\n", "n.csv needs the column 'graph_id'"),
        (PLAIN + "1,2\n", GLOBAL_NODES, "e.csv, line 5: '2' .* another graph"),
        (GLOBAL + "7,1,2\n", GLOBAL_NODES, "e.csv, line 5: '2' .* another graph"),
        (PLAIN + "1,9\n", GLOBAL_NODES, "e.csv, line 5: '9' .* in no graph"),
        (LOCAL + ",1,2\n", None, "e.csv, line 5: '' .* names no graph"),
        (LOCAL, LOCAL_NODES + "7,2,q\n", "n.csv, line 7: 'q' .* the same graph"),
    ],
)
def test_tables_that_are_no_collection(load, edges, nodes, message):
    with pytest.raises(InputError, match=message):
        load(edges, nodes, task="graph")


def test_a_collection_is_not_one_graph():
    with pytest.raises(InputError, match="is a collection of graphs"):
        read(zipped(TU), task="link")


@given(st.lists(st.tuples(*[st.integers(0, 3)] * 3), min_size=1))
def test_every_edge_stays_in_its_own_graph(rows):
    graph = read(pd.DataFrame(rows, columns=["graph_id", "from", "to"]), task="graph")
    homes = graph.graph_ids[graph.graph_of].astype(int)
    local = [int(node.split("/")[-1]) for node in graph.ids]
    found = {(homes[a], homes[b], *sorted((local[a], local[b]))) for a, b in graph.edges.T}
    assert found == {(g, g, *sorted(ends)) for g, *ends in rows}
