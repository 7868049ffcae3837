"""Making the strides that PyTorch traces with agree with those of the device.

A trace bakes strides in: `contiguous()` may vanish, and `reshape` becomes a view or a copy. So a
fake result gets the strides that our kernel would give it. Where those cannot be foreseen, the real
result gets the strides of the fake one.
"""

from __future__ import annotations

import functools
import threading
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from lazytensor.frontend import strides
from lazytensor.ir.node import Node
from lazytensor.ir.types import TensorType
from lazytensor.torch import internals, tensors
from lazytensor.torch.dispatch.calling import flatten, map_leaves
from lazytensor.torch.dispatch.matching import Match, Matcher
from lazytensor.torch.dispatch.registration import routes
from lazytensor.torch.dynamo.internals import OpOverload, hint, makes_new_tensors
from lazytensor.views import layout
from lazytensor.views.layout import Layout


class _Thread(threading.local):
    is_in_meta_kernel = False


_thread = _Thread()
_matcher = functools.cache(Matcher)


def fake_result(run: Callable[[], Any], op: Any, args: Any, kwargs: Any, mode: Any) -> Any:
    """What `run` returns for `op` on fake tensors, with the device's strides."""
    if _thread.is_in_meta_kernel or not (match := _match_of(op)):
        return run()
    try:
        _thread.is_in_meta_kernel = True
        found = run()
        views = [sample(x) for x in flatten(match.arrange(args, kwargs), Tensor) if _is_ours(x)]
        if None in views:
            return found
        rule = None if all(x and x.is_contiguous for x in views) else strides.of(match.traits)
        return map_leaves(functools.partial(_restrided, rule, views, mode), found)
    finally:
        _thread.is_in_meta_kernel = False


@functools.cache
def _match_of(op: Any) -> Match | None:
    if not (isinstance(op, OpOverload) and op.namespace == "aten" and makes_new_tensors(op)):
        return None
    # Batch norm is traced in a form that returns its new statistics.
    name = op.name().removeprefix("aten::").removesuffix("_functional")
    if routes.get(name) != "table":
        return None
    overload = internals.overload(name)
    match = _matcher().find(overload.base, overload.suffix, overload.arguments)
    return match if match and match.size_from_self is None else None


def _restrided(rule: strides.Rule | None, views: list[Any], mode: Any, fake: Any) -> Any:
    if not (_is_ours(fake) and (found := sample(fake)) and found.size):
        return fake
    kind = TensorType(found.shape, found.dtype, "")
    wanted = (rule and rule(Node.holding(None, kind), views)) or layout.contiguous(kind)
    if wanted.strides == found.strides:
        return fake
    options = {"dtype": fake.dtype, "device": fake.device}
    with mode:
        if all(type(size) is int for size in fake.shape):
            return torch.empty_strided(fake.shape, wanted.strides, **options)
        return torch.empty_permuted(fake.shape, _order(wanted), **options)


def conformed(real: Any, fake: Any) -> Any:
    """A new result of an op, with the strides that it was traced with."""
    if isinstance(real, list | tuple) and isinstance(fake, list | tuple):
        return list(map(conformed, real, fake))
    if not (_is_ours(real) and _is_ours(fake) and (traced := sample(fake)) and traced.is_dense):
        return real
    found = tensors.layout_of(real)
    if found.ndim != traced.ndim:
        return real
    if found.shape != traced.shape:
        traced = layout.dense(found.shape, found.dtype, _order(traced))
    if found.strides == traced.strides:
        return real
    wanted = layout.strided(found.shape, traced.strides, 0, found.dtype)
    return tensors.wrap(tensors.read(real), wanted)


def _is_ours(value: Any) -> bool:
    return isinstance(value, Tensor) and tensors.is_lazy(value) and value.layout is torch.strided


def sample(fake: Tensor) -> Layout | None:
    """Its layout at the sizes that it is traced for, unless those depend on data."""
    shape, steps = (tuple(map(hint, each)) for each in (fake.shape, fake.stride()))
    if None in shape or None in steps or fake.dtype not in tensors.DTYPES:
        return None
    return layout.strided(shape, steps, 0, tensors.DTYPES[fake.dtype])


def _order(view: Layout) -> Sequence[int]:
    """Of two dimensions with one stride, that of size 1 is the inner."""
    return sorted(range(view.ndim), key=lambda dim: (-view.strides[dim], view.shape[dim] == 1))
