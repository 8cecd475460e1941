"""Related tables: what a search scores on them, and what a million transactions cost.

python -m benchmarks.tables [scores] [size]
"""

import sys
import tempfile
import time
from pathlib import Path

import gcn_core
from benchmarks.graphs import DATA
from benchmarks.harness import at_least, gcn_lab, in_new_process, peak_gigabytes, run_parts, under
from benchmarks.page import Row, publish
from data.transactions import transactions
from gcn_core.tasks.metrics import metric_named

FILMS = "--tables films.csv --label content_rating --link-by director_name,actor_*,plot_keywords"
RATINGS = "--edges soc-sign-bitcoinotc.csv --label Evaluation --label-kind number --split random"
MOLECULES = "--tables esol.csv --smiles smiles --label log_solubility"
# The label in words, the flags, the metric and its floor.
SEARCHES = {
    "dblp-tables": ("An author's area", "--tables . --label area", "accuracy", 0.93),
    "imdb-films": ("Content rating, by director, actors and keywords", FILMS, "accuracy", 0.61),
    "bitcoin-otc": ("A rating, split at random", RATINGS, "r2", 0.36),
    "esol": ("Solubility", MOLECULES, "r2", 0.87),
}
SIZES = (100_000, 1_000_000)
LIMITS = {"reading in seconds": 20, "training in seconds": 180, "the memory in GB": 4}


def scores() -> None:
    rows: list[Row] = [("Data", "Label", "Score")]
    for name, (label, flags, metric, floor) in SEARCHES.items():
        found = gcn_lab("search", *flags.split(), "--no-cache", folder=DATA / name).json
        print(found["sentence"], file=sys.stderr)
        score, measure = found["best"]["test"][metric], metric_named(metric)
        at_least(floor, score, f"the score on {name}")
        rows.append((f"`{name}`", label, f"{measure.title} {measure.write(score)}"))
    publish("tables", rows)


def size() -> None:
    rows: list[Row] = [("Rows", "Split", "Reading", "Training", "Peak memory")]
    with tempfile.TemporaryDirectory() as folder:
        for count in SIZES:
            transactions(count, days=365).to_csv(path := Path(folder, "rows.csv"), index=False)
            for split, column in {"By time": "time", "At random": None}.items():
                reading, training, peak = costs = in_new_process(_costs, path, column)
                for (what, limit), cost in zip(LIMITS.items(), costs, strict=True):
                    under(limit, cost, f"{count:,} rows, {split.lower()}: {what}")
                cells = f"{reading:.1f} s", f"{training:.1f} s", f"{peak:.2f} GB"
                rows.append((f"{count:,}", split, *cells))
    publish("large-tables", rows)


def _costs(path: Path, split_by: str | None) -> tuple[float, float, float]:
    started = time.perf_counter()
    keys = "account,device,merchant"
    graph = gcn_core.read(tables=path, label="is_fraud", link_by=keys, split_by=split_by)
    read = time.perf_counter()
    score = gcn_core.train(graph, model="trees").test["roc_auc"]
    print(f"ROC-AUC {score:.3f}", file=sys.stderr)
    return read - started, time.perf_counter() - read, peak_gigabytes()


if __name__ == "__main__":
    run_parts(__doc__, scores, size)
