"""Related tables, tables in pieces, labels on edges and dates, two kinds, and molecules."""

import numpy as np
import pandas as pd
import pytest

import gcn_core
from gcn_core import InputError
from gcn_core.loading.summary import summarise

RNG = np.random.default_rng(0)
CUSTOMERS = pd.DataFrame(
    {"customer_id": range(1, 41), "age": RNG.integers(18, 80, 40), "churn": ["yes", "no"] * 20}
)
PRODUCTS = pd.DataFrame({"id": range(1, 9), "price": RNG.random(8).round(2)})
ORDERS = pd.DataFrame(
    {
        "order_id": range(1, 121),
        "customer_id": np.arange(120) % 40 + 1,
        "amount": RNG.random(120).round(2),
        "date": pd.date_range("2024-01-01", periods=120).astype(str),
    }
)
LINES = pd.DataFrame({"order_id": np.arange(240) // 2 + 1, "product_id": np.arange(240) % 8 + 1})
SHOP = {"customers": CUSTOMERS, "orders": ORDERS, "products": PRODUCTS, "lines": LINES}
RING = pd.DataFrame(
    {"source": [f"n{k}" for k in range(24)], "target": [f"n{(k + 1) % 24}" for k in range(24)]}
)
NODES = pd.DataFrame({"id": RING["source"], "x": RNG.random(24), "label": ["a", "b"] * 12})


def kinds(graph):
    return summarise(graph)["kinds"]


def keys(graph):
    return {key.name: (key.source, key.target) for key in graph.schema.keys}


def said(graph):
    return " ".join(graph.report.warnings)


def saved(folder, **tables):
    for name, table in tables.items():
        (path := folder / f"{name}.csv").parent.mkdir(exist_ok=True)
        table.to_csv(path, index=False)
    return [folder / f"{name}.csv" for name in tables]


def test_rows_are_nodes_and_keys_are_relations(tmp_path):
    graph = gcn_core.read(tables=SHOP, label="churn")
    assert kinds(graph) == {"customers": 40, "orders": 120, "products": 8}
    assert keys(graph) == {"customer_id": ("orders", "customers"), "lines": ("orders", "products")}
    assert list(graph.ids[[2, 42, 162]]) == ["3", "orders/3", "products/3"]
    assert {"age", "orders.amount", "products.price"} <= {*graph.spec.columns}
    assert graph.report.warnings == ()
    saved(tmp_path, **SHOP)
    with pd.ExcelWriter(book := tmp_path.parent / f"{tmp_path.name}.xlsx") as writer:
        for name, table in SHOP.items():
            table.to_excel(writer, sheet_name=name, index=False)
    for given in (tmp_path, book, sorted(tmp_path.iterdir())):
        other = gcn_core.read(tables=given, label="customers.churn")
        assert (kinds(other), keys(other)) == (kinds(graph), keys(graph))


def test_the_label_may_be_in_any_table_and_a_table_of_labels_adds_to_its_kind():
    assert gcn_core.read(tables=SHOP, label="amount").kinds[0] == ("orders", 120, 120)
    apart = {"customers": CUSTOMERS.drop(columns="churn"), "labels": CUSTOMERS.iloc[:30, [0, 2]]}
    graph = gcn_core.read(tables=SHOP | apart, label="churn")
    assert (graph.kinds[0].size, (graph.y >= 0).sum(), len(graph.kinds)) == (40, 30, 3)


def test_small_numbers_are_no_key_by_chance_and_a_key_can_be_corrected():
    orders = ORDERS.rename(columns={"customer_id": "who"}).assign(items=np.arange(120) % 5 + 1)
    with pytest.raises(InputError, match=r"customers joins nothing.*--keys"):
        gcn_core.read(tables=SHOP | {"orders": orders}, label="churn")
    graph = gcn_core.read(tables=SHOP | {"orders": orders}, label="churn", keys="who=customers")
    assert keys(graph).keys() == {"who", "lines"}
    graph = gcn_core.read(tables=SHOP, label="churn", keys="lines.product_id=")
    assert "products joins nothing" in said(graph)


def test_a_key_is_found_by_its_values_and_may_name_its_own_table():
    staff = pd.DataFrame({"id": range(1, 31), "manager_id": [None, *np.arange(29) // 5 + 1]})
    staff = staff.assign(office=["LHR", "JFK", "CDG"] * 10, label=["a", "b"] * 15)
    cities = pd.DataFrame({"code": ["LHR", "JFK", "CDG"], "size": [9, 8, 2]})
    graph = gcn_core.read(tables={"staff": staff, "cities": cities})
    assert keys(graph) == {"manager_id": ("staff", "staff"), "office": ("staff", "cities")}


def test_orphans_are_counted_and_named():
    graph = gcn_core.read(tables=SHOP | {"customers": CUSTOMERS[:38]}, label="churn")
    assert "orders.customer_id, 6 of 120 rows" in said(graph)
    assert "2 orphans, such as '39', '40'" in said(graph)


def test_a_label_in_two_tables_is_refused():
    with pytest.raises(InputError, match=r"--label to one of 'customers.age', 'products.age'"):
        gcn_core.read(tables=SHOP | {"products": PRODUCTS.assign(age=1)}, label="age")


FILMS = pd.DataFrame(
    {
        "actor_1": [f"p{k % 12}" for k in range(60)],
        "actor_2": [f"p{k % 15}" for k in range(60)],
        "words": [f"w{k % 10}|w{k % 7}" for k in range(60)],
        "country": ["US"] * 50 + ["UK"] * 10,
        "label": ["a", "b"] * 30,
    }
)


@pytest.mark.parametrize("form", ["{}|{}", "{}; {}", "['{}', '{}']"])
def test_one_table_is_joined_by_patterns_and_entries_of_lists(form):
    words = [form.format(*cell.split("|")) for cell in FILMS["words"]]
    graph = gcn_core.read(tables=FILMS.assign(words=words), link_by="actor_*,words")
    assert kinds(graph) == {"tables": 60, "actor": 15, "words": 10}
    assert graph.relations == ("actor_*", "words")
    assert sorted(graph.ids[graph.matrix[[13]].indices]) == [
        "actor/p1",
        "actor/p13",
        "words/w3",
        "words/w6",
    ]


def test_one_table_offers_its_columns_and_warns_of_a_value_that_most_rows_share():
    with pytest.raises(InputError, match="--link-by to some of 'actor_1', 'actor_2', 'words'"):
        gcn_core.read(tables=FILMS)
    graph = gcn_core.read(tables=FILMS, link_by="country")
    assert "In 'country', 'US' joins 50 of the 60 rows" in said(graph)
    assert "--missing" in said(graph)
    assert (
        graph.num_edges - gcn_core.read(tables=FILMS, link_by="country", missing="US").num_edges
        == 50
    )
    with pytest.raises(InputError, match="is the label"):
        gcn_core.read(tables=FILMS, link_by="label", label="label")


def test_labelled_edges_are_cases_and_are_split_by_their_time():
    payments = RING.assign(fraud=[0, 1] * 12, date=ORDERS["date"][:24])
    graph = gcn_core.read(payments, NODES.drop(columns="label"), label="fraud")
    assert kinds(graph) == {"edges": 24, "nodes": 24}
    assert graph.split[:24].tolist() == sorted(graph.split[:24]) != [0] * 24
    assert gcn_core.read(payments, label="fraud", time="").split is None
    assert gcn_core.read(tables=SHOP, label="amount").split is None


def test_a_rated_user_and_item_of_one_number_are_two_nodes():
    ratings = pd.DataFrame({"userId": np.arange(60) % 12, "movieId": np.arange(60) % 5})
    graph = gcn_core.read(ratings.assign(rating=np.arange(60) % 4), label="rating")
    assert kinds(graph) == {"edges": 60, "user": 12, "movie": 5}


def test_each_date_of_a_label_is_a_case():
    labels = pd.concat(NODES[["id", "label"]].assign(date=f"2024-0{m}-01") for m in (1, 2, 3))
    graph = gcn_core.read(RING, labels.reset_index(drop=True))
    assert kinds(graph) == {"nodes": 72, "node": 24}
    assert graph.split[:72].tolist() == [0] * 24 + [1] * 24 + [2] * 24


@pytest.mark.parametrize(
    ("other", "options", "nodes"),
    [
        ("product_id", {}, 48),
        ("branch_id", {}, 48),
        ("friend_id", {}, 40),
        ("product_id", {"kinds": ""}, 40),
        ("seen", {"kinds": "customer,shop"}, 48),
    ],
)
def test_two_kinds_of_end_keep_their_own_numbers(other, options, nodes):
    edges = pd.DataFrame({"customer_id": np.arange(80) // 2 + 1, other: np.arange(80) % 8 + 1})
    graph = gcn_core.read(edges, CUSTOMERS, label="churn", **options)
    assert (graph.num_nodes, (graph.y >= 0).sum(), graph.num_cases) == (nodes, 40, 40)


def test_a_node_table_of_one_side_gets_no_warning_about_spelling():
    edges = pd.DataFrame(
        {"source": np.arange(200) % 40 + 1, "target": [f"d{k % 70}" for k in range(200)]}
    )
    graph = gcn_core.read(edges, CUSTOMERS, label="churn")
    assert (graph.num_cases, graph.num_nodes, graph.report.warnings) == (40, 110, ())


def test_pieces_are_stacked(tmp_path):
    clean = gcn_core.read(RING, NODES).fingerprint
    first, second = saved(tmp_path, jan=RING[:10], feb=RING[10:][["target", "source"]])
    assert (
        gcn_core.read([first, second], [NODES[:5], NODES[5:].reset_index(drop=True)]).fingerprint
        == clean
    )
    (spark := tmp_path / "spark").mkdir()
    parts = {
        "edges/part-00000-a1": RING[:10],
        "edges/part-00001-a1": RING[10:],
        "nodes": NODES.round(20),
    }
    saved(spark, **parts)
    (spark / "edges" / "_SUCCESS").touch()
    graph = gcn_core.read(graph=spark)
    assert (graph.num_edges, graph.classes, graph.report.warnings[1:]) == (24, ("a", "b"), ())


def test_an_error_names_the_piece(tmp_path):
    files = saved(tmp_path, jan=RING[:10].assign(weight=1), feb=RING[10:].assign(weight="x"))
    with pytest.raises(InputError, match=r"feb.csv, line 2"):
        gcn_core.read(files)


def test_edge_files_with_other_columns_are_other_relations(tmp_path):
    calls = RING[:9].set_axis(["from", "to"], axis=1).assign(minutes=3)
    assert gcn_core.read(saved(tmp_path, mails=RING, calls=calls)).relations == ("calls", "mails")
    buys = LINES[:80].rename(columns={"order_id": "customer_id"})
    knows = pd.DataFrame({"customer_id": range(1, 40), "friend_id": range(2, 41)})
    graph = gcn_core.read(saved(tmp_path, buys=buys, knows=knows), CUSTOMERS, label="churn")
    assert keys(graph) == {"buys": ("nodes", "product"), "knows": ("nodes", "nodes")}


@pytest.mark.parametrize("as_ids", [False, True])
def test_files_named_after_the_parts_give_the_split(tmp_path, as_ids):
    table = NODES[["id"]] if as_ids else NODES
    parts = {"train": table[:12], "valid": table[12:17], "test": table[17:]}
    saved(tmp_path, edges=RING, **parts, **({"nodes": NODES} if as_ids else {}))
    graph = gcn_core.read(graph=tmp_path)
    assert (graph.split.tolist(), graph.spec.columns) == ([0] * 12 + [1] * 5 + [2] * 7, ["x"])


def test_a_test_table_without_labels_is_predicted_and_does_not_judge(tmp_path):
    files = saved(tmp_path, train=FILMS[:50], test=FILMS[50:].drop(columns="label"))
    graph = gcn_core.read(tables=files, link_by="words")
    assert (graph.split, graph.num_cases, (graph.y >= 0).sum()) == (None, 60, 50)


MOLECULES = pd.DataFrame(
    {
        "name": ["methane", "ethanol", "broken", "benzene", "hexane ring", "toluene", "pyridine"],
        "smiles": ["C", "CCO ", "C1CC(", "c1ccccc1", "C1CCCCC1", "Cc1ccccc1", "c1ccncc1"],
        "y": [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7],
    }
)


def test_molecules_are_graphs_and_a_bad_string_is_named():
    graph = gcn_core.read(tables=MOLECULES, smiles="smiles", split_by="scaffold")
    assert np.bincount(graph.graph_of).tolist() == [1, 3, 6, 6, 7, 6]
    assert "row 3: 'C1CC('" in said(graph)
    assert "1 of 7" in said(graph)
    parts = dict(zip(graph.graph_ids[graph.graph_of], graph.split, strict=True))
    assert (parts["benzene"], len({*parts.values()})) == (parts["toluene"], 3)
    weights = graph.descriptors.select(["amw"]).toarray().ravel()
    np.testing.assert_allclose(weights[:3], [16.04, 46.07, 78.11], atol=0.01)
