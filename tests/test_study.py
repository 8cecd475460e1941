"""What a paper needs: official splits, measures of smoothness, influence, LaTeX, and PyG."""

import json

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch_geometric.data import Batch, Data
from torch_geometric.nn import GCN, GCNConv
from torch_geometric.utils import total_influence

import gcn_core
from gcn_core import InputError, plots
from gcn_core.cli import main
from gcn_core.measures import smoothness
from gcn_core.system import latex
from gcn_core.training.explaining import influence

MEASURES = list(smoothness.SMOOTHNESS)


@given(st.integers(0, 10**6), st.sampled_from([np.asarray, torch.tensor, sp.csr_array]))
def test_smoothness_follows_the_definitions(seed, form):
    rng, n = np.random.default_rng(seed), 12
    h = rng.normal(size=(n, 5)) * (np.arange(n) > 0)[:, None]
    a = np.triu(rng.random((n, n)) < 0.3, 1)
    a[1, 2] = True
    a |= a.T
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(smoothness, "BLOCK_VALUES", rng.choice([16, 1000]))
        found = gcn_core.smoothness(form(h), np.argwhere(a).T)
    unit, near = h[1:] / np.linalg.norm(h[1:], axis=1, keepdims=True), a[1:, 1:]
    cosines, degree = unit @ unit.T, a.sum(1) + 1
    scaled = h / np.sqrt(degree)[:, None]
    shares = (singular := np.linalg.svd(h)[1]) / singular.sum()
    assert found == pytest.approx(
        {
            "mean_cosine": cosines[np.triu_indices(n - 1, 1)].mean(),
            "mad": np.mean(
                [1 - c[m].mean() for c, m in zip(cosines, near, strict=True) if m.any()]
            ),
            "dirichlet_energy": sum(((scaled[i] - scaled[j]) ** 2).sum() for i, j in np.argwhere(a))
            / (2 * (h**2).sum()),
            "effective_rank": np.exp(-shares @ np.log(shares)),
        }
    )


@pytest.fixture(scope="module")
def arrays():
    """Karate, with three splits of its own."""
    data, rng = gcn_core.load("karate").to_pyg(), np.random.default_rng(0)
    parts = np.stack([rng.permutation(34) % 3 for _ in range(3)])
    masks = {f"{part}_masks": parts == code for code, part in enumerate(["train", "val", "test"])}
    return {"edge_index": data.edge_index.numpy(), "y": data.y.numpy(), **masks}


def test_a_sweep_covers_the_files_splits_and_keeps_the_measures(arrays):
    graph = gcn_core.read(graph=arrays)
    result = gcn_core.sweep(graph, depths=[2, 3], seeds=1, splits="all", epochs=5)
    assert result.rows["split"].tolist() == [0, 1, 2] * 2
    assert len(result.baseline) == 3
    last = {name: array[2] if "mask" in name else array for name, array in arrays.items()}
    run, row = gcn_core.train(gcn_core.read(graph=last), depth=3, epochs=5), result.rows.iloc[-1]
    assert row["test"] == run.score("test")
    expected = gcn_core.smoothness(run.embeddings(), graph)
    assert row[MEASURES].to_dict() == pytest.approx(expected, rel=1e-4)
    drawn = plots.smoothness(result, "mad").data[0].y
    assert drawn == pytest.approx(result.rows.groupby("depth")["mad"].mean())
    with pytest.raises(InputError, match="none of them is in use"):
        gcn_core.sweep(graph, splits="all", split="random")


def test_a_replay_gives_the_runs_own_layers_by_epoch():
    run = gcn_core.train(gcn_core.load("karate"), depth=3, epochs=50)
    table = gcn_core.replay(run)
    assert {0, 50} < set(table["epoch"])
    best = table[table["epoch"] == run.epoch].drop(columns="epoch").reset_index(drop=True)
    pd.testing.assert_frame_equal(best, run.layers)
    assert [line.name for line in plots.smoothness(table).data] == ["layer 1", "layer 2", "output"]
    assert plots.smoothness(run, "effective_rank").data[0].y == pytest.approx(
        best["effective_rank"]
    )


def test_latex_has_means_and_deviations_with_the_best_in_bold(tmp_path, capsys):
    line = (
        "sweep --dataset karate --depths 2 8 --seeds 2 --epochs 5 --variants gcn layer_norm=batch"
    )
    assert main([*line.split(), "--out", str(tmp_path / "t.tex"), "--json"]) == 0
    best, text = json.loads(capsys.readouterr().out)["best"], (tmp_path / "t.tex").read_text()
    assert text.count(r"\textbf") == 1
    assert rf"\textbf{{{100 * best['test']:.1f} $\pm$ {100 * best['test_std']:.1f}}}" in text
    assert text.count(r"$\pm$") == 5
    assert r"layer\_norm=batch &" in text
    assert latex.text(r"\input{a}_50%") == r"\textbackslash{}input\{a\}\_50\%"


def test_influence_equals_pygs():
    graph = gcn_core.load("karate")
    run, data = gcn_core.train(graph, model=GCNConv, depth=3, epochs=10), graph.to_pyg()
    model, data.x = GCN(34, 16, 3, len(graph.classes)).eval(), torch.eye(34)
    model.load_state_dict(dict(zip(model.state_dict(), run.weights.values(), strict=True)))
    # One hop more, or PyG would cut edges off the farthest nodes and so change their degrees.
    expected, _ = total_influence(model, data, 4, normalize=False)
    found = run.influence(graph.ids)
    assert [*found["influence"], 0] == pytest.approx(expected.tolist(), rel=1e-4)
    assert found["nodes"][1] == pytest.approx(2 * 78 / 34)


@pytest.mark.parametrize("hops", [2, 4])
def test_influence_finds_how_far_away_the_label_lies(hops):
    """On paths of seven nodes, the first one's label is the sign of one that is so far away."""
    ids = np.arange(7 * 300)
    sign = np.random.default_rng(0).normal(size=len(ids))
    label = np.where(ids % 7 == 0, np.where(np.roll(sign, -hops) > 0, "up", "down"), "")
    edges = pd.DataFrame({"source": ids, "target": ids + 1})[ids % 7 < 6]
    graph = gcn_core.read(
        edges, pd.DataFrame({"id": ids, "sign": sign, "label": label}), directed=True
    )
    run = gcn_core.train(graph, preset="modern", depth=6, hidden=16, dropout=0, epochs=120)
    found = run.influence()
    assert run.test["accuracy"] > 0.9
    assert found["share"].idxmax() == hops
    assert plots.influence(found).data[1].y == pytest.approx([1 / 7] * 7)


def test_influence_covers_the_stored_values_of_inputs_too_large_to_fill_in(monkeypatch):
    run = gcn_core.train(gcn_core.load("karate"), epochs=10)
    filled = run.influence("0")["influence"]
    monkeypatch.setattr(influence, "DENSE_CELLS", 10)
    assert (run.influence("0")["influence"] / filled).between(1e-3, 0.5).all()


def test_several_data_are_a_collection():
    ring = torch.tensor([[0, 1, 2], [1, 2, 0]])
    graphs = [Data(torch.rand(3, 2), ring, y=torch.tensor([k % 2])) for k in range(12)]
    for given_ in (graphs, Batch.from_data_list(graphs), gcn_core.read(graph=graphs).to_pyg()):
        graph = gcn_core.read(graph=given_)
        assert (graph.task, graph.num_nodes, graph.num_edges) == ("graph", 36, 36)
        assert graph.y.tolist() == [0, 0, 0, 1, 1, 1] * 6
        np.testing.assert_array_equal(graph.x, torch.cat([data.x for data in graphs]))


def test_types_and_tags_survive_a_trip_through_pyg():
    graph = gcn_core.load("typed")
    again = gcn_core.read(graph=graph.to_pyg())

    def facts(graph):
        triples = graph.triples.T
        return {(*sorted(graph.ids[[a, b]]), graph.relations[kind]) for a, b, kind in triples}

    assert facts(again) == facts(graph)
    y = torch.tensor([[1.0, 1, 0], [0, 0, 0], [0, 1, 1]])
    data = Data(torch.rand(3, 2).bfloat16(), torch.tensor([[0, 1], [1, 2]]), y=y)
    assert gcn_core.read(graph=data).to_pyg().y.equal(y)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_probe_reads_the_weights_of_a_data(dtype):
    class Whole(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.conv = GCNConv(3, 2)

        def forward(self, data):
            return self.conv(data.x, data.edge_index, data.edge_weight)

    edges, weights = torch.tensor([[0, 1, 1, 2], [1, 0, 2, 1]]), torch.tensor([9.0, 9, 1, 1])
    data = Data(torch.eye(3, dtype=dtype), edges, edge_weight=weights.to(dtype))
    labels = torch.tensor([0, 1, 1], dtype=dtype)
    energy = gcn_core.probe(Whole().to(dtype), data, y=labels).layers["dirichlet_energy"][0]
    assert energy == pytest.approx(gcn_core.smoothness(data.x, edges, weights)["dirichlet_energy"])
    assert energy != pytest.approx(gcn_core.smoothness(data.x, edges)["dirichlet_energy"])
