"""Changes to PyTorch without which a habit of real code fails on this device."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from lazytensor.runtime.step import barrier
from lazytensor.torch.internals import NAME
from lazytensor.torch.tensors import is_lazy

Function = Callable[..., Any]


def from_a_cpu_copy(format_values: Function) -> Function:
    return lambda tensor, indent: format_values(tensor.cpu() if is_lazy(tensor) else tensor, indent)


def as_on_the_cpu(adjust: Function) -> Function:
    # Dynamo traces this for every device, and would break its graph at a function of `tensors`.
    def renamed(value: Any) -> Any:
        is_ours = isinstance(value, torch.device) and value.type == NAME
        return torch.device("cpu") if is_ours else value

    def adjusted(*args: Any, **kwargs: Any) -> Any:
        return adjust(*map(renamed, args), **{name: renamed(x) for name, x in kwargs.items()})

    return adjusted


def refusing_export(export: Function) -> Function:
    def dlpack(tensor: Tensor, *args: Any, **kwargs: Any) -> Any:
        if is_lazy(tensor):
            raise BufferError(f"a tensor on the {NAME} device has no memory to export; use .cpu()")
        return export(tensor, *args, **kwargs)

    return dlpack


def can_swap_data(tensor: Tensor, other: Tensor) -> bool:
    if is_lazy(other):
        barrier.before_rebinding()
    return all(
        (x.is_cpu or is_lazy(x)) and x.layout is torch.strided and not x.is_quantized
        for x in (tensor, other)
    )
