"""Text formats of a node or an edge a line: adjacency lists, SIF, KONECT and networkx's lists."""

import ast
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from gcn_core.loading.formats.delimited import read_delimited, sample_of, separator_of
from gcn_core.loading.formats.files import parsing
from gcn_core.loading.ids import TEXT, in_order, whole
from gcn_core.loading.limits import check_limit
from gcn_core.loading.names import is_known, numbered
from gcn_core.loading.notes import Used, itemised, quoted
from gcn_core.loading.options import ReadOptions
from gcn_core.loading.table import ENDS, KEYED, Declared, RawGraph, Table
from gcn_core.system.errors import InputError

Lines = dict[int, list[str]]
_MARKS = r"""[\s,;:\[\]"]"""


def _content(text: str) -> dict[int, str]:
    """The lines by their numbers, without comments and blank ones."""
    numbered_lines = enumerate(map(str.strip, text.split("\n")), 1)
    return {n: line for n, line in numbered_lines if line and not re.match(r"[#%]", line)}


def _cells(text: str, given: str | None) -> Lines:
    """Numbers may be set apart by any mark, as in ``0: [1, 2]``; names by one separator."""
    content = _content(text)
    top = re.findall(r"[^\s,;\"]+", next(iter(content.values()), ""))
    if len(top) == 2 and is_known(top[0]) and not _recur(top, text):  # Such as node,neighbours.
        del content[next(iter(content))]
    sample = sample_of("\n".join(content.values()))
    if re.fullmatch(rf"(\d|{_MARKS})+", sample):
        rows = {n: re.split(_MARKS, line) for n, line in content.items()}
    else:
        marks = (mark for mark in "\t,;" if sample.count(mark) > sample.count("\n") / 3)
        mark = separator_of(sample, given) if given else next(marks, " ")
        # A space is part of a name only if the first column has such names.
        spaced = mark != " " and re.search(rf"(?m)^[^\n{re.escape(mark)}:]*[^\s,;:] \S", sample)
        pattern = re.escape(mark) if spaced or given else r":?[\s,;]+"
        rows = {n: re.split(pattern, line) for n, line in content.items()}
    cells = {n: [found for c in row if (found := c.strip(" []'\""))] for n, row in rows.items()}
    return {n: [row[0].removesuffix(":"), *row[1:]] for n, row in cells.items() if row}


def _recur(top: list[str], text: str) -> bool:
    """Whether a word of the first line comes again, as a column's name would not."""
    body = "\n".join(list(_content(text).values())[1:])
    return any(re.search(rf"(?<![\w.-]){re.escape(word)}(?![\w.-])", body) for word in top)


def is_adjacency_list(text: str, options: ReadOptions) -> bool:
    """Whether the lines are ids, of many different lengths, each led by another node."""
    sample = sample_of(text)
    rows = list(_cells(sample, options.separator).values())
    lengths = Counter(map(len, rows))
    # A first line that counts the nodes is also the id of the last.
    heads = [row[0] for j, row in enumerate(rows) if j or len(row) > 1]
    if len(lengths) < 3 or len(set(heads)) < len(heads):
        return False
    # A table has a header, or a few faulty rows, or blanks that leave its separators equally many.
    faulty = max(lengths.values()) > 0.9 * len(rows) and options.task != "recommend"
    counts = ({line.count(mark) for line in _content(sample).values()} for mark in ",;\t")
    if faulty or any(map(is_known, rows[0][:3])) or any(len(n) == 1 < min(n) for n in counts):
        return False
    if all(cell.isdecimal() for row in rows for cell in row):
        return True
    rows = list(_cells(text, options.separator).values())
    neighbours = set(chain.from_iterable(row[1:] for row in rows))
    return len(neighbours & {row[0] for row in rows}) > len(neighbours) / 2


def _fanned(name: str, rows: Lines, lead: int) -> Table:
    """One edge for each cell after the ``lead`` cells of its line."""
    check_limit(name, sum(len(row[lead:]) for row in rows.values()), "rows")
    rows = {number: row for number, row in rows.items() if len(row) > lead}
    at = np.repeat(np.arange(len(rows)), [len(row) - lead for row in rows.values()])
    leading = [pa.array([row[j] for row in rows.values()], TEXT).take(at) for j in range(lead)]
    last = pa.array([cell for row in rows.values() for cell in row[lead:]], TEXT)
    cells = dict(zip(numbered(lead + 1), [*leading, last], strict=True))
    roles = {"source": "column_1", "target": f"column_{lead + 1}"}
    lines = np.array(list(rows), int)[at]
    return Table(name, cells, lines, "line", declared=Declared(roles))


def _with_heads(edges: Table, rows: Lines) -> RawGraph:
    """A line of one id is a node without edges."""
    if all(len(row) > 1 for row in rows.values()):
        return RawGraph(edges)
    heads = pa.array([row[0] for row in rows.values()], TEXT)
    ids = in_order(whole(heads, edges.cells[edges.declared.roles["target"]]).unique())
    return RawGraph(edges, (Table.of(edges.name, [("id", ids)], "node").declaring(KEYED),))


def read_adjacency_list(name: str, text: str, options: ReadOptions) -> RawGraph:
    rows = _cells(text, options.separator)
    what = "a user and their items" if options.task == "recommend" else "a node and its neighbours"
    edges = _fanned(name, rows, 1).noting(itemised(f"File read as lines of {what}", [name]))
    edges = edges.noting([Used("separator")])
    return RawGraph(edges) if options.task == "recommend" else _with_heads(edges, rows)


def read_sif(name: str, text: str, options: ReadOptions) -> RawGraph:
    """A source, a relation and any targets. With a tab in the file, only tabs separate."""
    mark = "\t" if "\t" in text.strip() else None
    rows = {
        number: [cell.strip() for cell in line.split(mark) if cell.strip()]
        for number, line in _content(text).items()
    }
    if short := [number for number, row in rows.items() if len(row) == 2]:
        raise InputError(
            f"{name}, line {short[0]}: a line of SIF has a source, a relation and targets. "
            "Complete it, or read a list of pairs with --format table."
        )
    top = next(iter(rows.values()), [])
    if len(top) == 3 and is_known(top[0]) and is_known(top[2]) and not _recur(top, text):
        del rows[next(iter(rows))]  # The format has no header, but some writers add one.
    return _with_heads(_fanned(name, rows, 2).with_roles(relation="column_2"), rows)


def read_konect(name: str, text: str, options: ReadOptions) -> RawGraph:
    """``% sym``, ``asym`` or ``bip`` and the kind of weight; then source, target, weight, time."""
    found = re.match(r"\s*%\s*(sym|asym|bip)[ \t]*([\w-]*).*\n(?:%[ \t]*(\d+)\b)?", text)
    if found is None:
        raise InputError(f"{name} does not start with % sym, % asym or % bip. Leave out --format.")
    mode, weights, count = found.groups()
    spaced = None if re.search(r"\d,\d", sample_of(text)) else " "  # Tabs and spaces are mixed.
    fixed = replace(options, edge_header=False, separator=options.separator or spaced)
    table = read_delimited(name, text, "edges", fixed)
    roles = dict(zip(("source", "target", "weight", "time"), table.cells, strict=False))
    if "pos" not in weights:  # A rating, a sign or a placeholder is no strength.
        roles.pop("weight", None)
    if weights == "dynamic":
        table = table.noting([f"{name} adds and removes edges, but every row is read as an edge."])
    if count and int(count) > len(table):
        doubt = f"{name} declares {count} edges but has {len(table)}; is it cut off?"
        table = table.noting([doubt])
    if mode == "bip":
        spaces = dict(zip(table.cells, ("left", "right"), strict=False))
        return RawGraph(table.declaring(roles=roles, spaces=spaces))
    return RawGraph(table.declaring(roles=roles, directed=mode == "asym"))


def weighted(table: Table) -> Table:
    """``write_weighted_edgelist`` puts a bare number after the ends."""
    if table.has_header or list(table.cells) != numbered(3):
        return table
    positive = (table["column_3"].numbers.values > 0).all()
    return table.with_roles(weight="column_3") if positive else table


def read_networkx(name: str, text: str, options: ReadOptions) -> RawGraph:
    """Its two kinds of adjacency list, which start with a time stamp."""
    if "{" not in text:
        return read_adjacency_list(name, text, options)
    rows, heads, head = [], {}, ""
    for number, line in enumerate(text.split("\n"), 1):  # A node and its degree, then its edges.
        if line.strip() and not line.startswith("#") and "{" not in line:
            heads[number] = [head := line.rsplit(None, 1)[0]]
        rows.append(f"{head} {line}" if "{" in line and not line.startswith("#") else "")
    return _with_heads(read_edge_list(name, "\n".join(rows), options).edges, heads)


def read_edge_list(name: str, text: str, options: ReadOptions) -> RawGraph:
    """Two ids, then a dict of attributes or a weight."""
    if "{" not in text:
        return RawGraph(weighted(read_delimited(name, text, "edges", options)))
    content = _content(text)
    parts = [line.partition("{") for line in content.values()]
    mark = next((m for m in "\t,;|" if parts and parts[0][0].rstrip(" ").endswith(m)), None)
    pairs = []
    parsed: dict[str, Mapping[str, Any]] = {"": {}}
    for number, (start, brace, rest) in zip(content, parts, strict=True):
        pairs.append(pair := [cell.strip() for cell in start.split(mark) if cell.strip()])
        if len(pair) != 2:
            raise InputError(
                f"{name}, line {number}: {quoted(start)} is not two ids. If ids have spaces, "
                "write the list with delimiter='\\t'."
            )
        if (data := brace + rest) not in parsed:
            with parsing(f"{name}, line {number}", "a dict of attributes"):
                # NumPy writes its numbers as np.float64(0.5).
                parsed[data] = dict(ast.literal_eval(re.sub(r"np\.\w+\(([^()]*)\)", r"\1", data)))
    keys = {"source": [a for a, _ in pairs], "target": [b for _, b in pairs]}
    table = Table.of_records(name, "line", keys, [parsed[brace + rest] for _, brace, rest in parts])
    return RawGraph(replace(table, lines=np.array(list(content), int), declared=ENDS))
