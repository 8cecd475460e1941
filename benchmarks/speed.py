"""Timings of epochs, experiments, large graphs and the app. Run it with nothing else busy.

python -m benchmarks.speed [PART ...] [--rounds 5]
"""

import warnings
from importlib import import_module

from benchmarks.harness import leave, parser_for

# Imported on demand, since some parts need PyG and others a browser.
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
    "loading": "loading.tables",
}

if __name__ == "__main__":
    parser = parser_for(__doc__, PARTS)
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    warnings.filterwarnings("ignore", "Sparse")
    for part in options.parts:
        module, function = PARTS[part].split(".")
        getattr(import_module(f"benchmarks.{module}"), function)(options.rounds)
    leave()
