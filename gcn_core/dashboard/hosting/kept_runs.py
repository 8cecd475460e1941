"""The runs kept in a visitor's folder. A small file beside each holds its name and label column."""

import io
import json
import re
import secrets
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import IO, Any

from gcn_core.dashboard.hosting import storage
from gcn_core.settings import serving
from gcn_core.settings.config import Config
from gcn_core.system.archive import replacing
from gcn_core.system.errors import InputError
from gcn_core.training.run import Run
from gcn_core.training.saving.saved import open_with, read_header
from gcn_core.training.saving.stored import identity, write_run

UNDOABLE = 5
"""So many deleted runs can be brought back, for a day."""
LONGEST_NAME = 60


@dataclass(frozen=True)
class Kept:
    path: Path
    name: str
    label: str
    kept: datetime
    header: dict[str, Any]
    """Empty for a file that cannot be read."""
    problem: str = ""

    @property
    def config(self) -> Config:
        return Config.from_key(self.header["config"])

    def holds(self, run: Run) -> bool:
        return self.header.get("identity") == identity(run)


def folder(visitor: str) -> Path:
    return storage.folder(visitor, "runs")


def file_name(run: Run, tag: str = "") -> str:
    names = run.graph.name, run.config.model.rpartition(":")[2]
    graph, model = (re.sub(r"[^\w-]+", "_", name)[:40] for name in names)
    return f"{graph}-{model}-{run.config.depth}{tag}.gcnrun"


def opened(source: Path | IO[bytes]) -> Run:
    """A run of a user's own layer opens only if the server was started with that."""
    offered = {layer.short: layer for layer in serving.layers().values()}
    return open_with(source, lambda saved: offered.get(saved.short))


def contents(run: Run) -> bytes:
    write_run(run, file := io.BytesIO())
    return file.getvalue()


def keep(visitor: str, run: Run, name: str = "") -> Kept:
    """Write the run, unless it is there already. A ``name`` replaces the one that it has."""
    path = next((kept.path for kept in listing(visitor) if kept.holds(run)), None)
    if path is None:
        path = folder(visitor) / file_name(run, f"-{secrets.token_hex(3)}")
        with replacing(path) as file:
            write_run(run, file)
            storage.check_room(visitor, file.tell())
    report = run.graph.report
    guessed = next((role.column for role in report.roles if role.option == "label"), None)
    notes = {"name": name.strip(), "label": guessed or report.arguments.get("label")}
    _note(path, **{key: value for key, value in notes.items() if value})
    return _kept(path)


def rename(kept: Kept, name: str) -> None:
    _note(kept.path, name=name.strip())


def listing(visitor: str, suffix: str = ".gcnrun") -> list[Kept]:
    """Newest first. A file that cannot be read says why."""
    found = []
    for path in folder(visitor).glob(f"*{suffix}"):
        with suppress(FileNotFoundError):  # Another tab has just deleted it.
            found.append(_kept(path))
    return sorted(found, key=lambda kept: kept.kept, reverse=True)


def deleted(visitor: str) -> list[Kept]:
    return listing(visitor, storage.DELETED)


def delete(visitor: str, kept: Kept) -> None:
    with suppress(FileNotFoundError):
        kept.path.rename(kept.path.with_suffix(storage.DELETED)).touch()
    for oldest in deleted(visitor)[UNDOABLE:]:
        storage.forget(oldest.path)


def restore(visitor: str, kept: Kept) -> None:
    with suppress(FileNotFoundError):
        storage.check_room(visitor, kept.path.stat().st_size)
        kept.path.rename(kept.path.with_suffix(".gcnrun"))


def _kept(path: Path) -> Kept:
    notes, when = _notes(path), datetime.fromtimestamp(path.stat().st_mtime)
    about = path, str(notes.get("name") or path.stem), str(notes.get("label", "")), when
    try:
        header = read_header(path)
        Config.from_key(header["config"])
    except InputError as error:
        return Kept(*about, {}, str(error))
    return Kept(*about, header)


def _notes(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.with_suffix(storage.NOTES).read_bytes()))
    except (OSError, ValueError, TypeError):  # The run is whole without them.
        return {}


def _note(path: Path, **notes: str) -> None:
    if notes:
        text = json.dumps(_notes(path) | notes)
        with replacing(path.with_suffix(storage.NOTES)) as file:
            file.write(text.encode())
