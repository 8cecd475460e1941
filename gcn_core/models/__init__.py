"""One file a model, whose ``MODEL`` says how it is built. ``settings.scopes`` lists them."""

from functools import cache
from importlib import import_module

from gcn_core.models.model import Model
from gcn_core.settings.own_layer import OwnLayer


def model_named(name: str) -> Model:
    if isinstance(name, OwnLayer):
        return import_module(f"{__name__}.own").model_of(name, bool(name.make))
    return _listed(name)


@cache
def _listed(name: str) -> Model:
    return import_module(f"{__name__}.{name}").MODEL
