"""The store of a sweep's finished runs returns what it was given, or nothing."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

import gcn_core
from gcn_core.experiments.sweep.cells import Cell, Store
from gcn_core.settings.config import Config


@pytest.fixture(scope="module")
def graph():
    return gcn_core.load("karate")


def change_a_digit(text, other):
    return re.sub(r'(?<="test": )\d', "7", text)


@pytest.mark.parametrize(
    "damage",
    [
        change_a_digit,
        lambda text, other: other,
        lambda text, other: text[:-9],
        lambda text, other: "[1]",
        lambda text, other: '{"val": 1}',
        lambda text, other: '{"result": [1]}',
        lambda text, other: "[" * 100_000,
    ],
)
def test_a_bad_cell_is_trained_again_and_mended(damage, graph, home):
    def sweep():
        return gcn_core.sweep(graph, depths=[2], seeds=1, epochs=3)

    whole = sweep()
    bad, good = home.glob("cells/*.json")
    bad.write_text(damage(bad.read_text(), good.read_text()))
    again = sweep()
    assert again.reused == 1
    assert_frame_equal(again.table, whole.table, check_exact=True)
    assert sweep().reused == 2


@given(st.dictionaries(st.text(), st.floats() | st.integers() | st.text(), min_size=1), st.data())
def test_any_result_comes_back_unless_a_byte_changed(graph, tmp_path_factory, result, data):
    store, cell = Store(tmp_path_factory.mktemp("cells")), Cell("gcn", Config())
    store.put(graph, cell, result)
    assert json.dumps(store.get(graph, cell)) == json.dumps(result)  # NaN is a result too.
    (path,) = store.folder.iterdir()
    content = bytearray(path.read_bytes())
    content[data.draw(st.integers(0, len(content) - 1))] ^= data.draw(st.integers(1, 255))
    path.write_bytes(content)
    assert store.get(graph, cell) is None


def test_a_cell_that_cannot_be_kept_is_only_a_warning(graph, tmp_path):
    with pytest.warns(UserWarning, match="Cannot keep finished runs"):
        Store(tmp_path / "gone").put(graph, Cell("gcn", Config()), {"val": 1.0})
