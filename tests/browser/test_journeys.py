"""Three people's ways through the whole product."""

import re
import shlex
import shutil

import pandas as pd
from playwright.sync_api import expect

from data.transactions import transactions
from gcn_core.cli import main
from tests.browser.driver import (
    CHECKOUT,
    attach,
    chart_file,
    choose,
    download,
    drawn,
    go_to,
    press,
    set_seeds,
    staged,
    upload,
)

CLOUD = "(k => Math.max(...scene.layers[k].points.map(Math.abs)) / 32767)"
"""How far towards the edge a layer's dots reach."""


def accuracy(page):
    outcome = page.get_by_text("At the best epoch").inner_text()
    return float(re.search(r"test ([\d.]+)%", outcome)[1])


def open_offline(page, report):
    page.goto(f"file://{report}")
    page.context.set_offline(True)
    page.reload()
    expect(page.locator(".js-plotly-plot")).to_have_count(7)
    expect(page.locator("figcaption")).to_have_count(7)
    expect(page.get_by_role("heading", name="Forecast")).to_be_visible()


def test_a_student_learns_why_32_layers_fail(page, url):
    page.goto(url)
    expect(page.get_by_text("The graph helped")).to_be_visible()
    healthy = accuracy(page)

    press(page, "Collapsed")
    expect(page.get_by_text("The graph did not help at this depth")).to_be_visible()
    expect(page.get_by_text(re.compile(r"\d+ of 31 hidden layers collapsed"))).to_be_visible()
    collapsed = accuracy(page)
    assert collapsed < healthy - 40
    final = "scene.method === 'UMAP' && !scene.caption.includes('being fitted')"
    marks = staged(page, f"{final} && scene.layers.map(layer => layer.collapsed)", 400)
    assert (len(marks), marks[0], marks[-2]) == (8, False, True)
    first, last = staged(page, f"[{CLOUD}(0), {CLOUD}(6)]")
    assert last < 0.1 < 0.5 < first
    page.get_by_text("UMAP, filled").click()
    staged(page, f"{CLOUD}(6) > 0.5")

    page.get_by_role("link", name="Find out why").click()
    set_seeds(page, 1)
    press(page, "Diagnose")
    expect(page.get_by_text("Failed to train.")).to_be_visible()
    drawn(page, "evidence", "plot.layout.annotations[0].text.includes('deciding gap')")
    drawn(page, "forecast")
    press(page, "Try the remedies")
    expect(page.get_by_role("button", name="Apply: appnp")).to_be_visible()
    press(page.locator(".st-key-job_remedies"), "Stop")
    expect(page.get_by_text("Stopped.")).to_be_visible()
    press(page, "Apply: appnp")
    expect(page.get_by_role("heading", name="32-hop APPNP on cora")).to_be_visible()
    expect(page.get_by_text("The graph helped")).to_be_visible()
    assert accuracy(page) > collapsed + 40
    go_to(page, "Diagnose")
    expect(page.get_by_role("heading", name="Diagnose the 32-hop APPNP")).to_be_visible()
    expect(page.locator(".st-key-verdict")).to_have_count(0)


def test_an_analyst_gets_predictions_and_a_report(page, url, shared, tmp_path):
    folder = shared / "twitch-ptbr"
    users = folder / "PTBR_target.csv"
    page.goto(f"{url}/data?epochs=20&panels=linear")
    upload(page, edges=folder / "PTBR_edges.csv", nodes=users, features=folder / "PTBR.json")
    expect(page.get_by_text("No column is clearly the label")).to_be_visible()
    choose(page, "Label column", "mature")
    expect(page.get_by_text("0.571")).to_be_visible()
    sizes = pd.read_csv(chart_file(page, "classes", "CSV"), index_col="class")["count"]
    assert sizes.to_dict() == pd.read_csv(users)["mature"].value_counts().to_dict()

    press(page, "Train on this graph")
    expect(page.get_by_text("Evaluation is transductive")).to_be_visible()
    predictions = pd.read_csv(download(page, "Predictions"))
    joined = pd.read_csv(users).merge(predictions, left_on="new_id", right_on="id", validate="1:1")
    assert len(joined) == 1912
    assert joined["label"].equals(joined["mature"])
    assert joined["p_True"].between(0, 1).all()

    page.get_by_role("link", name="Build a report").click()
    set_seeds(page, 1)
    press(page, "Diagnose")
    verdict = page.locator(".st-key-verdict strong").inner_text().rstrip(".")
    press(page, "Build the report")
    report = shutil.copy(download(page, "Download the report"), tmp_path / "report.html")
    open_offline(page, report)
    expect(page.get_by_role("heading", name="on PTBR_edges")).to_be_visible()
    expect(page.get_by_text(verdict, exact=True)).to_be_visible()


def test_an_analyst_ranks_accounts_and_scores_next_month(page, url):
    data = CHECKOUT / "data"
    page.goto(f"{url}/data?model=trees&edge_features=all")
    upload(page, edges=data / "payments.csv", nodes=data / "accounts.csv")
    choose(page, "Split by date or group", "opened")
    expect(page.get_by_role("combobox", name="Time column")).to_be_visible()
    press(page, "Train on this graph")
    expect(page.get_by_text("Each part saw only the graph up to its own last date")).to_be_visible()
    page.get_by_role("tab", name="Ranked list").click()
    drawn(page, "truth")
    listed = pd.read_csv(download(page, "This list"))
    labels = pd.read_csv(data / "accounts.csv", index_col="account")["label"]
    assert labels[listed["id"]].isna().tolist() == [True] * 20
    assert listed["reasons"].str.contains("amount").any()

    press(page, "Keep this run")
    expect(page.get_by_text("Kept as")).to_be_visible()
    page.goto(f"{url}/runs")
    page.get_by_test_id("stButton").get_by_text("Open", exact=True).click()
    page.get_by_role("tab", name="Score new files").click()
    attach(page, "new_edges", data / "next_payments.csv")
    attach(page, "new_nodes", data / "next_accounts.csv")
    press(page, "Score these files")
    scored = pd.read_csv(download(page, "All predictions"))
    assert set(scored["id"]) == set(pd.read_csv(data / "next_accounts.csv")["account"])
    assert 0.03 < scored["p_mule"].mean() < 0.3


def test_a_search_is_stopped_and_its_winner_opened(page, url):
    page.goto(f"{url}/?dataset=two-blocks&epochs=5&panels=linear")
    press(page, "Find good settings")
    drawn(page, "families", "plot.data.length >= 11")
    press(page.locator(".st-key-job_search"), "Stop")
    expect(page.get_by_role("button", name="Resume")).to_be_visible()
    sentence = page.get_by_text("for the best model without the graph").inner_text()
    page.reload()
    expect(page.get_by_text(sentence)).to_be_visible()
    assert len(pd.read_csv(download(page, "Predictions"))) == 1000
    press(page, "Open the winner on Train")
    expect(page.get_by_text("The graph helped")).to_be_visible()
    assert f"accuracy is {accuracy(page)}%" in sentence


def test_a_researcher_compares_remedies_and_repeats_the_table(page, url, tmp_path):
    page.goto(f"{url}/depth?dataset=karate&epochs=30&depths=2,8")
    for remedy in ("residual", "layer_norm=pairnorm"):
        choose(page, "Compare gcn", remedy)
        page.keyboard.press("Escape")
        expect(page).to_have_url(re.compile(remedy[:10]))
    set_seeds(page, 2)

    page.goto(page.url)  # A colleague who is sent the address sees the same plan.
    expect(page.get_by_text("14 runs in about")).to_be_visible()
    press(page, "Run the sweep")
    expect(page.get_by_text("Done: 14 runs. Best on validation")).to_be_visible()
    shown = download(page, "Download CSV")
    table = pd.read_csv(shown)
    assert set(table["variant"]) == {"baseline", "gcn", "residual", "layer_norm=pairnorm"}

    drawn(page, "depth_chart", "plot.data.filter(line => line.x.length === 2).length === 7")
    numbers = pd.read_csv(chart_file(page, "depth_chart", "CSV")).dropna(subset="test accuracy")
    means = numbers.set_index(["series", "depth"])["test accuracy"]
    expected = table.groupby(["variant", "depth"])["test"].mean()
    assert abs(means["residual", 8] - expected["residual", 8]) < 1e-6
    assert chart_file(page, "depth_chart", "PNG").read_bytes().startswith(b"\x89PNG")
    assert ">residual<" in chart_file(page, "depth_chart", "SVG").read_text()
    assert "residual & " in download(page, "LaTeX").read_text()

    program, *words = shlex.split(page.locator(".st-key-sweep_command code").inner_text())
    assert (program, words[-2:]) == ("gcn-lab", ["--out", "again.csv"])
    again = tmp_path / "again.csv"
    assert main([*words[:-1], str(again)]) == 0
    assert again.read_text() == shown.read_text()

    press(page, "Train at depth")
    expect(page.get_by_role("heading", name="GCN on karate")).to_be_visible()


def test_one_table_leads_to_a_diagram_a_search_and_tomorrow_s_list(page, url):
    data = CHECKOUT / "data"
    page.goto(f"{url}/data?budget=5")
    upload(page, tables=data / "transactions.csv")
    expect(page.get_by_text("joins nothing, so there is no graph yet")).to_be_visible()
    choose(page, "Join rows that share", "device")
    expect(page.get_by_role("heading", name="In use: transactions")).to_be_visible()
    choose(page, "Join rows that share", "merchant")
    drawn(page, "keys", "plot.data.length === 2")
    page.keyboard.press("Escape")
    choose(page, "Label column", "is_fraud")
    expect(page.get_by_text("dates the rows, but the split is random")).to_be_visible()
    choose(page, "Split by date or group", "time")
    expect(page.get_by_text("dates the rows, but the split is random")).to_have_count(0)
    drawn(page, "keys", "plot.data[0].line.color === '#009E73'")
    page.locator(".st-key-relation_merchant label").first.click()
    drawn(page, "keys", "plot.data[1].line.dash === 'dot'")

    press(page, "Find good settings")
    expect(page.get_by_role("button", name="Search further")).to_be_visible()
    press(page, "Open the winner on Train")
    page.get_by_role("tab", name="Score new files").click()
    attach(page, "new_tables", data / "next_transactions.csv")
    press(page, "Score these files")
    listed = pd.read_csv(download(page, "This list"))
    truth = transactions(3000, 30).set_index("transaction_id")["is_fraud"]
    assert {*listed["id"]} <= {*pd.read_csv(data / "next_transactions.csv")["transaction_id"]}
    assert truth[listed["id"][:5]].sum() >= 2
