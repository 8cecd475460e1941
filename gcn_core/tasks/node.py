"""Predicting the labels of nodes."""

from collections.abc import Iterator
from typing import Literal

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from gcn_core.settings.config import Config
from gcn_core.settings.presets import for_same_data
from gcn_core.system.errors import InputError
from gcn_core.tasks.classes import Classes
from gcn_core.tasks.labels import NO_LABELS, LabelTask
from gcn_core.tasks.splits import by_class, named, rotations, split_column
from gcn_core.tasks.terms import Answers, Batch, Split, Targets
from gcn_core.values.graph import Graph

FEW_CASES = 400
"""With fewer validation cases, accuracy has a standard error of over two points."""


class NodeTask(LabelTask):
    unit = "nodes"
    offers = LabelTask.offers | {"forecast", "reasons", "influence", "edge_noise"}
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
    def visible(self) -> str:
        if self.dated and self.graph.keyed:
            return "No validation or test row saw a later row, or any label but those of training."
        if self.dated:
            return (
                f"Each part saw only the {'edges' if self.graph.node_times is None else 'graph'} "
                "up to its own last date, and unlabelled nodes saw all."
            )
        return (
            "Evaluation is transductive: the test nodes' features and edges were visible in "
            "training, and their labels were not."
        )

    def rivals(self) -> dict[str, Config]:
        spread = for_same_data("labelprop", self.config).but(seed=0)
        return super().rivals() | {"label_propagation": spread}

    @property
    def row_loss(self) -> Literal["cross_entropy", "other"] | None:
        if self.config.fanout or self.dated:
            return None
        return "cross_entropy" if isinstance(self.target, Classes) else "other"

    @property
    def has_few_cases(self) -> bool:
        return len(self.cases["val"]) < FEW_CASES

    def rotations(self, count: int) -> list[Split]:
        """A split by date or by group is never rotated: that would mix what it keeps apart."""
        if split_column(self.graph, self.config):
            return []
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
