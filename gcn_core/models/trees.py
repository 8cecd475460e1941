"""Gradient-boosted trees on a node's columns, its structure and summaries of its neighbourhood."""

from gcn_core.loading.edge_summaries import width
from gcn_core.models.model import Footprint, Model
from gcn_core.settings.config import Config
from gcn_core.values.graph import Graph

WIDEST = 64
"""More features than this are summarised by their leading singular vectors."""


def summarised(depth: int) -> list[int]:
    """The hops whose means become columns. Far hops differ little, so most are passed over."""
    return [hop for hop in range(1, depth + 1) if hop in (1, 2, 3, 4, 8, 16, 32, depth)]


def _footprint(config: Config, graph: Graph) -> Footprint:
    """Each column is held once for all nodes, and for the training nodes in float64 too."""
    if graph.keyed:
        return Footprint(layers=0, by_node=4 * WIDEST * graph.num_cases // graph.num_nodes)
    ways = 2 if graph.directed or config.directions == "apart" else 1
    own = min(graph.spec.width or WIDEST, WIDEST)
    own += width(graph, config.edge_features)
    return Footprint(layers=0, by_node=3 * own * (2 + ways * (1 + len(summarised(config.depth)))))


MODEL = Model(
    title="tree model",
    step="hop",
    learner="trees",
    follows_keys=True,
    footprint=_footprint,
)
