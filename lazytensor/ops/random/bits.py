"""Random bits: one function of an op's key and each element's position, on every executor.

A kernel that needs several independent draws gives each its own `stream`.
"""

from __future__ import annotations

import math

import ml_dtypes
import numpy as np

from lazytensor import dtypes
from lazytensor.dtypes import DType
from lazytensor.errors import require
from lazytensor.ir.types import Shape
from lazytensor.ops.definition import Array, Namespace

_u32 = np.uint32
_GOLDEN_RATIO, _ROOT_TWO = 0x9E3779B9, 0x6A09E667


def _mix(word: Array) -> Array:
    """Chris Wellons's `lowbias32`: a bijection in which each bit flips half of the others."""
    word = (word ^ (word >> 16)) * _u32(0x7FEB352D)
    word = (word ^ (word >> 15)) * _u32(0x846CA68B)
    return word ^ (word >> 16)


def bits32(xp: Namespace, key: Array, shape: Shape, stream: int = 0) -> Array:
    """No two of the words are equal."""
    count = math.prod(shape)
    require(count <= 2**32, f"cannot draw {count} random numbers at once; the limit is 2**32")
    low = xp.cast(key & 0xFFFFFFFF, dtypes.uint32) + _u32(stream * _GOLDEN_RATIO % 2**32)
    high = xp.cast(key >> 32, dtypes.uint32) + _u32(stream * _ROOT_TWO % 2**32)
    return xp.reshape(_mix(_mix(xp.flat_positions(shape, _u32) + low) ^ high), shape)


def bits64(xp: Namespace, key: Array, shape: Shape, stream: int = 0) -> Array:
    upper, lower = (xp.cast(bits32(xp, key, shape, s), dtypes.uint64) for s in (stream, ~stream))
    return (upper << np.uint64(32)) | lower


def digits(dtype: DType) -> int:
    """How many bits of a number a floating dtype keeps."""
    return int(ml_dtypes.finfo(dtype.numpy).nmant) + 1


def _fractions(
    xp: Namespace, key: Array, shape: Shape, dtype: DType, stream: int, kept: int
) -> Array:
    if dtype is dtypes.float64:
        whole = xp.cast(bits64(xp, key, shape, stream) >> np.uint64(64 - kept), dtypes.int64)
    else:
        whole = xp.cast(bits32(xp, key, shape, stream) >> _u32(32 - kept), dtypes.int32)
    return xp.cast(whole, dtypes.widened(dtype)) * 2.0**-kept


def unit_uniform(xp: Namespace, key: Array, shape: Shape, dtype: DType, stream: int = 0) -> Array:
    """In [0, 1), also once rounded to `dtype`. Like the draws below, it has the widened dtype."""
    return _fractions(xp, key, shape, dtype, stream, digits(dtype))


def unit_exponential(
    xp: Namespace, key: Array, shape: Shape, dtype: DType, stream: int = 0
) -> Array:
    """Never zero or infinite."""
    kept = 63 if dtype is dtypes.float64 else 31
    fraction = _fractions(xp, key, shape, dtype, stream, kept) + 2.0 ** -(kept + 1)
    return -xp.log(xp.minimum(fraction, 1 - 2.0 ** -digits(dtypes.of(fraction))))


def unit_normal(xp: Namespace, key: Array, shape: Shape, dtype: DType, stream: int = 0) -> Array:
    """By Box and Muller's method. It takes up `stream + 1` too."""
    radius = xp.sqrt(2 * unit_exponential(xp, key, shape, dtype, stream))
    return radius * xp.cos(math.tau * unit_uniform(xp, key, shape, dtypes.of(radius), stream + 1))


def coin_flips(xp: Namespace, key: Array, shape: Shape, probability: Array) -> Array:
    return _come_up(xp, bits32(xp, key, shape), probability)


def crossed_flips(xp: Namespace, probability: Array, rows: Array, columns: Array) -> Array:
    """A flip for each pair of random words, so that any part of a huge grid can be drawn alone."""
    return _come_up(xp, _mix(rows ^ columns), probability)


def _come_up(xp: Namespace, words: Array, probability: Array) -> Array:
    # With 31 bits, the threshold for a probability of 1 still fits.
    threshold = xp.cast(xp.widen(probability) * 2.0**31, dtypes.float32)
    return words >> _u32(1) < xp.cast(threshold, dtypes.uint32)
