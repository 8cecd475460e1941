"""The stage: a layer's cloud beside its cosines, drawn by the scripts in this folder.

They need no library and call no server, so the dashboard and a notebook share them. ``scene`` is
all that they are told of one model.
"""

import base64
import json
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from gcn_core.measures.projection import Picture, sample
from gcn_core.measures.record import KEPT_ROWS
from gcn_core.measures.smoothness import COLLAPSED
from gcn_core.plots import cosine, panels, style
from gcn_core.values.arrays import Floats, Ints
from gcn_core.values.graph import Graph
from gcn_core.values.trace import Trace

Scene = dict[str, Any]
MOST_EDGES = 60_000
_BANDS = ("#482878", "#31688E", "#21918C", "#5EC962", "#E5CF1A")


@cache
def source(name: str) -> str:
    return Path(__file__).with_name(name).read_text("utf-8")


def script() -> str:
    """It defines ``Stage``. A host adds the lines that mount one."""
    return "".join(map(source, ("stacks.js", "cloud.js", "cosines.js", "stage.js")))


def encode(scenes: Iterable[Scene]) -> str:
    return json.dumps(list(scenes), allow_nan=False)


def scene(
    picture: Picture,
    sized: bool = True,
    graph: Graph | None = None,
    marks: panels.Marks = panels.NO_MARKS,
    title: str = "",
) -> Scene:
    """With the trace's ``graph``, hovering a node draws its edges."""
    trace, rows = picture.trace, picture.nodes
    sampled, table = cosine.heatmap_rows(trace), trace.layers.to_dict("records")
    groups = np.full(len(trace.ids), -1) if trace.y is None else trace.y
    shown = np.unique(groups[np.r_[rows, sampled]])
    layers = [
        {
            "name": table[k]["name"],
            "number": k,
            "collapsed": panels.has_collapsed(trace, k),
            "facts": panels.facts(trace, k),
            "points": _packed(cloud, np.int16),
            "cosines": _packed(cosine.pairwise(trace, k, sampled), np.int8),
        }
        for k, cloud in zip(picture.layers, panels.clouds(picture, sized), strict=True)
    ]
    edges, degrees = _edges(trace, rows, graph)
    return {
        "title": title,
        "method": picture.method,
        "epoch": trace.epoch,
        "caption": panels.caption(picture, sized),
        "layers": layers,
        "opening": max(len(layers) - 2, 1),
        "rows": rows.tolist(),
        "ids": list(trace.ids[rows]),
        "groups": shown.searchsorted(groups[rows]).tolist(),
        "legend": [_legend_entry(trace, group) for group in shown.tolist()],
        "sampled": {
            "ids": list(trace.ids[sampled]),
            "groups": shown.searchsorted(groups[sampled]).tolist(),
        },
        "curves": [
            {"name": name, "colour": colour, "values": np.ma.masked_invalid(values).tolist()}
            for name, colour, values in cosine.means(trace)
        ],
        "lastLayer": len(table) - 1,
        "collapsedFrom": COLLAPSED,
        "edges": base64.b64encode(edges.astype("<u2").tobytes()).decode(),
        "degrees": degrees.tolist(),
        "picked": np.flatnonzero(np.isin(rows, marks.picked)).tolist(),
        "neighbours": np.flatnonzero(np.isin(rows, marks.neighbours)).tolist(),
    }


def _legend_entry(trace: Trace, group: int) -> dict[str, str]:
    if group < 0:
        return {"name": "unlabelled", "colour": style.GREY}
    colour = style.colour(group) if trace.number is None else _BANDS[group % len(_BANDS)]
    return {"name": trace.classes[group], "colour": colour}


def _edges(trace: Trace, rows: Ints, graph: Graph | None) -> tuple[NDArray[Any], NDArray[Any]]:
    """The pairs of drawn nodes that an edge joins, and each drawn node's neighbours in all."""
    if graph is None or trace.pooled:
        return np.zeros(0), np.zeros(0)
    nodes = sample(graph.num_cases, KEPT_ROWS)[rows]
    near = graph.matrix[nodes] + graph.matrix[:, nodes].T if graph.directed else graph.matrix[nodes]
    among = sp.csr_array(near)[:, nodes]
    degrees = (near != 0).sum(axis=1) - (among.diagonal() != 0)
    pairs = np.column_stack(sp.triu(among, 1).nonzero())
    return pairs[sample(len(pairs), MOST_EDGES)], degrees


def _packed(values: Floats, kind: type[np.signedinteger[Any]]) -> str:
    """Numbers from −1 to 1 as whole ones, with the lowest of those for NaN."""
    limits = np.iinfo(kind)
    whole = np.nan_to_num(np.round(values * limits.max), nan=limits.min)
    return base64.b64encode(whole.astype(np.dtype(kind).newbyteorder("<")).tobytes()).decode()
