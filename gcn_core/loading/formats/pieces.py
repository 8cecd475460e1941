"""One table that came in pieces: part files, several files, or one for each part of the split."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import takewhile
from pathlib import PurePosixPath

import numpy as np
import pyarrow as pa

from gcn_core.loading import names
from gcn_core.loading.ids import TEXT, Cells, found_in, whole
from gcn_core.loading.limits import check_size
from gcn_core.loading.notes import itemised, listed
from gcn_core.loading.table import Table
from gcn_core.system.errors import InputError
from gcn_core.values.graph import PARTS

SPLIT = "split"
_NUMBERED = re.compile(r"(?i)[-_. ]?((?<![a-z])(part|chunk|shard)[-_. ]?\d+[^.]*|(?<=[-_])0\d{2,})")
_SUFFIXES = re.compile(r"(\.[A-Za-z]\w{0,6})+$")


def title_of(file: str) -> str:
    """``shop/orders.csv.gz`` is orders."""
    return _SUFFIXES.sub("", PurePosixPath(file).name) or file


def wholes(files: Iterable[str]) -> dict[str, list[str]]:
    """Part files by the name of the table that they make up. Spark's are named by their folder."""
    found = defaultdict(list)
    for path in map(PurePosixPath, files):
        if (rest := _NUMBERED.sub("", path.name)) != path.name:
            nameless = rest.startswith(".") or not rest
            folder = f"{path.parent}{rest}" if path.parent.name else f"parts{rest}"
            found[folder if nameless else str(path.with_name(rest))].append(str(path))
    return {name: sorted(parts, key=_in_order) for name, parts in found.items() if len(parts) > 1}


def _in_order(file: str) -> list[int]:
    return [int(number[-18:]) for number in re.findall(r"\d+", file)]


def part_of(table: Table) -> int | None:
    """The part of the split that its file is named after."""
    found = [names.PARTS[word] for word in names.words(title_of(table.name)) if word in names.PARTS]
    return found[0] if len(found) == 1 else None


def alike(first: Table, second: Table) -> bool:
    """Whether they have the same columns. Only the first of a file's parts may have a header."""
    if not second.has_header:
        return len(first.cells) == len(second.cells)
    return _columns(first) == _columns(second)


def _columns(table: Table) -> set[str]:
    return {name.casefold() for name in table.cells}


def stacked(
    name: str, tables: Sequence[Table], column: tuple[str, list[str]] | None = None
) -> Table:
    """One under the other, with blanks for a column that one lacks.

    ``column`` is the name of one to add, and its value for each table.
    """
    spelt: dict[str, str] = {}
    if all(_numbers_its_rows(table) for table in tables):
        tables = [table.without(names.INDEX) for table in tables]
    first = tables[0]
    tables = [t if t.has_header or not alike(first, t) else t.titled(first.cells) for t in tables]
    tables = [t.titled(spelt.setdefault(n.casefold(), n) for n in t.cells) for t in tables]
    titles = dict.fromkeys(title for table in tables for title in table.cells)
    check_size(name, sum(map(len, tables)), len(titles))
    cells = {
        title: whole(*(t[title].text if title in t.cells else _all(t, "") for t in tables))
        for title in titles
    }
    if column:
        added = names.distinct_names([*cells, column[0]])[-1]
        cells[added] = whole(*(_all(t, word) for t, word in zip(tables, column[1], strict=True)))
    told = [note for table in tables for note in table.notes]
    return replace(
        first,
        name=name,
        cells=cells,
        lines=np.concatenate([table.lines for table in tables]),
        decimal_comma=any(table.decimal_comma for table in tables),
        notes=(*told, *itemised(f"Stacked as {name}", (table.name for table in tables))),
        files=np.repeat(np.array([table.name for table in tables], object), list(map(len, tables))),
    )


def _numbers_its_rows(table: Table) -> bool:
    return names.INDEX in table.cells and table[names.INDEX].counts_rows


def _all(table: Table, word: str) -> Cells:
    return pa.repeat(pa.scalar(word, TEXT), len(table))


def of_parts(name: str, tables: Sequence[Table]) -> Table:
    """Part files, which must agree."""
    for table in tables:
        if not alike(tables[0], table):
            raise InputError(
                f"{table.name} has the columns {listed(table.cells)}, but {tables[0].name} has "
                f"{listed(tables[0].cells)}. Export the parts alike, or name the files otherwise."
            )
    return stacked(name, tables)


def by_split(tables: Sequence[Table]) -> list[Table]:
    """With ``train``, ``val`` and ``test`` tables, or lists of ids, as one that has a split."""
    named = sorted((t for t in tables if part_of(t) is not None), key=lambda t: part_of(t) or 0)
    groups = [[t for t in named if _belongs(t, train)] for train in named if part_of(train) == 0]
    for group in groups:
        if len({part_of(table) for table in group}) == len(group) > 1 and group[0] in tables:
            whole_table = _with_split(group)
            tables = [whole_table if t is group[0] else t for t in tables if t not in group[1:]]
    return list(tables)


def _belongs(table: Table, train: Table) -> bool:
    """A table to predict for lacks the label."""
    if len(table.cells) == 1 or len(train.cells) == 1 or not table.has_header:
        return len(table.cells) == len(train.cells)
    return _columns(table) <= _columns(train) and _subject(table) == _subject(train)


def _subject(table: Table) -> str:
    return "_".join(word for word in names.words(title_of(table.name)) if word not in names.PARTS)


def _with_split(group: list[Table]) -> Table:
    """Only tables with labels can judge. If one does beside ``train``, it is the test."""
    first = group[0]
    if len(first.cells) == 1:
        group = [t.titled(first.cells if first.has_header else ["id"]) for t in group]
        group = [replace(table, has_header=True, header_doubt="") for table in group]
    judges = [table for table in group[1:] if alike(group[0], table)]
    parts = {first.name: "train"} | {t.name: PARTS[part_of(t) or 0] for t in judges}
    parts |= {judges[-1].name: "test"} if judges else {}
    name = SPLIT if len(first.cells) == 1 else _subject(first) or "rows"
    column = SPLIT, [parts.get(table.name, "") for table in group]
    told = itemised("Split taken from the files", (f"{n} as {part}" for n, part in parts.items()))
    return stacked(name, group, column).noting(told) if judges else stacked(name, group)


def by_columns(
    tables: Sequence[Table], named_alike: bool = False, split: bool = True
) -> list[Table]:
    """With those that have the same columns as one.

    With ``named_alike``, only if their names differ in nothing but numbers and months: two tables
    of an id and a name may list different things. With ``split``, their names may give the split.
    """
    groups: list[list[Table]] = []
    for table in by_split(tables) if split else tables:
        for group in groups:
            if alike(group[0], table) and (not named_alike or _continues(group[0], table)):
                group.append(table)
                break
        else:
            groups.append([table])
    return [stacked(_common_name(group), group) if len(group) > 1 else group[0] for group in groups]


def with_unlabelled(tables: list[Table]) -> list[Table]:
    """Two node tables as one, if they list different ids and one lacks only a single column."""
    if len(tables) != 2:
        return tables
    few, many = sorted(map(_columns, tables), key=len)
    keys = [n for n in tables[0].cells if names.plain(n) in names.ID and n in tables[1].cells]
    if not (keys and few < many and len(few) == len(many) - 1 > 2):
        return tables
    shared = found_in(tables[0][keys[0]].distinct, tables[1][keys[0]].text)
    return tables if shared else [stacked(_common_name(tables), tables)]


def _continues(first: Table, second: Table) -> bool:
    def subject(table: Table) -> list[str]:
        found = names.words(title_of(table.name))
        return [word for word in found if not _is_period(word)]

    own_ids = [n for n in first.cells if names.is_identifier(n) and names.plain(n) not in names.ID]
    return subject(first) == subject(second) or (len(first.cells) > 3 and bool(own_ids))


def _common_name(group: list[Table]) -> str:
    titles = [names.words(title_of(table.name)) for table in group]
    agreeing = takewhile(lambda words: len({*words}) == 1, zip(*titles, strict=False))
    common = "_".join(words[0] for words in agreeing if not _is_period(words[0]))
    return common or group[0].name


def _is_period(word: str) -> bool:
    return word.isdigit() or word in names.PERIODS
