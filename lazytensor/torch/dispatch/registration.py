"""Choosing a kernel for each ATen overload, and registering the device with PyTorch."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import Any

import torch

from lazytensor import errors
from lazytensor.frontend import registry
from lazytensor.frontend.foreach import PREFIX
from lazytensor.ir.op import Op
from lazytensor.metrics import timed
from lazytensor.recorder.traces import Trace
from lazytensor.runtime.record.bind import Switches
from lazytensor.runtime.step import transaction
from lazytensor.torch import backend, control_flow, internals, tensors
from lazytensor.torch.dispatch import autocast, borrowing, foreach, overloads
from lazytensor.torch.dispatch.calling import wants_determinism
from lazytensor.torch.dispatch.cpu_fallback import fall_back
from lazytensor.torch.dispatch.matching import Matcher, functional_base
from lazytensor.torch.dispatch.shortcuts import Memoized, Repeatable
from lazytensor.torch.internals import Kernel, Overload
from lazytensor.torch.kernels import (
    attention,
    batch_norm,  # noqa: F401 - it adds adapters
    cuda_only,  # noqa: F401 - it adds decompositions
    decompositions,
    flex,
    linalg,
    memory,
    packed_sequences,
    recurrent,
    reductions,
    rnn,  # noqa: F401 - it adds adapters
    sparse,
    stepwise,
    traced_attention,
)
from lazytensor.torch.native import lessons, loading
from lazytensor.torch.patches import accelerator, hook_errors, table

# The direct kernels that a step calls, and that do no more than record.
_REPEATS = {"_to_copy", "clone", "copy_", "ones", "ones_like", "zeros", "zeros_like"}
_REPEATS |= {"empty.memory_format", "empty_strided"}

# How each overload with a kernel of ours runs: "direct", "table", "decomposed" or "host".
routes: dict[str, str] = {}


def install() -> None:
    accelerator.keep_backward_safe_to_fork()
    if native := loading.load_if_built():
        native.register_hooks()
        native.register_guard()
    internals.register_device(backend, hook_errors.guard_type)
    repeatable: dict[str, Repeatable] = {}
    for name, route, kernel in _kernels():
        routes[name] = route
        if isinstance(kernel, Repeatable):
            repeatable[name] = kernel
            # Python's memo has no form for the lists of a `_foreach_` op, and would gain little.
            kernel = kernel.kernel if native or name.startswith(PREFIX) else kernel.in_python()
        internals.register(name, kernel)
    internals.register_default(fall_back, internals.DENSE)
    for key, kind in internals.OTHER_LAYOUTS.items():
        internals.register_default(partial(_refuse, kind), key)
        internals.register("_to_copy", partial(_refuse, kind), key)
    internals.register("_nested_tensor_from_tensor_list", partial(_refuse, "nested"))
    for part in (
        attention,
        linalg,
        packed_sequences,
        recurrent,
        reductions,
        sparse,
        traced_attention,
    ):
        part.install()
    loading.Recorder.install = partial(_put_in_front, repeatable, autocast.install())
    internals.Device.on_first_tensor += loading.build_behind, borrowing.install
    if native:
        loading.Recorder.install(native)
    table.apply()
    arrays: dict[str, Any] = {"to_array": tensors.to_numpy, "from_array": tensors.from_numpy}
    registry.register(
        torch.Tensor, registry.FrontEnd(_node_of, tensors.wrap, _locate, None, **arrays)
    )
    control_flow.install()
    flex.install()
    Switches.wants_determinism = wants_determinism
    timed.profiler = internals.profiler_span
    errors.OutOfMemoryError.__bases__ = (torch.OutOfMemoryError,)
    errors.treat_as_library(os.path.dirname(torch.__file__))


def _put_in_front(
    repeatable: dict[str, Repeatable], casts: dict[str, autocast.Rule], native: Any
) -> None:
    """The native recorder takes the calls that it knows, and passes on the rest."""
    native.register_guard()
    native.register_views()
    for name, each in repeatable.items():
        native.register_memo(name, *_for_the_memo(each))
    for memoized in Memoized.all:
        memoized.call = native.with_memo(
            memoized.function.kernel, *_for_the_memo(memoized.function)
        )
    for name, rule in casts.items():
        native.register_casts(name, rule)
    tensors.holding, tensors.described = native.holding, native.described
    Trace.matcher, transaction.successors_of = native.matcher, native.successors_of


def _for_the_memo(each: Repeatable) -> tuple[Any, bool]:
    return partial(lessons.Watch, each.numbers_go_to), bool(each.multiplier)


def _refuse(kind: str, /, *args: Any, **kwargs: Any) -> None:
    tensors.refuse_kind(kind)


def _node_of(tensor: torch.Tensor) -> Any:
    if not tensors.is_lazy(tensor):
        raise TypeError(f"expected a lazy tensor, but this one is on {tensor.device}")
    return tensors.read(tensor)


def _locate(tensor: torch.Tensor) -> tuple[Any, Any]:
    # A subclass that only wraps tensors, as DTensor does, has no storage of ours.
    if not (internals.has_storage(tensor) and hasattr(tensor.untyped_storage(), "lazy")):
        return None, None
    return tensors.storage_of(tensor), tensors.layout_of(tensor)


def _kernels() -> Iterator[tuple[str, str, Kernel | Repeatable]]:
    matcher = Matcher()
    families: defaultdict[str, list[Overload]] = defaultdict(list)
    for overload in internals.overloads():
        if overload.name in memory.kernels:
            kernel = memory.kernels[overload.name]
            yield (
                overload.name,
                "direct",
                Repeatable(kernel) if overload.name in _REPEATS else kernel,
            )
        elif overload.name in stepwise.KEPT_WHOLE or not (overload.dissolves or overload.is_view):
            families[functional_base(overload)].append(overload)
    for base, family in families.items():
        decomposed = {_inputs(x): found for x in family if (found := decompositions.find(x.name))}
        for overload in family:
            if matched := _from_table(overload, base, matcher):
                yield overload.name, "table", matched
            elif decomposed and (found := decomposed.get(_inputs(overload))):
                yield overload.name, "decomposed", overloads.decomposed_kernel(overload, found)
            elif not overload.is_portable:
                yield overload.name, "host", partial(fall_back, overload)


def _inputs(overload: Overload) -> tuple[tuple[str, str], ...]:
    """What the functional, in-place and `out=` forms of one signature have in common."""
    return tuple((each.name, each.type) for each in overload.arguments if not each.is_out)


def _from_table(overload: Overload, base: str, matcher: Matcher) -> Kernel | Repeatable | None:
    if not matcher.knows(base):
        return foreach.kernel_for(overload) if base.startswith(PREFIX) else None
    arguments = overload.arguments
    match = matcher.find(base, overload.suffix, arguments)
    if match is None:
        return None
    # PyTorch's own kernel finds the dtype of a factory, and copies what a pure form must not write.
    is_factory = any(each.name == "device" for each in arguments) and base != "arange"
    is_pure = not any(each.written and not each.is_out for each in arguments)
    mutates = getattr(match.target, "mutates", ())
    if overload.is_portable and (is_factory or (is_pure and mutates)):
        return None
    if isinstance(match.target, Op) and not any(each.written for each in arguments):
        borrowing.matches[match.target].append((overload, match))
    kernel = stepwise.traceable(
        base, linalg.adjusted(base, overloads.matched_kernel(overload, match))
    )
    if not overload.result_count or any(each.is_out for each in arguments):
        return kernel
    sees_flags = overload.has_kernel("Negative") or overload.has_kernel("Conjugate")
    multiplier = getattr(match.target, "multiplier", None)
    op: Any = match.target if match.passes_numbers(arguments) else None
    return Repeatable(kernel, sees_flags, multiplier, op)
