"""Two-dimensional pictures of layers. They show directions only, as the cosine does.

A row with no direction, being zero or not finite, comes back as NaN and is not drawn.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh

from gcn_core.measures.smoothness import unit_rows
from gcn_core.measures.umap_client import shared_worker
from gcn_core.values.arrays import Floats, Ints
from gcn_core.values.trace import Trace

IN_A_ROW = 9


@dataclass(frozen=True, eq=False)
class Picture:
    """Points for the drawn nodes of each layer of a trace."""

    trace: Trace
    method: str
    """``UMAP``, or ``PCA`` for the linear view."""
    layouts: tuple[Floats, ...]
    layers: tuple[int, ...]
    """Which layers of the trace these are."""

    @property
    def nodes(self) -> Ints:
        return drawn_nodes(self.trace, self.layers)


def sample(total: int, limit: int) -> Ints:
    """At most ``limit`` positions, the same on every call, so that frames can be compared."""
    return np.sort(np.random.default_rng(0).choice(total, min(total, limit), replace=False))


def drawn_layers(trace: Trace, every: bool = True) -> tuple[int, ...]:
    """All layers, or as many as fit in a row: the first two, the last two, and some between.

    Those lie closer together near the input, where most of a collapse happens.
    """
    count = len(trace.activations)
    if every or count <= IN_A_ROW:
        return tuple(range(count))
    spaced = np.geomspace(1, count - 2, IN_A_ROW - 3)
    hidden = [max(round(place), least) for least, place in enumerate(spaced, 1)]
    return (0, *hidden, count - 1)


def drawn_nodes(trace: Trace, layers: tuple[int, ...]) -> Ints:
    """The nodes in each panel. More panels are smaller, and get fewer."""
    return sample(len(trace.ids), int(np.clip(30_000 / len(layers), 500, 3000)))


def is_number(trace: Trace, layer: int) -> bool:
    """Whether the layer is the predicted number, which has a size but no direction."""
    return trace.number is not None and layer == len(trace.activations) - 1


def _number_line(values: Floats) -> Floats:
    """From left to right, and spread out from top to bottom so that all can be seen."""
    values = np.where(np.isfinite(values), values, np.nan).astype(float)
    low, high = np.nanquantile(values, [0.005, 0.995]) if np.isfinite(values).any() else (0, 0)
    across = (2 * values - low - high) / (high - low or 1)
    heights = np.random.default_rng(0).uniform(-0.4, 0.4, len(values))
    return np.c_[across, np.where(np.isnan(across), np.nan, heights)]


def linear_layout(h: Floats) -> Floats:
    """PCA of the unit rows, scaled so that the cloud's root-mean-square radius is their spread.

    Two components hold little of a wide layer's variance. Unscaled, it would look collapsed.
    """
    unit = unit_rows(h)
    alive = np.isfinite(unit[:, 0])
    points = np.full((len(h), 2), np.nan)
    if alive.any():
        centred = unit[alive] - unit[alive].mean(0)
        centred = np.pad(centred, [(0, 0), (0, max(2 - h.shape[1], 0))])
        scatter = centred.T @ centred
        kept, axes = eigh(scatter, subset_by_index=[len(scatter) - 2, len(scatter) - 1])
        stretch = np.sqrt(scatter.trace() / kept.sum()) if kept.sum() > 0 else 0
        points[alive] = centred @ axes[:, ::-1] * stretch
    return points


def align(points: Floats, reference: Floats) -> Floats:
    """Turn or mirror ``points`` about the origin to lie closest to ``reference`` (Procrustes)."""
    left, _, right = np.linalg.svd(np.nan_to_num(points).T @ np.nan_to_num(reference))
    return points @ left @ right


def layouts(
    trace: Trace,
    layers: tuple[int, ...],
    fit: Callable[[Floats, Floats | None, bool], Floats],
    earlier: Picture | None = None,
) -> Iterator[Floats]:
    """Each layer's points, grown from and aligned with its earlier frame or else the layer before.

    Without ``earlier`` the result depends on the trace alone, and so can be repeated.
    """
    nodes = drawn_nodes(trace, layers)
    points = None
    for place, k in enumerate(layers):
        h = trace.activations[k]
        if is_number(trace, k):
            yield _number_line(h[nodes, 0])
            continue
        if earlier and earlier.trace.activations[k] is h:  # A layer that does not learn stays put.
            yield earlier.layouts[place]
            continue
        start = earlier.layouts[place] if earlier else points
        points = fit(h[nodes], start, bool(earlier))
        points = points if start is None else align(points, start)
        yield points


def linear_picture(trace: Trace, earlier: Picture | None = None, every: bool = True) -> Picture:
    layers = drawn_layers(trace, every)
    found = layouts(trace, layers, lambda h, *_: linear_layout(h), earlier)
    return Picture(trace, "PCA", tuple(found), layers)


def umap_picture(trace: Trace, every: bool = True) -> Picture:
    layers = drawn_layers(trace, every)
    found = layouts(trace, layers, shared_worker().fit_when_ready)
    return Picture(trace, "UMAP", tuple(found), layers)
