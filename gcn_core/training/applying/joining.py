"""New rows of related tables, joined to those of training, which hold their keys' history."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd
import scipy.sparse as sp
from numpy.typing import NDArray

from gcn_core.values.arrays import Ints, compact, dense
from gcn_core.values.attributes import Attributes
from gcn_core.values.edge_table import EdgeTable
from gcn_core.values.graph import Graph, Kind, with_rows

COMPARED = 32
"""Numeric columns that tell rows without an id apart."""


def joined(trained: Graph, new: Graph) -> Graph:
    """Both in one, with the cases of ``new`` first. What it says of a row replaces the old."""
    ids = _as_trained(trained, new)
    old_at, kinds, order = ids.get_indexer(trained.ids), [], []
    for name, span in new.spans.items():
        earlier = np.arange(trained.num_nodes)[trained.spans[name]]
        only_old = new.num_nodes + earlier[old_at[earlier] < 0]
        order.append(np.r_[np.arange(span.start, span.stop), only_old])
        kinds.append(Kind(name, len(order[-1]), len(order[-1])))
    # ``nodes`` counts through those of ``new``, and then on through those of ``trained``.
    nodes = np.concatenate(order)
    place = np.full(new.num_nodes + trained.num_nodes, -1)
    place[nodes] = np.arange(len(nodes))
    twins = np.flatnonzero(old_at >= 0)
    place[new.num_nodes + twins] = place[old_at[twins]]
    described = nodes.copy()
    only_named = twins[~_listed(new)[old_at[twins]]]
    described[place[new.num_nodes + only_named]] = new.num_nodes + only_named
    at_hand = {kind.name for kind in new.kinds if kind.listed}

    times = None if new.node_times is None else np.r_[new.node_times, trained.node_times][described]
    graph = replace(
        new,
        ids=ids.append(trained.ids)[nodes],
        kinds=tuple(kinds),
        attributes=stacked(trained, new, described, lambda name: kind_of(name, trained) in at_hand),
        spec=trained.spec,
        node_times=times,
        y=None,
        outcome=None,
        split=None,
    )
    fresh = new.arcs.between(place[new.arcs.ends])
    old = trained.arcs.between(place[new.num_nodes + trained.arcs.ends])
    return with_rows(graph, EdgeTable.joined(fresh, old[~_restated(old, fresh, trained)]))


def _listed(graph: Graph) -> NDArray[np.bool_]:
    return np.concatenate([np.arange(kind.size) < kind.listed for kind in graph.kinds])


def _restated(old: EdgeTable, fresh: EdgeTable, graph: Graph) -> NDArray[np.bool_]:
    """A row's key replaces what it named before. A table of pairs only adds to them."""
    joins = np.array([key.joins for key in graph.schema.keys])

    def facts(rows: EdgeTable) -> pd.Series:
        pair = joins[rows.relation]
        columns = [rows.relation, rows.ends[0], rows.ends[1] * pair]
        columns += [] if rows.times is None else [np.where(pair, rows.times, 0)]
        return pd.util.hash_pandas_object(pd.DataFrame(np.array(columns, float).T), index=False)

    return facts(old).isin(facts(fresh)).to_numpy()


def _as_trained(trained: Graph, new: Graph) -> pd.Index:
    """Row numbers mean nothing in another file. A row is an old one if it says just the same."""
    ids = new.ids.to_numpy(object, copy=True)
    for kind in (one.kind for one in trained.schema.tables if one.kind and not one.id):
        own, earlier = new.spans[kind], trained.ids[trained.spans[kind]]
        if len(ids[own]):
            at = _contents(trained, kind, trained).get_indexer(_contents(new, kind, trained))
            ids[own] = np.where(at >= 0, earlier[at], "new/" + ids[own])
    return pd.Index(ids, dtype=new.ids.dtype)


def _contents(graph: Graph, kind: str, trained: Graph) -> pd.MultiIndex:
    """A hash of each row's keys, time and first columns, and how many before it have the same."""
    rows, span = graph.arcs, graph.spans[kind]
    named = pd.util.hash_pandas_object(graph.ids).to_numpy()[rows.ends[1]]
    keys = np.zeros(graph.num_nodes, np.uint64)
    np.add.at(keys, rows.ends[0], named * (2 * np.asarray(rows.relation, np.uint64) + 1))
    table = pd.DataFrame({"keys": keys[span]})
    if graph.node_times is not None:
        table["time"] = graph.node_times[span]
    names = [c.name for c in trained.spec.numbers if kind_of(c.name, trained) == kind][:COMPARED]
    if graph.attributes and names:
        numbers = dense(graph.attributes.select(names)[span]).astype(np.float32)
        table = pd.concat([table, pd.DataFrame(numbers)], axis=1)
    hashes = pd.util.hash_pandas_object(table, index=False)
    return pd.MultiIndex.from_arrays([hashes, hashes.groupby(hashes).cumcount()])


def kind_of(column: str, graph: Graph) -> str:
    owners = (one.kind for one in graph.schema.tables if column.startswith(f"{one.name}."))
    return next(owners, graph.kinds[0].name)


def stacked(
    trained: Graph, new: Graph, described: Ints, needed: Callable[[str], bool]
) -> Attributes | None:
    """The columns that the model reads, at these places among the new rows and then the old.

    One that the new rows lack is blank or, if ``needed``, left out and refused where it is read.
    """
    if not (spec := trained.spec).width or not (old := trained.attributes):
        return None
    fresh = new.attributes or Attributes(np.zeros((new.num_nodes, 0), np.float32), ())
    lacking = {name for name in spec.columns if fresh.position(name) < 0}
    lacking -= {name for name in lacking if name.startswith(old.open_ended)}
    lost = set(filter(needed, lacking))
    names = [column.name for column in spec.numbers if column.name not in lost]
    blanks = sp.csr_array([[np.nan if name in lacking else 0 for name in names]])
    ones = sp.csr_array(np.ones((new.num_nodes, 1), np.float32))
    above, below = sp.csr_array(fresh.select(names)) + ones @ blanks, old.select(names)
    if sp.issparse(below):
        both = sp.vstack([above, below], format="csr")
    else:
        both = np.r_[dense(above), below]
    numbers = compact(both[described], old.numbers.dtype)
    text = {}
    for name in (name for name in spec.columns[len(spec.numbers) :] if name not in lost):
        words = pd.Series([""] * new.num_nodes) if name in lacking else fresh.words(name)
        text[name] = pd.concat([words, old.words(name)]).array[described]
    return Attributes(numbers, tuple(names), pd.DataFrame(text))
