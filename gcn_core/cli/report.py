"""``gcn-lab report``"""

from argparse import Namespace

from gcn_core import api
from gcn_core.cli import common
from gcn_core.cli.outputs import Outputs
from gcn_core.cli.parser import given
from gcn_core.experiments.study import Study, study
from gcn_core.models import model_named
from gcn_core.plots.report import report
from gcn_core.settings.presets import configure
from gcn_core.system.places import user_folder
from gcn_core.tasks import task_named
from gcn_core.trials.rivals import baseline_config
from gcn_core.trials.store import Store
from gcn_core.trials.workers import Workers


def run(arguments: Namespace) -> None:
    with Outputs(arguments, others=["out"]) as outputs:
        done = _study(arguments)
        outputs.page("out", lambda: report(done))
        found = done.diagnosis
        path = None if outputs.failures else arguments.out
        common.show(
            arguments,
            {"report": path, "verdict": found.verdict if found else None},
            found.summary if found else done.sweep.sentence,
            f"Wrote {path}" if path else "",
        )


def _study(arguments: Namespace) -> Study:
    graph = common.graph_from(arguments)
    store = Store(user_folder("cells")) if getattr(arguments, "cache", True) else None
    config = configure(**{"task": graph.task} | common.settings_from(arguments))
    found = None
    possible = "diagnosis" in task_named(config.task).offers and model_named(config.model).layered
    if possible or "remedies" in arguments:  # If it is not possible, the diagnosis says why.
        settings = common.settings_from(arguments, "seeds", "remedies", "cache", "scheduler")
        found = api.diagnose(graph, progress=True, **settings)
    axes = given(arguments, "seeds", "depths")
    axes["workers"] = Workers(getattr(arguments, "scheduler", None))
    steps = study(graph, config, baseline_config(config), found, store, **axes)
    return api.follow(steps, True, "report")
