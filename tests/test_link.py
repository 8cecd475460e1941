import numpy as np
import pandas as pd
import pytest
import torch

import gcn_core
from gcn_core import InputError
from gcn_core.settings.presets import configure
from gcn_core.tasks.pairs.link import LinkTask
from gcn_core.training.setup import Setup


def pairs(a, b):
    return {
        frozenset(pair) for pair in zip(np.asarray(a).tolist(), np.asarray(b).tolist(), strict=True)
    }


@pytest.mark.parametrize("directed", [False, True])
def test_no_held_out_pair_reaches_the_message_graph_or_its_features(shared, directed):
    graph = gcn_core.read(shared / "snap-ca-grqc" / "CA-GrQc.txt", directed=directed)
    setup = Setup.of(graph, configure(task="link", inputs="structure", feature_norm="none"))
    links = {pair for pair in pairs(*graph.edges) if len(pair) == 2}
    ends = np.divmod(setup.task.keys, graph.num_nodes)
    train, val, test = (pairs(*(end[c] for end in ends)) & links for c in setup.task.cases.values())
    assert [round(len(part) / len(links), 2) for part in (train, val, test)] == [0.85, 0.05, 0.1]

    seen = pairs(setup.adjacency.rows, setup.adjacency.columns)
    assert seen & links == train
    degrees = np.expm1(setup.features[:, 0]).round().sum()
    assert degrees == 2 * len(train) + 12  # Twelve self-loops.


def test_typed_edges_are_held_out_too():
    setup = Setup.of(gcn_core.load("typed"), configure(task="link", model="rgcn"))
    assert pairs(*setup.message_graph.triples[:2]) == pairs(*setup.message_graph.edges)
    assert setup.message_graph.num_edges < 0.86 * setup.graph.num_edges


def test_negatives_are_never_edges_even_in_a_dense_graph():
    rng = np.random.default_rng(0)
    edges = pd.DataFrame(np.argwhere(np.triu(rng.random((30, 30)) < 0.7, 1)), columns=["a", "b"])
    graph = gcn_core.read(edges)
    task = LinkTask.of(graph, configure(task="link"))
    a, b, linked = next(task.batches(rng)).targets
    negatives = pairs(a[linked == 0], b[linked == 0]) | pairs(*np.divmod(task.split.negatives, 30))
    assert len(negatives) > 100
    assert not negatives & pairs(*graph.edges)
    assert all(len(pair) == 2 for pair in negatives)


def test_a_complete_graph_is_refused():
    edges = pd.DataFrame(np.argwhere(np.triu(np.ones((9, 9)), 1)), columns=["source", "target"])
    with pytest.raises(InputError, match="too few linked or unlinked"):
        gcn_core.train(gcn_core.read(edges), task="link")


def test_heuristics_match_networkx():
    import networkx as nx

    task = LinkTask.of(gcn_core.load("karate"), configure(task="link"))
    seen = nx.from_scipy_sparse_array(task.message_graph.matrix)
    asked = np.column_stack(np.divmod(task.keys[task.cases["test"]], 34)).tolist()
    found = {name: scores[task.cases["test"], 0] for name, scores in task.heuristics().items()}
    assert found["common_neighbours"].tolist() == [
        len(nx.common_neighbors(seen, *p)) for p in asked
    ]
    assert found["adamic_adar"] == pytest.approx([s for *_, s in nx.adamic_adar_index(seen, asked)])


def test_the_likeliest_missing_links_and_the_users_own_pairs():
    graph = gcn_core.load("karate")
    run = gcn_core.train(graph, task="link", epochs=5)
    scores = torch.sigmoid((run.output @ run.output.T).double()).numpy()
    missing = np.triu(graph.matrix.toarray() == 0, 1)
    assert run.predictions(top=15)["score"].tolist() == pytest.approx(
        np.sort(scores[missing])[:-16:-1]
    )

    asked = pd.DataFrame({"source": ["0", "9", "nobody"], "target": ["1", "0", "2"]})
    table = run.predict(gcn_core.read(asked, directed=True)).set_index("source")
    assert table["note"].to_dict() == {"0": "already linked", "9": "", "nobody": "unknown node"}
    assert table["score"]["9"] == pytest.approx(scores[9, 0])
    assert np.isnan(table["score"]["nobody"])


def test_timed_links_are_split_by_time(sample):
    edges = pd.read_csv(sample["edges"]).assign(when=np.random.default_rng(0).permutation(245))
    graph = gcn_core.read(edges, task="link", time="when")
    parts = LinkTask.of(graph, configure(task="link")).split.parts[:245]
    assert (np.diff(parts[np.argsort(graph.times)]) >= 0).all()
    assert np.bincount(parts).tolist() == [208, 12, 25]


@pytest.mark.parametrize("held_out", ["by time", "by file"])
def test_training_is_blind_to_the_test_rows(held_out):
    def trained(seed):
        rng = np.random.default_rng(0)
        fresh = rng.permutation(np.argwhere(np.triu(np.ones((60, 60)), 1)))
        past = pd.DataFrame(fresh[:360], columns=["a", "b"]).assign(w=1.0, when=range(360))
        rng = np.random.default_rng(seed)
        new = pd.DataFrame(rng.permutation(fresh[360:])[:40], columns=["a", "b"])
        again = past.sample(50, random_state=seed).rename(columns={"a": "b", "b": "a"})
        later = pd.concat([new.assign(w=1.0), again.assign(w=9.0)]).assign(when=500)
        roles = {"task": "link", "source": "a", "target": "b", "weight": "w", "directed": True}
        if held_out == "by time":
            graph = gcn_core.read(pd.concat([past, later]), time="when", **roles)
        else:
            graph = gcn_core.read(past, test_edges=later, ignore="when", **roles)
        return gcn_core.train(graph, epochs=3)

    one, other = trained(1), trained(2)
    assert one.epochs == other.epochs
    assert one.test != other.test
