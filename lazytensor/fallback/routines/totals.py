"""NumPy adds one term after another along most axes, and in float32 stalls at 2**24."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from lazytensor.ir.op import Array

_DOUBLED: dict[Any, Any] = {np.float32: np.float64, np.complex64: np.complex128}
_SHORT = 1024


def sum(x: Array, axis: Any = None, dtype: Any = None, **options: Any) -> Array:
    x = np.asarray(x)
    if x.size > _SHORT and axis is not None and (wide := _accumulator(x, dtype)):
        axes = np.lib.array_utils.normalize_axis_tuple(axis, x.ndim)
        # Along the innermost axis NumPy adds in pairs, which is accurate.
        if math.prod(x.shape[each] for each in axes if x.strides[each] != x.itemsize) > _SHORT:
            return np.sum(x, axis, wide, **options).astype(x.dtype)
    return np.sum(x, axis, dtype, **options)


def cumsum(x: Array, axis: int | None = None, dtype: Any = None) -> Array:
    x = np.asarray(x)
    wide = _accumulator(x, dtype)
    return np.cumsum(x, axis, wide).astype(x.dtype) if wide else np.cumsum(x, axis, dtype)


def _accumulator(x: Array, dtype: Any) -> Any:
    return _DOUBLED.get(x.dtype.type) if dtype is None or dtype == x.dtype else None
