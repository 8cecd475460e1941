"""The controls of a diagnosis: models that each lack one suspect, trained on the same split."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from gcn_core.experiments.baselines import TITLES, baseline_config
from gcn_core.experiments.diagnosis.readout import Readout
from gcn_core.experiments.references import quick_trees
from gcn_core.experiments.significance import Gap, gap
from gcn_core.models import model_named
from gcn_core.settings.config import Config, applies
from gcn_core.settings.presets import for_same_data
from gcn_core.tasks.task import Answers, Task
from gcn_core.training.inputs import Inputs, structure
from gcn_core.training.run import Run
from gcn_core.values.edge_table import EdgeTable
from gcn_core.values.graph import Graph, with_edges

MODEL = "your model"
SHALLOW, STANDARD_SHALLOW = "two layers", "standard two-layer GCN"
MLP, STANDARD_MLP = "MLP", "standard MLP"
NO_GRAPH = "same stack, no graph"
PROPAGATION = "propagation alone"
TREES, GRAPHLESS_TREES, MODERN = "trees", "trees without the graph", "modern GCN"
DEEPER, REGULARISED = "same recipe, deeper", "same model, regularised"
LONGER = "same model, trained harder"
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

    @classmethod
    def of_runs(cls, name: str, runs: Sequence[Run]) -> Self:
        task = runs[0].task
        # A model whose outputs overflow knows nothing, and is scored as one that guesses.
        guess = task.guess()
        logits = tuple(r.answers if np.isfinite(r.answers).all() else guess for r in runs)
        guessed = task.score(guess, task.cases["train"])
        scores = (run.history["train_score"].fillna(guessed) for run in runs)
        fits = [max(by_epoch, key=task.selector.merit) for by_epoch in scores]
        stopped = next((run.stopped for run in runs if run.stopped), "")
        return cls(name, task.config.depth, task, logits, float(np.mean(fits)), stopped)

    @classmethod
    def of_readout(cls, task: Task, readout: Readout) -> Self:
        return cls(PROPAGATION, readout.hop, task, (readout.logits,), readout.train)

    @classmethod
    def of_guess(cls, task: Task) -> Self:
        logits = task.guess()
        return cls(
            TITLES[task.trivial], 0, task, (logits,), task.score(logits, task.cases["train"])
        )

    @property
    def title(self) -> str:
        """Its name within a sentence."""
        own = {MODEL: MODEL, SHALLOW: "your settings at two layers"}
        return own.get(self.name, f"the {self.name}")

    @property
    def reads_graph(self) -> bool:
        """Of a trained control."""
        return model_named(self.task.config.model).hops(self.task.config) > 0

    @property
    def val(self) -> float:
        return float(np.mean(self._val_scores()))

    @property
    def val_std(self) -> float:
        """The standard deviation over seeds; 0 where there is only one result."""
        return float(np.std(self._val_scores(), ddof=int(len(self.logits) > 1)))

    def over(self, other: "Control") -> Gap:
        """How far this scores above ``other`` on validation nodes."""
        return gap(self.task, self.logits, other.logits, "val")

    def _val_scores(self) -> list[float]:
        return [self.task.score(logits, self.task.cases["val"]) for logits in self.logits]


class Trial(NamedTuple):
    """A control that is still to be trained."""

    name: str
    graph: Graph
    config: Config
    once: bool = False
    """Whether one seed stands for all."""


def plan(graph: Graph, config: Config) -> list[Trial]:
    """The user's model, then the two-layer models to set beside it, each once.

    Standard recipes stand beside the user's own, because a setting that ruins the model, such as
    its learning rate, would ruin controls that inherit it.
    """
    names = {config: MODEL}
    names.setdefault(baseline_config(config), MLP)
    names.setdefault(for_same_data("mlp", config), STANDARD_MLP)
    names.setdefault(config.but(depth=2), SHALLOW)
    names.setdefault(for_same_data("gcn", config), STANDARD_SHALLOW)
    return [Trial(name, graph, settings) for settings, name in names.items()]


def without_graph(graph: Graph, config: Config) -> Trial:
    """The same layers on the same inputs, with each node as its own only neighbour."""
    loops = np.tile(np.arange(graph.num_nodes), (2, 1))
    typed = None if graph.triples is None else EdgeTable(loops, relation=0 * loops[0])
    alone = with_edges(graph, EdgeTable(loops), typed)
    inputs, config = Inputs.fit(graph, config), config.but(directions="merged")
    if graph.split_ends is not None:  # The past would be built from the rows, edges and all.
        alone = replace(alone, split_ends=None)
    if inputs.source == "structure":  # Degrees must still be those of the real graph.
        alone = replace(alone, attributes=structure(graph), spec=inputs.spec)
        config = config.but(inputs="auto", feature_norm=inputs.norm)
    return Trial(NO_GRAPH, alone, config)


def references(task: Task) -> list[Trial]:
    """Strong models of other kinds, cut short since a user is waiting."""
    graph, trees = task.graph, quick_trees(task).but(seed=task.config.seed)
    modern = for_same_data("modern", task.config)
    modern = modern.but(depth=4, epochs=modern.epochs if modern.fanout else 100, patience=30)
    configs = {GRAPHLESS_TREES: trees.but(depth=0), TREES: trees, MODERN: modern}
    return [Trial(name, graph, config, once=True) for name, config in configs.items()]


def deeper(graph: Graph, config: Config) -> list[Trial]:
    """The same recipe at twice the depth, and again. Two layers are a control already."""
    depths = {min(max(config.depth, 2) << step, DEEPEST) for step in (1, 2, 3)}
    return [Trial(DEEPER, graph, config.but(depth=d)) for d in sorted(depths) if d > config.depth]


def trained_harder(graph: Graph, config: Config) -> list[Trial]:
    """The same model with the default learning rate and epochs, if it had less."""
    epochs = config.epochs if config.fanout else max(config.epochs, Config.epochs)
    harder = config.but(lr=max(config.lr, Config.lr), epochs=epochs)
    return [Trial(LONGER, graph, harder)] * (harder != config)


def regularised(graph: Graph, config: Config) -> list[Trial]:
    """The same model under more dropout and weight decay, firm and then severe."""
    configs = []
    for dropout, decay in RESTRAINTS:
        changes = {
            "dropout": max(config.dropout, dropout),
            "weight_decay": max(config.weight_decay, decay),
            "input_dropout": True,
        }
        configs.append(config.but(**{k: v for k, v in changes.items() if applies(k, vars(config))}))
    return [Trial(REGULARISED, graph, one) for one in dict.fromkeys(configs) if one != config]
