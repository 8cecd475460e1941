"""The models and the tasks as settings know them: which settings act on each, and its own recipe.

These are plain tables, so checking a ``Config`` or printing ``--help`` loads no torch.
"""

from collections.abc import Mapping, Set
from dataclasses import dataclass, field
from typing import Any

from gcn_core.settings.own_layer import OwnLayer


@dataclass(frozen=True)
class TaskScope:
    settings: Set[str] = frozenset()
    """Of the settings that not every task has, those that act on this one."""
    overrides: Set[str] = frozenset()
    """Settings of a model that this task leaves without effect."""
    unsuited: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """Values that settings cannot take."""
    default_preset: str = "gcn"
    recipe: Mapping[str, Any] = field(default_factory=dict)
    """What it changes in every network's preset, where that applies."""
    least_depth: int = 1


_OF_LABELS = frozenset({"class_weights", "metric", "batch_size", "edge_features", "directions"})
TASKS = {
    "node": TaskScope(_OF_LABELS | {"fanout", "skip_relations", "summaries"}),
    "link": TaskScope(
        unsuited={"split": ("per-class",)},
        # Dropping edges makes training resemble the test, where the link in question is absent.
        recipe={"hidden": 128, "bases": 4, "drop_edge": 0.5, "dropout": 0, "lr": 0.003}
        | {"weight_decay": 0, "epochs": 200, "patience": 50},
    ),
    "triple": TaskScope(
        {"batch_size"},
        overrides={"decay_on", "conv_decay"},
        unsuited={"split": ("per-class",)},
        default_preset="complex",
        recipe={"hidden": 128, "bases": 2, "dropout": 0, "lr": 0.01, "weight_decay": 0.01}
        | {"batch_size": 512, "epochs": 100, "patience": 10},
        least_depth=0,
    ),
    "recommend": TaskScope(
        {"choose_decay", "batch_size", "top_k"},
        overrides={"decay_on", "conv_decay"},
        unsuited={"split": ("per-class",)},
        default_preset="lightgcn",
        recipe={"hidden": 64, "dropout": 0, "lr": 0.01, "choose_decay": True}
        | {"batch_size": 8192, "epochs": 300, "patience": 15},
        least_depth=0,
    ),
    "graph": TaskScope(
        _OF_LABELS | {"pooling", "folds"},
        overrides={"dense_head", "output_heads"},  # It always has a dense head.
        # Ids cannot serve an unseen graph, and PairNorm would mix the graphs of a batch.
        unsuited={"inputs": ("ids",), "layer_norm": ("pairnorm",)},
        recipe={"hidden": 32, "dropout": 0, "bias": True, "weight_decay": 0}
        | {"batch_size": 32, "epochs": 60},
    ),
}


@dataclass(frozen=True)
class ModelScope:
    settings: Set[str]
    """Of the settings that not every model has, those that act on this one."""
    preset: Mapping[str, Any] = field(default_factory=dict)
    """Where its own recipe differs from Kipf and Welling's."""
    ignores: Set[str] = frozenset()
    """Of the other settings, those that do not act on it."""
    tasks: tuple[str, ...] = tuple(TASKS)
    least_depth: int = 1
    identity_init: bool = False
    """Whether its hidden layers can start as plain propagation."""
    recipes: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """By task, for a model that the task's own recipe does not suit."""


DENSE = frozenset({"hidden", "dropout", "input_dropout", "bias"})
"""The settings of a model with hidden layers."""
REPEATED = DENSE | {"layer_norm", "skip", "alpha", "decay_on", "dense_head"}
"""The settings of a model that repeats one layer."""
STACKED = REPEATED | {"virtual_node"}
"""Those, where the layer reads the graph."""
NORMALISED = frozenset({"adjacency_norm", "self_loops", "drop_edge"})
"""The settings of a model that multiplies by Â."""
NETWORK = frozenset({"init", "weight_decay", "choose_decay", "decay_on", "fanout", "batch_size"})
"""The settings that all networks have, and nothing else has."""
_NOT_TRAINED = NETWORK | {"inputs", "edge_features", "feature_norm", "lr", "epochs", "patience"}
# These papers have no recipe for few labels on one graph, so they borrow Kipf's regularisers.
_BORROWED = {"hidden": 64, "bias": True, "decay_on": "all"}

MODELS = {
    "gcn": ModelScope(STACKED | NORMALISED | {"self_path", "directions"}, identity_init=True),
    "mlp": ModelScope(REPEATED, identity_init=True),
    "sgc": ModelScope(
        NORMALISED | {"bias"},
        {"bias": True, "init": "linear", "lr": 0.2, "weight_decay": 2e-5, "epochs": 100},
        tasks=("node", "graph"),
    ),
    "appnp": ModelScope(
        DENSE | NORMALISED | {"alpha", "decay_on"},
        # The paper's penalty is λ/2 ‖W‖², so its λ is torch's weight decay as it stands.
        {"depth": 10, "hidden": 64, "weight_decay": 5e-3, "epochs": 1000, "patience": 100},
    ),
    "gcnii": ModelScope(
        DENSE | NORMALISED | {"alpha", "theta", "conv_decay"},
        {"depth": 64, "hidden": 64, "dropout": 0.6, "bias": True, "init": "linear"}
        | {"epochs": 1500, "patience": 100},
    ),
    "gat": ModelScope(
        STACKED | {"self_loops", "self_path", "drop_edge", "heads", "output_heads"},
        {"hidden": 64, "dropout": 0.6, "bias": True, "lr": 0.005, "decay_on": "all"}
        | {"epochs": 1000, "patience": 100},
        identity_init=True,
    ),
    "sage": ModelScope(STACKED | {"drop_edge"}, _BORROWED),
    "gin": ModelScope(STACKED | {"drop_edge"}, _BORROWED | {"layer_norm": "batch"}),
    "rgcn": ModelScope(
        STACKED | {"bases"}, {"dropout": 0, "bias": True, "decay_on": "all", "epochs": 50}
    ),
    "lightgcn": ModelScope(
        {"hidden", "adjacency_norm", "drop_edge"},
        {"task": "recommend", "depth": 3},
        tasks=("link", "recommend"),
    ),
    "trees": ModelScope(
        {"directions", "summaries"},
        {"lr": 0.1, "epochs": 150, "patience": 15},
        ignores=NETWORK | {"pooling"},
        tasks=("node", "link", "graph"),
        least_depth=0,
        recipes={"link": {"depth": 6, "patience": 30}, "graph": {"epochs": 60}},
    ),
    "labelprop": ModelScope(frozenset(), {"depth": 50}, _NOT_TRAINED, ("node",)),
    "neighbours": ModelScope(frozenset(), {"task": "link", "depth": 6}, _NOT_TRAINED, ("link",)),
    "popular": ModelScope(
        frozenset(), {"task": "recommend"}, _NOT_TRAINED | {"depth"}, ("recommend",)
    ),
    "filter": ModelScope(
        {"hidden"}, {"task": "recommend", "depth": 1}, _NOT_TRAINED, ("recommend",)
    ),
}
_OWN_LAYER = ModelScope(STACKED - {"bias"} | {"drop_edge", "self_path"}, ignores={"init"})


def model_scope(name: str) -> ModelScope:
    return _OWN_LAYER if isinstance(name, OwnLayer) else MODELS[name]
