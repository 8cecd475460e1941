"""What a load decided, as a ``Schema``, and how one guides the reading of other files."""

from dataclasses import replace
from typing import Any

from gcn_core.loading import names
from gcn_core.loading.blueprint import Blueprint, NodeField, NodePlan
from gcn_core.loading.notes import Notes
from gcn_core.loading.options import ROW_ORDER, ReadOptions
from gcn_core.loading.table import RawGraph, Table
from gcn_core.values.graph import Graph
from gcn_core.values.load_report import Role
from gcn_core.values.schema import Schema

OPENING = (
    *("format", "sheet", "node_sheet", "separator", "decimal"),
    *("edge_header", "node_header", "source", "target"),
)
"""Options that say how a file becomes a table. Another file may be of another kind."""
_SHAPING = ("directed", "repeats", "negative_weights", "keep_nodes", "missing", "id_shift", "text")
_ENDS = ("source", "target")
_OF_EDGES = ("weight", "relation", "time")


def schema_of(graph: Graph, blueprint: Blueprint, given: ReadOptions, notes: Notes) -> Schema:
    edges = blueprint.edges
    keys = {role.option: role.column for role in reversed(notes) if isinstance(role, Role)}
    roles: dict[str, str] = {
        name: keys[name] or "" for name in ("id", "item_id", "graph_id") if name in keys
    }
    roles |= {name: getattr(edges, name) or "" for name in (*_ENDS, *_OF_EDGES)}
    if roles.get("id") == ROW_ORDER and given.id != ROW_ORDER:  # It was only a guess.
        del roles["id"]
    orders = {edges.day_first, *(field.day_first for field in edges.columns)}
    repeats = "first" if graph.weights is None else "count"
    return replace(
        schema_of_nodes(blueprint, given, orders),
        roles=roles,
        edge_kinds={field.name: field.kind for field in edges.columns},
        repeats="" if edges.weight else repeats,
        sides=blueprint.sides,
    )


def schema_of_nodes(plan: NodePlan, given: ReadOptions, orders: set[bool | None]) -> Schema:
    """``orders`` has those of day and month in the columns that are not among the plan's."""
    options = {k: v for k, v in given.given().items() if k in (*OPENING, *_SHAPING)}
    orders = (orders | {field.day_first for field in plan.fields}) - {None}
    if len(orders) == 1:
        options["day_first"] = orders.pop()
    return Schema(
        options=options,
        label=plan.label.field.column.name if plan.label and not plan.label.flags else "",
        node_kinds={f.column.name: f.kind for f in plan.fields if f.kind != "number"},
        dates=tuple(field.column.name for field in plan.fields if _dates_rows(field)),
    )


def _dates_rows(field: NodeField) -> bool:
    name = field.column.name
    if {"birth", "dob", "born"} & set(names.words(name)):
        return False
    named = names.plain(name) in names.MOMENT | {"year", "timestep"}
    return field.kind == "date" or (named and field.kind == "number")


def has_ends(schema: Schema, edges: Table) -> bool:
    return all(names.among(schema.roles.get(end), edges.cells) for end in _ENDS)


def guided(given: ReadOptions, schema: Schema, raw: RawGraph, notes: Notes) -> ReadOptions:
    """``given``, with the schema's choice wherever it is silent and the files have that column."""
    chosen: dict[str, Any] = {k: v for k, v in schema.options.items() if k not in OPENING}
    of_nodes = [*(raw.node_table or next(iter(raw.own), raw.edges)).cells, ROW_ORDER]
    columns = {role: list(raw.edges.cells) for role in (*_ENDS, *_OF_EDGES)}
    columns |= {"id": of_nodes if raw.node_table or raw.own else []}
    columns |= {"item_id": list(raw.items.cells) if raw.items else []}
    columns |= {"graph_id": [*raw.edges.cells, *of_nodes]}
    lacking = []
    for option, column in schema.roles.items():
        if option in _ENDS and (given.source or given.target):
            continue
        fits = option not in _ENDS or has_ends(schema, raw.edges)
        if fits and (not column or names.among(column, columns[option])):
            chosen[option] = column
        elif columns[option] and getattr(given, option) is None:
            lacking.append(f"{option} was {column}")
    notes.itemise("Roles guessed anew, as the files lack the columns of training", lacking)
    return replace(given, **{k: v for k, v in chosen.items() if k not in given.given()})
