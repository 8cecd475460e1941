"""The pages, and the way from one to another."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from gcn_core.system.places import APP_FOLDER

PAGES = ("train", "layer", "depth", "diagnose", "search", "data", "runs")
_FOLLOW = """<script>(function follow(tries) {
    const link = document.querySelector(".st-key-onward a");
    if (link) link.click();
    else if (tries) setTimeout(follow, 20, tries - 1);
})(500)</script>"""


def page(name: str) -> "st.Page":
    path = APP_FOLDER / "pages" / f"{name}.py"
    # No icon: the browser would fetch a page's Material icon from Google, to use as the favicon.
    return st.Page(path, title=name.title(), default=name == "train")


def menu() -> "st.Page":
    return st.navigation([page(name) for name in PAGES], position="top")


def go(name: str) -> None:
    """For a widget's callback: have the browser follow a link to another page.

    ``st.switch_page`` would not stop the browser's polls, and one that is still on its way from
    the old page then turns back or blanks the app.
    """
    st.session_state["destination"] = name


def button(label: str, name: str, first: Callable[[], object] = lambda: None, **look: Any) -> None:
    """It acts in a callback. A rerun that is cut short would lose a click that the page reads."""

    def clicked() -> None:
        first()
        go(name)

    st.button(label, on_click=clicked, **look)


def wanted() -> str:
    return st.session_state.get("destination", "")


def leaving(here: str) -> bool:
    """Draw the link that ``go`` asked for, in every rerun until the browser is on another page."""
    state = st.session_state
    stayed, state["page"] = state.get("page") == here, here
    if not stayed or wanted() in ("", here.lower()):
        state.pop("destination", None)
        return False
    st.container(key="onward").page_link(page(wanted()), label=f"Go to {wanted().title()}")
    st.html(_FOLLOW, unsafe_allow_javascript=True)
    return True
