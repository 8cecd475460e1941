"""The page on a link that is slow, or that is busy with polls."""

import re
import socket
import threading
import time
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit

import pandas as pd
from playwright.sync_api import expect

from tests.browser.driver import download, go_to, press, slow_motion, staged


@contextmanager
def relay(url):
    """Another address of the server, and an event that holds its answers to 40 kB a second."""
    slow = threading.Event()

    def carry(source, target, throttled):
        with suppress(OSError), source, target:
            while data := source.recv(4000 if throttled and slow.is_set() else 1 << 16):
                target.sendall(data)
                time.sleep(len(data) / 40_000 if throttled and slow.is_set() else 0)

    def accept(listener):
        with suppress(OSError):
            while browser := listener.accept()[0]:
                server = socket.socket()
                server.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 16)
                server.connect(("127.0.0.1", urlsplit(url).port))
                for ends in ((browser, server, False), (server, browser, True)):
                    threading.Thread(target=carry, args=ends, daemon=True).start()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=accept, args=(listener,), daemon=True).start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}", slow


def epoch(page):
    return int(re.search(r"epoch (\d+)", page.locator(".st-key-status").inner_text())[1])


def test_train_recovers_from_a_slow_link(page, url):
    with relay(url) as (address, slow):
        page.goto(f"{address}/?model=gcnii&depth=16&epochs=100000&patience=0&panels=linear")
        staged(page)
        slow_motion(page)
        slow.set()
        page.wait_for_timeout(40_000)
        slow.clear()
        page.wait_for_timeout(2000)
        behind = epoch(page)
        staged(page, f"scene.epoch > {behind}", timeout=30)
        press(page, "Stop all")
        expect(page.get_by_text("Stopped. Training")).to_be_visible()
        page.goto("about:blank")


def test_downloads_work_while_a_page_polls(profile, page, url):
    page.goto(f"{url}/?dataset=karate&epochs=7&panels=linear")
    expect(page.get_by_text("Evaluation is transductive")).to_be_visible()
    with profile.new_page() as busy:
        busy.goto(f"{url}/?dataset=karate&epochs=100000&panels=linear")
        slow_motion(busy)
        expect(busy.get_by_text("Training: epoch")).to_be_visible()
        # As on a slower link, polls pass between the making of the file and the request for it.
        page.evaluate("""() => {
            const click = HTMLAnchorElement.prototype.click;
            HTMLAnchorElement.prototype.click = function () { setTimeout(click.bind(this), 2000); };
        }""")
        for name, rows in (("Predictions", 34), ("Measures", 3)):
            assert len(pd.read_csv(download(page, name))) == rows
        press(busy, "Stop all")
        expect(busy.get_by_text("Stopped. Training")).to_be_visible()


HOLD = """
window.WebSocket = class extends WebSocket {
    constructor(...given) {
        super(...given);
        this.addEventListener("message", (event) => {
            if (!window.held) return;
            event.stopImmediatePropagation();
            held.push(() => this.dispatchEvent(new MessageEvent("message", { data: event.data })));
        });
    }
};
window.release = () => { const late = held; held = null; late.forEach((deliver) => deliver()); };
"""
"""While ``held`` is a list, the server's messages wait in it for ``release()``."""


def test_a_late_answer_for_the_page_that_was_left_does_not_undo_back(page, url):
    page.add_init_script(HOLD)
    page.goto(first := f"{url}/layer?dataset=karate&epochs=2")
    expect(page.get_by_role("heading", name="Inside a layer")).to_be_visible()
    go_to(page, "Runs")
    expect(page.get_by_role("heading", name="Kept runs")).to_be_visible()
    page.evaluate("window.held = []")
    page.keyboard.press("r")  # Streamlit's key for a rerun, which the end of a job also causes.
    page.wait_for_function("held.length > 10")
    page.go_back()
    page.evaluate("release()")
    expect(page.get_by_role("heading", name="Inside a layer")).to_be_visible()
    expect(page).to_have_url(first)
    page.go_back()
    assert page.url == "about:blank"
