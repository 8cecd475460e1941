"""``--top``, ``--of``, ``--for`` and ``--explain``, for ``train``, ``search`` and ``predict``."""

from argparse import Namespace
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from gcn_core import api
from gcn_core.cli import common
from gcn_core.cli.parser import given
from gcn_core.system.errors import InputError
from gcn_core.tasks import task_named
from gcn_core.tasks.labels import LabelTask
from gcn_core.tasks.metrics import write_number
from gcn_core.tasks.pairs.base import position
from gcn_core.tasks.shortlist import calibration, position_of
from gcn_core.tasks.terms import Request
from gcn_core.training.explaining import reasons
from gcn_core.training.explaining.of_run import reasons_of
from gcn_core.training.final import check_coverage
from gcn_core.training.run import Run
from gcn_core.values.graph import Graph

TOP, SHOWN = 20, 30


def check(arguments: Namespace, graph: Graph) -> None:
    """Refuse before training what would be refused after it."""
    task = task_named(getattr(arguments, "task", graph.task))
    if getattr(arguments, "top", 1) < 1 or not 0 <= getattr(arguments, "threshold", 0) <= 1:
        raise InputError("--top must be at least 1, and --threshold from 0 to 1.")
    check_coverage(getattr(arguments, "coverage", None), task)
    if getattr(arguments, "explain", None) == "" and "pairs" not in task.offers:
        lists = len(graph.label_names) if "of" not in arguments else 1
        lists = 1 if graph.label_kind == "classes" and lists == 2 else lists
        reasons.check_length(lists * min(getattr(arguments, "top", TOP), graph.num_cases))
    if "for_id" in arguments and "id" not in task.options:
        raise InputError(
            "--for narrows a list of links, facts or items. For a label, use --explain."
        )
    if "explain" in arguments and "reasons" not in task.offers:
        raise InputError(reasons.NOT_OFFERED)
    if "of" in arguments and not ("top" in arguments or "explain" in arguments):
        raise InputError("--of says what --top or --explain is for, and needs one of them.")
    if "of" in arguments and "of" not in task.options and not getattr(arguments, "explain", ""):
        raise InputError("Here --of names the other end of the pair that --explain ID is for.")
    if "of" in arguments and "of" in task.options and graph.y is not None:
        position_of(graph.label_names, arguments.of)
    for id in filter(None, given(arguments, "explain", "for_id").values()):
        position(graph.ids[: graph.users or None], id, "user" if graph.users else "node")


def wants_final(arguments: Namespace) -> bool:
    return "final" in arguments or "coverage" in arguments


@dataclass(frozen=True)
class Requested:
    """What the flags ask of a run, for its own graph or for another."""

    arguments: Namespace
    run: Run
    graph: Graph | None = None

    @cached_property
    def request(self) -> Request:
        flags = vars(self.arguments)
        top = flags.get("top", TOP if flags.get("explain") == "" else None)
        ranks_for = "explain" not in flags or (top and "of" in self.run.task.options)
        return Request(
            flags.get("threshold"), top, flags.get("of") if ranks_for else None, flags.get("for_id")
        )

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
        elif (self.request.top or self.request.id) and self.graph is None:
            result["top"], more = self.table, len(self.table) - SHOWN
            rest = f"\n… and {more:,} more, which --predictions writes." * (more > 0)
            text.append(common.text_table(self.table.head(SHOWN), write_number) + rest)
        if node := getattr(self.arguments, "explain", ""):
            result["reasons"] = run.explain(node, getattr(self.arguments, "of", None), self.graph)
            table = common.text_table(_readable(result["reasons"]), "{:+.3g}".format)
            text += [f"Reasons for {node}:\n{table}", reasons_of(run, self.graph).caption]
        return text


def _readable(found: pd.DataFrame) -> pd.DataFrame:
    return (
        found[["effect", "of", "words"]].rename(columns={"words": "reason"})
        if "words" in found
        else found
    )
