"""``--top``, ``--of`` and ``--explain``, which ``train``, ``search`` and ``predict`` share."""

from argparse import Namespace
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from gcn_core import api
from gcn_core.cli import common
from gcn_core.system.errors import InputError
from gcn_core.tasks import task_named
from gcn_core.tasks.labels import LabelTask
from gcn_core.tasks.metrics import write_number
from gcn_core.tasks.shortlist import calibration, position_of
from gcn_core.tasks.task import Request
from gcn_core.training import reasons
from gcn_core.training.run import Run, reasons_of
from gcn_core.values.graph import Graph

TOP, SHOWN = 20, 30


def check(arguments: Namespace, graph: Graph) -> None:
    """Refuse before training what would be refused after it."""
    task = task_named(getattr(arguments, "task", graph.task))
    if getattr(arguments, "top", 1) < 1 or not 0 <= getattr(arguments, "threshold", 0) <= 1:
        raise InputError("--top must be at least 1, and --threshold from 0 to 1.")
    if "ranked_list" not in task.offers and "top" in arguments and "predictions" not in arguments:
        raise InputError("--top chooses what --predictions writes, and needs that flag.")
    if "explain" in arguments and "reasons" not in task.offers:
        raise InputError(reasons.NODES_ONLY)
    if "of" in arguments and not ("top" in arguments or "explain" in arguments):
        raise InputError("--of says what --top or --explain is for, and needs one of them.")
    if "of" in arguments and graph.y is not None:
        position_of(graph.label_names, arguments.of)
    if getattr(arguments, "explain", ""):
        reasons.node_of(graph, arguments.explain)


@dataclass(frozen=True)
class Requested:
    """What the flags ask of a run, for its own graph or for another."""

    arguments: Namespace
    run: Run
    graph: Graph | None = None

    @cached_property
    def request(self) -> Request:
        given = vars(self.arguments)
        top = given.get("top", TOP if given.get("explain") == "" else None)
        of = given.get("of") if top or "explain" not in given else None
        return Request(given.get("threshold"), top, of)

    @cached_property
    def table(self) -> pd.DataFrame:
        run, graph = self.run, self.graph
        table = (
            run.predictions(*self.request) if graph is None else run.predict(graph, *self.request)
        )
        if getattr(self.arguments, "explain", None) != "":
            return table
        return api.follow(reasons_of(run, graph).beside(table), True, "reasons").table

    def report(self, result: dict[str, Any]) -> list[str]:
        """Paragraphs on the ranked list and on one node's reasons. ``result`` gets their values."""
        run, task, text = self.run, self.run.task, []
        if self.request.top and isinstance(task, LabelTask) and self.graph is None:
            found = task.check(run.tested, self.request, run.untrained)
            result |= {"top": self.table, "precision": found.table}
            if run.graph.number is None:
                result["calibration"] = calibration(task.target, run.tested, self.request.of)
            text += [common.text_table(self.table.head(SHOWN), write_number), found.sentence]
        if node := getattr(self.arguments, "explain", ""):
            result["reasons"] = run.explain(node, getattr(self.arguments, "of", None), self.graph)
            table = common.text_table(result["reasons"], "{:+.3g}".format)
            text += [f"Reasons for {node}:\n{table}", reasons.caption(run.setup)]
        return text
