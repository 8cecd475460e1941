"""One cell of a sweep: how it is trained, timed and kept on disk."""

import hashlib
import json
import time
import warnings
from collections.abc import Generator, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from gcn_core import __version__
from gcn_core.experiments.sweep.edge_noise import damage
from gcn_core.settings.config import Config, applies
from gcn_core.system.archive import replacing
from gcn_core.system.errors import InputError
from gcn_core.training.loop import fit
from gcn_core.training.run import Run
from gcn_core.training.tracing import last_smoothness
from gcn_core.values.graph import PARTS, Graph

Result = dict[str, Any]


@dataclass(frozen=True)
class Cell:
    variant: str
    config: Config
    edge_noise: float = 0.0
    noise_kind: str = "rewire"
    split: int = 0
    """0 is the graph's split, and the others count through its ``other_splits``."""

    def on(self, graph: Graph) -> Graph:
        return replace(graph, split=graph.other_splits[self.split - 1]) if self.split else graph

    def fit(self, graph: Graph) -> Iterator[Run]:
        damaged = damage(self.on(graph), self.edge_noise, self.noise_kind, self.config.seed)
        return fit(damaged, self.config)

    def steps(self, graph: Graph) -> Generator[None, None, Result]:
        for run in self.fit(graph):  # noqa: B007
            yield None
        return result_of(run)

    def seconds(self, graph: Graph) -> float:
        """An estimate from three real epochs, or a second of one. Early stopping shortens it."""
        clock: dict[float, float] = {}
        for run in self.fit(graph):
            if run.epochs:
                clock[run.trained] = now = time.perf_counter()
                if max(clock) >= 3 or (len(clock) > 2 and now - clock[0] > 1):
                    break
        rates = np.diff([*clock.values()]) / np.diff([*clock])
        epoch = np.median(rates) if len(rates) else 0
        config = self.config
        folds = config.folds if applies("folds", vars(config)) and graph.split is None else 1
        trainings = 4 if config.choose_decay else folds
        return float(epoch) * run.setup.model.epochs(config) * trainings

    def row(self, result: Result) -> Result:
        place = {"variant": self.variant, "depth": self.config.depth, "seed": self.config.seed}
        return place | {"split": self.split, "edge_noise": self.edge_noise} | result


def result_of(run: Run) -> Result:
    """What a sweep keeps of a run: its scores, and the smoothness just before the output."""
    return {
        **{part: run.score(part) for part in PARTS},
        **last_smoothness(run.setup, run.weights),
        "weight_decay": run.config.weight_decay,
        "epoch": run.epoch,
        "stopped": run.stopped,
    }


@dataclass(frozen=True)
class Store:
    """Finished cells, a small file each, named by a hash of the data, settings and release."""

    folder: Path

    def get(self, graph: Graph, cell: Cell) -> Result | None:
        """None for a cell that is absent or damaged, which is then simply trained again."""
        path = self._path(graph, cell)
        try:
            content = path.read_bytes()
            result = json.loads(content)["result"]
        except (OSError, ValueError, LookupError, TypeError, RecursionError):
            return None
        return result if content == _sealed(path.name, result) else None

    def put(self, graph: Graph, cell: Cell, result: Result) -> None:
        """A full disk costs only the reuse, and never the sweep."""
        path = self._path(graph, cell)
        try:
            with replacing(path) as file:
                file.write(_sealed(path.name, result))
        except InputError:
            lost = f"Cannot keep finished runs in {self.folder}: a later sweep trains them again."
            warnings.warn(lost, stacklevel=2)

    def _path(self, graph: Graph, cell: Cell) -> Path:
        noise = (cell.edge_noise, cell.noise_kind) if cell.edge_noise else None
        split = graph.other_splits[cell.split - 1].tolist() if cell.split else None
        key = json.dumps([__version__, graph.key, cell.config.key, noise, split])
        return self.folder / f"{hashlib.sha256(key.encode()).hexdigest()[:32]}.json"


def _sealed(name: str, result: Result) -> bytes:
    """With a checksum that also covers the file's name, so that no cell passes for another."""
    checksum = hashlib.sha256(json.dumps([name, result]).encode()).hexdigest()
    return json.dumps({"result": result, "sha256": checksum}).encode()
