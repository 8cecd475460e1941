"""A search's finished trials on disk, so that the next one resumes."""

import hashlib
import json
import warnings
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Self

from gcn_core import __version__
from gcn_core.experiments.search.trial import Trial
from gcn_core.settings.config import Config
from gcn_core.system.archive import pack, replacing, unpacking
from gcn_core.system.errors import InputError
from gcn_core.training import run_file
from gcn_core.values.graph import Graph

KIND, VERSION = "trial", 1


@dataclass(frozen=True)
class Journal:
    """A file a trial. It is only a cache: a damaged file is trained again."""

    folder: Path
    prefix: str
    model: str
    """The search's own layer, if it has one."""

    @classmethod
    def of(cls, folder: Path, graph: Graph, base: Config) -> Self:
        return cls(folder, f"search-{_digest(__version__, graph.key, base.key)}", base.model)

    def read(self) -> Iterator[Trial]:
        for path in sorted(self.folder.glob(f"{self.prefix}-*.npz")):
            with suppress(InputError), unpacking(path, KIND, VERSION) as (header, arrays):
                about = header["trial"]
                configs = {
                    name: Config.from_key(about[name], self.model) for name in ("asked", "config")
                }
                yield Trial(**about | configs | {"folds": run_file.folds_from(header, arrays)})

    def write(self, trial: Trial) -> None:
        """A full disk costs only the resuming, and never the search."""
        name = f"{self.prefix}-{_digest(trial.family, trial.asked.key, trial.config.epochs)}"
        header, arrays = run_file.fold_contents(trial.folds)
        header["trial"] = asdict(replace(trial, folds=()))
        header["trial"] |= {"asked": trial.asked.key, "config": trial.config.key}
        try:
            with replacing(self.folder / f"{name}.npz") as file:
                pack(file, KIND, VERSION, header, arrays)
        except InputError:
            lost = f"Cannot keep finished trials in {self.folder}: a later search starts afresh."
            warnings.warn(lost, stacklevel=2)


def _digest(*values: Any) -> str:
    return hashlib.sha256(json.dumps(values).encode()).hexdigest()[:16]
