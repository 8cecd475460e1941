"""AnnData's ``.h5ad``: cells, their neighbour graph, their annotations and their expression."""

import io
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from gcn_core.loading.formats.arrays import feature_matrix, first_array, of_matrix
from gcn_core.loading.formats.files import File, parsing
from gcn_core.loading.limits import check_limit
from gcn_core.loading.names import distinct_names
from gcn_core.loading.notes import itemised, listed
from gcn_core.loading.table import RawGraph, Table
from gcn_core.system.errors import InputError


def read_h5ad(file: File) -> RawGraph:
    try:
        import h5py
    except ImportError:
        raise InputError(
            f"{file.name} is an HDF5 file. To read .h5ad, run: pip install 'gcn-depth-lab[h5ad]'"
        ) from None
    with parsing(file.name, "AnnData"), h5py.File(io.BytesIO(file.data)) as root:
        # Only what lies in the file itself: HDF5 can also point at other files on this machine.
        items: dict[str, Any] = {}
        root.visititems(items.__setitem__)
        arrays = [item for item in items.values() if isinstance(item, h5py.Dataset)]
        if any(array.external or array.is_virtual for array in arrays):
            raise InputError(f"{file.name} keeps data in other files. Save it as one.")
        check_limit(file.name, sum(array.nbytes for array in arrays), "bytes when unpacked")
        return _source(file.name, items)


def _source(name: str, items: dict[str, Any]) -> RawGraph:
    if "obs" not in items or "_index" not in items["obs"].attrs:
        raise InputError(
            f"{name} is HDF5, but not AnnData of version 0.7 or later. If it is older, save it "
            "again with a recent anndata: anndata.read_h5ad(old).write_h5ad(new)"
        )
    of_cells = ("obs/", "var/", "X/")
    parts = [path for path in items if path.count("/") == 1 and not path.startswith(of_cells)]
    graphs = [path for path in parts if path.startswith("obsp/")]
    linked = [path for path in graphs if "connectivities" in path] or graphs
    if len(linked) != 1 and "obsp/connectivities" not in linked:
        raise InputError(
            f"{name} has no one graph of its cells; it has {listed(graphs) or 'none'}. Store one "
            "as obsp['connectivities'], as scanpy.pp.neighbors does."
        )
    chosen = "obsp/connectivities" if len(linked) > 1 else linked[0]
    links = _matrix(items, chosen)
    # A distance is no strength: it would weigh the furthest neighbour most.
    raw = of_matrix((links != 0) * 1.0 if "distance" in chosen else links, name)
    columns = [(key, _column(items, f"obs/{key}")) for key in items["obs"].attrs["column-order"]]
    ids = raw.own[0].cells["id"]
    cells = Table.of(name, [("id", ids), ("cell", _index(items, "obs")), *columns], "cell")
    matrix = None
    if "X" in items and len(genes := _index(items, "var")):
        matrix = feature_matrix(_matrix(items, "X"), name)
        named = replace(matrix.attributes, names=tuple(distinct_names(map(str, genes))))
        matrix = replace(matrix, attributes=named)
    unused = itemised(f"Parts of {name} left unused", (path for path in parts if path != chosen))
    coded = [k for k, _ in columns if f"obs/{k}/codes" in items or f"obs/__categories/{k}" in items]
    own = cells.declaring(roles={"id": "id", "name": "cell"}, categories=frozenset(coded))
    return RawGraph(raw.edges.noting(unused), (own,), matrix)


def _index(items: dict[str, Any], frame: str) -> Any:
    return _column(items, f"{frame}/{items[frame].attrs['_index']}")


def _column(items: dict[str, Any], path: str) -> Any:
    item = items[path]
    if f"{path}/values" in items:
        values = pd.Series(_column(items, f"{path}/values"), dtype=object)
        return values.mask(items[f"{path}/mask"][()])
    frame, _, key = path.partition("/")
    for codes, titles in (
        (f"{path}/codes", f"{path}/categories"),
        (path, f"{frame}/__categories/{key}"),
    ):
        if titles in items:
            return np.array([*_column(items, titles), None], object)[items[codes][()]]
    return item.asstr()[()] if item.dtype.kind in "OS" else item[()]


def _matrix(items: dict[str, Any], path: str) -> Any:
    if f"{path}/data" not in items:
        return items[path][()]
    about = items[path].attrs
    arrays = {f"m.{key}": items[f"{path}/{key}"][()] for key in ("data", "indices", "indptr")}
    layout = np.array(about["encoding-type"].removesuffix("_matrix"))
    return first_array(arrays | {"m.shape": about["shape"], "m.format": layout}, ("m",))
