from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch_geometric.nn import RGCNConv

import gcn_core
from gcn_core.models.rgcn import RelationalConv
from gcn_core.nn.adjacency import Adjacency
from gcn_core.nn.layers import Init
from gcn_core.trials.edge_noise import damage


@given(st.integers(0, 10**6), st.integers(1, 4))
def test_outputs_and_gradients_match_pyg(seed, bases):
    rng = np.random.default_rng(seed)
    triples = np.unique(rng.integers([[12], [12], [3]], size=(3, 40)), axis=1)
    edges = np.unique(np.sort(triples[:2], axis=0), axis=1)
    graph = gcn_core.Graph("kg", pd.RangeIndex(13), edges, triples=triples, relations=tuple("abc"))
    ours, peer = RelationalConv(5, 4, Init("glorot", True, rng), 6, bases), RGCNConv(5, 4, 6, bases)

    def as_pyg(bases_side_by_side):
        return bases_side_by_side.view(5, bases, 4).transpose(0, 1)

    peer.weight.data, peer.comp.data = as_pyg(ours.bases.data).contiguous(), ours.mixtures.data
    peer.root.data = ours.root.weight.data
    a, b, kind = torch.tensor(triples)
    x, probe = (torch.tensor(rng.normal(size=(13, d)), dtype=torch.float32) for d in (5, 4))
    found = ours(x, Adjacency.typed(graph))
    expected = peer(
        x, torch.stack([torch.cat([b, a]), torch.cat([a, b])]), torch.cat([kind, kind + 3])
    )
    (found * probe).sum().backward(), (expected * probe).sum().backward()
    for mine, theirs in [
        (found, expected),
        (as_pyg(ours.bases.grad), peer.weight.grad),
        (ours.mixtures.grad, peer.comp.grad),
        (ours.root.weight.grad, peer.root.grad),
    ]:
        torch.testing.assert_close(mine, theirs, atol=1e-5, rtol=1e-5)


def test_types_help_where_a_gcn_cannot_and_keep_their_meaning_in_a_new_file():
    graph = gcn_core.load("typed")
    run = gcn_core.train(graph, model="rgcn")
    scores = gcn_core.baselines(run).scores["accuracy"]
    assert scores["model"] > scores["untyped_gcn"] + 0.3

    triples = np.vstack([graph.triples[:2], len(graph.relations) - 1 - graph.triples[2]])
    renumbered = replace(graph, triples=triples, relations=graph.relations[::-1])
    assert run.predict(renumbered)["predicted"].equals(run.predictions()["predicted"])
    with pytest.raises(gcn_core.InputError, match="not trained on edges of the type 'new'"):
        run.predict(replace(graph, relations=("new", *graph.relations[1:])))


@pytest.mark.parametrize("kind", ["drop", "rewire"])
def test_edge_noise_reaches_the_triples(kind):
    damaged = damage(gcn_core.load("typed"), 0.5, kind, 0)
    ends = np.unique(np.sort(damaged.triples[:2], axis=0), axis=1)
    np.testing.assert_array_equal(ends, damaged.edges)
