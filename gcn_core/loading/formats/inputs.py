"""The arguments of ``read`` as one ``RawGraph``: which file is which part, and who reads it."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any

import numpy as np
import scipy.sparse as sp

from gcn_core.loading.formats import (
    arrays,
    bundles,
    databases,
    grids,
    lines,
    markup,
    pieces,
    records,
)
from gcn_core.loading.formats.bundles import Bundle
from gcn_core.loading.formats.datasets import annotated, read_dataset
from gcn_core.loading.formats.files import File
from gcn_core.loading.formats.h5ad import read_h5ad
from gcn_core.loading.formats.pajek import read_pajek
from gcn_core.loading.formats.tables import Parts, Sheet, read_table
from gcn_core.loading.limits import check_limit
from gcn_core.loading.names import PARTS
from gcn_core.loading.notes import CHOSEN, Notes, Used, listed
from gcn_core.loading.options import ReadOptions
from gcn_core.loading.table import FeatureMatrix, RawGraph, Table
from gcn_core.system.errors import InputError
from gcn_core.values.load_report import Role

_TEXT_READERS: dict[str, Callable[[str, str, ReadOptions], RawGraph]] = {
    "adjlist": lines.read_adjacency_list,
    "edgelist": lines.read_edge_list,
    "networkx": lines.read_networkx,
    "konect": lines.read_konect,
    "sif": lines.read_sif,
    "pajek": read_pajek,
    "gml": markup.read_gml,
    "node-link": records.read_json,
    "JSON": records.read_json,
}
_BYTE_READERS: dict[str, Callable[[File], RawGraph]] = {
    **dict.fromkeys(["XML", "graphml", "gexf"], markup.read_xml),
    "mtx": arrays.read_matrix_market,
    "h5ad": read_h5ad,
}
_OF_NODES = r"node|vert|entit|label|target|feat|attr|split|mask|content|user|item|movie|\.clu"
_MOST_BESIDE = 12


def open_inputs(inputs: Mapping[str, Any], options: ReadOptions, notes: Notes) -> RawGraph:
    """``inputs`` are the arguments of ``read`` that were given, the edges or the graph first."""
    (role, given), *others = inputs.items()
    shelf = bundles.Shelf()
    given = shelf.open(given, role)
    found = read_dataset(given, options) if isinstance(given, Bundle) else None
    if found is not None:
        raw = found
        shelf.unread.clear()
    else:
        chosen = shelf.pick(given, "edges", options.sheet, bundles.fit_as_edges, notes)
        raw = read_structure(chosen, options)
        if isinstance(given, Bundle) and not (options.sheet or raw.own or "test_edges" in inputs):
            raw = replace(raw, edges=_with_held_out(raw.edges, given, shelf, options))
    for part, other in others:
        wanted = options.node_sheet if part == "nodes" else None
        if part == "nodes" and not isinstance(given, Bundle):
            wanted = wanted or options.sheet  # The only workbook.
            if isinstance(shelf.open(other, part), Bundle):
                notes.use("sheet")
        fit = bundles.fit_as_nodes(raw.edges)
        chosen = shelf.pick(shelf.open(other, part), part, wanted, fit, notes)
        raw = replace(raw, **{part: _read_part(chosen, part, options)})  # type: ignore[arg-type]
    if found is None and isinstance(given, Bundle) and raw.nodes is None:
        raw = _with_neighbours(raw, given, shelf, role == "graph", options, notes)
    for bundle, names in shelf.unread.items():
        notes.itemise(f"Not read from {bundle.name}", (n for n in names if n in bundle.aside))
        if tables := [name for name in names if name not in bundle.aside]:
            notes.warn(
                f"Not read from {bundle.name}: {listed(tables, 50)}. Choose the edges with --sheet "
                "and the node table with --node-sheet."
            )
    return raw


def open_tables(
    inputs: Iterable[Any], part: str, options: ReadOptions, notes: Notes
) -> list[Table]:
    """Every table of these files, folders and workbooks. A pair is a name and one of those."""
    tables, cells = [], 0
    for given in inputs:
        title, given = given if isinstance(given, tuple) else (None, given)
        found = bundles.Shelf().open(given, title or part)
        members: Iterable[Any] = [found]
        if isinstance(found, Bundle):
            members = map(found.open, (name for name in found.members if name not in found.aside))
            notes.itemise(f"Not read from {found.name}", sorted(found.aside - found.parts))
        for member in members:
            table = read_table(member, part, options)
            check_limit("The input", cells := cells + len(table) * len(table.cells), "cells")
            tables.append(replace(table, name=title) if title else table)
    return tables


def _with_held_out(
    edges: Table, bundle: Bundle, shelf: bundles.Shelf, options: ReadOptions
) -> Table:
    """The edges of ``train.txt``, with any of ``valid.txt`` and ``test.txt`` as their split."""
    pattern = re.escape(edges.name).replace("train", f"({'|'.join(PARTS)})")
    unread = shelf.unread[bundle]
    others = [name for name in unread if re.fullmatch(pattern, f"{bundle.name}/{name}")]
    try:
        tables = [read_structure(bundle.open(name), options).edges for name in others]
    except InputError:  # They are then reported as not read.
        return edges
    # A test file that lacks a column may hold pairs to score, which are no edges.
    alike = all(pieces.alike(edges, table) for table in tables)
    if not tables or not alike or len(joined := pieces.by_split([edges, *tables])) > 1:
        return edges
    unread[:] = [name for name in unread if name not in others]
    return replace(joined[0], name=" and ".join([edges.name, *map(bundles.title, others)]))


def _with_neighbours(
    raw: RawGraph,
    bundle: Bundle,
    shelf: bundles.Shelf,
    all_of_it: bool,
    options: ReadOptions,
    notes: Notes,
) -> RawGraph:
    """A whole ``graph`` offers all its other tables; ``edges`` only those named as such."""
    free = [name for name in shelf.unread[bundle] if name not in bundle.aside]
    if options.node_sheet is not None:
        if not options.node_sheet:
            notes.append(Role("node_sheet", None, CHOSEN, tuple(bundle.members)))
            return raw
        chosen = shelf.pick(bundle, "nodes", options.node_sheet, None, notes)
        return replace(raw, nodes=read_table(chosen, "nodes", options))
    home = PurePosixPath(raw.edges.name).parent
    free = [name for name in free if PurePosixPath(bundle.name, name).parent == home] or free
    if options.sheet and any("edge" in bundles.title(name) for name in free):
        free = []  # Of several graphs, each one's numbered nodes would fit the others too.
    named = [name for name in free if re.search(_OF_NODES, bundles.title(name))]
    names = free if all_of_it and len(free) <= _MOST_BESIDE else named[:_MOST_BESIDE]
    cells, tables = 0, []
    for name in sorted(names, key=bundles.rank_as_nodes):
        part = "features" if re.search("feat|attr", bundles.title(name)) else "nodes"
        if getattr(raw, part) is not None:
            continue
        shelf.unread[bundle].remove(name)
        try:
            found = _read_part(bundle.open(name), part, options)
        except InputError as error:
            notes.warn(f"{error} Until then it is not read.")
            continue
        if isinstance(found, Table):
            check_limit(bundle.name, cells := cells + len(found) * len(found.cells), "cells")
            found = annotated(found, name, bundle)
        if part == "nodes" and isinstance(found, Table):
            raw = replace(raw, beside=(*raw.beside, found))
            tables.append(name)
        else:
            raw = replace(raw, features_beside=(*raw.features_beside, found))
    if free:
        first, reason = next(iter(tables), None), "all that fit the edges are read"
        notes.append(Role("node_sheet", first, reason, tuple(bundle.members)))
    return databases.with_kinds_stacked(replace(raw, beside=tuple(pieces.by_split(raw.beside))))


def _read_part(given: Any, part: str, options: ReadOptions) -> Table | FeatureMatrix:
    if part == "features":
        return _read_features(given, options)
    if part == "test_edges" and isinstance(given, File) and given.format != "binary":
        alike = options.format if options.format in ("adjlist", "edgelist") else None
        return read_structure(given, replace(options, format=alike), part).edges
    return read_table(given, part, options)


def _read_features(given: Any, options: ReadOptions) -> Table | FeatureMatrix:
    name = given.name if isinstance(given, File) else "features"
    if isinstance(given, File) and given.format == "JSON":
        return records.read_json_features(given.name, given.text(options.encoding))
    if isinstance(given, dict):
        return records.mapped_features("features", given)
    if isinstance(given, File) and given.format in ("npy", "npz", "mtx"):
        given = arrays.read_feature_array(given)
    elif isinstance(given, File | Sheet | Parts) or hasattr(given, "iloc"):
        return read_table(given, "features", options)
    return arrays.feature_matrix(given, name)


def read_structure(given: Any, options: ReadOptions, part: str = "edges") -> RawGraph:
    """The edges, and all else that their file or object holds."""
    name, told = "graph", options.format
    kind = told or (given.format if isinstance(given, File) else None)
    used = [Used("format")] if isinstance(given, File) else []
    if isinstance(given, File):
        name = given.name
        if told is None and kind == "table":
            return _read_text(given, part, options)
        if kind in _TEXT_READERS:
            raw = _TEXT_READERS[kind](name, given.text(options.encoding), options)
            return raw.noting([*used, Used("encoding")])
        if kind in _BYTE_READERS:
            return _BYTE_READERS[kind](given).noting(used)
        if kind in ("npy", "npz"):
            given = arrays.read_array(given)
    # Told by their methods, so that neither networkx nor PyG has to be imported.
    if hasattr(type(given), "is_multigraph"):
        return records.of_networkx(given)
    if hasattr(type(given), "edge_index") or arrays.is_pyg(given):
        return arrays.of_pyg(given)
    if sp.issparse(given):
        return arrays.of_matrix(given, name).noting(used)
    if isinstance(given, Mapping):
        return arrays.of_arrays(given, name).noting(used)
    if isinstance(given, np.ndarray) and given.ndim == 2 and told is None:
        if given.shape[0] == given.shape[1] > 2:
            return arrays.of_matrix(given, name)
        given = given.T if len(given) == 2 < given.shape[1] else given
    return _of_table(read_table(given, part, options), options)


def _read_text(file: File, part: str, options: ReadOptions) -> RawGraph:
    """Text that declares no format: an adjacency list, or else a table."""
    text = file.text(options.encoding)
    if lines.is_adjacency_list(text, options):
        return lines.read_adjacency_list(file.name, text, options).noting([Used("encoding")])
    table = read_table(file, part, options, text)
    return _of_table(lines.weighted(table) if file.suffix == "edgelist" else table, options)


def _of_table(table: Table, options: ReadOptions) -> RawGraph:
    if not len(table):
        return RawGraph(table)
    if options.format in ("table", "matrix"):
        table = table.noting([Used("format")])
    if options.format == "matrix":
        return grids.as_matrix(table)
    if whole_graph := databases.from_apoc(table):
        return whole_graph
    if options.format == "table" or options.source:
        return RawGraph(table)
    return grids.reshaped(table, options.task)
