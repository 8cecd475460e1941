"""``gcn-lab search``"""

import math
import time
from argparse import Namespace
from typing import cast

from gcn_core import api
from gcn_core.cli import common, ranking
from gcn_core.cli.console import warn_all
from gcn_core.cli.outputs import Outputs
from gcn_core.experiments.search.final import FINAL_SHARE, final_of
from gcn_core.experiments.search.loop import Limit
from gcn_core.experiments.search.result import Search
from gcn_core.training.run import Run
from gcn_core.trials.workers import Workers
from gcn_core.values.graph import PARTS, Graph

KEYS = "best_depth metric leaderboard command sentence threshold notes"


def run(arguments: Namespace) -> None:
    with Outputs(arguments, tables=["predictions", "out"], others=["save"], latex=True) as outputs:
        graph = common.graph_from(arguments)
        ranking.check(arguments, graph)
        found, best = _search(arguments, graph)
        warn_all(best.warnings)
        outputs.file("save", best.save)
        requested = ranking.Requested(arguments, best)
        outputs.table("predictions", lambda: requested.table)
        # A spreadsheet would take flags alone for a formula.
        board = found.leaderboard.assign(settings="train " + found.leaderboard["settings"])
        outputs.table("out", lambda: board, found.to_latex)
        _show(found, requested, outputs)


def _show(found: Search, requested: ranking.Requested, outputs: Outputs) -> None:
    best, board = requested.run, found.leaderboard
    final = best.refitted.describe() if best.refitted else None
    result = {
        "best": {"config": best.config, **{part: best.scores(part) for part in PARTS}},
        **common.attributes(found, KEYS),
        "final": final,
    }
    listed = []
    with outputs.attempt("The ranked list or the reasons"):
        listed = requested.report(result)
    reused = f", {found.reused} of them from an earlier search" if found.reused else ""
    common.show(
        requested.arguments,
        result,
        f"Models tried: {len(board)}{reused}. The best of each family:\n"
        + common.text_table(board.drop_duplicates("family"), best.task.selector.write),
        found.method,
        "\n".join([found.sentence, *found.notes]),
        final or "",
        *listed,
        f"To repeat {'the winner alone' if final else 'it'}: {found.command}",
    )


def _search(arguments: Namespace, graph: Graph) -> tuple[Search, Run]:
    """The search, and the run that answers. A final model is trained within the same budget."""
    settings = common.settings_from(arguments, "budget", "trials", "cache", "scheduler")
    if not ranking.wants_final(arguments):
        found = api.search(graph, progress=True, **settings)
        return found, found.best
    started = time.time()
    budget = Limit(settings.get("budget"), settings.get("trials")).checked().budget
    if budget:
        settings["budget"] = max((1 - FINAL_SHARE) * budget, 1)
    found = api.search(graph, progress=True, **settings)
    left = started + budget - time.time() if budget else math.inf
    steps = final_of(
        found, getattr(arguments, "coverage", None), left, Workers(settings.get("scheduler"))
    )
    return found, cast(Run, api.follow(steps, True, "final model"))
