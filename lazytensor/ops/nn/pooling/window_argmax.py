"""Finding the winner of each window, and taking gradients back to it. It defines no op.

An index counts the positions of one channel in row-major order. As in PyTorch, the first of equal
maxima wins, and the last NaN.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from lazytensor import dtypes
from lazytensor.ir.types import Shape
from lazytensor.ops.definition import Array, Index, Namespace
from lazytensor.ops.nn.axis_filter import Taps
from lazytensor.ops.nn.sliding_window import Slide
from lazytensor.ops.requirements import check_gradient

# Up to this many terms are written out, so that XLA fuses them into one elementwise loop.
_UNROLLED = 32


def _lowest(x: Array) -> Any:
    return -math.inf if dtypes.of(x).is_inexact else np.iinfo(x.dtype).min


def _flat_positions(xp: Namespace, space: Shape) -> Index:
    count = math.prod(space)
    return xp.reshape(xp.arange(count, dtype=np.int32 if count < 2**31 else np.int64), space)


def as_planes(xp: Namespace, x: Array, rank: int) -> Array:
    return xp.reshape(x, (math.prod(x.shape[:-rank]), math.prod(x.shape[-rank:])))


def largest_along(xp: Namespace, values: Array, positions: Index, axis: int) -> tuple[Array, Index]:
    """The maxima along `axis`, and the `positions` of the winners."""
    peak = xp.max(values, axis, keepdims=True)
    limit = np.iinfo(positions.dtype).max
    first = xp.min(xp.where(values == peak, positions, limit), axis)
    last_nan = xp.max(xp.where(values != values, positions, -1), axis)
    return xp.squeeze(peak, axis), xp.where(last_nan < 0, first, last_nan)


def largest_by_axis(xp: Namespace, x: Array, windows: Sequence[Taps]) -> tuple[Array, Index]:
    lead = x.ndim - len(windows)
    values, positions = xp.widen(x), xp.broadcast_to(_flat_positions(xp, x.shape[lead:]), x.shape)
    for axis, taps in reversed(list(enumerate(windows, lead))):
        candidates = taps.read(xp, values, axis), taps.read(xp, positions, axis)
        values, positions = largest_along(xp, *candidates, axis + 1)
    return xp.cast(values, x.dtype), xp.cast(positions, dtypes.int64)


def _inside(slide: Slide) -> np.ndarray:
    """The positions of each window, with its nearest real one in place of the padding."""
    positions = slide.positions()
    first = np.where(positions >= 0, positions, slide.size + slide.span).min(1, keepdims=True)
    last = np.where(positions < slide.size, positions, -1).max(1, keepdims=True)
    return np.clip(positions, first, np.maximum(first, last))


def largest_in_slides(xp: Namespace, x: Array, axes: list[Slide]) -> tuple[Array, Index]:
    inside = [_inside(slide) for slide in axes]
    many = math.prod(slide.kernel for slide in axes) > _UNROLLED
    # A dilated window can miss the input altogether, which only padding expresses.
    if many and all(each.max() < slide.size for each, slide in zip(inside, axes)):
        return largest_by_axis(xp, x, [Taps.of(s.size, each) for s, each in zip(axes, inside)])
    space = x.shape[-len(axes) :]
    steps = [math.prod(space[axis + 1 :]) for axis in range(len(axes))]
    index_type = _flat_positions(xp, space).dtype

    def positions_of(taps: Sequence[int]) -> Index:
        terms = [each[:, tap] * step for each, tap, step in zip(inside, taps, steps)]
        return sum(xp.asarray(term, index_type) for term in np.ix_(*terms))

    padded = xp.stored(xp.pad_or_crop(xp.widen(x), [slide.margins for slide in axes], _lowest(x)))
    best = positions = None
    for taps in itertools.product(*(range(slide.kernel) for slide in axes)):
        values = padded[..., *map(Slide.tap, axes, taps)]
        if best is None:
            best, positions = values, xp.broadcast_to(positions_of(taps), values.shape)
        else:
            positions = xp.where(
                (values > best) | (values != values), positions_of(taps), positions
            )
            best = xp.maximum(best, values)
    return xp.cast(best, x.dtype), xp.cast(positions, dtypes.int64)


def scatter_to_winners(xp: Namespace, grad: Array, x: Array, indices: Index, rank: int) -> Array:
    check_gradient(grad, indices.shape)
    zeros = as_planes(xp, xp.zeros(x.shape, grad.dtype), rank)
    indices, grad = as_planes(xp, indices, rank), as_planes(xp, grad, rank)
    key = np.arange(len(zeros))[:, None], indices
    return xp.reshape(xp.scatter_at(zeros, key, grad, "sum", indices < zeros.shape[1]), x.shape)


def back_through_slides(
    xp: Namespace, grad: Array, x: Array, indices: Index, axes: list[Slide]
) -> Array:
    """The gradient of `largest_in_slides`."""
    if xp.platform == "host" or math.prod(_overlaps(axes)) > _UNROLLED:
        return scatter_to_winners(xp, grad, x, indices, len(axes))
    return _collect_from_windows(xp, grad, indices, axes)


def _collect_from_windows(xp: Namespace, grad: Array, indices: Index, axes: list[Slide]) -> Array:
    """Each input asks the few windows that cover it whether it won; XLA is slow to scatter."""
    rank = len(axes)
    # The padded input is cut into strides. Each axis becomes two: the stride, and the place in it.
    counts = [-(-(slide.size + slide.padding) // slide.stride) for slide in axes]
    cut = [size for slide, count in zip(axes, counts) for size in (count, slide.stride)]
    own = _flat_positions(xp, tuple(slide.size for slide in axes))
    margins = [(s.padding, n * s.stride - s.size - s.padding) for s, n in zip(axes, counts)]
    own = xp.stored(xp.reshape(xp.pad_or_crop(own, margins), cut))
    reach = [(n - 1, count - s.stops) for s, n, count in zip(axes, _overlaps(axes), counts)]
    indices, grad = (
        xp.stored(xp.pad_or_crop(x, reach)) for x in (xp.cast(indices, own.dtype), grad)
    )

    def at_inputs(results: Array, shifts: Sequence[int]) -> Array:
        window = results[..., *(slice(start, start + n) for start, n in zip(shifts, counts))]
        return xp.reshape(window, (*window.shape[:-rank], *(x for n in counts for x in (n, 1))))

    total = sum(
        xp.where(at_inputs(indices, shifts) == own, at_inputs(grad, shifts), 0)
        for shifts in itertools.product(*map(range, _overlaps(axes)))
    )
    padded = [count * slide.stride for slide, count in zip(axes, counts)]
    total = xp.reshape(xp.stored(total), (*grad.shape[:-rank], *padded))
    return xp.pad_or_crop(total, [(-before, -after) for before, after in margins])


def _overlaps(axes: list[Slide]) -> list[int]:
    return [-(-slide.span // slide.stride) for slide in axes]
