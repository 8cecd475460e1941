"""Graphs and features as arrays: ``.npz``, ``.npy``, Matrix Market, scipy and PyG's ``Data``."""

import io
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import scipy.io
import scipy.sparse as sp

from gcn_core.loading.formats.files import File, parsing
from gcn_core.loading.ids import Cells, as_integers, found_in, of_integers, whole
from gcn_core.loading.limits import check_limit
from gcn_core.loading.notes import itemised, listed
from gcn_core.loading.table import ENDS, KEYED, FeatureMatrix, RawGraph, Table
from gcn_core.system.errors import InputError
from gcn_core.values.arrays import Ints
from gcn_core.values.attributes import Attributes
from gcn_core.values.graph import PARTS

Arrays = Mapping[str, Any]
_FEATURES = ("x", "node_features", "features", "attr_matrix", "attr", "feat")
_LABELS = ("y", "labels", "node_labels", "label", "target")
_ADJACENCY = ("adj_matrix", "adj", "adjacency")
_EDGES, _WEIGHTS = ("edge_index", "edges"), ("edge_weight", "edge_weights", "weights")
_TYPES, _IDS = ("edge_type", "edge_types"), ("node_id", "node_names")
_KNOWN = re.compile(
    f"({'|'.join((*_FEATURES, *_LABELS, *_ADJACENCY, *_EDGES, *_WEIGHTS, *_TYPES, *_IDS))})"
    "([._](data|indices|indptr|shape|row|col|format))?|(train|val|test)_masks?|num_nodes|"
    "(class|relation)_names"
)


def read_array(file: File, matrix_market: bool = False) -> Any:
    """The one matrix in a file, or the named arrays of an ``.npz``."""
    matrix_market |= file.format == "mtx"
    with parsing(file.name, "Matrix Market" if matrix_market else "NumPy arrays"):
        if not matrix_market:
            found = np.load(io.BytesIO(file.data), allow_pickle=False)
            if not isinstance(found, Mapping) or not {"format", "shape", "data"} <= found.keys():
                return found
            check_limit(file.name, found["shape"].max(), "nodes")
            return _checked(sp.load_npz(io.BytesIO(file.data)))
        data = file.data.removeprefix(b"\xef\xbb\xbf").strip() + b"\n"
        # Network Repository often writes the banner with a single per cent sign.
        data = re.sub(rb"\A%+", b"%%", data.replace(b"\r\n", b"\n").replace(b"\r", b"\n"))
        rows, columns, entries, *_ = scipy.io.mminfo(io.BytesIO(data))
        check_limit(file.name, max(rows, columns), "nodes")
        check_limit(file.name, entries, "rows")
        return scipy.io.mmread(io.BytesIO(data), spmatrix=False)


def read_feature_array(file: File) -> Any:
    found = read_array(file)
    if not isinstance(found, Mapping):
        return found
    with parsing(file.name, "npz"):
        matrix = first_array(found, (*_FEATURES, *(found if len(found) == 1 else ())))
    if matrix is None:
        raise InputError(f"{file.name} has {listed(found)}, but no features. Name them 'x'.")
    return matrix


def feature_matrix(given: Any, name: str) -> FeatureMatrix:
    with parsing(name, "a matrix of numbers"):
        matrix = given if sp.issparse(given) else np.asarray(_untorched(given))
        if matrix.ndim not in (1, 2) or matrix.dtype.kind not in "biuf" or 0 in matrix.shape:
            raise InputError(f"{name}: the features must be numbers, with one row a node.")
        matrix = matrix.reshape(-1, 1) if matrix.ndim == 1 else matrix
    check_limit(name, matrix.shape[1], "feature columns")
    check_limit(name, matrix.size, "cells")
    matrix = sp.csr_array(matrix) if sp.issparse(matrix) else matrix
    if (np.abs(matrix.data if sp.issparse(matrix) else matrix) > np.finfo(np.float32).max).any():
        raise InputError(f"{name}: some features are infinite. Replace them, with NaN for blank.")
    return FeatureMatrix(name, Attributes.of_matrix(matrix))


def of_matrix(
    matrix: Any, name: str, rows: Cells = None, columns: Cells = None, first: int = 0
) -> RawGraph:
    """An adjacency matrix; or a two-mode one, if it is oblong or its sides have different names.

    Rows and columns without names are numbered from ``first``.
    """
    if matrix.ndim != 2 or matrix.dtype.kind not in "biuf":
        raise InputError(f"{name} is no matrix of real numbers. Give one, or a list of edges.")
    check_limit(name, max(matrix.shape), "nodes")
    one_mode = matrix.shape[0] == matrix.shape[1] and (rows is None or columns is None)
    if one_mode:
        rows = columns = columns if rows is None else rows
    elif rows is not None and columns is not None and as_integers(rows) is None:
        # A cross-table has a row for each source and a column for each target.
        one_mode = 2 * found_in(rows, columns) > min(matrix.shape)
    sides = [
        of_integers(np.arange(count) + first) if ids is None else ids
        for ids, count in zip((rows, columns), matrix.shape, strict=True)
    ]
    entries = sp.coo_array(matrix, dtype=np.float64, copy=True)
    if (entries.data < 0).any():  # Entries for one cell add up; networkx takes one off a loop so.
        entries.sum_duplicates()
    ends = sides[0].take(entries.row), sides[1].take(entries.col)
    edges = _edge_table(name, ends, entries.data)
    if one_mode:
        nodes = Table.of(name, [("id", whole(*sides).unique())], "node")
        return RawGraph(edges, (nodes.declaring(KEYED),))
    own = [
        Table.of(name, [("id", ids)], "node").declaring(KEYED, spaces={"id": space})
        for ids, space in zip(sides, ("row", "column"), strict=True)
    ]
    return RawGraph(edges.declaring(spaces={"source": "row", "target": "column"}), tuple(own))


def read_matrix_market(file: File) -> RawGraph:
    """Nodes keep the numbers that the file gives them, from 1."""
    matrix = read_array(file, matrix_market=True)
    if not re.match(rb"\s*[^\n\r]*[ \t]symmetric", file.data[:200].lower()):
        return of_matrix(matrix, file.name, first=1)
    raw = of_matrix(sp.tril(matrix), file.name, first=1)
    return replace(raw, edges=raw.edges.declaring(directed=False))


def is_pyg(given: Any) -> bool:
    """A ``Data``, or a list or a dataset of them. Told without importing PyG."""
    if any(kind.__module__.startswith("torch_geometric.data") for kind in type(given).__mro__):
        return True
    return isinstance(given, list | tuple) and any(map(is_pyg, given[:1]))


def of_pyg(given: Any) -> RawGraph:
    """Several graphs, as a list, a dataset or a batch, are a collection with a label each."""
    if not hasattr(type(given), "to_dict") and len(given) == 1:
        given = given[0]
    if not hasattr(type(given), "to_dict"):
        from torch_geometric.data import Batch

        with parsing("graph", "a list of PyG Data with the same attributes"):
            given = Batch.from_data_list(list(given))
    if hasattr(given, "node_types"):
        raise InputError("HeteroData is not read. Give data.to_homogeneous(), which keeps types.")
    arrays = {key: _untorched(value) for key, value in given.to_dict().items() if key != "ptr"}
    if (batch := arrays.pop("batch", None)) is None:
        return of_arrays(arrays, "graph")
    count = int(batch.max()) + 1
    if "y" in arrays and len(arrays["y"]) == count:
        arrays["y"] = arrays["y"][batch]
    homes = _names(arrays, ("graph_id",), count)[batch]
    arrays.pop("graph_id", None)
    return of_arrays(arrays | {"num_nodes": len(batch)}, "graph", homes)


def of_arrays(arrays: Arrays, name: str, homes: Any = None) -> RawGraph:
    """Only arrays with a known name are opened, since others may need pickle.

    In a collection, ``homes`` has each node's graph.
    """
    with parsing(name, "a graph of arrays"):
        adjacency = first_array(arrays, _ADJACENCY)
        given = first_array(arrays, _FEATURES)
        features = None if given is None else feature_matrix(given, name)
        columns = _label_columns(arrays, name)
        sizes = [len(values) for _, values in columns]
        sizes += [] if features is None else [len(features)]
        if adjacency is None:
            ends, weights = _edge_list(arrays, name)
            sizes += [int(arrays["num_nodes"])] if "num_nodes" in arrays else []
        else:
            entries = sp.coo_array(adjacency, dtype=np.float64)
            ends, weights = np.stack([entries.row, entries.col]), entries.data
            sizes += entries.shape
        count = sizes[0] if sizes else int(ends.max(initial=-1)) + 1
        check_limit(name, count, "nodes")
        if set(sizes) - {count} or ((ends < 0) | (ends >= count)).any():
            raise InputError(
                f"{name}: its arrays disagree on the number of nodes ({listed(set(sizes))}; the "
                f"edges use {ends.min()} to {ends.max()}). Give each one row a node, from 0."
            )
        ids = _names(arrays, _IDS, count)
        roles = {"id": "id"}
        if homes is not None:
            columns, roles["graph_id"] = [("graph_id", homes), *columns], "graph_id"
        if "y" in dict(columns) and _has_tags(arrays):
            roles["tags"] = "y"
        columns += _split_columns(arrays, count, name)
        nodes = Table.of(name, [("id", ids), *columns], "node")
        types = first_array(arrays, _TYPES) if adjacency is None else None
        if types is not None and "relation_names" in arrays:
            types = _names(arrays, ("relation_names",), int(types.max()) + 1)[types]
        unused = [str(key) for key in arrays if not _KNOWN.fullmatch(str(key))]
        edges = _edge_table(name, ids[ends], weights, types)
        edges = edges.noting(itemised(f"Arrays of {name} left unused", unused))
        return RawGraph(edges, (nodes.declaring(roles=roles),), features)


def _edge_table(name: str, ends: Any, weights: Any, types: Any = None) -> Table:
    columns = [("source", ends[0]), ("target", ends[1])]
    for what, values in (("weights", weights), ("types", types)):
        if values is not None and len(values) != len(ends[0]):
            raise InputError(f"{name} has {len(ends[0]):,} edges but {len(values):,} {what}.")
    if types is not None:
        columns.append(("relation", np.ravel(types)))
    if weights is not None and (weights != 1).any():
        columns.append(("weight", np.ravel(weights)))
    return Table.of(name, columns, "edge").declaring(ENDS)


def _edge_list(arrays: Arrays, name: str) -> tuple[Ints, Any]:
    weights, edges = first_array(arrays, _WEIGHTS), first_array(arrays, _EDGES)
    if edges is None or edges.ndim != 2 or 2 not in edges.shape or edges.dtype.kind not in "iu":
        raise InputError(
            f"{name} has {listed(arrays)}, but no edges. Give pairs of node numbers as 'edges' "
            "or 'edge_index', or a CSR matrix as 'adj_data', 'adj_indices' and so on."
        )
    if "edge_index" in arrays:  # PyG's messages flow from row 0 to row 1, the opposite of ours.
        return (edges if len(edges) == 2 else edges.T)[::-1], weights
    return (edges.T if edges.shape[1] == 2 else edges), weights


def first_array(arrays: Arrays, keys: tuple[str, ...]) -> Any:
    """The first of these arrays or sparse matrices."""
    for key in keys:
        if key in arrays:
            return arrays[key]
        for stem in (f"{key}.", f"{key}_"):
            if f"{stem}data" not in arrays:
                continue
            data, shape = arrays[f"{stem}data"], tuple(arrays[f"{stem}shape"])
            if f"{stem}row" in arrays:
                return sp.coo_array((data, (arrays[f"{stem}row"], arrays[f"{stem}col"])), shape)
            by_column = f"{stem}format" in arrays and arrays[f"{stem}format"].astype(str) == "csc"
            layout = sp.csc_array if by_column else sp.csr_array
            indices, starts = arrays[f"{stem}indices"], arrays[f"{stem}indptr"]
            return _checked(layout((data, indices, starts), shape))
    return None


def _checked(matrix: Any) -> Any:
    """scipy trusts the indices of its compressed layouts unless it is asked to look."""
    if hasattr(matrix, "check_format"):
        matrix.check_format()
    return matrix


def _names(arrays: Arrays, keys: tuple[str, ...], count: int) -> Any:
    """Distinct names for ``count`` things if the arrays offer them without pickle, else numbers."""
    try:
        found = first_array(arrays, keys)
    except ValueError:
        found = None
    names = np.char.strip(np.asarray(() if found is None else found).astype(str))
    return names if names.shape == (count,) == np.unique(names).shape else np.arange(count)


def _has_tags(arrays: Arrays) -> bool:
    y = first_array(arrays, _LABELS)
    return np.ndim(y) == 2 and y.shape[1] > 1 and bool(((y != 0).sum(axis=1) > 1).any())


def _label_columns(arrays: Arrays, name: str) -> list[tuple[str, Any]]:
    y = first_array(arrays, _LABELS)
    if y is None:
        return []
    y = y.toarray() if sp.issparse(y) else np.asarray(y)
    if y.ndim == 2 and y.shape[1] > 1:
        if not np.isin(y, (0, 1)).all():
            raise InputError(
                f"{name} gives a node several labels that are not all 0 or 1. Keep one column."
            )
        if _has_tags(arrays):
            return [("y", [str(np.flatnonzero(row).tolist()) for row in y])]
        y = np.where(y.any(axis=1), y.argmax(axis=1), -1)
    y = y.ravel()
    if y.dtype.kind not in "iu" or y.min() < -1 or set(np.unique(y)) == {-1, 1}:
        return [("y", y.astype(str) if y.dtype.kind == "S" else y)]
    classes = _names(arrays, ("class_names",), min(int(y.max()) + 1, len(y)))
    values = classes[y] if classes.dtype.kind == "U" else y
    return [("y", np.where(y < 0, "", values.astype(str)))]


def _split_columns(arrays: Arrays, count: int, name: str) -> list[tuple[str, Any]]:
    """One column of train, val and test for each of the splits that the masks hold."""
    splits = None
    for part in PARTS:
        if (mask := first_array(arrays, (f"{part}_mask", f"{part}_masks"))) is None:
            continue
        mask = np.atleast_2d(mask if mask.shape[-1] == count else mask.T).astype(bool)
        splits = np.full(mask.shape, "", "U5") if splits is None else splits
        if mask.shape[1] != count or (mask & (splits != "")).any():
            raise InputError(f"{name}: the masks need one entry a node, and must not overlap.")
        splits = np.where(mask, part, splits)
    return [] if splits is None else [("split", split) for split in splits]


def _untorched(value: Any) -> Any:
    if not hasattr(value, "detach"):
        return value
    value = value.detach().cpu().to_dense()
    narrow = value.is_floating_point() and value.element_size() < 4  # numpy has no bfloat16.
    return (value.float() if narrow else value).numpy()
