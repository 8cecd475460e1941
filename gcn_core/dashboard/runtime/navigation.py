"""The pages, and the way from one to another."""

from typing import NoReturn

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


def go(name: str) -> NoReturn:
    """Have the browser follow a link to another page.

    ``st.switch_page`` would not stop the browser's polls, and one that is still on its way from
    the old page then turns back or blanks the app.
    """
    st.session_state["destination"] = name
    st.rerun()


def leaving() -> bool:
    """Draw the link that ``go`` asked for, if it did."""
    if name := st.session_state.pop("destination", None):
        st.container(key="onward").page_link(page(name), label=f"Go to {name.title()}")
        st.html(_FOLLOW, unsafe_allow_javascript=True)
    return bool(name)
