"""The lists of items that are handed over, and the reasons for their entries."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
import scipy.sparse as sp
from numpy.typing import NDArray

from gcn_core.system.words import count_of
from gcn_core.tasks.pairs.base import Reason, position
from gcn_core.tasks.pairs.recommenders import Log, Popular, Recommender, servers
from gcn_core.values.arrays import Ints
from gcn_core.values.graph import Graph


class Users(NamedTuple):
    """Those who are to get a list."""

    ids: pd.Index
    positions: Ints
    """Among the users of training, or −1."""
    seen: sp.csr_array
    """Users × items: all that they have already."""

    @classmethod
    def of(cls, trained: Graph, whole: Log, new: Graph | None) -> Self:
        """The users of the ``new`` log, with the items of both logs; or else those of training."""
        first = trained.users
        if new is None:
            return cls(trained.ids[:first], np.arange(first), whole.matrix)
        positions = trained.ids[:first].get_indexer(new.ids[: new.users])
        item = trained.ids[first:].get_indexer(new.ids[new.edges[1]])
        old = sp.diags_array((positions >= 0).astype(float)) @ whole.matrix[positions]
        entries = np.ones((item >= 0).sum()), (new.edges[0, item >= 0], item[item >= 0])
        both = old + sp.csr_array(entries, old.shape) > 0
        return cls(new.ids[: new.users], positions, sp.csr_array(both, dtype=np.float32))

    def only(self, id: str) -> "Users":
        one = [position(self.ids, id, "user")]
        return Users(self.ids[one], self.positions[one], self.seen[one])


@dataclass(frozen=True, eq=False)
class ItemLists:
    model: Recommender
    whole: Log
    items: pd.Index
    trained_on: NDArray[np.bool]
    """For each user of training, whether the model learnt from any of their interactions."""

    def _servers(self, users: Users, follow: bool) -> Iterator[tuple[Recommender, str, Ints]]:
        known = (users.positions >= 0) & self.trained_on[users.positions]
        return servers(self.model, known, follow & (np.diff(users.seen.indptr) > 0))

    def table(self, users: Users, length: int, follow: bool = True) -> pd.DataFrame:
        """Without ``follow``, a user whom the model does not know gets the popular items."""
        shape = count, length = len(users.ids), min(length, len(self.items))
        lists, scores, bases = np.full(shape, -1), np.zeros(shape), np.full(count, "", object)
        for model, basis, own in self._servers(users, follow):
            seen, bases[own] = users.seen[own], basis
            for rows, best, top in model.lists(
                self.whole, users.positions[own], seen, seen, length
            ):
                if isinstance(model, Popular):  # Whole counts again, and no −0.
                    top = np.ceil(top) + 0
                lists[own[rows]], scores[own[rows]] = best, top
        row, rank = np.nonzero(lists >= 0)
        return pd.DataFrame(
            {
                "user": users.ids[row],
                "rank": rank + 1,
                "item": self.items[lists[row, rank]],
                "score": scores[row, rank],
                "basis": bases[row].astype(str),
            }
        )

    def reasons(self, user: Users, id: str) -> list[Reason]:
        """The one ``user``'s own items that speak for the item ``id``, or else its popularity."""
        item, had, ids = position(self.items, id, "item"), user.seen.indices, self.items
        model, _, _ = next(self._servers(user, follow=True))
        effects = model.affinities(self.whole, had, item)
        best = np.argsort(-effects, kind="stable")[: np.count_nonzero(effects > 0)]
        popular = Reason("popular item", ids[item], count_of(self.whole.counts[item], "user"), 0.0)
        return [Reason("their item", ids[had[k]], "", effects[k]) for k in best] or [popular]
