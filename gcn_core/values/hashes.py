"""The two hashes of a graph. Saved runs hold the fingerprint, so its recipe must never change."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import fields
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from gcn_core.values.attributes import Attributes
from gcn_core.values.edge_table import EdgeTable
from gcn_core.values.outcome import Outcome

if TYPE_CHECKING:
    from gcn_core.values.graph import Graph


def fingerprint(graph: "Graph") -> str:
    digest = hashlib.sha256(
        json.dumps([graph.ids.tolist(), graph.classes, graph.directed]).encode()
    )
    x = sp.csr_array((0, 0)) if graph.x is None else graph.x
    places = (x.indptr, x.indices) if isinstance(x, sp.csr_array) else ()
    for whole in (graph.edges, graph.y, graph.split, x.shape, *places):
        digest.update(np.ascontiguousarray(() if whole is None else whole, "<i8").ravel().data)
        digest.update(b"|")
    for real in (graph.weights, x.data if places else x + 0):  # Adding 0 makes −0.0 into 0.0.
        digest.update(np.ascontiguousarray(() if real is None else real, "<f4").ravel().data)
        digest.update(b"|")
    for name in ("triples", "times", "held_out", "graph_of", "split_ends"):
        if (values := getattr(graph, name)) is not None:
            digest.update(name.encode() + np.asarray(values, "<f8").tobytes())
    names = [graph.users, graph.relations, () if graph.graph_ids is None else list(graph.graph_ids)]
    if any(names):
        digest.update(json.dumps(names).encode())
    if graph.outcome:
        values = np.nan_to_num(graph.outcome.values + 0, nan=np.inf).astype("<f8")
        digest.update(json.dumps(graph.outcome.names).encode() + values.tobytes())
    return digest.hexdigest()[:32]


def key(graph: "Graph") -> str:
    told = ("name", "report", "attributes")  # Of the attributes, ``x`` is what is read.
    values = [getattr(graph, own.name) for own in fields(graph) if own.name not in told]
    digest = hashlib.sha256()
    for part in _as_bytes([graph.x, *values]):
        digest.update(part)
    return digest.hexdigest()[:32]


def _as_bytes(value: Any) -> Iterator[bytes | memoryview]:
    """The same for equal values, whatever the width of their numbers."""
    if isinstance(value, sp.csr_array):
        value = [value.shape, value.indptr, value.indices, value.data]
    elif isinstance(value, Attributes):
        value = [value.names, value.numbers]
    elif isinstance(value, EdgeTable | Outcome):
        value = [getattr(value, own.name) for own in fields(value)]
    if isinstance(value, np.ndarray):
        yield repr(value.shape).encode()
        flat, step = value.reshape(-1), 2**20
        for start in range(0, len(flat), step):
            yield np.add(flat[start : start + step], 0.0, dtype="<f8").data
    elif isinstance(value, list | tuple) and not all(isinstance(part, str) for part in value):
        for part in value:
            yield from _as_bytes(part)
    else:
        yield repr(value.tolist() if isinstance(value, pd.Index) else value).encode()
    yield b"|"
