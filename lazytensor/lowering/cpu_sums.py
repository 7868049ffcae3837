"""Large sums as products with a vector of ones.

XLA's CPU backend vectorises those. Its own sums over several leading axes, which every bias and
norm gradient needs, are some twenty times slower.
"""

from __future__ import annotations

import math
from typing import Any

import jax.numpy as jnp
from jax import lax
from numpy.lib.array_utils import normalize_axis_tuple

from lazytensor.ir.op import Array

# In elements. Beyond 32 bits, XLA aborts the process in rewriting such a product.
_WORTH_IT = range(8192, 2**31)
# A product adds its terms one after another, so short runs keep the rounding error small.
_ONE_RUN = 2048
_RUN_LENGTHS = range(256, 15, -1)


def total(x: Array, axis: Any, keepdims: bool = False) -> Array:
    x = jnp.asarray(x)
    if axis is None or x.dtype not in (jnp.float32, jnp.float64) or x.size not in _WORTH_IT:
        return jnp.sum(x, axis, keepdims=keepdims)
    axes = sorted(normalize_axis_tuple(axis, x.ndim))
    count = math.prod(x.shape[each] for each in axes)
    lengths = (count,) if _RUN_LENGTHS[-1] <= count <= _ONE_RUN else _RUN_LENGTHS
    run = next((length for length in lengths if count % length == 0), None)
    if run and axes == list(range(x.ndim - len(axes), x.ndim)):
        runs = lax.dot(x.reshape(-1, run), jnp.ones(run, x.dtype), precision="highest")
        sums = runs.reshape(-1, count // run).sum(1)
    elif run and axes == list(range(len(axes))):
        runs = lax.dot(jnp.ones(run, x.dtype), x.reshape(run, -1), precision="highest")
        sums = runs.reshape(count // run, -1).sum(0)
    else:
        return jnp.sum(x, axis, keepdims=keepdims)
    sizes = enumerate(x.shape)
    return sums.reshape([1 if i in axes else n for i, n in sizes if keepdims or i not in axes])
