"""Reading and writing elements at positions that are data, and known to be in range."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from lazytensor.ir.op import Array
from lazytensor.ir.types import Shape

_UFUNCS: dict[str, np.ufunc] = {
    "sum": np.add,
    "prod": np.multiply,
    "amax": np.maximum,
    "amin": np.minimum,
}


def gather_at(x: Array, key: tuple[Any, ...]) -> Array:
    return np.asarray(x[key])


def scatter_at(
    x: Array, key: tuple[Any, ...], values: Array, reduce: str = "set", where: Array | None = None
) -> Array:
    if x.size == 0:
        return x
    if where is not None:
        # The values that are left out land in a spare slice, which is cut off afterwards.
        dim = next(dim for dim, each in enumerate(key) if not isinstance(each, slice))
        padded = np.concatenate([x, np.take(x, [0], dim)], dim)
        key = (*key[:dim], np.where(where, key[dim], x.shape[dim]), *key[dim + 1 :])
        return np.delete(scatter_at(padded, key, values, reduce), -1, dim)
    result = np.array(x, order="C")
    if reduce == "set":
        result[key] = values
    else:
        # `ufunc.at` is fast only in one dimension.
        positions = _flat_positions(x.shape, key)
        values = np.broadcast_to(values, positions.shape)
        _UFUNCS[reduce].at(result.reshape(-1), positions.reshape(-1), values.reshape(-1))
    return result


def gather_along(x: Array, dim: int, index: Array) -> Array:
    grid = np.indices(index.shape, sparse=True)
    return x[*grid[:dim], index, *grid[dim + 1 :]]


def _flat_positions(shape: Shape, key: tuple[Any, ...]) -> Array:
    offsets = (
        np.broadcast_to(steps * math.prod(shape[dim + 1 :]), shape)[key]
        for dim, steps in enumerate(np.indices(shape, sparse=True))
    )
    return np.asarray(sum(offsets))
