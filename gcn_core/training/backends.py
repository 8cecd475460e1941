"""Which learner trains a model, and when compiled kernels take over from it."""

from functools import cache
from multiprocessing import parent_process
from warnings import warn

from gcn_core.nn.compiled import covers
from gcn_core.training.layerless.labelprop import LabelPropagation
from gcn_core.training.layerless.trees import Trees
from gcn_core.training.learner import Learner
from gcn_core.training.network import Network
from gcn_core.training.setup import Setup

LEARNERS: dict[str, type[Learner]] = {
    "network": Network,
    "trees": Trees,
    "labelprop": LabelPropagation,
}
"""By ``Model.learner``."""


def learner_for(setup: Setup) -> type[Learner]:
    return LEARNERS[setup.model.learner]


def fastest(learner: Learner) -> Learner:
    """The compiled twin of ``learner`` if it has one and numba works here, or else itself."""
    if not isinstance(learner, Network) or not _compiles(learner):
        return learner
    try:
        from gcn_core.training.fused import Fused  # It imports numba, which takes a moment.

        return Fused(learner)
    except Exception as error:  # Numba fails in many ways: turned off, no cache, another LLVM.
        _notify(f"{type(error).__name__}: {str(error).strip().partition(chr(10))[0]}")
        return learner


def _compiles(learner: Network) -> bool:
    return bool(learner.task.row_loss) and learner.device.type == "cpu" and covers(learner.model)


@cache
def _notify(reason: str) -> None:
    """Once for each reason, and not again from each process of a sweep."""
    if parent_process() is None:
        warn(
            f"Training uses the plain layers, which are slower, because numba failed ({reason}). "
            "If the installation is read-only, set NUMBA_CACHE_DIR to a writable folder.",
            stacklevel=2,
        )
