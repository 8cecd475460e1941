"""A user's own layer in our stack. It sees what PyG would give it."""

import inspect
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import lru_cache, partial
from itertools import chain
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from gcn_core.models import own_edges
from gcn_core.models.model import Footprint, Model, Place
from gcn_core.models.stack import dense, stack
from gcn_core.nn.adjacency import Adjacency
from gcn_core.nn.devices import CPU, upload
from gcn_core.nn.encoder import Block
from gcn_core.nn.sparse import Sparse
from gcn_core.settings.config import Config, applies
from gcn_core.settings.own_layer import CONTRACT, OwnLayer, blaming
from gcn_core.system.errors import CodeError, InputError
from gcn_core.values.graph import Graph

WIDEST = 4096
"""The layer's input is dense. Wider inputs, such as one-hot ids, pass a dense layer first."""
MIXED = 48
"""The columns that ``mix`` takes at a time. It suits most numbers of attention heads."""
LONGEST_REACH = 16
_lending = threading.Lock()


class Own(nn.Module):
    def __init__(
        self,
        own: OwnLayer,
        inputs: int,
        outputs: int,
        rng: np.random.Generator,
        weighted: bool = True,
        edge_width: int = 0,
        hops: int = 1,
    ) -> None:
        super().__init__()
        if own.make is None:
            raise InputError(missing(own))
        self.title, self.outputs, self.rng, self.hops = own.short, outputs, rng, hops
        with blaming(f"The layer {own.short}({inputs}, {outputs}) failed"), self._drawing(CPU):
            self.layer = own.make(inputs, outputs)
        if not isinstance(self.layer, nn.Module):
            raise InputError(f"{own.short} gave no module. {CONTRACT}")
        for part in self.layer.modules():  # It would keep the first graph that it sees.
            if getattr(part, "cached", False) is True:
                vars(part)["cached"] = False
        self.takes = {*inspect.signature(self.layer.forward).parameters}
        if not weighted:
            self.takes.discard("edge_weight")
        self.reads_initial = "x_0" in self.takes
        lazy = any(map(nn.parameter.is_lazy, chain(self.parameters(), self.buffers())))
        if "edge_attr" in self.takes and edge_width:
            self._try_edge_attr(inputs, edge_width)
        elif lazy:
            self._try(inputs, abs(getattr(self.layer, "edge_dim", None) or 0))

    def _try(self, inputs: int, edge_width: int) -> None:
        attr = np.zeros((2, edge_width), np.float32) if edge_width else None
        x = torch.zeros(2, inputs, dtype=torch.float32)
        self(x, replace(Adjacency.identity(2), edge_attr=attr), x)

    def _try_edge_attr(self, inputs: int, edge_width: int) -> None:
        """Many of PyG's layers name that argument, and fail on it unless made with an edge_dim."""
        self.eval()
        try:
            self._try(inputs, edge_width)
        except CodeError as error:
            if getattr(self.layer, "edge_dim", None):
                raise CodeError(f"{error} Here edge_attr has {edge_width} columns.") from error
            self.takes.remove("edge_attr")
        self.train()

    def forward(
        self, h: Tensor | Sparse, adjacency: Adjacency, initial: Tensor | None = None
    ) -> Tensor:
        x = h.dense() if isinstance(h, Sparse) else h.clone()  # The layer may work in place.
        edge_index, named = torch.stack(adjacency.pairs[::-1]), self._of_edges(adjacency, x.device)
        with blaming(f"The layer {self.title} failed"), self._drawing(x.device):
            if self.reads_initial:
                x_0 = (x if initial is None else initial)[: len(x)].clone()
                out = self.layer(x, x_0=x_0, edge_index=edge_index, **named)
            else:
                out = self.layer(x, edge_index, **named)
        if not isinstance(out, Tensor) or out.shape != (len(x), self.outputs):
            raise InputError(self._misshapen(out, len(x)))
        learns = x.requires_grad or any(True for _ in self.parameters())
        if learns and self.training and torch.is_grad_enabled() and not out.requires_grad:
            raise CodeError(f"The layer {self.title} returned a tensor that has no gradient.")
        return adjacency.after(self.hops - 1).own(out).float()

    def _of_edges(self, adjacency: Adjacency, device: torch.device) -> dict[str, Tensor]:
        kept, found = adjacency.weights > 0, {}
        if "edge_weight" in self.takes:
            found["edge_weight"] = torch.tensor(adjacency.weights[kept], dtype=torch.float32)
        if "edge_type" in self.takes:
            types = np.zeros(len(kept)) if adjacency.relations is None else adjacency.relations
            found["edge_type"] = torch.tensor(types[kept], dtype=torch.long)
        if "edge_attr" in self.takes and adjacency.edge_attr is not None:
            found["edge_attr"] = torch.tensor(adjacency.edge_attr[kept])
        return {name: upload(values, device) for name, values in found.items()}

    def _misshapen(self, out: object, nodes: int) -> str:
        found = f"the shape {tuple(out.shape)}" if isinstance(out, Tensor) else "no tensor"
        advice = "If it can have only some widths, set --dense-head and a --hidden that suits it."
        heads = getattr(self.layer, "heads", 1)
        if isinstance(out, Tensor) and out.shape == (nodes, heads * self.outputs):
            advice = f"Its {heads} heads stand side by side: make it with concat=False."
        return (
            f"The layer {self.title} returned {found}, and must return ({nodes}, {self.outputs}): "
            f"a row for each node, as wide as it was made. {advice}"
        )

    @contextmanager
    def _drawing(self, device: torch.device) -> Iterator[None]:
        """Such layers draw from torch's global generator, so it is lent the run's own seed."""
        source = torch.cuda.default_generators[device.index] if device.type == "cuda" else None
        generator = source or torch.default_generator
        seed = int(self.rng.integers(2**63)) if self.training else 0
        with _lending:
            state = generator.get_state()
            try:
                generator.manual_seed(seed)
                yield
            finally:
                generator.set_state(state)


def missing(own: OwnLayer) -> str:
    return (
        f"This run was trained with the layer {own}, and a file never causes an import. Pass the "
        f"layer again: open_run(path, model={own.short}), or --model {own} to predict or to app."
    )


def blocks(own: OwnLayer, traits: "Traits", whole: Place) -> Iterator[Block]:
    def layer(place: Place) -> Own:
        sizes, rng = (place.inputs, place.outputs), place.init.rng
        return Own(own, *sizes, rng, place.weighted, place.edge_width, traits.reach)

    keeps_width = "x_0" in traits.takes  # So dense layers stand around it.
    if keeps_width and applies("dense_head", vars(whole.config)):
        whole = whole._replace(config=whole.config.but(dense_head=True))
    if whole.inputs > WIDEST or keeps_width:
        yield dense("embedding", whole, whole.inputs, whole.config.hidden, relu=True)
        whole = whole._replace(inputs=whole.config.hidden)
    # Not in place: the layer may need its own output for its gradient.
    yield from stack(layer, torch.relu)(whole)


@torch.no_grad()
def mix(own: OwnLayer, h: Tensor, adjacency: Adjacency) -> Tensor:
    """The layer with each weight matrix set to I and each bias to 0, which leaves its mixing."""
    width = 0 if adjacency.edge_attr is None else adjacency.edge_attr.shape[1]
    layer = Own(own, MIXED, MIXED, np.random.default_rng(0), edge_width=width).float().eval()
    for name, values in layer.named_parameters():
        if values.dim() >= 2 and min(values.shape[-2:]) >= MIXED:
            rows, columns = (torch.arange(size) % MIXED for size in values.shape[-2:])
            values.copy_(rows[:, None] == columns)
        elif name.endswith("bias"):
            values.zero_()
    padded = pad(h, (0, -h.shape[1] % MIXED))
    return torch.cat([layer(x, adjacency) for x in padded.split(MIXED, 1)], 1)[:, : h.shape[1]]


def footprint(config: Config, graph: Graph) -> Footprint:
    """PyG's layers make a message for each edge, and many do so before they narrow the input."""
    width = graph.spec.width or graph.num_nodes
    width = width if width <= WIDEST else config.hidden
    layers, kept = max(config.depth, 1), 2 * config.hidden
    return Footprint(layers, extra_weights=1, passing=width, kept=kept, by_node=3 * width)


class Traits(NamedTuple):
    takes: frozenset[str] = frozenset({"edge_weight"})
    """The names of its arguments."""
    reach: int = 1


@torch.no_grad()
def _traits(own: OwnLayer) -> Traits:
    """Its reach is how far along a path a change at one end is felt."""
    found, n = Traits(), LONGEST_REACH + 1
    with suppress(InputError):  # Training will say what is wrong, at the widths that it needs.
        rng = np.random.default_rng(0)
        layer = Own(own, MIXED, MIXED, rng).float().eval()
        found = Traits(frozenset(layer.takes))
        steps = np.stack([np.arange(n - 1), np.arange(1, n)])
        path = Adjacency.of(Graph("path", pd.RangeIndex(n), steps), "none", self_loops=False)
        x = torch.tensor(rng.normal(size=(n, MIXED)), dtype=torch.float32)
        before = layer(x, path)
        x[0] *= 100
        felt = np.flatnonzero((layer(x, path) != before).any(dim=1))
        found = found._replace(reach=int(felt.max(initial=1)))
    return found


@lru_cache(maxsize=64)
def model_of(own: OwnLayer, present: bool) -> Model:
    """``present`` keeps a layer that a file only names from standing in for the real one."""
    traits = _traits(own)
    return Model(
        title=own.short,
        blocks=partial(blocks, own, traits),
        operator=partial(own_edges.operator, traits.takes),
        stand_in=partial(own_edges.operator, traits.takes, norm="row"),
        mix=partial(mix, own),
        reads_weights="edge_weight" in traits.takes,
        reads_rows=bool(traits.takes & {"edge_type", "edge_attr"}),
        reach=traits.reach,
        footprint=footprint,
    )
