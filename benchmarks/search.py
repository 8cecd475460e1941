"""What a search finds, by budget, on each real graph with classes. Run it with nothing else busy.

python -m benchmarks.search [GRAPH ...] [--budgets 10 60 120]

Each budget resumes the one before, and is the sum of the calls so far.
"""

import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import gcn_core
from benchmarks.graphs import FILES, real_graph
from benchmarks.harness import at_least, leave, parser_for, under
from benchmarks.page import Row, publish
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
            if found.winner and not first:
                first = time.perf_counter() - started
        overrun = max(overrun, (time.perf_counter() - started) / (budget - before))
        score = 100 * found.best.score("test")
        at_least(FLOORS.get(budget, {}).get(name), score, f"the score on {name} at {budget} s")
        cells.append(f"{score:.1f}")
        print(found.leaderboard.drop_duplicates("family").to_string(), file=sys.stderr)
    under(1.1, overrun, f"the share of a budget that {name} used")
    if name == "cora-planetoid":
        under(5, first, "the time to Cora's first result in seconds")
    default = 100 * gcn_core.train(graph).score("test")
    return (
        *(f"`{name}`", metric_named(found.metric).title, f"{default:.1f}", *cells),
        PUBLISHED.get(name),
        f"{found.leaderboard['family'][0]}, {found.best_depth}",
        f"{first:.1f}",
        f"{overrun:.0%}",
    )


def rows(names: Sequence[str], budgets: Sequence[int]) -> Iterator[Row]:
    times = (f"{budget} s" for budget in budgets)
    yield "Graph", "Score", "Default", *times, "Published", "Winner, depth", "First, s", "Time used"
    for name in names:
        with TemporaryDirectory() as folder:
            yield row(name, budgets, Path(folder))


if __name__ == "__main__":
    parser = parser_for(__doc__)
    parser.add_argument("graphs", nargs="*", default=GRAPHS)
    parser.add_argument("--budgets", nargs="+", type=int, default=[10, 60, 120])
    options = parser.parse_args()
    publish("search", rows(options.graphs, sorted(options.budgets)))
    leave()
