"""A reason in words that can be checked against the data: whose value, how high, in what unit."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gcn_core.loading import edge_summaries, names
from gcn_core.loading.dates import is_epoch
from gcn_core.system.words import count_of
from gcn_core.tasks.metrics import write_number
from gcn_core.training.applying.joining import kind_of
from gcn_core.training.setup import Setup
from gcn_core.values.arrays import Floats, Ints, dense
from gcn_core.values.graph import shared

_YEARS = {"year", "yr", "born", "founded"}


class Fact(NamedTuple):
    kind: str
    name: str
    whose: str
    value: str
    words: str


class Usual(NamedTuple):
    mean: float
    binary: bool


@dataclass(frozen=True, eq=False)
class Surroundings:
    setup: Setup
    node: int

    def own(self, j: int) -> Fact | None:
        """None for a column of another table."""
        name, value = self.setup.inputs.names[j], _column(self.setup, j)[self.node]
        if not _concerns(self.setup, j)[self.node]:
            return None
        if np.isnan(value):
            return Fact("column", name, "own", "blank", f"its {name} is blank")
        if self._is_flag(j):
            words = f"it {'has' if value else 'lacks'} {_thing(name)}"
            return Fact("column", name, "own", "yes" if value else "no", words)
        shown, words = self._compared(j, value)
        return Fact("column", name, "own", shown, f"its {_quantity(name)} is {words}")

    def of_others(self, j: int) -> Fact | None:
        """Over its neighbours or, if none of them has the column, over the nearest that do."""
        name, values, (steps, _) = self.setup.inputs.names[j], _column(self.setup, j), self._search
        flag, around = self._is_flag(j), (steps > 0) & ~np.isnan(values)
        if not around.any():
            return None
        having = steps[around & (values != 0)] if flag else []
        radius = min(having, default=steps[around].min())
        near = values[around & (steps <= radius)]
        who = f"its {count_of(len(near), 'neighbour')}"
        if radius > 1 or len(near) < np.count_nonzero(steps == 1):
            who = f"{count_of(len(near), 'node')} within {count_of(int(radius), 'step')}"
        if flag:
            count = np.count_nonzero(near)
            words = f"{count:,} of {who} {'has' if count == 1 else 'have'} {_thing(name)}"
            return Fact("column", name, "neighbours", f"{count:,} of {len(near):,}", words)
        shown, words = self._compared(j, near.mean())
        words = f"over {who}, {_quantity(name)} averages {words}"
        return Fact("column", name, "neighbours", shown, words)

    def way_to(self, other: int) -> Fact:
        ids, (_, before), way = self.setup.graph.ids, self._search, list[str]()
        step = before[other]
        while step >= 0 and step != self.node:
            way.insert(0, ids[step])
            step = before[step]
        value = f"through {' → '.join(way)}" if way else "linked to it"
        if step < 0:
            return Fact("neighbour", ids[other], "neighbours", "out of reach", ids[other])
        words = f"the node {ids[other]}, reached {value}" if way else f"its neighbour {ids[other]}"
        return Fact("neighbour", ids[other], "neighbours", value, words)

    @cached_property
    def _search(self) -> tuple[Ints, Ints]:
        """Each node's steps from this one, and the node before it on the way. Else −1."""
        graph, config = self.setup.message_graph, self.setup.config
        matrix, model = graph.matrix, self.setup.model
        if graph.directed and (config.directions == "apart" or model.typed or not model.layered):
            matrix = shared(graph, "both ways", (), lambda: (graph.matrix + graph.matrix.T).tocsr())
        steps, before = np.full((2, graph.num_nodes), -1)
        steps[self.node], front = 0, np.array([self.node])
        for step in range(1, max(config.depth, 1) + 1):
            row, reached = matrix[front].nonzero()
            new = steps[reached] < 0
            steps[reached[new]], before[reached[new]] = step, front[row[new]]
            front = np.unique(reached[new])
        return steps, before

    def _usual(self, j: int) -> Usual:
        """Of the values that training had. Reasons on one graph share what is worked out."""
        learnt, inputs = self.setup.learnt, self.setup.inputs
        trained = self.setup.on(learnt.graph) if learnt else self.setup
        key = inputs.source, inputs.spec, inputs.edge_spec
        found = shared(trained.message_graph, "usual", key, dict[int, Usual])
        if j not in found:
            values = pd.Series(_column(trained, j)).dropna()
            found[j] = Usual(float(values.mean()), bool(values.isin((0, 1)).all()))
        return found[j]

    def _is_flag(self, j: int) -> bool:
        """A category, a word, or a column of 0 and 1."""
        spec = self.setup.inputs.spec
        if j < len(spec.numbers):
            return self._usual(j).binary
        return j < spec.width

    def _compared(self, j: int, value: float) -> tuple[str, str]:
        """The value, and that with how it stands to the mean of training."""
        usual = self._usual(j).mean
        own, theirs = (self._with_unit(j, one) for one in (value, usual))
        if own == theirs:
            return own, f"{own}, as is usual"
        low, high = ("early", "late") if self._is_moment(j) else ("low", "high")
        return own, f"{own} ({high if value > usual else low}; the mean is {theirs})"

    def _is_moment(self, j: int) -> bool:
        name = self.setup.inputs.names[j]
        return self._is_date(name) or bool(_YEARS & {*names.words(name)})

    def _is_date(self, name: str) -> bool:
        return (self.setup.learnt or self.setup).graph.schema.node_kinds.get(name) == "date"

    def _with_unit(self, j: int, value: float) -> str:
        name = self.setup.inputs.names[j]
        if self._is_date(name):
            return str((pd.Timestamp(0) + pd.Timedelta(days=round(value))).date())
        if self._is_moment(j) and 1000 <= value < 2200:
            return f"{value:.0f}"
        graph = self.setup.message_graph
        for column, values in graph.edge_values:
            ages = column.kind == "time" and " age of " in name and name.endswith(column.name)
            if ages and is_epoch(values[:1000]):
                return "1 day" if value == 1 else f"{written(value)} days"
        return written(value)


def _column(setup: Setup, j: int) -> Floats:
    """In the user's units, with NaN where a node has no value."""
    attributes, inputs = setup.message_graph.attributes, setup.inputs
    values = dense(setup.unscaled[:, [j]])[:, 0].astype(np.float64)
    if inputs.source == "structure" and j < inputs.spec.width:
        return np.expm1(values)
    if j < len(inputs.spec.numbers) and attributes:
        column = inputs.spec.numbers[j]
        given = dense(attributes.select([column.name]))[:, 0]
        values = np.where(np.isnan(given), np.nan, values + column.offset)
    return np.where(_concerns(setup, j), values, np.nan)


def _concerns(setup: Setup, j: int) -> NDArray[np.bool]:
    """In related tables, a column is of one kind of node. That of the kinds is of none."""
    graph, name = setup.graph, setup.inputs.names[j]
    own = np.full(graph.num_nodes, not graph.keyed)
    if graph.keyed:
        kind = name[1:].partition(")")[0] if name.startswith("(") else kind_of(name, graph)
        own[graph.spans.get(kind, slice(0))] = True
    return own


def _quantity(name: str) -> str:
    """``incoming edges`` becomes ``number of incoming edges``."""
    return f"number of {name}" if edge_summaries.is_count(name) else name


def _thing(name: str) -> str:
    """``title has “soup”`` becomes ``“soup” in title``."""
    column, has, word = name.partition(" has “")
    return f"“{word} in {column}" if has else name


def written(value: float) -> str:
    whole = abs(value - round(value)) < 1e-4 * abs(value) + 1e-12
    return f"{value:,.0f}" if whole else write_number(value)
