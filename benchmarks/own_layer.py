"""PyG's ``GCNConv`` as a user's own layer, beside our GCN on Cora's public split.

python -m benchmarks.own_layer
"""

from collections.abc import Iterator

from torch_geometric.nn import GCNConv

import gcn_core
from benchmarks.graphs import real_graph
from benchmarks.harness import expect, leave, under
from benchmarks.page import Row, publish


def rows() -> Iterator[Row]:
    graph = real_graph("cora-planetoid")
    result = gcn_core.sweep(graph, variants=[GCNConv, "gcn"], depths=[2], seeds=5, cache=False)
    scores = result.summary.set_index("variant")["test"]
    under(0.015, scores.max() - scores.min(), "the difference in accuracy")
    yield "Layer", "Accuracy at 2 layers", "Verdict at 16"
    for name, model in {"GCNConv": GCNConv, "gcn": "gcn"}.items():
        verdict = gcn_core.diagnose(graph, model=model, depth=16).verdict
        expect(verdict == "failed_to_train", f"{name} should fail to train at 16 layers")
        yield f"`{name}`", f"{scores[name]:.1%}", f"`{verdict}`"


if __name__ == "__main__":
    publish("own-layer", rows())
    leave()
