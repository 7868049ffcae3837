"""Sorting, searching and scanning. NaN counts as the largest value, and ties keep their order."""

from __future__ import annotations

from collections.abc import Callable

import jax.numpy as jnp
from jax import lax

from lazytensor.ir.op import Array


def sorting_order(x: Array, axis: int, descending: bool = False) -> Array:
    return jnp.argsort(x, axis, stable=True, descending=descending).astype(jnp.int64)


def top_positions(x: Array, k: int, axis: int, largest: bool) -> Array:
    if jnp.issubdtype(x.dtype, jnp.floating):
        # top_k orders by bits, so the sign of a NaN or of a zero would decide its place.
        x = jnp.where(jnp.isnan(x), jnp.nan, jnp.where(x == 0, 0, x))
        keys = x if largest else -x
    else:
        keys = x if largest else ~x
    _, positions = lax.top_k(jnp.moveaxis(lax.stop_gradient(keys), axis, -1), k)
    return jnp.moveaxis(positions, -1, axis).astype(jnp.int64)


def running_max(x: Array, axis: int) -> Array:
    return lax.cummax(x, axis)


def running_min(x: Array, axis: int) -> Array:
    return lax.cummin(x, axis)


def running_logsumexp(x: Array, axis: int) -> Array:
    return lax.cumlogsumexp(x, axis)


def running_fold(combine: Callable[[Array, Array], Array], x: Array, axis: int) -> Array:
    """A scan strictly from left to right, for a `combine` that is not associative."""
    rows = jnp.moveaxis(x, axis, 0)
    _, rest = lax.scan(lambda total, row: (combine(total, row),) * 2, rows[0], rows[1:])
    return jnp.moveaxis(jnp.concatenate([rows[:1], rest]), 0, axis)


def bisect(rows: Array, wanted: Array, right: bool, end: Array = None) -> Array:
    """Where each row of `wanted` goes in the same row of the sorted, non-empty `rows`.

    It probes as PyTorch does, so the two agree on rows that hold NaN or are not sorted. It
    looks at no element from `end` on.
    """
    length = rows.shape[1]

    def halve(_: Array, bounds: tuple[Array, Array]) -> tuple[Array, Array]:
        low, high = bounds
        middle = (low + high) >> 1
        probe = jnp.take_along_axis(rows, middle, 1, mode="clip")
        before = (probe > wanted if right else probe >= wanted) | (low == high)
        return jnp.where(before, low, middle + 1), jnp.where(before, middle, high)

    start = jnp.zeros(wanted.shape, jnp.int64)
    return lax.fori_loop(
        0, length.bit_length(), halve, (start, start + (length if end is None else end))
    )[0]


def xor_over(x: Array, axes: tuple[int, ...]) -> Array:
    return lax.reduce_xor(x, axes)
