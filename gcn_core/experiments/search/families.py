"""What a search tries: for each task a short list of recipes, cheapest first.

A family starts from one model, and moves from its best one to neighbouring values of its axes.
Starts are brief, so that a loser costs little. Leaders are then trained for longer.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from gcn_core.experiments.relations import harmful
from gcn_core.models import model_named
from gcn_core.settings.config import Config, applies
from gcn_core.settings.own_layer import OwnLayer
from gcn_core.settings.presets import for_same_data
from gcn_core.tasks import task_named
from gcn_core.tasks.subgraphs import in_pieces
from gcn_core.training.inputs import like_word_counts
from gcn_core.trials.rivals import ignores_graph
from gcn_core.values.graph import Graph

Axes = dict[str, tuple[Any, ...]]

MOST_EPOCHS = 2000
LONGER = 3
"""The factor by which a model that was still improving gets more epochs."""
FIRST_TREES = 1000
"""A round grows a tree for each class, so many classes start with fewer rounds."""


@dataclass(frozen=True, eq=False)
class Family:
    name: str
    preset: str
    start: Mapping[str, Any]
    depths: tuple[int, ...] = ()
    axes: Axes = field(default_factory=dict)
    """Other settings, the most telling first, each with its values in order."""
    suits: Callable[[Graph], bool] = lambda graph: True
    like: str = ""
    """A cheaper family whose score says whether this one is worth a start."""

    def first(self, graph: Graph, base: Config) -> Config:
        config = for_same_data(self.preset, base).but(**self.start)
        if base.edge_features and applies("edge_features", vars(config)):
            config = config.but(edge_features=base.edge_features)
        if applies("epochs", vars(config)) and not applies("hidden", vars(config)):
            rounds = max(FIRST_TREES // max(len(graph.label_names), 1), 10)
            return config.but(epochs=min(config.epochs, rounds))
        return config

    def moves(self, graph: Graph, config: Config, improving: bool) -> Iterator[Config]:
        """Deeper, longer, shallower, and then a step along each other axis."""
        deeper, shallower = _beside(self.depths, config.depth)
        yield from (config.but(depth=depth) for depth in deeper)
        if improving and applies("epochs", vars(config)) and config.epochs < MOST_EPOCHS:
            yield config.but(epochs=min(LONGER * config.epochs, MOST_EPOCHS))
        yield from (config.but(depth=depth) for depth in shallower)
        for name, values in self.axes.items():
            if applies(name, vars(config)) and _varies(name, graph, config):
                above, below = _beside(values, getattr(config, name))
                yield from (config.but(**{name: value}) for value in (*above, *below))


def _beside(values: tuple[Any, ...], value: Any) -> tuple[tuple[Any, ...], tuple[Any, ...]]:
    """The next value and the one before, where there are such."""
    if value not in values:
        return (), ()
    place = values.index(value)
    return values[place + 1 : place + 2], values[max(place - 1, 0) : place]


def _varies(name: str, graph: Graph, config: Config) -> bool:
    """Only word counts can be scaled in two sensible ways, and keys are followed in one."""
    if name != "feature_norm":
        return True
    if graph.keyed and model_named(config.model).follows_keys:
        return False
    rows = task_named(config.task).row_normalises and config.inputs == "auto"
    return rows and like_word_counts(graph)


def _has_features(graph: Graph) -> bool:
    return graph.x is not None


def _lacks_features(graph: Graph) -> bool:
    return graph.x is None


def _is_keyed(graph: Graph) -> bool:
    return graph.keyed


def _lacks_keys(graph: Graph) -> bool:
    return not graph.keyed


def _is_typed(graph: Graph) -> bool:
    return graph.triples is not None


def _has_rows(graph: Graph) -> bool:
    """Whether the edge rows say more than the edges: by their columns, repeats or direction."""
    if graph.keyed or graph.descriptors:
        return False
    rows, pairs = graph.arcs, graph.outgoing
    # Many files of undirected edges list each once, in an order that means nothing.
    mutual = (pairs * pairs.T).nnz > (pairs.diagonal() != 0).sum()
    directed = (mutual or graph.directed) and (pairs != pairs.T).nnz > pairs.nnz / 10
    return bool(graph.edge_columns or directed or len(rows) > 1.1 * pairs.nnz)


_ROWS: dict[str, Any] = {"edge_features": "all", "directions": "apart"}
_HUBS: dict[str, Any] = {"virtual_node": True, "depth": 4}
_WAYS: Axes = {"directions": ("merged", "apart")}
_INPUTS: Axes = {"inputs": ("auto", "structure")}
_TREES: Axes = {"lr": (0.03, 0.1, 0.3), "feature_norm": ("auto", "standard")}
_NETWORK: Axes = {
    "weight_decay": (5e-2, 5e-3, 5e-4, 5e-5, 0),
    "feature_norm": ("auto", "standard"),
    "dropout": (0, 0.2, 0.5, 0.7),
    "hidden": (16, 32, 64, 256),
}
_MODERN = _NETWORK | {"adjacency_norm": ("symmetric", "row"), "lr": (0.003, 0.01)}
_DEEP = (1, 2, 4, 8, 12, 16, 24, 32)
_BRIEF = {"hidden": 64, "epochs": 150, "patience": 100}

_NODES = (
    Family("label propagation", "labelprop", {"depth": 8}, (1, 2, 4, 8, 16, 32, 64)),
    Family("label history", "trees", {"summaries": "history"}, (2, 3, 4), _TREES, _is_keyed),
    Family("trees along keys", "trees", {}, (1, 2, 3, 4, 6), _TREES, _is_keyed),
    Family("R-GCN", "rgcn", {}, (1, 2, 3), _NETWORK, _is_typed),
    Family("trees on edge rows", "trees", _ROWS, (1, 2, 3, 4), _TREES | _WAYS, _has_rows),
    Family("GCN", "gcn", _BRIEF, (1, 2, 3, 4, 8), _NETWORK | _INPUTS),
    Family("trees", "trees", {}, (1, 2, 3, 4, 8), _INPUTS | _TREES, _lacks_keys),
    Family("trees without the graph", "trees", {"depth": 0}, (), _TREES, _has_features),
    Family("MLP", "mlp", _BRIEF | {"bias": True}, (), _NETWORK),
    Family("virtual-node GCN", "modern", _HUBS | {"epochs": 100}, _DEEP, _MODERN, in_pieces),
    Family("modern GCN", "modern", {"depth": 4, "epochs": 100}, _DEEP, _MODERN),
    Family(
        "modern GCN on edge rows",
        "modern",
        _ROWS | {"depth": 2, "epochs": 100},
        _DEEP,
        _WAYS | _MODERN,
        _has_rows,
        like="trees on edge rows",
    ),
    Family(
        "modern GCN on structure",
        "modern",
        {"depth": 2, "epochs": 100, "inputs": "structure"},
        _DEEP,
        _MODERN,
        _lacks_features,
    ),
    Family(
        "APPNP",
        "appnp",
        _BRIEF,
        (2, 4, 10, 20),
        _NETWORK | {"alpha": (0.05, 0.1, 0.2, 0.5)},
    ),
    Family(
        "GCNII",
        "gcnii",
        {"depth": 16, "epochs": 500},
        (4, 8, 16, 32, 64),
        _NETWORK | {"conv_decay": (1e-2, 5e-4, 0), "alpha": (0.1, 0.2, 0.5)},
        like="APPNP",
    ),
)

_EMBEDDING: Axes = {
    "drop_edge": (0.0, 0.2, 0.5, 0.8),
    "lr": (0.001, 0.003, 0.01),
    "hidden": (32, 128, 256),
    "dropout": (0, 0.2, 0.5),
}
_LINKS = (
    Family("neighbours", "neighbours", {}, (3, 6)),
    Family("trees on pairs", "trees", {}, (2, 3, 6, 12), {"lr": (0.03, 0.1, 0.3)}),
    Family("GCN", "gcn", {"depth": 1}, (1, 2, 3, 4), _EMBEDDING | {"inputs": ("auto", "ids")}),
    Family("MLP", "mlp", {}, (), _EMBEDDING),
    Family("APPNP", "appnp", {"depth": 4}, (2, 4, 10, 20), _EMBEDDING),
    Family("GraphSAGE", "sage", {}, (1, 2, 3), _EMBEDDING),
    Family("R-GCN", "rgcn", {}, (1, 2, 3), _EMBEDDING, _is_typed, like="GCN"),
)

_RANKING: Axes = {"weight_decay": (1e-5, 1e-4, 1e-3, 1e-2, 3e-2, 0.1), "hidden": (32, 64, 128, 256)}
_RECOMMENDATION = (
    Family("graph filter", "filter", {}, (1, 2), {"hidden": (8, 16, 32, 64, 128, 256)}),
    Family("popularity", "popular", {}),
    Family(
        "matrix factorisation",
        "lightgcn",
        {"depth": 0, "weight_decay": 1e-2, "epochs": 100},
        (),
        _RANKING,
    ),
    Family(
        "LightGCN", "lightgcn", {"weight_decay": 1e-3, "epochs": 100}, (1, 2, 3, 4, 6), _RANKING
    ),
)

_COMPLEX: Axes = {
    "weight_decay": (0, 1e-3, 3e-3, 1e-2, 3e-2, 0.1),
    "hidden": (32, 64, 128, 256, 512),
}
_FACTS = (
    Family("ComplEx", "complex", {}, (), _COMPLEX | {"lr": (0.003, 0.01, 0.03)}),
    Family("R-GCN", "rgcn", {"depth": 1}, (1, 2), _COMPLEX),
)

_POOLED: Axes = {"pooling": ("sum", "mean"), "hidden": (16, 32, 64), "dropout": (0, 0.2, 0.5)}
_GRAPHS = (
    Family("trees", "trees", {}, (1, 2, 3, 4), _TREES),
    Family("trees without the graph", "trees", {"depth": 0}, (), _TREES),
    Family("trees on edge rows", "trees", _ROWS, (1, 2, 3, 4), _TREES | _WAYS, _has_rows),
    Family("GIN", "gin", {"epochs": 30}, (1, 2, 3, 4, 6), _POOLED),
    Family("virtual-node GIN", "gin", _HUBS | {"epochs": 30}, (2, 3, 4, 6), _POOLED, like="GIN"),
    Family("GCN", "gcn", {"epochs": 30}, (1, 2, 3, 4, 6), _POOLED),
    Family("MLP", "mlp", {"epochs": 30}, (), _POOLED),
)

_BY_TASK = {
    "node": _NODES,
    "link": _LINKS,
    "triple": _FACTS,
    "recommend": _RECOMMENDATION,
    "graph": _GRAPHS,
}


def families_for(graph: Graph, base: Config) -> tuple[Family, ...]:
    """With a user's own layer, that in each GCN's place, beside the models without the graph."""
    families = tuple(family for family in _BY_TASK[base.task] if family.suits(graph))
    if skipped := harmful(graph, base):
        families = tuple(_skipping(family, skipped) for family in families)
    if not isinstance(layer := base.model, OwnLayer):
        return families
    stacks = [f for f in families if "GCN" in f.name.split() and "directions" not in f.start]
    own = [
        replace(f, name=f.name.replace("GCN", layer.short), start={**f.start, "model": layer})
        for f in stacks or [Family("GCN", "gcn", {"epochs": 100}, (1, 2, 3, 4), _RANKING)]
    ]
    return *own, *(f for f in families if ignores_graph(f.first(graph, base)))


def _skipping(family: Family, relations: str) -> Family:
    """It starts without these relations, and tries them again once it leads."""
    if family.preset in ("trees", "mlp"):
        return family
    start = {**family.start, "skip_relations": relations}
    return replace(family, start=start, axes={"skip_relations": (relations, "")} | family.axes)
