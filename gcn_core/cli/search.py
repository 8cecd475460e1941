"""``gcn-lab search``"""

import math
import time
from argparse import Namespace
from typing import Any, cast

from gcn_core import api
from gcn_core.cli import common, ranking
from gcn_core.cli.outputs import Outputs
from gcn_core.experiments.search.final import FINAL_SHARE, final_of
from gcn_core.experiments.search.loop import Limit
from gcn_core.experiments.search.result import Search
from gcn_core.training.run import Run
from gcn_core.trials.workers import Workers
from gcn_core.values.graph import PARTS, Graph

KEYS = ("best_depth", "metric", "leaderboard", "command", "sentence", "threshold", "notes")


def run(arguments: Namespace) -> None:
    with Outputs(arguments, ["predictions", "out"], ["save"], latex=True) as outputs:
        settings = common.settings_from(arguments, "budget", "trials", "cache", "scheduler")
        ranking.check(arguments, graph := common.graph_from(arguments))
        found, best = _found(arguments, graph, settings)
        board = found.leaderboard
        common.warn(best.warnings)
        outputs.file("save", best.save)
        requested = ranking.Requested(arguments, best)
        outputs.table("predictions", lambda: requested.table)
        # A spreadsheet would take flags alone for a formula.
        outputs.table(
            "out", lambda: board.assign(settings="train " + board["settings"]), found.to_latex
        )
        winner = {"config": best.config, **{part: best.scores(part) for part in PARTS}}
        reused = f", {found.reused} of them from an earlier search" * bool(found.reused)
        result, listed = {"best": winner} | {key: getattr(found, key) for key in KEYS}, []
        final = result["final"] = best.refitted and best.refitted.describe()
        with outputs.attempt("The ranked list or the reasons"):
            listed = requested.report(result)
        common.show(
            arguments,
            result,
            f"Models tried: {len(board)}{reused}. The best of each family:\n"
            + common.text_table(board.drop_duplicates("family"), best.task.selector.write),
            found.method,
            "\n".join([found.sentence, *found.notes]),
            final or "",
            *listed,
            f"To repeat {'the winner alone' if final else 'it'}: {found.command}",
        )


def _found(arguments: Namespace, graph: Graph, settings: dict[str, Any]) -> tuple[Search, Run]:
    """A final model is trained within the same budget."""
    if not ranking.wants_final(arguments):
        found = api.search(graph, progress=True, **settings)
        return found, found.best
    started = time.time()
    budget = Limit(settings.get("budget"), settings.get("trials")).checked().budget
    shortened: dict[str, Any] = {"budget": max((1 - FINAL_SHARE) * budget, 1)} if budget else {}
    found = api.search(graph, progress=True, **settings | shortened)
    left = started + budget - time.time() if budget else math.inf
    steps = final_of(
        found, getattr(arguments, "coverage", None), left, Workers(settings.get("scheduler"))
    )
    return found, cast(Run, api.follow(steps, True, "final model"))
