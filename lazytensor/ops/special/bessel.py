"""Bessel and Airy functions. As in PyTorch, only `i0`, `i1`, `i0e` and `i1e` have gradients."""

from __future__ import annotations

from lazytensor import dtypes
from lazytensor.ir.promotion import int_to_float
from lazytensor.ops.definition import MUTABLE, Array, Namespace, Value, pointwise
from lazytensor.ops.special.erf import SPECIAL

_without_gradient = pointwise(int_to_float, differentiable=False, **SPECIAL)


@pointwise(int_to_float, **SPECIAL)
def special_i0e(xp: Namespace, x: Array) -> Array:
    return xp.special.i0e(x)


@pointwise(int_to_float, **SPECIAL)
def special_i1e(xp: Namespace, x: Array) -> Array:
    return xp.special.i1e(x)


@pointwise(int_to_float, accepts=dtypes.FLOAT, forms=MUTABLE, aliases=["special_i0"])
def i0(xp: Namespace, x: Array) -> Array:
    return xp.exp(xp.abs(x)) * xp.special.i0e(x)


@pointwise(int_to_float, **SPECIAL)
def special_i1(xp: Namespace, x: Array) -> Array:
    return xp.exp(xp.abs(x)) * xp.special.i1e(x)


def _over_x(value: Value, x: Value) -> Value:
    """`value / x` for `i1` or `i1e`, whose slope at zero is a half."""
    return (value / x.masked_fill(x == 0, 1)).masked_fill(x == 0, 0.5)


i0.gradient(lambda grad, x: grad * special_i1(x))
special_i0e.gradient(lambda grad, out, x: grad * (special_i1e(x) - x.sign() * out))
special_i1.gradient(lambda grad, out, x: grad * (i0(x) - _over_x(out, x)))
special_i1e.gradient(
    lambda grad, out, x: grad * (special_i0e(x) - _over_x(out, x) - x.sign() * out)
)


@_without_gradient
def special_modified_bessel_i0(xp: Namespace, x: Array) -> Array:
    return i0.kernel(xp, x)


@_without_gradient
def special_modified_bessel_i1(xp: Namespace, x: Array) -> Array:
    return special_i1.kernel(xp, x)


@_without_gradient
def special_scaled_modified_bessel_k0(xp: Namespace, x: Array) -> Array:
    return xp.scaled_bessel_k(0, x)


@_without_gradient
def special_scaled_modified_bessel_k1(xp: Namespace, x: Array) -> Array:
    return xp.scaled_bessel_k(1, x)


@_without_gradient
def special_modified_bessel_k0(xp: Namespace, x: Array) -> Array:
    return xp.exp(-x) * xp.scaled_bessel_k(0, x)


@_without_gradient
def special_modified_bessel_k1(xp: Namespace, x: Array) -> Array:
    return xp.exp(-x) * xp.scaled_bessel_k(1, x)


@_without_gradient
def special_bessel_j0(xp: Namespace, x: Array) -> Array:
    return xp.bessel_j(0, x)


@_without_gradient
def special_bessel_j1(xp: Namespace, x: Array) -> Array:
    return xp.bessel_j(1, x)


@_without_gradient
def special_bessel_y0(xp: Namespace, x: Array) -> Array:
    return xp.bessel_y(0, x)


@_without_gradient
def special_bessel_y1(xp: Namespace, x: Array) -> Array:
    return xp.bessel_y(1, x)


@_without_gradient
def special_spherical_bessel_j0(xp: Namespace, x: Array) -> Array:
    return xp.where(x == 0, 1, xp.where(xp.isinf(x), 0, xp.sin(x) / x))


@_without_gradient
def special_airy_ai(xp: Namespace, x: Array) -> Array:
    return xp.airy_ai(x)
