"""The padded positions in the result of `nn.TransformerEncoder`.

In evaluation, the CPU and CUDA drop them by way of nested tensors, and put zeros in their place.
This device computes them like any other, so it clears them afterwards, under the same conditions.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch.compiler import is_compiling

from lazytensor.torch.internals import NAME
from lazytensor.torch.kernels.memory import kernel

_PARAMETERS = "src", "mask", "src_key_padding_mask"


@kernel("_nested_tensor_from_mask_left_aligned")
def _(x: Tensor, mask: Tensor) -> bool:
    """Whether the encoder may take its fused path. It asks this before it looks at the device."""
    return False


def clearing_the_padding(call: Callable[..., Any]) -> Callable[..., Any]:
    def _call_impl(encoder: Any, /, *args: Any, **kwargs: Any) -> Any:
        output = call(encoder, *args, **kwargs)
        # Dynamo traces this, and would break its graph at `is_lazy`.
        if not (isinstance(output, Tensor) and output.device.type == NAME):
            return output
        given = dict(zip(_PARAMETERS, args)) | kwargs
        source, mask, padding = map(given.get, _PARAMETERS)
        if padding is None or mask is not None or not _would_be_fused(encoder, source):
            return output
        is_padding, empty = padding.bool(), torch.zeros_like(output)
        # A single row with padding before its end rules the fused path out for the whole batch.
        is_at_the_ends = (is_padding[:, 1:] | ~is_padding[:, :-1]).all()
        empty = empty if encoder.norm is None else encoder.norm.forward(empty)
        return torch.where(is_padding[..., None] & is_at_the_ends, empty, output)

    return _call_impl


def _would_be_fused(encoder: Any, source: Any) -> bool:
    if type(encoder).forward is not nn.TransformerEncoder.forward:
        return False
    first = encoder.layers[0]
    if first.training or not getattr(encoder, "use_nested_tensor", False) or source.dim() != 3:
        return False
    tensors = source, *first.parameters()
    return torch.backends.mha.get_fastpath_enabled() and not (
        (is_compiling() and getattr(encoder, "mask_check", True))
        or torch.is_autocast_enabled(NAME)
        or torch.overrides.has_torch_function(tensors)
        or (torch.is_grad_enabled() and any(each.requires_grad for each in tensors))
    )
