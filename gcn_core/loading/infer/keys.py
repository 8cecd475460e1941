"""How the rows of a node table or of the features are joined to the ends of the edges."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from gcn_core.loading import names
from gcn_core.loading.blueprint import Edges, Listing
from gcn_core.loading.ids import Cells, as_integers, found_in, of_integers, whole
from gcn_core.loading.lists import from_triples
from gcn_core.loading.notes import CHOSEN, Notes, UnclearRole, listed, quoted
from gcn_core.loading.options import ROW_ORDER, ReadOptions, flag
from gcn_core.loading.table import FeatureMatrix, RawGraph, Table
from gcn_core.system.errors import InputError
from gcn_core.values.load_report import Role

_TRIPLE = (names.ID, ("featureid", "featureindex", "feature", "attribute"), ("value", "count"))


def listings_of_nodes(
    raw: RawGraph, edges: Edges, ends: Cells, options: ReadOptions, notes: Notes
) -> list[Listing]:
    """The user's table comes first, and so gives the order of the nodes."""
    own = own_listings(raw)
    order = whole(*(item.ids for item in own[: len(raw.own)])) if own else None
    found = []
    if raw.nodes is not None:
        if not len(ends):  # Without edges, there is nothing to match and only a name can tell.
            key = names.find(options.id or "id", raw.nodes.cells, "id", raw.nodes.name)
            ends, options = raw.nodes[key].distinct, replace(options, id=key)
        try:
            found.append(keyed(raw.nodes, ends, options.id, notes, rows=order))
        except InputError as error:
            error.args = (f"{error}{_graph_id_advice(edges, raw.nodes)}",)
            raise
    for table in raw.beside:
        wanted = options.id if options.id in (*table.cells, ROW_ORDER) else None
        found += if_it_joins(table, partial(keyed, table, ends, wanted, rows=order), ends, notes)
    return with_feature_files(raw, [*found, *own], ends, options, notes)


def own_listings(raw: RawGraph) -> list[Listing]:
    own = [Listing(table, whole(table["id"].text), "id") for table in raw.own]
    return [*own, Listing(raw.matrix, own[0].ids)] if raw.matrix else own


def with_feature_files(
    raw: RawGraph, found: list[Listing], ends: Cells, options: ReadOptions, notes: Notes
) -> list[Listing]:
    """The listings and those of the features, with any shift of their ids."""
    order, found = next((item for item in found if item.about == "node"), None), list(found)
    if raw.features is not None:
        found.append(_features(raw.features, ends, order, options, notes))
    for given in raw.features_beside:
        found += if_it_joins(given, partial(_features, given, ends, order, options), ends, notes)
    if not options.id_shift:
        return found
    shifted = {
        item: replace(item, ids=of_integers(numbers + options.id_shift))
        for item in found
        if item.content not in (*raw.own, raw.matrix)
        and (numbers := as_integers(item.ids)) is not None
    }
    if shifted:
        notes.use("id_shift")
    # One option serves all tables, so it is for those that it helps, or else for the first.
    helped = [i for i in shifted if found_in(ends, shifted[i].ids) > found_in(ends, i.ids)]
    return [shifted[i] if i in (helped or list(shifted)[:1]) else i for i in found]


def if_it_joins(
    content: Table | FeatureMatrix, join: Callable[[Notes], Listing], ends: Cells, notes: Notes
) -> list[Listing]:
    """A table that merely lies beside the edges is used only if most of its rows are nodes."""
    try:
        listing = join(told := Notes())
    except InputError:
        pass
    else:
        distinct = len(listing.rows) > 0.9 * len(listing.ids)
        if distinct and 2 * found_in(listing.distinct, ends) >= min(len(ends), len(listing.rows)):
            notes += told
            notes.itemise("Read beside the edges", [content.name])
            return [listing]
    notes.warn(
        f"{content.name} was not read, as its rows do not join the edges' ids. If it is the node "
        "table, name it with --node-sheet."
    )
    return []


def keyed(
    table: Table,
    ends: Cells,
    wanted: str | None,
    notes: Notes,
    option: str = "id",
    hint: str | None = None,
    rows: Cells | None = None,
) -> Listing:
    """By the column that matches the ends (``hint``, if that one does), or else by row order.

    ``rows`` has the ids of a graph file's own nodes, in their order.
    """
    choices, ids = (*table.cells, ROW_ORDER), None
    key: str | None = None
    if wanted == ROW_ORDER and wanted not in table.cells:
        ids, reason = _row_ids(table, ends, rows, told=True), CHOSEN
    elif wanted is not None:
        key, reason = names.find(wanted, table.cells, option, table.name), CHOSEN
    else:
        close = [hint] if hint and found_in(ends, table[hint].text) else _keys(table, ends)
        key, reason = close[0] if len(close) == 1 else None, "it matches the edge ends"
        if not close or (key and _is_no_key(table, key, ends)):
            ids = _row_ids(table, ends, rows, told=False)
    if ids is not None:
        if wanted is None:
            reason = "no column holds the ids, and the rows fit them"
            notes.warn(
                f"No column of {table.name} holds the edges' ids, so its rows were taken to be the "
                f"nodes in order, from {ids[0]}. If they are, confirm that with {flag(option)} "
                f"{ROW_ORDER}."
            )
        notes.append(Role(option, ROW_ORDER, reason, choices))
        return Listing(table, ids)
    if key is None or not found_in(ends, table[key].text):
        example = key or next(filter(names.is_identifier, choices), choices[0])
        fit = _answers(table, ends)
        other = f", or set {flag(option)} to one of {listed(fit)}" if fit else ""
        raise UnclearRole(
            f"{table.name}: it is unclear which column holds the ids that the edges use, such as "
            f"{listed(ends[:3])}; {example!r} starts with {listed(table[example].text[:3])}. "
            f"Spell the ids alike in both files{other}.",
            (Role(option, None, "unclear", choices),),
        )
    notes.append(Role(option, key, reason, choices))
    return Listing(table, whole(table[key].text), key)


def _answers(table: Table, ends: Cells) -> list[str]:
    """Those that would not be refused in their turn."""
    columns = [name for name in list(table.cells)[:200] if found_in(ends, table[name].text)]
    numbers = as_integers(ends)
    counted = numbers is not None and 0 <= numbers.min() <= numbers.max() <= len(table)
    return [*columns, ROW_ORDER] if counted else columns


def _is_no_key(table: Table, key: str, ends: Cells) -> bool:
    """Classes, one a line, match small ids by chance. Row numbers may start at the wrong one."""
    if key != names.INDEX and names.is_identifier(key):
        return False
    held = found_in(ends, table[key].text)
    if key == names.INDEX and table[key].counts_rows:
        return held < len(ends)
    return held < len(ends) / 2 or len(table[key].sizes) <= len(table) / 2


def _row_ids(table: Table, ends: Cells, rows: Cells | None, told: bool) -> Cells | None:
    """The id of each row, if the ends can be the numbers of the rows. A guess needs a close fit."""
    count, numbers = len(table), as_integers(ends)
    if rows is not None and len(rows) == count:
        nameless = numbers is not None or not table[next(iter(table.cells))].is_names
        return rows if told or nameless else None
    if numbers is not None and (rows is None or told):
        low, high = int(numbers.min()), int(numbers.max())
        first = int(high == count)
        certain = (low == 0 or first) and len(ends) > count / 2 and high >= 0.9 * count - 1
        if first <= low and high <= count and (told or certain):
            return of_integers(np.arange(count) + first)
    if told:
        stranger = ends[0 if numbers is None else int(np.abs(numbers).argmax())]
        raise InputError(
            f"{table.name} has {count:,} rows, but the edges name nodes such as "
            f"{quoted(stranger)}, so they are not its row numbers. Add a column of ids."
        )
    return None


def guess_key(table: Table, ends: Cells) -> str | None:
    close = _keys(table, ends)
    return close[0] if len(close) == 1 else None


def _keys(table: Table, ends: Cells) -> list[str]:
    """The column that best matches the ends; two if they do so equally well."""
    first, scores, settled = next(iter(table.cells)), {}, False
    # A table of ids and their tags repeats its ids, and is no shorter than the list of nodes.
    paired = len(table.cells) == 2 and 2 * found_in(ends, table[first].text) > len(ends)
    for j, name in enumerate(table.cells):
        id_like = names.is_identifier(name) or (name == first and (paired or not table.has_header))
        looked = not settled and min(j, len(table.cells) - j) < 200
        if id_like or (looked and len((head := table[name].head(300)).sizes) > 0.9 * len(head)):
            score = found_in(ends, table[name].text)
            if score >= (1 if id_like else min(len(table), len(ends)) / 2):
                scores[name] = score
            # Matching is slow, and no column of measurements can outrank an id that has every end.
            settled |= id_like and name != names.INDEX and score >= min(len(table), len(ends))
    best = max(scores.values(), default=0)

    def rank(name: str) -> tuple[bool, int, bool, bool]:
        id_like = names.is_identifier(name) or name == first
        return id_like, scores[name], name != names.INDEX, names.plain(name) in names.ID

    close = sorted((name for name in scores if scores[name] >= 0.9 * best), key=rank, reverse=True)
    if len(close) > 1 and not table[close[0]].text.equals(table[close[1]].text):
        # Row numbers match integer ids by chance, so they never beat a real column in silence.
        by_chance = close[0] == names.INDEX and scores[close[1]] >= scores[close[0]]
        if by_chance or not rank(close[0])[0] or rank(close[0]) == rank(close[1]):
            return close[:2]
    return close[:1]


def _graph_id_advice(edges: Edges, nodes: Table) -> str:
    """For ids that do not fit the node table: they may be local to each of many graphs."""
    hints = [n for n in (*edges.unused, *nodes.cells) if names.plain(n) in names.GRAPH_HINTS]
    shared = [n for n in edges.unused if edges.table.has_header and n in nodes.cells]
    column = next(iter(hints + shared), None)
    return f" If {column!r} tells many graphs apart, name it with --graph-id." if column else ""


def is_wide(table: Table) -> bool:
    """Whether features have named columns, other than those of triples."""
    return table.has_header and not all(_triple_names(table))


def _triple_names(table: Table) -> list[str]:
    return [next((n for n in table.cells if names.plain(n) in known), "") for known in _TRIPLE]


def _features(
    given: Table | FeatureMatrix,
    ends: Cells,
    order: Listing | None,
    options: ReadOptions,
    notes: Notes,
) -> Listing:
    """A matrix without ids follows the rows of ``order``."""
    key = None
    if isinstance(given, Table) and (long := _long_columns(given, ends, order)):
        given = from_triples(given, long)
    if isinstance(given, FeatureMatrix):
        ids = given.ids
    else:
        columns = list(given.cells)
        if given.has_header:
            key = options.id if options.id in columns else guess_key(given, ends)
            key = key or next((name for name in columns if names.plain(name) in names.ID), None)
        else:
            first = given[columns[0]]
            matched = found_in(ends, first.text) >= 0.9 * len(given)
            is_key = (matched and len(first.sizes) == len(given)) or first.numbers.stray.all()
            key = first.name if is_key else None
            reading = "ids" if key else "a feature, since it is not the ids"
            notes.itemise(f"{given.name}: first column read as {reading}", columns[:1])
            titles = [f"feature_{j}" for j in range(len(columns))]
            given = given.titled([key, *titles[:-1]] if key else titles)
        if key and key == options.id:
            notes.use("id")
        ids = whole(given[key].text) if key else None
    ids = _following(given, ends, order) if ids is None else ids
    if not found_in(ids, ends):
        raise InputError(
            f"{given.name} has none of the ids that the edges use: it has {quoted(ids[0])} where "
            f"they have {quoted(ends[0])}. Spell the ids alike in both files."
        )
    return Listing(given, ids, key)


def _following(given: Table | FeatureMatrix, ends: Cells, order: Listing | None) -> Cells:
    rows = len(given)
    if order is not None:
        if rows != len(order.rows):
            raise InputError(
                f"{given.name} has {rows:,} rows, but {order.name} has {len(order.rows):,} nodes. "
                "Give one row a node, in the same order, or add a column of ids."
            )
        return order.distinct
    numbers = as_integers(ends)
    if numbers is not None and 0 <= (first := numbers.max() + 1 - rows) <= min(numbers.min(), 1):
        return of_integers(np.arange(rows) + first)
    fault = f"name {quoted(ends[0])}" if numbers is None else f"end at {numbers.max()}"
    raise InputError(
        f"{given.name} has {rows:,} rows and no ids, so the nodes must be 0 to {rows - 1} or 1 to "
        f"{rows}, but the edges {fault}. Give one row a node, add a column of ids, or add a node "
        "table in the same order."
    )


def _long_columns(table: Table, ends: Cells, order: Listing | None) -> list[str]:
    """The node, feature and perhaps value columns, if a row is one cell and not one node."""
    if all(by_name := _triple_names(table)):
        return by_name
    columns = table.own_columns
    if len(columns) not in (2, 3):
        return []
    nodes = table[columns[0]]
    one_row_each = len(table) == len(ends if order is None else order.rows)
    covers = found_in(ends, nodes.text) >= max(len(nodes.sizes), len(ends)) / 2
    return columns if covers and len(nodes.sizes) < 0.9 * len(table) and not one_row_each else []
