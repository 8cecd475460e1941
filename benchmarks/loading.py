"""Time ``gcn_core.read`` on large edge lists, beside pandas reading the same file as text.

Each reading runs in a fresh process, so that its peak memory is its own.
"""

import statistics
import time
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from benchmarks.harness import in_new_process, peak_gigabytes
from benchmarks.page import Row, publish
from gcn_core.loading.read import read
from gcn_core.system.errors import InputError

EDGES, COLUMNS = (1_000_000, 10_000_000), (50_000, 500_001)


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
    return outcome, time.perf_counter() - start, peak_gigabytes()


def measure(reader: str, path: Path) -> tuple[float, float]:
    """Seconds, and peak gigabytes."""
    start = time.perf_counter()
    if reader == "pandas":
        pd.read_csv(path, dtype=str, keep_default_na=False)
    else:
        read(path)
    return time.perf_counter() - start, peak_gigabytes()


def _edge_lists(path: Path, rounds: int) -> Iterator[Row]:
    yield "Edges", "Ids", "pandas", "`read`", "Ratio", "Peak memory"
    for edges, prefix in product(EDGES, ("", "user_")):
        write_edges(path, edges, prefix)
        runs = [in_new_process(measure, reader, path) for reader in ("pandas", "read") * rounds]
        theirs, ours = (statistics.median(s for s, _ in runs[i::2]) for i in (0, 1))
        peak = max(peak for _, peak in runs[1::2])
        times = f"{theirs:.2f} s", f"{ours:.2f} s", f"{ours / theirs:.1f}"
        yield f"{edges:,}", f"`{prefix}123`", *times, f"{peak:.1f} GB"


def _wide_tables(path: Path) -> Iterator[Row]:
    yield "Columns of four rows", "Outcome", "Time", "Peak memory"
    for columns in COLUMNS:
        write_wide(path, columns)
        outcome, seconds, peak = in_new_process(measure_wide, path)
        yield f"{columns:,}", outcome, f"{seconds:.1f} s", f"{peak:.1f} GB"


def tables(rounds: int) -> None:
    with TemporaryDirectory() as folder:
        publish("loading", _edge_lists(Path(folder, "edges.csv"), rounds))
        publish("wide-tables", _wide_tables(Path(folder, "nodes.csv")))
