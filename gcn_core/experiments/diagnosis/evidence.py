"""The controls of a diagnosis so far, and the comparisons between them that a verdict rests on."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from gcn_core.experiments.diagnosis.controls import (
    DEEPER,
    GRAPHLESS_TREES,
    MLP,
    MODEL,
    MODERN,
    MODERN_SHORTCUT,
    NO_GRAPH,
    REGULARISED,
    SHALLOW,
    SHORTCUT,
    SHUFFLED,
    SPREAD,
    STANDARD_MLP,
    STANDARD_SHALLOW,
    TREES,
    Control,
)
from gcn_core.tasks.metrics import Metric
from gcn_core.trials.significance import Gap, gap_between

WORTHWHILE = 0.05
"""A difference too large to dismiss, and the least that a verdict calls a fault."""
_PLAIN = (MODEL, SHALLOW, STANDARD_SHALLOW, MLP, STANDARD_MLP)
_SHORTCUTS = (SHORTCUT, MODERN_SHORTCUT)


@dataclass(frozen=True, eq=False)
class Evidence:
    controls: tuple[Control, ...] = ()
    readouts: tuple[Control, ...] = ()
    """Propagation alone, from hop 0 to the model's depth."""
    averages: bool = True
    """Whether that propagation is of a kind that can smooth."""

    @property
    def metric(self) -> Metric:
        return self.controls[0].task.selector

    @property
    def guess(self) -> Control:
        """The first control, which knows only the labels."""
        return self.controls[0]

    def having(self, *names: str) -> list[Control]:
        return [control for control in self.controls if control.name in names]

    def named(self, name: str) -> Control:
        """The best of that name."""
        return best(self.having(name))

    @property
    def model(self) -> Control:
        return self.named(MODEL)

    @property
    def reads_graph(self) -> bool:
        return self.model.reads_graph

    @property
    def alone(self) -> Control:
        """The user's stack without the graph, which an MLP is already."""
        return self.named(NO_GRAPH) if self.reads_graph else self.model

    @cached_property
    def mlp(self) -> Control:
        """The best two-layer MLP."""
        return best(c for c in self.having(*_PLAIN) if c.depth == 2 and not c.reads_graph)

    @cached_property
    def baseline(self) -> Control:
        """What the graph must beat. On ids alone an MLP can do worse than guessing."""
        return best([self.mlp, *self.having(GRAPHLESS_TREES), self.guess])

    @cached_property
    def shallow(self) -> Control:
        """The best two-layer network that reads the graph."""
        return best(c for c in self.having(*_PLAIN) if c.depth == 2 and c.reads_graph)

    @property
    def peer(self) -> Control:
        """The two-layer model that the user's is held to."""
        return self.shallow if self.reads_graph else self.mlp

    @property
    def peers(self) -> str:
        """What ``peer`` is the best of. An MLP may beat every model that reads the graph."""
        return "two-layer " + ("networks that read the graph" if self.reads_graph else "MLPs")

    @cached_property
    def own_shallow(self) -> Control:
        """The user's settings at two layers."""
        wanted = self.model.task.config.but(depth=2)
        return next(c for c in self.having(*_PLAIN) if c.task.config == wanted)

    @cached_property
    def deeper(self) -> Control | None:
        """The best of the user's recipe at greater depths."""
        found = [c for c in (self.own_shallow, *self.having(DEEPER)) if c.depth > self.model.depth]
        return best(found) if found else None

    @cached_property
    def best_network(self) -> Control:
        """Of the user's model and the two-layer ones that read the graph."""
        return best(c for c in self.having(*_PLAIN) if c.reads_graph)

    @cached_property
    def best_with_graph(self) -> Control:
        others = self.having(TREES, SPREAD, MODERN, DEEPER, REGULARISED, *_SHORTCUTS)
        return best([self.best_network, *others])

    @cached_property
    def shortcut(self) -> Control | None:
        """The best control with a virtual node, if it beats every one without."""
        if not (found := self.having(*_SHORTCUTS)):
            return None
        return best(found) if beats(best(found), self.hubless) else None

    @cached_property
    def hubless(self) -> Control:
        return best(c for c in self.controls if c.name not in (*_SHORTCUTS, SHUFFLED))

    @cached_property
    def rival(self) -> Control:
        """The best trained control but the user's model, and if any beats that, one that does."""
        others = [c for c in self.controls[1:] if c.name not in (MODEL, NO_GRAPH, SHUFFLED)]
        return best([c for c in others if beats(c, self.model)] or others)

    @cached_property
    def peak(self) -> Control:
        return best(self.readouts)

    @cached_property
    def graph_gain(self) -> Gap:
        return self.best_with_graph.over(self.baseline)

    @cached_property
    def graph_helps(self) -> bool:
        """Whether any model gains from it, or else the probe."""
        return self.graph_gain.clearly_above or all(
            self.peak.over(other).clearly_above for other in (self.readouts[0], self.baseline)
        )

    @cached_property
    def drop(self) -> Gap:
        return self.peer.over(self.model)

    @cached_property
    def smoothing_loss(self) -> Gap:
        return self.peak.over(self.readouts[-1])

    @property
    def fit_shortfall(self) -> float:
        return self.metric.lead(self.peer.train, self.model.train)


def best(controls: Iterable[Control]) -> Control:
    return max(controls, key=lambda control: control.task.selector.merit(control.val))


def beats(first: Control, second: Control) -> bool:
    """Whether ``first`` leads by a worthwhile amount, and clearly.

    Seeds of a model that trains only now and then differ so widely that their mean says little,
    so it is also enough that most of them, each taken alone, clearly lose.
    """
    if first.task.selector.lead(first.val, second.val) < WORTHWHILE:
        return False
    if first.over(second).clearly_above:
        return True
    gaps = [gap_between(first.task, first.resampled, seed[None]) for seed in second.resampled]
    return 2 * sum(gap.clearly_above and gap.size >= WORTHWHILE for gap in gaps) > len(gaps)
