"""The ``.gcnrun`` format, to and from plain values."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, replace
from typing import IO, Any, NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse as sp

from gcn_core.system.archive import PathLike, json_array, pack, unpacking
from gcn_core.tasks.terms import Answers, Epoch, Split
from gcn_core.training.inputs import Inputs
from gcn_core.values.arrays import compact, dense
from gcn_core.values.attributes import Attributes
from gcn_core.values.edge_table import EdgeColumn, EdgeTable
from gcn_core.values.features import FeatureSpec
from gcn_core.values.graph import Graph, Kind
from gcn_core.values.load_report import LoadReport
from gcn_core.values.outcome import Outcome
from gcn_core.values.schema import Schema

VERSION = 3
"""Every run is written with this one. A setting that an older file lacks takes its default."""
_GRAPH_ARRAYS = (
    *("edges", "weights", "y", "split", "triples"),
    *("times", "held_out", "graph_of", "split_ends", "node_times"),
)
_GRAPH_FACTS = ("directed", "users", "split_by", "repeats", "read_for")
"""The fields of a graph that are plain JSON."""
_OLD_ROLES = ("source", "target", "weight", "relation", "time", "id", "graph_id")
_OLD_OPTIONS = ("directed", "repeats", "negative_weights", "keep_nodes", "text")
"""With ``_OLD_ROLES``, the arguments that stand in for a schema in formats 1 and 2."""


class Fold(NamedTuple):
    split: Split
    epochs: tuple[Epoch, ...]
    epoch: int
    stopped: str
    weights: Mapping[str, Any]


class Contents(NamedTuple):
    header: dict[str, Any]
    graph: Graph
    inputs: Inputs
    folds: Sequence[Fold]
    chosen: Answers | None
    """See ``Predictor.chosen``."""
    refits: Sequence[tuple[Inputs, Fold]] = ()
    """The members of a final model, bag after bag."""


def write(file: IO[bytes], contents: Contents) -> None:
    header, graph, inputs, folds, chosen, refits = contents
    facts = {"graph": graph.name, "fingerprint": graph.fingerprint, "unsigned_zeros": True}
    read = {name for one in (inputs, *(own for own, _ in refits)) for name in one.edge_columns}
    arrays: dict[str, Any] = {
        **_input_arrays(inputs),
        "chosen": chosen,
        **{f"rows/{name}": array for name, array in _row_arrays(graph, read).items()},
        **{f"graph/{name}": array for name, array in _graph_arrays(graph).items()},
    }
    about, own = fold_contents(folds)
    for k, (own_inputs, fold) in enumerate(refits):
        member = _input_arrays(own_inputs) | fold_contents([fold])[1]
        own |= {f"final{k}/{name}": array for name, array in member.items()}
    kept = {name: array for name, array in (arrays | own).items() if array is not None}
    pack(file, "run", VERSION, header | facts | about, kept)


def _input_arrays(inputs: Inputs) -> dict[str, Any]:
    about = {"source": inputs.source, "norm": inputs.norm, "spec": inputs.spec.to_json()}
    edges = {"edge_columns": inputs.edge_columns, "edge_spec": inputs.edge_spec.to_json()}
    return {"inputs": json_array(about | edges), "learnt": inputs.learnt}


def _inputs(arrays: Mapping[str, Any], graph: Graph) -> Inputs:
    saved = json.loads(arrays["inputs"].tobytes())
    return Inputs(
        saved["source"],
        saved["norm"],
        FeatureSpec.from_json(saved["spec"]),
        graph.ids,
        tuple(saved.get("edge_columns", ())),
        FeatureSpec.from_json(saved.get("edge_spec", FeatureSpec().to_json())),
        arrays.get("learnt"),
    )


def fold_contents(folds: Sequence[Fold]) -> tuple[dict[str, Any], dict[str, Any]]:
    """What they add to a header, and their arrays."""
    arrays: dict[str, Any] = {}
    for k, (split, epochs, _, _, weights) in enumerate(folds):
        own = {"history": np.array(epochs), "parts": split.parts, "negatives": split.negatives}
        own |= {f"weights/{name}": array for name, array in weights.items()}
        arrays |= {f"fold{k}/{name}": array for name, array in own.items() if array is not None}
    about = [{"epoch": f.epoch, "stopped": f.stopped, "split": f.split.name} for f in folds]
    return {"folds": about}, arrays


def folds_from(header: dict[str, Any], arrays: Mapping[str, Any]) -> list[Fold]:
    return [_fold(f, _under(f"fold{k}/", arrays)) for k, f in enumerate(header["folds"])]


@contextmanager
def reading(source: PathLike | IO[bytes]) -> Iterator[Contents]:
    """Whatever fails inside counts as damage to the file."""
    with unpacking(source, "run", VERSION) as (header, arrays):
        graph = _graph(header["graph"], _under("graph/", arrays))
        graph = _with_rows(graph, _under("rows/", arrays))
        if header["version"] < 3:
            graph = _upgraded(graph, header["config"])
        if graph.fingerprint != header["fingerprint"] and not _lost_signs(header, graph):
            raise ValueError("the graph is not the one that was trained on")
        count = sum(bag["members"] for bag in header["final"]["bags"]) if header.get("final") else 0
        members = (_under(f"final{k}/", arrays) for k in range(count))
        about = {"split": "final", "epoch": 0, "stopped": ""}
        refits = [(_inputs(own, graph), _fold(about, _under("fold0/", own))) for own in members]
        folds = folds_from(header, arrays)
        yield Contents(header, graph, _inputs(arrays, graph), folds, arrays.get("chosen"), refits)


def _upgraded(graph: Graph, config: dict[str, Any]) -> Graph:
    """Formats 1 and 2 kept these facts among the arguments, and never merged links afresh."""
    given = graph.report.arguments
    roles = {name: given[name] for name in _OLD_ROLES if name in given}
    options = {name: given[name] for name in _OLD_OPTIONS if name in given}
    return replace(
        graph,
        schema=Schema(roles | ({"weight": ""} if graph.weights is None else {}), options),
        split_by=given.get("split_by", ""),
        repeats=given.get("repeats", "auto"),
        read_for="link" if given.get("task") == "link" else "",
        rows=None if config.get("task") == "link" else graph.rows,
    )


def _lost_signs(header: dict[str, Any], graph: Graph) -> bool:
    """Whether the fingerprint may be of features of −0.0, which no file tells from 0.0.

    It cannot be checked then. The archive's own checksums still cover every member.
    """
    zeros = isinstance(graph.x, np.ndarray) and not graph.x.all()
    return zeros and not header.get("unsigned_zeros")


def _fold(about: dict[str, Any], arrays: dict[str, Any]) -> Fold:
    split = Split(arrays["parts"], about["split"], arrays.get("negatives"))
    epochs = tuple(Epoch(*row) for row in arrays["history"].tolist())
    return Fold(split, epochs, about["epoch"], about["stopped"], _under("weights/", arrays))


def _under(prefix: str, arrays: Mapping[str, Any]) -> dict[str, Any]:
    return {name.removeprefix(prefix): arrays[name] for name in arrays if name.startswith(prefix)}


def _row_arrays(graph: Graph, names: set[str]) -> dict[str, Any]:
    """The file's rows, with only those columns that a model reads."""
    if graph.rows is None:
        return {}
    read = [k for k, column in enumerate(graph.edge_columns) if column.name in names]
    values = np.asarray(graph.rows.values)[read] if read else None
    columns = json_array([graph.edge_columns[k] for k in read])
    return vars(graph.rows) | {"values": values, "columns": columns}


def _with_rows(graph: Graph, arrays: dict[str, Any]) -> Graph:
    if not arrays:
        return graph
    about = json.loads(arrays.pop("columns").tobytes())
    columns = tuple(EdgeColumn(name, kind, tuple(categories)) for name, kind, categories in about)
    rows = EdgeTable(**arrays)
    if not 0 <= rows.ends.min() <= rows.ends.max() < graph.num_nodes:
        raise ValueError("an edge row names no node")
    return replace(graph, rows=rows, edge_columns=columns)


def _graph_arrays(graph: Graph) -> dict[str, Any]:
    """The graph, with only those columns that are features: all others stay behind."""
    about = {
        "ids": list(graph.ids),
        "classes": graph.classes,
        "arguments": graph.report.arguments,
        "spec": graph.spec.to_json(),
        "relations": graph.relations,
        "graph_ids": None if graph.graph_ids is None else list(graph.graph_ids),
        "schema": asdict(graph.schema),
        "kinds": graph.kinds,
        **{name: getattr(graph, name) for name in _GRAPH_FACTS},
    }
    arrays = {name: getattr(graph, name) for name in _GRAPH_ARRAYS}
    if graph.outcome:
        about["outcome"] = graph.outcome.kind, graph.outcome.names
        arrays["outcome"] = graph.outcome.values
    if graph.descriptors:
        about["descriptors"] = graph.descriptors.names
        arrays["descriptors"] = dense(graph.descriptors.numbers)
    if graph.attributes is not None:
        used = pd.Index(graph.attributes.names).get_indexer([c.name for c in graph.spec.numbers])
        numbers = sp.csr_array(graph.attributes.numbers[:, used])
        arrays |= {"data": numbers.data, "indices": numbers.indices, "indptr": numbers.indptr}
        about["open_ended"] = graph.attributes.open_ended
        about["dense"] = isinstance(graph.attributes.numbers, np.ndarray)
        worded = graph.spec.columns[len(used) :]
        about["text"] = {name: list(graph.attributes.text[name]) for name in worded}
    return {"about": json_array(about)} | arrays


def _graph(name: str, arrays: dict[str, Any]) -> Graph:
    about = json.loads(arrays["about"].tobytes())
    spec = FeatureSpec.from_json(about["spec"])
    attributes = None
    if "data" in arrays:
        shape = (len(about["ids"]), len(spec.numbers))
        numbers = sp.csr_array((arrays["data"], arrays["indices"], arrays["indptr"]), shape)
        numbers.check_format()
        names = tuple(column.name for column in spec.numbers)
        values = numbers.toarray() if about.get("dense") else numbers
        text, open_ended = pd.DataFrame(about["text"], dtype=str), about.get("open_ended", ())
        attributes = Attributes(values, names, text, tuple(open_ended))
    stored: dict[str, Any] = {name: arrays.get(name) for name in _GRAPH_ARRAYS}
    stored |= {name: about[name] for name in _GRAPH_FACTS if name in about}
    if schema := about.get("schema"):
        stored["schema"] = Schema.from_json(schema)
    stored["kinds"] = tuple(Kind(*kind) for kind in about.get("kinds", ()))
    if "descriptors" in about:
        described = compact(arrays["descriptors"])
        stored["descriptors"] = Attributes(described, tuple(about["descriptors"]))
    if "outcome" in about:
        kind, titles = about["outcome"]
        stored["outcome"] = Outcome(kind, tuple(titles), arrays["outcome"])
    return Graph(
        name,
        pd.Index(about["ids"]),
        attributes=attributes,
        spec=spec,
        classes=tuple(about["classes"]),
        report=LoadReport(about["arguments"]),
        relations=tuple(about["relations"]),
        graph_ids=about["graph_ids"] and pd.Index(about["graph_ids"]),
        **stored,
    )
