import os
import secrets
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import nbformat
from playwright.sync_api import expect

from tests.browser.driver import press, staged

# It trains on until the test has seen a live frame.
CODE = """
import pathlib, time, gcn_core
from gcn_core.plots import watch

follow = watch._Screen.follow
def held(screen, run):
    follow(screen, run)
    while len(run.epochs) == 3 and not pathlib.Path("seen").exists():
        time.sleep(0.05)
watch._Screen.follow = held

gcn_core.watch(gcn_core.load("karate"), depth=4, epochs=30, umap=False)
"""


@contextmanager
def jupyter(folder):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port, token = free.getsockname()[1], secrets.token_hex()
    flags = [f"--port={port}", "--ip=127.0.0.1", f"--IdentityProvider.token={token}"]
    homes = {f"JUPYTER_{kind}_DIR": str(folder / kind) for kind in ("CONFIG", "DATA", "RUNTIME")}
    server = subprocess.Popen(
        [sys.executable, "-m", "notebook", "--no-browser", "--allow-root", *flags],
        cwd=folder,
        env=os.environ | homes,
    )
    try:
        while server.poll() is None:
            with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                break
            time.sleep(0.1)
        yield f"http://127.0.0.1:{port}/notebooks/watch.ipynb?token={token}"
    finally:
        server.terminate()
        server.wait(60)


def test_watch_draws_in_jupyter(browser, tmp_path):
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(CODE)])
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    nbformat.write(notebook, tmp_path / "watch.ipynb")
    with jupyter(tmp_path) as url, browser.new_page() as page:
        page.set_default_timeout(75_000)
        page.goto(url)
        page.locator(".jp-Notebook-ExecutionIndicator[data-status=idle]").wait_for(state="attached")
        page.wait_for_timeout(3000)  # The widgets' manager first asks the kernel for its state.
        page.locator(".jp-CodeCell .cm-content").press("Control+Enter")
        staged(page, "scene.epoch <= 2 && scene.layers.length === 5", 60)
        expect(page.locator(".gcn-status").first).to_contain_text("Training.")
        (tmp_path / "seen").touch()
        expect(page.get_by_text("4-layer GCN on karate")).to_be_visible()
        expect(page.locator(".gcn-status").first).not_to_contain_text("Training.")
        inked = (
            "view.cloud.pen.getImageData(0, 0, view.cloud.side, view.cloud.side).data.some(Boolean)"
        )
        staged(page, inked)
        press(page.locator(".gcn-stage"), "Play")
        staged(page, "stage.moment === 1 && stage.frames > 5")
        expect(page.locator(".jp-RenderedPlotly")).to_be_visible()
        page.screenshot(path=tmp_path / "notebook.png", full_page=True)
