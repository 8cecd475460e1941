"""Boosted trees and label propagation: scores on real graphs, and the cost on a large one.

python -m benchmarks.trees [scores] [large] [baselines]
"""

import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import gcn_core
from benchmarks.graphs import real_graph
from benchmarks.harness import at_least, gcn_lab, run_parts, under
from benchmarks.large import write_graph
from benchmarks.page import Row, publish
from gcn_core.tasks.metrics import metric_named
from gcn_core.trials.rivals import other_rivals
from gcn_core.trials.runner import run_trials
from gcn_core.trials.store import RECENT

GRAPHS = (
    *("npz-minesweeper", "npz-squirrel", "geomgcn-texas", "airports-usa", "amlsim-payments"),
    *("twitch-ptbr", "aifb", "email-eu-core", "facebook-pages", "cora-planetoid"),
)
MODELS: dict[str, dict[str, Any]] = {
    "Kipf's GCN": {},
    "Trees": {"model": "trees"},
    "Trees, depth 0": {"model": "trees", "depth": 0},
    "Label propagation": {"model": "labelprop"},
}
FLOORS = {"npz-minesweeper": 0.885}
"""The least test score of trees."""
NODES, SECONDS, GIGABYTES = 100_000, 60, 2


def scores() -> None:
    def row(name: str) -> Row:
        graph = real_graph(name)
        runs = {title: gcn_core.train(graph, **settings) for title, settings in MODELS.items()}
        at_least(FLOORS.get(name), runs["Trees"].score("test"), f"the score of trees on {name}")
        metric = metric_named(runs["Trees"].task.metric)
        cells = (metric.write(run.score("test")) for run in runs.values())
        return f"`{name}`", metric.title, *cells

    publish("trees", [("Graph", "Score", *MODELS), *map(row, GRAPHS)])


def large() -> None:
    """The whole command, from reading the files to the last baseline."""
    with TemporaryDirectory() as folder:
        result, seconds, peak = gcn_lab("train", "--model=trees", *write_graph(Path(folder), NODES))
    under(SECONDS, seconds, "the time of trees in seconds")
    under(GIGABYTES, peak, "their memory in GB")
    row = f"{NODES:,}", f"{seconds:.0f} s", f"{peak:.2f} GB", f"{result['test']['accuracy']:.1%}"
    publish("large-trees", [("Nodes", "Time", "Peak memory", "Trees"), row])


def baselines() -> None:
    """What trees and label propagation add to a comparison: the first time, and again."""
    rows: list[Row] = [("Baselines of", "First time", "Again")]
    for name in ("karate", "cora", "npz-minesweeper", "email-eu-core", "facebook-pages"):
        run, seconds = gcn_core.train(real_graph(name), epochs=0), []
        for _ in range(2):
            start = time.perf_counter()
            list(run_trials(run.graph, [*other_rivals(run.task).values()], RECENT))
            seconds.append(time.perf_counter() - start)
        rows.append((f"`{name}`", f"{seconds[0]:.1f} s", f"{seconds[1]:.2f} s"))
    publish("baselines", rows)


if __name__ == "__main__":
    run_parts(__doc__, scores, large, baselines)
