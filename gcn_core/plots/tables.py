"""Tables and titles that the dashboard, the command line and the report all show."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from gcn_core.experiments.diagnosis.diagnose import Diagnosis
from gcn_core.experiments.diagnosis.remedies import STAY
from gcn_core.experiments.sweep.result import Sweep
from gcn_core.measures.smoothness import SMOOTHNESS
from gcn_core.models import model_named
from gcn_core.settings.config import Config, applies
from gcn_core.tasks import task_named

VERDICTS = {
    "healthy": "Healthy",
    "over_smoothing": "Over-smoothing",
    "failed_to_train": "Failed to train",
    "overfitting": "Overfitting",
    "too_shallow": "Too shallow",
    "bottleneck": "A bottleneck",
    "weak_recipe": "Weak recipe",
    "graph_does_not_help": "The graph does not help",
    "inconclusive": "Inconclusive",
}
MEANINGS = {
    "over_smoothing": "Each hop averages a node with its neighbours. After this many, nodes of "
    "different classes look alike, whatever the weights.",
    "failed_to_train": "Learning did not find good weights. In a deep stack the usual reason is "
    "that a signal shrinks or grows with every layer, until the gradient is of no use.",
    "overfitting": "The model fits the labels that it trains on, and carries too little over to "
    "other nodes.",
    "too_shallow": "What decides a node's label lies further away than the model can see, or "
    "takes more steps to work out.",
    "bottleneck": "What decides a label lies far away, and must squeeze through a few edges that "
    "carry everything else too. It is lost on the way, however deep the model. A virtual node is a "
    "hub that every node of a component reads, and so a way round.",
    "weak_recipe": "The kind of model, or its settings, holds the score back. A search tries "
    "many others.",
    "graph_does_not_help": "A node's neighbours say no more about its label than its own features.",
}
"""What the verdicts that name a cause mean, for a reader who is new to them."""
HEADINGS = {
    "train": "training",
    "val": "validation",
    "val_std": "validation s.d.",
    "test_std": "test s.d.",
    "error": "standard error",
    "edge_noise": "edges damaged",
    **SMOOTHNESS,
    "roc_auc": "ROC-AUC",
    "ap": "average precision",
}
"""Columns of the library's tables, in words."""
_REMEDIES = {
    "residual": "adds each layer's input to its output",
    "dropedge": "drops edges at random while it trains",
    "pairnorm": "spreads the nodes apart after each layer",
    "jk": "classifies from all layers at once",
    "appnp": "predicts first, then propagates the predictions",
    "modern": "gives a node's own values weights of their own, and normalises every layer",
    "gcnii": "mixes the first layer into every later one",
}
_COUNTS = {
    "graphs": "Graphs",
    "users": "Users",
    "items": "Items",
    "nodes": "Nodes",
    "undirected_edges": "Linked pairs",
    "relation_types": "Edge types",
    "features": "Features",
    "classes": "Classes",
    "tags": "Tags",
    "labelled_nodes": "Labelled",
    "components": "Components",
    "edge_homophily": "Homophily",
}


def model_name(config: Config) -> str:
    model = model_named(config.model)
    if not applies("depth", vars(config)):
        return model.title
    if config.depth or not model.layered:
        modern = config.self_path and config.dense_head and config.layer_norm == "batch"
        title = f"modern {model.title}" if modern else model.title
        name = f"{config.depth}-{model.step} {title}"
        return f"{name} with a virtual node" if config.virtual_node else name
    return "ComplEx" if task_named(config.task).baseline == "complex" else "Matrix factorisation"


def counts(summary: dict[str, Any]) -> dict[str, str]:
    """The headline counts of a graph's summary, as text."""
    return {label: f"{summary[key]:,}" for key, label in _COUNTS.items() if key in summary}


def explain_remedies(names: Iterable[str]) -> str:
    """What those of ``names`` that are remedies do."""
    return "; ".join(f"{name} {_REMEDIES[name]}" for name in names if name in _REMEDIES)


def sweep_table(sweep: Sweep) -> pd.DataFrame:
    """The summary, without its column of noise where no edge was damaged."""
    summary = sweep.summary
    return summary if summary["edge_noise"].any() else summary.drop(columns="edge_noise")


def remedy_table(diagnosis: Diagnosis) -> pd.DataFrame:
    rows = [
        (r.name, r.config.depth, r.val, r.val_std, "" if r.name == STAY else str(r.gap))
        for r in diagnosis.remedies
    ]
    return pd.DataFrame(rows, columns=["remedy", "depth", "val", "val_std", "over two layers"])
