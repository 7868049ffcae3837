"""The convolutions that XLA's CPU backend runs slowly, in forms that it runs well.

It has fast code for one group alone, and takes some 80 times as long over a depthwise convolution
as over the same multiplications written out. The signatures are those of `routines.convolution`.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Sequence

import jax.numpy as jnp
import numpy as np
from jax import lax

from lazytensor.ir.op import Array
from lazytensor.ir.types import Shape
from lazytensor.lowering.routines import convolution
from lazytensor.lowering.routines.convolution import Padding, pad_or_crop
from lazytensor.lowering.routines.products import dot_general

# Up to this many taps are written out, and fuse into one loop.
_UNROLLED = 49
# Up to this many groups, each is a convolution of its own.
_FEW_GROUPS = 8


def correlate(
    x: Array,
    weight: Array,
    stride: Shape,
    padding: Padding,
    spacing: Shape,
    dilation: Shape,
    groups: int,
) -> Array:
    *kernel, depth, channels = weight.shape
    is_depthwise, is_pointwise = depth == 1 < groups, groups == math.prod(kernel) == 1
    if not jnp.issubdtype(x.dtype, jnp.floating) or not (is_depthwise or is_pointwise):
        return convolution.correlate(x, weight, stride, padding, spacing, dilation, groups)
    if math.prod(kernel) == 1 and max(spacing) > 1 and max(stride) == 1:
        ones, none = (1,) * len(kernel), ((0, 0),) * len(kernel)
        return _padded(correlate(x, weight, ones, none, ones, ones, groups), padding, spacing)
    x = _padded(x, padding, spacing)
    spans = [n - (taps - 1) * gap for n, taps, gap in zip(x.shape[1:], kernel, dilation)]
    result = (x.shape[0], *((span - 1) // step + 1 for span, step in zip(spans, stride)), channels)
    taps = list(itertools.product(*map(range, kernel)))
    weight = weight.reshape(len(taps), depth, channels)
    if is_depthwise:
        # Side by side in memory, as the channels of `x` are.
        weight = lax.optimization_barrier(weight.reshape(-1)).reshape(weight.shape)

    def term(corner: Sequence[Array], weight: Array) -> Array:
        window = _window(x, corner, result[1:-1], stride)
        if is_depthwise:
            return jnp.repeat(window, channels // groups, -1) * weight[0]
        return dot_general(window, weight, ((x.ndim - 1,), (0,)))

    corners = np.multiply(taps, dilation)
    if len(taps) <= _UNROLLED:
        first, *others = map(term, corners.tolist(), weight)
        return lax.optimization_barrier(sum(others, first)) if others else first

    def add_term(total: Array, tap: tuple[Array, Array]) -> tuple[Array, None]:
        return total + term(*tap), None

    return lax.scan(add_term, jnp.zeros(result, x.dtype), (corners, weight))[0]


def correlate_batches(
    x: Array, grad: Array, stride: Shape, padding: Padding, dilation: Shape, groups: int
) -> Array:
    sizes = [n + sum(margins) for n, margins in zip(x.shape[1:], padding)]
    reaches = [size - 1 - (n - 1) * step for size, n, step in zip(sizes, grad.shape[1:], stride)]
    kernel = [reach // gap + 1 for reach, gap in zip(reaches, dilation)]
    if not jnp.issubdtype(x.dtype, jnp.floating):
        return convolution.correlate_batches(x, grad, stride, padding, dilation, groups)
    if groups == 1 and math.prod(kernel) > 1:
        # As images and filters in XLA's own order, so that it adds no copies of its own.
        images, filters = jnp.swapaxes(x, 0, -1), jnp.moveaxis(grad, 0, -2)
        found = convolution.correlate(
            images, filters, dilation, padding, (1,) * len(sizes), stride, 1
        )
        return jnp.moveaxis(found, 0, -2)
    if 1 < groups <= _FEW_GROUPS:
        pairs = zip(jnp.split(x, groups, -1), jnp.split(grad, groups, -1))
        parts = [correlate_batches(*pair, stride, padding, dilation, 1) for pair in pairs]
        return jnp.concatenate(parts, -1)
    x, depth, channels = _padded(x, padding), x.shape[-1] // groups, grad.shape[-1]

    def for_tap(corner: Sequence[Array]) -> Array:
        window = _window(x, corner, grad.shape[1:-1], stride)
        if depth == 1 < groups:
            products = jnp.repeat(window, channels // groups, -1) * grad
            return products.sum(range(x.ndim - 1))
        rows, columns = (
            each.reshape(-1, groups, each.shape[-1] // groups) for each in (window, grad)
        )
        if groups == 1:
            return dot_general(columns[:, 0], rows[:, 0], ((0,), (0,))).T
        return dot_general(rows, columns, ((0,), (0,)), ((1,), (1,))).swapaxes(0, 1)

    corners = np.multiply(list(itertools.product(*map(range, kernel))), dilation)
    return _for_each(for_tap, corners).reshape(*kernel, depth, channels)


def _for_each(function: Callable[[Sequence[Array]], Array], corners: np.ndarray) -> Array:
    """A loop compiles one kernel for all the taps."""
    return function(corners[0].tolist()) if len(corners) == 1 else lax.map(function, corners)


def _padded(x: Array, padding: Padding, spacing: Shape = ()) -> Array:
    if not any(map(any, padding)) and max(spacing, default=1) == 1:
        return lax.optimization_barrier(x)
    spacing = (*spacing, 1) if spacing else ()
    return lax.optimization_barrier(pad_or_crop(x, (*padding, (0, 0)), 0, spacing))


def _window(x: Array, corner: Sequence[Array], counts: Shape, stride: Shape) -> Array:
    """What one tap of the kernel meets at each of its stops."""
    spans = [x.shape[0], *((n - 1) * step + 1 for n, step in zip(counts, stride)), x.shape[-1]]
    starts, steps = [0, *corner, 0], (1, *stride, 1)
    if type(corner) is not list:
        starts = [jnp.asarray(each, jnp.int32) for each in starts]
        x, starts = lax.dynamic_slice(x, starts, spans, allow_negative_indices=False), [0] * x.ndim
    return lax.slice(x, starts, [start + span for start, span in zip(starts, spans)], steps)
