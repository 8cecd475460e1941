"""New files for a trained model: how they are read, and what the model is then applied to."""

from dataclasses import replace
from typing import Any

from gcn_core.loading.read import read_by
from gcn_core.settings.config import applies
from gcn_core.settings.own_layer import OwnLayer
from gcn_core.system.errors import InputError
from gcn_core.tasks.task import Task
from gcn_core.training.applying import adding
from gcn_core.training.applying.joining import joined
from gcn_core.training.layerless.base import label_task
from gcn_core.training.setup import Setup
from gcn_core.values.features import FeatureSpec
from gcn_core.values.graph import Graph, shared


def read_like(task: Task, /, add: bool = False, **arguments: Any) -> Graph:
    """``read``, with the roles and kinds of training wherever the ``arguments`` are silent."""
    schema = task.graph.schema
    usual = {"task": task.config.task, "split_column": "", **task.reading}
    if add:
        usual.pop("directed", None)
        schema = replace(schema, node_kinds=schema.node_kinds | {schema.label: "category"})
    return replace(read_by(schema, not add, **usual | arguments), adds=add)


def setup_for(setup: Setup, new: Graph) -> Setup:
    """The model on another graph, unless that was read in a way that would change the answers."""
    trained, spec = setup.graph, columns_read(setup)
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
        return _on_both(setup, new, shared(new, "joined", trained, lambda: joined(trained, new)))
    if new.adds:
        hops = _reach(setup)
        both = shared(new, "added", (trained, hops), lambda: adding.added(trained, new, hops))
        return _on_both(setup, new, both)
    if setup.model.reads_rows and trained.edge_columns:
        new = adding.with_edge_columns_of(trained, new)
    typed = setup.model.typed or (setup.model.reads_rows and trained.triples is not None)
    return setup.on(adding.with_relations_of(trained, new) if typed else new)


def _on_both(setup: Setup, new: Graph, both: Graph) -> Setup:
    if not new.adds or new.y is None or setup.model.layered:
        return setup.on(both)
    return replace(setup.on(both), learnt=adding.with_newer_labels(label_task(setup), new, both))


def _reach(setup: Setup) -> int | None:
    """How many hops an answer depends on; None if on the whole graph, as with batch statistics."""
    config, inputs = setup.config, setup.inputs
    local = inputs.source == "features" and not (inputs.edge_spec.width or config.virtual_node)
    local &= config.layer_norm in ("none", "layer") and not isinstance(config.model, OwnLayer)
    return setup.model.hops(config) if local and setup.model.layered else None


def _shape(graph: Graph) -> list[object]:
    keys = [(key.name, key.source, key.target) for key in graph.schema.keys]
    return [keys, list(graph.spans), graph.node_times is None]


def columns_read(setup: Setup) -> FeatureSpec:
    reads = setup.inputs.source == "features" and applies("inputs", vars(setup.config))
    return setup.inputs.spec if reads else FeatureSpec()
