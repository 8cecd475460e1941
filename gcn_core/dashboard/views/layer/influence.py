"""How much the trained model's output for one node depends on the nodes at each distance."""

from collections.abc import Iterator

import pandas as pd
import streamlit as st

from gcn_core.dashboard.runtime import panel
from gcn_core.dashboard.runtime.charts import chart
from gcn_core.dashboard.runtime.display import literal
from gcn_core.dashboard.runtime.jobs import Work
from gcn_core.dashboard.runtime.session import Session
from gcn_core.dashboard.runtime.training import model_work
from gcn_core.dashboard.views.layer.node_depths import UNASKED_SIZE
from gcn_core.plots import smoothing
from gcn_core.plots.tables import model_name


def show(session: Session, node: int) -> None:
    if not (session.trains and "influence" in session.task.offers and session.model.layered):
        return
    graph, work = session.graph, model_work(session)
    st.subheader(literal(f"What the {model_name(session.config)} listens to"), anchor=False)
    button = "Train it" if graph.num_nodes + graph.num_edges > UNASKED_SIZE else ""
    training = panel.follow(session.jobs, work, button=button)
    if training and training.result:
        run = training.result.run

        def start() -> Iterator[pd.DataFrame]:
            yield run.influence(graph.ids[node])

        measuring = Work("influence", (*work.key, node), start, "measure of influence")
        panel.follow(session.jobs, measuring, _draw, patience=0.5)


def _draw(table: pd.DataFrame) -> None:
    st.markdown(smoothing.influence_sentence(table))
    chart("influence", smoothing.influence(table))
    st.caption(
        "Influence is how strongly the node's output changes with the inputs of all nodes at a "
        "distance, after training. Where the grey bar is high and the blue one low, many nodes "
        "are within reach and barely heard: the model has no use for them, or a bottleneck "
        "squashes them."
    )
