"""Ops of ours that no overload of ATen matches, on PyTorch's CPU tensors.

Each takes the op's arguments, and returns None for a case that it leaves to NumPy.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from lazytensor.ir.op import Op
from lazytensor.ops import basics
from lazytensor.ops.linalg.matmul import linear_backward
from lazytensor.ops.nn.attention import attention, attention_backward
from lazytensor.ops.nn.normalization.batch_norm import native_batch_norm
from lazytensor.ops.optim.updates import counted_adam
from lazytensor.ops.pointwise.powers import constant_power
from lazytensor.ops.reduce.sorting import sort
from lazytensor.ops.shape import strided
from lazytensor.torch import internals

_FLASH = internals.overload("_scaled_dot_product_flash_attention_for_cpu")
_FLASH_BACKWARD = internals.overload(f"{_FLASH.name}_backward")


def is_whole(x: Tensor) -> bool:
    """Whether it is all of its memory, and that is PyTorch's: no array of NumPy's lies on it."""
    storage = x.untyped_storage()
    return storage.resizable() and x.is_contiguous() and x.nbytes == internals.stated_size(storage)


def is_unshared(x: Tensor) -> bool:
    return is_whole(x) and not internals.has_views(x)


def _window(x: Tensor, starts: Sequence[Any], sizes: Sequence[int], steps: Sequence[int]) -> Tensor:
    offset, strides = x.storage_offset(), x.stride()
    offset += sum([start * stride for start, stride in zip(starts, strides) if start])
    return x.as_strided(sizes, [a * b for a, b in zip(strides, steps)], offset)


def _write_window(x: Tensor, update: Tensor, starts: Any, sizes: Any, steps: Any) -> Tensor:
    """In place: the caller has copied `x`, unless nothing else needs it."""
    _window(x, starts, sizes, steps).copy_(update.reshape(sizes))
    return x


def _full(size: Sequence[int], value: Any, dtype: torch.dtype) -> Tensor:
    if type(value) is Tensor:
        return value.to(dtype).expand(size)
    return torch.full((), value, dtype=dtype).expand(size)


def _convert(x: Tensor, dtype: torch.dtype) -> Tensor | None:
    # PyTorch would warn again of the imaginary part.
    return None if x.is_complex() else x.to(dtype, copy=True)


def _sort(x: Tensor, dim: int, descending: bool, *options: Any) -> Any:
    """Always stable, as it is in XLA."""
    return torch.sort(x, dim=dim, descending=descending, stable=True)


def _linear_backward(x: Tensor, grad: Tensor, weight: Tensor, wanted: Sequence[bool]) -> Any:
    if weight.ndim != 2 or x.is_complex():
        return None
    rows = grad.reshape(-1, len(weight))
    return (
        grad @ weight if wanted[0] else None,
        rows.T @ x.reshape(-1, weight.shape[1]) if wanted[1] else None,
        rows.sum(0) if wanted[2] else None,
    )


def _for_flash(query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None) -> Any:
    """The operands as the kernel takes them, if it does."""
    if not (query.ndim == 4 and key.shape == value.shape and query.numel() and key.numel()):
        return None
    if key.ndim != 4 or len(key) != len(query) or query.shape[1] % key.shape[1]:
        return None
    if mask is not None:
        if mask.dtype is torch.bool:
            mask = torch.where(mask, query.new_zeros(()), -torch.inf)
        mask = mask[(None,) * (4 - mask.ndim)].expand(-1, -1, -1, key.shape[2])
        mask = mask if mask.stride(3) == 1 else mask.contiguous()
    return [x if x.stride(3) == 1 else x.contiguous() for x in (query, key, value)], mask


def _attend(*arguments: Any) -> Any:
    dropout_p, is_causal, scale = arguments[4:7]
    if dropout_p is not None or not (found := _for_flash(*arguments[:4])):
        return None
    output, total = _FLASH.direct(*found[0], 0.0, is_causal, attn_mask=found[1], scale=scale)
    return output, total[..., None], total.new_zeros(()).expand(*total.shape, 1), None


def _attend_backward(grad: Tensor, *arguments: Any) -> Any:
    output, peak, log_total, _, dropout_p, is_causal, scale, wanted, _ = arguments[4:]
    if dropout_p is not None or wanted[3] or not (found := _for_flash(*arguments[:4])):
        return None
    saved = output.contiguous(), (peak + log_total)[..., 0], 0.0, is_causal
    return *_FLASH_BACKWARD.direct(grad, *found[0], *saved, attn_mask=found[1], scale=scale), None


def _batch_norm(x: Tensor, weight: Any, bias: Any, *arguments: Any) -> Any:
    *running, training, momentum, eps = arguments
    running = [each.clone() if training and each is not None else each for each in running]
    return *torch.native_batch_norm(x, weight, bias, *running, training, momentum, eps), *running


def _adam(x: Any, grads: Any, means: Any, squares: Any, peaks: Any, *arguments: Any) -> Any:
    step, lr, beta1, beta2, weight_decay, eps, amsgrad, maximize, decoupled = arguments
    if amsgrad:
        return None
    # The kernel walks the memory of all of them alike.
    x, means, squares = (
        [each.clone(memory_format=torch.contiguous_format) for each in some]
        for some in (x, means, squares)
    )
    state: Any = x, [each.contiguous() for each in grads], means, squares, []
    steps = [torch.tensor(float(step), dtype=torch.float32)] * len(x)
    options = {"lr": lr, "beta1": beta1, "beta2": beta2, "weight_decay": weight_decay, "eps": eps}
    update = internals.overload("_fused_adamw_" if decoupled else "_fused_adam_").direct
    update(*state, steps, **options, amsgrad=False, maximize=maximize)
    return *x, *[None] * len(x), *means, *squares


kernels: dict[Op, Callable[..., Any]] = {
    strided.reshape: torch.reshape,
    strided.permute: torch.permute,
    strided.expand: Tensor.expand,
    strided.read_window: lambda x, shape, *window: _window(x, *window).reshape(shape),
    strided.write_window: _write_window,
    basics.full: _full,
    basics.convert: _convert,
    constant_power: torch.pow,
    linear_backward: _linear_backward,
    sort: _sort,
    attention: _attend,
    attention_backward: _attend_backward,
    native_batch_norm: _batch_norm,
    counted_adam: _adam,
}
