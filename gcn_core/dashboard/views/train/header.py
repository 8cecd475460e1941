"""The top of the Train page: what is trained, examples, and the way to the search."""

from functools import partial
from typing import Any

import streamlit as st

from gcn_core.dashboard.runtime.display import literal, message
from gcn_core.dashboard.runtime.session import Session
from gcn_core.dashboard.runtime.training import model_work
from gcn_core.dashboard.runtime.upload import LoadedGraph
from gcn_core.dashboard.views import layers
from gcn_core.dashboard.views.search.start import find_settings_button
from gcn_core.loading.bundled import load
from gcn_core.plots.tables import model_name
from gcn_core.settings.presets import configure
from gcn_core.system.errors import InputError
from gcn_core.training import memory

EXAMPLES: dict[str, tuple[str, dict[str, Any]]] = {
    "Healthy": ("cora", {"depth": 2}),
    "Collapsed": ("cora", {"depth": 32}),
    "No normalisation": ("cora", {"depth": 8, "adjacency_norm": "none"}),
    "Pure over-smoothing": ("two-blocks", {"model": "sgc", "depth": 16}),
    "Depth helps": ("minefield", {"preset": "modern", "depth": 8}),
    "Bottleneck": ("barbells", {"preset": "modern", "depth": 8, "hidden": 32, "epochs": 200}),
}


def show(session: Session) -> None:
    st.header(literal(f"{model_name(session.config)} on {session.graph.name}"), anchor=False)
    with st.container(horizontal=True, vertical_alignment="center", key="examples"):
        st.caption("Examples", width="content")
        for name, (dataset, settings) in EXAMPLES.items():
            about = f"{model_name(configure(**settings))} on {dataset}"
            st.button(name, on_click=use_example, args=(session, name), help=literal(about))
        st.space("stretch")
        find_settings_button(session)


def use_example(session: Session, name: str) -> None:
    dataset, settings = EXAMPLES[name]
    session.use(LoadedGraph(load(dataset)))
    session.use_settings(configure(**settings))
    session.choose(tuned=(), curve="filled" if name == "Depth helps" else "tried")
    session.notice = ""


def holds_training(session: Session) -> bool:
    """Whether an offer of sampling takes the place of training for now."""
    held = _offers_sampling(session)
    if held:
        session.jobs.drop("training", "baseline", "curve")
        layers.drop_pictures(session, "layers")
    return held


def _offers_sampling(session: Session) -> bool:
    """If the whole graph will not fit in memory but sampled batches will, say so and offer them."""
    if session.jobs.get(model_work(session)):
        return False
    try:
        memory.check(session.graph, session.config)
    except memory.NeedsSampling as error:
        st.warning(message(error.problem))
        st.button(
            "Train with neighbour sampling",
            on_click=partial(session.change, **memory.SAMPLING),
            type="primary",
            help="Each step reads a batch of nodes and a few of their neighbours at each hop. "
            "Scores still use every neighbour. Their numbers are under More settings.",
        )
        return True
    except InputError:  # Training reports it.
        pass
    return False
