"""Widgets only mirror the session, which is the one truth."""

import hashlib
from collections.abc import Callable, Mapping
from typing import Any

import pandas as pd
import streamlit as st

from gcn_core.dashboard.runtime import patches
from gcn_core.dashboard.runtime.display import message
from gcn_core.dashboard.runtime.session import Session
from gcn_core.loading.names import distinct_names
from gcn_core.system import export


def mirror(
    key: str, value: Any, on_change: Callable[[Any], None], help: str = ""
) -> dict[str, Any]:
    """The arguments of a widget that shows ``value``, which must be passed as its default too.

    State moves a widget that is on screen. One that the browser mounts later, as in a closed
    expander, starts from its default, and would report any other as the user's change. The widget
    must stand outside any poll.
    """

    def reported() -> None:
        if patches.is_poll() or patches.went_back():
            # What left the browser before the widget was moved still has the old value.
            st.session_state[key] = value
        elif st.session_state[key] != value:  # A slow browser reports widgets that are gone.
            on_change(st.session_state[key])

    if key in st.session_state and st.session_state[key] != value:
        st.session_state[key] = value
    return {"key": key, "on_change": reported, "help": message(help) or None}


def choice(session: Session, name: str, value: Any, help: str = "") -> dict[str, Any]:
    """``mirror`` for the field ``name`` of the session's choices."""

    def changed(new: Any) -> None:
        session.choose(**{name: tuple(new) if isinstance(new, list) else new})

    return mirror(name, value, changed, help)


def told_apart(titles: Mapping[str, str]) -> dict[str, str]:
    """A browser reports an option by its text, so no two may read alike. The last keeps its own."""
    return dict(zip(reversed([*titles]), distinct_names(reversed([*titles.values()])), strict=True))


def pick(label: str, titles: Mapping[str, str], key: str, first: str | None) -> str | None:
    """A box of things whose titles may repeat or change. None if the chosen one has gone."""
    state, texts, options = st.session_state, told_apart(titles), list(titles)
    chosen = state.setdefault(key, first) if state.get(key, first) in titles else None
    # With other titles it is another widget, so that no old text is reported back.
    widget = f"{key}_{hashlib.sha256(repr(texts).encode()).hexdigest()[:8]}"
    common = mirror(widget, chosen, lambda new: state.update({key: new}))
    index = options.index(chosen) if chosen else None
    st.selectbox(label, options, index, texts.__getitem__, **common)
    return chosen


def download(label: str, content: Callable[[], str | bytes], file: str, **options: Any) -> None:
    """A button for a file that is made only when it is asked for."""
    st.download_button(
        label, content, file, on_click="ignore", icon=":material/download:", **options
    )


def download_table(
    label: str, table: Callable[[], pd.DataFrame], file: str, **options: Any
) -> None:
    download(label, lambda: export.table_bytes(table(), export.format_of(file)), file, **options)
