"""Applying an op to tensors: unwrap, record, wrap, and put it on the tape."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from lazytensor import dtypes
from lazytensor.frontend import forms, strides
from lazytensor.ir.node import Node
from lazytensor.ir.op import Role
from lazytensor.ops.definition import Definition, Trait, traits_of
from lazytensor.runtime import devices
from lazytensor.runtime.bind import Prepared, emit, prepare
from lazytensor.runtime.faults import interrupts
from lazytensor.tensors import aliasing
from lazytensor.tensors.op_entry import OpEntry, tensors_in, track
from lazytensor.tensors.tape import Step, grad_mode
from lazytensor.tensors.tensor import Tensor, wrap


class _Defaults:
    float_dtype = dtypes.float32


defaults = _Defaults()


def applier(op: Definition) -> Callable[..., Any]:
    """The function that applies `op`. Its `device` is for ops without tensor arguments."""
    differentiable, stride_rule = op.differentiable, strides.of(op.traits)

    def apply(*given: Any, device: Any = None, **keywords: Any) -> Any:
        arguments = op.bind(given, keywords) if keywords else given
        nodes: list[Any] = []
        tracked = permuted = False
        for argument in arguments:
            if isinstance(argument, Tensor):
                view, storage = argument._layout, argument._storage
                if argument._requires_grad or argument._base is not None:
                    tracked = True
                if not view.is_contiguous:
                    permuted = True
                argument = storage.node if view is storage.layout else storage.read(view)
            elif type(argument) in (list, tuple) and _takes_tensors(op, len(nodes)):
                argument = [x._node() if isinstance(x, Tensor) else x for x in argument]
                tracked = True
            nodes.append(argument)
        call = prepare(op, nodes, device and devices.resolve(device), defaults.float_dtype)
        recorded = emit(*call)
        tracked = tracked and differentiable and grad_mode.enabled
        if type(recorded) is not Node:
            return _several(
                op, arguments, call, recorded, tracked, stride_rule if permuted else None
            )
        result = _wrap_by(stride_rule, recorded, arguments) if permuted else wrap(recorded)
        if tracked:
            track(op, arguments, call, (result,))
        return result

    return apply


# A property, so that calling a definition adds no Python frame of its own.
Definition.__call__ = property(cache(applier))  # type: ignore[assignment]


@interrupts.shielded
def _several(
    op: Definition,
    arguments: Sequence[Any],
    call: Prepared,
    nodes: Any,
    tracked: bool,
    stride_rule: strides.Rule | None,
) -> Any:
    if op.mutates:
        nodes, changes = op.split_mutations(arguments, nodes)
        for target, value in changes:
            target._storage.write(target._layout, value)
    single = type(nodes) is Node
    nodes = (nodes,) if single else nodes
    results = tuple(
        [x and (_wrap_by(stride_rule, x, arguments) if stride_rule else wrap(x)) for x in nodes]
    )
    if tracked and results:
        track(op, arguments, call, results)
    return results[0] if single else op.result_tuple(*results) if op.result_tuple else results


def _takes_tensors(op: Definition, position: int) -> bool:
    return position < len(op.roles) and op.roles[position] is not Role.STATIC


def _wrap_by(stride_rule: strides.Rule | None, result: Node, arguments: Sequence[Any]) -> Tensor:
    if stride_rule is None:
        return wrap(result)
    return wrap(
        result, stride_rule(result, [x._layout for x in arguments if isinstance(x, Tensor)])
    )


def apply_in_place(
    name: str, function: Callable[..., Any], target: Tensor, /, *arguments: Any, **keywords: Any
) -> Tensor:
    """`target = function(target, ...)`, written through to its storage."""
    traits, sharing = traits_of(name), _sharing(target, [*arguments, *keywords.values()])
    forms.check_sources(name, traits, target._layout, sharing)
    before = target
    if grad_mode.enabled:
        aliasing.check_writable(target)
        if aliasing.requires_grad(target):
            aliasing.check_followable(target)
        # A gradient rule may want the old value, which is about to go.
        before = wrap(target._node())
        if aliasing.edge_of(target) and target._grad_fn:
            target._grad_fn.adopt(before, target._output_index)
    result = function(before, *arguments, **keywords)
    forms.check_in_place(name, traits, result._layout, target._layout)
    if result.dtype is not target.dtype and target.dtype.is_inexact and Trait.COMPARES in traits:
        result = _with_zero_gradients(name, result.to(target.dtype), [before, *arguments])
    aliasing.assign(target, result, replaces=False)
    if type(result._grad_fn) is OpEntry and result._grad_fn is not before._grad_fn:
        result._grad_fn.result_moved_to(target)
    return target


def _with_zero_gradients(name: str, result: Tensor, operands: Sequence[Any]) -> Tensor:
    edges = [edge for _, x in tensors_in(operands) if (edge := aliasing.tracked_edge(x))]
    if edges:
        device = result._storage.device
        step = Step(name, edges, lambda grad: [aliasing.zeros(edge[2], device) for edge in edges])
        step.adopt(result)
    return result


def _sharing(target: Tensor, arguments: Sequence[Any]) -> forms.Sharing:
    operands = tensors_in(arguments)
    return [(x._layout, x is target) for _, x in operands if x._storage is target._storage]


def store_out(
    name: str, result: Any, out: Any, traits: Trait = Trait.NONE, arguments: Sequence[Any] = ()
) -> Any:
    """The `out=` form: each tensor of `out` takes the shape and the value of its result."""
    several = isinstance(result, tuple)
    pairs = list(zip(result, out, strict=True)) if several else [(result, out)]
    if Trait.PAIRWISE in traits and len(tensors_in(arguments)) == 2:
        traits |= Trait.POINTWISE
    for value, target in pairs:
        if not isinstance(target, Tensor):
            raise TypeError(f"{name}: out must be a tensor, not {type(target).__name__}")
        if aliasing.tracked_edge(value) or aliasing.tracked_edge(target):
            raise RuntimeError(
                f"{name}: functions with out=... arguments don't support automatic "
                "differentiation, but one of the arguments requires grad"
            )
        forms.check_out(name, traits, value._layout, target._layout, _sharing(target, arguments))
    for value, target in pairs:
        if target.shape != value.shape:
            aliasing.resize(target, value._layout)
        aliasing.assign(target, value)
    return getattr(result, "_make", tuple)(out) if several else out
