"""``--top``, ``--of``, ``--for`` and ``--explain``, for ``train``, ``search`` and ``predict``."""

import textwrap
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
from gcn_core.training.run import Run, answers_untrained
from gcn_core.values.graph import Graph

TOP = 20
"""The length of the list that ``--explain`` alone asks for."""
SHOWN = 30
"""The most rows of a list that are printed."""
REASON_WIDTH = 90


def check(arguments: Namespace, graph: Graph) -> None:
    """Refuse before training what would be refused after it."""
    task = task_named(getattr(arguments, "task", graph.task))
    top = getattr(arguments, "top", TOP)
    if top < 1 or not 0 <= getattr(arguments, "threshold", 0) <= 1:
        raise InputError("--top must be at least 1, and --threshold from 0 to 1.")
    check_coverage(getattr(arguments, "coverage", None), task)
    if _explains_list(arguments) and "pairs" not in task.offers:
        two_classes = graph.label_kind == "classes" and len(graph.label_names) == 2
        lists = 1 if "of" in arguments or two_classes else len(graph.label_names)
        reasons.check_length(lists * min(top, graph.num_cases))
    if "for_id" in arguments and "id" not in task.options:
        raise InputError(
            "--for narrows a list of links, facts or items. For a label, use --explain."
        )
    if "explain" in arguments and "reasons" not in task.offers:
        raise InputError(reasons.NOT_OFFERED)
    if "of" in arguments:
        if "top" not in arguments and "explain" not in arguments:
            raise InputError("--of says what --top or --explain is for, and needs one of them.")
        if "of" not in task.options and not explained_id(arguments):
            raise InputError("Here --of names the other end of the pair that --explain ID is for.")
        if "of" in task.options and graph.y is not None:
            position_of(graph.label_names, arguments.of)  # It refuses an unknown class or tag.
    ids, noun = (graph.ids[: graph.users], "user") if graph.users else (graph.ids, "node")
    for id in given(arguments, "explain", "for_id").values():
        if id:
            position(ids, id, noun)  # It refuses an unknown id.


def explained_id(arguments: Namespace) -> str:
    """That of ``--explain ID``, or else empty."""
    return getattr(arguments, "explain", "")


def _explains_list(arguments: Namespace) -> bool:
    """Whether ``--explain`` came without an id."""
    return "explain" in arguments and not arguments.explain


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
        top = flags.get("top", TOP if _explains_list(self.arguments) else None)
        of = flags.get("of")
        if "explain" in flags and not (top and "of" in self.run.task.options):
            of = None  # There is no list by class, so --of is meant for the reasons alone.
        return Request(flags.get("threshold"), top, of, flags.get("for_id"))

    @cached_property
    def table(self) -> pd.DataFrame:
        run, graph = self.run, self.graph
        table = (
            run.predictions(*self.request) if graph is None else run.predict(graph, *self.request)
        )
        if not _explains_list(self.arguments):
            return table
        return api.follow(reasons_of(run, graph).beside(table), True, "reasons").table

    def report(self, result: dict[str, Any]) -> list[str]:
        """Paragraphs on the ranked list and on one node's reasons. ``result`` gets their values."""
        run, task, text = self.run, self.run.task, []
        if self.request.top and isinstance(task, LabelTask) and self.graph is None:
            found = task.check(run.tested, self.request, answers_untrained(run))
            result |= {"top": self.table, "precision": found.table}
            if run.graph.number is None:
                result["calibration"] = calibration(task.target, run.tested, self.request.of)
            text += [_listing(self.table), found.sentence]
        elif (self.request.top or self.request.id) and self.graph is None:
            result["top"] = self.table
            text.append(_listing(self.table))
        if node := explained_id(self.arguments):
            result["reasons"] = run.explain(node, getattr(self.arguments, "of", None), self.graph)
            table = common.text_table(_readable(result["reasons"]), "{:+.3g}".format)
            text += [f"Reasons for {node}:\n{table}", reasons_of(run, self.graph).caption]
        return text


def _listing(ranked: pd.DataFrame) -> str:
    """The first entries. Reasons are too long for a column, so they stand under their entry."""
    shown = ranked.head(SHOWN)
    table = common.text_table(shown.drop(columns="reasons", errors="ignore"), write_number)
    header, *entries = table.split("\n")
    for row, words in enumerate(shown.get("reasons", [])):
        entries[row] += "\n" + textwrap.indent(textwrap.fill(words, REASON_WIDTH), " " * 6)
    if len(ranked) > SHOWN:
        entries.append(f"… and {len(ranked) - SHOWN:,} more, which --predictions writes.")
    return "\n".join([header, *entries])


def _readable(found: pd.DataFrame) -> pd.DataFrame:
    if "words" not in found:
        return found
    return found[["effect", "of", "words"]].rename(columns={"words": "reason"})
