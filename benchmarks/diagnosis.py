"""How often the diagnosis names the cause that an intervention has established.

    python -m benchmarks.diagnosis [--draw SEED]      # new cases
    python -m benchmarks.diagnosis --calibration      # those that shaped the rules
    python -m benchmarks.diagnosis --reference SEEDS  # the known cases, over base seeds

Only a draw goes on the page. Whoever changes a rule after seeing a draw must take another seed.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import pandas as pd
from joblib import Parallel, delayed

from benchmarks import cases
from benchmarks.draws import drawn
from benchmarks.harness import at_least, expect, leave, parser_for
from benchmarks.interventions import Case, effect
from benchmarks.page import Row, publish, show
from gcn_core.experiments.diagnosis.diagnose import diagnose
from gcn_core.system import machine
from gcn_core.training.loop import finish
from gcn_core.trials.workers import Workers

DRAW = 1
LEAST_RIGHT, MOST_WRONG = 0.85, 0.05
MILD = 0.15
"""A fault is mild if removing it gains less."""
OUTCOMES = ("No cause established", "Right", "Wrong", "Called healthy", "Inconclusive")
UNKNOWN, RIGHT, WRONG, OVERLOOKED, INCONCLUSIVE = OUTCOMES


class Mark(NamedTuple):
    cause: str
    outcome: str
    mild: bool = False


def mark(case: Case, established: bool) -> Mark:
    about = f"{case.cause} on {case.graph.name}, {case.settings}"
    if (gain := 0.0 if established else effect(case)) is None:
        print(f"Left out, as no intervention shows it: {about}", flush=True)
        return Mark(case.cause, UNKNOWN)
    found = finish(diagnose(case.graph, case.config, workers=Workers(cores=1)))
    outcome = RIGHT
    if found.verdict != case.cause:
        print(f"Missed {about}, worth {gain:.1%}. {found.verdict}: {found.summary}", flush=True)
        outcome = {"healthy": OVERLOOKED, "inconclusive": INCONCLUSIVE}.get(
            str(found.verdict), WRONG
        )
    return Mark(case.cause, outcome, 0 < gain < MILD)


def rows(marks: Sequence[Mark]) -> Iterator[Row]:
    results = pd.DataFrame(marks)
    judged, mild = results["outcome"][results["outcome"] != UNKNOWN], results["mild"]
    at_least(LEAST_RIGHT, (judged == RIGHT).mean(), "the share of right verdicts")
    expect((judged == WRONG).mean() <= MOST_WRONG, f"at most {MOST_WRONG:.0%} may be wrong")
    print(f"Of {mild.sum()} mild faults, {(results['outcome'][mild] == RIGHT).sum()} are right.")
    yield "Drawn as", *OUTCOMES
    groups = {f"`{cause}`": own for cause, own in results.groupby("cause", sort=False)}
    for name, group in (groups | {f"All {len(results)}": results}).items():
        yield name, *((group["outcome"] == outcome).sum() for outcome in OUTCOMES)


def main() -> None:
    parser = parser_for(__doc__)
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
    if options.reference or options.calibration:
        show(rows(marks))
    else:
        publish("diagnosis", rows(marks))


if __name__ == "__main__":
    main()
    leave()
