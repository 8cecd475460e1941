"""Walks along the keys of related tables, and sums over where they end.

With times, each step takes only the edges that were there when the edge before it came to be. So
whatever a row reaches is no later than the row.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from gcn_core.values.arrays import Floats, Ints
from gcn_core.values.graph import Graph

MOST_PATHS = 40
MOST_PAIRED = 4
"""Of the labelled rows' keys, so many are also taken two at a time."""


class Step(NamedTuple):
    relation: int
    back: bool = False
    """Whether it goes from what a key names to the rows that name it."""
    second: int = -1
    """With another relation, the key is the pair of both, such as a payer and a payee."""
    swapped: bool = False
    """Whether that pair is looked up the other way round."""


class Path(NamedTuple):
    steps: tuple[Step, ...]
    kind: str
    """Of the nodes where it ends."""
    title: str
    single: bool
    """Whether it reaches one node at most."""


def paths_of(graph: Graph, depth: int, skipped: Collection[int]) -> list[Path]:
    """From the labelled kind, the shortest first. Saved trees rely on this order."""
    keys = {k: key for k, key in enumerate(graph.schema.keys) if k not in skipped}
    own = graph.kinds[0].name

    def longer(path: Path) -> Iterator[Path]:
        for k, key in keys.items():
            returns = key.single and path.steps[-1:] == (Step(k, back=True),)
            if key.source == path.kind and not returns:
                title = f"{path.title} → {key.target if key.joins else key.name}"
                yield Path((*path.steps, Step(k)), key.target, title, path.single and key.single)
            if key.target == path.kind:
                again = path.steps[-1:] == (Step(k),) or key.joins
                title = f"{path.title} → {key.source}" + ("" if again else f" by {key.name}")
                yield Path((*path.steps, Step(k, back=True)), key.source, title, False)

    found, ends = [], [Path((), own, "", True)]
    for _ in range(depth):
        ends = [path for end in ends[:MOST_PATHS] for path in longer(end)]
        found += ends
    paired = [k for k, key in keys.items() if key.single and key.source == own][:MOST_PAIRED]
    pairs = []
    for a, b in combinations(paired if depth > 1 else (), 2):
        back, both = Step(a, True, b), f"{keys[a].name} and {keys[b].name}"
        pairs.append(Path((Step(a, False, b), back), own, f"{own} with the same {both}", False))
        if keys[a].target == keys[b].target:
            pairs.append(
                Path((Step(a, False, b, True), back), own, f"{own} with {both} swapped", False)
            )
    return [p._replace(title=p.title.removeprefix(" → ")) for p in (*found[:MOST_PATHS], *pairs)]


class _Arcs(NamedTuple):
    """The edges of one step, sorted by where they start and then by time."""

    starts: Ints
    ends: Ints
    moments: Ints
    """Twice the rank of the edge's time, plus 1 if its end is no older than it."""


@dataclass(frozen=True, eq=False)
class Walks:
    graph: Graph
    dated: bool
    _arcs: dict[Step, _Arcs] = field(default_factory=dict)
    _places: dict[tuple[Step | None, Step, bool], Ints] = field(default_factory=dict)

    def over(
        self, path: Path, values: Floats, how: Literal["sum", "max"] = "sum", older: bool = False
    ) -> Floats:
        """For each case, over all its walks. ``values`` has a row for each node of the path's kind.

        With ``older``, only walks to nodes older than the case count, and so none to itself.
        """
        steps = path.steps
        values = values[self._of(steps[-1]).ends - self.graph.spans[path.kind].start]
        nothing = np.full((1, values.shape[1]), 0.0 if how == "sum" else -np.inf)
        for k in reversed(range(len(steps))):
            starts = self._of(steps[k]).starts
            if (starts[1:] == starts[:-1]).any():
                groups = pd.DataFrame(values, dtype=np.float64).groupby(starts, sort=False)
                values = (groups.cumsum() if how == "sum" else groups.cummax()).to_numpy()
            last = self._last(steps[k - 1] if k else None, steps[k], older and k == len(steps) - 1)
            values = np.vstack([values, nothing])[last]
        return values

    @cached_property
    def _ranks(self) -> tuple[Ints, Ints]:
        """Of the nodes' times and of the edges'. 0 is for what has always been there."""
        graph = self.graph
        if not self.dated:
            return np.zeros(graph.num_nodes, np.int64), np.zeros(len(graph.arcs), np.int64)
        times = np.r_[-np.inf, graph.node_times, graph.arcs.times]
        ranks = pd.factorize(np.where(np.isnan(times), -np.inf, times), sort=True)[0][1:]
        return ranks[: graph.num_nodes], ranks[graph.num_nodes :]

    def _of(self, step: Step) -> _Arcs:
        if step not in self._arcs:
            rows, (of_nodes, of_edges) = self.graph.arcs, self._ranks
            if step.second < 0:
                chosen = rows.relation == step.relation
                (starts, ends), ranks = rows.ends[:, chosen], of_edges[chosen]
            else:
                starts, ends = self._pairs(step)
                ranks = of_nodes[starts]
            starts, ends = (ends, starts) if step.back else (starts, ends)
            fresh = of_nodes[ends] >= ranks if step.back or step.second < 0 else 0
            moments = 2 * ranks + fresh
            order = np.argsort(self._keys(starts, moments), kind="stable")
            self._arcs[step] = _Arcs(
                *(part[order].astype(np.int32) for part in (starts, ends, moments))
            )
        return self._arcs[step]

    def _pairs(self, step: Step) -> tuple[Ints, Ints]:
        """The cases that have both keys, and a number for each one's pair."""
        named = np.full((2, self.graph.num_cases), -1, np.int64)
        for row, relation in zip(named, (step.relation, step.second), strict=True):
            arcs = self._of(Step(relation))
            row[arcs.starts] = arcs.ends
        cases = np.flatnonzero((named >= 0).all(axis=0))
        a, b = named[:, cases]
        codes, pairs = pd.factorize(a * self.graph.num_nodes + b)
        if step.swapped:
            codes = pd.Index(pairs).get_indexer(b * self.graph.num_nodes + a)
        return cases[codes >= 0], codes[codes >= 0]

    def _last(self, before: Step | None, step: Step, older: bool) -> Ints:
        """For each arc of the step before, or each case, the last arc to go on by; or −1."""
        if (before, step, older) not in self._places:
            if before is None:
                nodes: Ints = np.arange(self.graph.num_cases)
                moments = 2 * self._ranks[0][nodes]
            else:
                _, nodes, moments = self._of(before)
            arcs = self._of(step)
            # Of the same time, an odd moment is an edge whose end is no older.
            wanted = self._keys(nodes, moments // 2 * 2 + (0 if older else 1))
            last = np.searchsorted(self._keys(arcs.starts, arcs.moments), wanted, "right") - 1
            own = np.r_[arcs.starts, -1][last] == nodes
            self._places[before, step, older] = np.where(own, last, -1).astype(np.int32)
        return self._places[before, step, older]

    @staticmethod
    def _keys(nodes: Ints, moments: Ints) -> Ints:
        return (nodes.astype(np.int64) << 32) + moments
