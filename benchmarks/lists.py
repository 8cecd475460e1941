"""Links, facts and items: what the lists that are handed over are worth, and what they cost.

python -m benchmarks.lists [hidden] [searches] [size]

It exits with 1 if a figure misses its floor or its limit.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import scipy.sparse as sp

import gcn_core
from benchmarks.graphs import DATA

HIDDEN = {"snap-ca-grqc/CA-GrQc.txt": 0.9, "ppi-functions/node2vec_PPI.edgelist.gz": 1.3}
"""The least ratio to resource allocation."""
SEARCHES = {
    "umls": (
        "--task triple --edges train.txt --edges valid.txt --test-edges test.txt --budget 60",
        "mrr",
        0.88,
    ),
    "lastfm-lightgcn": (
        "--task recommend --edges data1.txt --test-edges test1.txt --budget 20",
        "recall@20",
        0.25,
    ),
}
FIRST, MOST_SECONDS, MOST_GB = 500, 120, 3
COMMAND = (sys.executable, "-m", "gcn_core")


def hidden() -> bool:
    """A tenth of the links is kept from the product, and looked for among its first entries."""
    met = True
    for file, floor in HIDDEN.items():
        whole = gcn_core.read(DATA / file, task="link")
        ends = np.random.default_rng(0).permutation(whole.edges[:, np.not_equal(*whole.edges)].T)
        secret, given = {*map(frozenset, ends[: len(ends) // 10])}, ends[len(ends) // 10 :]
        graph = gcn_core.read(pd.DataFrame(given, columns=["source", "target"]), task="link")
        found = gcn_core.search(graph, budget=60, cache=False)
        ours = found.predictions(top=FIRST)[["source", "target"]].to_numpy(int)
        hits = [sum(frozenset(pair) in secret for pair in one) for one in (ours, _allocated(given))]
        print(f"{file}: {hits[0]} against resource allocation's {hits[1]}. {found.sentence}")
        met &= hits[0] >= floor * hits[1]
    return met


def _allocated(ends: np.ndarray) -> np.ndarray:
    half = sp.csr_array((np.ones(len(ends)), tuple(ends.T)), (ends.max() + 1,) * 2)
    near = half + half.T
    scores = near @ sp.diags_array(1 / near.sum(axis=1).clip(1)) @ near
    new = sp.triu(scores - scores * near, 1).tocoo()
    return np.c_[new.row, new.col][np.argsort(-new.data, kind="stable")[:FIRST]]


def searches() -> bool:
    met = True
    for folder, (flags, metric, floor) in SEARCHES.items():
        command = [*COMMAND, "search", *flags.split(), "--no-cache", "--json"]
        found = json.loads(
            subprocess.check_output(command, cwd=DATA / folder, stderr=subprocess.DEVNULL)
        )
        print(f"{folder}: {found['sentence']}", flush=True)
        met &= found["best"]["test"][metric] >= floor
    return met


def size() -> bool:
    """The whole of ``train`` without its baselines, from the file to the first 1,000 links."""
    met = True
    with tempfile.TemporaryDirectory() as folder:
        for n in (25_000, 100_000):
            edges = pd.DataFrame(nx.powerlaw_cluster_graph(n, 10, 0.5, seed=0).edges)
            edges.to_csv(Path(folder, "e.csv"), header=["source", "target"], index=False)
            for model in ("neighbours", "trees"):
                flags = f"--task link --model {model} --no-baselines --predictions out.csv --json"
                command, started = (
                    [*COMMAND, "train", "--edges", "e.csv", *flags.split()],
                    time.perf_counter(),
                )
                with subprocess.Popen(
                    command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
                ) as process:
                    assert process.stdout
                    score = json.load(process.stdout)["test"]["precision"]
                    peak = os.wait4(process.pid, 0)[2].ru_maxrss * 1024 / 1e9
                seconds = time.perf_counter() - started
                print(
                    f"{n:,} nodes, {model}: {seconds:.0f} s, {peak:.2f} GB, precision {score:.3f}",
                    flush=True,
                )
                met &= seconds < MOST_SECONDS and peak < MOST_GB
    return met


if __name__ == "__main__":
    parts = {part.__name__: part for part in (hidden, searches, size)}
    results = [parts[name]() for name in sys.argv[1:] or parts]
    sys.exit(not all(results))
