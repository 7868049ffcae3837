"""Changes to PyTorch without which a habit of real code fails on a device written in Python."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from lazytensor.torch import internals
from lazytensor.torch.internals import NAME, patch
from lazytensor.torch.kernels.memory import kernel
from lazytensor.torch.tensors import is_lazy, ours_as_cpu

Function = Callable[..., Any]


def install() -> None:
    internals.patch_printing(_from_a_cpu_copy)
    internals.patch_loss_options(_as_on_the_cpu)
    patch(Tensor, "__dlpack__")(_refusing_export)
    for key in (internals.DENSE, internals.AUTOGRAD):
        internals.register("_has_compatible_shallow_copy_type", _can_swap_data, key)
    # Their fused inference path needs nested tensors. The public switch would change CPU results.
    internals.hide_from_transformer_fast_paths()


@kernel("_nested_tensor_from_mask_left_aligned")
def _(x: Tensor, mask: Tensor) -> bool:
    """Whether the encoder may take its fused path. It asks this before it looks at the device."""
    return False


def _from_a_cpu_copy(format_values: Function) -> Function:
    """Formatting would compile several graphs and read each element separately."""
    return lambda tensor, indent: format_values(tensor.cpu() if is_lazy(tensor) else tensor, indent)


def _as_on_the_cpu(adjust: Function) -> Function:
    """`linear_cross_entropy` accumulates half types in float32 only on devices that it knows."""

    def adjusted(*args: Any, **kwargs: Any) -> Any:
        return adjust(*map(ours_as_cpu, args), **{k: ours_as_cpu(v) for k, v in kwargs.items()})

    return adjusted


def _refusing_export(export: Function) -> Function:
    """The consumer would follow a null pointer."""

    def dlpack(tensor: Tensor, *args: Any, **kwargs: Any) -> Any:
        if is_lazy(tensor):
            raise BufferError(f"a tensor on the {NAME} device has no memory to export; use .cpu()")
        return export(tensor, *args, **kwargs)

    return dlpack


def _can_swap_data(tensor: Tensor, other: Tensor) -> bool:
    """Lets `Module.to` assign `.data`, which keeps ties, hooks and the optimizer's references."""
    return all(
        (x.is_cpu or is_lazy(x)) and x.layout is torch.strided and not x.is_quantized
        for x in (tensor, other)
    )
