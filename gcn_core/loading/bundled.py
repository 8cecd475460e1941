"""The graphs that come with the product. ``data/README.md`` gives their sources in full."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import scipy.sparse as sp

from gcn_core.loading.read import read
from gcn_core.loading.synthetic import barbells, minefield, rings, shop, two_blocks, typed
from gcn_core.system.errors import InputError
from gcn_core.system.places import APP_FOLDER
from gcn_core.values.attributes import Attributes
from gcn_core.values.features import FeatureSpec, NumberColumn
from gcn_core.values.graph import Graph
from gcn_core.values.load_report import LoadReport

_PUBLIC_SPLIT = "The split is the public one of Yang, Cohen and Salakhutdinov."
DATASETS = {
    "cora": "Machine-learning papers in seven topics, joined by citations (McCallum et al.; Sen "
    "et al.). This release has no split, so a seeded one of 20 a class, 500 and 1,000 was drawn: "
    "scores differ a little from published ones.",
    "citeseer": "Computer-science papers in six topics, joined by citations (Giles et al.; Sen et "
    f"al.). {_PUBLIC_SPLIT}",
    "pubmed": "Papers on diabetes in three classes, joined by citations (Namata et al.). "
    + _PUBLIC_SPLIT,
    "karate": "Members of a karate club and the side that each took when it split (Zachary), from "
    "networkx, without its edge weights. It has no features.",
    "two-blocks": "Synthetic. Two equal classes, joined with chance 0.03 within and 0.012 across, "
    "with 16 noisy features. A few hops help; many erase the classes.",
    "minefield": "Synthetic. A 60 × 60 game of Minesweeper: a fifth of the squares hold mines, and "
    "half show how many they touch. Deduction runs from clue to clue, so depth helps.",
    "barbells": "Synthetic. 120 pairs of cliques, each joined by a thin path. A node's class shows "
    "only in the other clique, so no depth finds it and a virtual node does.",
    "payments": "Synthetic. 800 accounts, a tenth of them mules, and their payments. Only the "
    "payments' directions, amounts and dates give a mule away, and a search finds that.",
    "transactions": "Synthetic. One table of card payments, joined by account, device and merchant "
    "and split by time. Thieves use a few devices, so that key helps most.",
    "shop": "Synthetic. A year of purchases by 400 customers among 300 products, with ten tastes, "
    "a few best-sellers and a few heavy buyers. For recommendation.",
    "rings": "Synthetic. 200 rings of coloured beads, banded or shuffled. Each has equally many of "
    "each colour, so only the edges tell its class. For graph classification.",
    "typed": "Synthetic. 600 people, tied at random by six kinds of edge. A person's job shows in "
    "the kinds and not in the neighbours, so R-GCN can find it and a GCN cannot.",
}


@cache
def load(name: str) -> Graph:
    """A bundled graph: one of ``DATASETS``, such as ``cora``, ``shop`` or ``rings``."""
    key = name.lower()
    if key not in DATASETS:
        raise InputError(f"There is no dataset {name!r}. Choose one of {', '.join(DATASETS)}.")
    made: dict[str, Callable[[], Graph]] = {
        "karate": _karate,
        "two-blocks": two_blocks,
        "minefield": minefield,
        "barbells": barbells,
        "payments": _payments,
        "transactions": _transactions,
        "shop": shop,
        "rings": rings,
        "typed": typed,
    }
    graph = made[key]() if key in made else _stored(key)
    return replace(graph, report=LoadReport({"dataset": key}, DATASETS[key]))


def _stored(name: str) -> Graph:
    with np.load(APP_FOLDER / "data" / f"{name}.npz") as file:
        words = sp.csr_array((file["x_data"], file["x_indices"].astype(np.int32), file["x_indptr"]))
        attributes = Attributes.of_matrix(words)
        return Graph(
            name,
            pd.Index(file["ids"], dtype=str),
            file["edges"].astype(np.int64),
            attributes=attributes,
            spec=FeatureSpec(tuple(NumberColumn(word, "sparse") for word in attributes.names)),
            y=file["y"].astype(np.int64),
            classes=tuple(file["classes"].tolist()),
            split=file["split"],
        )


def _payments() -> Graph:
    folder = APP_FOLDER / "data"
    graph = read(folder / "payments.csv", folder / "accounts.csv", ignore="opened")
    return replace(graph, schema=replace(graph.schema, dates=()))  # It cannot be split anew.


def _transactions() -> Graph:
    table, keys = APP_FOLDER / "data" / "transactions.csv", "account,device,merchant"
    return read(tables=table, label="is_fraud", link_by=keys, split_by="time")


def _karate() -> Graph:
    import networkx as nx

    club = nx.karate_club_graph()
    y, classes = pd.factorize(pd.Index([side for _, side in club.nodes(data="club")]), sort=True)
    edges = np.array(sorted(club.edges)).T
    return Graph("karate", pd.Index(club.nodes).astype(str), edges, y=y, classes=tuple(classes))
