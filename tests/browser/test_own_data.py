import gzip
import os
import threading
import time
from pathlib import Path

import pandas as pd
from playwright.sync_api import expect
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

import gcn_core
from tests.browser.driver import (
    chart_file,
    choose,
    download,
    drawn,
    go_to,
    press,
    serve,
    staged,
    upload,
)


def test_an_upload_trains_keeps_its_text_and_survives_a_bad_file(page, url, sample, tmp_path):
    def hostile(name):
        text = Path(sample[name]).read_text()
        return text.replace("c001", "=1+1").replace("family", "<b>**x**</b>").encode()

    (edges := tmp_path / "*my*_:smile:.csv.gz").write_bytes(gzip.compress(hostile("edges")))
    (nodes := tmp_path / "nodes.csv").write_bytes(hostile("nodes"))
    (bad := tmp_path / "bad.csv").write_text("source,target\na,b\nc,d,e,f\ng,h\n")
    page.goto(f"{url}/?dataset=karate&epochs=50")
    page.get_by_text("Upload your own").click()
    upload(page, edges=edges, nodes=nodes)
    page.get_by_role("link", name="how it was read").click()
    expect(page.get_by_text("245 edge rows were read")).to_be_visible()
    upload(page, edges=bad)
    expect(page.get_by_role("alert")).to_contain_text("bad.csv, line 3")

    press(page, "Train on this graph")
    expect(page.get_by_text("The graph helped")).to_be_visible()
    heading = page.get_by_role("heading", name="2-layer GCN on").inner_text()
    assert "*my*_:smile:" in heading.replace("\u2060", "")
    expect(page.locator(".gcn-stage .legend")).to_contain_text("<b>**x**</b>")
    assert pd.read_csv(download(page, "Predictions"))["id"][0] == "'=1+1"
    page.get_by_role("tab", name="Panels to save").click()
    dots = pd.read_csv(chart_file(page, "panels", "CSV"))
    assert dots.loc[dots["id"] == "'=1+1", "layer"].tolist() == ["input", "layer 1", "output"]
    assert "<b>**x**</b>" in set(dots["class"])
    choose(page, "Format", "xlsx")
    expect(page.get_by_text("puts an apostrophe")).to_have_count(0)
    assert pd.read_excel(download(page, "Predictions"), engine="calamine")["id"][0] == "=1+1"


def test_kept_runs_outlive_the_server(page, tmp_path):
    with serve(tmp_path) as url:
        page.goto(f"{url}/?dataset=karate&depth=3&panels=linear")
        press(page, "Keep this run")
        expect(page.get_by_text("It is listed on the Runs page")).to_be_visible()
        outcome = page.get_by_text("At the best epoch").inner_text().split(" s. ")[1]
        page.goto(f"{url}/?epochs=100000")  # The server must also stop cleanly while it trains.
        expect(page.get_by_text("Training: epoch")).to_be_visible()
        page.goto("about:blank")

    other = gcn_core.train(gcn_core.load("karate"), model="sage", epochs=5)
    other.trace.save(tmp_path / "mine.npz")
    with serve(tmp_path) as url:
        page.goto(f"{url}/runs")
        page.locator("button[kind=primary]", has_text="Open").click()
        expect(page.get_by_role("heading", name="3-layer GCN on karate")).to_be_visible()
        expect(page.get_by_text(outcome)).to_be_visible()

        other.save(tmp_path / "runs" / "other.gcnrun")
        (tmp_path / "runs" / "cut.gcnrun").write_bytes(b"PK")
        (kept,) = (tmp_path / "runs").glob("karate*.gcnrun")
        os.utime(kept, (time.time() + 1,) * 2)  # The newest run is listed and chosen first.
        go_to(page, "Runs")
        expect(page.get_by_role("alert")).to_contain_text("cut.gcnrun is damaged")
        names = drawn(page, "pair_loss", "plot.data.map(line => line.name)")
        assert names == ["A: 3-layer GCN", "B: 2-layer GraphSAGE"]
        staged(page, "stage.views.map(one => one.scene.layers.length).join() === '4,3'")
        choose(page, "Run", "other")
        page.get_by_role("button", name="Delete “other”").dblclick(delay=150)
        expect(page.get_by_text("This needs two runs")).to_be_visible()
        assert {path.name for path in (tmp_path / "runs").glob("*.gcnrun")} == {
            "cut.gcnrun",
            kept.name,
        }
        press(page, "Undo: bring back “other”")
        staged(page, "stage.views.length === 2")

        page.locator("input[type=file]").set_input_files(tmp_path / "mine.npz")
        expect(page.locator(".gcn-stage canvas").first).to_be_visible()
        expect(page.locator(".gcn-stage")).to_have_count(2)
        drawn(page, "similarity")
        page.goto("about:blank")


def test_polls_that_arrive_late_do_not_undo_an_upload_or_a_change_of_page(page, url, sample):
    page.goto(f"{url}/data?epochs=2")
    expect(page.get_by_text("In use: cora")).to_be_visible()
    page.evaluate("""() => {
        const send = WebSocket.prototype.send;
        WebSocket.prototype.send = function (message) {
            setTimeout(send.bind(this, message.slice()), 2100);  // Longer than between two polls.
        };
    }""")
    upload(page, edges=sample["edges"])
    expect(page.get_by_text("In use: sample_edges")).to_be_visible()
    press(page, "Train on this graph")
    expect(page.get_by_role("heading", name="2-layer GCN on")).to_contain_text("sample_edges")


def test_a_click_before_the_page_has_settled_keeps_the_upload(page, url, sample):
    """Until it hears that a rerun has ended, the browser reports the widgets of the one before."""
    uploaded = threading.Event()

    def relay(browser):
        server = browser.connect_to_server()

        def down(message):
            if b"In use" in message and b"sample" in message:
                uploaded.set()
            if not (
                uploaded.is_set() and ForwardMsg.FromString(message).HasField("script_finished")
            ):
                browser.send(message)

        def up(message):  # No poll gets in before the click.
            if not (uploaded.is_set() and BackMsg.FromString(message).rerun_script.fragment_id):
                server.send(message)

        server.on_message(down)
        browser.on_message(up)

    page.route_web_socket("**/stream", relay)
    page.goto(f"{url}/data?epochs=2")
    upload(page, edges=sample["edges"])
    expect(page.get_by_text("In use: sample_edges")).to_be_visible()
    page.wait_for_timeout(2000)
    press(page, "Train on this graph")
    heading = page.get_by_role("heading", name="2-layer GCN on")
    assert heading.inner_text() == "2-layer GCN on sample_edges"
