"""Scores of the further tasks on the real graphs in ``../shared/data``, through the command line.

python -m benchmarks.tasks [NAME ...]
"""

import sys
from collections.abc import Iterator, Sequence

from benchmarks.graphs import DATA
from benchmarks.harness import gcn_lab, parser_for
from benchmarks.page import Row, publish
from gcn_core.tasks.metrics import metric_named
from gcn_core.trials.rivals import TITLES

CORA, AIFB = "--edges edges.csv --nodes nodes.csv.gz", "--edges edges.csv.gz --nodes nodes.csv"
COVID = "--edges roles.csv --nodes entity.csv"
LASTFM = "--edges data1.txt --test-edges test1.txt --task recommend --model lightgcn"
# The folder, the model in words, the seeds and the flags.
CASES = {
    "recommend": ("lastfm-lightgcn", "LightGCN, 3 hops", 1, LASTFM),
    "factorisation": ("lastfm-lightgcn", "LightGCN, 0 hops", 1, f"{LASTFM} --depth 0"),
    "link": ("cora-planetoid", "GCN, links", 5, f"{CORA} --task link"),
    "graph": ("tu-mutag", "GIN, ten folds", 3, "--graph . --task graph --model gin"),
    "typed": ("aifb", "R-GCN", 5, f"{AIFB} --model rgcn"),
    "typed-link": ("neo4j-covid-kg", "R-GCN, links", 1, f"{COVID} --task link --model rgcn"),
}


def rows(cases: Sequence[str]) -> Iterator[Row]:
    yield "Graph", "Model", "Seeds", "Score", "Baselines"
    for case in cases:
        name, model, seeds, flags = CASES[case]
        done = gcn_lab("train", *flags.split(), f"--seeds={seeds}", folder=DATA / name)
        metric = metric_named(done.json["metric"])
        score = f"{metric.title} {metric.write(done.json['test'][metric.name])}"
        baselines = ", ".join(
            f"{TITLES[who]} {metric.write(scores[metric.name])}"
            for who, scores in done.json["baselines"].items()
        )
        print(f"{case}: {done.seconds:.0f} s, {done.gigabytes:.2f} GB", file=sys.stderr)
        yield f"`{name}`", model, seeds, score, baselines


if __name__ == "__main__":
    publish("tasks", rows(parser_for(__doc__, CASES).parse_args().parts))
