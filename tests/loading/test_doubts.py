"""Guesses that deserve doubt, refusals that need not be, and what a file declares."""

import io
import json

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from gcn_core import InputError
from gcn_core.loading.read import read, read_by
from gcn_core.values.text_column import TextColumn
from tests.loading.conftest import upload

N = 240
RING = pd.DataFrame({"source": range(N), "target": np.roll(range(N), 1)})


def with_columns(**columns):
    nodes = pd.DataFrame({"id": range(N)} | {k: np.resize(v, N) for k, v in columns.items()})
    return read(RING, upload(nodes.to_csv(index=False), "n.csv"))


def says(graph, words):
    return any(words in warning for warning in graph.report.warnings)


def test_y_beside_x_is_a_coordinate_unless_it_is_unlike_x():
    assert with_columns(x=range(6), y=range(4)).y is None
    assert with_columns(x=[0.5, 1.5, 2.7], y=range(4)).classes == ("0", "1", "2", "3")
    assert with_columns(x=range(6), y=[0, 1]).classes == ("0", "1")


def test_lists_of_codes_are_neither_indices_nor_decimals():
    assert with_columns(volts=["220000", "380000;110000"], label=[*"abc"]).spec.width == 3
    assert with_columns(clubs=["0", "1,2", *"123" * 20, "3,1,2"], label=[*"abc"]).spec.width == 4
    assert says(with_columns(clubs=["0", "1,2", *"123"], label=[*"abc"]), "list of codes")


def test_codes_and_lists_in_the_label():
    codes = np.arange(60) * 7 + 100
    assert len(with_columns(**{"class": codes}).classes) == 60
    assert says(with_columns(label=codes), "learnt as a number")
    assert says(with_columns(label=["kinase", "membrane", "kinase; membrane"]), "to tags")
    assert not says(with_columns(label=["Paris, France", "Lyon, France"]), "to tags")


def test_one_positive_label_convicts_no_column():
    noise = np.random.default_rng(0).random(N)
    assert not says(with_columns(z=noise, label=(noise == noise.max()) * 1), "gives the label")


def test_a_matrix_may_have_a_column_of_ids(load):
    rows = np.c_[np.arange(1, 9), nx.to_numpy_array(nx.cycle_graph(8), dtype=int)]
    graph = load("\n".join(" ".join(map(str, row)) for row in rows))
    assert (graph.num_nodes, graph.num_edges) == (8, 8)


def test_a_row_may_lack_an_empty_last_field_but_no_other(load):
    assert load("source,target,n,\na,b,1,\nb,c,2\nc,d,3,\n").num_edges == 3
    with pytest.raises(InputError, match="line 3"):
        load("source,target,n,\na,b,1,\nb,c\nc,d,3,\n")


def test_of_a_node_listed_twice_the_last_row_counts_unless_its_label_differs():
    nodes = pd.DataFrame(
        {"id": [*range(N), 0], "fans": range(N + 1), "label": np.resize([*"ab"], N + 1)}
    )
    graph = read(RING, nodes)
    assert graph.ids[0] == "0" and graph.x[0, 0] == N and says(graph, "'fans'")
    nodes.loc[N, "label"] = "b"
    with pytest.raises(InputError, match="other values in 'label'"):
        read(RING, nodes)


def test_ends_that_match_any_key_of_the_node_table():
    calls = pd.DataFrame({"mast": RING["source"] % 7, "ringer": RING["source"] // 2 + 1000})
    calls = calls.assign(ringee=RING["source"] // 2 + 1000 + N // 2, seconds=RING["target"] * 3)
    people = pd.DataFrame({"age": np.arange(N) % 50, "phone": np.arange(N) + 1000})
    assert read(calls, people).num_nodes == N


@pytest.mark.parametrize("flat", [False, True])
def test_cytoscape_s_own_keys_leave_the_user_s_alone(flat):
    nodes = [
        {"data": {"id": k, "group": "ab"[k % 2]}, "group": "nodes", "locked": False}
        for k in range(8)
    ]
    edges = [{"data": {"source": k, "target": k + 1}, "group": "edges"} for k in range(7)]
    found = nodes + edges if flat else {"elements": {"nodes": nodes, "edges": edges}}
    graph = read(graph=upload(json.dumps(found), "g.json"), label="group")
    assert (graph.classes, graph.spec.width, graph.num_edges) == (("a", "b"), 0, 7)
    with pytest.raises(InputError, match="not JSON"):
        read(graph=upload(str({"elements": nodes}), "g.cyjs"))


@pytest.mark.parametrize("key", ["type", "kind"])
def test_gexf_keeps_the_types_and_starts_of_edges(key):
    edges = "".join(
        f'<edge source="{k}" target="{k + 1}" {key}="{"ab"[k % 2]}" start="{2000 + k * k}"/>'
        for k in range(30)
    )
    text = f'<gexf><graph defaultedgetype="directed"><edges>{edges}</edges></graph></gexf>'
    graph = read(graph=upload(text, "g.gexf"), directed=True)
    assert (graph.num_edges, graph.relations) == (30, ("a", "b"))
    assert "start" in [column.name for column in graph.edge_columns]


def test_a_first_line_of_genes_is_no_header():
    assert read(upload("SRC\tpp\tDST\nA\tpp\tB\n", "g.sif")).num_edges == 2
    assert read(upload("source\tinteraction\ttarget\nA\tpp\tB\n", "g.sif")).num_edges == 1
    assert read(upload("SRC A\nA B SRC\nB C\n", "g.adjlist"), directed=True).num_edges == 4


def test_declared_categories_stay_categories():
    zips = np.resize([80331, 10115, 50667], N)
    for column in ({"zip:string": zips}, {"zip": pd.Categorical(zips)}):
        nodes = pd.DataFrame({"id": range(N), "label": np.resize([*"ab"], N)} | column)
        given = nodes if "zip" in column else upload(nodes.to_csv(index=False), "n.csv")
        assert read(RING, given).spec.width == 3
    text = "*Vertices 6 3\n*Edges\n1 4\n2 5\n3 6\n*Partition p\n*Vertices 6\n1\n5\n9\n1\n5\n9\n"
    assert read(graph=upload(text, "g.paj"), label="").spec.width == 3 + 2


def test_anndata_s_categories_and_distances():
    import h5py

    with h5py.File(file := io.BytesIO(), "w") as root:
        root["obs/name"] = [f"c{k}" for k in range(6)]
        root["obs/batch/codes"], root["obs/batch/categories"] = [0, 1, 2] * 2, [10, 20, 70]
        root["obs"].attrs.update({"_index": "name", "column-order": ["batch"]})
        root["obsp/distances"] = nx.to_numpy_array(nx.path_graph(6)) * np.arange(1, 7)
    graph = read(graph=upload(file.getvalue(), "c.h5ad"), label="")
    assert graph.spec.width == 3 and (graph.weights is None or (graph.weights == 1).all())


def test_infinite_edge_values_are_counted():
    graph = read(RING.assign(fee=np.r_[np.inf, np.arange(N - 1) * 1.5]))
    assert [change.count for change in graph.report.changes if "finite" in change.what] == [1]


def test_words_are_found_in_any_script_and_early_vocabularies_stay():
    texts = pd.Series(["图神经网络 deep Net", "किताब पढ़ना"])
    assert {"神经", "deep", "net", "किताब"} <= {*TextColumn.fit("t", texts).words}
    assert TextColumn("t", ("图神经网络",), (1.0,), any_script=False).encode(texts).nnz == 1


def test_numbered_captions_are_no_label():
    captions = np.random.default_rng(0).permutation(N) + 5
    graph = with_columns(label=captions)
    assert (graph.y, graph.spec.width) == (None, 0)
    assert with_columns(label=captions / 7).label_kind == "number"
    assert with_columns(label=captions // 2).label_kind == "number"


def test_the_number_of_a_parent_is_a_code():
    assert with_columns(parent=[3, 40, 200], label=[*"ab"]).spec.width == 3
    assert with_columns(parent=[0, 1, 1], label=[*"ab"]).spec.width == 1


def test_a_boolean_may_be_spelt_in_both_of_xml_s_ways():
    graph = with_columns(paid=["true", "0", "1", "False"], label=[*"abc"])
    assert graph.x[:4].tolist() == [[1], [0], [1], [0]]


def test_cytoscape_s_numbers_are_neither_ids_nor_features():
    own = {"selected": False, "fee": 1.5}
    nodes = [{"id": 90 + k, "SUID": 90 + k, "name": f"g{k}"} | own for k in range(8)]
    edges = [
        {"source": 90 + k, "target": 91 + k, "SUID": 70 + k, "interaction": "ab"[k % 2]} | own
        for k in range(7)
    ]
    elements = {"nodes": [{"data": n} for n in nodes], "edges": [{"data": e} for e in edges]}
    graph = read(graph=upload(json.dumps({"elements": elements}), "g.cyjs"))
    assert (graph.ids[0], graph.spec.columns, graph.relations) == ("g0", ["fee"], ("a", "b"))
    assert [column.name for column in graph.edge_columns] == ["interaction", "fee"]
    assert read(RING.assign(interaction=np.arange(N) % 9)).relations == ()


def test_how_pajek_draws_a_line_is_no_column():
    text = "*Vertices 3\n*Edges\n1 2 2 w 3 c Red fee 5\n2 3 1 w 1 c Red fee 8\n"
    assert [column.name for column in read(upload(text, "g.net")).edge_columns] == ["weight", "fee"]


def test_numbered_relations_and_declared_codes_of_edges_are_categories():
    codes = np.arange(N) % 3
    graph = read(RING.assign(relation=codes, zip=pd.Categorical(codes), fee=codes))
    kinds = {column.name: column.kind for column in graph.edge_columns}
    assert kinds == {"relation": "category", "zip": "category", "fee": "number"}


def test_a_list_of_ucinet_is_named_as_one(load):
    with pytest.raises(InputError, match="UCINET"):
        load("DL n=3\nformat = edgelist1\ndata:\n1 2\n2 3\n")
    assert load("DL n=3\nData:\n0 1 0\n1 0 1\n0 1 0\n").num_edges == 2


def test_new_nodes_need_no_edges_whatever_nodes_training_kept():
    nodes = pd.DataFrame({"id": range(N), "age": np.arange(N) % 50, "label": [*"ab"] * (N // 2)})
    schema = read(RING, nodes, keep_nodes="both").schema
    graph = read_by(schema, nodes=nodes[:9], task="node")
    assert (graph.num_nodes, graph.num_edges, graph.report.warnings) == (9, 0, ())
