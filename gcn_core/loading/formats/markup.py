"""GraphML, GEXF and GML.

networkx reads these too, but it expands XML entities, refuses a repeated edge in GML, and merges
or retypes what should be reported.
"""

import html
import io
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any
from xml.etree.ElementTree import Element

from defusedxml import DefusedXmlException, ElementTree

from gcn_core.loading.formats.files import File, dead_end, parsing
from gcn_core.loading.formats.records import Entry, Record, of_entries
from gcn_core.loading.notes import itemised, quoted
from gcn_core.loading.options import ReadOptions
from gcn_core.loading.table import RawGraph
from gcn_core.system.errors import InputError

_GML_TOKEN = re.compile(r'#.*|("[^"]*"|[\[\]"]|[^\s\[\]"]+)')
_OF_GEXF = ("label", "weight", "kind", "type", "start", "end")
_OF_GEPHI = frozenset({"r", "g", "b", "x", "y", "size"})
"""Gephi's GraphML gives every node these, as if they were attributes."""
_NO_ITEMS = ("_networkx_list_start", "[]")


def read_xml(file: File) -> RawGraph:
    with parsing(file.name, "XML"):
        try:
            root = ElementTree.parse(io.BytesIO(file.data.lstrip())).getroot()
        except DefusedXmlException:
            raise InputError(
                f"{file.name} declares XML entities, which are never expanded. Remove its DOCTYPE."
            ) from None
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    if root.tag.startswith("gephi") or root.find(".//hyperedge") is not None:
        raise dead_end(file.name, "hypergraph" if root.tag == "graphml" else "Gephi")
    if root.tag not in ("graphml", "gexf"):
        raise InputError(
            f"{file.name} is XML of the kind {quoted(root.tag)}. Only GraphML and GEXF are "
            "read; have the program that made it export one of them."
        )
    if len(graphs := root.findall("graph")) != 1:
        raise InputError(f"{file.name} holds {len(graphs)} graphs. Save one to a file.")
    read = _graphml if root.tag == "graphml" else _gexf
    usual = graphs[0].get("edgedefault") or graphs[0].get("defaultedgetype")
    usual = usual or ("undirected" if root.tag == "gexf" else None)
    nodes, edges = list(read(root, "node")), list(read(root, "edge"))
    ways = [own.get("directed") or _way(own) or usual for own, _ in edges]
    directed = [None if way is None else way in ("directed", "true", "1") for way in ways]
    raw = of_entries(file.name, nodes, edges, directed)
    if raw.own and raw.own[0].cells.keys() >= _OF_GEPHI:
        raw = replace(raw, own=(raw.own[0].declaring(drawing=_OF_GEPHI),))
    if root.tag == "gexf" and any("kind" in own for own, _ in edges):
        return replace(raw, edges=raw.edges.with_roles(relation="kind"))
    return raw


def _way(edge: Record) -> str | None:
    """networkx also writes an attribute that is called type into this place."""
    return edge.get("type") if edge.get("type") in ("directed", "undirected", "mutual") else None


def _graphml(root: Element, kind: str) -> Iterator[Entry]:
    keys = [key for key in root.iter("key") if key.get("for", "all") in (kind, "all")]
    titles = {key.get("id"): key.get("attr.name") or key.get("id", "") for key in keys}
    defaults = _defaults(keys, titles)
    for element in root.iter(kind):
        values = {
            titles.get(data.get("key"), data.get("key", "")): "".join(data.itertext())
            for data in element.findall("data")
        }
        yield element.attrib, defaults | values


def _gexf(root: Element, kind: str) -> Iterator[Entry]:
    keys = root.findall(f"graph/attributes[@class='{kind}']/attribute")
    titles = {key.get("id"): key.get("title") or key.get("id", "") for key in keys}
    defaults = _defaults(keys, titles)
    lists = {key.get("id") for key in keys if key.get("type", "").startswith("list")}
    for element in root.iter(kind):
        values: Record = {k: v for k, v in element.items() if k in _OF_GEXF}
        if _way(values):
            del values["type"]
        for value in element.findall("attvalues/attvalue"):
            key = value.get("for") or value.get("id", "")
            text = value.get("value", "")
            if key in lists and "|" not in text and text[:1] not in ("", "["):
                text = f"[{text.replace(';', ',')}]"  # Commas and semicolons part a list too.
            values[titles.get(key, key)] = text
        yield element.attrib, defaults | values


def _defaults(keys: list[Element], titles: dict[str | None, str]) -> Record:
    return {titles[key.get("id")]: text for key in keys if (text := key.findtext("default"))}


def read_gml(name: str, text: str, options: ReadOptions) -> RawGraph:
    top = _gml_pairs(name, text)
    graphs = [value for key, value in top if key == "graph"]
    if len(graphs) != 1 or not isinstance(graphs[0], list):
        raise InputError(f"{name} holds {len(graphs)} GML graphs. Save one to a file.")
    nested: dict[str, None] = {}

    def entries(kind: str, keys: tuple[str, ...]) -> Iterator[Entry]:
        blocks = [block for key, block in graphs[0] if key == kind and isinstance(block, list)]
        records = [defaultdict(list) for _ in blocks]  # type: ignore[var-annotated]
        for block, record in zip(blocks, records, strict=True):
            for key, value in block:
                if isinstance(value, list):
                    nested[key] = None
                else:
                    record[key].append(value)
        # A key that comes twice is a list. networkx marks a list of one, and spells an empty one.
        lists = {key for record in records for key, values in record.items() if len(values) > 1}
        for record in records:
            values = {
                key: [v for v in found if v not in _NO_ITEMS] if key in lists else found[0]
                for key, found in record.items()
            }
            yield {key: values.pop(key) for key in keys if key in values}, values

    nodes, edges = list(entries("node", ("id",))), list(entries("edge", ("source", "target")))
    # networkx names no creator, numbers the nodes afresh, and keeps their ids as the label.
    counted = all(own.get("id") == str(j) for j, (own, _) in enumerate(nodes))
    key = "label" if counted and len(top) == 1 else None
    raw = of_entries(name, nodes, edges, [("directed", "1") in graphs[0]] * len(edges), key)
    return raw.noting(itemised(f"Nested attributes of {name} left unused", nested))


def _gml_pairs(name: str, text: str) -> list[tuple[str, Any]]:
    """GML is a list of keys and values, where a value may be such a list in brackets."""
    stack: list[list[tuple[str, Any]]] = [[]]
    key = None
    for found in _GML_TOKEN.finditer(text):
        if (token := found[1]) is None:
            continue
        if key is None and token == "]" and len(stack) > 1:
            stack.pop()
        elif key is None and token[0].isidentifier():
            key = token
        elif key is not None and token not in ("]", '"'):
            value = [] if token == "[" else html.unescape(token.strip('"'))
            stack[-1].append((key, value))
            if isinstance(value, list):
                stack.append(value)
            key = None
        else:
            line = text.count("\n", 0, found.start()) + 1
            raise InputError(f"{name}, line {line}: {quoted(token)} is out of place. Correct it.")
    if key is not None or len(stack) > 1:
        raise InputError(f"{name} ends inside a bracket. It may be cut off; get a whole copy.")
    return stack[0]
