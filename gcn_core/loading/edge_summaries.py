"""What a node's outgoing and incoming rows say of it: counts, and summaries of their columns."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from gcn_core.loading import names
from gcn_core.loading.dates import is_epoch
from gcn_core.loading.notes import listed
from gcn_core.loading.options import several
from gcn_core.system.errors import InputError
from gcn_core.values.arrays import Floats, Ints
from gcn_core.values.attributes import Attributes
from gcn_core.values.edge_table import EdgeColumn
from gcn_core.values.graph import Graph

ALL, COUNTS = "all", "counts"
MOST_CATEGORIES = 100
_WAYS = ("outgoing", "incoming")
_COUNTS_OF = tuple(f"{side} {what}" for side in _WAYS for what in ("edges", "neighbours"))
_OF_CATEGORIES = tuple(f"{side} edges with " for side in _WAYS)
_STATISTICS = {"mean": "mean", "min": "least", "max": "greatest", "std": "spread of"}
_DAY = 86_400


def chosen(graph: Graph, wanted: str) -> tuple[str, ...]:
    """The columns that ``edge_features`` names. With ``counts`` there are none."""
    known = [column.name for column in graph.edge_columns]
    if wanted in (ALL, COUNTS) and wanted not in known:
        return tuple(known) if wanted == ALL else ()
    found = []
    for name in several(wanted, known):
        if len(alike := names.meant(name, known)) != 1:
            has = f"Choose from {listed(known, 32)}, or" if known else "There are none; choose"
            raise InputError(
                f"The edges have no column {name!r} of numbers, times or categories. One of ids, "
                f"or of over {MOST_CATEGORIES} categories, is not kept. {has} "
                f"{ALL if known else COUNTS}."
            )
        found += alike
    return tuple(found)


def width(graph: Graph, wanted: str) -> int:
    """At most how many summaries ``edge_features`` gives: a category has a count of its own."""
    if not wanted:
        return 0
    read = [column for column in graph.edge_columns if column.name in chosen(graph, wanted)]
    each = (len(column.categories) or len(_STATISTICS) + 1 for column in read)
    return len(_WAYS) * (2 + sum(each))


def is_count(summary: str) -> bool:
    """Whether the summary of this name counts a node's edges or neighbours."""
    return summary.startswith(_COUNTS_OF)


def summaries(graph: Graph, columns: Sequence[str]) -> Attributes:
    """A node with no row on one side has counts of 0 there, and blanks for the rest."""
    rows, n = graph.arcs, graph.num_nodes
    found: dict[str, Floats | Ints] = {}
    places = {column.name: k for k, column in enumerate(graph.edge_columns)}
    if lacking := [name for name in columns if name not in places]:
        raise InputError(
            f"The model reads the edge columns {listed(lacking)}, which these edges lack. Give "
            "them the same columns, with the same kind of values."
        )
    a, b = rows.ends.astype(np.int64)
    pairs = np.divmod(pd.unique(a * n + b), n)
    for side, own, distinct in zip(_WAYS, (a, b), pairs, strict=True):
        found[f"{side} edges"] = np.bincount(own, minlength=n)
        found[f"{side} neighbours"] = np.bincount(distinct, minlength=n)
        for name in columns:
            column, values = graph.edge_columns[places[name]], np.asarray(rows.values)[places[name]]
            found |= {k: v.astype(np.float32) for k, v in _summarised(column, values, own, side, n)}
    numbers = np.stack(list(found.values()), axis=1, dtype=np.float32)
    return Attributes(numbers, tuple(found), open_ended=_OF_CATEGORIES)


def _summarised(
    column: EdgeColumn, values: Floats, own: Ints, side: str, n: int
) -> Iterator[tuple[str, Floats | Ints]]:
    name = column.name
    if column.kind == "category":
        for code in np.unique(values[~np.isnan(values)]).astype(int):
            title = f"{side} edges with {name} = {column.categories[code]}"
            yield title, np.bincount(own[values == code], minlength=n)
        return
    if column.kind == "time" and np.isfinite(values).any():
        # Next month's times would all lie beyond those that a model has seen. Ages do not.
        values = (np.nanmax(values) - values) / (_DAY if is_epoch(values) else 1)
    what = f"age of {side} {name}" if column.kind == "time" else f"{side} {name}"
    groups = pd.Series(values).groupby(own)
    table = groups.agg(["mean", "min", "max"]).assign(std=groups.std(ddof=0)).reindex(range(n))
    for statistic, title in _STATISTICS.items():
        yield f"{title} {what}", table[statistic].to_numpy()
    if column.kind == "number":
        yield f"total {what}", np.bincount(own, np.nan_to_num(values), n)
