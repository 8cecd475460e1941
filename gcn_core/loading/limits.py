"""The largest input that is read. Each limit is checked before the memory is spent."""

from gcn_core.settings.serving import UPLOAD_MEGABYTES
from gcn_core.system.errors import InputError

LIMITS = {
    "bytes": 2_000_000_000,
    "bytes when unpacked": 2_000_000_000,
    "nodes": 20_000_000,
    "edges": 100_000_000,
    "rows": 100_000_000,
    "columns": 500_000,
    "feature columns": 500_000,
    "cells": 500_000_000,
    "files": 10_000,
}
SHARED_LIMITS = {
    "bytes": UPLOAD_MEGABYTES * 2**20,
    "bytes when unpacked": 100_000_000,
    "nodes": 50_000,
    "edges": 500_000,
    "rows": 1_000_000,
    "columns": 25_000,
    "feature columns": 20_000,
    "cells": 10_000_000,
    "files": 200,
}
"""What a shared server lowers them to."""


def check_limit(name: str, count: float, unit: str) -> None:
    if count > LIMITS[unit]:
        raise InputError(
            f"{name} has more than {LIMITS[unit]:,} {unit}, which is the limit. "
            "Read a smaller part of the data."
        )


def check_size(name: str, rows: int, columns: int) -> None:
    for count, unit in ((rows, "rows"), (columns, "columns"), (rows * columns, "cells")):
        check_limit(name, count, unit)
