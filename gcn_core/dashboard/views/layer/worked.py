"""The Layer page's worked example: its editor, its steps, and the step repeated."""

from functools import partial
from urllib.parse import parse_qsl, urlencode

import numpy as np
import streamlit as st

from gcn_core.dashboard.runtime.charts import chart
from gcn_core.dashboard.runtime.display import literal
from gcn_core.dashboard.runtime.session import Session
from gcn_core.dashboard.runtime.widgets import mirror
from gcn_core.dashboard.views.layer.worked_steps import STEPS
from gcn_core.experiments.explain.worked_example import OPENING, Example
from gcn_core.experiments.explain.worked_layer import MOST_HOPS, WorkedLayer
from gcn_core.measures.smoothness import row_lengths
from gcn_core.plots import worked
from gcn_core.plots.matrices import equation, matrix, number
from gcn_core.settings.config import choices
from gcn_core.system.errors import InputError

_STYLE = """<style>
[class*="st-key-example_"] textarea { font-family: "Source Code Pro", monospace }
</style>"""
_FIELDS = {
    "edges": ("Edges", "1→3, or 1>3, means that node 1 reads node 3."),
    "x": ("Features X, a line for each node", "Add a line to add a node."),
    "w": ("Weights W, a line for each feature", "Training would learn these."),
    "b": ("Bias b", "A number for each column of W."),
}


def editor(session: Session) -> Example:
    """The typed example. Text that cannot be read stays in its box, and the last good one holds."""
    edits = dict(parse_qsl(session.choices.example, keep_blank_values=True))
    texts = {name: edits.get(name, OPENING[name]) for name in _FIELDS}

    def edit(name: str, text: str) -> None:
        now = dict(parse_qsl(session.choices.example, keep_blank_values=True)) | {name: text}
        session.choose(example=urlencode({k: v for k, v in now.items() if v != OPENING.get(k)}))

    with st.sidebar:
        st.html(_STYLE)
        st.caption("Edit the example. Ctrl+Enter, or a click outside the box, applies the change.")
        message = st.container(key="example_error")
        for name, (label, about) in _FIELDS.items():
            common = mirror(f"example_{name}", texts[name], partial(edit, name), about)
            st.text_area(label, texts[name], "content", **common)
        st.button(
            "Restore the example", on_click=partial(session.choose, example=""), disabled=not edits
        )
    try:
        st.session_state["example"] = Example.parse(**texts)
    except InputError as error:
        message.error(literal(f"{error} The last valid example is still shown."))
    return st.session_state.get("example") or Example.parse(**OPENING)


def walk_through(example: Example) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        name = st.segmented_control(
            "Step, from left to right",
            list(STEPS),
            default=next(iter(STEPS)),
            required=True,
            key="step",
        )
        node = _picker(example)
    step_area = st.container()

    st.subheader("Why loops, and why normalise?", anchor=False)
    layer = _switches(example)
    _problems(layer, node)
    with step_area:
        step = STEPS[name](layer, node)
        st.markdown(step.about)
        drawing, tables = st.columns([3, 7], vertical_alignment="center")
        with drawing:
            chart("arrows", worked.arrows(step.drawn, node), on_pick=_pick)
        tables.html(step.tables)
        st.container(key="row_sum", border=True).markdown(
            f"**Node {node + 1}:** {literal(step.row)}"
        )

    st.subheader("Repeat the step, and the rows agree", anchor=False)
    _repeated(layer, node)


def _picker(example: Example) -> int:
    nodes = range(example.graph.num_nodes)
    if st.session_state.get("worked_node", 0) not in nodes:
        _pick([0])
    return st.segmented_control(
        "Node",
        nodes,
        format_func=example.graph.ids.__getitem__,
        default=0,
        required=True,
        key="worked_node",
        help="Or click it in the drawing. Its row is blue, and the nodes that it reads are orange.",
    )


def _pick(nodes: list[int]) -> None:
    st.session_state["worked_node"] = nodes[0]


def _switches(example: Example) -> WorkedLayer:
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        self_loops = st.toggle("Self-loops", True, key="worked_loops")
        st.markdown(":small[Normalisation]", width="content")
        norm = st.segmented_control(
            "Normalisation",
            choices("adjacency_norm", "node"),
            default="symmetric",
            required=True,
            key="worked_norm",
            label_visibility="collapsed",
        )
    return WorkedLayer.of(example, norm, self_loops)


def _problems(layer: WorkedLayer, node: int) -> None:
    """What each switch does to this example, in its own numbers."""
    loops, sizes = st.columns(2)
    own = f"Node {node + 1}'s own features weigh {number(layer.a_hat[node, node])} in its new row."
    if layer.self_loops:
        loops.info(f"{own} Switch self-loops off, and they are lost.")
    else:
        loops.warning(f"**Without self-loops a node loses its own features.** {own}")

    start, once, later = (number(np.abs(layer.hops[k]).max()) for k in (0, 1, 8))
    growth = f"The largest value is {start} in X, {once} after one hop and {later} after eight."
    if layer.norm != "none":
        sizes.info(f"{growth} Choose none, and compare.")
        return
    hub, leaf = layer.degrees.argmax(), layer.degrees.argmin()
    if layer.degrees[hub] > layer.degrees[leaf]:
        growth += (
            f" Node {hub + 1} adds up {number(layer.degrees[hub])} rows at full weight, and node "
            f"{leaf + 1} only {number(layer.degrees[leaf])}."
        )
    sizes.warning(f"**Without normalisation values grow and hubs dominate.** {growth}")


def _repeated(layer: WorkedLayer, node: int) -> None:
    hop = st.slider("Hops k: how often Â is applied, without W or ReLU", 0, MOST_HOPS, 1, key="hop")
    h, cosines = layer.hops[hop], layer.mean_cosines
    lengths = row_lengths(h)
    directions = h / np.where(lengths > 0, lengths, 1)[:, None]
    tables, curve = st.columns([3, 2])
    tables.html(
        equation(
            matrix("ÂᵏX", h, picked=node),
            "=",
            matrix("length", lengths, picked=node),
            "×",
            matrix("direction", directions, picked=node),
        )
    )
    with curve:
        chart("agreement", worked.agreement(cosines, hop))
    now = (
        f"At k = {hop} the mean cosine between rows is {cosines[hop]:z.3f}."
        if np.isfinite(cosines[hop])
        else f"At k = {hop} fewer than two rows have a direction."
    )
    st.container(key="agreement_sentence").markdown(f"**{now}** {_outlook(layer)}")
    st.caption("The cosine of two rows is 1 if they point the same way, and 0 at a right angle.")


def _outlook(layer: WorkedLayer) -> str:
    if layer.agrees_from is None:
        return (
            f"These rows do not agree within {MOST_HOPS} hops. Separate parts of a graph never "
            "mix, and without self-loops values can circle for long or drain away."
        )
    lengths = row_lengths(layer.hops[-1])
    shortest, longest = number(lengths.min()), number(lengths.max())
    if not lengths.all():
        rest = "Rows of zeros have no direction, and are not counted."
    elif shortest == longest:
        rest = "Their lengths come to agree too."
    else:
        rest = (
            f"They agree in direction, not in length: after {MOST_HOPS} hops the lengths still "
            f"run from {shortest} to {longest}."
        )
    return (
        f"From k = {layer.agrees_from} on it is 1.000: the rows point one way, which is "
        f"over-smoothing. {rest}"
    )
