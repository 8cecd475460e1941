"""New nodes, edges and labels, joined to the graph that a model was trained on."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any
from warnings import warn

import numpy as np
import pandas as pd
import scipy.sparse as sp
from numpy.typing import NDArray

from gcn_core.loading.notes import listed
from gcn_core.loading.summary import RARE
from gcn_core.system.errors import InputError
from gcn_core.tasks.labels import LabelTask
from gcn_core.tasks.subgraphs import rows_of
from gcn_core.tasks.task import Task
from gcn_core.training.applying.joining import stacked
from gcn_core.values.arrays import Floats, Ints
from gcn_core.values.attributes import Attributes
from gcn_core.values.edge_table import EdgeTable
from gcn_core.values.graph import Graph, Kind, change_edges, shared, with_rows
from gcn_core.values.outcome import Outcome


def addition(task: Task, new: Graph) -> Graph:
    """``new`` with its labels as those of training are, and with the cases to answer for first.

    Those are the new nodes; or, without any, all that it names.
    """
    trained = task.graph
    if not trained.plain:  # New graphs stand alone, and a new log is always added.
        return replace(new, adds=False)
    new = replace(_with_labels(new, trained), adds=True)
    if trained.keyed:
        return new
    cases = np.arange(new.num_nodes) < new.num_cases
    unseen = cases & (trained.ids.get_indexer(new.ids) < 0)
    asked = unseen if unseen.any() else cases
    order, count = np.argsort(~asked, kind="stable"), int(asked.sum())
    place = np.argsort(order)
    return replace(
        change_edges(new, lambda rows: rows.between(place[rows.ends])),
        ids=new.ids[order],
        kinds=(Kind("new", count, count), Kind("known", len(order) - count, 0)),
        attributes=new.attributes and new.attributes.take(order),
        y=None if new.y is None else new.y[order],
        outcome=new.outcome and new.outcome[order],
    )


def _with_labels(new: Graph, trained: Graph) -> Graph:
    column = trained.schema.label
    if new.y is not None:
        words = pd.Series(new.labels()).astype(str).where(new.y >= 0, "")
    elif column and new.attributes and new.attributes.position(column) >= 0:
        words = new.attributes.words(column)
    else:
        return new
    given, outcome = (words != "").to_numpy(), None
    if trained.outcome is None:
        y = pd.Index(trained.classes).get_indexer(words)
        y = np.where(y < 0, pd.Index(trained.classes).get_indexer(words.str.removesuffix(".0")), y)
    else:
        outcome = replace(trained.outcome, values=_values(words, trained.outcome))
        y = np.where(outcome.known, 0, -1)
    if (unknown := given & (y < 0)).any():
        warn(
            f"The model knows no label {listed(words[unknown].unique())}. Those count as blank.",
            stacklevel=4,
        )
    return replace(new, y=y, classes=trained.classes, outcome=outcome)


def _values(words: pd.Series, like: Outcome) -> Floats:
    if like.kind == "number":
        return pd.to_numeric(words, errors="coerce").to_numpy(float)[:, None]
    tags = words.str.replace(r"\s*[|;,]\s*", "|", regex=True).str.get_dummies()
    has = tags.reindex(columns=list(like.names), fill_value=0).to_numpy(np.float32)
    return np.where((words != "").to_numpy()[:, None], has, np.float32("nan"))


def added(trained: Graph, new: Graph, hops: int | None = None) -> Graph:
    """Both in one, with the nodes of ``new`` first. What it says of a node replaces the old.

    With ``hops``, only what the answers for its cases depend on, if they reach that far.
    """
    twins, old = trained.ids.get_indexer(new.ids), rows_of(trained)
    kept = np.arange(trained.num_nodes)
    if hops is not None:
        old = old[_rows_near(trained, twins[: new.num_cases], twins, hops)]
        kept = np.union1d(old.ends, twins[twins >= 0])
    # From here on, old nodes count among ``kept``. A twin is the old node with a new node's id.
    twins = np.where(twins >= 0, kept.searchsorted(twins), -1)
    rest = np.setdiff1d(np.arange(len(kept)), twins)
    place = np.empty(len(kept), int)
    place[twins[twins >= 0]] = np.flatnonzero(twins >= 0)
    place[rest] = new.num_nodes + np.arange(len(rest))
    own = (twins < 0) | _described(new, trained)
    of_new = np.where(own, np.arange(new.num_nodes), new.num_nodes + twins)
    described = np.r_[of_new, new.num_nodes + rest]
    part = replace(trained, attributes=trained.attributes and _some(trained.attributes, kept))
    needed = bool((twins[: new.num_cases] < 0).any()) and not trained.read_for
    graph = Graph(
        new.name,
        new.ids.append(trained.ids[kept[rest]]),
        new.edges,
        directed=trained.directed,
        attributes=stacked(part, new, described, lambda name: needed),
        spec=trained.spec,
        relations=trained.relations,
        edge_columns=trained.edge_columns,
        repeats=trained.repeats if trained.repeats != "auto" else trained.schema.repeats or "auto",
        read_for=trained.read_for,
    )
    old = replace(old.between(place[kept.searchsorted(old.ends)]), times=None, held_out=None)
    return with_rows(graph, EdgeTable.joined(old, _like(old, new, trained)))


def _some(attributes: Attributes, rows: Ints) -> Attributes:
    text = attributes.text.iloc[rows] if len(attributes.text.columns) else attributes.text
    return replace(attributes, numbers=attributes.numbers[rows], text=text)


def _rows_near(graph: Graph, asked: Ints, named: Ints, hops: int) -> Ints:
    """Every row of each node within reach, so that its degree is right too."""
    ends = rows_of(graph).ends

    def incidence() -> sp.csr_array:
        places = ends.ravel(), np.tile(np.arange(ends.shape[1], dtype=np.int32), 2)
        return sp.csr_array((np.ones(ends.size, bool), places), (graph.num_nodes, ends.shape[1]))

    rows_at, nodes = shared(graph, "incidence", (), incidence), asked[asked >= 0]
    for _ in range(hops):
        nodes = np.union1d(ends[:, rows_at[nodes].indices], np.r_[nodes, named[named >= 0]])
    return np.unique(rows_at[nodes].indices)


def _described(new: Graph, trained: Graph) -> NDArray[np.bool]:
    """The nodes that have a value in some column that the model reads."""
    if not new.attributes:
        return np.zeros(new.num_nodes, bool)
    numbers = sp.csr_array(new.attributes.select([column.name for column in trained.spec.numbers]))
    numbers.data = np.nan_to_num(numbers.data)
    filled = abs(numbers).sum(axis=1) > 0
    for name in trained.spec.columns[len(trained.spec.numbers) :]:
        if new.attributes.position(name) >= 0:
            filled |= (new.attributes.words(name) != "").to_numpy()
    return filled


def _like(old: EdgeTable, new: Graph, trained: Graph) -> EdgeTable:
    """The new rows, with the columns and the codes that the old ones have."""
    own = rows_of(new)
    rows = EdgeTable(own.ends)
    if old.weights is not None:
        rows = replace(rows, weights=np.ones(len(own)) if own.weights is None else own.weights)
    if old.relation is not None:
        rows = replace(rows, relation=_relations(own, new, trained))
    return rows if old.values is None else replace(rows, values=_edge_values(trained, new))


def with_edge_columns_of(trained: Graph, new: Graph) -> Graph:
    rows = replace(rows_of(new), values=_edge_values(trained, new))
    return replace(new, rows=rows, edge_columns=trained.edge_columns)


def _edge_values(trained: Graph, new: Graph) -> Floats:
    """Those of the new rows, in the columns and the codes of training."""
    values = np.full((len(trained.edge_columns), len(rows_of(new))), np.nan)
    given = {column.name: (column, own) for column, own in new.edge_values}
    for row, column in zip(values, trained.edge_columns, strict=True):
        if column.name not in given:
            continue
        theirs, row[:] = given[column.name]
        if column.kind == "category":
            codes = pd.Index(column.categories).get_indexer(theirs.categories)
            row[:] = pd.Series(row).map(dict(enumerate(codes))).where(lambda code: code >= 0)
    return values


def with_relations_of(trained: Graph, new: Graph) -> Graph:
    """``new`` with its relations numbered as in training."""
    if new.triples is None:
        raise InputError("The model was trained on typed edges. Name their column (--relation).")
    codes = _relation_codes(trained, new.relations)
    triples = np.unique(np.vstack([new.triples[:2], codes[new.triples[2]]]), axis=1)
    return replace(new, triples=triples, relations=trained.relations)


def _relations(rows: EdgeTable, new: Graph, trained: Graph) -> Ints:
    if not len(rows):
        return np.zeros(0, int)
    codes = _relation_codes(trained, new.relations or [new.only_relation])
    return codes[np.zeros(len(rows), int) if rows.relation is None else rows.relation]


def _relation_codes(trained: Graph, names: Sequence[str]) -> Ints:
    """An unknown relation joins the rare group, if training had one."""
    codes = pd.Index(trained.relations).get_indexer(names)
    if RARE in trained.relations:
        codes[codes < 0] = trained.relations.index(RARE)
    if (codes < 0).any():
        raise InputError(
            f"The model was not trained on edges of the type {names[int(codes.argmin())]!r}. Give "
            f"each edge one of {listed(trained.relations)}, or train it anew."
        )
    return codes


def with_newer_labels(task: LabelTask, new: Graph, both: Graph) -> LabelTask:
    """The task that was learnt, on the joined graph, where a model may read these labels too."""
    trained, newer = task.graph, np.flatnonzero(np.asarray(new.y) >= 0)
    old = trained.ids.get_indexer(both.ids)

    def joined(
        values: NDArray[np.generic], fresh: NDArray[np.generic], blank: float
    ) -> NDArray[Any]:
        found = values[old]
        found[old < 0], found[newer] = blank, fresh[newer]
        return found

    outcome = trained.outcome
    if outcome and new.outcome:
        outcome = replace(outcome, values=joined(outcome.values, new.outcome.values, np.nan))
    y = joined(np.asarray(trained.y), np.asarray(new.y), -1)
    graph = replace(both, y=y, classes=trained.classes, outcome=outcome, split_by=trained.split_by)
    graph = replace(graph, split_ends=trained.split_ends if trained.keyed else None)
    split = task.split._replace(parts=np.where(old >= 0, task.split.parts[old], -1))
    known = np.union1d(np.flatnonzero(np.isin(old, task.known)), newer)
    return replace(task, graph=graph, split=split, readable=known)
