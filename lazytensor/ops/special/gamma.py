"""The gamma function's logarithm and its derivatives, its incomplete forms, and zeta."""

from __future__ import annotations

import math

from lazytensor import dtypes
from lazytensor.errors import require
from lazytensor.ir.promotion import arithmetic, int_to_float
from lazytensor.ir.types import Shape, TensorType
from lazytensor.ops.definition import Array, Namespace, Operand, Value, pointwise
from lazytensor.ops.special.erf import SPECIAL, SPECIAL_METHOD


@pointwise(int_to_float, accepts=dtypes.FLOAT, aliases=["special_gammaln"])
def lgamma(xp: Namespace, x: Array) -> Array:
    """The logarithm of the gamma function's magnitude at each element."""
    return xp.where(xp.isinf(x), math.inf, xp.special.gammaln(x))


@pointwise(int_to_float, aliases=["special_digamma", "special_psi"], **SPECIAL_METHOD)
def digamma(xp: Namespace, x: Array) -> Array:
    """The derivative of `lgamma` at each element."""
    return xp.where(x == 0, xp.copysign(math.inf, -x), xp.special.digamma(x))


def _polygamma_shape(n: int, x: TensorType) -> Shape:
    require(isinstance(n, int), f"n must be an int, not {n!r}", TypeError)
    require(n >= 0, f"does not support the negative order {n}")
    return x.shape


@pointwise(int_to_float, shape=_polygamma_shape, aliases=["special_polygamma"], **SPECIAL)
def polygamma(xp: Namespace, n: int, x: Array) -> Array:
    """The `n`-th derivative of `digamma` at each element."""
    if n == 0:
        return digamma.kernel(xp, x)
    if n == 1:
        # PyTorch's reflection, which is huge but finite at the negative poles.
        right = xp.special.zeta(xp.asarray(2, x.dtype), xp.maximum(x, 1 - x))
        right = xp.where(x == math.inf, 0, right)
        return xp.where(x < 0.5, xp.square(math.pi / xp.sin(math.pi * x)) - right, right)
    factorial = math.gamma(n + 1) if n <= 170 else math.inf
    return (factorial if n % 2 else -factorial) * special_zeta.kernel(xp, n + xp.ones_like(x), x)


lgamma.gradient(lambda grad, x: grad * digamma(x))
digamma.gradient(lambda grad, x: grad * polygamma(1, x))
polygamma.gradient("x")(lambda grad, n, x: grad * polygamma(n + 1, x))


def _multivariate_shape(x: TensorType, p: int) -> Shape:
    require(x.dtype is not dtypes.bool_, "the input tensor may not be a boolean tensor")
    require(p >= 1, f"p has to be greater than or equal to 1, but got {p}")
    return x.shape


@pointwise(
    int_to_float, shape=_multivariate_shape, aliases=["special_multigammaln"], **SPECIAL_METHOD
)
def mvlgamma(xp: Namespace, x: Array, p: int) -> Array:
    """The logarithm of the `p`-dimensional gamma function at each element."""
    terms = lgamma.kernel(xp, x[..., None] - xp.arange(p, dtype=x.dtype) / 2)
    return xp.sum(terms, -1) + p * (p - 1) * math.log(math.pi) / 4


mvlgamma.gradient(lambda grad, x, p: grad * sum(digamma(x - i / 2) for i in range(p)))


@pointwise(int_to_float, **SPECIAL)
def special_zeta(xp: Namespace, x: Operand, other: Operand) -> Array:
    """Hurwitz's zeta function: the sum of `(k + other) ** -input` over k = 0, 1, 2, ..."""
    # XLA's series is wrong far left of zero, so the terms there are summed as their mirror images.
    left = other < 0
    first = xp.where(left, other - xp.floor(other), other)
    starts = xp.stack([first, xp.ceil(other) - other, 1 + xp.abs(other)], -1)
    sums = xp.special.zeta(x[..., None], starts)
    mirrored = xp.where(x % 2 == 0, 1, -xp.ones_like(x)) * (sums[..., 1] - sums[..., 2])
    result = xp.where(left, xp.where(x % 1 == 0, sums[..., 0] + mirrored, math.nan), sums[..., 0])
    result = xp.where((x == math.inf) & (other > 0), xp.power(other, -x), result)
    pole = (x == 1) | ((other <= 0) & (other == xp.floor(other)))
    return xp.where(x < 1, math.nan, xp.where(pole, math.inf, result))


special_zeta.gradient("other")(lambda grad, x, other: -grad * x * special_zeta(x + 1, other))


def _incomplete(xp: Namespace, inside: Array, a: Array, x: Array, at_zero: int) -> Array:
    """`inside`, with the limits where the shape `a` or the bound `x` is zero or infinite."""
    at_start, at_end = (x == 0) | (a == math.inf), (a == 0) | (x == math.inf)
    # As in PyTorch, a limit holds even where the other argument is NaN, unless the shape is 0.
    undefined = (a < 0) | (x < 0) | ((a == 0) & xp.isnan(x)) | (at_start & at_end & (a == x))
    result = xp.where(at_start, at_zero, xp.where(at_end, 1 - at_zero, inside))
    return xp.where(undefined, math.nan, result)


@pointwise(arithmetic, aliases=["special_gammainc"], **SPECIAL_METHOD)
def igamma(xp: Namespace, x: Array, other: Array) -> Array:
    """The regularised lower incomplete gamma function, of shape `input` up to `other`."""
    return _incomplete(xp, xp.special.gammainc(x, other), x, other, 0)


@pointwise(arithmetic, aliases=["special_gammaincc"], **SPECIAL_METHOD)
def igammac(xp: Namespace, x: Array, other: Array) -> Array:
    """The regularised upper incomplete gamma function: `1 - igamma(input, other)`."""
    return _incomplete(xp, xp.special.gammaincc(x, other), x, other, 1)


def _density(a: Value, x: Value) -> Value:
    return ((a - 1) * x.log() - x - lgamma(a)).exp()


igamma.gradient("other")(lambda grad, x, other: grad * _density(x, other))
igammac.gradient("other")(lambda grad, x, other: -grad * _density(x, other))
