"""Graphs, tables and features as records of named values: JSON, and networkx's objects."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from gcn_core.loading import names
from gcn_core.loading.cells import as_text
from gcn_core.loading.formats.files import dead_end, parsing
from gcn_core.loading.ids import TEXT, natural_order
from gcn_core.loading.lists import from_lists
from gcn_core.loading.notes import Used, itemised, listed, quoted
from gcn_core.loading.options import ReadOptions
from gcn_core.loading.table import ENDS, KEYED, FeatureMatrix, RawGraph, Table
from gcn_core.system.errors import InputError

Record = dict[str, Any]
Entry = tuple[Record, Record]
"""What identifies a node or an edge, and its attributes."""
_WRAPPERS = ("data", "attributes", "metadata", "properties")
"""Where Cytoscape, graphology, the JSON Graph Format and Neo4j keep the attributes."""
_OF_CYTOSCAPE = {"group", "removed", "selected", "selectable", "locked", "grabbable", "pannable"}
_OF_CYTOSCAPE |= {"classes", "position", "scratch", "style"}
"""What Cytoscape.js writes beside an element's ``data``."""


def of_entries(
    name: str,
    nodes: list[Entry],
    edges: list[Entry],
    directed: Sequence[bool | None],
    key: str | None = None,
) -> RawGraph:
    """``directed`` is what each edge declares. ``key`` is an attribute with the nodes' names."""
    own = _entry_table(name, "node", ("id",), nodes)
    links = _entry_table(name, "edge", ("source", "target"), edges)
    if len(ways := set(directed)) > 1:
        words = ["undirected" if way is False else "directed" for way in directed]
        links = links.with_cells({"direction": pa.array(words, TEXT)})
    links = links.declaring(ENDS, directed=True if True in ways else next(iter(ways), None))
    if "SUID" in own.cells:  # Cytoscape numbers the nodes anew each time that it opens a file.
        key = key or "name"
        own, links = (table.declaring(drawing=frozenset({"selected"})) for table in (own, links))
    roles = {"id": "id", "name": key} if key in own.cells else KEYED.roles
    return RawGraph(links, (own.declaring(roles=roles),) if nodes else ())


def _entry_table(name: str, unit: str, keys: tuple[str, ...], entries: list[Entry]) -> Table:
    ids = {key: [identity.get(key, "") for identity, _ in entries] for key in keys}
    return Table.of_records(name, unit, ids, [attributes for _, attributes in entries])


def of_networkx(graph: Any) -> RawGraph:
    ids = {node: str(node).strip() for node in graph}
    if len(set(ids.values())) < len(ids):
        raise InputError("Ids are text, and two nodes of the graph read the same. Relabel them.")
    nodes = [({"id": ids[node]}, data) for node, data in graph.nodes.items()]
    edges = [({"source": ids[a], "target": ids[b]}, data) for a, b, data in graph.edges(data=True)]
    return of_entries("graph", nodes, edges, [graph.is_directed()] * len(edges))


def _is_json_lines(text: str) -> bool:
    return re.match(r"\s*\{[^\n]*\}\s*\n\s*\{", text) is not None


def read_json_table(name: str, text: str) -> Table:
    """One object a line, as logs are often kept; a list of rows; or an object of rows by id."""
    if not _is_json_lines(text):
        with parsing(name, "JSON"):
            return _table(name, json.loads(text))
    return _lines_table(name, _json_lines(name, text))


def _json_lines(name: str, text: str) -> dict[int, Record]:
    """By their numbers."""
    records = {}
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            with parsing(f"{name}, line {number}", "JSON"):
                records[number] = dict(json.loads(line))
    return records


def _lines_table(name: str, lines: dict[int, Record]) -> Table:
    table = Table.of_records(name, "line", {}, list(lines.values()))
    return replace(table, lines=np.array(list(lines)))


def _from_apoc(name: str, records: list[Record]) -> RawGraph | None:
    """A line for each node and relationship. The columns get the names of APOC's CSV."""
    nodes = [record for record in records if record.get("type") == "node"]
    links = [record for record in records if record.get("type") == "relationship"]
    if not (nodes and links) or len(nodes) + len(links) < len(records):
        return None

    def node(record: Record) -> Entry:
        labels = "".join(f":{label}" for label in record.get("labels", ()))
        return {"id": record["id"]}, {"_labels": labels} | record.get("properties", {})

    def edge(record: Record) -> Entry:
        ends = {"source": record["start"]["id"], "target": record["end"]["id"]}
        return ends, {"_type": record["label"]} | record.get("properties", {})

    with parsing(name, "an export of APOC"):
        return of_entries(name, [*map(node, nodes)], [*map(edge, links)], [None])


def _table(name: str, rows: Any) -> Table:
    if isinstance(rows, dict):
        values = [row if isinstance(row, dict) else {"value": row} for row in rows.values()]
        return Table.of_records(name, "entry", {"id": list(rows)}, list(values))
    if all(isinstance(row, dict) for row in rows):
        return Table.of_records(name, "entry", {}, rows)
    return Table.of_frame(name, pd.DataFrame(rows))


def read_json(name: str, text: str, options: ReadOptions) -> RawGraph:
    """A node-link graph, an object of each node's neighbours, or a table of edges."""
    if _is_json_lines(text):
        lines = _json_lines(name, text)
        return _from_apoc(name, list(lines.values())) or RawGraph(_lines_table(name, lines))
    with parsing(name, "a graph in JSON"):
        found = json.loads(text)
        elements = found if isinstance(found, list) else found.get("elements")
        if isinstance(elements, list) and all(_is_element(item) for item in elements):
            links = [item for item in elements if "source" in item["data"]]
            nodes = [item for item in elements if "source" not in item["data"]]
            found = {"nodes": nodes, "edges": links} if links else found
        if isinstance(found, list):
            return RawGraph(_table(name, found))
        directed = found.get("directed")
        if isinstance(graphs := found.get("graphs"), list) and len(graphs) == 1:
            found = graphs[0]
        for wrapper in ("graph", "elements"):
            if "nodes" not in found and isinstance(found.get(wrapper), dict):
                found = found[wrapper]
        if found.get("hyperedges") or "incidences" in found:
            raise dead_end(name, "hypergraph")
        if found.keys() & {"links", "edges", "adjacency"}:
            return _node_link(name, found, found.get("directed", directed))
        if found and all(_are_ids(row) for row in found.values()):
            edges: list[Entry] = [({"source": a, "target": b}, {}) for a in found for b in found[a]]
            raw = of_entries(name, [({"id": node}, {}) for node in found], edges, [None])
            return raw.noting(itemised("File read as each node's neighbours", [name]))
    raise InputError(
        f"{name} is JSON data with {listed(found, 5)}, but no graph. A graph in JSON has a list "
        "of 'links' or 'edges', each with a 'source' and a 'target'."
    )


def _is_element(item: Any) -> bool:
    return isinstance(item, dict) and isinstance(item.get("data"), dict)


def _are_ids(row: Any) -> bool:
    return isinstance(row, list) and all(isinstance(cell, str | int) for cell in row)


def _flat(item: Any, keys: tuple[str, ...]) -> Record:
    if not isinstance(item, dict):
        return dict(zip(keys, item if len(keys) > 1 else [item], strict=False))
    inner = [item[key] for key in _WRAPPERS if isinstance(item.get(key), dict)]
    outer = {k: v for k, v in item.items() if not (k in _WRAPPERS and isinstance(v, dict))}
    if _is_element(item) and "id" not in item:
        outer = {key: value for key, value in outer.items() if key not in _OF_CYTOSCAPE}
    return {key: value for part in (*inner, outer) for key, value in part.items()}


def _node_link(name: str, found: Record, directed: bool | None) -> RawGraph:
    given = found.get("nodes") or []
    if isinstance(given, dict):
        given = [{"id": key} | _flat(node, ("label",)) for key, node in given.items()]
    nodes = [_flat(node, ("id",)) for node in given]
    links = found.get("links") or found.get("edges") or []
    if "adjacency" in found:  # networkx lists an undirected edge from both sides.
        pairs = zip(nodes, found["adjacency"], strict=True)
        links = [{"source": a["id"], "target": b.pop("id")} | b for a, row in pairs for b in row]
    edges = []
    for link in (_flat(link, ("source", "target", "weight")) for link in links):
        ends = {}
        for end, words in (("source", names.SOURCE), ("target", names.TARGET)):
            key = end if end in link else next((k for k in link if names.end_word(k) in words), "")
            node = link.pop(key, "")  # Once D3 has drawn a graph, each end is the node itself.
            node = node.get("id", node.get("index")) if isinstance(node, dict) else node
            ends[end] = as_text(node)
        edges.append((ends, link))
    # The ends are the nodes' ids or names if they can be, and else, as in D3, their positions.
    used = {node for ends, _ in edges for node in ends.values()}
    keys: list[str] = [key for key in ("id", "key", "name", "label") if nodes and key in nodes[0]]
    ids = {key: [as_text(node.get(key)) for node in nodes] for key in keys}
    ids[""] = list(map(str, range(len(nodes))))
    key = max(ids, key=lambda key: len(used.intersection(ids[key])))
    entries = [({"id": own}, node) for own, node in zip(ids[key], nodes, strict=True)]
    for _, node in entries:
        node.pop(key, None)
    ways = [link.pop("directed", directed) for _, link in edges]
    better = None if key or not keys else keys[0].replace("id", "id_2")
    raw = of_entries(name, entries, edges, [w if w is None else bool(w) for w in ways], better)
    known = ("nodes", "links", "edges", "adjacency", "directed", "multigraph")
    unused = [key for key, value in found.items() if value and key not in known]
    return raw.noting(itemised(f"Keys of {name} left unused", unused))


def read_json_features(name: str, text: str) -> Table | FeatureMatrix:
    def without_repeats(pairs: list[tuple[str, Any]]) -> Record:
        parsed = dict(pairs)
        if twice := [key for key, value in pairs if parsed[key] is not value]:
            raise InputError(f"{name} has the key {quoted(twice[0])} twice. Keep one.")
        return parsed

    with parsing(name, "JSON"):
        found = json.loads(text, object_pairs_hook=without_repeats)
        if isinstance(found, list):
            return _table(name, found).noting([Used("encoding")])
    features = mapped_features(name, found)
    return replace(features, notes=(Used("encoding"),))


def mapped_features(name: str, mapping: dict[Any, Any]) -> Table | FeatureMatrix:
    """Each id maps to a list of numbers, or to named values."""
    if not isinstance(mapping, dict) or not mapping:
        raise InputError(f"{name} has no features. Give each id a list of numbers.")
    ids, rows = pa.array([str(key).strip() for key in mapping], TEXT), list(mapping.values())
    if all(isinstance(row, dict) for row in rows):
        return Table.of_records(name, "entry", {"id": ids}, rows).declaring(KEYED)
    order = natural_order(ids)  # The keys of a mapping come in no meaningful order.
    rows = [() if rows[j] is None else rows[j] for j in order]
    try:
        values = np.fromiter(chain.from_iterable(rows), float)
        valid = not np.isinf(values).any() and not any(isinstance(r, str | dict) for r in rows)
    except (TypeError, ValueError, OverflowError):
        valid = False
    block = from_lists(values, np.array(list(map(len, rows))), "feature", name) if valid else None
    if block is None or len(ids.unique()) < len(ids):
        raise InputError(
            f"{name} must map each id, once, to a list of numbers: equally many values, or the "
            'indices of its active features, as in {"a": [0, 7], "b": [2]}.'
        )
    return FeatureMatrix(name, block, ids.take(order))
