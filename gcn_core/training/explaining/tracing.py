"""Look inside one set of weights: every layer's measures, or one layer's activations."""

from dataclasses import replace
from itertools import chain, islice

import numpy as np
import pandas as pd

from gcn_core.loading.summary import per_example
from gcn_core.measures.record import assemble
from gcn_core.measures.smoothness import SMOOTHNESS
from gcn_core.system.errors import InputError
from gcn_core.tasks import task_named
from gcn_core.tasks.subgraphs import pooling
from gcn_core.training.backends import learner_for
from gcn_core.training.setup import Setup, Weights
from gcn_core.values.arrays import Matrix, dense
from gcn_core.values.graph import Graph
from gcn_core.values.trace import Trace


def trace(setup: Setup, weights: Weights, epoch: int) -> Trace:
    graph, notes = setup.graph, []
    if setup.unlearned_hops and setup.projects_hops:
        notes.append("The hops are measured on a seeded random projection of the inputs.")
    if setup.config.fanout and setup.task:
        notes.append("Gradient norms are those of one sampled batch.")
    if setup.later:
        seen = "the edges that training saw" if setup.measured is setup else "the whole graph"
        notes.append(f"The layers are measured on {seen}.")
    drawn = graph
    if graph.users:
        side = (np.arange(graph.num_nodes) >= graph.users).astype(int)
        drawn = replace(graph, y=side, classes=("user", "item"))
    if graph.graph_of is not None and graph.graph_ids is not None:
        y = None if graph.y is None else per_example(graph, graph.y)
        drawn = Graph(graph.name, graph.graph_ids, graph.edges[:, :0], y=y, classes=graph.classes)
        drawn = replace(drawn, outcome=graph.outcome and per_example(graph, graph.outcome))
    if graph.kinds:
        cases = slice(graph.num_cases)
        drawn = Graph(graph.name, graph.ids[cases], graph.edges[:, :0], classes=graph.classes)
        if graph.y is not None:
            drawn = replace(drawn, y=graph.y[cases], outcome=graph.outcome and graph.outcome[cases])
        notes.append(f"Pictures and cosines are of the labelled kind, {graph.kinds[0].name}.")
    layers = [*setup.measured.unlearned_layers, *learner_for(setup).recorded(setup, weights)]
    return replace(assemble(layers, drawn, epoch, notes), pooled=graph.graph_of is not None)


def embeddings(setup: Setup, weights: Weights, layer: int | None) -> pd.DataFrame:
    """One row a node, or in a collection one row a graph, pooled as the model pools."""
    graph = setup.graph
    if not learner_for(setup).activations(setup, weights)[0]:
        raise InputError(f"The {setup.model.title} has no embeddings here. Train a network.")
    default = task_named(setup.config.task).embedding_layer if setup.model.layered else -1
    layer, h = _activations(setup, weights, default if layer is None else layer)
    if not layer and "ids" in setup.inputs.source:
        raise InputError("Layer 0 is one-hot ids, which say nothing. Choose a later layer.")
    names = pd.DataFrame({"id": graph.ids})
    if graph.users:
        names.insert(0, "side", np.where(np.arange(graph.num_nodes) < graph.users, "user", "item"))
    elif graph.graph_ids is not None:
        names, h = pd.DataFrame({"id": graph.graph_ids}), pooling(graph, setup.config.pooling) @ h
    return pd.concat([names, pd.DataFrame(dense(h)).add_prefix("dim_")], axis=1)


def last_smoothness(setup: Setup, weights: Weights) -> dict[str, float]:
    """The measures of the layer before the output; NaN if it is the input or overflows."""
    if not setup.model.layered:
        return dict.fromkeys(SMOOTHNESS, np.nan)
    layer, h = _activations(setup.measured, weights, -2)
    row = setup.measured.record("", "hidden", h).row if layer else {}
    return {name: row.get(name, np.nan) for name in SMOOTHNESS}


def _activations(setup: Setup, weights: Weights, layer: int) -> tuple[int, Matrix]:
    """The layer's number from the input on, and its values."""
    count, learned = learner_for(setup).activations(setup, weights)
    count += 1 + setup.unlearned_hops
    if not -count <= layer < count:
        raise InputError(f"layer must be from 0 (the input) to {count - 1}, not {layer}.")
    layers = chain(setup.measured.hops(setup.unlearned_hops), learned)
    return layer % count, next(islice(layers, layer % count, None))
