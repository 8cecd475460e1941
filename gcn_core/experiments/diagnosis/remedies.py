"""Try the remedies that suit a diagnosis, and say whether any beats staying shallow."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace

from gcn_core.experiments.diagnosis.controls import (
    DEEPER,
    GRAPHLESS_TREES,
    HARDER,
    MODERN,
    MODERN_SHORTCUT,
    REGULARISED,
    SHORTCUT,
    SPREAD,
    STANDARD_SHALLOW,
    TREES,
    Control,
)
from gcn_core.experiments.diagnosis.diagnose import Diagnosis, Remedy, trained
from gcn_core.settings.presets import REMEDIES, for_same_data, presets_for
from gcn_core.system.errors import InputError
from gcn_core.tasks.metrics import metric_named
from gcn_core.trials.runner import Bench, how_many, seconds_for
from gcn_core.trials.store import Store
from gcn_core.trials.trial import Trial
from gcn_core.trials.workers import LOCAL, Workers

STAY, USE_MLP, KEEP = "Stay at two layers", "Use the MLP", "Keep your settings"
OWN_MODEL = (DEEPER, HARDER, REGULARISED, SHORTCUT)
"""The controls that change one thing in the user's model."""
SUITED: dict[str, tuple[str, ...]] = {
    # Keep early layers within reach, or slow the mixing.
    "over_smoothing": ("appnp", "jk", "pairnorm", "dropedge", "gcnii", "modern"),
    # Shorten the gradient's path, or hold the activations' scale.
    "failed_to_train": ("appnp", "jk", "residual", "pairnorm", "gcnii", "modern"),
    # Go deep with few or tightly held weights, or add noise.
    "overfitting": ("appnp", "dropedge", "gcnii"),
    # Let a node's own features bypass its neighbours'.
    "graph_does_not_help": ("sage", "appnp", "gcnii", "modern"),
    # Nothing is broken, so try the models that can turn depth into a gain.
    "healthy": ("appnp", "jk", "gcnii", "modern"),
    "too_shallow": ("appnp", "jk", "modern"),
    # The way round is among the controls already.
    "bottleneck": (),
    # The references were cut short, so the modern recipe gets its full length.
    "weak_recipe": ("sage", "appnp", "modern"),
    "inconclusive": REMEDIES,
}
"""The presets to try for each verdict."""


def try_remedies(
    diagnosis: Diagnosis, store: Store | None = None, workers: Workers = LOCAL
) -> Iterator[Diagnosis]:
    """Continue a finished diagnosis; ``done`` and ``total`` start afresh."""
    if diagnosis.verdict is None or diagnosis.deciding is None:
        raise InputError("Remedies follow from a verdict. Let the diagnosis finish first.")
    evidence = diagnosis.evidence
    graph, config = evidence.guess.task.graph, evidence.guess.task.config
    if diagnosis.verdict == "graph_does_not_help":
        simple, entries = evidence.mlp, {USE_MLP: evidence.mlp, STAY: evidence.shallow}
    else:
        simple, entries = evidence.shallow, {STAY: evidence.shallow}
    if diagnosis.verdict == "healthy" and evidence.model is not simple:
        entries[KEEP] = evidence.model
    suited = SUITED[diagnosis.verdict]
    # These are trained already. The modern GCN was cut short, and yields to its whole recipe.
    ready = [*OWN_MODEL, TREES, GRAPHLESS_TREES, SPREAD, MODERN_SHORTCUT]
    for name in ready if "modern" in suited else [*ready, MODERN]:
        if evidence.having(name):
            entries[name] = evidence.named(name)
    remedies = [_remedy(name, control, simple) for name, control in entries.items()]

    presets = {
        name: for_same_data(name, config) for name in suited if name in presets_for(config.task)
    }
    wanted = evidence.deeper if diagnosis.verdict == "too_shallow" else None
    depth = (wanted or evidence.model).depth
    trials = [Trial(name, preset.but(depth=depth)) for name, preset in presets.items()]
    trials = [trial for trial in trials if trial.config != config]
    state = replace(diagnosis, done=0, total=0, advice="", remedies=rank(remedies))

    def count() -> int:
        configs = [trial.config for trial in trials]
        return how_many(
            graph, configs, workers, lambda: len(configs) * seconds_for(graph, configs[-1])
        )

    seeded = [one for trial in trials for one in trial.seeded(state.seeds)]
    with closing(Bench(graph, store, workers, count)) as bench:
        for step in trained(state, bench, seeded):
            for control in step.evidence.controls[len(evidence.controls) :]:
                if len(control.logits) == state.seeds and control.name not in entries:
                    entries[control.name] = control
                    remedies.append(_remedy(control.name, control, simple))
            yield (state := replace(step, evidence=evidence, remedies=rank(remedies)))
    ranked = rank(remedies)
    yield replace(state, step="", remedies=ranked, advice=_advice(ranked, simple))


def rank(remedies: Sequence[Remedy]) -> tuple[Remedy, ...]:
    """The winner, then the rest by score. The first given wins unless another clearly beats it."""
    merit = metric_named(remedies[0].gap.metric).merit
    by_score = sorted(remedies, key=lambda remedy: -merit(remedy.val))
    winner = next((remedy for remedy in by_score if remedy.gap.clearly_above), remedies[0])
    return (winner, *(remedy for remedy in by_score if remedy is not winner))


def _remedy(name: str, control: Control, simple: Control) -> Remedy:
    return Remedy(name, control.task.config, control.val, control.val_std, control.over(simple))


def _advice(ranked: Sequence[Remedy], simple: Control) -> str:
    (winner, runner_up, *_), write = ranked, simple.task.selector.write
    if winner.gap.clearly_above:
        name = f"the {winner.name}," if winner.name in OWN_MODEL else winner.name
        action = KEEP if winner.name == KEEP else f"Use {name} at depth {winner.config.depth}"
        shallow = "two layers" if simple.reads_graph else "the MLP"
        return (
            f"{action}: it scores {write(winner.val)} on validation data, against "
            f"{write(simple.val)} for {shallow} ({winner.gap})."
        )
    recipe = ", with the standard GCN recipe" if simple.name == STANDARD_SHALLOW else ""
    return (
        f"{winner.name}{recipe}: it scores {write(winner.val)} on validation data, and nothing "
        f"tried clearly beats that. The best of the rest scores {write(runner_up.val)} "
        f"({runner_up.gap})."
    )
