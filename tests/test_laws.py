"""Three laws, for every task and kind of split, in this process and on workers.

A new task or split is covered by a line in ``CASES``.
"""

import io
import pickle
import re
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import gcn_core
from gcn_core.experiments.search.loop import Limit, search
from gcn_core.settings.presets import configure
from gcn_core.settings.scopes import TASKS, model_scope
from gcn_core.tasks.terms import TEST
from gcn_core.training.applying.new_data import read_like
from gcn_core.training.loop import finish, fit_split
from gcn_core.training.saving.stored import write_run
from gcn_core.trials import workers
from gcn_core.trials.trial import Trial

pytestmark = pytest.mark.filterwarnings("ignore:This model is untrained")

NODES, GRAPHS, YEARS = 600, 150, 10
CLAIMS_A_GAIN = re.compile(r"helped|graph helps:|is healthy")


def labels(kind, signal, rng):
    noisy = signal + rng.normal(size=len(signal))
    if kind == "number":
        return np.exp(noisy / 2).round(3)
    if kind == "tags":
        other = rng.random(len(signal)) < 0.2
        return [
            f"{'up' if v > 1 else 'down'}{'|odd' * int(o)}"
            for v, o in zip(noisy, other, strict=True)
        ]
    return np.where(noisy > (1.6 if kind == "rare" else 0), "yes", "no")


def cases_table(count, kind, rng, null):
    """Nodes or graphs, with every column that a split may be made by. Some are unlabelled."""
    x = rng.normal(size=count)
    table = pd.DataFrame(
        {
            "x": x,
            "colour": rng.choice(["red", "green", "blue"], count),
            "year": 2000 + rng.permutation(count) % YEARS,
            "home": [f"h{k % 30}" for k in rng.permutation(count)],
            "split": rng.choice(["train", "train", "train", "val", "test"], count),
            "secret": rng.normal(size=count),
            "label": labels(kind, rng.normal(size=count) if null else x, rng),
        }
    )
    return table.assign(label=table["label"].where(np.arange(count) % 15 > 0))


def edge_columns(edges, rng):
    return edges.assign(
        amount=rng.lognormal(size=len(edges)).round(2),
        weight=rng.integers(1, 5, len(edges)),
        type=rng.choice(["a", "b"], len(edges)),
    )


def node_tables(rng, null, kind="classes", timed=False):
    nodes = cases_table(NODES, kind, rng, null).assign(id=[f"n{k}" for k in range(NODES)])
    ends = rng.integers(NODES, size=(2, 4 * NODES))
    # The order of the columns invites a wrong guess of the direction.
    edges = pd.DataFrame(
        {"credited": nodes["id"].array[ends[0]], "debited": nodes["id"].array[ends[1]]}
    )
    if timed:
        edges["when"] = nodes["year"].to_numpy()[ends].max(0) + rng.integers(3, size=len(edges))
    return {"edges": edge_columns(edges, rng), "nodes": nodes}


def graph_tables(rng, null, kind="classes"):
    graphs = cases_table(GRAPHS, kind, rng, null).assign(graph_id=range(GRAPHS))
    sizes = rng.integers(3, 7, GRAPHS)
    nodes = graphs.loc[np.repeat(range(GRAPHS), sizes)].reset_index(drop=True)
    nodes = nodes.assign(id=[f"n{k}" for k in nodes.index], x=nodes["x"] + rng.random(len(nodes)))
    linked = nodes["graph_id"].diff() == 0
    edges = pd.DataFrame({"credited": nodes["id"][linked], "debited": nodes["id"].shift()[linked]})
    return {"edges": edge_columns(edges, rng), "nodes": nodes}


def pair_tables(rng, null, sides=False, test_file=False, facts=False):
    """Distinct pairs in the order of time, and then some of the first ones again."""
    pairs = rng.permutation(np.argwhere(np.triu(np.ones((150, 150)), 1 - 150 * sides)))
    pairs = pairs[null | (pairs[:, 0] % 3 == pairs[:, 1] % 3)][:2000]
    pairs = np.r_[pairs, pairs[:200]]
    ends = {"credited": [f"n{k}" for k in pairs[:, 1]]}
    ends["debited"] = [f"{'u' if sides else 'n'}{k}" for k in pairs[:, 0]]
    edges = edge_columns(pd.DataFrame(ends).assign(when=range(len(pairs))), rng)
    edges["strength"] = edges["amount"] + 1
    if facts:
        edges["verb"] = [f"v{k}" for k in pairs.sum(axis=1) % 2]
    return (
        {"edges": edges[:1800], "test_edges": edges[1800:2000]} if test_file else {"edges": edges}
    )


_FOUND = {}


def once(key, work):
    """Many cases differ only in their model, and so would read and search the same data."""
    if key not in _FOUND:
        _FOUND[key] = work()
    return _FOUND[key]


@dataclass(frozen=True)
class Case:
    task: str
    tables: partial
    options: dict = field(default_factory=dict)
    settings: dict = field(default_factory=dict)

    def files(self, null=False, seed=0):
        tables = self.tables(np.random.default_rng(seed), null)
        if "nodes" in tables and self.options.get("split_column") is None:
            tables["nodes"] = tables["nodes"].drop(columns="split")
        return tables

    @property
    def ignored(self):
        return ["weight", "type", *["secret", "home"] * (self.task in ("node", "graph"))]

    def read(self, files):
        roles = {"source": "debited", "target": "credited", "task": self.task}
        return gcn_core.read(**files, **roles, ignore=self.ignored, **self.options)

    def graph(self, null=False, seed=0):
        key = repr((self.task, self.tables, self.options, null, seed))
        return once(key, lambda: self.read(self.files(null, seed)))

    @cached_property
    def run(self):
        return self.train(self.graph())

    def config(self, **more):
        idle = "epochs" in model_scope(self.settings.get("model", "gcn")).ignores
        epochs = {} if idle else {"epochs": 8}
        return configure(**{"task": self.task} | epochs | self.settings | more)

    def train(self, graph, **more):
        return gcn_core.train(graph, **vars(self.config(**more)))


def nodes(options=None, settings=None, **tables):
    settings = {"edge_features": "all", "layer_norm": "batch"} | (settings or {})
    return Case("node", partial(node_tables, **tables), options or {}, settings)


def graphs(options=None, settings=None, **tables):
    return Case("graph", partial(graph_tables, **tables), options or {}, settings or {})


def pairs(task, options=None, model=None, **tables):
    settings = {"model": model} if model else {"hidden": 16, "weight_decay": 1e-4}
    roles = {"weight": "strength", "time": ""} | ({"relation": "verb"} if task == "triple" else {})
    tables = partial(
        pair_tables, **{"sides": task == "recommend", "facts": task == "triple"} | tables
    )
    return Case(task, tables, roles | (options or {}), settings)


DATED, GROUPED, OWN = {"split_by": "year"}, {"split_by": "home"}, {"split_column": "split"}
CASES = {
    "nodes at random": nodes(),
    "nodes, a few a class": nodes(settings={"split": "per-class"}),
    "nodes by the file": nodes(OWN),
    "nodes by group": nodes(GROUPED),
    "nodes by date": nodes(DATED),
    "nodes and edges by date": nodes(DATED | {"time": "when"}, timed=True),
    "nodes by date, sampled": nodes(DATED, {"fanout": 3, "batch_size": 128}),
    "a rare class by date": nodes(DATED, kind="rare"),
    "a number by date": nodes(DATED, kind="number"),
    "tags by group": nodes(GROUPED, kind="tags"),
    "graphs in folds": graphs(settings={"folds": 3}),
    "a number for graphs in folds": graphs(settings={"folds": 3}, kind="number"),
    "graphs at random": graphs(settings={"split": "random"}),
    "graphs by the file": graphs(OWN),
    "graphs by group": graphs(GROUPED),
    "graphs by date": graphs(DATED),
    "links at random": pairs("link"),
    "links by time": pairs("link", {"time": "when"}),
    "links by a test file": pairs("link", test_file=True),
    "links between two sides": pairs("link", sides=True),
    "links by neighbours, by a test file": pairs("link", model="neighbours", test_file=True),
    "links by trees, by time": pairs("link", {"time": "when"}, "trees"),
    "facts at random": pairs("triple"),
    "facts by time": pairs("triple", {"time": "when"}),
    "facts by a test file": pairs("triple", test_file=True),
    "popular items by time": pairs("recommend", {"time": "when"}, "popular"),
    "filtered items by time": pairs("recommend", {"time": "when"}, "filter"),
    "items at random": pairs("recommend"),
    "items by time": pairs("recommend", {"time": "when"}),
    "items by a test file": pairs("recommend", test_file=True),
}


def cases_named(*names):
    """Those of one task go to one process, where they can share what is found ``once``."""
    marks = {name: pytest.mark.xdist_group(CASES[name].task) for name in names}
    cases = [pytest.param(CASES[name], id=name, marks=marks[name]) for name in names]
    return pytest.mark.parametrize("case", cases)


each_case = cases_named(*CASES)


def test_every_task_has_cases():
    assert {case.task for case in CASES.values()} == set(TASKS)


def with_other_secrets(case, files, task):
    """The graph with other ignored columns, later rows and test labels, but the same split."""
    rng, files = np.random.default_rng(1), {part: table.copy() for part, table in files.items()}
    for table in files.values():
        for column in {*case.ignored} - {case.options.get("split_by")} & {*table}:
            table[column] = rng.permutation(table[column].to_numpy())
    edges = files["edges"]
    if "test_edges" in files:
        files["test_edges"] = files["test_edges"].assign(strength=9.0)[::2]
    elif "pairs" in task.offers and case.options["time"]:
        files["edges"] = pd.concat([edges[:2000], *[edges[2000:2050]] * 9])
    if case.options.get("split_by") == "year":
        table, end = files["nodes"], task.graph.split_ends[1]
        later = table["year"] > end
        table.loc[later, ["x", "colour"]] = 1000.0, "purple"
        dropped = table["id"][later & table["label"].isna()] if case.task == "node" else []
        late = edges[["credited", "debited"]].isin([*table["id"][later]]).any(axis=1)
        late |= edges.get("when", 0) > end
        gone = edges[["credited", "debited"]].isin([*dropped]).any(axis=1)
        files["edges"] = edges.assign(amount=edges["amount"] + 50 * late)[~gone]
        files["nodes"] = table[~table["id"].isin(dropped)]
    graph = case.read(files)
    if graph.y is None or len(task.folds) > 1:
        return graph
    if graph.split is None:  # A drawn split is balanced over the labels.
        return graph
    parts = graph.split
    labelled = np.flatnonzero((parts == TEST) & (graph.y >= 0))
    others = np.arange(graph.num_nodes)
    others[labelled] = labelled[::-1]
    return replace(graph, y=graph.y[others], outcome=graph.outcome and graph.outcome[others])


def learnt(folds):
    return [(f.epochs, {k: np.asarray(v).tolist() for k, v in f.weights.items()}) for f in folds]


def leaderboard(case, graph):
    """A graph that is the same to the last byte needs no second search."""
    fixed = {k: v for k, v in case.settings.items() if k in ("split", "folds")}
    key = pickle.dumps(workers.portable(graph)), repr(fixed)
    return once(key, lambda: gcn_core.search(graph, trials=3, cache=False, **fixed).leaderboard)


@each_case
def test_blind(case, brief):
    """Results must be equal to the last bit, so a leak shows from the first epoch on."""
    run = case.run
    other = with_other_secrets(case, case.files(), run.task)
    again = case.train(other)
    assert learnt(again.folds) == learnt(run.folds)
    assert (again.val, again.threshold) == (run.val, run.threshold)
    assert_frame_equal(leaderboard(case, run.graph), leaderboard(case, other), check_exact=True)


@cases_named("nodes at random", "graphs in folds", "graphs at random")
def test_blind_to_the_test_labels_of_a_drawn_split(case):
    run, graph = case.run, case.graph()
    tested = np.isin(np.arange(graph.num_nodes), run.task.nodes_of(run.task.cases["test"]))
    flipped = replace(graph, y=np.where(tested, 1 - graph.y, graph.y))
    setup = type(run.setup).for_task(replace(run.task, graph=flipped))
    again = finish(fit_split(setup))
    assert learnt([again]) == learnt([run])


@cases_named("nodes by date", "nodes and edges by date")
def test_the_diagnosis_is_blind(case, brief):
    graph, other = case.graph(), with_other_secrets(case, case.files(), case.run.task)
    one, two = (gcn_core.diagnose(g, seeds=1, **vars(case.config())) for g in (graph, other))
    trained = one.controls["name"] != "propagation alone"
    assert_frame_equal(one.controls[trained], two.controls[trained], check_exact=True)
    assert one.verdict == two.verdict


@each_case
def test_null(case):
    """Over three data sets, since at two standard errors one in forty seems to gain."""
    leads, tests, claims = [], [], 0
    for seed in range(3):
        run = case.train(case.graph(null=True, seed=seed))
        compared = gcn_core.baselines(run)
        scores = compared.scores[run.task.metric]
        leads.append(run.task.selector.lead(scores["model"], scores[run.task.trivial]))
        tests.append(run.test)
        claims += bool(
            compared.graph_helps or CLAIMS_A_GAIN.search(compared.sentence.split(",")[0])
        )
        assert "nan" not in compared.sentence
    assert np.mean(leads) < 0.1
    assert claims == 0
    if case.task == "link":  # Test links left in the graph hardly move a precision near 0.
        assert np.mean([test["roc_auc"] for test in tests]) < 0.54


@each_case
def test_round_trip(case):
    files, run = case.files(), case.run
    write_run(run, file := io.BytesIO())
    opened = gcn_core.open_run(file)
    assert_frame_equal(opened.predictions(), table := run.predictions(), check_exact=True)
    assert (opened.test, opened.threshold) == (run.test, run.threshold)
    anew = opened.predict(read_like(opened.task, edges=files["edges"], nodes=files.get("nodes")))
    if "split" in table:
        unlabelled = run.task.y < 0
        assert unlabelled.any()
        assert_frame_equal(anew[unlabelled], table.loc[unlabelled, anew.columns], atol=1e-6)
    elif case.task == "recommend":
        assert_frame_equal(anew, table)
    else:
        assert set(anew["note"]) <= {"already linked", "already known"}
        assert {*zip(*(anew[end] for end in run.task.ends), strict=True)} == {
            *zip(files["edges"]["debited"], files["edges"]["credited"], strict=True)
        }


@each_case
def test_a_worker_s_copy_of_the_graph_gives_the_same_result(case):
    graph, trial = case.graph(), Trial("any", case.config(), reports="estimate")
    copy = pickle.loads(pickle.dumps(workers.portable(graph)))
    here, there = (workers.carry_out(trial, one) for one in (graph, copy))
    assert (there.val, there.measures, learnt(there.folds)) == (
        here.val,
        here.measures,
        learnt(here.folds),
    )
    assert copy.key == graph.key


@cases_named("nodes by group", "links by time")
def test_a_search_in_processes_is_the_search_here(case, monkeypatch):
    monkeypatch.setattr(workers, "WORTH_A_PROCESS", 1e-6)
    graph, base = case.graph(), configure(task=case.task)
    here, there = (
        finish(search(graph, base, Limit(trials=4), workers=workers.Workers(cores=cores))).search
        for cores in (1, 2)
    )
    assert_frame_equal(here.leaderboard, there.leaderboard, check_exact=True)
