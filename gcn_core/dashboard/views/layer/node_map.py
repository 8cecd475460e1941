"""A map of the loaded graph's nodes, to pick one from."""

import time
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from gcn_core.experiments.explain.nodes import map_rows
from gcn_core.measures.projection import linear_layout
from gcn_core.measures.umap_client import UmapWorker, WorkerLost
from gcn_core.nn.adjacency import Adjacency
from gcn_core.settings.config import Config
from gcn_core.values.arrays import Floats, Ints
from gcn_core.values.graph import Graph


class NodeMap(NamedTuple):
    nodes: Ints
    points: Floats
    method: str


def node_maps(
    graph: Graph, config: Config, adjacency: Adjacency, worker: UmapWorker
) -> Iterator[NodeMap | None]:
    """PCA at once, and UMAP when the worker is ready."""
    nodes, rows = map_rows(graph, config, adjacency)
    yield NodeMap(nodes, linear_layout(rows), "PCA")
    while not worker.failed:
        with suppress(WorkerLost):
            yield NodeMap(nodes, worker.fit(rows, None, False), "UMAP")
            return
        time.sleep(0.1)
        yield None
