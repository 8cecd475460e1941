"""What the commands share: finding the graph, and printing results."""

import json
import math
from argparse import Namespace
from collections.abc import Callable
from dataclasses import asdict, is_dataclass
from typing import Any

import numpy as np
import pandas as pd

import gcn_core
from gcn_core.cli.console import printing, warn_all
from gcn_core.cli.flags import FILES, OPTIONS
from gcn_core.cli.parser import given
from gcn_core.loading.options import flag
from gcn_core.settings.config import SETTINGS
from gcn_core.system.errors import InputError
from gcn_core.values.graph import Graph


def graph_from(
    arguments: Namespace, quiet: bool = False, read: Callable[..., Graph] | None = None
) -> Graph:
    """The graph that the data flags name. Its warnings go to standard error unless ``quiet``.

    ``read`` is a saved run's reader, to which any one file or option is enough.
    """
    files = given(arguments, *FILES, *OPTIONS)
    if "dataset" in arguments:
        if others := [name for name in files if name != "task"]:
            raise InputError(
                f"{flag(others[0])} is for your own files, and cannot go with --dataset."
            )
        return gcn_core.load(arguments.dataset)
    if not (read or files.keys() & {"edges", "graph", "tables", "link_by", "smiles"}):
        raise InputError(
            "Name a graph with --dataset NAME, --edges FILE, --graph FILE or --tables FILE."
        )
    graph = (read or gcn_core.read)(**files)
    if not quiet:
        # A refusal is about to be the error, and need not be said twice.
        warn_all(warning for warning in graph.report.warnings if warning != graph.refusal)
    return graph


def settings_from(arguments: Namespace, *more: str) -> dict[str, Any]:
    return given(arguments, "preset", *SETTINGS, *more)


def attributes(result: object, names: str) -> dict[str, Any]:
    """Those that ``names`` lists, separated by spaces. Each becomes a key of the JSON."""
    return {name: getattr(result, name) for name in names.split()}


def show(arguments: Namespace, result: dict[str, Any], *paragraphs: str) -> None:
    """``result`` as one strict JSON object under ``--json``, and else the paragraphs."""
    with printing():
        if arguments.json:
            print(json.dumps(_plain(result), allow_nan=False, indent=1))
        else:
            print("\n\n".join(paragraph for paragraph in paragraphs if paragraph))


def text_table(table: pd.DataFrame, write: Callable[[float], str] = "{:.3f}".format) -> str:
    return table.to_string(index=False, na_rep="-", float_format=write)


def _plain(value: Any) -> Any:
    """As values that JSON can hold, with None for NaN and the infinities."""
    if isinstance(value, pd.DataFrame):
        value = value.to_dict("records")
    elif is_dataclass(value) and not isinstance(value, type):
        value = asdict(value)
    elif isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
