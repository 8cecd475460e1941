"""A network and its optimiser on a device. This is the definition of a step and of validation."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import cached_property
from typing import Any

import numpy as np
import scipy.sparse as sp
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from gcn_core.measures.record import Recorded
from gcn_core.nn import devices
from gcn_core.nn.adjacency import Adjacency
from gcn_core.nn.encoder import Encoder
from gcn_core.nn.layers import OVER_NODES, PairNorm, add_bias
from gcn_core.nn.sampling import Sampler
from gcn_core.nn.sparse import Sparse
from gcn_core.tasks import task_named
from gcn_core.tasks.terms import Batch, Epoch, Targets
from gcn_core.training.learner import Effects, Learner
from gcn_core.training.setup import Setup, Weights, as_tensor
from gcn_core.values.arrays import Floats, Ints, dense


class Network(Learner):
    """The graph goes to the device once. The host waits for it only when an epoch is over."""

    def __init__(
        self, setup: Setup, rng: np.random.Generator, start: Encoder | None = None
    ) -> None:
        super().__init__(setup, rng)
        self.device = devices.choose(self.config.device)
        self.model = (start or setup.encoder(rng)).to(self.device)
        self.state = self.model.state_dict()
        self.output = torch.zeros(0)

    def prepare(self) -> Iterator[object]:
        yield self.x
        yield self.setup.compact.message_graph.matrix
        yield self.adjacency

    @cached_property
    def x(self) -> Tensor | Sparse:
        return self.setup.compact.x.to(self.device)

    @cached_property
    def adjacency(self) -> Adjacency:
        return self.setup.compact.adjacency.to(self.device)

    @cached_property
    def targets(self) -> Targets:
        return self._uploaded(self.task.targets["train"])

    @cached_property
    def optimiser(self) -> torch.optim.Adam:
        blocks = self.model.blocks
        groups: dict[float, list[Tensor]] = {}
        for block, decay in zip(blocks, self.task.decays(len(blocks)), strict=True):
            groups.setdefault(decay, []).extend(block.parameters())
        if self.model.vectors is not None:
            groups.setdefault(0.0, []).append(self.model.vectors)
        named = [{"params": group, "weight_decay": k} for k, group in groups.items() if group]
        return torch.optim.Adam(named, self.config.lr, fused=True)

    def train(self) -> Iterator[float]:
        self.model.train()
        for batch, x, adjacency in self._sampled() if self.config.fanout else self._whole():
            fixed = batch.targets is self.task.targets["train"]
            targets = self.targets if fixed else self._uploaded(batch.targets)
            self.optimiser.zero_grad()
            with torch.enable_grad():
                h = list(self.model.activations(x, adjacency))
                output = self.setup.padded(h[-1]) if batch.nodes is None else h[-1]
                output = self.model.output(output)
                penalty = self.task.penalty(h[0], output, targets)
                (self.task.loss(output, targets) + penalty).backward()
            self.optimiser.step()
            yield batch.share

    @torch.no_grad()
    def infer(self) -> Iterator[float]:
        """Exact outputs for all nodes, a layer at a time, even if training sampled."""
        self.model.eval()
        for self.output in self.model.activations(self.x, self.adjacency):  # noqa: B020
            yield 1.0
        self.output = self.model.output(self.setup.padded(self.output))
        if self._validated:
            (nodes, view), (x, adjacency) = self.setup.later["val"], self._validated
            with _settled_norms(self.model, view):
                self.output[nodes] = view.padded(self.model(x, adjacency))[nodes]

    @cached_property
    def _validated(self) -> tuple[Tensor | Sparse, Adjacency] | None:
        """What the validation nodes see, if that is more than training does."""
        if "val" not in self.setup.later:
            return None
        seen = self.setup.later["val"][1].compact
        return seen.x.to(self.device), seen.adjacency.to(self.device)

    def evaluate(self) -> Epoch:
        return self.task.evaluate(self.output.cpu())

    def weights(self) -> Weights:
        return {name: tensor.to(devices.CPU, copy=True) for name, tensor in self.state.items()}

    @staticmethod
    def restore(setup: Setup, arrays: Mapping[str, NDArray[Any]]) -> Weights:
        weights = {name: torch.tensor(array) for name, array in arrays.items()}
        _encoder(setup, weights)
        return weights

    @staticmethod
    def apply(setup: Setup, weights: Weights) -> Tensor:
        model = _encoder(setup, weights)

        def output(view: Setup) -> Iterator[Floats]:
            with _settled_norms(model, view):
                h = model(view.compact.x, view.compact.adjacency)
            yield view.padded(h).numpy()

        return torch.from_numpy(next(setup.as_seen(output)))

    @staticmethod
    def activations(setup: Setup, weights: Weights) -> tuple[int, Iterator[Floats]]:
        def layers(view: Setup) -> Iterator[Floats]:
            with _settled_norms(model := _encoder(setup, weights), view):
                for h in model.activations(view.compact.x, view.compact.adjacency):
                    yield view.padded(h).numpy()

        return len(_encoder(setup, weights).blocks), setup.as_seen(layers)

    @staticmethod
    @torch.enable_grad()
    def effects(setup: Setup, weights: Weights, node: int, slope: Floats) -> Effects:
        """To first order: each input times its gradient."""
        output, values = differentiable(setup.compact, weights)
        answer = setup.padded(output)[node] @ torch.tensor(slope).float()
        (gradient,) = torch.autograd.grad(answer, values)
        parts, x = (gradient * values.detach()).numpy(), setup.compact.features
        if isinstance(x, sp.csr_array):
            parts = sp.csr_array((parts, x.indices, x.indptr), x.shape)
        of_nodes = np.zeros(setup.graph.num_nodes, np.float32)
        of_nodes[setup.present] = parts.sum(axis=1)
        own = dense(parts[[int(setup.present.searchsorted(node))]])[0]
        return Effects(np.stack([own, parts.sum(axis=0) - own]), of_nodes)

    @staticmethod
    def recorded(setup: Setup, weights: Weights) -> Iterator[Recorded]:
        model = _encoder(setup, weights).requires_grad_()
        outputs, measured = _after_backward(setup, model), setup.measured
        if outputs is None or measured is not setup:
            outputs = model.requires_grad_(False).activations(measured.x, measured.adjacency)
        for block, h in zip(model.blocks, outputs, strict=True):
            gradients = [p.grad.double().ravel() for p in block.parameters() if p.grad is not None]
            norm = torch.cat(gradients).norm().item() if gradients else np.nan
            kind = "hidden" if block.activation else task_named(setup.config.task).output_kind
            yield measured.record(block.name, kind, h.detach().numpy(), norm)

    def _whole(self) -> Iterator[tuple[Batch, Tensor | Sparse, Adjacency]]:
        for batch in self.task.batches(self.rng):
            x, adjacency = self.x, self.adjacency
            if batch.nodes is not None:  # A few graphs of a collection.
                nodes = self.setup.present.searchsorted(batch.nodes)
                x, adjacency = self._rows(nodes), self.setup.compact.adjacency.among(nodes)
                if self.config.virtual_node:
                    adjacency = adjacency.with_hubs(self.setup.graph.components[batch.nodes])
            yield batch, x, adjacency.to(self.device).drop_edges(self.config.drop_edge, self.rng)

    def _sampled(self) -> Iterator[tuple[Batch, Tensor | Sparse, Adjacency]]:
        """Edges are dropped once an epoch here, since that touches the whole graph."""
        thinned = self.setup.compact.adjacency.drop_edges(self.config.drop_edge, self.rng)
        sampler = Sampler(thinned, self.config.fanout)
        for batch in self.task.batches(self.rng):
            centres = self.setup.present.searchsorted(np.asarray(batch.nodes))
            nodes, adjacency = sampler.around(centres, self.model.hops, self.rng)
            yield batch, self._rows(nodes), adjacency.to(self.device)

    def _rows(self, nodes: Ints) -> Tensor | Sparse:
        if isinstance(self.x, Sparse):
            return as_tensor(self.setup.compact.features[nodes]).to(self.device)
        return self.x.index_select(0, devices.upload(torch.from_numpy(nodes), self.device))

    def _uploaded(self, targets: Targets) -> Targets:
        def uploaded(one: Tensor | Sparse | None) -> Tensor | Sparse | None:
            if isinstance(one, Tensor):
                return devices.upload(one, self.device)
            return None if one is None else one.to(self.device)

        return tuple(map(uploaded, targets))


def differentiable(setup: Setup, weights: Weights, filled: bool = False) -> tuple[Tensor, Tensor]:
    """The output, and the inputs that it has gradients for: if sparse and not ``filled``, values.

    Statistics over all nodes are held still, or every node would seem to read every other.
    """
    x = setup.x.dense() if filled and isinstance(setup.x, Sparse) else setup.x
    values = (x.values if isinstance(x, Sparse) else x).clone().requires_grad_()
    model = _encoder(setup, weights)
    for norm in _norms_over_nodes(model):
        norm.register_forward_hook(_held_still)
    with torch.enable_grad():
        x = x.with_values(values) if isinstance(x, Sparse) else values
        return model(x, setup.adjacency), values


def with_inputs_of(setup: Setup, weights: Weights, donors: Ints) -> Tensor:
    """The output if each node had the inputs of its entry in ``donors``."""
    return _encoder(setup, weights)(as_tensor(setup.features[donors]), setup.adjacency)


def _norms_over_nodes(model: Encoder) -> list[nn.Module]:
    return [block.then for block in model.blocks if isinstance(block.then, OVER_NODES)]


def _scaled(norm: Any, centred: Tensor, sample: Tensor) -> Tensor:
    """As ``norm`` would scale, if it took its statistics from the rows ``sample``."""
    variance = sample.var(0, correction=0)
    if isinstance(norm, PairNorm):
        return centred * (variance.sum() + norm.eps).rsqrt()
    return centred * norm.weight * (variance + norm.eps).rsqrt()


@contextmanager
def _settled_norms(model: Encoder, view: Setup) -> Iterator[None]:
    """Statistics over all nodes would let a row hear of later ones, so only the settled count."""
    settled = view.compact.graph.settled

    def normalised(norm: Any, inputs: tuple[Tensor], output: Tensor) -> Tensor:
        old = inputs[0][torch.from_numpy(np.asarray(settled)).to(output.device)]
        return add_bias(_scaled(norm, inputs[0] - old.mean(0), old), getattr(norm, "bias", None))

    with ExitStack() as hooks:
        for norm in _norms_over_nodes(model) if settled is not None else ():
            hooks.enter_context(norm.register_forward_hook(normalised))
        yield


def _held_still(norm: Any, inputs: tuple[Tensor], output: Tensor) -> Tensor:
    """The same output. Both norms shift and scale each column, so its slope is a constant."""
    h, fixed = inputs[0], inputs[0].detach()
    return output.detach() + _scaled(norm, h - fixed, fixed)


def _encoder(setup: Setup, weights: Weights) -> Encoder:
    model = setup.encoder(np.random.default_rng(0))
    model.load_state_dict(weights)
    return model.eval().requires_grad_(False)


@torch.enable_grad()
def _after_backward(setup: Setup, model: Encoder) -> Iterable[Tensor] | None:
    """Give the weights their gradients. Without sampling, return each block's output too."""
    task, seen = setup.task, setup.compact
    if not setup.config.fanout:
        outputs = list(model.activations(seen.x, seen.adjacency))
        if task:
            task.loss(model.output(setup.padded(outputs[-1])), task.targets["train"]).backward()
        return outputs
    if task:  # The whole graph's backward pass is what would not fit.
        rng = np.random.default_rng(0)
        batch, sampler = next(task.batches(rng)), Sampler(seen.adjacency, setup.config.fanout)
        centres = setup.present.searchsorted(np.asarray(batch.nodes))
        nodes, adjacency = sampler.around(centres, model.hops, rng)
        task.loss(model(as_tensor(seen.features[nodes]), adjacency), batch.targets).backward()
    return None
