"""Which way the inputs become a graph: as edges and nodes, as related tables, or as molecules."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from gcn_core.loading import names
from gcn_core.loading.assemble.graph import build
from gcn_core.loading.blueprint import Blueprint
from gcn_core.loading.formats.files import is_file
from gcn_core.loading.formats.inputs import open_inputs, open_tables
from gcn_core.loading.formats.pieces import by_columns, with_unlabelled
from gcn_core.loading.ids import whole
from gcn_core.loading.infer.decide import infer
from gcn_core.loading.infer.schema import OPENING, guided, has_ends, schema_of
from gcn_core.loading.molecules import read_molecules
from gcn_core.loading.notes import Notes, listed
from gcn_core.loading.options import OF_EDGES, ReadOptions
from gcn_core.loading.questions import read_questions
from gcn_core.loading.related import build as related
from gcn_core.loading.related.database import Database, Hints, by_title
from gcn_core.loading.related.from_edges import are_related, as_relations, as_tables
from gcn_core.loading.related.relate import as_in_training, relate
from gcn_core.loading.table import RawGraph, Table
from gcn_core.system.errors import InputError
from gcn_core.values.graph import Graph
from gcn_core.values.schema import Schema

Inputs = dict[str, Any]


def routed(inputs: Inputs, options: ReadOptions, schema: Schema | None, notes: Notes) -> Graph:
    """With ``schema``, the inputs are read as those of training were."""
    if schema and (schema.keys or schema.smiles):
        return _like_tables(inputs, options, schema, notes)
    if schema and options.task == "triple" and list(inputs) == ["edges"]:
        return read_questions(pieces_of(inputs["edges"]), options, schema, notes)
    if "tables" in inputs and len(inputs) > 1:
        raise InputError("--tables takes all the files. Give it alone, without --edges or --nodes.")
    if "tables" in inputs and schema:
        raise InputError("The model was trained on edges. Give them with --edges, not --tables.")
    linked_rows = options.link_by and list(inputs) == ["nodes"]
    if "tables" in inputs or linked_rows or (options.smiles and inputs):
        tables = _tables(inputs, options, notes)
        named = [name for name in tables[0].cells if "smiles" in names.words(name)]
        if options.smiles is None and len(tables) == len(named) == 1 and not options.link_by:
            notes.itemise("Rows read as molecules, unless --smiles is set to ''", named)
            options = replace(options, smiles=named[0])
        if options.smiles:
            return _molecules(tables, options, Schema(), notes)
        return _related(relate(by_title(tables), options, Hints(), notes), options, Schema(), notes)
    alone = "nodes" in inputs and not inputs.keys() & {"edges", "graph"}
    if schema and alone and options.task in ("node", *OF_EDGES):
        return _nodes_alone(inputs, options, schema, notes)
    if ("edges" in inputs) == ("graph" in inputs):
        raise InputError(
            "Give either an edge table (--edges), a whole graph (--graph) or tables (--tables)."
        )
    raw, edges = _opened(inputs, options, schema, notes)
    if not len(raw.edges):
        raise InputError(
            f"{raw.edges.name} has no edges, and a graph needs at least one. Give the edges as "
            "a table of two ids a row, with --edges."
        )
    if not schema and are_related(edges, raw, options):
        tables_by_title, hints = as_tables(edges, raw, options, notes)
        base = relate(tables_by_title, replace(options, id=None), hints, notes)
        return _related(base, options, Schema(), notes)
    if len(edges) > 1:
        raw = replace(raw, edges=as_relations(edges, options, notes))
        notes.use("source", "target")
        options = replace(options, source=None, target=None)
    return _of_edges(raw, options, schema, notes)


def _nodes_alone(inputs: Inputs, options: ReadOptions, schema: Schema, notes: Notes) -> Graph:
    """A trained model can answer for nodes that have no edges."""
    ends = (schema.roles.get(end) or end for end in ("source", "target"))
    edges = Table.of("edges", ((end, whole()) for end in ends))
    raw = _opened({"edges": edges} | inputs, options, schema, notes)[0]
    schema = replace(schema, options=schema.options | {"keep_nodes": "all"})
    return _of_edges(raw, replace(options, keep_nodes="all"), schema, notes)


def _of_edges(raw: RawGraph, options: ReadOptions, schema: Schema | None, notes: Notes) -> Graph:
    options = guided(options, schema, raw, notes) if schema else options
    blueprint = infer(raw, options, notes, schema or Schema())
    built = build(blueprint, notes)
    built = replace(built, schema=schema_of(built, blueprint, options, notes))
    return _showing(built, _tables_used(blueprint))


def pieces_of(given: Any) -> list[Any]:
    """The files or frames of a list, or else the one input. A list of ids or pairs is a table."""
    if not isinstance(given, list | tuple) or not given:
        return [given]
    sure = (not isinstance(one, str) or _is_path(one) for one in given)
    several = all(is_file(one) or isinstance(one, pd.DataFrame) for one in given)
    return list(given) if several and any(sure) else [given]


def _is_path(text: str) -> bool:
    with suppress(OSError, ValueError):
        return Path(text).expanduser().exists() or Path(text).suffix in (".csv", ".tsv", ".txt")
    return False


def _tables(inputs: Inputs, options: ReadOptions, notes: Notes) -> list[Table]:
    found = []
    for part, given in inputs.items():
        each = list(given.items()) if isinstance(given, Mapping) else pieces_of(given)
        found += open_tables(each, "tables" if part == "graph" else part, options, notes)
    return by_columns(found, named_alike=True)


def _related(base: Database, options: ReadOptions, schema: Schema, notes: Notes) -> Graph:
    for table in base.tables.values():
        notes += table.notes
    return _showing(related.build(base, options, schema, notes), base.tables)


def _molecules(tables: list[Table], options: ReadOptions, schema: Schema, notes: Notes) -> Graph:
    if len(tables := by_columns(tables)) > 1:
        raise InputError(
            f"--smiles reads one table, and {listed(t.name for t in tables)} have different "
            "columns. Join them first, or give one."
        )
    notes += tables[0].notes
    return _showing(read_molecules(tables[0], options, schema, notes), {tables[0].name: tables[0]})


def _like_tables(inputs: Inputs, options: ReadOptions, schema: Schema, notes: Notes) -> Graph:
    """Opened as the schema's files were, if that serves. Else as they come."""

    def read(told: dict[str, Any], notes: Notes) -> Graph:
        guided = ReadOptions.of(told | options.given())
        tables = _tables(inputs, guided, notes)
        if schema.smiles:
            return _molecules(tables, guided, schema, notes)
        return _related(as_in_training(by_title(tables), schema, notes), guided, schema, notes)

    told = {name: value for name, value in schema.options.items() if name != "text"}
    if told.keys() & OPENING:
        with suppress(InputError):
            graph = read(told, tried := Notes())
            notes += tried
            return graph
    return read({name: value for name, value in told.items() if name not in OPENING}, notes)


def _opened(
    inputs: Inputs, options: ReadOptions, schema: Schema | None, notes: Notes
) -> tuple[RawGraph, list[Table]]:
    """All inputs, and each table of edges that has columns of its own."""
    inputs, further = dict(inputs), {}
    for part in inputs.keys() & {"edges", "nodes"}:
        inputs[part], *others = pieces = pieces_of(inputs[part])
        if others:
            tables = open_tables(pieces, part, options, notes)
            tables = by_columns(tables, split="test_edges" not in inputs)
            inputs[part], *further[part] = with_unlabelled(tables) if part == "nodes" else tables
    raw = _raw(inputs, options, schema, notes)
    raw = replace(raw, beside=(*raw.beside, *further.get("nodes", ())))
    return raw, [raw.edges, *further.get("edges", ())]


def _raw(inputs: Inputs, options: ReadOptions, schema: Schema | None, notes: Notes) -> RawGraph:
    """As the schema's files were opened, if that gives its columns. Else as they come."""
    if schema and (told := {k: v for k, v in schema.options.items() if k in OPENING}):
        with suppress(InputError):
            raw = open_inputs(inputs, ReadOptions.of(told | options.given()), tried := Notes())
            if has_ends(schema, raw.edges):
                notes += tried
                return raw
    return open_inputs(inputs, options, notes)


def _tables_used(blueprint: Blueprint) -> dict[str, Table]:
    edges = blueprint.edges.table
    others = [item.content for item in blueprint.listings if isinstance(item.content, Table)]
    others += [blueprint.test_edges.table] if blueprint.test_edges else []
    named = {table.name: table for table in others}
    if edges.name not in named:
        return {edges.name: edges} | named
    nodes = named.pop(edges.name)  # One file has both.
    return {f"{edges.name} edges": edges, **named, f"{edges.name} nodes": nodes}


def _showing(graph: Graph, tables: Mapping[str, Table]) -> Graph:
    previews = {title: table.preview() for title, table in tables.items()}
    return replace(graph, report=replace(graph.report, previews=previews))
