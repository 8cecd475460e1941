"""Recommendation: for each user, a list of the items that they do not have yet."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd
import scipy.sparse as sp
import torch
from torch import Tensor
from torch.nn.functional import softplus

from gcn_core.settings.config import Config, applies
from gcn_core.settings.presets import for_same_data
from gcn_core.system.errors import InputError
from gcn_core.tasks.metrics import metric_named
from gcn_core.tasks.pairs.base import PairTask, Reason, sampled_cases
from gcn_core.tasks.pairs.item_lists import ItemLists, Users
from gcn_core.tasks.pairs.item_splits import is_timed, split_log
from gcn_core.tasks.pairs.recommenders import Embeddings, Filter, Log, Popular, Recommender, servers
from gcn_core.tasks.subgraphs import contains, known_before, pair_keys, without_pairs
from gcn_core.tasks.task import Answering
from gcn_core.tasks.terms import TEST, TRAIN, VAL, Answers, Batch, Output, Request, Split, Targets
from gcn_core.values.arrays import Ints
from gcn_core.values.graph import PARTS, Graph

EVERYTHING = 3
"""The place after the three parts."""
SCORED_USERS = {"train": 300, "val": 5000}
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
        return [split_log(graph, config)]

    def rivals(self) -> dict[str, Config]:
        names = ("popular", "filter") if self.timed else ("filter",)
        return super().rivals() | {name: for_same_data(name, self.config) for name in names}

    @property
    def timed(self) -> bool:
        return is_timed(self.graph, self.config)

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
        users = self.graph.users
        user, item = self.graph.edges[:, np.isin(self.split.parts, parts)]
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
        found = np.flatnonzero(np.diff(self._wanted.indptr))
        return sampled_cases(found, found // self.graph.users, SCORED_USERS)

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

    def penalty(self, first_layer: Tensor, output: Tensor, targets: Targets) -> Tensor:
        """L2 on the embeddings in the batch: half the sum over a triple's three."""
        squares = first_layer.square().sum(1)
        return self.config.weight_decay * 1.5 * squares.index_select(0, targets[0]).mean()

    def recommender(self, output: Output) -> Recommender:
        if isinstance(output, Recommender):
            return output
        return Embeddings(output[: self.graph.users], output[self.graph.users :])

    def answer(self, output: Output, parts: Sequence[str] = PARTS) -> Answers:
        k = min(self.config.top_k, self._wanted.shape[1])
        answers = np.full((3 * self.graph.users, k), -1, np.int32)
        for part in parts:
            cases, code = self.cases[part], PARTS.index(part)
            known = self.activity[cases % self.graph.users] > 0
            for model, _, own in servers(self.recommender(output), known):
                users = cases[own] % self.graph.users
                log = self.logs[max(code, VAL) if model.learns_on else VAL]
                history, seen = log.matrix[users], self.logs[code].matrix[users]
                for rows, best, _ in model.lists(log, users, history, seen, k):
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

    def _lists(self, output: Output) -> ItemLists:
        items = self.graph.ids[self.graph.users :]
        return ItemLists(self.recommender(output), self.logs[EVERYTHING], items, self.activity > 0)

    def _table(
        self, output: Output, log: Graph | None, request: Request, follow: bool = True
    ) -> pd.DataFrame:
        users = Users.of(self.graph, self.logs[EVERYTHING], log)
        users = users if request.id is None else users.only(request.id)
        return self._lists(output).table(users, request.top or self.config.top_k, follow)

    def reasons(
        self, output: Output, listed: pd.DataFrame, graph: Graph | None
    ) -> Iterator[list[Reason]]:
        lists, users = self._lists(output), Users.of(self.graph, self.logs[EVERYTHING], graph)
        for user, item in zip(listed["user"], listed["item"], strict=True):
            yield lists.reasons(users.only(user), item)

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
