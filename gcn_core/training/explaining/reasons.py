"""Why a model answers as it does for one node: the columns and the other nodes that count most."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from gcn_core.settings.config import applies
from gcn_core.system.errors import InputError
from gcn_core.tasks.pairs.base import position
from gcn_core.tasks.shortlist import sought
from gcn_core.tasks.task import Answering
from gcn_core.training.backends import learner_for
from gcn_core.training.explaining.wording import Fact, Surroundings, written
from gcn_core.training.layerless.base import label_task
from gcn_core.training.setup import Setup, Weights
from gcn_core.values.arrays import Floats, Ints
from gcn_core.values.graph import Graph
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
    voices: Sequence[tuple[float, Setup, Weights]]
    """The trainings behind the answers, each with its share."""
    asked: Graph
    """The graph whose ids are asked for. Its cases are the first nodes of each setup's."""
    answering: Answering

    @cached_property
    def _outputs(self) -> list[Floats]:
        return [learner_for(s).apply(s, weights).numpy() for _, s, weights in self.voices]

    @property
    def caption(self) -> str:
        setup = self.voices[0][1]
        effect = f"An effect is by how much {label_task(setup).target.unit_of_slope} would fall"
        closing = "These describe the model, not causes in the world."
        if setup.follows_keys:
            return f"{effect} if that value were the usual one. An arrow follows a key. {closing}"
        what = "inputs" if applies("inputs", vars(setup.config)) else "label"
        how = " Effects are estimated from gradients." if setup.model.layered else ""
        return f"{effect} without that value, or without that other node's {what}.{how} {closing}"

    def table(self, id: str, of: str | None = None) -> pd.DataFrame:
        """For the class or tag ``of``, or else the likeliest."""
        if (node := position(self.asked.ids, id, "node")) >= self.asked.num_cases:
            raise InputError(
                f"{id} is not among the {self.asked.kinds[0].name} cases, which get labels."
            )
        target = label_task(self.voices[0][1]).target
        name = int(self._expected[node].argmax()) if of is None else sought(target, of)[0]
        # What one voice finds slight may lead in the sum, so each gives more than are shown.
        rows, most = [], MOST * min(len(self.voices), 4)
        for (share, setup, weights), output in zip(self.voices, self._outputs, strict=True):
            slope = label_task(setup).target.slope(output[node], name)
            found = _facts(setup.seen_by(node), weights, node, slope, most)
            rows += [(*fact, share * effect) for fact, effect in found]
        table = pd.DataFrame(rows, columns=[*Fact._fields, "effect"])
        table = table.groupby(["kind", "name", "whose"], as_index=False).agg(
            {"value": "first", "words": "first", "effect": "sum"}
        )
        table = table.sort_values("effect", key=abs, ascending=False, kind="stable")
        table = table.groupby("kind").head(MOST).sort_values("kind", kind="stable")
        table = table.assign(of=target.names[name]).reset_index(drop=True)
        return table[[*COLUMNS, "whose", "words"]]

    @cached_property
    def _expected(self) -> Floats:
        own = self.asked is self.answering.task.graph
        return self.answering.expected(None if own else self.asked)

    def beside(self, ranked: pd.DataFrame) -> Iterator[Explained]:
        """A ranked list with the reasons that speak for each entry, as they are worked out."""
        check_length(len(ranked))
        texts = [""] * len(ranked)
        yield Explained(ranked.assign(reasons=texts), Progress(0, len(texts), STEP))
        for row, (id, of) in enumerate(zip(ranked["id"], ranked["of"], strict=True)):
            texts[row] = in_words(self.table(id, of))
            yield Explained(ranked.assign(reasons=texts), Progress(row + 1, len(texts), STEP))


def _facts(
    view: Setup, weights: Weights, node: int, slope: Floats, most: int
) -> Iterator[tuple[Fact, float]]:
    columns, nodes, structure, summaries = learner_for(view).effects(view, weights, node, slope)
    around = Surroundings(view, node)
    nodes[node] = 0  # Its own part is told by column.
    if structure:
        yield Fact("column", STRUCTURE, "own", "", f"its {STRUCTURE}"), structure
    for j in _largest(np.array([effect for *_, effect in summaries]), most):
        title, value, effect = summaries[j]
        yield Fact("column", title, "own", written(value), f"{title} is {written(value)}"), effect
    for place in _largest(columns.ravel(), most) if view.inputs.source != "ids" else ():
        others, j = divmod(int(place), columns.shape[1])
        if fact := around.of_others(j) if others else around.own(j):
            yield fact, columns[others, j]
    for other in _largest(nodes, most):
        yield around.way_to(other), nodes[other]


def check_length(entries: int) -> None:
    if entries > MOST_LISTED:
        raise InputError(
            f"Reasons are limited to {MOST_LISTED:,} entries, and the list has {entries:,}. Lower "
            "--top, or name one class or tag with --of."
        )


def in_words(table: pd.DataFrame) -> str:
    helping = table[table["effect"] > 0].groupby("kind").head(3)
    return "; ".join(helping["words"]) or "nothing speaks for it"


def _largest(effects: Floats, most: int) -> Ints:
    order = np.argsort(-abs(effects), kind="stable")[:most]
    return order[abs(effects[order]) > 1e-6 * abs(effects).max(initial=0)]
