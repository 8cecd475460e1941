"""What each layer of a model did to a graph's nodes, with no reference to the model."""

from dataclasses import dataclass
from typing import IO

import numpy as np
import pandas as pd

from gcn_core.system.archive import PathLike, pack, replacing, unpacking
from gcn_core.values.arrays import Floats, Ints

VERSION = 2


@dataclass(frozen=True, eq=False, repr=False)
class Trace:
    """Activations and their measures, from the input features to the output."""

    layers: pd.DataFrame
    """One row a layer: ``layer``, ``name``, ``kind`` and the measures."""
    activations: tuple[Floats, ...]
    """One row a node. A very wide layer is kept as a random projection; ``notes`` says so."""
    ids: pd.Index
    y: Ints | None = None
    classes: tuple[str, ...] = ()
    epoch: int | None = None
    notes: tuple[str, ...] = ()
    pooled: bool = False
    """Whether rows are whole graphs. ``mean_cosine`` and ``spread`` are then within each graph."""
    total: int = 0
    """How many rows were measured. Of a large graph, only a fixed sample of them is kept."""
    number: Floats | None = None
    """A label that is a number. ``y`` and ``classes`` are then its bands."""

    def save(self, path: PathLike) -> None:
        """Write an ``.npz`` that ``open_trace`` and the dashboard read."""
        header = {
            "layers": self.layers.to_dict("list"),
            "ids": list(self.ids),
            "classes": self.classes,
            "epoch": self.epoch,
            "notes": self.notes,
            "pooled": self.pooled,
            "total": self.total,
        }
        arrays: dict[str, Floats | Ints] = {f"layer_{k}": h for k, h in enumerate(self.activations)}
        labels = {"y": self.y, "number": self.number}
        arrays |= {name: values for name, values in labels.items() if values is not None}
        with replacing(path) as file:
            pack(file, "trace", VERSION, header, arrays)

    def __repr__(self) -> str:
        return f"Trace(layers={len(self.layers)}, nodes={len(self.ids)}, epoch={self.epoch})"


def open_trace(source: PathLike | IO[bytes]) -> Trace:
    """Read what ``Trace.save`` wrote."""
    with unpacking(source, "trace", VERSION) as (header, arrays):
        layers = pd.DataFrame(header["layers"])
        ids = pd.Index(header["ids"], dtype=str)
        return Trace(
            layers,
            tuple(np.reshape(arrays[f"layer_{k}"], (len(ids), -1)) for k in range(len(layers))),
            ids,
            arrays.get("y"),
            tuple(header["classes"]),
            header["epoch"],
            tuple(header["notes"]),
            header["pooled"],
            header.get("total", len(ids)),
            arrays.get("number"),
        )
