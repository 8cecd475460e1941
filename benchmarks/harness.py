"""What the benchmarks share: targets, a choice of parts, and work in a process of its own.

Targets are for developers. They show in the terminal and the exit code, and never on the page.
"""

import argparse
import json
import subprocess
import sys
import time
from collections.abc import Callable, Collection
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any, NamedTuple, NoReturn, TypeVar

T = TypeVar("T")

_missed: list[str] = []


def expect(met: bool, target: str) -> None:
    print(f"{'Met' if met else 'MISSED'}: {target}", file=sys.stderr, flush=True)
    if not met:
        _missed.append(target)


def at_least(floor: float | None, value: float, what: str) -> None:
    if floor is not None:
        expect(value >= floor, f"{what} is {value:.4g}, and should be at least {floor:.4g}")


def under(limit: float, value: float, what: str) -> None:
    expect(value < limit, f"{what} is {value:.4g}, and should be under {limit:.4g}")


def leave() -> NoReturn:
    """Exit with 1 if a target was missed."""
    sys.exit("\n".join(f"MISSED: {target}" for target in _missed) or 0)


def parser_for(description: str | None, parts: Collection[str] = ()) -> argparse.ArgumentParser:
    """With ``parts``, the option of that name holds those that were named, or else all."""

    def known(name: str) -> str:
        if name not in parts:
            raise argparse.ArgumentTypeError(f"there is no part {name}")
        return name

    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    if parts:
        parser.add_argument("parts", nargs="*", type=known, default=[*parts], help=", ".join(parts))
    return parser


def run_parts(description: str | None, *parts: Callable[[], None]) -> NoReturn:
    """The whole of a benchmark that has no other options."""
    by_name = {part.__name__: part for part in parts}
    for name in parser_for(description, by_name).parse_args().parts:
        by_name[name]()
    leave()


def peak_gigabytes() -> float:
    """Of this process, on Linux. ``getrusage`` would also count what its parent held."""
    kilobytes = Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]
    return int(kilobytes) * 1024 / 1e9


def in_new_process(function: Callable[..., T], *arguments: object) -> T:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


class Finished(NamedTuple):
    json: dict[str, Any]
    seconds: float
    gigabytes: float


def gcn_lab(*words: str, folder: Path | str | None = None) -> Finished:
    """Run a command with ``--json``. The time and the peak memory are those of all of it."""
    script = (
        f"import sys; sys.path.insert(0, {str(Path(__file__).resolve().parents[1])!r});"
        "from gcn_core.cli import main; from benchmarks.harness import peak_gigabytes;"
        "status = main(); print(peak_gigabytes()); sys.exit(status)"
    )
    command, started = [sys.executable, "-c", script, *words, "--json"], time.perf_counter()
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    seconds = time.perf_counter() - started
    if done.returncode:
        raise RuntimeError(f"gcn-lab {' '.join(words)} failed:\n{done.stderr}")
    result, peak = done.stdout.rsplit(maxsplit=1)
    return Finished(json.loads(result), seconds, float(peak))
