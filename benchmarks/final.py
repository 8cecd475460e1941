"""The final model against the search's single winner, and the time to score one new node.

python -m benchmarks.final [search] [add] [--graphs NAME ...] [--splits 5] [--budget 60]
"""

import os
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import median

import numpy as np
import pandas as pd

import gcn_core
from benchmarks.graphs import real_graph
from benchmarks.harness import at_least, leave, parser_for, under
from benchmarks.page import Row, publish
from benchmarks.search import GRAPHS
from gcn_core.experiments.search.final import FINAL_SHARE, final_of
from gcn_core.loading.summary import per_example
from gcn_core.training.loop import finish
from gcn_core.training.run import Run


def gain(name: str, seed: int, budget: float) -> tuple[float, float]:
    """In points, on a fifth of the labels that the product never sees; and the seconds taken."""
    whole = real_graph(name)
    y = per_example(whole, np.asarray(whole.y))
    rng, hidden = np.random.default_rng(seed), np.zeros(0, int)
    while len(np.unique(y[hidden])) < 2:  # A generated graph may have drawn its labels just so.
        hidden = rng.permutation(np.flatnonzero(y >= 0))[: (y >= 0).sum() // 5]
    cases = np.arange(whole.num_nodes) if whole.graph_of is None else whole.graph_of
    given = np.where(np.isin(cases, hidden), -1, np.asarray(whole.y))
    graph = replace(whole, y=given, split=None, other_splits=())
    with tempfile.TemporaryDirectory() as os.environ["GCN_LAB_HOME"]:
        started = time.time()
        found = gcn_core.search(graph, budget=(1 - FINAL_SHARE) * budget)
        final = finish(final_of(found, None, started + budget - time.time()))
        seconds = time.time() - started
        single = gcn_core.search(graph, budget=FINAL_SHARE * budget).best  # It goes on to the end.
    assert isinstance(final, Run)
    judge = replace(single.task, graph=replace(graph, y=whole.y))

    def score(run: Run) -> float:
        return judge.score(np.log(run.answering.expected().clip(1e-30)), hidden, single.task.metric)

    return 100 * (score(final) - score(single)), seconds


def gains_by_graph(names: Sequence[str], splits: int, budget: float) -> Iterator[Row]:
    yield "Graph", "Gain, points"
    means = []
    for name in names:
        gains, seconds = np.array([gain(name, seed, budget) for seed in range(splits)]).T
        error = gains.std(ddof=1) / np.sqrt(splits) if splits > 1 else np.inf
        at_least(-2 * error, gains.mean(), f"the gain on {name}, a mean of {gains.round(1)},")
        under(1.05 * budget, seconds.max(), "its longest time in seconds")
        means.append(gains.mean())
        yield f"`{name}`", f"{gains.mean():.1f}" + (f" ± {error:.1f}" if splits > 1 else "")
    at_least(1, float(np.mean(means)), "the mean gain")
    yield "Mean", f"{np.mean(means):.1f}"


def new_node() -> Iterator[Row]:
    """A node with ten edges, on 100,000 nodes with a million edges and 64 columns."""
    rng, n = np.random.default_rng(0), 100_000
    nodes = pd.DataFrame(rng.normal(size=(n + 21, 64))).add_prefix("x").assign(id=range(n + 21))
    edges = pd.DataFrame(rng.integers(n, size=(10 * n, 2)), columns=["source", "target"])
    run = gcn_core.train(gcn_core.read(edges, nodes[:n].assign(label=nodes["x0"] > 0)), epochs=3)
    times = []
    for k in range(n, n + 21):
        ties = pd.DataFrame({"source": k, "target": rng.integers(n, size=10)})
        started = time.perf_counter()
        new = run.read(edges=ties, nodes=nodes[k : k + 1], add=True)
        read = time.perf_counter()
        run.predict(new)
        times.append((1000 * (read - started), 1000 * (time.perf_counter() - read)))
    reading, scoring = (median(column) for column in zip(*times[1:], strict=True))
    under(50, scoring, "the time to score a new node in ms")
    yield "Reading", "Scoring", "Scoring the first"
    yield f"{reading:.0f} ms", f"{scoring:.0f} ms", f"{times[0][1] / 1000:.1f} s"


if __name__ == "__main__":
    parser = parser_for(__doc__, ["search", "add"])
    parser.add_argument("--graphs", nargs="+", default=GRAPHS)
    parser.add_argument("--splits", type=int, default=5)
    parser.add_argument("--budget", type=float, default=60)
    options = parser.parse_args()
    if "search" in options.parts:
        publish("final", gains_by_graph(options.graphs, options.splits, options.budget))
    if "add" in options.parts:
        publish("add", new_node())
    leave()
