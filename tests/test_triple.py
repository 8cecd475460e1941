import numpy as np
import pandas as pd
import pytest
import torch

import gcn_core
from gcn_core import InputError


def facts(n=40):
    """Everybody likes the next team and envies the one before. One relation is very rare."""
    rows = [
        (f"p{a}", "likes" if (b - a) % 4 == 1 else "envies", f"p{b}")
        for a in range(n)
        for b in range(n)
        if (b - a) % 2
    ]
    return pd.DataFrame(
        [*rows, ("p0", "is", "p0"), ("p1", "was", "p1")], columns=["head", "relation", "tail"]
    )


@pytest.fixture(scope="module")
def run():
    return gcn_core.train(
        gcn_core.read(facts()[::-1].drop([0, 1, 2]), task="triple"), hidden=16, epochs=40, lr=0.05
    )


def test_it_learns_what_frequency_cannot(run):
    compared = gcn_core.baselines(run)
    assert run.config.depth == 0 and {"is", "was"} < {*run.graph.relations}
    assert compared.scores["mrr"]["model"] > 0.9 > 0.3 > compared.scores["mrr"]["fact_frequency"]
    assert "frequency" in compared.sentence
    assert {*map(tuple, run.predictions(top=3).to_numpy()[:, :3])} & {
        *map(tuple, facts()[:3].to_numpy())
    }


def test_ranks_are_filtered_and_scores_are_complex_products():
    run = gcn_core.train(gcn_core.read(facts(12), task="triple"), hidden=6, epochs=0)
    vectors, (n, count) = torch.complex(*run.output.chunk(2, 1)), (12, len(run.graph.relations))
    known, ranks = {*map(tuple, run.graph.triples.T)}, []
    for h, t, r in run.graph.triples.T[run.task.cases["test"]]:
        tails = ((vectors[h] * vectors[n + r]) @ vectors[:n].conj().T).real
        heads = ((vectors[t] * vectors[n + count + r]) @ vectors[:n].conj().T).real
        ranks.append(1 + sum(int(tails[k] > tails[t]) for k in range(n) if (h, k, r) not in known))
        ranks.append(1 + sum(int(heads[k] > heads[h]) for k in range(n) if (k, t, r) not in known))
    assert run.test["mrr"] == pytest.approx(np.mean(1 / np.array(ranks)))


@pytest.mark.parametrize(
    "text",
    [
        "p0\tlikes\n",
        "head,relation\np0,likes\n",
        "relation;head;tail\nlikes;p0;?\n",
        "p0 likes\np0 likes\n",
    ],
)
def test_a_question_is_a_head_and_a_relation(run, text, tmp_path):
    (path := tmp_path / "q.txt").write_text(text)
    answers = run.predict(run.read(edges=path), top=2)
    assert answers[["head", "relation"]].drop_duplicates().to_numpy().tolist() == [["p0", "likes"]]
    assert {*answers["tail"]} == {"p1", "p5"}


def test_the_relation_decides_and_what_is_unknown_is_named(run):
    asked = pd.DataFrame(
        {"head": ["p0", "p0", "p0", "zed"], "relation": ["likes", "envies", "eats", "likes"]}
    )
    with pytest.warns(UserWarning, match="no head 'zed' and no relation 'eats'"):
        table = run.predict(run.read(edges=asked), top=1)
    assert table["note"].tolist() == ["", "", "unknown relation", "unknown head"]
    assert table["tail"][1] == "p3" != table["tail"][0]
    whole = run.predict(run.read(edges=asked[:2].assign(tail="p3"))).set_index("relation")["score"]
    assert whole["envies"] > 10 * whole["likes"]
    with pytest.raises(InputError, match="no relation 'eats'"):
        run.predict(run.read(edges=asked[2:3]))


def test_a_test_fact_may_join_a_pair_that_training_has_under_another_relation():
    test = facts()[:30].assign(relation="knows")
    graph = gcn_core.read(facts(), test_edges=test, task="triple")
    run = gcn_core.train(graph, model="rgcn", depth=1, hidden=8, epochs=1)
    assert len(run.task.cases["test"]) == 30
    assert graph.relations.index("knows") not in run.setup.message_graph.triples[2]


def test_untyped_edges_are_refused():
    with pytest.raises(InputError, match="--relation"):
        gcn_core.train(gcn_core.load("karate"), task="triple")


def test_files_named_train_and_valid_are_stacked_beside_a_test_file(tmp_path):
    files = [tmp_path / f"{name}.txt" for name in ("train", "valid", "test")]
    for k, file in enumerate(files):
        facts()[k::3].to_csv(file, sep="\t", header=False, index=False)
    graph = gcn_core.read(files[:2], test_edges=files[2], task="triple")
    assert graph.rows.held_out.sum() == len(facts()[2::3])
