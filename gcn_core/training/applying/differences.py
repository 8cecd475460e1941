"""How new data differs from what a model learnt, where that may spoil its answers."""

from collections.abc import Iterator

import numpy as np
import scipy.sparse as sp

from gcn_core.loading.notes import listed
from gcn_core.training.applying.new_data import columns_read
from gcn_core.training.setup import Setup
from gcn_core.values.arrays import Floats, dense
from gcn_core.values.attributes import Attributes
from gcn_core.values.features import FeatureSpec
from gcn_core.values.graph import Graph, shared

MORE_MISSING = 0.05
"""A column is reported once this share of the nodes more lack a value that the model knows."""
OTHER_UNIT, OTHER_PERIOD = 10, 3
FEW_ADDED = 20
"""Fewer new nodes say nothing of what is usual among them."""


def differences(setup: Setup, new: Graph) -> Iterator[str]:
    trained, spec = setup.graph, columns_read(setup)
    source, target = (trained.schema.roles.get(end) for end in ("source", "target"))
    if source and (target, source) == tuple(map(new.schema.roles.get, ("source", "target"))):
        yield (
            f"In training, edges ran from {source!r} to {target!r}, and here they run the other "
            "way. Read the new graph with the same source and target."
        )
    if (trained.weights is None) != (new.weights is None) and not new.adds:
        had = "had no" if trained.weights is None else "had"
        yield f"The training graph {had} edge weights, unlike this one. See the weight option."
    if trained.keyed:
        yield from _unknown_rows(trained, new)
    elif new.adds and new.num_cases < FEW_ADDED:
        yield from _odd_values(trained, new, spec)
        return
    yield from _edge_differences(setup, new)
    if not spec.width or trained.attributes is None or new.attributes is None:
        return
    old, fresh = trained.attributes, new.attributes
    if trained.kinds or new.kinds:
        old, fresh = old.take(np.arange(trained.num_cases)), fresh.take(np.arange(new.num_cases))
    names = np.array([c.name for c in spec.numbers] + [c.name for c in spec.categories])
    before, now = _missing(old, spec), _missing(fresh, spec)
    for k in np.flatnonzero(now > before + MORE_MISSING)[:10]:
        yield (
            f"In the column '{names[k]}', {now[k]:.0%} of the values are blank or unknown to the "
            f"model, against {before[k]:.0%} in training. Check their spelling."
        )
    scaled = [column.name for column in spec.numbers if column.kind == "number"]
    before, now = _size(old, scaled), _size(fresh, scaled)
    ratio = np.maximum(before, now) / np.where(before * now > 0, np.minimum(before, now), np.inf)
    for k in np.flatnonzero(ratio > OTHER_UNIT)[:10]:
        yield (
            f"The column '{scaled[k]}' is about {now[k]:.3g} here, and was about {before[k]:.3g} "
            "in training. Check its unit and its decimal mark."
        )
    outside = _outside(old, fresh, scaled) * (ratio <= OTHER_UNIT)
    for k in np.flatnonzero(outside > 0.5)[:10]:
        yield (
            f"In the column '{scaled[k]}', {outside[k]:.0%} of the values lie beyond all that the "
            "model trained on, as later dates do, so its answers may be off. Train again with the "
            "column under --ignore or, for a date, --split-by."
        )


def _unknown_rows(trained: Graph, new: Graph) -> Iterator[str]:
    for old, kind in zip(trained.kinds[1:], new.kinds[1:], strict=True):
        named = new.ids[new.spans[kind.name]][kind.listed :]
        if old.listed and len(unknown := named.difference(trained.ids)):
            yield (
                f"Keys name {listed(unknown, 5)}, which no table of {kind.name} has. The model "
                "takes usual values for them."
            )


def _odd_values(trained: Graph, new: Graph, spec: FeatureSpec) -> Iterator[str]:
    """Few rows have no distribution, so each is held to what training had."""
    if not spec.width or trained.attributes is None or new.attributes is None:
        return
    ids, fresh = new.ids[: new.num_cases], new.attributes.take(np.arange(new.num_cases))
    for column in spec.categories:
        words = fresh.words(column.name)
        if (odd := ((words != "") & ~words.isin(column.categories)).to_numpy()).any():
            yield f"The model does not know the {column.name!r} of {listed(ids[odd], 5)}."
    names = [column.name for column in spec.numbers if column.kind == "number"]
    if not names:
        return
    old = trained.attributes
    low, high = shared(trained, "ranges", names, lambda: _ranges(dense(old.select(names))))
    values = dense(fresh.select(names))
    far = (values < 2 * low - high) | (values > 2 * high - low)
    for k in np.flatnonzero(far.any(axis=0))[:10]:
        yield (
            f"The {names[k]!r} of {listed(ids[far[:, k]], 5)} lies far outside training's "
            f"{low[k]:.3g} to {high[k]:.3g}, so the answers there and nearby may be off."
        )
    if (blank := np.isnan(values).all(axis=1)).any():
        yield f"The new nodes {listed(ids[blank], 5)} have no values. Check their spelling."


def _ranges(values: Floats) -> tuple[Floats, Floats]:
    return np.fmin.reduce(values), np.fmax.reduce(values)


def _edge_differences(setup: Setup, new: Graph) -> Iterator[str]:
    """Of the summaries of a node's rows: how many it has, and what they hold."""
    if not setup.inputs.edge_spec.width:
        return
    columns, old, fresh = setup.inputs.edge_columns, setup.message_graph.arcs, new.arcs
    before, now = (2 * len(rows) / max(len(np.unique(rows.ends)), 1) for rows in (old, fresh))
    if not new.adds and max(before, now) > OTHER_PERIOD * min(before, now):
        yield (
            f"A node has about {now:.3g} edge rows here, and had {before:.3g} in training. "
            "The model counts and totals them, so give it a period as long as training's, or join "
            "these rows to the old ones with --add."
        )
    for name in columns:
        (kind, before), (_, now) = (_typical(graph, name) for graph in (setup.message_graph, new))
        if max(before, now) > OTHER_PERIOD * min(before, now) > 0:
            yield (
                f"The edge column {name!r} is about {now:.3g} here, and was about {before:.3g} in "
                "training. Check its unit and its decimal mark."
                if kind == "number"
                else f"The edges' {name!r} spans {now / before:.2g} times the period of training. "
                "The model reads ages, totals and counts, so give it a period of like length."
            )


def _typical(graph: Graph, name: str) -> tuple[str, float]:
    """An edge column's kind, and a number's median size or the span of times. Else 0."""
    for column, values in graph.edge_values:
        if column.name == name and len(known := values[np.isfinite(values) & (values != 0)]):
            span = 0 if graph.adds else np.ptp(known)
            sizes = {"number": np.median(abs(known)), "time": span}
            return column.kind, float(sizes.get(column.kind, 0))
    return "", 0.0


def _outside(trained: Attributes, new: Attributes, names: list[str]) -> Floats:
    before, now = dense(trained.select(names)), dense(new.select(names))
    low, high = _ranges(before)
    return ((now < low) | (now > high)).mean(0)


def _missing(attributes: Attributes, spec: FeatureSpec) -> Floats:
    numbers = sp.csr_array(attributes.select([column.name for column in spec.numbers]))
    rows, columns = numbers.shape
    blank = np.bincount(numbers.indices[np.isnan(numbers.data)], minlength=columns)
    unknown = [rows - attributes.one_hot(c.name, c.categories).nnz for c in spec.categories]
    return np.r_[blank, unknown] / rows


def _size(attributes: Attributes, names: list[str]) -> Floats:
    """Each column's mean absolute value, with blanks as zeros."""
    return np.nan_to_num(np.abs(dense(attributes.select(names)))).mean(0)
