"""Pieces that the gradient rules of many families are made of. It defines no op."""

from __future__ import annotations

from lazytensor.ops.basics import full
from lazytensor.ops.definition import Value, conjugate


def zeros_for(like: Value, grad: Value) -> Value:
    """Zeros in the shape of `like`, with the dtype and device of `grad`."""
    return full(tuple(like.shape), 0, grad.dtype, device=grad.device)


def zero_gradient(grad: Value) -> Value:
    """The rule of a step function. `grad * 0` would let NaN through."""
    return zeros_for(grad, grad)


def or_zeros(grad: Value, result: Value) -> Value:
    """One of `grads`, which is None if only the op's other results were used."""
    return zeros_for(result, result) if grad is None else grad


def through_scale(grad: Value, scale: Value) -> Value:
    """The gradient of a term that is multiplied by an optional `alpha` or `beta`."""
    return grad if scale is None else grad * conjugate(scale)
