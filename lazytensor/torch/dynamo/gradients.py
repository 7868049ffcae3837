"""A backward graph that, like autograd, runs only from the results that have a gradient.

PyTorch would give the others a gradient of zeros. An unused head then gets a `.grad`, and so weight
decay, and a zero times an infinite derivative makes the other gradients NaN.
"""

from __future__ import annotations

import copy
from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor, fx

from lazytensor.torch.dynamo import internals
from lazytensor.torch.dynamo.calls import GraphCaller

aten = torch.ops.aten


class Backward:
    """`exposed` says which results or inputs share memory with a saved tensor."""

    def __init__(self, module: fx.GraphModule, exposed: dict[str, list[int]]) -> None:
        self._module, self._exposed = module, exposed
        inputs = module.graph.find_nodes(op="placeholder")
        self._gradients = [i for i, node in enumerate(inputs) if internals.is_gradient(node)]
        self._variants: dict[tuple[int, ...], tuple[GraphCaller, set[int]]] = {}

    def __call__(self, arguments: list[Any]) -> Any:
        absent = tuple([i for i in self._gradients if arguments[i] is None])
        if absent not in self._variants:
            module = _without(self._module, absent) if absent else self._module
            needed = {i for name in _needed(module) for i in self._exposed.get(name, ())}
            self._variants[absent] = GraphCaller(module), needed
        caller, needed = self._variants[absent]
        for position in needed:
            _check_version(*internals.running_node().versions[position])
        for position in reversed(absent):
            del arguments[position]
        return caller(arguments)


def prepare(node: Any, results: Sequence[Any], watched: Collection[int]) -> None:
    """`node` is autograd's for one call of the forward graph."""
    node.set_materialize_grads(False)
    node.versions = {
        i: (internals.version_counter(results[i]), internals.version(results[i]), results[i].shape)
        for i in watched
    }


def _check_version(counter: Tensor, expected: int, shape: Sequence[int]) -> None:
    if (found := internals.version(counter)) != expected:
        raise RuntimeError(
            "one of the variables needed for gradient computation has been modified by an inplace "
            f"operation: a tensor of a compiled graph, with shape {list(shape)}, is at version "
            f"{found}; expected version {expected} instead. Write to a clone of it."
        )


def _without(module: fx.GraphModule, absent: Collection[int]) -> fx.GraphModule:
    """What only the `absent` inputs lead to is None as a result, and zeros as an operand.

    Its ops stay for the sake of their shapes. Nothing reads them, so they never run.
    """
    graph = copy.deepcopy(module.graph)
    inputs = graph.find_nodes(op="placeholder")
    unreached = {inputs[i] for i in absent}
    reached = set(filter(internals.is_gradient, inputs)) - unreached
    for node in list(graph.nodes):
        sources = node.all_input_nodes
        # A custom function may return a gradient that does not depend on the one that it got.
        terms = _terms(node)
        is_reached = not reached.isdisjoint(sources) or (
            not unreached.isdisjoint(terms) and not unreached.issuperset(terms)
        )
        if node.op == "output":
            node.args = fx.map_arg(node.args, lambda x: None if x in unreached else x)
        elif is_reached and not _is_number(node):
            reached.add(node)
            for source in unreached.intersection(sources):
                with graph.inserting_before(node):
                    zeros = graph.call_function(aten.zeros_like.default, (source,))
                node.replace_input_with(source, zeros)
        elif not unreached.isdisjoint(sources) and not _is_number(node):
            unreached.add(node)
    sizes = [node for node in inputs if isinstance(node.meta.get("val"), torch.SymInt)]
    for node in (inputs[i] for i in absent):
        with graph.inserting_before(next(x for x in graph.nodes if x.op != "placeholder")):
            make = _zeros_maker(node.meta["val"], [each.meta["val"] for each in sizes])
            node.replace_all_uses_with(graph.call_function(make, tuple(sizes)))
        graph.erase_node(node)
    return fx.GraphModule(module, graph)


def _terms(node: fx.Node) -> list[fx.Node]:
    """The gradients that it joins, if it does."""
    if node.target in (aten.cat.default, aten.stack.default):
        return [x for x in node.all_input_nodes if not _is_filler(x)]
    return node.all_input_nodes if node.target is aten.add.Tensor else []


def _is_filler(node: Any) -> bool:
    """Whether it stands in for the gradient of a part that has none."""
    is_expanded = node.target is aten.expand.default
    return _is_filler(node.args[0]) if is_expanded else node.target is aten.zeros.default


def _is_number(node: fx.Node) -> bool:
    return isinstance(node.meta.get("val"), torch.SymInt | torch.SymFloat | torch.SymBool | int)


def _zeros_maker(like: Tensor, symbols: list[torch.SymInt]) -> Callable[..., Tensor]:
    def zeros(*sizes: int) -> Tensor:
        actual = partial(internals.evaluate, values=list(zip(symbols, sizes)))
        shape, strides = list(map(actual, like.shape)), list(map(actual, like.stride()))
        return torch.empty_strided(shape, strides, dtype=like.dtype, device=like.device).zero_()

    return zeros


def _needed(module: fx.GraphModule) -> set[str]:
    """The names of the nodes whose values reach a result."""
    found = {module.graph.output_node()}
    for node in reversed(module.graph.nodes):
        if node in found and node.target is not aten.zeros_like.default:
            found.update(node.all_input_nodes)
    return {node.name for node in found}
