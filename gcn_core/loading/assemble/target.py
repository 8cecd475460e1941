"""A graph's label and split, from the columns that were chosen for them."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from gcn_core.loading.assemble.labels import classes_of, parts_of
from gcn_core.loading.assemble.outcomes import outcome_of
from gcn_core.loading.assemble.split_by import split_by
from gcn_core.loading.blueprint import Label, Listing, NodeField, NodePlan, by_graph, part_codes
from gcn_core.loading.notes import Notes
from gcn_core.loading.summary import per_example
from gcn_core.loading.table import Column
from gcn_core.system.errors import InputError
from gcn_core.values.arrays import Ints
from gcn_core.values.graph import Graph


def labelled(graph: Graph, plan: NodePlan, at: dict[Listing, Ints], notes: Notes) -> Graph:
    """In a collection each graph has one label and one part, which all its nodes carry."""
    spread = slice(None) if graph.graph_of is None else graph.graph_of

    def column(field: NodeField) -> Column:
        own = field.column.take(at[field.listing])
        return own if graph.graph_of is None else by_graph(own, graph.graph_of)[0]

    if plan.split:
        parts = parts_of(plan.split, list(map(column, plan.split_fields)), notes)
        graph = replace(graph, split=None if parts is None else parts[spread])
        others = (part_codes(column(field)) for field in plan.other_splits)
        worded = tuple(codes[spread] for codes in others if codes.min() >= -1 and 0 in codes)
        graph = replace(graph, other_splits=worded)
    if (label := plan.label) is None:
        return graph
    if label.refusal:
        return graph if graph.read_for else replace(graph, refusal=label.refusal)
    graph = _with_label(graph, label, column, spread, told := Notes())
    notes += told.without_warnings() if graph.read_for else told
    if graph.y is None and not graph.read_for:
        raise InputError(
            f"{label.field.listing.name}: the label {label.field.column.name!r} has fewer than "
            "two classes. Name another column with --label, or set it to '' for no label."
        )
    if not (by := plan.split_by):
        return graph
    cut = split_by(by, column(by), per_example(graph, np.asarray(graph.y)) >= 0, notes)
    graph = replace(graph, split=cut.parts[spread], split_by=by.column.name)
    if cut.ends is None:
        return graph
    return replace(graph, split_ends=cut.ends, node_times=cut.places[spread])


def _with_label(
    graph: Graph,
    label: Label,
    column: Callable[[NodeField], Column],
    spread: Ints | slice,
    notes: Notes,
) -> Graph:
    if label.kind == "classes":
        y, classes = classes_of(column(label.field), label, notes)
        return graph if len(classes) < 2 else replace(graph, y=y[spread], classes=classes)
    outcome = outcome_of(list(map(column, label.flags or [label.field])), label, notes)
    y, classes = outcome.groups()
    return replace(graph, y=y[spread], classes=classes, outcome=outcome[spread])
