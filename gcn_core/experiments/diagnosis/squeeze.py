"""Whether a virtual node's gain comes from far away, and which edges it goes round."""

from collections.abc import Generator
from dataclasses import dataclass, replace
from typing import TypeVar, cast

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import dijkstra

from gcn_core.experiments.diagnosis.controls import SHUFFLED, Control
from gcn_core.tasks.labels import LabelTask
from gcn_core.training.explaining.influence import influence
from gcn_core.training.networks.network import with_inputs_of
from gcn_core.training.run import Run
from gcn_core.trials.runner import last_of
from gcn_core.values.arrays import Floats, Ints

T = TypeVar("T")

NEAR = 2
"""Hops. Any node beyond is far."""
MOST_ROUNDS = 64
DRAWN_NODES, PROBED_NODES = 150, 16


@dataclass(frozen=True, eq=False)
class Squeeze:
    influence: dict[str, pd.DataFrame]
    """By distance, for the user's model and for the one with hubs. Empty for whole graphs."""
    ids: pd.Index
    """The nodes of one component, or of the part of it around a validation case."""
    edges: Ints
    load: Floats
    """For each edge, the share of the shortest paths among those nodes that cross it."""


def shuffled(run: Run, shortcut: Control, meanwhile: T) -> Generator[T, None, Control]:
    """The trained model's answers when the nodes far from a case have the inputs of random others.

    Each round serves one case of each component. Any left after the last keep their answers.
    """
    task, rng = cast(LabelTask, run.task), np.random.default_rng(0)
    cases, answers = rng.permutation(task.cases["val"]), run.answers.copy()
    centres = np.array([rng.choice(task.nodes_of(cases[[k]])) for k in range(len(cases))])
    view = run.setup.seen_by(centres[0])
    graph, centres = view.compact.message_graph, view.present.searchsorted(centres)
    turn = pd.Series(centres).groupby(graph.components[centres]).cumcount().to_numpy()
    for served in (turn == k for k in range(min(turn.max() + 1, MOST_ROUNDS))):
        away = dijkstra(graph.matrix, False, centres[served], unweighted=True, min_only=True)
        far = np.isin(graph.components, graph.components[centres[served]]) & (away > NEAR)
        donors = np.where(far, rng.permutation(graph.num_nodes), np.arange(graph.num_nodes))
        output = view.padded(with_inputs_of(view.compact, run.weights, donors))
        answers[cases[served]] = task.answer(output)[cases[served]]
        yield meanwhile
    return replace(shortcut, name=SHUFFLED, logits=(answers,))


def squeeze_of(runs: dict[str, Run], meanwhile: T) -> Generator[T, None, Squeeze]:
    import networkx as nx  # It takes a moment.

    run = next(iter(runs.values()))
    task, tables = cast(LabelTask, run.task), {}
    nodes = task.nodes_of(np.random.default_rng(0).permutation(task.cases["val"])[:PROBED_NODES])
    if "influence" in task.offers:
        for name, one in runs.items():
            steps = influence(one.setup, one.weights, task.graph.ids[nodes].tolist())
            tables[name] = yield from last_of(steps, meanwhile)
    graph = run.setup.seen_by(nodes[0]).message_graph
    centre = nodes[np.bincount(graph.components)[graph.components[nodes]].argmax()]
    away = dijkstra(graph.matrix, False, centre, unweighted=True)
    drawn = np.argsort(away, kind="stable")[: min(np.isfinite(away).sum(), DRAWN_NODES)]
    loads = nx.edge_betweenness_centrality(nx.Graph(graph.matrix[drawn][:, drawn]))
    edges = np.array([*loads], int).reshape(-1, 2).T
    return Squeeze(tables, graph.ids[drawn], edges, np.array([*loads.values()]))
