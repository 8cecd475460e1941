"""What links and recommendation share: a pair's score is the dot product of two embeddings."""

from abc import abstractmethod
from warnings import warn

import pandas as pd
from torch import Tensor

from gcn_core.settings.config import Config
from gcn_core.tasks.task import Answering, Request, Task
from gcn_core.values.graph import Graph


class PairTask(Task):
    output_kind = "embedding"
    embedding_layer = -1

    @classmethod
    def without_answers(cls, graph: Graph, config: Config) -> Graph:
        return cls.of(graph, config).message_graph

    def predict(self, predictor: Answering, graph: Graph, request: Request) -> pd.DataFrame:
        if graph.spec.width:
            warn("Only the ids of the new data are read, not its attributes.", stacklevel=3)
        return self._for_pairs(predictor.output, graph, request.top)

    @abstractmethod
    def _for_pairs(self, output: Tensor, graph: Graph, top: int | None) -> pd.DataFrame:
        """Predictions for the ids in ``graph``, from the embeddings that were learnt."""
