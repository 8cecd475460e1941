"""However a table was saved, it gives the same graph."""

import csv
import gzip
import io
import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gcn_core.values.arrays import dense

IDS = ["7", "007", "NA", "nan", "0", "1e3", "a b", "x,y", "p;q", 'say "hi"', "Köln", "节点", "=1+1"]


def saved(method, frame, **options):
    buffer = io.BytesIO()
    getattr(frame, method)(buffer, **options)
    return buffer.getvalue()


def text(frame, **options):
    return frame.to_csv(**{"index": False, "lineterminator": "\n"} | options)


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


FORMS = {
    "csv": text,
    "tsv": lambda f: text(f, sep="\t"),
    "pipes": lambda f: text(f, sep="|"),
    "spaces": lambda f: text(f, sep=" "),
    "aligned": lambda f: text(f, sep="\t", quoting=csv.QUOTE_ALL).replace("\t", "  \t "),
    "decimal commas": lambda f: text(f, sep=";", decimal=","),
    "padded": lambda f: text(f, sep="\t", quoting=csv.QUOTE_ALL).replace("\t", " ,  "),
    "crlf": lambda f: text(f, lineterminator="\r\n"),
    "cr": lambda f: text(f).replace("\n", "\r"),
    "no last line end": lambda f: text(f).rstrip("\n"),
    "utf-8 mark": lambda f: text(f).encode("utf-8-sig"),
    "utf-16": lambda f: text(f, sep="\t").encode("utf-16"),
    "comments": lambda f: "# made by me, today\n" + text(f).replace("\n", "\n# a, b\n", 2),
    "title": lambda f: "My network, as of May\n\n" + text(f),
    "padded title": lambda f: "Report" + "," * (f.shape[1] - 1) + "\n" + text(f),
    "empty rows": lambda f: "\n" + text(f).replace("\n", "\n\n", 2) + ",,\n  \n",
    "separator hint": lambda f: "sep=;\n" + text(f, sep=";"),
    "trailing separator": lambda f: text(f, lineterminator=",\n"),
    "pandas index": lambda f: text(f, index=True),
    "r": lambda f: text(f, index=True, index_label=False, sep=" ", quoting=csv.QUOTE_NONNUMERIC),
    "gzip": lambda f: gzip.compress(text(f).encode()),
    "zip": lambda f: zipped({"a/table.csv": text(f), "__MACOSX/._table.csv": "?"}),
    "excel": lambda f: saved("to_excel", f.replace("=1+1", " =1+1"), startrow=2, startcol=1),
    "parquet": lambda f: saved("to_parquet", f),
    "dataframe": lambda f: f,
}


@st.composite
def tables(draw):
    ids = draw(st.lists(st.sampled_from(IDS), min_size=4, unique=True))
    extra = draw(st.sets(st.tuples(*[st.integers(0, len(ids) - 1)] * 2), max_size=12))
    pairs = sorted(extra | {(i, (i + 1) % len(ids)) for i in range(len(ids))})
    rng = np.random.default_rng(draw(st.integers(0, 99)))
    edges = pd.DataFrame([(ids[a], ids[b]) for a, b in pairs], columns=["source", "target"])
    edges["weight"] = rng.integers(1, 40, len(pairs)) / 4
    nodes = pd.DataFrame({"id": ids, "label": np.resize(["EU", "NA"], len(ids))})
    nodes["size"] = rng.integers(-40, 40, len(ids)) / 8
    return edges, nodes


@pytest.mark.parametrize("form", FORMS)
@settings(max_examples=8)
@given(tables())
def test_a_random_graph_is_read_back(load, ties, form, frames):
    edges, nodes = frames
    graph = load(FORMS[form](edges), FORMS[form](nodes), directed=True)
    assert list(graph.ids) == list(nodes["id"])
    assert ties(graph) == {f"{a}-{b}": weight for a, b, weight in edges.to_numpy()}
    assert [graph.classes[y] for y in graph.y] == list(nodes["label"])
    assert dense(graph.x).tolist() == nodes[["size"]].to_numpy().tolist()


@pytest.mark.parametrize("separator", [",", "\t", " ", ";", ", ", "   "])
@settings(max_examples=8)
@given(st.sets(st.tuples(st.integers(0, 30), st.integers(0, 30)), min_size=1))
def test_a_random_graph_without_a_header_is_read_back(load, ties, separator, pairs):
    graph = load("".join(f"{a}{separator}{b}\n" for a, b in pairs), directed=True)
    assert set(ties(graph)) == {f"{a}-{b}" for a, b in pairs}


@pytest.mark.parametrize(
    "content",
    [
        "# Nodes: 3 Edges: 2\n# FromNodeId\tToNodeId\n1\t2\n2 3\n",
        "% asym unweighted\n% 2 3 3\n1 2\n2 3\n",
        "My small graph\n1 2\n2 3\n",
        "#source,target\n1,2\n#9,9\n2,3\n",
        "person,friend\n1,2\n2,3\n",
        "Exported by,Ann\nOn,Monday\n\nfrom,to\n1,2\n2,3\n",
        "Id,Target,Source,Type\n7,2,1,Directed\n8,3,2,Directed\n",
        "~id,~from,~to\n7,1,2\n8,2,3\n",
        ":TYPE,:END_ID(P),:START_ID(P)\nk,2,1\nk,3,2\n",
        "edge_id,user_a,user_b,note,score\n7,1,2,x,9\n8,2,3,y,8\n",
        "from,to\n1,2,\n2,3,\n",
        "from,to\n1,2\nfrom,to\n2,3\n",
        "from,to,n\n1,2,4\n2,3,5\nTotal,,9\n",
        ",0,1\n0,1,2\n1,2,3\n",
        " from | to \n------+----\n 1 | 2\n 2 | 3\n(2 rows)\n",
        "| from | to |\n|:--|---|\n| 1 | 2 |\n| 2 | 3 |\n",
        "start,end,caller,callee\n2020-01-01,2020-01-02,1,2\n2020-01-02,2020-01-03,2,3\n",
        "1\tknows\t2\n2\tlikes\t3\n",
        [(1, 2), (2, 3)],
        "1 2 {}\n2 3 {}\n",
        "".join(f"{a:.18e} {a + 1:.18e}\n" for a in (1, 2)),
        ",1,2,3\n1,0,1,0\n2,0,0,1\n3,0,0,0\n",
        pd.DataFrame({"u": [1.0, 2.0], "v": [2, 3]}, index=[5, 9]),
        np.array([[1, 2], [2, 3]]),
    ],
    ids=lambda content: str(content)[:20],
)
def test_the_path_1_2_3_as_tools_write_it(load, ties, content):
    assert list(ties(load(content, directed=True))) == ["1-2", "2-3"]


def test_hashtags_are_not_comments(load, ties):
    assert list(ties(load("#ai,#ml\n#ml,#nlp\n"))) == ["#ai-#ml", "#ml-#nlp"]


def test_a_doubtful_header_is_reported_and_can_be_declared(load):
    content = "boss,worker\nann,bob\ncy,dee\neve,fay\n"
    assert "--edge-header" in load(content).report.warnings[0]
    assert load(content, edge_header=True).num_nodes == 6
    assert load(content, source="boss", target="worker").num_nodes == 6


def test_encoding_and_separator_can_be_named(load):
    graph = load("from:to\nKöln:Bonn\n".encode("cp1252"), encoding="cp1252", separator=":")
    assert list(graph.ids) == ["Bonn", "Köln"]


def test_one_workbook_or_archive_serves_for_both_tables(load):
    edges = pd.DataFrame({"from": [1, 2], "to": [2, 3]})
    nodes = pd.DataFrame({"id": [3, 2, 1], "label": ["a", "b", "a"]})
    book = io.BytesIO()
    with pd.ExcelWriter(book, engine="openpyxl") as writer:
        nodes.to_excel(writer, sheet_name="Nodes", index=False)
        edges.to_excel(writer, sheet_name="Links", index=False)
    archive = zipped({"nodes.csv": text(nodes), "edges.csv": text(edges)})
    expected = load(edges, nodes).fingerprint
    assert load(book, book).fingerprint == load(archive, archive).fingerprint == expected
