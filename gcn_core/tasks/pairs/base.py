"""What links, facts and recommendation share: a model scores pairs, and the answer is a list."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import ClassVar, NamedTuple
from warnings import warn

import pandas as pd

from gcn_core.settings.config import Config
from gcn_core.system.errors import InputError
from gcn_core.tasks.task import Answering, Output, Request, Task
from gcn_core.values.graph import Graph


class Reason(NamedTuple):
    kind: str
    name: str
    value: str
    effect: float


class PairTask(Task):
    output_kind = "embedding"
    embedding_layer = -1
    offers = frozenset({"pairs"})
    options = frozenset({"top", "id"})
    ends: ClassVar[tuple[str, str]]
    """The columns of its lists that name a pair."""
    about_reasons: ClassVar[str] = ""

    @classmethod
    def without_answers(cls, graph: Graph, config: Config) -> Graph:
        return cls.of(graph, config).message_graph

    def predict(self, predictor: Answering, graph: Graph, request: Request) -> pd.DataFrame:
        if graph.spec.width:
            warn("Only the ids of the new data are read, not its attributes.", stacklevel=3)
        return self._for_pairs(predictor.output, graph, request)

    @abstractmethod
    def _for_pairs(self, output: Output, graph: Graph, request: Request) -> pd.DataFrame:
        """Predictions for the ids in ``graph``, from what was learnt."""

    def reasons(
        self, output: Output, listed: pd.DataFrame, graph: Graph | None
    ) -> Iterator[list[Reason]]:
        """For each row of a list, the strongest first. ``graph`` is the new one, if any."""
        raise NotImplementedError


def position(ids: pd.Index, id: str, what: str) -> int:
    if (found := int(ids.get_indexer([str(id).strip()])[0])) < 0:
        raise InputError(f"There is no {what} {str(id)!r}. Give an id such as {ids[0]!r}.")
    return found
