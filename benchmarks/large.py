"""Memory and sampling: a million nodes from files, a tenth of that, and the cost in accuracy."""

from pathlib import Path
from statistics import mean, median
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

import gcn_core
from benchmarks.graphs import real_graph
from benchmarks.harness import gcn_lab
from benchmarks.page import Row, publish

NAME = "facebook-pages"
FLAGS = ["--fanout", "10", "--batch-size", "1024", "--epochs", "2", "--hidden", "64"]
CLASSES, FEATURES, EDGES_A_NODE = 8, 64, 10
SIZES = (100_000, 1_000_000)


def write_graph(folder: Path, nodes: int) -> list[str]:
    """CSV files of a planted partition, and the flags that read them.

    Half of the edges stay within a class and the rest go anywhere, so no order suits a cache.
    """
    rng = np.random.default_rng(0)
    y = np.arange(nodes) % CLASSES
    ids = pa.array([f"n{node}" for node in rng.permutation(nodes)])
    source, target = rng.integers(nodes, size=(2, EDGES_A_NODE * nodes))
    target = np.where(rng.random(len(source)) < 0.5, target - y[target] + y[source], target)
    centres = rng.normal(0, 0.15, (FEATURES, CLASSES))
    columns = {f"f{k}": (c[y] + rng.normal(size=nodes)).round(3) for k, c in enumerate(centres)}
    tables = {
        "edges": {"source": ids.take(source), "target": ids.take(target)},
        "nodes": {"id": ids, "label": pa.array(list("abcdefgh")).take(y), **columns},
    }
    flags = []
    for name, table in tables.items():
        path = folder / f"{name}-{nodes}.csv"
        pyarrow.csv.write_csv(pa.table(table), path, pyarrow.csv.WriteOptions(quoting_style="none"))
        flags += [f"--{name}", str(path)]
    return flags


def _train(*flags: str) -> tuple[float, ...]:
    """Seconds and peak gigabytes of the whole command, and its test accuracy and the MLP's."""
    result, seconds, peak = gcn_lab("train", *flags)
    return seconds, peak, result["test"]["accuracy"], result["baselines"]["mlp"]["accuracy"]


def scaling(rounds: int) -> None:
    with TemporaryDirectory() as folder:
        files = {nodes: write_graph(Path(folder), nodes) for nodes in SIZES}
        runs = [{n: _train(*flags, *FLAGS) for n, flags in files.items()} for _ in range(rounds)]
    rows: list[Row] = [("Nodes", "Edges", "Time", "Peak memory", "GCN", "MLP")]
    for nodes in files:
        seconds, peak, gcn, mlp = map(median, zip(*(run[nodes] for run in runs), strict=True))
        size = f"{nodes:,}", f"{EDGES_A_NODE * nodes:,}"
        rows.append((*size, f"{seconds:.0f} s", f"{peak:.2f} GB", f"{gcn:.1%}", f"{mlp:.1%}"))
    publish("scaling", rows)


def pubmed(rounds: int) -> None:
    flags = ["--dataset", "pubmed", "--depth", "8", "--hidden", "64", "--epochs", "20"]
    peak = max(_train(*flags)[1] for _ in range(rounds))
    publish("memory", [("Without sampling", "Peak memory"), ("Pubmed, 8 × 64", f"{peak:.2f} GB")])


def accuracy(rounds: int) -> None:
    graph = real_graph(NAME)
    ways: dict[str, dict[str, Any]] = {
        "Whole graph, 200 epochs": {},
        "Fanout 10, 20 epochs": {"fanout": 10, "epochs": 20},
    }
    rows: list[Row] = [("Training", "Accuracy")]
    for name, settings in ways.items():
        runs = (
            gcn_core.train(graph, hidden=64, feature_norm="none", seed=seed, **settings)
            for seed in range(rounds)
        )
        rows.append((name, f"{mean(run.test['accuracy'] for run in runs):.1%}"))
    publish("sampling", rows)
