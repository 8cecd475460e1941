"""Test accuracy with Kipf's recipe and with ``--tune``, on two real graphs in ``../shared/data``.

python -m benchmarks.tuning
"""

from collections.abc import Iterator
from typing import Any

from benchmarks.graphs import files
from benchmarks.harness import gcn_lab
from benchmarks.page import Row, publish

GRAPHS = ("email-eu-core", "facebook-pages")


def train(name: str, *flags: str) -> dict[str, Any]:
    data = [f"--{part}={path}" for part, path in files(name).items()]
    return gcn_lab("train", *data, "--seeds=5", *flags).json


def rows() -> Iterator[Row]:
    yield "Graph", "Kipf's recipe", "Tuned", "Width", "Decay", "Features", "Tuned MLP"
    for name in GRAPHS:
        plain, tuned = train(name, "--no-baselines"), train(name, "--tune")
        before, after, mlp = (
            f"{scores['accuracy']:.1%}"
            for scores in (plain["test"], tuned["test"], tuned["baselines"]["mlp"])
        )
        width, decay = tuned["config"]["hidden"], tuned["config"]["weight_decay"]
        yield f"`{name}`", before, after, width, f"{decay:g}", tuned["feature_norm"], mlp


if __name__ == "__main__":
    publish("tuning", rows())
