"""One row times a large matrix of halves, which is nearly all the work of decoding a token.

XLA's CPU backend would first convert the whole matrix to float32.
"""

from __future__ import annotations

import jax.numpy as jnp
import numpy as np
from jax import lax

from lazytensor.ir.op import Array

# XLA fuses a sum only if no axis is longer than this.
_LONGEST = 32
# LLVM unrolls a sum this short, and vectorises the loop around it.
_UNROLLED = 8


def streams(row: Array) -> bool:
    return len(row) % _LONGEST == 0


def streamed(row: Array, matrix: Array) -> Array:
    """`matrix @ row` in float32, as one loop that reads the matrix once, in order."""
    runs = len(row) // _LONGEST
    short = _largest_divisor(runs, _UNROLLED)
    shape = -1, _largest_divisor(runs // short, _LONGEST), short, _LONGEST
    row = lax.optimization_barrier(row.astype(jnp.float32).reshape(1, *shape))
    terms = matrix.reshape(len(matrix), *shape).astype(jnp.float32) * row
    # Without this zero between them, XLA would merge the two sums into one that is not vectorised.
    lanes = terms.sum(3) + lax.optimization_barrier(np.float32(-0.0))
    return lax.optimization_barrier(lanes.sum((2, 3))).sum(1)


def _largest_divisor(number: int, limit: int) -> int:
    return next(each for each in range(limit, 0, -1) if number % each == 0)
