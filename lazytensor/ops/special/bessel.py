"""Bessel and Airy functions. As in PyTorch, only `i0`, `i1`, `i0e` and `i1e` have gradients."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from lazytensor.ir.promotion import int_to_float
from lazytensor.ops.definition import Array, Namespace, Value, documented, pointwise
from lazytensor.ops.special.erf import SPECIAL, SPECIAL_METHOD


@pointwise(int_to_float, **SPECIAL)
def special_i0e(xp: Namespace, x: Array) -> Array:
    """`exp(-abs(x)) * i0(x)` for each element."""
    return xp.special.i0e(x)


@pointwise(int_to_float, **SPECIAL)
def special_i1e(xp: Namespace, x: Array) -> Array:
    """`exp(-abs(x)) * i1(x)` for each element."""
    return xp.special.i1e(x)


@pointwise(int_to_float, aliases=["special_i0"], **SPECIAL_METHOD)
def i0(xp: Namespace, x: Array) -> Array:
    """The modified Bessel function I of order 0 at each element."""
    return xp.exp(xp.abs(x)) * xp.special.i0e(x)


@pointwise(int_to_float, **SPECIAL)
def special_i1(xp: Namespace, x: Array) -> Array:
    """The modified Bessel function I of order 1 at each element."""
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


_without_gradient = partial(pointwise, int_to_float, differentiable=False, **SPECIAL)


def _of_order(order: int) -> None:
    def define(name: str, what: str, formula: Callable[[Namespace, Array], Array]) -> None:
        @_without_gradient(name=f"special_{name}{order}")
        @documented(f"The {what} of order {order} at each element. It has no gradient.")
        def kernel(xp: Namespace, x: Array) -> Array:
            return formula(xp, x)

    def scaled_k(xp: Namespace, x: Array) -> Array:
        return xp.scaled_bessel_k(order, x)

    define("bessel_j", "Bessel function J", lambda xp, x: xp.bessel_j(order, x))
    define("bessel_y", "Bessel function Y", lambda xp, x: xp.bessel_y(order, x))
    define("modified_bessel_i", "Bessel function I", (special_i1 if order else i0).kernel)
    define("modified_bessel_k", "Bessel function K", lambda xp, x: xp.exp(-x) * scaled_k(xp, x))
    define("scaled_modified_bessel_k", "scaled Bessel function `exp(x) * K(x)`", scaled_k)


_of_order(0)
_of_order(1)


@_without_gradient()
def special_spherical_bessel_j0(xp: Namespace, x: Array) -> Array:
    """`sin(x) / x` for each element, and 1 at 0. It has no gradient."""
    return xp.where(x == 0, 1, xp.where(xp.isinf(x), 0, xp.sin(x) / x))


@_without_gradient()
def special_airy_ai(xp: Namespace, x: Array) -> Array:
    """The Airy function Ai at each element. It has no gradient."""
    return xp.airy_ai(x)
