"""Training on a GPU beside the same machine's CPU: an epoch's time, and the score.

python -m benchmarks.gpu

An epoch is a training step and a validation pass. Its time is the median of three rounds. A score
is the mean test score of three seeds with the whole recipe; the generated graph has none.
"""

import time
from collections import deque
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from statistics import mean, median
from tempfile import TemporaryDirectory
from typing import Any

import gcn_core
from benchmarks.graphs import real_graph
from benchmarks.large import write_graph
from benchmarks.page import publish
from gcn_core import Graph
from gcn_core.settings.presets import configure
from gcn_core.training.loop import fit

DEVICES = ("cpu", "cuda")
ROUNDS = SEEDS = 3
TIMED_EPOCHS = 10
CASES: list[tuple[str, str, dict[str, Any]]] = [
    ("cora", "GCN, 2 × 16", {}),
    ("cora", "GAT", {"preset": "gat"}),
    ("pubmed", "GCN, 4 × 64", {"depth": 4, "hidden": 64}),
    ("npz-minesweeper", "Modern GCN, 12 × 64", {"preset": "modern", "depth": 12, "epochs": 200}),
    ("lastfm-lightgcn", "LightGCN", {"preset": "lightgcn", "weight_decay": 1e-3, "epochs": 50}),
]
GENERATED_NODES = 300_000


def epoch_ms(graph: Graph, device: str, settings: dict[str, Any]) -> float:
    """The host waits for the device at the end of each epoch, so the clock needs no help."""
    runs = fit(graph, configure(**settings).but(device=device, epochs=10_000, patience=0))
    epochs = (run for run in runs if run.under_way is None)
    deque(islice(epochs, 5), 0)  # The first ones fill caches and load kernels.
    times = []
    for _ in range(ROUNDS):
        started = time.perf_counter()
        deque(islice(epochs, TIMED_EPOCHS), 0)
        times.append(time.perf_counter() - started)
    return 1000 * median(times) / TIMED_EPOCHS


def score(graph: Graph, device: str, settings: dict[str, Any]) -> float:
    runs = (gcn_core.train(graph, device=device, seed=seed, **settings) for seed in range(SEEDS))
    return mean(100 * run.score("test") for run in runs)


def generated() -> Graph:
    with TemporaryDirectory() as folder:
        _, edges, _, nodes = write_graph(Path(folder), GENERATED_NODES)
        return gcn_core.read(edges=edges, nodes=nodes)


def rows() -> Iterator[list[str]]:
    yield ["Graph", "Model", "CPU, ms", "GPU, ms", "CPU's score", "GPU's score"]
    for name, model, settings in CASES:
        graph = real_graph(name)
        times = [f"{epoch_ms(graph, device, settings):.1f}" for device in DEVICES]
        scores = [f"{score(graph, device, settings):.1f}" for device in DEVICES]
        yield [f"`{name}`", model, *times, *scores]
    graph, settings = generated(), {"depth": 3, "hidden": 128}
    times = [f"{epoch_ms(graph, device, settings):.1f}" for device in DEVICES]
    yield [f"{GENERATED_NODES:,} generated nodes", "GCN, 3 × 128", *times, "", ""]


if __name__ == "__main__":
    publish("gpu", rows())
