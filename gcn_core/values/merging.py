"""How edge rows that join the same two nodes become one edge."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gcn_core.values.arrays import Floats, Ints
from gcn_core.values.edge_table import EdgeTable


class Merged(NamedTuple):
    edges: EdgeTable
    """Sorted and distinct, with their earliest times, and their weights unless all are 1."""
    repeats: Ints
    """The rows that repeat another."""
    mirrors: Ints
    """The rows that are the reverse of another."""
    counted: bool
    """Whether the number of rows became the weight without being asked for."""


def merge_rows(rows: EdgeTable, n: int, directed: bool, how: str) -> Merged:
    """``how`` is a value of the option ``repeats``, or ``count``. ``n`` is the number of nodes."""
    a, b = rows.ends.astype(np.int64)
    if not len(rows):
        return Merged(EdgeTable(np.stack([a, b])), a, a, False)
    # The lowest bit holds the direction, so that one sort finds both repeats and mirror images.
    keys = (a * n + b) * 2 if directed else (np.minimum(a, b) * n + np.maximum(a, b)) * 2 + (a > b)
    order = np.argsort(keys)
    keys = keys[order]
    new_arc, new_edge = np.diff(keys, prepend=-1) > 0, np.diff(keys >> 1, prepend=-1) > 0
    edges = EdgeTable(np.stack(np.divmod(keys[new_edge] >> 1, n)))
    if rows.times is not None:
        edges = replace(edges, times=np.fmin.reduceat(rows.times[order], np.flatnonzero(new_edge)))
    if rows.held_out is not None:
        edges = replace(edges, held_out=rows.held_out[order[new_edge]])
    # Where most rows are repeats, they are events, and their number is the strength of a tie.
    firsts = new_arc if rows.held_out is None else new_arc[~rows.held_out[order]]
    events = how == "count" or (how == "auto" and firsts.mean() < 0.5)
    counted = bool(rows.weights is None and events)
    if rows.weights is not None or how == "sum" or counted:
        each = np.ones(len(rows)) if rows.weights is None else rows.weights
        weights = _combine(each, order, new_arc, new_edge, how).clip(max=np.finfo(np.float32).max)
        if (weights != 1).any():
            edges = replace(edges, weights=weights.astype(np.float32))
    return Merged(edges, order[~new_arc], order[new_arc & ~new_edge], counted)


def _combine(
    weights: Floats, order: Ints, new_arc: NDArray[np.bool_], new_edge: NDArray[np.bool_], how: str
) -> Floats:
    starts = np.flatnonzero(new_edge)
    match how:
        case "first":
            return weights[np.minimum.reduceat(order, starts)]
        case "sum":
            return np.add.reduceat(weights[order], starts)
        case "mean":
            return np.add.reduceat(weights[order], starts) / np.diff(starts, append=len(order))
        case "max":
            return np.maximum.reduceat(weights[order], starts)
    # Repeats add up, but a tie that is listed from both sides is still one tie.
    arcs = np.add.reduceat(weights[order], np.flatnonzero(new_arc))
    return np.maximum.reduceat(arcs, np.flatnonzero(new_edge[new_arc]))
