"""Bessel functions of the orders 0 and 1, and Airy's function."""

from __future__ import annotations

import numpy as np

from lazytensor.fallback.routines.pointwise import special
from lazytensor.ir.op import Array


def bessel_j(order: int, x: Array) -> Array:
    return special.j1(x) if order else special.j0(x)


def bessel_y(order: int, x: Array) -> Array:
    return special.y1(x) if order else special.y0(x)


def scaled_bessel_k(order: int, x: Array) -> Array:
    return special.k1e(x) if order else special.k0e(x)


def airy_ai(x: Array) -> Array:
    # SciPy gives up far beyond the point where the function underflows.
    return special.airy(np.where(np.isfinite(x), np.minimum(x, 1000), np.nan))[0]
