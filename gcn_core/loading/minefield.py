"""A generated graph on which depth helps, after Minesweeper in Platonov et al. (2023)."""

import numpy as np
import pandas as pd
import scipy.sparse as sp

from gcn_core.loading.synthetic import with_category
from gcn_core.values.graph import Graph


def minefield(seed: int = 0) -> Graph:
    """A clue says nothing of its own square. Each square that it settles sharpens other clues."""
    rng, side = np.random.default_rng(seed), 60
    band = sp.diags_array([1, 1, 1], offsets=[-1, 0, 1], shape=(side, side), dtype=int)
    touching = sp.triu(sp.kron(band, band, format="csr"), 1)
    mines = (rng.random(side**2) < 0.2).astype(np.int64)
    counts = (touching + touching.T) @ mines
    clues = np.where(rng.random(side**2) < 0.5, "covered", counts.astype(str))
    graph = Graph(
        "minefield",
        pd.Index([f"r{row}c{column}" for row in range(side) for column in range(side)]),
        np.unique(np.array(touching.nonzero(), np.int64), axis=1),
        y=mines,
        classes=("clear", "mine"),
    )
    return with_category(graph, "clue", clues)
