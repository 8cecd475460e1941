"""``gcn-lab predict``"""

import sys
from argparse import Namespace
from dataclasses import replace
from functools import partial
from typing import Any

from gcn_core.cli import common, ranking
from gcn_core.cli.outputs import Outputs
from gcn_core.cli.parser import FILES, OPTIONS, given
from gcn_core.system import export
from gcn_core.system.errors import InputError
from gcn_core.training.run import UNTRAINED
from gcn_core.training.saving.saved import open_run


def run(arguments: Namespace) -> None:
    with Outputs(arguments, tables=["out"]) as outputs:
        saved, graph = open_run(arguments.run, **given(arguments, "model")), None
        if given(arguments, "dataset", *FILES, *OPTIONS):
            graph = common.graph_from(
                arguments, read=partial(saved.read, **given(arguments, "add"))
            )
            graph = replace(graph, adds=True) if "add" in arguments else graph
        elif "add" in arguments:
            raise InputError("--add needs the new rows: give --edges, --nodes or --tables.")
        common.warn([UNTRAINED] * saved.untrained)
        common.warn(saved.refitted.warnings() if saved.refitted else ())
        requested = ranking.Requested(arguments, saved, graph)
        table = requested.table
        outputs.table("out", lambda: table)
        result: dict[str, Any] = {"predictions": table}
        text = requested.report(result)
        if arguments.json or getattr(arguments, "explain", ""):
            common.show(arguments, result, *text)
        elif "out" not in arguments:
            common.warn([export.GUARD_NOTE] * export.needs_guard(table))
            with common.printing():
                sys.stdout.buffer.write(export.table_bytes(table, "csv"))
