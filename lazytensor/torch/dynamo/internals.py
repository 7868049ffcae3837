"""Dynamo's private interfaces. Check a new release against this file."""

from __future__ import annotations

from collections.abc import Sequence
from operator import attrgetter
from types import FunctionType
from typing import Any, NamedTuple

import torch
from torch._C import _current_autograd_node as running_node
from torch._C._autograd import _top_saved_tensors_default_hooks
from torch._C._dynamo.eval_frame import set_code_exec_strategy
from torch._dynamo import register_backend
from torch._dynamo.backends.common import aot_autograd
from torch._dynamo.device_interface import DeviceInterface
from torch._dynamo.device_interface import register_interface_for_device as register_interface
from torch._dynamo.exc import RestartAnalysis
from torch._dynamo.types import FrameAction, FrameExecStrategy
from torch._functorch.partitioners import _is_tangent as is_gradient
from torch._functorch.partitioners import default_partition as partition
from torch._guards import TracingContext
from torch._ops import OpOverload
from torch.utils._python_dispatch import is_traceable_wrapper_subclass

__all__ = [
    "DeviceInterface",
    "OpOverload",
    "RestartAnalysis",
    "aot_autograd",
    "is_gradient",
    "partition",
    "register_backend",
    "register_interface",
    "running_node",
]

set_grad_enabled = torch._C._set_grad_enabled
is_view = torch.Tensor._is_view
version = attrgetter("_version")
_NOTHING = torch.empty(0, device="cpu")


def skip(function: FunctionType, with_callees: bool) -> None:
    """Dynamo does not compile it. `with_callees`, a call of it is a graph break too."""
    callees = FrameAction.SKIP if with_callees else FrameAction.DEFAULT
    set_code_exec_strategy(function.__code__, FrameExecStrategy(FrameAction.SKIP, callees))
    if with_callees:
        function._torchdynamo_disable = True  # type: ignore[attr-defined]
        function._torchdynamo_disable_msg = None  # type: ignore[attr-defined]


def hooks_saved_tensors() -> bool:
    return _top_saved_tensors_default_hooks(False) is not None


def writes(op: OpOverload) -> bool:
    return op._schema.is_mutable


def makes_new_tensors(op: OpOverload) -> bool:
    """Whether its results are neither operands nor views of them."""
    hides_a_view = op.name().startswith(("aten::_unsafe_view", "aten::unsafe_"))
    return not (hides_a_view or any(each.alias_info for each in op._schema.returns))


def example(node: Any) -> Any:
    """The fake value of a node of Dynamo's graph."""
    return node.meta.get("example_value") if isinstance(node, torch.fx.Node) else None


def has_subclasses(graph: torch.fx.GraphModule) -> bool:
    """Such as DTensor, which wrap other tensors."""
    return any(is_traceable_wrapper_subclass(example(node)) for node in graph.graph.nodes)


def traced(node: Any) -> Any:
    """The fake value of a node of a forward or backward graph."""
    return node.meta.get("val") if isinstance(node, torch.fx.Node) else None


def memory(value: Any) -> int | None:
    """What a fake tensor has in common with its views."""
    has_memory = isinstance(value, torch.Tensor) and torch._C._has_storage(value)
    return value.untyped_storage()._cdata if has_memory else None


def hint(size: Any) -> Any:
    """The value of a symbolic size in the call that is traced, or None if it depends on data."""
    return size if type(size) is int else size.node.hint


def donate_nothing() -> None:
    """Else PyTorch takes it that backward overwrites what was saved, and refuses `retain_graph`."""
    context = TracingContext.try_get()
    if context and context.fw_metadata and context.fw_metadata.bw_donated_idxs:
        context.fw_metadata.bw_donated_idxs.clear()


def evaluate(size: Any, values: Sequence[tuple[torch.SymInt, int]]) -> int:
    """A symbolic size, given the `values` of the symbols in it."""
    if type(size) is int:
        return size
    return int(size.node.expr.subs({x.node.expr: n for x, n in values}))


def parameters_and_buffers(graph: torch.fx.GraphModule) -> list[torch.Tensor]:
    named = graph.named_parameters, graph.named_buffers
    return [x for each in named for _, x in each(remove_duplicate=False)]


class Signature(NamedTuple):
    inputs: int
    written: list[int]
    # The written inputs whose new values it returns, just before its results.
    returned: list[int]
    first_result: int


def signature() -> Signature:
    """That of the forward graph which is being compiled."""
    found: Any = TracingContext.get().fw_metadata
    written = [i for i, x in enumerate(found.input_info) if x.mutates_data or x.mutates_metadata]
    first_result = len(found.tokens) + found.num_mutated_inp_runtime_indices
    return Signature(
        len(found.input_info), written, found.mutated_inp_runtime_indices, first_result
    )


def compiled_node(ends: Sequence[Any], first: int) -> Any:
    """The node of a compiled graph, among those behind `ends` that are numbered from `first`."""
    nodes = [x.grad_fn for x in ends if isinstance(x, torch.Tensor)]
    for node in nodes:
        if node is not None and node._sequence_nr() >= first:
            if hasattr(getattr(node, "_forward_cls", None), "_aot_id"):
                return node
            nodes.extend(following for following, _ in node.next_functions)
    return None


def version_counter(tensor: torch.Tensor) -> torch.Tensor:
    """A tensor whose version follows that of `tensor`, and which keeps no memory alive."""
    counter = tensor.detach()
    counter.data = _NOTHING
    return counter
