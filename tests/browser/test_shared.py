import signal
import time

import psutil
from playwright.sync_api import expect

import gcn_core
from gcn_core.dashboard.hosting.visitor import COOKIE
from gcn_core.experiments.sweep.grid import estimate, plan
from gcn_core.trials.rivals import baseline_config
from gcn_core.trials.store import Store
from tests.browser.driver import SHARED, go_to, launch, press, serve, upload

# A sweep stays under way after three runs, however fast the machine is.
# Once armed, the server is killed with a run's file written but not yet in its place.
DIES_WHILE_SAVING = """
import os, signal, sys, time
from gcn_core.cli import main
from gcn_core.trials.store import Store

put = Store.put

def put_three(store, *cell):
    while len(list(store.folder.glob("*.npz"))) >= 3:
        time.sleep(1)
    put(store, *cell)

def fsync(file):
    if os.fstat(file).st_size > 2000 and os.path.exists(os.environ["ARMED"]):
        os.kill(os.getpid(), signal.SIGKILL)

os.fsync, Store.put = fsync, put_three
main(["app", *sys.argv[1:]])
"""


def until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def lives(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_a_visitor_gets_their_own_data_back_and_nobody_else_does(browser, page, sample, tmp_path):
    with serve(tmp_path, SHARED) as url, browser.new_context() as elsewhere:
        page.goto(f"{url}/data?dataset=karate&epochs=5&panels=linear")
        expect(page.get_by_text("no other visitor sees them")).to_be_visible()
        upload(page, **sample)
        expect(page.get_by_role("heading", name="In use: sample_edges")).to_be_visible()
        go_to(page, "Train")
        press(page, "Keep this run")
        expect(page.get_by_text("It is listed on the Runs page")).to_be_visible()
        go_to(page, "Depth")
        press(page, "Run the sweep")
        expect(page.get_by_text("Done: 24 runs")).to_be_visible()

        page.reload()
        expect(page.get_by_role("heading", name="suits sample_edges")).to_be_visible()
        expect(page.get_by_text("Done: 24 runs")).to_be_visible()
        (token,) = (c["value"] for c in page.context.cookies() if c["name"] == COOKIE)
        assert token not in page.url
        link = page.url
        go_to(page, "Runs")
        expect(page.get_by_text("sample_edges-gcn-2").first).to_be_attached()

        other = elsewhere.new_page()
        other.goto(link.replace("/depth", "/data"))
        expect(other.get_by_role("heading", name="In use: cora")).to_be_visible()
        go_to(other, "Runs")
        expect(other.get_by_text("No run is kept yet")).to_be_visible()
        page.goto("about:blank")
    (mine,) = {path.parents[1] for path in tmp_path.glob("**/*.npz")}
    assert mine.parent.name == "visitors"
    assert mine.name not in token


def test_a_server_killed_during_a_save_and_a_sweep_loses_nothing(browser, tmp_path):
    armed, cells, runs = tmp_path / "armed", tmp_path / "cells", tmp_path / "runs"
    dying = launch(tmp_path, ("-c", DIES_WHILE_SAVING), ARMED=str(armed))
    with dying as (server, url), browser.new_context() as context:
        train, depth = context.new_page(), context.new_page()
        train.goto(f"{url}/?dataset=karate&epochs=20&panels=linear")
        depth.goto(f"{url}/depth?dataset=karate&epochs=300")
        expect(train.get_by_role("button", name="Keep this run")).to_be_visible()
        press(train, "Keep this run")
        until(lambda: any(runs.glob("*.gcnrun")))
        train.goto(f"{url}/?dataset=karate&epochs=21&panels=linear")
        expect(train.get_by_role("button", name="Keep this run")).to_be_visible()
        press(depth, "Run the sweep")
        until(lambda: len(list(cells.glob("*.npz"))) >= 2)
        children = psutil.Process(server.pid).children(recursive=True)
        armed.touch()
        press(train, "Keep this run")
        assert server.wait(30) == -signal.SIGKILL

    assert children
    until(lambda: not any(map(lives, children)), seconds=10)
    assert any(runs.glob(".saving-*"))
    (kept,) = runs.glob("*.gcnrun")
    assert gcn_core.open_run(kept).config.epochs == 20
    finished = len(list(cells.glob("*.npz")))
    assert 2 <= finished <= 3
    config = gcn_core.Config(epochs=300)
    asked = plan(baseline_config(config), {"gcn": config}, seeds=3)
    assert estimate(gcn_core.load("karate"), asked, Store(cells)).reused == finished
