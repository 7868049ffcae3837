"""Large sums as a few sums of up to 32 rows.

XLA's CPU backend vectorises those, and fuses them with the arithmetic before them. Its own longer
sums over leading axes, which every bias and norm needs, are many times slower.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import jax.numpy as jnp
from jax import lax

from lazytensor.ir.op import Array

_WORTH_IT = 8192  # In elements.
_MOST_ROWS, _VECTOR = 32, 8


def total(x: Array, axes: Sequence[int]) -> Array:
    axes = sorted(axes)
    if not axes or x.dtype not in (jnp.float32, jnp.float64) or x.size < _WORTH_IT:
        return lax.reduce_sum(x, axes)
    # The last stretch of neighbouring axes goes first.
    start = end = axes[-1] + 1
    while start - 1 in axes:
        start -= 1
    before, after = x.shape[:start], x.shape[end:]
    sums = _over_rows(x.reshape(math.prod(before), -1, math.prod(after))).reshape(before + after)
    rest = [axis for axis in axes if axis < start]
    return total(lax.optimization_barrier(sums), rest) if rest else sums


def _over_rows(x: Array) -> Array:
    """The sum over the second of three axes."""
    blocks, count, width = x.shape
    # Narrow rows are summed a vector at a time.
    lanes = _VECTOR if width < _VECTOR and count % _VECTOR == 0 else 1
    rows = next((n for n in range(_MOST_ROWS, 2, -1) if count // lanes % n == 0), None)
    if count > _MOST_ROWS and rows:
        runs = x.reshape(blocks, -1, rows, lanes * width).sum(2)
        # Without the barrier, XLA would merge this sum with the next.
        return _over_rows(lax.optimization_barrier(runs).reshape(blocks, -1, width))
    if count > _MOST_ROWS and width >= _VECTOR:
        return _over_rows(jnp.pad(x, ((0, 0), (0, -count % _VECTOR), (0, 0))))
    return x.sum(1)
