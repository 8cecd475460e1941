"""The table that trees read of related tables: a row's own columns, and summaries along its keys.

They are unscaled: trees need no scale, and reasons then quote the user's own values.
Saved trees name columns by position, so their order and meaning are part of the run format.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from gcn_core.models.trees import WIDEST
from gcn_core.tasks.splits import split_column
from gcn_core.tasks.subgraphs import relations_named
from gcn_core.training.layerless.base import known_at, label_task
from gcn_core.training.layerless.narrowing import leading, most_telling
from gcn_core.training.layerless.paths import Path, Walks, paths_of
from gcn_core.training.setup import Setup, Weights
from gcn_core.values.arrays import Floats, Ints, Matrix, dense
from gcn_core.values.graph import shared

COMPONENTS = 24
FIRST = 8
"""Of a kind's columns, those that also get a maximum, or are compared with the rows around."""
FOLDS, MOST_LABELS = 10, 32
SMOOTHING = 2.0
"""A history counts as if it also had so many rows with the mean label."""


class Columns(NamedTuple):
    titles: list[str]
    values: Floats


def columns_of_kinds(setup: Setup) -> Weights:
    """For each kind, the features that vary in it: as they are or, past the commonest, narrowed."""
    if setup.inputs.source != "features":
        return {}
    graph, task = setup.graph, label_task(setup)
    found: Weights = {}
    x, present = _features(setup), setup.present
    for k, span in enumerate(graph.spans.values()):
        own = sp.csr_array(x[present[(span.start <= present) & (present < span.stop)]])
        if not own.shape[0]:
            continue
        varied = np.flatnonzero(own.max(axis=0).toarray() > own.min(axis=0).toarray())
        varied = varied[np.argsort(-(own != 0).sum(axis=0)[varied], kind="stable")]
        found[f"kept/{k}"], rest = varied[:WIDEST], varied[WIDEST:]
        if len(rest) and k == 0:  # The labelled kind.
            train = task.cases["train"]
            telling = most_telling(x[train][:, rest], task.target.matrix(train)[0])
            found["kept/0"] = np.r_[found["kept/0"], rest[telling]]
        if min(len(rest), own.shape[0]) > COMPONENTS:
            found[f"rest/{k}"], found[f"basis/{k}"] = rest, leading(own[:, rest], COMPONENTS)
    return found


def _features(setup: Setup) -> Matrix:
    """Of the whole graph, not of training's view of it: the walks keep to the dates themselves."""
    graph, inputs = setup.graph, setup.inputs
    return shared(graph, "unscaled of all", inputs.spec, lambda: inputs.unscaled(graph))


@dataclass(frozen=True, eq=False)
class KeyTable:
    setup: Setup
    weights: Weights

    def __iter__(self) -> Iterator[Columns]:
        """A few columns at a time, with a row for each case."""
        graph, config = self.setup.graph, self.setup.config
        own = graph.kinds[0].name
        yield self._of_kind(own)
        skipped = relations_named(graph, config.skip_relations)
        for path in paths_of(graph, config.depth, skipped):
            if config.summaries == "all":
                yield from self._summaries(path)
            if path.kind == own and not self._held_apart(path):
                yield self._history(path)

    @cached_property
    def _walks(self) -> Walks:
        graph, dated = self.setup.graph, label_task(self.setup).dated
        return shared(graph, "walks", dated, lambda: Walks(graph, dated))

    def _of_kind(self, kind: str) -> Columns:
        graph, weights = self.setup.graph, self.weights
        k, span = list(graph.spans).index(kind), graph.spans[kind]
        if f"kept/{k}" not in weights:
            return Columns([], np.zeros((span.stop - span.start, 0)))
        x, kept, names = _features(self.setup)[span], weights[f"kept/{k}"], self.setup.inputs.names
        titles, values = [names[j] for j in kept], dense(x[:, kept])
        if f"basis/{k}" not in weights:
            return Columns(titles, values)
        narrowed = x[:, weights[f"rest/{k}"]] @ weights[f"basis/{k}"]
        titles += [f"rarer features of {kind}, component {j + 1}" for j in range(COMPONENTS)]
        return Columns(titles, np.hstack([values, narrowed]))

    def _summaries(self, path: Path) -> Iterator[Columns]:
        graph, walks = self.setup.graph, self._walks
        titles, values = self._of_kind(path.kind)
        returns = path.kind == graph.kinds[0].name
        count = walks.over(path, np.ones((len(values), 1)))
        yield Columns([f"number of {path.title}"], count)
        if walks.dated and not path.single:
            yield self._recency(path)
        for start in range(0, min(len(titles), 2 * FIRST if returns else len(titles)), FIRST):
            names, part = titles[start : start + FIRST], values[:, start : start + FIRST]
            mean = walks.over(path, part) / count.clip(1)
            what = "{} of {}" if path.single else "mean {} over {}"
            yield Columns([what.format(name, path.title) for name in names], mean)
            if start or (path.single and not returns):
                continue
            if returns:
                yield Columns([f"{name} above that of {path.title}" for name in names], part - mean)
            else:
                most = np.where(count > 0, walks.over(path, part, "max"), 0)
                yield Columns([f"greatest {name} over {path.title}" for name in names], most)

    def _recency(self, path: Path) -> Columns:
        graph = self.setup.graph
        times = np.nan_to_num(np.asarray(graph.node_times), nan=-np.inf)[:, None]
        latest = self._walks.over(path, times[graph.spans[path.kind]], "max", older=True)
        with np.errstate(invalid="ignore"):
            since = times[: graph.num_cases] - latest
        since = np.where(np.isfinite(since), since, -1)
        return Columns([f"time since the last of {path.title}"], since)

    def _held_apart(self, path: Path) -> bool:
        """Under a split by group, only training rows would have a history in their group."""
        setup = self.setup
        column = split_column(label_task(setup).graph, setup.config)
        first = path.steps[0]
        keys = (setup.graph.schema.keys[k] for k in (first.relation, first.second) if k >= 0)
        return any(key.columns == (column,) for key in keys)

    @cached_property
    def _labels(self) -> tuple[Columns, Floats, Ints]:
        """1 and the label for each known case, the mean label, and each case's fold or −1."""
        task, rows = label_task(self.setup), known_at(self.setup)
        ideal, names = np.nan_to_num(task.target.actual(task.known) * 1.0), list(task.target.names)
        chosen = np.argsort(-ideal.mean(axis=0), kind="stable")[:MOST_LABELS]
        chosen = chosen[1:] if task.graph.label_kind == "classes" and len(names) == 2 else chosen
        known = np.zeros((self.setup.graph.num_cases, 1 + len(chosen)))
        folds, here = np.full(len(known), -1), rows >= 0
        known[rows[here]] = np.c_[np.ones(len(rows)), ideal[:, chosen]][here]
        folds[rows[here]] = np.random.default_rng(0).permutation(len(rows))[here] % FOLDS
        what = "mean {}" if task.graph.number is not None else "share of {}"
        titles = ["number of labels", *(what.format(names[j]) for j in chosen)]
        return Columns(titles, known), ideal[:, chosen].mean(axis=0), folds

    def _history(self, path: Path) -> Columns:
        """A row never reads its own label: it reads only older rows, or else only other folds."""
        (titles, known), prior, folds = self._labels
        totals = self._walks.over(path, known, older=self._walks.dated)
        for fold in () if self._walks.dated else range(FOLDS):
            own = folds == fold
            totals[own] = self._walks.over(path, known * ~own[:, None])[own]
        means = (totals[:, 1:] + SMOOTHING * prior) / (totals[:, :1] + SMOOTHING)
        titles = [f"{title} among {path.title}" for title in titles]
        return Columns(titles, np.c_[totals[:, 0], means])
