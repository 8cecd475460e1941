"""Test accuracy on the public splits, beside the published figures.

    python -m benchmarks.accuracy {defaults,depth,models,remedies} [--seeds N] [--resume]

Each prints a Markdown table of means ± standard deviations over seeds 0 to N − 1, and exits with 1
if a mean falls short of its floor. Cora is read, as an upload is, from ../shared/data.
"""

import argparse
import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import pandas as pd

import gcn_core
from benchmarks.graphs import real_graph
from gcn_core.settings.presets import REMEDIES, configure

Row = Sequence[object]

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
# Measured with a separate implementation of each recipe: the MLP, then each depth.
REFERENCE = {
    "kipf": (55.0, 71.7, 81.2, 79.7, 78.5, "50 ± 12", "23 ± 10", "17 ± 10"),
    "tutorial": (55.6, 72.4, 81.0, 77.6, None, 33, 28, None),
}
REFERENCE_COSINE = (None, None, 0.67, 0.59, 0.53, 0.57, 0.86, 0.999)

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


def judged(runs: pd.DataFrame, published: float | None, floor: float | None) -> Row:
    reached = floor is None or round(100 * runs["test"].mean(), 6) >= floor
    return len(runs), percent(runs["test"]), published, floor if reached else f"{floor} MISSED"


def defaults(seeds: int = 10, **options: Any) -> Iterator[Row]:
    yield "Graph", "Seeds", "Ours", "Published", "Floor"
    for name, figures in DEFAULTS.items():
        runs = gcn_core.sweep(graph(name), depths=[2], seeds=seeds, **options).rows
        yield name, *judged(runs, *figures)


def depth(seeds: int = 10, **options: Any) -> Iterator[Row]:
    yield "Layers", "MLP", *DEPTHS
    for preset, reference in REFERENCE.items():
        recipe = {"preset": preset, "seeds": seeds, **options}
        mlp = gcn_core.sweep(graph("cora"), depths=[2], model="mlp", **recipe).rows
        runs = gcn_core.sweep(graph("cora"), depths=DEPTHS, **recipe).rows
        yield f"`{preset}`", percent(mlp["test"]), *by_depth(runs)
        yield "*reference*", *reference
        cosines = runs.groupby("depth")["mean_cosine"].mean()
        yield "last hidden cosine", None, *(None if pd.isna(c) else f"{c:.3f}" for c in cosines)
        if preset == "kipf":
            yield "*reference*", *REFERENCE_COSINE


def models(seeds: int | None = None, **options: Any) -> Iterator[Row]:
    yield "Model", "Depth", "Seeds", "Ours", "Published", "Floor"
    for model, figures in MODELS.items():
        count, layers = seeds or (3 if model == "gcnii" else 5), configure(model).depth
        sweep = gcn_core.sweep(graph("cora"), model=model, depths=[layers], seeds=count, **options)
        yield f"`{model}`", layers, *judged(sweep.rows, *figures)


def remedies(seeds: int = 3, **options: Any) -> Iterator[Row]:
    yield "Layers", *REMEDY_DEPTHS
    for preset in REMEDIES:
        recipe = {"preset": preset, "seeds": seeds, **options}
        runs = gcn_core.sweep(graph("cora"), depths=REMEDY_DEPTHS, **recipe).rows
        yield f"`{preset}`", *by_depth(runs)
        if preset in PUBLISHED:
            yield "*published*", *PUBLISHED[preset]


def show(rows: Iterable[Row]) -> bool:
    """Print each row as it is finished, and return whether every floor was reached."""
    reached = True
    for number, row in enumerate(rows):
        line = " | ".join("" if cell is None else str(cell) for cell in row)
        print(f"| {line} |" + ("" if number else "\n" + "|---" * len(row) + "|"), flush=True)
        reached &= "MISSED" not in line
    return reached


def main() -> int:
    tables = {table.__name__: table for table in (defaults, depth, models, remedies)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("table", choices=tables)
    parser.add_argument("--seeds", type=int, default=argparse.SUPPRESS)
    parser.add_argument(
        "--resume",
        action="store_true",
        dest="cache",
        help="keep finished runs and reuse them; they are keyed by settings, not by code",
    )
    options = vars(parser.parse_args())
    try:
        return (
            0 if show(tables[options.pop("table")](progress=sys.stderr.isatty(), **options)) else 1
        )
    except gcn_core.InputError as error:
        parser.error(str(error))


if __name__ == "__main__":
    sys.exit(main())
