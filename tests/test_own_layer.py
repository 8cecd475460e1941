"""A user's own layer: in training, sweeps, search, diagnosis, saved runs and commands."""

import json
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib import invalidate_caches
from pathlib import Path

import pandas as pd
import pytest
import torch
from torch import nn
from torch_geometric.nn import GATv2Conv, GCNConv, MessagePassing, SAGEConv, TAGConv

import gcn_core
from gcn_core import InputError
from gcn_core.cli import main
from gcn_core.settings.own_layer import OwnLayer
from gcn_core.training import repeat
from gcn_core.trials import workers

SOURCE = """
from torch import nn
from torch_geometric.nn import MessagePassing

SHARE = 0.5


def blend(own, others):
    return SHARE * own + (1 - SHARE) * others


class Blend(MessagePassing):
    def __init__(self, inputs, outputs):
        super().__init__(aggr="mean")
        self.linear = nn.Linear(inputs, outputs)

    def forward(self, x, edge_index):
        x = self.linear(x)
        return blend(x, self.propagate(edge_index, x=x))
"""


class Noisy(nn.Module):
    """It knows nothing of PyG, works in place, and draws from torch's own generator."""

    def __init__(self, inputs, outputs):
        super().__init__()
        self.linear = nn.LazyLinear(outputs)

    def forward(self, x, edge_index):
        x = self.linear(nn.functional.dropout(x.mul_(2), 0.2, self.training))
        return x.index_add(0, edge_index[1], 0.2 * x[edge_index[0]]).tanh()


class Sharpen(MessagePassing):
    def __init__(self, inputs, outputs):
        super().__init__(aggr="mean")
        self.linear = nn.Linear(inputs, outputs)

    def forward(self, x, edge_index):
        x = self.linear(x)
        return (x - self.propagate(edge_index, x=x)) / 2


@pytest.fixture
def write_layer(tmp_path, monkeypatch):
    """Each call stands for an edit of ``mine.py``, and a new program that imports it."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def write(source=SOURCE):
        (tmp_path / "mine.py").write_text(source)
        sys.modules.pop("mine", None)
        invalidate_caches()

    write()
    yield write
    sys.modules.pop("mine", None)


@pytest.fixture(scope="module")
def graph(sample):
    return gcn_core.read(**sample)


def test_pygs_gcn_equals_ours_given_the_same_weights(graph):
    theirs = gcn_core.train(graph, model=partial(GCNConv, bias=False), depth=3, epochs=5)
    ours = gcn_core.train(graph, depth=3, epochs=0)
    for name, weight in zip(ours.weights, theirs.weights.values(), strict=True):
        ours.weights[name].copy_(weight.T)
    torch.testing.assert_close(theirs.output, ours.output)


def test_the_layer_gets_pygs_direction_and_the_weights():
    seen = []

    class Watch(nn.Linear):
        def forward(self, x, edge_index, edge_weight=None):
            seen.append((edge_index, edge_weight))
            return super().forward(x)

    rows = {"source": ["a", "a"], "target": ["b", "c"], "weight": [2.0, 3.0]}
    graph = gcn_core.read(pd.DataFrame(rows), directed=True)
    _ = gcn_core.train(graph, model=Watch, depth=1).output
    data = graph.to_pyg()
    assert seen[-1][0].equal(data.edge_index)
    assert seen[-1][1].equal(data.edge_weight)


@pytest.mark.parametrize(
    ("layer", "settings"),
    [
        (TAGConv, {"depth": 3, "skip": "residual", "layer_norm": "pairnorm", "drop_edge": 0.2}),
        (lambda i, o: GATv2Conv(i, o // 4, heads=4), {"preset": "modern", "fanout": 5}),
        (Noisy, {"skip": "jk"}),
    ],
)
def test_a_layer_that_the_source_never_names_learns(graph, layer, settings):
    run = gcn_core.train(graph, model=layer, epochs=30, **settings)
    assert run.test["accuracy"] > 0.7
    assert run.layers["gradient_norm"][1:].gt(0).all()


@pytest.mark.parametrize("name", ["rings", "shop"])
def test_it_serves_other_tasks(name):
    run = gcn_core.train(gcn_core.load(name), model=SAGEConv, epochs=2, weight_decay=1e-4)
    assert run.epochs[-1].train_loss != run.epochs[0].train_loss
    assert len(run.predictions())


def test_a_seed_repeats_beside_other_runs_and_leaves_torchs_generator_alone(graph):
    def losses(seed):
        return gcn_core.train(graph, model=Noisy, epochs=10, seed=seed).epochs

    state, features = torch.get_rng_state(), graph.x.copy()
    serial = [losses(seed) for seed in (0, 1)]
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(losses, (0, 1))) == serial
    assert serial[0] != serial[1]
    assert torch.get_rng_state().equal(state)
    assert (graph.x == features).all()


def test_the_diagnosis_repeats_the_layers_own_mixing():
    graph = gcn_core.load("two-blocks")
    ours, pygs, sharpened = (
        gcn_core.diagnose(graph, model=model, depth=16, seeds=1, epochs=3).evidence
        for model in ("gcn", GCNConv, Sharpen)
    )
    assert [r.val for r in pygs.readouts] == pytest.approx([r.val for r in ours.readouts], abs=0.01)
    assert (pygs.averages, sharpened.averages) == (True, False)


def test_a_faulty_layer_is_named_with_its_cause(graph):
    class Faulty(nn.Linear):
        def forward(self, x, edge_index):
            return x[edge_index[7]]

    with pytest.raises(InputError, match=r"Faulty failed at test_own_layer.py, line") as raised:
        gcn_core.train(graph, model=Faulty)
    assert isinstance(raised.value.__cause__, IndexError)
    with pytest.raises(InputError, match="Faulty failed"):
        gcn_core.search(graph, model=Faulty, trials=4)

    class Detached(nn.Linear):
        def forward(self, x, edge_index):
            return super().forward(x).detach()

    for layer, words in (
        (partial(GATv2Conv, heads=2), "GATv2Conv(heads=2) returned the shape (90, 32)"),
        (GCNConv(3, 4), "a ready GCNConv"),
        (Detached, "Detached returned a tensor that has no gradient"),
        (lambda i, o: GATv2Conv(i, o, 2), "GATv2Conv(...) returned"),
        (nn.ReLU, "ReLU(6, 16) failed"),
        (lambda i, o: 3, "gave no module"),
        ("os:getcwd", "imports nothing"),
    ):
        with pytest.raises(InputError, match=re.escape(words)):
            gcn_core.train(graph, model=layer)


def test_an_edit_is_never_answered_from_the_store(graph, write_layer):
    def reused(source):
        write_layer(source)
        layer = OwnLayer.imported("mine:Blend").make
        return gcn_core.sweep(graph, variants=[layer], depths=[2], seeds=1, epochs=2).reused

    assert reused(SOURCE) == 0
    assert reused(f"# A comment.\n{SOURCE}") == 2
    for before, after in ("0.5", "0.6"), ("own + (", "own - ("), ('"mean"', '"max"'):
        assert reused(SOURCE.replace(before, after)) == 1  # The baseline.


def test_other_processes_run_the_loaded_code(graph, write_layer, monkeypatch):
    layer = OwnLayer.imported("mine:Blend").make
    variants = [layer, lambda i, o: SAGEConv(i, o), lambda i, o: GCNConv(i, o), "gcn"]
    sweep = partial(gcn_core.sweep, graph, variants=variants, depths=[2], seeds=1, epochs=3)
    serial = sweep(cache=False).rows
    assert serial["variant"].nunique() == 4
    Path("mine.py").write_text(SOURCE.replace("0.5", "0.9"))
    monkeypatch.setattr(workers.Workers, "count", lambda *arguments: 2)
    locally = workers._locally

    def mostly_elsewhere(graph, deal, *sizes):
        first = [deal(False)]
        return locally(graph, lambda far: deal(far) if far else first and first.pop(), *sizes)

    monkeypatch.setattr(workers, "_locally", mostly_elsewhere)
    assert sweep(cache=False).rows.equals(serial)


def test_a_search_stays_around_the_layer_and_resumes(graph, brief):
    found = gcn_core.search(graph, model=Sharpen, trials=4)
    assert {"Sharpen", "modern Sharpen", "MLP"} < set(found.leaderboard["family"])
    again = gcn_core.search(graph, model=Sharpen, trials=4)
    assert (again.reused, again.best.test) == (4, found.best.test)


def test_a_saved_run_asks_for_its_layer_and_imports_nothing(write_layer, capsys):
    line = "train --dataset karate --model mine:Blend --epochs 3 --save r.gcnrun --no-baselines"
    assert main([*line.split(), "--json"]) == 0
    trained = json.loads(capsys.readouterr().out)
    assert "--model mine:Blend" in trained["command"]
    write_layer()
    assert main(["predict", "r.gcnrun"]) == 2
    assert "--model mine:Blend" in capsys.readouterr().err
    assert "mine" not in sys.modules
    assert main(["predict", "r.gcnrun", "--model", "mine:Blend"]) == 0
    assert capsys.readouterr().err == ""

    run = gcn_core.open_run("r.gcnrun", model=sys.modules["mine"].Blend)
    exec(repeat.python(run), names := {})
    assert run.test == trained["test"] == names["run"].test
    with pytest.warns(UserWarning, match="not quite the code"):
        gcn_core.open_run("r.gcnrun", model=Sharpen)
    with pytest.raises(InputError, match="do not fit"):
        gcn_core.open_run("r.gcnrun", model=SAGEConv)


def test_the_command_line_shows_where_a_layer_failed(write_layer, capsys):
    write_layer(SOURCE.replace("(1 - SHARE)", "(1 - SHAER)"))
    assert main(["sweep", "--dataset", "karate", "--variants", "gcn", "mine:Blend"]) == 2
    said = capsys.readouterr().err
    assert "Blend failed at mine.py, line 9. NameError" in said
    assert "in forward" in said
    assert main(["train", "--dataset", "karate", "--model", "mine:Absent"]) == 2
    assert "Cannot import the layer mine:Absent" in capsys.readouterr().err
