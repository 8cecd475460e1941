"""One node of the loaded graph: picking it, and what it reads after each hop."""

from collections.abc import Callable
from functools import partial

import numpy as np
import streamlit as st

from gcn_core.dashboard.runtime import panel
from gcn_core.dashboard.runtime.address import MOST_HOPS
from gcn_core.dashboard.runtime.charts import chart
from gcn_core.dashboard.runtime.display import literal, message
from gcn_core.dashboard.runtime.jobs import Job, Work
from gcn_core.dashboard.runtime.session import Session
from gcn_core.dashboard.runtime.widgets import choice
from gcn_core.dashboard.views.layer.node_map import NodeMap, node_maps
from gcn_core.experiments.explain.nodes import find_node, node_name, typical_node
from gcn_core.experiments.explain.receptive_field import ReceptiveField, grow, message_passing
from gcn_core.measures.umap_client import shared_worker
from gcn_core.models import model_named
from gcn_core.plots import one_node
from gcn_core.settings.config import Config
from gcn_core.settings.own_layer import OwnLayer
from gcn_core.system.errors import InputError
from gcn_core.system.words import count_of
from gcn_core.tasks import task_named
from gcn_core.values.graph import Graph


def picker(session: Session) -> int:
    """The node, beside the number of hops. An unknown id leaves the node as it was."""
    graph, hops, node = session.graph, session.choices.hops, session.choices.node
    node = typical_node(graph) if node is None else node
    name = node_name(graph, node)
    left, right = st.columns([2, 5], gap="medium")
    # With no key, a new default makes a new box, and so the box follows clicks.
    typed = left.text_input("Node id", name, help="Or click a node in a chart below.")
    right.slider("Hops k", 1, MOST_HOPS, hops, **choice(session, "hops", hops))
    with st.container():
        try:
            if typed != name and (found := find_node(graph, typed)) != node:
                session.choose(node=found)
                st.rerun()
        except InputError as error:
            st.error(message(str(error)))
    return node


def receptive_field(session: Session, node: int) -> None:
    jobs, config, chosen = session.jobs, session.config.recipe, session.choices
    key, start = (session.loaded.key, config), partial(message_passing, session.graph, config)
    operator = panel.follow(jobs, Work("operator", key, lambda: [start()]), patience=0.5)
    if not (operator and operator.result):
        return
    graph, adjacency = operator.result
    field = jobs.ensure(
        Work("field", (*key, node), partial(grow, graph, adjacency, node, MOST_HOPS))
    )
    layout = jobs.ensure(
        Work("map", key, partial(node_maps, graph, config, adjacency, shared_worker()))
    )
    field.wait(0.5)

    def pick(nodes: list[int]) -> None:
        if nodes[0] in range(graph.num_nodes):
            session.choose(node=nodes[0])

    def draw() -> None:
        if session.choices.node != chosen.node:  # A click reruns only this fragment.
            st.rerun()
        if error := field.error or layout.error:
            st.error(message(error))
        elif (found := field.latest) and chosen.hops < len(found.hops):
            _draw(graph, found, chosen.hops, layout, pick)
        else:
            st.caption("Following the edges…")

    panel.poll(draw, field, layout)
    st.caption(literal(_left_out(config)))


def _draw(
    graph: Graph,
    field: ReceptiveField,
    hop: int,
    layout: Job[NodeMap],
    pick: Callable[[list[int]], None],
) -> None:
    st.container(key="field_sentence").markdown(literal(_sentence(graph, field, hop)))
    left, right = st.columns([4, 3], gap="medium")
    with left:
        st.markdown("**Its receptive field:** the nodes within k hops are bright")
        drawn = layout.latest
        figure = one_node.field_map(graph, drawn.nodes, drawn.points, field, hop) if drawn else None
        chart("node_map", figure, on_pick=pick)
        st.caption(_map_caption(graph, field.node, drawn) if drawn else "Laying out the nodes…")
    with right:
        st.markdown("**How the field grows**")
        chart("growth", one_node.growth(field, hop))
        st.markdown("**The nodes that weigh most**")
        chart("heaviest", one_node.heaviest(graph, field, hop), on_pick=pick)


def _sentence(graph: Graph, field: ReceptiveField, hop: int) -> str:
    step, total = field.hops[hop], graph.num_nodes
    name = node_name(graph, field.node)
    text = (
        f"Within {count_of(hop, 'hop')}, {name if graph.users else f'node {name}'} reaches "
        f"{step.reached:,} of the {total:,} nodes, itself included."
    )
    if not len(step.heaviest):
        return f"{text} Its row of Âᵏ is all zeros: nothing arrives over exactly so many edges."
    text += f" Its own features have {step.own_share:.1%} of the weight"
    if np.isnan(step.label_share):
        return f"{text}."
    return f"{text}, and all nodes of its class {step.label_share:.1%}."


def _map_caption(graph: Graph, node: int, drawn: NodeMap) -> str:
    text = f"{drawn.method} of the features after two hops, Â²X."
    if drawn.method != "UMAP":
        text += (
            f" It stands in for UMAP, which {'failed' if shared_worker().failed else 'follows'}."
        )
    if len(drawn.nodes) < graph.num_nodes:
        text += f" A fixed sample of {len(drawn.nodes):,} nodes is drawn."
    if node not in drawn.nodes[np.isfinite(drawn.points[:, 0])]:
        text += " The picked node is not on the map."
    return f"{text} Click a node to pick it."


def _left_out(config: Config) -> str:
    text = "Weights are shares of the node's row of Âᵏ: propagation alone, without learning."
    model = model_named(config.model)
    if isinstance(config.model, OwnLayer):
        text += f" A plain mean of the neighbours stands in for {model.title}; see its influence."
    elif not model.reads_graph:
        text += " This model reads no neighbour, so this is what a GCN would read."
    elif not (model.plain or model.propagates_first) or config.skip != "none" or config.self_path:
        text += " This model also weighs neighbours or earlier layers in ways of its own."
    if "pairs" in task_named(config.task).offers:
        text += " Held-out edges are left out, as they are in training."
    return text
