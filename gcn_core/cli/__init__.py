"""The ``gcn-lab`` command."""

import gc
import io
import os
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module
from types import ModuleType

from gcn_core.cli.console import warn
from gcn_core.cli.parser import parse
from gcn_core.system import machine
from gcn_core.system.errors import InputError


def main(argv: Sequence[str] | None = None) -> int:
    # OpenMP's threads spin while they wait. By default they spin so long that one other busy
    # process slows training several times over.
    os.environ.setdefault("GOMP_SPINCOUNT", "10000")
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Redirected on Windows, it has a code page that lacks λ, and perhaps the user's own names.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        arguments = parse(argv)
        if arguments.command != "app":  # The dashboard shares out its own cores.
            machine.cap_threads()
        command = _command(arguments.command, own_process=argv is None)
        warn.cache_clear()
        with warnings.catch_warnings():
            # Without the file and line, which mean nothing to the user of a command.
            warnings.showwarning = lambda message, *place, **more: warn(str(message))
            command.run(arguments)
    except InputError as error:
        print(f"gcn-lab: {error}", *getattr(error, "__notes__", ()), sep="\n", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    return 0


def _command(name: str, own_process: bool) -> ModuleType:
    """Each command has a module of its name, imported only now: torch takes seconds to load."""
    if not own_process:
        return import_module(f"gcn_core.cli.{name}")
    # The libraries' objects never die. Collecting them, now and at exit, would take a second.
    gc.disable()
    module = import_module(f"gcn_core.cli.{name}")
    gc.freeze()
    gc.enable()
    return module
