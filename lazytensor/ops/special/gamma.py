"""The gamma function's logarithm and its derivatives, its incomplete forms, and zeta."""

from __future__ import annotations

import math

from lazytensor import dtypes
from lazytensor.errors import require
from lazytensor.ir.promotion import arithmetic, int_to_float
from lazytensor.ir.types import Shape, TensorType
from lazytensor.ops.definition import FUNCTION, MUTABLE, Array, Namespace, Operand, Value, pointwise
from lazytensor.ops.special.erf import SPECIAL


@pointwise(int_to_float, accepts=dtypes.FLOAT, aliases=["special_gammaln"])
def lgamma(xp: Namespace, x: Array) -> Array:
    return xp.where(xp.isinf(x), math.inf, xp.special.gammaln(x))


@pointwise(
    int_to_float, accepts=dtypes.FLOAT, forms=MUTABLE, aliases=["special_digamma", "special_psi"]
)
def digamma(xp: Namespace, x: Array) -> Array:
    return xp.where(x == 0, xp.copysign(math.inf, -x), xp.special.digamma(x))


def _polygamma_shape(n: int, x: TensorType) -> Shape:
    require(isinstance(n, int), f"n must be an int, not {n!r}", TypeError)
    require(n >= 0, f"does not support the negative order {n}")
    return x.shape


@pointwise(int_to_float, shape=_polygamma_shape, aliases=["special_polygamma"], **SPECIAL)
def polygamma(xp: Namespace, n: int, x: Array) -> Array:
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
    int_to_float,
    shape=_multivariate_shape,
    accepts=dtypes.FLOAT,
    forms=MUTABLE,
    aliases=["special_multigammaln"],
)
def mvlgamma(xp: Namespace, x: Array, p: int) -> Array:
    terms = lgamma.kernel(xp, x[..., None] - xp.arange(p, dtype=x.dtype) / 2)
    return xp.sum(terms, -1) + p * (p - 1) * math.log(math.pi) / 4


mvlgamma.gradient(lambda grad, x, p: grad * sum(digamma(x - i / 2) for i in range(p)))


@pointwise(int_to_float, accepts=dtypes.FLOAT, forms=FUNCTION)
def special_zeta(xp: Namespace, x: Operand, other: Operand) -> Array:
    # XLA's series is wrong far left of zero, so the terms there are summed as their mirror images.
    left = other < 0
    first = xp.where(left, other - xp.floor(other), other)
    starts = xp.stack([first, xp.ceil(other) - other, 1 + xp.abs(other)], -1)
    sums = xp.special.zeta(x[..., None], starts)
    mirrored = xp.where(x % 2 == 0, 1, -xp.ones_like(x)) * (sums[..., 1] - sums[..., 2])
    result = xp.where(left, xp.where(x % 1 == 0, sums[..., 0] + mirrored, math.nan), sums[..., 0])
    pole = (x == 1) | ((other <= 0) & (other == xp.floor(other)))
    return xp.where(x < 1, math.nan, xp.where(pole, math.inf, result))


special_zeta.gradient("other")(lambda grad, x, other: -grad * x * special_zeta(x + 1, other))


def _incomplete(xp: Namespace, inside: Array, a: Array, x: Array, at_zero: int) -> Array:
    """`inside`, with the limits where the shape `a` or the bound `x` is zero or infinite."""
    at_start, at_end = (x == 0) | (a == math.inf), (a == 0) | (x == math.inf)
    defined = (a >= 0) & (x >= 0) & ~(at_start & at_end & (a == x))
    result = xp.where(at_start, at_zero, xp.where(at_end, 1 - at_zero, inside))
    return xp.where(defined, result, math.nan)


@pointwise(arithmetic, accepts=dtypes.FLOAT, forms=MUTABLE, aliases=["special_gammainc"])
def igamma(xp: Namespace, x: Array, other: Array) -> Array:
    return _incomplete(xp, xp.special.gammainc(x, other), x, other, 0)


@pointwise(arithmetic, accepts=dtypes.FLOAT, forms=MUTABLE, aliases=["special_gammaincc"])
def igammac(xp: Namespace, x: Array, other: Array) -> Array:
    return _incomplete(xp, xp.special.gammaincc(x, other), x, other, 1)


def _density(a: Value, x: Value) -> Value:
    return ((a - 1) * x.log() - x - lgamma(a)).exp()


igamma.gradient("other")(lambda grad, x, other: grad * _density(x, other))
igammac.gradient("other")(lambda grad, x, other: -grad * _density(x, other))
