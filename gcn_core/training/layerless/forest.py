"""Boosted trees as plain arrays, which no release of the library that grew them has to read."""

import sys
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import torch
from threadpoolctl import ThreadpoolController

from gcn_core.tasks.target import Problem
from gcn_core.values.arrays import Floats, Ints

LEAF = -1
TREES_A_CALL = 120
"""The library cannot be interrupted, so it grows about this many trees at a time."""
MOST_CELLS = 20_000_000
"""Rows × columns × trees of one round. A larger table is cut to its most useful columns."""
FEWEST_COLUMNS, SCREENING_ROWS, SCREENING_ROUNDS = 64, 5000, 8


class Forest(NamedTuple):
    """The nodes of all trees in turn. A split is followed by its left subtree, then its right."""

    column: Ints = np.zeros(0, np.int32)
    """The column that a node tests, or ``LEAF``."""
    value: Floats = np.zeros(0, np.float32)
    """A split sends rows up to this value to the left. A leaf adds it to the output."""
    size: Ints = np.zeros(0, np.int32)
    """For each tree, its number of nodes."""
    output: Ints = np.zeros(0, np.int32)
    """For each tree, the output that it adds to."""

    @classmethod
    def of(cls, arrays: Mapping[str, Any]) -> "Forest":
        """The sizes are checked first: they may come from a damaged file."""
        forest = cls(*(arrays[name] for name in cls._fields))
        if (forest.size < 1).any() or sum(forest.size.tolist()) != len(forest.column):
            raise ValueError("the trees' sizes do not add up")
        return forest

    def then(self, other: "Forest") -> "Forest":
        return Forest._make(np.r_[own, new] for own, new in zip(self, other, strict=True))

    def add_to(self, outputs: Floats, columns: Sequence[Floats]) -> None:
        """``outputs`` has a row for each output, as long as each of ``columns``."""
        for end, size, output in zip(self.size.cumsum(), self.size, self.output, strict=True):
            tests, values = self.column[end - size : end], self.value[end - size : end]
            nodes = zip(np.arange(size, dtype=np.int16), tests, values, strict=True)
            outputs[output] += values.take(_leaves(nodes, columns))


def _leaves(nodes: Iterator[tuple[Any, Any, Any]], columns: Sequence[Floats]) -> Any:
    """The leaf that each row reaches in the subtree that ``nodes`` begins with."""
    position, column, threshold = next(nodes)
    if column == LEAF:
        return position
    left, right = _leaves(nodes, columns), _leaves(nodes, columns)
    return right + (columns[column] <= threshold) * (left - right)  # np.where would branch.


class Binned(NamedTuple):
    """The library would find its bins again in every call, which with weights is slow."""

    kept: Ints
    cuts: list[Floats]
    codes: Ints

    @classmethod
    def of(cls, columns: Sequence[Floats], problems: Sequence[Problem], seed: int) -> "Binned":
        kept, rows = _useful(columns, problems, seed), len(columns[0])
        cuts = [_cuts(columns[j], _bins(rows)) for j in kept]
        codes = np.empty((rows, len(kept)), np.uint8, order="F")
        for place, j in enumerate(kept):
            codes[:, place] = cuts[place].searchsorted(columns[j])
        return cls(kept, cuts, codes)


class Booster:
    """Grows trees with scikit-learn. They are the same at any number of threads."""

    def __init__(self, table: Binned, problem: Problem, rate: float, seed: int) -> None:
        from sklearn import ensemble  # It takes a second.

        self.kept, self.cuts, self.binned = table
        self.y, weights, self.outputs = problem
        self.weights = weights / weights.mean() if np.ptp(weights) else None
        kind = "Regressor" if self.y.dtype.kind == "f" else "Classifier"
        self.library = getattr(ensemble, f"HistGradientBoosting{kind}")(
            learning_rate=rate,
            max_leaf_nodes=16,
            min_samples_leaf=int(np.clip(len(self.y) // 50, 1, 20)),
            l2_regularization=1.0,
            max_features=0.3,
            max_bins=_bins(len(self.y)),
            early_stopping=False,
            warm_start=True,
            random_state=seed,
        )

    def rounds(self, count: int, beside: int = 1) -> Iterator[Forest]:
        """The trees of each round, one an output. ``beside`` is how many boosters take turns."""
        outputs = self.outputs.astype(np.int32)
        step = int(np.clip(TREES_A_CALL // (len(outputs) * beside), 5 if beside > 1 else 1, 30))
        for done in range(0, count, step):
            self.library.max_iter = min(done + step, count)
            with _pools().limit(limits=self._threads(), user_api="openmp"):
                self.library.fit(self.binned, self.y, self.weights)
            # It has no public way to its trees. A test compares ours with its predictions.
            for trees in self.library._predictors[done:]:
                nodes = [list(self._walk(tree.nodes, 0)) for tree in trees]
                column, value = zip(*(node for tree in nodes for node in tree), strict=True)
                size = np.array([len(tree) for tree in nodes], np.int32)
                yield Forest(np.array(column, np.int32), np.array(value, np.float32), size, outputs)

    def gains(self) -> Floats:
        """How much of the loss the splits on each column have removed."""
        nodes = np.concatenate([tree.nodes for trees in self.library._predictors for tree in trees])
        splits = nodes[nodes["is_leaf"] == 0]
        return np.bincount(splits["feature_idx"], splits["gain"], len(self.kept)).astype(float)

    def _threads(self) -> int:
        """Its wheels and torch's each bring an OpenMP runtime. On macOS, two at work can crash."""
        worth_it = self.binned.size >= MOST_CELLS // 20 and sys.platform != "darwin"
        return torch.get_num_threads() if worth_it else 1

    def _walk(self, nodes: Any, position: int) -> Iterator[tuple[int, float]]:
        node = nodes[position]
        if node["is_leaf"]:
            yield LEAF, node["value"]
            return
        column = node["feature_idx"]
        yield self.kept[column], self.cuts[column][int(node["num_threshold"])]
        yield from self._walk(nodes, node["left"])
        yield from self._walk(nodes, node["right"])


def _useful(columns: Sequence[Floats], problems: Sequence[Problem], seed: int) -> Ints:
    """All columns or, of a large table, those that a few trees on a sample of it gain most from."""
    size, trees = len(columns[0]), sum(len(problem.outputs) for problem in problems)
    count = max(MOST_CELLS // (size * trees), FEWEST_COLUMNS)
    if count >= len(columns) or size <= SCREENING_ROWS:
        return np.arange(len(columns))
    gains, shuffled = np.zeros(len(columns)), np.random.default_rng(seed).permutation(size)
    for y, weights, outputs in problems[:: 1 + len(problems) // SCREENING_ROUNDS]:
        # The first of each class comes along, so that a rare one cannot be missed.
        firsts = np.unique(y[shuffled] * (y.dtype.kind != "f"), return_index=True)[1]
        rows = shuffled[np.union1d(firsts, np.arange(SCREENING_ROWS - len(firsts)))]
        small = Problem(y[rows], weights[rows], outputs)
        trial = Booster(Binned.of([c[rows] for c in columns], [small], seed), small, 0.3, seed)
        deque(trial.rounds(SCREENING_ROUNDS), 0)
        gains += trial.gains()
    return np.sort(np.argsort(-gains, kind="stable")[:count])


def _bins(rows: int) -> int:
    return int(np.clip(rows // 16, 32, 255))


def _cuts(column: Floats, bins: int) -> Floats:
    """Thresholds near the quantiles. Each lies between two values, clear of their last bits."""
    values, counts = np.unique(column, return_counts=True)
    below = np.arange(len(values) - 1)
    if len(values) > bins:
        quantiles = counts.cumsum().searchsorted(np.arange(1, bins) * len(column) / bins)
        below = np.unique(quantiles.clip(max=len(values) - 2))
    middle = values[below] / 2 + values[below + 1] / 2
    return np.where(middle < values[below + 1], middle, values[below])


@cache
def _pools() -> ThreadpoolController:
    """Finding the runtimes is slow. By the first call, both are loaded."""
    return ThreadpoolController()
