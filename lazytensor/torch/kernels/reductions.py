"""Gradients of `prod`, `cumprod`, `max` and `min` that stay in the graph.

PyTorch's look for zeros or NaN on the host, which would cut every training step in two.
"""

from __future__ import annotations

from functools import partial
from typing import Any

import torch
from torch import Tensor

from lazytensor.torch import internals
from lazytensor.torch.internals import Kernel
from lazytensor.torch.kernels.memory import kernel

_STEPWISE = internals.overload("cumprod_backward").cpu_kernel()


def install() -> None:
    internals.register("cumprod_backward", _cumprod_backward, internals.AUTOGRAD)
    for name in ("prod", "prod.dim_int"):
        internals.replace_when(name, _needs_gradient, _last_running_product)
    internals.replace_when("max", _chooses_with_gradient, partial(_extreme, torch.amax))
    internals.replace_when("min", _chooses_with_gradient, partial(_extreme, torch.amin))


def _needs_gradient(x: Tensor, *options: Any, **keywords: Any) -> bool:
    return x.requires_grad and torch.is_grad_enabled() and x.ndim > 0


def _chooses_with_gradient(x: Tensor) -> bool:
    return _needs_gradient(x) and x.numel() > 0 and x.is_floating_point()


def _extreme(reduce: Kernel, x: Tensor) -> Tensor:
    """`amax` shares the gradient among ties as `max` does, but not among NaNs."""
    is_nan = x.isnan()
    count = is_nan.sum()
    among_nans = x.where(is_nan, 0).sum() / count.clamp_min(1)
    # `maximum` changes nothing here, but saves `x` as `max` does, so a write to it is noticed.
    return among_nans.where(count > 0, reduce(torch.maximum(x, x).masked_fill(is_nan, 0)))


def _last_running_product(
    x: Tensor, dim: int | None = None, keepdim: bool = False, dtype: Any = None
) -> Tensor:
    if not x.numel():
        return x.sum(dim, keepdim, dtype=dtype) + 1
    if dim is None:
        x, dim = x.reshape(-1), 0
    last = x.cumprod(dim, dtype=dtype).narrow(dim, -1, 1)
    return (last if keepdim else last.squeeze(dim)).clone(memory_format=torch.contiguous_format)


@kernel("cumprod_backward")
def _cumprod_backward(grad: Tensor, x: Tensor, dim: int, output: Tensor) -> Tensor:
    # The formula below has the wrong derivative at zeros, so it cannot serve `create_graph`.
    if torch.is_grad_enabled():
        return _STEPWISE(grad, x, dim, output)

    def from_here_on(products: Tensor) -> Tensor:
        return (grad * products.conj()).flip(dim).cumsum(dim).flip(dim)

    is_zero = x == 0
    zeros_so_far = is_zero.cumsum(dim)
    first_zero = is_zero & (zeros_so_far == 1)
    at_first_zero = from_here_on(x.masked_fill(first_zero, 1).cumprod(dim)).where(first_zero, 0)
    return torch.where(zeros_so_far == 0, from_here_on(output) / x.conj(), at_first_zero)
