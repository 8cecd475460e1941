"""Each measurement of a diagnosis, as a sentence and as numbers."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from gcn_core.experiments.diagnosis.controls import NO_GRAPH
from gcn_core.experiments.diagnosis.evidence import Evidence, beats
from gcn_core.system.words import count_of
from gcn_core.trials.significance import Gap

SLIGHT = 0.2
"""A loss under this share of the probe's lead over guessing is called slight. Only words change."""


@dataclass(frozen=True)
class Finding:
    name: str
    text: str
    numbers: dict[str, float]
    """Scores run from 0 to 1. A number that could not be measured is left out."""


def collapse(layers: Sequence[pd.DataFrame]) -> Finding:
    """From each seed's ``Run.layers``. Logits are not comparable, so the output is left out."""
    inner = [table.iloc[1:-1] if len(table) > 2 else table.iloc[1:] for table in layers]
    seeds = sum(bool(table["collapsed"].any()) for table in inner)
    cosine = pd.Series([table["mean_cosine"].iloc[-1] for table in inner]).mean()
    text = "No layer collapses."
    if seeds:
        text = f"Layers collapse in {seeds} of {count_of(len(inner), 'seed')}."
    if math.isfinite(cosine):
        text += f" In {inner[0]['name'].iloc[-1]} the mean cosine between nodes is {cosine:.3f}."
    return _finding("collapse", text, collapsed_seeds=seeds, seeds=len(inner), mean_cosine=cosine)


def gradients(untrained: pd.DataFrame, trained: pd.DataFrame) -> Finding:
    """The first seed's gradient norms. Adam rescales gradients, so they decide nothing."""
    start, kept = (t["gradient_norm"].dropna() for t in (untrained, trained))
    if start.empty or kept.empty:
        return Finding("gradients", "The gradients overflow, and cannot be measured.", {})
    first, last = start.iloc[0], start.iloc[-1]
    text = f"Before training, the gradient's norm is {first:.2g} in the first layer"
    if len(start) > 1:
        text += f" and {last:.2g} in the last"
    text += f". At the best epoch it is {kept.iloc[0]:.2g} in the first."
    return _finding("gradients", text, first=first, last=last, first_trained=kept.iloc[0])


def propagation(evidence: Evidence) -> Finding:
    write = evidence.metric.write
    first, peak, last = evidence.readouts[0], evidence.peak, evidence.readouts[-1]
    loss = evidence.smoothing_loss
    effect = "keeps the"
    if loss.clearly_above:
        slight = loss.size < SLIGHT * evidence.metric.lead(peak.val, evidence.guess.val)
        effect = "keeps most of the" if slight else "loses"
    text = (
        f"Propagation alone {effect} information: a linear probe scores {write(first.val)} on "
        "the inputs"
    )
    if peak not in (first, last):
        text += f", {write(peak.val)} at its best hop ({peak.depth})"
    text += f" and {write(last.val)} at hop {last.depth}."
    scores = {"inputs": first.val, "peak": peak.val, "peak_hop": peak.depth, "at_depth": last.val}
    return _finding("propagation", text, loss, **scores)


def graph(evidence: Evidence) -> Finding:
    write = evidence.metric.write
    best, baseline, gain = evidence.best_with_graph, evidence.baseline, evidence.graph_gain
    effect = _word(gain, "helps", "makes no clear difference", "hurts")
    text = (
        f"In trained models the graph {effect}: the best that reads it ({best.name}) scores "
        f"{write(best.val)}, against {write(baseline.val)} for {baseline.title} ({gain})."
    )
    return _finding("graph", text, gain, with_graph=best.val, without_graph=baseline.val)


def depth(evidence: Evidence) -> Finding:
    write = evidence.metric.write
    model, peer = evidence.model, evidence.peer
    lead = model.over(peer)
    text, peers = f"Your model scores {write(model.val)}", f"the best of the {evidence.peers}"
    if peer is model:
        text += f", {peers}."
    else:
        unsure = "in most seeds clearly below" if beats(peer, model) else "within noise of"
        rank = _word(lead, "above", unsure, "below")
        text += f". That is {rank} {peers}, which scores {write(peer.val)} ({lead})."
    return _finding("depth", text, lead, model=model.val, shallow=peer.val)


def training_fit(evidence: Evidence) -> Finding:
    write = evidence.metric.write
    model, peer = evidence.model, evidence.peer
    text = f"On its own training labels your model reaches {write(model.train)}"
    text += "." if peer is model else f", and the two-layer model {write(peer.train)}."
    if model.untrained:
        text += " Yours is untrained: no epoch beat its starting weights on validation nodes."
    return _finding("fit", f"{text} {model.stopped}".strip(), model=model.train, shallow=peer.train)


def no_graph(evidence: Evidence) -> Finding:
    write = evidence.metric.write
    alone, mlp = evidence.named(NO_GRAPH), evidence.mlp
    lead = alone.over(mlp)
    text = (
        f"Without the graph, the same stack scores {write(alone.val)} ({write(alone.train)} on "
        f"training labels), against {write(mlp.val)} for {mlp.title} ({lead})."
    )
    if lead.clearly_below:
        text += " So it does harm even where nothing is smoothed."
    return _finding("no_graph", text, lead, val=alone.val, train=alone.train, mlp=mlp.val)


def rival(evidence: Evidence) -> Finding:
    write = evidence.metric.write
    model, other = evidence.model, evidence.rival
    lead = other.over(model)
    text = (
        f"The strongest control ({other.name}, at depth {other.depth}) scores {write(other.val)}, "
        f"{_word(lead, 'above', 'within noise of', 'below')} your model ({lead})."
    )
    return _finding("rival", text, lead, model=model.val, rival=other.val)


def _word(gap: Gap, above: str, level: str, below: str) -> str:
    return above if gap.clearly_above else below if gap.clearly_below else level


def _finding(name: str, text: str, gap: Gap | None = None, /, **numbers: float) -> Finding:
    if gap:
        numbers |= {"gap": gap.size, "margin": gap.margin}
    return Finding(name, text, {k: float(v) for k, v in numbers.items() if math.isfinite(v)})
