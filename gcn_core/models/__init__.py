"""One file a model, whose ``MODEL`` holds all that is particular to it.

A file is imported when its model is first asked for, so that listing the models loads no torch.
"""

from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

from gcn_core.settings.own_layer import OwnLayer

if TYPE_CHECKING:
    from gcn_core.models.model import Model

MODELS = (
    *("gcn", "mlp", "sgc", "appnp", "gcnii", "gat", "sage", "gin", "rgcn", "lightgcn"),
    *("trees", "labelprop"),
)


def model_named(name: str) -> "Model":
    if isinstance(name, OwnLayer):
        return import_module(f"{__name__}.own").model_of(name, bool(name.make))
    return _listed(name)


@cache
def _listed(name: str) -> "Model":
    return import_module(f"{__name__}.{name}").MODEL
