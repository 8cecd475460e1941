"""Signs that a graph's scores would mislead: leaks, drift, imbalance and the like."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd
import scipy.sparse as sp

from gcn_core.loading.assemble.drift import drift, sampled_columns
from gcn_core.loading.edge_summaries import summaries
from gcn_core.loading.notes import Notes, listed
from gcn_core.loading.summary import neighbour_pairs, per_example
from gcn_core.values.arrays import Floats, Ints, dense
from gcn_core.values.graph import Graph

SAMPLE = 20_000
FEWEST_OTHERS = 5
"""With fewer labels outside the largest class, any column may sort them by luck."""


def check_signal(graph: Graph, task: str, notes: Notes) -> None:
    if graph.refusal:
        notes.warn(graph.refusal)
    if task != "recommend" and _are_constant(graph):
        notes.warn(
            f"Every node has the same features ({listed(graph.spec.columns, 5)}), so they tell "
            "a model nothing. Leave them out with --ignore, and it learns from the graph alone."
        )
    if graph.y is None or graph.read_for:
        return
    if graph.graph_of is None:
        _leaks(graph, graph.y, notes)
        drift(graph, graph.y[: graph.num_cases] >= 0, notes)
    if graph.outcome:
        return
    y = per_example(graph, graph.y)
    shares = np.bincount(y[y >= 0]) / np.count_nonzero(y >= 0)
    if shares.max() >= 0.75 or (shares.max() >= 0.5 and shares.max() >= 10 * shares.min()):
        share = min(shares.max(), 0.999)
        notes.warn(
            f"The classes are imbalanced: always predicting {graph.classes[shares.argmax()]!r} "
            f"scores {share:.{int(share > 0.99)}%}. Do not judge by accuracy, and try "
            "--class-weights."
        )
    if graph.graph_of is None:
        _low_homophily(graph.y[neighbour_pairs(graph)], 1 - float(shares @ shares), notes)


def _are_constant(graph: Graph) -> bool:
    spec = graph.spec
    if not spec.width or spec.texts or any(len(c.categories) > 1 for c in spec.categories):
        return False
    assert graph.attributes is not None
    # A few rows are enough to clear almost any table, and then the whole need not be encoded.
    few = graph.attributes.numbers[:: max(graph.num_nodes // 8, 1)]
    used = [graph.attributes.position(column.name) for column in graph.spec.numbers]
    few = dense(few[:, used])
    if (np.fmax.reduce(few) > np.fmin.reduce(few)).any():
        return False
    x = sp.csr_array(graph.x)
    return bool((x.max(axis=0).toarray() == x.min(axis=0).toarray()).all())


def _low_homophily(ends: Ints, chance: float, notes: Notes) -> None:
    """``chance`` is the share of random pairs that join different classes."""
    differ = (ends[0] != ends[1])[ends.min(axis=0) >= 0]
    if not len(differ) or (across := differ.mean()) <= 0.9 * chance:
        return
    risk = "A GCN may do no better than a model without the graph."
    if chance > 0.25:
        notes.warn(
            f"Homophily is low: {1 - across:.0%} of edges join nodes of one class, and chance "
            f"gives {1 - chance:.0%}. {risk}"
        )
    elif chance * len(differ) >= 5:  # Nearly all edges lie within the large class, whatever else.
        notes.warn(
            f"The rarer classes keep together no more than by chance: {across:.2%} of edges join "
            f"different classes, and chance gives {chance:.2%}. {risk}"
        )


def _leaks(graph: Graph, y: Ints, notes: Notes) -> None:
    rows = np.flatnonzero(y >= 0)
    rows = rows[np.linspace(0, len(rows) - 1, min(len(rows), SAMPLE)).astype(int)]
    if len(rows) < 20:
        return
    test = _leak_test(graph, rows)
    for name, values in sampled_columns(graph, rows):
        if found := test(values):
            notes.warn(
                f"The feature {name!r} {found}. Unless it will be known for new nodes, leave it "
                "out with --ignore."
            )
    for name in (column.name for column in graph.edge_columns):
        if found := next(filter(None, map(test, _as_seen_by_nodes(graph, name, rows))), ""):
            notes.warn(
                f"The edge column {name!r} {found}. A search tries it, so unless it will be known "
                "for new edges, leave it out with --ignore."
            )


def _as_seen_by_nodes(graph: Graph, name: str, rows: Ints) -> Iterator[Floats]:
    """Its extremes on either side of a node, or whether a category occurs there."""
    found = summaries(graph, [name])
    for title, values in zip(found.names, dense(found.numbers)[rows].T, strict=True):
        if " edges with " in title:
            yield np.minimum(values, 1)
        elif title.startswith(("least", "greatest")) and not np.isnan(values).all():
            yield np.where(np.isnan(values), np.nanmedian(values), values)


def _leak_test(graph: Graph, rows: Ints) -> Callable[[Floats | Ints], str]:
    outcome = graph.outcome
    if outcome is None:
        return partial(_gives_away, y=np.asarray(graph.y)[rows], classes=graph.classes)
    truths = pd.DataFrame(outcome.values[rows], columns=outcome.names).rank()
    truths = (truths - truths.mean()).fillna(0)
    truths /= np.linalg.norm(truths, axis=0).clip(1e-12)

    def follows(values: Floats | Ints) -> str:
        """By the correlation of ranks, which a logarithm or another unit leaves at 1."""
        ranks = pd.Series(values).rank()
        ranks = (ranks - ranks.mean()).fillna(0).to_numpy()
        match = abs(ranks @ truths.to_numpy()) / max(np.linalg.norm(ranks), 1e-12)
        what = "label" if outcome.kind == "number" else f"tag {outcome.names[match.argmax()]!r}"
        return f"gives the {what} away" if match.max() > 0.99 else ""

    return follows


def _gives_away(values: Floats | Ints, y: Ints, classes: tuple[str, ...]) -> str:
    """From the counts of each class at each value, so that the order of the rows has no say."""
    groups, sizes = np.unique(values, return_inverse=True, return_counts=True)[1:]
    counts = sp.csr_array((np.ones(len(y)), (groups, y)), (len(sizes), len(classes)))
    totals, squares = counts.sum(axis=0), (counts * counts).sum(axis=1)
    chance = 1 - (totals @ totals) / len(y) ** 2
    # How often the class would change between neighbours, with the rows sorted by value.
    within = (sizes**2 - squares) @ (1 / sizes)
    if 2 * len(sizes) < len(y):
        whole = within < 0.05 * chance * (len(y) - len(sizes))
    else:
        between = 1 - (counts[1:] * counts[:-1]).sum(axis=1) / (sizes[1:] * sizes[:-1])
        whole = within + between.sum() < len(classes) + 0.05 * chance * len(y)
    if whole and len(y) - totals.max() >= FEWEST_OTHERS:
        return "gives the label away"
    # A column such as the date of a fraud has its usual value, except on nodes of one class.
    marked = totals - counts[[sizes.argmax()]].toarray()[0]
    best = marked.argmax()
    pure = marked[best] >= max(20, 0.99 * marked.sum(), 0.2 * totals[best])
    if pure and (totals[best] / len(y)) ** marked[best] < 1e-6:
        share = marked[best] / totals[best]
        return f"gives the label away for {share:.0%} of the class {classes[best]!r}"
    return ""
