"""A graph that is probably the wrong one gets a warning, and its advice gives the right one."""

import io

import networkx as nx
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest

from gcn_core.loading.limits import LIMITS
from gcn_core.system.errors import InputError
from gcn_core.values.arrays import dense

CLUB = list(nx.karate_club_graph().edges)
RING = pd.DataFrame({"source": np.arange(400), "target": (np.arange(400) + 1) % 400})
NODES = "id,label\n" + "".join(f"{node},{node % 2}\n" for node in range(34))


def lines(form, header=""):
    return header + "".join(form(a, b, j) + "\n" for j, (a, b) in enumerate(CLUB))


def said(graph, words):
    return sum(words in warning for warning in graph.report.warnings)


@pytest.mark.parametrize(
    ("edges", "nodes", "words", "remedy"),
    [
        (
            lines(lambda a, b, j: f"{a} {a} {b}"),
            None,
            "100% of the rows",
            {"source": "column_2", "target": "column_3"},
        ),
        (
            lines(lambda a, b, j: f"{'xy'[j % 2]},{'yz'[j % 2]},{a},{b}", "src,dst,p,q\n"),
            None,
            "meet in 2 ids",
            {"source": "p", "target": "q"},
        ),
        (
            lines(lambda a, b, j: f"{j // 2},{j},{a},{b}", "start,end,who,friend\n"),
            None,
            "no row ends before it starts",
            {"source": "who", "target": "friend"},
        ),
        (
            lines(lambda a, b, j: f"{a} {j / 7 + 0.01:.2f} {b}"),
            None,
            "a time or an amount",
            {"source": "column_1", "target": "column_3"},
        ),
        (lines(lambda a, b, j: f"{a + 1},{b + 1}"), NODES, "off by one", {"id_shift": 1}),
        (lines(lambda a, b, j: f"{a} {b}", "34 78\n"), None, "line 1", {"edge_header": True}),
        (lines(lambda a, b, j: f"{a} {b} 1", "34 34 78\n"), None, "line 1", {"edge_header": True}),
        (
            lines(lambda a, b, j: f"v{a},v{b}\nv{a},None", "from,to\n"),
            None,
            "'None' is read as a node",
            {"missing": "None"},
        ),
    ],
)
def test_the_remedy_gives_the_right_graph(load, edges, nodes, words, remedy):
    doubtful, mended = load(edges, nodes), load(edges, nodes, **remedy)
    assert said(doubtful, words) == 1
    assert all(said(doubtful, "--" + option.replace("_", "-")) for option in remedy)
    assert (mended.num_nodes, mended.num_edges, said(mended, words)) == (34, 78, 0)


def test_a_placeholder_among_the_items(load):
    assert said(load("user,item\nann,tea\nbob,NULL\n"), "'NULL' is read as a node") == 1


def test_two_sides_that_each_count_from_one(load):
    pairs = np.random.default_rng(0).integers(1, (40, 15), (300, 2))
    assert said(load(pairs), "--task recommend") == 1


def test_lines_of_equally_many_neighbours(load):
    content = "".join(f"{a} {(a + 1) % 20} {(a + 3) % 20} {(a + 7) % 20}\n" for a in range(20))
    assert said(load(content), "--format adjlist") == 1
    assert load(content, format="adjlist").num_edges == 60


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    "make",
    [
        lambda seed: nx.barabasi_albert_graph(60, 2, seed),
        lambda seed: nx.gnp_random_graph(40, 0.1, seed, directed=True),
        lambda seed: nx.watts_strogatz_graph(50, 4, 0.2, seed),
        lambda seed: nx.random_labeled_tree(40, seed=seed),
    ],
)
def test_an_ordinary_graph_gets_no_warning(load, make, seed):
    content = "\n".join(nx.generate_edgelist(make(seed), data=False))
    assert load(content).report.warnings == ()
    assert load(content, pd.DataFrame({"id": range(60)})).report.warnings == ()


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("no,account,counter_account,start,end", lambda a, b, j: f"{j},{a},{b},{j // 9},{j // 4}"),
        ("from,to,caller,callee", lambda a, b, j: f"{1990 + j % 9},{2001 + j % 5},{a},{b}"),
        ("boss,hours,worker,floor,cost,desk", lambda a, b, j: f"v{a},{j % 7},v{b},{j % 5},1,{j}"),
        ("gene1,gene2,kind1,kind2", lambda a, b, j: f"g{a},g{b},{'pqr'[a % 3]},{'pqr'[b % 3]}"),
        ("start,end,caller,callee", lambda a, b, j: f"{j + 1},{(j + 9) * (j != 5)},{a},{b}"),
        ("start,end,src,dst", lambda a, b, j: f"{j},{j + 3},{a},{b}"),
        ("start,end,from_user,to_user", lambda a, b, j: f"{j // 2},{j},{a},{b}"),
        ("start,end,who,friend", lambda a, b, j: f"{10**9 + j},{10**9 + 99 + j},{a},{b}"),
        ("start,end,x1,x2", lambda a, b, j: f"{b},{a},{j % 3},{j % 4}"),
        ("", lambda a, b, j: f"{1400000000 + j},{a},{b}"),
    ],
)
def test_the_values_show_which_columns_are_the_ends(load, header, row):
    graph = load(lines(row, header + "\n"))
    assert (graph.num_nodes, graph.num_edges, graph.report.warnings) == (34, 78, ())
    unused = sum(change.count for change in graph.report.changes if "left unused" in change.what)
    assert unused == row(0, 0, 0).count(",") - 1


@pytest.mark.parametrize("first", [0, 1])
def test_a_table_without_ids_is_joined_by_row_order(load, first):
    edges = lines(lambda a, b, j: f"{a + first} {b + first}")
    labels = "".join(f"{node // 12}\n" for node in range(34))
    graph = load(edges, labels)
    assert (graph.y.tolist(), graph.ids[0]) == ([node // 12 for node in range(34)], str(first))
    assert (said(graph, "--id row-order"), said(load(edges, labels, id="row-order"), "--id")) == (
        1,
        0,
    )
    with pytest.raises(InputError, match="has 3 rows, but the edges name"):
        load(edges, "0\n1\n0\n", id="row-order")


def test_constant_features(load):
    nodes = pd.DataFrame({"id": range(400), "one": 1, "seven": 7.0})
    assert said(load(RING, nodes, label=""), "same features ('one', 'seven')") == 1
    nodes.loc[1, "seven"] = 8
    assert load(RING, nodes, label="").report.warnings == ()


def test_a_column_that_marks_part_of_one_class_is_a_leak(load):
    # The classes follow a seeded shuffle, which a check that shuffles its rows could repeat.
    y = np.argsort(np.random.default_rng(0).permutation(400)) < 80
    rng = np.random.default_rng(1)
    step = np.where(y & (rng.random(400) < 0.5), rng.integers(100, size=400), -1)
    nodes = pd.DataFrame({"label": y, "step": step, "flag": rng.random(400) < 0.2 + 0.3 * y})
    leaks = [w for w in load(RING, nodes).report.warnings if "gives the label away" in w]
    assert [warning.split("'")[1] for warning in leaks] == ["step"]


def test_homophily_is_not_called_low_where_one_class_has_nearly_all_nodes(load):
    for rare in (1, 20):
        graph = load(RING, pd.DataFrame({"label": np.arange(400) % (400 // rare) == 0}))
        assert (said(graph, "Homophily is low"), said(graph, "100%")) == (0, 0)
        assert said(graph, "rarer classes keep together no more") == (rare > 1)


@pytest.mark.parametrize("as_matrix", [False, True])
def test_a_large_offset_does_not_cost_a_feature_its_signal(load, as_matrix):
    signal = np.random.default_rng(0).normal(size=(400, 1))
    table = pd.DataFrame(1e9 + signal, columns=["v"]).rename_axis("id").to_csv()
    graph = load(RING, features=1e9 + signal) if as_matrix else load(RING, table)
    x = dense(graph.spec.standardise(graph.x))
    assert x == pytest.approx((signal - signal.mean()) / signal.std(), abs=1e-4)


def test_too_many_columns_are_refused_before_they_are_parsed(load, monkeypatch):
    monkeypatch.setitem(LIMITS, "columns", 99)
    monkeypatch.setattr("pyarrow.csv.read_csv", None)
    with pytest.raises(InputError, match="more than 99 columns"):
        load(("1," * 99 + "1\n") * 4)


def test_a_short_wide_table_is_read_like_a_tall_one(load):
    cells = {"code": ["007", "008"], "gap": ["", "2.5"], "word": ["p", "p"], "yes": ["yes", "no"]}
    wide = pd.DataFrame({"id": ["a", "b"]} | {f"f{j}": [j, -1.5] for j in range(150)} | cells)
    graph = load("from,to\na,b\n", wide.to_csv(index=False), label="")
    assert [column.name for column in graph.spec.categories] == ["code"]
    assert dense(graph.x)[:, 149:152].tolist() == [[149, 2.5, 1], [-1.5, 2.5, 0]]


@pytest.mark.parametrize("nested", [False, True])
def test_a_parquet_dictionary_counts_at_its_unpacked_size(load, monkeypatch, nested):
    monkeypatch.setitem(LIMITS, "bytes when unpacked", 1_000_000)
    column = pa.array([["x" * 1000] if nested else "x" * 1000] * 2000)
    pyarrow.parquet.write_table(pa.table({"from": column, "to": range(2000)}), file := io.BytesIO())
    assert file.tell() < 50_000
    with pytest.raises(InputError, match="bytes when unpacked"):
        load(file)
