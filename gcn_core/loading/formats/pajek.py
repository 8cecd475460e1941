"""Pajek's networks (``.net``), projects (``.paj``) and partitions (``.clu``).

networkx's reader drops unlisted vertices and all sections after the first, and knows no lists.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gcn_core.loading.formats.records import Entry, Record, of_entries
from gcn_core.loading.limits import check_limit
from gcn_core.loading.names import MODE
from gcn_core.loading.notes import itemised, quoted
from gcn_core.loading.numbers import is_number
from gcn_core.loading.options import ReadOptions
from gcn_core.loading.table import RawGraph, Table
from gcn_core.system.errors import InputError

_SHAPES = ("ellipse", "box", "diamond", "triangle", "cross", "empty", "house", "man", "woman")
_PLACES = ("x", "y", "z", "shape", "s_size", "x_fact", "y_fact", "phi", "r", "q")
_CAPTIONS = ("lc", "la", "lp", "lr", "lphi", "fos", "font")
_OF_VERTICES = frozenset([*_PLACES, *_CAPTIONS, "ic", "bc", "bw"])
_CURVES = ("h1", "h2", "a1", "a2", "k1", "k2")
_OF_LINES = frozenset([*_CURVES, *_CAPTIONS, "w", "c", "p", "s", "a", "ap"])
_OF_PROJECTS = ("network", "partition", "vector", "cluster", "permutation", "hierarchy")
_DIRECTED = {"arcs": True, "arcslist": True, "edges": False, "edgeslist": False, "matrix": None}
"""The sections that hold edges, and what each declares."""


class Section(NamedTuple):
    line: int
    keyword: str
    words: list[str]
    rows: dict[int, list[str]]


def _sections(text: str) -> Iterator[Section]:
    section = Section(0, "", [], {})
    for number, line in enumerate(text.split("\n"), 1):
        cells = line.split()
        if '"' in line:
            cells = [a or b for a, b in re.findall(r'"((?:\\"|[^"])*)"|(\S+)', line)]
        if line.lstrip().startswith("*"):
            yield section
            section = Section(number, cells[0][1:].lower(), cells[1:], {})
        elif cells and not line.lstrip().startswith(("%", "#")):
            section.rows[number] = cells
    yield section


def _parameters(cells: list[str]) -> Record:
    """Pairs of a name and a value, without the times in brackets that may follow."""
    pairs = zip(cells[::2], cells[1::2], strict=False)
    return {key: value for key, value in pairs if not key.startswith("[")}


def _vertex(cells: list[str]) -> Record:
    """A label, up to three coordinates, a shape, and parameters; each may be left out."""
    record, rest = {"name": cells[0]} if cells else {}, cells[1:]
    for axis in "xyz":
        if rest and is_number(rest[0]):
            record[axis] = rest.pop(0)
    if rest and (rest[0].lower() in _SHAPES or len(rest) % 2):
        record["shape"] = rest.pop(0)
    return record | _parameters(rest)


def _links(section: Section, count: int, first_mode: int) -> Iterator[tuple[int, str, str, Record]]:
    """The line, the ends and the attributes of each edge in a section."""
    named = section.words and section.words[0].startswith(":")
    relation = {"relation": section.words[0][1:]} if named else {}
    if section.keyword == "matrix":
        cells = [(line, cell) for line, row in section.rows.items() for cell in row]
        width = count - first_mode
        for at, (line, cell) in enumerate(cells):
            if not is_number(cell) or float(cell.replace(",", ".")):
                i, j = divmod(at, width)
                yield line, str(i + 1), str(first_mode + j + 1), {"weight": cell} | relation
        return
    for line, row in section.rows.items():
        own = {"relation": row.pop(0)[:-1]} if row[0].endswith(":") else relation
        if section.keyword.endswith("list"):
            yield from ((line, row[0], other.lstrip("-"), own) for other in row[1:])
        else:
            weighted = len(row) > 2 and is_number(row[2])
            weight = {"weight": row[2] if weighted else "1"}
            a, b = [*row, "", ""][:2]
            yield line, a, b, weight | _parameters(row[3:] if weighted else row[2:]) | own


def _vertices(name: str, section: Section) -> tuple[dict[str, Record], int]:
    """By their numbers, with those that are not listed; and how many are of a first mode."""
    sizes = [int(word) for word in section.words[:2] if word.isdecimal()]
    count, first_mode = [*sizes, 0, 0][:2]
    check_limit(name, count, "nodes")
    given = {row[0].lstrip("0") or "0": _vertex(row[1:]) for row in section.rows.values()}
    numbers = map(str, range(1, count + 1)) if len(given) < count else ()
    return {n: {"name": n} | given.get(n, {}) for n in (*numbers, *given)}, first_mode


def _edges(
    name: str, section: Section, vertices: dict[str, Record], first_mode: int
) -> Iterator[tuple[int, Entry]]:
    """Each with its line. An end is a vertex's number, or else its name."""
    numbers = {record["name"]: n for n, record in vertices.items()} | {n: n for n in vertices}
    for line, a, b, attributes in _links(section, len(vertices), first_mode):
        if strangers := [end for end in (a, b) if end not in numbers]:
            raise InputError(
                f"{name}, line {line}: {quoted(strangers[0])} is none of the {len(vertices):,} "
                "vertices, which count from 1. Correct the line or the number of vertices."
            )
        yield line, ({"source": numbers[a], "target": numbers[b]}, attributes)


def read_pajek(name: str, text: str, options: ReadOptions) -> RawGraph:
    """Of a project, the first network, with the partitions and vectors that follow it."""
    vertices: dict[str, Record] = {}
    edges: list[Entry] = []
    titles: dict[str, str] = {}
    lines, directed, unused, partitions = [], [], [], {MODE}
    first_mode, column, later = 0, "", False
    for section in _sections(text):
        keyword = section.keyword
        if keyword in _OF_PROJECTS:
            later |= keyword == "network" and bool(vertices)
            title = " ".join(section.words) or keyword
            column = title if keyword in ("partition", "vector") else ""
            if keyword == "partition":
                partitions.add(column)
            if later or not (column or keyword == "network"):
                unused.append(" ".join([keyword, *section.words]))
        elif later:
            continue
        elif keyword == "vertices" and not vertices:
            vertices, first_mode = _vertices(name, section)
        elif keyword == "vertices" and column and len(section.rows) == len(vertices):
            for record, row in zip(vertices.values(), section.rows.values(), strict=True):
                record[column] = row[0]
        elif keyword in _DIRECTED and vertices:
            if len(section.words) > 1 and section.words[-1]:  # As in: *Arcs :1 "likes"
                titles[section.words[0][1:]] = " ".join(section.words[1:])
            for line, edge in _edges(name, section, vertices, first_mode):
                edges.append(edge)
                lines.append(line)
                directed.append(_DIRECTED[keyword])
        elif keyword:
            unused.append(f"{keyword} on line {section.line}")
    if titles:
        for _, attributes in edges:
            number = attributes.get("relation", "")
            attributes["relation"] = titles.get(number, number)
    if first_mode:
        for place, record in enumerate(vertices.values()):
            record[MODE] = "first" if place < first_mode else "second"
    nodes = [({"id": number}, record) for number, record in vertices.items()]
    raw = of_entries(name, nodes, edges, directed, "name")
    links = replace(raw.edges, lines=np.array(lines, int), unit="line")
    links = links.noting(itemised(f"Sections of {name} left unused", unused))
    own = (t.declaring(drawing=_OF_VERTICES, categories=frozenset(partitions)) for t in raw.own)
    return RawGraph(links.declaring(drawing=_OF_LINES), tuple(own))


def read_partition(name: str, text: str) -> Table:
    """One class or number a line, in the order of the vertices."""
    rows = next(section.rows for section in _sections(text) if section.keyword == "vertices")
    if any(len(row) != 1 for row in rows.values()):
        raise InputError(f"{name} is a Pajek network, not a table. Give it as --edges or --graph.")
    table = Table.of(name, [("partition", [row[0] for row in rows.values()])], "line")
    return replace(table, lines=np.array(list(rows), int)).declaring(categories={"partition"})
