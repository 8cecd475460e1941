"""How deep is worth going, estimated from propagation alone before any network is trained."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from gcn_core.experiments.diagnosis import connectivity
from gcn_core.experiments.diagnosis.controls import Control
from gcn_core.experiments.diagnosis.evidence import WORTHWHILE, best
from gcn_core.experiments.diagnosis.readout import HOPS, PROJECTED_WIDTH, node_task, read_hops
from gcn_core.experiments.relations import METHOD, Gain, gains
from gcn_core.loading.summary import edge_homophily, neighbour_pairs
from gcn_core.measures.smoothness import cosines
from gcn_core.settings.config import Config
from gcn_core.settings.presets import DATA_SETTINGS
from gcn_core.system.shown import Shown
from gcn_core.system.words import count_of
from gcn_core.tasks.node import NodeTask
from gcn_core.tasks.terms import TRAIN, VAL
from gcn_core.training.setup import Setup
from gcn_core.trials.rivals import other_rivals
from gcn_core.trials.runner import last_of, run_trials
from gcn_core.trials.significance import standard_error
from gcn_core.trials.store import RECENT
from gcn_core.values.graph import Graph
from gcn_core.values.progress import Progress

FORECAST_SETTINGS = ("adjacency_norm", "self_loops", *DATA_SETTINGS)
"""The fields of ``Config`` that a forecast reads."""
COLUMNS = [
    *("hop", "train", "val"),
    *("mean_cosine", "same_class_cosine", "different_class_cosine", "receptive_field"),
    "margin",
]
TREE_HOPS = (0, 1, 2, 4, 8)


@dataclass(frozen=True, eq=False, repr=False)
class Forecast(Shown):
    """The forecast so far. Scores are in the one ``metric``; a margin is two standard errors."""

    metric: str
    homophily: float
    spectral_gap: float
    """This and ``homophily`` are NaN if no edge joins two nodes."""
    notes: tuple[str, ...]
    rows: tuple[dict[str, float], ...] = ()
    best_depth: int = 0
    """0 stands for no graph at all."""
    sentence: str = ""
    total: int = len(HOPS)
    tree_rows: tuple[dict[str, float], ...] = ()
    plain_depth: int = 0
    """The linear probe's advice. It is ``best_depth`` unless trees read clearly more."""
    by_trees: bool = False
    """Whether they do."""
    banded: bool = False
    """Whether the label is a number, so that bands of it stand for classes."""
    gains: tuple[Gain, ...] = ()

    @property
    def relations(self) -> pd.DataFrame:
        """What each relation adds to the validation score, with one standard error of that."""
        rows = [(*gain, gain.verdict) for gain in self.gains]
        return pd.DataFrame(rows, columns=[*Gain._fields, "verdict"])

    @property
    def done(self) -> int:
        return len(self.rows)

    @property
    def progress(self) -> Progress:
        return Progress(self.done, self.total, "Propagating the features, and probing each hop")

    @property
    def hops(self) -> pd.DataFrame:
        """By hop: the linear probe's scores, similarity, and the share of the graph in reach."""
        return pd.DataFrame(self.rows, columns=COLUMNS)

    @property
    def trees(self) -> pd.DataFrame:
        """The nonlinear probe: boosted trees that read every hop up to this one."""
        return pd.DataFrame(self.tree_rows, columns=["hop", "train", "val", "margin"])

    @property
    def shape(self) -> str:
        """The graph's homophily, which only classes have, and its spectral gap."""
        alike = f"Homophily is {self.homophily:.2f}. " if np.isfinite(self.homophily) else ""
        blur = "the larger, the sooner hops blur the nodes"
        return f"{alike}The spectral gap is {self.spectral_gap:.3g}: {blur}."

    def __repr__(self) -> str:
        return f"Forecast(best_depth={self.best_depth}, {self.done} of {self.total} hops probed)"


def forecast(graph: Graph, config: Config) -> Iterator[Forecast]:
    """Propagate the features for up to 64 hops, and yield the forecast so far as it goes."""
    task = node_task(graph, config)
    config = Config(model="sgc", **{name: getattr(config, name) for name in FORECAST_SETTINGS})
    task = replace(task, config=config)
    setup = Setup.of(graph, config)
    homophily = edge_homophily(graph, neighbour_pairs(graph))
    homophily = np.nan if homophily is None else homophily
    state = Forecast(task.metric, homophily, connectivity.spectral_gap(graph), _notes(setup))
    state = replace(state, banded=graph.number is not None)
    fields = []
    for field in islice(connectivity.receptive_fields(graph, config.seed), HOPS[-1] + 1):
        fields.append(field)
        yield state

    state = replace(state, gains=(yield from gains(task, state)))
    cases = slice(graph.num_cases)
    known_labels = np.where(np.isin(task.split.parts, (TRAIN, VAL)), task.y, -1)[cases]
    rival = other_rivals(task)["trees"]
    linear: list[Control] = []
    trees: list[Control] = []
    for found in read_hops(setup, task, HOPS[-1], typed=bool(graph.relations)):
        if found:
            readout, h = found
            linear.append(readout)
            if readout.depth in TREE_HOPS:
                trial = replace(rival, config=rival.config.but(depth=readout.depth))
                (result,) = yield from last_of(run_trials(graph, [trial], RECENT), state)
                trees.append(Control.of_probe(task, readout.depth, np.asarray(result.answers)))
                state = replace(state, tree_rows=(*state.tree_rows, _row(trees[-1])))
            row = _row(readout) | cosines(h[cases], known_labels)
            state = replace(
                state, rows=(*state.rows, row | {"receptive_field": fields[readout.depth]})
            )
            state = _advised(state, task, linear, trees)
        yield state


def _row(readout: Control) -> dict[str, Any]:
    margin = 2 * standard_error(readout.resampled)
    return {"hop": readout.depth, "train": readout.train, "val": readout.val, "margin": margin}


def _advised(
    state: Forecast, task: NodeTask, linear: Sequence[Control], trees: Sequence[Control]
) -> Forecast:
    plain, sentence = _recommend(task, linear, "a linear probe")
    depth, top = plain, best(linear)
    if by_trees := best(trees).over(top).clearly_above:
        depth, sentence = _recommend(task, trees, "boosted trees")
        sentence += (
            " That speaks for trees and is a lower bound for the modern recipe, which may gain "
            "from more layers. A linear probe, which speaks for plain GCNs, peaks lower, at "
            f"{task.selector.write(top.val)}, with {count_of(plain, 'hop')} enough."
        )
    else:
        sentence += (
            " That speaks for plain recipes, such as GCN and SGC; trees do not clearly read more."
        )
    sentence += " This is an estimate; a search of trained models would test it."
    return replace(state, best_depth=depth, plain_depth=plain, by_trees=by_trees, sentence=sentence)


def _recommend(task: NodeTask, readouts: Sequence[Control], probe: str) -> tuple[int, str]:
    """The fewest hops that trail the peak neither clearly nor by much, and a sentence on them."""
    metric, write, peak = task.selector, task.selector.write, best(readouts)
    gaps = ((one, peak.over(one)) for one in readouts)
    possible = [(one, behind.size) for one, behind in gaps if not behind.clearly_above]
    enough = next((one for one, behind in possible if behind < WORTHWHILE), peak)
    structural = task.config.inputs == "structure"
    none, start = "no graph at all", "without the graph"
    if structural:
        none, start = "the structural inputs with no propagation", "on the structural inputs alone"
    text = f"Try depth {enough.depth}" if enough.depth else f"Try {none}"
    text += f": the validation {metric.title} of {probe} is {write(readouts[0].val)} {start}"
    if enough.depth and enough is not peak:
        text += f" and {write(enough.val)} at hop {enough.depth}"
    text += f", and peaks at hop {peak.depth}, at {write(peak.val)}" if peak.depth else ", its peak"
    text += "." if enough is peak else ", which is within noise."
    if possible and possible[0][0].depth < enough.depth:
        text += (
            f" With {len(task.cases['val']):,} validation nodes there are too few to tell: hop "
            f"{possible[0][0].depth} may be as good."
        )
    return enough.depth, text


def _notes(setup: Setup) -> tuple[str, ...]:
    notes = [
        "Similarity within and between classes uses training and validation labels only.",
        "The spectral gap is that of the largest component, taken as undirected, with self-loops "
        "and symmetric normalisation.",
    ]
    if setup.graph.num_nodes > connectivity.SAMPLED_NODES:
        notes.append(f"Receptive fields are means over {connectivity.SAMPLED_NODES} sampled nodes.")
    if setup.graph.relations:
        notes.append("The probe also counts each node's edges by type, so the advice is for rgcn.")
        notes.append(METHOD)
    if setup.projects_hops:
        notes.append(
            f"The inputs were first narrowed to {PROJECTED_WIDTH} columns by a seeded random "
            "projection, which lowers the probe's scores."
        )
    return tuple(notes)
