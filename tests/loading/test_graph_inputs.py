"""Graph files and Python objects."""

import io

import networkx as nx
import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp

from gcn_core.loading.read import read
from gcn_core.system.errors import InputError
from gcn_core.values.arrays import dense

A = sp.csr_array([[0, 2.0, 0], [0, 0, 3], [0, 0, 0]])


def npz(**arrays):
    buffer = io.BytesIO()
    np.savez(buffer, **arrays)
    return buffer


@pytest.mark.parametrize("write", [None, nx.write_graphml, nx.write_gexf, nx.write_gml])
def test_networkx_and_its_files(write, ties):
    given = nx.MultiDiGraph()
    given.add_nodes_from((n, {"club": "pq"[n % 2], "age": n + 0.5}) for n in range(4))
    given.add_weighted_edges_from([(0, 1, 2.0), (0, 1, 3.0), (2, 1, 4.0)])
    if write:
        write(given, given := io.BytesIO())
    graph = read(graph=given, directed=True)
    assert ties(graph) == {"0-1": 5, "2-1": 4}
    assert (graph.classes, graph.y.tolist()) == (("p", "q"), [0, 1, 0, 1])
    assert dense(graph.x)[:, 0].tolist() == [0.5, 1.5, 2.5, 3.5]


def test_gml_may_repeat_an_edge_and_take_a_node_table(load, ties):
    gml = "graph [ node [ id 1 ] node [ id 2 ] # note\n" + "edge [ source 1 target 2 ] " * 2 + "]"
    graph = load(gml, "id,label\n2,a\n1,b\n")
    assert (ties(graph), graph.y.tolist()) == ({"2-1": 1}, [0, 1])


def test_an_attribute_can_serve_as_the_id(ties):
    nx.write_gml(nx.path_graph(["ann", "bob", "cy"]), file := io.BytesIO())
    assert list(ties(read(file, id="label"))) == ["ann-bob", "bob-cy"]


def test_a_symmetric_matrix_keeps_its_weights(load, ties):
    assert ties(read(A + A.T)) == ties(read((A + A.T).toarray())) == {"0-1": 2, "1-2": 3}
    scipy.io.mmwrite(file := io.BytesIO(), A + A.T, symmetry="symmetric")
    assert ties(read(file)) == {"1-2": 2, "2-3": 3}
    both_ways = read(file, directed=True)
    assert ties(both_ways) == {"1-2": 2, "2-1": 2, "2-3": 3, "3-2": 3}
    assert "declares 2 edges undirected" in both_ways.report.warnings[0]


@pytest.mark.parametrize("stem", ["adj_", "adj_matrix."])
def test_npz_with_a_sparse_matrix_beside_objects(stem, ties):
    matrix = {stem + key: getattr(A, key) for key in ("data", "indices", "indptr", "shape")}
    objects = np.array([{}, {}, {}], object)
    file = npz(**matrix, labels=[1, 0, 1], class_names=["p", "q"], node_names=objects)
    graph = read(file, directed=True)
    assert ties(graph) == {"0-1": 2, "1-2": 3}
    assert [graph.classes[y] for y in graph.y] == ["q", "p", "q"]


def test_npz_with_several_splits():
    train = np.array([[1, 0, 0], [0, 1, 0]], bool)
    file = npz(edges=[[0, 1], [1, 2], [2, 0]], train_masks=train, test_masks=~train)
    assert read(file).split.tolist() == [0, 2, 2]
    assert read(file, split_column="split_2").split.tolist() == [2, 0, 2]
    assert read(file).x is None


def test_npz_whose_arrays_disagree():
    with pytest.raises(InputError, match="disagree on the number of nodes"):
        read(npz(edges=[[0, 5]], y=[0, 1]))


def test_pyg_flows_the_other_way_and_makes_the_round_trip(ties):
    import torch
    from torch_geometric.data import Data

    data = Data(
        x=torch.eye(3),
        edge_index=torch.tensor([[0, 1], [1, 2]]),
        y=torch.tensor([0, 1, -1]),
        train_mask=torch.tensor([True, False, False]),
    )
    graph = read(data, directed=True)
    assert list(ties(graph)) == ["1-0", "2-1"]
    assert (graph.y.tolist(), graph.split.tolist()) == ([0, 1, -1], [0, -1, -1])
    assert read(graph.to_pyg(), directed=True).fingerprint == graph.fingerprint
