"""The app without a browser."""

import io
import os
import sys
import threading
from types import SimpleNamespace

import pytest
import streamlit as st
from streamlit.components.v2 import manifest_scanner
from streamlit.runtime.pages_manager import PagesManager
from streamlit.testing.v1 import AppTest

from gcn_core.dashboard.hosting import server
from gcn_core.dashboard.runtime import jobs
from gcn_core.dashboard.runtime.upload import Upload
from gcn_core.loading.limits import LIMITS
from gcn_core.measures import umap_client
from gcn_core.system.places import APP_FOLDER


class Tab:
    """One browser tab. Each step waits for the work that it starts."""

    def __init__(self, page="train", wait=True, **address):
        self.app = AppTest.from_file(str(APP_FOLDER / "app.py"), default_timeout=60)
        self.app.query_params.update({name: str(value) for name, value in address.items()})
        self.page = page
        self.app.switch_page(f"pages/{page}.py")
        self.settle() if wait else self.app.run()

    def __getattr__(self, name):
        return getattr(self.app, name)

    @property
    def session(self):
        return self.app.session_state["session"]

    @property
    def text(self):
        kinds = (
            "header",
            "subheader",
            "markdown",
            "caption",
            "success",
            "info",
            "warning",
            "error",
        )
        shown = " ".join(element.value for kind in kinds for element in self.app.get(kind))
        return shown.replace("\\", "").replace("\u2060", "")

    @property
    def buttons(self):
        found = [*self.app.button, *self.app.get("download_button")]
        return [button.label.replace("\\", "") for button in found]

    @property
    def graphs(self):
        return next(box for box in self.app.selectbox if box.label == "Graph")

    def settle(self):
        """Rerun until the work is done. A job's crash counts as a traceback."""
        for _ in range(20):
            before = self._state()
            self.app.run()
            assert not self.app.exception
            assert "unexpectedly" not in self.text
            if "destination" in self.app.session_state:  # A browser would follow the link.
                return self.go(self.app.session_state["destination"])
            for job in jobs.alive():
                job.wait(60)
            if self._state() == before and self.app.header:
                return self
        pytest.fail("The page does not come to rest.")

    def _state(self):
        slots = self.session.jobs._slots if "session" in self.app.session_state else {}
        return [(job.number, job.running) for _, job in slots.values()]

    def go(self, page):
        self.page = page
        self.app.switch_page(f"pages/{page}.py")
        return self.settle()

    def press(self, label):
        next(b for b in self.app.button if b.label.replace("\\", "").startswith(label)).click()
        return self.settle()

    def set(self, kind, key, value):
        getattr(self.app, kind)(key=key).set_value(value)
        return self.settle()

    def upload(self, **texts):
        files = {part: io.BytesIO(text.encode()) for part, text in texts.items()}
        self.session.read(Upload(files))
        return self.settle()

    def reloaded(self):
        return Tab(self.page, **self.session.address())


@pytest.fixture
def own_process(monkeypatch):
    """Spare the app its UMAP process, and undo what a server sets for its whole process."""
    failed = SimpleNamespace(failed=True, ready=threading.Event())
    monkeypatch.setattr(umap_client, "_shared", failed)
    monkeypatch.setattr(server, "_share_the_cores", lambda: None)
    monkeypatch.setattr(os, "environ", os.environ.copy())
    monkeypatch.setattr(sys, "argv", sys.argv)
    # AppTest takes every run for a fresh server's first, whose rerun through app.py loses a click.
    monkeypatch.setattr(PagesManager, "is_pages_directory_enabled", False)
    # Each tab would look through all installed packages for components, and the app needs none.
    monkeypatch.setattr(manifest_scanner, "scan_component_manifests", list)
    for unit, most in LIMITS.items():
        monkeypatch.setitem(LIMITS, unit, most)
    yield
    for job in jobs.alive():
        job.cancel()
    st.cache_resource.clear()
