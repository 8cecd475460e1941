"""The modern recipe, on the two graphs that it was chosen on.

python -m benchmarks.modern
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

import gcn_core
from benchmarks.graphs import files, real_graph
from benchmarks.harness import at_least, leave
from benchmarks.page import Row, publish
from gcn_core.values.graph import PARTS

# The graph, the depth, how many of its official splits, the published score and the floor.
CASES = [
    ("npz-minesweeper", 2, 1, None, None),
    ("npz-minesweeper", 12, 1, 97.9, 96.5),
    ("npz-squirrel", 4, 10, 45.0, 42),
    ("npz-minesweeper", 64, 1, None, 90),
]
DEEPEST_EPOCHS = 100
"""At 64 layers an epoch takes about a second, so that run is cut short."""


def official_splits(name: str) -> list[gcn_core.Graph]:
    with np.load(files(name)["graph"]) as arrays:
        masks = np.stack([arrays[f"{part}_masks"] for part in PARTS], axis=-1)
    parts = np.where(masks.any(axis=-1), masks.argmax(axis=-1), -1)
    return [replace(real_graph(name), split=split) for split in parts]


def rows() -> Iterator[Row]:
    yield "Graph", "Layers", "Splits", "Best epoch", "Test score", "Published"
    for name, depth, splits, published, floor in CASES:
        graphs = official_splits(name)[:splits]
        limit: dict[str, Any] = {"epochs": DEEPEST_EPOCHS} if depth == 64 else {}
        runs = (gcn_core.train(graph, preset="modern", depth=depth, **limit) for graph in graphs)
        epoch, score = np.mean([(run.epoch, 100 * run.score("test")) for run in runs], axis=0)
        at_least(floor, score, f"the score on {name} at {depth} layers")
        yield f"`{name}`", depth, splits, f"{epoch:.0f}", f"{score:.1f}", published


if __name__ == "__main__":
    publish("modern", rows())
    leave()
