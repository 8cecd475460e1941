"""Boosted trees on the columns of a pair of nodes. An epoch is one round.

They learn from training links that are first hidden from the graph, as the test links are.
Saved trees name columns by position, so their order and meaning are part of the run format.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import cast

import numpy as np
import scipy.sparse as sp
import torch

from gcn_core.tasks.pairs.link import LinkTask
from gcn_core.tasks.pairs.link_splits import draw_pairs
from gcn_core.tasks.pairs.measures import pair_table
from gcn_core.tasks.pairs.scorer import Dots, Links, Scored, Scorer
from gcn_core.tasks.pairs.walks import PairTable, WalkCounts
from gcn_core.tasks.subgraphs import contains
from gcn_core.tasks.target import Problem
from gcn_core.tasks.terms import VAL, Epoch
from gcn_core.training.layerless.forest import Binned, Booster, Forest
from gcn_core.training.layerless.narrowing import leading
from gcn_core.training.layerless.pairs import OfPairs
from gcn_core.training.setup import Setup, Weights
from gcn_core.values.arrays import Floats, Ints, Matrix, dense
from gcn_core.values.graph import shared

HIDDEN, ENOUGH_LINKS = 0.15, 12_000
RANK, WIDEST = 32, 128
LINK_SHARE = 0.1
"""Of the weight of all rows. At their true share, the first trees would overshoot."""
KEPT = 2
"""For each hidden link, so many of the likeliest other pairs are all kept. The rest are sampled."""
FAR = 30
"""The most that a pair weighs which was not put forward."""


@dataclass(frozen=True, eq=False)
class PairColumns:
    setup: Setup
    links: Links

    def table(self, asked: Ints, count: int = 0, share: float = 1) -> PairTable:
        walks = WalkCounts(self.links, self.setup.config.depth)
        smoothest = next(reversed(self._cosines.values()), None)
        table = pair_table(self.setup.graph, walks, asked, count, smoothest, share)
        dots = {
            name: Dots(self.links, torch.from_numpy(vectors)).scored(table.keys).asked
            for name, vectors in (self._cosines | self._low_rank).items()
        }
        return table._replace(columns=table.columns | dots)

    @cached_property
    def _step(self) -> sp.csr_array:
        scale = sp.diags_array((self.links.degrees + 1).astype(np.float32) ** -0.5)
        return scale @ (self.links.near + sp.eye_array(self.links.n, dtype=np.float32)) @ scale

    @cached_property
    def _cosines(self) -> dict[str, Floats]:
        """Unit vectors of the features, after 0, 1 and 2 hops."""
        if self.setup.inputs.source == "ids":
            return {}
        setup = self.setup
        key = setup.inputs.source, setup.inputs.norm, setup.inputs.spec, setup.config.split_seed
        h, found = shared(setup.graph, "narrow features", key, lambda: _narrow(setup.features)), {}
        for hop in range(min(setup.config.depth, 2) + 1):
            found[f"cosine at hop {hop}"], h = _unit(h), self._step @ h
        return found

    @cached_property
    def _low_rank(self) -> dict[str, Floats]:
        if self.setup.config.depth < 2:
            return {}
        vectors = self.links.near @ leading(self.links.near, min(RANK, self.links.n))
        return {"low-rank product": vectors, "low-rank cosine": _unit(vectors)}


def _narrow(x: Matrix) -> Floats:
    wide = min(x.shape) > WIDEST
    return np.asarray(x @ leading(x, WIDEST) if wide else dense(x), np.float32)


def _unit(h: Floats) -> Floats:
    return h / np.linalg.norm(h, axis=1, keepdims=True).clip(1e-12)


@dataclass(frozen=True, eq=False)
class Boosted(Scorer):
    setup: Setup
    forest: Forest
    start: float

    def scored(self, pairs: Ints, count: int = 0) -> Scored:
        table = PairColumns(self.setup, self.links).table(pairs, count)
        outputs = np.full((1, len(table.keys)), self.start, np.float32)
        self.forest.add_to(outputs, list(table.columns.values()))
        return table.scored(outputs[0], pairs)


class PairTrees(OfPairs):
    def __init__(self, setup: Setup, rng: np.random.Generator) -> None:
        super().__init__(setup, rng)
        self.forest, self.start = Forest(), 0.0
        self.rounds: Iterator[Forest] | None = None

    @property
    def task(self) -> LinkTask:
        return cast(LinkTask, self.setup.task)

    def train(self) -> Iterator[float]:
        if self.rounds is None:
            yield from self._begin()
        assert self.rounds is not None
        trees = next(self.rounds, Forest())
        trees.add_to(self.outputs, self.columns)
        self.forest = self.forest.then(trees)
        yield 1.0

    def _begin(self) -> Iterator[float]:
        task, parts = self.task, []
        each = max(len(task.training.keys) * HIDDEN, 1)
        rehearsals = task.rehearsals(HIDDEN, self.rng)
        for links, hidden in islice(rehearsals, int(ENOUGH_LINKS / each) + 1):
            parts.append(self._examples(links, hidden, min(ENOUGH_LINKS / each, 1)))
            yield 0.0
        linked, weights, *columns = (np.concatenate(column) for column in zip(*parts, strict=True))
        table = PairColumns(self.setup, task.training).table(task.keys, count=1)
        self.contest = task.contest(table.keys[table.proposed], VAL)
        self.columns = [column[table.proposed] for column in table.columns.values()]
        self.outputs = np.zeros((1, len(self.contest.keys)), np.float32)
        self.rounds = iter(())
        if columns and 0 < linked.sum() < len(linked):
            odds = weights[linked].sum() / weights[~linked].sum()
            weights[linked] *= max(LINK_SHARE / odds, 1)
            problem = Problem(linked.astype(int), weights, np.zeros(1, int))
            seed = int(self.rng.integers(2**32))
            booster = Booster(Binned.of(columns, [problem], seed), problem, self.config.lr, seed)
            self.rounds = booster.rounds(self.setup.model.epochs(self.config))
            self.start = float(np.log(odds))

    def _examples(self, links: Links, hidden: Ints, share: float) -> list[Floats]:
        """Whether each pair is a hidden link, how many pairs it stands for, and its columns."""
        task = self.task
        far = draw_pairs(task.drawn_from, task.avoided, len(hidden), self.rng)
        table = PairColumns(self.setup, links).table(np.r_[hidden, far], 1, share)
        linked, columns = contains(hidden, table.keys), list(table.columns.values())
        allowed = task.drawn_from.allow(*np.divmod(table.keys, links.n))
        usable = allowed & ~contains(task.avoided, table.keys)
        near = np.flatnonzero(table.proposed & usable)
        place = np.full(len(near), len(near))  # Each pair's best place by any one column.
        for name in table.columns.keys() - {"lesser_degree", "greater_degree"}:
            order = np.argsort(-table.columns[name][near], kind="stable")
            place[order] = np.minimum(place[order], np.arange(len(near)))
        chance = ((KEPT * linked.sum() + 1) / (place + 1)).clip(max=1)
        weights = linked.astype(float)
        weights[near] = (self.rng.random(len(near)) < chance) / chance
        # Pairs that were not put forward are far more, but on no list, and so count little.
        others = ~table.proposed & usable
        stands_for = max(task.drawn_from.pairs * share - len(near), 1) / max(others.sum(), 1)
        weights[others] = min(stands_for, FAR)
        weights[linked & ~table.proposed] = min(FAR / stands_for, 1)
        return [column[weights > 0] for column in (linked, weights, *columns)]

    def evaluate(self) -> Epoch:
        if self.rounds is None:
            return Epoch(0.0, 0.0, np.nan, np.nan)
        return Epoch(0.0, 0.0, np.nan, float(self.contest.listed(self.outputs[0]).mean()))

    def weights(self) -> Weights:
        return self.forest._asdict() | {"start": np.array(self.start)}

    @staticmethod
    def apply(setup: Setup, weights: Weights) -> Boosted:
        forest = Forest.of(weights)
        return Boosted(cast(LinkTask, setup.task).training, setup, forest, float(weights["start"]))
