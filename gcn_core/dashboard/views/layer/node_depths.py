"""One node's prediction at each depth of the sweep, as the models finish training."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from gcn_core.dashboard.hosting import allowance
from gcn_core.dashboard.runtime import navigation, panel
from gcn_core.dashboard.runtime.charts import chart
from gcn_core.dashboard.runtime.display import literal
from gcn_core.dashboard.runtime.jobs import Work
from gcn_core.dashboard.runtime.session import Session
from gcn_core.dashboard.views.depth.plan import chosen_depths
from gcn_core.experiments.explain.depth_predictions import (
    AtDepths,
    Predictions,
    is_right,
    predict_at_depths,
)
from gcn_core.experiments.explain.nodes import node_labels
from gcn_core.plots import one_node
from gcn_core.tasks.terms import TEST, TRAIN, VAL
from gcn_core.values.graph import Graph

UNASKED_SIZE = 100_000
"""Nodes plus edges. On a larger graph, training waits for a button."""
NODES_ONLY = (
    "Predictions are shown for node classification only. Link prediction, recommendation and "
    "graph classification predict for pairs, lists and whole graphs, not for one node."
)
_PARTS = {TRAIN: "a training node", VAL: "a validation node", TEST: "a test node"}


def predictions(session: Session, node: int) -> None:
    st.subheader("Its prediction at each depth", anchor=False)
    if "forecast" not in session.task.offers:
        st.info(NODES_ONLY)
        return
    if not session.trains:
        st.info("This graph has no labels, so nothing is predicted. The label is set on Data.")
        return
    graph, config = session.graph, session.config
    depths = sorted(chosen_depths(session) or session.task.depths)
    if refusal := allowance.refusal(graph, config.but(depth=depths[-1])):
        session.jobs.drop("depths")
        st.warning(literal(f"{refusal} Choose a smaller width here, or fewer layers on Depth."))
        st.page_link(navigation.page("depth"), label="Choose the depths")
        return

    def draw(so_far: AtDepths) -> None:
        finished = so_far.finished
        done = len(finished) == len(depths)
        st.markdown(literal(_sentence(graph, node, finished)) if done else "")
        chart("node_predictions", one_node.predictions(graph, node, finished, depths))

    key = (session.loaded.key, config.recipe, *depths)
    start = partial(predict_at_depths, graph, config, depths)
    large = graph.num_nodes + graph.num_edges > UNASKED_SIZE
    button = f"Train {len(depths)} models, one a depth" if large else ""
    panel.follow(session.jobs, Work("depths", key, start, "series of depths"), draw, button)
    st.page_link(navigation.page("depth"), label="Which depth is best over all nodes?")


def _sentence(graph: Graph, node: int, finished: Sequence[Predictions]) -> str:
    label, seeds = node_labels(graph)[node], "Each depth is one run, so another seed may differ."
    if label < 0:
        return f"It has no label to check against. {seeds}"
    part = _PARTS.get(finished[0].parts[node], "in no part of the split")
    right = sum(bool(is_right(graph, node, model.classes[node])) for model in finished)
    depths, own = f"at {right} of the {len(finished)} depths", graph.labels()[node]
    outcome = {
        "classes": f"Its label, {own}, is predicted {depths}",
        "tags": f"The likeliest tag is one of its own {depths}",
        "number": f"Its label is {own}",
    }
    return f"It is {part}. {outcome[graph.label_kind]}. {seeds}"
