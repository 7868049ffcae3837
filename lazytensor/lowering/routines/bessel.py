"""Bessel functions of the orders 0 and 1, and Airy's function. XLA has none of them.

Each is split into its singular or oscillating factor and a smooth rest, once near zero and once
far from it. The rest is a Chebyshev series, fitted to SciPy's values when the kernel is traced.
"""

from __future__ import annotations

import math
from collections.abc import Callable

import jax.numpy as jnp
import numpy as np
import scipy.special
from jax.scipy.special import i0, i1
from numpy.polynomial import Chebyshev

from lazytensor.ir.op import Array

# Where "far from zero" begins for the oscillating functions and for the decaying ones.
_WAVES_FROM, _DECAY_FROM = 4.0, 2.0


def _fitted(smooth: Callable[[Array], Array], x: Array, low: float, high: float) -> Array:
    """`smooth(x)` for `low <= x <= high`, by Clenshaw's recurrence."""
    degree = 28 if x.dtype == jnp.float64 else 14
    first, *others = Chebyshev.interpolate(smooth, degree, (low, high)).coef.tolist()
    t = (2 * x - (low + high)) / (high - low)
    current = previous = jnp.zeros_like(t)
    for coefficient in reversed(others):
        current, previous = coefficient + 2 * t * current - previous, current
    return first + t * current - previous


def _near(even: Callable[[Array], Array], x: Array, end: float) -> Array:
    return _fitted(lambda square: even(np.sqrt(square)), x * x, 0, end * end)


def _far(fading: Callable[[Array], Array], x: Array, start: float) -> Array:
    """For a function that falls like `1 / sqrt(x)`."""
    return _fitted(lambda t: fading(1 / t) / np.sqrt(t), 1 / x, 0, 1 / start) / jnp.sqrt(x)


def _far_j_and_y(order: float, x: Array) -> tuple[Array, Array]:
    real = _far(lambda x: scipy.special.hankel1e(order, x).real, x, _WAVES_FROM)
    imag = _far(lambda x: scipy.special.hankel1e(order, x).imag, x, _WAVES_FROM)
    cos, sin = jnp.cos(x), jnp.sin(x)
    return real * cos - imag * sin, real * sin + imag * cos


def _near_j(order: int, x: Array) -> Array:
    return x**order * _near(lambda x: scipy.special.jv(order, x) / x**order, x, _WAVES_FROM)


def _far_k(order: float, x: Array) -> Array:
    return _far(lambda x: scipy.special.kve(order, x), x, _DECAY_FROM)


def bessel_j(order: int, x: Array) -> Array:
    far = jnp.sign(x) ** order * _far_j_and_y(order, jnp.abs(x))[0]
    return jnp.where(jnp.abs(x) < _WAVES_FROM, _near_j(order, x), far)


def bessel_y(order: int, x: Array) -> Array:
    def rest(x: Array) -> Array:
        logarithmic = 2 / math.pi * np.log(x) * scipy.special.jv(order, x)
        return x**order * (scipy.special.yv(order, x) - logarithmic)

    near = _near(rest, x, _WAVES_FROM) / x**order + 2 / math.pi * jnp.log(x) * _near_j(order, x)
    return jnp.where(x == 0, -jnp.inf, jnp.where(x < _WAVES_FROM, near, _far_j_and_y(order, x)[1]))


def scaled_bessel_k(order: int, x: Array) -> Array:
    sign, bessel_i = (1, i1) if order else (-1, i0)

    def rest(x: Array) -> Array:
        logarithmic = sign * np.log(x) * scipy.special.iv(order, x)
        return x**order * (scipy.special.kv(order, x) - logarithmic)

    near = _near(rest, x, _DECAY_FROM) / x**order + sign * jnp.log(x) * bessel_i(x)
    scaled = jnp.where(x < _DECAY_FROM, near * jnp.exp(x), _far_k(order, x))
    return jnp.where(x == 0, jnp.inf, scaled)


def airy_ai(x: Array) -> Array:
    low, high = -((1.5 * _WAVES_FROM) ** (2 / 3)), (1.5 * _DECAY_FROM) ** (2 / 3)
    near = _fitted(lambda x: scipy.special.airy(x)[0], x, low, high)
    # Far from zero it is a Bessel function of the order 1/3 in this phase.
    root = jnp.sqrt(jnp.abs(x))
    phase = 2 / 3 * jnp.abs(x) * root
    j, y = _far_j_and_y(1 / 3, phase)
    left = root / 2 * (j - y / math.sqrt(3))
    right = root / (math.pi * math.sqrt(3)) * jnp.exp(-phase) * _far_k(1 / 3, phase)
    return jnp.where(x < low, left, jnp.where(x > high, right, near))
