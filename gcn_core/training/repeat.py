"""The command and the Python lines that repeat a run or a sweep."""

import re
import shlex
import sys
from collections.abc import Iterable
from typing import Any

from gcn_core.settings.config import Config
from gcn_core.settings.own_layer import OwnLayer
from gcn_core.settings.presets import configure, shortest_settings
from gcn_core.training.run import Run
from gcn_core.values.graph import Graph

_BARE = re.compile(r"[\w./:=+-]+")
_ACTS_IN_DOUBLE_QUOTES = re.compile(r'["$`!\n]|\\\\|\\\Z')
"""What a POSIX shell does not take literally there."""


def flags(values: dict[str, Any]) -> list[str]:
    words = []
    for name, value in values.items():
        flag = name.replace("_", "-")
        if isinstance(value, bool):
            words.append(f"--{flag}" if value else f"--no-{flag}")
        elif isinstance(value, list) and name in ("edges", "nodes"):
            words += [word for file in value for word in (f"--{flag}", file)]
        elif isinstance(value, list):
            words += [f"--{flag}", *map(str, value)]
        elif str(value)[:1] in ("-", ""):  # Windows PowerShell drops an empty argument.
            words.append(f"--{flag}={value}")
        else:
            words += [f"--{flag}", str(value)]
    return words


def command(run: Run, **more: Any) -> str:
    """A shell line. It sets the thread count, because that decides the last bits of each sum."""
    values = _data(run.graph) | _settings(run.graph, run.config) | {"threads": run.threads}
    if final := run.refitted:
        values |= {"final": True} | ({"coverage": final.coverage} if final.coverage else {})
    return shell_line(["gcn-lab", "train", *flags(values | more)])


def python(run: Run) -> str:
    data = _data(run.graph)
    graph = f"load({data['dataset']!r})" if "dataset" in data else f"read({_keywords(data)})"
    settings, model, imports = _settings(run.graph, run.config), [], ""
    if isinstance(layer := run.config.model, OwnLayer):
        model, imports = [f"model={layer.short}"], f"from {layer.replace(':', ' import ', 1)}\n"
        del settings["model"]
    arguments = ", ".join(filter(None, ["graph", *model, _keywords(settings)]))
    return (
        f"import torch\nimport gcn_core\n{imports}\n"
        f"torch.set_num_threads({run.threads})\n"
        f"graph = gcn_core.{graph}\n"
        f"run = gcn_core.train({arguments})\n"
    )


def sweep_command(graph: Graph, base: Config, axes: dict[str, Any]) -> str:
    """A shell line that trains every run afresh. ``axes`` are the sweep's own flags."""
    values = _data(graph) | sweep_settings(graph, base) | axes
    return shell_line(["gcn-lab", "sweep", *flags(values | {"cache": False, "out": "again.csv"})])


def sweep_settings(graph: Graph, base: Config) -> dict[str, Any]:
    """The settings that the command spells out, and so applies to every variant."""
    settings = _settings(graph, base)
    if isinstance(base.model, OwnLayer):  # A preset as a variant would stand for our own layer.
        settings.pop("preset", None)
        settings |= base.changes_from(configure(task=base.task, model=base.model))
    return {name: value for name, value in settings.items() if name != "depth"}


def shell_line(words: Iterable[str]) -> str:
    """For any shell, since a report or a shared page may be read on another system."""
    return " ".join(map(_quoted, words))


def _quoted(word: str) -> str:
    """sh, cmd and PowerShell share double quotes. Where they differ, this system's rule holds."""
    if _BARE.fullmatch(word):
        return word
    if sys.platform != "win32" and _ACTS_IN_DOUBLE_QUOTES.search(word):
        return shlex.quote(word)
    # Windows doubles a quote, and the backslashes before any quote, the closing one included.
    return '"' + re.sub(r'(\\*)("|\Z)', r"\1\1\2\2", word) + '"'


def _settings(graph: Graph, config: Config) -> dict[str, Any]:
    task = {} if config.task == graph.task else {"task": config.task}
    return task | shortest_settings(config)


def _data(graph: Graph) -> dict[str, Any]:
    """The arguments of the load. An input that was an object in memory gets a placeholder."""
    arguments = graph.report.arguments or {"graph": None}
    return {
        name: f"YOUR_{name.upper()}" if value is None else value
        for name, value in arguments.items()
    }


def _keywords(values: dict[str, Any]) -> str:
    return ", ".join(f"{name}={value!r}" for name, value in values.items())
