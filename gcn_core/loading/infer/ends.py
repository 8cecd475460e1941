"""Which two columns are the ends of an edge. Names suggest a pair, and the values have to agree."""

import re
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from gcn_core.loading import names
from gcn_core.loading.dates import holds_stamps
from gcn_core.loading.ids import Cells, found_in, whole
from gcn_core.loading.infer.roles import BY_NAME, DECLARED
from gcn_core.loading.notes import CHOSEN, Notes, UnclearRole, listed
from gcn_core.loading.options import ReadOptions
from gcn_core.loading.table import Column, Table
from gcn_core.system.errors import InputError
from gcn_core.values.load_report import Role

TRIPLES = "the rows are triples, with the relation in the middle"
_TIME = r"(\d{4}-\d\d-\d\d|\d\d?[./]\d\d?[./]\d{4})([T ].*)?|\d\d?:\d\d(:\d\d)?"
_SAMPLE = 100_000
Pair = tuple[list[str], str]
"""The source and the target, or no columns if that is unclear; and the reason."""


class PairFit(NamedTuple):
    """Signs that two columns are the ends of an edge, from the strongest to the weakest."""

    listed: bool
    """The node table has the values of both."""
    kin: bool
    """Their names are alike."""
    text: bool
    """They hold words, which match by chance far less often than small numbers do."""
    overlap: float
    varied: bool
    """They have more than a handful of values, unlike each end's country or kind."""

    @property
    def is_telling(self) -> bool:
        """Whether there is more to go by than values that overlap."""
        return self.listed or self.kin or self.text


def edge_ends(
    table: Table, nodes: Table | None, task: str, options: ReadOptions, notes: Notes
) -> tuple[str, str, str]:
    """The source, the target, and the reason for them."""
    columns, log = tuple(table.cells), task == "recommend"
    if len(columns) < 2:
        needs = "an interaction needs a user and an item" if log else "an edge needs two ends"
        raise InputError(
            f"{table.where(0)}: there is only one column, but {needs}. "
            "If the columns have run together, name their separator with --separator."
        )
    wanted = {"source": options.source, "target": options.target}
    given = {o: names.find(n, columns, o, table.name) for o, n in wanted.items() if n is not None}
    free = _without_other_roles(table, options)
    pair, reason = [table.declared.roles.get(end, "") for end in wanted], DECLARED
    if len(given) == 2:
        pair, reason = [], CHOSEN
    elif not all(pair):
        pair, reason = guess_ends(free, task, nodes)
    spare = [name for name in pair if name not in given.values()]
    if len(given) + len(spare) != 2:
        what = "the user and the item" if log else "the two ends of an edge"
        raise UnclearRole(
            f"{table.name}: it is unclear which columns hold {what}. Name them with --source and "
            f"--target, from {listed(columns, 30)}.",
            tuple(Role(end, given.get(end), "unclear", columns) for end in wanted),
        )
    source, target = (given.get(end) or spare.pop(0) for end in wanted)
    if source == target:
        raise InputError("Give --source and --target different columns.")
    for end, column in (("source", source), ("target", target)):
        notes.append(Role(end, column, CHOSEN if end in given else reason, columns))
    if reason == BY_NAME and _period(table) == [source, target]:
        notes.warn(
            f"{table.name}: {source!r} and {target!r} were read as the ends, but next to no row "
            "ends before it starts. If they are times, set --source and --target to two of "
            f"{listed(table.without(source, target).cells)}."
        )
    middle = middle_relation(free, source, target) if reason == TRIPLES else None
    if middle and free[middle].head(100).numbers.count:
        notes.warn(
            f"{table.name}: {middle!r} has few values, so the rows were read as head, relation id "
            "and tail. Confirm that with --relation, or name the ends with --source and --target."
        )
    return source, target, reason


def _without_other_roles(table: Table, options: ReadOptions) -> Table:
    """A split, or a column that the user gave another role, is no end unless it is named as one."""
    taken = (options.relation, options.weight, options.time, options.split_column or "split")
    free = table.without(*(name for role in taken for name in names.among(role, table.cells)))
    enough = len(free.own_columns) > 1
    return free if enough and not names.names_source_and_target(table.cells) else table


def middle_relation(table: Table, source: str, target: str) -> str | None:
    """The column between these ends, in a table of triples without a header."""
    columns = table.own_columns
    if table.has_header or set(columns[:3:2]) != {source, target}:
        return None
    return columns[1] if _unnamed_ends(table)[1] == TRIPLES else None


def guess_ends(table: Table, task: str, nodes: Table | None = None) -> Pair:
    if task != "recommend":
        return _named_ends(table, nodes) if table.has_header else _unnamed_ends(table)
    columns = table.own_columns
    if not table.has_header:
        if len(columns) > 3 and any(_holds_times(table[name]) for name in columns[:2]):
            return [], ""
        undated = [name for name in columns if not _holds_times(table[name])]
        return undated[:2], "it is one of the first two columns of ids"
    users, items = (names.of_side(columns, side) for side in (0, 1))
    if users and items:
        return (users + items if len(users) == len(items) == 1 else []), BY_NAME
    amounts = [name for name in columns if names.plain(name) in names.AMOUNT | names.MOMENT]
    pair, reason = _named_ends(table.without(*amounts), None)
    flipped = set(pair[:1]) & set(items) or set(pair[1:]) & set(users)
    return pair[::-1] if flipped else pair, reason


def _named_ends(table: Table, nodes: Table | None) -> Pair:
    columns = [name for name in table.cells if not _holds_times(table[name])]
    keys = _likely_keys(nodes) if nodes else []
    known = [nodes[key].distinct for key in keys[:5] if nodes]
    if period := _period(table):
        # Columns such as start_type describe whatever start is.
        rest = [n for n in columns if not set(map(names.plain, period)) & set(names.words(n))]
        pair, reason = _ends_among(table, rest, known)
        ours, theirs = (_pair_fit(table, a, b, known) for a, b in (pair or period, period))
        strong = reason == BY_NAME or ours.is_telling or ours.overlap >= 0.2 > theirs.overlap
        if pair and strong and ours.listed >= theirs.listed and ours.varied >= theirs.varied:
            return pair, f"{reason}, and {listed(period)} look like a period"
    return _ends_among(table, columns, known)


def _likely_keys(nodes: Table) -> list[str]:
    named = [name for j, name in enumerate(nodes.cells) if not j or names.is_identifier(name)]
    heads = (nodes[name].head(1000) for name in list(nodes.cells)[:10] if name not in named)
    distinct = (head for head in heads if len(head.sizes) == len(head))
    return named + [head.name for head in distinct if _may_be_ids(head)]


def _period(table: Table) -> list[str]:
    """Start and end, or from and to, also name times; then few rows end before they start."""
    for words in (("start", "end"), ("from", "to")):
        pair = [name for word in words for name in names.among(word, table.cells)]
        if len(pair) == 2 and len(table.cells) > 3:
            first, last = (table[name].head(1000).numbers for name in pair)
            # A sorted list of pairs is in that order too, but seldom starts as high as years do.
            low = np.where(first.values == last.values, np.inf, first.values)
            likely = words[0] == "start" or not (low < 1000).any()
            odd = last.stray | (first.values > last.values)  # Among ends, half the rows would be.
            if likely and first.clean and odd.mean() <= 0.1:
                return pair
    return []


def _ends_among(table: Table, columns: list[str], known: list[Cells]) -> Pair:
    """``known`` has the likely keys of the node table."""
    sides = [_end_named(columns, words) for words in (names.SOURCE, names.TARGET)]
    if sides[0] and sides[1]:
        return [sides[0], sides[1]], BY_NAME
    other_roles = names.WEIGHT | names.RELATION | {names.INDEX, "id", "edgeid", "key"}
    free = [
        name
        for name in columns
        if names.plain(name) not in other_roles and not names.TIME & set(names.words(name)[-1:])
    ]
    for two in (free, [name for name in columns if name != names.INDEX], columns):
        if len(two) == 2:
            flipped = sides[0] == two[1] or sides[1] == two[0]
            return (two[::-1] if flipped else two), "no other column could be an end"
    top = table.only(*free[:30]).between(0, _SAMPLE)
    pairs = combinations([name for name in top.cells if _may_be_ids(top[name])], 2)
    found = {pair: _pair_fit(top, *pair, known) for pair in pairs}
    found = {
        pair: e for pair, e in found.items() if e.overlap >= 0.2 or (e.listed and (e.text or e.kin))
    }
    if not found:
        return [], ""
    best = max(found.values(), key=lambda e: (e.varied, *e))
    alike = [pair for pair, e in found.items() if e._replace(overlap=best.overlap) == best]
    close = [pair for pair in alike if best.kin or found[pair].overlap >= best.overlap / 1.5]
    sizes = [len(top[a].distinct) + len(top[b].distinct) for a, b in close]
    # After the ids, exports repeat the ends as names or codes, or add coarser facts about them.
    apart = len({name for pair in close for name in pair}) == 2 * len(close)
    first = len(close) == 1 or (apart and best.kin and sizes[0] == max(sizes))
    if not first or not (best.is_telling or len(free) <= 5):
        return [], ""
    a, b = close[0]
    flipped = bool(names.TARGET & set(names.words(a)))
    where = "the node table" if best.listed else "the other end"
    return ([b, a] if flipped else [a, b]), f"it shares its values with {where}"


def _may_be_ids(column: Column) -> bool:
    return len(column.distinct) > 0 and not column.head().numbers.has_fractions


def _pair_fit(table: Table, first: str, second: str, known: list[Cells]) -> PairFit:
    a, b = table[first].head(_SAMPLE), table[second].head(_SAMPLE)
    if np.mean(np.asarray(pc.equal(a.text, b.text))) > 0.8:  # The same fact twice, not two ends.
        return PairFit(False, False, False, 0, False)
    ids = whole(a.distinct, b.distinct).unique()
    # A few small numbers are in any table of numbered nodes.
    keys = (key for key in known if len(ids) > min(len(key), len(a)) / 4)
    return PairFit(
        listed=any(found_in(ids, key) > 0.8 * len(ids) for key in keys),
        kin=are_kin(first, second),
        text=len(ids) > 2 and not (a.head().numbers.count or b.head().numbers.count),
        overlap=_overlap(a, b),
        varied=len(ids) > 5,
    )


def are_kin(first: str, second: str) -> bool:
    """As in ``gene1`` and ``gene2``, ``account`` and ``counter_account``, or payer and payee."""
    words = [set(names.words(name)) - {"id", "no", "name"} for name in (first, second)]
    odd = words[0] ^ words[1]
    opposed = odd & names.SOURCE and odd & names.TARGET
    twins = opposed or "".join(sorted(odd)) in ("12", "ab", "uv", "ij")
    stem = len(first) > 4 and first[:-1] == second[:-1]
    return bool((len(odd) == 2 and twins) or (len(odd) == 1 and all(words)) or stem)


def _overlap(a: Column, b: Column) -> float:
    """The share of their distinct values that both columns have."""
    first, second = a.head(_SAMPLE).distinct, b.head(_SAMPLE).distinct
    both = found_in(first, second)
    either = len(first) + len(second) - both
    return both / either if either > 2 else 0.0


def _unnamed_ends(table: Table) -> Pair:
    columns = table.own_columns
    usual = columns[:2], "it is one of the first two columns"
    if len(columns) < 3:
        return usual
    first, middle, last = (table[name].head(_SAMPLE) for name in columns[:3])
    near, far = _overlap(first, middle), _overlap(first, last)
    is_key = len(first.sizes) == len(first) or _holds_times(first) or holds_stamps(first.head())
    if is_key and max(near, far) < 0.05 and _overlap(middle, last) > 0.3 and len(last.sizes) > 10:
        reason = "it shares its values with the other end, and the first column does not"
        return columns[1:3], reason
    if far < 0.2:
        return usual
    if middle.head(100).numbers.count:
        # Relation ids are also node ids by chance, so only their small number tells them apart.
        few = 4 * len(middle.sizes) <= min(len(first.sizes), len(last.sizes))
        typed = few and pc.all(pc.ascii_is_decimal(middle.text)).as_py()
        return (columns[:3:2], TRIPLES) if typed else usual
    if near < 0.2:
        return columns[:3:2], TRIPLES
    if not last.head(100).numbers.count:
        # Three columns of nodes: the third is no type, and may be an end.
        return usual if len(first.sizes) == len(first) and len(columns) > 3 else ([], "")
    return usual


def _holds_times(column: Column) -> bool:
    return column.plain is None and any(re.fullmatch(_TIME, str(c)) for c in column.cells[:1])


def _end_named(columns: list[str], words: frozenset[str]) -> str | None:
    """Of ``source_name`` and ``source_id`` the id; of ``source`` and ``start`` the plainer word."""
    found = [name for name in columns if names.end_word(name) in words]
    ranks = [
        (names.end_word(name) in ("source", "target", "from", "to"), names.is_identifier(name))
        for name in found
    ]
    return found[ranks.index(max(ranks))] if found and ranks.count(max(ranks)) == 1 else None
