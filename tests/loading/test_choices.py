"""Roles, merging, labels and splits: what is guessed, and what each option changes."""

import numpy as np
import pandas as pd
import pytest

from gcn_core.loading.read import read
from gcn_core.loading.summary import summarise
from gcn_core.values.graph import Graph

RING = pd.DataFrame({"source": np.arange(60), "target": (np.arange(60) + 1) % 60})


def roles(graph):
    return {role.option: role.column for role in graph.report.roles}


def changes(graph):
    return {change.what: change.count for change in graph.report.changes}


def test_ids_are_text_in_natural_order(load):
    graph = load("source,target\nNA,10\n7,007\n9,7\n")
    assert list(graph.ids) == ["007", "7", "9", "10", "NA"]
    assert graph.edges.tolist() == [[0, 1, 3], [1, 2, 4]]


def test_ids_that_look_like_slips_are_pointed_out(load):
    assert "'2' and '2.0'" in load("from,to\n1,2.0\n2,3\n").report.warnings[0]
    assert "spreadsheet has rounded" in load("from,to\n1.2E+15,7\n").report.warnings[0]
    assert "not '#REF!'" in load("from,to\n1,2\n3,4\n#REF!,4\n").report.warnings[0]


@pytest.mark.parametrize("keep", ["all", "listed"])
def test_ends_that_miss_the_node_table_by_spelling_are_named(load, keep):
    graph = load("from,to\n1,2\n2,3.00\n1,ANN\n", "id\n1\n2\n3\nAnn\n", keep_nodes=keep)
    (warning,) = graph.report.warnings
    assert "2 of the ids in the edges miss n.csv only by their spelling" in warning
    assert "'3.00' against '3'; 'ANN' against 'Ann'" in warning


@pytest.mark.parametrize(
    ("repeats", "weight"), [("auto", 5), ("first", 2), ("sum", 9), ("mean", 3), ("max", 4)]
)
def test_repeats(load, ties, repeats, weight):
    graph = load("from,to,weight\na,b,2\nb,a,4\na,b,3\nc,c,7\n", repeats=repeats)
    assert ties(graph) == {"a-b": weight, "c-c": 7}
    assert changes(graph) == {
        "Edge rows merged with an earlier row": 1,
        "Edge rows merged with their reverse": 1,
    }


def test_repeats_without_weights_are_counted_only_on_request_or_where_they_are_the_rule(load, ties):
    assert load("from,to\na,b\na,b\nb,c\n").weights is None
    assert ties(load("from,to\na,b\na,b\nb,c\n", repeats="sum")) == {"a-b": 2, "b-c": 1}
    assert ties(load("from,to\nb,c\n" + "a,b\n" * 5)) == {"a-b": 5, "b-c": 1}


def test_negative_zero_and_blank_weights(load, ties):
    edges = "from,to,weight\na,b,-2\nb,c,0\nc,d,\nd,e,3\n"
    assert ties(load(edges)) == {"c-d": 1, "d-e": 3}
    assert ties(load(edges, negative_weights="absolute")) == {"a-b": 2, "c-d": 1, "d-e": 3}
    assert load(edges, weight="").weights is None
    assert load(edges).num_nodes == 5


def test_columns_without_a_header_have_names(load, ties):
    assert load("1 2 5\n2 3 6\n").weights is None
    assert ties(load("1 2 5\n2 3 6\n", weight="column_3")) == {"1-2": 5, "2-3": 6}


def test_rows_with_a_blank_end_are_dropped_aloud(load, ties):
    graph = load("employee_id,manager_id\n1,\n2,1\n3,1\n")
    assert list(ties(graph)) == ["1-2", "1-3"]
    assert "line 2: an edge lacks" in graph.report.warnings[0]


@pytest.mark.parametrize(
    ("keep", "ids", "edges"),
    [("all", "zbac", 2), ("listed", "zba", 1), ("linked", "bac", 2), ("both", "ba", 1)],
)
def test_nodes_that_only_one_file_names(load, keep, ids, edges):
    graph = load("from,to\na,b\nb,c\n", "id,label\nz,1\nb,2\na,1\n", keep_nodes=keep)
    assert ("".join(graph.ids), graph.num_edges) == (ids, edges)
    assert graph.y.tolist() == [{"z": 0, "b": 1, "a": 0, "c": -1}[node] for node in ids]


def test_the_key_is_found_by_its_contents(load):
    nodes = pd.DataFrame({"id": np.arange(60) + 900, "rank": np.arange(60) % 7})
    assert roles(load(RING, nodes.assign(new_id=np.arange(60)[::-1])))["id"] == "new_id"
    assert roles(load(RING, nodes))["id"] == "index"


def test_classes_are_in_numeric_order_and_blanks_are_unlabelled(load):
    graph = load("from,to\na,b\nc,d\nd,e\n", "id,class\na,10.0\nb,9\nc,NA\nd,\ne,10\n")
    assert (graph.classes, graph.y.tolist()) == (("9", "10"), [1, 0, -1, -1, 1])


def test_a_caption_is_not_a_label(load):
    nodes = pd.DataFrame({"Id": range(60), "Label": [f"Mr {i}" for i in range(60)]})
    graph = load(RING, nodes.assign(modularity_class=np.arange(60) // 20))
    assert roles(graph)["label"] == "modularity_class"
    assert graph.x is None


def test_the_only_words_of_a_table_without_a_header_are_the_label(load):
    graph = load("5 6\n7 8\n", "5 0 1 ml\n6 1 0 db\n7 1 1 ml\n8 0 0 db\n")
    assert (graph.classes, graph.spec.width) == (("db", "ml"), 2)


@pytest.mark.parametrize("column", ["target", "label"])
def test_a_continuous_label_is_a_number_unless_it_is_made_classes(load, column):
    nodes = pd.DataFrame({"id": range(60), column: np.arange(60) // 2 * 1.5})
    guessed = load(RING, nodes)
    assert (guessed.number.tolist(), guessed.x) == (nodes[column].tolist(), None)
    binned = load(RING, nodes, bins=3)
    assert binned.classes == ("0 to 13.5", "15 to 28.5", "30 to 43.5")
    assert binned.y.tolist() == [0] * 20 + [1] * 20 + [2] * 20
    assert len(load(RING, nodes, as_classes=True).classes) == 30


def test_a_leak_is_named_and_can_be_left_out(load):
    y, noise = np.arange(60) // 20, np.random.default_rng(0).normal(size=60)
    nodes = pd.DataFrame({"id": range(60), "label": y, "noise": noise, "score": y + noise / 99})
    nodes["code"] = np.array(["p", "q", "r"])[y]
    assert [w.split("'")[1] for w in load(RING, nodes).report.warnings] == ["score", "code"]
    graph = load(RING, nodes, ignore="score, Code")
    assert (graph.report.warnings, graph.spec.width) == ((), 1)
    assert "label" in load(RING, nodes, label="").attributes.names


@pytest.mark.parametrize(
    "nodes",
    [
        "id,split\na,Train\nb,validation\nc,TEST\nd,\n",
        "id,fold\na,train\nb,dev\nc,test\nd,unused\n",
        "id,train_mask,val_mask,test_mask\na,True,0,0\nb,False,1,0\nc,False,0,1\nd,False,0,0\n",
    ],
)
def test_splits(load, nodes):
    graph = load("from,to\na,b\nc,d\n", nodes)
    assert (graph.split.tolist(), graph.x) == ([0, 1, 2, -1], None)


def test_the_arguments_repeat_the_load(tmp_path):
    (edges := tmp_path / "mail.csv").write_text("from,to,n\na,b,2\n")
    graph = read(edges, weight="n", directed=False)
    assert (graph.name, graph.report.arguments) == ("mail", {"edges": str(edges), "weight": "n"})
    assert read(**graph.report.arguments).fingerprint == graph.fingerprint
    assert read(RING).report.arguments == {"edges": None}


def test_a_graph_without_a_report_has_a_summary():
    edges = np.array([[0, 1, 2], [1, 0, 2]])
    summary = summarise(Graph("g", pd.Index(list("abc")), edges, directed=True))
    counts = "undirected_edges", "self_loop_rows", "isolated_nodes", "components"
    assert [summary[key] for key in counts] == [1, 1, 1, 2]
    assert "classes" not in summary
