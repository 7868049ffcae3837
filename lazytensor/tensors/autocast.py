"""`lt.autocast`: casting the operands of the functions that have an autocast class."""

from __future__ import annotations

import copy
import functools
from collections.abc import Callable
from contextlib import ContextDecorator
from typing import Any, TypeVar

from lazytensor import dtypes
from lazytensor.dtypes import DType
from lazytensor.frontend.autocast import ELIGIBLE, respects_dtype, target_dtype
from lazytensor.ir.op import Autocast
from lazytensor.ops import basics
from lazytensor.runtime import interrupts
from lazytensor.tensors.op_entry import tensors_in
from lazytensor.tensors.tape import grad_mode
from lazytensor.tensors.tensor import Tensor

F = TypeVar("F", bound=Callable[..., Any])


class autocast(ContextDecorator):
    """A context or decorator in which products run in `dtype`, and what may overflow in float32.

    It applies on every device, so `device_type` makes no difference.

    >>> with lt.autocast(dtype=lt.bfloat16):
    ...     (lt.ones(2, 2) @ lt.ones(2, 2)).dtype
    lazytensor.bfloat16
    """

    def __init__(
        self,
        device_type: Any = None,
        dtype: DType | None = None,
        enabled: bool = True,
        cache_enabled: bool | None = None,
    ) -> None:
        if isinstance(device_type, DType):
            dtype = device_type
        if dtype is not None and dtype not in dtypes.HALF and enabled:
            raise ValueError(f"autocast works in bfloat16 or float16, not {dtype}")
        self._dtype = (dtype or dtypes.bfloat16) if enabled else None
        self._outer: tuple[DType | None, ...] = ()

    def _recreate_cm(self) -> autocast:
        return copy.copy(self)

    @interrupts.shielded
    def __enter__(self) -> None:
        self._outer += (grad_mode.autocast,)
        grad_mode.autocast = self._dtype

    @interrupts.shielded
    def __exit__(self, *exception: object) -> None:
        grad_mode.autocast, self._outer = self._outer[-1], self._outer[:-1]


def autocasting(policy: Autocast | None) -> Callable[[F], F]:
    """Decorate a function so that autocast casts its operands as `policy` says, if there is one."""
    return lambda function: _casting(function, policy) if policy else function


def _casting(function: F, policy: Autocast) -> F:
    @functools.wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Any:
        lower = grad_mode.autocast
        if lower is None or (
            respects_dtype(policy) and DType in map(type, (*arguments, *keywords.values()))
        ):
            return function(*arguments, **keywords)
        given = [x.dtype for _, x in tensors_in([*arguments, *keywords.values()])]
        dtype = target_dtype(policy, lower, [each for each in given if each in ELIGIBLE])
        cast = functools.partial(_cast, dtype)
        with autocast(enabled=False):
            return function(*map(cast, arguments), **{k: cast(x) for k, x in keywords.items()})

    call.autocast = policy  # type: ignore[attr-defined]
    return call  # type: ignore[return-value]


def _cast(dtype: DType, value: Any) -> Any:
    if type(value) in (list, tuple):
        return type(value)(_cast(dtype, item) for item in value)
    if isinstance(value, Tensor) and value.dtype in ELIGIBLE and value.dtype is not dtype:
        return basics.convert(value, dtype)
    return value
