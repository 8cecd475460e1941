from dataclasses import fields, replace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import gcn_core
from gcn_core.values.edge_table import EdgeTable
from gcn_core.values.graph import change_edges


def rows_of(table):
    columns = np.vstack([getattr(table, column.name) for column in fields(table)])
    return [tuple(row) for row in columns.T]


@given(st.integers(0, 10**6), st.integers(0, 40))
def test_every_column_follows_its_row(seed, size):
    rng = np.random.default_rng(seed)
    ends, relation = rng.integers(3, size=(2, size)), rng.integers(2, size=size)
    weights, times, *values = rng.random((4, size))
    table = EdgeTable(ends, weights, relation, times, rng.random(size) < 0.5, np.array(values))
    rows, order, mask = rows_of(table), rng.permutation(size), rng.random(size) < 0.5
    assert rows_of(table[order]) == [rows[k] for k in order]
    assert rows_of(table[mask]) == [rows[k] for k in np.flatnonzero(mask)]
    firsts = {(row[0], row[1], row[3]): row for row in reversed(rows)}
    assert rows_of(table.distinct()) == [firsts[key] for key in sorted(firsts)]


def test_one_change_reaches_edges_triples_and_their_columns():
    graph = gcn_core.load("typed")
    graph = replace(graph, times=graph.edges.sum(0).astype(float))
    assert change_edges(graph, lambda rows: rows).fingerprint == graph.fingerprint
    part = change_edges(graph, lambda rows: rows[rows.ends.sum(0) < 300])
    assert 0 < part.num_edges < graph.num_edges
    assert (part.times == part.edges.sum(0)).all()
    assert np.array_equal(np.unique(np.sort(part.triples[:2], axis=0), axis=1), part.edges)
