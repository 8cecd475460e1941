"""Edge lists whose ends are different things, so that patient 3 is not doctor 3."""

from dataclasses import replace

from gcn_core.loading import names
from gcn_core.loading.blueprint import Edges
from gcn_core.loading.ids import as_integers, found_in, prefixed, whole
from gcn_core.loading.infer.ends import are_kin
from gcn_core.loading.infer.keys import guess_key
from gcn_core.loading.notes import Notes
from gcn_core.loading.options import ReadOptions, several
from gcn_core.loading.table import Column, RawGraph, Table
from gcn_core.system.errors import InputError
from gcn_core.values.schema import Schema, Sides


def two_kinds(
    table: Table,
    pair: tuple[str, str],
    raw: RawGraph,
    task: str,
    options: ReadOptions,
    notes: Notes,
    schema: Schema,
) -> tuple[Table, Sides | None]:
    """The table with its ids told apart, and the two kinds, if it has two."""
    if task not in ("node", "link") or raw.own or raw.edges.declared.spaces:
        return table, None
    ends = [table[name].blanked(options.blanks) for name in pair]
    notes.use("kinds")
    trained = schema != Schema() and options.kinds is None
    sides = schema.sides if trained else _guess(ends, raw.node_table, options)
    if sides is None or (task == "link" and not (sides.prefixed or _collide(ends))):
        return table, None
    sides = sides._replace(prefixed=sides.prefixed or _collide(ends))
    what = "Ends read as two kinds of node, unless --kinds is set to ''"
    notes.itemise(what, sides.kinds)
    if not sides.prefixed:
        return table, sides
    other = ends[1 - sides.labelled]
    notes.itemise("Ids got the name of their kind as a prefix", sides.kinds[1:])
    return table.with_cells({other.name: prefixed(sides.kinds[1], other.text)}), sides


def told_apart(test: Edges, sides: Sides | None) -> Edges:
    """The test edges, with the prefix that the others got."""
    if not (sides and sides.prefixed):
        return test
    other = test.table[(test.source, test.target)[1 - sides.labelled]]
    cells = {other.name: prefixed(sides.kinds[1], other.blanked(test.missing).text)}
    return replace(test, table=test.table.with_cells(cells))


def kinds_of_ends(ends: list[Column], options: ReadOptions) -> list[str]:
    """Those that the user names, or else that the names suggest. None if there is one kind."""
    if options.kinds is None:
        return [names.stem(end.name) for end in ends] if differ(*ends) else []
    if len(told := several(options.kinds)) > 2:
        raise InputError("An edge has two ends. Give --kinds two names, such as patient,doctor.")
    return told if len(told) == 2 else []


def differ(first: Column, second: Column) -> bool:
    """Whether two columns name different things. ``user_id`` and ``friend_id`` do not."""
    pair = first.name, second.name
    stems = {names.stem(name) for name in pair}
    if not first.table.has_header or len(stems) < 2 or are_kin(*pair) or stems & names.END:
        return False
    if names.names_user_and_item(pair):
        return True
    if any(map(names.plays_a_part, pair)):
        return False
    if all(map(names.is_thing, pair)):  # But a customer is a user.
        return not (stems <= names.USER or stems <= {"gene", "protein"})
    return all(map(names.is_identifier, pair)) and _count_apart(first, second)


def _count_apart(first: Column, second: Column) -> bool:
    """Each counts from the start, and one stops early."""
    numbers = [as_integers(column.distinct) for column in (first, second)]
    if any(own is None or own.max() > 1.05 * len(own) + 1 for own in numbers):
        return False
    few, many = sorted((len(first.distinct), len(second.distinct)))
    return few < 0.8 * many


def _collide(ends: list[Column]) -> bool:
    return found_in(ends[0].distinct, ends[1].distinct) > 0


def _guess(ends: list[Column], nodes: Table | None, options: ReadOptions) -> Sides | None:
    kinds = kinds_of_ends(ends, options)
    if nodes is None:
        apart = kinds and (options.kinds or _collide(ends))
        return Sides(0, (kinds[0], kinds[1]), False) if apart else None
    if not kinds and (options.kinds is not None or _collide(ends)):
        return None
    every = whole(*(end.distinct for end in ends)).unique()
    named = [name for end in ends for name in names.among(end.name, nodes.cells)]
    told = names.among(options.id, nodes.cells) or named
    key = told[0] if told else guess_key(nodes, every)
    held = [found_in(end.distinct, nodes[key].text) if key else 0 for end in ends]
    keyed_as_target = bool(names.among(key, [ends[1].name]))
    labelled = int(keyed_as_target or (held[1] > held[0] and key not in named))
    if not _collide(ends) and (held[1 - labelled] or not held[labelled]):
        return None  # One table describes both, so that either may have labels.
    if not kinds:
        if 2 * held[labelled] < len(ends[labelled].distinct):
            return None
        kinds = names.distinct_names(names.stem(end.name) for end in ends)
    return Sides(labelled, (kinds[labelled], kinds[1 - labelled]), False)
