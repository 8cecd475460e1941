"""Open up one layer: by hand on five nodes, then around one node of the loaded graph."""

import streamlit as st

from gcn_core.dashboard import shell
from gcn_core.dashboard.runtime import navigation
from gcn_core.dashboard.runtime.display import literal
from gcn_core.dashboard.runtime.widgets import choice
from gcn_core.dashboard.views.layer import influence, node, node_depths, worked
from gcn_core.dashboard.views.sidebar import graphs, settings
from gcn_core.dashboard.views.train.header import use_example

session = shell.enter()
view = session.choices.view
views = {"worked": "Worked example", "node": literal(f"A node of {session.graph.name}")}
title, switch = st.columns([3, 2], vertical_alignment="bottom")
title.header("Inside a layer: H′ = σ(Â H W + b)", anchor=False)
switch.container(horizontal_alignment="right").segmented_control(
    "View",
    list(views),
    format_func=views.__getitem__,
    default=view,
    required=True,
    label_visibility="collapsed",
    **choice(session, "view", view),
)

if view == "worked":
    worked.walk_through(worked.editor(session))
    label = "Watch it happen in 32 layers on Cora"
    navigation.button(label, "train", lambda: use_example(session, "Collapsed"), type="primary")
else:
    graphs.show(session)
    settings.show(session)
    picked = node.picker(session)
    with st.container():
        if session.model.layered:
            node.receptive_field(session, picked)
        else:
            st.info(literal(session.model.no_layers))
    with st.container():
        influence.show(session, picked)
    node_depths.predictions(session, picked)
