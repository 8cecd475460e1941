"""Each fault gets one message that names the file, the line and the cause."""

import gzip
import io
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gcn_core.loading.limits import LIMITS
from gcn_core.loading.notes import UnclearRole
from gcn_core.loading.read import read
from gcn_core.system.errors import InputError

EDGES = "source,target\na,b\nb,c\n"
NODES = "id,label\na,x\nb,y\nc,x\n"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "e.csv is empty"),
        ("\n \n# only a comment\n", "e.csv has no rows"),
        ("source,target\n", "e.csv has a header but no rows"),
        ("person,friend\n", "e.csv has a header but no rows"),
        ("node\na\nb\n", "e.csv, line 2: there is only one column"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\x01", "e.csv is binary"),
        (pickle.dumps([1, 2]), "e.csv is a pickle"),
        (gzip.compress(EDGES.encode())[:-6], "e.csv cannot be read as gzip"),
        (pd.DataFrame({"a": [1]}).to_parquet()[:-9], "e.csv cannot be read as Parquet"),
        (b"PK\x03\x04 and no more", "e.csv cannot be read as zip"),
        (EDGES + "c", "e.csv, line 4: 'c' has 1 field, but line 1 has 2"),
        (EDGES + "c,", "e.csv, line 4: an edge lacks one of its ends"),
        (EDGES + 'c,"d\nd,e\n', "e.csv, line 4: a quote is never closed"),
        ("source,target\na,b,c\nb,c,d\n", "e.csv, line 2: 'a,b,c' has 3 fields"),
        ('# hi\nfrom,to,note\n\na,b,"x\ny"\nb,c,z\nb,c\n', "e.csv, line 7: 'b,c' has 2"),
        ('# hi\nfrom,to,weight\n\n"a\nz",b,1\n# so\nb,c,lots\n', "e.csv, line 7: 'lots'"),
        ("from,to,weight\na,b,inf\n", "line 2: 'inf' in the column 'weight' is not a finite"),
        ("from,to,weight\na,b,-1\n", "No edge is left"),
        ("from,to\na,b\nKöln,b\n".encode("cp1252"), "e.csv, line 3: .*not UTF-8.*--encoding"),
        ('{"nodes": [], "links": []}', "e.csv has no edges"),
        ('{"status": 404}', "e.csv is JSON data with 'status', but no graph"),
        ("<graphml><graph><node id='a'/>", "e.csv cannot be read as XML.*line 1"),
        ('<!DOCTYPE g [<!ENTITY a "b">]><graphml>&a;</graphml>', "e.csv declares XML entities"),
        ("graph [\nnode [ id 1 ]", "e.csv ends inside a bracket"),
        ("graph [\nnode [ id 1 ] ]", "e.csv has no edges"),
        ("%%MatrixMarket matrix coordinate pattern general\n3 3 2\n1 2\n", "Matrix Market"),
        ("<!DOCTYPE html>\n<html><p>Not found", "e.csv is a web page"),
        ('<?xml version="1.0"?><gephiFile/>', "e.csv is a Gephi project.*GEXF"),
        ("<graphml><graph><hyperedge/></graph></graphml>", "e.csv has hyperedges"),
        ('{"incidences": [{"edge": 1, "node": 2}]}', "e.csv has hyperedges"),
        ("*Vertices 2\n*Arcs\n1 3\n", "e.csv, line 3: '3' is none of the 2 vertices"),
        ("*Vertices 900000000\n*Arcs\n1 3\n", "more than 20,000,000 nodes"),
        ("a b {}\nb c {'w': }\n", "e.csv, line 2 cannot be read as a dict"),
        (
            '# log\n{"from": 1, "to": 2}\n{"from": 2, "to": 3}',
            "e.csv cannot be read .*JSON.*line 1",
        ),
        (42, "cannot be read from this int"),
    ],
    ids=lambda value: value[-30:] if isinstance(value, str) else "",
)
def test_bad_edges(load, content, message):
    with pytest.raises(InputError, match=message):
        load(content)


@pytest.mark.parametrize(
    ("nodes", "features", "message"),
    [
        (NODES + "a,y\n", None, "n.csv, line 5: 'a' .* also the id on line 2"),
        (NODES + ",y\n", None, "n.csv, line 5: '' in the column 'id' is no id"),
        ("id,split\na,train\nb,tset\n", None, "n.csv, line 3: 'tset'.* is not train"),
        ("id,train_mask,test_mask\na,1,0\nb,1,1\n", None, "line 3: .* a second part"),
        ("id,v\na,1;0.5\nb,2;0.5;3\nc,1;2\n", None, "line 3: .* does not have 2 values"),
        (NODES, np.eye(4), "features has 4 rows, but n.csv has 3 nodes"),
        (None, "0.5,1\n0.2,3\n0.1,1\n", "f.csv has 3 rows and no ids"),
        (NODES, np.full((3, 2), np.inf), "infinite"),
        (NODES, '{"x": [1], "y": [1, 2]}', "f.csv has none of the ids"),
        (NODES, '{"a": [1], "b": "c"}', "must map each id"),
        (NODES, '{"a": [1], "a": [2]}', "the key 'a' twice"),
        (NODES, '{"a": [1], "b": [1, 99999999999]}', "more than 500,000 feature columns"),
        (NODES, "id,feature,value\na,p,1\na,p,2\n", "f.csv, line 3: 'p'.* another value"),
    ],
)
def test_bad_nodes_and_features(load, nodes, features, message):
    with pytest.raises(InputError, match=message):
        load(EDGES, nodes, features)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"lable": "x"}, "no option lable"),
        ({"repeats": "add"}, "one of auto, first"),
        ({"repeats": "mean"}, "Without weights"),
        ({"directed": "no"}, "type bool"),
        ({"label": "topic"}, "no free column 'topic'.*one of 'label'"),
        ({"ignore": "age"}, "no free column 'age'"),
        ({"bins": 2}, "'x' in the column 'label' is not a number"),
        ({"label": "", "bins": 2}, "no use for --bins"),
        ({"negative_weights": "absolute"}, "needs a weight column"),
        ({"separator": ";"}, "no use for --separator"),
        ({"encoding": "klingon"}, "not a known encoding"),
        ({"source": "target", "target": "target"}, "different columns"),
    ],
)
def test_an_option_that_cannot_apply_is_refused(load, options, message):
    with pytest.raises(InputError, match=message):
        load(EDGES, NODES, **options)


def test_a_missing_file_or_a_folder(tmp_path):
    for path in (tmp_path / "absent.csv", tmp_path):
        with pytest.raises(InputError, match=f"{path.name} cannot be opened"):
            read(path)


def test_unclear_roles_carry_their_choices(load):
    with pytest.raises(UnclearRole) as ends:
        load("clerk,shop,item\nann,north,tea\nann,north,tea\n" + "bob,south,rum\n" * 2)
    assert [(role.option, role.choices) for role in ends.value.roles] == [
        (end, ("clerk", "shop", "item")) for end in ("source", "target")
    ]
    with pytest.raises(UnclearRole, match="such as 'a', 'b', 'c'; 'id' starts with 'A'") as key:
        load(EDGES, "id,label\nA,x\nB,y\n")
    assert key.value.roles[0].option == "id"


@pytest.mark.parametrize(
    ("unit", "most"),
    [("bytes", 9), ("bytes when unpacked", 9), ("rows", 1), ("edges", 1), ("nodes", 2)],
)
def test_limits(load, monkeypatch, unit, most):
    monkeypatch.setitem(LIMITS, unit, most)
    with pytest.raises(InputError, match=f"more than {most} {unit}, which is the limit"):
        load(gzip.compress(EDGES.encode()))


def test_a_size_line_past_the_limit_is_refused_before_anything_is_built(load):
    with pytest.raises(InputError, match="more than 20,000,000 nodes"):
        load("%%MatrixMarket matrix coordinate pattern general\n900000000 900000000 1\n1 2\n")


WORDS = {
    "pajek": ["*Vertices 3", "*Arcs", "*Edgeslist", "*Matrix", "*Partition", ":1", '"', "1:", "-"],
    "sif": ["\t", "#", "id"],
    "adjlist": [",", ":", "[", "#", '"'],
    "edgelist": ["{", "}", "{}", "{'weight': 2}", ","],
    "konect": ["% bip x\n", "% sym positive\n", "%"],
    "matrix": [",", "0", "V1"],
}


@pytest.mark.parametrize("format", WORDS)
@settings(max_examples=100)
@given(st.data())
def test_any_text_in_any_format_is_read_or_refused(load, format, data):
    words = st.sampled_from([*WORDS[format], "\n", "\n", "1", "2", "3", "a"])
    content = " ".join([WORDS[format][0], *data.draw(st.lists(words, max_size=20))])
    try:
        graph = load(content, format=format)
    except InputError:
        return
    assert graph.edges.max() < graph.num_nodes


PIECES = [*',,,;\t \n\n\n"#%', "a", "b", "1", "2", "0.5", "NA", "id", "label", "source", "target"]


@pytest.mark.parametrize("part", ["edges", "nodes", "features"])
@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES), max_size=24).map("".join))
def test_any_text_is_read_or_refused(part, content):
    files = {"edges": io.BytesIO(b"a,b\nb,1\n1,2\n"), part: io.BytesIO(content.encode())}
    try:
        graph = read(**files)
    except InputError:
        return
    assert graph.ids.is_unique
    assert graph.edges.max() < graph.num_nodes
    assert graph.x is None or graph.x.shape == (graph.num_nodes, graph.spec.width)
