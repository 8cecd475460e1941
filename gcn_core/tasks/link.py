"""Link prediction. A pair's score is the dot product of its two nodes' outputs."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import ClassVar

import numpy as np
import pandas as pd
import scipy.sparse as sp
import torch
from scipy.special import expit
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from gcn_core.settings.config import Config
from gcn_core.system.errors import InputError
from gcn_core.tasks.metrics import metric_named
from gcn_core.tasks.pairs import PairTask
from gcn_core.tasks.ranking import best_items
from gcn_core.tasks.subgraphs import contains, known_before, pair_keys, without_pairs
from gcn_core.tasks.task import (
    TEST,
    TRAIN,
    VAL,
    Answering,
    Answers,
    Batch,
    Request,
    Split,
    Targets,
)
from gcn_core.values.features import Ints
from gcn_core.values.graph import Graph

TOP_LINKS = 1000


class LinkTask(PairTask):
    """The cases are the linked pairs, then about as many unlinked ones."""

    unit = "linked and unlinked pairs"
    visible = (
        "Validation and test links were removed, in both directions, from the graph that the model "
        "and its features saw. Scores are against as many pairs that are not linked."
    )
    metrics = ("roc_auc", "ap")
    trivial = "chance"
    reading: ClassVar = {"directed": True}  # Each pair to score keeps its order.
    row_normalises = False  # Every dot product would start near zero, and train slowly.
    depths = (1, 2, 3, 4, 8)

    @classmethod
    def splits(cls, graph: Graph, config: Config) -> list[Split]:
        if not graph.plain:
            raise InputError(
                f"Link prediction needs one plain graph. Set the task to {graph.task}."
            )
        rng, n = np.random.default_rng(config.split_seed), graph.num_nodes
        links = _links(graph)
        if _at_random(graph, config):
            rank, name = rng.permutation(len(links)) / max(len(links), 1), "85/5/10"
            parts = np.select([rank < 0.05, rank < 0.15], [VAL, TEST], TRAIN)
            negatives = _unlinked(np.arange(n), n, links, len(links), rng)
            negative_parts = rng.permutation(parts)[: len(negatives)]
        else:
            parts, name = _given_parts(graph, links, rng)
            known, tested = links[parts != TEST], int((parts == TEST).sum())
            early = _unlinked(np.unique(np.divmod(known, n)), n, known, len(known), rng)
            early_parts = rng.permutation(parts[parts != TEST])[: len(early)]
            late = _unlinked(np.arange(n), n, np.union1d(links, early), tested, rng)
            negatives = np.r_[early, late]
            negative_parts = np.r_[early_parts, np.full(len(late), TEST)]
        if len(set(parts) & set(negative_parts)) < 3:
            raise InputError(
                f"With {len(links):,} links among {n:,} nodes there are too few linked or unlinked "
                "pairs to train, validate and test on."
            )
        return [Split(np.r_[parts, negative_parts], name, negatives)]

    @cached_property
    def _keys(self) -> Ints:
        return np.r_[_links(self.graph), np.asarray(self.split.negatives)]

    @cached_property
    def _linked(self) -> Ints:
        links = len(self._keys) - len(np.asarray(self.split.negatives))
        return (np.arange(len(self._keys)) < links).astype(int)

    @cached_property
    def message_graph(self) -> Graph:
        graph, held_out = self.graph, self._keys[(self._linked == 1) & (self.split.parts != TRAIN)]
        if not _at_random(graph, self.config):
            start = _first_times(graph)[held_out].min() if graph.held_out is None else np.inf
            graph = known_before(graph, start)
        return without_pairs(graph, held_out)

    def _ends(self, keys: Ints) -> tuple[Tensor, Tensor]:
        a, b = np.divmod(keys, self.graph.num_nodes)
        return torch.tensor(a), torch.tensor(b)

    def _targets(self, part: str) -> Targets:
        cases = self.cases[part]
        return *self._ends(self._keys[cases]), torch.tensor(self._linked[cases]).float()

    def batches(self, rng: np.random.Generator) -> Iterator[Batch]:
        """The training links against fresh negatives."""
        links = self._keys[(self._linked == 1) & (self.split.parts == TRAIN)]
        nodes, avoided = self._drawn_from
        negatives = _draw_pairs(nodes, self.graph.num_nodes, avoided, len(links), rng)
        linked = torch.cat([torch.ones(len(links)), torch.zeros(len(links))]).float()
        yield Batch((*self._ends(np.r_[links, negatives]), linked))

    @cached_property
    def _drawn_from(self) -> tuple[Ints, Ints]:
        """The nodes that training's negatives join, and the scored pairs that they avoid.

        A random split avoids its test pairs too, linked or not, which says nothing of their kind.
        """
        n = self.graph.num_nodes
        if _at_random(self.graph, self.config):
            return np.arange(n), np.sort(self._keys)
        known = np.sort(self._keys[self.split.parts != TEST])
        return np.unique(np.divmod(known, n)), known

    def loss(self, output: Tensor, targets: Targets) -> Tensor:
        a, b, linked = targets
        return binary_cross_entropy_with_logits(_dot(output, a, b), linked)

    def answer(self, output: Tensor, parts: Sequence[str] = ()) -> Answers:
        return _dot(output, *self._ends(self._keys)).numpy()

    def score(self, answers: Answers, cases: Ints, metric: str | None = None) -> float:
        if not np.isfinite(answers[cases]).all():
            return np.nan
        measure = metric_named(metric or self.metric).measure
        return measure(self._linked[cases], answers[cases].astype(float))

    def guess(self) -> Answers:
        return np.zeros(len(self._keys))

    def heuristics(self) -> dict[str, Answers]:
        near = self._neighbours(self.message_graph)
        a, b = np.divmod(self._keys[self.cases["test"]], self.graph.num_nodes)
        shared = near[a] * near[b]
        counts = np.zeros((2, len(self._keys)))
        counts[0, self.cases["test"]] = shared.sum(axis=1)
        counts[1, self.cases["test"]] = shared @ (1 / np.log(np.maximum(near.sum(axis=1), 2)))
        return {"common_neighbours": counts[0], "adamic_adar": counts[1], **super().heuristics()}

    def table(self, predictor: Answering, request: Request) -> pd.DataFrame:
        """The likeliest links that the whole graph lacks."""
        output, n, top = predictor.output, self.graph.num_nodes, request.top or TOP_LINKS
        known = self._neighbours(self.graph) + sp.eye_array(n, format="csr")
        best = np.zeros((0, 3))
        for rows, partners, scores in best_items(output, output, known, top):
            sources = np.broadcast_to(rows[:, None], partners.shape)
            once = sources < partners  # Each pair turns up from both of its ends.
            best = np.r_[best, np.c_[sources[once], partners[once], scores[once]]]
            best = best[np.argsort(-best[:, 2], kind="stable")[:top]]
        source, target = (self.graph.ids[best[:, end].astype(int)] for end in (0, 1))
        return pd.DataFrame({"source": source, "target": target, "score": expit(best[:, 2])})

    def _for_pairs(self, output: Tensor, pairs: Graph, top: int | None) -> pd.DataFrame:
        """A score for each edge of ``pairs``, best first; none for a node that is unknown."""
        ends = self.graph.ids.get_indexer(pairs.ids)[pairs.edges]
        known = (ends >= 0).all(0)
        if not known.any():
            raise InputError("None of these pairs joins two nodes that the model was trained on.")
        scores = expit(_dot(output, *torch.tensor(ends.clip(0))).double().numpy())
        linked = contains(_links(self.graph), pair_keys(ends, self.graph.num_nodes))
        return pd.DataFrame(
            {
                "source": pairs.ids[pairs.edges[0]],
                "target": pairs.ids[pairs.edges[1]],
                "score": np.where(known, scores, np.nan),
                "note": np.select([~known, linked], ["unknown node", "already linked"], ""),
            }
        ).sort_values("score", ascending=False, kind="stable", ignore_index=True)[:top]

    @staticmethod
    def _neighbours(graph: Graph) -> sp.csr_array:
        a, b = np.divmod(_links(graph), graph.num_nodes)
        return sp.csr_array((np.ones(2 * len(a)), (np.r_[a, b], np.r_[b, a])), graph.matrix.shape)


def _dot(output: Tensor, a: Tensor, b: Tensor) -> Tensor:
    return (output.index_select(0, a) * output.index_select(0, b)).sum(1)


def _links(graph: Graph) -> Ints:
    """The sorted keys of the linked pairs, whatever their direction, without self-loops."""
    return np.unique(pair_keys(graph.edges[:, graph.edges[0] != graph.edges[1]], graph.num_nodes))


def _at_random(graph: Graph, config: Config) -> bool:
    return config.split != "auto" or (graph.times is None and graph.held_out is None)


def _first_times(graph: Graph) -> pd.Series:
    return pd.Series(graph.times).groupby(pair_keys(graph.edges, graph.num_nodes)).min()


def _given_parts(graph: Graph, links: Ints, rng: np.random.Generator) -> tuple[Ints, str]:
    """The test links are those of the test file, or else the latest."""
    if graph.held_out is None:
        rank = 1 - _first_times(graph)[links].rank(method="max").to_numpy() / len(links)
        return np.select([rank < 0.1, rank < 0.15], [TEST, VAL], TRAIN), "85/5/10 by time"
    known = np.isin(links, pair_keys(graph.edges[:, ~graph.held_out], graph.num_nodes))
    parts = np.full(len(links), TEST)
    parts[known] = np.where(rng.random(known.sum()) < 0.05, VAL, TRAIN)
    return parts, "the test file, and 5% of the rest to validate"


def _unlinked(nodes: Ints, n: int, avoided: Ints, count: int, rng: np.random.Generator) -> Ints:
    """Distinct pairs of ``nodes``: half of the free ones at most, so that training has others."""
    count = min(count, (len(nodes) * (len(nodes) - 1) // 2 - len(avoided)) // 2)
    keys = np.zeros(0, np.int64)
    while len(keys) < count:
        keys = pd.unique(np.r_[keys, _draw_pairs(nodes, n, avoided, count, rng)])[:count]
    return keys


def _draw_pairs(nodes: Ints, n: int, avoided: Ints, count: int, rng: np.random.Generator) -> Ints:
    keys = np.zeros(0, np.int64)
    while len(keys) < count:
        ends = nodes[rng.integers(len(nodes), size=(2, count + 100))]
        drawn = pair_keys(ends[:, ends[0] != ends[1]], n)
        keys = np.r_[keys, drawn[~contains(avoided, drawn)]]
    return keys[:count]
