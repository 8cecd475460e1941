"""The column to predict, and whether it holds classes, a number or tags."""

import re
from collections.abc import Iterator

import numpy as np
import pyarrow.compute as pc

from gcn_core.loading import names
from gcn_core.loading.blueprint import Label, NodeField
from gcn_core.loading.infer.roles import BY_NAME, DECLARED, settle
from gcn_core.loading.lists import TAG_MARKS, tags_of
from gcn_core.loading.notes import CHOSEN, Notes, listed, quoted
from gcn_core.loading.options import ReadOptions, several
from gcn_core.loading.table import Column
from gcn_core.system.errors import InputError
from gcn_core.values.load_report import Role

WIDE = 60
"""In a table of more columns, such as a bag of words, 0/1 columns are not offered as the label."""
_ALONE = "it is the only column beside the ids"


def choose_label(
    fields: dict[str, NodeField],
    columns: dict[str, Column],
    where: str,
    options: ReadOptions,
    notes: Notes,
) -> Label | None:
    """``columns`` has a row for each thing that would be classified: a node, or a graph."""
    if flags := _flags(columns, where, options):
        notes.append(Role("label", options.label, CHOSEN, tuple(columns)))
        notes.use("label_kind")
        return Label(fields[flags[0]], kind="tags", flags=tuple(fields[name] for name in flags))
    free = {n: c for n, c in columns.items() if not fields[n].drawn}
    guess = _guess(free, options.label_kind) if options.label is None else (None, "")
    name = settle("label", options.label, guess, list(columns), where, notes)
    if name is None:
        if options.label is None:
            _offer_candidates(free, notes)
        return None
    notes.use("bins", "as_classes", "label_kind", "missing")
    column = columns[name].blanked(options.blanks)
    told = "classes" if options.bins or options.as_classes else options.label_kind
    if (kind := told or _kind(column)) != "classes":
        other = "" if told else "; --label-kind can say otherwise"
        what = "a number" if kind == "number" else kind
        notes.itemise(f"Label read as {what}{other}", [name])
        if kind == "number" and not told and _may_be_codes(column):
            notes.warn(
                f"The label {name!r} is learnt as a number. If its {len(column.sizes)} values are "
                "codes, set --label-kind to classes."
            )
        return Label(fields[name], missing=options.blanks, kind=kind)
    if not told and (joined := _joined_classes(column)):
        notes.warn(
            f"In the label {name!r}, {quoted(joined)} is read as one class. If it is a list of "
            "several, set --label-kind to tags."
        )
    counts = column.numbers.clean and len(column.sizes) > 5
    if not told and (counts or column.head().series().str.contains("[;,]").any()):
        other = "a number, such as a count" if counts else "lists of tags"
        notes.itemise(f"Label read as classes; set --label-kind if it is {other}", [name])
    doubt = "" if options.bins else _lone_class(column) or ("" if told else _doubt(column))
    refusal = doubt and f"The label {name!r} in {column.table.name} {doubt}"
    return Label(fields[name], options.bins, options.blanks, refusal)


def _may_be_codes(column: Column) -> bool:
    few = len(column.sizes) <= 200 and not column.is_names
    return few and column.numbers.are_whole and names.plain(column.name) in names.LABEL


def _joined_classes(column: Column) -> str:
    """A value such as ``kinase; membrane``, whose parts occur in other values too."""
    values = column.distinct[:1000]
    if column.numbers.clean or not pc.any(pc.match_substring_regex(values, TAG_MARKS)).as_py():
        return ""
    recur = tags_of(values, surely=True).duplicated(keep=False).groupby(level=0)
    joined = recur.all() & (recur.size() > 1)
    return str(values[joined.idxmax()]) if joined.any() else ""


def _flags(columns: dict[str, Column], where: str, options: ReadOptions) -> list[str]:
    """The columns of a label such as ``a,b,c`` or ``go_*``, each of which is one tag."""
    label = options.label or ""
    if label in columns or names.among(label, columns) or not {*label} & {*",*"}:
        return []
    if options.bins or options.as_classes or options.label_kind not in (None, "tags"):
        raise InputError("Only tags can come from several columns. Name one with --label.")
    found = []
    for word in several(label):
        pattern = ".*".join(map(re.escape, word.split("*")))
        matches = [name for name in columns if re.fullmatch(pattern, name)]
        found += matches or [names.find(word, columns, "label", where)]
    return list(dict.fromkeys(found))


def _kind(column: Column) -> str:
    if column.table.declared.label_kind:
        return column.table.declared.label_kind
    named = (names.LABEL_HINTS - {"label"}) & set(names.words(column.name)[-1:])
    coded = named or column.name in column.table.declared.categories
    if coded and column.numbers.are_whole and not column.is_names:
        return "classes"
    if _is_continuous(column):
        return "number"
    return "tags" if _holds_tags(column) else "classes"


def _holds_tags(column: Column) -> bool:
    """Lists of words that recur. In ``animal|cat`` and ``animal|dog`` too."""
    if column.table.declared.roles.get("tags") == column.name:
        return True
    tags = tags_of(column.text)
    return tags.index.has_duplicates and 1 < tags.nunique() <= len(tags) / 2


def _guess(columns: dict[str, Column], kind: str | None) -> tuple[str | None, str]:
    for found, reason in _suspects(columns, kind):
        if len(found) == 1:
            return found[0], reason
        if found:
            break
    return None, "no column is clearly the label"


def _suspects(columns: dict[str, Column], kind: str | None) -> Iterator[tuple[list[str], str]]:
    """Columns that may be the label, on ever weaker evidence."""
    for role in ("label", "tags"):
        yield [n for n, c in columns.items() if c.table.declared.roles.get(role) == n], DECLARED
    plainly = [n for n in columns if names.plain(n) in names.LABEL and len(columns[n].sizes) > 1]
    plainly = [name for name in plainly if not _is_coordinate(name, columns)]
    # Gephi and GML call a node's caption its label.
    grouping = [
        name for name in plainly if not columns[name].is_names or _holds_tags(columns[name])
    ]
    yield [name for name in grouping if names.plain(name) == "label"], BY_NAME
    yield grouping, BY_NAME
    numeric = [
        name for name in plainly if columns[name].numbers.clean or _is_continuous(columns[name])
    ]
    yield [name for name in numeric if names.plain(name) != "label"], BY_NAME
    marked = (name for name in columns if names.plain(name) == "label")
    yield [name for name in marked if _lone_class(columns[name])], BY_NAME
    hinted = (name for name in columns if names.LABEL_HINTS & set(names.words(name)[-1:]))
    yield [name for name in hinted if _groups_nodes(columns[name])], BY_NAME
    yield [name for name in numeric if not _is_caption(columns[name])], BY_NAME
    others = [column for name, column in columns.items() if name not in (names.INDEX, names.MODE)]
    # Names may recur, and parents do, without being classes.
    alone = len(others) == 1 and names.plain(others[0].name) not in {"name", *names.ABOVE}
    if alone and _groups_nodes(others[0]):
        yield [others[0].name], _ALONE
    if others and not others[0].table.has_header:
        words = [column for column in others if not column.numbers.count]
        if len(words) == 1 and _groups_nodes(words[0]):
            yield [words[0].name], "it is the only column of words"
    if kind:  # The user says that there is a label.
        yield [name for name in columns if name != names.INDEX], _ALONE


def _is_caption(column: Column) -> bool:
    """Whole numbers of which none recurs name the nodes."""
    return column.numbers.are_whole and column.is_names and column.sizes.max() == 1


def _is_coordinate(name: str, columns: dict[str, Column]) -> bool:
    """A ``y`` beside an ``x``, unless it looks like a class and unlike that ``x``."""
    xs = [column for other, column in columns.items() if names.plain(other) == "x"]
    if names.plain(name) != "y" or not xs:
        return False
    y = columns[name]
    on_a_grid = len(y.sizes) > 2 and y.numbers.are_whole and xs[0].numbers.are_whole
    return on_a_grid or not _groups_nodes(y)


def _groups_nodes(column: Column) -> bool:
    if (column.sizes > 1).sum() < 2 or column.is_names:
        return not column.numbers.count and _holds_tags(column)
    return not _is_continuous(column)


def _is_continuous(column: Column) -> bool:
    if column.numbers.count <= 20 * column.numbers.stray.sum():  # A slip is then pointed out.
        return False
    values = column.numbers.values
    distinct = np.unique(values[~np.isnan(values)])
    if len(distinct) > 2 and column.numbers.has_fractions:
        return True
    numbered_classes = np.abs(distinct).max() <= 1.2 * len(distinct)
    crowded = len(distinct) > max(10, column.numbers.count / 4)
    return bool(crowded or (len(distinct) > 50 and not numbered_classes))


def _lone_class(column: Column) -> str:
    """Lists of known cases, such as frauds, leave everything else blank."""
    if len(column.sizes) != 1 or not column.blank.any():
        return ""
    return (
        f"has only one class, {quoted(column.text[int(column.blank.argmin())])}, and "
        f"{column.blank.sum():,} blanks, which mean unlabelled. Training needs two classes: "
        "give the nodes that are known not to belong to it a class of their own."
    )


def _doubt(column: Column) -> str:
    if column.is_names and column.is_numbers_with_words:
        word = quoted(column.text[int(column.numbers.stray.argmax())])
        return (
            f"is mostly numbers, but also has cells such as {word}. Write a number there, or name "
            "them with --missing to leave those rows unlabelled."
        )
    if column.is_names and not column.numbers.clean:
        return (
            f"looks like names: it has {len(column.sizes):,} different values. Choose another "
            "column with --label, or confirm that each value is a class with --as-classes."
        )
    return ""


def _offer_candidates(columns: dict[str, Column], notes: Notes) -> None:
    fewest, every = 3 if len(columns) > WIDE else 2, list(columns.values())
    # Nobody puts the label in the middle of hundreds of numbers.
    outer = (c for j, c in enumerate(every) if min(j, len(every) - j) < 100 or not c.numbers.count)
    varied = (c for c in outer if len(c.sizes) >= fewest or not c.numbers.count)
    if candidates := [column.name for column in varied if _groups_nodes(column)]:
        notes.warn(
            "No column is clearly the label, so the graph is unlabelled. The candidates are "
            f"{listed(candidates)}; name one with --label."
        )
