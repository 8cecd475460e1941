"""How a model is built and what it reads. Nothing outside its file tests its name."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from torch import Tensor

from gcn_core.nn.adjacency import Adjacency
from gcn_core.nn.encoder import Block
from gcn_core.nn.layers import Init
from gcn_core.settings.config import Config, applies
from gcn_core.values.graph import Graph


class Place(NamedTuple):
    """What a network, or one layer in it, has to fit."""

    config: Config
    inputs: int
    outputs: int
    init: Init
    relations: int = 0
    batched: bool = False
    """Whether each step reads a few whole graphs, whose outputs are then pooled."""
    last: bool = False
    """Whether this layer gives the output."""
    weighted: bool = False
    edge_width: int = 0
    """Of ``Adjacency.edge_attr``."""


class Footprint(NamedTuple):
    """What training holds in memory."""

    layers: int
    """How many keep their activations for the backward pass."""
    extra_weights: int = 0
    """A layer's weight matrices beyond the first."""
    passing: int = 0
    """Floats for each entry of the operator that a layer needs for a moment."""
    kept: int = 0
    """Floats for each entry of the operator that only the backward pass needs."""
    by_node: int = 0
    """Floats for each node, outside any layer."""


def normalised(graph: Graph, config: Config) -> Adjacency:
    return Adjacency.of(graph, config.adjacency_norm, config.self_loops)


def neighbour_mean(graph: Graph, config: Config) -> Adjacency:
    return Adjacency.of(graph, "row", self_loops=False)


def propagate(h: Tensor, adjacency: Adjacency) -> Tensor:
    return adjacency @ h


def _first_or_all(config: Config, blocks: int) -> list[float]:
    later = config.weight_decay if config.decay_on == "all" else 0.0
    return [config.weight_decay] + [later] * (blocks - 1)


def _every_layer(config: Config, graph: Graph) -> Footprint:
    return Footprint(max(config.depth, 1))


def no_layer(config: Config, graph: Graph) -> Footprint:
    return Footprint(layers=0)


@dataclass(frozen=True, eq=False, kw_only=True)
class Model:
    title: str
    step: str = "layer"
    """What ``depth`` counts."""
    blocks: Callable[[Place], Iterator[Block]] = lambda place: iter(())

    operator: Callable[[Graph, Config], Adjacency] = normalised
    """What its layers are given as ``adjacency``."""
    stand_in: Callable[[Graph, Config], Adjacency] | None = None
    """For ``mix``, and for a look at what a node reads, if ``operator`` does not serve there."""
    mix: Callable[[Tensor, Adjacency], Tensor] = propagate
    """What one step does to the nodes, without weights or activation. The diagnosis repeats it."""
    keeps_self: bool = False
    """Whether a node's own features also bypass ``mix``."""
    reads_graph: bool = True
    reads_weights: bool = True
    typed: bool = False
    """Whether it reads the types of the edges, and so needs them."""
    reads_rows: bool = False
    """Whether it reads the edges' types and columns where a graph has them."""
    reach: int = 1
    """The hops of one layer."""
    follows_keys: bool = False
    """Whether it reads related tables along their keys, each row as of its own time."""
    propagates_first: bool = False
    """Whether its hops act on the features, before anything is learnt."""
    smooths_by_design: bool = False
    """Whether its layers are meant to grow alike, so that their collapse calls for nothing."""

    learner: str = "network"
    """How it learns: a key of ``training.backends.LEARNERS``."""
    plain: bool = False
    """Whether it is a stack of ``GraphConv``, which kernels can train and the MLP can imitate."""
    decays: Callable[[Config, int], list[float]] = _first_or_all
    """The weight decay of each of so many blocks."""
    footprint: Callable[[Config, Graph], Footprint] = _every_layer

    @property
    def layered(self) -> bool:
        """Whether it is a network, with layers to look into and a depth to diagnose."""
        return self.learner == "network"

    @property
    def no_layers(self) -> str:
        """What to say in place of its layers or its diagnosis, if it is not ``layered``."""
        sweep = " A depth sweep shows what each hop is worth." if self.reads_graph else ""
        return f"The {self.title} has no hidden layers to show or to diagnose.{sweep}"

    def epochs(self, config: Config) -> int:
        """How many it trains for, unless it stops early."""
        return config.epochs if applies("epochs", vars(config)) else 1

    def hops(self, config: Config) -> int:
        """How far away the nodes are that an output depends on, along the edges."""
        return config.depth * self.reach if self.reads_graph else 0

    def untyped_operator(self, graph: Graph, config: Config) -> Adjacency:
        return (self.stand_in or self.operator)(graph, config)
