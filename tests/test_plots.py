import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist

import gcn_core
from gcn_core import plots
from gcn_core.measures.projection import linear_picture
from gcn_core.plots import cosine, evidence, overview, pair, panels, scores, style

# Machado, Oliveira and Fernandes's simulations of the three dichromacies, on linear RGB.
VISIONS = {
    "typical": np.eye(3),
    "protan": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    "deutan": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    "tritan": [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
}
TO_XYZ = np.transpose([[0.434, 0.376, 0.190], [0.213, 0.715, 0.072], [0.018, 0.109, 0.873]])


def points(figure):
    return np.concatenate([np.column_stack([dots.x, dots.y]) for dots in figure.data])


def test_the_linear_view_shrinks_where_umap_does_not():
    trace = gcn_core.train(
        gcn_core.load("two-blocks"), model="sgc", depth=3, feature_norm="none"
    ).trace

    def radius_of_last_hop(view):
        cloud = points(plots.layers(trace, view))
        return cloud[np.abs(cloud[:, 0] - 3) < 0.5].std(0).max()

    assert radius_of_last_hop("sized") < 0.02
    assert radius_of_last_hop("linear") < 0.02 < 0.1 < radius_of_last_hop("umap")
    titles = [note.text for note in plots.layers(trace, "linear").layout.annotations]
    assert ["collapsed" in title for title in titles[:4]] == [False, True, True, True]


def test_a_row_shows_the_ends_of_a_deep_model_and_marks_nodes_in_every_panel():
    trace = gcn_core.train(gcn_core.load("karate"), depth=32, epochs=1).trace
    picture = linear_picture(trace, every=False)
    assert picture.layers == (0, 1, 2, 4, 8, 16, 31, 32)
    assert "Not shown: 25 layers in between" in panels.caption(picture)
    figure = panels.panels(picture, marks=panels.Marks((16,), (5, 6)))
    *_, neighbours, picked = figure["data"]
    assert (picked["text"], neighbours["text"]) == (["16"] * 8, ["5", "6"] * 8)


@pytest.mark.parametrize("labelled", [True, False])
def test_a_large_graph_is_summarised_by_who_links_to_whom(labelled):
    graph = gcn_core.load("cora")
    figure, caption = overview.portrait(graph if labelled else replace(graph, y=None))
    counts = figure["data"][0]["text"]
    assert counts.sum() == 2 * graph.num_edges
    assert ("by the class" in caption) == labelled
    if labelled:
        assert (
            counts.trace() / counts.sum()
            == (graph.y[graph.edges[0]] == graph.y[graph.edges[1]]).mean()
        )


def test_a_diagnosis_marks_the_gap_that_decided_it():
    found = gcn_core.diagnose(gcn_core.load("two-blocks"), model="sgc", depth=32, seeds=1)
    figure = evidence.controls(found)
    band, line = figure["layout"]["shapes"]
    names = figure["data"][1]["y"]
    assert found.verdict == "over_smoothing"
    assert band["x0"] - band["x1"] > 0.3
    assert names[line["y1"]] == "propagation alone, hop 32"


def test_sampling_and_the_epoch_are_stated():
    run = gcn_core.train(gcn_core.load("pubmed"), epochs=1)
    text = plots.layers(run.trace, "linear").layout.title.text.replace("<br>", " ")
    assert text.startswith(f"Epoch {run.epoch}.")
    assert "3,000 of the 19,717 nodes" in text


def test_similarity_has_the_curve_the_distribution_and_a_fixed_scale():
    trace = gcn_core.train(gcn_core.load("karate")).trace
    *lines, same, different, heatmap = plots.similarity(trace).data
    np.testing.assert_array_equal(lines[0].y, trace.layers["mean_cosine"])
    assert same.x @ same.y > different.x @ different.y
    assert (heatmap.zmin, heatmap.zmax) == (-1, 1)
    assert heatmap.z[:17, :17].mean() > heatmap.z[:17, 17:].mean()


def test_depth_marks_the_best_and_the_mlp():
    result = gcn_core.sweep(gcn_core.load("karate"), depths=[1, 2], seeds=2, epochs=10)
    series = {line.name: line for line in plots.depth(result).data}
    assert series["best on validation"].x[0] == str(result.best["depth"])
    assert series["MLP"].y[0] == result.baseline["test"].mean()


def test_users_text_stays_text():
    graph = gcn_core.load("karate")
    ids = pd.Index(["</script><b>x", *graph.ids[1:]])
    graph = replace(graph, ids=ids, classes=("<a href='x'>", "$x$"))
    run = gcn_core.train(graph, epochs=1)
    figures = [
        panels.panels(linear_picture(run.trace)),
        overview.network(graph)[0],
        overview.class_sizes(graph),
        overview.confusion(run.confusion()),
    ]
    for figure in figures:
        assert "<" not in style.to_json(figure)
        shown = str(json.loads(style.to_json(figure))["data"])
        assert "&lt;a href" in shown
        assert not any(raw in shown for raw in ("<a href", "<b>x", "$x$"))


@pytest.mark.parametrize(
    "settings", [{"depth": 64, "adjacency_norm": "none"}, {"depth": 1}, {"hidden": 1, "depth": 9}]
)
def test_degenerate_runs_still_draw(settings):
    run = gcn_core.train(gcn_core.load("cora"), epochs=2, **settings)
    figures = panels.panels(linear_picture(run.trace)), cosine.similarity(run.trace, -2)
    for figure in (*figures, scores.curves(run)):
        assert json.loads(style.to_json(figure), parse_constant=pytest.fail)["data"]


@pytest.mark.parametrize("vision", VISIONS)
def test_forty_classes_and_the_unlabelled_differ_to_every_eye(vision):
    codes = [bytes.fromhex(style.colour(k)[1:]) for k in range(-1, 40)]
    rgb = np.array([list(code) for code in codes]) / 255
    linear = np.where(rgb <= 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4)
    x, y, z = np.cbrt((linear @ np.transpose(VISIONS[vision])).clip(0, 1) @ TO_XYZ).T
    lab = np.column_stack([116 * y - 16, 500 * (x - y), 200 * (y - z)])
    assert pdist(lab).min() > 7  # About three times the least difference that can be seen.


def test_a_class_keeps_its_colour_where_others_are_absent():
    graph = gcn_core.load("cora")
    bars = overview.class_sizes(graph)["data"][0]
    colours = dict(zip(bars["x"], bars["marker"]["color"], strict=True))
    few = np.flatnonzero(graph.y >= 5)
    dots = list(panels.class_traces(graph, few, np.zeros((1, len(few), 2)), 4))
    assert [one["marker"]["color"] for one in dots] == [colours[c] for c in graph.classes[5:]]


def test_a_pair_shows_each_run_and_only_the_settings_that_differ():
    graph = gcn_core.load("karate")
    runs = {
        "A": gcn_core.train(graph, epochs=3, depth=4),
        "B": gcn_core.train(graph, epochs=3, model="mlp"),
    }
    differences = pair.differences(runs)
    assert differences.loc[["model", "depth", "adjacency_norm"]].to_dict("list") == {
        "A": ["gcn", "4", "symmetric"],
        "B": ["mlp", "2", "–"],
    }
    assert "epochs" not in differences.index
    assert pair.scores(runs).loc["test accuracy", "B"] == runs["B"].test["accuracy"]
    cosines = [line["y"] for line in pair.curves(runs)["cosine"]["data"]]
    for drawn, run in zip(cosines, runs.values(), strict=True):
        np.testing.assert_array_equal(drawn, run.layers["mean_cosine"])


def test_the_depth_chart_spans_all_shares_until_it_has_a_score():
    def axis(points):
        return scores.tried({"GCN": points}, 2, "accuracy", None, 300)["layout"]["yaxis"]

    assert axis({})["range"] == [0, 1]
    assert "range" not in axis({2: 0.8})  # Plotly throws on a range of null.
