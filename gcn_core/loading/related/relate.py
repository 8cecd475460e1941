"""From tables to a ``Database``: guessed afresh, or as those of training were."""

from gcn_core.loading import names
from gcn_core.loading.infer.edges import guess_time
from gcn_core.loading.notes import CHOSEN, Notes, UnclearRole, listed
from gcn_core.loading.options import ReadOptions, several
from gcn_core.loading.related.database import (
    Database,
    Hints,
    Place,
    Tables,
    given_places,
    places,
    written,
)
from gcn_core.loading.related.identities import home_of, own_ids, owners
from gcn_core.loading.related.keys import KeyFinder, told_keys
from gcn_core.loading.table import Table
from gcn_core.system.errors import InputError
from gcn_core.values.load_report import Role
from gcn_core.values.schema import Key, Layout, Schema


def relate(tables: Tables, options: ReadOptions, hints: Hints, notes: Notes) -> Database:
    notes.use("link_by", "keys", "ignore")
    tables = _without_ignored(tables, options, notes)
    home, told = home_of(tables, options, hints), told_keys(tables, options, hints)
    linked = _places(tables, options.link_by)
    taken = _places(tables, options.label, options.split_column, options.time)
    taken = [place for place in taken if place[0] == home]
    keyed = [place for place, (target, _) in told.items() if target]
    shared = [place for place in linked if names.stem(place[1]) != names.stem(place[0])]
    ids = own_ids(tables, {*taken, *keyed, *shared}, options, hints, notes)
    kinds = owners(tables, ids, home)
    finder = KeyFinder(tables, ids, kinds, taken, options, notes)
    keys = finder.keys(told)
    offers = tuple(written(place, tables) for place in finder.offers(keys))
    reached = _reached(kinds[home], keys)
    if not any(kinds[home] in (key.source, key.target) for key in keys):
        raise _joins_nothing(tables[home], offers)
    _note_links(offers, options, notes)
    for title in (title for title in tables if kinds[title] not in reached):
        notes.warn(
            f"{tables[title].name} joins nothing that has the label, so it was not read. If one of "
            f"its columns is a key, say so with --keys {title}.COLUMN=TABLE."
        )
    keys = [key for key in keys if key.source in reached]
    order = sorted(tables, key=lambda title: (kinds[title] != kinds[home], kinds[title] != title))
    layouts = []
    for title in (title for title in order if kinds[title] in reached):
        layout = Layout(title, kinds[title], ids[title], columns=tuple(tables[title].cells)[:200])
        if kinds[title] != kinds[home] and (pair := _as_edges(tables[title], layout, keys, kinds)):
            keys = [key for key in keys if key.table != title] + [pair]
            layout = layout._replace(kind="", id="")
        layouts.append(layout)
    titles = names.distinct_names(key.name for key in keys)
    keys = [key._replace(name=title) for key, title in zip(keys, titles, strict=True)]
    foreign = any(key.table == home and key.target in tables for key in keys)
    events = hints.events or (foreign and not ids[home])
    used = {one.name: tables[one.name] for one in layouts}
    return Database(used, tuple(layouts), tuple(keys), events)


def _places(tables: Tables, *given: str | None) -> list[Place]:
    every = {name for table in tables.values() for name in table.cells}
    return [
        place for text in given for word in several(text, every) for place in places(word, tables)
    ]


def _without_ignored(tables: Tables, options: ReadOptions, notes: Notes) -> Tables:
    """An ignored column is no key either. It may still be the label, or make the split."""
    gone = set(given_places(options.ignore, tables, "ignore"))
    if both := gone & {*_places(tables, options.link_by)}:
        title, name = min(both)
        raise InputError(f"No model may read {title}.{name}. Take it out of --ignore or --link-by.")
    gone -= {*_places(tables, options.label, options.split_column, options.split_by, options.time)}
    notes.itemise("Columns left out as you asked", sorted(written(p, tables) for p in gone))
    return {t: table.without(*(n for own, n in gone if own == t)) for t, table in tables.items()}


def _reached(kind: str, keys: list[Key]) -> set[str]:
    found = {kind}
    for _ in keys:
        found |= {end for k in keys if found & {k.source, k.target} for end in (k.source, k.target)}
    return found


def _joins_nothing(table: Table, offers: tuple[str, ...]) -> UnclearRole:
    remedy = "No column has values that recur; if one names another table's rows, set --keys."
    if offers:
        remedy = f"Join the rows that share a value: set --link-by to some of {listed(offers, 30)}."
    message = f"{table.name} joins nothing, so there is no graph yet. {remedy}"
    return UnclearRole(message, (Role("link_by", None, "unclear", offers),))


def _note_links(offers: tuple[str, ...], options: ReadOptions, notes: Notes) -> None:
    reason = CHOSEN if options.link_by else "no column was named"
    choices = (*several(options.link_by), *offers)
    notes.append(Role("link_by", options.link_by or None, reason, choices))
    notes.itemise("Columns that would also do for --link-by", offers)


def _as_edges(table: Table, layout: Layout, keys: list[Key], kinds: dict[str, str]) -> Key | None:
    """The one relation that a table is, if it only joins two others, perhaps at a time."""
    own = [key for key in keys if key.table == layout.name]
    named = any(key.target == layout.kind for key in keys)
    extended = [*kinds.values()].count(layout.kind) > 1
    if named or extended or len(own) != 2 or not all(key.single for key in own):
        return None
    first, second = own
    rest = list(table.without(layout.id, names.INDEX, *first.columns, *second.columns).cells)
    if rest and rest != [guess_time(table, rest)[0]]:
        return None
    ends, reason = (*first.columns, *second.columns), "the table only joins two others"
    return Key(layout.name, layout.name, ends, first.target, second.target, reason, joins=True)


def as_in_training(tables: Tables, schema: Schema, notes: Notes) -> Database:
    """Each table is known by its name or, if that is new, by its columns."""
    found: dict[str, Table] = {}
    for title, table in tables.items():
        fitting = [one for one in schema.tables if not _lacking(table, one, schema)]
        if not (free := [one for one in fitting if one.name not in found]):
            notes.warn(f"{table.name} is like none of the tables of training, and was not read.")
            continue
        layout = max(free, key=lambda one: _likeness(title, table, one))
        spelt = {names.plain(name): name for name in layout.columns}
        titles = (n if n in layout.columns else spelt.get(names.plain(n), n) for n in table.cells)
        found[layout.name] = table.titled(titles)
    if (first := schema.tables[0]).name not in found:
        if found:
            raise InputError(
                f"The model scores the rows of {first.name}. Give that table too, with the rows to "
                "answer for."
            )
        closest = min(tables.values(), key=lambda table: len(_lacking(table, first, schema)))
        raise InputError(
            f"The model scores rows like those of {first.name}, but {closest.name} lacks "
            f"{listed(_lacking(closest, first, schema) or first.columns)}. Give it those columns."
        )
    return Database(found, schema.tables, schema.keys)


def _likeness(title: str, table: Table, layout: Layout) -> tuple[bool, float]:
    theirs, ours = ({*map(names.plain, columns)} for columns in (layout.columns, table.cells))
    return title == layout.name, len(theirs & ours) / len(theirs | ours)


def _lacking(table: Table, layout: Layout, schema: Schema) -> list[str]:
    keys = (name for key in schema.keys if key.table == layout.name for name in key.columns)
    needed = filter(None, [layout.id, layout.clock, *keys])
    return [name for name in needed if not names.among(name, table.cells)]
