"""The task that the input is read for, and the inputs and options that do not suit it."""

import numpy as np

from gcn_core.loading import names
from gcn_core.loading.ids import positions
from gcn_core.loading.infer.graphs import graph_column, names_graphs
from gcn_core.loading.notes import Notes
from gcn_core.loading.options import ReadOptions, flag
from gcn_core.loading.table import RawGraph, Table
from gcn_core.system.errors import InputError

_TITLES = {
    "node": "Node classification",
    "link": "Link prediction",
    "triple": "Fact prediction",
    "recommend": "Recommendation",
    "graph": "Graph classification",
}
_ONE_ID_SPACE = ("features", "label", "bins", "as_classes", "label_kind", "directed", "graph_id")
_SUITS = {
    **dict.fromkeys(_ONE_ID_SPACE, ("node", "link", "triple", "graph")),
    "split_by": ("node", "graph"),
    "test_edges": ("link", "triple", "recommend"),
    "items": ("recommend",),
    "item_id": ("recommend",),
}


def choose_task(raw: RawGraph, options: ReadOptions, notes: Notes) -> str:
    given = {part for part in ("features", "items", "test_edges") if getattr(raw, part)}
    given |= {option for option, value in options.given().items() if value}
    against = sorted(given & set(_ONE_ID_SPACE))
    if "split_column" in given and not names.among(options.split_column, raw.edges.cells):
        against.append("split_column")
    task, reason = (options.task, "") if options.task else _guess(raw, given, options)
    if task == "recommend" and reason and against:
        task, reason = ("link", "there are test edges") if "test_edges" in given else ("node", "")
    notes.use("task")
    if reason:
        notes.itemise(f"Read for {_TITLES[task].lower()}, unless --task says otherwise", [reason])
    for name in sorted(given & _SUITS.keys()):
        if task not in _SUITS[name]:
            raise InputError(
                f"{_TITLES[task]} has no use for {flag(name)}. Leave it out, or set --task to "
                f"{' or '.join(_SUITS[name])}."
            )
    edges, one_kind = raw.edges, len(raw.own) == 1
    if one_kind and task != "graph" and "graph_id" in raw.own[0].declared.roles:
        raise InputError(
            f"{raw.own[0].name} is a collection of graphs, but {_TITLES[task].lower()} needs "
            "one graph. Give an edge table, or set --task to graph."
        )
    if one_kind and task == "recommend":
        raise InputError(
            f"{edges.name} is a graph with one kind of node. Recommendation needs a table with a "
            "column of users and a column of items; give one as --edges, or set --task to link."
        )
    return task


def _guess(raw: RawGraph, given: set[str], options: ReadOptions) -> tuple[str, str]:
    edges, nodes = raw.edges, raw.node_table
    if "graph_id" in given:
        return "graph", ""
    if "items" in given:
        return "recommend", ""
    if raw.own and "graph_id" in raw.own[0].declared.roles:
        return "graph", ""
    if any(table and names_graphs(table, options) for table in (*(raw.own or [edges]), nodes)):
        return "graph", "a column holds graph ids"
    if nodes and "features" in given and graph_column(nodes, None, names.GRAPH):
        return "graph", "a table has one row a graph"
    two_kinds = len(set(edges.declared.spaces.values())) == 2
    # A database's edges are a graph of things like any other, even if it has only two kinds.
    if two_kinds and not any(map(names.NEO4J.search, edges.cells)) and not _has_label(nodes):
        return "recommend", "the file has two kinds of node"
    if not raw.own and _is_log(edges, nodes, options):
        return "recommend", "the columns name users and items"
    return ("link", "there are test edges") if "test_edges" in given else ("node", "")


def _has_label(nodes: Table | None) -> bool:
    return nodes is not None and any(names.plain(name) in names.LABEL for name in nodes.cells)


def _is_log(table: Table, nodes: Table | None, options: ReadOptions) -> bool:
    """Whether the ends are named like users and items, with no sign that they share their ids."""
    ends = [
        names.of_side(table.cells if chosen is None else [chosen], side)
        for side, chosen in enumerate((options.source, options.target))
    ]
    if not all(ends) or (options.source is None and names.names_source_and_target(table.cells)):
        return False
    if not all(end[0] in table.cells for end in ends):
        return True
    users, items = (table[end[0]] for end in ends)
    ids = users.text.unique(), items.text.unique()
    if np.mean(positions(ids[1], ids[0]) >= 0) > 0.2:  # Two counts from 1 overlap by chance.
        return users.numbers.count > len(table) / 2
    if nodes is None or not _has_label(nodes):
        return True
    keys = (nodes[name].text for name in nodes.cells if names.plain(name) in names.ID)
    return not any(all(np.mean(positions(side, key) >= 0) > 0.5 for side in ids) for key in keys)
