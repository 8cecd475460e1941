"""``gcn-lab search``"""

from argparse import Namespace

from gcn_core import api
from gcn_core.cli import common, ranking
from gcn_core.cli.outputs import Outputs
from gcn_core.values.graph import PARTS

KEYS = ("best_depth", "metric", "leaderboard", "command", "sentence", "threshold", "notes")


def run(arguments: Namespace) -> None:
    with Outputs(arguments, ["predictions", "out"], ["save"], latex=True) as outputs:
        settings = common.settings_from(arguments, "budget", "trials", "cache", "scheduler")
        ranking.check(arguments, graph := common.graph_from(arguments))
        found = api.search(graph, progress=True, **settings)
        best, board = found.best, found.leaderboard
        common.warn(best.warnings)
        outputs.file("save", best.save)
        requested = ranking.Requested(arguments, best)
        outputs.table("predictions", lambda: requested.table)
        outputs.table("out", lambda: board, found.to_latex)
        winner = {"config": best.config, **{part: best.scores(part) for part in PARTS}}
        reused = f", {found.reused} of them from an earlier search" * bool(found.reused)
        result, listed = {"best": winner} | {key: getattr(found, key) for key in KEYS}, []
        with outputs.attempt("The ranked list or the reasons"):
            listed = requested.report(result)
        common.show(
            arguments,
            result,
            f"Models tried: {len(board)}{reused}. The best of each family:\n"
            + common.text_table(board.drop_duplicates("family"), best.task.selector.write),
            found.method,
            "\n".join([found.sentence, *found.notes]),
            *listed,
            f"To repeat it: {found.command}",
        )
