"""Graphs and settings that shaped the diagnosis's rules, each with its intended cause."""

from benchmarks.graphs import real_graph
from benchmarks.interventions import Case
from benchmarks.synthetic import block_model, hubs, patches, rewired, ring

SOUND_START = {"init": "identity", "dropout": 0.0}
BARE = {"dropout": 0.0, "weight_decay": 0.0}
RESTRAINED = {"dropout": 0.6, "weight_decay": 0.02}


def few(labels: int) -> dict[str, object]:
    return {"split": "per-class", "per_class": labels}


def calibration() -> list[Case]:
    """The cases that the rules were shaped on."""
    return _on_blocks_and_cora() + _on_other_shapes()


def _on_blocks_and_cora() -> list[Case]:
    cora, two, field = real_graph("cora"), real_graph("two-blocks"), real_graph("minefield")
    tight, loose = block_model(0, 0.92, 8), block_model(1, 0.55, 16)
    wide = [block_model(seed, 0.8, 14, 1.8, width=128) for seed in (2, 3, 4)]
    faint, noise = block_model(3, 0.97, 3, 0.6), block_model(4, 0, 10, 2.2)
    sage = {"model": "sage", "depth": 3, "hidden": 64}
    return [
        Case("healthy", cora, {}),
        Case("healthy", cora, {"depth": 3}),
        Case("healthy", cora, {"model": "appnp", "epochs": 200}),
        Case("healthy", tight, {"model": "sgc"}),
        Case("healthy", loose, {}),
        Case("healthy", two, {}),
        Case("over_smoothing", two, {"model": "sgc", "depth": 8}),
        Case("over_smoothing", two, {"model": "sgc", "depth": 32}),
        Case("over_smoothing", loose, {"model": "sgc", "depth": 10}),
        Case("over_smoothing", loose, {"depth": 12} | SOUND_START),
        Case("over_smoothing", loose, {"depth": 24} | SOUND_START),
        Case("over_smoothing", cora, {"model": "sgc", "depth": 64}),
        Case("failed_to_train", cora, {"depth": 8}, SOUND_START),
        Case("failed_to_train", cora, {"depth": 16}, SOUND_START),
        Case("failed_to_train", cora, {"epochs": 12}, {"epochs": 200}),
        Case("failed_to_train", tight, {"depth": 16, "hidden": 4, "dropout": 0.8}, SOUND_START),
        Case("failed_to_train", tight, {"lr": 1e-4}, {"lr": 0.01}),
        Case("failed_to_train", loose, {"depth": 4, "weight_decay": 5.0}, {"weight_decay": 5e-4}),
        Case("overfitting", wide[0], sage | BARE | few(12) | {"layer_norm": "batch"}, RESTRAINED),
        Case("overfitting", wide[1], sage | BARE | few(8), RESTRAINED),
        Case("overfitting", wide[2], sage | BARE | few(10) | {"skip": "jk"}, RESTRAINED),
        Case("overfitting", cora, {"model": "sage", "feature_norm": "none"} | BARE, RESTRAINED),
        Case("too_shallow", cora, {"depth": 1}, {"depth": 2}),
        Case("too_shallow", faint, {"model": "sgc"}, {"depth": 8}),
        Case("too_shallow", faint, {"depth": 1}, {"depth": 4}),
        Case("too_shallow", field, {"preset": "modern", "depth": 1, "epochs": 150}, {"depth": 4}),
        Case("weak_recipe", cora, {"model": "appnp", "alpha": 1, "epochs": 200}, {"preset": "gcn"}),
        Case("weak_recipe", two, {"model": "appnp", "alpha": 1, "epochs": 200}, {"preset": "gcn"}),
        Case("weak_recipe", field, {}, {"preset": "modern"}),
        Case("weak_recipe", real_graph("airports-usa"), {}, {"preset": "trees"}),
        Case("weak_recipe", tight, {"model": "mlp"}, {"preset": "gcn"}),
        Case("graph_does_not_help", noise, {}),
        Case("graph_does_not_help", noise, {"depth": 8}),
        Case("graph_does_not_help", noise, {"model": "sage"}),
        Case("graph_does_not_help", rewired(cora), {}),
    ]


def _on_other_shapes() -> list[Case]:
    citeseer, pubmed, ml = (real_graph(name) for name in ("citeseer", "pubmed", "npz-cora-ml"))
    email, squirrel = real_graph("email-eu-core"), real_graph("npz-squirrel")
    social, mixed = hubs(0, 0.8, 4, 1.5), hubs(1, 0.6, 8, 1.5)
    regions, tiles = patches(0, 2, 5, 0.55), patches(1, 9, 10, 2.0)
    stripes, world = ring(0, 100, 0.02, 0.6), ring(1, 30, 1.0, 1.8)
    broad = [hubs(2, 0.8, 5, 2.0, 200), patches(2, 3, 12, 1.7, 160), ring(2, 60, 0.2, 2.2, 96)]
    loud = {"model": "sage", "hidden": 128} | BARE
    appnp = {"model": "appnp", "epochs": 150}
    return [
        Case("healthy", citeseer, {}),
        Case("healthy", pubmed, {"hidden": 32}),
        Case("healthy", ml, {"hidden": 32, "depth": 3}),
        Case("healthy", ml, appnp | {"depth": 6}),
        Case("healthy", social, {"adjacency_norm": "row"}),
        Case("healthy", social, {"preset": "modern", "epochs": 150}),
        Case("healthy", patches(3, 3, 8, 1.6), {"depth": 4, "hidden": 32}),
        Case("healthy", ring(3, 60, 0.2, 1.6), {"model": "sgc", "depth": 3}),
        Case("over_smoothing", mixed, {"model": "sgc", "depth": 7}),
        Case("over_smoothing", mixed, {"model": "sgc", "depth": 20, "adjacency_norm": "row"}),
        Case("over_smoothing", social, {"depth": 28, "hidden": 32} | SOUND_START),
        Case("over_smoothing", tiles, {"model": "sgc", "depth": 14}),
        Case("over_smoothing", tiles, {"model": "sgc", "depth": 48}),
        Case("over_smoothing", world, {"model": "sgc", "depth": 18}),
        Case("over_smoothing", world, {"depth": 20, "hidden": 24} | SOUND_START),
        Case("over_smoothing", email, {"model": "sgc", "depth": 9}),
        Case("failed_to_train", citeseer, {"depth": 7}, SOUND_START),
        Case("failed_to_train", citeseer, {"lr": 2e-4}, {"lr": 0.01}),
        Case("failed_to_train", ml, {"depth": 12, "init": "linear"}, SOUND_START),
        Case("failed_to_train", ml, {"weight_decay": 0.01}, {"weight_decay": 1e-4}),
        Case("failed_to_train", pubmed, {"epochs": 4}, {"epochs": 200}),
        Case("failed_to_train", social, {"depth": 3, "dropout": 0.95}, {"dropout": 0.3}),
        Case("failed_to_train", world, {"depth": 5, "lr": 3.0}, {"lr": 0.01}),
        Case("failed_to_train", patches(3, 3, 8, 1.6), {"depth": 14, "hidden": 6}, SOUND_START),
        Case("overfitting", broad[0], loud | few(15), RESTRAINED),
        Case("overfitting", broad[0], loud | few(25) | {"layer_norm": "layer"}, RESTRAINED),
        Case("overfitting", broad[1], loud | few(6), RESTRAINED),
        Case("overfitting", broad[1], loud | few(20) | {"skip": "residual"}, RESTRAINED),
        Case("overfitting", broad[2], loud | few(9), RESTRAINED),
        Case("overfitting", citeseer, loud | {"layer_norm": "batch", "hidden": 32}, RESTRAINED),
        Case("overfitting", citeseer, {"feature_norm": "none", "hidden": 8} | BARE, RESTRAINED),
        Case("too_shallow", regions, {"model": "sgc", "depth": 3}, {"depth": 12}),
        Case("too_shallow", regions, {"hidden": 32}, {"depth": 6}),
        Case("too_shallow", regions, {"model": "sage", "depth": 1}, {"depth": 3}),
        Case("too_shallow", stripes, {"model": "sgc", "depth": 4}, {"depth": 16}),
        Case("too_shallow", stripes, appnp | {"depth": 2}, {"depth": 10}),
        Case("too_shallow", stripes, {"preset": "modern", "epochs": 150}, {"depth": 8}),
        Case("too_shallow", ml, {"depth": 1, "adjacency_norm": "row"}, {"depth": 3}),
        Case("weak_recipe", squirrel, {}, {"preset": "trees"}),
        Case("weak_recipe", citeseer, {"model": "mlp", "hidden": 64}, {"preset": "gcn"}),
        Case("weak_recipe", ml, appnp | {"alpha": 0.95, "depth": 5}, {"preset": "gcn"}),
        Case("weak_recipe", social, appnp | {"alpha": 0.9, "depth": 4}, {"preset": "gcn"}),
        Case("weak_recipe", world, {"model": "mlp", "depth": 3}, {"preset": "gcn"}),
        Case("weak_recipe", ring(4, 1, 0.0, 1.6), {}, {"preset": "modern"}),
        Case("weak_recipe", hubs(3, 0.4, 2, 2.2), {"self_loops": False}, {"preset": "modern"}),
        Case("graph_does_not_help", rewired(citeseer), {"hidden": 32}),
        Case("graph_does_not_help", rewired(pubmed), {"depth": 3}),
        Case("graph_does_not_help", rewired(ml), {"model": "sgc", "depth": 5}),
        Case("graph_does_not_help", hubs(4, 0, 3, 2.0), {"depth": 1}),
        Case("graph_does_not_help", hubs(5, 0, 6, 1.4), appnp),
        Case("graph_does_not_help", rewired(tiles), {"preset": "modern", "epochs": 150}),
        Case("graph_does_not_help", rewired(world), {"depth": 6}),
    ]


def reference(seeds: int) -> list[Case]:
    """Graphs whose fault was established by separate experiments, under so many base seeds."""
    cora, planetoid = real_graph("cora"), real_graph("cora-planetoid")
    known = [
        Case("healthy", cora, {}),
        Case("healthy", planetoid, {}),
        Case("over_smoothing", real_graph("two-blocks"), {"model": "sgc", "depth": 32}),
        Case("failed_to_train", cora, {"depth": 16}),
        Case("failed_to_train", planetoid, {"depth": 16}),
        Case("graph_does_not_help", real_graph("geomgcn-texas"), {}),
    ]
    return [
        Case(case.cause, case.graph, case.settings | {"seed": seed, "split_seed": seed})
        for case in known
        for seed in range(0, 3 * seeds, 3)
    ]
