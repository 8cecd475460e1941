"""Epochs and sweeps beside PyG's fastest set-up.

An epoch is one pass over the training data and one validation pass. Ours is a turn of the loop that
``gcn_core.train`` runs. A short trial picks PyG's two fastest set-ups. Each round then times every
contender once, so that a busy moment hits them alike, and the tables hold medians.
"""

import sys
import time
import warnings
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import cache, partial
from itertools import islice, pairwise
from multiprocessing import get_context
from multiprocessing.synchronize import Barrier
from statistics import median
from typing import Any

import torch

import gcn_core
from benchmarks import peer
from benchmarks.graphs import real_graph
from benchmarks.harness import at_least
from benchmarks.page import Row, publish
from gcn_core import Config, Graph
from gcn_core.settings.presets import configure
from gcn_core.system import machine
from gcn_core.training.loop import fit
from gcn_core.training.setup import Setup

Start = Callable[[], Iterator[object]]
"""Begins a training, which yields after each epoch."""

# The epochs that PyG is timed over come before the least speed-up that is accepted, if any.
GCNS = [
    ("cora", 2, 16, 100, 8),
    ("cora", 16, 64, 10, 5),
    ("pubmed", 2, 16, 10, None),
    ("pubmed", 8, 64, 3, None),
]
MODELS: list[tuple[str, dict[str, Any], int, int | None]] = [
    ("npz-minesweeper", {"preset": "modern", "depth": 12}, 4, 2),
    ("cora", {"preset": "gcnii", "depth": 16}, 8, 4),
    ("cora", {"preset": "sage"}, 40, 3),
    ("cora", {"preset": "gat"}, 15, None),
    ("cora", {"preset": "gin"}, 30, None),
    ("aifb", {"preset": "rgcn"}, 2, None),
    ("lastfm-lightgcn", {"preset": "lightgcn", "weight_decay": 1e-3}, 2, 2),
]
DEPTHS, SEEDS = (1, 2, 3, 4, 8, 16, 32), 5


def _seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def _medians(contenders: Mapping[str, Callable[[], float]], rounds: int) -> dict[str, float]:
    times = [{who: run() for who, run in contenders.items()} for _ in range(rounds)]
    return {who: median(row[who] for row in times) for who in contenders}


def _epoch(start: Start, epochs: int) -> float:
    steps = start()
    deque(islice(steps, 2), 0)  # The first epochs fill caches and load kernels.
    return _seconds(lambda: deque(islice(steps, epochs), 0)) / epochs


def _ranked(graph: Graph, config: Config, epochs: int) -> dict[str, Start]:
    """PyG's set-ups, the fastest first."""
    starts = {n: peer.epochs(graph, config, how) for n, how in peer.set_ups(graph, config).items()}
    return dict(sorted(starts.items(), key=lambda named: _epoch(named[1], epochs)))


def _products(graph: Graph, config: Config, epochs: int) -> float:
    """The matrix products of an epoch and nothing else, by the fastest kernels that torch has."""
    setup = Setup.of(graph, config)
    x: Any = setup.x
    a, widths = setup.adjacency.operator, [*[config.hidden] * (config.depth - 1), setup.outputs]
    first = torch.rand(setup.features.shape[1], widths[0])
    h = {width: torch.rand(graph.num_nodes, width) for width in widths}
    weights = [torch.rand(shape) for shape in pairwise(widths)]

    def epoch() -> None:
        _ = x @ first, x @ first, x.T @ h[widths[0]]
        for width in widths:
            _ = a @ h[width], a @ h[width], a.T @ h[width]
        for w in weights:
            before, after = h[w.shape[0]], h[w.shape[1]]
            before @ w, before @ w, before.T @ after, after @ w.T

    epoch()
    return _seconds(lambda: [epoch() for _ in range(epochs)]) / epochs  # type: ignore[func-returns-value]


def _race(
    graph: Graph, config: Config, epochs: int, least: int | None, rounds: int, **more: Any
) -> tuple[Row, dict[str, float]]:
    """The cells of a row, and all medians in milliseconds."""
    finalists = dict(islice(_ranked(graph, config, epochs // 10 + 1).items(), 2))
    contenders = {name: partial(_epoch, start, epochs) for name, start in finalists.items()}
    ours = partial(fit, graph, config.but(epochs=10_000, patience=0))
    contenders["ours"] = partial(_epoch, ours, 3 * epochs)
    ms = {who: 1000 * s for who, s in _medians(contenders | more, rounds).items()}
    best = min(finalists, key=ms.__getitem__)
    ratio = ms[best] / ms["ours"]
    print(f"PyG's fastest set-up is {best}.", file=sys.stderr)
    at_least(least, ratio, f"the speed-up of {config.model} at {config.depth} × {config.hidden}")
    return (f"{ms['ours']:.2f}", f"{ms[best]:.1f}", f"{ratio:.1f}"), ms


def gcn(rounds: int) -> None:
    rows: list[Row] = [("GCN, layers × width", "Ours, ms", "PyG, ms", "Speed-up", "Products, ms")]
    for name, depth, hidden, epochs, least in GCNS:
        graph, config = real_graph(name), configure(depth=depth, hidden=hidden)
        products = partial(_products, graph, config, 3 * epochs)
        cells, ms = _race(graph, config, epochs, least, rounds, products=products)
        rows.append((f"{name.title()}, {depth} × {hidden}", *cells, f"{ms['products']:.2f}"))
    publish("gcn-epochs", rows)


def models(rounds: int) -> None:
    rows: list[Row] = [("Preset", "Layers", "Graph", "Ours, ms", "PyG, ms", "Speed-up")]
    for name, settings, epochs, least in MODELS:
        config = configure(**settings)
        cells, _ = _race(real_graph(name), config, epochs, least, rounds)
        rows.append((f"`{settings['preset']}`", config.depth, f"`{name}`", *cells))
    publish("model-epochs", rows)


@cache
def _fastest(depth: int) -> Start:
    return next(iter(_ranked(real_graph("cora"), configure(depth=depth), 3).values()))


def _prepare_worker(ready: Barrier) -> None:
    warnings.filterwarnings("ignore", "Sparse")
    torch.set_num_threads(1)
    deque(map(_fastest, DEPTHS), 0)
    ready.wait()


def _train_peer(depth: int) -> None:
    deque(islice(_fastest(depth)(), Config.epochs), 0)


def sweep(rounds: int) -> None:
    """PyG has a process on each core too, the longest runs first, and its fastest set-up at each
    depth. Its processes start and prepare their data off the clock, and ours on it.
    """
    ours = partial(gcn_core.sweep, real_graph("cora"), depths=DEPTHS, seeds=SEEDS, cache=False)
    spawn, runs = get_context("spawn"), sorted(DEPTHS * SEEDS, reverse=True)
    ready = spawn.Barrier(machine.cores() + 1)
    with spawn.Pool(machine.cores(), _prepare_worker, (ready,)) as pool:
        ready.wait()
        peer = partial(pool.map, _train_peer, runs, chunksize=1)
        work: dict[str, Callable[[], object]] = {"ours": ours, "PyG": peer}
        found = _medians({who: partial(_seconds, call) for who, call in work.items()}, rounds)
    row = f"{found['ours']:.1f} s", f"{found['PyG']:.0f} s", f"{found['PyG'] / found['ours']:.1f}"
    publish("sweep", [("Our sweep", "PyG's", "Speed-up"), row])


def experiments(rounds: int) -> None:
    """Each round has a copy of the graph, so that it reuses nothing of the one before."""
    graph = real_graph("cora")
    work: dict[str, Callable[[], object]] = {
        "The forecast": lambda: gcn_core.forecast(replace(graph)),
        "The diagnosis of 16 layers": lambda: gcn_core.diagnose(
            replace(graph), depth=16, cache=False
        ),
    }
    found = _medians({name: partial(_seconds, call) for name, call in work.items()}, rounds)
    rows = [(name, f"{seconds:.1f} s") for name, seconds in found.items()]
    publish("experiments", [("On Cora", "Time"), *rows])
