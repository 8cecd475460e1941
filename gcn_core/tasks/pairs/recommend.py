"""Recommendation: for each user, a list of the items that they do not have yet."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd
import scipy.sparse as sp
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import softplus

from gcn_core.settings.config import Config, applies
from gcn_core.settings.presets import for_same_data
from gcn_core.system.errors import InputError
from gcn_core.system.words import count_of
from gcn_core.tasks.metrics import metric_named
from gcn_core.tasks.pairs.base import PairTask, Reason, position
from gcn_core.tasks.pairs.recommenders import Embeddings, Filter, Log, Popular, Recommender
from gcn_core.tasks.subgraphs import contains, known_before, pair_keys, without_pairs
from gcn_core.tasks.task import (
    TEST,
    TRAIN,
    VAL,
    Answering,
    Answers,
    Batch,
    Output,
    Request,
    Split,
    Targets,
)
from gcn_core.values.features import Floats, Ints
from gcn_core.values.graph import PARTS, Graph

EVERYTHING = 3
"""The place after the three parts."""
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
    offers = PairTask.offers | {"reasons"}
    learns_ids = True
    ends = ("user", "item")
    about_reasons = (
        "These are the user's own items that speak most for it. For the filter, and for a new "
        "user, an effect is that item's part of the score. For a network it is the cosine of the "
        "two items' vectors."
    )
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

    def rivals(self) -> dict[str, Config]:
        names = ("popular", "filter") if self.timed else ("filter",)
        return super().rivals() | {name: for_same_data(name, self.config) for name in names}

    @property
    def timed(self) -> bool:
        return self.graph.times is not None and self.config.split == "auto"

    @property
    def metrics(self) -> Sequence[str]:
        return f"recall@{self.config.top_k}", f"ndcg@{self.config.top_k}"

    @staticmethod
    def _size(graph: Graph) -> int:
        return graph.num_edges

    def _without_held_out(self) -> Graph:
        graph, parts = self.graph, self.split.parts
        held_out = np.sort(pair_keys(graph.edges[:, parts != TRAIN], graph.num_nodes))
        if self.timed:
            graph = known_before(graph, np.asarray(graph.times)[parts == VAL].min())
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
    def logs(self) -> list[Log]:
        """What is known before each part and, last, the whole log."""
        graph, ids = self.graph, self.graph.ids[self.graph.users :]
        # Equally popular items go by id, not by the order of the file's rows.
        tie_breaks = np.argsort(np.lexsort((ids.to_numpy(str), ids.str.len()))) / len(ids)

        def before(part: int) -> Log:
            rows = self.split.parts < part
            times = np.asarray(graph.times)[rows] if self.timed else None
            items = graph.edges[1, rows] - graph.users
            return Log(self.interactions(*range(part)), items, times, tie_breaks)

        return [before(part) for part in range(EVERYTHING + 1)]

    @cached_property
    def activity(self) -> Ints:
        """Each user's training interactions."""
        return np.diff(self.logs[VAL].matrix.indptr)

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

    @property
    def row_loss(self) -> Literal["bpr"]:
        return "bpr"

    def decays(self, blocks: int) -> list[float]:
        return [0.0] * blocks  # The penalty takes their place.

    def penalty(self, first_layer: Tensor, output: Tensor, targets: Targets) -> Tensor:
        """L2 on the embeddings in the batch. Plain weight decay would erase those of rare items."""
        squares = first_layer.square().sum(1)
        return self.config.weight_decay * 1.5 * squares.index_select(0, targets[0]).mean()

    def recommender(self, output: Output) -> Recommender:
        if isinstance(output, Recommender):
            return output
        return Embeddings(output[: self.graph.users], output[self.graph.users :])

    def _servers(
        self, model: Recommender, users: Ints, follows: NDArray[np.bool] | bool = False
    ) -> Iterator[tuple[Recommender, str, Ints]]:
        """Who makes the lists of which of ``users``, and what that is called.

        The model knows nothing of a user who is −1 or has no training interaction. Such a user's
        list ``follows`` their items, or else is the popular one.
        """
        cold = (users < 0) | (self.activity[users] == 0)
        yield model, model.basis, np.flatnonzero(~cold)
        follower = Filter() if model.needs_training else model
        yield follower, "similar items", np.flatnonzero(cold & follows)
        popular = model if isinstance(model, Popular) else Popular()
        yield popular, popular.basis, np.flatnonzero(cold & ~np.asarray(follows))

    def _rank(
        self, model: Recommender, users: Ints, seen: sp.csr_array, part: int, k: int
    ) -> Iterator[tuple[slice, Ints, Floats]]:
        """With what the model may know before ``part``."""
        learns_on = part == EVERYTHING or model.learns_on
        log = self.logs[max(part, VAL) if learns_on else VAL]
        history = seen if part == EVERYTHING else log.matrix[users]
        return model.lists(log, users, history, seen, k)

    def answer(self, output: Output, parts: Sequence[str] = PARTS) -> Answers:
        k = min(self.config.top_k, self._wanted.shape[1])
        answers = np.full((3 * self.graph.users, k), -1, np.int32)
        for part in parts:
            cases, code = self.cases[part], PARTS.index(part)
            for model, _, own in self._servers(self.recommender(output), cases % self.graph.users):
                users = cases[own] % self.graph.users
                for rows, best, _ in self._rank(
                    model, users, self.logs[code].matrix[users], code, k
                ):
                    answers[cases[own][rows]] = best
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
        return self.answer(Popular(), ["test"])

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

    def table(self, predictor: Answering, request: Request) -> pd.DataFrame:
        """Each user's best items among those that the whole log does not already give them."""
        return self._table(predictor.output, None, request, follow=not predictor.rule.early_format)

    def _for_pairs(self, output: Output, log: Graph, request: Request) -> pd.DataFrame:
        """Lists for the users of another log, without the items that either log gives them."""
        if not log.users:
            raise InputError(NOT_A_LOG)
        return self._table(output, log, request)

    def _histories(self, log: Graph | None) -> tuple[pd.Index, Ints, sp.csr_array]:
        """The users of ``log`` or else our own, their positions or −1, and all their items."""
        first, whole = self.graph.users, self.logs[EVERYTHING].matrix
        if log is None:
            return self.graph.ids[:first], np.arange(first), whole
        users = self.graph.ids[:first].get_indexer(log.ids[: log.users])
        item = self.graph.ids[first:].get_indexer(log.ids[log.edges[1]])
        seen = sp.diags_array((users >= 0).astype(float)) @ whole[users]
        news = (np.ones((item >= 0).sum()), (log.edges[0, item >= 0], item[item >= 0]))
        both = seen + sp.csr_array(news, seen.shape) > 0
        return log.ids[: log.users], users, sp.csr_array(both, dtype=np.float32)

    def _table(
        self, output: Output, log: Graph | None, request: Request, follow: bool = True
    ) -> pd.DataFrame:
        names, users, seen = self._histories(log)
        if request.id is not None:
            one = [position(names, request.id, "user")]
            names, users, seen = names[one], users[one], seen[one]
        shape = len(users), min(request.top or self.config.top_k, seen.shape[1])
        lists, scores, bases = np.full(shape, -1), np.zeros(shape), np.full(len(users), "", object)
        follows = follow & (np.diff(seen.indptr) > 0)
        for model, basis, own in self._servers(self.recommender(output), users, follows):
            for rows, best, top in self._rank(model, users[own], seen[own], EVERYTHING, shape[1]):
                counted = isinstance(model, Popular)
                lists[own[rows]], scores[own[rows]] = best, np.ceil(top) + 0 if counted else top
            bases[own] = basis
        row, rank = np.nonzero(lists >= 0)
        return pd.DataFrame(
            {
                "user": names[row],
                "rank": rank + 1,
                "item": self.graph.ids[self.graph.users + lists[row, rank]],
                "score": scores[row, rank],
                "basis": bases[row].astype(str),
            }
        )

    def reasons(
        self, output: Output, listed: pd.DataFrame, graph: Graph | None
    ) -> Iterator[list[Reason]]:
        (names, users, seen), ids = self._histories(graph), self.graph.ids[self.graph.users :]
        log = self.logs[EVERYTHING]
        for user, item in zip(listed["user"], listed["item"], strict=True):
            row, item = position(names, user, "user"), position(ids, item, "item")
            had = seen[[row]].indices
            servers = self._servers(self.recommender(output), users[[row]], len(had) > 0)
            effects = next(m for m, _, own in servers if len(own)).affinities(log, had, item)
            best = np.argsort(-effects, kind="stable")[: np.count_nonzero(effects > 0)]
            popular = Reason("popular item", ids[item], count_of(log.counts[item], "user"), 0.0)
            yield [Reason("their item", ids[had[k]], "", effects[k]) for k in best] or [popular]

    def notes(self) -> Iterator[str]:
        yield from super().notes()
        graph, config = self.graph, self.config
        if config.split_seed and self.timed:
            yield "The log is split by time, so split_seed has no effect."
        if config.top_k >= graph.num_nodes - graph.users:
            yield "top_k covers every item, so any model has full recall. Lower it."

    def choices(self, inputs: str) -> str:
        if not applies("weight_decay", vars(self.config)):
            return inputs
        return f"{inputs} Weight decay: {self.config.weight_decay:g}."

    def history(self, user: int) -> pd.DataFrame:
        rows = np.flatnonzero(self.graph.edges[0] == user)
        if self.graph.times is not None:  # The latest first.
            rows = rows[np.argsort(-self.graph.times[rows], kind="stable")]
        items = self.graph.ids[self.graph.edges[1, rows]]
        return pd.DataFrame({"item": items, "split": np.array(PARTS)[self.split.parts[rows]]})

    def similar(self, output: Output, item: int, top: int = 10) -> pd.DataFrame:
        """The items that the model takes to be most like this one."""
        model, ids = self.recommender(output), self.graph.ids[self.graph.users :]
        model = Filter() if isinstance(model, Popular) else model
        likeness = model.affinities(self.logs[EVERYTHING], np.arange(len(ids)), item)
        order = np.argsort(-likeness, kind="stable")
        order = order[order != item][:top]
        return pd.DataFrame({"item": ids[order], "likeness": likeness[order]})


def _shuffled_within_users(user: Ints, seed: int) -> Floats:
    """For each row, the share of its user's rows that come before it in a random order.

    A random offset gives small users their fair chance of a held-out row; each keeps the first.
    """
    rng = np.random.default_rng(seed)
    rank = pd.Series(rng.random(len(user))).groupby(user).rank(method="first").to_numpy() - 1
    sizes = np.bincount(user)
    return np.where(rank == 0, 0, (rank + rng.random(len(sizes))[user]) / sizes[user])
