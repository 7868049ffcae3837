"""Taking the views among a graph's results out of it, so that PyTorch's own ops make them.

AOTAutograd would rebuild them from what it has noted, and often with another history than they had.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, fx

from lazytensor.torch.dynamo import internals
from lazytensor.torch.dynamo.hazards import Hazard
from lazytensor.torch.dynamo.internals import example, memory
from lazytensor.torch.dynamo.strides import sample

# Where the functions that only make a view are from. Any other may do more.
_VIEW_MODULES = ("torch", "torch.functional", "torch._ops.aten", "_operator", "builtins")
_SIZES = torch.SymInt, torch.SymFloat, torch.SymBool


def take_out(module: fx.GraphModule) -> Callable[..., Any] | None:
    """Make `module` return tensors that share no memory. It stays as it was if that raises Hazard.

    Returns what makes its former results from its inputs and its new results, if they differ.
    """
    nodes, output = list(module.graph.nodes), module.graph.output_node()
    inputs = [node for node in nodes if node.op == "placeholder"]
    # An in-place op, or `contiguous`, may return the very tensor that it got.
    firsts = {id(example(node)): node for node in reversed(nodes)}
    source = {x: firsts[id(example(x))] if isinstance(example(x), Tensor) else x for x in nodes}
    needed, views, bases = [source[x] for x in output.all_input_nodes], set(), []
    for node in needed:
        if node.op != "placeholder" and _is_view(node):
            views.add(node)
            needed += [source[x] for x in node.all_input_nodes if source[x] not in needed]
        elif node.op != "placeholder" and node not in bases:
            bases.append(node)
    given = {memory(example(x)) for x in inputs}
    held = [found for x in bases if (found := memory(example(x)))]
    if len(set(held) - given) < len(held):
        raise Hazard("its results share memory in a way that is no plain view")
    if bases == list(output.args[0]):
        return None

    rest = fx.Graph()
    copies = {node: rest.placeholder(f"x{i}") for i, node in enumerate((*inputs, *bases))}
    switches = {node for node in nodes if node.target is internals.set_grad_enabled}
    if switches:
        rest.call_function(internals.set_grad_enabled, (torch.is_grad_enabled(),))
    for node in nodes:
        if node in views or node in switches or node is output:
            copies[node] = rest.node_copy(node, lambda x: copies[source[x]])
    finish = fx.GraphModule({}, rest).forward
    with torch.set_grad_enabled(torch.is_grad_enabled()):
        found = finish(*map(example, (*inputs, *bases)))
    if list(map(_form, found)) != [_form(example(x)) for x in output.args[0]]:
        raise Hazard("it changes a tensor in place after it has taken a view of it")
    output.args = (tuple(bases),)
    module.recompile()
    return finish


def _is_view(node: fx.Node) -> bool:
    """Or a shape, which is no result of a graph."""
    value, operands = example(node), node.all_input_nodes
    is_known = node.op == "call_method" or getattr(node.target, "__module__", "") in _VIEW_MODULES
    if not (is_known and operands) or isinstance(value, _SIZES):
        return False
    if node.target is operator.getitem and isinstance(example(operands[0]), list | tuple):
        return _is_view(operands[0])
    items = value if isinstance(value, list | tuple) else [value]
    taken = {memory(example(x)) for x in operands} - {None}
    return isinstance(value, torch.Size) or all(memory(x) in taken for x in items)


def _form(value: Any) -> Any:
    if not isinstance(value, Tensor):
        return None
    # `is_leaf` raises for a view whose history a later write has broken.
    history = value.requires_grad, value.is_leaf
    return sample(value), internals.hint(value.storage_offset()), history
