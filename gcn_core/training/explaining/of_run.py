"""The reasons that suit a run: of nodes or of pairs, on its own graph or on a new one."""

from typing import TYPE_CHECKING, cast

from gcn_core.system.errors import InputError
from gcn_core.tasks.pairs.base import PairTask
from gcn_core.training.applying import new_data
from gcn_core.training.applying.adding import addition
from gcn_core.training.explaining.pair_reasons import PairReasons
from gcn_core.training.explaining.reasons import NOT_OFFERED, Reasons
from gcn_core.training.predictor import with_added
from gcn_core.values.graph import Graph

if TYPE_CHECKING:
    from gcn_core.training.run import Run


def reasons_of(run: "Run", graph: Graph | None = None) -> Reasons | PairReasons:
    run.require_answers()
    if "reasons" not in run.task.offers:
        raise InputError(NOT_OFFERED)
    answering, graph = run.answering, graph and Graph.required(graph)
    if graph and graph.adds:
        graph = addition(run.task, graph)
    if "pairs" in run.task.offers:
        if graph and graph.adds:
            answering, graph = with_added(answering.members[-1], graph), None
        return PairReasons(cast(PairTask, answering.task), answering, graph)
    weighted = [(1.0, run.predictor.members[-1])]
    if final := run.refitted:
        pairs = zip(final.bags, final.informed, strict=True)
        weighted = [(bag.share / len(own), member) for bag, own in pairs for member in own]
    if graph is None:
        return Reasons([(share, m.setup, m.weights) for share, m in weighted], run.graph, answering)
    voices = [(share, new_data.setup_for(m.setup, graph), m.weights) for share, m in weighted]
    return Reasons(voices, graph, answering)
