"""Signs that the edges or the ids are not what was meant, whatever file they came from.

A check changes nothing. It says what it saw, and names the option that would mend it.
"""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gcn_core.loading import names
from gcn_core.loading.blueprint import SIDES, Blueprint, Edges, Listing, ids_of_sides
from gcn_core.loading.dates import holds_dates, holds_times
from gcn_core.loading.ids import TEXT, Cells, as_integers, found_in, positions, whole
from gcn_core.loading.notes import EXAMPLES, Notes, listed, quoted
from gcn_core.loading.numbers import MISSING, PLACEHOLDERS
from gcn_core.values.arrays import Ints

HANDFUL = 5
_STARS = np.arange(1, 11) / 2


def check_edges(blueprint: Blueprint, notes: Notes) -> None:
    edges = blueprint.edges
    ids, ends = edges.encoded
    ends = ends if ends.min() >= 0 else ends[:, ends.min(axis=0) >= 0]
    degrees = np.stack([np.bincount(end, minlength=len(ids)) for end in ends])
    _missing_hubs(ids, degrees.sum(axis=0), blueprint.listings, notes)
    if edges.guessed and not edges.table.has_header:
        _count_line(edges, notes)
        _further_ends(edges, notes)
    if blueprint.task == "recommend" or blueprint.sides:
        return
    name, spare = edges.table.name, edges.unused
    if sign := _sign_of_other_ends(edges, ends, degrees):
        warning = f"{name}: {sign}, so {listed((edges.source, edges.target))} may not be the ends."
        if spare:
            warning += f" Name the ends with --source and --target; there are also {listed(spare)}."
        if len(spare) > 1:
            warning += " If the table is a matrix, use --format matrix."
        notes.warn(warning)
    elif sign := _sign_of_sides(blueprint, ends, degrees):
        notes.warn(
            f"{name} looks like a log of users and items ({sign}), but was read as a plain graph, "
            "in which user 7 and item 7 are one node. If it is a log, use --task recommend; to "
            "label one of its two kinds of node, name them with --kinds."
        )
    for column in (column for column in spare if names.plain(column) in names.GRAPH):
        if blueprint.task != "graph" and len(edges.table[column].sizes) > 1:
            notes.warn(
                f"{name} has the graph id column {column!r}, but equal ids in different graphs "
                "were read as one node. If they are not, name it with --graph-id."
            )


def _sign_of_other_ends(edges: Edges, ends: Ints, degrees: Ints) -> str:
    rows, loops = ends.shape[1], np.mean(ends[0] == ends[1])
    if loops > 0.8 and rows >= HANDFUL:
        return f"{loops:.0%} of the rows join a node to itself"
    if not edges.guessed:
        return ""
    # Without other columns, a star or a long talk among a few people is more likely what it is.
    few = np.count_nonzero(degrees, axis=1).min()
    crowded = rows >= 4 * max(few, 2) if edges.unused else len(edges.ids) <= HANDFUL < rows / 8
    if few <= HANDFUL and crowded:
        return f"all {rows:,} rows meet in {few} ids"
    # Papers have ids such as 0704.0001, but at both ends.
    for head in (end.head() for end in edges.ends if np.mean(degrees.min(axis=0) > 0) < 0.1):
        if holds_dates(head) or (rows > HANDFUL and np.mean(head.numbers.values % 1 > 0) > 0.5):
            return f"{quoted(head.text[0])} looks like a time or an amount"
    return ""


def _sign_of_sides(blueprint: Blueprint, ends: Ints, degrees: Ints) -> str:
    if blueprint.task in ("graph", "triple"):
        return ""
    edges, declared = blueprint.edges, blueprint.edges.table.declared
    named = names.names_user_and_item((edges.source, edges.target))
    if named or declared.spaces or declared.directed is not None or "relation" in declared.roles:
        return ""
    recur = degrees.max(axis=1).min() > 1  # Unlike in a star or in a few loose pairs.
    if not edges.table.has_header:
        heads = [edges.table[name].head() for name in edges.unused[:5] if name != names.INDEX]
        others = [h for h in heads if not holds_times(h)]
        scores = [h for h in others if h.numbers.clean and len(h.sizes) <= 21]
        if scores and len(others) < len(heads):
            return "it has ratings and times"
        stars = (len(h.sizes) > 2 and np.isin(h.numbers.values, _STARS).all() for h in scores)
        if recur and any(stars) and (ends[0] == ends[1]).any():
            return "it has ratings, and rows such as 7, 7"
    if blueprint.listings or not recur:
        return ""
    if not degrees.min(axis=0).any():
        return "its two ends share no id"
    few, many = np.sort(np.count_nonzero(degrees, axis=1))
    if not HANDFUL < few < 0.8 * many or (numbers := as_integers(edges.ids)) is None:
        return ""
    counts = all(numbers[d > 0].max() < np.count_nonzero(d) * 1.05 + 1 for d in degrees)
    # In a list that puts the smaller id first, one end stops early too.
    a, b = numbers[ends]
    unsorted = min(np.mean(a < b), np.mean(a > b)) > 0.01
    return "each end counts from the start, and one stops early" if counts and unsorted else ""


def _count_line(edges: Edges, notes: Notes) -> None:
    table, (ids, ends) = edges.table, edges.encoded
    top = as_integers(whole(*(table[name].head(1).text for name in list(table.cells)[:3])))
    if top is None or len(table) <= HANDFUL or len(table) - 1 not in (*top, *(2 * top)):
        return
    numbers = as_integers(ids.take(np.unique(ends[:, 1:].clip(0))))
    sizes = set() if numbers is None else {len(numbers), numbers.max(), numbers.max() + 1}
    if sizes & {*top} and (len({*top}) > 1 or top[0] >= max(sizes)):
        notes.warn(
            f"{table.where(0)} was read as an edge, but its numbers are those of the nodes and of "
            "the edges below it. If it counts them, skip it with --edge-header."
        )


def _further_ends(edges: Edges, notes: Notes) -> None:
    """Lines that are each led by another id, and hold more ids than two."""
    table, source, target = edges.table, edges.table[edges.source], edges.table[edges.target]
    if not edges.unused or len(source.head(1000).sizes) < min(len(table), 1000):
        return
    ids = edges.ids if len(table) > 100 else target.distinct
    spare = (edges.table[name] for name in edges.unused[:200])
    fewest = max(1, len(target.distinct) / 4)
    more = [c.name for c in spare if found_in(c.distinct, ids) > max(fewest, len(c.distinct) / 2)]
    if more and len(table) >= HANDFUL:
        warning = (
            f"{table.name}: {listed(more)} also hold ids of nodes, but were not read. If each line "
            "is a node and its neighbours, use --format adjlist."
        )
        if source.counts_rows:
            warning += (
                f" If {source.name!r} is no end, as it counts the rows, set --source to "
                f"{target.name} and --target to {more[0]}."
            )
        notes.warn(warning)


def _missing_hubs(ids: Cells, degrees: Ints, listings: tuple[Listing, ...], notes: Notes) -> None:
    """NA may well be a node, but then a node table lists it and it is not the busiest."""
    words = pa.array([*MISSING, "unknown", "undefined", "missing", "-1"], TEXT)
    for at in np.flatnonzero(pc.is_in(pc.utf8_lower(ids), words)):
        word = ids[at].as_py()
        known = any(found_in(ids[at : at + 1], listing.ids) for listing in listings)
        if word.lower() in PLACEHOLDERS or degrees[at] > (3 * degrees.mean() if known else 2):
            notes.warn(
                f"{word!r} is read as a node, with {degrees[at]:,} edges. If it means that there "
                "is none, name it with --missing."
            )


def check_ids(blueprint: Blueprint, ids: Cells, notes: Notes) -> None:
    """Ids are text and are never merged, but some are more likely slips than nodes."""
    edges, kinds = blueprint.edges, {"node": ids}
    if blueprint.task == "recommend":
        kinds = dict(zip(SIDES, ids_of_sides(edges, blueprint.test_edges), strict=True))
    elif blueprint.sides:
        kinds = {"node": edges.ends[blueprint.sides.labelled].distinct}
    for kind, ends in kinds.items():
        listings = [listing for listing in blueprint.listings if listing.about == kind]
        for listing in listings:
            _shifted(ends, listing, notes)
        misses = [warning for listing in listings for warning in _near_misses(ends, listing)]
        if edges.local:  # A prefix would hide them.
            ends = whole(*(edges.table[end.name].distinct for end in edges.ends)).unique()
        elif listings:
            ends = whole(listings[0].ids, ends).unique()
        notes += misses
        if not misses:
            _odd_ids(ends, notes)


def _shifted(ends: Cells, listing: Listing, notes: Notes) -> None:
    if listing.key is None and getattr(listing.content, "ids", None) is None:
        return
    used, listed_ids = as_integers(ends), as_integers(listing.distinct)
    if used is None or listed_ids is None or len(listed_ids) < 3:
        return
    now = np.count_nonzero(np.isin(listed_ids, used))
    for shift in {int(used.min() - listed_ids.min()), int(used.max() - listed_ids.max())} & {-1, 1}:
        then = np.count_nonzero(np.isin(listed_ids + shift, used))
        # A table of only the first nodes fits either way, but then it would hardly skip node 0.
        skips_zero = shift == -1 and used.min() == 0 and listed_ids.max() == len(listed_ids)
        if (now < then or skips_zero) and then == min(len(used), len(listed_ids)):
            notes.warn(
                f"The edges count from {used.min()} to {used.max()} and {listing.name} from "
                f"{listed_ids.min()} to {listed_ids.max()}. If they are off by one, every row is "
                f"on the wrong node; join them with --id-shift {shift}."
            )


def _near_misses(ends: Cells, listing: Listing) -> Iterator[str]:
    absent, ids = ends.filter(positions(ends, listing.ids) < 0), listing.ids
    twins = positions(_folded(absent), _folded(ids)) if len(absent) else np.zeros(0, int)
    if len(near := np.flatnonzero(twins >= 0)):
        pairs = (f"{quoted(absent[i])} against {quoted(ids[twins[i]])}" for i in near[:3])
        yield (
            f"{len(near):,} of the ids in the edges miss {listing.name} only by their spelling: "
            f"{'; '.join(pairs)}. Ids are text, so these are different nodes. If they are "
            "meant to be the same, spell them alike in both files."
        )


def _folded(ids: Cells) -> Cells:
    return pc.replace_substring_regex(pc.utf8_lower(ids), r"[.,]0+$", "")


def _odd_ids(ids: Cells, notes: Notes) -> None:
    digits = pc.ascii_is_decimal(ids)
    words = ids.filter(pc.invert(digits))
    folded = _folded(words)
    odd = pc.not_equal(folded, words)
    spelt, folded = words.filter(odd), folded.filter(odd)
    # Past 2⁵³ a float holds only some whole numbers. Ids that are all of those have been floats.
    long = ids.filter(pc.and_(digits, pc.greater(pc.binary_length(ids), 15)))[:200].to_pylist()
    huge = [cell for cell in long if len(cell) < 100 and int(cell) >= 2**53]
    rounded = huge if all(float(cell) == int(cell) for cell in huge) else []
    rounded = rounded or words.filter(pc.match_substring_regex(words, r"^\d[.,\d]*[eE]\+\d+$"))
    if len(twins := np.flatnonzero(positions(ids, folded) >= 0)[:EXAMPLES]):
        ours = ids.take(twins)
        others = spelt.take(positions(ours, folded))
        pairs = (f"{quoted(a)} and {quoted(b)}" for a, b in zip(ours, others, strict=True))
        notes.warn(
            f"Ids are text, so these are different nodes: {'; '.join(pairs)}. "
            "If they are meant to be the same, spell them alike."
        )
    elif len(rounded):
        notes.warn(
            f"Ids such as {quoted(rounded[0])} look like numbers that a spreadsheet has rounded, "
            "which merges nodes. Go back to their source, and keep the ids as text."
        )
    elif 0 < len(words) <= len(ids) / 4:
        notes.warn(
            f"Most ids are whole numbers, but not {listed(words, EXAMPLES)}. "
            "If these are not nodes, remove their rows, or name them with --missing."
        )
