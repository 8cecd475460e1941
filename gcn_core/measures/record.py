"""Turn activations into a ``Trace``, one layer at a time."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from gcn_core.measures import smoothness
from gcn_core.measures.projection import sample
from gcn_core.system.words import count_of
from gcn_core.values.arrays import Floats, Ints, Matrix, dense
from gcn_core.values.graph import Graph
from gcn_core.values.trace import Trace

KEPT_WIDTH = 256
KEPT_ROWS = 50_000
MEASURES = (
    "mean_cosine",
    "same_class_cosine",
    "different_class_cosine",
    "spread",
    "mad",
    "dirichlet_energy",
    "effective_rank",
    "zero_rows",
    "gradient_norm",
    "mean_length",
)
EXPLODED = 1000
"""Values have exploded once rows are this many times longer than the input's, and than 1."""


@dataclass(frozen=True, eq=False)
class Recorded:
    """One layer's row of measures, and as much of its activations as a picture needs."""

    row: dict[str, Any]
    activations: Floats

    def sampled(self) -> "Recorded":
        if (total := len(self.activations)) <= KEPT_ROWS:
            return self
        return Recorded(self.row, self.activations[sample(total, KEPT_ROWS)])


def narrow(h: Matrix, width: int = KEPT_WIDTH) -> Floats:
    """``h``, or a seeded Gaussian projection of it, which nearly keeps lengths and angles."""
    if h.shape[1] <= width:
        return dense(h).astype(np.float32, copy=False)
    with np.errstate(all="ignore"):
        return (h @ _projection(h.shape[1], width)).astype(np.float32, copy=False)


@lru_cache(maxsize=1)
def _projection(rows: int, columns: int) -> Floats:
    return np.random.default_rng(0).standard_normal((rows, columns), np.float32) / columns**0.5


def record(
    name: str,
    kind: str,
    h: Matrix,
    y: Ints | None,
    operator: sp.csr_array,
    gradient_norm: float = np.nan,
    within: Ints | None = None,
    cases: int | None = None,
) -> Recorded:
    """Measure one layer. One that overflowed has no measures.

    With ``cases``, only so many rows are kept and compared. Measures along edges take all.
    """
    kept = narrow(h if cases is None else h[:cases])
    measures = dict.fromkeys(MEASURES, np.nan)
    if np.isfinite(kept).all():
        exact = h if h.size > smoothness.BLOCK_VALUES else h.astype(np.float64)
        own, y = (exact, y) if cases is None else (exact[:cases], y if y is None else y[:cases])
        measures |= smoothness.cosines(own, y, within) | {
            "mad": smoothness.mad(exact, operator),
            "dirichlet_energy": smoothness.dirichlet_energy(exact, operator),
            "effective_rank": smoothness.effective_rank(kept),
            "gradient_norm": gradient_norm,
            "mean_length": float(smoothness.row_lengths(own).mean()),
        }
    collapsed = kind != "input" and smoothness.is_collapsed(measures)
    row = {"name": name, "kind": kind, "width": h.shape[1], **measures, "collapsed": collapsed}
    return Recorded(row, kept)


def assemble(
    layers: Sequence[Recorded], graph: Graph, epoch: int | None = None, notes: Sequence[str] = ()
) -> Trace:
    table = pd.DataFrame([{"layer": k, **layer.row} for k, layer in enumerate(layers)])
    notes = list(notes)
    if (table["width"] > KEPT_WIDTH).any():
        notes.append(
            f"Layers wider than {KEPT_WIDTH} are drawn, and their effective rank is taken, after "
            "a seeded random projection to that width."
        )
    ids, y, number = graph.ids, graph.y, graph.number
    if len(ids) > KEPT_ROWS:
        notes.append(
            f"Measures cover all {len(ids):,} rows; pictures are of a fixed sample of them."
        )
        rows = sample(len(ids), KEPT_ROWS)
        ids, y = ids[rows], None if y is None else y[rows]
        number = None if number is None else number[rows]
    if graph.outcome:
        group = "band of the label" if number is not None else "rarest tag"
        notes.append(f"Here a class is all that share their {group}.")
    activations = tuple(layer.sampled().activations for layer in layers)
    trace = Trace(table, activations, ids, y, graph.classes, epoch, tuple(notes))
    return replace(trace, total=graph.num_nodes, number=number)


def mean_layers(tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """The measures of several seeds of one model, averaged."""
    means = pd.concat(tables)[list(MEASURES)].groupby(level=0).mean()
    table = tables[0].assign(**dict(means.items()))
    return table.assign(collapsed=(table["kind"] != "input") & smoothness.is_collapsed(table))


def in_plain_words(trace: Trace) -> str:
    """``describe`` for a newcomer: what to see, without the measures."""
    layers, what = trace.layers, "the nodes of a graph" if trace.pooled else "the nodes"
    if len(broken := layers[layers["zero_rows"].isna()]):
        return f"The values explode: from {broken['name'].iloc[0]} on they are too large to hold."
    inner = layers.iloc[1:-1] if len(layers) > 2 else layers.iloc[1:]
    collapsed = inner[inner["collapsed"]]
    start = "The values explode. " if _explodes(layers) else ""
    noun = "hidden layer" if len(layers) > 2 else "layer"
    if collapsed.empty or (len(layers) == 2 and trace.number is not None):
        return f"{start}No {noun} has collapsed: {what} stay apart."
    first, count = collapsed.iloc[0], f"{len(collapsed)} of {count_of(len(inner), noun)}"
    state = "fall silent" if first["zero_rows"] >= smoothness.COLLAPSED else "look nearly alike"
    return f"{start}{count} collapsed: {what} {state} there, first in {first['name']}."


def _explodes(layers: pd.DataFrame) -> bool:
    lengths = layers.get("mean_length", pd.Series([0.0]))  # A stored trace may lack them.
    return bool(lengths.max() > EXPLODED * max(lengths.iloc[0], 1))


def describe(layers: pd.DataFrame, trace: Trace | None = None) -> str:
    """One plain sentence on what the measures show. It names no cause, having tested none."""
    broken = layers[layers["zero_rows"].isna()]
    if len(broken):
        return f"Values explode: they overflow from {broken['name'].iloc[0]} on."
    # The output's logits do not compare with hidden layers, so they count but are not cited.
    inner = layers.iloc[1:-1] if len(layers) > 2 else layers.iloc[1:]
    collapsed = inner[inner["collapsed"]]
    last = (inner if collapsed.empty else collapsed).iloc[-1]
    if last["zero_rows"] >= smoothness.COLLAPSED or np.isnan(last["mean_cosine"]):
        state = f"in {last['name']}, {last['zero_rows']:.0%} of the nodes are all zeros"
    else:
        nodes = "the nodes of a graph" if trace and trace.pooled else "nodes"
        banded = trace and trace.number is not None
        one, several = ("band of the label", "bands") if banded else ("class", "classes")
        state = f"in {last['name']} the mean cosine between {nodes} is {last['mean_cosine']:.3f}"
        if not np.isnan(last["same_class_cosine"] + last["different_class_cosine"]):
            state += (
                f" ({last['same_class_cosine']:.3f} within a {one}, "
                f"{last['different_class_cosine']:.3f} between {several})"
            )
    count = int(layers["collapsed"].sum())
    finding = "no hidden layer has collapsed" if count else "no layer has collapsed"
    if len(collapsed):
        first, total = collapsed["name"].iloc[0], count_of(len(layers) - 1, "layer")
        finding = f"{count} of {total} collapsed, the first being {first}"
    if _explodes(layers):
        longest = layers["mean_length"].max()
        finding = f"values explode, to rows of length {longest:.1g}, and {finding}"
    return f"{finding[0].upper()}{finding[1:]}: {state}."
