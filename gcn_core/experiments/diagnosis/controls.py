"""The controls of a diagnosis: models that each lack one suspect, trained on the same split."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from gcn_core.settings.config import Config, applies
from gcn_core.settings.presets import for_same_data
from gcn_core.tasks.subgraphs import in_pieces
from gcn_core.tasks.task import Task
from gcn_core.tasks.terms import Answers
from gcn_core.trials.result import Result
from gcn_core.trials.rivals import TITLES, baseline_config, ignores_graph, other_rivals
from gcn_core.trials.significance import Gap, bootstrap, gap_between
from gcn_core.trials.trial import Trial
from gcn_core.values.arrays import Floats

MODEL = "your model"
SHALLOW, STANDARD_SHALLOW = "two layers", "standard two-layer GCN"
MLP, STANDARD_MLP = "MLP", "standard MLP"
NO_GRAPH = "same stack, no graph"
PROPAGATION = "propagation alone"
TREES, GRAPHLESS_TREES, MODERN = "trees", "trees without the graph", "modern GCN"
SPREAD = "label propagation"
DEEPER, REGULARISED = "same recipe, deeper", "same model, regularised"
HARDER = "same model, trained harder"
SHORTCUT, MODERN_SHORTCUT = "same model with a virtual node", "modern GCN with a virtual node"
HUBLESS_DEEPER, HUBLESS_WIDER = "no virtual node, deeper", "no virtual node, wider"
SHUFFLED = "virtual node, far inputs shuffled"
DEEPEST = 16
"""How far the same recipe is taken, to see whether it gains."""
RESTRAINTS = ((0.5, 5e-3), (0.8, 5e-2))
"""The least dropout and weight decay of each regularised control."""


@dataclass(frozen=True, eq=False)
class Control:
    """One model's results, with an entry of ``logits`` for each seed."""

    name: str
    depth: int
    task: Task
    logits: tuple[Answers, ...]
    train: float
    """The best training score of any epoch: whether the model *can* fit its labels."""
    stopped: str = ""
    """Why training broke off, if it did for any seed."""
    untrained: bool = False
    """Whether no seed's training improved on its start."""

    @classmethod
    def all_of(cls, task: Task, results: Sequence[Result]) -> list[Self]:
        """The seeds of one model make one control."""
        models: dict[tuple[str, Config], list[Result]] = {}
        for result in results:
            models.setdefault((result.name, result.trial.config.but(seed=0)), []).append(result)
        return [cls.of_results(task, seeds) for seeds in models.values()]

    @classmethod
    def of_results(cls, task: Task, results: Sequence[Result]) -> Self:
        # A model whose outputs overflow knows nothing, and is scored as one that guesses.
        guess, first = cls.of_guess(task), results[0]
        answers = (np.asarray(result.answers) for result in results)
        logits = tuple(one if np.isfinite(one).all() else guess.logits[0] for one in answers)
        fit = np.nan_to_num([result.best_train for result in results], nan=guess.train).mean()
        stopped = next((result.stopped for result in results if result.stopped), "")
        untrained = all(result.untrained for result in results)
        task = replace(task, config=first.config)
        return cls(first.name, first.config.depth, task, logits, float(fit), stopped, untrained)

    @classmethod
    def of_probe(cls, task: Task, hop: int, logits: Answers, name: str = PROPAGATION) -> Self:
        """Answers that took no epochs: from the inputs after ``hop`` steps."""
        return cls(name, hop, task, (logits,), task.score(logits, task.cases["train"]))

    @classmethod
    def of_guess(cls, task: Task) -> Self:
        return cls.of_probe(task, 0, task.guess(), TITLES[task.trivial])

    @property
    def title(self) -> str:
        """Its name within a sentence."""
        own = {MODEL: MODEL, SHALLOW: "your settings at two layers"}
        return own.get(self.name, f"the {self.name}")

    @property
    def reads_graph(self) -> bool:
        """Of a trained control."""
        return not ignores_graph(self.task.config)

    @cached_property
    def val(self) -> float:
        return float(np.mean(self._val_scores()))

    @property
    def val_std(self) -> float:
        """The standard deviation over seeds; 0 where there is only one result."""
        return float(np.std(self._val_scores(), ddof=1)) if len(self.logits) > 1 else 0.0

    @cached_property
    def resampled(self) -> Floats:
        """Its bootstrap on validation nodes, which every comparison with it reads."""
        return bootstrap(self.task, self.logits, self.task.cases["val"])

    def over(self, other: "Control") -> Gap:
        """How far this scores above ``other`` on validation nodes."""
        return gap_between(self.task, self.resampled, other.resampled)

    def _val_scores(self) -> list[float]:
        return [self.task.score(logits, self.task.cases["val"]) for logits in self.logits]


def plan(config: Config) -> list[Trial]:
    """The user's model, then the two-layer models to set beside it, each once.

    Standard recipes stand beside the user's own, because a setting that ruins the model, such as
    its learning rate, would ruin controls that inherit it.
    """
    names = {config: MODEL}
    names.setdefault(baseline_config(config), MLP)
    names.setdefault(for_same_data("mlp", config), STANDARD_MLP)
    names.setdefault(config.but(depth=2), SHALLOW)
    names.setdefault(for_same_data("gcn", config), STANDARD_SHALLOW)
    return [Trial(name, settings) for settings, name in names.items()]


def without_graph(config: Config) -> Trial:
    """The same layers on the same inputs, with each node as its own only neighbour."""
    return Trial(NO_GRAPH, config.but(directions="merged", virtual_node=False), alone=True)


def references(task: Task) -> list[Trial]:
    """The task's rivals and a strong network, cut short since a user is waiting."""
    titles = TITLES | {"trees": TREES}
    rivals = (replace(trial, name=titles[name]) for name, trial in other_rivals(task).items())
    return [*rivals, Trial(MODERN, _modern(task.config))]


def _modern(config: Config) -> Config:
    modern = for_same_data("modern", config)
    epochs = modern.epochs if modern.fanout else min(modern.epochs, 100)
    return modern.but(depth=4, epochs=epochs, patience=30)


def shortcuts(task: Task) -> list[Trial]:
    """The user's model and the modern one with a virtual node, where one can act."""
    if task.config.virtual_node or not in_pieces(task.message_graph):
        return []
    config = task.config
    # Such a model runs without the kernels, and a way round shows early.
    brief = config.but(epochs=min(config.epochs, 100)) if config.patience else config
    both = {SHORTCUT: brief, MODERN_SHORTCUT: _modern(task.config)}
    return [
        Trial(name, settings.but(virtual_node=True))
        for name, settings in both.items()
        if applies("virtual_node", vars(settings))
    ]


def enlarged(shortcut: Config) -> list[Trial]:
    """Without its virtual node, but twice as deep, or twice as wide."""
    config = shortcut.but(virtual_node=False)
    depth = min(max(2 * config.depth, 8), 64)
    wider = config.but(hidden=min(2 * config.hidden, 4096))
    return [Trial(HUBLESS_DEEPER, config.but(depth=depth)), Trial(HUBLESS_WIDER, wider)]


def deeper(config: Config) -> list[Trial]:
    """The same recipe at twice the depth, and again. Two layers are a control already."""
    depths = {min(factor * max(config.depth, 2), DEEPEST) for factor in (2, 4, 8)}
    return [Trial(DEEPER, config.but(depth=d)) for d in sorted(depths) if d > config.depth]


def trained_harder(config: Config) -> list[Trial]:
    """The same model with the default learning rate and epochs, if it had less."""
    epochs = config.epochs if config.fanout else max(config.epochs, Config.epochs)
    harder = config.but(lr=max(config.lr, Config.lr), epochs=epochs)
    return [] if harder == config else [Trial(HARDER, harder)]


def regularised(config: Config) -> list[Trial]:
    """The same model under more dropout and weight decay, firm and then severe."""
    configs = []
    for dropout, decay in RESTRAINTS:
        changes = {
            "dropout": max(config.dropout, dropout),
            "weight_decay": max(config.weight_decay, decay),
            "input_dropout": True,
        }
        configs.append(config.but(**{k: v for k, v in changes.items() if applies(k, vars(config))}))
    return [Trial(REGULARISED, one) for one in dict.fromkeys(configs) if one != config]
