"""The address bar holds the graph, the settings and the pages' choices. This is its grammar."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, fields
from typing import Any

from gcn_core.dashboard.hosting import allowance
from gcn_core.experiments.explain.nodes import find_node, node_name
from gcn_core.experiments.search.loop import BUDGET
from gcn_core.experiments.sweep.grid import variant
from gcn_core.experiments.tuning import SEARCHED
from gcn_core.measures.smoothness import SMOOTHNESS
from gcn_core.settings import serving
from gcn_core.settings.config import SETTINGS, Config, parse_setting
from gcn_core.settings.presets import configure
from gcn_core.system.errors import InputError
from gcn_core.trials.edge_noise import KINDS
from gcn_core.values.graph import Graph

OWN_FILES = "own-files"
"""The ``dataset`` of an upload. ``graph`` then says which."""
VIEWS = ("worked", "node")
PANELS = ("sized", "filled", "linear")
LAYERS = ("row", "all")
MOST_HOPS = 32


@dataclass(frozen=True)
class Choices:
    """What pages let one choose besides the settings. Each field is a name in the address."""

    tuned: tuple[str, ...] = ()
    """The settings that ``--tune`` chose. The baseline is tuned alike."""
    panels: str = "sized"
    layers: str = "row"
    epoch: int | None = None
    """The epoch that is replayed, in place of the best."""
    threshold: float | None = None
    """For two classes, in place of the run's own."""
    curve: str = "tried"
    """With ``filled``, the usual depths are trained too, for the chart on Train."""
    view: str = "worked"
    node: int | None = None
    hops: int = 2
    variants: tuple[str, ...] = ()
    depths: tuple[int, ...] | None = None
    """None stands for the task's usual ones."""
    seeds: int = 3
    edge_noise: tuple[float, ...] = ()
    noise_kind: str = "rewire"
    splits: str = "one"
    measure: str = "mean_cosine"
    budget: int = BUDGET
    example: str = ""
    """The worked example's boxes, as a query string, if they were edited."""


def write_choices(choices: Choices, graph: Graph, private: bool) -> dict[str, str]:
    """Those that differ from their defaults. A ``private`` graph's node is named by its place."""
    values = {f.name: v for f in fields(choices) if (v := getattr(choices, f.name)) != f.default}
    if choices.node is not None:
        values["node"] = f"#{choices.node}" if private else node_name(graph, choices.node)
    return {
        name: ",".join(map(str, value)) if isinstance(value, tuple) else str(value)
        for name, value in values.items()
    }


def read(query: Mapping[str, str], graph: Graph) -> tuple[Config, Choices, list[str]]:
    """All that can be used of an address, and why the rest cannot."""
    pairs = dict(parse_setting(name, text) for name, text in query.items())
    settings = {name: value for name, value in pairs.items() if name in SETTINGS}
    if layer := serving.layers().get(settings.get("model", "")):
        settings["model"] = layer
    preset = {"preset": query["preset"]} if "preset" in query else {}
    config, problems = most_of({"task": graph.task} | preset | settings)
    readers, values = _readers(graph, config), {}
    for name, text in query.items():
        if name in readers:
            try:
                values[name] = readers[name](text.strip())
            except InputError as error:
                problems.append(f"{name}={text}: {error}")
        elif parse_setting(name, text)[0] not in (*SETTINGS, "preset", "dataset", "graph"):
            problems.append(f"There is no setting {name!r}.")
    return config, Choices(**values), problems


def most_of(settings: dict[str, Any]) -> tuple[Config, list[str]]:
    """``configure`` with as many of its arguments as fit together, and the others' refusals."""
    try:
        return configure(**settings), []
    except InputError:
        taken: dict[str, Any] = {}
    problems = []
    # A setting comes after those that decide whether it applies.
    for name in sorted(settings, key=["task", "preset", *SETTINGS].index):
        try:
            configure(**taken, **{name: settings[name]})
            taken[name] = settings[name]
        except InputError as error:
            problems.append(str(error))
    return configure(**taken), problems


def _readers(graph: Graph, config: Config) -> dict[str, Callable[[str], Any]]:
    def node(text: str) -> int:
        if text.startswith("#") and "dataset" not in graph.report.arguments:
            return _number(int, 0, graph.num_nodes - 1)(text[1:])
        return find_node(graph, text)

    def known_variant(name: str) -> str:
        variant(name := serving.layers().get(name, name), config, {})
        return name

    return {
        "tuned": _several(_word(SEARCHED)),
        "panels": _word(PANELS),
        "layers": _word(LAYERS),
        "epoch": _number(int, 0, config.epochs),
        "threshold": _number(float, 0, 1),
        "curve": _word(("tried", "filled")),
        "example": str,
        "view": _word(VIEWS),
        "node": node,
        "hops": _number(int, 1, MOST_HOPS),
        "variants": _several(known_variant),
        "depths": _several(_number(int, 1, SETTINGS["depth"].metadata["range"][1])),
        "seeds": _number(int, 1, allowance.most_seeds()),
        "edge_noise": _several(_number(float, 0, 1)),
        "noise_kind": _word(KINDS),
        "splits": _word(("one", "all")),
        "measure": _word(SMOOTHNESS),
        "budget": _number(int, 1, allowance.most_seconds()),
    }


def _word(words: Iterable[str]) -> Callable[[str], str]:
    def word(text: str) -> str:
        if text not in words:
            raise InputError(f"{text!r} is not one of {', '.join(words)}.")
        return text

    return word


def _number(kind: type, low: float, high: float) -> Callable[[str], Any]:
    def number(text: str) -> Any:
        try:
            if low <= (value := kind(text)) <= high:
                return value
        except ValueError:
            pass
        wanted = "a whole number" if kind is int else "a number"
        raise InputError(f"{text!r} is not {wanted} from {low:,} to {high:,}.")

    return number


def _several(one: Callable[[str], Any]) -> Callable[[str], tuple[Any, ...]]:
    return lambda text: tuple(dict.fromkeys(one(w.strip()) for w in text.split(",") if w.strip()))
