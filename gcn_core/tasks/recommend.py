"""Recommendation. An item's score for a user is the dot product of their outputs."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

import numpy as np
import pandas as pd
import scipy.sparse as sp
import torch
from torch import Tensor
from torch.nn.functional import normalize, softplus

from gcn_core.settings.config import Config
from gcn_core.settings.presets import for_same_data
from gcn_core.system.errors import InputError
from gcn_core.tasks import ranking
from gcn_core.tasks.metrics import metric_named
from gcn_core.tasks.pairs import PairTask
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
from gcn_core.values.features import Floats, Ints
from gcn_core.values.graph import PARTS, Graph

SCORED_USERS = {"train": 300, "val": 5000, "test": None}
"""Ranking is the costly part of an epoch, so all but the test score use a fixed sample of users."""
NOT_A_LOG = (
    "Recommendation needs a log of users and items, and this is a plain graph. Give a file with a "
    "user and an item in each row, and read it with the task set to recommend."
)


class RecommendTask(PairTask):
    """The split divides interactions. A case is one user in one part, answered by a list."""

    unit = "interactions"
    visible = (
        "Validation and test interactions were removed from the graph that the model saw. Every "
        "item is ranked, except those that the user already had. Users with no training "
        "interaction get the popular items."
    )
    trivial = "popularity"
    baseline = "factorisation"
    depths = (1, 2, 3, 4)

    @classmethod
    def baseline_config(cls, config: Config) -> Config:
        """Matrix factorisation, with a decay of its own."""
        shared = {name: getattr(config, name) for name in ("hidden", "epochs", "batch_size")}
        return for_same_data("lightgcn", config).but(depth=0, **shared)

    @classmethod
    def splits(cls, graph: Graph, config: Config) -> list[Split]:
        if not graph.users:
            raise InputError(NOT_A_LOG)
        given = graph.held_out if config.split == "auto" else None
        rest = np.arange(graph.num_edges) if given is None else np.flatnonzero(~given)
        shares = [0.8, 0.9] if given is None else [0.9, 1.0]
        timed = graph.times is not None and config.split == "auto"
        earlier: Floats
        if timed:  # Equal times stay together, so that nothing is learnt from its own moment.
            when = np.asarray(graph.times)[rest]
            earlier = np.searchsorted(np.sort(when), when) / len(when)
        else:
            earlier = _shuffled_within_users(graph.edges[0, rest], config.split_seed)
        parts = np.full(graph.num_edges, TEST)
        parts[rest] = np.digitize(earlier, shares)
        how = "by time" if timed else "within each user"
        if len(np.unique(parts)) < 3:
            remedy = "Set split to random." if timed else "Users need several interactions each."
            raise InputError(f"Splitting the log {how} leaves a part empty. {remedy}")
        name = f"80/10/10 {how}" if given is None else f"the test file, and 90/10 {how}"
        return [Split(parts, name)]

    @property
    def metrics(self) -> Sequence[str]:
        return f"recall@{self.config.top_k}", f"ndcg@{self.config.top_k}"

    @cached_property
    def message_graph(self) -> Graph:
        graph, parts = self.graph, self.split.parts
        held_out = np.sort(pair_keys(graph.edges[:, parts != TRAIN], graph.num_nodes))
        if graph.times is not None and self.config.split == "auto":
            graph = known_before(graph, graph.times[parts == VAL].min())
        return without_pairs(graph, held_out)

    def interactions(self, *parts: int) -> sp.csr_array:
        """Users × items."""
        users, (user, item) = (
            self.graph.users,
            self.graph.edges[:, np.isin(self.split.parts, parts)],
        )
        shape = (users, self.graph.num_nodes - users)
        return sp.csr_array((np.ones(len(user), np.float32), (user, item - users)), shape)

    @cached_property
    def _wanted(self) -> sp.csr_array:
        """Cases × items. Case ``part × users + user`` wants that user's items of that part."""
        return sp.csr_array(sp.vstack([self.interactions(part) for part in (TRAIN, VAL, TEST)]))

    @cached_property
    def _wanted_keys(self) -> Ints:
        case, item = self._wanted.nonzero()
        return np.sort(case.astype(np.int64) * self._wanted.shape[1] + item)

    @cached_property
    def _before(self) -> list[sp.csr_array]:
        """For each part, what users had by then."""
        return [self.interactions(*range(part)) for part in range(4)]

    @cached_property
    def activity(self) -> Ints:
        """Each user's training interactions."""
        return np.diff(self._before[VAL].indptr)

    @cached_property
    def cases(self) -> dict[str, Ints]:
        rng, found = np.random.default_rng(0), np.flatnonzero(np.diff(self._wanted.indptr))
        by_part = (found[found // self.graph.users == code] for code in range(3))
        return {
            part: np.sort(rng.permutation(cases)[: SCORED_USERS[part]])
            for part, cases in zip(PARTS, by_part, strict=True)
        }

    def _triples(self, rows: Ints, rng: np.random.Generator) -> Targets:
        """Each row's user and item, with an item that the user has not trained on."""
        user, item = self.graph.edges[:, rows].astype(np.int64)
        first, count = self.graph.users, self._wanted.shape[1]
        other = rng.integers(count, size=len(rows))
        clash = np.arange(len(rows))
        for _ in range(20):  # Bounded, since a user may have every item.
            clash = clash[contains(self._wanted_keys, user[clash] * count + other[clash])]
            other[clash] = rng.integers(count, size=len(clash))
            if not len(clash):
                break
        return (torch.tensor(np.concatenate([user, item, first + other])),)

    def _targets(self, part: str) -> Targets:
        rng = np.random.default_rng(0)
        rows = np.flatnonzero(self.split.parts == PARTS.index(part))
        return self._triples(rng.permutation(rows)[:5000], rng)

    def batches(self, rng: np.random.Generator) -> Iterator[Batch]:
        for rows, share in self._shuffled(np.flatnonzero(self.split.parts == TRAIN), rng):
            yield Batch(self._triples(rows, rng), share)

    def loss(self, output: Tensor, targets: Targets) -> Tensor:
        """BPR (Rendle et al. 2009): the user's item should outscore the other."""
        user, item, other = output.index_select(0, targets[0]).chunk(3)
        return softplus((user * (other - item)).sum(1)).mean()

    def decays(self, blocks: int) -> list[float]:
        return [0.0] * blocks  # The penalty takes their place.

    def penalty(self, first_layer: Tensor, targets: Targets) -> Tensor:
        """L2 on the embeddings in the batch. Plain weight decay would erase those of rare items."""
        squares = first_layer.square().sum(1)
        return self.config.weight_decay * 1.5 * squares.index_select(0, targets[0]).mean()

    @cached_property
    def _tie_breaks(self) -> Floats:
        """Under 1 an item. Equally popular items go by id, not by the order of the file's rows."""
        ids = self.graph.ids[self.graph.users :]
        return np.argsort(np.lexsort((ids.to_numpy(str), ids.str.len()))) / len(ids)

    def _rank(
        self, output: Tensor | None, users: Ints, seen: sp.csr_array, known: int, k: int
    ) -> tuple[Ints, Floats]:
        """Top lists and scores; by popularity before part ``known`` where there is no output.

        A user who is −1, or has no training interaction, has no embedding worth the name.
        """
        cold = (users < 0) | (self.activity[users] == 0) | (output is None)
        popularity = torch.tensor(self._before[max(known, VAL)].sum(axis=0) - self._tie_breaks)
        groups = [(cold, torch.ones(int(cold.sum()), 1).double(), popularity[:, None])]
        if output is not None:
            groups.append((~cold, output[users[~cold]], output[self.graph.users :]))
        shape = (len(users), min(k, len(popularity)))
        lists, scores = np.full(shape, -1), np.zeros(shape)
        for group, user_vectors, item_vectors in groups:
            places = np.flatnonzero(group)
            for rows, best, top in ranking.best_items(user_vectors, item_vectors, seen[places], k):
                lists[places[rows]], scores[places[rows]] = best, top
        return lists, scores

    def answer(self, output: Tensor | None, parts: Sequence[str] = PARTS) -> Answers:
        k = min(self.config.top_k, self._wanted.shape[1])
        answers = np.full((3 * self.graph.users, k), -1, np.int32)
        for part in parts:
            cases, code = self.cases[part], PARTS.index(part)
            users = cases % self.graph.users
            answers[cases] = self._rank(output, users, self._before[code][users], code, k)[0]
        return answers

    def score(self, answers: Answers, cases: Ints, metric: str | None = None) -> float:
        lists = answers[cases].astype(np.int64)
        keys = cases[:, None].astype(np.int64) * self._wanted.shape[1] + lists
        hits = contains(self._wanted_keys, keys) & (lists >= 0)
        relevant = np.diff(self._wanted.indptr)[cases]
        return metric_named(metric or self.metric).measure(relevant, hits)

    def obstacle(self, cases: Ints) -> str:
        known = self.activity[cases % self.graph.users].any()
        return "" if known else "has only new users, who all get the popular items"

    def guess(self) -> Answers:
        return self.answer(None, ["test"])

    def breakdown(self, answers: Mapping[str, Sequence[Answers]]) -> pd.DataFrame:
        table = pd.DataFrame(
            {"interactions": group, "users": len(cases)}
            | {who: np.mean([self.score(a, cases) for a in of]) for who, of in answers.items()}
            for group, cases in self.by_activity().items()
        )
        return table.assign(gain=table["model"] - table[self.baseline])

    def by_activity(self) -> dict[str, Ints]:
        """The test cases in quartiles of training interactions, with unseen users apart."""
        cases = self.cases["test"]
        activity = self.activity[cases % self.graph.users]
        seen = activity[activity > 0]
        cuts = np.quantile(seen if len(seen) else [0], [0.25, 0.5, 0.75], method="lower")
        group = np.digitize(activity, np.unique([0, *cuts]), right=True)
        spans = {g: activity[group == g] for g in np.unique(group)}
        return {
            f"{span.min()} to {span.max()}" if g else "none (unseen)": cases[group == g]
            for g, span in spans.items()
        }

    def predictions(
        self, output: Tensor, top: int | None = None, users: Ints | None = None
    ) -> pd.DataFrame:
        """Each user's best items among those that the whole log does not already give them."""
        users = np.arange(self.graph.users) if users is None else users
        return self._table(output, self.graph.ids[users], users, self._before[3][users], top)

    def table(self, predictor: Answering, request: Request) -> pd.DataFrame:
        return self.predictions(predictor.output, request.top)

    def _for_pairs(self, output: Tensor, log: Graph, top: int | None) -> pd.DataFrame:
        """Lists for the users of another log, without the items that either log gives them."""
        if not log.users:
            raise InputError(NOT_A_LOG)
        first, names = self.graph.users, log.ids[: log.users]
        users = self.graph.ids[:first].get_indexer(names)
        item = self.graph.ids[first:].get_indexer(log.ids[log.edges[1]])
        seen = sp.diags_array((users >= 0).astype(float)) @ self._before[3][users]
        news = (np.ones((item >= 0).sum()), (log.edges[0, item >= 0], item[item >= 0]))
        return self._table(output, names, users, seen + sp.csr_array(news, seen.shape), top)

    def _table(
        self, output: Tensor, names: pd.Index, users: Ints, seen: sp.csr_array, top: int | None
    ) -> pd.DataFrame:
        lists, scores = self._rank(output, users, seen, 3, top or self.config.top_k)
        row, rank = np.nonzero(lists >= 0)
        cold = (users < 0) | (self.activity[users] == 0)
        return pd.DataFrame(
            {
                "user": names[row],
                "rank": rank + 1,
                "item": self.graph.ids[self.graph.users + lists[row, rank]],
                "score": np.where(cold[row], np.ceil(scores[row, rank]), scores[row, rank]),
                "basis": np.where(cold[row], "popularity", "model"),
            }
        )

    def notes(self) -> Iterator[str]:
        yield from super().notes()
        graph, config = self.graph, self.config
        if config.split_seed and config.split == "auto" and graph.times is not None:
            yield "The log is split by time, so split_seed has no effect."
        if config.top_k >= graph.num_nodes - graph.users:
            yield "top_k covers every item, so any model has full recall. Lower it."

    def choices(self, inputs: str) -> str:
        return f"{inputs} Weight decay: {self.config.weight_decay:g}."

    def history(self, user: int) -> pd.DataFrame:
        rows = np.flatnonzero(self.graph.edges[0] == user)
        if self.graph.times is not None:  # The latest first.
            rows = rows[np.argsort(-self.graph.times[rows], kind="stable")]
        items = self.graph.ids[self.graph.edges[1, rows]]
        return pd.DataFrame({"item": items, "split": np.array(PARTS)[self.split.parts[rows]]})

    def similar(self, output: Tensor, item: int, top: int = 10) -> pd.DataFrame:
        """The items whose outputs have the highest cosine with this one's."""
        unit = normalize(output[self.graph.users :])
        cosines = (unit @ unit[item]).numpy()
        order = np.argsort(-cosines, kind="stable")
        order = order[order != item][:top]
        names = self.graph.ids[self.graph.users + order]
        return pd.DataFrame({"item": names, "cosine": cosines[order]})


def _shuffled_within_users(user: Ints, seed: int) -> Floats:
    """For each row, the share of its user's rows that come before it in a random order.

    A random offset gives small users their fair chance of a held-out row; each keeps the first.
    """
    rng = np.random.default_rng(seed)
    rank = pd.Series(rng.random(len(user))).groupby(user).rank(method="first").to_numpy() - 1
    sizes = np.bincount(user)
    return np.where(rank == 0, 0, (rank + rng.random(len(sizes))[user]) / sizes[user])
