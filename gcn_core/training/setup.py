"""What stays fixed while a model trains: the graph as tensors, the task, the unlearned layers."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor

from gcn_core.measures.record import Recorded, narrow, record
from gcn_core.measures.smoothness import smoothing_operator
from gcn_core.models import model_named
from gcn_core.models.model import Model, Place
from gcn_core.nn import devices
from gcn_core.nn.adjacency import Adjacency
from gcn_core.nn.encoder import Encoder
from gcn_core.nn.layers import Init
from gcn_core.nn.sparse import Sparse
from gcn_core.settings.config import Config, applies
from gcn_core.system.errors import InputError
from gcn_core.tasks import task_named
from gcn_core.tasks.labels import NO_LABELS
from gcn_core.tasks.subgraphs import (
    compacted,
    in_pieces,
    only_loops,
    pooling,
    relations_named,
    without_relations,
)
from gcn_core.tasks.task import Task
from gcn_core.training import memory
from gcn_core.training.inputs import Inputs
from gcn_core.values.arrays import Floats, Ints, Matrix, dense
from gcn_core.values.graph import Graph, shared

Weights = dict[str, Any]
"""What a model has learnt, as named arrays or tensors that only its ``Learner`` can read."""

DENSE_CELLS, PROJECTED = 2**23, 512
"""Propagation fills a sparse table in. One with more cells is projected to so many columns."""


@dataclass(frozen=True, eq=False)
class Setup:
    graph: Graph
    config: Config
    inputs: Inputs
    task: Task | None
    """None for an unlabelled graph, whose layers can be shown but not trained."""
    outputs: int
    learnt: Task | None = None
    """When a trained model predicts for a new graph, the task that it was trained on."""
    alone: bool = False
    """Whether the layers mix nothing: a control that reads the same inputs without the graph."""

    @classmethod
    def each_fold(cls, graph: Graph, config: Config) -> Iterator[Self]:
        kind = task_named(config.task)
        memory.check(graph, config)
        if kind.only_shows(graph, config):
            yield cls(graph, config, Inputs.fit(graph, config), None, config.hidden).checked()
            return
        for split in kind.splits(graph, config):
            yield cls.for_task(kind(graph, config, split))

    @classmethod
    def for_task(cls, task: Task) -> Self:
        inputs = Inputs.fit(task.message_graph, task.config)
        return cls(task.graph, task.config, inputs, task, task.outputs).checked()

    @classmethod
    def of(cls, graph: Graph, config: Config) -> Self:
        return next(cls.each_fold(graph, config))

    @property
    def model(self) -> Model:
        return model_named(self.config.model)

    @property
    def follows_keys(self) -> bool:
        return self.graph.keyed and self.model.follows_keys

    @property
    def message_graph(self) -> Graph:
        """Features, the operator and the measures all come from this, so no held-out edge leaks."""
        graph = self.task.message_graph if self.task else self.graph
        return without_relations(graph, self.config.skip_relations)

    def on(self, graph: Graph) -> Self:
        """For applying the same model to another graph."""
        return replace(self, graph=graph, task=None, learnt=self.task or self.learnt)

    @cached_property
    def later(self) -> dict[str, tuple[Ints, Self]]:
        parts = self.task.later.items() if self.task and not self.follows_keys else ()
        return {part: (nodes, self.on(graph)) for part, (nodes, graph) in parts if len(nodes)}

    @property
    def compact(self) -> Self:
        """Without the nodes that do not exist yet, so that not even their number has a say."""
        return self if self.message_graph.present is None else self._compact

    @cached_property
    def _compact(self) -> Self:
        return self.on(compacted(self.message_graph))

    @cached_property
    def present(self) -> Ints:
        """The nodes of ``compact``."""
        graph = self.message_graph
        if graph.present is None:
            return np.arange(graph.num_nodes)
        return np.flatnonzero(graph.present)

    def padded(self, h: Tensor) -> Tensor:
        """Rows for the nodes of ``compact``, with zeros for the others."""
        if self.message_graph.present is None:
            return h
        rows = torch.from_numpy(self.present).to(h.device)
        return h.new_zeros(self.graph.num_nodes, h.shape[1]).index_copy(0, rows, h)

    @property
    def measured(self) -> Self:
        """What layers are measured on. A node that training never saw has none there."""
        return self if self.message_graph.present is None else self.on(self.graph)

    def seen_by(self, node: int) -> Self:
        return next((view for nodes, view in self.later.values() if node in nodes), self)

    def as_seen(
        self, make: Callable[[Self], Iterable[Floats]], parts: Collection[str] | None = None
    ) -> Iterator[Floats]:
        """Each array that ``make`` gives, with a node's row from the edges that its part may see.

        With ``parts``, all other nodes see what training does.
        """
        later = [one for part, one in self.later.items() if parts is None or part in parts]
        for own, *others in zip(make(self), *(make(view) for _, view in later), strict=True):
            own = own.copy() if later else own
            for (nodes, _), other in zip(later, others, strict=True):
                own[nodes] = other[nodes]
            yield own

    @cached_property
    def features(self) -> Matrix:
        graph, inputs = self.message_graph, self.inputs
        if "ids" in inputs.source and (inputs.ids is not graph.ids or inputs.learnt is not None):
            return inputs.matrix(graph)
        key = inputs.source, inputs.norm, inputs.spec, inputs.edge_spec
        return shared(graph, "features", key, lambda: inputs.matrix(graph))

    @property
    def unscaled(self) -> Matrix:
        """The features in the user's units."""
        graph, inputs = self.message_graph, self.inputs
        key = inputs.source, inputs.spec, inputs.edge_spec
        return shared(graph, "unscaled", key, lambda: inputs.unscaled(graph))

    @cached_property
    def x(self) -> Tensor | Sparse:
        return as_tensor(self.features)

    @cached_property
    def adjacency(self) -> Adjacency:
        graph, config = self.message_graph, self.config
        if self.alone:
            return self.model.operator(only_loops(graph), config)
        key = self.model.operator, config.adjacency_norm, config.self_loops, config.directions
        found = shared(graph, "adjacency", key, lambda: self.model.operator(graph, config))
        return found.with_hubs(graph.components) if config.virtual_node else found

    @property
    def smoothing(self) -> sp.csr_array:
        graph = self.message_graph
        return shared(graph, "smoothing", (), lambda: smoothing_operator(graph))

    def encoder(self, rng: np.random.Generator) -> Encoder:
        config = self.config
        # With no hop, every network is the embeddings that LightGCN starts from.
        model = self.model if config.depth else model_named("lightgcn")
        init, relations = Init(config.init, config.bias, rng), len(self.graph.relations)
        place = Place(config, self.compact.features.shape[1], self.outputs, init, relations)
        batched, weighted = applies("pooling", vars(config)), self.graph.weights is not None
        place = place._replace(batched=batched, weighted=weighted)
        if self.model.reads_rows and (attr := self.compact.adjacency.edge_attr) is not None:
            place = place._replace(edge_width=attr.shape[1])
        blocks, count = list(model.blocks(place)), self.task.own_vectors if self.task else 0
        vectors = init.weight(count, self.outputs) if count else None
        return Encoder(blocks, config.input_dropout, vectors)

    @property
    def epoch_metric(self) -> str:
        """The score that picks the epoch."""
        assert self.task is not None
        if self.task.quick_metric and self.model.layered:
            return self.task.quick_metric
        return self.task.metric

    @property
    def projects_hops(self) -> bool:
        rows, columns = self.features.shape
        too_wide = self.inputs.source == "ids" or rows * columns > DENSE_CELLS
        return too_wide and sp.issparse(self.features) and columns > PROJECTED

    def hops(self, count: int) -> Iterator[Matrix]:
        """The features X, then ÂX, Â²X and so on, ``count`` times."""
        yield self.features
        if count:
            start = narrow(self.features, PROJECTED) if self.projects_hops else dense(self.features)
            h = torch.tensor(start, dtype=torch.float32)
            for _ in range(count):
                h = self.adjacency @ h
                yield h.numpy()

    @property
    def unlearned_hops(self) -> int:
        return self.config.depth if self.model.propagates_first else 0

    @cached_property
    def unlearned_layers(self) -> list[Recorded]:
        return [
            self.record(f"hop {k}" if k else "input", "hidden" if k else "input", h)
            for k, h in enumerate(self.hops(self.unlearned_hops))
        ]

    def record(self, name: str, kind: str, h: Matrix, gradient_norm: float = np.nan) -> Recorded:
        """In a collection, smoothing is measured within each graph, and whole graphs are drawn."""
        graph_of = self.graph.graph_of
        y = self.graph.y if graph_of is None else None
        cases = self.graph.num_cases if self.graph.kinds else None
        found = record(name, kind, h, y, self.smoothing, gradient_norm, graph_of, cases)
        if graph_of is None:
            return found.sampled()
        return Recorded(found.row, pooling(self.graph, "mean") @ found.activations)

    def notes(self) -> Iterator[str]:
        """Settings that are valid for the model but cannot act here."""
        graph, config = self.graph, self.config
        if applies("dense_head", vars(config)):
            first_hidden = 1 if config.dense_head else 2  # The least depth with a hidden layer.
            if config.depth <= first_hidden and config.skip != "none":
                least = first_hidden + 1
                yield f"A skip joins two hidden layers, so it has no effect below depth {least}."
            if config.depth < first_hidden and config.layer_norm != "none":
                yield "At depth 1 there is no hidden layer to normalise."
        yield from self.task.notes() if self.task else ()
        if config.fanout and self.task and self.model.reads_graph:
            batch = min(config.batch_size, len(self.task.cases["train"]))
            if memory.reached(graph, config, batch) > graph.num_nodes / 2:
                yield (
                    f"At depth {config.depth} one batch's sampled neighbourhood can cover most of "
                    "the graph, so sampling saves little. Lower depth, fanout or batch_size."
                )
        if config.virtual_node and not in_pieces(self.message_graph):
            yield "One component holds nearly all nodes, so a virtual node tells them all the same."
        if config.device == "cuda" and not self.model.layered:
            yield f"The {self.model.title} trains on the CPU, whatever the device."
        if not self.model.reads_weights and graph.weights is not None:
            yield f"{self.model.title} weighs edges in its own way, and ignores their weights."

    def checked(self) -> Self:
        """Refuse a model that cannot run here."""
        if not (self.task or self.model.layered):
            raise InputError(NO_LABELS)
        if self.model.typed and self.graph.triples is None:
            raise InputError(
                f"{self.model.title} needs typed edges, and this graph has none. Name the edge "
                "table's column of types (--relation), or choose another model."
            )
        relations_named(self.graph, self.config.skip_relations)
        self._check_keys()
        devices.choose(self.config.device)
        return self

    def _check_keys(self) -> None:
        graph, config = self.graph, self.config
        if config.summaries != Config.summaries and not graph.keyed:
            raise InputError("summaries is for related tables (--tables). Leave it out.")
        if graph.keyed and config.task != graph.task:
            raise InputError(f"In related tables, rows are labelled. Set the task to {graph.task}.")
        if config.virtual_node and graph.keyed and graph.node_times is not None:
            raise InputError("A virtual node would let a row hear of later ones. Leave it out.")
        for name in ("edge_features", "directions"):
            if graph.keyed and getattr(config, name) != getattr(Config, name):
                raise InputError(
                    f"{name} has no effect on related tables: their edges are keys, and each has "
                    "one direction and no columns. Leave it out."
                )


def as_tensor(x: Matrix) -> Tensor | Sparse:
    return Sparse.of(x) if isinstance(x, sp.csr_array) else torch.as_tensor(x, dtype=torch.float32)
