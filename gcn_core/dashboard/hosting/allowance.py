"""What one visitor may ask of a shared server. Each check is made before any work starts."""

from collections.abc import Sequence
from typing import IO

from gcn_core.dashboard.hosting import storage
from gcn_core.experiments.search.loop import MOST_BUDGET
from gcn_core.loading.formats.files import packed_file
from gcn_core.loading.limits import SHARED_LIMITS
from gcn_core.settings import serving
from gcn_core.settings.config import Config
from gcn_core.system.archive import unpacking
from gcn_core.system.errors import InputError
from gcn_core.training.saving import run_file
from gcn_core.trials.trial import Trial
from gcn_core.values.graph import Graph

MOST = {"hidden": 256, "epochs": 2000, "folds": 10, "bases": 30, "output_heads": 8}
MOST_SIZE = 40_000_000
"""Of (nodes + edges) × depth × width, which an epoch's time and memory both follow."""
MOST_RUNS = 100
MOST_SEEDS = 5
MOST_SECONDS = 120


def most_seeds() -> int:
    return MOST_SEEDS if serving.shared() else 20


def most_seconds() -> int:
    """Of a search."""
    return MOST_SECONDS if serving.shared() else MOST_BUDGET


def check_model(graph: Graph, config: Config) -> None:
    _check_settings(config)
    most = MOST_SIZE // (graph.num_nodes + graph.num_edges)
    _check("depth × width for this graph", config.depth * config.hidden, most)


def refusal(graph: Graph, config: Config) -> str:
    """Why this model may not be trained here, if it may not."""
    try:
        check_model(graph, config)
    except InputError as error:
        return str(error)
    return ""


def check_sweep(graph: Graph, trials: Sequence[Trial]) -> None:
    _check("the number of runs in a sweep", len(trials), MOST_RUNS)
    for trial in trials:
        check_model(graph, trial.config)


def check_graph(graph: Graph) -> None:
    """For a graph out of a saved run, which no reader has checked."""
    _check("the number of nodes", graph.num_nodes, SHARED_LIMITS["nodes"])
    _check("the number of edges", graph.num_edges, SHARED_LIMITS["edges"])


def check_archive(file: IO[bytes], kind: str) -> None:
    """Refuse an uploaded run or trace before its arrays are unpacked or its model is built."""
    # Telling an archive's format holds it to the readers' limits, packed and unpacked.
    if serving.shared() and packed_file(file, kind).format == "npz" and kind == "run":
        with unpacking(file, kind, run_file.VERSION) as (header, _):
            _check_settings(Config.from_key(header["config"]))


def statement() -> str:
    """The limits, as a Markdown list."""
    return (
        f"- Files of {serving.UPLOAD_MEGABYTES} MB, with {SHARED_LIMITS['nodes']:,} nodes, "
        f"{SHARED_LIMITS['edges']:,} edges and {SHARED_LIMITS['cells']:,} table cells\n"
        f"- A width of {MOST['hidden']}, {MOST['epochs']:,} epochs, and {MOST_SIZE:,} for "
        "(nodes + edges) × depth × width\n"
        f"- Sweeps of {MOST_RUNS} runs and {MOST_SEEDS} seeds, and searches of {MOST_SECONDS} s\n"
        f"- {storage.QUOTA / 1e6:g} MB of kept runs, deleted {storage.KEPT_DAYS} days after your "
        "last visit"
    )


def _check_settings(config: Config) -> None:
    for name, most in MOST.items():
        _check(name, getattr(config, name), most)


def _check(what: str, amount: int, most: int) -> None:
    if serving.shared() and amount > most:
        raise InputError(f"On this shared server, {what} may be {most:,} at most, not {amount:,}.")
