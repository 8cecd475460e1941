"""Why a model answers as it does for one node: the columns and the other nodes that count most."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from gcn_core.settings.config import applies
from gcn_core.system.errors import InputError
from gcn_core.tasks.metrics import write_number
from gcn_core.tasks.shortlist import sought
from gcn_core.training.backends import learner_for
from gcn_core.training.layerless.base import label_task
from gcn_core.training.setup import Setup, Weights
from gcn_core.values.features import Floats, Ints, Matrix, dense
from gcn_core.values.graph import Graph, shared
from gcn_core.values.progress import Progress

MOST = 5
"""Of each kind."""
MOST_LISTED = 1000
COLUMNS = ["kind", "name", "value", "effect", "of"]
NOT_OFFERED = "Reasons are given for the labels of nodes, for links and for recommendations."
STRUCTURE = "number of neighbours, and theirs"
STEP = "Finding reasons"


class Explained(NamedTuple):
    table: pd.DataFrame
    progress: Progress


@dataclass(frozen=True, eq=False)
class Reasons:
    setup: Setup
    weights: Weights
    asked: Graph
    """The graph whose ids are asked for. Its cases are the first nodes of the setup's."""

    @property
    def caption(self) -> str:
        return caption(self.setup)

    @cached_property
    def _output(self) -> Floats:
        return learner_for(self.setup).apply(self.setup, self.weights).numpy()

    def table(self, id: str, of: str | None = None) -> pd.DataFrame:
        """For the class or tag ``of``, or else the likeliest."""
        ids, target = self.setup.graph.ids, label_task(self.setup).target
        if (node := node_of(self.asked, id)) >= self.asked.num_cases:
            raise InputError(
                f"{id} is not of the kind that has labels, {self.asked.kinds[0].name}."
            )
        answer, view = self._output[node], self.setup.seen_by(node)
        name = sought(target, of)[0] if of is not None else target.expected(answer[None]).argmax()
        slope = target.slope(answer, int(name))
        columns, nodes, structure, summaries = learner_for(view).effects(
            view, self.weights, node, slope
        )
        nodes[node] = 0
        rows = [("column", STRUCTURE, "", structure)] * bool(structure)
        for j in _largest(np.array([effect for *_, effect in summaries])) if summaries else ():
            title, own_value, effect = summaries[j]
            rows.append(("column", title, _written(own_value), effect))
        if view.inputs.source != "ids" and len(columns):
            own, names = dense(_unscaled(view)[[node]])[0], view.inputs.names
            yes_no = {f"{c.name} = {k}" for c in view.inputs.spec.categories for k in c.categories}
            for j in _largest(columns):
                value = ("no", "yes")[bool(own[j])] if names[j] in yes_no else _written(own[j])
                rows.append(("column", names[j], value, columns[j]))
        others = _largest(nodes)
        about = zip(others, self._about(view, node, others), strict=True)
        rows += [("neighbour", ids[other], what, nodes[other]) for other, what in about]
        rows.sort(key=lambda row: (row[0], -abs(row[3])))
        return pd.DataFrame([(*row, target.names[name]) for row in rows], columns=COLUMNS)

    def beside(self, ranked: pd.DataFrame) -> Iterator[Explained]:
        """A ranked list with the reasons that speak for each entry, as they are worked out."""
        if len(ranked) > MOST_LISTED:
            raise InputError(
                f"Reasons are limited to {MOST_LISTED:,} entries, and the list has "
                f"{len(ranked):,}. Lower --top, or name one class or tag with --of."
            )
        texts = [""] * len(ranked)
        yield Explained(ranked.assign(reasons=texts), Progress(0, len(texts), STEP))
        for row, (id, of) in enumerate(zip(ranked["id"], ranked["of"], strict=True)):
            texts[row] = in_words(self.table(id, of))
            yield Explained(ranked.assign(reasons=texts), Progress(row + 1, len(texts), STEP))

    def _about(self, view: Setup, node: int, others: Ints) -> Iterator[str]:
        linked = view.smoothing[[node]].indices
        return ("linked to it" if other in linked else "further away" for other in others)


def node_of(graph: Graph, id: str) -> int:
    if (node := int(graph.ids.get_indexer([str(id)])[0])) < 0:
        raise InputError(f"There is no node {str(id)!r}. Give an id such as {graph.ids[0]!r}.")
    return node


def in_words(table: pd.DataFrame) -> str:
    helping = table[table["effect"] > 0]
    columns, nodes = (helping[helping["kind"] == kind].head(3) for kind in ("column", "neighbour"))
    pairs = zip(columns["name"], columns["value"], strict=True)
    forms = {"": "{}", "yes": "{}", "no": "not {}"}
    parts = [forms.get(value, "{} ({})").format(name, value) for name, value in pairs]
    parts += [f"neighbours {', '.join(nodes['name'])}"] * bool(len(nodes))
    return "; ".join(parts) or "nothing speaks for it"


def caption(setup: Setup) -> str:
    if setup.follows_keys:
        return (
            f"An effect is by how much {label_task(setup).target.unit_of_slope} would fall if that "
            "value were the usual one. An arrow follows a key. These describe the model, not "
            "causes in the world."
        )
    what = "inputs" if applies("inputs", vars(setup.config)) else "label"
    how = " Effects are estimated from gradients." * setup.model.layered
    return (
        f"An effect is by how much {label_task(setup).target.unit_of_slope} would fall without "
        f"that column, at this node and around it, or without that neighbour's {what}. A value is "
        f"the node's own.{how} These describe the model, not causes in the world."
    )


def _unscaled(setup: Setup) -> Matrix:
    graph, inputs = setup.message_graph, setup.inputs
    return shared(graph, "unscaled", inputs, lambda: inputs.unscaled(graph))


def _largest(effects: Floats) -> Ints:
    order = np.argsort(-abs(effects), kind="stable")[:MOST]
    return order[abs(effects[order]) > 1e-6 * abs(effects).max()]


def _written(value: float) -> str:
    return f"{value:,.0f}" if value == round(value) else write_number(value)
