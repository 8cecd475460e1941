"""How much memory a run will take, worked out before anything is built."""

from gcn_core.loading.edge_summaries import width
from gcn_core.models import model_named
from gcn_core.settings.config import Config, applies
from gcn_core.system import machine
from gcn_core.system.errors import InputError
from gcn_core.tasks import task_named
from gcn_core.values.graph import Graph

SAMPLING = {"fanout": 10, "batch_size": 1024, "epochs": 10}
"""A first try on a large graph, where one epoch is hundreds of steps."""
SUMMARY_COPIES = 4
"""Of the edges' summaries, while they are encoded and scaled."""
_FLAGS = " ".join(f"--{name.replace('_', '-')} {value}" for name, value in SAMPLING.items())
_SAMPLE = f"Sample neighbours, as with {_FLAGS}."


class NeedsSampling(InputError):
    """The whole graph would not fit in memory, but sampled batches would."""

    @property
    def problem(self) -> str:
        return str(self).removesuffix(_SAMPLE)


def check(graph: Graph, config: Config, free: float | None = None) -> None:
    free = machine.free_memory() if free is None else free
    if (size := needed(graph, config)) > free:
        problem = (
            f"Training this would take about {size / 2**30:,.1f} GiB of memory, and "
            f"{free / 2**30:,.1f} GiB is free."
        )
        if _can_sample(config) and needed(graph, config.but(**SAMPLING)) <= free:
            raise NeedsSampling(f"{problem} {advice(config)}")
        raise InputError(f"{problem} {_smaller(config)}")


def obstacle(graph: Graph, config: Config, free: float) -> tuple[bool, str]:
    """Whether ``config`` fits only with sampling; and if not even so, why."""
    try:
        check(graph, config, free)
    except NeedsSampling:
        return True, ""
    except InputError as error:
        return False, str(error).removesuffix(_smaller(config)).strip()
    return False, ""


def advice(config: Config) -> str:
    return _SAMPLE if _can_sample(config) else _smaller(config)


def needed(graph: Graph, config: Config) -> float:
    """Bytes at the peak of training, beyond the graph itself."""
    n, entries = graph.num_nodes, 2 * graph.num_edges + graph.num_nodes
    outputs = len(graph.label_names) or config.hidden
    layers, extra, passing, by_entry, by_node = model_named(config.model).footprint(config, graph)
    extra += config.self_path + config.virtual_node + (config.directions == "apart")
    learns_ids = task_named(config.task).learns_ids
    ids = config.inputs == "ids" or learns_ids or not (graph.spec.width or config.edge_features)
    summarised = width(graph, config.edge_features)
    weights = (graph.spec.width + summarised + n * ids) * (config.hidden if layers else outputs)
    weights += layers * config.hidden**2
    # What one layer keeps for the backward pass, or needs for a moment in inference.
    layer = (5 + 2 * extra) * n * config.hidden + passing * entries
    kept: float = layers * (layer + by_entry * entries)
    if config.fanout:
        kept = max(kept * reached(graph, config) / n, layer + (config.skip == "jk") * kept / 3)
    kept += by_node * n
    features = (0 if graph.x is None else 2 * graph.x.size) + SUMMARY_COPIES * n * summarised
    # A weight has a gradient, two moments in Adam, and the best and the latest copy.
    return 4 * (6 * (1 + extra) * weights + kept + features + 4 * n * outputs) + 50 * entries


def reached(graph: Graph, config: Config, batch: int | None = None) -> float:
    """About how many nodes one sampled batch reaches, at most."""
    hops = model_named(config.model).hops(config)
    arcs = graph.num_edges if graph.directed else 2 * graph.num_edges
    degree = min(arcs / graph.num_nodes, config.fanout)
    of_one = sum(degree**k for k in range(hops + 1))
    return min((batch or config.batch_size) * of_one, graph.num_nodes)


def _can_sample(config: Config) -> bool:
    return applies("fanout", vars(config)) and not config.fanout


def _smaller(config: Config) -> str:
    batches = "batch_size, fanout, " if config.fanout else ""
    hidden = " or hidden" if applies("hidden", vars(config)) else ""
    return f"Lower {batches}depth{hidden}."
