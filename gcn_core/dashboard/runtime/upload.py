"""A visitor's own files, their reading, and the graph that came of it."""

import copy
import hashlib
import time
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from operator import attrgetter
from typing import Any, Self

import numpy as np

from gcn_core.loading.bundled import DATASETS, load
from gcn_core.loading.notes import UnclearRole
from gcn_core.loading.read import read
from gcn_core.system.errors import InputError
from gcn_core.values.graph import Graph
from gcn_core.values.load_report import Role


def rewound(files: dict[str, Any]) -> dict[str, Any]:
    """Copies, as a reading that has been replaced may still be moving through the same files."""
    return {
        part: list(map(copy.copy, given)) if isinstance(given, list) else copy.copy(given)
        for part, given in files.items()
    }


@dataclass(frozen=True, eq=False)
class Upload:
    """Files and the user's corrections, kept because a page switch clears the upload widgets."""

    files: dict[str, Any]
    """Uploaded contents or paths, or lists of them."""
    options: dict[str, Any] = field(default_factory=dict)
    roles: tuple[Role, ...] = ()
    error: str = ""

    def reading(self) -> Iterator["LoadedGraph | Self"]:
        """Yield the graph, or else this upload with the reason why there is none."""
        files = rewound(self.files)
        try:
            graph = read(**files, **self.options)
        except InputError as error:
            roles = error.roles if isinstance(error, UnclearRole) else self.roles
            yield replace(self, error=str(error), roles=roles)
        else:
            loaded = LoadedGraph(graph, replace(self, error="", roles=graph.report.roles))
            assert loaded.key  # Hashing a large graph takes too long for a page to do it.
            yield loaded


@dataclass(frozen=True, eq=False)
class LoadedGraph:
    """A graph, with the upload that it was read from if there is one to correct."""

    graph: Graph
    upload: Upload | None = None
    arrived: float = field(default_factory=time.monotonic)

    @cached_property
    def dataset(self) -> str | None:
        """The bundled graph that this is. A saved run may hold an older one of the same name."""
        name = self.graph.report.arguments.get("dataset")
        same = name in DATASETS and load(name).fingerprint == self.graph.fingerprint
        return name if same else None

    @cached_property
    def key(self) -> str:
        """Names the graph in addresses and in the keys of work. It gives none of the data away."""
        facts = (self.graph.key, self.graph.name, self.graph.report.arguments)
        return self.dataset or hashlib.sha256(repr(facts).encode()).hexdigest()[:12]

    def gave(self, saved: Graph) -> bool:
        """Whether a saved run's graph came from this. It lacks the edge columns never read."""
        graph = self.graph
        facts = attrgetter("name", "fingerprint", "schema", "split_by", "repeats")
        if not self.upload or facts(graph) != facts(saved):
            return False
        places = {column: k for k, column in enumerate(graph.edge_columns)}
        if not places.keys() >= {*saved.edge_columns}:
            return False
        read = [places[column] for column in saved.edge_columns]
        own, kept = np.asarray(graph.arcs.values), np.asarray(saved.arcs.values)
        return not read or np.array_equal(own[read], kept, equal_nan=True)
