"""Charts that update without flicker."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import plotly
import streamlit as st
from streamlit.components.v1 import declare_component

from gcn_core.plots import stage, style

OnPick = Callable[[list[int]], None]


def serve_plotly() -> None:
    """Offer the installed package's plotly.js, at the address that ``chart.js`` asks: no CDN."""
    declare_component("plotly", Path(plotly.__file__).with_name("package_data"))


@cache
def _source(*names: str) -> str:
    return "".join(Path(__file__).with_name(name).read_text("utf-8") for name in names)


def encode(figure: style.Figure) -> bytes:
    own = {"responsive": False, "modeBarButtonsToRemove": ["toImage", "select2d", "lasso2d"]}
    config = style.CONFIG | figure.get("config", {}) | own
    return style.to_json(figure | {"config": config}).encode()


def once(key: str, make: Callable[..., Any], *arguments: Any) -> bytes:
    """``make(*arguments)``, encoded anew only when they change, however often the page polls."""
    made = st.session_state.setdefault("figures", {})
    if key not in made or made[key][0] != arguments:
        figure = make(*arguments)
        made[key] = arguments, figure if isinstance(figure, bytes) else encode(figure)
    return made[key][1]


def chart(key: str, figure: style.Figure | bytes | None, on_pick: OnPick | None = None) -> None:
    """Draw or redraw the chart named ``key``. None dims what it last showed.

    A click passes its point's node to ``on_pick``, before the rerun. A trace names its nodes in
    ``customdata`` or ``meta.nodes``.
    """
    js, css = _source("chart_files.js", "chart.js"), _source("chart.css")
    _mount(
        "live_chart", js, css, key, encode(figure) if isinstance(figure, dict) else figure, on_pick
    )


def show_stage(key: str, scenes: bytes | None, on_pick: OnPick | None = None) -> None:
    """``chart``, for the stage."""
    js = stage.script() + _source("stage_host.js")
    _mount("stage", js, stage.source("stage.css"), key, scenes, on_pick)


def _mount(
    name: str, js: str, css: str, key: str, data: bytes | None, on_pick: OnPick | None
) -> None:
    def picked() -> None:
        if on_pick and (nodes := st.session_state[key].get("pick")):
            on_pick(nodes)

    mount = st.components.v2.component(name, js=js, css=css, isolate_styles=False)
    mount(key=key, data=data, on_pick_change=picked if on_pick else None)
