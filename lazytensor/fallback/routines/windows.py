"""Reading and writing a strided window."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from lazytensor.ir.op import Array
from lazytensor.ir.types import Shape


def read_window(x: Array, starts: Sequence[Array | int], sizes: Shape, steps: Shape) -> Array:
    return x[_slices(starts, sizes, steps)]


def write_window(x: Array, update: Array, starts: Sequence[Array | int], steps: Shape) -> Array:
    result = np.array(x)
    result[_slices(starts, update.shape, steps)] = update
    return result


def overwrite_window(x: Array, update: Array, starts: Sequence[Array | int]) -> Array:
    """For an array of the kernel's own making, which is not used again."""
    x[_slices(starts, update.shape, (1,) * x.ndim)] = update
    return x


def _slices(starts: Sequence[Array | int], sizes: Shape, steps: Shape) -> tuple[slice, ...]:
    corners = zip(map(int, starts), sizes, steps)
    return tuple(slice(start, start + size * step, step) for start, size, step in corners)
