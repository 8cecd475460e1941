"""Layouts in which graphs are published, each on a small file of that shape."""

import gzip
import io

import numpy as np
import pandas as pd
import pytest

from gcn_core.loading.cells import as_text
from gcn_core.loading.read import read
from gcn_core.loading.table import Table
from gcn_core.system.errors import InputError

RING = "source,target\n" + "".join(f"{i},{(i + 1) % 8}\n" for i in range(8))


@pytest.fixture
def folder(tmp_path):
    def folder(files):
        for name, content in files.items():
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path

    return folder


def warned(graph, words):
    return any(words in warning for warning in graph.report.warnings)


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("g.lgl", "# a\nb 2\nc\n# b\nc\n", "LGL format.*igraph"),
        ("g.gal", "3\n1 1\n2\n2 2\n1 3\n3 1\n2\n", "GAL format.*libpysal"),
        ("g.dat", '* A copy\n* File "g.dat" from the Stanford GraphBase\n1a:2 3\n', "GraphBase"),
        ("g.gwt", "0 3 towns.shp KEY\n1 2 1\n2 3 1\n3 1 1\n", "If line 1 is a title or holds"),
    ],
)
def test_a_refusal_names_its_true_cause(folder, name, text, words):
    with pytest.raises(InputError, match=words):
        read(folder({name: text}) / name)


def test_old_anndata_is_told_how_to_be_saved_again(load):
    h5py = pytest.importorskip("h5py")
    with h5py.File(data := io.BytesIO(), "w") as root:
        root["obs"] = np.zeros(3, [("index", "S4")])
    with pytest.raises(InputError, match=r"read_h5ad\(old\).write_h5ad"):
        load(data.getvalue())


def test_an_adjacency_list_may_count_its_nodes_first(load, ties):
    graph = load("4\n1 2 3 4\n2 1 3\n3 1 2\n4 1\n")
    assert graph.num_nodes == 4
    assert ties(graph).keys() == {"1-2", "1-3", "1-4", "2-3"}


def test_skipping_most_lines_as_titles_is_doubted(load):
    text = "p;q\nq;r;s\nt\nu;p;v;w;z\n"
    assert warned(load(text), "--format adjlist")
    assert load(text, format="adjlist").num_edges == 7
    assert not load("# one\n# two\n# three\n1 2\n2 3\n").report.warnings


def test_a_table_of_the_first_nodes_may_be_off_by_one(load):
    assert warned(load(RING, "id,v\n1,.5\n2,.7\n3,.1\n4,.2\n"), "--id-shift -1")
    for ids in ("0123", "1246"):
        assert not warned(load(RING, "id,v\n" + "".join(f"{i},.{i}\n" for i in ids)), "--id-shift")


@pytest.mark.parametrize("column", ["name", "parent"])
def test_a_lone_name_or_parent_is_only_offered_as_the_label(load, column):
    nodes = f"id,{column}\n" + "".join(f"{i},{'ab'[i % 2]}\n" for i in range(8))
    graph = load(RING, nodes)
    assert graph.y is None
    assert warned(graph, f"The candidates are {column!r}")
    assert load(RING, nodes, label=column).classes == ("a", "b")


def test_a_relationship_type_is_the_relation(load):
    rows = "".join(f"{i},{i + 1},{'AB'[i % 2]}\n" for i in range(12))
    assert load("sourceNodeId,targetNodeId,relationshipType\n" + rows).relations == ("A", "B")


def test_a_list_that_gexf_declares_may_be_parted_by_commas_or_semicolons(load):
    cells = ["red, blue", "blue;green", "red", "green,red"]
    node = '<node id="{}"><attvalues><attvalue for="0" value="{}"/></attvalues></node>'
    graph = load(
        '<gexf><graph><attributes class="node"><attribute id="0" title="c" type="liststring"/>'
        f"</attributes><nodes>{''.join(node.format(*pair) for pair in enumerate(cells))}</nodes>"
        '<edges><edge source="0" target="1"/></edges></graph></gexf>',
        label="",
    )
    assert graph.spec.width == 3


@pytest.mark.parametrize(
    "cells",
    [
        [np.array([1.0, 0.25, -3.0]), None, np.array([])],
        [[2**60, 7], [0]],
        [[1.5, None], [float("nan"), 2.0]],
        [[True, False], [True]],
    ],
)
def test_a_column_of_vectors_is_written_as_each_one_would_be(cells):
    table = Table.of("t", [("v", pd.Series(cells))])
    assert table["v"].text.to_pylist() == [as_text(cell) for cell in cells]


def test_header_files_name_the_columns_of_their_tables(folder, ties):
    files = {
        "people-header.csv": "key:ID,age:int\r\n",
        "people.csv.gz": gzip.compress(b"ann,31\nbob,45\ncy,27\n"),
        "knows_header.csv": ":START_ID,since,:END_ID",
        "knows-part1.csv": "ann,x,bob\n",
        "knows-part2.csv": "bob,y,cy\n",
    }
    graph = read(graph=folder(files))
    assert ties(graph).keys() == {"ann-bob", "bob-cy"}
    assert graph.spec.names == ["age:int"]


def test_a_header_file_with_rows_is_a_table_of_its_own(folder):
    files = {"edges.csv": RING, "edges_header.csv": "what,by\nring,me\n"}
    assert read(graph=folder(files)).num_edges == 8


SPLIT_FILES = {
    "train.txt": "".join(f"n{i}\tn{i + 1}\n" for i in range(12)),
    "valid.txt": "n0\tn2\nn1\tn3\n",
    "test.txt": "n0\tn4\nn1\tn5\nn2\tn6\n",
}


def test_training_edges_bring_the_other_parts_of_their_split(folder):
    path = folder(SPLIT_FILES)
    graph = read(graph=path, task="link")
    assert (graph.num_edges, graph.held_out.sum()) == (17, 3)
    assert not graph.report.warnings
    assert not read(graph=path).relations
    assert read(graph=path, sheet="train.txt", task="link").num_edges == 12


def test_pairs_to_score_are_no_edges(folder):
    files = {"train.csv": "src,dst,weight\na,b,1\nb,c,2\n", "test.csv": "src,dst\na,c\nb,d\n"}
    assert read(graph=folder(files), task="link").num_edges == 2


def test_node_tables_of_which_one_lacks_the_label_are_stacked(load):
    nodes = pd.DataFrame({"id": range(8), "u": np.arange(8) / 3, "v": np.arange(8) / 7})
    known = nodes[:4].assign(label=list("abab"))
    graph = load(RING, [known, nodes[4:]])
    assert graph.spec.names == ["u", "v"]
    assert (graph.y >= 0).tolist() == [True] * 4 + [False] * 4
    assert "u_2" in load(RING, [known, nodes]).spec.names
