"""The arithmetic that the normalisation layers share. It defines no op."""

from __future__ import annotations

import math

from lazytensor import dtypes
from lazytensor.dtypes import DType
from lazytensor.errors import require
from lazytensor.ir.types import Shape
from lazytensor.ops.definition import Array, Namespace, Value
from lazytensor.ops.reduce.sums import steady_mean
from lazytensor.ops.requirements import require_implemented


def statistics_dtype(x: Array, *parameters: Array | None) -> DType:
    """The parameters share the input's dtype, or are all float32 beside a half-precision input."""
    own = dtypes.of(x)
    require_implemented(own, dtypes.FLOAT)
    found = {dtypes.of(each) for each in parameters if each is not None} or {own}
    require(
        found in ({own}, {dtypes.widened(own)}),
        f"mixed dtype: cannot normalise {own.name} input with parameters of "
        + " and ".join(sorted(each.name for each in found)),
    )
    return found.pop()


def average(xp: Namespace, x: Array, axes: Shape) -> Array:
    """The mean, or 0 for no elements, with the axes kept."""
    count = math.prod(xp.true_shape(x.shape)[axis] for axis in axes) if x.size else 1
    return xp.sum(xp.unpadded(x), axes, keepdims=True) / count


def center(xp: Namespace, x: Array, axes: Shape) -> tuple[Array, Array, Array]:
    """`x` less its mean, the mean, and the biased variance."""
    mean = steady_mean(xp, x, axes)
    centered = x - mean
    return centered, mean, average(xp, centered * centered, axes)


def inverse_deviation(xp: Namespace, variance: Array, eps: Array) -> Array:
    return 1 / xp.sqrt(variance + xp.cast(eps, variance.dtype))


def affine(xp: Namespace, x: Array, weight: Array | None, bias: Array | None = None) -> Array:
    scaled = x if weight is None else x * xp.widen(weight)
    return scaled if bias is None else scaled + xp.widen(bias)


def through_standardizing(
    xp: Namespace, grad: Array, standard: Array, rstd: Array, axes: Shape
) -> Array:
    """The gradient of `x`, from that of `standard = (x - mean(x)) * rstd(x)`."""
    return rstd * (grad - average(xp, grad, axes) - standard * average(xp, grad * standard, axes))


def add_statistics_gradient(
    grad_x: Value, x: Value, mean: Value, rstd: Value, grad_mean: Value, grad_rstd: Value
) -> Value:
    """Add what reaches `x` through its statistics, as it does in a second derivative.

    It works on tensors that broadcast with `x`; `mean` and the gradients may be None.
    """
    share = rstd.numel() / max(x.numel(), 1)
    if grad_mean is not None:
        grad_x = grad_x + grad_mean * share
    if grad_rstd is not None:
        centered = x if mean is None else x - mean
        grad_x = grad_x - centered * (grad_rstd * rstd * rstd * rstd * share)
    return grad_x
