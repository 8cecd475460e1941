"""Training on the stage, in a notebook."""

import time
from typing import Any

from gcn_core import api
from gcn_core.measures.projection import Picture, linear_picture, umap_picture
from gcn_core.measures.record import in_plain_words
from gcn_core.plots import stage
from gcn_core.system.errors import InputError
from gcn_core.tasks.metrics import metric_named
from gcn_core.training.run import Run
from gcn_core.values.graph import Graph

SHORTEST_GAP = 0.3
"""Seconds between two frames."""


def watch(graph: Graph, *, preset: str | None = None, umap: bool = True, **settings: Any) -> Run:
    """``train``, live on the stage in Jupyter. It needs the extra ``notebook``.

    The frames of training are PCA. The last picture is UMAP, unless ``umap`` is off: the first
    one after installing takes about a minute to compile.
    """
    screen = _Screen()
    run = api.train(graph, preset=preset, progress=screen.follow, **settings)
    ending = " ".join([in_plain_words(run.trace), *run.warnings])
    picture = linear_picture(run.trace, every=False)
    if umap:
        screen.draw(run, picture, f"{ending} PCA stands in while UMAP is fitted.")
        picture = umap_picture(run.trace, every=False)
    screen.draw(run, picture, ending)
    return run


class _Screen:
    """One widget, which appears with the first frame."""

    def __init__(self) -> None:
        self.widget = _widget()
        self.picture: Picture | None = None
        self.next_frame = 0.0

    def follow(self, run: Run) -> None:
        if not run.setup.model.layered:
            raise InputError(run.setup.model.no_layers)
        started = time.monotonic()
        if run.epochs and started >= self.next_frame:
            latest = run.latest()
            self.draw(latest, linear_picture(latest.trace, self.picture, every=False), "Training.")
            # Watching takes at most a quarter of the time, however large the model.
            self.next_frame = started + max(SHORTEST_GAP, 4 * (time.monotonic() - started))

    def draw(self, run: Run, picture: Picture, remark: str) -> None:
        from IPython.display import display

        if run.setup.task and run.epochs:
            metric, score = metric_named(run.setup.epoch_metric), run.epochs[run.epoch].val_score
            remark = f"Epoch {run.epoch}: validation {metric.title} {metric.write(score)}. {remark}"
        self.widget.scenes = stage.encode([stage.scene(picture, graph=run.graph)])
        self.widget.status = remark
        if self.picture is None:
            display(self.widget)
        self.picture = picture


def _widget() -> Any:
    try:
        from anywidget import AnyWidget
        from traitlets import Unicode
    except ImportError:
        raise InputError('watch needs anywidget: pip install "gcn-depth-lab[notebook]".') from None

    class StageWidget(AnyWidget):
        _esm = stage.script() + stage.source("notebook_host.js")
        _css = stage.source("stage.css")
        scenes = Unicode().tag(sync=True)
        status = Unicode().tag(sync=True)

        def __repr__(self) -> str:
            return f"The stage needs Jupyter to be drawn. {self.status}"

    return StageWidget()
