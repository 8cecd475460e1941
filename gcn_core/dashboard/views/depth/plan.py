"""What to sweep. The choices mean what the flags of ``gcn-lab sweep`` mean."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import streamlit as st

from gcn_core.dashboard.hosting import allowance
from gcn_core.dashboard.runtime.display import literal
from gcn_core.dashboard.runtime.session import Session
from gcn_core.dashboard.runtime.widgets import choice, mirror
from gcn_core.experiments.sweep.grid import (
    name_of,
    plan,
    split_count,
    uses_file_splits,
    variants_of,
)
from gcn_core.plots.tables import explain_remedies
from gcn_core.settings import serving
from gcn_core.settings.config import Config, applies, choices
from gcn_core.settings.presets import REMEDIES, presets_for
from gcn_core.settings.scopes import MODELS
from gcn_core.training import repeat
from gcn_core.trials.edge_noise import KINDS
from gcn_core.trials.rivals import baseline_config
from gcn_core.trials.trial import Trial
from gcn_core.values.graph import Graph

OFFERED_DEPTHS = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64)
OFFERED_NOISE = (0.1, 0.25, 0.5, 0.75, 1.0)


class Planned(NamedTuple):
    trials: list[Trial]
    command: str


def planned(
    graph: Graph,
    base: Config,
    others: Sequence[str],
    depths: Sequence[int],
    seeds: int,
    noise: Sequence[float],
    kind: str,
    splits: str | None = None,
) -> Planned:
    """The sweep of ``base`` beside ``others``, and the command that gives the same table."""
    settings = repeat.sweep_settings(graph, base)
    names = [_recipe(graph, base), *others]
    variants, shares = variants_of(names, base, settings), [0.0, *sorted(noise)]
    axes: dict[str, Any] = {"variants": names, "depths": sorted(depths), "seeds": seeds}
    axes |= {"splits": splits} if splits else {}
    if noise:
        axes |= {"edge_noise": shares, "noise_kind": kind}
    count = split_count(graph, base, splits)
    trials = plan(baseline_config(base), variants, depths, seeds, shares, kind, count)
    return Planned(trials, repeat.sweep_command(graph, base, axes))


def choose(session: Session) -> Planned:
    graph, base, chosen = session.graph, session.config, session.choices
    recipe = _recipe(graph, base)
    others = [name for name in chosen.variants if name != recipe]
    depths = list(chosen_depths(session))
    damages = "edge_noise" in session.task.offers
    noise = [share for share in chosen.edge_noise if share and damages]
    about = (
        f"Each remedy for depth is a whole recipe: {explain_remedies(REMEDIES)}. A choice such as "
        "skip=residual changes that one setting."
    )
    left, right = st.columns([2, 3])
    left.multiselect(
        f"Compare {literal(name_of(recipe))}, as set in the sidebar, with",
        [name for name in dict.fromkeys([*_alternatives(base), *others]) if name != recipe],
        others,
        name_of,
        placeholder="Remedies, models or other settings",
        **choice(session, "variants", others, about),
    )
    offered = sorted({*OFFERED_DEPTHS, *depths})
    right.multiselect("Depths", offered, depths, **choice(session, "depths", depths))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        seeds = seed_count(session)
        about = "Shows how much noise the graph's gain over the MLP survives."
        st.pills(
            "Also with this share of edges damaged",
            sorted({*OFFERED_NOISE, *noise}),
            selection_mode="multi",
            default=noise,
            format_func="{:.0%}".format,
            disabled=not damages,
            **choice(session, "edge_noise", noise, about),
        )
        kind = chosen.noise_kind
        common = choice(session, "noise_kind", kind)
        st.selectbox("Damage", KINDS, KINDS.index(kind), disabled=not noise, width=130, **common)
        splits = _all_splits(session)
    changes = repeat.sweep_settings(graph, base).items()
    shared = [f"{k}={value}" for k, value in changes if k not in ("task", "model", "preset")]
    if shared and any("=" not in name for name in others):
        st.caption(literal(f"Your changes apply to the other recipes too: {', '.join(shared)}."))
    return planned(graph, base, others, depths, seeds, noise, kind, splits)


def _all_splits(session: Session) -> str | None:
    others, every = session.graph.other_splits, session.choices.splits == "all"
    if not others or not uses_file_splits(session.graph, session.config):
        return None
    common = mirror("splits", every, lambda on: session.choose(splits="all" if on else "one"))
    st.toggle(f"All {1 + len(others)} splits of the file", every, **common)
    return "all" if every else None


def chosen_depths(session: Session) -> tuple[int, ...]:
    chosen = session.choices.depths
    return session.task.depths if chosen is None else chosen


def seed_count(session: Session) -> int:
    seeds = session.choices.seeds
    about = "How often each model is trained from new random weights, to tell a gain from luck."
    common = choice(session, "seeds", seeds, about)
    st.number_input("Seeds", 1, allowance.most_seeds(), seeds, width=130, **common)
    return seeds


def _recipe(graph: Graph, base: Config) -> str:
    return repeat.sweep_settings(graph, base).get("preset", base.model)


def _alternatives(base: Config) -> list[str]:
    changes = [
        f"{name}={value}"
        for name in ("adjacency_norm", "layer_norm", "feature_norm", "skip")
        for value in choices(name, base.task)
        if applies(name, vars(base)) and value != getattr(base, name)
    ]
    suited = presets_for(base.task)
    presets = (name for name in dict.fromkeys([*REMEDIES, *MODELS]) if name in suited)
    return [*serving.layers().values(), *presets, *changes]
