"""Links, facts and items: what the lists that are handed over are worth, and what they cost.

python -m benchmarks.lists [hidden] [searches] [size]
"""

import tempfile
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import scipy.sparse as sp

import gcn_core
from benchmarks.graphs import DATA
from benchmarks.harness import at_least, gcn_lab, run_parts, under
from benchmarks.page import Row, publish
from gcn_core.tasks.metrics import metric_named

HIDDEN = {"snap-ca-grqc/CA-GrQc.txt": 0.9, "ppi-functions/node2vec_PPI.edgelist.gz": 1.3}
"""The least ratio to resource allocation."""
FACTS = "--task triple --edges train.txt --edges valid.txt --test-edges test.txt"
ITEMS = "--task recommend --edges data1.txt --test-edges test1.txt"
# The flags, the budget, the metric and its floor.
SEARCHES = {"umls": (FACTS, 60, "mrr", 0.88), "lastfm-lightgcn": (ITEMS, 20, "recall@20", 0.25)}
FIRST, MOST_SECONDS, MOST_GB = 500, 120, 3
SIZES, MODELS = (25_000, 100_000), ("neighbours", "trees")


def hidden() -> None:
    """A tenth of the links is kept from the product, and looked for among its first entries."""
    rows: list[Row] = [("Graph", "Winner", "Hidden links found", "By resource allocation")]
    for file, floor in HIDDEN.items():
        whole = gcn_core.read(DATA / file, task="link")
        ends = np.random.default_rng(0).permutation(whole.edges[:, np.not_equal(*whole.edges)].T)
        secret, given = {*map(frozenset, ends[: len(ends) // 10])}, ends[len(ends) // 10 :]
        graph = gcn_core.read(pd.DataFrame(given, columns=["source", "target"]), task="link")
        found = gcn_core.search(graph, budget=60, cache=False)
        ours = found.predictions(top=FIRST)[["source", "target"]].to_numpy(int)
        hits = [sum(frozenset(pair) in secret for pair in one) for one in (ours, _allocated(given))]
        name = Path(file).parent
        at_least(floor * hits[1], hits[0], f"the number found on {name}")
        rows.append((f"`{name}`", found.leaderboard["family"][0], *hits))
    publish("hidden-links", rows)


def _allocated(ends: np.ndarray) -> np.ndarray:
    half = sp.csr_array((np.ones(len(ends)), tuple(ends.T)), (ends.max() + 1,) * 2)
    near = half + half.T
    scores = near @ sp.diags_array(1 / near.sum(axis=1).clip(1)) @ near
    new = sp.triu(scores - scores * near, 1).tocoo()
    return np.c_[new.row, new.col][np.argsort(-new.data, kind="stable")[:FIRST]]


def searches() -> None:
    rows: list[Row] = [("Graph", "Budget", "Winner", "Score")]
    for name, (flags, budget, metric, floor) in SEARCHES.items():
        words = [*flags.split(), f"--budget={budget}", "--no-cache"]
        found = gcn_lab("search", *words, folder=DATA / name).json
        winner, score = found["leaderboard"][0]["family"], found["best"]["test"][metric]
        at_least(floor, score, f"the score on {name}")
        title = metric_named(metric).title
        rows.append((f"`{name}`", f"{budget} s", winner, f"{title} {score:.3f}"))
    publish("list-searches", rows)


def size() -> None:
    """The whole of ``train`` without its baselines, from the file to the first 1,000 links."""
    flags = "--edges e.csv --task link --no-baselines --predictions out.csv"
    rows: list[Row] = [("Nodes", *(f"`{model}`" for model in MODELS))]
    with tempfile.TemporaryDirectory() as folder:
        for n in SIZES:
            edges = pd.DataFrame(nx.powerlaw_cluster_graph(n, 10, 0.5, seed=0).edges)
            edges.to_csv(Path(folder, "e.csv"), header=["source", "target"], index=False)
            cells = []
            for model in MODELS:
                done = gcn_lab("train", *flags.split(), f"--model={model}", folder=folder)
                what = f"{model} on {n:,} nodes, at precision {done.json['test']['precision']:.3f},"
                under(MOST_SECONDS, done.seconds, f"the time of {what} in seconds")
                under(MOST_GB, done.gigabytes, "its memory in GB")
                cells.append(f"{done.seconds:.0f} s, {done.gigabytes:.1f} GB")
            rows.append((f"{n:,}", *cells))
    publish("large-lists", rows)


if __name__ == "__main__":
    run_parts(__doc__, hidden, searches, size)
