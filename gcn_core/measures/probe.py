"""Record the layers of any torch module as a ``Trace``."""

import inspect
import random
from collections import Counter, OrderedDict
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from copy import copy
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode
from torch.utils.weak import WeakTensorKeyDictionary

from gcn_core.measures.record import assemble, record
from gcn_core.measures.smoothness import smoothing_operator
from gcn_core.measures.tensors import as_graph, as_matrix
from gcn_core.system.errors import InputError
from gcn_core.values.trace import Trace

# A layer's output is finished once it meets weights, or is set beside other layers' outputs.
_READERS = {"linear", "addmm", "einsum", "cat", "concat", "stack"}
_PRODUCTS = {"matmul", "mm"}


def probe(
    model: nn.Module,
    x: Any,
    edge_index: Any = None,
    *,
    layers: Iterable[nn.Module] | None = None,
    y: Any = None,
    ids: Any = None,
    **forward_kwargs: Any,
) -> Trace:
    """Measure the layers of ``model(x, edge_index, **forward_kwargs)``, run once in eval mode.

    ``edge_index`` is PyG's 2 × m tensor, or an n × n adjacency matrix. For a model whose
    ``forward`` takes a PyG ``Data``, pass just that. ``layers`` lists the submodules to record; by
    default they are PyG's convolutions. ``y`` gives each node a class (negative or missing: none),
    and ``ids`` a name. The model is left as it was.
    """
    if not isinstance(model, nn.Module) or isinstance(model, torch.jit.ScriptModule):
        raise InputError(
            f"model must be a torch.nn.Module that is not scripted, not a {type(model).__name__}."
        )
    model = getattr(model, "_orig_mod", model)  # Compiled code would not see new hooks.
    data = x if edge_index is None and hasattr(x, "edge_index") else None
    if data is not None:
        x, edge_index = data.x, data.edge_index
    weights = forward_kwargs.get("edge_weight", getattr(data, "edge_weight", None))
    graph = as_graph(x, edge_index, weights, y, ids)
    names = _names(model, layers)
    arguments = (x.clone(), edge_index) if data is None else (data.clone(),)
    try:
        inspect.signature(model.forward).bind(*arguments, **forward_kwargs)
    except TypeError as error:
        raise InputError(
            f"The model's forward cannot be called so ({error}). Use probe(model, x, edge_index) "
            "or probe(model, data), whichever it takes, with any further arguments as keywords."
        ) from error
    watch = _Watch(graph.num_nodes)
    with _borrowed(model, x.device), torch.no_grad():
        for layer in names:
            layer.register_forward_pre_hook(watch.enter, with_kwargs=True)
            layer.register_forward_hook(watch.leave)
        with watch:
            result = model(*arguments, **forward_kwargs)
        output = watch.finish(result)
    if not watch.calls:
        raise InputError(
            f"None of the layers ({', '.join(names.values())}) ran and returned a matrix with a "
            f"row for each of the {len(x):,} nodes. Pass layers=[...] with modules that do."
        )

    rows = [("input", "input", x), *_rows(watch.calls, names, output)]
    operator = smoothing_operator(graph)
    recorded = [record(name, kind, as_matrix(h), graph.y, operator) for name, kind, h in rows]
    return assemble(recorded, graph, notes=list(_notes(watch.calls, names, output)))


@dataclass
class _Call:
    layer: nn.Module
    h: Tensor
    handed_on: bool = False


class _Watch(TorchFunctionMode):
    """Follows each layer's output through its normalisation, activation and skip.

    Our own traces show a layer after those steps, and ReLU alone raises the mean cosine a great
    deal. But most models apply them as plain functions, which no module hook sees. So each tensor
    is tagged with the latest call that it descends from, and the first one to be read stands for
    that call. Taking the next layer's input instead would confuse parallel branches.
    """

    def __init__(self, nodes: int) -> None:
        super().__init__()
        self.nodes = nodes
        self.calls: list[_Call] = []
        self.origins = WeakTensorKeyDictionary()
        self.logits = WeakTensorKeyDictionary()

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        name, inputs = getattr(func, "__name__", ""), list(_tensors([args, kwargs]))
        if name in _READERS:
            self._read(inputs)
        elif name in _PRODUCTS:  # HW reads H, but AH only propagates it.
            self._read(inputs[:1])
        result = func(*args, **(kwargs or {}))
        if origins := [self.origins[h] for h in inputs if h in self.origins]:
            for h in _tensors(result):
                self.origins[h] = max(origins)
        if name in ("softmax", "log_softmax"):
            self.logits[result] = inputs[0]
        return result

    def enter(self, layer: nn.Module, args: Any, kwargs: Any) -> None:
        self._read(_tensors([args, kwargs]))

    def leave(self, layer: nn.Module, args: Any, result: Any) -> None:
        if (h := self._node_rows(result)) is not None:
            self.origins[h] = len(self.calls)
            self.calls.append(_Call(layer, h.clone()))  # The next step may work in place.

    def finish(self, result: Any) -> Tensor | None:
        """The model's output before any softmax, if it has a row for each node."""
        if (output := self._node_rows(result)) is not None:
            output = self.logits.get(output, output)
            self._read([output])
        return output

    def _read(self, tensors: Iterable[Tensor]) -> None:
        for h in tensors:
            if h in self.origins:
                call = self.calls[self.origins[h]]
                if not call.handed_on and h.shape == call.h.shape:
                    call.h, call.handed_on = h.clone(), True

    def _node_rows(self, result: Any) -> Tensor | None:
        return next((h for h in _tensors(result) if h.dim() == 2 and len(h) == self.nodes), None)


def _tensors(value: Any) -> Iterator[Tensor]:
    if isinstance(value, Tensor):
        yield value
    elif isinstance(value, list | tuple | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _tensors(item)


@contextmanager
def _borrowed(model: nn.Module, device: torch.device) -> Iterator[None]:
    """Put the model in eval mode on scratch copies of its attributes, hooks and buffers."""
    if any(map(nn.parameter.is_lazy, chain(model.parameters(), model.buffers()))):
        raise InputError(
            "The model has lazy weights, which probing would initialise. Call it once first."
        )
    with ExitStack() as undo:
        devices = [] if device.type == "cpu" else [device]
        undo.enter_context(
            torch.random.fork_rng(devices, device_type=device.type if devices else "cuda")
        )
        undo.callback(random.setstate, random.getstate())
        undo.callback(np.random.set_state, np.random.get_state())
        for module in model.modules():
            undo.callback(object.__setattr__, module, "__dict__", vars(module))
            state = {
                name: copy(value) if type(value) in (list, set, dict, OrderedDict) else value
                for name, value in vars(module).items()
            }
            if _is_convolution(module):  # What PyG has cached may belong to another graph.
                state |= {name: None for name in state if name.startswith("_cached")}
            object.__setattr__(module, "__dict__", state | {"training": False})
            for name, buffer in list(module.named_buffers(recurse=False)):
                setattr(module, name, buffer.clone())
        yield


def _is_convolution(module: nn.Module) -> bool:
    """Judged by name, so that PyG need not be installed. MessagePassing lives there too."""
    return any(c.__module__.startswith("torch_geometric.nn.conv.") for c in type(module).__mro__)


def _names(model: nn.Module, layers: Iterable[nn.Module] | None) -> dict[nn.Module, str]:
    """The modules to record, each with its path in the model."""
    paths = {module: path or type(module).__name__ for path, module in model.named_modules()}
    if layers is None:
        found = [module for module in paths if _is_convolution(module)]
        inner = {part for module in found for part in module.modules() if part is not module}
        chosen = [module for module in found if module not in inner]
    else:
        chosen = list(layers) if isinstance(layers, Iterable) else [layers]
    if not chosen:
        raise InputError(
            "There is no PyG convolution or listed layer to record. Pass the model's layers, as "
            "in layers=[model.first, model.second]."
        )
    for layer in chosen:
        if not isinstance(layer, nn.Module) or layer not in paths:
            raise InputError(
                f"layers holds a {type(layer).__name__} that is no submodule of the model. Pass "
                "the modules themselves, as in layers=[model.first, model.second]."
            )
    return {layer: paths[layer] for layer in chosen}


def _rows(
    calls: list[_Call], names: dict[nn.Module, str], output: Tensor | None
) -> Iterator[tuple[str, str, Tensor]]:
    """Each call's name, kind and activations; then the output, unless the last call gave it."""
    total, seen = Counter(call.layer for call in calls), Counter[nn.Module]()
    last = calls[-1].h
    ends = (
        output is not None
        and (output.shape, output.dtype) == (last.shape, last.dtype)
        and torch.allclose(output, last, 0, 0, equal_nan=True)
    )
    for call in calls:
        seen[call.layer] += 1
        name = names[call.layer] + (f", call {seen[call.layer]}" if total[call.layer] > 1 else "")
        yield name, "logits" if ends and call is calls[-1] else "hidden", call.h
    if output is not None and not ends:
        yield "output", "logits", output


def _notes(calls: list[_Call], names: dict[nn.Module, str], output: Tensor | None) -> Iterator[str]:
    yield (
        "Each layer is recorded as the model hands it on: after its normalisation, activation and "
        "skip, without dropout. No gradients were taken."
    )
    if output is not None:
        yield "The model's output is taken before any final softmax, and marked as logits."
    if raw := dict.fromkeys(names[call.layer] for call in calls if not call.handed_on):
        yield f"Recorded before any activation, as no later layer reads them: {', '.join(raw)}."
    called = {call.layer for call in calls}
    if absent := [name for layer, name in names.items() if layer not in called]:
        yield f"Left out, as they did not run or gave no row a node: {', '.join(absent)}."
