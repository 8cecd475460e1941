"""Gradient boosting on the table of ``columns``. An epoch is one round."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from gcn_core.training.layerless.along_keys import KeyTable
from gcn_core.training.layerless.base import Layerless, known_at, label_task
from gcn_core.training.layerless.columns import as_columns, blocks, reduction
from gcn_core.training.layerless.forest import Binned, Booster, Forest
from gcn_core.training.layerless.locality import Locality
from gcn_core.training.learner import Effects
from gcn_core.training.setup import Setup, Weights
from gcn_core.values.arrays import Floats, Ints
from gcn_core.values.graph import shared


class Trees(Layerless):
    def __init__(self, setup: Setup, rng: np.random.Generator) -> None:
        super().__init__(setup, rng)
        self.reduction = reduction(setup, self.task)
        self.forest = Forest()
        self.rounds: list[Iterator[Forest]] | None = None
        self.columns: list[Floats] = []
        """The table, for ``rows`` only."""

    @cached_property
    def rows(self) -> Ints:
        return np.r_[self.task.cases["train"], self.task.cases["val"]]

    def train(self) -> Iterator[float]:
        if self.rounds is None:
            for block in blocks(self.setup, self.reduction, ["val"]):
                self.columns += as_columns(block[self.rows])
                yield 0.0
            self.rounds = self._boost()
        trees = Forest()
        for rounds in self.rounds:
            trees = trees.then(next(rounds, Forest()))
            yield 0.5
        outputs = self.output[self.rows].T.copy()
        trees.add_to(outputs, self.columns)
        self.output[self.rows], self.forest = outputs.T, self.forest.then(trees)

    def _boost(self) -> list[Iterator[Forest]]:
        problems = list(self.task.target.problems(train := self.task.cases["train"]))
        if not (self.columns and problems):  # There may be only ids, and no graph to place them in.
            return []
        seed, config = int(self.rng.integers(2**32)), self.config
        table = Binned.of([column[: len(train)] for column in self.columns], problems, seed)
        boosters = (Booster(table, problem, config.lr, seed) for problem in problems)
        count = self.setup.model.epochs(config)
        return [booster.rounds(count, len(problems)) for booster in boosters]

    def weights(self) -> Weights:
        return self.reduction | self.forest._asdict()

    @staticmethod
    def restore(setup: Setup, arrays: Mapping[str, NDArray[Any]]) -> Weights:
        weights = dict(arrays)
        try:
            _outputs(setup, weights, rows=0)
        except StopIteration as error:
            raise ValueError("a tree is cut short") from error
        return weights

    @staticmethod
    def apply(setup: Setup, weights: Weights) -> Tensor:
        task, graph = label_task(setup), setup.graph
        rows = graph.num_cases if setup.follows_keys else len(task.ids(graph))
        outputs = np.pad(_outputs(setup, weights, rows), ((0, len(task.ids(graph)) - rows), (0, 0)))
        return torch.from_numpy(task.by_node(outputs, graph))

    @staticmethod
    def effects(setup: Setup, weights: Weights, node: int, slope: Floats) -> Effects:
        """Exactly, by removing each of the columns and nodes that reach it most."""
        if setup.follows_keys:
            return _effects_along_keys(setup, weights, node, slope)
        near = Locality.around(setup, weights, node)
        columns, nodes = near.suspects()
        rows = [near.row(), near.row(typical=True)]
        rows += [near.row(column=j, own=own) for own in (True, False) for j in columns]
        rows += [near.row(place=k) for k in nodes]
        whole, *without = _answers(setup, weights, as_columns(np.stack(rows)), len(rows)) @ slope
        lost = whole - np.array(without)
        effects = Effects(
            np.zeros((2, setup.features.shape[1])), np.zeros(setup.graph.num_nodes), lost[0]
        )
        effects.columns[:, columns] = lost[1 : 1 + 2 * len(columns)].reshape(2, -1)
        effects.nodes[near.nodes[nodes]] = lost[1 + 2 * len(columns) :]
        return effects


def _effects_along_keys(setup: Setup, weights: Weights, node: int, slope: Floats) -> Effects:
    """Of each column that a tree tests, were it at its median."""

    def tested() -> dict[int, tuple[str, Floats, float]]:
        table = KeyTable(setup, weights)
        every = (pair for titles, values in table for pair in zip(titles, values.T, strict=True))
        wanted, known = set(weights["column"].tolist()), known_at(setup)
        return {
            j: (title, values.astype(np.float32), float(np.median(values[known])))
            for j, (title, values) in enumerate(every)
            if j in wanted
        }

    key = setup.config, weights["column"].tobytes(), weights["value"].tobytes()
    found = shared(setup.graph, "tested columns", key, tested)
    rows = np.zeros((max(found, default=0) + 1, len(found) + 1), np.float32)
    for place, (j, (_, values, median)) in enumerate(found.items(), 1):
        rows[j] = values[node]
        rows[j, place] = median
    whole, *without = _answers(setup, weights, list(rows), len(found) + 1) @ slope
    pairs = zip(found.values(), without, strict=True)
    summaries = [(title, values[node], whole - rest) for (title, values, _), rest in pairs]
    return Effects(np.zeros((2, 0)), np.zeros(setup.graph.num_nodes), summaries=summaries)


def _outputs(setup: Setup, weights: Weights, rows: int) -> Floats:
    """For the first so many cases. Only the columns that a tree tests are held."""
    tested, unread = set(weights["column"].tolist()), np.zeros(0, np.float32)
    every = (column for block in blocks(setup, weights) for column in block[:rows].T)
    columns = [c.astype(np.float32) if j in tested else unread for j, c in enumerate(every)]
    return _answers(setup, weights, columns, rows)


def _answers(setup: Setup, weights: Weights, columns: list[Floats], rows: int) -> Floats:
    outputs = np.repeat(label_task(setup).target.prior()[:, None], rows, axis=1)
    Forest.of(weights).add_to(outputs, columns)
    return outputs.T.copy()
