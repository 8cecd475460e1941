"""Time ``gcn_core.read`` on large edge lists, beside pandas reading the same file as text.

Each reading runs in a fresh process, so that its peak memory is its own.
"""

import resource
import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from gcn_core.loading.read import read
from gcn_core.system.errors import InputError


def write_edges(path: Path, edges: int, prefix: str) -> None:
    """Uniformly random pairs, ten edges a node: the worst case for a cache."""
    ids = pa.array([f"{prefix}{node}" for node in range(edges // 10)])
    ends = np.random.default_rng(0).integers(len(ids), size=(2, edges))
    table = pa.table({"source": ids.take(ends[0]), "target": ids.take(ends[1])})
    pyarrow.csv.write_csv(table, path, pyarrow.csv.WriteOptions(quoting_style="none"))


def write_wide(path: Path, columns: int) -> None:
    """A node table of four rows."""
    values = np.random.default_rng(0).integers(10, size=(4, columns - 1))
    rows = (",".join(map(str, [node, *row])) for node, row in enumerate(values.tolist()))
    path.write_text("\n".join([",".join(["id", *(f"f{j}" for j in range(columns - 1))]), *rows]))


def measure_wide(path: Path) -> tuple[str, float, float]:
    start, outcome = time.perf_counter(), "read"
    try:
        read([(0, 1), (1, 2), (2, 3)], path)
    except InputError:
        outcome = "refused"
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    return outcome, time.perf_counter() - start, peak


def _wide_tables() -> None:
    print("\n| Columns of four rows | Outcome | Time | Peak memory |\n|---|---|---|---|")
    pool = ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1)
    with pool, TemporaryDirectory() as folder:
        for columns in (50_000, 500_001):
            pool.submit(write_wide, path := Path(folder, "nodes.csv"), columns).result()
            outcome, seconds, peak = pool.submit(measure_wide, path).result()
            print(f"| {columns:,} | {outcome} | {seconds:.1f} s | {peak:.1f} GB |", flush=True)


def measure(reader: str, path: Path) -> tuple[float, float]:
    """Seconds, and peak gigabytes as Linux counts them."""
    start = time.perf_counter()
    if reader == "pandas":
        pd.read_csv(path, dtype=str, keep_default_na=False)
    else:
        read(path)
    return time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def edge_lists(rounds: int) -> None:
    print("| Edges | Ids | pandas | `read` | Ratio | Peak memory |\n|---|---|---|---|---|---|")
    pool = ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1)
    with pool, TemporaryDirectory() as folder:
        path = Path(folder, "edges.csv")
        for edges, prefix in product((1_000_000, 10_000_000), ("", "user_")):
            pool.submit(write_edges, path, edges, prefix).result()
            readers = ("pandas", "read") * rounds
            runs = [pool.submit(measure, reader, path).result() for reader in readers]
            theirs, ours = (statistics.median(s for s, _ in runs[i::2]) for i in (0, 1))
            print(
                f"| {edges:,} | `{prefix}123` | {theirs:.2f} s | {ours:.2f} s | "
                f"{ours / theirs:.1f} | {max(peak for _, peak in runs[1::2]):.1f} GB |",
                flush=True,
            )
    _wide_tables()
