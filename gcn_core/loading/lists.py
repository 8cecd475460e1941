"""Features that come as lists or as one row a value, as the columns of a matrix."""

import numpy as np
import pandas as pd
import pyarrow.compute as pc
import scipy.sparse as sp

from gcn_core.loading.ids import Cells, in_order, of_integers, positions
from gcn_core.loading.limits import check_limit
from gcn_core.loading.notes import counted
from gcn_core.loading.table import FeatureMatrix, Table
from gcn_core.values.arrays import Floats, Ints
from gcn_core.values.attributes import Attributes

TAG_MARKS = "[|;,]"
EMPTY = ("", "[]")
_WORD_LIST = r"^(\[[^\[\]{}]*\]|\{[^{}:]*\})$"
_LIST_ITEM = r"""'[^']*'|"[^"]*"|[^\s,\[\]{}][^,\[\]{}]*"""


def tags_of(text: Cells, surely: bool = False) -> pd.Series:
    """The tags in cells such as ``Comedy|Drama`` or ``['x', 'y']``, indexed by their rows.

    If the cells ``surely`` hold tags, commas and semicolons part them too.
    """
    filled = np.count_nonzero(pc.not_equal(text, ""))
    cells = pd.Series(text, dtype="str")
    if np.count_nonzero(pc.match_substring_regex(text, _WORD_LIST)) > 0.9 * filled:
        items = cells.str.findall(_LIST_ITEM).explode().dropna()
        tags = items.astype("str").str.strip("'\" ")
    elif np.count_nonzero(pc.match_substring(text, "|")) > filled / 20:
        tags = cells.str.split("|").explode().str.strip()
    elif surely:
        tags = cells.str.split(TAG_MARKS, regex=True).explode().str.strip()
    else:
        return cells[:0]
    return tags[~tags.isin(EMPTY)]


def from_lists(values: Floats, lengths: Ints, prefix: str, where: str) -> Attributes | None:
    """One list a node: values if all are equally long, else the indices of active features.

    None if they are neither.
    """
    filled = lengths > 0
    width = int(lengths.max(initial=0))
    if (lengths[filled] == width).all():
        check_limit(where, width, "feature columns")
        check_limit(where, width * len(lengths), "cells")
        matrix = np.full((len(lengths), width), np.nan)
        matrix[filled] = values.reshape(np.count_nonzero(filled), width)
        return Attributes.of_matrix(matrix, prefix)
    if not ((values >= 0) & (values == values.round())).all():
        return None
    check_limit(where, values.max() + 1, "feature columns")
    rows = np.repeat(np.arange(len(lengths)), lengths)
    shape = len(lengths), int(values.max()) + 1
    active = sp.csr_array((np.ones(len(rows), np.float32), (rows, values.astype(int))), shape)
    # Long lists of 0 and 1 whose lengths differ are a damaged matrix, not indices.
    if active.nnz < len(rows) / 2:
        return None
    active.data[:] = 1
    return Attributes.of_matrix(active, prefix, open_ended=True)


def from_triples(table: Table, columns: list[str]) -> FeatureMatrix:
    """Rows of a node, a feature and perhaps its value."""
    nodes, features = table[columns[0]], table[columns[1]]
    for column in (nodes, features):
        column.refuse(column.blank, "is blank. Complete or remove the row.")
    values = np.ones(len(table))
    if len(columns) == 3:
        values = table[columns[2]].numbers.values.astype(float)
        table[columns[2]].refuse(np.isnan(values), "is not a finite number. Correct it.")
    ids, labels = in_order(nodes.distinct), in_order(features.distinct)
    if pc.all(pc.match_substring_regex(labels, r"^(0|[1-9]\d{0,4})$")).as_py():
        labels = of_integers(np.arange(int(labels[-1].as_py()) + 1))  # They are column numbers.
    check_limit(table.name, len(labels), "feature columns")
    rows = positions(nodes.text, ids).astype(np.int64)
    cells = rows * len(labels) + positions(features.text, labels)
    distinct, first, which = np.unique(cells, return_index=True, return_inverse=True)
    features.refuse(values != values[first][which], "has another value for this node above.")
    repeats = np.flatnonzero(first[which] != np.arange(len(table)))
    places = np.divmod(distinct, len(labels))
    matrix = sp.csr_array((values[first], places), (len(ids), len(labels)))
    titles = tuple(f"feature_{label}" for label in labels.to_pylist())
    merged = counted("Repeated feature rows merged", repeats, map(table.where, repeats))
    attributes = Attributes(matrix, titles, open_ended=("feature_",))
    return FeatureMatrix(table.name, attributes, ids, (*table.notes, *merged))
