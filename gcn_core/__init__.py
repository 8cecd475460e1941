"""Train a graph convolutional network on your own tables and see what depth does to it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

__all__ = [
    "Config",
    "Graph",
    "InputError",
    "Run",
    "Trace",
    "baselines",
    "diagnose",
    "forecast",
    "load",
    "open_run",
    "open_trace",
    "probe",
    "read",
    "replay",
    "search",
    "smoothness",
    "sweep",
    "train",
    "watch",
]

# Names are imported on first use, so that reading a file or asking for --help loads no torch.
_HOMES = {
    "Config": "settings.config",
    "Graph": "values.graph",
    "InputError": "system.errors",
    "Run": "training.run",
    "Trace": "values.trace",
    "load": "loading.bundled",
    "open_run": "training.saving.saved",
    "open_trace": "values.trace",
    "probe": "measures.probe",
    "read": "loading.read",
    "smoothness": "measures.tensors",
    "watch": "plots.watch",
}

if TYPE_CHECKING:
    from gcn_core.api import baselines, diagnose, forecast, replay, search, sweep, train
    from gcn_core.loading.bundled import load
    from gcn_core.loading.read import read
    from gcn_core.measures.probe import probe
    from gcn_core.measures.tensors import smoothness
    from gcn_core.plots.watch import watch
    from gcn_core.settings.config import Config
    from gcn_core.system.errors import InputError
    from gcn_core.training.run import Run
    from gcn_core.training.saving.saved import open_run
    from gcn_core.values.graph import Graph
    from gcn_core.values.trace import Trace, open_trace


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'gcn_core' has no attribute {name!r}")
    return getattr(import_module(f"gcn_core.{_HOMES.get(name, 'api')}"), name)


def __dir__() -> list[str]:
    return __all__
