"""The memory and cores that this process may use: in a container, less than the machine has."""

import ctypes
import math
import os
import sys
import threading
import time

import proclimits
import psutil


def free_memory() -> int:
    """In bytes."""
    free, budget = psutil.virtual_memory().available, proclimits.get_memory_budget()
    return min(free, budget.available) if budget else free


def release_memory() -> None:
    """Hand freed memory back to the system. glibc keeps what many small blocks have left."""
    if sys.platform == "linux" and hasattr(library := ctypes.CDLL(None), "malloc_trim"):
        library.malloc_trim(0)


def cores() -> int:
    """Physical ones, since two threads on one core gain nothing in a matrix product."""
    from joblib import cpu_count  # It loads numpy, which ``cap_threads`` must come before.

    present = cpu_count(only_physical_cores=True)
    return min(present, math.ceil(proclimits.get_cpu_limit() or present))


def cap_threads() -> None:
    """Call it before torch and numpy load. They start a thread for each of the host's cores."""
    if limit := proclimits.get_cpu_limit():
        os.environ.setdefault("OMP_NUM_THREADS", str(math.ceil(limit)))


def end_with(parent: int) -> None:
    """End this process when ``parent`` does. One that is killed cannot end its helpers itself."""

    def watch() -> None:
        try:
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.2)
        finally:
            os._exit(0)

    threading.Thread(target=watch, daemon=True).start()
