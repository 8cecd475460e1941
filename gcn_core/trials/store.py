"""Finished trials, so that none is trained twice."""

import hashlib
import json
import warnings
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import torch

from gcn_core.settings.config import Config
from gcn_core.system.archive import pack, replacing, unpacking
from gcn_core.system.errors import InputError
from gcn_core.system.release import code_digest
from gcn_core.training.saving import run_file
from gcn_core.trials.result import Result
from gcn_core.trials.trial import Trial
from gcn_core.values.graph import Graph, shared

KIND, VERSION = "trial", 2
MOST_IN_MEMORY = 8


@dataclass(frozen=True)
class Store:
    """A file a result, named by a hash of the code, the data and the trial.

    It is only a cache: a damaged file is trained again, and a full disk costs only the reuse.
    """

    folder: Path | None = None
    """Without one, the latest few results stay in memory for as long as their graph does."""
    topic: Config | None = None
    """What the results that ``all`` gives have in common."""

    def get(self, graph: Graph, trial: Trial) -> Result | None:
        if self.folder is None:
            found = _recent(graph).get(_digest(trial.key, torch.get_num_threads()))
        else:
            found = _read(self.folder / self._name(graph, _digest(trial.key)), trial.config.model)
        return found and replace(found, trial=trial)

    def all(self, graph: Graph) -> Iterator[Result]:
        assert self.folder and self.topic
        for path in sorted(self.folder.glob(self._name(graph, "*"))):
            yield from filter(None, [_read(path, self.topic.model)])

    def put(self, graph: Graph, result: Result) -> None:
        key = result.trial.key
        if self.folder is None:
            recent = _recent(graph)
            recent[_digest(key, torch.get_num_threads())] = replace(result, folds=())
            for oldest in list(recent)[:-MOST_IN_MEMORY]:
                recent.pop(oldest, None)
            return
        name = self._name(graph, _digest(key, result.config.epochs) if result.cut else _digest(key))
        header, arrays = run_file.fold_contents(result.folds)
        trial = key | {"name": result.name}
        plain = {k: v for k, v in vars(result).items() if k not in ("answers", "folds")}
        header |= {"file": name, "result": plain | {"trial": trial, "config": result.config.key}}
        arrays |= {} if result.answers is None else {"answers": result.answers}
        try:
            with replacing(self.folder / name) as file:
                pack(file, KIND, VERSION, header, arrays)
        except InputError:
            lost = f"Cannot keep finished runs in {self.folder}: they will be trained again."
            warnings.warn(lost, stacklevel=2)

    def _name(self, graph: Graph, trial: str) -> str:
        return f"{_digest(code_digest(), graph.key, self.topic and self.topic.key)}-{trial}.npz"


RECENT = Store()


def _recent(graph: Graph) -> dict[str, Result]:
    return shared(graph, "results", (), dict)


def _read(path: Path, layer: str) -> Result | None:
    with suppress(InputError), unpacking(path, KIND, VERSION) as (header, arrays):
        about = header["result"]
        asked = Config.from_key(about["trial"]["config"], layer)
        about |= {
            "trial": Trial(**about["trial"] | {"config": asked}),
            "config": Config.from_key(about["config"], layer),
            "answers": arrays.get("answers"),
            "folds": run_file.folds_from(header, arrays),
        }
        return Result(**about) if header["file"] == path.name else None
    return None


def _digest(*values: Any) -> str:
    return hashlib.sha256(json.dumps(values).encode()).hexdigest()[:20]
