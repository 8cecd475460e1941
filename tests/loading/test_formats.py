"""Formats with a specification are read by it, and what they declare is honoured."""

import io
import json
import sys

import h5py
import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse as sp

from gcn_core.loading.options import FORMATS
from gcn_core.loading.read import read
from gcn_core.system.errors import InputError
from gcn_core.values.arrays import dense


def file(content, name="g.txt"):
    upload = io.BytesIO(content.encode() if isinstance(content, str) else content)
    upload.name = name
    return upload


def itemised(graph, words):
    return [name for c in graph.report.changes if words in c.what for name in c.examples]


PROJECT = """% A comment
*Network friends
*Vertices 5
  1 "Ann Lee"  0.1 0.2 0.5 box ic Red
  2 Bob
  4 "Dee" club "the best"
*Arcs :1 "likes"
1 2 2.5 c Blue [1-3]
*Edges :2 "knows"
2 3
*Arcslist
1: 4 1 2
*Edgeslist
3 4

*Partition side
*Vertices 5
1
1
2
2
1
*Network others
*Vertices 2
*Arcs
2 1
"""


def test_a_pajek_project(ties):
    graph = read(file(PROJECT), directed=True, label="side")
    assert list(graph.ids) == ["Ann Lee", "Bob", "3", "Dee", "5"]
    assert ties(graph) == {"Ann Lee-Bob": 2.5} | dict.fromkeys(
        ["Bob-3", "3-Bob", "Dee-Ann Lee", "Dee-Bob", "3-Dee", "Dee-3"], 1
    )
    assert (graph.y.tolist(), graph.relations) == ([0, 0, 1, 1, 0], ("(blank)", "knows", "likes"))
    assert [c.name for c in graph.spec.numbers + graph.spec.categories] == ["club"]
    assert itemised(graph, "Sections") == ["network others"]


def test_pajek_s_coordinates_stay_out_beside_columns_of_the_same_name():
    network = "*Vertices 3\n1 a 0.1 0.2\n2 b 0.3 0.5\n3 c 0.7 0.1\n*Edges\n1 2\n2 3\n"
    graph = read(file(network), file("id,x\na,5.5\nb,7.5\nc,1.5\n"))
    assert graph.x.ravel().tolist() == [5.5, 7.5, 1.5]


def test_a_two_mode_pajek_matrix_and_its_partition(ties):
    network = "*Vertices 5 2\n*Matrix\n1 0 2\n0 3 0\n"
    graph = read(file(network), file("*Vertices 5\n7\n7\n8\n8\n8\n", "g.clu"))
    assert (ties(graph), graph.y.tolist()) == ({"1-3": 1, "1-5": 2, "2-4": 3}, [0, 0, 1, 1, 1])


@pytest.mark.parametrize(
    ("content", "name", "nodes"),
    [
        ("a pp b c\nd\n", "g.sif", "abcd"),
        ("a\tpp\tb\tc\nd\n", "g.sif", "abcd"),
        ("a b c\nb\nc\nd\n", "g.adjlist", "abcd"),
        ('{"a": ["b", "c"], "d": []}', "g", "adbc"),
        ("a b {'w': 1}\na c {}\n", "g", "abc"),
    ],
)
def test_a_star_and_a_lone_node(ties, content, name, nodes):
    graph = read(file(content, name), directed=True)
    assert (list(ties(graph)), "".join(graph.ids)) == (["a-b", "a-c"], nodes)


def test_sif_with_tabs_has_names_with_spaces_and_numbers_as_relations(ties):
    graph = read(file("gene 1\t-1\tgene 2\ngene 2\t1\tgene 3\n", "g.sif"))
    assert (list(ties(graph)), graph.relations) == (["gene 1-gene 2", "gene 2-gene 3"], ("-1", "1"))


@pytest.mark.parametrize("line", ["{} {}", "{},{}", "{}: [{}]", "{}\t{}"])
@pytest.mark.parametrize("prefix", ["", "v"])
def test_an_adjacency_list_under_any_name(line, prefix):
    given = nx.relabel_nodes(nx.karate_club_graph(), lambda node: f"{prefix}{node}")
    mark = {"{},{}": ",", "{}: [{}]": ", ", "{}\t{}": "\t"}.get(line, " ")
    graph = read(file("\n".join(line.format(a, mark.join(given[a])) for a in given)))
    assert (graph.num_nodes, graph.num_edges) == (34, 78)


@pytest.mark.parametrize("name", ["{}", "v{}"])
def test_a_column_of_neighbours(name):
    given = nx.relabel_nodes(nx.karate_club_graph(), name.format)
    lists = pd.DataFrame({"node": list(given), "neighbours": [list(given[a]) for a in given]})
    joined = lists.assign(neighbours=lists.neighbours.str.join(" ")).to_csv(index=False, sep="\t")
    for content in (lists.to_csv(index=False), joined):
        assert (read(file(content)).num_nodes, read(file(content)).num_edges) == (34, 78)


def test_a_cross_table_has_one_kind_of_node(ties):
    table = pd.crosstab(pd.Series(list("aabcd"), name="who"), pd.Series(list("bcdeb")))
    assert set(ties(read(file(table.to_csv()), directed=True))) == {
        "a-b",
        "a-c",
        "b-d",
        "c-e",
        "d-b",
    }


def test_a_ragged_table_is_no_adjacency_list():
    with pytest.raises(InputError, match="line 3"):
        read(file("ann,bob\ncy,dee\neve,fay,a,note\ngus,hal,x\nivy,jo\n"))


def test_konect(ties):
    graph = read(file("% asym posweighted\n% 2 3 3\n1 2 5 1300000000\n3 2 7 1300000001\n"))
    assert ties(graph) == {"1-2": 5, "2-3": 7}
    assert "declared directed" in graph.report.warnings[0]
    assert read(file("% sym signed\n1 2 -1\n3 2 1\n")).num_edges == 2
    two_sides = "% bip unweighted\n1 1\n1 2\n2 1\n"
    assert (read(file(two_sides)).users, read(file(two_sides)).num_nodes) == (2, 4)
    assert list(read(file(two_sides), task="link").ids) == [
        "left/1",
        "left/2",
        "right/1",
        "right/2",
    ]
    assert "declares 9 edges" in read(file("% sym unweighted\n% 9 3 3\n1 2\n")).report.warnings[0]


@pytest.mark.parametrize(
    "content",
    [
        {"nodes": [{"name": "a"}, {"name": "b"}], "links": [{"source": 1, "target": 0}]},
        {"nodes": [{"id": "a"}, {"id": "b"}], "links": [{"source": 1, "target": 0}]},
        {"nodes": [{"name": "a"}, {"name": "b"}], "links": [{"source": "b", "target": "a"}]},
        {"nodes": [{"id": "a"}, {"id": "b"}], "edges": [{"from": "b", "to": "a"}]},
        {"nodes": ["a", "b"], "edges": [["b", "a"]]},
        {"graph": {"nodes": {"a": {}, "b": {}}, "edges": [{"source": "b", "target": "a"}]}},
        {"links": [{"source": {"id": "b"}, "target": {"id": "a"}}]},
        [{"source": "b", "target": "a"}],
    ],
)
def test_dialects_of_node_link_json(ties, content):
    assert list(ties(read(file(json.dumps(content)), directed=True))) == ["b-a"]


@pytest.mark.parametrize(
    "content",
    [
        '<graphml><graph edgedefault="directed"><edge source="a" target="b"/>'
        '<edge source="b" target="c" directed="false"/></graph></graphml>',
        '<gexf><graph><edges><edge source="a" target="b" type="directed"/>'
        '<edge source="b" target="c"/></edges></graph></gexf>',
        "Source,Target,Type\na,b,Directed\nb,c,Undirected\n",
    ],
)
def test_each_edge_has_its_own_direction(ties, content):
    assert list(ties(read(file(content), directed=True))) == ["a-b", "b-c", "c-b"]


def test_a_repeated_gml_key_is_a_list():
    given = nx.path_graph(4)
    nx.set_node_attributes(given, {n: {"v": [n, 1.5], "tag": ["p", "q"][n % 2 :]} for n in given})
    nx.write_gml(given, written := io.BytesIO())
    graph = read(written, label="")
    assert graph.attributes.names == ("v_0", "v_1", "tag_p", "tag_q")
    assert dense(graph.x)[2:].tolist() == [[2, 1.5, 1, 1], [3, 1.5, 0, 1]]


def test_a_node_table_may_use_the_numbers_of_a_gml_file():
    nx.write_gml(nx.path_graph(["ann", "bob", "cy"]), written := io.BytesIO())
    assert list(read(written, file("id,label\n2,p\n0,q\n1,p\n")).ids) == ["2", "0", "1"]


def test_the_headers_of_neo4j_and_neptune(ties):
    edges = ":START_ID(Person),:END_ID(Film),weight:IGNORE\n1,1,5\n2,1,5\n"
    graph = read(file(edges), file("pid:ID(Person),label,secret:IGNORE\n2,p,4\n1,q,6\n", "n"))
    assert ties(graph) == {"Person/2-Film/1": 1, "Person/1-Film/1": 1}
    assert (graph.y.tolist(), graph.x) == ([0, 1, -1], None)
    assert ties(read(file("~from,~to,weight:Double(single)\na,b,3\n"))) == {"a-b": 3}


def test_a_skew_symmetric_matrix_keeps_the_direction_of_its_signs(ties):
    flows = sp.coo_array([[0, 2.0, 0], [-2, 0, -3], [0, 3, 0]])
    scipy.io.mmwrite(written := io.BytesIO(), flows, symmetry="skew-symmetric")
    assert ties(read(written, directed=True)) == {"1-2": 2, "3-2": 3}


@pytest.mark.parametrize(
    "content",
    [
        ",a b,c,d\na b,0,2,0\nc,0,0,1\nd,0,0,0\n",
        "name,d,a b,c\na b,0,0,2\nc,1,0,0\nd,,,\n",
        '"","a.b","c","d"\n"a b",0,2,0\n"c",0,0,1\n"d",0,0,0\n',
        ",V1,V2,V3\na b,0,2,0\nc,0,0,1\nd,0,0,0\n",
    ],
)
def test_a_matrix_with_named_rows(ties, content):
    assert ties(read(file(content), directed=True)) == {"a b-c": 2, "c-d": 1}


def test_an_oblong_matrix_has_two_sides_and_keeps_empty_columns():
    for given in (sp.csr_array(np.eye(3, 5)), file("1 0 0 0 0\n0 1 0 0 0\n0 0 1 0 0\n")):
        graph = read(given)
        assert (graph.users, graph.num_nodes, graph.edges.tolist()) == (
            3,
            8,
            [[0, 1, 2], [3, 4, 5]],
        )


def test_the_format_can_be_named(ties):
    content = "1 2 3\n2 3 1\n3 1 1\n"
    counts = {name: read(file(content), format=name).num_edges for name in ("table", "matrix")}
    assert counts == {"table": 3, "matrix": 6}
    assert list(ties(read(file("a b c\n"), format="sif"))) == ["a-c"]
    assert list(ties(read(file("a b c\n"), format="adjlist"))) == ["a-b", "a-c"]


@pytest.mark.parametrize("name", sorted(set(FORMATS) - {"table", "adjlist", "edgelist"}))
def test_a_file_that_is_not_in_the_named_format_is_refused(name):
    with pytest.raises(InputError, match=r"g\.txt"):
        read(file("ann bob\ncy dee\n"), format=name)


@pytest.mark.parametrize("encoding", ["latin-1", "cp437", "mac_roman", "utf_16_be", "utf-8-sig"])
def test_pythons_names_of_encodings(encoding):
    assert "Köln" in read(file("from,to\nKöln,Bonn\n".encode(encoding)), encoding=encoding).ids


def anndata_file(graph=True):
    """As anndata lays it out."""

    def write_matrix(path, matrix):
        root.create_group(path).attrs.update({"encoding-type": "csr_matrix", "shape": matrix.shape})
        for key in ("data", "indices", "indptr"):
            root[path][key] = getattr(matrix, key)

    with h5py.File(written := io.BytesIO(), "w") as root:
        for frame, index, columns in (("obs", "abc", ["cell_type"]), ("var", ["g1", "g2"], [])):
            root.create_group(frame).attrs.update({"_index": "_index", "column-order": columns})
            root[frame]["_index"] = list(index)
        root["obs/cell_type/categories"], root["obs/cell_type/codes"] = ["B", "T"], [1, -1, 0]
        root["obsm/X_umap"] = np.ones((3, 2))
        write_matrix("X", sp.csr_array([[1.0, 0], [0, 2], [3, 4]]))
        for name in ("connectivities", "distances") if graph else ():
            write_matrix(f"obsp/{name}", sp.csr_array(np.eye(3, k=1) * len(name)))
    return written


def test_h5ad(ties, monkeypatch):
    graph = read(anndata_file(), label="cell_type")
    assert (ties(graph), graph.y.tolist()) == ({"a-b": 14, "b-c": 14}, [1, -1, 0])
    assert (graph.attributes.names, dense(graph.x)[2].tolist()) == (("g1", "g2"), [3, 4])
    assert itemised(graph, "left unused") == ["obsm/X_umap", "obsp/distances"]
    with pytest.raises(InputError, match=r"scanpy\.pp\.neighbors"):
        read(anndata_file(graph=False))
    written = anndata_file()
    monkeypatch.setitem(sys.modules, "h5py", None)
    with pytest.raises(InputError, match=r"gcn-depth-lab\[h5ad\]"):
        read(written)


def test_a_parquet_index_of_row_numbers_joins():
    nodes = pd.DataFrame({"label": list("pqp"), "age": [30, 40, 50]})
    graph = read([(2, 1), (1, 0)], file(nodes.to_parquet()))
    assert (list(graph.ids), graph.y.tolist()) == (["0", "1", "2"], [0, 1, 0])
