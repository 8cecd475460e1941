import numpy as np
import pytest
from numpy.testing import assert_allclose

from gcn_core.dashboard.views.layer.worked_steps import STEPS
from gcn_core.experiments.explain.worked_example import OPENING, Example
from gcn_core.experiments.explain.worked_layer import WorkedLayer
from gcn_core.plots import style, worked
from gcn_core.plots.matrices import number
from gcn_core.system.errors import InputError


def work(norm="symmetric", self_loops=True, **edits):
    return WorkedLayer.of(Example.parse(**OPENING | edits), norm, self_loops)


def test_each_node_sums_the_nodes_that_it_points_to():
    assert work().ax.tolist() == [[7, 2, 5], [5, 1, 1], [2, 1, 4], [5, 1, 1], [1, 1, 5]]


def test_the_steps_add_up_to_the_formula():
    layer = work()
    x, w, b = layer.example.x, layer.example.w, layer.example.b
    looped, degrees = layer.a + np.eye(5), np.array([3, 2, 2, 2, 2])
    a_hat = looped / np.sqrt(np.outer(degrees, degrees))
    assert (layer.looped == looped).all() and (layer.degrees == degrees).all()
    assert_allclose(layer.a_hat, a_hat, rtol=1e-6)
    assert_allclose(layer.hops[2], a_hat @ a_hat @ x, rtol=1e-5)
    assert_allclose(layer.output, np.maximum(a_hat @ x @ w + b, 0), atol=1e-5)
    assert layer.linear.min() < 0, "the example must give ReLU something to cut"


def test_without_loops_a_nodes_own_features_do_not_reach_its_row():
    x = OPENING["x"].replace("1 1 5", "9 9 9")
    assert (work(self_loops=False, x=x).hops[1][0] == work(self_loops=False).hops[1][0]).all()
    assert (work(x=x).hops[1][0] != work().hops[1][0]).all()


def test_rows_agree_in_direction_and_only_means_agree_in_length():
    symmetric, row, none = work(), work("row"), work("none")
    for layer in (symmetric, row, none):
        hop = layer.agrees_from
        assert round(layer.mean_cosines[hop - 1], 3) < round(layer.mean_cosines[hop], 3) == 1
    scaled = symmetric.hops[-1] / np.sqrt(symmetric.degrees)[:, None]
    assert np.ptp(scaled, axis=0).max() < 1e-3 < np.ptp(symmetric.hops[-1], axis=0).min()
    assert np.ptp(row.hops[-1], axis=0).max() < 1e-3
    assert none.hops[8].min() > 100


def test_rows_that_circle_never_agree():
    assert work(self_loops=False, edges="1>2, 2>3, 3>4, 4>5, 5>1").agrees_from is None


def test_edges_may_be_written_in_several_ways():
    example = Example.parse(**OPENING | {"edges": "2 -> 1; 1>3\n4 5, 1→3,"})
    assert example.graph.edges.T.tolist() == [[0, 2], [1, 0], [3, 4]]


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ({"edges": "1→3 2→5"}, "'1→3 2→5' is not an edge"),
        ({"edges": "1→6"}, "1→6 leaves the nodes 1 to 5"),
        ({"edges": "0→1"}, "0→1 leaves the nodes 1 to 5"),
        ({"edges": "2→2"}, "Self-loops switch"),
        ({"x": " "}, "X is empty"),
        ({"x": "1 2 3"}, "from 2 to 8 rows"),
        ({"x": "1 2 3\n1 2"}, "row 1 has 3, and row 2 has 2"),
        ({"x": "1 2 3 4 5"}, "at most 4 columns"),
        ({"x": "1 nan 3"}, "'nan' in X is not a number"),
        ({"w": "1e30"}, "'1e30' in W is not a number"),
        ({"w": "1 0"}, "a row for each column of X: 3, not 1"),
        ({"b": "1"}, "a number for each column of W: 2, not 1"),
    ],
)
def test_a_bad_edit_says_what_is_wrong(edit, message):
    with pytest.raises(InputError, match=message):
        Example.parse(**OPENING | edit)


def test_a_row_is_spelled_out():
    rows = {name: step(work(), 0).row for name, step in STEPS.items()}
    assert rows["A and AX"] == "x₃ + x₄ = (3, 1, 3) + (4, 1, 2) = (7, 2, 5)"
    assert "node 3 weighs 1 / √(3 × 2) = 0.408" in rows["Â"]
    assert rows["ReLU"] == "ReLU(−0.517, 0.667) = (0, 0.667)"


@pytest.mark.parametrize("norm", ["symmetric", "row", "none"])
@pytest.mark.parametrize("edges", ["", "1→2"])
def test_nodes_that_read_nothing_show_zeros(norm, edges):
    layer = work(norm, self_loops=False, edges=edges)
    assert not layer.hops[2].any()
    assert "null" in style.to_json(worked.agreement(layer.mean_cosines, 2))
    for step in (show(layer, node) for show in STEPS.values() for node in (0, 1)):
        assert "nan" not in step.tables + step.row
        assert len(worked.arrows(step.drawn, 0)["layout"]["annotations"]) == bool(edges)


def test_numbers_are_short_and_whole_ones_exact():
    values = [100, 0, -1e-9, -2.5, 1 / 3, 0.0002, 1.5e12]
    assert [*map(number, values)] == ["100", "0", "0", "−2.5", "0.333", "2.0e−04", "1.5e+12"]
