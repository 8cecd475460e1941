"""Reruns that meet on a busy server. Streamlit's real runtime runs a small script for one tab."""

import asyncio
import threading
import time

import pytest
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.runtime import Runtime, RuntimeConfig
from streamlit.runtime.memory_media_file_storage import MemoryMediaFileStorage
from streamlit.runtime.memory_uploaded_file_manager import MemoryUploadedFileManager
from streamlit.runtime.state.session_state import SessionState

from gcn_core.dashboard.runtime import patches

SCRIPT = """
import streamlit as st

def moved():
    st.session_state["heard"] = st.session_state["heard"] or st.session_state["depth"]

st.session_state.setdefault("heard", 0)
st.number_input("Depth", key="depth", value=2, on_change=moved)
st.fragment(lambda: st.text("polled"), run_every=1)()
st.text(f"heard {st.session_state['heard']}")
"""


class Browser:
    client_context = None

    def __init__(self, runtime):
        self.runtime, self.deltas = runtime, []
        self.session = runtime.connect_session(self, {})

    def write_forward_msg(self, message):
        if message.HasField("delta"):
            self.deltas.append(message.delta)

    def send(self, depth=None, fragment=False, poll=False):
        message = BackMsg(rerun_script={"is_auto_rerun": poll})
        if depth:
            box = self.deltas[0].new_element.number_input.id
            message.rerun_script.widget_states.widgets.add(id=box, double_value=depth)
        if fragment or poll:
            message.rerun_script.fragment_id = next(
                d.fragment_id for d in self.deltas if d.fragment_id
            )
        self.runtime.handle_backmsg(self.session, message)

    async def shows(self, text):
        async with asyncio.timeout(10):
            while not any(delta.new_element.text.body == text for delta in self.deltas):
                await asyncio.sleep(0.01)
        return True


def scripts_end():
    """Hold up the server's loop until then, as the other visitors' threads do."""
    for thread in threading.enumerate():
        if thread.name == "ScriptRunner.scriptThread":
            thread.join(10)


@pytest.fixture
def visit(tmp_path, monkeypatch):
    patches.apply()
    (script := tmp_path / "script.py").write_text(SCRIPT)
    monkeypatch.setattr(Runtime, "_instance", None)
    files = MemoryMediaFileStorage("/media"), MemoryUploadedFileManager("/upload")

    async def served(act):
        runtime = Runtime(RuntimeConfig(str(script), *files))
        await runtime.start()
        try:
            browser = Browser(runtime)
            browser.send()
            await browser.shows("heard 0")
            scripts_end()
            await asyncio.sleep(0.05)
            return await act(browser)
        finally:
            runtime.stop()
            await runtime.stopped

    return lambda act: asyncio.run(served(act))


@pytest.mark.parametrize("poll", [True, False], ids=["poll", "click"])
def test_a_fragment_s_rerun_does_not_cut_off_the_end_of_the_page(visit, poll):
    async def act(browser):
        browser.send(depth=3)
        scripts_end()
        browser.send(depth=3, fragment=True, poll=poll)
        return await browser.shows("heard 3")

    assert visit(act)


def test_a_poll_that_is_still_starting_does_not_swallow_a_key_press(visit, monkeypatch):
    take, polling, pressed = (
        SessionState.set_widgets_from_proto,
        threading.Event(),
        threading.Event(),
    )

    def interleaved(state, widgets):
        """The poll writes its old values just after the key press has written the new ones."""
        if widgets.widgets[0].double_value == 2:
            polling.set()
            pressed.wait(0.5)
            take(state, widgets)
        else:
            take(state, widgets)
            pressed.set()
            time.sleep(0.2)

    async def act(browser):
        monkeypatch.setattr(SessionState, "set_widgets_from_proto", interleaved)
        browser.send(depth=2, poll=True)
        polling.wait(10)
        browser.send(depth=3)
        return await browser.shows("heard 3")

    assert visit(act)
