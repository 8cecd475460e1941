"""Fields and matrices to ``Attributes``, and the ``FeatureSpec`` that says which a model reads."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import scipy.sparse as sp

from gcn_core.loading import names
from gcn_core.loading.assemble.labels import check_spellings, spelling
from gcn_core.loading.blueprint import SIDES, Listing, NodeField, NodePlan
from gcn_core.loading.dates import parse_dates
from gcn_core.loading.lists import from_lists, tags_of
from gcn_core.loading.notes import Notes
from gcn_core.loading.options import several
from gcn_core.loading.table import Column, FeatureMatrix, Table
from gcn_core.values.arrays import Floats, Ints, compact, dense, precision_for
from gcn_core.values.attributes import Attributes
from gcn_core.values.features import FeatureSpec
from gcn_core.values.graph import Graph


def describe_nodes(
    graph: Graph, plan: NodePlan, at: dict[Listing, Ints], notes: Notes, *others: Table
) -> Graph:
    """``at`` has each node's row in each listing. An ignored column may be in ``others`` too."""
    numbers = [field for field in plan.fields if field.kind in ("number", "date")]
    text: dict[str, pd.Series] = {}
    joined: dict[str, Attributes] = {}
    for field in (field for field in plan.fields if field.kind not in ("number", "date")):
        column, rows = field.column, at[field.listing]
        if field.kind in ("category", "text"):
            text[column.name] = column.take(rows).series()
            continue
        if field.kind == "tags":
            block, what = _tags(column.take(rows)), "tags"
        else:
            block = _lists(column, rows)
            what = "indices of active features" if block.open_ended else "values"
        joined[column.name] = block
        notes.itemise(f"Column read as lists of {what}", [column.name])
    blocks = [_numbers(numbers, at, notes)] if numbers else []
    blocks += joined.values()
    for listing, rows in at.items():
        if isinstance(listing.content, FeatureMatrix):
            blocks.append(listing.content.attributes.take(rows))
    attributes = _side_by_side(blocks, pd.DataFrame(text))
    leave_out = _left_out(plan, attributes.names, others, notes)
    leave_out |= {part for name in leave_out & joined.keys() for part in joined[name].names}
    if not blocks and not text:
        return graph
    if numbers:
        _note_blanks(numbers, dense(blocks[0].numbers), at, leave_out, notes)
    free_text = [field.column.name for field in plan.fields if field.kind == "text"]
    spec = FeatureSpec.fit(attributes, leave_out, free_text, graph.keyed)
    for encoded in spec.texts:
        notes.tally(f"Words of {encoded.name!r} encoded as TF-IDF", encoded.words, ())
    for category in spec.categories:
        check_spellings(category.name, category.categories, notes)
    # Among all nodes an age is mostly blank and would pass for sparse; among the users it is not.
    fitted = {column.name: column for column in spec.numbers}
    for side, span in zip(SIDES, (slice(graph.users), slice(graph.users, None)), strict=True):
        if own := {f.column.name for f in numbers if f.listing.about == side} & fitted.keys():
            part = Attributes(attributes.numbers[span], attributes.names)
            fitted |= {c.name: c for c in FeatureSpec.fit(part, {*part.names} - own).numbers}
    return replace(graph, attributes=attributes, spec=replace(spec, numbers=tuple(fitted.values())))


def _left_out(
    plan: NodePlan, numbers: tuple[str, ...], others: tuple[Table, ...], notes: Notes
) -> set[str]:
    known = dict.fromkeys([*(field.column.name for field in plan.fields), *numbers])
    tables = [*others, *(listing.content for listing in plan.listings)]
    elsewhere = [name for table in tables if isinstance(table, Table) for name in table.cells]
    wanted = (
        name
        for name in several(plan.ignore, known)
        if names.among(name, known) or not names.among(name, elsewhere)
    )
    where, reasons = plan.listings[0].name, defaultdict(list)
    for field in (field for field in plan.fields if not field.feature):
        reasons[field.reason].append(field.column.name)
    reasons["you asked"] = [names.find(name, known, "ignore", where) for name in wanted]
    for why, found in reasons.items():
        notes.itemise(f"Columns left out of the features as {why}", found)
    return {name for found in reasons.values() for name in found}


def _numbers(fields: list[NodeField], at: dict[Listing, Ints], notes: Notes) -> Attributes:
    """Each column is parsed in its own table's order, and only the values are rearranged."""
    values: list[Floats] = []
    for field in fields:
        column = field.column
        if field.kind == "date":
            values.append(parse_dates(column, field.day_first) / 86_400)
            notes.itemise("Column of dates read as days since 1970", [column.name])
            continue
        values.append(column.numbers.values)
        if column.plain is None:
            notes.extend(spelling(column))
            if (stray := column.numbers.stray).any():
                notes.warn(
                    f"{column.cite(int(stray.argmax()))} is not a finite number. Such cells "
                    f"({stray.sum():,} in this column) count as blank; correct them to use them."
                )
    precision = np.result_type(*{precision_for(own[:, None]) for own in values})
    matrix = np.empty((len(values), len(at[fields[0].listing])), precision)
    for row, field, own in zip(matrix, fields, values, strict=True):
        row[:] = own[at[field.listing]]
    for listing, rows in at.items():
        matrix[np.ix_(np.array([f.listing is listing for f in fields]), rows < 0)] = np.nan
    titles = tuple(field.column.name for field in fields)
    return Attributes(np.ascontiguousarray(matrix.T), titles)


def _note_blanks(
    fields: list[NodeField],
    values: Floats,
    at: dict[Listing, Ints],
    leave_out: set[str],
    notes: Notes,
) -> None:
    """Nodes that a table lacks are reported as such."""
    counts = {
        fields[j].column.name: int(np.isnan(values[at[fields[j].listing] >= 0, j]).sum())
        for j in np.flatnonzero(np.isnan(values).any(axis=0))
        if fields[j].column.name not in leave_out
    }
    examples = (f"{count:,} in {name}" for name, count in counts.items() if count)
    what = "Blank feature cells filled with the median, or 0 in a binary or sparse column"
    notes.tally(what, range(sum(counts.values())), examples)


def _lists(column: Column, rows: Ints) -> Attributes:
    lists = column.lists.take(pa.array(rows, mask=rows < 0))
    values, lengths = np.asarray(lists.flatten()), np.diff(lists.offsets)
    if (block := from_lists(values, lengths, column.name, column.table.name)) is None:
        usual = np.bincount(lengths[lengths > 0]).argmax()
        odd = (lengths != usual) & (lengths > 0)
        problem = f"does not have {usual} values, as the others do. Correct it."
        column.take(rows).refuse(odd, problem)
    assert block is not None
    return block


def _tags(column: Column) -> Attributes:
    tags = tags_of(column.text, surely=True)
    codes, distinct = tags.factorize(sort=True)
    shape = len(column), len(distinct)
    active = sp.csr_array((np.ones(len(tags), np.float32), (tags.index, codes)), shape)
    active.data[:] = 1
    titles = tuple(f"{column.name}_{tag}" for tag in distinct)
    return Attributes(active, titles, open_ended=(f"{column.name}_",))


def _side_by_side(blocks: list[Attributes], text: pd.DataFrame) -> Attributes:
    if not blocks:
        return Attributes(np.zeros((len(text), 0), np.float32), (), text)
    dtype = np.result_type(*(block.numbers.dtype for block in blocks))
    parts = [compact(block.numbers, dtype) for block in blocks]
    if len(parts) > 1:
        parts = [compact(sp.hstack(list(map(sp.csr_array, parts)), format="csr"), dtype)]
    taken = names.distinct_names([*text, *(name for block in blocks for name in block.names)])
    prefixes = tuple(prefix for block in blocks for prefix in block.open_ended)
    return Attributes(parts[0], tuple(taken[text.shape[1] :]), text, prefixes)
