"""How far the forecast's depth falls short of a full sweep's best, on real graphs.

python -m benchmarks.forecast [--resume]

The sweep trains the default GCN at each depth, with the MLP as depth 0, and picks its best by
validation score. Both choices are then scored on test nodes. Most graphs lie in ../shared/data.
"""

import statistics
from collections.abc import Iterator

import pandas as pd

import gcn_core
from benchmarks.graphs import real_graph
from benchmarks.harness import expect, leave, parser_for
from benchmarks.page import Row, publish
from gcn_core.experiments.diagnosis.forecast import forecast
from gcn_core.training.loop import finish

DEPTHS = (1, 2, 3, 4, 6, 8, 16)
SEEDS = 3
LARGEST_MEDIAN = 1.0
GRAPHS = (
    *("cora-planetoid", "citeseer", "pubmed", "npz-cora-ml", "geomgcn-texas", "email-eu-core"),
    *("airports-usa", "polbooks-gml", "twitch-ptbr", "twitch-engb-karateclub", "facebook-pages"),
)


def scores_by_depth(graph: gcn_core.Graph, depths: list[int], resume: bool) -> pd.DataFrame:
    sweep = gcn_core.sweep(graph, depths=depths, seeds=SEEDS, cache=resume)
    runs = pd.concat([sweep.baseline.assign(depth=0), sweep.rows])
    return 100 * runs.groupby("depth")[["val", "test"]].mean()


def rows(resume: bool) -> Iterator[Row]:
    yield "Graph", "Forecast", "Its score", "Sweep's best", "Shortfall", "Depth 2's shortfall"
    shortfalls = []
    for name in GRAPHS:
        graph = real_graph(name)
        chosen = finish(forecast(graph, gcn_core.Config())).plain_depth
        scores = scores_by_depth(graph, sorted({*DEPTHS, chosen} - {0}), resume)
        best, test = scores["val"].idxmax(), scores["test"]
        shortfalls.append((test[best] - test[chosen], test[best] - test[2]))
        yield (
            f"`{name}`",
            chosen,
            f"{test[chosen]:.1f}",
            best,
            *map("{:.1f}".format, shortfalls[-1]),
        )
    ours, always_two = (statistics.median(map(abs, one)) for one in zip(*shortfalls, strict=True))
    expect(ours <= LARGEST_MEDIAN, f"the median distance should be at most {LARGEST_MEDIAN}")
    yield "Median distance", None, None, None, f"{ours:.1f}", f"{always_two:.1f}"


if __name__ == "__main__":
    parser = parser_for(__doc__)
    parser.add_argument("--resume", action="store_true", help="keep and reuse the sweeps' runs")
    publish("forecast", rows(parser.parse_args().resume))
    leave()
