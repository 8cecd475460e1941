"""All that reaches into Streamlit's internals, and the reason why its version is capped."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any
from weakref import WeakValueDictionary

from streamlit import runtime
from streamlit.runtime.app_session import AppSession
from streamlit.runtime.forward_msg_queue import ForwardMsgQueue
from streamlit.runtime.media_file_manager import MediaFileManager
from streamlit.runtime.scriptrunner import RerunData, get_script_run_ctx
from streamlit.runtime.state import SafeSessionState, SessionState

BACKLOG = 20
"""Unsent messages from which a browser counts as being behind."""
ANSWERS = ("file_urls_response", "backend_operation_response")
FILE_GRACE, BUTTON_GRACE = 60.0, 10.0
"""Seconds for which a download's file, and a download button of an earlier rerun, still work."""


def is_poll() -> bool:
    """Whether only a fragment is running, and not the page."""
    context = get_script_run_ctx()
    return bool(context and context.fragment_ids_this_run)


def went_back() -> bool:
    """Whether this rerun comes from the browser's Back or Forward."""
    context = get_script_run_ctx()
    return bool(context and context.is_history_navigation)


@cache
def apply() -> None:
    _keep_unsent_output()
    _keep_the_end_of_a_page()
    _read_widgets_in_turn()
    _wait_for_slow_browsers()
    _keep_downloads()


def _keep_unsent_output() -> None:
    """Stop a poll from discarding what its fragment has drawn but the server has yet to send.

    The browser would be told to draw into containers that it never got, which blanks the page.
    Any rerun would also discard the answer that an upload or a download waits for, for ever.
    """
    clear: Callable[..., None] = ForwardMsgQueue.clear

    def keeping(queue: ForwardMsgQueue, **options: Any) -> None:
        if options.get("fragment_ids_this_run"):
            options["fragment_ids_this_run"] = []
        answers = [message for message in queue._queue if message.WhichOneof("type") in ANSWERS]
        clear(queue, **options)
        if options.get("retain_lifecycle_msgs"):
            queue._queue += [message for message in answers if message not in queue._queue]

    ForwardMsgQueue.clear = keeping  # type: ignore[assignment]


def _keep_the_end_of_a_page() -> None:
    """Stop a fragment's rerun from taking the place of a run that has only just ended.

    What that run drew last, and the address that it wrote, have yet to pass the server's loop, and
    would be dropped for good. So a poll is ignored, and a click reruns the whole page.
    """
    create = AppSession._create_scriptrunner

    def creating(session: AppSession, asked: RerunData) -> None:
        if not (asked.fragment_id and session._scriptrunner):
            create(session, asked)
        elif not asked.is_auto_rerun:
            create(session, replace(asked, fragment_id=None))

    AppSession._create_scriptrunner = creating  # type: ignore[assignment]


def _read_widgets_in_turn() -> None:
    """Give the runs of one tab one lock, where Streamlit gives each its own.

    A poll that a key press has replaced could else write its old values over the new ones.
    """
    init, begin = SafeSessionState.__init__, SafeSessionState.on_script_will_rerun
    locks: WeakValueDictionary[int, Any] = WeakValueDictionary()

    def sharing(safe: SafeSessionState, state: SessionState, yield_callback: Any) -> None:
        init(safe, state, yield_callback)
        object.__setattr__(safe, "_lock", locks.setdefault(id(state), safe._lock))

    def beginning(safe: SafeSessionState, *widgets: Any, **options: Any) -> None:
        with safe._lock:  # Its first step ends a run that has been replaced.
            begin(safe, *widgets, **options)

    SafeSessionState.__init__ = sharing  # type: ignore[assignment]
    SafeSessionState.on_script_will_rerun = beginning  # type: ignore[assignment]


def _wait_for_slow_browsers() -> None:
    """Ignore the polls of a browser that has yet to receive the earlier answers.

    Once 500 messages wait, Streamlit drops the session but leaves its socket open, and the page
    freezes for good. So a user's own reruns also wait, where newer ones can replace them.
    """
    rerun, flush = AppSession.request_rerun, AppSession.flush_browser_queue

    def behind(session: AppSession) -> bool:
        client = runtime.get_instance().get_client(session.id)
        waiting = getattr(client, "_send_queue", None)
        return waiting is not None and waiting.qsize() >= BACKLOG

    def request_rerun(session: AppSession, client_state: Any) -> None:
        if not (client_state and client_state.is_auto_rerun and behind(session)):
            rerun(session, client_state)

    def flush_browser_queue(session: AppSession) -> list[Any]:
        if not behind(session):
            return flush(session)
        session._event_loop.call_later(0.2, runtime.get_instance()._enqueued_some_message)
        return []

    AppSession.request_rerun = request_rerun  # type: ignore[assignment]
    AppSession.flush_browser_queue = flush_browser_queue  # type: ignore[assignment]


def _keep_downloads() -> None:
    """Give the browser time to fetch a download.

    Streamlit deletes the file after two reruns of any tab, which polls make a moment.
    """
    inactive = MediaFileManager._get_inactive_file_ids
    unused_files: dict[str, float] = {}
    unused_buttons: dict[str, float] = {}

    def overdue(since: dict[str, float], unused: set[str], grace: float) -> set[str]:
        now = time.monotonic()
        known = {name: since.get(name, now) for name in unused}
        since.clear()
        since.update(known)
        return {name for name in unused if now - since[name] > grace}

    def inactive_files(files: MediaFileManager) -> set[str]:
        return overdue(unused_files, inactive(files), FILE_GRACE)

    def remove_buttons(files: MediaFileManager) -> None:
        shown = {
            name for tab in files._files_by_session_and_coord.values() for name in tab.values()
        }
        for name in overdue(unused_buttons, files._deferred_callables.keys() - shown, BUTTON_GRACE):
            files._drop_deferred_id(name)

    def execute_deferred(files: MediaFileManager, file_id: str) -> str:
        url = execute(files, file_id)
        with files._lock:  # The same contents have the same name, and may be nearly overdue.
            for name in [name for name in unused_files if name in url]:
                del unused_files[name]
        return url

    execute = MediaFileManager.execute_deferred
    MediaFileManager._get_inactive_file_ids = inactive_files  # type: ignore[assignment]
    MediaFileManager._remove_orphaned_deferred_callables = remove_buttons  # type: ignore[assignment]
    MediaFileManager.execute_deferred = execute_deferred  # type: ignore[assignment]
