"""The fast path for labelling nodes on a CPU.

It draws the dropout masks that ``Network`` would, and so follows it up to rounding.
"""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from copy import deepcopy

import numpy as np
import torch

from gcn_core.nn.adjacency import Adjacency
from gcn_core.nn.compiled import kernels
from gcn_core.nn.compiled.parameters import Parameters
from gcn_core.nn.compiled.stack import Pass
from gcn_core.nn.sparse import Csr, Sparse, first
from gcn_core.tasks.terms import Epoch, Targets
from gcn_core.training.networks.network import Network
from gcn_core.training.setup import Weights
from gcn_core.values.arrays import Floats, Ints

SHARED_OUT = 2**19
"""Values in a layer. With fewer, dividing its rows among cores costs as much as it saves."""
WORTH_A_THREAD = 2**16
"""Values in all layers."""


class Fused(Network):
    def __init__(self, plain: Network) -> None:
        """Take over from ``plain``, which is left as it was if a kernel fails to compile."""
        setup, rng = plain.setup, plain.rng
        model = deepcopy(plain.model, {id(rng): rng})  # Its dropout goes on with the run's draws.
        super().__init__(setup, rng, model)
        self.parameters = Parameters(model.blocks, self.task.decays(len(model.blocks)))
        self.input = _input(self.x)
        targets = self.task.targets if self.task.row_loss == "cross_entropy" else {}
        self.labelled = {part: _labelled(own, setup.outputs) for part, own in targets.items()}
        """Empty for a number or tags, whose loss is left to torch."""
        threads, size = torch.get_num_threads(), setup.graph.num_nodes * self.config.hidden
        self.pool: ThreadPoolExecutor | None = None
        """Where a layer is too small to share out, a second thread trains one step ahead."""
        self.ahead: Future[list[float]] | None = None
        shown, self.shown = model, self.parameters
        """What is validated and copied. With a ``pool``, that is one step behind."""
        if threads > 1 and size < SHARED_OUT and size * self.config.depth >= WORTH_A_THREAD:
            self.pool, threads, shown = ThreadPoolExecutor(1), 1, deepcopy(plain.model)
            self.shown = Parameters(shown.blocks, self.task.decays(len(model.blocks)))
        self.state = shown.state_dict()
        pattern, cases = self.adjacency.operator.pattern, self.task.cases
        self.training = Pass(model, self.parameters, pattern, cases["train"], True, threads)
        scored = np.r_[cases["train"], cases["val"]]
        self.validation = Pass(shown, self.shown, pattern, scored, False, threads)
        self._compile()

    def _compile(self) -> None:
        """Call each kernel as a step will, on one node, leaving no trace in weights or draws."""
        loop, state = Adjacency.identity(1).operator, self.rng.bit_generator.state
        try:
            for train in (False, True):
                one = Pass(self.model, self.parameters, loop.pattern, np.zeros(1, int), train, 1)
                deque(one.forward(_input(first(self.x, 1)), loop))
            slope = one.d_output()
            for nodes, labels, shares in self.labelled.values():
                kernels.cross_entropy(one.output, nodes[:0], labels[:0], shares, slope)
            deque(one.backward())
        finally:
            self.rng.bit_generator.state = state
        kernels.adam(*(part[:0] for part in self.parameters.flat), self.config.lr, 1)

    def train(self) -> Iterator[float]:
        if not self.pool:
            yield from self._step()
            return
        (self.ahead or self.pool.submit(list, self._step())).result()
        self.shown.flat[0][:] = self.parameters.flat[0]
        self.ahead = self.pool.submit(list, self._step())

    def _step(self) -> Iterator[float]:
        operator = self.adjacency.drop_edges(self.config.drop_edge, self.rng).operator
        training = self.training
        for _ in training.forward(self.input, operator):
            yield 0.0
        self._differentiate(training.output, training.d_output())
        for _ in training.backward():
            yield 0.5
        self.parameters.step(self.config.lr)

    def _differentiate(self, padded: Floats, slope: Floats) -> None:
        if self.labelled:
            kernels.cross_entropy(padded, *self.labelled["train"], slope)
            return
        (nodes, *truth), width = self.targets, self.setup.outputs
        with torch.enable_grad():
            rows = torch.from_numpy(padded[nodes.numpy(), :width]).requires_grad_()
            self.task.loss(rows, (torch.arange(len(nodes)), *truth)).backward()
        slope[nodes.numpy(), :width] = np.asarray(rows.grad)

    def infer(self) -> Iterator[float]:
        for _ in self.validation.forward(self.input, self.adjacency.operator):
            yield 1.0

    def evaluate(self) -> Epoch:
        padded = self.validation.output
        logits = padded[:, : self.setup.outputs]
        if not self.labelled:
            return self.task.evaluate(torch.from_numpy(logits))
        unused = np.empty_like(padded)
        return Epoch(
            *(kernels.cross_entropy(padded, *part, unused) for part in self.labelled.values()),
            *(self.task.score(logits, self.task.cases[part]) for part in self.labelled),
        )

    def weights(self) -> Weights:
        """A copy by torch would leave its threads spinning on the cores that the kernels need."""
        return {name: torch.from_numpy(own.numpy().copy()) for name, own in self.state.items()}


def _input(x: torch.Tensor | Sparse) -> Floats | Csr:
    return x.arrays if isinstance(x, Sparse) else kernels.padded(x.numpy())


def _labelled(targets: Targets, classes: int) -> tuple[Ints, Ints, Floats]:
    """Nodes, their labels, and the share of the loss that a node of each class has."""
    nodes, labels, weights = targets
    weights = torch.ones(classes, dtype=torch.float32) if weights is None else weights
    return nodes.numpy(), labels.numpy(), (weights / weights[labels].sum()).numpy()
