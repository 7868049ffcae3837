"""Reading and writing elements at positions that are data.

A key is NumPy's: a tuple of integer arrays and `slice(None)`. Positions must not be negative.
One that is out of range does not trap here, so the kernel has to report it with `xp.check`.
"""

from __future__ import annotations

from typing import Any

import jax.numpy as jnp

from lazytensor.ir.op import Array
from lazytensor.lowering.fusion import apart

_METHODS = {"set": "set", "sum": "add", "prod": "multiply", "amax": "max", "amin": "min"}
_BOOL_METHODS = _METHODS | {"sum": "max", "prod": "min"}


def gather_at(x: Array, key: tuple[Any, ...]) -> Array:
    return jnp.asarray(x).at[key].get(mode="clip", wrap_negative_indices=False)


def scatter_at(
    x: Array, key: tuple[Any, ...], values: Array, reduce: str = "set", where: Array | None = None
) -> Array:
    """`x` with `values` combined into `x[key]`. `where` broadcasts with the arrays of the key."""
    if x.size == 0:
        return x
    if where is not None:
        key = tuple(
            each if isinstance(each, slice) else jnp.where(where, each, size)
            for each, size in zip(key, x.shape)
        )
    method = (_BOOL_METHODS if x.dtype == bool else _METHODS)[reduce]
    combine = getattr(jnp.asarray(x).at[key], method)
    return combine(apart(values), mode="drop", wrap_negative_indices=False)


def gather_along(x: Array, dim: int, index: Array) -> Array:
    """`torch.gather`: in the other dimensions `index` may be smaller than `x`."""
    if index.size == 0 or x.size == 0:
        return jnp.zeros(index.shape, x.dtype)
    window = tuple(slice(None if axis == dim else size) for axis, size in enumerate(index.shape))
    return jnp.take_along_axis(x[window], index, dim, mode="clip")
