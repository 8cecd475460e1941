"""A table of questions for a model of facts: a head and a relation a row, and perhaps a tail."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from gcn_core.loading import names
from gcn_core.loading.formats.inputs import open_tables
from gcn_core.loading.formats.pieces import by_columns
from gcn_core.loading.notes import Notes, listed
from gcn_core.loading.options import ReadOptions
from gcn_core.loading.table import Table
from gcn_core.system.errors import InputError
from gcn_core.values.edge_table import EdgeTable
from gcn_core.values.graph import Graph, with_rows
from gcn_core.values.schema import Schema

_USUAL = {
    "source": ("head", "subject", "source", "h", "s"),
    "relation": ("relation", "predicate", "type", "rel", "r", "p"),
    "target": ("tail", "object", "target", "t", "o"),
}


def read_questions(files: list[Any], options: ReadOptions, schema: Schema, notes: Notes) -> Graph:
    """Without tails, it is a graph whose edges run from each head to its relation."""
    # The first line is judged here, by what the model knows: it may be the only question.
    plain = replace(options, edge_header=False) if options.edge_header is None else options
    table, *others = by_columns(open_tables(files, "edges", plain, notes))
    if others:
        raise InputError(f"{table.name} and {others[0].name} have different columns. Give one.")
    notes.use("task", "split_column", *_USUAL)
    cells = _cells(table.without(names.INDEX), options, schema)
    ends = [cells["source"], cells.get("target", cells["relation"])]
    codes, ids = pd.factorize(pd.concat(ends))
    rows, relations = EdgeTable(codes.reshape(2, -1).astype(np.int32)), ()
    if "target" in cells:
        relation, relations = pd.factorize(cells["relation"])
        rows = EdgeTable(rows.ends, relation=relation)
    graph = Graph("graph", ids, rows.ends, directed=True, relations=tuple(relations))
    return with_rows(graph, rows)


def _cells(table: Table, options: ReadOptions, schema: Schema) -> pd.DataFrame:
    """By role. The first row holds the names if they are those of training, or the usual ones."""
    rows = pd.DataFrame({name: table[name].series() for name in table.cells})
    top = list(table.cells) if table.has_header or rows.empty else rows.iloc[0].tolist()
    found = {}
    for role, usual in _USUAL.items():
        wanted = getattr(options, role), schema.roles.get(role), *usual
        if named := [name for one in wanted for name in names.among(one, top)]:
            found[role] = rows.columns[top.index(named[0])]
    if found.keys() >= {"source", "relation"}:
        rows = rows if table.has_header else rows[1:]
    elif len(top) in (2, 3):
        # Without names, three columns stand as they did in training.
        trained = sorted(_USUAL, key=lambda role: schema.roles.get(role, ""))
        numbered = len(top) == 3 and schema.roles.get("source", "").startswith("column_")
        found = dict(zip(trained if numbered else _USUAL, rows.columns, strict=False))
    else:
        raise InputError(
            f"{table.name} has {listed(top)}. Give it the columns head and relation, or name them "
            "with --source and --relation."
        )
    cells = pd.DataFrame({role: rows[name] for role, name in found.items()})
    if cells.empty:
        raise InputError(f"{table.name} has no rows. Give a head and a relation in each.")
    blank = "target" in cells and cells["target"].isin(["", "?"]).all()
    return cells.drop(columns="target") if blank else cells
