"""The folders in which benchmarks are published: those of TU, OGB and GraphLand."""

import io
import re
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any

import numpy as np
import pandas as pd

from gcn_core.loading import names
from gcn_core.loading.formats.arrays import feature_matrix
from gcn_core.loading.formats.bundles import Bundle, title
from gcn_core.loading.formats.files import File, parsing
from gcn_core.loading.formats.tables import read_table
from gcn_core.loading.ids import whole
from gcn_core.loading.limits import check_limit, check_size
from gcn_core.loading.notes import itemised, listed
from gcn_core.loading.options import ReadOptions
from gcn_core.loading.table import ENDS, Column, FeatureMatrix, RawGraph, Table
from gcn_core.system.errors import InputError
from gcn_core.values.arrays import Ints
from gcn_core.values.attributes import Attributes
from gcn_core.values.graph import PARTS

_TU = re.compile(
    r"(.*)_(A|graph_indicator|(?:graph|node|edge)_(?:labels|attributes))\.txt", re.IGNORECASE
)


def read_dataset(bundle: Bundle, options: ReadOptions) -> RawGraph | None:
    """None if the folder is laid out otherwise."""
    if options.sheet or not (found := _tu(bundle, options) or _ogb(bundle)):
        return None
    raw, read = found
    return raw.noting(itemised("Files left unused", (m for m in bundle.members if m not in read)))


def _tu(bundle: Bundle, options: ReadOptions) -> tuple[RawGraph, list[str]] | None:
    found = {path: m for path in bundle.members if (m := _TU.fullmatch(PurePosixPath(path).name))}
    files = {match[2].lower(): path for path, match in found.items()}
    if len(files) < 2 and not (files and options.task == "graph"):
        return None
    name, stems = bundle.name, [match[1] for match in found.values()]
    if len(found) > len(files) or len(set(stems)) > 1:
        raise InputError(f"{name} holds several TU sets: {listed(sorted(set(stems)))}. Give one.")
    for kind in ("A", "graph_indicator"):
        if kind.lower() not in files:
            raise InputError(f"{name} lacks {stems[0]}_{kind}.txt, which a TU set needs. Add it.")
    if "graph_labels" in files:
        files.pop("graph_attributes", None)
    tables = {kind: read_table(bundle.open(path), kind, options) for kind, path in files.items()}
    edges = _tu_edges(tables).noting(note for table in tables.values() for note in table.notes)
    columns = _columns(tables, "node_attributes", "graph_indicator")
    for column in columns:
        column.refuse(column.numbers.stray, "is not a finite number. Correct it.")
    values = np.transpose([column.numbers.values for column in columns])
    matrix = FeatureMatrix(name, Attributes.of_matrix(values, "attribute")) if columns else None
    return RawGraph(edges, (_tu_nodes(name, tables),), matrix), list(files.values())


def _columns(tables: dict[str, Table], kind: str, like: str) -> list[Column]:
    """The columns of an optional file that has one line for each line of another."""
    if (table := tables.get(kind)) is None:
        return []
    _check_length(table.name, len(table), tables[like].name, len(tables[like]))
    return [table[name] for name in table.cells]


def _check_length(name: str, lines: int, other: str, expected: int) -> None:
    if lines != expected:
        raise InputError(
            f"{name} has {lines:,} lines, but {other} has {expected:,}. One of them may be cut "
            "off; get a whole copy of the set."
        )


def _numbers(column: Column, last: int, what: str) -> Ints:
    values = column.numbers.values
    valid = (values >= 1) & (values <= last) & (values == values.round())
    column.refuse(~valid, f"is not one of the {what}, 1 to {last:,}. Correct it.")
    return values.astype(np.int64)


def _tu_edges(tables: dict[str, Table]) -> Table:
    table, pairs, nodes = tables["a"], _columns(tables, "a", "a"), tables["graph_indicator"]
    if len(pairs) != 2:
        raise InputError(f"{table.where(0)}: an edge must be two node numbers, as in '1, 2'.")
    source, target = (_numbers(end, len(nodes), f"lines of {nodes.name}") for end in pairs)
    columns = [("source", source), ("target", target)]
    columns += [("relation", column.text) for column in _columns(tables, "edge_labels", "a")[:1]]
    for j, column in enumerate(_columns(tables, "edge_attributes", "a")):
        columns.append((f"attribute_{j}", column.text))
    return replace(Table.of(table.name, columns, table.unit), lines=table.lines, declared=ENDS)


def _tu_nodes(name: str, tables: dict[str, Table]) -> Table:
    indicator = _columns(tables, "graph_indicator", "graph_indicator")[0]
    columns = [("id", np.arange(len(indicator)) + 1), ("graph_id", indicator.text)]
    if labels := tables.get("graph_labels") or tables.get("graph_attributes"):
        graphs = _numbers(indicator, len(labels), f"lines of {labels.name}")
        if len(empty := np.setdiff1d(np.arange(len(labels)), graphs - 1)):
            raise InputError(
                f"{labels.where(empty[0])}: this graph has no node in {indicator.table.name}, "
                "which may be cut off. Get a whole copy of the set."
            )
        columns.append(("label", whole(labels[next(iter(labels.cells))].text).take(graphs - 1)))
    # As words, so that atom 6 is a category and not six times atom 1.
    for column in _columns(tables, "node_labels", "graph_indicator"):
        columns.append(("node_kind", "kind " + column.series()))
    return Table.of(name, columns, "node").declaring(roles={"id": "id", "graph_id": "graph_id"})


def _ogb(bundle: Bundle) -> tuple[RawGraph, list[str]] | None:
    """Each graph numbers its nodes from 0, and two files say how many nodes and edges it has."""
    paths = {re.sub(r"\.csv(\.gz)?$", "", title(path)): path for path in bundle.members}
    name, read = bundle.name, []
    if not {"edge", "num-edge-list"} <= paths.keys():
        return None
    if "num-node-list" not in paths:
        raise InputError(
            f"{name} lacks num-node-list.csv.gz, as OGB's graphs with several kinds of node do, "
            "which are not read. Give one edge.csv.gz as --edges."
        )

    def load(path: str, rows: int | None = None, dtype: Any = None) -> Any:
        file = bundle.open(path)
        assert isinstance(file, File)
        check_size(file.name, file.data.count(b"\n"), file.data.partition(b"\n")[0].count(b",") + 1)
        with parsing(file.name, "a table of numbers"):
            # A blank line is a missing label.
            frame = pd.read_csv(
                io.BytesIO(file.data), header=None, dtype=dtype, skip_blank_lines=False
            )
        _check_length(file.name, len(frame), "the set", len(frame) if rows is None else rows)
        read.append(path)
        return frame.to_numpy()

    sizes = load(paths["num-node-list"], dtype=np.uint32)[:, 0].astype(np.int64)
    counts = load(paths["num-edge-list"], len(sizes), np.uint32)[:, 0]
    check_limit(name, total := int(sizes.sum()), "nodes")
    ends = load(paths["edge"], int(counts.sum()), np.int64)
    graph_of = np.repeat(np.arange(len(sizes)), sizes)
    if ends.shape[1] != 2 or ((ends < 0) | (ends >= np.repeat(sizes, counts)[:, None])).any():
        raise InputError(f"{name}: each edge must be two nodes of its graph, counted from 0.")
    ends = ends + np.repeat(np.cumsum(sizes) - sizes, counts)[:, None]
    of_graphs = "node-label" not in paths and len(sizes) > 1
    columns: dict[str, Any] = {"id": np.arange(total)}
    if of_graphs:
        columns["graph_id"] = graph_of
    roles = {key: key for key in columns}
    owner, examples = (graph_of, len(sizes)) if of_graphs else (np.arange(total), total)
    notes = []
    if path := paths.get("graph-label" if of_graphs else "node-label"):
        labels = load(path, examples)
        columns["label"] = labels[owner, 0]
        if labels.shape[1] > 1:
            notes.append(f"{name} has {labels.shape[1]} labels; the first is read.")
    for path in bundle.members if "label" in columns else ():
        if found := re.search(r"split/([^/]+)/(train|valid|test)\.csv", path):
            split, part = f"split_{found[1]}", PARTS[names.PARTS[found[2]]]
            marked = np.isin(owner, load(path, dtype=np.int64))
            columns[split] = np.where(marked, part, columns.get(split, ""))
    features = load(paths["node-feat"], total) if "node-feat" in paths else None
    atoms: dict[str, Any] = {}
    if features is not None and of_graphs and features.dtype.kind == "i":
        atoms, features = {f"feature_{j}": codes for j, codes in enumerate(features.T)}, None
    matrix = None if features is None else feature_matrix(features, name)
    edges = Table.of(name, zip(("source", "target"), ends.T, strict=True), "edge").declaring(ENDS)
    nodes = Table.of(name, (columns | atoms).items(), "node")
    nodes = nodes.declaring(roles=roles, categories=frozenset(atoms))
    return RawGraph(edges.noting(notes), (nodes,), matrix), read


def annotated(table: Table, member: str, bundle: Bundle) -> Table:
    """What the names of GraphLand's files, and its ``info.yaml``, say of one of its tables."""
    rest = list(table.cells)[1:]
    stem = PurePosixPath(member).name.partition(".")[0]
    if len(rest) > 1 and all(names.plain(name) in names.PARTS for name in rest):
        marks = [table[name].numbers.values == 1 for name in rest]
        words = Table.of("", [(stem, np.select(marks, rest, ""))])
        return table.without(*rest).with_cells(words.cells)
    files = (open_it() for path, open_it in bundle.members.items() if title(path) == "info.yaml")
    info = getattr(next(files, None), "data", b"").decode(errors="replace")
    if re.search("target|label", stem.lower()) and len(table.cells) <= 2:
        task = re.search(r"(?m)^task:.*(regression|classification)", info)
        kind = {"regression": "number", "classification": "classes"}[task[1]] if task else ""
        return table.with_roles(label=list(table.cells)[-1]).declaring(label_kind=kind)
    if found := re.search(r"(?ms)^categorical_features_names:(.*?)(?=^\w|\Z)", info):
        items = re.split(r"\n\s*- |[,\[\]]", found[1])
        return table.declaring(categories=frozenset(item.strip(" \r\n'\"") for item in items))
    return table
