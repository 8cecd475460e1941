"""What links, facts and recommendation share: a model scores pairs, and the answer is a list."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import ClassVar, NamedTuple, Self
from warnings import warn

import numpy as np
import pandas as pd

from gcn_core.settings.config import Config
from gcn_core.system.errors import InputError
from gcn_core.tasks.task import Answering, Task
from gcn_core.tasks.terms import TRAIN, Output, Request, Split
from gcn_core.values.arrays import Ints
from gcn_core.values.graph import PARTS, Graph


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

    def refits(self) -> list[Self]:
        parts = np.full(self._size(self.graph), TRAIN)
        return [self.with_split(Split(parts, "none", np.zeros(0, np.int64)))]

    @staticmethod
    @abstractmethod
    def _size(graph: Graph) -> int:
        """How many links, facts or interactions there are."""

    @cached_property
    def message_graph(self) -> Graph:
        return self._without_held_out() if self.split.parts.any() else self.graph

    @abstractmethod
    def _without_held_out(self) -> Graph: ...

    def decays(self, blocks: int) -> list[float]:
        """Weight decay would erase the vectors of rare nodes, so ``penalty`` takes its place."""
        return [0.0] * blocks if self.learns_ids else super().decays(blocks)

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


def sampled_cases(cases: Ints, parts: Ints, most: Mapping[str, int]) -> dict[str, Ints]:
    """The cases of each part, or a fixed sample of them where ``most`` names the part."""
    rng = np.random.default_rng(0)
    return {
        part: np.sort(rng.permutation(cases[parts == code])[: most.get(part)])
        for code, part in enumerate(PARTS)
    }


def position(ids: pd.Index, id: str, what: str) -> int:
    if (found := int(ids.get_indexer([str(id).strip()])[0])) < 0:
        raise InputError(f"There is no {what} {str(id)!r}. Give an id such as {ids[0]!r}.")
    return found
