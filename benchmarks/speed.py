"""Every timing in docs/performance.md. Run it with nothing else busy.

python -m benchmarks.speed [PART ...] [--rounds 5]

It exits with 1 if a speed-up is under its floor.
"""

import argparse
import sys
import warnings
from importlib import import_module

import torch

PARTS = {
    "gcn": "epochs.gcn",
    "models": "epochs.models",
    "sweep": "epochs.sweep",
    "experiments": "epochs.experiments",
    "memory": "large.pubmed",
    "scaling": "large.scaling",
    "sampling": "large.accuracy",
    "page": "dashboard.cora",
    "play": "dashboard.play",
    "large-page": "dashboard.million",
    "loading": "loading.edge_lists",
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"Of {', '.join(PARTS)}.")
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - PARTS.keys():
        parser.error(f"there is no part {unknown.pop()}")
    warnings.filterwarnings("ignore", "Sparse")
    missed = False
    for part in arguments.parts or PARTS:
        print(f"\n{part}: {torch.get_num_threads()} threads, {arguments.rounds} rounds\n")
        module, function = PARTS[part].split(".")
        timed = getattr(import_module(f"benchmarks.{module}"), function)
        missed |= bool(timed(arguments.rounds))
        sys.stdout.flush()
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
