"""Giving a kernel shortcuts. This is the device's hot path, unless the native recorder is."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from functools import partial
from typing import Any, NamedTuple

import torch
from torch import Tensor, get_default_dtype
from torch.nn import Parameter

from lazytensor.config import settings
from lazytensor.frontend.shortcuts import Lesson, Unkeyed, constant_key, learnt
from lazytensor.ir.op import Op
from lazytensor.runtime.step.thread import local
from lazytensor.torch import tensors
from lazytensor.torch.dispatch.calling import product_switches
from lazytensor.torch.internals import Kernel, forbid_memory_access, hollow_copy, is_deterministic
from lazytensor.views.storage import Storage

_KEYED_AS_IS = frozenset({int, type(None), torch.dtype, torch.layout, torch.memory_format})
_KEYED_AS_IS |= {torch.device}


class Repeatable(NamedTuple):
    """A kernel that goes by its arguments and the settings alone, and does no more than record."""

    kernel: Kernel
    # Otherwise PyTorch resolves lazy conjugates and negatives before it is called.
    sees_flags: bool = True
    # Set for a product, which also follows the switches for precision.
    multiplier: str | None = None
    # The op that takes the numbers among the arguments, as they are and in their order.
    numbers_go_to: Op | None = None

    def in_python(self) -> Kernel:
        switches = partial(product_switches, self.multiplier) if self.multiplier else None
        return _with_shortcuts(self.kernel, self.sees_flags, switches)


class Memoized:
    """A function of ours that is Repeatable. It takes no keywords, and returns a tuple."""

    all: list[Memoized] = []  # noqa: RUF012

    def __init__(self, function: Repeatable, in_python: bool = True) -> None:
        self.function = function
        # The native recorder replaces it.
        self.call = function.in_python() if in_python else function.kernel
        self.all.append(self)


def _with_shortcuts(
    kernel: Kernel, sees_flags: bool, switches: Callable[[], Hashable] | None
) -> Kernel:
    """`kernel` must go by its arguments, the default dtype and device, and the `switches` alone."""

    def call(*args: Any, **kwargs: Any) -> Any:
        state = local.state
        key = [kernel, settings.revision, get_default_dtype(), is_deterministic(), *state.devices]
        storages: list[Storage] = []
        x: Any
        try:
            for x in (*args, *kwargs, *kwargs.values()) if kwargs else args:
                kind = type(x)
                if kind is Tensor or kind is Parameter:
                    # `_key`, written out.
                    storage = x.untyped_storage().lazy
                    storages.append(storage)
                    key += storage.node.type, storage.layout.strides, x.shape, x.stride()
                    key += x.storage_offset(), x.dtype, sees_flags and (x.is_neg(), x.is_conj())
                else:
                    key.append(x if kind in _KEYED_AS_IS else _key(x, storages))
        except (AttributeError, Unkeyed):
            storages = key = None  # type: ignore[assignment]
        if key is None:
            return kernel(*args, **kwargs)
        frozen = (*key, switches()) if switches else tuple(key)
        shortcut = learnt.get(frozen)
        if not shortcut or (made := shortcut.follow(state, storages)) is None:
            lesson = Lesson.begin(state, frozen, storages)
            result = kernel(*args, **kwargs)
            if lesson:
                _learn(lesson, args, result)
            return result
        form = shortcut.form
        if type(form) is Tensor:
            result = hollow_copy(form)
            forbid_memory_access(result)
            result.untyped_storage().lazy = made[0]
            return result
        if type(form) is tuple:
            return tuple([tensors.holding(x, like) if x else like for x, like in zip(made, form)])
        return args[0]

    return call


def _key(x: Any, storages: list[Storage]) -> Hashable:
    if type(x) is list and x and not isinstance(x[0], int):
        return list, *[_key(item, storages) for item in x]
    if type(x) is not Tensor and type(x) is not Parameter:
        return constant_key(x)
    storage = x.untyped_storage().lazy
    storages.append(storage)
    view = x.shape, x.stride(), x.storage_offset(), x.dtype, x.is_neg(), x.is_conj()
    return storage.node.type, storage.layout.strides, view


def _learn(lesson: Lesson, args: tuple[Any, ...], result: Any) -> None:
    """The form is a tensor like the result, a tuple of those and constants, or None for `self`."""
    if args and result is args[0]:
        lesson.end((), None)
        return
    items = result if type(result) is tuple else (result,)
    made = [tensors.storage_of(x) if _is_whole(x) else None for x in items]
    if all(storage or x is None or type(x) is int for storage, x in zip(made, items)):
        form = [
            tensors.template(storage.layout) if storage else x for storage, x in zip(made, items)
        ]
        if type(result) is tuple or made[0]:
            lesson.end(made, tuple(form) if type(result) is tuple else form[0])


def _is_whole(x: Any) -> bool:
    is_ours = type(x) is Tensor and tensors.is_lazy(x)
    return is_ours and tensors.layout_of(x) == tensors.storage_of(x).layout
