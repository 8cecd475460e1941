"""One encoder for every network: the list of blocks that its model lays out."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import cast

import torch
from torch import Tensor, nn

from gcn_core.nn.adjacency import Adjacency
from gcn_core.nn.dropout import Dropout
from gcn_core.nn.sparse import Sparse, first


class Block(nn.Module):
    """Dropout, a layer, the initial connection, a row-wise step, an activation, the residual.

    A block without an activation returns logits or embeddings. The last block may read all earlier
    outputs, side by side.
    """

    def __init__(
        self,
        name: str,
        layer: nn.Module,
        dropout: Dropout | None = None,
        alpha: float = 0.0,
        then: nn.Module | None = None,
        activation: Callable[[Tensor], Tensor] | None = None,
        residual: bool = False,
        reads_all: bool = False,
    ) -> None:
        super().__init__()
        self.name, self.layer, self.dropout, self.alpha = name, layer, dropout, alpha
        self.then, self.activation = then, activation
        self.residual, self.reads_all = residual, reads_all
        self.hops: int = getattr(layer, "hops", 1)
        self.reads_initial: bool = getattr(layer, "reads_initial", False)

    def forward(self, h: Tensor | Sparse, adjacency: Adjacency, initial: Tensor | None) -> Tensor:
        further = [initial] if self.reads_initial else []
        out = self.layer(self.dropout(h) if self.dropout else h, adjacency, *further)
        if self.alpha:
            out = out.lerp(first(initial, len(out)), self.alpha)
        if self.then:
            out = self.then(out)
        if self.activation:
            out = self.activation(out)
        return out + first(h, len(out)) if self.residual else out


class Encoder(nn.Module):
    """Node features in; for each node, class logits or an embedding out."""

    def __init__(
        self,
        blocks: Iterable[Block],
        input_dropout: bool = True,
        vectors: nn.Parameter | None = None,
    ) -> None:
        super().__init__()
        self.vectors = vectors
        self.blocks = cast(Sequence[Block], nn.ModuleList(blocks))
        if not input_dropout:
            self.blocks[0].dropout = None
        self.hops = sum(block.hops for block in self.blocks)
        self.float()  # Whatever torch's default type is.

    def activations(self, x: Tensor | Sparse, adjacency: Adjacency) -> Iterator[Tensor]:
        """Each block's output in turn."""
        h, initial = x, None
        earlier: list[Tensor] = []
        jumping = self.blocks[-1].reads_all
        for block in self.blocks:
            if (block.alpha or block.reads_initial) and initial is None:
                initial = h
            if block.reads_all:
                h = torch.cat([first(e, adjacency.size) for e in earlier], dim=1)
            h = out = block(h, adjacency, initial)
            adjacency = adjacency.after(block.hops)
            if jumping:
                earlier.append(out)
            yield out

    def output(self, last: Tensor) -> Tensor:
        """The last block's rows, then any vectors that the task learns beside them."""
        return last if self.vectors is None else torch.cat([last, self.vectors])

    def forward(self, x: Tensor | Sparse, adjacency: Adjacency) -> Tensor:
        return self.output(deque(self.activations(x, adjacency), maxlen=1)[0])
