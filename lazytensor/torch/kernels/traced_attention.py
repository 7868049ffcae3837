"""Attention as a pair of ops of our own, for graphs that PyTorch traces with fake tensors.

The pair that it reserves for a device has meta kernels, which drop some of what ours return.
"""

from __future__ import annotations

import math
from typing import Any

import torch
from torch import Tensor

from lazytensor.ops.nn.attention import unusual
from lazytensor.torch import internals
from lazytensor.torch.kernels import attention

_FOUR = "(Tensor, Tensor, Tensor, Tensor)"
_INPUTS = "Tensor query, Tensor key, Tensor value, Tensor? mask"
_SAVED = "Tensor output, Tensor peak, Tensor log_total, Tensor seed"
_OPTIONS = "float dropout_p, bool is_causal"
_LAST = "bool allows_cudnn, float? scale"
_library = torch.library.Library(internals.NAME, "FRAGMENT")


def install() -> None:
    forward = f"attention({_INPUTS}, {_OPTIONS}, bool enable_gqa, {_LAST}) -> {_FOUR}"
    backward = f"Tensor grad, {_INPUTS}, {_SAVED}, {_OPTIONS}, {_LAST}, bool[] needs"
    _library.define(forward, tags=[torch.Tag.nondeterministic_seeded])
    _library.define(f"attention_backward({backward}) -> {_FOUR}")
    _library.impl("attention", _forward, internals.DENSE)
    _library.impl("attention_backward", _backward, internals.DENSE)
    _library.impl("attention", _forward_types, "Meta")
    _library.impl("attention_backward", _backward_types, "Meta")
    name = f"{internals.NAME}::attention"
    torch.library.register_autograd(name, _differentiate, setup_context=_save, lib=_library)


def _forward(query: Tensor, *arguments: Any) -> tuple[Tensor, ...]:
    *others, allows_cudnn, scale = arguments
    found = attention.forward.call(allows_cudnn, unusual(scale, query.shape), query, *others)
    output, log_total, peak, *_, seed, _, _ = found
    return output, peak, log_total, _unused(query, torch.int64) if seed is None else seed


def _forward_types(query: Tensor, key: Tensor, value: Tensor, *options: Any) -> tuple[Tensor, ...]:
    enable_gqa, batches = options[3], [each.shape[:-2] for each in (query, key, value)]
    if enable_gqa:
        batches = [(*each[:-1], query.shape[-3]) for each in batches]
    batch = torch.broadcast_shapes(*batches)
    shape = *batch, query.shape[-2], value.shape[-1]
    output = torch.empty_like(query) if shape == query.shape else query.new_empty(shape)
    rows = math.prod(batch[:-1]), batch[-1] if batch else 1, query.shape[-2], 1
    peak = query.new_empty(rows, dtype=torch.promote_types(query.dtype, torch.float32))
    return output, peak, torch.empty_like(peak), _unused(query, torch.int64)


def _save(ctx: Any, inputs: tuple[Any, ...], output: tuple[Tensor, ...]) -> None:
    *tensors, dropout_p, is_causal, _, allows_cudnn, scale = inputs
    ctx.save_for_backward(*tensors, *output)
    ctx.mark_non_differentiable(*output[1:])
    ctx.options = dropout_p, is_causal, allows_cudnn, scale


def _differentiate(context: Any, grad: Tensor, *others: Any) -> tuple[Tensor | None, ...]:
    needs, saved = context.needs_input_grad[:4], context.saved_tensors
    grads = torch.ops.lazytensor.attention_backward(grad, *saved, *context.options, needs)
    return *(x if needed else None for x, needed in zip(grads, needs)), *[None] * 5


def _backward(grad: Tensor, query: Tensor, *arguments: Any) -> tuple[Tensor, ...]:
    *tensors, seed, dropout_p, is_causal, allows_cudnn, scale, needs = arguments
    options = dropout_p or None, is_causal, unusual(scale, query.shape), tuple(needs), allows_cudnn
    grads = attention.gradients.call(grad, query, *tensors, seed if dropout_p else None, *options)
    return tuple(_unused(grad) if each is None else each for each in grads)


def _backward_types(grad: Tensor, *arguments: Any) -> tuple[Tensor, ...]:
    pairs = zip(arguments, arguments[-1])
    return tuple(torch.empty_like(x) if needed else _unused(grad) for x, needed in pairs)


def _unused(like: Tensor, dtype: Any = None) -> Tensor:
    return like.new_zeros((), dtype=dtype)
