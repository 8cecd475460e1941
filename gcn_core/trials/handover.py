"""How a new process gets its graph.

The parent waits until the process has read its arguments. So this module imports little, and the
graph comes as bytes: otherwise the parent would sit out torch's import in each process in turn.
"""

import math
import pickle
from typing import Any

from joblib.externals.loky import process_executor

from gcn_core.system import machine

received: list[Any] = []


def receive(graph: bytearray, parent: int) -> None:
    machine.end_with(parent)
    received.append(pickle.loads(graph))
    graph.clear()  # loky holds on to the arguments.
    # loky takes 300 MB of growth for a leak, and would spend seconds on starting the process anew.
    vars(process_executor)["_MAX_MEMORY_LEAK_SIZE"] = math.inf
