"""Convolution and sums over sliding windows.

Convolutions take `[batch, *space, channels]` and weights `[*kernel, in_channels / groups,
out_channels]`, the layout that XLA runs fastest. Padding is a (before, after) pair for each
spatial axis; a negative amount crops. `spacing` spreads the input out, with zeros in between.
"""

from __future__ import annotations

from collections.abc import Sequence

import jax.numpy as jnp
from jax import lax

from lazytensor.ir.op import Array
from lazytensor.ir.types import Shape
from lazytensor.lowering.routines.products import precision_for

Padding = Sequence[tuple[int, int]]


def pad_or_crop(x: Array, padding: Padding, fill: Array = 0, spacing: Shape = ()) -> Array:
    """`padding` and `spacing` are for the last axes."""
    steps = spacing or (1,) * len(padding)
    widths = [(*pair, step - 1) for pair, step in zip(padding, steps)]
    return lax.pad(x, jnp.asarray(fill, x.dtype), [(0, 0, 0)] * (x.ndim - len(widths)) + widths)


def correlate(
    x: Array,
    weight: Array,
    stride: Shape,
    padding: Padding,
    spacing: Shape,
    dilation: Shape,
    groups: int,
) -> Array:
    last, space = x.ndim - 1, range(1, x.ndim - 1)
    images = (0, last, *space)
    axes = lax.ConvDimensionNumbers(images, (last, last - 1, *range(last - 1)), images)
    return lax.conv_general_dilated(
        x, weight, stride, padding, spacing, dilation, axes, groups, precision=precision_for(x)
    )


def correlate_batches(
    x: Array, grad: Array, stride: Shape, padding: Padding, dilation: Shape, groups: int
) -> Array:
    """The gradient of the weight of `correlate`, whose windows must fit the padded `x` exactly."""
    last, space = x.ndim - 1, range(1, x.ndim - 1)
    images = (last, 0, *space)
    axes = lax.ConvDimensionNumbers(images, images, (last - 1, last, *range(last - 1)))
    return lax.conv_general_dilated(
        x, grad, dilation, padding, None, stride, axes, 1, groups, precision_for(x)
    )


def window_sums(x: Array, kernel: Shape, stride: Shape) -> Array:
    """The windows slide over the last axes."""
    ones = (1,) * (x.ndim - len(kernel))
    return lax.reduce_window(x, x.dtype.type(0), lax.add, ones + kernel, ones + stride, "VALID")
