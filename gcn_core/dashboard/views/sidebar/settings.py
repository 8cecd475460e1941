"""A widget for each setting. They only mirror the session's ``Config``."""

from collections.abc import Iterable
from functools import partial
from typing import Any

import streamlit as st

from gcn_core.dashboard.runtime.display import TASKS, control
from gcn_core.dashboard.runtime.session import Session
from gcn_core.dashboard.runtime.widgets import mirror
from gcn_core.loading.edge_summaries import ALL, COUNTS
from gcn_core.loading.options import several
from gcn_core.models import model_named
from gcn_core.settings import serving
from gcn_core.settings.config import SETTINGS, Config, applies, choices, limits
from gcn_core.settings.own_layer import OwnLayer
from gcn_core.settings.presets import for_same_data, presets_for

DEPTHS = (0, 1, 2, 3, 4, 5, 6, 7, 8, 12, 16, 24, 32, 64)
WIDTHS = (8, 16, 32, 64, 128, 256)
SHOWN = ("depth", "adjacency_norm", "model")
_FIRST = (
    "task",
    "edge_features",
    "directions",
    "hidden",
    "layer_norm",
    "skip",
    "drop_edge",
    "feature_norm",
)
FOLDED = tuple(name for name in dict.fromkeys([*_FIRST, *SETTINGS]) if name not in SHOWN)
_WORDS = {
    "task": TASKS,
    "adjacency_norm": {"row": "row (mean)", "none": "none (sum)"},
    "layer_norm": {"pairnorm": "PairNorm", "layer": "LayerNorm", "batch": "BatchNorm"},
    "skip": {"initial": "to the first layer", "jk": "jumping knowledge"},
    "feature_norm": {"row": "rows sum to 1", "standard": "standardise columns"},
}


def show(session: Session, depth: bool = True) -> None:
    """All settings; without ``depth`` for a page that varies it itself."""
    with st.sidebar:
        for name in SHOWN:
            if depth or name != "depth":
                _widget(session, name)
        more = st.expander("More settings", key="more_settings", on_change="rerun")
        if not more.open:
            return
    with more:
        st.selectbox(
            "Recipe",
            [name for name in presets_for(session.config.task) if name != "gcn"],
            None,
            key="preset",
            on_change=lambda: _use_preset(session, st.session_state["preset"]),
            placeholder="Apply a recipe…",
            help="Set everything but depth and the data's settings as a paper or a remedy does.",
        )
        if depth:
            now, common = session.config.depth, partial(_changed, session, "depth")
            span = limits("depth", session.config.task, session.config.model)
            st.number_input("Any other depth", *span, now, **mirror("exact_depth", now, common))
        for name in FOLDED:
            if _acts(session, name):
                _widget(session, name)


def show_only(session: Session, names: Iterable[str]) -> None:
    """For a page that chooses the others itself."""
    with st.sidebar.expander("Task, split and score"):
        for name in names:
            if _acts(session, name):
                _widget(session, name)


def _acts(session: Session, name: str) -> bool:
    """One that does not suit the graph shows only while it is set, so that it can be unset."""
    graph, config = session.graph, session.config
    suits = {"skip_relations": graph.relations, "summaries": graph.keyed}
    suits |= dict.fromkeys(("edge_features", "directions"), not graph.keyed)
    is_set = getattr(config, name) != getattr(Config, name)
    return applies(name, vars(config)) and bool(suits.get(name, True) or is_set)


def _widget(session: Session, name: str) -> None:
    setting, value, task = SETTINGS[name], getattr(session.config, name), session.config.task
    label, words = control(name), partial(_words, name)
    common = mirror(name, value, partial(_changed, session, name), setting.metadata["help"])
    common["disabled"] = not applies(name, vars(session.config))
    if name == "depth":
        least = limits(name, task, session.config.model)[0]
        st.select_slider(label, sorted(d for d in {*DEPTHS, value} if d >= least), value, **common)
    elif name == "hidden":
        st.select_slider(label, sorted({*WIDTHS, value}), value, **common)
    elif name == "adjacency_norm":
        st.select_slider(label, choices(name, task), value, words, **common)
        stops = "".join(f"<span>{words(stop)}</span>" for stop in choices(name, task))
        st.html(f"<div class='stops'>{stops}</div>")
    elif name in ("drop_edge", "dropout", "alpha"):
        st.slider(label, 0.0, max(0.9, value), value, 0.05, **common)
    elif name == "edge_features":
        columns = [column.name for column in session.graph.edge_columns]
        options = list(dict.fromkeys(["", ALL, COUNTS, *columns, value]))
        common["accept_new_options"] = True
        st.selectbox(label, options, options.index(value), lambda one: one or "none", **common)
    elif name == "skip_relations":
        chosen = several(value, session.graph.relations)
        common = mirror(name, chosen, partial(_changed, session, name), setting.metadata["help"])
        st.multiselect(label, dict.fromkeys([*session.graph.relations, *chosen]), chosen, **common)
    elif setting.type is str:
        options = choices(name, task)
        if name == "model":
            options = list(dict.fromkeys([*serving.layers().values(), *options, value]))
        if name == "task":
            label = "Task"
            graph = session.graph
            own = ["node", "link"] if graph.plain and not graph.keyed else [graph.task]
            own += ["triple"] if "link" in own and graph.relations else []
            options = [option for option in options if option in (*own, task)]
        st.selectbox(label, options, options.index(value), words, **common)
    elif setting.type is bool:
        st.toggle(label, value, **common)
    elif setting.type is int:
        st.number_input(label, *limits(name, task), value, **common)
    else:
        low, high = map(float, limits(name, task))
        st.number_input(label, low, high, value, getattr(Config, name) / 5, "%g", **common)


def _words(name: str, option: str) -> str:
    return (
        model_named(option).title if name == "model" else _WORDS.get(name, {}).get(option, option)
    )


def _changed(session: Session, name: str, value: Any) -> None:
    if name == "task":
        session.use_task(value)
    elif name == "model":
        _use_model(session, value)
    else:
        session.change(**{name: value})


def _use_model(session: Session, model: str) -> None:
    """A model comes with its own recipe, but the normalisation stands in view, and so stays."""
    norm = session.config.adjacency_norm
    _use_preset(session, model)
    if applies("adjacency_norm", vars(session.config)):
        session.change(adjacency_norm=norm)
    elif norm != Config.adjacency_norm:
        session.notice = (
            f"The {session.model.title} has no normalisation to set, so yours is dropped."
        )


def _use_preset(session: Session, preset: str | None) -> None:
    if preset:
        config = for_same_data(preset, session.config)
        stacked = config.model == Config.model != preset  # A recipe that can hold any layer.
        if stacked and isinstance(session.config.model, OwnLayer):
            config = config.but(model=session.config.model)
        # The hops of a model without layers are on a scale of their own.
        if session.model.layered and model_named(config.model).layered:
            config = config.but(depth=session.config.depth)
        session.use_settings(config)
    st.session_state["preset"] = None
