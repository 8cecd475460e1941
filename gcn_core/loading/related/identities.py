"""Which table has the label, which column names a table's rows, and which tables share a kind."""

from collections.abc import Collection

from gcn_core.loading import dates, names
from gcn_core.loading.ids import found_in
from gcn_core.loading.key_values import as_ids
from gcn_core.loading.notes import Notes, UnclearRole, listed
from gcn_core.loading.options import ROW_ORDER, ReadOptions, several
from gcn_core.loading.related.database import Hints, Place, Tables, required
from gcn_core.loading.table import Column, Table
from gcn_core.values.load_report import Role

_ADDENDA = {"label", "target", "split", "feature", "attribute", "outcome"}
"""What a table may be called that says more about another's rows."""


def home_of(tables: Tables, options: ReadOptions, hints: Hints) -> str:
    """The table with the label; without one, the table with the most keys."""
    if hints.home:
        return hints.home
    if not options.label:
        return max(tables, key=lambda title: _claim(tables[title]))
    every = {name for table in tables.values() for name in table.cells}
    found = dict(required(several(options.label, every)[0], tables, "label"))
    if len(found) > 1:
        choices = tuple(map(".".join, found.items()))
        raise UnclearRole(
            f"The label {options.label!r} is a column of {listed(found)}. Set --label to one of "
            f"{listed(choices)}.",
            (Role("label", None, "unclear", choices),),
        )
    return next(iter(found))


def _claim(table: Table) -> tuple[bool, int, int]:
    labelled = any(names.plain(name) in names.LABEL - {"target"} for name in table.cells)
    return labelled, sum(map(names.is_identifier, table.cells)), len(table)


def own_ids(
    tables: Tables, taken: Collection[Place], options: ReadOptions, hints: Hints, notes: Notes
) -> dict[str, str]:
    """By table; empty where the rows have none. The ``taken`` columns have other parts."""
    notes.use("id")
    told = dict(hints.ids)
    for word in several(options.id):
        title, _, column = word.rpartition(".")
        if column == ROW_ORDER:
            told |= dict.fromkeys([title] if title in tables else tables, "")
        else:
            told = dict(required(word, tables, "id")) | told
    for title in tables.keys() - told.keys():
        free = tables[title].without(*(name for own, name in taken if own == title))
        told[title] = guess_id(title, free)
    return {title: told[title] for title in tables}


def guess_id(title: str, table: Table) -> str:
    columns = list(table.cells)
    identifiers = [name for name in columns if names.is_identifier(name)]
    for name in columns:
        own = names.plain(name) in names.ID or names.stem(name) == names.stem(title)
        if own and name in (*identifiers, columns[0]) and len(table[name].sizes) > 0.9 * len(table):
            return name  # A repeat or a blank is then a fault, which is pointed out.
    first = [name for name in columns[:2] if name != names.INDEX][:1]
    for name in (*first, names.INDEX):
        if name in columns and _names_rows(table[name]):
            return name
    return ""


def _names_rows(column: Column) -> bool:
    if len(column.sizes) < len(column) or dates.holds_dates(column):
        return False
    return names.is_identifier(column.name) or column.counts_rows or not column.head().numbers.count


def owners(tables: Tables, ids: dict[str, str], home: str) -> dict[str, str]:
    """For each table, the one that names its kind: itself, unless it adds to another's rows."""

    def rank(title: str) -> tuple[bool, bool, int]:
        named = names.stem(ids[title]) == names.stem(title)
        return named, names.stem(title) not in _ADDENDA, len(tables[title])

    keyed = sorted((title for title in tables if ids[title]), key=rank, reverse=True)
    found = {title: title for title in tables}
    for place, title in enumerate(keyed):
        mine = as_ids(tables[title][ids[title]])
        for other in sorted(keyed[:place], key=lambda one: (one != home, len(tables[one]))):
            generic = names.plain(ids[title]) in names.ID | {names.INDEX}
            alike = names.stem(ids[title]) in (names.stem(ids[other]), names.stem(other))
            adds = (alike and not generic) or names.stem(title) in _ADDENDA
            if found[other] != other or not adds:
                continue
            if 2 * found_in(mine, as_ids(tables[other][ids[other]])) > len(mine):
                found[title] = other
                break
    return found
