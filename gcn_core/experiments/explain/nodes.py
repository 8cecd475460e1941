"""Ways to single out a node: by its name, or on a map."""

import numpy as np
import torch

from gcn_core.measures.projection import sample
from gcn_core.measures.record import narrow
from gcn_core.nn.adjacency import Adjacency
from gcn_core.settings.config import Config
from gcn_core.system.errors import InputError
from gcn_core.training.inputs import Inputs
from gcn_core.values.arrays import Floats, Ints
from gcn_core.values.graph import Graph

MAP_NODES = 3000
MAP_WIDTH = 64


def node_name(graph: Graph, node: int) -> str:
    """A node's id, after its side if it has one: a user and an item may share an id."""
    side = "" if not graph.users else "user " if node < graph.users else "item "
    return side + graph.ids[node]


def find_node(graph: Graph, name: str) -> int:
    """The node with this ``node_name``, or else the first with this id."""
    name = name.strip()
    side, _, rest = name.partition(" ")
    if graph.users and side in ("user", "item"):
        for node in np.flatnonzero(graph.ids == rest).tolist():
            if node_name(graph, node) == name:
                return node
    if len(found := np.flatnonzero(graph.ids == name)):
        return int(found[0])
    examples = " or ".join(repr(node_name(graph, node)) for node in (0, graph.num_nodes - 1))
    raise InputError(f"{graph.name} has no node {name!r}. Give an id such as {examples}.")


def typical_node(graph: Graph) -> int:
    """One on the map with enough neighbours to show something, but no hub."""
    nodes = sample(graph.num_nodes, MAP_NODES)
    by_degree = nodes[np.argsort(np.diff(graph.matrix.indptr)[nodes], kind="stable")]
    return int(by_degree[3 * len(nodes) // 4])


def node_labels(graph: Graph) -> Ints:
    """Each node's own class, or −1. The labels of a collection are its graphs', not its nodes'."""
    return np.full(graph.num_nodes, -1) if graph.y is None or not graph.plain else graph.y


def map_rows(graph: Graph, config: Config, adjacency: Adjacency) -> tuple[Ints, Floats]:
    """A fixed sample of nodes and their rows of Â²X, which need neither labels nor training."""
    x = narrow(Inputs.fit(graph, config).matrix(graph), MAP_WIDTH)
    nodes = sample(graph.num_nodes, MAP_NODES)
    return nodes, (adjacency @ (adjacency @ torch.tensor(x))).numpy()[nodes]
