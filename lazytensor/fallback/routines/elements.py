"""Converting elements from one dtype to another."""

from __future__ import annotations

import numpy as np

from lazytensor.ir.op import Array


def convert(x: Array, dtype: np.dtype) -> Array:
    return np.asarray(x).astype(dtype, copy=False)


def reinterpret(flat: Array, dtype: np.dtype) -> Array:
    return np.ascontiguousarray(flat).view(dtype)


def make_complex(real: Array, imag: Array) -> Array:
    # `real + 1j * imag` would turn an infinite part into NaN.
    result = np.empty(np.broadcast_shapes(real.shape, imag.shape), np.result_type(real, 1j))
    result.real, result.imag = real, imag
    return result
