"""Start the dashboard and work it as a person would. The benchmarks use this too."""

import os
import re
import shutil
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager, suppress
from pathlib import Path

from playwright.sync_api import TimeoutError as PlaywrightTimeout
from playwright.sync_api import expect

CHECKOUT = Path(__file__).parents[2]
CHROMIUM = shutil.which("chromium-headless-shell") or shutil.which("chromium")
"""The shell renders alike, and spends no time on a window's own parts."""
STREAMLIT = ("-m", "streamlit", "run", "app.py")
SHARED = ("-m", "gcn_core", "app", "--shared")


@contextmanager
def launch(home, command=STREAMLIT, cwd=CHECKOUT, **environment):
    """A fresh server's process and address."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    server = subprocess.Popen(
        [sys.executable, *command, f"--server.port={port}", "--server.headless=true"],
        cwd=cwd,
        env=os.environ | {"GCN_LAB_HOME": str(home)} | environment,
    )
    url = f"http://127.0.0.1:{port}"
    try:
        while server.poll() is None:
            with suppress(OSError), urllib.request.urlopen(f"{url}/_stcore/health"):
                break
            time.sleep(0.1)
        yield server, url
    finally:
        server.kill()
        server.wait()


@contextmanager
def serve(*arguments, **options):
    """A fresh server's address. It must exit cleanly, even in the middle of training."""
    with launch(*arguments, **options) as (server, url):
        yield url
        server.terminate()
        assert server.wait(60) == 0


def drawn(page, key, condition="true", timeout=120):
    """Wait until the chart ``key`` is drawn and ``condition``, JavaScript about ``plot``, holds."""
    found = page.wait_for_function(
        f"""() => {{
            const plot = document.querySelector('.st-key-{key} .live-chart');
            return plot?._fullLayout && !plot.drawing && ({condition});
        }}""",
        polling=100,
        timeout=1000 * timeout,
    )
    return found.json_value()


def staged(page, condition="true", timeout=120):
    """``drawn``, for the stage: JavaScript about ``stage``, its last ``view`` and ``scene``."""
    found = page.wait_for_function(
        f"""() => {{
            const stage = document.querySelector('.gcn-stage')?.stage;
            const view = stage?.views.at(-1), scene = view?.scene;
            return view?.cloud && ({condition});
        }}""",
        polling=100,
        timeout=1000 * timeout,
    )
    return found.json_value()


def step_slider(page, key, presses):
    slider = page.locator(f".st-key-{key}").get_by_role("slider")
    for _ in range(abs(presses)):
        slider.press("ArrowRight" if presses > 0 else "ArrowLeft")


def press(page, name):
    page.get_by_role("button", name=name).first.click()


def go_to(page, name):
    page.get_by_test_id("stTopNavLink").get_by_text(name, exact=True).click()


def more_settings(page):
    page.get_by_text("More settings").click()


def slow_motion(page):
    """An endless training then gives as many frames, for a fraction of the work."""
    page.get_by_text("Slow motion").click()


def choose(page, label, option):
    box = page.get_by_role("combobox", name=label).first
    for _ in range(4):  # A list closes when the page scrolls or shifts under it.
        box.click()
        box.fill(option)  # A long list holds only the options that are in view.
        with suppress(PlaywrightTimeout):
            return box.page.get_by_role("option", name=option, exact=True).click(timeout=10_000)
    raise AssertionError(f"{label} does not offer {option}.")


def set_seeds(page, count):
    """Return once the server has the number, which it then puts in the address."""
    box = page.get_by_role("spinbutton", name="Seeds")
    box.fill(str(count))
    box.press("Enter")
    expect(page).to_have_url(re.compile(f"seeds={count}"))


def attach(page, key, path):
    box = page.locator(f".st-key-{key}")
    with page.expect_response(lambda reply: reply.request.method == "PUT"):
        box.locator("input[type=file]").set_input_files(path)
    expect(box.get_by_test_id("stFileChipIconSpinner")).to_have_count(0)


def upload(page, **files):
    if "features" in files:
        page.get_by_text("More files and options").click()
    for name, path in files.items():
        attach(page, f"file_{name}", path)
    press(page, "Load these files")


def download(page, name, within=None):
    with page.expect_download() as started:
        press(within or page, name)
    return started.value.path()


def chart_file(page, key, kind):
    drawn(page, key)
    return download(page, kind, page.locator(f".st-key-{key}"))
