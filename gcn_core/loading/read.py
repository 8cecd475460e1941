"""Users' own files and objects in, a ``Graph`` out."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from gcn_core.loading.formats.files import file_name, is_file
from gcn_core.loading.notes import Notes, OfWhole, Used
from gcn_core.loading.options import ReadOptions, flag
from gcn_core.loading.routes import pieces_of, routed
from gcn_core.system import machine
from gcn_core.system.errors import InputError
from gcn_core.values.graph import Graph
from gcn_core.values.load_report import Change, Role
from gcn_core.values.schema import Schema

_INPUTS = ("edges", "graph", "tables", "nodes", "features", "items", "test_edges")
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
    "kinds": "an edge table, and the task of nodes or links",
    **dict.fromkeys(["link_by", "keys"], "tables, and the task of labelling their rows"),
    "id_shift": "a node table whose ids are whole numbers",
}


def read(
    edges: Any = None,
    nodes: Any = None,
    features: Any = None,
    *,
    graph: Any = None,
    tables: Any = None,
    items: Any = None,
    test_edges: Any = None,
    **options: Any,
) -> Graph:
    """Read a graph from files, uploads or objects, and report every guess in ``Graph.report``.

    Args:
        edges: A table with one row an edge or an interaction, or anything that ``graph`` takes.
            This and ``nodes`` may be lists of files, which are stacked.
        nodes: A table with one row a node: ids, and any of features, label and split. It may
            also describe users or items, or have one row for each graph of a collection.
        features: A wide table, triples, JSON lists, or a matrix with one row a node. In a
            collection, a wide table may be keyed by graph id and local id.
        graph: A graph file, such as GraphML, Pajek or ``.npz``; a folder, archive or workbook of
            tables; or a networkx graph, a scipy matrix or PyG ``Data``.
        tables: Related tables: files, frames, a folder or a workbook, or a dict of them by name.
            Each row is a node, and each key a relation. With ``smiles``, a table of molecules.
        items: For recommendation, a table with one row an item; ``nodes`` then has the users.
        test_edges: For links, facts and recommendation, the edges to test on.
        **options: The fields of ``ReadOptions``, such as ``label="topic"``.

    Raises:
        InputError: With the file, the line, the cause and a remedy.
    """
    inputs = {"edges": edges, "graph": graph, "nodes": nodes, "features": features}
    return read_by(None, **inputs, tables=tables, items=items, test_edges=test_edges, **options)


def read_by(schema: Schema | None, whole: bool = True, /, **arguments: Any) -> Graph:
    """``read``, which follows the ``schema`` of other files wherever its arguments are silent.

    Files that are not the ``whole`` graph get no warnings about its shape.
    """
    inputs = {part: arguments[part] for part in _INPUTS if arguments.get(part) is not None}
    chosen = ReadOptions.of({k: v for k, v in arguments.items() if k not in _INPUTS})
    built = routed(inputs, chosen, schema, notes := Notes())
    _refuse_unused(chosen, notes, built)
    drawn = built.y is not None and built.split is None and not built.read_for
    if drawn and built.schema.dates:
        notes.warn(built.schema.undated_split)

    notes = Notes(note for note in dict.fromkeys(notes) if whole or not isinstance(note, OfWhole))
    roles: dict[str, Role] = {}
    for role in (note for note in notes if isinstance(note, Role)):
        # An option names the column of the first table that it could apply to.
        roles.setdefault(role.option, role)
    paths = {part: _paths(given, part) for part, given in inputs.items()}
    report = replace(
        built.report,
        arguments=paths | chosen.given(),
        roles=tuple(roles.values()),
        refusal=built.refusal,
        changes=tuple(note for note in notes if isinstance(note, Change)),
        warnings=tuple(note for note in notes if isinstance(note, str)),
    )
    pa.default_memory_pool().release_unused()  # Arrow would keep the text's memory to itself.
    machine.release_memory()
    first = next(iter(paths.values())) or ""
    name = Path(first if isinstance(first, str) else first[0]).name.split(".")[0]
    if built.keyed and (not first or isinstance(first, list)):
        name = built.kinds[0].name
    return replace(built, name=name or "graph", report=report)


def _paths(given: Any, part: str) -> str | list[str] | None:
    """None for an object in memory."""
    if not all(map(is_file, pieces := pieces_of(given))):
        return None
    return (
        [file_name(one, part) for one in pieces] if len(pieces) > 1 else file_name(pieces[0], part)
    )


def _refuse_unused(options: ReadOptions, notes: Notes, graph: Graph) -> None:
    used = {note.option for note in notes if isinstance(note, Used | Role)}
    for option, value in options.given().items():
        if option not in used and value != "":
            tabular = graph.keyed or graph.schema.smiles
            lack = _NEEDS.get(option, "a plain edge list" if tabular else "a node table")
            raise InputError(f"There is no use for {flag(option)}: it needs {lack}. Leave it out.")
