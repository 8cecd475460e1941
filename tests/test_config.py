import subprocess
import sys
from dataclasses import asdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gcn_core import Config, InputError
from gcn_core.settings.config import SETTINGS, applies, choices, parse_setting
from gcn_core.settings.own_layer import OwnLayer
from gcn_core.settings.presets import PRESETS, configure, presets_for, shortest_settings


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"depth": 65}, "depth must be a whole number from 1 to 64"),
        ({"depth": 2.5}, "whole number"),
        ({"lr": float("nan")}, "lr must be"),
        ({"dropout": "0.5"}, "dropout must be"),
        ({"adjacency_norm": "sym"}, "one of symmetric, row, none"),
        ({"dept": 3}, "Did you mean depth"),
        ({"model": ["gcn"]}, "model must be one of"),
        ({"preset": "jk", "model": "cnn"}, "model must be one of"),
        ({"model": "sage", "init": "identity"}, "suits gcn, mlp and gat, not sage"),
        ({"preset": "best"}, "no preset 'best'"),
        ({"model": "mlp", "adjacency_norm": "row"}, "adjacency_norm has no effect with model=mlp"),
        ({"model": "sgc", "hidden": 64}, "hidden has no effect"),
        ({"depth": 0}, "from 1 to 64"),
        ({"task": "node", "model": "lightgcn"}, "does not suit task=node"),
        ({"task": "link", "class_weights": True}, "no effect with task=link"),
        ({"alpha": 0.2}, "skip=none"),
        ({"per_class": 5}, "split=auto"),
        ({"model": "gat", "hidden": 30}, "multiple of heads"),
    ],
)
def test_bad_settings_are_refused_by_name(settings, message):
    with pytest.raises(InputError, match=message):
        configure(**settings)


def test_a_model_selects_its_preset_and_settings_override_it():
    assert configure() == configure("kipf") == configure(model="gcn") == Config()
    assert configure(model="gcnii", lr=0.1) == configure("gcnii").but(lr=0.1)
    assert configure("tutorial", model="mlp").init == "linear"
    assert type(configure(depth=np.int64(3)).depth) is int


def test_inherited_settings_that_stop_applying_are_reset():
    assert Config(adjacency_norm="row", drop_edge=0.2).but(model="mlp") == Config(model="mlp")


@given(st.sampled_from(sorted(PRESETS)), st.data())
def test_a_config_survives_being_typed_out(preset, data):
    task = data.draw(st.sampled_from(["node", "link", "recommend", "graph"]))
    config = presets_for(task).get(preset, configure(preset))
    for name, values in {
        "depth": st.integers(1, 64),
        "lr": st.floats(1e-8, 10),
        "bias": st.booleans(),
        "skip": st.sampled_from(SETTINGS["skip"].metadata["choices"]),
        "layer_norm": st.sampled_from(choices("layer_norm", config.task)),
        "weight_decay": st.sampled_from([0, 5e-4, 0.1]),
        "choose_decay": st.booleans(),
    }.items():
        if applies(name, vars(config)) and data.draw(st.booleans()):
            config = config.but(**{name: data.draw(values)})
    typed = (parse_setting(name, str(value)) for name, value in shortest_settings(config).items())
    assert configure(**dict(typed)) == config == configure(**asdict(config))


def test_listing_settings_models_and_tasks_loads_no_torch():
    script = "import sys, gcn_core.cli.parser; assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_layer_s_hash_stays_the_same_through_its_first_use():
    import torch
    from torch_geometric.nn import MessagePassing

    class Scaled(MessagePassing):
        scale: float = 2.0

        def __init__(self, width, out):
            super().__init__()

        def forward(self, x, edge_index):
            return self.scale * self.propagate(edge_index, x=x)

    before = OwnLayer.of(Scaled).digest
    Scaled(2, 2)(torch.ones(2, 2), torch.tensor([[0], [1]]))
    assert Scaled.__annotations__ == {"scale": float}
    # From Python 3.14 on, reading the annotations changes these two.
    Scaled.__annotations_cache__ = {"scale": float}
    Scaled.__annotate_func__ = lambda format: {"scale": float}
    assert OwnLayer.of(Scaled).digest == before
    Scaled.scale = 3.0
    assert OwnLayer.of(Scaled).digest != before
