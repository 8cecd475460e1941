"""Related tables: what a search scores on them, and what a million transactions cost.

python -m benchmarks.tables [scores] [size]

It exits with 1 if a figure misses its floor or its limit.
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import gcn_core
from benchmarks.graphs import DATA
from data.transactions import transactions

SEARCHES = {
    "--tables {}/dblp-tables --label area": ("accuracy", 0.93),
    "--tables {}/imdb-films/films.csv --label content_rating "
    "--link-by director_name,actor_*,plot_keywords": ("accuracy", 0.61),
    "--edges {}/bitcoin-otc/soc-sign-bitcoinotc.csv --label Evaluation --label-kind number "
    "--split random": ("r2", 0.36),
    "--tables {}/esol/esol.csv --smiles smiles --label log_solubility": ("r2", 0.87),
}
LIMITS = {"read": 20, "train": 180, "peak": 4}
"""Seconds, seconds and gigabytes, for a million rows."""


def scores() -> bool:
    met = True
    for flags, (metric, floor) in SEARCHES.items():
        words = [word.format(DATA) for word in flags.split()]
        command = [sys.executable, "-m", "gcn_core", "search", *words, "--no-cache", "--json"]
        best = json.loads(subprocess.check_output(command, stderr=subprocess.DEVNULL))["best"]
        model, score = (
            f"{best['config']['model']}, depth {best['config']['depth']}",
            best["test"][metric],
        )
        print(f"{Path(words[1]).name}: {metric} {score:.3f} (floor {floor}), {model}", flush=True)
        met &= score >= floor
    return met


def size() -> bool:
    """Each size and split in a process of its own, so that its peak is its own."""
    met = True
    with tempfile.TemporaryDirectory() as folder:
        for count in (100_000, 1_000_000):
            transactions(count, days=365).to_csv(path := Path(folder, "rows.csv"), index=False)
            for split_by in ("time", ""):
                command = [sys.executable, "-m", __spec__.name, "--measure", str(path), split_by]
                found = json.loads(subprocess.check_output(command))
                print(f"{count:,} rows, split by {split_by or 'chance'}: {found}", flush=True)
                met &= all(found[name] <= limit for name, limit in LIMITS.items())
    return met


def measure(path: str, split_by: str) -> None:
    started = time.perf_counter()
    keys = "account,device,merchant"
    graph = gcn_core.read(tables=path, label="is_fraud", link_by=keys, split_by=split_by or None)
    read = time.perf_counter()
    score = gcn_core.train(graph, model="trees").test["roc_auc"]
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    found = {"read": read - started, "train": time.perf_counter() - read, "peak": peak}
    print(
        json.dumps({name: round(value, 3) for name, value in (found | {"roc_auc": score}).items()})
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["scores", "size"])
    parser.add_argument("--measure", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.measure:
        measure(*arguments.measure)
    else:
        results = [scores() if part == "scores" else size() for part in arguments.parts]
        sys.exit(not all(results))
