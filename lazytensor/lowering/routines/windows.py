"""Reading and writing a strided window whose position is known only at run time."""

from __future__ import annotations

from collections.abc import Sequence

import jax.numpy as jnp
from jax import lax

from lazytensor.ir.op import Array
from lazytensor.ir.types import Shape
from lazytensor.lowering.fusion import apart


def read_window(x: Array, starts: Sequence[Array | int], sizes: Shape, steps: Shape) -> Array:
    spans = [(size - 1) * step + 1 for size, step in zip(sizes, steps)]
    block = lax.dynamic_slice(x, _corner(starts), spans, allow_negative_indices=False)
    return lax.slice(block, [0] * x.ndim, spans, steps)


def write_window(x: Array, update: Array, starts: Sequence[Array | int], steps: Shape) -> Array:
    update = apart(update)
    if any(step > 1 for step in steps):
        gaps = [(0, 0, step - 1) for step in steps]
        written = lax.pad(jnp.ones(update.shape, bool), False, gaps)
        spread = lax.pad(update, jnp.zeros((), update.dtype), gaps)
        update = jnp.where(written, spread, read_window(x, starts, spread.shape, (1,) * x.ndim))
    return lax.dynamic_update_slice(x, update, _corner(starts), allow_negative_indices=False)


def overwrite_window(x: Array, update: Array, starts: Sequence[Array | int]) -> Array:
    return write_window(x, update, starts, (1,) * x.ndim)


def _corner(starts: Sequence[Array | int]) -> list[Array]:
    return [jnp.asarray(start, jnp.int64) for start in starts]
