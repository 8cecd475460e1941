"""Propagation alone: what a linear classifier can still read from ÂᴷX, with no network to train."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
import torch
from torch import Tensor

from gcn_core.experiments.diagnosis.controls import Control
from gcn_core.measures.record import narrow
from gcn_core.settings.config import Config, applies
from gcn_core.system.errors import InputError
from gcn_core.tasks import task_named
from gcn_core.tasks.labels import LabelTask
from gcn_core.tasks.node import NodeTask
from gcn_core.training.setup import Setup
from gcn_core.values.arrays import Floats, dense
from gcn_core.values.graph import Graph

HOPS = (0, 1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64)
LABELS_ONLY = (
    "The diagnosis is for labels, not for links, facts or items. A depth sweep serves those."
)
NODES_ONLY = "The forecast is for the labels of nodes. A depth sweep serves every task."
PROJECTED_WIDTH = 512
PENALTIES = (10.0, 1.0, 0.1, 0.01, 0.001)
"""Ridge penalties, in units of the Gram matrix's mean eigenvalue. The first wins a tie."""
BLUR = 1e-3
"""Noise that the probe reads through, as a share of each feature's spread before propagation.

Â is usually invertible, so exact arithmetic would find the classes at any depth, in differences
far too faint for gradient descent to use.
"""


def node_task(graph: Graph, config: Config) -> NodeTask:
    if "forecast" not in task_named(config.task).offers:
        raise InputError(NODES_ONLY)
    return NodeTask.of(graph, config).to_choose()


def read_hops(
    setup: Setup, task: LabelTask, depth: int, typed: bool = False
) -> Iterator[tuple[Control, Floats] | None]:
    """A probe and the features it read, at each of ``HOPS`` below ``depth`` and at ``depth``.

    With ``typed``, hop k also reads the counts of each type of edge, propagated k − 1 times: what
    R-GCN can tell from the types alone. Yields None between them, so that a caller can stop.
    """
    known = np.r_[task.cases["train"], task.cases["val"]]

    def of_cases(h: Floats) -> Floats:
        return h[known] if task.graph.plain else task.case_inputs(h)[known]

    def start(view: Setup) -> Floats:
        return (
            narrow(view.features, PROJECTED_WIDTH) if setup.projects_hops else dense(view.features)
        )

    x = start(setup)
    hops = setup.as_seen(
        lambda view: _propagate(view, x if view is setup else start(view)), ["val"]
    )
    rng = np.random.default_rng(setup.config.seed)
    spread = x[setup.present].std(axis=0)
    blur = BLUR * spread * rng.standard_normal((len(known), x.shape[1]), np.float32)
    types = setup.as_seen(lambda v: _propagate(v, _type_counts(v.message_graph, x)), ["val"])
    for hop, h in enumerate(islice(hops, depth + 1)):
        yield None
        rows = of_cases(h) + blur
        if typed and hop:
            rows = np.hstack([rows, of_cases(next(types))])
        if hop in (*HOPS, depth):
            fits = []
            for scores in _ridge(rows, task):
                logits = np.zeros((len(task.y), task.outputs), np.float32)
                logits[known] = scores
                fits.append(Control.of_probe(task, hop, logits))
                yield None
            yield max(fits, key=lambda readout: task.selector.merit(readout.val)), h


def averages(setup: Setup) -> bool:
    """Whether the model's mixing adds neighbours up. Subtracting sharpens, and cannot smooth."""
    positive = np.random.default_rng(0).random((setup.graph.num_nodes, 8), np.float32)
    adjacency = setup.model.untyped_operator(setup.message_graph, setup.config)
    return bool(setup.model.mix(torch.from_numpy(positive), adjacency).min() >= 0)


def _type_counts(graph: Graph, x: Floats) -> Floats:
    """Each node's outgoing and incoming edges of each type, with as much variance as ``x`` has."""
    node, _, relation = graph.typed_arcs
    counts = np.zeros((graph.num_nodes, 2 * len(graph.relations)), np.float32)
    np.add.at(counts, (node, relation), 1)
    counts = np.log1p(counts)
    return counts * np.sqrt((x.var(0).sum() or 1) / (counts.var(0).sum() or 1))


def _propagate(setup: Setup, x: Floats) -> Iterator[Floats]:
    """The model's own mixing of nodes, over and over, without its weights and activations."""
    config = setup.config
    keeps_self = config.skip == "residual" or config.self_path or setup.model.keeps_self
    adjacency = setup.model.untyped_operator(setup.message_graph, config)
    h = start = torch.tensor(x, dtype=torch.float32)
    size = float(np.abs(x).max())
    limit = size * (1 if adjacency.norm == "none" else 1e12)
    while True:
        yield h.numpy()
        mixed = setup.model.mix(h, adjacency)
        h = mixed.lerp_(h, 0.5) if keeps_self else mixed
        if applies("alpha", vars(config)):
            h = h.lerp_(start, config.alpha)
        # Sums over neighbours would overflow. Shrinking is left alone: it is what a model suffers.
        if (largest := max(float(h.max()), -float(h.min()))) > limit:
            h, start = h * (size / largest), start * (size / largest)


def _ridge(rows: Floats, task: LabelTask) -> Iterator[Floats]:
    """Class scores for ``rows`` under each penalty; the training nodes' rows come first.

    Least squares on one-hot labels has a closed form, so this probe cannot itself fail to train.
    """
    ideal, weights = task.target.matrix(task.cases["train"])
    share = torch.tensor(weights / weights.sum())
    x, y = (torch.tensor(values, dtype=torch.float64) for values in (rows, ideal))
    x -= share @ x[: len(y)]
    prior, root = share @ y, share.sqrt()[:, None]
    for coefficients in _ridge_path(root * x[: len(y)], root * (y - prior)):
        yield (x @ coefficients + prior).numpy()


def _ridge_path(x: Tensor, y: Tensor) -> Iterator[Tensor]:
    """W = (XᵀX + λI)⁻¹XᵀY = Xᵀ(XXᵀ + λI)⁻¹Y, by whichever is the smaller system."""
    wide = x.shape[1] > x.shape[0]
    gram, target = (x @ x.T, y) if wide else (x.T @ x, x.T @ y)
    unit = torch.eye(len(gram), dtype=gram.dtype) * (float(gram.diagonal().mean()) or 1.0)
    for penalty in PENALTIES:
        solved = torch.cholesky_solve(target, torch.linalg.cholesky(gram + penalty * unit))
        yield x.T @ solved if wide else solved
