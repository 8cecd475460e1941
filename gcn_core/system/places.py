"""Where the product's own files lie, and where it keeps the user's."""

import os
from pathlib import Path

import platformdirs

from gcn_core.system.errors import InputError

_PACKAGE = Path(__file__).parents[1]

APP_FOLDER = _PACKAGE / "_app" if (_PACKAGE / "_app").is_dir() else _PACKAGE.parent
"""Holds ``app.py``, ``pages/`` and ``data/``: inside an installed wheel, or else the checkout."""


def user_home() -> Path:
    """``$GCN_LAB_HOME``, or else a folder in the system's place for user data."""
    home = os.environ.get("GCN_LAB_HOME") or platformdirs.user_data_dir("gcn-depth-lab", False)
    return Path(home)


def user_folder(name: str) -> Path:
    folder = user_home() / name
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"Cannot make {folder}: {error.strerror}. Set GCN_LAB_HOME to a folder you can write."
        ) from error
    return folder
