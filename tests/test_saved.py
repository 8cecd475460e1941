import io
import json
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from hypothesis import assume, given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import gcn_core
from gcn_core import InputError
from gcn_core.system.archive import pack
from gcn_core.training.saving import saved
from gcn_core.training.saving.stored import write_run
from gcn_core.values.attributes import Attributes
from gcn_core.values.features import FeatureSpec

FORMATS = Path(__file__).with_name("formats")


@pytest.fixture(scope="module")
def run(sample):
    return gcn_core.train(gcn_core.read(**sample), depth=3, layer_norm="batch", epochs=30)


def test_a_saved_run_predicts_the_same_in_a_new_process(run, sample, tmp_path):
    run.save(tmp_path / "a.gcnrun")
    files = [f"--{name}={path}" for name, path in sample.items()]
    command = [sys.executable, "-m", "gcn_core", "predict", tmp_path / "a.gcnrun", *files]
    table = pd.read_csv(io.BytesIO(subprocess.check_output(command)))
    pd.testing.assert_frame_equal(table, run.predictions().drop(columns=["label", "split"]))


def test_a_reopened_run_is_whole(run, tmp_path):
    run.save(tmp_path / "a.gcnrun")
    opened = gcn_core.open_run(tmp_path / "a.gcnrun")
    assert (opened.config, opened.test, opened.epochs) == (run.config, run.test, run.epochs)
    pd.testing.assert_frame_equal(opened.layers, run.layers)
    pd.testing.assert_frame_equal(opened.predictions(), run.predictions())


CELLS = st.sampled_from([-0.0, 0.0, np.nan, 1, -1, 0.1, 1e-42, 1e-60, -1e-60, 250.5])


@st.composite
def graphs(draw, nodes=12):
    rng = np.random.default_rng(draw(st.integers(0, 1000)))
    kind = draw(st.sampled_from([np.float32, np.float64]))
    numbers = draw(arrays(float, (nodes, draw(st.integers(0, 4))), elements=CELLS)).astype(kind)
    numbers = draw(st.sampled_from([np.asarray, sp.csr_array]))(numbers)
    words = st.lists(st.sampled_from(["", "NA", "é", "007"]), min_size=nodes, max_size=nodes)
    text = pd.DataFrame(draw(st.dictionaries(st.sampled_from(["kind", "x0 "]), words)), dtype=str)
    attributes = Attributes(numbers, tuple(f"x{k}" for k in range(numbers.shape[1])), text)
    ids = draw(
        st.lists(st.text(), min_size=nodes, max_size=nodes, unique=True) | st.just(range(nodes))
    )
    edges = np.unique(np.sort(rng.integers(nodes, size=(2, 20)), axis=0), axis=1)
    optional = {
        "weights": rng.uniform(0.1, 9, edges.shape[1]),
        "times": rng.choice([-0.0, 1.7e9 + 0.5], edges.shape[1]),
        "split": np.arange(nodes) // 4,
        "directed": True,
    }
    return gcn_core.Graph(
        draw(st.text(max_size=5)),
        pd.Index(ids),
        edges,
        attributes=attributes,
        spec=FeatureSpec.fit(attributes, draw(st.sets(st.sampled_from(["x0", "kind"])))),
        y=np.arange(nodes) % 2,
        classes=("", "nan"),
        **{name: value for name, value in optional.items() if draw(st.booleans())},
    )


@given(
    graphs(),
    st.sampled_from(["gcn", "sgc", "gin"]),
    st.sampled_from(["auto", "none", "row"]),
    st.sampled_from(["node", "link"]),
)
def test_any_run_that_can_be_saved_reopens_equal(graph, model, norm, task):
    settings = {"model": model, "feature_norm": norm, "epochs": 2}
    try:
        run = gcn_core.train(graph, **settings, task="node" if model == "sgc" else task)
    except InputError as error:
        assume("too few linked" not in str(error))
        raise
    write_run(run, file := io.BytesIO())
    opened = gcn_core.open_run(file)
    assert (opened.config, opened.graph.fingerprint) == (run.config, graph.fingerprint)
    np.testing.assert_equal((opened.epochs, opened.test), (run.epochs, run.test))
    pd.testing.assert_frame_equal(opened.embeddings(), run.embeddings())


def test_a_graph_that_is_not_the_one_trained_on_is_refused(run):
    write_run(run, file := io.BytesIO())
    file.seek(0)
    members = dict(np.load(file))
    members["graph/data"][0] += 1
    np.savez(changed := io.BytesIO(), **members)
    with pytest.raises(InputError, match="damaged"):
        gcn_core.open_run(changed)


@pytest.mark.parametrize("path", sorted(FORMATS.glob("*.gcnrun")), ids=lambda path: path.name)
def test_every_stored_format_still_opens(path):
    expected = pd.read_json(path.with_suffix(".json"), dtype=False)
    found = gcn_core.open_run(path).predictions().head(20)
    pd.testing.assert_frame_equal(found, expected, check_dtype=False, atol=1e-4)


def test_a_file_of_each_version_is_kept():
    versions = {saved.read_header(path)["version"] for path in FORMATS.glob("*.gcnrun")}
    assert versions == set(range(1, saved.VERSION + 1))
    trace = gcn_core.open_trace(FORMATS / "trace-1.npz")
    assert trace.layers["name"].tolist() == ["input", "layer 1", "output"]
    assert [h.shape for h in trace.activations] == [(90, 6), (90, 16), (90, 3)]
    assert gcn_core.open_trace(FORMATS / "trace-2.npz").number[:3].tolist() == [0, 1.5, 3]


def test_a_kill_during_a_save_leaves_the_earlier_file_whole(run, tmp_path):
    run.save(path := tmp_path / "a.gcnrun")
    before = path.read_bytes()
    script = (
        "import os, signal, sys, numpy, gcn_core;"
        "run = gcn_core.open_run(sys.argv[1]);"
        "numpy.lib.format.write_array = lambda file, *a, **k: "
        "(file.write(b'half'), os.kill(os.getpid(), signal.SIGKILL));"
        "run.save(sys.argv[1])"
    )
    assert subprocess.run([sys.executable, "-c", script, path]).returncode == -9
    assert path.read_bytes() == before


def test_damaged_files_get_a_clear_message(run, tmp_path):
    run.save(path := tmp_path / "a.gcnrun")
    whole = path.read_bytes()
    middle = len(whole) // 2
    for content in (b"", b"id,label\n", whole[:middle], whole[:middle] + whole[middle + 9 :]):
        path.write_bytes(content)
        with pytest.raises(InputError, match=r"a\.gcnrun is damaged"):
            gcn_core.open_run(path)
    with pytest.raises(InputError, match="No such file"):
        gcn_core.open_run(tmp_path / "absent.gcnrun")


def test_newer_foreign_and_pickled_files_are_told_apart(run, tmp_path):
    pack(newer := io.BytesIO(), "run", saved.VERSION + 1, {}, {})
    with pytest.raises(InputError, match="Upgrade"):
        gcn_core.open_run(newer)
    run.trace.save(tmp_path / "trace.npz")
    with pytest.raises(InputError, match="is a saved trace, not a saved run"):
        gcn_core.open_run(tmp_path / "trace.npz")
    header = json.dumps({"format": "run", "version": 1})
    np.savez(pickled := io.BytesIO(), header=np.array([header], dtype=object))
    with pytest.raises(InputError, match="damaged"):
        gcn_core.open_run(pickled)


def test_new_files_are_encoded_as_the_training_ones_were(run, sample):
    edges, nodes = (pd.read_csv(path) for path in sample.values())
    shuffled = nodes.iloc[::-1, ::-1].drop(columns="label")
    found = run.predict(gcn_core.read(edges, shuffled, label="")).set_index("id").sort_index()
    np.testing.assert_allclose(found["p_basic"], run.predictions()["p_basic"], atol=1e-5)

    older = run.predict(gcn_core.read(edges, nodes.assign(age=nodes["age"] * 2)))
    assert not np.allclose(older["p_basic"], run.predictions()["p_basic"], atol=1e-3)
    with pytest.raises(InputError, match="monthly_spend"):
        run.predict(gcn_core.read(edges, nodes.drop(columns="monthly_spend")))


def test_ids_cannot_serve_new_nodes_but_structure_can(sample):
    graph = gcn_core.read(**sample)
    grown = pd.concat(
        [pd.read_csv(sample["edges"]), pd.DataFrame([{"source": "new", "target": "c001"}])]
    )
    with pytest.raises(InputError, match="cannot score the 1 new nodes, such as new"):
        gcn_core.train(graph, inputs="ids", epochs=2).predict(gcn_core.read(grown))
    table = gcn_core.train(graph, inputs="structure", epochs=2).predict(gcn_core.read(grown))
    assert "new" in table["id"].tolist()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t.assign(age=np.nan), "'age', 100% of the values are blank or unknown"),
        (lambda t: t.assign(region=t["region"].str.upper()), "'region', 100%"),
        (lambda t: t.assign(monthly_spend=100 * t["monthly_spend"]), "Check its unit"),
    ],
)
def test_new_columns_that_differ_are_reported(run, sample, change, message):
    edges, nodes = (pd.read_csv(path) for path in sample.values())
    with pytest.warns(UserWarning, match=message):
        run.predict(gcn_core.read(edges, change(nodes)))


def test_a_graph_that_was_read_differently_is_refused(run, sample):
    with pytest.raises(InputError, match="directed=False"):
        run.predict(gcn_core.read(**sample, directed=True))
    with pytest.raises(InputError, match="'region' is a feature of the model"):
        run.predict(gcn_core.read(**sample, label="region"))
    with pytest.raises(InputError, match="not a DataFrame"):
        run.predict(pd.read_csv(sample["nodes"]))


@pytest.mark.parametrize("claim", ["tree", "array"])
def test_a_huge_size_is_refused_before_memory_is_set_aside(claim, sample, tmp_path):
    gcn_core.train(gcn_core.read(**sample), model="trees", epochs=2).save(path := tmp_path / "r")
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    (name,), changed = [name for name in members if name.endswith("size.npy")], io.BytesIO()
    if claim == "tree":
        np.save(changed, np.load(io.BytesIO(members[name])).astype(np.int64) + 10**13)
    else:
        header = {"descr": "<i4", "fortran_order": False, "shape": (10**13,)}
        np.lib.format.write_array_header_1_0(changed, header)
    with zipfile.ZipFile(path, "w") as archive:
        for member, content in (members | {name: changed.getvalue()}).items():
            archive.writestr(member, content)
    with pytest.raises(gcn_core.InputError, match="damaged"):
        gcn_core.open_run(path)
