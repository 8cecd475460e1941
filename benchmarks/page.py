"""The page of measurements, in which each benchmark keeps its own tables up to date."""

import os
import platform
import re
import shlex
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from gcn_core.system import machine

PAGE = Path(__file__).resolve().parents[1] / "docs" / "measurements.md"
Row = Sequence[object]


def publish(name: str, rows: Iterable[Row]) -> None:
    """Print a table, and put it between ``<!-- name -->`` and ``<!-- /name -->`` on the page.

    The first row is the header, and None is an empty cell. Rows are printed as they come. The page
    changes only once the last has come, so a benchmark that is stopped leaves the old figures.
    """
    _around(name)  # A wrong name should fail before hours of measuring, not after.
    table = show(rows)
    before, after = _around(name)
    block = f"\n\n{table}\n\n`{_command()}` ({_hardware()})\n\n"
    PAGE.write_text(before + block + after, encoding="utf-8", newline="\n")


def show(rows: Iterable[Row]) -> str:
    """Print a Markdown table row by row, and return it."""
    lines: list[str] = []
    for row in rows:
        cells = ("" if cell is None else str(cell).replace("|", r"\|") for cell in row)
        line = f"| {' | '.join(cells)} |"
        if not lines:
            line += "\n" + "|---" * len(row) + "|"
        print(line, flush=True)
        lines.append(line)
    print()
    return "\n".join(lines)


def _around(name: str) -> tuple[str, str]:
    """The page up to the block's content, and from its end on."""
    before, opening, rest = PAGE.read_text(encoding="utf-8").partition(f"<!-- {name} -->")
    _, closing, after = rest.partition(f"<!-- /{name} -->")
    if not closing:
        raise LookupError(f"{PAGE.name} has no block named {name}.")
    return before + opening, closing + after


def _command() -> str:
    module = sys.modules["__main__"].__spec__
    program = ["-m", module.name] if module else [Path(sys.argv[0]).name]
    command = shlex.join(["python", *program, *sys.argv[1:]])
    threads = os.environ.get("OMP_NUM_THREADS")
    return f"OMP_NUM_THREADS={threads} {command}" if threads else command


def _hardware() -> str:
    cores = machine.cores()
    parts = [_processor(), "1 core" if cores == 1 else f"{cores} cores"]
    torch = sys.modules.get("torch")
    if torch and torch.cuda.is_initialized():
        parts.insert(0, torch.cuda.get_device_name())
    return ", ".join(parts)


def _processor() -> str:
    listing = Path("/proc/cpuinfo")  # On Linux, ``platform`` knows only the architecture.
    named = re.search(r"model name\s*: (.+)", listing.read_text()) if listing.exists() else None
    name = named[1] if named else platform.processor() or platform.machine()
    return " ".join(re.sub(r"\(R\)|\(TM\)|\bProcessor\b|\bCPU\b", "", name).split())
