"""Test accuracy on the public splits, beside the published figures.

python -m benchmarks.accuracy [defaults] [models] [depth] [remedies] [--seeds N] [--resume]

Cells are means ± standard deviations over seeds 0 to N − 1. Cora is read, as an upload is, from
../shared/data.
"""

import argparse
import sys
from collections.abc import Iterator
from typing import Any

import pandas as pd

import gcn_core
from benchmarks.graphs import real_graph
from benchmarks.harness import at_least, leave, parser_for
from benchmarks.page import Row, publish
from gcn_core.settings.presets import REMEDIES, configure

# The published score, and the floor that our mean must reach.
DEFAULTS = {"cora": (81.5, 80.8), "citeseer": (70.3, 69.5), "pubmed": (79.0, 78.3)}
MODELS = {
    "sgc": (81.0, 80.0),
    "gat": (83.0, 82.0),
    "appnp": (83.3, 82.5),
    "gcnii": (85.5, 84.5),
    "sage": (None, None),
    "gin": (None, None),
}

DEPTHS = (1, 2, 3, 4, 8, 16, 32)
# Accuracy of the MLP, then at each depth.
REFERENCE = {
    "kipf": "55.0, 71.7, 81.2, 79.7, 78.5, 50 ± 12, 23 ± 10, 17 ± 10; "
    "cosines 0.67, 0.59, 0.53, 0.57, 0.86, 0.999",
    "tutorial": "55.6, 72.4, 81.0, 77.6, unmeasured, 33, 28, unmeasured",
}

REMEDY_DEPTHS = (2, 4, 8, 16, 32, 64)
# Tuned for each depth and without error bars, so they give a shape and no floor.
PUBLISHED = {
    "residual": (None, 78.8, 75.6, 72.2, 76.6, 61.1),
    "dropedge": (82.8, 82.0, 75.8, 75.7, 62.5, 49.5),
    "jk": (None, 80.2, 80.7, 80.2, 81.1, 71.5),
    "gcnii": (82.2, 82.6, 84.2, 84.6, 85.4, 85.5),
}


def graph(name: str) -> gcn_core.Graph:
    """The bundled Cora has a split of its own, not the public one."""
    return real_graph("cora-planetoid" if name == "cora" else name)


def percent(scores: pd.Series) -> str:
    return f"{100 * scores.mean():.1f} ± {100 * scores.std():.1f}"


def by_depth(runs: pd.DataFrame) -> list[str]:
    return [percent(scores) for _, scores in runs.groupby("depth")["test"]]


def judged(name: str, runs: pd.DataFrame, published: float | None, floor: float | None) -> Row:
    at_least(floor, round(100 * runs["test"].mean(), 6), f"the accuracy of {name}")
    return len(runs), percent(runs["test"]), published


def defaults(seeds: int = 10, **options: Any) -> Iterator[Row]:
    yield "Graph", "Seeds", "Ours", "Published"
    for name, figures in DEFAULTS.items():
        runs = gcn_core.sweep(graph(name), depths=[2], seeds=seeds, **options).rows
        yield f"`{name}`", *judged(name, runs, *figures)


def depth(seeds: int = 10, **options: Any) -> Iterator[Row]:
    yield "Layers", "MLP", *DEPTHS
    for preset, reference in REFERENCE.items():
        recipe = {"preset": preset, "seeds": seeds, **options}
        mlp = gcn_core.sweep(graph("cora"), depths=[2], model="mlp", **recipe).rows
        runs = gcn_core.sweep(graph("cora"), depths=DEPTHS, **recipe).rows
        yield f"`{preset}`", percent(mlp["test"]), *by_depth(runs)
        cosines = runs.groupby("depth")["mean_cosine"].mean()
        yield "last hidden cosine", None, *(None if pd.isna(c) else f"{c:.3f}" for c in cosines)
        print(f"A separate implementation of {preset} gives {reference}.", file=sys.stderr)


def models(seeds: int | None = None, **options: Any) -> Iterator[Row]:
    yield "Model", "Depth", "Seeds", "Ours", "Published"
    for model, figures in MODELS.items():
        count, layers = seeds or (3 if model == "gcnii" else 5), configure(model).depth
        sweep = gcn_core.sweep(graph("cora"), model=model, depths=[layers], seeds=count, **options)
        yield f"`{model}`", layers, *judged(model, sweep.rows, *figures)


def remedies(seeds: int = 3, **options: Any) -> Iterator[Row]:
    yield "Layers", *REMEDY_DEPTHS
    for preset in REMEDIES:
        recipe = {"preset": preset, "seeds": seeds, **options}
        runs = gcn_core.sweep(graph("cora"), depths=REMEDY_DEPTHS, **recipe).rows
        yield f"`{preset}`", *by_depth(runs)
        if preset in PUBLISHED:
            yield "*published*", *PUBLISHED[preset]


PARTS = {
    "defaults": lambda options: publish("defaults", defaults(**options)),
    "models": lambda options: publish("models", models(**options)),
    "depth": lambda options: publish("depth", depth(**options)),
    "remedies": lambda options: publish("remedies", remedies(**options)),
}

if __name__ == "__main__":
    parser = parser_for(__doc__, PARTS)
    parser.add_argument("--seeds", type=int, default=argparse.SUPPRESS)
    parser.add_argument("--resume", action="store_true", dest="cache", help="keep and reuse runs")
    parser.set_defaults(progress=sys.stderr.isatty())
    given = vars(parser.parse_args())
    try:
        for part in given.pop("parts"):
            PARTS[part](given)
    except gcn_core.InputError as error:
        parser.error(str(error))
    leave()
