"""Which kinds of node the links join, so that no other pair is drawn, ranked or predicted."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gcn_core.loading import names
from gcn_core.values.arrays import Ints
from gcn_core.values.graph import Graph

MOST_KINDS = 30
LEAST_EVIDENCE, LEAST_SHARE = 10, 0.1
"""Chance would have put so many links, and this share of all, where the data has none."""
_NAMES = {"type", "kind", "label", "labels", "bipartite", "mode", "side"}


@dataclass(frozen=True, eq=False)
class Kinds:
    of: Ints
    """Each node's kind. The last kind joins nothing."""
    joined: NDArray[np.bool]
    """Kinds × kinds."""
    told_by: str = ""

    @classmethod
    def alike(cls, n: int) -> Self:
        return cls(np.zeros(n, np.int8), np.array([[True, False], [False, False]]))

    @classmethod
    def found(cls, graph: Graph, links: Ints) -> Self:
        """The sorting of the nodes that rules out most pairs, given these ends of links."""
        best, most = cls.alike(graph.num_nodes), max(LEAST_EVIDENCE, LEAST_SHARE * links.shape[1])
        for told_by, values in _sortings(graph, links):
            codes, kinds = pd.factorize(values)
            if len(kinds) > MOST_KINDS:
                continue
            counts = np.zeros((len(kinds) + 1,) * 2)
            np.add.at(counts, tuple(codes[links]), 1)
            counts += counts.T
            ends = counts.sum(axis=0)
            missing = np.outer(ends, ends)[counts == 0].sum() / (2 * ends.sum())
            if missing > most:
                best, most = cls(codes.astype(np.int8), counts > 0, told_by), missing
        return best

    def among(self, nodes: Ints) -> Self:
        """With all other nodes joining nothing."""
        of = np.full_like(self.of, len(self.joined) - 1)
        of[nodes] = self.of[nodes]
        return replace(self, of=of)

    def allow(self, a: Ints, b: Ints) -> NDArray[np.bool]:
        return self.joined[self.of[a], self.of[b]]

    @cached_property
    def _sizes(self) -> Ints:
        return np.bincount(self.of, minlength=len(self.joined))

    @cached_property
    def _members(self) -> Ints:
        return np.argsort(self.of, kind="stable")

    @property
    def pairs(self) -> int:
        """How many they allow."""
        sizes = self._sizes
        return int(sizes @ self.joined @ sizes - sizes @ self.joined.diagonal()) // 2

    def draw(self, count: int, rng: np.random.Generator) -> Ints:
        """The ends of so many allowed pairs. Some may be loops."""
        sizes, kinds = self._sizes, np.stack(np.nonzero(self.joined))
        if not self.told_by:
            return self._members[rng.integers(sizes[0], size=(2, count))]
        odds = sizes[kinds].prod(axis=0)
        drawn = kinds[:, rng.choice(len(odds), count, p=odds / odds.sum())]
        return self._members[(sizes.cumsum() - sizes)[drawn] + rng.integers(sizes[drawn])]


def _sortings(graph: Graph, links: Ints) -> Iterator[tuple[str, NDArray[np.generic]]]:
    if graph.rows is None:
        return
    if (prefixed := graph.ids.str.contains("/", regex=False)).any():
        prefixes = graph.ids.str.replace("/.*", "", regex=True)
        yield "the start of their ids", np.where(prefixed, prefixes, "")
    for column in graph.spec.categories if graph.attributes else ():
        if graph.attributes and _NAMES & {*names.words(column.name)}:
            yield f"the column {column.name!r}", graph.attributes.words(column.name).to_numpy(str)
    if graph.y is not None and graph.classes and not graph.outcome:
        yield "their label", graph.y
    sources, targets = (np.bincount(end, minlength=graph.num_nodes) > 0 for end in graph.rows.ends)
    if not (sources & targets).any():
        yield "the column of the edges that names them", sources + 2 * targets
