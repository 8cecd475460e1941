"""The commands and their flags, as plain tables. ``--help`` and the manual are made from them.

Settings and reading options come from the fields of ``Config`` and ``ReadOptions``.
"""

from argparse import ArgumentTypeError, BooleanOptionalAction
from collections.abc import Callable, Iterable, Sequence
from dataclasses import Field, dataclass, fields
from typing import Any

from gcn_core.loading.options import ReadOptions, flag
from gcn_core.settings.config import SETTINGS
from gcn_core.settings.presets import DATA_SETTINGS, PRESETS, SEARCH_SETTINGS

GROUPS = (
    *("common", "experiment", "output", "lists and reasons", "machine"),
    *("model", "training", "inputs", "split and score"),
    *("files", "columns", "reading"),
)
"""The headings of ``--help``, in order."""
FILES = {
    "edges": "Edge list, or a log of users and items. Repeat it for several.",
    "nodes": "Node table with ids, and perhaps labels, features and a split. It may be repeated.",
    "tables": "Related tables, or a folder of them: each row is a node, and each key a relation.",
    "graph": "One graph file, or a folder, archive or workbook of tables.",
    "features": "Features in a file of their own.",
    "items": "For recommendation, a table of items; --nodes then describes the users.",
    "test_edges": "For links, facts or recommendation, the edges to test on.",
}
SEVERAL_FILES: dict[str, dict[str, Any]] = {
    "edges": {"action": "append"},
    "nodes": {"action": "append"},
    "tables": {"action": "extend", "nargs": "+"},
}
OPTIONS = {option.name: option for option in fields(ReadOptions)}
FIELDS_BY_GROUP = {
    "machine": "device",
    "training": "lr epochs patience dropout input_dropout drop_edge weight_decay choose_decay "
    "decay_on conv_decay class_weights fanout batch_size init seed",
    "inputs": "inputs feature_norm edge_features skip_relations summaries",
    "split and score": "split per_class folds split_seed metric top_k",
    "columns": "source target weight relation time graph_id id item_id kinds link_by keys smiles "
    "label label_kind bins as_classes split_column split_by text ignore",
}
"""Any other setting is under "model", and any other option under "reading"."""
_LAYER = "MODULE:NAME"
_TABLE = "a .csv, .xlsx or .parquet file"


class Flag:
    def __init__(self, name: str, group: str, help: str, **how: Any) -> None:
        """``how`` holds further keywords of argparse's ``add_argument``."""
        self.name, self.group, self.help, self.how = name, group, help, how


@dataclass(frozen=True)
class Command:
    about: str
    common: str
    """The flags that ``--help`` takes out of their groups and shows first."""
    flags: Sequence[Flag]

    def grouped(self) -> dict[str, list[Flag]]:
        rest = {one.name: one for one in self.flags}
        groups = {"common": [rest.pop(name) for name in self.common.split()]}
        for one in sorted(rest.values(), key=lambda one: GROUPS.index(one.group)):
            groups.setdefault(one.group, []).append(one)
        return groups


def _switch(name: str, group: str, help: str, **how: Any) -> Flag:
    return Flag(name, group, help, action="store_true", **how)


def _count(name: str, group: str, help: str) -> Flag:
    return Flag(name, group, help, type=int, metavar="N")


def _output(name: str, help: str, **how: Any) -> Flag:
    return Flag(name, "output", help, metavar="FILE", **how)


def _numbers(name: str, kind: Callable[[str], float], help: str) -> Flag:
    """Numbers separated by spaces or commas."""

    def numbers(text: str) -> list[float]:  # argparse's refusal names this function.
        return [kind(part) for part in text.split(",") if part]

    return Flag(name, "experiment", help, type=numbers, nargs="+", metavar="N")


def _budget(help: str) -> Flag:
    return Flag("--budget", "experiment", help, type=float, metavar="SECONDS")


def _own_layer(help: str, **how: Any) -> Flag:
    def checked(text: str) -> str:
        if ":" not in text:
            raise ArgumentTypeError(f"give a layer of your own as {_LAYER}, such as layers:MyConv")
        return text

    return Flag("--model", "experiment", help, type=checked, metavar=_LAYER, **how)


def _of_field(field: Field[Any], usual_group: str) -> Flag:
    groups = (group for group, names in FIELDS_BY_GROUP.items() if field.name in names.split())
    help, choices = field.metadata["help"], field.metadata.get("choices")
    how: dict[str, Any] = {}
    if field.type in (bool, bool | None):
        how = {"action": BooleanOptionalAction}
    elif field.name == "model":
        help = f"One of {', '.join(field.metadata['choices'])}; or your layer, as {_LAYER}."
    elif choices:
        how = {"choices": choices}
    elif field.type in (int, int | None, float):
        how = {"type": float if field.type is float else int, "metavar": "N"}
    return Flag(flag(field.name), next(groups, usual_group), help, **how)


def _settings(names: Iterable[str]) -> list[Flag]:
    """Without ``--task``, which is a reading option too, and so among ``DATA``."""
    return [_of_field(SETTINGS[name], "model") for name in names if name not in OPTIONS]


DATA = (
    Flag(
        "--dataset",
        "files",
        "A bundled graph: cora, citeseer, pubmed, karate, two-blocks, minefield, barbells, "
        "payments, transactions, shop, rings, typed.",
        metavar="NAME",
    ),
    *(
        Flag(flag(name), "files", help, metavar="FILE", **SEVERAL_FILES.get(name, {}))
        for name, help in FILES.items()
    ),
    *(_of_field(option, "reading") for option in OPTIONS.values()),
    _switch("--json", "output", "Print one JSON object.", default=False),
)
"""The flags of every command but ``app``."""
_GRAPH = "--dataset --edges --nodes --tables --graph --label --task"
_PRESET = Flag("--preset", "model", "A recipe; flags override it.", choices=PRESETS)
_DEPTHS = _numbers("--depths", int, "The depths to train (for nodes, 1 2 3 4 8 16 32).")
_REMEDIES = _switch("--remedies", "experiment", "Also try and rank the remedies.")
_THREE_SEEDS = _count("--seeds", "experiment", "Seeds for each model (default 3).")
_SCHEDULER = Flag(
    "--scheduler",
    "machine",
    "Share the runs among this Dask scheduler's workers.",
    metavar="ADDRESS",
)
_WORKERS = (
    Flag(
        "--no-cache", "machine", "Neither reuse nor keep runs.", dest="cache", action="store_false"
    ),
    _SCHEDULER,
)
_ANSWERS = (
    _output("--predictions", f"Write the predictions to {_TABLE}."),
    _output("--save", "Save the run, for predict and the dashboard."),
    _switch(
        "--final", "output", "Predict and save with a calibrated model that learns from all labels."
    ),
    Flag(
        "--coverage",
        "output",
        "With the final model, add a set or a range that holds the truth so often, such as 0.9.",
        type=float,
        metavar="SHARE",
    ),
)
_LISTS = (
    _count(
        "--top",
        "lists and reasons",
        "List the N likeliest unlabelled cases, missing links or facts, or items for each user.",
    ),
    Flag(
        "--of",
        "lists and reasons",
        "The class or tag for --top; for --explain, also an item or node.",
        metavar="NAME",
    ),
    Flag(
        "--for",
        "lists and reasons",
        "Narrow the list to one node or user.",
        dest="for_id",
        metavar="ID",
    ),
    Flag(
        "--explain",
        "lists and reasons",
        "Give reasons for one node or user, or without an id for each of the --top (20).",
        nargs="?",
        const="",
        metavar="ID",
    ),
)
_THRESHOLD = Flag(
    "--threshold",
    "lists and reasons",
    "Name a tag, or the positive of two classes, from this probability on.",
    type=float,
    metavar="P",
)

COMMANDS = {
    "app": Command(
        "Open the dashboard. Other flags go to streamlit run.",
        "--port --no-browser --shared --model",
        [
            _count("--port", "common", "The port to listen on."),
            _switch("--no-browser", "common", "Do not open a browser."),
            _switch("--shared", "common", "Keep visitors apart, with limits and a fair queue."),
            _own_layer(
                "Offer a layer of your own in the sidebar. Repeat it for several.",
                dest="layers",
                action="append",
            ),
            _SCHEDULER,
        ],
    ),
    "inspect": Command(
        "Read a graph and report what was found, merged and dropped.",
        f"{_GRAPH} --picture --json",
        [_output("--picture", "Write a drawing of the graph to an .html file."), *DATA],
    ),
    "train": Command(
        "Train a model, and score it beside the baselines.",
        f"{_GRAPH} --model --preset --depth --seeds --predictions --save --json",
        [
            _count("--seeds", "experiment", "Train N seeds and report means (default 1)."),
            _switch("--tune", "experiment", "First search width, decay and feature normalisation."),
            _switch("--compare-random", "experiment", "Also score on a random split."),
            _switch("--no-baselines", "experiment", "Skip the baselines."),
            *_ANSWERS,
            _output("--plot", "Write calibration, or predicted against true, as .html."),
            _output("--embeddings", f"Write one layer's activations to {_TABLE}."),
            _count("--layer", "output", "The layer to embed; 0 is the input."),
            _output("--measures", f"Write each layer's measures to {_TABLE}."),
            *_LISTS,
            _THRESHOLD,
            _count("--threads", "machine", "A seed repeats exactly at the same count."),
            _PRESET,
            *_settings(SETTINGS),
            *DATA,
        ],
    ),
    "sweep": Command(
        "Compare depths and variants over several seeds.",
        f"{_GRAPH} --depths --variants --seeds --model --preset --out --json",
        [
            _DEPTHS,
            _count("--seeds", "experiment", "Seeds for each model (default 5)."),
            Flag(
                "--variants",
                "experiment",
                f"Presets, {_LAYER}, or changes like skip=jk,hidden=64.",
                nargs="+",
                metavar="V",
            ),
            Flag(
                "--splits",
                "experiment",
                "Repeat it on each of the file's own splits.",
                choices=["all"],
            ),
            _numbers("--edge-noise", float, "Shares of edges to damage, such as 0 0.25 0.5."),
            Flag(
                "--noise-kind",
                "experiment",
                "What happens to a damaged edge.",
                choices=["rewire", "drop"],
            ),
            _output("--out", f"Write one row a run to {_TABLE}, or means to .tex."),
            *_WORKERS,
            _PRESET,
            *_settings(name for name in SETTINGS if name != "depth"),
            *DATA,
        ],
    ),
    "search": Command(
        "Find the best model and its depth.",
        f"{_GRAPH} --budget --final --predictions --save --json",
        [
            _budget("How long to search (default 60)."),
            _count("--trials", "experiment", "Train N models in place of a budget, repeatably."),
            _own_layer("Search only around a layer of your own."),
            *_ANSWERS,
            _output("--out", f"Write the whole leaderboard to {_TABLE}, or to .tex."),
            *_LISTS,
            *_WORKERS,
            *_settings(SEARCH_SETTINGS),
            *DATA,
        ],
    ),
    "forecast": Command(
        "Estimate the best depth without training a network.",
        f"{_GRAPH} --json",
        [*_settings(["adjacency_norm", "self_loops", *DATA_SETTINGS]), *DATA],
    ),
    "diagnose": Command(
        "Find out by experiment why a model scores as it does.",
        f"{_GRAPH} --model --preset --depth --remedies --budget --json",
        [
            _THREE_SEEDS,
            _budget("Give a verdict within this time."),
            _REMEDIES,
            *_WORKERS,
            _PRESET,
            *_settings(SETTINGS),
            *DATA,
        ],
    ),
    "predict": Command(
        "Score new files with a saved run, which knows how to read them; or else its own graph.",
        "run --edges --nodes --tables --add --out --top --explain --json",
        [
            Flag("run", "common", "A file from --save or from the dashboard.", metavar="RUN"),
            _switch("--add", "common", "The files hold only what is new: join it to the rest."),
            _output("--out", f"Write {_TABLE}, not CSV on standard output."),
            _own_layer("The run's layer, if it is your own."),
            *_LISTS,
            _THRESHOLD,
            *DATA,
        ],
    ),
    "report": Command(
        "Write one HTML file with scores, layers, depth and cause.",
        f"{_GRAPH} --model --preset --depth --out --json",
        [
            _DEPTHS,
            _THREE_SEEDS,
            _REMEDIES,
            _output("--out", "Write the report here (default report.html).", default="report.html"),
            *_WORKERS,
            _PRESET,
            *_settings(SETTINGS),
            *DATA,
        ],
    ),
}
