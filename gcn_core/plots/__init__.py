"""Plotly figures of traces and sweeps, for notebooks. The dashboard draws the same ones."""

import textwrap
from typing import Any

import pandas as pd

from gcn_core.experiments.sweep.result import Sweep
from gcn_core.measures import projection
from gcn_core.plots import cosine, panels, scores, smoothing, style, truth
from gcn_core.system.errors import InputError
from gcn_core.training.run import Run
from gcn_core.values.trace import Trace

__all__ = ["depth", "influence", "layers", "predicted", "similarity", "smoothness"]


def layers(trace: Trace, view: str = "umap") -> Any:
    """A panel of nodes for each layer.

    ``umap`` fills each panel, ``sized`` draws it as wide as the layer's spread, and ``linear`` is
    PCA on one shared scale. The first UMAP after installing takes about a minute to compile.
    """
    if view not in ("umap", "sized", "linear"):
        raise InputError(f"view must be umap, sized or linear, not {view!r}.")
    picture = (projection.linear_picture if view == "linear" else projection.umap_picture)(trace)
    caption = "<br>".join(textwrap.wrap(panels.caption(picture, view == "sized"), 140))
    title = {"text": caption, "font": {"size": 12}, "x": 0.01}
    return style.for_notebook(
        panels.panels(picture, sized=view == "sized"), title=title, margin_t=60
    )


def similarity(trace: Trace, layer: int = -2) -> Any:
    """Mean cosine by layer, with one layer's distribution and heatmap."""
    return style.for_notebook(cosine.similarity(trace, layer))


def depth(result: Sweep) -> Any:
    """Test score against depth, beside the MLP's, with the cosine below."""
    return style.for_notebook(scores.depth(result))


def smoothness(
    source: Sweep | Run | Trace | pd.DataFrame, measure: str = "dirichlet_energy"
) -> Any:
    """``mean_cosine``, ``mad``, ``dirichlet_energy`` or ``effective_rank``.

    It is drawn by depth for a sweep, by layer for a run or a trace, and by epoch for the table
    that ``gcn_core.replay`` gives.
    """
    if isinstance(source, Sweep):
        return style.for_notebook(smoothing.by_depth(source, measure))
    table = source.layers if isinstance(source, Run | Trace) else source
    if not (isinstance(table, pd.DataFrame) and "layer" in table):
        raise InputError("Give a sweep, a run, a trace or the table of gcn_core.replay.")
    return style.for_notebook(
        (smoothing.by_epoch if "epoch" in table else smoothing.by_layer)(table, measure)
    )


def influence(source: Run | pd.DataFrame) -> Any:
    """A run's ``influence`` by distance, or a table of that, beside its receptive field."""
    return style.for_notebook(
        smoothing.influence(source.influence() if isinstance(source, Run) else source)
    )


def predicted(run: Run, of: str | None = None) -> Any:
    """A number's test predictions against the truth, or the calibration of a class or a tag."""
    return style.for_notebook(truth.against_truth(run, of)[0])
