"""What a search finds, by budget, on each real graph with classes. Run it with nothing else busy.

python -m benchmarks.search [GRAPH ...] [--budgets 10 60 120]

Each budget resumes the one before, and is the sum of the calls so far. It exits with 1 if a score
at 120 s is under its floor, a call overruns by a tenth, or Cora's first result takes over 5 s.
"""

import argparse
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import gcn_core
from benchmarks.accuracy import Row, show
from benchmarks.graphs import FILES, real_graph
from gcn_core.experiments.search.loop import Limit, search
from gcn_core.settings.presets import configure
from gcn_core.tasks.metrics import metric_named

GRAPHS = [name for name in FILES if name != "lastfm-lightgcn"]
PUBLISHED = {"aifb": 95.8, "cora-planetoid": 85.5, "npz-minesweeper": 97.9, "npz-squirrel": 45.0}
PUBLISHED |= {"tu-mutag": 89.4}
FLOORS: dict[int, Mapping[str, float]] = {
    120: {"npz-minesweeper": 95, "npz-squirrel": 40, "airports-usa": 56, "geomgcn-texas": 74}
    | {"email-eu-core": 73, "cora-planetoid": 82.5},
    600: {"npz-minesweeper": 97},
}


def row(name: str, budgets: Sequence[int], folder: Path) -> Row:
    graph, cells, overrun, first = real_graph(name), [], 0.0, 0.0
    for before, budget in zip([0, *budgets], budgets, strict=False):
        started = time.perf_counter()
        for found, _ in search(graph, configure(task=graph.task), Limit(budget - before), folder):
            first = first or bool(found.winner) * (time.perf_counter() - started)
        overrun = max(overrun, (time.perf_counter() - started) / (budget - before))
        score = 100 * found.best.score("test")
        cells.append(f"{score:.1f}" + " MISSED" * (score < FLOORS.get(budget, {}).get(name, 0)))
        print(found.leaderboard.drop_duplicates("family").to_string(), file=sys.stderr)
    default = 100 * gcn_core.train(graph).score("test")
    return (
        *(f"`{name}`", metric_named(found.metric).title, f"{default:.1f}", *cells),
        PUBLISHED.get(name),
        f"{found.leaderboard['family'][0]}, {found.best_depth}",
        f"{first:.1f}" + " MISSED" * (name == "cora-planetoid" and first > 5),
        f"{overrun:.0%}" + " MISSED" * (overrun > 1.1),
    )


def rows(names: Sequence[str], budgets: Sequence[int]) -> Iterator[Row]:
    times = (f"{budget} s" for budget in budgets)
    yield "Graph", "Score", "Default", *times, "Published", "Winner, depth", "First, s", "Time used"
    for name in names:
        with TemporaryDirectory() as folder:
            yield row(name, budgets, Path(folder))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graphs", nargs="*", default=GRAPHS)
    parser.add_argument("--budgets", nargs="+", type=int, default=[10, 60, 120])
    options = parser.parse_args()
    sys.exit(not show(rows(options.graphs, sorted(options.budgets))))
