"""How quickly the dashboard answers, in headless Chromium on the same machine as the server."""

import re
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil
from playwright.sync_api import Page, sync_playwright

import gcn_core
from benchmarks.cores import cores_used
from benchmarks.harness import at_least, under
from benchmarks.large import write_graph
from benchmarks.page import Row, publish
from tests.browser.driver import CHROMIUM, go_to, press, serve, staged, step_slider, upload

LATEST_FRAME = 1.0
FEWEST_FRAMES = 30
MOST_AT_REST = 0.02
_FINAL = "scene.method === 'UMAP' && scene.epoch"


def settle(page: Page) -> None:
    """Wait until the run has ended and its last UMAP is drawn."""
    page.get_by_text("Evaluation is transductive").wait_for()
    best = page.get_by_text("At the best epoch").inner_text().split("epoch, ")[1].split()[0]
    staged(page, f"{_FINAL} === {best}", 400)
    time.sleep(3)


def first_picture(page: Page, home: Path) -> float:
    """Seconds from launch to a drawn stage, with numba's cache empty so that UMAP compiles."""
    start = time.perf_counter()
    with serve(home, NUMBA_CACHE_DIR=str(home / "numba")) as url:
        page.goto(url)
        staged(page)
        seconds = time.perf_counter() - start
        page.get_by_text("PCA stands in while UMAP starts").wait_for()
        page.goto("about:blank")
    return seconds


def first_frame(page: Page, url: str, seed: int) -> float:
    """Seconds from a key press that moves depth from 7 to 8 until the stage shows eight layers.

    The seed must be new to the server, which would otherwise show a run that it has kept.
    """
    page.goto(f"{url}/?depth=7&seed={seed}")
    settle(page)
    start = time.perf_counter()
    step_slider(page, "depth", 1)
    staged(page, "scene.lastLayer === 8")
    seconds = time.perf_counter() - start
    settle(page)
    return seconds


def frames_a_second(page: Page) -> float:
    """Play from the input to the output, and count what was drawn."""
    press(page, "Play")
    start, before = staged(page, "stage.playing?.start && [performance.now(), stage.frames]")
    end, after = staged(page, "!stage.playing && [performance.now(), stage.frames]")
    return 1000 * (after - before) / (end - start)


def play(count: int) -> None:
    """3,000 nodes, which is the most that the stage draws; alone, and beside a pinned run."""
    with _tab() as (page, folder), serve(folder) as url:
        flags = write_graph(Path(folder), 5000)
        page.goto(f"{url}/data?depth=8")
        upload(page, edges=flags[1], nodes=flags[3])
        press(page, "Train on this graph")
        settle(page)
        assert staged(page, "scene.ids.length") == 3000
        single = statistics.median(frames_a_second(page) for _ in range(count))
        press(page, "Pin")
        staged(page, "stage.views.length === 2")
        beside = statistics.median(frames_a_second(page) for _ in range(count))
        page.goto("about:blank")
    at_least(FEWEST_FRAMES, single, "the number of frames a second")
    rows = [("Alone", f"{single:.0f}"), ("Beside a pinned run", f"{beside:.0f}")]
    publish("play", [("Play, 3,000 nodes", "Frames a second"), *rows])


def watched(page: Page) -> float:
    """Seconds that the page reports for one more run of the same model."""
    press(page, "Train again")
    time.sleep(1)
    settle(page)
    return float(page.get_by_text("Done in").inner_text().split()[2])


def alone(epochs: int) -> float:
    start = time.perf_counter()
    gcn_core.train(gcn_core.load("cora"), depth=8, epochs=epochs)
    return time.perf_counter() - start


def server_process() -> psutil.Process:
    return next(child for child in psutil.Process().children() if "streamlit" in child.cmdline())


def at_rest(page: Page, state: str) -> Row:
    """What a page that has nothing to do costs, over more than one of its slowest heartbeats."""
    page.get_by_text("Running: nothing").wait_for()
    time.sleep(5)
    with cores_used(server_process()) as cores:
        time.sleep(35)
    used = sum(share for who, share in cores.items() if who != "test driver")
    under(MOST_AT_REST, used, f"the share of a core that {state.lower()} uses")
    server = cores["server"] + cores["UMAP worker"]
    return (
        f"{state}, as a share of one core",
        f"Server {server:.1%}, Chromium {cores['browsers']:.1%}",
    )


@contextmanager
def _tab() -> Iterator[tuple[Page, str]]:
    """A browser tab, and a folder for the server."""
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        page = browser.new_page(viewport={"width": 1280, "height": 800})
        page.set_default_timeout(300_000)
        yield page, folder


def _until(page: Page, action: Callable[[], object], text: str | re.Pattern[str]) -> float:
    start = time.perf_counter()
    action()
    page.locator(".st-key-status").get_by_text(text).wait_for()
    return time.perf_counter() - start


def million(count: int) -> None:
    """The Train page while it samples a million nodes, opened by path."""
    with _tab() as (page, folder), serve(folder) as url:
        flags = write_graph(Path(folder), 1_000_000)
        page.goto(f"{url}/data?fanout=10&epochs=10")
        page.get_by_text("More files and options").click()
        page.get_by_text("Open by path").click()
        for part, path in (("edges", flags[1]), ("nodes", flags[3])):
            page.locator(f".st-key-path_{part} input").fill(path)
            page.keyboard.press("Enter")
        press(page, "Load these files")
        page.get_by_text("In use: edges").wait_for()
        shown = _until(page, lambda: go_to(page, "Train"), "Training: epoch")
        moving = shown + _until(page, lambda: None, re.compile(r"[1-9]\d*% of the next"))
        times = []
        for _ in range(count):
            time.sleep(3)
            paused = _until(page, lambda: press(page, "Pause"), "Paused")
            _until(page, lambda: press(page, "Resume"), re.compile("^Training:"))
            times.append((paused, _until(page, lambda: press(page, "Stop"), "Stopped")))
            _until(page, lambda: press(page, "Start again"), re.compile("^Training:"))
        press(page, "Stop")
        page.goto("about:blank")
    pause, stop = map(statistics.median, zip(*times, strict=True))
    rows = [
        ("A million nodes", "Time"),
        ("From opening the page to the progress bar", f"{shown:.1f} s"),
        ("To 1% of the first epoch", f"{moving:.1f} s"),
        ("Pause, and Stop", f"{pause:.2f} s and {stop:.2f} s"),
    ]
    publish("large-page", rows)


def cora(count: int) -> None:
    publish("page", _on_cora(range(count)))


def _on_cora(rounds: range) -> Iterator[Row]:
    yield "Cora", "Cost"
    alone(1)
    with _tab() as (page, folder):
        launch = first_picture(page, Path(folder))
        yield "Launch to the first picture, with nothing compiled", f"{launch:.1f} s"
        with serve(folder) as url:
            frame = statistics.median(first_frame(page, url, seed + 1) for seed in rounds)
            under(LATEST_FRAME, frame, "the time to the first frame in seconds")
            yield "A slider move to the first frame", f"{frame:.2f} s"
            yield at_rest(page, "An idle page")
            for epochs in (200, 1000):
                page.goto(f"{url}/?depth=8&epochs={epochs}")
                settle(page)
                pairs = [(watched(page), alone(epochs)) for _ in rounds]
                shown, plain = map(statistics.median, zip(*pairs, strict=True))
                held = server_process().memory_info().rss / 1e6
                print(f"The server holds {held:.0f} MB.", file=sys.stderr)
                yield f"{epochs:,} epochs, watched and alone", f"{shown:.2f} s and {plain:.2f} s"
            page.goto(f"{url}/?depth=8&epochs=100000")
            staged(page, "scene.epoch > 0")
            press(page, "Stop all")
            epoch = page.get_by_text("Stopped. Training: epoch").inner_text().split()[3]
            staged(page, f"{_FINAL} === {epoch}")
            yield at_rest(page, "A stopped page")
            page.goto("about:blank")
