"""`scaled_dot_product_attention` as one node forward and one backward.

PyTorch would take it apart. It goes instead through the pair of ops that PyTorch reserves for a
device's own attention, whose derivative passes the extra results on without looking at them.
"""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor
from torch.backends.cuda import cudnn_sdp_enabled, flash_sdp_enabled, mem_efficient_sdp_enabled

from lazytensor.ops.nn.attention import attention, attention_backward, dropout_arguments, unusual
from lazytensor.torch import internals
from lazytensor.torch.dispatch.calling import recorder
from lazytensor.torch.dispatch.shortcuts import Memoized, Repeatable
from lazytensor.torch.kernels.autodiff import apply_differentiably
from lazytensor.torch.kernels.memory import kernel
from lazytensor.torch.tensors import layout_of, wrap
from lazytensor.views import layout

_NAME = "scaled_dot_product_attention"
_FUSED = internals.overload("_scaled_dot_product_fused_attention_overrideable")
_BACKWARD = f"{_FUSED.name}_backward"
_STEPWISE = internals.overload(_NAME).cpu_kernel()
_record_forward = recorder(attention, _NAME)
_record_backward = recorder(attention_backward, _NAME)


def install() -> None:
    internals.register(_NAME, _attend, internals.AUTOGRAD)
    internals.register(_BACKWARD, _backward, internals.AUTOGRAD)


def _may_fuse() -> bool:
    """It is false under `sdpa_kernel(SDPBackend.MATH)`."""
    return flash_sdp_enabled() or mem_efficient_sdp_enabled() or cudnn_sdp_enabled()


def _memoized(function: internals.Kernel) -> Memoized:
    return Memoized(Repeatable(function, multiplier="matmul"))


@kernel(_NAME)
def _attend(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor | None = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    *,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> Tensor:
    arguments = query, key, value, attn_mask, dropout_p, is_causal
    # `torch.func` has rules only for PyTorch's own steps.
    tensors = (each for each in arguments[:4] if each is not None)
    if not _may_fuse() or internals.has_tangents() or any(map(internals.is_transformed, tensors)):
        return _STEPWISE(*arguments, scale=scale, enable_gqa=enable_gqa)
    if internals.is_traced(query):
        return torch.ops.lazytensor.attention(*arguments, enable_gqa, cudnn_sdp_enabled(), scale)[0]
    # The op has no `enable_gqa`, so that travels in the place of `return_debug_mask`.
    return _FUSED.op(*arguments, enable_gqa, scale=unusual(scale, query.shape))[0]


def _laid_out_like(node: Any, model: Tensor) -> Tensor:
    """Models count on `x.transpose(1, 2)` being contiguous when that of the query is."""
    fits = node.shape == model.shape
    return wrap(node, layout.preserved(node.type, layout_of(model)) if fits else None)


@kernel(_FUSED.name)
def _fused(*arguments: Any, scale: float | None = None) -> tuple[Any, ...]:
    return forward.call(cudnn_sdp_enabled(), scale, *arguments)


@_memoized
def forward(
    allows_cudnn: bool,
    scale: float | None,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    mask: Tensor | None = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    enable_gqa: bool = False,
) -> tuple[Any, ...]:
    rate, seed = dropout_arguments(dropout_p)
    arguments = query, key, value, mask, rate, is_causal, scale, enable_gqa, seed, allows_cudnn
    output, *saved = _record_forward(arguments, [])
    peak, log_total, used_seed = (node and wrap(node) for node in saved)
    # The backward pass may run outside `sdpa_kernel`, so the switch travels as `max_k`.
    extras = None, 0, int(allows_cudnn), used_seed, None, None
    return _laid_out_like(output, query), log_total, peak, *extras


@kernel(_BACKWARD)
def _backward(
    grad: Tensor,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    mask: Tensor | None,
    needs: list[bool],
    output: Tensor,
    log_total: Tensor,
    peak: Tensor,
    *rest: Any,
    scale: float | None = None,
) -> tuple[Tensor | None, ...]:
    *_, allows_cudnn, dropout_p, is_causal, seed, _ = rest
    options = dropout_p or None, is_causal, scale, tuple(needs), bool(allows_cudnn)
    inputs = query, key, value, mask
    if torch.is_grad_enabled():
        saved = output.detach(), peak, log_total, seed
        return apply_differentiably(attention_backward, grad, *inputs, *saved, *options)
    return gradients.call(grad, *inputs, output, peak, log_total, seed, *options)


@_memoized
def gradients(*arguments: Any) -> tuple[Tensor | None, ...]:
    grads = _record_backward(arguments, [])
    return tuple([node and _laid_out_like(node, x) for node, x in zip(grads, arguments[1:])])
