"""Graph classification. The encoder gives each node logits, and pooling adds them up by graph."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
import scipy.sparse as sp
import torch
from torch import Tensor

from gcn_core.loading.summary import per_example
from gcn_core.nn.sparse import Pattern, Sparse
from gcn_core.settings.config import Config
from gcn_core.system.errors import InputError
from gcn_core.tasks import splits
from gcn_core.tasks.labels import LabelTask
from gcn_core.tasks.subgraphs import pooling
from gcn_core.tasks.terms import Answers, Batch, Split, Targets
from gcn_core.values.arrays import Floats, Ints, Matrix
from gcn_core.values.graph import Graph

NOT_A_COLLECTION = (
    "Graph classification needs many graphs, and this is one. Give a TU folder or zip (--graph), "
    "or tables with a column that says which graph each row belongs to (--graph-id)."
)


class GraphTask(LabelTask):
    unit = "graphs"
    visible = "Each graph is scored by a model that never trained on it or was selected by it."
    depths = (1, 2, 4, 8)

    @classmethod
    def splits(cls, graph: Graph, config: Config) -> list[Split]:
        if graph.graph_of is None:
            raise InputError(NOT_A_COLLECTION)
        if graph.y is None:
            raise InputError(
                graph.refusal or "The graphs have no labels. Name the column (--label)."
            )
        y = per_example(graph, graph.y)
        own = None if graph.split is None else per_example(graph, graph.split)
        if config.split == "auto" and own is None:
            return splits.folds(y, config)
        return [splits.named(splits.by_class(y, own, config), graph, config)]

    @cached_property
    def folds(self) -> Sequence[Self]:
        return [replace(self, split=split) for split in self.splits(self.graph, self.config)]

    @staticmethod
    def ids(graph: Graph) -> pd.Index:
        if graph.graph_ids is None:
            raise InputError(NOT_A_COLLECTION)
        return graph.graph_ids

    @cached_property
    def _pooling(self) -> sp.csr_array:
        return pooling(self.graph, self.config.pooling)

    def logits(self, output: Tensor, graph: Graph) -> Answers:
        pool = self._pooling if graph is self.graph else pooling(graph, self.config.pooling)
        return pool @ output.numpy()

    def case_inputs(self, x: Matrix) -> Matrix:
        return pooling(self.graph, "mean") @ x

    def case_columns(self, blocks: Iterable[Floats], graph: Graph) -> Iterator[Floats]:
        """The mean and the sum of the nodes' columns and of their squares, and the graph's size.

        Without the squares, pooling would undo the averaging over neighbours.
        """
        mean, total = pooling(graph, "mean"), pooling(graph, "sum")
        for block in blocks:
            both = np.hstack([block, block**2])
            yield np.hstack([mean @ both, total @ both])
        yield total @ np.ones((graph.num_nodes, 1), np.float32)
        if self.config.depth:
            strength = graph.matrix.sum(axis=1)[:, None]
            yield np.hstack([mean @ strength, total @ strength])

    def nodes_of(self, cases: Ints) -> Ints:
        return np.sort(self._pooling[cases].indices)

    def by_node(self, answers: Floats, graph: Graph) -> Floats:
        return pooling(graph, "mean" if self.config.pooling == "sum" else "sum").T @ answers

    def _targets(self, part: str) -> Targets:
        graphs = self.cases[part]
        return Sparse.of(self._pooling[graphs]), *self.target.truth(graphs)

    def batches(self, rng: np.random.Generator) -> Iterator[Batch]:
        """A few whole graphs at a time."""
        for graphs, share in self._shuffled(self.cases["train"], rng):
            rows = self._pooling[graphs]
            nodes = np.sort(rows.indices)
            pattern = Pattern(rows.indptr, nodes.searchsorted(rows.indices), len(nodes))
            pool = Sparse(pattern, torch.from_numpy(rows.data))
            yield Batch((pool, *self.target.truth(graphs)), share, nodes)

    def loss(self, output: Tensor, targets: Targets) -> Tensor:
        return self.target.loss(targets[0] @ output, targets[1:])

    def notes(self) -> Iterator[str]:
        yield from super().notes()
        if self.graph.split is not None and self.config.folds != Config.folds:
            yield "The data has a split of its own, so there are no folds."
