"""The tapers that go before a Fourier transform."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from lazytensor import dtypes
from lazytensor.dtypes import DType
from lazytensor.ir.shapes import check_sizes
from lazytensor.ir.types import Shape
from lazytensor.ops.definition import Array, Namespace, Number, op
from lazytensor.ops.requirements import require_implemented


def _shape(window_length: int, *rest: Any) -> Shape:
    require_implemented(rest[-1], dtypes.FLOAT)
    return check_sizes((window_length,))


_window = op(shape=_shape, differentiable=False)


def _sampled(
    xp: Namespace, length: int, periodic: bool, dtype: DType, curve: Callable[[Array], Array]
) -> Array:
    """`curve` from -1 to 1. A periodic window leaves out the last point of a longer one."""
    if length <= 1:
        return xp.ones(length, dtype.numpy)
    half = (length if periodic else length - 1) / 2
    return xp.cast(curve((xp.arange(length, dtype=xp.float64) - half) / half), dtype)


@_window
def bartlett_window(
    xp: Namespace, window_length: int, periodic: bool = True, dtype: DType = dtypes.float32
) -> Array:
    """A triangular window of `window_length` points."""
    return _sampled(xp, window_length, periodic, dtype, lambda x: 1 - xp.abs(x))


@_window
def blackman_window(
    xp: Namespace, window_length: int, periodic: bool = True, dtype: DType = dtypes.float32
) -> Array:
    """A Blackman window of `window_length` points: a constant and two cosines."""

    def curve(x: Array) -> Array:
        return 0.42 + 0.5 * xp.cos(math.pi * x) + 0.08 * xp.cos(math.tau * x)

    return _sampled(xp, window_length, periodic, dtype, curve)


@_window
def hamming_window(
    xp: Namespace,
    window_length: int,
    periodic: bool = True,
    alpha: Number = 0.54,
    beta: Number = 0.46,
    dtype: DType = dtypes.float32,
) -> Array:
    """A Hamming window of `window_length` points: `alpha` less `beta` times a cosine."""
    return _sampled(
        xp, window_length, periodic, dtype, lambda x: alpha + beta * xp.cos(math.pi * x)
    )


@_window
def hann_window(
    xp: Namespace, window_length: int, periodic: bool = True, dtype: DType = dtypes.float32
) -> Array:
    """A Hann window of `window_length` points: one period of a raised cosine."""
    return hamming_window.kernel(xp, window_length, periodic, 0.5, 0.5, dtype)


@_window
def kaiser_window(
    xp: Namespace,
    window_length: int,
    periodic: bool = True,
    beta: Number = 12.0,
    dtype: DType = dtypes.float32,
) -> Array:
    """A Kaiser window of `window_length` points, which a larger `beta` narrows."""

    def curve(x: Array) -> Array:
        return xp.i0(beta * xp.sqrt(xp.abs(1 - x * x))) / xp.i0(xp.cast(beta, x.dtype))

    return _sampled(xp, window_length, periodic, dtype, curve)
