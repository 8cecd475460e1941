"""The modern recipe, and the generated graph on which its depth pays."""

import numpy as np
import pytest

import gcn_core
from gcn_core import InputError
from gcn_core.loading.synthetic import minefield
from gcn_core.settings.presets import configure, for_same_data
from gcn_core.trials.rivals import baseline_config


def test_each_clue_counts_the_mines_on_the_squares_around_it():
    graph = gcn_core.load("minefield")
    assert graph.report.about.startswith("Synthetic")
    assert graph.fingerprint == minefield().fingerprint != minefield(1).fingerprint
    board, clues = np.pad(graph.y.reshape(60, 60), 1), graph.attributes.text["clue"]
    windows = np.lib.stride_tricks.sliding_window_view(board, (3, 3))
    around, shown = windows.sum((2, 3)).ravel() - graph.y, (clues != "covered").to_numpy()
    assert np.array_equal(clues[shown].astype(int), around[shown])
    assert np.array_equal(graph.matrix @ graph.y, around)
    assert 0.45 < shown.mean() < 0.55


@pytest.mark.parametrize("model", ["gcn", "sage", "gat"])
def test_the_recipe_serves_other_layers(model, sample):
    run = gcn_core.train(gcn_core.read(**sample), preset="modern", model=model, depth=3, epochs=30)
    assert run.layers["name"].tolist() == ["input", "layer 1", "layer 2", "layer 3", "output"]
    assert sum(name.endswith("root") for name in run.weights) == 3
    assert run.history["train_score"].max() > 0.9


@pytest.mark.parametrize(
    ("settings", "obstacle"),
    [
        ({"model": "sage", "self_path": True}, "model=sage"),
        ({"skip": "jk", "dense_head": True}, "skip=jk"),
        ({"model": "gat", "dense_head": True, "output_heads": 2}, "dense_head=True"),
        ({"task": "graph", "dense_head": True}, "task=graph"),
    ],
)
def test_a_part_that_cannot_act_is_refused(settings, obstacle):
    with pytest.raises(InputError, match=f"no effect with {obstacle}"):
        configure(**settings)


def test_its_baseline_is_still_two_dense_layers():
    mlp = baseline_config(configure("modern", depth=12))
    assert (mlp.model, mlp.depth, mlp.dense_head, mlp.self_path) == ("mlp", 2, False, False)


def test_it_keeps_its_own_scaling_as_a_remedy_unless_the_user_chose_one():
    assert for_same_data("modern", configure()).feature_norm == "standard"
    assert for_same_data("modern", configure(feature_norm="none")).feature_norm == "none"
