import pandas as pd
from playwright.sync_api import expect

import gcn_core
from tests.browser.driver import choose, download, drawn, go_to, press, upload


def edge_table(graph, rows, *names):
    return pd.DataFrame({name: graph.ids[end] for name, end in zip(names, rows, strict=False)})


def train_on(page, url, tmp_path, task=None, **tables):
    for name, table in tables.items():
        table.to_csv(tmp_path / f"{name}.csv", index=False)
    page.goto(f"{url}/data?epochs=10")
    if task:
        page.get_by_text("More files and options").click()
        choose(page, "What for?", task)
    upload(page, **{name: tmp_path / f"{name}.csv" for name in tables})
    expect(page.get_by_text("edge rows were read")).to_be_visible()
    press(page, "Train on this graph")


def test_recommendation(page, url, tmp_path):
    shop = gcn_core.load("shop")
    log = edge_table(shop, shop.edges, "user_id", "item_id").assign(timestamp=shop.times)
    train_on(page, url, tmp_path, edges=log)
    expect(page.get_by_text("for matrix factorisation")).to_be_visible()
    page.get_by_role("tab", name="Look up").click()
    page.get_by_role("textbox", name="User").fill("nobody")
    page.keyboard.press("Enter")
    expect(page.get_by_text("There is no such id")).to_be_visible()
    lists = pd.read_csv(download(page, "Predictions"))
    assert set(lists["user"]) == set(log["user_id"])
    assert set(lists["item"]) <= set(log["item_id"])
    go_to(page, "Diagnose")
    expect(page.get_by_text("not for links, facts or items")).to_be_visible()


def test_link_prediction(page, url, sample, tmp_path):
    edges = pd.read_csv(sample["edges"])
    train_on(page, url, tmp_path, "Predict links", edges=edges)
    expect(page.get_by_text("links were removed")).to_be_visible()
    missing = pd.read_csv(download(page, "Predictions"))
    assert missing["score"].is_monotonic_decreasing
    assert missing.merge(edges).empty
    page.get_by_role("tab", name="Links").click()
    page.locator(".st-key-pairs input[type=file]").set_input_files(sample["edges"])
    assert len(pd.read_csv(download(page, "These answers")).merge(edges)) == len(edges)


def test_graph_classification(page, url, sample, tmp_path):
    rings = gcn_core.load("rings")
    nodes = pd.DataFrame({"id": rings.ids, "graph_id": rings.graph_ids[rings.graph_of]})
    nodes = nodes.assign(label=pd.Index(rings.classes)[rings.y], colour=rings.x.argmax(1))[:600]
    edges = edge_table(rings, rings.edges[:, rings.edges[1] < 600], "source", "target")
    train_on(page, url, tmp_path, edges=edges, nodes=nodes)
    expect(page.get_by_text("Over 10 folds")).to_be_visible()
    expect(page.get_by_text("UMAP of whole graphs")).to_be_visible(timeout=400_000)
    predictions = pd.read_csv(download(page, "Predictions"), dtype=str)
    assert sorted(predictions["id"]) == sorted(set(nodes["graph_id"]))

    go_to(page, "Data")
    choose(page, "Graph", "karate")
    expect(page.get_by_role("heading", name="In use: karate")).to_be_visible()
    choose(page, "Graph", "edges (yours)")
    expect(page.get_by_role("heading", name="In use: edges")).to_be_visible()
    upload(page, edges=sample["edges"], nodes=sample["nodes"])
    expect(page.get_by_role("heading", name="In use: sample_edges")).to_be_visible()
    page.get_by_text("How to read the files").click()
    choose(page.locator(".st-key-read_task"), "What for?", "Label whole graphs")
    expect(page.get_by_role("alert").first).to_contain_text("“Graph id column”")


def test_typed_edges(page, url, tmp_path):
    typed = gcn_core.load("typed")
    edges = edge_table(typed, typed.triples, "source", "target")
    edges["relation"] = pd.Index(typed.relations)[typed.triples[2]]
    nodes = pd.DataFrame({"id": typed.ids, "label": pd.Index(typed.classes)[typed.y]})
    train_on(page, url, tmp_path, edges=edges, nodes=nodes)
    drawn(page, "curves")
    choose(page, "Model", "R-GCN")
    expect(page.get_by_text("A GCN that ignores the types")).to_be_visible()
    predictions = pd.read_csv(download(page, "Predictions"), dtype=str)
    assert len(predictions.merge(nodes, on="id")) == 600
    press(page, "Make the final model")
    assert len(pd.read_csv(download(page, "Final predictions"))) == 600
