"""Sorting, searching and scanning. NaN counts as the largest value, and ties keep their order."""

from __future__ import annotations

from collections.abc import Callable
from itertools import accumulate

import numpy as np

from lazytensor.ir.op import Array


def sorting_order(x: Array, axis: int, descending: bool = False) -> Array:
    if not descending:
        return np.argsort(x, axis, stable=True)
    # Reversing the result alone would reverse the ties too.
    return x.shape[axis] - 1 - np.flip(np.argsort(np.flip(x, axis), axis, stable=True), axis)


def top_positions(x: Array, k: int, axis: int, largest: bool) -> Array:
    if 0 < 8 * k < x.shape[axis]:
        return _few_top_positions(np.moveaxis(x, axis, -1), k, largest, axis)
    return np.take(sorting_order(x, axis, largest), np.arange(k), axis)


def _few_top_positions(rows: Array, k: int, largest: bool, axis: int) -> Array:
    """Partition, and sort only the chosen. Of those that tie for last place the first are kept."""
    rank = rows.shape[-1] - k if largest else k - 1
    last = np.partition(rows, rank, -1)[..., rank : rank + 1]
    nan, last_is_nan = rows != rows, last != last
    ties = (rows == last) | (nan & last_is_nan)
    better = ((rows > last) | nan if largest else (rows < last) | last_is_nan) & ~ties
    room = k - np.count_nonzero(better, -1, keepdims=True)
    if np.count_nonzero(ties) > room.sum():
        ties &= np.cumsum(ties, -1) <= room
    chosen = np.flatnonzero(better | ties).reshape(*rows.shape[:-1], k) % rows.shape[-1]
    order = sorting_order(np.take_along_axis(rows, chosen, -1), -1, largest)
    return np.moveaxis(np.take_along_axis(chosen, order, -1), -1, axis)


def running_max(x: Array, axis: int) -> Array:
    return np.maximum.accumulate(x, axis)


def running_min(x: Array, axis: int) -> Array:
    return np.minimum.accumulate(x, axis)


def running_logsumexp(x: Array, axis: int) -> Array:
    return np.logaddexp.accumulate(x, axis)


def running_fold(combine: Callable[[Array, Array], Array], x: Array, axis: int) -> Array:
    return np.stack(list(accumulate(np.moveaxis(x, axis, 0), combine)), axis)


def bisect(rows: Array, wanted: Array, right: bool, end: Array = None) -> Array:
    rows = rows[:, :end]
    length = rows.shape[1]
    if len(rows) == 1 and np.all(rows[0, 1:] >= rows[0, :-1]) and not np.isnan(rows[0, 0]):
        return np.searchsorted(rows[0], wanted, "right" if right else "left")
    low, high = np.zeros(wanted.shape, np.int64), np.full(wanted.shape, length)
    for _ in range(length.bit_length()):
        middle = (low + high) >> 1
        probe = np.take_along_axis(rows, np.minimum(middle, length - 1), 1)
        before = (probe > wanted if right else probe >= wanted) | (low == high)
        low, high = np.where(before, low, middle + 1), np.where(before, middle, high)
    return low


def xor_over(x: Array, axes: tuple[int, ...]) -> Array:
    return np.bitwise_xor.reduce(x, axes)
