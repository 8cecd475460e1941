"""Training on a GPU. Without one, torch's meta device stands in for placement."""

import numpy as np
import pytest
import torch

import gcn_core
from gcn_core.models import model_named
from gcn_core.nn import devices
from gcn_core.settings.config import choices
from gcn_core.settings.presets import configure
from gcn_core.training.networks.network import Network
from gcn_core.training.setup import Setup
from gcn_core.trials.workers import Workers

DATA = {"node": "two-blocks", "link": "karate", "recommend": "shop", "graph": "rings"}
CASES = [
    *(
        ("typed" if model == "rgcn" else data, {"task": task, "model": model})
        for task, data in DATA.items()
        for model in choices("model", task)
        if model_named(model).layered and (model != "rgcn" or task in ("node", "link"))
    ),
    *(
        ("typed", {"model": m, "fanout": 3})
        for m in choices("model", "node")
        if model_named(m).layered
    ),
    ("cora", {"fanout": 3, "drop_edge": 0.5, "class_weights": True}),
    ("cora", {"model": "gat", "drop_edge": 0.5, "layer_norm": "pairnorm", "skip": "jk"}),
]
each_case = pytest.mark.parametrize(("data", "settings"), CASES, ids=str)


@each_case
def test_an_epoch_stays_on_its_device_and_never_reads_from_it(data, settings, monkeypatch):
    """A meta tensor has no values, so any wait for one fails, as does mixing it with the host's."""
    generator, adam = torch.Generator, torch.optim.Adam
    monkeypatch.setattr(devices, "choose", lambda name: torch.device("meta"))
    monkeypatch.setattr(torch, "Generator", lambda device: generator())
    monkeypatch.setattr(torch.optim, "Adam", lambda groups, lr, fused: adam(groups, lr))
    setup = Setup.of(gcn_core.load(data), configure(depth=2, **settings))
    learner = Network(setup, np.random.default_rng(0))
    assert [*learner.train(), *learner.infer()][-1] == 1
    assert learner.output.is_meta
    assert all(parameter.grad.is_meta for parameter in learner.model.parameters())


def test_an_absent_gpu_is_refused_and_auto_does_without(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    graph = gcn_core.load("karate")
    with pytest.raises(gcn_core.InputError, match=r"device=cuda is not available.*cpu or auto"):
        gcn_core.train(graph, device="cuda")
    assert gcn_core.train(graph, device="auto", epochs=1).output.is_cpu


def test_a_full_gpu_gives_advice(monkeypatch):
    def full(learner):
        raise torch.OutOfMemoryError

    monkeypatch.setattr(Network, "infer", full)
    with pytest.raises(gcn_core.InputError, match=r"GPU ran out of memory.*--fanout.*cpu"):
        gcn_core.train(gcn_core.load("karate"))


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
@each_case
def test_cuda_follows_the_cpu(data, settings):
    config = configure(depth=2, epochs=2, weight_decay=1e-4, **settings)
    still = {"dropout": 0} if config.dropout and config.model not in ("sgc", "lightgcn") else {}
    graph = gcn_core.load(data)
    cpu, cuda = (
        gcn_core.train(graph, **vars(config.but(device=d, **still))) for d in ("cpu", "cuda")
    )
    losses = ["train_loss", "val_loss"]
    np.testing.assert_allclose(cuda.history[losses], cpu.history[losses], rtol=0.02, atol=1e-3)
    assert gcn_core.train(graph, **vars(config.but(device="cuda"))).predicts


def test_a_card_that_the_build_lacks_leaves_the_cpu_and_a_notice(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(devices, "_failure", lambda: "no kernel image")
    with pytest.warns(UserWarning, match="no kernel image.*uses the CPU"):
        assert devices.choose("auto") == devices.CPU
    with pytest.raises(gcn_core.InputError, match="no kernel image"):
        devices.choose("cuda")
    monkeypatch.setattr(devices, "_failure", lambda: "")
    assert [Workers(cores=2).count(99, 0, device) for device in ("auto", "cpu")] == [1, 2]
