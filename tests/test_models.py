"""What must hold for every model. A new one is tested by being listed in ``MODELS``."""

import ast
import io
import sys
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import torch

import gcn_core
from gcn_core import InputError
from gcn_core.experiments.diagnosis.controls import NO_GRAPH
from gcn_core.experiments.diagnosis.diagnose import diagnose
from gcn_core.experiments.diagnosis.verdict import VERDICTS
from gcn_core.experiments.explain.receptive_field import grow, message_passing
from gcn_core.models import _listed, model_named
from gcn_core.settings.config import SETTINGS, applies, choices
from gcn_core.settings.presets import configure
from gcn_core.settings.scopes import MODELS, TASKS
from gcn_core.training import backends, memory
from gcn_core.training.learner import Learner
from gcn_core.training.saving.stored import write_run
from gcn_core.values.arrays import dense
from gcn_core.values.graph import change_edges

DATA = Path(__file__).parents[1] / "data"
CASES = [(model, task) for task in TASKS for model in choices("model", task)]
each_case = pytest.mark.parametrize(("model", "task"), CASES)
FIRST_CASES = [next(case for case in CASES if case[0] == model) for model in MODELS]
each_model = pytest.mark.parametrize(("model", "task"), FIRST_CASES)
each_with_output = pytest.mark.parametrize(
    ("model", "task"),
    [case for case in FIRST_CASES if model_named(case[0]).layered or case[1] == "node"],
)
each_network = pytest.mark.parametrize(
    ("model", "task"), [case for case in FIRST_CASES if model_named(case[0]).layered]
)
OTHER_VALUES = {"hidden": 24, "heads": 2, "output_heads": 2, "bases": 1}


@cache
def graph_for(task):
    """Small, and with types on its edges, so that it suits every model."""
    if name := {"recommend": "shop", "graph": "rings"}.get(task):
        graph = gcn_core.load(name)
    else:
        graph = gcn_core.read(DATA / "sample_edges.csv", DATA / "sample_nodes.csv")
    kinds = np.arange(graph.num_edges) % 2
    typed = replace(graph, triples=np.vstack([graph.edges, kinds]), relations=("a", "b"))
    return replace(typed, rows=None) if task == "triple" else typed


def quick(model, task, **settings):
    own = {"recommend": {"weight_decay": 1e-3}, "graph": {"folds": 3, "batch_size": 100}}
    settings = {"depth": 3, "epochs": 2} | own.get(task, {}) | settings
    ignored = MODELS[model].ignores
    return {"model": model, "task": task} | {k: v for k, v in settings.items() if k not in ignored}


@contextmanager
def float64_default():
    torch.set_default_dtype(torch.float64)
    try:
        yield
    finally:
        torch.set_default_dtype(torch.float32)


def reopened(run):
    write_run(run, file := io.BytesIO())
    return gcn_core.open_run(file)


@each_with_output
def test_it_learns_and_every_view_works(model, task):
    run = gcn_core.train(graph_for(task), **quick(model, task, epochs=40))
    assert run.history["train_loss"].iloc[-1] < run.history["train_loss"].iloc[0]
    layers = run.layers
    assert layers["name"].iloc[[0, -1]].tolist() == ["input", "output"]
    assert layers["mean_cosine"].between(-1, 1).all()
    assert (layers["gradient_norm"].max() > 0) == run.setup.model.layered
    for k, width in enumerate(layers["width"]):
        if k or "ids" not in run.setup.inputs.source:
            assert run.embeddings(k).filter(like="dim_").shape == (run.graph.num_nodes, width)


@each_case
def test_it_saves_and_gives_the_same_under_a_float64_default(model, task):
    run = gcn_core.train(graph_for(task), **quick(model, task))
    assert run.epochs[0] != run.epochs[-1]
    with float64_default():
        again, opened = gcn_core.train(graph_for(task), **quick(model, task)), reopened(run)
        assert again.history.equals(run.history) and opened.history.equals(run.history)
        found = opened.predictions(), opened.task.heuristics()
    pd.testing.assert_frame_equal(found[0], run.predictions())
    np.testing.assert_equal(found[1], run.task.heuristics())


@pytest.mark.parametrize(
    ("model", "task"), [case for case in FIRST_CASES if "depth" not in MODELS[case[0]].ignores]
)
def test_it_sweeps(model, task, brief):
    settings = quick(model, task)
    depth = settings.pop("depth")
    rows = gcn_core.sweep(graph_for(task), depths=[1, depth], seeds=1, **settings).rows
    alone = gcn_core.train(graph_for(task), depth=depth, **settings)
    assert rows["depth"].tolist() == [1, depth]
    assert rows["val"].iloc[-1] == alone.score("val")


@pytest.mark.parametrize("model", choices("model", "node"))
def test_it_is_diagnosed_step_by_step(model, brief):
    steps = diagnose(graph_for("node"), configure(**quick(model, "node")), seeds=1)
    if not model_named(model).layered:
        with pytest.raises(InputError, match="no hidden layers"):
            next(steps)
        return
    *states, last = steps
    assert last.verdict in VERDICTS and last.summary and last.done == last.total
    assert last.deciding.higher is not last.deciding.lower
    assert all(state.verdict is None and state.step for state in states)
    assert len({len(state.findings) for state in states}) > 2
    assert (NO_GRAPH in set(last.controls["name"])) == model_named(model).reads_graph


@each_network
def test_its_memory_estimate_covers_what_training_keeps(model, task):
    graph, kept = graph_for(task), {}

    def keep(tensor):
        kept[tensor.untyped_storage().data_ptr()] = tensor.untyped_storage().nbytes()
        return tensor

    run = gcn_core.train(graph, **quick(model, task, depth=8, epochs=0))
    with torch.autograd.graph.saved_tensors_hooks(keep, lambda tensor: tensor):
        assert run.layers["gradient_norm"].notna().any()
    used = sum(kept.values()) + 4 * sum(weight.nbytes for weight in run.weights.values())
    assert used < memory.needed(graph, run.config) < 50 * used


@each_with_output
def test_it_reads_of_the_graph_what_it_says(model, task):
    graph, says = graph_for(task), model_named(model)

    def changes(other):
        settings = quick(model, task, epochs=0 if says.layered else 5)
        runs = (gcn_core.train(g, **settings) for g in (graph, other))
        return not torch.equal(*(run.output for run in runs))

    weighted = replace(graph, weights=1.0 + np.arange(graph.num_edges) % 3)
    retyped = replace(graph, triples=np.vstack([graph.edges, 0 * graph.triples[2]]))
    assert (
        changes(change_edges(graph, lambda rows: rows[np.arange(9, len(rows))])) == says.reads_graph
    )
    assert changes(weighted) == (says.reads_graph and says.reads_weights)
    assert changes(retyped) == says.typed


@each_model
def test_each_of_its_settings_acts_and_the_others_are_refused(model, task):
    graph, base = graph_for(task), configure(**quick(model, task))
    needed = {"skip": "initial", "dropout": 0.5}  # For alpha and input_dropout to act.
    base = base.but(**{name: value for name, value in needed.items() if applies(name, vars(base))})
    before = gcn_core.train(graph, **vars(base)).history
    for name in sorted({name for other in MODELS for name in MODELS[other].settings}):
        now, setting = getattr(base, name), SETTINGS[name]
        if setting.type is str:
            other = next(value for value in choices(name, task) if value != now)
        else:
            other = not now if setting.type is bool else OTHER_VALUES.get(name, 0.3)
        if name == "summaries" and name in MODELS[model].settings:
            continue  # It acts on related tables, and is tested there.
        if name in MODELS[model].settings:
            after = gcn_core.train(graph, **vars(base.but(**{name: other}))).history
            assert not after.equals(before), name
        else:
            with pytest.raises(InputError, match=f"no effect with model={model}"):
                base.but(**{name: other})
    for name in MODELS[model].ignores:
        setting = SETTINGS[name]
        other = choices(name, task)[-1] if "choices" in setting.metadata else setting.type(1)
        with pytest.raises(InputError, match=f"no effect with model={model}"):
            base.but(**{name: other})


def test_the_experiments_give_the_same_under_a_float64_default(brief):
    def results():
        graph, config = graph_for("node"), configure(epochs=2)
        field = [*grow(*message_passing(graph, config), node=0, hops=2)][-1]
        found = gcn_core.diagnose(graph, depth=3, seeds=1, epochs=2)
        return gcn_core.forecast(graph).rows, found.findings, field.hops[-1].own_share

    before = results()
    with float64_default():
        assert results() == before


def test_nothing_else_tests_the_name_of_a_model_or_a_task():
    """The fronts may, to choose a view."""
    package, found = Path(gcn_core.__file__).parent, []
    rooms = ("nn", "measures", "training", "trials", "experiments", "models")
    for path in [*package.glob("*.py"), *(p for r in rooms for p in (package / r).rglob("*.py"))]:
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Compare) and getattr(node.left, "attr", "") in (
                "model",
                "task",
            ):
                names = {n.value for n in ast.walk(node) if isinstance(n, ast.Constant)}
                found += [f"{path.name}:{node.lineno}"] * bool(names & {*MODELS, *TASKS})
            if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "isinstance":
                found += [f"{path.name}:{node.lineno}"] * ("Task" in ast.unparse(node.args[1]))
    assert found == []


class LeastSquares(Learner):
    """A model with no network, whose weights are a numpy array."""

    effects = None

    def __init__(self, setup, rng):
        super().__init__(setup, rng)
        self.w = np.zeros((setup.features.shape[1], setup.outputs), np.float32)

    def train(self):
        cases = self.task.cases["train"]
        ideal, _ = self.task.target.matrix(cases)
        self.w = np.linalg.lstsq(self.inputs(self.setup)[cases], ideal)[0]
        yield 1.0

    def infer(self):
        yield 1.0

    def evaluate(self):
        return self.task.evaluate(self.apply(self.setup, self.weights()))

    def weights(self):
        return {"w": self.w.copy()}

    inputs = staticmethod(lambda setup: dense([*setup.hops(setup.config.depth)][-1]))
    restore = staticmethod(lambda setup, arrays: dict(arrays))

    @classmethod
    def apply(cls, setup, weights):
        return torch.from_numpy(cls.inputs(setup) @ weights["w"])

    @classmethod
    def activations(cls, setup, weights):
        return 1, iter([cls.apply(setup, weights).numpy()])

    @classmethod
    def recorded(cls, setup, weights):
        yield setup.record("output", "logits", cls.apply(setup, weights).numpy())


def test_a_run_needs_no_torch_weights(monkeypatch, request):
    model = replace(model_named("sgc"), blocks=None, learner="least squares")
    monkeypatch.setitem(backends.LEARNERS, "least squares", LeastSquares)
    monkeypatch.setitem(sys.modules, "gcn_core.models.sgc", SimpleNamespace(MODEL=model))
    _listed.cache_clear()
    request.addfinalizer(_listed.cache_clear)

    graph = graph_for("node")
    run = reopened(gcn_core.train(graph, model="sgc", epochs=1))
    assert isinstance(run.weights["w"], np.ndarray)
    assert run.test["accuracy"] > 0.8
    assert run.layers["name"].tolist() == ["input", "hop 1", "hop 2", "output"]
    assert run.embeddings(3).shape == (90, 1 + 3)
    assert run.predict(graph)["predicted"].equals(run.predictions()["predicted"])
