"""Standard output and standard error. It loads no numpy, which the cap on threads must precede."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache

from gcn_core.system.errors import InputError


@cache
def warn(warning: str) -> None:
    """Say it once, however many runs or steps of a command have the same to say."""
    print(f"warning: {warning}", file=sys.stderr)


def warn_all(warnings: Iterable[str]) -> None:
    for warning in warnings:
        warn(warning)


@contextmanager
def printing() -> Iterator[None]:
    """Standard output may be a file on a full disk, or a pipe to ``head``, which stops reading."""
    try:
        yield
        sys.stdout.flush()
    except OSError as error:
        # Python would try the rest again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            raise InputError(f"Cannot write to standard output: {error.strerror}.") from error
