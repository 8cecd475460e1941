"""The other columns of an edge table: weight, time, split, relation and direction."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pyarrow.compute as pc

from gcn_core.loading import dates, names
from gcn_core.loading.blueprint import EdgeField, Edges, SplitColumns
from gcn_core.loading.edge_summaries import MOST_CATEGORIES
from gcn_core.loading.infer.ends import guess_ends, middle_relation
from gcn_core.loading.infer.roles import BY_NAME, DECLARED, Guess, by_name, ignored, settle
from gcn_core.loading.infer.split import choose_split, split_columns
from gcn_core.loading.notes import CHOSEN, Notes, listed
from gcn_core.loading.options import OF_EDGES, ReadOptions, flag
from gcn_core.loading.table import Column, Table
from gcn_core.system.errors import InputError
from gcn_core.values.load_report import Role

MOST_COLUMNS = 32
_UNASKED = None, "this task reads one only if you name it"


def edge_roles(
    table: Table,
    ends: tuple[str, str, str],
    graph: str | None,
    task: str,
    options: ReadOptions,
    notes: Notes,
) -> Edges:
    """A log is guessed to have times, and any other table to have weights and types."""
    source, target, reason = ends
    hidden, log = _hidden(table.without(source, target, graph), options, notes), task == "recommend"
    free = list(table.without(source, target, graph, *hidden).cells)

    def role(option: str, guess: Guess) -> str | None:
        if (declared := table.declared.roles.get(option)) in free and guess is not _UNASKED:
            guess = declared, DECLARED
        column = settle(option, getattr(options, option), guess, free, table.name, notes)
        free[:] = [name for name in free if name != column]
        return column

    weight = role("weight", _UNASKED if log else by_name(free, names.WEIGHT))
    time = role("time", guess_time(table, free)) if log or options.time is not None else None
    day_first = dates.date_order(table[time], options.day_first) if time else None
    if weight:
        notes.use("negative_weights")
    if day_first is not None:
        notes.use("day_first")
    split = _split(table, free, task, options, notes)
    free[:] = [name for name in free if not (split and name in split.parts)]
    middle = middle_relation(table, source, target)
    relation = role("relation", _UNASKED if log else _relation(table, free, middle))
    return Edges(
        table,
        source,
        target,
        weight=weight,
        relation=relation,
        time=time,
        day_first=day_first,
        split=split,
        graph=graph,
        direction=_direction(table.without(*hidden)) if options.directed else None,
        missing=options.blanks,
        guessed=reason not in (CHOSEN, DECLARED),
    )


def _hidden(table: Table, options: ReadOptions, notes: Notes) -> set[str]:
    """The ignored columns, but for those that the user asked to split by."""
    if found := ignored(options, table.cells):
        notes.use("ignore")
    for option in ("weight", "relation"):
        if both := names.among(getattr(options, option), found):
            raise InputError(
                f"No model may read {both[0]!r}, so it cannot be the {option}. Take it out of "
                f"--ignore, or leave out {flag(option)}."
            )
    return found - {*names.among(options.time, found), *names.among(options.split_column, found)}


def with_columns(
    edges: Edges, options: ReadOptions, notes: Notes, kinds: Mapping[str, Any]
) -> Edges:
    """Numbers, times and categories are kept. Ids and free text are not, unless ``kinds`` says."""
    table, hidden = edges.table, ignored(options, edges.table.cells) | {names.INDEX}
    drawing = table.declared.drawing - kinds.keys()
    coded = {*table.declared.categories, edges.relation}
    unused = [name for name in edges.unused if name not in hidden | drawing]
    clock = edges.time if options.time is not None else guess_time(table, unused)[0]
    offered = filter(None, [edges.weight, edges.time, edges.relation, *unused[:MOST_COLUMNS]])
    found: list[EdgeField | None] = []
    for name in (name for name in offered if name not in hidden):
        if kinds.get(name) in ("number", "category"):
            found.append(EdgeField(name, kinds[name]))
        else:
            is_clock = name == clock or name in kinds
            found.append(_edge_field(table[name], is_clock, name in coded, options.day_first))
    columns = tuple(filter(None, found))
    clock = next((c.name for c in columns if c.name == clock and c.kind == "time"), None)
    if any(column.day_first is not None for column in columns):
        notes.use("day_first")
    if options.split_by and options.time is None:
        reason = "its values look like times" if clock else "no column looks like times"
        notes.append(Role("time", clock, reason, tuple(unused)))
    return replace(edges, columns=columns, clock=clock)


def _edge_field(
    column: Column, is_clock: bool, coded: bool, day_first: bool | None
) -> EdgeField | None:
    head, name = column.head(1000), column.name
    if is_clock or dates.holds_dates(head):
        try:
            return EdgeField(name, "time", dates.date_order(column, day_first))
        except InputError:  # Whoever needs such a column names it with --time, and is told why.
            return None
    numeric = head.numbers.count > 20 * head.numbers.stray.sum()
    if numeric and not (coded or names.is_identifier(name)):
        return None if head.counts_rows else EdgeField(name, "number")
    few = len(head.sizes) <= MOST_CATEGORIES and 0 < len(column.sizes) <= MOST_CATEGORIES
    return EdgeField(name, "category") if few and not column.is_names else None


def guess_time(table: Table, columns: list[str]) -> Guess:
    """By its values, unless its name leaves no doubt: a ``watch_time`` is no moment."""
    events = [name for name in columns[:100] if not names.NOT_AN_EVENT & set(names.words(name))]
    heads = {name: head for name in events if not (head := table[name].head()).blank.all()}
    plain = [name for name in heads if names.plain(name) in names.MOMENT]
    for name in sorted(heads, key=lambda name: name not in plain):
        hinted = not table.has_header or names.TIME & set(names.words(name)) or name in plain
        if dates.holds_dates(heads[name]) or (hinted and dates.holds_stamps(heads[name])):
            return name, "its values look like times"
    return (plain[0], BY_NAME) if plain else (None, "no column looks like times")


def _split(
    table: Table, free: list[str], task: str, options: ReadOptions, notes: Notes
) -> SplitColumns | None:
    wanted, typed = options.split_column, names.among(options.relation, free)
    columns = {name: table[name] for name in free if name not in typed}
    found = split_columns(columns)
    if found and task == "node" and wanted is None:
        notes.warn(
            f"{table.name}: {found[0]!r} splits the edges, but node classification splits nodes. "
            "To test on its edges, set --task to link."
        )
    # For links, the option may name a column of the node table instead.
    meant = (task == "recommend" or names.among(wanted, columns)) if wanted else found
    if task not in (*OF_EDGES, "recommend") or not meant:
        return None
    return choose_split(columns, table.name, wanted, notes)[0]


def _relation(table: Table, others: list[str], middle: str | None) -> Guess:
    if middle in others and not dates.holds_dates(table[str(middle)]):
        return middle, "it stands between the ends of a triple"
    unnamed = [name for name in others if name not in names.SPLIT]  # Stacking adds a split.
    if not table.has_header and len(unnamed) == 1:
        column = table[unnamed[0]]
        groups = column.name == list(table.cells)[1] or not column.head(100_000).is_names
        if groups and not column.head().numbers.count and not dates.holds_dates(column):
            return column.name, "it is the only column of words beside the ends"
    if (guess := by_name(others, names.RELATION))[0]:
        return guess
    # Cytoscape's word. Elsewhere a column of that name may count interactions.
    named = names.among("interaction", others)
    return (named[0], BY_NAME) if named and not table[named[0]].head().numbers.count else guess


def _direction(table: Table) -> str | None:
    """A column such as Gephi's Type."""
    for name in table.cells:
        if names.words(name)[:1] in (("type",), ("direction",)):
            words = pc.utf8_lower(table[name].distinct).to_pylist()
            if words and set(words) <= {"directed", "undirected", "mutual"}:
                return name
    return None


def same_roles(edges: Edges, table: Table, task: str, notes: Notes) -> Edges:
    """Match a test file's columns by name, or by position without names, or else find its ends."""
    theirs, ours = edges.table.own_columns, table.own_columns
    if table.has_header and edges.table.has_header:
        by_plain = {names.plain(name): name for name in ours}
        match = {name: name if name in ours else by_plain.get(names.plain(name)) for name in theirs}
    else:
        match = dict(zip(theirs, ours, strict=True)) if len(theirs) == len(ours) else {}
    ends = [end for end in (match.get(edges.source), match.get(edges.target)) if end]
    if len(ends) < 2 and len(ours) > 1:
        ends = guess_ends(table, task)[0]
        if not table.has_header and theirs.index(edges.source) > theirs.index(edges.target):
            ends.reverse()
    if len(ends) < 2 or not len(table):
        raise InputError(
            f"{table.name} has {listed(ours)}, and it is unclear which are the ends of an edge. "
            f"Name them as in {edges.table.name}: {edges.source!r} and {edges.target!r}."
        )
    others = [edges.weight, edges.relation, edges.time, edges.graph]
    lacking = [name for name in others if name and not match.get(name)]
    notes.itemise(f"Columns that {table.name} lacks (weight 1, no type, the last time)", lacking)
    weight, relation, time, graph = (match.get(name or "") for name in others)
    order = dates.date_order(table[time], edges.day_first) if time else None
    return Edges(
        table, ends[0], ends[1], weight, relation, time, order, graph=graph, missing=edges.missing
    )
