"""From a graph to the matrix that a model's first layer reads."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
import scipy.sparse as sp

from gcn_core.loading.edge_summaries import chosen, summaries
from gcn_core.settings.config import Config, choices
from gcn_core.system.errors import InputError
from gcn_core.tasks import task_named
from gcn_core.tasks.subgraphs import compacted
from gcn_core.values.arrays import Ints, Matrix, beside, compact
from gcn_core.values.attributes import Attributes
from gcn_core.values.features import FeatureSpec
from gcn_core.values.graph import Graph, shared


@dataclass(frozen=True, eq=False)
class Inputs:
    """All that was decided on the training graph and must hold for any other."""

    source: str
    """``features``, ``ids``, ``structure``, ``edges`` alone, or ``ids and features``."""
    norm: str
    spec: FeatureSpec
    ids: pd.Index
    edge_columns: tuple[str, ...] = ()
    edge_spec: FeatureSpec = field(default_factory=FeatureSpec)
    """For the summaries of each node's edge rows, which are the last columns of the matrix."""
    learnt: Ints | None = None
    """With a split by date, the positions among ``ids`` of the nodes that training saw."""

    @classmethod
    def fit(cls, graph: Graph, config: Config) -> Self:
        ids, learnt = graph.ids, None if graph.present is None else np.flatnonzero(graph.present)
        task, graph = task_named(config.task), compacted(graph)
        serves_ids = "ids" in choices("inputs", config.task)
        if config.edge_features and config.inputs == "auto" and graph.x is None:
            source, spec = "edges", FeatureSpec()
        elif config.inputs == "structure" or (graph.x is None and not serves_ids):
            source, spec = "structure", FeatureSpec.fit(structure(graph))
        elif config.inputs == "ids" or graph.x is None:
            source, spec = "ids", FeatureSpec()
        else:
            source, spec = "ids and features" if task.learns_ids else "features", graph.spec
        norm = config.feature_norm
        if norm == "auto":
            by_row = "features" in source and task.row_normalises and like_word_counts(graph)
            norm = "row" if by_row else "standard"
        if not config.edge_features:
            return cls(source, norm, spec, ids, learnt=learnt if source == "ids" else None)
        columns = chosen(graph, config.edge_features)
        return cls(source, norm, spec, ids, columns, FeatureSpec.fit(_summaries(graph, columns)))

    @cached_property
    def names(self) -> list[str]:
        """Of the matrix's columns, unless they are ids."""
        return [*self.spec.names, *self.edge_spec.names]

    @property
    def caveat(self) -> str:
        """What to add to the name of a model that reads these inputs and no neighbour."""
        if self.edge_spec.width:
            return ", reading summaries of a node's own edges"
        words = {"ids": ", with only ids to go on", "structure": ", reading degrees"}
        return words.get(self.source, "")

    def matrix(self, graph: Graph) -> Matrix:
        if self.edge_spec.width:
            summarised = self.edge_spec.standardise(self._of_edges(graph))
            own = [self._columns(graph)] if self.spec.width else []
            return beside(*own, summarised)
        if self.source == "ids":
            return self._one_hot(graph.ids, graph.keyed)
        if self.source == "ids and features":
            blocks = [self._one_hot(graph.ids), sp.csr_array(self._columns(graph))]
            return sp.csr_array(sp.hstack(blocks, format="csr"))
        return self._columns(graph)

    def unscaled(self, graph: Graph) -> Matrix:
        """The columns of ``names``, in the user's units."""
        own = [self._of_nodes(graph)] if self.spec.width else []
        summarised = [self._of_edges(graph)] if self.edge_spec.width else []
        return beside(*own, *summarised)

    def _of_edges(self, graph: Graph) -> Matrix:
        return self.edge_spec.encode(_summaries(graph, self.edge_columns))

    def _of_nodes(self, graph: Graph) -> Matrix:
        if self.source == "structure":
            return self.spec.encode(structure(graph))
        if graph.attributes is None:
            raise InputError(
                "The model reads node features, and this graph has none. Give its node table."
            )
        x = graph.x if self.spec is graph.spec else self.spec.encode(graph.attributes)
        assert x is not None
        return x

    def _columns(self, graph: Graph) -> Matrix:
        x = self._of_nodes(graph)
        if self.norm == "row":
            total = abs(x).sum(axis=1, dtype=np.float64)
            return compact(sp.diags_array(1 / np.where(total > 0, total, 1)) @ x)
        return self.spec.standardise(x) if self.norm == "standard" else x

    def describe(self) -> str:
        if self.source == "ids":
            return "one-hot ids, which cannot serve new nodes"
        of_edges = f"{self.edge_spec.width:,} summaries of each node's edges"
        if self.source == "edges":
            return of_edges
        scaled = sum(column.kind == "number" for column in self.spec.numbers)
        standardised = f"{scaled:,} standardised" if scaled else "none dense enough to standardise"
        treatment = {"row": "row-normalised", "standard": standardised, "none": "left as they are"}
        kind = "structural features" if self.source == "structure" else "features"
        ids = "one-hot ids and " if "ids" in self.source else ""
        text = f"{ids}{self.spec.width:,} {kind}, {treatment[self.norm]}"
        return f"{text}, and {of_edges}" if self.edge_spec.width else text

    def _one_hot(self, ids: pd.Index, keyed: bool = False) -> sp.csr_array:
        """A new row of related tables has no vector of its own, and is known by its keys."""
        known = np.arange(len(ids)) if ids is self.ids else self.ids.get_indexer(ids)
        if (known < 0).any() and not keyed:
            new = ids[known < 0]
            raise InputError(
                f"The model learnt one vector for each id it was trained on, so it cannot score "
                f"the {len(new):,} new nodes, such as {', '.join(new[:3])}. Train on the new "
                "graph, or with node features or with inputs=structure, which serve any node."
            )
        # One row more, of zeros, is where an unknown id's −1 points.
        rows = sp.eye_array(len(self.ids) + 1, len(self.ids), dtype=np.float32, format="csr")[known]
        return rows if self.learnt is None else rows[:, self.learnt]


def _summaries(graph: Graph, columns: tuple[str, ...]) -> Attributes:
    return shared(graph, "edge summaries", columns, lambda: summaries(graph, columns))


def structure(graph: Graph) -> Attributes:
    """Each node's degree, its neighbours' degrees and how far it reaches, on a log scale."""
    linked = matrix = graph.matrix
    if graph.weights is not None:
        linked = sp.csr_array(matrix != 0, dtype=np.float64)
    degree = linked.sum(axis=1)
    log_degree = np.log1p(degree)
    count = np.maximum(degree, 1)
    mean = linked @ log_degree / count
    degrees = sp.csr_array(
        (log_degree[linked.indices], linked.indices, linked.indptr), matrix.shape
    )
    columns = {
        "degree": log_degree,
        "neighbour_degree_mean": mean,
        "neighbour_degree_std": np.sqrt((linked @ log_degree**2 / count - mean**2).clip(0)),
        "neighbour_degree_max": degrees.max(axis=1).toarray(),
        "two_step_walks": np.log1p(linked @ degree),
        "in_degree": log_degree if graph.forwards else np.log1p(linked.sum(axis=0)),
        "strength": np.log1p(matrix.sum(axis=1)),
    }
    return Attributes(np.column_stack(list(columns.values())), tuple(columns))


def like_word_counts(graph: Graph) -> bool:
    """Whether all columns share one unit. Dividing by a row's sum would ruin any other table."""
    return (
        isinstance(graph.x, sp.csr_array)
        and not (graph.x.data < 0).any()
        and all(column.kind != "number" for column in graph.spec.numbers)
    )
