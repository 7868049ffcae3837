"""Scaled dot-product attention.

The forward op returns its softmax, so the backward op needs four products and no exponential.
"""

from __future__ import annotations

import math
from typing import Any

from lazytensor import dtypes
from lazytensor.errors import require
from lazytensor.ir.shapes import broadcast_shapes
from lazytensor.ir.types import Shape
from lazytensor.ops.basics import sum_to_size
from lazytensor.ops.contraction import as_factor
from lazytensor.ops.definition import Array, Mask, Namespace, Number, Seed, Value, op
from lazytensor.ops.gradient_terms import or_zeros
from lazytensor.ops.random_bits import coin_flips
from lazytensor.ops.requirements import are_known
from lazytensor.ops.softmax import softmax_or_zeros, through_softmax


def _check(query: Array, key: Array, value: Array, enable_gqa: bool) -> None:
    names = [dtypes.of(each).name for each in (query, key, value)]
    require(len(set(names)) == 1, f"query, key and value must have the same dtype, got {names}")
    require(dtypes.of(query).is_floating_point, f"expected floating-point inputs, got {names[0]}")
    shapes = f"query {list(query.shape)}, key {list(key.shape)} and value {list(value.shape)}"
    rank = min(query.ndim, key.ndim, value.ndim)
    require(rank >= 2, f"expected at least 2 dimensions, but got {shapes}")
    require(query.shape[-1] == key.shape[-1], f"query and key differ in width: {shapes}")
    require(key.shape[-2] == value.shape[-2], f"key and value differ in length: {shapes}")
    if enable_gqa:
        require(rank >= 3, f"enable_gqa needs a dimension of heads, but got {shapes}", IndexError)
        require(
            all(query.shape[-3] % max(each.shape[-3], 1) == 0 for each in (key, value)),
            f"the numbers of heads in key and value must divide that in query: {shapes}",
        )


def _spread(xp: Namespace, x: Array, batch: Shape) -> Array:
    """`x` with the given batch dimensions, by repeating grouped heads and by broadcasting."""
    if x.ndim > 2 and 1 < x.shape[-3] < batch[-1]:
        x = xp.repeat(x, batch[-1] // x.shape[-3], -3)
    return xp.broadcast_to(x, batch + x.shape[-2:])


def _gather(xp: Namespace, grad: Array, shape: Shape) -> Array:
    """The gradient of `_spread`, or of a plain broadcast from `shape`."""
    if len(shape) > 2 and 1 < shape[-3] < grad.shape[-3]:
        grad = xp.sum(xp.reshape(grad, (*grad.shape[:-3], shape[-3], -1, *grad.shape[-2:])), -3)
    return grad if grad.shape == shape else sum_to_size.kernel(xp, grad, shape)


def _product(xp: Namespace, a: Array, b: Array, axis_a: int, axis_b: int) -> Array:
    """Batched matrices, summed over one of the last two axes of each."""
    batch = tuple(range(a.ndim - 2))
    b = as_factor(xp, b)
    summed = (a.ndim + axis_a,), (b.ndim + axis_b,)
    return xp.dot_general(xp.cast(a, b.dtype), b, summed, (batch, batch))


def _scale(xp: Namespace, query: Array, scale: Array | None) -> Array:
    if scale is None:
        return 1 / math.sqrt(max(query.shape[-1], 1))
    return xp.cast(scale, dtypes.widened(dtypes.of(query)))


def _masked(xp: Namespace, scores: Array, mask: Array, query: Array) -> Array:
    require(
        dtypes.of(mask) in (dtypes.bool_, dtypes.float32, dtypes.of(query)),
        f"attn_mask must be bool, float32 or {query.dtype}, but is {mask.dtype}",
    )
    require(
        broadcast_shapes(scores.shape, mask.shape) == scores.shape,
        f"attn_mask {list(mask.shape)} does not broadcast to the scores {list(scores.shape)}",
    )
    if dtypes.of(mask) is dtypes.bool_:
        mask = xp.where(mask, xp.zeros((), scores.dtype), -math.inf)
    return scores + xp.cast(mask, scores.dtype)


def _dropped(xp: Namespace, x: Array, kept: Array | None, dropout_p: Array) -> Array:
    if kept is None:
        return x
    return xp.where(kept, x * xp.cast(1 / xp.where(dropout_p < 1, 1 - dropout_p, 1), x.dtype), 0)


@op(aten=False, multiplier="matmul")
def attention(
    xp: Namespace,
    query: Array,
    key: Array,
    value: Array,
    attn_mask: Mask | None = None,
    dropout_p: Number | None = None,
    is_causal: bool = False,
    scale: Number | None = None,
    enable_gqa: bool = False,
    generator: Seed = None,
) -> tuple[Array, Array, Array]:
    """The output, the softmax before dropout, and what dropout kept (None without dropout)."""
    _check(query, key, value, enable_gqa)
    batches = [each.shape[:-2] for each in (query, key, value)]
    if enable_gqa:
        batches = [(*each[:-1], query.shape[-3]) for each in batches]
    batch = broadcast_shapes(*batches)
    query, key, value = (_spread(xp, each, batch) for each in (query, key, value))
    scores = _product(xp, query, key, -1, -1) * _scale(xp, query, scale)
    if attn_mask is not None:
        scores = _masked(xp, scores, attn_mask, query)
    if is_causal:
        scores = xp.where(xp.tri(*scores.shape[-2:], dtype=bool), scores, -math.inf)
    weights = softmax_or_zeros(xp, scores, -1)
    kept = None if dropout_p is None else coin_flips(xp, generator, weights.shape, 1 - dropout_p)
    output = _product(xp, _dropped(xp, weights, kept, dropout_p), value, -1, -2)
    return xp.cast(output, query.dtype), weights, kept


def dropout_arguments(dropout_p: float) -> tuple[float | None, int | None]:
    """`dropout_p` and `generator`. Without dropout, a fixed seed spares the generator a draw."""
    return (dropout_p, None) if dropout_p else (None, 0)


@attention.validate
def _(dropout_p: Any) -> None:
    if are_known(dropout_p):
        require(0 <= dropout_p <= 1, f"dropout_p has to be between 0 and 1, but got {dropout_p}")


@attention.gradient("query", "key", "value", "attn_mask")
def _(
    grads: Value,
    outs: Value,
    needs: Value,
    query: Value,
    key: Value,
    value: Value,
    attn_mask_type: Value,
    dropout_p: Value,
    scale: Value,
) -> Value:
    grad = or_zeros(grads[0], outs[0])
    mask_size = attn_mask_type.shape if needs[3] else None
    return attention_backward(
        grad, query, key, value, *outs[1:], dropout_p, scale, mask_size, needs[:3], grads[1]
    )


@op(aten=False, multiplier="matmul", autodiff=True)
def attention_backward(
    xp: Namespace,
    grad_output: Array,
    query: Array,
    key: Array,
    value: Array,
    weights: Array,
    kept: Mask | None,
    dropout_p: Number | None,
    scale: Number | None,
    mask_size: Shape | None,
    output_mask: tuple[bool, bool, bool],
    grad_weights: Array | None = None,
) -> tuple[Array, ...]:
    """The gradients of query, key, value and, if `mask_size` is given, the mask.

    Only a second derivative sends `grad_weights`.
    """
    batch, factor = weights.shape[:-2], _scale(xp, query, scale)
    grad_query = grad_key = grad_value = grad_mask = None
    if output_mask[2]:
        grad_value = _product(xp, _dropped(xp, weights, kept, dropout_p), grad_output, -2, -2)
    if output_mask[0] or output_mask[1] or mask_size is not None:
        grad = _product(xp, grad_output, _spread(xp, value, batch), -1, -1)
        grad = _dropped(xp, grad, kept, dropout_p)
        grad = through_softmax(
            xp, grad if grad_weights is None else grad + grad_weights, weights, -1
        )
        if mask_size is not None:
            grad_mask = _gather(xp, grad, mask_size)
        grad = grad * factor
        if output_mask[0]:
            grad_query = _product(xp, grad, _spread(xp, key, batch), -1, -2)
        if output_mask[1]:
            grad_key = _product(xp, grad, _spread(xp, query, batch), -2, -2)
    pairs = zip((grad_query, grad_key, grad_value), (query, key, value))
    return *(
        g if g is None else xp.cast(_gather(xp, g, x.shape), x.dtype) for g, x in pairs
    ), grad_mask
