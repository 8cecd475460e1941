"""A user's own layer in our stack. It sees what PyG would give it: x, edge_index, edge_weight."""

import inspect
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache, partial
from itertools import chain

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from gcn_core.models.model import Footprint, Model, Place, neighbour_mean
from gcn_core.models.stack import dense, stack
from gcn_core.nn.adjacency import Adjacency
from gcn_core.nn.devices import CPU, upload
from gcn_core.nn.encoder import Block
from gcn_core.nn.sparse import Sparse
from gcn_core.settings.config import Config
from gcn_core.settings.own_layer import CONTRACT, OwnLayer, blaming
from gcn_core.system.errors import CodeError, InputError
from gcn_core.values.graph import Graph

WIDEST = 4096
"""The layer's input is dense. Wider inputs, such as one-hot ids, pass a dense layer first."""
MIXED = 48
"""The columns that ``mix`` takes at a time. It suits most numbers of attention heads."""
_drawing = threading.Lock()


class Own(nn.Module):
    def __init__(
        self, own: OwnLayer, inputs: int, outputs: int, rng: np.random.Generator, weighted: bool
    ) -> None:
        super().__init__()
        if own.make is None:
            raise InputError(missing(own))
        self.title, self.outputs, self.rng = own.short, outputs, rng
        with blaming(f"The layer {own.short}({inputs}, {outputs}) failed"), self._drawing(CPU):
            self.layer = own.make(inputs, outputs)
        if not isinstance(self.layer, nn.Module):
            raise InputError(f"{own.short} gave no module. {CONTRACT}")
        self.weighted = (
            weighted and "edge_weight" in inspect.signature(self.layer.forward).parameters
        )
        if any(map(nn.parameter.is_lazy, chain(self.parameters(), self.buffers()))):
            self(torch.zeros(2, inputs, dtype=torch.float32), Adjacency.identity(2))

    def forward(self, h: Tensor | Sparse, adjacency: Adjacency) -> Tensor:
        x = h.dense() if isinstance(h, Sparse) else h.clone()  # The layer may work in place.
        edges = {}
        if self.weighted:
            weights = adjacency.weights[adjacency.weights > 0]
            edges["edge_weight"] = upload(torch.tensor(weights, dtype=torch.float32), x.device)
        with blaming(f"The layer {self.title} failed"), self._drawing(x.device):
            out = self.layer(x, torch.stack(adjacency.pairs[::-1]), **edges)
        if not isinstance(out, Tensor) or out.shape != (len(x), self.outputs):
            found = f"the shape {tuple(out.shape)}" if isinstance(out, Tensor) else "no tensor"
            raise InputError(
                f"The layer {self.title} returned {found}, and must return ({len(x)}, "
                f"{self.outputs}): a row for each node, as wide as it was made. If it can have "
                "only some widths, set --dense-head and a --hidden that suits it."
            )
        learns = x.requires_grad or any(True for _ in self.parameters())
        if learns and self.training and torch.is_grad_enabled() and not out.requires_grad:
            raise CodeError(f"The layer {self.title} returned a tensor that has no gradient.")
        return adjacency.own(out).float()

    @contextmanager
    def _drawing(self, device: torch.device) -> Iterator[None]:
        """Such layers draw from torch's global generator, so it is lent the run's own seed."""
        source = torch.cuda.default_generators[device.index] if device.type == "cuda" else None
        generator = source or torch.default_generator
        seed = int(self.rng.integers(2**63)) if self.training else 0
        with _drawing:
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


def blocks(own: OwnLayer, whole: Place) -> Iterator[Block]:
    def layer(place: Place) -> Own:
        return Own(own, place.inputs, place.outputs, place.init.rng, place.weighted)

    if whole.inputs > WIDEST:
        yield dense("embedding", whole, whole.inputs, whole.config.hidden, relu=True)
        whole = whole._replace(inputs=whole.config.hidden)
    # Not in place: the layer may need its own output for its gradient.
    yield from stack(layer, torch.relu)(whole)


@torch.no_grad()
def mix(own: OwnLayer, h: Tensor, adjacency: Adjacency) -> Tensor:
    """The layer with each weight matrix set to I and each bias to 0, which leaves its mixing."""
    layer = Own(own, MIXED, MIXED, np.random.default_rng(0), True).float().eval()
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
    return Footprint(max(config.depth, 1), 1, width, 2 * config.hidden, 3 * width)


def _reads_weights(own: OwnLayer) -> bool:
    with suppress(InputError):  # Training will say what is wrong, at the widths that it needs.
        return Own(own, MIXED, MIXED, np.random.default_rng(0), True).weighted
    return True


@lru_cache(maxsize=64)
def model_of(own: OwnLayer, present: bool) -> Model:
    """``present`` keeps a layer that a file only names from standing in for the real one."""
    return Model(
        title=own.short,
        blocks=partial(blocks, own),
        operator=lambda graph, config: Adjacency.of(graph, "none", self_loops=False),
        stand_in=neighbour_mean,
        mix=partial(mix, own),
        reads_weights=_reads_weights(own),
        footprint=footprint,
    )
