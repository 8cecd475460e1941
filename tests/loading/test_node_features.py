"""Features in every layout, and cells of every kind."""

import io

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp

from gcn_core.loading import bundled
from gcn_core.system.errors import InputError
from gcn_core.values.arrays import dense
from gcn_core.values.features import FeatureSpec

EDGES = "from,to\n2,1\n1,0\n"
X = np.array([[0, 1, 0, 1], [1, 0, 0, 0], [1, 1, 1, 0]])


def saved(save, array):
    buffer = io.BytesIO()
    save(buffer, array)
    return buffer.getvalue()


LAYOUTS = {
    "wide": "id,p,q,r,s\n0,0,1,0,1\n1,1,0,0,0\n2,1,1,1,0\n",
    "wide without a header": "0 0 1 0 1\n1 1 0 0 0\n2 1 1 1 0\n",
    "joined values": "id\tv\n0\t0,1,0,1\n1\t1,0,0,0\n2\t1,1,1,0\n",
    "joined indices": 'id,v\n0,"[1, 3]"\n1,[0]\n2,"[0, 1, 2]"\n',
    "triples": "node_id,feature_id,value\n2,0,1\n0,1,1\n0,3,1\n1,0,1\n2,1,1\n2,2,1\n2,2,1\n",
    "pairs of names": "node,word\n2,a\n0,b\n0,d\n1,a\n2,b\n2,c\n",
    "json indices": '{"2": [0, 1, 2, 2], "0": [3, 1], "1": [0]}',
    "json values": '{"0": [0, 1, 0, 1], "1": [1, 0, 0, 0], "2": [1, 1, 1, 0]}',
    "text matrix": saved(np.savetxt, X),
    "npy": saved(np.save, X),
    "npz": saved(sp.save_npz, sp.csc_array(X)),
    "array": X,
    "scipy": sp.coo_matrix(X),
    "dataframe": pd.DataFrame(X),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(load, layout):
    graph = load(EDGES, features=LAYOUTS[layout])
    assert list(graph.ids) == ["0", "1", "2"]
    assert dense(graph.x).tolist() == X.tolist()


def test_a_matrix_follows_the_node_table_and_lists_follow_their_ids(load):
    nodes = "id,label\n2,a\n0,b\n1,a\n"
    assert dense(load(EDGES, nodes, X).x).tolist() == X.tolist()
    assert dense(load(EDGES, nodes, LAYOUTS["json indices"]).x).tolist() == X[[2, 0, 1]].tolist()


@pytest.mark.parametrize(
    ("cells", "separator", "values"),
    [
        (["1,234.5", "−2", "(3)"], "\t", [1234.5, -2, -3]),
        (["1.234,5", "2.000", "0,25"], ";", [1234.5, 2000, 0.25]),
        (["1\u00a0234,5", "2", "3 €"], ";", [1234.5, 2, 3]),
        (['"1,500"', "2", "1e1"], ",", [1500, 2, 10]),
        (["Yes", "no", "TRUE"], ",", [1, 0, 1]),
        (["2", "NA", "4"], ",", [2, 3, 4]),
    ],
)
def test_numbers_as_people_spell_them(load, cells, separator, values):
    rows = "".join(f"{node}{separator}{cell}\n" for node, cell in enumerate(cells))
    graph = load(EDGES, f"id{separator}v\n{rows}", label="")
    assert dense(graph.x).ravel().tolist() == values


def test_columns_are_handled_by_kind(load):
    n = np.arange(40)
    nodes = pd.DataFrame(
        {
            "id": n,
            "account_id": n + 10**15,
            "bio": [f"I am number {i}" for i in n],
            "planet": "Earth",
            "empty": None,
            "age": [*map(str, n[:-1]), "about 9"],
            "zip": np.resize(["01234", "99999"], 40),
            "team_id": n % 3,
        }
    )
    graph = load(pd.DataFrame({"from": n, "to": n[::-1]}), nodes.to_csv(index=False), label="")
    assert [column.name for column in graph.spec.numbers] == ["age"]
    assert {c.name: c.categories for c in graph.spec.categories} == {
        "zip": ("01234", "99999"),
        "team_id": ("0", "1", "2"),
    }
    left_out = {name for c in graph.report.changes if "left out" in c.what for name in c.examples}
    assert left_out == {"account_id", "bio", "planet", "empty"}
    assert "n.csv, line 41: 'about 9'" in graph.report.warnings[0]


def test_a_saved_spec_refuses_a_wider_matrix(load):
    spec = load(EDGES, features=X, ignore="feature_3").spec
    assert spec.encode(load(EDGES, features=X).attributes).shape == (3, 3)
    with pytest.raises(InputError, match=r"are 4 wider .* no feature_4"):
        spec.encode(load(EDGES, features=np.c_[X, X]).attributes)


@pytest.mark.parametrize("unit", [1, 0.013])
def test_common_words_are_as_sparse_as_the_rest_but_an_age_is_not(load, unit):
    rng, n = np.random.default_rng(0), np.arange(200)
    words = pd.DataFrame(rng.poisson(3 / np.arange(1, 101), (200, 100)) * unit).add_prefix("w")
    nodes = words.assign(id=n, age=rng.integers(18, 80, 200))
    spec = load(pd.DataFrame({"from": n, "to": n[::-1]}), nodes, label="").spec
    assert [column.name for column in spec.numbers if column.kind == "number"] == ["age"]


def test_pubmed_as_a_table_is_all_sparse():
    assert {c.kind for c in FeatureSpec.fit(bundled.load("pubmed").attributes).numbers} == {
        "sparse"
    }
