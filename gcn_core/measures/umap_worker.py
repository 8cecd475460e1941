"""Fit UMAP layouts in a process of its own.

There numba can compile for a minute without holding up a page, and is never called twice at once.
Requests and replies are pickles on the pipes of the parent that started it.
"""

import os
import pickle
import sys
import warnings

import numpy as np
from sklearn.neighbors import NearestNeighbors

from gcn_core.measures.projection import linear_layout
from gcn_core.measures.smoothness import unit_rows
from gcn_core.measures.umap_import import umap_class
from gcn_core.system import machine
from gcn_core.values.arrays import Floats

NEIGHBOURS = 15


def umap_layout(h: Floats, start: Floats | None, refine: bool) -> Floats:
    """UMAP from the layout ``start``: a short, gentle fit if it is an earlier frame of this layer.

    Equal rows are fitted once and share a point; UMAP would scatter them into a false cloud.
    """
    unit = unit_rows(h)
    alive = np.isfinite(unit[:, 0])
    rows, first, place = np.unique(
        unit[alive].round(7), axis=0, return_index=True, return_inverse=True
    )
    if len(rows) < 5:  # Too few to have neighbourhoods, and PCA shows so few faithfully.
        return linear_layout(h)
    rows -= rows.mean(0)
    rows /= rows.std()  # A collapsed layer's differences would vanish in UMAP's float32.
    count = min(NEIGHBOURS, len(rows) - 1)
    distances, neighbours = NearestNeighbors(algorithm="brute").fit(rows).kneighbors(rows, count)
    init = np.nan_to_num((linear_layout(h) if start is None else start)[alive][first])
    init += np.random.default_rng(0).normal(0, 1e-3 * (init.std() or 1), init.shape)
    with warnings.catch_warnings(action="ignore"):  # It warns of options that are deliberate here.
        fitted = umap_class()(
            n_neighbors=count,
            precomputed_knn=(neighbours.astype(np.int32), distances.astype(np.float32)),
            init=init.astype(np.float32),
            n_epochs=30 if refine else 100,
            learning_rate=0.25 if refine else 1.0,
            compatibility_layout=False,
            random_state=0,
        ).fit_transform(rows.astype(np.float32))
    points = np.full((len(h), 2), np.nan)
    points[alive] = fitted[place]
    return points - np.nanmean(points, axis=0)


def serve() -> None:
    if hasattr(os, "nice"):
        os.nice(10)  # Training and the page come first.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Whatever a library prints must not land among the replies.
    for count in (200, 2500):  # Small and large layouts compile kernels of their own.
        rows = np.random.default_rng(0).random((count, 4))
        reply = umap_layout(rows, rows[:, :2], refine=True)  # The first reply means "ready".
    while True:
        pickle.dump(reply, replies)
        replies.flush()
        try:
            reply = umap_layout(*pickle.load(sys.stdin.buffer))
        except EOFError:
            return


if __name__ == "__main__":
    machine.end_with(int(sys.argv[1]))
    serve()
