"""``gcn-lab forecast``"""

from argparse import Namespace

from gcn_core import api
from gcn_core.cli import common

KEYS = "best_depth plain_depth metric hops trees relations homophily spectral_gap sentence notes"


def run(arguments: Namespace) -> None:
    graph = common.graph_from(arguments)
    found = api.forecast(graph, progress=True, **common.settings_from(arguments))
    common.show(
        arguments,
        common.attributes(found, KEYS),
        common.text_table(found.hops),
        f"Boosted trees, as a nonlinear probe:\n{common.text_table(found.trees)}",
        common.text_table(found.relations) if found.gains else "",
        found.shape,
        "\n".join(found.notes),
        found.sentence,
    )
