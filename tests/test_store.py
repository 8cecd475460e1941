"""The store of finished trials returns what it was given, or nothing."""

import gc
import weakref
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

import gcn_core
from gcn_core.settings.config import Config
from gcn_core.system import release
from gcn_core.trials.result import Result
from gcn_core.trials.store import MOST_IN_MEMORY, RECENT, Store
from gcn_core.trials.trial import Trial

TRIAL = Trial("gcn", Config())


@pytest.fixture(scope="module")
def graph():
    return gcn_core.load("karate")


def sweep(graph):
    return gcn_core.sweep(graph, depths=[2], seeds=1, epochs=3)


@pytest.mark.parametrize(
    "damage", [lambda own, other: other, lambda own, other: own[:-9], lambda own, other: b"[1]"]
)
def test_a_bad_file_is_trained_again_and_mended(damage, graph, home):
    whole, files = sweep(graph), sorted(home.glob("cells/*"))
    contents = [path.read_bytes() for path in files]
    for path, own, other in zip(
        files, contents, np.roll(np.array(contents, object), 1), strict=True
    ):
        path.write_bytes(damage(own, other))
    again = sweep(graph)
    assert again.reused == 0
    assert_frame_equal(again.table, whole.table, check_exact=True)
    assert sweep(graph).reused == 2


def test_results_do_not_outlive_a_change_of_the_code(graph, monkeypatch, tmp_path):
    assert (sweep(graph).reused, sweep(graph).reused) == (0, 2)
    source = tmp_path / "package" / "system" / "release.py"
    source.parent.mkdir(parents=True)
    monkeypatch.setattr(release, "__file__", str(source))
    monkeypatch.setattr("gcn_core.trials.store.code_digest", release.code_digest.__wrapped__)
    reused = []
    for code in (b"a = 1\n", b"a = 1\r\n", b"a = 2\n"):
        source.write_bytes(code)
        reused.append(sweep(graph).reused)
    assert reused == [0, 2, 0]


@given(st.dictionaries(st.text(), st.floats(), min_size=1), st.data())
def test_a_changed_byte_never_gives_another_result(graph, tmp_path_factory, measures, data):
    store = Store(tmp_path_factory.mktemp("trials"))
    store.put(graph, Result(TRIAL, TRIAL.config, measures=measures))
    assert repr(store.get(graph, TRIAL).measures) == repr(measures)  # NaN is a result too.
    (path,) = store.folder.iterdir()
    content = bytearray(path.read_bytes())
    content[data.draw(st.integers(0, len(content) - 1))] ^= data.draw(st.integers(1, 255))
    path.write_bytes(content)
    found = store.get(graph, TRIAL)
    assert found is None or repr(found.measures) == repr(measures)


def test_a_result_that_cannot_be_kept_is_only_a_warning(graph, tmp_path):
    with pytest.warns(UserWarning, match="Cannot keep finished runs"):
        Store(tmp_path / "gone").put(graph, Result(TRIAL, TRIAL.config))


def test_memory_holds_the_latest_results_and_not_their_graph(graph):
    graph, trials = replace(graph), TRIAL.seeded(MOST_IN_MEMORY + 1)
    for trial in trials:
        RECENT.put(graph, Result.of(gcn_core.train(graph, epochs=1), trial))
    assert [bool(RECENT.get(graph, trial)) for trial in trials] == [False] + [True] * MOST_IN_MEMORY
    held = weakref.ref(graph)
    del graph
    gc.collect()
    assert held() is None
