"""Ops that PyTorch has for CUDA and not for the CPU, in terms of others.

Libraries call them on any device but the CPU, and the fallback could not serve them.
"""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor

from lazytensor.torch.kernels.decompositions import decomposes

_WIDER = dict.fromkeys((torch.float16, torch.bfloat16), torch.float32)


def _wide(x: Tensor) -> Tensor:
    return x.to(_WIDER.get(x.dtype, x.dtype))


def _with_out_dtype(name: str) -> None:
    @decomposes(f"{name}.dtype")
    def _(*arguments: Any, **scales: Any) -> Tensor:
        *addend, left, right, dtype = arguments
        if left.dtype != right.dtype or dtype not in (left.dtype, _WIDER.get(left.dtype)):
            raise RuntimeError(f"{name}: {left.dtype} times {right.dtype} cannot give {dtype}")
        return getattr(torch, name)(*(x.to(dtype) for x in (*addend, left, right)), **scales)


for _name in "mm", "bmm", "addmm", "baddbmm":
    _with_out_dtype(_name)


# `nn.SyncBatchNorm` takes these steps, and exchanges the statistics between them.
def _by_channel(x: Tensor, *vectors: Tensor | None) -> list[Any]:
    return [v if v is None else v.view(-1, *[1] * (x.ndim - 2)) for v in vectors]


def _beside_channels(x: Tensor) -> list[int]:
    return [0, *range(2, x.ndim)]


@decomposes("batch_norm_stats")
def _(x: Tensor, eps: float) -> tuple[Tensor, Tensor]:
    variance, mean = torch.var_mean(_wide(x), _beside_channels(x), correction=0)
    return mean, (variance + eps).rsqrt()


@decomposes("batch_norm_gather_stats_with_counts")
def _(
    x: Tensor,
    means: Tensor,
    invstds: Tensor,
    running_mean: Tensor | None,
    running_var: Tensor | None,
    momentum: float,
    eps: float,
    counts: Tensor,
) -> tuple[Tensor, Tensor]:
    counts = counts.to(means.dtype)[:, None]
    mean = (means * counts).sum(0) / (total := counts.sum())
    squares = ((invstds**-2 - eps + (means - mean) ** 2) * counts).sum(0)
    for running, new in (running_mean, mean), (running_var, squares / (total - 1)):
        if running is not None:
            running.copy_(running * (1 - momentum) + new * momentum)
    return mean, (squares / total + eps).rsqrt()


@decomposes("batch_norm_elemt")
def _(x: Tensor, *arguments: Any) -> Tensor:
    weight, bias, mean, invstd = _by_channel(x, *arguments[:4])
    result = (x - mean) * (invstd if weight is None else invstd * weight)
    return (result if bias is None else result + bias).to(x.dtype)


@decomposes("batch_norm_backward_reduce")
def _(
    grad: Tensor, x: Tensor, mean: Tensor, invstd: Tensor, weight: Tensor | None, *wanted: bool
) -> tuple[Tensor, ...]:
    total = _wide(grad).sum(_beside_channels(x))
    along = (grad * (x - _by_channel(x, mean)[0])).sum(_beside_channels(x))
    dtype = mean.dtype if weight is None else weight.dtype
    return total, along, (along * invstd).to(dtype), total.to(dtype)


@decomposes("batch_norm_backward_elemt")
def _(grad: Tensor, x: Tensor, *arguments: Any) -> Tensor:
    mean, invstd, weight, total, along = _by_channel(x, *arguments[:5])
    centered = grad - (total + (x - mean) * invstd**2 * along) / arguments[5].sum()
    return (centered * (invstd if weight is None else invstd * weight)).to(x.dtype)
