"""``gcn-lab sweep``"""

from argparse import Namespace

from gcn_core import api
from gcn_core.cli import common
from gcn_core.cli.console import warn_all
from gcn_core.cli.outputs import Outputs

AXES = ("depths", "seeds", "variants", "splits", "edge_noise", "noise_kind", "cache", "scheduler")
KEYS = "metric rows baseline summary best"


def run(arguments: Namespace) -> None:
    with Outputs(arguments, tables=["out"], latex=True) as outputs:
        settings = common.settings_from(arguments, *AXES)
        result = api.sweep(common.graph_from(arguments), progress=True, **settings)
        warn_all(result.warnings)
        outputs.table("out", lambda: result.table, result.to_latex)
        common.show(
            arguments,
            common.attributes(result, KEYS),
            common.text_table(result.summary),
            result.sentence,
        )
