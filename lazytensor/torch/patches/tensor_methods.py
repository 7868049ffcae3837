"""Changes to PyTorch without which a habit of real code fails on a device written in Python."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from lazytensor.runtime import barrier
from lazytensor.torch.internals import NAME
from lazytensor.torch.kernels.memory import kernel
from lazytensor.torch.tensors import is_lazy, ours_as_cpu

Function = Callable[..., Any]


@kernel("_nested_tensor_from_mask_left_aligned")
def _(x: Tensor, mask: Tensor) -> bool:
    """Whether the encoder may take its fused path. It asks this before it looks at the device."""
    return False


def from_a_cpu_copy(format_values: Function) -> Function:
    return lambda tensor, indent: format_values(tensor.cpu() if is_lazy(tensor) else tensor, indent)


def as_on_the_cpu(adjust: Function) -> Function:
    def adjusted(*args: Any, **kwargs: Any) -> Any:
        return adjust(*map(ours_as_cpu, args), **{k: ours_as_cpu(v) for k, v in kwargs.items()})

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
