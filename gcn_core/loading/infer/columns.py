"""The part that each column of the nodes plays: the split, the label, or a kind of feature."""

from dataclasses import replace
from typing import TypeVar

from gcn_core.loading import names
from gcn_core.loading.blueprint import NodeField, NodePlan
from gcn_core.loading.infer.kinds import with_kinds
from gcn_core.loading.infer.label import choose_label
from gcn_core.loading.infer.roles import ignored, settle
from gcn_core.loading.infer.split import choose_split
from gcn_core.loading.notes import Notes
from gcn_core.loading.options import OF_EDGES, ReadOptions, several
from gcn_core.loading.table import Column
from gcn_core.values.schema import Schema

Plan = TypeVar("Plan", bound=NodePlan)


def with_target(
    plan: Plan,
    fields: dict[str, NodeField],
    columns: dict[str, Column],
    where: str,
    options: ReadOptions,
    notes: Notes,
) -> tuple[Plan, dict[str, Column]]:
    """The plan with its split and its label, and the columns that are left."""
    roles = options.split_by, options.split_column, options.label
    named = {name for role in roles for name in names.among(role, columns)}
    hidden = ignored(options, columns) - named
    free = {n: c for n, c in columns.items() if n != options.label and n not in hidden}
    split, taken = choose_split(free, where, options.split_column, notes)
    if options.split_by:
        by = str(settle("split_by", options.split_by, (None, ""), list(free), where, notes))
        (field,) = with_kinds([fields[by]], options.day_first, notes, {})
        notes.itemise("Split columns left unused", split.parts if split else ())
        plan, split, taken = replace(plan, split_by=field), None, {*taken, by}
    columns = {name: column for name, column in columns.items() if name not in taken}
    offered = {name: column for name, column in columns.items() if name not in hidden}
    label = choose_label(fields, offered, where, options, told := Notes())
    # Link prediction needs no label, but sets one aside so that it does not become a feature.
    notes += told.without_warnings() if options.task in OF_EDGES else told
    if label:
        for field in label.flags or [label.field]:
            del columns[field.column.name]
    parts = tuple(fields[name] for name in split.parts) if split else ()
    others = tuple(fields[n] for n in free if split and n in taken and n not in split.parts)
    return replace(plan, label=label, split=split, split_fields=parts, other_splits=others), columns


def with_features(
    plan: Plan,
    fields: dict[str, NodeField],
    where: str,
    options: ReadOptions,
    notes: Notes,
    schema: Schema,
) -> Plan:
    """Columns keep the kinds that they have in ``schema``."""
    notes.use("ignore", "text")
    texts = [names.find(name, fields, "text", where) for name in several(options.text, fields)]
    told = schema.node_kinds | dict.fromkeys(texts, "text")
    return replace(plan, fields=with_kinds(list(fields.values()), options.day_first, notes, told))
