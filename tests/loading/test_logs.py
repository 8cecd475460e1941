"""Interaction logs: two id spaces, times, attributes and test files."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gcn_core.loading.read import read
from gcn_core.loading.summary import summarise
from gcn_core.system.errors import InputError
from gcn_core.values.arrays import dense

DAY, T = 86_400, 1_705_104_000  # 13 January 2024
ROWS = [(1, 2, 5, T + DAY), (2, 1, 3, T + 2 * DAY), (1, 1, 4, T + 3 * DAY), (1, 2, 1, T)]
LOG = pd.DataFrame(ROWS, columns=["userId", "movieId", "rating", "timestamp"])
SHOP = "customer,product\nann,tea\nann,rum\nbob,tea\n"


def dated(format):
    days = pd.to_datetime(LOG.timestamp, unit="s")
    return LOG.drop(columns="timestamp").assign(bought=days.dt.strftime(format)).to_csv(index=False)


FORMS = {
    "header": (LOG.to_csv(index=False), None),
    "reordered": (LOG.iloc[:, ::-1].to_csv(), None),
    "frame of dates": (LOG.assign(timestamp=pd.to_datetime(LOG.timestamp, unit="s")), None),
    "finer units": (LOG.assign(timestamp=LOG.timestamp * [1000, 1000, 10**9, 1]), None),
    "json lines": (LOG.to_json(orient="records", lines=True), None),
    "typed header": (LOG.add_suffix(":token").to_csv(index=False, sep="\t"), None),
    "iso": (dated("%Y-%m-%dT%H:%M:%SZ"), None),
    "day first": (dated("%d.%m.%Y"), None),
    "month first": (dated("%m/%d/%y %I:%M %p"), None),
    "month by name": (dated("%d %b %Y"), None),
    "no header": (LOG.to_csv(index=False, header=False, sep="\t"), "recommend"),
    "double colons": (LOG.to_csv(index=False, header=False).replace(",", "::"), "recommend"),
    "compact dates": (dated("%Y%m%d").split("\n", 1)[1], "recommend"),
    "other names": (LOG.set_axis(["who", "what", "stars", "ts"], axis=1), "recommend"),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_log_however_it_is_saved(load, form):
    graph = load(FORMS[form][0], task=FORMS[form][1])
    assert (graph.task, graph.users, list(graph.ids)) == ("recommend", 2, ["1", "2", "1", "2"])
    assert graph.edges.T.tolist() == [[0, 2], [0, 3], [1, 2]]
    assert graph.times.tolist() == [T + 3 * DAY, T, T + 2 * DAY]
    assert (graph.weights, graph.report.warnings) == (None, ())


def test_a_code_above_numbers_is_no_header(load):
    graph = load("AX,000100039X,5.0\nBQ,0001000391,4.0\nCZ,0001000392,3.0\n", task="recommend")
    assert (graph.users, graph.num_edges) == (3, 3)


def test_one_line_a_user(load, ties):
    graph = load("0 1 2\n1 2\n2 0 1 2 \n", task="recommend", test_edges="0 0\n1 0 1\n2\n")
    assert " ".join(ties(graph)) == "0-0 0-1 0-2 1-0 1-1 1-2 2-0 2-1 2-2"
    assert np.flatnonzero(graph.held_out).tolist() == [0, 3, 4]


def test_amounts_are_neither_weights_nor_times_unless_named(load, ties):
    log = "user,item,weight,watch_time,release_date\n" + "a,x,3,60,1999-03-31\n" * 3
    assert (load(log).weights, load(log).times) == (None, None)
    graph = load(log, weight="weight", time="watch_time")
    assert (ties(graph), graph.times.tolist()) == ({"a-x": 9}, [60])


def test_the_order_of_day_and_month_is_never_guessed(load):
    log = "user,item,date\na,x,01/01/2024\nb,x,01/02/2024\n"
    with pytest.raises(InputError, match=r"line 3: '01/02/2024' .*--day-first"):
        load(log)
    assert np.ptp(load(log, day_first=True).times) == 31 * DAY
    assert np.ptp(load(log, day_first=False).times) == DAY


@pytest.mark.parametrize(
    ("edges", "nodes", "options", "task"),
    [
        (SHOP, None, {}, "recommend"),
        (SHOP, None, {"task": "link"}, "link"),
        (SHOP, "id,label\nann,p\nbob,q\ntea,p\nrum,q\n", {}, "node"),
        ("user,item\nann,bob\nbob,cy\n", None, {}, "node"),
        ("user_a,user_b\n1,2\n", None, {}, "node"),
        ("from,to,user,item\n1,2,a,b\n", None, {}, "node"),
        ("from,to\n1,2\n", None, {"test_edges": "2,3\n"}, "link"),
    ],
)
def test_the_task_is_guessed(load, edges, nodes, options, task):
    assert summarise(load(edges, nodes, **options))["task"] == task


def test_attributes_are_kept_apart_by_side(load):
    graph = load(
        LOG,
        "id,age,zone\n2,30,n\n1,50,s\n",
        items="movieId,age,genres\n1,7,Drama|War\n2,9,War\n3,2,Drama|War\n",
    )
    assert (graph.users, list(graph.ids)) == (2, ["1", "2", "1", "2", "3"])
    assert graph.attributes.names == ("user_age", "item_age", "genres_Drama", "genres_War")
    assert np.nan_to_num(dense(graph.attributes.numbers), nan=-1).T.tolist() == [
        [50, 30, -1, -1, -1],
        [-1, -1, 7, 9, 2],
        [0, 0, 1, 0, 1],
        [0, 0, 1, 1, 1],
    ]
    assert graph.attributes.text["zone"].tolist() == ["s", "n", "", "", ""]


def test_a_number_of_the_smaller_side_is_still_standardised(load):
    log = pd.DataFrame({"user": np.arange(40) % 2, "item": np.arange(40)})
    (age,) = load(log, pd.DataFrame({"user": [1, 0], "age": [20, 40]})).spec.numbers
    assert (age.kind, age.mean) == ("number", 30)


@pytest.mark.parametrize(
    ("log", "nodes", "values"),
    [
        (LOG, "movie_id,v\n1,p\n2,q\n", ["", "", "p", "q"]),
        (LOG, "user,v\n1,p\n2,q\n", ["p", "q", "", ""]),
        (SHOP, "id,v\ntea,p\nrum,q\n", ["", "", "q", "p"]),
        (SHOP, "id,v\ntea,p\nann,q\n", ["q", "", "", "p"]),
    ],
)
def test_one_table_finds_its_side(load, log, nodes, values):
    assert load(log, nodes).attributes.text.sum(axis=1).tolist() == values


@pytest.mark.parametrize(
    ("keep", "ids"),
    [
        ("all", "ann bob gin rum tea"),
        ("listed", "ann bob gin tea"),
        ("linked", "ann bob rum tea"),
        ("both", "ann bob tea"),
    ],
)
def test_items_that_only_one_file_names(load, keep, ids):
    assert " ".join(load(SHOP, items="sku,v\ntea,1\ngin,2\n", keep_nodes=keep).ids) == ids


@pytest.mark.parametrize(
    ("edges", "options", "message"),
    [
        (LOG, {"nodes": "id,v\n1,p\n2,q\n"}, "unclear whether it describes the users"),
        (SHOP, {"items": "name,v\ngin,1\n"}, "i.csv: it is unclear .*Spell the ids alike"),
        (SHOP, {"items": "a,b,c\n1,tea,rum\n2,rum,tea\n"}, "i.csv: it is unclear .*--item-id"),
        ("user,artist,track\na,b,c\n", {}, "which columns hold the user and the item"),
        ("user\na\nb\n", {"task": "recommend"}, "needs a user and an item"),
        (SHOP, {"task": "recommend", "label": "x"}, "Recommendation has no use for --label"),
        (SHOP, {"task": "node", "test_edges": SHOP}, "no use for --test-edges"),
        (SHOP, {"test_edges": SHOP}, "nothing is left to test on"),
        (SHOP, {"test_edges": "user\nann\nbob\n"}, "t.csv has .* the ends"),
        (np.eye(3), {"task": "recommend"}, "needs a table with a column of users"),
        ("user,item,time\na,x,2024-01-05\nb,x,10:30\n", {}, "line 3: '10:30' .* not a time"),
        ("user,item,time\na,x,1700000000\nb,x,\n", {}, "line 3: '' .* not a time"),
        ("user,item,date\na,x,13/01/2024\nb,x,01/13/2024\n", {}, "in another order"),
        ("user,item,date\na,x,13/01/2024\n", {"day_first": False}, "line 2: .* not a time"),
    ],
)
def test_what_does_not_suit_is_named(load, edges, options, message):
    with pytest.raises(InputError, match=message):
        load(edges, **options)


def test_a_test_file_may_have_other_columns(load):
    graph = load(LOG, test_edges="movie_id,user_id,label\n2,2,1\n3,1,0\n")
    assert graph.edges[:, graph.held_out].T.tolist() == [[0, 4], [1, 3]]
    assert (graph.times[graph.held_out] == T + 3 * DAY).all()
    assert graph.report.arguments["test_edges"] == "t.csv"
    assert "t.csv, line 3: '0'" in graph.report.warnings[0]


PAIRS = st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5)), min_size=1, max_size=15)


@pytest.mark.parametrize("task", ["recommend", "link"])
@given(PAIRS, PAIRS)
def test_held_out_pairs_are_those_of_the_test_file_alone(task, train, test):
    test, pair = [*test, (9, 8)], tuple if task == "recommend" else frozenset
    graph = read(train, test_edges=test, task=task)
    found = [pair(int(graph.ids[end]) for end in edge) for edge in graph.edges.T]
    known = set(map(pair, train))
    assert dict(zip(found, graph.held_out, strict=True)) == {
        pair(row): pair(row) not in known for row in train + test
    }
    lost = sum(c.count for c in graph.report.changes if c.what.startswith("Edge rows"))
    assert summarise(graph)["edge_rows"] == len(train + test) == graph.num_edges + lost


@pytest.mark.parametrize("labels", ["p,p,p", "0.5,1.7,2.1", "p,q,p"])
def test_link_prediction_neither_needs_a_label_nor_reads_it_as_a_feature(load, labels):
    nodes = pd.DataFrame({"id": list("abc"), "label": labels.split(",")})
    graph = load("from,to\na,b\nb,c\n", nodes, task="link")
    assert (graph.report.warnings, graph.refusal, graph.x) == ((), "", None)
