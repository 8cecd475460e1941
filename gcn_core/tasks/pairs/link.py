"""Link prediction: which pairs of nodes that the graph does not link are likeliest to be links."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import ClassVar
from warnings import warn

import numpy as np
import pandas as pd
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from gcn_core.settings.config import Config
from gcn_core.settings.presets import for_same_data
from gcn_core.system.errors import InputError
from gcn_core.tasks.metrics import metric_named
from gcn_core.tasks.pairs import link_splits
from gcn_core.tasks.pairs.base import PairTask, Reason, position
from gcn_core.tasks.pairs.contest import Contest
from gcn_core.tasks.pairs.kinds import Kinds
from gcn_core.tasks.pairs.measures import Measure, links_between
from gcn_core.tasks.pairs.scorer import NO_PAIRS, SMALL, Dots, Links, Scorer, dot
from gcn_core.tasks.subgraphs import contains, known_before, pair_keys, without_pairs
from gcn_core.tasks.task import Answering
from gcn_core.tasks.terms import (
    TEST,
    TRAIN,
    VAL,
    Answers,
    Batch,
    Epoch,
    Output,
    Request,
    Split,
    Targets,
)
from gcn_core.values.arrays import Floats, Ints
from gcn_core.values.graph import PARTS, Graph, shared

TOP_LINKS, TOP_FOR_ONE = 1000, 20
SCORE, LISTED = 0, 1
RANKS = slice(2, 4)
"""The columns of the answers: a pair's score, and for a held-out link what its ``Contest`` says."""
_NOTES = ("unknown node", "one node", "kinds that never link", "already linked")
NARROWED = (
    f"With over {SMALL:,} nodes, candidates are narrowed. A network compares each node with some "
    "2,500: those whose vectors point the same way, and the longest. The other models look three "
    "steps away at most, through each node's best-linked neighbours. A link outside is not found."
)


class LinkTask(PairTask):
    """The cases are the linked pairs, then about as many unlinked ones."""

    unit = "linked and unlinked pairs"
    visible = (
        "Validation and test links were removed, in both directions, from the graph that the model "
        "and its features saw. Precision is the share of them among as many first entries of the "
        "list. ROC-AUC and average precision are against as many pairs that are not linked."
    )
    metrics = ("precision", "mrr", "hits@10", "roc_auc", "ap")
    quick_metric = "roc_auc"
    trivial = "chance"
    offers = PairTask.offers | {"reasons"}
    ends = ("source", "target")
    about_reasons = (
        "These are the neighbours that the two share or, without any, the paths of three steps. "
        "One with few other links says more. They describe the graph, whatever the model."
    )
    reading: ClassVar = {"directed": True}  # Each pair to score keeps its order.
    row_normalises = False  # Every dot product would start near zero, and train slowly.
    depths = (1, 2, 3, 4, 8)

    @classmethod
    def splits(cls, graph: Graph, config: Config) -> list[Split]:
        if not graph.plain:
            raise InputError(
                f"Link prediction needs one plain graph. Set the task to {graph.task}."
            )
        key = config.split, config.split_seed
        return [shared(graph, "link split", key, lambda: link_splits.split_links(graph, config))]

    def rivals(self) -> dict[str, Config]:
        return super().rivals() | {"neighbours": for_same_data("neighbours", self.config)}

    @cached_property
    def keys(self) -> Ints:
        """Of the cases."""
        return np.r_[link_splits.links_of(self.graph), np.asarray(self.split.negatives)]

    @cached_property
    def _linked(self) -> Ints:
        """For each case, 1 if it is a link and else 0."""
        links = len(self.keys) - len(np.asarray(self.split.negatives))
        return (np.arange(len(self.keys)) < links).astype(int)

    def _links_in(self, *parts: int) -> Ints:
        return self.keys[(self._linked == 1) & np.isin(self.split.parts, parts)]

    @property
    def _at_random(self) -> bool:
        return link_splits.at_random(self.graph, self.config)

    @cached_property
    def training(self) -> Links:
        known = self._links_in(TRAIN, VAL, TEST) if self._at_random else self._links_in(TRAIN, VAL)
        return Links(self._links_in(TRAIN), link_splits.kinds_of(self.graph, known))

    @cached_property
    def everything(self) -> Links:
        """What the lists that are handed over leave out and, if a model can, build on."""
        keys = link_splits.links_of(self.graph)
        return Links(keys, link_splits.kinds_of(self.graph, keys))

    @staticmethod
    def _size(graph: Graph) -> int:
        return len(link_splits.links_of(graph))

    def _without_held_out(self) -> Graph:
        graph, held_out = self.graph, self._links_in(VAL, TEST)
        if not self._at_random:
            timed = graph.held_out is None
            start = link_splits.first_times(graph)[held_out].min() if timed else np.inf
            graph = known_before(graph, start)
        return without_pairs(graph, held_out)

    def _ends(self, keys: Ints) -> tuple[Tensor, Tensor]:
        a, b = np.divmod(keys, self.graph.num_nodes)
        return torch.tensor(a), torch.tensor(b)

    def _targets(self, part: str) -> Targets:
        cases = self.cases[part]
        return *self._ends(self.keys[cases]), torch.tensor(self._linked[cases]).float()

    def batches(self, rng: np.random.Generator) -> Iterator[Batch]:
        """The training links against fresh negatives."""
        links = self.training.keys
        negatives = link_splits.draw_pairs(self.drawn_from, self.avoided, len(links), rng)
        linked = torch.cat([torch.ones(len(links)), torch.zeros(len(links))]).float()
        yield Batch((*self._ends(np.r_[links, negatives]), linked))

    @cached_property
    def avoided(self) -> Ints:
        """The scored pairs that training takes for no negatives.

        A random split avoids its test pairs too, linked or not, which says nothing of their kind.
        """
        return np.sort(self.keys[(self.split.parts != TEST) | self._at_random])

    @cached_property
    def drawn_from(self) -> Kinds:
        """Without the nodes that only the test part knows."""
        if self._at_random:
            return self.training.kinds
        return self.training.kinds.among(np.unique(np.divmod(self.avoided, self.graph.num_nodes)))

    def rehearsals(self, share: float, rng: np.random.Generator) -> Iterator[tuple[Links, Ints]]:
        """Most training links, and a ``share`` that is hidden from them as the test links are."""
        keys, count = self.training.keys, int(1 / share)
        timed = not self._at_random and self.graph.held_out is None
        order = rng.permutation(len(keys))
        if timed:
            times = link_splits.first_times(self.graph)[keys[order]].to_numpy()
            order = order[np.argsort(-times, kind="stable")]
        folds = np.array_split(order, count)
        for k, hidden in enumerate(folds[: count // 2 if timed else count]):
            gone = np.concatenate(folds[: k + 1]) if timed else hidden
            yield Links(np.delete(keys, gone), self.training.kinds), np.sort(keys[hidden])

    def loss(self, output: Tensor, targets: Targets) -> Tensor:
        a, b, linked = targets
        return binary_cross_entropy_with_logits(dot(output, a, b), linked)

    def scorer(self, output: Output) -> Scorer:
        return output if isinstance(output, Scorer) else Dots(self.training, output)

    def evaluate(self, output: Tensor) -> Epoch:
        """Making the list after each epoch would take longer than the training."""
        losses, scores = [], []
        for part, (_, _, linked) in self.targets.items():
            logits = self.scorer(output).scored(self.keys[self.cases[part]]).asked
            losses.append(binary_cross_entropy_with_logits(torch.from_numpy(logits), linked).item())
            scores.append(self._separation(logits, self.cases[part], self.quick_metric))
        return Epoch(*losses, *scores)

    def _separation(self, scores: Floats, cases: Ints, metric: str) -> float:
        """How well these cases' ``scores`` tell the linked pairs from the others."""
        if not np.isfinite(scores).all():
            return np.nan
        return metric_named(metric).measure(self._linked[cases], scores.astype(float))

    def contest(self, keys: Ints, part: int) -> Contest:
        """Among these sorted pairs, none of which is a training link."""
        n, running = self.graph.num_nodes, ~contains(self._links_in(VAL), keys)
        if part == VAL:
            running = self.drawn_from.allow(*np.divmod(keys, n))
            if self._at_random:
                running &= ~contains(np.sort(self.keys[self.split.parts == TEST]), keys)
        return Contest(keys, running, self._links_in(part), n)

    def answer(self, output: Output, parts: Sequence[str] = PARTS) -> Answers:
        answers = np.full((len(self.keys), 4), np.nan, np.float32)
        if isinstance(output, Tensor) and not output.isfinite().all():
            return answers
        answers[:, SCORE], keys, scores = self.scorer(output).scored(self.keys, count=1)
        for part in (VAL, TEST):
            links = (self._linked == 1) & (self.split.parts == part)
            contest = self.contest(keys, part)
            answers[links, LISTED] = contest.listed(scores)
            answers[links, RANKS] = contest.ranks(scores).T
        return answers

    def metrics_of(self, part: str) -> Sequence[str]:
        """Training links are in the graph, and so on no list."""
        return ("roc_auc", "ap") if part == "train" else self.metrics

    def score(self, answers: Answers, cases: Ints, metric: str | None = None) -> float:
        metric = metric or self.metric
        if metric in self.metrics_of("train"):
            return self._separation(answers[cases, SCORE], cases, metric)
        found = answers[cases[self._linked[cases] == 1], LISTED if metric == "precision" else RANKS]
        if not len(found) or np.isnan(found).any() or not np.isfinite(answers[cases, SCORE]).all():
            return np.nan
        return metric_named(metric).measure(None, found)

    def guess(self) -> Answers:
        """What a shuffled list would give on average."""
        answers, n = np.zeros((len(self.keys), 4), np.float32), self.graph.num_nodes
        free = self.training.kinds.pairs - len(self.training.keys)
        sizes = np.bincount(self.split.parts[self._linked == 1], minlength=3)
        answers[:, LISTED] = (sizes[self.split.parts] / free).clip(max=1)
        partners = max(2 * free // n, 1)
        scattered = np.arange(2 * len(answers)).reshape(-1, 2) * 7919  # A prime, for even ranks.
        answers[:, RANKS] = 1 + scattered % partners
        return answers

    def heuristics(self) -> dict[str, Answers]:
        names = ("common_neighbours", "adamic_adar", "resource_allocation")
        depth = self.rivals()["neighbours"].depth
        found = {
            name: self.answer(Measure(self.training, self.graph, depth, name)) for name in names
        }
        return found | super().heuristics()

    def table(self, predictor: Answering, request: Request) -> pd.DataFrame:
        """The likeliest links that the whole graph lacks."""
        scorer, ids = self.scorer(predictor.output).on(self.everything), self.graph.ids
        if request.id is None:
            _, keys, scores = scorer.scored(NO_PAIRS, top := request.top or TOP_LINKS)
            ends = np.stack(np.divmod(keys, len(ids)))
        else:
            ends, top = self._open_to(position(ids, request.id, "node")), request.top or TOP_FOR_ONE
            scores = scorer.scored(pair_keys(ends, len(ids))).asked
        best = np.argsort(-scores, kind="stable")[:top]
        source, target = (ids[end[best]] for end in ends)
        return pd.DataFrame(
            {"source": source, "target": target, "score": scorer.written(scores[best])}
        )

    def _open_to(self, node: int) -> Ints:
        """The ends of every new link that it could have."""
        links = self.everything
        free = links.kinds.allow(np.array(node), np.arange(links.n))
        free[np.r_[node, links.near[[node]].indices]] = False
        return np.stack([np.full(free.sum(), node), np.flatnonzero(free)])

    def _for_pairs(self, output: Output, pairs: Graph, request: Request) -> pd.DataFrame:
        """A score for each edge of ``pairs``, best first; none for a node that is unknown."""
        if pairs.schema.roles.get("relation"):
            warn(
                "A model of links does not read the relation of a pair. To ask which tail goes "
                "with a head and a relation, train with --task triple.",
                stacklevel=4,
            )
        edges, links = pairs.edges, self.everything
        if request.id is not None:
            edges = edges[:, (edges == position(pairs.ids, request.id, "node")).any(axis=0)]
        ends = self.graph.ids.get_indexer(pairs.ids)[edges]
        if not (known := (ends >= 0).all(0)).any():
            raise InputError("None of these pairs joins two nodes that the model was trained on.")
        keys, scorer = pair_keys(ends.clip(0), links.n), self.scorer(output).on(links)
        possible = known & links.kinds.allow(*ends) & (ends[0] != ends[1])
        faults = [~known, ends[0] == ends[1], ~possible, contains(links.keys, keys)]
        return pd.DataFrame(
            {
                "source": pairs.ids[edges[0]],
                "target": pairs.ids[edges[1]],
                "score": np.where(possible, scorer.written(scorer.scored(keys).asked), np.nan),
                "note": np.select(faults, _NOTES, ""),
            }
        ).sort_values("score", ascending=False, kind="stable", ignore_index=True)[: request.top]

    def reasons(
        self, output: Output, listed: pd.DataFrame, graph: Graph | None
    ) -> Iterator[list[Reason]]:
        ids = self.graph.ids
        for ends in zip(listed["source"], listed["target"], strict=True):
            if graph and not all(end in ids for end in ends):  # Its row has a note that says so.
                yield []
            else:
                a, b = (position(ids, end, "node") for end in ends)
                yield links_between(self.everything, ids, a, b)

    def notes(self) -> Iterator[str]:
        yield from super().notes()
        if self.graph.num_nodes > SMALL:
            yield NARROWED

    def describe(self) -> str:
        if told_by := self.training.kinds.told_by:
            kinds = f"Pairs join only the kinds of node that the links do, going by {told_by}."
            return f"{super().describe()} {kinds}"
        return super().describe()
