"""A graph for PyTorch Geometric. This is imported only when one is asked for."""

import numpy as np
import torch
from torch_geometric.data import Data

from gcn_core.values.arrays import dense
from gcn_core.values.graph import PARTS, Graph


def as_data(graph: Graph) -> Data:
    entries = graph.matrix.tocoo()
    arcs, weights = np.stack([entries.row, entries.col]), entries.data
    if graph.triples is not None:
        arcs = graph.triples
        arcs = arcs if graph.directed else np.unique(np.c_[arcs, arcs[[1, 0, 2]]], axis=1)
        weights = graph.matrix[arcs[0], arcs[1]]
    # PyG's messages flow from row 0 to row 1, the opposite of ours.
    data = Data(edge_index=torch.tensor(arcs[[1, 0]]).long(), num_nodes=graph.num_nodes)
    data.node_id = list(graph.ids)
    if graph.triples is not None:
        data.edge_type, data.relation_names = torch.tensor(arcs[2]).long(), [*graph.relations]
    if graph.graph_ids is not None:
        data.batch, data.graph_id = torch.tensor(graph.graph_of).long(), list(graph.graph_ids)
    if graph.weights is not None:
        data.edge_weight = torch.tensor(weights, dtype=torch.float32)
    if graph.x is not None:
        data.x = torch.tensor(dense(graph.x))
    if graph.outcome:
        data.y = torch.tensor(graph.outcome.values, dtype=torch.float32).squeeze(1)
    elif graph.y is not None:
        data.y = torch.tensor(graph.y, dtype=torch.long)
    if graph.split is not None:
        for code, part in enumerate(PARTS):
            data[f"{part}_mask"] = torch.tensor(graph.split == code)
    return data
