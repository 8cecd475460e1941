"""The part that each column of related tables plays, and which of them say when a row came."""

from dataclasses import replace

import numpy as np

from gcn_core.loading import dates, names
from gcn_core.loading.blueprint import Listing, NodeField, NodePlan
from gcn_core.loading.ids import of_integers
from gcn_core.loading.infer.columns import with_features, with_target
from gcn_core.loading.infer.edges import guess_time
from gcn_core.loading.infer.split import split_columns
from gcn_core.loading.key_values import as_ids
from gcn_core.loading.notes import Notes
from gcn_core.loading.options import ReadOptions, several
from gcn_core.loading.related.database import (
    Database,
    Place,
    given_places,
    places,
    required,
    written,
)
from gcn_core.loading.table import Table
from gcn_core.system.errors import InputError
from gcn_core.values.load_report import Role
from gcn_core.values.schema import Layout, Schema


def listings_of(base: Database) -> dict[str, Listing]:
    """By table, for those whose rows are nodes."""

    def listing(table: Table, layout: Layout) -> Listing:
        if layout.id:
            return Listing(table, as_ids(table[layout.id]), layout.id)
        return Listing(table, of_integers(np.arange(len(table)) + 1))

    present = (one for one in base.layouts if one.kind and one.name in base.tables)
    return {one.name: listing(base.tables[one.name], one) for one in present}


def plan_of(
    base: Database, listings: dict[str, Listing], options: ReadOptions, schema: Schema, notes: Notes
) -> tuple[Database, NodePlan]:
    """The database with its clocks, and the plan of its other columns."""
    if not schema.keys:
        options = _with_usual_split(base, options, notes)
    titles = _titles(base)
    options = _by_titles(options, base, titles)
    keyed = {(key.table, name) for key in base.keys for name in key.columns}
    fields = {}
    for table, listing in listings.items():
        distinct = base.tables[table].take(listing.rows)
        for name in distinct.without(listing.key, names.INDEX).cells:
            if (table, name) not in keyed or titles[table, name] == options.split_by:
                column = replace(distinct[name], name=titles[table, name])
                fields[column.name] = NodeField(listing, column)
    own = {listings[one.name] for one in _labelled(base) if one.name in listings}
    columns = {name: field.column for name, field in fields.items() if field.listing in own}
    where, plan = base.layouts[0].name, NodePlan(listings=tuple(listings.values()))
    plan, left = with_target(plan, fields, columns, where, options, told := Notes())
    notes += (_offering_all(n, base) if isinstance(n, Role) else n for n in told)
    if plan.split_by and plan.split_by.orders_rows and not schema.keys:
        base = _with_clocks(base, plan.split_by, titles, options, notes)
    clocks = {titles.get((one.name, one.clock)) for one in base.layouts}
    gone = (columns.keys() - left.keys()) | clocks
    features = {name: field for name, field in fields.items() if name not in gone}
    return base, with_features(plan, features, where, options, notes, schema)


def _labelled(base: Database) -> list[Layout]:
    return [one for one in base.layouts if one.kind == base.layouts[0].kind]


def _titles(base: Database) -> dict[Place, str]:
    """A column of the labelled kind goes by its name, and any other by ``table.column``."""
    own = {one.name for one in _labelled(base)}
    tables = (one.name for one in base.layouts if one.name in base.tables)
    every = [(table, name) for table in tables for name in base.tables[table].cells]
    titles = names.distinct_names(p[1] if p[0] in own else ".".join(p) for p in every)
    return dict(zip(every, titles, strict=True))


def _by_titles(options: ReadOptions, base: Database, titles: dict[Place, str]) -> ReadOptions:
    own = {one.name: base.tables[one.name] for one in _labelled(base) if one.name in base.tables}

    def renamed(option: str) -> str | None:
        if not (given := getattr(options, option)):
            return given
        tables, words = base.tables if option == "text" else own, several(given, {*titles.values()})
        if option == "split_by" and not places(given, own) and places(given, base.tables):
            raise InputError(
                f"--split-by needs a column of {base.layouts[0].name}, which has the label, and "
                f"{given!r} is in another table. Copy it there."
            )
        found = [place for word in words for place in required(word, tables, option)]
        return ",".join(titles[place] for place in found)

    changed = {name: renamed(name) for name in ("label", "split_by", "split_column", "text")}
    return replace(options, ignore=None, **changed)  # type: ignore[arg-type]


def _offering_all(role: Role, base: Database) -> Role:
    """The label may be in any table."""
    if role.option != "label":
        return role
    others = (one for one in base.layouts if one.kind and one not in _labelled(base))
    more = [written((one.name, name), base.tables) for one in others for name in one.columns]
    return replace(role, choices=(*role.choices, *more))


def _with_usual_split(base: Database, options: ReadOptions, notes: Notes) -> ReadOptions:
    """Labelled edges, and labels at several dates, are split by their time by default."""
    notes.use("time")
    layout, table = base.layouts[0], base.tables[base.layouts[0].name]
    keyed = [name for key in base.keys if key.table == layout.name for name in key.columns]
    free = table.without(layout.id, *keyed, *names.among(options.label, table.cells))
    told = options.split_by is not None or options.split_column or options.time == ""
    if told or split_columns({name: free[name] for name in list(free.cells)[:200]}):
        return options
    named = dict(given_places(options.time, base.tables, "time"))
    clock = named.get(layout.name)
    if not clock and base.events:
        clock = guess_time(free, list(free.cells))[0]
    if not clock or (len(table[clock].sizes) < 3 and not named):
        return options
    notes.itemise("Split by time, unless --time is set to '' or --split to random", [clock])
    return replace(options, split_by=clock)


def _with_clocks(
    base: Database, by: NodeField, titles: dict[Place, str], options: ReadOptions, notes: Notes
) -> Database:
    """Each table's column of times that is on the scale of the split's."""
    own = next(place for place, title in titles.items() if title == by.column.name)
    clocks = {own[0]: own[1]}
    named = dict(given_places(options.time, base.tables, "time"))
    for layout in (one for one in base.layouts if one not in _labelled(base)):
        table = base.tables[layout.name]
        alike = next(iter(names.among(own[1], table.cells)), None)
        clock = named.get(layout.name) or alike or guess_time(table, list(table.cells))[0]
        if not clock or options.time == "":
            continue
        if dates.holds_times(table[clock]) == dates.holds_times(by.column):
            clocks[layout.name] = clock
        else:
            notes.warn(
                f"One of {layout.name}.{clock} and {own[1]!r} holds dates and the other plain "
                f"numbers, so every row of {layout.name} counts as known from the start. Write "
                "them alike, or name another column with --time."
            )
    notes.itemise(
        "Rows count from their time, which --time can name", map(".".join, clocks.items())
    )
    layouts = (one._replace(clock=clocks.get(one.name, "")) for one in base.layouts)
    return replace(base, layouts=tuple(layouts))
