"""Public files, unedited, against counts that were made with plain pandas and networkx."""

import json
from functools import cache

import numpy as np
import pytest

from gcn_core.loading.read import read
from gcn_core.loading.summary import summarise

SETS = {
    "aifb": ["edges.csv.gz", "nodes.csv"],
    "air-routes": ["*edges.csv", "*nodes.csv"],
    "air-routes-graphml": ["*.graphml"],
    "airports-usa": ["*.edgelist", "labels*"],
    "amlsim-payments": ["*.gz", "nodes.csv"],
    "bitcoin-otc": ["*.csv"],
    "caltech36-mtx": ["*.mtx"],
    "cora-planetoid": ["edges.csv", "nodes.csv.gz"],
    "email-eu-core": ["*core.txt", "*labels.txt"],
    "facebook-pages": ["*edges.csv", "*target.csv", "*.json"],
    "flights-10k": ["*.csv"],
    "geomgcn-texas": ["*edges.txt", "*label.txt"],
    "lastfm-lightgcn": ["data1.txt"],
    "lesmis-gexf": ["*.gexf"],
    "neo4j-covid-kg": ["roles.csv", "entity.csv"],
    "npz-cora-ml": ["*.npz"],
    "npz-minesweeper": ["*.npz"],
    "npz-squirrel": ["*.npz"],
    "polbooks-gml": ["*.gml"],
    "ppi-functions": ["*.gz"],
    "snap-ca-grqc": ["*.txt"],
    "tu-mutag": ["../tu-mutag"],
    "twitch-engb-karateclub": ["edges.csv", "target.csv", "features.csv"],
    "twitch-ptbr": ["*edges.csv", "*target.csv", "*.json"],
    "wiki-chameleon-musae": ["*edges.csv", "*target.csv", "*.json"],
}
LABELS = {"twitch-ptbr": "mature", "polbooks-gml": "value", "amlsim-payments": "isFraud"}
WIDTHS = {
    "cora-planetoid": 1433,
    "facebook-pages": 4714,
    "geomgcn-texas": 1703,
    "neo4j-covid-kg": 0,
    "npz-cora-ml": 2879,
    "npz-minesweeper": 7,
    "tu-mutag": 7,
    "twitch-engb-karateclub": 3170,
    "twitch-ptbr": 3169 + 3,
}


@pytest.fixture(scope="module")
def real(shared):
    @cache
    def load(name, **options):
        if name == "lastfm-lightgcn":
            options |= {"task": "recommend", "test_edges": shared / name / "test1.txt"}
        return read(*(next((shared / name).glob(pattern)) for pattern in SETS[name]), **options)

    return load


def warned(graph, words):
    return any(words in warning for warning in graph.report.warnings)


@pytest.mark.parametrize("name", SETS)
def test_counts(name, real, shared):
    graph = real(name, label=LABELS[name]) if name in LABELS else real(name)
    summary = json.loads(json.dumps(summarise(graph), allow_nan=False))
    expected = json.loads((shared / "expected.json").read_text())[name]
    assert {key: summary.get(key) for key in expected} == expected
    assert summary["features"] == WIDTHS.get(name, summary["features"])
    lost = sum(c.count for c in graph.report.changes if c.what.startswith("Edge rows"))
    assert summary["edge_rows"] - lost == graph.num_edges


def test_the_key_is_the_column_that_matches_and_an_unclear_label_is_offered(real):
    graph = real("twitch-ptbr")
    assert {role.option: role.column for role in graph.report.roles}["id"] == "new_id"
    assert graph.y is None
    assert warned(graph, "'mature', 'partner'")
    assert [c.name for c in graph.spec.numbers if c.log] == ["views"]
    assert [c.name for c in graph.spec.numbers if c.kind == "number"] == ["days", "views"]


def test_page_traffic_is_not_764_classes(real):
    graph = real("wiki-chameleon-musae")
    assert graph.label_kind == "number"
    assert np.ptp(np.bincount(real("wiki-chameleon-musae", bins=5).y)) < 50


def test_negative_ratings_are_reported(real):
    graph = real("bitcoin-otc", weight="Evaluation")
    assert warned(graph, "3,563 negative weights")
    assert graph.num_nodes == 5881
    assert graph.weights.min() > 0


def test_repeated_flights_become_weights(real):
    assert real("flights-10k", directed=True).weights.sum() == 10_000


def test_warnings_about_labels(real):
    assert warned(real("geomgcn-texas"), "Homophily is low")
    mines = real("npz-minesweeper")
    assert (warned(mines, "--class-weights"), warned(mines, "label away")) == (True, False)
    assert warned(real("amlsim-payments", label="isFraud"), "'fraudStep' gives the label away")
    assert warned(real("air-routes"), "'type:string' gives the label away")


def test_the_public_split_of_cora(real):
    graph = real("cora-planetoid")
    assert summarise(graph)["split"] == {"train": 140, "val": 500, "test": 1000}
    assert graph.x.nnz == 49216
    assert graph.report.warnings == ()


def test_each_test_fact_counts_although_its_pair_has_others(shared):
    assert summarise(read(graph=shared / "umls", task="triple"))["test_edges"] == 661


def test_play_counts_are_neither_weights_nor_times(real):
    graph = real("lastfm-lightgcn")
    assert (graph.weights, graph.times, graph.report.warnings) == (None, None, ())
    assert summarise(graph)["test_edges"] == 10_533


def test_molecules_have_a_class_each(real):
    graph = real("tu-mutag")
    assert summarise(graph)["class_sizes"] == {"-1": 63, "1": 125}
    assert (len(graph.relations), graph.report.warnings) == (4, ())


def test_only_a_long_tail_of_relations_is_grouped(real):
    assert len(real("aifb").relations) == 45
    relations = real("neo4j-covid-kg").relations
    assert (len(relations), relations[-1]) == (100, "(rare)")
