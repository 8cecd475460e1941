"""Predicting the labels of nodes."""

from collections.abc import Iterator, Mapping
from functools import cached_property

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from gcn_core.settings.config import Config
from gcn_core.system.errors import InputError
from gcn_core.tasks.classes import Classes
from gcn_core.tasks.labels import NO_LABELS, LabelTask
from gcn_core.tasks.splits import by_class, named, rotations
from gcn_core.tasks.subgraphs import as_of
from gcn_core.tasks.task import Answers, Batch, Split, Targets
from gcn_core.values.features import Ints
from gcn_core.values.graph import Graph


class NodeTask(LabelTask):
    unit = "nodes"
    labels_nodes = True
    settings = LabelTask.settings | {"fanout"}
    depths = (1, 2, 3, 4, 8, 16, 32)

    @classmethod
    def only_shows(cls, graph: Graph, config: Config) -> bool:
        return graph.y is None and graph.plain and not (graph.refusal and config.epochs)

    @classmethod
    def splits(cls, graph: Graph, config: Config) -> list[Split]:
        if not graph.plain:
            raise InputError(f"This data has no labels on nodes. Set the task to {graph.task}.")
        if graph.y is None:
            raise InputError(graph.refusal or NO_LABELS)
        return [named(by_class(graph.y, graph.split, config), graph, config)]

    @staticmethod
    def ids(graph: Graph) -> pd.Index:
        return graph.ids

    @property
    def dated(self) -> bool:
        return (
            self.graph.split_ends is not None
            and self.config.split == "auto"
            and self.graph.arcs.times is not None
        )

    @property
    def visible(self) -> str:
        if self.dated:
            return (
                "Each part saw only the edges up to its own last date, and unlabelled nodes saw "
                "all. Every node's features were visible in training."
            )
        return (
            "Evaluation is transductive: the test nodes' features and edges were visible in "
            "training, and their labels were not."
        )

    @property
    def message_graph(self) -> Graph:
        return as_of(self.graph)[0] if self.dated else self.graph

    @cached_property
    def later(self) -> Mapping[str, tuple[Ints, Graph]]:
        if not self.dated:
            return {}
        _, validated, tested = as_of(self.graph)
        return {
            "val": (self.cases["val"], validated),
            "test": (self.cases["test"], tested),
            "unlabelled": (np.flatnonzero(self.split.parts < 0), self.graph),
        }

    @property
    def classifies_nodes(self) -> bool:
        return isinstance(self.target, Classes)

    def rotations(self, count: int) -> list[Split]:
        return rotations(self.split, self.target.strata, count)

    def logits(self, output: Tensor, graph: Graph) -> Answers:
        return output.numpy()

    def _targets(self, part: str) -> Targets:
        return torch.tensor(self.cases[part]), *self.target.truth(self.cases[part])

    def batches(self, rng: np.random.Generator) -> Iterator[Batch]:
        if not self.config.fanout:
            yield from super().batches(rng)
            return
        for nodes, share in self._shuffled(self.cases["train"], rng):
            yield Batch((torch.arange(len(nodes)), *self.target.truth(nodes)), share, nodes)

    def loss(self, output: Tensor, targets: Targets) -> Tensor:
        return self.target.loss(output.index_select(0, targets[0]), targets[1:])
