"""Users' own files and objects in, a ``Graph`` out."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from gcn_core.loading.assemble.graph import build
from gcn_core.loading.blueprint import Blueprint
from gcn_core.loading.formats.files import file_name, is_file
from gcn_core.loading.formats.inputs import open_inputs
from gcn_core.loading.infer.decide import infer
from gcn_core.loading.infer.schema import OPENING, guided, has_ends, schema_of
from gcn_core.loading.notes import Notes, Used
from gcn_core.loading.options import ReadOptions, flag
from gcn_core.loading.table import RawGraph, Table
from gcn_core.system import machine
from gcn_core.system.errors import InputError
from gcn_core.values.graph import Graph
from gcn_core.values.load_report import Change, Role
from gcn_core.values.schema import Schema

_INPUTS = ("edges", "graph", "nodes", "features", "items", "test_edges")
_NEEDS = {
    "format": "a file of edges, or a graph file",
    **dict.fromkeys(["sheet", "node_sheet"], "a workbook, an archive or a folder"),
    "negative_weights": "a weight column",
    **dict.fromkeys(["bins", "as_classes", "label_kind"], "a label column"),
    "split_by": "a node table, and a task with labels",
    "separator": "a text table that contains this character",
    "encoding": "a text file",
    "decimal": "a text table",
    "edge_header": "an edge table in text or Excel",
    "node_header": "a node table in text or Excel",
    "day_first": "a time column of dates such as 01/02/2024",
    "split_column": "a node table, or --task link or recommend",
    "item_id": "a table of items",
    "ignore": "a column of that name",
    "id_shift": "a node table whose ids are whole numbers",
}


def read(
    edges: Any = None,
    nodes: Any = None,
    features: Any = None,
    *,
    graph: Any = None,
    items: Any = None,
    test_edges: Any = None,
    **options: Any,
) -> Graph:
    """Read a graph from files, uploads or objects, and report every guess in ``Graph.report``.

    Args:
        edges: A table with one row an edge or an interaction, or anything that ``graph`` takes.
        nodes: A table with one row a node: ids, and any of features, label and split. It may
            also describe users or items, or have one row for each graph of a collection.
        features: A wide table, triples, JSON lists, or a matrix with one row a node. In a
            collection, a wide table may be keyed by graph id and local id.
        graph: A graph file, such as GraphML, Pajek or ``.npz``; a folder, archive or workbook of
            tables; or a networkx graph, a scipy matrix or PyG ``Data``.
        items: For recommendation, a table with one row an item; ``nodes`` then has the users.
        test_edges: For recommendation and link prediction, the edges to test on.
        **options: The fields of ``ReadOptions``, such as ``label="topic"``.

    Raises:
        InputError: With the file, the line, the cause and a remedy.
    """
    inputs = {"edges": edges, "graph": graph, "nodes": nodes, "features": features}
    return read_by(None, **inputs, items=items, test_edges=test_edges, **options)


def read_by(schema: Schema | None, /, **arguments: Any) -> Graph:
    """``read``, which follows the ``schema`` of other files wherever its arguments are silent."""
    inputs = {part: arguments[part] for part in _INPUTS if arguments.get(part) is not None}
    chosen = ReadOptions.of({k: v for k, v in arguments.items() if k not in _INPUTS})
    if ("edges" in inputs) == ("graph" in inputs):
        raise InputError("Give either an edge table (--edges) or a whole graph (--graph).")

    raw, notes = _opened(inputs, chosen, schema)
    options = guided(chosen, schema, raw, notes) if schema else chosen
    blueprint = infer(raw, options, notes, schema or Schema())
    _refuse_unused(chosen, notes)
    built = build(blueprint, notes)
    built = replace(built, schema=schema_of(built, blueprint, options, notes))
    drawn = built.y is not None and built.split is None and blueprint.task != "link"
    if drawn and built.schema.dates:
        notes.warn(built.schema.undated_split)

    notes = Notes(dict.fromkeys(notes))
    roles = [note for note in notes if isinstance(note, Role)]
    paths = {part: file_name(g, part) if is_file(g) else None for part, g in inputs.items()}
    report = replace(
        built.report,
        arguments=paths | chosen.given(),
        # An option names the column of the first table that it could apply to.
        roles=tuple(
            {r.option: next(o for o in roles if o.option == r.option) for r in roles}.values()
        ),
        changes=tuple(note for note in notes if isinstance(note, Change)),
        warnings=tuple(note for note in notes if isinstance(note, str)),
        previews=_previews(blueprint),
    )
    del raw, blueprint
    pa.default_memory_pool().release_unused()  # Arrow would keep the text's memory to itself.
    machine.release_memory()
    name = Path(next(iter(paths.values())) or "").name.split(".")[0]
    return replace(built, name=name or "graph", report=report)


def _opened(
    inputs: dict[str, Any], options: ReadOptions, schema: Schema | None
) -> tuple[RawGraph, Notes]:
    """As the schema's files were opened, if that gives its columns. Else as they come."""
    if schema and (told := {k: v for k, v in schema.options.items() if k in OPENING}):
        with suppress(InputError):
            raw = open_inputs(inputs, ReadOptions.of(told | options.given()), notes := Notes())
            if has_ends(schema, raw.edges):
                return raw, notes
    return open_inputs(inputs, options, notes := Notes()), notes


def _refuse_unused(options: ReadOptions, notes: Notes) -> None:
    used = {note.option for note in notes if isinstance(note, Used | Role)}
    for option, value in options.given().items():
        if option not in used and value != "":
            lack = _NEEDS.get(option, "a node table")
            raise InputError(f"There is no use for {flag(option)}: it needs {lack}. Leave it out.")


def _previews(blueprint: Blueprint) -> dict[str, pd.DataFrame]:
    edges = blueprint.edges.table
    others = [item.content for item in blueprint.listings if isinstance(item.content, Table)]
    others += [blueprint.test_edges.table] if blueprint.test_edges else []
    shared = any(table.name == edges.name for table in others)  # One file has both.
    titles = (f"{table.name} nodes" if table.name == edges.name else table.name for table in others)
    previews = {title: table.preview() for title, table in zip(titles, others, strict=True)}
    return {edges.name + " edges" * shared: edges.preview()} | previews
