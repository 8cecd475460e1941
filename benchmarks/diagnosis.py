"""How often the diagnosis names the cause that an intervention has established.

    python -m benchmarks.diagnosis [--draw SEED]      # new cases
    python -m benchmarks.diagnosis --calibration      # those that shaped the rules
    python -m benchmarks.diagnosis --reference SEEDS  # the known cases, over base seeds

It exits with 1 if under 85% of verdicts are right, or over 5% name a wrong cause. Whoever changes a
rule after seeing a draw must take another seed.
"""

import argparse
import sys
from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd
from joblib import Parallel, delayed

from benchmarks import cases
from benchmarks.draws import drawn
from benchmarks.interventions import Case, effect
from gcn_core.experiments.diagnosis.diagnose import diagnose
from gcn_core.experiments.diagnosis.verdict import VERDICTS
from gcn_core.system import machine
from gcn_core.training.loop import finish
from gcn_core.trials.workers import Workers

DRAW = 1
LEAST_RIGHT, MOST_WRONG = 0.85, 0.05
MILD = 0.15
"""A fault is mild if removing it gains less."""


class Mark(NamedTuple):
    cause: str
    verdict: str | None
    mild: bool


def mark(case: Case, established: bool) -> Mark | None:
    about = f"{case.cause} on {case.graph.name}, {case.settings}"
    if (gain := 0.0 if established else effect(case)) is None:
        print(f"Left out, as no intervention shows it: {about}", flush=True)
        return None
    found = finish(diagnose(case.graph, case.config, workers=Workers(cores=1)))
    if found.verdict != case.cause:
        print(f"Missed {about}, worth {gain:.1%}: {found.summary}", flush=True)
    return Mark(case.cause, found.verdict, 0 < gain < MILD)


def report(marks: Sequence[Mark], total: int) -> bool:
    """Print the confusion table. Only ``inconclusive`` and ``healthy`` name no cause."""
    results = pd.DataFrame(marks)
    counts = pd.crosstab(results["cause"], results["verdict"])
    print("| Cause | " + " | ".join(f"`{verdict}`" for verdict in VERDICTS) + " |")
    print("|---" * (1 + len(VERDICTS)) + "|")
    for cause in results["cause"].unique():
        cells = (str(counts.loc[cause].get(verdict, 0)) for verdict in VERDICTS)
        print(f"| `{cause}` | {' | '.join(cells)} |")
    right, mild = results["cause"] == results["verdict"], results["mild"]
    wrong = ~right & ~results["verdict"].isin(["inconclusive", "healthy"])
    unnamed = results["verdict"][~right & ~wrong].value_counts().to_dict()
    print(f"\nOf {total} cases, {total - len(marks)} had no established cause.")
    print(f"{right.sum()} are right, {wrong.sum()} name a wrong cause, and the rest: {unnamed}.")
    print(f"Of {mild.sum()} mild faults, {right[mild].sum()} are right.")
    return bool(right.mean() >= LEAST_RIGHT and wrong.mean() <= MOST_WRONG)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("--draw", type=int, default=DRAW, metavar="SEED")
    choice.add_argument("--calibration", action="store_true")
    choice.add_argument("--reference", type=int, metavar="SEEDS")
    options = parser.parse_args()
    if options.reference:
        chosen = cases.reference(options.reference)
    else:
        chosen = cases.calibration() if options.calibration else list(drawn(options.draw))
    known = bool(options.reference)
    marks = Parallel(machine.cores())(delayed(mark)(case, known) for case in chosen)
    return 0 if report([one for one in marks if one], len(chosen)) else 1


if __name__ == "__main__":
    sys.exit(main())
