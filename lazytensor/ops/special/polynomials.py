"""Orthogonal polynomials, each of a degree that may differ from element to element."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial

from lazytensor import dtypes
from lazytensor.ir.promotion import int_to_float
from lazytensor.ops.definition import Array, Namespace, Operand, documented, pointwise
from lazytensor.ops.special.erf import SPECIAL

_polynomial = partial(pointwise, int_to_float, differentiable=False, **SPECIAL)
# Above this degree the closed form of a Chebyshev polynomial is cheaper than its recurrence.
_LONGEST_RECURRENCE = 8


def _degree(xp: Namespace, n: Array) -> Array:
    """As in PyTorch, a degree that no int64 holds counts as negative, which gives 0."""
    return xp.where(xp.abs(n) < 2.0**63, xp.trunc(n), -1)


def _recur(
    xp: Namespace, n: Array, linear: Array, following: Callable[[Array, Array, Array], Array]
) -> Array:
    """The degree `n`, from 1, `linear`, and `following(k, degree k, degree k - 1)`."""
    degree, linear = xp.broadcast_arrays(_degree(xp, n), linear)

    def unfinished(state: tuple[Array, Array, Array]) -> Array:
        k, current, _ = state
        return xp.any((k < degree) & ~xp.isnan(current))

    def advance(state: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
        k, current, previous = state
        value = following(xp.cast(k, current.dtype), current, previous)
        return k + 1, xp.where(k < degree, value, current), current

    start = (xp.ones((), dtypes.int64.numpy), linear, xp.ones_like(linear))
    _, result, _ = xp.loop_while(unfinished, advance, start)
    return xp.where(degree < 0, 0, xp.where(degree == 0, 1, result))


def _chebyshev(xp: Namespace, x: Array, n: Array, linear: Array) -> Array:
    """The four kinds differ only in their polynomial of the first degree."""
    degree = _degree(xp, n)
    closed = (xp.abs(x) <= 1) & (degree > _LONGEST_RECURRENCE)
    recurred = _recur(xp, xp.where(closed, 0, n), linear, lambda k, p, q: 2 * x * p - q)
    angle = xp.arccos(x)
    inside = xp.cos(degree * angle) + (linear - x) * xp.sin(degree * angle) / xp.sin(angle)
    at_end = xp.where(degree % 2 == 0, 1, x) * (1 + degree * (linear * x - 1))
    return xp.where(closed, xp.where(xp.abs(x) == 1, at_end, inside), recurred)


def _define_chebyshev(letter: str, linear: Callable[[Array], Array]) -> None:
    what = f"The Chebyshev polynomial {letter.upper()} of degree `n`"

    @_polynomial(name=f"special_chebyshev_polynomial_{letter}")
    @documented(f"{what} at each element.")
    def plain(xp: Namespace, x: Operand, n: Operand) -> Array:
        return _chebyshev(xp, x, n, linear(x))

    @_polynomial(name=f"special_shifted_chebyshev_polynomial_{letter}")
    @documented(f"{what} at `2 * input - 1`.")
    def shifted(xp: Namespace, x: Operand, n: Operand) -> Array:
        return plain.kernel(xp, 2 * x - 1, n)


_define_chebyshev("t", lambda x: x)
_define_chebyshev("u", lambda x: 2 * x)
_define_chebyshev("v", lambda x: 2 * x - 1)
_define_chebyshev("w", lambda x: 2 * x + 1)


def _hermite(xp: Namespace, x: Array, n: Array, scale: int) -> Array:
    # PyTorch gives NaN above these degrees, where all but the roots overflow.
    too_high = _degree(xp, n) > (512 if dtypes.of(x) is dtypes.float64 else 128)
    n = xp.where(too_high, 0, n)
    result = _recur(xp, n, scale * x, lambda k, p, q: scale * x * p - scale * k * q)
    return xp.where(too_high, math.nan, result)


@_polynomial()
def special_hermite_polynomial_h(xp: Namespace, x: Operand, n: Operand) -> Array:
    """The physicists' Hermite polynomial of degree `n` at each element."""
    return _hermite(xp, x, n, 2)


@_polynomial()
def special_hermite_polynomial_he(xp: Namespace, x: Operand, n: Operand) -> Array:
    """The probabilists' Hermite polynomial of degree `n` at each element."""
    return _hermite(xp, x, n, 1)


@_polynomial()
def special_laguerre_polynomial_l(xp: Namespace, x: Operand, n: Operand) -> Array:
    """The Laguerre polynomial of degree `n` at each element."""
    return _recur(xp, n, 1 - x, lambda k, p, q: xp.quotient((2 * k + (1 - x)) * p - k * q, k + 1))


@_polynomial()
def special_legendre_polynomial_p(xp: Namespace, x: Operand, n: Operand) -> Array:
    """The Legendre polynomial of degree `n` at each element."""
    return _recur(xp, n, x, lambda k, p, q: xp.quotient((2 * k + 1) * x * p - k * q, k + 1))
