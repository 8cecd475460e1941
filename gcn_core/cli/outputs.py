"""The files that a command writes."""

import os
import sys
from argparse import Namespace
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Self

import pandas as pd

from gcn_core.cli.console import warn
from gcn_core.cli.flags import FILES
from gcn_core.cli.parser import given
from gcn_core.loading.options import flag
from gcn_core.loading.routes import pieces_of
from gcn_core.system import export
from gcn_core.system.archive import check_writable, replacing
from gcn_core.system.errors import InputError


class Outputs:
    """Refuses a bad path before the work. After it, one failure must not cost the other results.

    So failures are kept until the ``with`` block has ended, and raised together then.
    """

    def __init__(
        self,
        arguments: Namespace,
        tables: Sequence[str] = (),
        others: Sequence[str] = (),
        latex: bool = False,
    ) -> None:
        """``tables`` and ``others`` name the command's flags. One that is absent writes nothing.

        With ``latex``, ``--out`` may end in ``.tex``.
        """
        self._paths: dict[str, str] = given(arguments, *tables, *others)
        self.failures: list[str] = []
        files = [path for one in given(arguments, *FILES).values() for path in pieces_of(one)]
        inputs = {_identity(path) for path in (*files, *given(arguments, "run").values())}
        folders = [Path(path).resolve() for path in files]
        taken: dict[object, str] = {}
        for name, path in self._paths.items():
            as_latex = latex and name == "out" and _is_latex(path)
            if name in tables and not as_latex:
                export.format_of(path)  # It refuses an ending that it does not know.
            if (file := _identity(path)) in inputs:
                raise InputError(
                    f"{path} is one of the inputs. Choose another name for the output."
                )
            inside = any(Path(path).resolve().is_relative_to(folder) for folder in folders)
            if inside and os.path.lexists(path):
                raise InputError(
                    f"{path} lies in a folder that is read as input. Write it somewhere else."
                )
            if taken.setdefault(file, name) != name:
                raise InputError(
                    f"{flag(taken[file])} and {flag(name)} would both write {path}. "
                    "Give each its own name."
                )
            check_writable(path)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if self.failures and error is None:
            raise InputError(" ".join(self.failures))
        if self.failures and isinstance(error, InputError):
            raise InputError(" ".join([*self.failures, str(error)]))

    @contextmanager
    def attempt(self, what: str) -> Iterator[None]:
        """Carry on after the block even if it fails."""
        try:
            yield
        except InputError as error:
            self.failures.append(f"{what} failed. {error}")
        except MemoryError:
            self.failures.append(f"{what} failed for lack of memory.")

    def file(self, name: str, write: Callable[[str], None]) -> None:
        if name in self._paths:
            with self.attempt(flag(name)):
                write(self._paths[name])

    def table(
        self, name: str, make: Callable[[], pd.DataFrame], latex: Callable[[], str] | None = None
    ) -> None:
        if latex and _is_latex(self._paths.get(name, "")):
            self.page(name, latex)
            return

        def write(path: str) -> None:
            table = make()
            export.write_table(table, path)
            if export.format_of(path) == "csv" and export.needs_guard(table):
                warn(export.GUARD_NOTE)
            print(f"Wrote {path}", file=sys.stderr)

        self.file(name, write)

    def page(self, name: str, make: Callable[[], str]) -> None:
        def write(path: str) -> None:
            with replacing(path) as file:
                file.write(make().encode())

        self.file(name, write)


def _is_latex(path: str) -> bool:
    return Path(path).suffix.lower() == ".tex"


def _identity(path: str) -> object:
    """Equal for any two names of one file, whether or not it exists yet."""
    try:
        found = Path(path).stat()
    except OSError:
        return os.path.normcase(os.path.realpath(path))
    return found.st_dev, found.st_ino
