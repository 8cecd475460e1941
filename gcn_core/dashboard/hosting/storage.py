"""Each visitor's folders on disk: where they are, how full they may get, and how long they last."""

import os
import shutil
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from gcn_core.system.archive import DRAFT_PREFIX
from gcn_core.system.errors import InputError
from gcn_core.system.places import user_folder, user_home

QUOTA = 100_000_000
"""Bytes of kept runs for each visitor of a shared server."""
RESERVE = 1_000_000_000
"""Bytes of the disk that visitors leave free, however many they are."""
MOST_CELLS = 2000
KEPT_DAYS = 90
DELETED, NOTES = ".deleted", ".notes"
"""The endings of a run that can still be brought back, and of the file with a run's name."""


def folder(visitor: str, name: str) -> Path:
    """The owner, whose key is empty, has the same folders as the command line."""
    return user_folder(f"visitors/{visitor}/{name}" if visitor else name)


def used(visitor: str) -> int:
    return sum(path.stat().st_size for path in folder(visitor, "runs").glob("*.gcnrun"))


def check_room(visitor: str, size: int) -> None:
    if not visitor:
        return
    if (taken := used(visitor)) + size > QUOTA:
        raise InputError(
            f"This run needs {size / 1e6:.1f} MB, and your kept runs take {taken / 1e6:.1f} of "
            f"your {QUOTA / 1e6:g} MB. Delete some on the Runs page, or download the run file."
        )
    if shutil.disk_usage(user_home()).free - size < RESERVE:
        raise InputError("The server's disk is nearly full. Download the run file instead.")


def note_visit(visitor: str) -> None:
    with suppress(OSError):  # A visitor who has kept nothing has no folder.
        os.utime(user_home() / "visitors" / visitor)


def forget(deleted: Path) -> None:
    for path in (deleted, deleted.with_suffix(NOTES)):
        path.unlink(missing_ok=True)


def tidy() -> None:
    """Remove killed saves, deleted runs, long-absent visitors, and each visitor's oldest cells."""
    home = user_home()
    for pattern in ("*", "visitors/*/*"):
        _delete_older(home.glob(f"{pattern}/{DRAFT_PREFIX}*"), days=1)
        _delete_older(home.glob(f"{pattern}/*{DELETED}"), days=1, delete=forget)
    _delete_older(home.glob("visitors/*"), KEPT_DAYS)
    for cells in home.glob("visitors/*/cells"):
        for path in sorted(cells.glob("*.*"), key=os.path.getmtime)[:-MOST_CELLS]:
            path.unlink(missing_ok=True)


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink()


def _delete_older(
    paths: Iterable[Path], days: int, delete: Callable[[Path], None] = _remove
) -> None:
    for path in list(paths):
        with suppress(OSError):  # A draft vanishes when its save ends.
            if time.time() - path.stat().st_mtime > days * 86_400:
                delete(path)
