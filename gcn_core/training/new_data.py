"""New files for a trained model: how they are read, and how they differ from what it learnt."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import scipy.sparse as sp

from gcn_core.loading.read import read_by
from gcn_core.settings.config import applies
from gcn_core.system.errors import InputError
from gcn_core.tasks.subgraphs import with_relations_of
from gcn_core.tasks.task import Task
from gcn_core.training.joining import joined
from gcn_core.training.setup import Setup
from gcn_core.values.features import Attributes, FeatureSpec, Floats, dense
from gcn_core.values.graph import Graph, shared

MORE_MISSING = 0.05
"""A column is reported once this share of the nodes more lack a value that the model knows."""
OTHER_UNIT = 10


def read_like(task: Task, /, **arguments: Any) -> Graph:
    """``read``, with the roles and kinds of training wherever the ``arguments`` are silent."""
    usual = {"task": task.config.task, "split_column": "", **task.reading}
    return read_by(task.graph.schema, **usual | arguments)


def setup_for(setup: Setup, new: Graph) -> Setup:
    """The model on another graph, unless that was read in a way that would change the answers."""
    trained, spec = setup.graph, _columns_read(setup)
    if new.directed != trained.directed:
        raise InputError(
            f"The model was trained with directed={trained.directed}. Read the new graph so too."
        )
    for role in new.report.roles:
        if role.option == "label" and role.column in spec.columns:
            raise InputError(
                f"The column {role.column!r} is a feature of the model, but was read as the label. "
                "Read the new graph with label=''."
            )
    if trained.keyed:
        if _shape(new) != _shape(trained):
            raise InputError(
                "The model was trained on related tables, and this graph has other keys or times. "
                "Read the new tables with run.read, which takes them from training."
            )
        return setup.on(shared(new, "joined", trained, lambda: joined(trained, new)))
    return setup.on(with_relations_of(trained, new) if setup.model.typed else new)


def _shape(graph: Graph) -> list[object]:
    keys = [(key.name, key.source, key.target) for key in graph.schema.keys]
    return [keys, list(graph.spans), graph.node_times is None]


def _columns_read(setup: Setup) -> FeatureSpec:
    reads = setup.inputs.source == "features" and applies("inputs", vars(setup.config))
    return setup.inputs.spec if reads else FeatureSpec()


def differences(setup: Setup, new: Graph) -> Iterator[str]:
    trained, spec = setup.graph, _columns_read(setup)
    source, target = (trained.schema.roles.get(end) for end in ("source", "target"))
    if source and (target, source) == tuple(map(new.schema.roles.get, ("source", "target"))):
        yield (
            f"In training, edges ran from {source!r} to {target!r}, and here they run the other "
            "way. Read the new graph with the same source and target."
        )
    if (trained.weights is None) != (new.weights is None):
        had = "had no" if trained.weights is None else "had"
        yield f"The training graph {had} edge weights, unlike this one. See the weight option."
    if not spec.width or trained.attributes is None or new.attributes is None:
        return
    old, fresh = trained.attributes, new.attributes
    if trained.kinds:
        old, fresh = old.take(np.arange(trained.num_cases)), fresh.take(np.arange(new.num_cases))
    names = np.array([c.name for c in spec.numbers] + [c.name for c in spec.categories])
    before, now = _missing(old, spec), _missing(fresh, spec)
    for k in np.flatnonzero(now > before + MORE_MISSING)[:10]:
        yield (
            f"In the column '{names[k]}', {now[k]:.0%} of the values are blank or unknown to the "
            f"model, against {before[k]:.0%} in training. Check their spelling."
        )
    scaled = [column.name for column in spec.numbers if column.kind == "number"]
    before, now = _size(old, scaled), _size(fresh, scaled)
    ratio = np.maximum(before, now) / np.where(before * now > 0, np.minimum(before, now), np.inf)
    for k in np.flatnonzero(ratio > OTHER_UNIT)[:10]:
        yield (
            f"The column '{scaled[k]}' is about {now[k]:.3g} here, and was about {before[k]:.3g} "
            "in training. Check its unit and its decimal mark."
        )
    outside = _outside(old, fresh, scaled) * (ratio <= OTHER_UNIT)
    for k in np.flatnonzero(outside > 0.5)[:10]:
        yield (
            f"In the column '{scaled[k]}', {outside[k]:.0%} of the values lie beyond all that the "
            "model trained on, as later dates do, so its answers may be off. Train again with the "
            "column under --ignore or, for a date, --split-by."
        )


def _outside(trained: Attributes, new: Attributes, names: list[str]) -> Floats:
    before, now = dense(trained.select(names)), dense(new.select(names))
    return ((now < np.fmin.reduce(before)) | (now > np.fmax.reduce(before))).mean(0)


def _missing(attributes: Attributes, spec: FeatureSpec) -> Floats:
    numbers = sp.csr_array(attributes.select([column.name for column in spec.numbers]))
    rows, columns = numbers.shape
    blank = np.bincount(numbers.indices[np.isnan(numbers.data)], minlength=columns)
    unknown = [rows - attributes.one_hot(c.name, c.categories).nnz for c in spec.categories]
    return np.r_[blank, unknown] / rows


def _size(attributes: Attributes, names: list[str]) -> Floats:
    """Each column's mean absolute value, with blanks as zeros."""
    return np.nan_to_num(np.abs(dense(attributes.select(names)))).mean(0)
