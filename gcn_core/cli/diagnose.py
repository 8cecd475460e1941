"""``gcn-lab diagnose``"""

from argparse import Namespace

from gcn_core import api
from gcn_core.cli import common
from gcn_core.plots.tables import VERDICTS, remedy_table
from gcn_core.tasks.metrics import metric_named

KEYS = "verdict collapsed summary findings controls metric cut config remedies advice"


def run(arguments: Namespace) -> None:
    settings = common.settings_from(arguments, "seeds", "remedies", "budget", "cache", "scheduler")
    found = api.diagnose(common.graph_from(arguments), progress=True, **settings)
    assert found.verdict
    metric = metric_named(found.metric)
    common.show(
        arguments,
        common.attributes(found, KEYS),
        f"Scores are {metric.title}. Other kinds of model have one seed.\n"
        + common.text_table(found.controls, metric.write),
        "\n".join(f"- {finding.text}" for finding in found.findings),
        f"{VERDICTS[found.verdict]} ({found.verdict}). {found.summary}",
        common.text_table(remedy_table(found), metric.write) if found.remedies else "",
        found.advice or "Add --remedies to try the remedies that suit this.",
    )
