"""Named recipes: each model's own, and one for each remedy against depth."""

from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from typing import Any

from gcn_core.settings.config import Config, applies
from gcn_core.settings.own_layer import OwnLayer
from gcn_core.settings.scopes import MODELS, TASKS, model_scope
from gcn_core.system.errors import InputError

# A deep stack of random matrices does not train, whatever its remedy. One that starts as plain
# propagation does. It is narrow and stops early because the diagnosis runs it while a user waits.
_DEEP = {"hidden": 32, "init": "identity", "patience": 50}
_TEXTBOOK: dict[str, dict[str, Any]] = {
    "kipf": {},
    "tutorial": {"init": "linear", "decay_on": "all", "input_dropout": False},
    "complex": {"task": "triple", "model": "rgcn", "depth": 0, "bias": False},
}
_DEEP_STACKS: dict[str, dict[str, Any]] = {
    # Without the layer norm each residual step can double the values, and 32 layers never train.
    "residual": dict(
        _DEEP, skip="residual", layer_norm="layer", dropout=0.6, weight_decay=5e-3, decay_on="all"
    ),
    # With no skip around them, the layers' dropout noise and Adam's steps compound with depth.
    "dropedge": dict(
        _DEEP, drop_edge=0.7, layer_norm="layer", dropout=0.1, lr=0.002, weight_decay=5e-3
    ),
    # PairNorm undoes any shrinking of the first layer, so only a strong decay restrains it.
    "pairnorm": dict(
        _DEEP, layer_norm="pairnorm", adjacency_norm="row", dropout=0.1, lr=0.005, weight_decay=0.5
    ),
    "jk": dict(_DEEP, skip="jk", lr=0.005, decay_on="all"),
    # After Luo, Shi and Wu (2024). Unlike the others it is made for graphs with many labels.
    # The initial skip lets it train at 64 layers. A residual does too, but costs points at 12.
    "modern": {"self_path": True, "dense_head": True, "layer_norm": "batch", "skip": "initial"}
    # With a path of its own, a node need not be mixed into its neighbours' sum.
    | {"self_loops": False, "init": "linear", "bias": True}
    | {"hidden": 64, "dropout": 0.2, "input_dropout": False, "weight_decay": 0}
    # Dividing by a row's sum would throw that sum away, and batch norm sets the scale anyway.
    | {"feature_norm": "standard", "epochs": 2000, "patience": 100},
}

PRESETS = (*_TEXTBOOK, *MODELS, *_DEEP_STACKS)
REMEDIES = ("residual", "dropedge", "pairnorm", "jk", "appnp", "gcnii", "modern")
DATA_SETTINGS = (
    "task",
    "inputs",
    "edge_features",
    "skip_relations",
    "feature_norm",
    "class_weights",
    "metric",
    "split",
    "per_class",
    "split_seed",
    "seed",
)
SEARCH_SETTINGS = (
    *(name for name in DATA_SETTINGS if name not in ("inputs", "feature_norm")),
    *("folds", "top_k", "device"),
)
"""Those that a search leaves as they are. It chooses the others."""


def configure(preset: str | None = None, **settings: Any) -> Config:
    """The named preset, or else the model's own, fitted to the task, with ``settings`` on top."""
    if callable(settings.get("model")):
        settings["model"] = OwnLayer.of(settings["model"])
    if preset not in (None, *PRESETS) and not isinstance(preset, OwnLayer):
        raise InputError(f"There is no preset {preset!r}. Choose one of {', '.join(PRESETS)}.")
    given = _recipe(preset) | _recipe(settings.get("model")) | settings
    task = Config(task=given.get("task", Config.task)).task
    kind = TASKS[task]
    if "model" in settings:
        preset = preset or Config(task, settings["model"]).model
    preset = preset or kind.default_preset
    if preset == TASKS["triple"].default_preset and task != "triple":
        raise InputError(f"preset={preset} does not suit task={task}. Choose another.")
    base = Config(**_recipe(preset)).but(task=task)
    recipe = model_scope(base.model).recipes.get(task, kind.recipe)
    fitted = {name: value for name, value in recipe.items() if applies(name, vars(base))}
    return base.but(**fitted).but(**settings)


def _recipe(name: Any) -> dict[str, Any]:
    """Where a preset differs from the defaults. Nothing, for what is not a preset's name."""
    if isinstance(name, OwnLayer) or name in tuple(MODELS):
        return {"model": name, **model_scope(name).preset}
    return (_TEXTBOOK | _DEEP_STACKS)[name] if name in PRESETS else {}


@cache
def presets_for(task: str) -> Mapping[str, Config]:
    """The presets that suit ``task``, fitted to it."""
    found = {}
    for name in PRESETS:
        with suppress(InputError):
            found[name] = configure(name, task=task)
    return found


def for_same_data(preset: str, config: Config) -> Config:
    """A preset that reads, splits and scores the graph as ``config`` does, so that they compare."""
    own = vars(configure(preset, task=config.task))
    names: tuple[str, ...] = (*DATA_SETTINGS, "folds", "top_k", "pooling", "device")
    # A preset's epochs are single steps, and these are hundreds.
    if config.fanout and applies("fanout", own):
        names += ("fanout", "batch_size", "epochs")
    ignored = {*model_scope(own["model"]).ignores}
    if config.feature_norm == Config.feature_norm:  # Nobody chose it, so the preset may.
        ignored.add("feature_norm")
    return configure(preset, **{n: getattr(config, n) for n in names if n not in ignored})


def search_base(config: Config) -> Config:
    """All that a search takes from ``config``: how data is split and scored, and an own layer."""
    own = ["model"] if isinstance(config.model, OwnLayer) else []
    base = configure(**{name: getattr(config, name) for name in (*SEARCH_SETTINGS, *own)})
    # It tries them all unasked, and so stays the same search once its winner has been taken.
    return base.but(edge_features="") if base.edge_features == "all" and not own else base


def shortest_settings(config: Config) -> dict[str, Any]:
    """The fewest arguments of ``configure`` that give ``config``."""
    options, default = [], TASKS[config.task].default_preset
    for name, base in presets_for(config.task).items():
        if base.model == config.model:
            start = {} if name == default else {"model" if name == base.model else "preset": name}
            options.append(start | config.changes_from(base))
        elif base.model == Config.model and isinstance(config.model, OwnLayer):
            start = {"model": config.model} | ({} if name == base.model else {"preset": name})
            options.append(start | config.changes_from(base.but(model=config.model)))
    return ({} if config.task == Config.task else {"task": config.task}) | min(options, key=len)
