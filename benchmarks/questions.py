"""Numbers, tags, payments and text on real graphs. Run it with nothing else busy.

python -m benchmarks.questions
"""

import sys
from collections.abc import Iterator

import numpy as np
import pandas as pd

import gcn_core
from benchmarks.graphs import DATA, files, real_graph
from benchmarks.harness import at_least, leave
from benchmarks.page import Row, publish
from gcn_core.plots.tables import model_name
from gcn_core.tasks.metrics import metric_named


def page_traffic() -> gcn_core.Graph:
    folder = DATA / "wiki-chameleon-musae"
    nodes = pd.read_csv(folder / "chameleon_target.csv")
    nodes["target"] = np.log1p(nodes["target"])
    return gcn_core.read(folder / "chameleon_edges.csv", nodes, folder / "chameleon.json")


def protein_functions() -> gcn_core.Graph:
    folder = DATA / "ppi-functions"
    return gcn_core.read(folder / "node2vec_PPI.edgelist.gz", folder / "node2vec_PPI_labels.txt")


def row(name: str, run: gcn_core.Run, metric: str, floor: float) -> Row:
    score, default = (one.test[metric] for one in (run, gcn_core.train(run.graph)))
    at_least(floor, score, f"the score on {name}")
    model = [model_name(run.config)]
    if run.config.edge_features:
        model.append("edge columns")
    if run.config.directions == "apart":
        model.append("directions apart")
    title = metric_named(metric).title
    return f"`{name}`", title, f"{default:.3f}", f"{score:.3f}", ", ".join(model)


def rows() -> Iterator[Row]:
    yield "Graph", "Score", "Default GCN", "Chosen", "Model"
    for name, graph, metric, floor in (
        ("amlsim-payments", real_graph("amlsim-payments"), "ap", 0.74),
        ("wiki-chameleon-musae", page_traffic(), "r2", 0.71),
        ("ppi-functions", protein_functions(), "roc_auc", 0.68),
    ):
        found = gcn_core.search(graph, budget=60, cache=False)
        print(found.leaderboard.drop_duplicates("family").to_string(), file=sys.stderr)
        yield row(name, found.best, metric, floor)
    pages = files("facebook-pages")
    graph = gcn_core.read(pages["edges"], pages["nodes"], label="page_type", text="page_name")
    yield row("facebook-pages", gcn_core.train(graph, model="mlp", tune=True), "accuracy", 0.75)


if __name__ == "__main__":
    publish("questions", rows())
    leave()
