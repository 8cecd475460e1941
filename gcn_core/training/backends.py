"""Which learner trains a model, and when compiled kernels take over from it."""

from functools import cache
from multiprocessing import parent_process
from pkgutil import resolve_name
from warnings import warn

from gcn_core.models.lightgcn import MeanOfLayers
from gcn_core.nn.compiled import covers
from gcn_core.training.layerless.labelprop import LabelPropagation
from gcn_core.training.layerless.pair_trees import PairTrees
from gcn_core.training.layerless.pairs import ItemFilter, Neighbours, Popularity
from gcn_core.training.layerless.trees import Trees
from gcn_core.training.learner import Learner
from gcn_core.training.networks.network import Network
from gcn_core.training.setup import Setup

LEARNERS: dict[str, type[Learner]] = {
    "network": Network,
    "trees": Trees,
    "trees for link": PairTrees,
    "labelprop": LabelPropagation,
    "neighbours": Neighbours,
    "popular": Popularity,
    "filter": ItemFilter,
}
"""By ``Model.learner``, and by the task where that matters."""


def learner_for(setup: Setup) -> type[Learner]:
    name = setup.model.learner
    return LEARNERS.get(f"{name} for {setup.config.task}") or LEARNERS[name]


def fastest(learner: Learner) -> Learner:
    """The compiled twin of ``learner`` if it has one and numba works here, or else itself."""
    if not isinstance(learner, Network) or not (twin := _twin(learner)):
        return learner
    try:
        # Imported only now, since numba takes a moment to load.
        return resolve_name(f"gcn_core.training.networks.{twin}")(learner)
    except Exception as error:  # Numba fails in many ways: turned off, no cache, another LLVM.
        first_line = str(error).strip().partition("\n")[0]
        _notify(f"{type(error).__name__}: {first_line}")
        return learner


def _twin(learner: Network) -> str:
    if learner.device.type != "cpu" or not learner.task.row_loss:
        return ""
    if learner.task.row_loss != "bpr":
        return "fused:Fused" if covers(learner.model) else ""
    only_ids = learner.setup.inputs.source == "ids" and not learner.config.drop_edge
    averages = isinstance(learner.model.blocks[-1].layer, MeanOfLayers) and len(learner.state) == 1
    return "fused_embeddings:FusedEmbeddings" if only_ids and averages else ""


@cache
def _notify(reason: str) -> None:
    """Once for each reason, and not again from each process of a sweep."""
    if parent_process() is None:
        warn(
            f"Training uses the plain layers, which are slower, because numba failed ({reason}). "
            "If the installation is read-only, set NUMBA_CACHE_DIR to a writable folder.",
            stacklevel=2,
        )
