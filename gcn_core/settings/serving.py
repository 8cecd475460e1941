"""How the dashboard is served. ``gcn-lab app`` tells the pages through the environment."""

import ipaddress
import os
import re
import tomllib
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

from gcn_core.settings.own_layer import OwnLayer
from gcn_core.system.errors import InputError
from gcn_core.system.places import APP_FOLDER

_SHARED, _SCHEDULER, _LAYERS = "GCN_LAB_SHARED", "GCN_LAB_SCHEDULER", "GCN_LAB_LAYERS"

_imported = cache(OwnLayer.imported)

UPLOAD_MEGABYTES = 20
"""The largest file that a shared server accepts."""
_WHEN_SHARED = {"server.maxUploadSize": UPLOAD_MEGABYTES, "client.showErrorDetails": "type"}
_CONFIG = ".streamlit/config.toml"
EXPOSED = (
    "Other machines can reach this app, and it is not in shared mode: every visitor can open and "
    "delete the same kept runs. Opening files by path is off. To keep visitors apart, start it "
    "with gcn-lab app --shared."
)


def announce(shared: bool, scheduler: str | None, layers: Iterable[str] = ()) -> None:
    os.environ[_SHARED] = "1" if shared else ""
    os.environ[_SCHEDULER] = scheduler or ""
    os.environ[_LAYERS] = " ".join(layers)


def layers() -> dict[str, OwnLayer]:
    """Those that the operator named, by their names. Nothing else is ever imported."""
    return {name: _imported(name) for name in os.environ.get(_LAYERS, "").split()}


def shared() -> bool:
    return bool(os.environ.get(_SHARED))


def scheduler() -> str | None:
    return os.environ.get(_SCHEDULER) or None


def streamlit_variables(shared: bool) -> dict[str, str]:
    """The environment that puts the operator's Streamlit files above the app's own settings.

    Streamlit ranks the file beside a script highest, and only variables and flags outrank it.
    """
    own = _settings(APP_FOLDER / _CONFIG)
    operators = {
        k: v for folder in _operators_folders() for k, v in _settings(folder / _CONFIG).items()
    }
    # A colour for both themes stands for each one's.
    chosen = {
        name: operators.get(name, operators.get(re.sub(r"\.(light|dark)", "", name)))
        for name in own
    }
    chosen |= {name: operators.get(name, value) for name, value in _WHEN_SHARED.items() if shared}
    return {_variable(name): str(value) for name, value in chosen.items() if value is not None}


def usual_secrets() -> list[Path]:
    return [folder / ".streamlit/secrets.toml" for folder in (*_operators_folders(), APP_FOLDER)]


def check_secrets(files: Iterable[str | Path]) -> None:
    """Streamlit takes a file of secrets that it cannot read for none, and so turns login off."""
    for path in map(Path, files):
        if path.suffix == ".toml" and os.path.lexists(path):
            _read(path, "It may hold the login, so the server does not run without it.")


def is_loopback(host: str | None) -> bool:
    """Whether only this machine can reach ``host``. No address at all means every interface."""
    try:
        return ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return host == "localhost"


def _operators_folders() -> list[Path]:
    return [
        folder for folder in (Path.home(), Path.cwd()) if folder.resolve() != APP_FOLDER.resolve()
    ]


def _settings(path: Path) -> dict[str, Any]:
    def flat(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
        for name, value in table.items():
            if isinstance(value, dict):
                yield from flat(value, f"{prefix}{name}.")
            else:
                yield prefix + name, value

    return dict(flat(_read(path, "Mend or remove it."))) if path.exists() else {}


def _read(path: Path, advice: str) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text("utf-8"))
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read {path}: {error}. {advice}") from error


def _variable(setting: str) -> str:
    return "STREAMLIT_" + re.sub(r"\.|(?<=[a-z])(?=[A-Z])", "_", setting).upper()
