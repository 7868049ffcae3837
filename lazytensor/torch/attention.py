"""`scaled_dot_product_attention` as one node forward and one backward.

PyTorch would take it apart. It goes instead through the pair of ops that PyTorch reserves for a
device's own attention, whose derivative passes the extra results on without looking at them.
"""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor

from lazytensor.ops.attention import attention, attention_backward, dropout_arguments
from lazytensor.torch import internals
from lazytensor.torch.calling import recorder
from lazytensor.torch.memory import kernel
from lazytensor.torch.tensors import layout_of, wrap
from lazytensor.views import layout

_NAME = "scaled_dot_product_attention"
_FUSED = internals.overload("_scaled_dot_product_fused_attention_overrideable")
_STEPWISE = internals.overload(_NAME).cpu_kernel()
_record_forward = recorder(attention, _NAME)
_record_backward = recorder(attention_backward, _NAME)


def install() -> None:
    internals.register(_NAME, _attend, internals.AUTOGRAD)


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
    # As on other devices, `sdpa_kernel(SDPBackend.MATH)` is the way to second derivatives.
    if not torch.backends.cuda.flash_sdp_enabled():
        return _STEPWISE(*arguments, scale=scale, enable_gqa=enable_gqa)
    # The op has no `enable_gqa`, so that travels in the place of `return_debug_mask`.
    return _FUSED.op(*arguments, enable_gqa, scale=scale)[0]


@kernel(_FUSED.name)
def _(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    mask: Tensor | None = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    enable_gqa: bool = False,
    *,
    scale: float | None = None,
) -> tuple[Any, ...]:
    rate, seed = dropout_arguments(dropout_p)
    arguments = query, key, value, mask, rate, is_causal, scale, enable_gqa, seed
    output, weights, kept = _record_forward(arguments, [])
    # Models count on `output.transpose(1, 2)` being contiguous when that of the query is.
    strides = (
        layout.preserved(output.type, layout_of(query)) if query.shape == output.shape else None
    )
    return wrap(output, strides), wrap(weights), None, None, 0, 0, kept and wrap(kept), None, None


@kernel(f"{_FUSED.name}_backward")
def _(
    grad: Tensor,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    mask: Tensor | None,
    needs: list[bool],
    output: Tensor,
    weights: Tensor,
    *saved: Any,
    scale: float | None = None,
) -> tuple[Tensor | None, ...]:
    *_, dropout_p, _, kept, _ = saved
    mask_size = tuple(mask.shape) if mask is not None and needs[3] else None
    options = dropout_p or None, scale, mask_size, tuple(needs[:3])
    grads = _record_backward((grad, query, key, value, weights, kept, *options), [])
    return tuple([node and wrap(node) for node in grads])
