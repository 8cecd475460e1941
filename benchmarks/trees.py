"""Boosted trees and label propagation: scores on real graphs, and the cost on a large one.

python -m benchmarks.trees [scores] [large] [baselines]

It exits with 1 if a target is missed.
"""

import json
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import gcn_core
from benchmarks.graphs import real_graph
from benchmarks.large import write_graph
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


def scores() -> bool:
    print(f"| Graph | Score | {' | '.join(MODELS)} |\n{'|---' * (2 + len(MODELS))}|")
    found = {}
    for name in GRAPHS:
        graph = real_graph(name)
        runs = {title: gcn_core.train(graph, **settings) for title, settings in MODELS.items()}
        metric = metric_named(runs["Trees"].task.metric)
        cells = " | ".join(metric.write(run.score("test")) for run in runs.values())
        print(f"| `{name}` | {metric.title} | {cells} |", flush=True)
        found[name] = runs["Trees"].score("test")
    return all(found[name] >= floor for name, floor in FLOORS.items())


def large() -> bool:
    """The whole command, from reading the files to the last baseline."""
    script = (
        "import resource, sys; from gcn_core.cli import main; main();"
        "print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, file=sys.stderr)"
    )
    with TemporaryDirectory() as folder:
        flags = ["train", "--model=trees", "--json", *write_graph(Path(folder), NODES)]
        start = time.perf_counter()
        done = subprocess.run(
            [sys.executable, "-c", script, *flags], capture_output=True, check=True
        )
    seconds, peak = time.perf_counter() - start, int(done.stderr.split()[-1]) * 1024 / 1e9
    accuracy = json.loads(done.stdout)["test"]["accuracy"]
    print(f"Trees on {NODES:,} nodes: {seconds:.0f} s, {peak:.2f} GB, accuracy {accuracy:.1%}")
    return seconds < SECONDS and peak < GIGABYTES


def baselines() -> bool:
    """What trees and label propagation add to a comparison: the first time, and again."""
    for name in ("karate", "cora", "npz-minesweeper", "email-eu-core", "facebook-pages"):
        run, seconds = gcn_core.train(real_graph(name), epochs=0), []
        for _ in range(2):
            start = time.perf_counter()
            list(run_trials(run.graph, [*other_rivals(run.task).values()], RECENT))
            seconds.append(time.perf_counter() - start)
        print(f"Baselines on {name}: {seconds[0]:.1f} s, then {seconds[1]:.2f} s")
    return True


if __name__ == "__main__":
    parts = {part.__name__: part for part in (scores, large, baselines)}
    missed = [name for name in sys.argv[1:] or parts if not parts[name]()]
    sys.exit(f"Missed: {', '.join(missed)}" if missed else 0)
