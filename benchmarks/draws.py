"""New cases for the diagnosis, drawn by lot: a graph, and settings meant to cause one verdict."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from numpy.random import Generator, default_rng

from benchmarks.cases import BARE, RESTRAINED, SOUND_START, few
from benchmarks.graphs import real_graph
from benchmarks.interventions import Case
from benchmarks.synthetic import cliques, couriers, forest, lattice, rewired
from gcn_core.loading.synthetic import barbells
from gcn_core.values.graph import Graph

T = TypeVar("T")
Settings = dict[str, Any]

REAL, GENERATED, BOTTLENECKS = 5, 3, 8
"""Cases for each of seven verdicts, and for the eighth, which no real graph at hand has."""
CITATIONS = ("cora-planetoid", "citeseer", "npz-cora-ml")
"""The real graphs whose edges and features both say much."""


def drawn(seed: int) -> Iterator[Case]:
    rng = default_rng(seed)
    for cause, (names, recipe) in _RECIPES.items():
        for number in range(REAL + GENERATED):
            graph = real_graph(_pick(rng, names)) if number < REAL else _generated(rng, cause)
            settings, cure = recipe(rng)
            settings |= {"seed": int(rng.integers(50)), "split_seed": int(rng.integers(50))}
            graph = rewired(graph) if cause == "graph_does_not_help" else graph
            yield Case(cause, graph, settings, cure)
    for _ in range(BOTTLENECKS):
        modern = {"preset": "modern", "hidden": 32, "epochs": 100, "depth": _pick(rng, (2, 4, 6))}
        settings = _pick(rng, (modern, modern, {"model": "sage", "hidden": 24, "epochs": 100}))
        yield Case("bottleneck", _squeezed(rng), settings, {"virtual_node": True})


def _pick(rng: Generator, options: Sequence[T]) -> T:
    return options[int(rng.integers(len(options)))]


def _generated(rng: Generator, cause: str) -> Graph:
    seed, width = int(rng.integers(1000)), 120 if cause == "overfitting" else 12
    separation = rng.uniform(0.4, 0.8) if cause == "too_shallow" else rng.uniform(1.4, 2.2)
    shapes: list[Callable[[], Graph]] = [
        lambda: cliques(seed, _pick(rng, (9, 12, 15)), rng.uniform(0.5, 2), separation, width),
        lambda: lattice(seed, _pick(rng, (7, 10, 14)), separation, width),
        lambda: forest(seed, rng.uniform(0.9, 0.98), separation, width),
    ]
    return _pick(rng, shapes)()


def _squeezed(rng: Generator) -> Graph:
    seed, shape = int(rng.integers(1000)), _pick(rng, ("barbells", "ring", "lollipop", "tree"))
    if shape == "barbells":
        return barbells(seed, 80, _pick(rng, (10, 12, 20)), _pick(rng, (3, 4, 6)))
    return couriers(seed, shape, _pick(rng, (18, 22, 26)))


def _healthy(rng: Generator) -> tuple[Settings, Settings]:
    appnp = {"model": "appnp", "depth": _pick(rng, (4, 8)), "epochs": 150}
    return _pick(rng, ({"hidden": 24}, {"hidden": 48}, {"hidden": 32, "depth": 3}, appnp)), {}


def _over_smoothing(rng: Generator) -> tuple[Settings, Settings]:
    linear = {"model": "sgc", "depth": int(rng.integers(30, 65))}
    return _pick(rng, (linear, linear, {"depth": int(rng.integers(18, 28))} | SOUND_START)), {}


def _failed_to_train(rng: Generator) -> tuple[Settings, Settings]:
    options: list[tuple[Settings, Settings]] = [
        ({"depth": int(rng.integers(8, 15)), "hidden": _pick(rng, (8, 12))}, SOUND_START),
        ({"lr": float(rng.uniform(5e-5, 3e-4))}, {"lr": 0.01}),
        ({"epochs": int(rng.integers(2, 8))}, {"epochs": 200}),
        ({"weight_decay": float(rng.uniform(0.3, 2)), "decay_on": "all"}, {"weight_decay": 5e-4}),
    ]
    return _pick(rng, options)


def _overfitting(rng: Generator) -> tuple[Settings, Settings]:
    loud = {"model": "sage", "hidden": _pick(rng, (16, 32)), "epochs": 100, "feature_norm": "none"}
    norm = {"layer_norm": _pick(rng, ("none", "layer", "batch"))}
    return loud | norm | BARE | few(int(rng.integers(6, 25))), RESTRAINED


def _too_shallow(rng: Generator) -> tuple[Settings, Settings]:
    options = ({"hidden": 24}, {"model": "sgc"}, {"model": "appnp", "epochs": 120})
    return {**_pick(rng, options), "depth": 1}, {"depth": _pick(rng, (2, 3, 4))}


def _weak_recipe(rng: Generator) -> tuple[Settings, Settings]:
    deaf = {"model": "appnp", "depth": 4, "alpha": float(rng.uniform(0.85, 1)), "epochs": 120}
    return _pick(rng, ({"model": "mlp", "hidden": 32}, deaf)), {"preset": "gcn"}


def _any_model(rng: Generator) -> tuple[Settings, Settings]:
    return {"model": _pick(rng, ("gcn", "sgc")), "depth": int(rng.integers(1, 6))}, {}


_RECIPES = {
    "healthy": (CITATIONS, _healthy),
    "over_smoothing": ((*CITATIONS, "email-eu-core"), _over_smoothing),
    "failed_to_train": ((*CITATIONS, "email-eu-core"), _failed_to_train),
    "overfitting": (CITATIONS, _overfitting),
    "too_shallow": (CITATIONS, _too_shallow),
    "weak_recipe": ((*CITATIONS, "email-eu-core", "airports-usa"), _weak_recipe),
    "graph_does_not_help": ((*CITATIONS, "twitch-ptbr", "geomgcn-texas"), _any_model),
}
