"""Whether the nodes to be predicted are like the labelled ones, which alone are ever scored."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import scipy.sparse as sp

from gcn_core.loading.ids import RowMask
from gcn_core.loading.notes import Notes, listed
from gcn_core.values.arrays import Floats, Ints
from gcn_core.values.graph import Graph

DENSEST = 200
"""How many numeric columns are looked at. A rare word can neither leak nor drift much."""
SAMPLE, FEWEST = 5000, 20
APART = 0.4
"""The share of either kind of node that would have to change its value for the two to be alike."""


def drift(graph: Graph, labelled: RowMask, notes: Notes) -> None:
    kinds = [np.flatnonzero(mask) for mask in (labelled, ~labelled)]
    if min(map(len, kinds)) < FEWEST:
        return
    known, wanted = (rows[:: 1 + len(rows) // SAMPLE] for rows in kinds)
    luck = 2.5 * np.sqrt(1 / len(known) + 1 / len(wanted))  # A chance of 1e-5 a column.
    blank, shifted = [], []
    for name, values in sampled_columns(graph, np.r_[known, wanted]):
        first, second = values[: len(known)], values[len(known) :]
        if abs(np.isnan(first).mean() - np.isnan(second).mean()) > max(APART, luck):
            blank.append(name)
        elif _distance(first, second) > max(APART, luck):
            shifted.append(name)
    signs = [f"{listed(blank, 5)} is blank for far more of one kind"] if blank else []
    signs += [f"{listed(shifted, 5)} has other values"] if shifted else []
    if signs:
        notes.warn(
            f"The {len(kinds[1]):,} unlabelled nodes differ from the labelled ones: "
            f"{', and '.join(signs)}. Test scores may not hold for them. Leave such columns out "
            "with --ignore, or label some nodes like them."
        )


def sampled_columns(graph: Graph, rows: Ints) -> Iterator[tuple[str, Floats]]:
    """Features at ``rows``, with NaN for a blank and a category as its code."""
    if graph.attributes is None:
        return
    used, titles = {column.name for column in graph.spec.numbers}, graph.attributes.names
    numbers = sp.csc_array(graph.attributes.numbers[rows])
    densest = np.sort(np.argsort(-np.diff(numbers.indptr), kind="stable")[:DENSEST])
    picked = zip(densest, numbers[:, densest].T.toarray(), strict=True)
    yield from ((titles[j], values) for j, values in picked if titles[j] in used)
    for column in graph.spec.categories:
        codes = pd.Index(column.categories).get_indexer(graph.attributes.text[column.name])[rows]
        yield column.name, np.where(codes < 0, np.nan, codes)


def _distance(first: Floats, second: Floats) -> float:
    """Between the shares of a few values; of many, between their cumulative shares."""
    filled = [values[~np.isnan(values)] for values in (first, second)]
    if min(map(len, filled)) < FEWEST:
        return 0.0
    levels = np.unique(np.concatenate(filled))
    a, b = (np.bincount(levels.searchsorted(v), minlength=len(levels)) / len(v) for v in filled)
    few = 10 * len(levels) <= min(map(len, filled))
    return float(abs(a - b).sum() / 2 if few else abs((a - b).cumsum()).max())
