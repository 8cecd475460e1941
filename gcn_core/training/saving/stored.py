"""A run as the plain values that are kept of it."""

import hashlib
import json
from dataclasses import asdict
from typing import IO, TYPE_CHECKING, Any

import numpy as np

from gcn_core.training.saving import run_file
from gcn_core.training.setup import Weights
from gcn_core.values.graph import PARTS

if TYPE_CHECKING:
    from gcn_core.training.run import Run


def identity(run: "Run") -> str:
    """Equal for runs that give the same answers on the same data, be they live or opened."""
    about = [run.graph.fingerprint, asdict(run.graph.schema), run.config.key, run.tuned]
    digest = hashlib.sha256(json.dumps([*about, run.predictor.rule, _about_final(run)]).encode())
    for fold in stored_folds(run):
        for array in (fold.split.parts, *fold.weights.values(), run.tested[0]):
            digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()[:32]


def write_run(run: "Run", file: IO[bytes]) -> None:
    header = {
        "config": run.config.key,
        "metric": run.task.metric,
        "scores": {part: run.scores(part) for part in PARTS},
        "threads": run.threads,
        "tuned": run.tuned,
        "identity": identity(run),
        "rule": run.predictor.rule._asdict(),
    }
    members = run.refitted.members if run.refitted else []
    refits = [
        (m.setup.inputs, run_file.Fold(m.task.split, (), 0, "", _arrays(m.weights)))
        for m in members
    ]
    own = run.graph, run.setup.inputs, stored_folds(run), run.chosen, refits
    run_file.write(file, run_file.Contents(header | {"final": _about_final(run)}, *own))


def _about_final(run: "Run") -> dict[str, Any] | None:
    if not (final := run.refitted):
        return None
    bags = [
        {
            "config": members[0].setup.config.key,
            "members": len(members),
            "share": share,
            "calibration": calibration,
        }
        for members, share, calibration in final.bags
    ]
    return {
        "bags": bags,
        "calibration": final.calibration,
        "threshold": final.threshold,
        "coverage": final.coverage,
    }


def _arrays(weights: Weights) -> Weights:
    return {name: np.asarray(array) for name, array in weights.items()}


def stored_folds(run: "Run") -> list[run_file.Fold]:
    """All that training added to the graph and the settings, as plain values."""
    return [
        run_file.Fold(f.task.split, f.epochs, f.epoch, f.stopped, _arrays(f.weights))
        for f in run.folds
    ]
