"""The settings of one run. Field names are also the keywords, flags, widget keys and URL names."""

import difflib
import json
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, fields
from functools import cache
from numbers import Integral, Real
from typing import Any, Self

from gcn_core.settings.own_layer import OwnLayer
from gcn_core.settings.scopes import MODELS, TASKS, model_scope
from gcn_core.system.errors import InputError


def _choice(default: str, others: tuple[str, ...], help: str) -> Any:
    choices = tuple(dict.fromkeys((default, *others)))
    return field(default=default, metadata={"help": help, "choices": choices})


def _number(default: float, low: float, high: float, help: str) -> Any:
    return field(default=default, metadata={"help": help, "range": (low, high)})


def _plain(default: bool | str, help: str) -> Any:
    return field(default=default, metadata={"help": help})


@dataclass(frozen=True)
class Config:
    """Every setting of a run. The defaults are Kipf and Welling's recipe.

    A setting that does not apply, such as ``adjacency_norm`` for an MLP, must keep its default.
    """

    task: str = _choice(
        "node",
        tuple(TASKS),
        "What to predict: nodes' labels, missing links or facts, users' items, or graphs' labels.",
    )
    model: str = _choice(
        "gcn", tuple(MODELS), "A kind of network, boosted trees, or a model in closed form."
    )
    """Or a layer of your own: its class, or a function from two widths to a module."""
    depth: int = _number(
        2,
        1,
        64,
        "Propagation steps; dense layers for the MLP. With 0, trees use no graph, and "
        "networks for facts or recommendation only learn a vector for each node.",
    )
    hidden: int = _number(
        16, 1, 4096, "Width of each hidden layer, over all heads for GAT; the filter's rank."
    )
    adjacency_norm: str = _choice(
        "symmetric", ("row", "none"), "How neighbours are weighed: D^-½ A D^-½, D^-1 A, or A."
    )
    self_loops: bool = _plain(True, "Add a loop to each node, so that it keeps its own features.")
    inputs: str = _choice(
        "auto",
        ("ids", "structure"),
        "What the model reads: the graph's features (one-hot ids if it has none), one-hot ids, "
        "or degree and the like. Ids cannot serve new nodes; the others can.",
    )
    feature_norm: str = _choice(
        "auto",
        ("none", "row", "standard"),
        "row: each node's features sum to 1. standard: dense numeric columns get mean 0 and "
        "variance 1. auto: row for a sparse, non-negative table, except for links; else standard.",
    )
    layer_norm: str = _choice(
        "none", ("pairnorm", "layer", "batch"), "Normalise each hidden layer before its activation."
    )
    skip: str = _choice(
        "none",
        ("residual", "initial", "jk"),
        "residual: add each layer's input to its output. initial: mix in the first layer's "
        "output. jk: classify from all layers side by side (jumping knowledge).",
    )
    drop_edge: float = _number(0.0, 0, 0.99, "Share of edges dropped afresh in each step.")
    dropout: float = _number(0.5, 0, 0.99, "Share of activations dropped in each step.")
    input_dropout: bool = _plain(True, "Apply dropout to the input features too.")
    bias: bool = _plain(False, "Give layers a bias.")
    init: str = _choice(
        "glorot",
        ("linear", "identity"),
        "Starting weights. linear: as torch's nn.Linear. identity: I between hidden layers.",
    )
    alpha: float = _number(0.1, 0, 1, "Share of the initial representation mixed into each step.")
    theta: float = _number(0.5, 0, 100, "GCNII's λ: layer l's weights count log(λ / l + 1).")
    heads: int = _number(8, 1, 64, "Attention heads in each hidden layer.")
    output_heads: int = _number(1, 1, 64, "Attention heads averaged in the output layer.")
    bases: int = _number(30, 1, 200, "Shared matrices that R-GCN mixes for each relation.")
    pooling: str = _choice("sum", ("mean",), "How a graph's nodes are combined.")
    lr: float = _number(0.01, 1e-8, 10, "Adam's learning rate, or the trees'.")
    weight_decay: float = _number(5e-4, 0, 10, "L2 penalty on the layers that decay_on names.")
    choose_decay: bool = _plain(
        False, "Choose weight_decay on validation data. Setting weight_decay turns this off."
    )
    decay_on: str = _choice("first", ("all",), "Which layers the weight decay reaches.")
    conv_decay: float = _number(0.01, 0, 10, "L2 penalty on GCNII's convolutions.")
    epochs: int = _number(200, 0, 100_000, "Passes over the training data; rounds for trees.")
    fanout: int = _number(
        0, 0, 10**9, "Neighbours sampled for each node at each hop; 0 trains on the whole graph."
    )
    batch_size: int = _number(
        1024, 1, 10**9, "Sampled nodes, graphs, facts or interactions in each step."
    )
    patience: int = _number(
        0,
        0,
        100_000,
        "Stop after so many epochs with no better validation score or loss; 0: never.",
    )
    class_weights: bool = _plain(False, "Weigh the loss so that each class counts equally.")
    metric: str = _choice(
        "auto",
        ("accuracy", "macro_f1", "roc_auc", "ap"),
        "The validation score that picks epochs, depths and settings. auto: accuracy, unless one "
        "class has three quarters of the training labels; then ROC-AUC or macro-F1. For tags it "
        "is ROC-AUC, and for a number R².",
    )
    top_k: int = _number(20, 1, 1000, "The length of the lists that Recall and NDCG score.")
    split: str = _choice(
        "auto",
        ("random", "per-class"),
        "auto: the data's own split, test file or times; else folds for graphs, else random. "
        "random: 60/20/20 by class, 85/5/10 of links, or 80/10/10 within each user. "
        "per-class: per_class training nodes a class.",
    )
    per_class: int = _number(20, 1, 10**9, "Training nodes a class, under the per-class split.")
    folds: int = _number(10, 3, 100, "Folds over graphs that have no split of their own.")
    split_seed: int = _number(0, 0, 2**32, "Seed of the split, which all training seeds share.")
    seed: int = _number(0, 0, 2**32, "Seed of the starting weights and of dropout.")
    device: str = _choice("auto", ("cpu", "cuda"), "Where to train. auto: CUDA if there is a GPU.")
    self_path: bool = _plain(
        False, "Give each layer a second weight for a node's own values, as GraphSAGE has."
    )
    dense_head: bool = _plain(False, "Make all layers hidden, and add a dense one for the output.")
    edge_features: str = _plain(
        "",
        "Edge columns to summarise over each node's outgoing and incoming rows, as further "
        "inputs: their names separated by commas, all, or counts for the counts alone.",
    )
    directions: str = _choice(
        "merged",
        ("apart",),
        "apart: read those a node points to, and those that point to it, apart.",
    )
    skip_relations: str = _plain("", "Relations whose edges are left out, separated by commas.")
    summaries: str = _choice(
        "all",
        ("history",),
        "What trees read along the keys of related tables. history: only the known labels.",
    )
    virtual_node: bool = _plain(
        False, "Give each component, or each graph of a collection, a hub that all its nodes read."
    )

    def __post_init__(self) -> None:
        for name, setting in SETTINGS.items():
            if (value := getattr(self, name)) is not setting.default:
                object.__setattr__(self, name, _checked(name, value, self))
        values = vars(self)
        for name, setting in SETTINGS.items():
            if values[name] != setting.default and not applies(name, values):
                raise InputError(
                    f"{name} has no effect with {_obstacle(name, values)}. Leave it out."
                )
        if applies("heads", values) and self.hidden % self.heads:
            raise InputError(f"hidden ({self.hidden}) must be a multiple of heads ({self.heads}).")
        if self.init == "identity" and not model_scope(self.model).identity_init:
            *some, last = (name for name, scope in MODELS.items() if scope.identity_init)
            raise InputError(f"init=identity suits {', '.join(some)} and {last}, not {self.model}.")
        for name in ("model", *TASKS[self.task].unsuited):
            if not _suits(name, value := values[name], self.task):
                raise InputError(f"{name}={value} does not suit task={self.task}. Choose another.")

    def but(self, **changes: Any) -> Self:
        """A copy with changes. Inherited settings that no longer apply return to their defaults."""
        if unknown := sorted(changes.keys() - SETTINGS.keys()):
            close = difflib.get_close_matches(unknown[0], SETTINGS, n=1)
            hint = f" Did you mean {close[0]}?" if close else ""
            raise InputError(f"There is no setting {unknown[0]!r}.{hint}")
        values = {name: getattr(self, name) for name in SETTINGS}
        for name in ("task", "model"):  # These say which of the others apply.
            changes |= {name: _checked(name, changes[name], self)} if name in changes else {}
        if "weight_decay" in changes:
            values["choose_decay"] = False
        values |= changes
        return type(self)(**{k: v for k, v in values.items() if k in changes or applies(k, values)})

    @property
    def recipe(self) -> Self:
        """Equal for settings that differ only in depth."""
        return self.but(depth=1) if applies("depth", vars(self)) else self

    @property
    def key(self) -> dict[str, Any]:
        """As JSON under which results can be kept. It covers the code of a user's own layer."""
        own = {"layer_code": self.model.digest} if isinstance(self.model, OwnLayer) else {}
        return asdict(self) | own

    @classmethod
    def from_key(cls, key: dict[str, Any], layer: str = "") -> Self:
        """A user's own layer is ``layer`` if that is one, and otherwise only named."""
        values = dict(key)
        if code := values.pop("layer_code", None):
            named = OwnLayer(str(values["model"]), code)
            values["model"] = layer if isinstance(layer, OwnLayer) else named
        return cls(**values)

    def changes_from(self, other: "Config") -> dict[str, Any]:
        """The fewest settings that turn ``other`` into this."""
        values = vars(self)
        found = {k: v for k, v in values.items() if v != getattr(other, k) and applies(k, values)}
        if self.choose_decay and "weight_decay" in found:  # Setting that one turns this off.
            found["choose_decay"] = True
        return found


SETTINGS = {setting.name: setting for setting in fields(Config)}

_NEEDS: tuple[tuple[str, str, Callable[[Any], bool]], ...] = (
    ("alpha", "skip", lambda skip: skip == "initial"),
    ("dense_head", "skip", lambda skip: skip != "jk"),
    ("output_heads", "skip", lambda skip: skip != "jk"),
    ("output_heads", "dense_head", lambda head: not head),
    ("edge_features", "inputs", lambda inputs: inputs != "ids"),
    ("batch_size", "fanout", bool),
    ("virtual_node", "fanout", lambda fanout: not fanout),
    ("per_class", "split", lambda split: split == "per-class"),
    ("folds", "split", lambda split: split == "auto"),
)
"""Settings that act only at some values of another, where the model and the task have that one."""


def applies(name: str, values: dict[str, Any]) -> bool:
    """Whether the setting ``name`` has any effect, given the values of the others."""
    return not _obstacle(name, values)


def choices(name: str, task: str) -> list[str]:
    return [choice for choice in SETTINGS[name].metadata["choices"] if _suits(name, choice, task)]


def limits(name: str, task: str, model: str = Config.model) -> tuple[Any, Any]:
    low, high = SETTINGS[name].metadata["range"]
    if name == "depth":
        low = min(TASKS[task].least_depth, model_scope(model).least_depth)
    return low, high


def _suits(name: str, value: str, task: str) -> bool:
    if name == "model":
        return task in model_scope(value).tasks
    return value not in TASKS[task].unsuited.get(name, ())


@cache
def _idle(model: str, task: str) -> dict[str, str]:
    """The settings that only other models or other tasks have, each with its obstacle."""
    kind, scope = TASKS[task], model_scope(model)
    of_tasks = {name for other in TASKS.values() for name in other.settings} - {*kind.settings}
    of_models = {name for other in MODELS.values() for name in other.settings} - {*scope.settings}
    idle = dict.fromkeys([*of_tasks, *kind.overrides], f"task={task}")
    return idle | dict.fromkeys([*of_models, *scope.ignores], f"model={model}")


def _obstacle(name: str, values: dict[str, Any]) -> str:
    """The setting, with its value, that keeps ``name`` from acting; empty if there is none."""
    idle = _idle(values["model"], values["task"])
    if name in idle:
        return idle[name]
    for needy, other, acts in _NEEDS:
        if needy == name and other not in idle and not acts(values[other]):
            return f"{other}={values[other]}"
    return ""


def parse_setting(name: str, text: str) -> tuple[str, Any]:
    """A setting as typed, such as ``drop-edge`` and ``0.3``. ``Config`` then checks it."""
    name, text = name.strip().replace("-", "_"), text.strip()
    if name in SETTINGS and SETTINGS[name].type is str:
        return name, text
    try:
        return name, json.loads(text.lower())
    except ValueError:
        return name, text


def _checked(name: str, value: Any, config: Config) -> Any:
    """``value`` as a plain Python value, if the setting can take it."""
    setting = SETTINGS[name]
    if name == "model" and (callable(value) or isinstance(value, OwnLayer)):
        return OwnLayer.of(value)
    if name == "model" and ":" in str(value):
        raise InputError(
            f"The name {value!r} alone imports nothing. Pass the layer itself in Python, or start "
            f"the app with --model {value}."
        )
    if setting.type is str and "choices" not in setting.metadata:
        value = ",".join(map(str, value)) if isinstance(value, list | tuple) else value
        wanted, fits = "names separated by commas", isinstance(value, str)
    elif setting.type is str:
        wanted = f"one of {', '.join(setting.metadata['choices'])}"
        if name == "model":
            wanted += ", or a layer of your own (on the command line, module:Name)"
        fits = value in setting.metadata["choices"]
    elif setting.type is bool:
        wanted, fits = "True or False", value in (True, False)
    else:
        low, high = limits(name, config.task, config.model)
        whole = setting.type is int
        wanted = f"a {'whole ' if whole else ''}number from {low:,} to {high:,}"
        number = isinstance(value, Integral if whole else Real) and not isinstance(value, bool)
        fits = number and low <= value <= high
    if not fits:
        raise InputError(f"{name} must be {wanted}, not {value!r}.")
    return setting.type(value)  # type: ignore[operator]
