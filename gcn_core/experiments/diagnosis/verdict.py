"""From the controls' scores to one cause. Each rule has a suspect, a control and a gap."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from gcn_core.experiments.diagnosis.controls import (
    HARDER,
    HUBLESS_DEEPER,
    HUBLESS_WIDER,
    REGULARISED,
    SHUFFLED,
    Control,
)
from gcn_core.experiments.diagnosis.evidence import WORTHWHILE, Evidence, beats, best

MOST = 0.5
"""A cause is the main one if it accounts for this share of the model's drop."""


class Contrast(NamedTuple):
    """The two controls whose gap, on the ``train`` or the ``val`` part, decided a verdict."""

    higher: Control
    lower: Control
    part: str


class Verdict(NamedTuple):
    name: str
    """One of ``VERDICTS``."""
    summary: str
    deciding: Contrast


Rule = Callable[[Evidence], Verdict | None]
VERDICTS = (
    *("healthy", "over_smoothing", "failed_to_train", "overfitting"),
    *("too_shallow", "bottleneck", "weak_recipe", "graph_does_not_help", "inconclusive"),
)


def decide(evidence: Evidence) -> Verdict:
    """The first rule that holds."""
    rules = (_bottleneck, _useless_graph, fault, _too_shallow, _weak_recipe, _doubt)
    return _first(rules, evidence) or _healthy(evidence)


def _first(rules: Iterable[Rule], evidence: Evidence) -> Verdict | None:
    return next((verdict for rule in rules if (verdict := rule(evidence))), None)


def has_dropped(evidence: Evidence) -> bool:
    """Whether the model trails two layers, and not merely for want of a second one."""
    model = evidence.model
    short = model.depth == 1 and beats(evidence.own_shallow, model)
    return beats(evidence.peer, model) and not short


def fault(evidence: Evidence) -> Verdict | None:
    """Why the model trails two layers or, even if it does not, that it overfits."""
    if not has_dropped(evidence):
        return _overfitting(evidence)
    rules = (_overflowed, _hops_blur, _stack_blurs, _timid_training, _no_fit, _overfitting)
    return _first(rules, evidence)


def suspects_bottleneck(evidence: Evidence) -> bool:
    """A virtual node gains; nothing else tried does; and the gain needs the far inputs."""
    shortcut, model, lead = evidence.shortcut, evidence.model, evidence.metric.lead
    if not shortcut or not evidence.having(SHUFFLED):
        return False
    others = evidence.hubless, evidence.named(SHUFFLED)
    return all(lead(one.val, model.val) < MOST * lead(shortcut.val, model.val) for one in others)


def has_bottleneck(evidence: Evidence) -> bool:
    """The suspicion stands after both a deeper and a wider model were tried."""
    tried = evidence.having(HUBLESS_DEEPER) and evidence.having(HUBLESS_WIDER)
    return bool(tried) and suspects_bottleneck(evidence)


def _bottleneck(evidence: Evidence) -> Verdict | None:
    shortcut, model, write = evidence.shortcut, evidence.model, evidence.metric.write
    if not (shortcut and suspects_bottleneck(evidence)):
        return None
    if not has_bottleneck(evidence):
        summary = (
            f"This may be a bottleneck: a virtual node lifts the score from {write(model.val)} to "
            f"{write(shortcut.val)}. It takes both a deeper and a wider model to tell."
        )
        return Verdict("inconclusive", summary, _contrast(shortcut, model))
    other, deaf = evidence.hubless, evidence.named(SHUFFLED)
    summary = (
        f"What the model needs is lost on the way. It scores {write(model.val)}, and nothing "
        f"deeper or wider passes {write(other.val)}. A virtual node gives "
        f"{write(shortcut.val)}, and {write(deaf.val)} once the far nodes' inputs are shuffled."
    )
    return Verdict("bottleneck", summary, _contrast(shortcut, model))


def _useless_graph(evidence: Evidence) -> Verdict | None:
    """Nothing that reads the graph clearly gains, and noise cannot hide a worthwhile gain."""
    network, baseline, write = evidence.best_network, evidence.baseline, evidence.metric.write
    gain = network.over(baseline)
    if evidence.graph_helps or gain.size + gain.margin >= WORTHWHILE:
        return None
    blind = "reads only degrees" if baseline.task.config.inputs == "structure" else "ignores it"
    summary = (
        f"The graph does not help here. The best that {blind} ({baseline.name}) scores "
        f"{write(baseline.val)}, and the best plain network on the graph {write(network.val)}. "
        "Neither trees nor the modern recipe clearly gain from it."
    )
    return Verdict("graph_does_not_help", summary, _contrast(baseline, network))


def _overflowed(evidence: Evidence) -> Verdict | None:
    if not (model := evidence.model).stopped:
        return None
    summary = f"The model failed to train, and {_trails(evidence)}. {model.stopped}"
    return Verdict("failed_to_train", summary, _contrast(evidence.peer, model))


def _hops_blur(evidence: Evidence) -> Verdict | None:
    """Propagation alone, with nothing to train, loses most of what the model does."""
    peak, last, loss = evidence.peak, evidence.readouts[-1], evidence.smoothing_loss
    if not (_mixes_deeply(evidence) and loss.clearly_above):
        return None
    if loss.size < MOST * evidence.drop.size:
        return None
    write = evidence.metric.write
    fall = (
        f"with no network at all, the score falls from {write(peak.val)} at hop {peak.depth} to "
        f"{write(last.val)}."
    )
    if not evidence.averages:
        summary = (
            f"The model {_trails(evidence)}. Its own mixing loses the classes, and not by "
            f"smoothing, since it subtracts where a GCN averages: {fall}"
        )
        return Verdict("inconclusive", summary, _contrast(peak, last))
    summary = f"{_blurs(evidence)}: {fall}"
    if beats(evidence.mlp, evidence.alone):
        summary += " The stack would fail without the graph too."
    return Verdict("over_smoothing", summary, _contrast(peak, last))


def _stack_blurs(evidence: Evidence) -> Verdict | None:
    """Depth costs the model, and yet the same stack learns once it mixes nothing."""
    model, alone, write = evidence.model, evidence.alone, evidence.metric.write
    # Unnormalised sums grow with each layer, which harms training in another way.
    smooths = evidence.averages and model.task.config.adjacency_norm != "none"
    if not (smooths and _mixes_deeply(evidence) and _depth_costs(evidence)):
        return None
    blurs = f"{_blurs(evidence)} past what training can recover. Once it mixes nothing, the same"
    if _sound_alone(evidence) and beats(alone, model):
        summary = f"{blurs} stack scores {write(alone.val)}."
        return Verdict("over_smoothing", summary, _contrast(alone, model))
    # Where a node's own inputs say little, only the training labels can show that the stack learns.
    lead = evidence.metric.lead
    learns = lead(evidence.mlp.train, alone.train) < WORTHWHILE
    if learns and lead(alone.train, model.train) >= MOST * evidence.drop.size:
        fits = f"{write(alone.train)} of its labels, not {write(model.train)}"
        summary = f"{blurs} stack fits {fits}."
        return Verdict("over_smoothing", summary, Contrast(alone, model, "train"))
    return None


def _timid_training(evidence: Evidence) -> Verdict | None:
    """The usual learning rate and epochs win back most of the drop."""
    if not (harder := _cure(evidence, HARDER)):
        return None
    config, write = harder.task.config, evidence.metric.write
    summary = (
        f"The model failed to train, and {_trails(evidence)}. With a learning rate of "
        f"{config.lr:g} for {config.epochs:,} epochs it scores {write(harder.val)}."
    )
    return Verdict("failed_to_train", summary, _contrast(harder, evidence.model))


def _no_fit(evidence: Evidence) -> Verdict | None:
    """Most of the drop shows on its own training labels too."""
    model, alone, write = evidence.model, evidence.alone, evidence.metric.write
    # A stack that trains well alone, and no better at two layers, merely wastes the graph.
    wasteful = _sound_alone(evidence) and not (_depth_costs(evidence) or beats(alone, model))
    if wasteful or evidence.fit_shortfall < MOST * evidence.drop.size:
        return None
    summary = (
        f"The model failed to train, and {_trails(evidence)}. It reaches only "
        f"{write(model.train)} on its own training labels"
    )
    if evidence.reads_graph:
        summary += (
            f", and {write(alone.train)} without the graph. Propagation alone still gives "
            f"{write(evidence.readouts[-1].val)} at this depth"
        )
    return Verdict("failed_to_train", f"{summary}.", Contrast(evidence.peer, model, "train"))


def _overfitting(evidence: Evidence) -> Verdict | None:
    """More dropout and decay cure it."""
    if not (restrained := _cure(evidence, REGULARISED)):
        return None
    model, write = evidence.model, evidence.metric.write
    summary = (
        f"The model overfits. It reaches {write(model.train)} on its training labels, and "
        f"{write(model.val)} on other {model.task.unit}. Regularised more strongly, with a weight "
        f"decay of {restrained.task.config.weight_decay:g}, it scores {write(restrained.val)}."
    )
    return Verdict("overfitting", summary, _contrast(restrained, model))


def _too_shallow(evidence: Evidence) -> Verdict | None:
    """The same recipe, deeper, beats it."""
    model, deeper, write = evidence.model, evidence.deeper, evidence.metric.write
    if not (deeper and beats(deeper, model)):
        return None
    summary = (
        f"The model is too shallow. It scores {write(model.val)}, and the same recipe "
        f"{write(deeper.val)} at depth {deeper.depth}."
    )
    if beats(rival := evidence.rival, deeper):
        summary += f" Another model is better still: {rival.title}, at {write(rival.val)}."
    return Verdict("too_shallow", summary, _contrast(deeper, model))


def _weak_recipe(evidence: Evidence) -> Verdict | None:
    """Another model beats it, and its own depth is not to blame."""
    model, rival, write = evidence.model, evidence.rival, evidence.metric.write
    if not beats(rival, model):
        return None
    if _depth_costs(evidence):
        own = evidence.own_shallow
        summary = (
            f"Depth costs this model something: it scores {write(model.val)}, and "
            f"{write(own.val)} at two layers. Neither smoothing, nor a failure to train, nor "
            "overfitting accounts for most of that."
        )
        return Verdict("inconclusive", summary, _contrast(own, model))
    summary = (
        f"Depth is not the cause, but another model is clearly better. Yours scores "
        f"{write(model.val)}, and {rival.title} {write(rival.val)}."
    )
    if not evidence.reads_graph:
        summary += " Yours does not read the graph."
    elif evidence.metric.lead(model.val, evidence.alone.val) < WORTHWHILE:
        summary += f" Yours gains little from the graph: {write(evidence.alone.val)} without."
    return Verdict("weak_recipe", summary, _contrast(rival, model))


def _doubt(evidence: Evidence) -> Verdict | None:
    model, baseline, write = evidence.model, evidence.baseline, evidence.metric.write
    if not evidence.graph_helps:
        question = f"the graph helps: its lead over {baseline.title}"
        return _unclear(question, evidence.best_with_graph, baseline)
    if evidence.drop.size >= WORTHWHILE:
        return _unclear("two layers do better: their lead", evidence.peer, model)
    if not evidence.reads_graph:
        summary = (
            f"This model does not read the graph. It scores {write(model.val)} and a two-layer "
            f"GCN {write(evidence.shallow.val)}; diagnose a model that reads the graph to learn "
            "more."
        )
        return Verdict("inconclusive", summary, _contrast(evidence.shallow, model))
    if not model.over(baseline).clearly_above:
        question = f"your model gains from the graph: its lead over {baseline.title}"
        return _unclear(question, model, baseline)
    return None


def _healthy(evidence: Evidence) -> Verdict:
    model, baseline, write = evidence.model, evidence.baseline, evidence.metric.write
    size = f"{100 * WORTHWHILE:g} points" if evidence.metric.share else WORTHWHILE
    summary = (
        f"The model is healthy. It scores {write(model.val)}, against {write(baseline.val)} "
        f"without the graph, and nothing tried clearly beats it by {size}."
    )
    return Verdict("healthy", summary, _contrast(model, baseline))


def _trails(evidence: Evidence) -> str:
    write = evidence.metric.write
    peer = "the standard recipe scores" if evidence.model.depth == 2 else "two layers score"
    return f"scores {write(evidence.model.val)} where {peer} {write(evidence.peer.val)}"


def _blurs(evidence: Evidence) -> str:
    return (
        f"The model over-smooths, and {_trails(evidence)}. Mixing neighbours "
        f"{evidence.model.depth} times blurs the classes"
    )


def _mixes_deeply(evidence: Evidence) -> bool:
    """Jumping knowledge also reads the early layers, so what later ones lose cannot harm it."""
    model = evidence.model
    return evidence.reads_graph and model.depth > 2 and model.task.config.skip != "jk"


def _cure(evidence: Evidence, name: str) -> Control | None:
    """That control, if it clearly wins back most of the drop or, with none, is worthwhile."""
    if not evidence.having(name):
        return None
    gain = (control := evidence.named(name)).over(evidence.model)
    needed = MOST * evidence.drop.size if has_dropped(evidence) else WORTHWHILE
    return control if gain.clearly_above and gain.size >= needed else None


def _depth_costs(evidence: Evidence) -> bool:
    """Whether the model's own settings would win back most of the drop at two layers."""
    model, own = evidence.model, evidence.own_shallow
    lost = evidence.metric.lead(own.val, model.val)
    return model.depth > 2 and lost >= MOST * evidence.drop.size and beats(own, model)


def _sound_alone(evidence: Evidence) -> bool:
    """Whether, without the graph, the stack learns something, and about as much as the MLP."""
    alone = evidence.alone
    return beats(alone, evidence.guess) and not beats(evidence.mlp, alone)


def _unclear(question: str, first: Control, second: Control) -> Verdict:
    summary = (
        f"It is unclear whether {question} is {first.over(second)}. More seeds, or more than these "
        f"{len(first.task.cases['val']):,} validation {first.task.unit}, would settle it; four "
        "times as many of both halve the margin."
    )
    return Verdict("inconclusive", summary, _contrast(first, second))


def _contrast(first: Control, second: Control) -> Contrast:
    higher = best([first, second])
    return Contrast(higher, second if higher is first else first, "val")
