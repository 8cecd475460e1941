"""The commands and their flags. Settings and reading options come from their dataclasses."""

from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError, BooleanOptionalAction, Namespace
from collections.abc import Callable, Iterable, Sequence
from dataclasses import Field, fields
from pathlib import Path
from typing import Any, NoReturn

from gcn_core import __version__
from gcn_core.loading.options import ReadOptions
from gcn_core.settings.config import SETTINGS
from gcn_core.settings.own_layer import OwnLayer
from gcn_core.settings.presets import DATA_SETTINGS, PRESETS, SEARCH_SETTINGS
from gcn_core.system.errors import InputError

FILES = {
    "edges": "Edge list, or a log of users and items. Repeat it for several.",
    "nodes": "Node table with ids, and perhaps labels, features and a split. It may be repeated.",
    "tables": "Related tables, or a folder of them: each row is a node, and each key a relation.",
    "features": "Features in a file of their own.",
    "graph": "One graph file, or a folder, archive or workbook of tables.",
    "items": "For recommendation, a table of items; --nodes then describes the users.",
    "test_edges": "For links, facts or recommendation, the edges to test on.",
}
_SEVERAL: dict[str, Any] = {
    "edges": {"action": "append"},
    "nodes": {"action": "append"},
    "tables": {"action": "extend", "nargs": "+"},
}
OPTIONS = {option.name: option for option in fields(ReadOptions)}
_LAYER = "MODULE:NAME"
_TABLE = "a .csv, .xlsx or .parquet file"


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See {self.prog} --help.")


def parse(argv: Sequence[str] | None) -> Namespace:
    """A flag that is not given is absent from the result, so that presets and guesses apply."""
    parser = _Parser(prog="gcn-lab", description="See what depth does to a GCN on your graph.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, about: str, settings: Iterable[str] = ()) -> Callable[..., Any]:
        sub = commands.add_parser(
            name, help=about, description=about, allow_abbrev=False, argument_default=SUPPRESS
        )
        if name != "app":
            sub.add_argument("--json", action="store_true", default=False, help="Print JSON.")
            _add_data(sub, name == "predict")
        group = sub.add_argument_group("settings")
        if "model" in settings:
            group.add_argument("--preset", choices=PRESETS, help="A recipe; flags override it.")
        for setting in settings:
            if setting not in OPTIONS:  # One --task flag serves reading and training.
                _add_field(group, SETTINGS[setting])
        return sub.add_argument

    add = command("app", "Open the dashboard. Other flags go to streamlit run.")
    add("--port", type=int, help="The port to listen on.")
    add("--no-browser", action="store_true", help="Do not open a browser.")
    about = "Offer a layer of your own in the sidebar. Repeat it for several."
    add("--model", dest="layers", action="append", type=_own_name, metavar=_LAYER, help=about)
    add("--shared", action="store_true", help="Keep visitors apart, with limits and a fair queue.")
    add("--scheduler", metavar="ADDRESS", help="Run sweeps and searches on this Dask scheduler.")

    add = command("inspect", "Read a graph and report what was found, merged and dropped.")
    add("--picture", metavar="FILE", help="Write a drawing of the graph to an .html file.")

    add = command("train", "Train a model, and score it beside the baselines.", SETTINGS)
    add("--seeds", type=int, metavar="N", help="Train N seeds and report means (default 1).")
    add("--tune", action="store_true", help="First search width, decay and feature normalisation.")
    add("--threads", type=int, metavar="N", help="A seed repeats exactly at the same count.")
    add("--compare-random", action="store_true", help="Also score on a random split.")
    add("--no-baselines", action="store_true", help="Skip the baselines.")
    add("--predictions", metavar="FILE", help=f"Write the predictions to {_TABLE}.")
    _add_final(add)
    _add_prediction(add)
    add("--plot", metavar="FILE", help="Write calibration, or predicted against true, as .html.")
    add("--embeddings", metavar="FILE", help=f"Write one layer's activations to {_TABLE}.")
    add("--layer", type=int, help="The layer to embed; 0 is the input.")
    add("--measures", metavar="FILE", help=f"Write each layer's measures to {_TABLE}.")
    add("--save", metavar="FILE", help="Save the run, for predict and the dashboard.")

    swept = [name for name in SETTINGS if name != "depth"]
    add = command("sweep", "Compare depths and variants over several seeds.", swept)
    _add_sweep(add)
    add("--variants", nargs="+", metavar="V", help=f"Presets, {_LAYER}, or changes like skip=jk.")
    add("--splits", choices=("all",), help="Repeat it on each of the file's own splits.")
    add("--edge-noise", **_numbers(float), help="Shares of edges to damage, such as 0 0.25 0.5.")
    add("--noise-kind", choices=("rewire", "drop"), help="What happens to a damaged edge.")
    add("--out", metavar="FILE", help=f"Write one row a run to {_TABLE}, or means to .tex.")

    add = command("search", "Find the best model and its depth.", SEARCH_SETTINGS)
    add("--budget", type=float, metavar="SECONDS", help="How long to search (default 60).")
    add("--model", type=_own_name, metavar=_LAYER, help="Search only around a layer of your own.")
    add("--trials", type=int, metavar="N", help="Train N models instead, repeatably.")
    _add_workers(add)
    add("--predictions", metavar="FILE", help=f"Write the winner's predictions to {_TABLE}.")
    _add_final(add)
    _add_ranking(add)
    add("--save", metavar="FILE", help="Save the winner, for predict and the dashboard.")
    add("--out", metavar="FILE", help=f"Write the whole leaderboard to {_TABLE}, or to .tex.")

    propagation = ("adjacency_norm", "self_loops", *DATA_SETTINGS)
    command("forecast", "Estimate the best depth without training a network.", propagation)

    add = command("diagnose", "Find out by experiment why a model scores as it does.", SETTINGS)
    add("--seeds", type=int, metavar="N", help="Seeds for each control (default 3).")
    add("--budget", type=float, metavar="SECONDS", help="Give a verdict within this time.")
    _add_workers(add)
    add("--remedies", action="store_true", help="Also try and rank the remedies.")

    add = command("predict", "Score a graph with a saved run; without data flags, its own graph.")
    add("run", metavar="RUN", help="A file from train --save or from the dashboard.")
    add("--out", metavar="FILE", help=f"Write {_TABLE}, not CSV on standard output.")
    add("--add", action="store_true", help="The files hold only what is new: join it to the rest.")
    _add_prediction(add)
    add("--model", type=_own_name, metavar=_LAYER, help="The run's layer, if it is your own.")

    add = command("report", "Write one HTML file with scores, layers, depth and cause.", SETTINGS)
    _add_sweep(add, seeds=3)
    add("--remedies", action="store_true", help="Also try and rank the remedies.")
    add("--out", metavar="FILE", default="report.html", help="Where to (default report.html).")

    arguments, unknown = parser.parse_known_args(argv)
    if unknown and arguments.command != "app":
        commands.choices[arguments.command].error(f"unrecognised arguments: {' '.join(unknown)}")
    arguments.streamlit_flags = unknown
    for name in _SEVERAL:
        if len(files := getattr(arguments, name, [])) == 1:
            setattr(arguments, name, files[0])
        elif files:
            setattr(arguments, name, list(map(Path, files)))
    for name in ("depths", "edge_noise"):
        if name in arguments:
            setattr(arguments, name, [x for group in getattr(arguments, name) for x in group])
    if "model" in arguments:
        arguments.model = _model(arguments.model)
    if "variants" in arguments:
        arguments.variants = list(map(_model, arguments.variants))
    return arguments


def _model(name: str) -> str:
    return OwnLayer.imported(name) if ":" in name and "=" not in name else name


def _own_name(text: str) -> str:
    if ":" not in text:
        raise ArgumentTypeError(f"give a layer of your own as {_LAYER}, such as layers:MyConv")
    return text


def given(arguments: Namespace, *names: str) -> dict[str, Any]:
    return {name: getattr(arguments, name) for name in names if name in arguments}


def flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def _add_final(add: Callable[..., Any]) -> None:
    about = "Predict and save with a model that then learns from everything, and is calibrated."
    add("--final", action="store_true", help=about)
    about = "With the final model, add a set or a range that holds the truth so often, such as 0.9."
    add("--coverage", type=float, metavar="SHARE", help=about)


def _add_data(parser: ArgumentParser, for_saved_run: bool) -> None:
    group = options = parser.add_argument_group("data")
    if for_saved_run:
        options = parser.add_argument_group("reading", "The run knows these. A flag overrides it.")
        parser.usage = (
            "%(prog)s RUN [--edges FILE] [--nodes FILE] [--tables FILE] [--add] [--out FILE] ..."
        )
    group.add_argument(
        "--dataset",
        metavar="NAME",
        help="cora, citeseer, pubmed, karate, two-blocks, minefield, payments, shop, rings, typed, "
        "transactions, barbells.",
    )
    for name, about in FILES.items():
        group.add_argument(flag(name), metavar="FILE", help=about, **_SEVERAL.get(name, {}))
    for option in OPTIONS.values():
        _add_field(options, option)


def _add_prediction(add: Callable[..., Any]) -> None:
    add("--threshold", type=float, help="Name a tag, or the positive of two classes, from here on.")
    _add_ranking(add)


def _add_ranking(add: Callable[..., Any]) -> None:
    about = "List the N likeliest unlabelled cases, missing links or facts, or items for each user."
    add("--top", type=int, metavar="N", help=about)
    add(
        "--of",
        metavar="NAME",
        help="The class or tag for --top; for --explain, also an item or node.",
    )
    add("--for", dest="for_id", metavar="ID", help="Narrow the list to one node or user.")
    about = "Give reasons for one node or user, or without an id for each of the --top (20)."
    add("--explain", nargs="?", const="", metavar="ID", help=about)


def _add_sweep(add: Callable[..., Any], seeds: int = 5) -> None:
    add("--depths", **_numbers(int), help="The depths to train (for nodes, 1 2 3 4 8 16 32).")
    add("--seeds", type=int, metavar="N", help=f"Seeds for each model (default {seeds}).")
    _add_workers(add)


def _add_workers(add: Callable[..., Any]) -> None:
    add("--no-cache", dest="cache", action="store_false", help="Neither reuse nor keep runs.")
    add("--scheduler", metavar="ADDRESS", help="Train on this Dask scheduler's workers.")


def _add_field(group: Any, field: Field[Any]) -> None:
    how: dict[str, Any] = {"help": field.metadata["help"].replace("%", "%%")}
    if field.type in (bool, bool | None):
        how["action"] = BooleanOptionalAction
    elif field.name == "model":
        how["help"] = f"One of {', '.join(field.metadata['choices'])}; or your layer, as {_LAYER}."
    elif "choices" in field.metadata:
        how["choices"] = field.metadata["choices"]
    elif field.type in (int, int | None, float):
        how |= {"type": float if field.type is float else int, "metavar": "N"}
    group.add_argument(flag(field.name), **how)


def _numbers(kind: Callable[[str], Any]) -> dict[str, Any]:
    """Numbers separated by spaces or commas."""

    def numbers(text: str) -> list[Any]:
        return [kind(part) for part in text.split(",") if part]

    return {"type": numbers, "nargs": "+", "metavar": "N"}
