"""What any model is set against: the task's one list of rivals, as trials."""

from gcn_core.models import model_named
from gcn_core.settings.config import Config
from gcn_core.tasks import task_named
from gcn_core.tasks.labels import GRAPHLESS_TREES, HISTORY
from gcn_core.tasks.task import Task
from gcn_core.trials.trial import Trial

TITLES = {
    "model": "this model",
    "mlp": "MLP",
    "factorisation": "matrix factorisation",
    GRAPHLESS_TREES: "trees without the graph",
    "trees": "trees with the graph",
    HISTORY: "label history by key",
    "untyped_gcn": "GCN without the types",
    "label_propagation": "label propagation",
    "majority": "majority class",
    "mean": "training mean",
    "frequency": "tag frequency",
    "common_neighbours": "common neighbours",
    "adamic_adar": "Adamic-Adar",
    "resource_allocation": "resource allocation",
    "neighbours": "best neighbour measure",
    "complex": "ComplEx without hops",
    "fact_frequency": "frequency",
    "popular": "recent popularity",
    "filter": "graph filter",
    "chance": "chance",
    "popularity": "popularity",
}


def baseline_config(config: Config) -> Config:
    """The first rival: a network like ``config`` that does not read the graph."""
    return task_named(config.task).baseline_config(config)


def other_rivals(task: Task) -> dict[str, Trial]:
    """Those that owe nothing to the model, so that one fit serves a whole split."""
    return {
        name: Trial(name, config, thinned=name in (GRAPHLESS_TREES, HISTORY, "trees"))
        for name, config in task.rivals().items()
        if name != task.baseline
    }


def ignores_graph(config: Config) -> bool:
    return not model_named(config.model).hops(config)
