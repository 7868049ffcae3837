"""The one product that every matrix multiplication is written with."""

from __future__ import annotations

import math

import numpy as np

from lazytensor import dtypes
from lazytensor.ir.op import Array
from lazytensor.ir.types import Shape


def dot_general(
    a: Array,
    b: Array,
    summed: tuple[Shape, Shape],
    batch: tuple[Shape, Shape] = ((), ()),
    widen: bool = True,
) -> Array:
    left, rows = _as_matrices(a, batch[0], summed[0])
    right, columns = _as_matrices(b, batch[1], summed[1])
    stack = [a.shape[axis] for axis in batch[0]]
    result = np.matmul(left, right.swapaxes(-1, -2)).reshape((*stack, *rows, *columns))
    return result if widen else result.astype(a.dtype, copy=False)


def integer_product(a: Array, b: Array) -> Array:
    # BLAS has no integers, and float64 holds every sum exactly.
    return (a.astype(np.float64) @ b.astype(np.float64)).astype(np.int64).astype(np.int32)


def _as_matrices(x: Array, batch: Shape, summed: Shape) -> tuple[Array, Shape]:
    """`x` as [*batch, rest, summed] in a form that BLAS takes, and the sizes of the rest."""
    rest = [axis for axis in range(x.ndim) if axis not in batch and axis not in summed]
    x = x.transpose((*batch, *rest, *summed))
    start, end = len(batch), len(batch) + len(rest)
    sizes = x.shape[start:end]
    x = x.reshape(*x.shape[:start], math.prod(sizes), math.prod(x.shape[end:]))
    x = x.astype(dtypes.widened(dtypes.of(x)).numpy, copy=False)
    # NumPy's own loop, which it uses for gapped or expanded matrices, is many times slower.
    if min(x.strides[-2:]) != x.itemsize:
        x = np.ascontiguousarray(x)
    return x, sizes
