"""The less common distributions."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import ml_dtypes

from lazytensor import dtypes
from lazytensor.dtypes import DType
from lazytensor.errors import require
from lazytensor.ir.shapes import broadcast, same_shape
from lazytensor.ir.types import Shape
from lazytensor.ops.definition import FUNCTION, Array, Namespace, Number, Seed, op
from lazytensor.ops.gradient_terms import zero_gradient
from lazytensor.ops.nn.softmax import softmax
from lazytensor.ops.random.bits import unit_exponential, unit_normal, unit_uniform
from lazytensor.ops.random.sampling import sampler
from lazytensor.ops.requirements import ONE_FLOAT_DTYPE, ORDERED, are_known, require_positive

_DOUBLE = dtypes.float64
# Below this mean, counting up is quick; from it on, Hörmann's rejection methods hold.
_LARGE_MEAN = 10.0
_NEXT_ATTEMPT = 0x2545F4914F6CDD1D


@sampler(dtypes.FLOAT)
def cauchy(
    xp: Namespace,
    size: Shape,
    dtype: DType,
    median: Number = 0.0,
    sigma: Number = 1.0,
    generator: Seed = None,
) -> Array:
    draws = xp.tan(math.pi * (unit_uniform(xp, generator, size, dtypes.widened(dtype)) - 0.5))
    return xp.cast(xp.cast(median, draws.dtype) + xp.cast(sigma, draws.dtype) * draws, dtype)


cauchy.validate(lambda sigma: require_positive("sigma", sigma))


@sampler(dtypes.FLOAT)
def log_normal(
    xp: Namespace,
    size: Shape,
    dtype: DType,
    mean: Number = 1.0,
    std: Number = 2.0,
    generator: Seed = None,
) -> Array:
    draws = unit_normal(xp, generator, size, dtype)
    return xp.cast(xp.exp(xp.cast(mean, draws.dtype) + xp.cast(std, draws.dtype) * draws), dtype)


log_normal.validate(lambda std: require_positive("std", std))


@sampler(ORDERED)
def geometric(xp: Namespace, size: Shape, dtype: DType, p: Number, generator: Seed = None) -> Array:
    draws = unit_exponential(xp, generator, size, dtype)
    return xp.cast(xp.ceil(draws / xp.cast(-xp.log1p(-p), draws.dtype)), dtype)


@geometric.validate
def _(p: Any) -> None:
    require(not are_known(p) or 0 < p < 1, f"expects p to be in (0, 1), but got p={p}")


def _by_rejection(
    xp: Namespace, key: Array, wanted: Array, propose: Callable[[Array], tuple[Array, Array]]
) -> Array:
    """Where `wanted`, the first candidate that `propose(key)` accepts; elsewhere 0."""

    def attempt(state: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
        key, missing, found = state
        candidates, accepted = propose(key)
        return key + _NEXT_ATTEMPT, missing & ~accepted, xp.where(missing, candidates, found)

    start = key + _NEXT_ATTEMPT, wanted, xp.zeros(wanted.shape, xp.float64)
    return xp.loop_while(lambda state: xp.any(state[1]), attempt, start)[2]


def _by_counting(xp: Namespace, key: Array, first: Array, ratio: Callable[[Array], Array]) -> Array:
    """Invert the distribution with `P(0) = first` and `P(k + 1) = P(k) * ratio(k)`."""

    def is_beyond(state: tuple[Array, Array, Array]) -> Array:
        _, share, mass = state
        return (share >= mass) & (mass > 0)

    def advance(state: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
        (count, share, mass), beyond = state, is_beyond(state)
        return count + beyond, share - mass, xp.where(beyond, mass * ratio(count), 0)

    start = xp.zeros_like(first), unit_uniform(xp, key, first.shape, _DOUBLE), first
    return xp.loop_while(lambda state: xp.any(is_beyond(state)), advance, start)[0]


def _under_hat(xp: Namespace, key: Array, a: Array, b: Array, centre: Array) -> tuple[Array, Array]:
    """A count from Hörmann's transformed uniform, and a uniform height under its density."""
    u, v = (unit_uniform(xp, key, a.shape, _DOUBLE, stream) for stream in (0, 1))
    edge = 0.5 - xp.abs(u - 0.5)
    return xp.floor((2 * a / edge + b) * (u - 0.5) + centre), v / (a / (edge * edge) + b)


def _log_factorial(xp: Namespace, count: Array) -> Array:
    return xp.special.gammaln(count + 1)


@op(forms=FUNCTION, **ONE_FLOAT_DTYPE)
def poisson(xp: Namespace, x: Array, generator: Seed = None) -> Array:
    """A Poisson draw for each rate in the input."""
    xp.check(x >= 0, RuntimeError, "invalid Poisson rate, expected rate to be non-negative")
    rate = xp.cast(x, _DOUBLE)
    b = 0.931 + 2.53 * xp.sqrt(rate)

    def propose(key: Array) -> tuple[Array, Array]:
        k, height = _under_hat(xp, key, 0.02483 * b - 0.059, b, rate + 0.43)
        log_mass = k * xp.log(rate) - rate - _log_factorial(xp, k)
        return k, (k >= 0) & ~(xp.log(height * (1.1239 + 1.1328 / (b - 3.4))) > log_mass)

    # The spread of a larger rate is lost to rounding in the test for acceptance.
    small, huge = rate < _LARGE_MEAN, rate > 2.0**40
    counted = _by_counting(
        xp, generator, xp.where(small, xp.exp(-rate), 0), lambda k: rate / (k + 1)
    )
    bell = xp.round(xp.sqrt(rate) * (xp.sqrt(rate) + unit_normal(xp, generator, x.shape, _DOUBLE)))
    drawn = _by_rejection(xp, generator, (rate >= _LARGE_MEAN) & ~huge, propose)
    return xp.cast(xp.where(small, counted, xp.where(huge, bell, drawn)), x.dtype)


poisson.gradient(zero_gradient)


@op(shape=broadcast, forms=FUNCTION, differentiable=False, **ONE_FLOAT_DTYPE)
def binomial(xp: Namespace, count: Array, prob: Array, generator: Seed = None) -> Array:
    """Draw how many of `count` trials succeed, each with the probability `prob`."""
    n, chance = (xp.cast(each, _DOUBLE) for each in xp.broadcast_arrays(count, prob))
    # Count whichever outcome is rarer.
    n, p = xp.maximum(n, 0), xp.maximum(xp.minimum(chance, 1 - chance), 0)
    spread, mode, odds = xp.sqrt(n * p * (1 - p)), xp.floor((n + 1) * p), p / (1 - p)
    b = 1.15 + 2.53 * spread

    def log_weight(k: Array) -> Array:
        return k * xp.log(odds) - _log_factorial(xp, k) - _log_factorial(xp, n - k)

    def propose(key: Array) -> tuple[Array, Array]:
        k, height = _under_hat(xp, key, 0.0248 * b + 0.01 * p - 0.0873, b, n * p + 0.5)
        too_high = xp.log(height * (2.83 + 5.1 / b) * spread) > log_weight(k) - log_weight(mode)
        return k, (k >= 0) & (k <= n) & ~too_high

    large = (n * p >= _LARGE_MEAN) & (n < math.inf)
    none = xp.where(large, 0, xp.exp(n * xp.log1p(-p)))
    counted = _by_counting(xp, generator, none, lambda k: odds * (n - k) / (k + 1))
    rare = xp.where(large, _by_rejection(xp, generator, large, propose), counted)
    found = xp.where(chance > 0.5, n - rare, rare)
    return xp.cast(xp.where(xp.isnan(n + chance), math.nan, found), count.dtype)


def _log_gamma_draws(xp: Namespace, key: Array, alpha: Array) -> Array:
    """By Marsaglia and Tsang's method. As logarithms, the draws for a tiny shape stay distinct."""
    alpha = xp.cast(alpha, _DOUBLE)
    d = xp.where(alpha < 1, alpha + 1, alpha) - 1 / 3

    def propose(key: Array) -> tuple[Array, Array]:
        z = unit_normal(xp, key, alpha.shape, _DOUBLE)
        log_cube = 3 * xp.log1p(z / xp.sqrt(9 * d))
        bound = 0.5 * z * z + d * (log_cube - xp.expm1(log_cube))
        return log_cube, -unit_exponential(xp, key, alpha.shape, _DOUBLE, 2) < bound

    drawn = _by_rejection(xp, key, (alpha > 0) & (alpha < math.inf), propose) + xp.log(d)
    return xp.where(
        alpha < 1, drawn - unit_exponential(xp, key, alpha.shape, _DOUBLE) / alpha, drawn
    )


@op(name="_standard_gamma", shape=same_shape, differentiable=False, **ONE_FLOAT_DTYPE)
def standard_gamma(xp: Namespace, x: Array, generator: Seed = None) -> Array:
    draws = xp.cast(xp.exp(_log_gamma_draws(xp, generator, x)), x.dtype)
    return xp.maximum(draws, ml_dtypes.finfo(x.dtype).tiny)


@op(name="_sample_dirichlet", shape=same_shape, differentiable=False, **ONE_FLOAT_DTYPE)
def sample_dirichlet(xp: Namespace, x: Array, generator: Seed = None) -> Array:
    shares = softmax.kernel(xp, _log_gamma_draws(xp, generator, x), -1)
    limits = ml_dtypes.finfo(x.dtype)
    return xp.clip(xp.cast(shares, x.dtype), limits.tiny, 1 - limits.epsneg)
