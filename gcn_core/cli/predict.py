"""``gcn-lab predict``"""

import sys
from argparse import Namespace
from dataclasses import replace
from functools import partial
from typing import Any

from gcn_core.cli import common, ranking
from gcn_core.cli.console import printing, warn, warn_all
from gcn_core.cli.flags import FILES, OPTIONS
from gcn_core.cli.outputs import Outputs
from gcn_core.cli.parser import given
from gcn_core.system import export
from gcn_core.system.errors import InputError
from gcn_core.training.run import Run, untrained_note
from gcn_core.training.saving.saved import open_run
from gcn_core.values.graph import Graph


def run(arguments: Namespace) -> None:
    with Outputs(arguments, tables=["out"]) as outputs:
        saved = open_run(arguments.run, **given(arguments, "model"))
        graph = _new_graph(arguments, saved)
        if saved.untrained:
            warn(untrained_note(saved))
        if saved.refitted:
            warn_all(saved.refitted.warnings())
        requested = ranking.Requested(arguments, saved, graph)
        table = requested.table
        outputs.table("out", lambda: table)
        result: dict[str, Any] = {"predictions": table}
        text = requested.report(result)
        if arguments.json or ranking.explained_id(arguments):
            common.show(arguments, result, *text)
        elif "out" not in arguments:
            if export.needs_guard(table):
                warn(export.GUARD_NOTE)
            with printing():
                sys.stdout.buffer.write(export.table_bytes(table, "csv"))


def _new_graph(arguments: Namespace, saved: Run) -> Graph | None:
    """None stands for the run's own graph."""
    if not given(arguments, "dataset", *FILES, *OPTIONS):
        if "add" in arguments:
            raise InputError("--add needs the new rows: give --edges, --nodes or --tables.")
        return None
    graph = common.graph_from(arguments, read=partial(saved.read, **given(arguments, "add")))
    # A bundled graph has not passed through the reader, which would have marked it.
    return replace(graph, adds=True) if "add" in arguments else graph
