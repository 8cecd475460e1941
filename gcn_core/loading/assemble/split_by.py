"""A split that imitates use: the oldest cases train, or whole groups are held out."""

from typing import NamedTuple

import numpy as np

from gcn_core.loading import dates
from gcn_core.loading.blueprint import NodeField
from gcn_core.loading.ids import RowMask, in_order, positions
from gcn_core.loading.notes import Notes
from gcn_core.loading.table import Column
from gcn_core.system.errors import InputError
from gcn_core.values.arrays import Floats, Ints
from gcn_core.values.graph import PARTS, Graph

SHARES = (0.6, 0.8)


class Cut(NamedTuple):
    parts: Ints
    places: Floats
    """Each case's date, or its group's place in a random order."""
    ends: Floats | None
    """For dates, the last of each part."""


def split_by(field: NodeField, column: Column, labelled: RowMask, notes: Notes) -> Cut:
    """About 60/20/20 of the labelled cases. Equal values share a part, and a blank is in none."""
    if field.reason == "unclear dates":
        dates.date_order(column, None)
    if dated := field.orders_rows:
        place = dates.checked_times(column, field.day_first)
    else:
        place = _group_order(column, labelled)
    lost = np.flatnonzero(labelled & np.isnan(place))
    notes.tally(f"Labels left out for a blank {column.name!r}", lost, ())
    placed = labelled & ~np.isnan(place)
    levels, sizes = np.unique(place[placed], return_counts=True)
    if len(levels) < len(PARTS):
        raise InputError(
            f"The labelled rows have {len(levels)} different values of {column.name!r}, and a "
            "split needs three. Name another column with --split-by."
        )
    shares = sizes.cumsum() / sizes.sum()
    first = int(abs(shares[:-2] - SHARES[0]).argmin())
    second = first + 1 + int(abs(shares[first + 1 : -1] - SHARES[1]).argmin())
    ends = levels[[first, second, -1]]
    return Cut(np.where(placed, np.searchsorted(ends, place), -1), place, ends if dated else None)


def _group_order(column: Column, labelled: RowMask) -> Floats:
    """Random, except that a group which is too large to be held out comes first, and so trains."""
    groups = positions(column.text, in_order(column.distinct))
    sizes = np.bincount(groups[labelled & (groups >= 0)], minlength=len(column.distinct))
    shuffled = np.random.default_rng(0).permutation(len(sizes))
    order = np.where(sizes > (1 - SHARES[0]) * sizes.sum(), shuffled - len(sizes), shuffled)
    return np.r_[order, np.nan][groups]


def check_clocks(graph: Graph, edges: str, notes: Notes) -> None:
    """The nodes' dates and the times in the column ``edges`` must be on one scale."""
    ends, nodes = graph.split_ends, graph.split_by
    if ends is None or (times := graph.arcs.times) is None or not graph.plain:
        return
    if dates.is_epoch(ends) != dates.is_epoch(times):
        raise InputError(
            f"One of {nodes!r} and the edges' {edges!r} holds dates and the other plain numbers, "
            "so they cannot be compared. Write them alike, or set --time to '' to date each edge "
            "by the later of its ends."
        )
    if not (times <= ends[0]).any():
        notes.warn(
            f"Every {edges!r} of the edges is later than the training part's last {nodes!r}, so "
            "training sees no edge. Check that the two are on one scale."
        )
    elif not (times > ends[0]).any():
        notes.warn(
            f"No {edges!r} of the edges is later than the training part's last {nodes!r}, so "
            "training sees every edge. Check that the two are on one scale."
        )
