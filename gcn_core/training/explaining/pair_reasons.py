"""Why a link or an item is on a list."""

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from gcn_core.tasks.pairs.base import PairTask, Reason
from gcn_core.tasks.task import Answering
from gcn_core.tasks.terms import Request
from gcn_core.training.explaining.reasons import COLUMNS, MOST, STEP, Explained
from gcn_core.values.graph import Graph
from gcn_core.values.progress import Progress

EXPLAINED_ENTRIES, NAMED = 5, 3
_OPENINGS = {"shared neighbour": "shared neighbours", "path": "through", "their item": "has"}


@dataclass(frozen=True, eq=False)
class PairReasons:
    task: PairTask
    predictor: Answering
    graph: Graph | None
    """The new one, if the list is for that."""

    @property
    def caption(self) -> str:
        return self.task.about_reasons

    def table(self, id: str, of: str | None = None) -> pd.DataFrame:
        """For the pair of ``id`` and ``of``, or else for the first entries of its list."""
        task, request = self.task, Request(top=EXPLAINED_ENTRIES, id=id)
        if of is not None:
            listed = pd.DataFrame([[str(id), str(of)]], columns=task.ends)
        elif self.graph is None:
            listed = task.table(self.predictor, request)
        else:
            listed = task.predict(self.predictor, self.graph, request)
        first, second = (listed[end] for end in task.ends)
        others = second.where(first == str(id).strip(), first)
        found = zip(others, task.reasons(self.predictor.output, listed, self.graph), strict=True)
        rows = [(*reason, other) for other, reasons in found for reason in reasons[:MOST]]
        return pd.DataFrame(rows, columns=COLUMNS)

    def beside(self, listed: pd.DataFrame) -> Iterator[Explained]:
        texts = [""] * len(listed)
        for row, reasons in enumerate(self.task.reasons(self.predictor.output, listed, self.graph)):
            if not row % 500:
                yield Explained(listed.assign(reasons=texts), Progress(row, len(texts), STEP))
            texts[row] = _in_words(reasons)
        yield Explained(listed.assign(reasons=texts), Progress(len(texts), len(texts), STEP))


def _in_words(reasons: list[Reason]) -> str:
    if not reasons:
        return "no path of three steps or fewer"
    if (kind := reasons[0].kind) not in _OPENINGS:
        return f"{kind} ({reasons[0].value})"
    more = " and more" if len(reasons) > NAMED else ""
    return f"{_OPENINGS[kind]} {', '.join(reason.name for reason in reasons[:NAMED])}{more}"
