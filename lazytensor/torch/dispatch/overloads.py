"""The functional, in-place and `out=` kernels of a matched op or a decomposition."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from typing import Any

from torch import Tensor

from lazytensor.frontend import forms, strides
from lazytensor.ir.node import Node
from lazytensor.ir.op import OMITTED, Trait
from lazytensor.ops.definition import Definition
from lazytensor.torch import tensors
from lazytensor.torch.dispatch.calling import flatten, map_leaves, recorder
from lazytensor.torch.dispatch.matching import Match, is_in_place
from lazytensor.torch.internals import Kernel, Overload, below_autocast
from lazytensor.torch.tensors import layout_of, storage_of, wrap
from lazytensor.views import layout
from lazytensor.views.layout import Layout


def matched_kernel(overload: Overload, match: Match) -> Kernel:
    outs = [argument.name for argument in overload.arguments if argument.is_out]
    if outs:
        return _out_kernel(overload, match, outs)
    mutates_first = isinstance(match.target, Definition) and 0 in match.target.mutates
    if is_in_place(overload) and not mutates_first:
        return in_place_kernel(overload.base, match)
    kernel = functional_kernel(overload.base, match)
    if not overload.result_count:
        return lambda *args, **kwargs: (kernel(*args, **kwargs), None)[1]
    if is_in_place(overload):
        return lambda *args, **kwargs: (kernel(*args, **kwargs), args[0])[1]
    return kernel


def functional_kernel(name: str, match: Match) -> Kernel:
    record, arrange, direct = recorder(match.target, name), match.arrange, match.direct_count
    strides_for = strides.of(match.traits)

    def kernel(*args: Any, **kwargs: Any) -> Any:
        views: list[Layout] = []
        result = record(
            args if len(args) == direct and not kwargs else arrange(args, kwargs), views
        )
        if strides_for:
            for view in views:
                if not view.is_contiguous:
                    if type(result) is Node:
                        return wrap(result, strides_for(result, views))
                    return tuple([x and wrap(x, strides_for(x, views)) for x in result])
        if type(result) is Node:
            return wrap(result)
        return tuple([node and wrap(node) for node in result])

    def sampling_kernel(*args: Any, **kwargs: Any) -> Tensor:
        result = record(_arranged_for(args[0], name, match, args, kwargs), [])
        return wrap(result, layout.preserved(result.type, layout_of(args[0])))

    return kernel if match.size_from_self is None else sampling_kernel


def _arranged_for(
    written: Tensor, name: str, match: Match, args: Sequence[Any], kwargs: dict[str, Any]
) -> list[Any]:
    arguments = match.arrange(args, kwargs)
    if match.size_from_self is not None:
        arguments[match.size_from_self] = tuple(args[0].shape)
    if (position := match.dtype_from_result) is not None:
        accumulates = arguments[position] is None and Trait.ACCUMULATES in match.traits
        if accumulates or not match.sources[position].keyword:
            arguments[position] = written.dtype
        elif arguments[position] not in (None, OMITTED) and Trait.ACCUMULATES in match.traits:
            _require_dtype(name, written, arguments[position])
    return arguments


def _require_dtype(name: str, out: Tensor, dtype: Any) -> None:
    if out.dtype is not dtype:
        raise RuntimeError(f"{name}: expected out tensor to have dtype {dtype}, got {out.dtype}")


def in_place_kernel(name: str, match: Match) -> Kernel:
    record = recorder(match.target, name)
    traits = match.traits
    minds_overlap = bool(traits & (Trait.POINTWISE | Trait.SCATTERS))

    def kernel(*args: Any, **kwargs: Any) -> Tensor:
        target = args[0]
        if minds_overlap and (shared := sharing(target, args[1:])):
            forms.check_sources(name, traits, layout_of(target), shared)
        result = record(_arranged_for(target, name, match, args, kwargs), [])
        _store_in_place(name, traits, target, result)
        return target

    def fill(target: Tensor, *value: Any) -> Tensor:
        """Unlike other writes, filling an expanded tensor with a number has a clear meaning."""
        view = layout_of(target)
        if view.is_contiguous or not view.is_expanded or flatten(value, Tensor):
            return kernel(target, *value)
        kernel(target.as_strided(view.unexpanded().shape, view.strides), *value)
        return target

    return fill if Trait.FILLS in traits else kernel


def sharing(target: Tensor, arguments: Sequence[Any]) -> forms.Sharing:
    storage, operands = target.untyped_storage(), flatten(arguments, Tensor)
    return [(layout_of(x), x is target) for x in operands if x.untyped_storage() is storage]


def _store_in_place(name: str, traits: Trait, target: Tensor, result: Node) -> None:
    view = layout_of(target)
    forms.check_in_place(name, traits, result.type, view)
    storage_of(target).write(view, result)


def _out_kernel(overload: Overload, match: Match, out_names: list[str]) -> Kernel:
    name, traits = overload.base, match.traits
    record = recorder(match.target, name)
    pointwise = Trait.POINTWISE in traits
    promotion = getattr(match.target, "promotion", None)
    if promotion and promotion.strict and not pointwise:
        traits |= Trait.EXACT_OUT

    def kernel(*args: Any, **kwargs: Any) -> Any:
        outs = [kwargs[each] for each in out_names]
        views: list[Layout] = []
        result = record(_arranged_for(outs[0], name, match, args, kwargs), views)
        results = (result,) if type(result) is Node else result
        _store_outs(name, traits, outs, results, args, views if pointwise else [])
        return _returned(overload, outs)

    return kernel


def _store_outs(
    name: str,
    traits: Trait,
    outs: Sequence[Any],
    results: Sequence[Node | None],
    arguments: Sequence[Any] = (),
    views: Sequence[Layout] = (),
) -> None:
    pairs = [(out, node) for out, node in zip(flatten(outs, Tensor), results) if node is not None]
    for out, node in pairs:
        storage_of(out)
        forms.check_out(name, traits, node.type, layout_of(out), sharing(out, arguments))
    for out, node in pairs:
        if out.shape != node.shape:
            if out.numel():
                warnings.warn(
                    f"An output with one or more elements was resized since it had shape "
                    f"{list(out.shape)}, which does not match the required output shape "
                    f"{list(node.shape)}.",
                    stacklevel=4,
                )
            tensors.resize(out, layout.like(node.type, tuple(views)))
        tensors.write(out, node)


def _returned(overload: Overload, outs: list[Any]) -> Any:
    count = overload.result_count
    return None if not count else outs[0] if count == 1 else tuple(outs)


def decomposed_kernel(overload: Overload, steps: Kernel) -> Kernel:
    """`steps` has the signature of the functional form of `overload`."""
    traits = getattr(steps, "traits", Trait.NONE)
    out_names = [argument.name for argument in overload.arguments if argument.is_out]

    def decomposition(*args: Any, **kwargs: Any) -> Any:
        with below_autocast():
            return steps(*args, **kwargs)

    def functional(*args: Any, **kwargs: Any) -> Any:
        result = decomposition(*args, **kwargs)
        taken = [x.untyped_storage() for x in flatten([*args, *kwargs.values()], Tensor)]

        def unshared(x: Any) -> Any:
            """A decomposition may hand back its input, where ATen promises a new tensor."""
            if not isinstance(x, Tensor):
                return x
            shared = any(x.untyped_storage() is storage for storage in taken)
            taken.append(x.untyped_storage())
            return x.clone() if shared or layout_of(x).is_expanded else x

        return map_leaves(unshared, tuple(result) if overload.result_count > 1 else result)

    def in_place(*args: Any, **kwargs: Any) -> Tensor:
        result = tensors.read(decomposition(*args, **kwargs))
        _store_in_place(overload.base, traits, args[0], result)
        return args[0]

    def out(*args: Any, **kwargs: Any) -> Any:
        outs = [kwargs.pop(name) for name in out_names]
        result = decomposition(*args, **kwargs)
        results = result if isinstance(result, list | tuple) else (result,)
        nodes = [None if x is None else tensors.read(x) for x in results]
        _store_outs(overload.base, traits, outs, nodes)
        return _returned(overload, outs)

    return out if out_names else in_place if is_in_place(overload) else functional
