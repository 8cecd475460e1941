"""Tables that Neo4j and Cytoscape export, and APOC's one table for a whole graph."""

from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from gcn_core.loading.formats import pieces
from gcn_core.loading.ids import RowMask
from gcn_core.loading.names import NEO4J, names_source_and_target
from gcn_core.loading.notes import itemised
from gcn_core.loading.table import ENDS, KEYED, RawGraph, Table, kept_apart

_ROLES = {"START_ID": "source", "END_ID": "target", "ID": "id"}


def with_neo4j_header(table: Table) -> Table:
    marked = {name: found for name in table.cells if ":" in name and (found := NEO4J.search(name))}
    if strings := frozenset(name for name in table.cells if name.lower().endswith(":string")):
        table = table.declaring(categories=strings)
    if not marked:
        return table
    ignored = [name for name, found in marked.items() if found[1].upper() == "IGNORE"]
    keys = {name: found for name, found in marked.items() if found[1].upper() in _ROLES}
    table = table.without(*ignored).noting(itemised(f"Columns that {table.name} ignores", ignored))
    return table.declaring(
        roles={_ROLES[found[1].upper()]: name for name, found in keys.items()},
        spaces={name: found[2] for name, found in keys.items() if found[2]},
    )


def with_cytoscape_columns(table: Table) -> Table:
    """Cytoscape's table of edges has their ends only in names such as ``TP53 (pp) MDM2``."""
    if not {"SUID", "name", "selected"} <= table.cells.keys():
        return table
    table = table.declaring(drawing=frozenset({"selected"}))
    ends = pc.extract_regex(table["name"].text, r"^(?P<source>.+?) \([^()]+\) (?P<target>.+)$")
    others = np.asarray(ends.is_null())
    names_ends = "interaction" in table.cells and others.mean() < 0.5
    if not names_ends or names_source_and_target(table.cells):
        return table
    table["name"].refuse(others, "does not name two ends. Write it as in 'TP53 (pp) MDM2'.")
    cells = {end: pc.struct_field(ends, end) for end in ENDS.roles}
    return table.with_cells(cells).with_roles(**ENDS.roles)


def with_kinds_stacked(raw: RawGraph) -> RawGraph:
    """Neo4j takes one file for each kind of node. They are rows of one table."""
    kinds = [table for table in raw.beside if "id" in table.declared.roles]
    if len(kinds) < 2:
        return raw
    edges, *tables = kept_apart([raw.edges, *kinds])
    tables = [t.titled("id" if n == t.declared.roles["id"] else n for n in t.cells) for t in tables]
    nodes = pieces.stacked(" and ".join(table.name for table in tables), tables)
    strings = frozenset(name for table in tables for name in table.declared.categories)
    nodes = nodes.declaring(KEYED, categories=strings)
    rest = [table for table in raw.beside if table not in kinds]
    return replace(raw, edges=edges.declaring(spaces={}), beside=(nodes, *rest))


def from_apoc(table: Table) -> RawGraph | None:
    """APOC lists the nodes, then the relationships, under one header."""
    if not {"_id", "_start", "_end"} <= table.cells.keys():
        return None
    is_node = table["_start"].blank
    if is_node.all() or not is_node.any():
        return None

    def part(rows: RowMask, keys: dict[str, str]) -> Table:
        own = table.take(np.flatnonzero(rows))
        used = [name for name in own.without(*keys).cells if not own[name].blank.all()]
        return own.only(*keys, *used).titled([*keys.values(), *used])

    edges = part(~is_node, {"_start": "source", "_end": "target"}).declaring(ENDS)
    return RawGraph(edges, (replace(part(is_node, {"_id": "id"}), notes=()).declaring(KEYED),))
