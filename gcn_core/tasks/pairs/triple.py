"""Facts of a knowledge graph: which tail goes with a head and a relation.

The decoder is ComplEx (Trouillon et al. 2016), trained as by Lacroix et al. (2018): each relation
has an inverse, the loss is a softmax over the tails, and the penalty is N3.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

import numpy as np
import pandas as pd
import scipy.sparse as sp
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from gcn_core.nn.sparse import distinct
from gcn_core.settings.config import Config
from gcn_core.settings.presets import for_same_data
from gcn_core.system.errors import InputError
from gcn_core.tasks.metrics import metric_named
from gcn_core.tasks.pairs import questions
from gcn_core.tasks.pairs.base import PairTask, position, sampled_cases
from gcn_core.tasks.pairs.fact_splits import facts_of, split_facts, without_facts
from gcn_core.tasks.ranking import CHUNK_CELLS, best_items
from gcn_core.tasks.task import Answering
from gcn_core.tasks.terms import TEST, TRAIN, VAL, Answers, Batch, Request, Split, Targets
from gcn_core.values.arrays import Floats, Ints
from gcn_core.values.graph import PARTS, Graph

SCORED_FACTS = {"train": 300, "val": 2000}
MOST_TAILS = 4096
"""With more nodes, a step's softmax is over its own tails and half as many drawn ones."""
TOP_FACTS, TOP_TAILS = 1000, 10


class TripleTask(PairTask):
    """A case is a fact, answered by the rank of its tail and that of its head.

    The output has a row for each node, then for each relation, then for each inverse.
    """

    unit = "facts"
    visible = (
        "Validation and test facts were removed from the graph that the model saw. Each fact's "
        "tail, and its head, is ranked among all nodes but the other true answers."
    )
    metrics = ("mrr", "hits@10")
    trivial = "fact_frequency"
    baseline = "complex"
    learns_ids = True
    ends = ("head", "tail")
    depths = (0, 1, 2)

    @classmethod
    def baseline_config(cls, config: Config) -> Config:
        shared = ("hidden", "epochs", "batch_size", "weight_decay")
        return for_same_data("complex", config).but(**{k: getattr(config, k) for k in shared})

    @classmethod
    def splits(cls, graph: Graph, config: Config) -> list[Split]:
        if not graph.plain or graph.triples is None:
            raise InputError(
                "Facts are rows of a head, a relation and a tail, with at least two relations. "
                "Name their column with --relation, or set the task to link."
            )
        if config.hidden % 2:
            raise InputError("hidden must be even: it holds real and imaginary parts.")
        return [split_facts(graph, config)]

    @property
    def own_vectors(self) -> int:
        return 2 * len(self.graph.relations)

    @cached_property
    def _facts(self) -> Ints:
        """Shape (3, facts): head, tail and relation."""
        return facts_of(self.graph)

    @staticmethod
    def _size(graph: Graph) -> int:
        return facts_of(graph).shape[1]

    def _without_held_out(self) -> Graph:
        return without_facts(self.graph, self.config, self.split)

    @cached_property
    def cases(self) -> dict[str, Ints]:
        return sampled_cases(np.arange(len(self.split.parts)), self.split.parts, SCORED_FACTS)

    def _both_ways(self, facts: Ints) -> Ints:
        """Those at these positions, and then each one's inverse."""
        head, tail, relation = self._facts[:, facts]
        inverse = relation + len(self.graph.relations)
        return np.stack([np.r_[head, tail], np.r_[tail, head], np.r_[relation, inverse]])

    @cached_property
    def _true(self) -> dict[int, tuple[pd.Index, sp.csr_array]]:
        """Up to each part: the questions that have answers, and those. The last row is empty."""
        found = {}
        for part in (TRAIN, VAL, TEST):
            head, tail, relation = self._both_ways(np.flatnonzero(self.split.parts <= part))
            row, asked = pd.factorize(head * self.own_vectors + relation)
            shape = len(asked) + 1, self.graph.num_nodes
            found[part] = pd.Index(asked), sp.csr_array((np.ones(len(row)), (row, tail)), shape)
        return found

    def _answers_to(self, head: Ints, relation: Ints, part: int = TEST) -> sp.csr_array:
        asked, true = self._true[part]
        return true[asked.get_indexer(head * self.own_vectors + relation)]

    def _rows(self, facts: Ints, rng: np.random.Generator) -> Targets:
        """Heads, relations' rows, each one's tail among the candidates, and those."""
        n = self.graph.num_nodes
        head, tail, relation = facts
        drawn = np.arange(n) if n <= MOST_TAILS else rng.integers(n, size=MOST_TAILS // 2)
        tails = distinct(drawn, tail)
        return tuple(map(torch.tensor, (head, n + relation, tails.searchsorted(tail), tails)))

    def _targets(self, part: str) -> Targets:
        return self._rows(self._both_ways(self.cases[part]), np.random.default_rng(0))

    def batches(self, rng: np.random.Generator) -> Iterator[Batch]:
        facts = self._both_ways(np.flatnonzero(self.split.parts == TRAIN))
        for rows, share in self._shuffled(np.arange(facts.shape[1]), rng):
            yield Batch(self._rows(facts[:, rows], rng), share)

    def loss(self, output: Tensor, targets: Targets) -> Tensor:
        heads, relations, right, tails = targets
        logits = _asked(output, heads, relations) @ output.index_select(0, tails).T
        return cross_entropy(logits, right)

    def penalty(self, first_layer: Tensor, output: Tensor, targets: Targets) -> Tensor:
        heads, relations, right, tails = targets
        rows = torch.cat([heads, relations, tails[right]])
        real, imaginary = output.index_select(0, rows).chunk(2, 1)
        squares = real.square() + imaginary.square() + 1e-12
        return self.config.weight_decay * (squares * squares.sqrt()).sum() / len(heads)

    def _scores(self, output: Tensor, head: Ints, relation: Ints) -> Tensor:
        """Questions × nodes."""
        n = self.graph.num_nodes
        return _asked(output, torch.tensor(head), torch.tensor(n + relation)) @ output[:n].T

    def _ranks(self, scores_of: Callable[[Ints, Ints], Tensor], parts: Sequence[str]) -> Answers:
        answers = np.full((self._facts.shape[1], 2), np.nan, np.float32)
        for part in parts:
            facts, ranks = self._both_ways(self.cases[part]), []
            chunks = 1 + facts.shape[1] * self.graph.num_nodes // CHUNK_CELLS
            for head, tail, relation in np.array_split(facts, chunks, axis=1):
                scores = scores_of(head, relation).numpy()
                own = scores[np.arange(len(tail)), tail][:, None]
                scores[self._answers_to(head, relation, PARTS.index(part)).nonzero()] = -np.inf
                ahead = (scores > own).sum(axis=1) + (scores == own).sum(axis=1) / 2
                ranks.append(np.where(np.isfinite(own[:, 0]), 1 + ahead, np.nan))
            answers[self.cases[part]] = np.concatenate(ranks).reshape(2, -1).T
        return answers

    def answer(self, output: Tensor, parts: Sequence[str] = PARTS) -> Answers:
        return self._ranks(lambda head, relation: self._scores(output, head, relation), parts)

    def score(self, answers: Answers, cases: Ints, metric: str | None = None) -> float:
        if np.isnan(answers[cases]).any():
            return np.nan
        return metric_named(metric or self.metric).measure(None, answers[cases])

    def guess(self) -> Answers:
        """How often a node answers that relation; of equals, how often it answers any."""
        _, tail, relation = self._both_ways(np.flatnonzero(self.split.parts == TRAIN))
        shape = self.own_vectors, self.graph.num_nodes
        counts = sp.csr_array((np.ones(len(tail)), (relation, tail)), shape)
        overall = counts.sum(axis=0) / (len(tail) + 1)
        return self._ranks(lambda _, asked: torch.tensor(counts[asked] + overall), ["test"])

    def table(self, predictor: Answering, request: Request) -> pd.DataFrame:
        """The likeliest new tails for the heads and relations that have some already."""
        head, relation = np.unique(self._facts[[0, 2]], axis=1)
        if request.id is not None:
            node = position(self.graph.ids, request.id, "node")
            own = relation[head == node] if node in head else np.unique(relation)
            head, relation = np.full(len(own), node), own
        top = request.top or (TOP_FACTS if request.id is None else 2 * TOP_TAILS)
        width = max(TOP_TAILS, 4 * top // len(head))
        found = self._new_tails(predictor.output, head, relation, width).drop(columns="rank")
        return found.sort_values("score", ascending=False, kind="stable", ignore_index=True)[:top]

    def _likelihoods(self, output: Tensor, head: Ints, relation: Ints) -> Tensor:
        """A tail's probability, times the tails that are known. A true one should get about 1."""
        known = np.diff(self._answers_to(head, relation).indptr).clip(1)
        return self._scores(output, head, relation).softmax(1) * torch.tensor(known)[:, None]

    def _new_tails(self, output: Tensor, head: Ints, relation: Ints, top: int) -> pd.DataFrame:
        def scores_of(rows: slice) -> Tensor:
            return self._likelihoods(output, head[rows], relation[rows])

        chunks = best_items(scores_of, self._answers_to(head, relation), top)
        _, tails, scores = zip(*chunks, strict=True)
        best, ids = np.concatenate(tails), self.graph.ids
        row, rank = np.nonzero(best >= 0)
        return pd.DataFrame(
            {
                "head": ids[head[row]],
                "relation": np.array(self.graph.relations)[relation[row]],
                "rank": rank + 1,
                "tail": ids[best[row, rank]],
                "score": np.concatenate(scores)[row, rank].astype(float),
            }
        )

    def _for_pairs(self, output: Tensor, graph: Graph, request: Request) -> pd.DataFrame:
        """The best new tails for each head and relation or, for whole facts, their scores."""
        asked = questions.of(graph, self.graph, request.id)
        head, tail, relation = questions.positions(asked, self.graph)
        usable = (asked["note"] == "").to_numpy()
        head, tail, relation = head[usable], tail[usable], relation[usable]
        if "tail" in asked:
            asked.insert(3, "score", np.nan)
            asked.loc[usable, "score"] = self._of_facts(output, head, tail, relation)
            known = self._answers_to(head, relation)[np.arange(len(tail)), tail] > 0
            asked.loc[usable, "note"] = np.where(known, "already known", "")
            ordered = asked.sort_values("score", ascending=False, kind="stable", ignore_index=True)
            return ordered[: request.top]
        found = self._new_tails(output, head, relation, request.top or TOP_TAILS)
        table = asked.merge(found, "left").astype({"rank": "Int64"})
        return table[[*found.columns, "note"]]

    def _of_facts(self, output: Tensor, head: Ints, tail: Ints, relation: Ints) -> Floats:
        chunks = np.array_split(np.arange(len(head)), 1 + len(head) * len(output) // CHUNK_CELLS)
        scores = []
        for rows in chunks:
            of_all = self._likelihoods(output, head[rows], relation[rows]).numpy()
            scores.append(of_all[np.arange(len(rows)), tail[rows]])
        return np.concatenate(scores)


def _asked(output: Tensor, heads: Tensor, relations: Tensor) -> Tensor:
    """The complex product h·r, whose dot product with a tail is Re⟨h, r, t̄⟩."""
    (a, b), (c, d) = (output.index_select(0, rows).chunk(2, 1) for rows in (heads, relations))
    return torch.cat([a * c - b * d, a * d + b * c], dim=1)
